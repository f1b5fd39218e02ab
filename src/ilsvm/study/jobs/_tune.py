"""The job that chooses a method's settings by cross-validation on each split's training rows."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ilsvm._util.digests import digest
from ilsvm._util.files import Json, read_json, write_json

from .. import fitting
from ..fitting import Data
from ._runs import derive_seed, skipped
from ._worker import Worker


def tune(spec: Json, output: str) -> list[str]:
    data = Data.load(*spec["data"])
    method = spec["methods"][data.kind]
    reused = read_json(spec["tuning"])["splits"] if spec["tuning"] else {}
    folder, records = Path(output).parent / "tunings", {}
    with Worker(partial(_search, data), spec["time_limit"][data.kind]) as worker:
        for split in spec["splits"]:
            earlier = reused.get(str(split), {"status": "ok", "chosen": {}, "total_seconds": 0})
            if record := skipped(method, data):
                pass
            elif earlier["status"] != "ok":
                message = f"in the tuning that this method reuses: {earlier['message']}"
                record = {"status": earlier["status"], "message": message, "warnings": []}
            else:
                chosen = earlier["chosen"]
                grid = [[k, [chosen[k]] if k in chosen else v] for k, v in method["grid"]]
                seed = derive_seed(spec["dataset"], split, 0)
                record = _cached(worker, method | {"grid": grid}, data, split, seed, folder)
                record["total_seconds"] = record.get("seconds", 0) + earlier["total_seconds"]
            records[split] = record
    failed = any(record["status"] == "failed" for record in records.values())
    write_json(output, {"failed": failed, "splits": records})
    return [record["file"] for record in records.values() if "file" in record]


def _cached(worker: Worker, method: Json, data: Data, split: int, seed: int, folder: Path) -> Json:
    if not method["thresholds"] and all(len(values) == 1 for _, values in method["grid"]):
        chosen = {key: values[0] for key, values in method["grid"]}
        nothing: Json = {"learned": {}, "candidates": [], "seconds": 0.0, "warnings": []}
        return {"status": "ok", "chosen": chosen, **nothing}
    path = folder / f"{digest(method, data.fingerprint(data.folds[split], False), seed)}.json"
    if not (record := _stored(path)):
        print(f"tuning split {split}", flush=True)
        record = worker.attempt(method, split, seed)
        if record["status"] != "ok":
            return record
        write_json(path, {"record": record, "digest": digest(record)})
    return record | {"file": path.as_posix()}


def _stored(path: Path) -> Json | None:
    try:
        stored = read_json(path)
        if stored["digest"] == digest(stored["record"]):
            return stored["record"]
    except FileNotFoundError:
        return None
    except (ValueError, KeyError, TypeError):
        pass
    print(f"{path} is damaged, and is made again.")
    return None


def _search(data: Data, method: Json, split: int, seed: int, around_fit: Any) -> Json:
    record = fitting.search(method, data, data.folds[split], seed, around_fit)
    if all(np.isnan(candidate["score"]) for candidate in record["candidates"]):
        raise ValueError(f"{record['metric']} is undefined on the folds for every setting.")
    del record["outputs"]
    return record

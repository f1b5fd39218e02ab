"""The job that chooses methods' settings by cross-validation on each split's training rows."""

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ilsvm._util.digests import digest
from ilsvm._util.files import Json, read_json, write_json

from .. import fitting
from ..fitting import Data
from ._runs import derive_seed, read_choices, skipped
from ._worker import Worker

_NONE_REUSED: Json = {"status": "ok", "chosen": {}, "total_seconds": 0}


def tune(spec: Json, output: str) -> list[str]:
    data, tuned = Data.load(*spec["data"]), {}
    for name, kinds in spec["methods"].items():
        folder = Path(output).parents[1] / name / "tunings"
        tuned[name] = _tune_method(spec, dict(kinds[data.kind]), data, folder)
    records = [record for splits in tuned.values() for record in splits.values()]
    failed = any(record["status"] == "failed" for record in records)
    write_json(output, {"failed": failed, "methods": tuned})
    return [record["file"] for record in records if "file" in record]


def _tune_method(spec: Json, method: Json, data: Data, folder: Path) -> dict[int, Json]:
    if record := skipped(method, data):
        return dict.fromkeys(spec["splits"], record)
    reused, records = read_choices(spec["choices"], method.pop("tuned_as")), {}
    with Worker(partial(_search, data), method.pop("time_limit")) as worker:
        for split in spec["splits"]:
            earlier = reused.get(split, _NONE_REUSED)
            if earlier["status"] != "ok":
                message = f"in the tuning that this method reuses: {earlier['message']}"
                records[split] = {"status": earlier["status"], "message": message, "warnings": []}
                continue
            chosen = earlier["chosen"]
            grid = [[k, [chosen[k]] if k in chosen else v] for k, v in method["grid"]]
            seed = derive_seed(spec["dataset"], split, 0)
            records[split] = record = _cached(
                worker, method | {"grid": grid}, data, split, seed, folder
            )
            record["total_seconds"] = record.get("seconds", 0) + earlier["total_seconds"]
    return records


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

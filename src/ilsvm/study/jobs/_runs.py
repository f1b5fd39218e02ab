"""What the jobs that tune, fit and score share: each method's records, and their cache."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.digests import digest, sha256
from ilsvm._util.files import Json, atomic, read_json, write_json

from ..fitting import Data


def derive_seed(dataset: str, split: int, seed: int) -> int:
    """The same for every method, so that variants of a model are compared from one start."""
    return int(digest(dataset, split, seed), 16) % 2**31


def skipped(method: Json, data: Data) -> Json | None:
    reason = method["skip"] or data.lacks(method["needs"])
    return {"status": "skipped", "message": reason, "warnings": []} if reason else None


def write_runs(spec: Json, output: str, runs_of: Callable[..., Iterator[Json]]) -> list[str]:
    """List what `runs_of` yields for each of the job's methods. Returns the files that it names."""
    data, found = Data.load(*spec["data"]), {}
    for name, kinds in spec["methods"].items():
        folder = Path(output).parents[1] / name
        found[name] = list(runs_of(spec, kinds[data.kind], data, folder))
    runs = [run for runs in found.values() for run in runs]
    write_json(output, {"failed": any(r["status"] == "failed" for r in runs), "methods": found})
    return [run[key] for run in runs for key in ("file", "model") if run.get(key)]


def read_runs(paths: list[str], method: str) -> list[Json]:
    return [run for path in paths for run in read_json(path)["methods"].get(method, [])]


def read_outputs(path: str | Path) -> dict[str, Array]:
    with np.load(path) as stored:
        return {name: stored[name] for name in stored if name != "record"}


def cached(path: Path, attempt: Callable[[], Json], model: Path | None = None) -> Json:
    """The record of one tuning or fit. Its `outputs` stay in the file. A failure is not kept."""
    if not (record := _stored(path, model)):
        print(f"making {path}", flush=True)
        record = attempt()
        if record["status"] != "ok":
            return record
        outputs, record["model_sha256"] = record.pop("outputs"), model and sha256(model)
        with atomic(path) as file:
            np.savez(file, record=json.dumps(record), **outputs)
    return record | {"file": path.as_posix(), "model": model and model.as_posix()}


def _stored(path: Path, model: Path | None) -> Json | None:
    if not path.exists():
        return None
    try:
        read_outputs(path)  # checks each array's CRC
        with np.load(path) as stored:
            record = json.loads(stored["record"].item())
    except (BadZipFile, EOFError, KeyError, ValueError):
        print(f"{path} is damaged, and is made again.")
        return None
    if model and not (model.exists() and sha256(model) == record["model_sha256"]):
        print(f"{model} is missing or damaged, and is made again.")
        return None
    return record

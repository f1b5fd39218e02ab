"""What the jobs that tune, fit and score share."""

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.digests import digest
from ilsvm._util.files import Json, read_json

from ..fitting import Data


def derive_seed(dataset: str, split: int, seed: int) -> int:
    """The same for every method, so that variants of a model are compared from one start."""
    return int(digest(dataset, split, seed), 16) % 2**31


def skipped(method: Json, data: Data) -> Json | None:
    reason = method["skip"] or data.lacks(method["needs"])
    return {"status": "skipped", "message": reason, "warnings": []} if reason else None


def read_choices(paths: list[str], method: str | None) -> dict[int, Json]:
    """What tuning found for the method, by split."""
    found = (read_json(path)["methods"].get(method, {}) for path in paths)
    return {int(split): record for splits in found for split, record in splits.items()}


def read_runs(paths: list[str], method: str) -> list[Json]:
    return [run for path in paths for run in read_json(path)["methods"][method]]


def read_outputs(path: str) -> dict[str, Array]:
    with np.load(path) as stored:
        return {name: stored[name] for name in stored if name != "record"}

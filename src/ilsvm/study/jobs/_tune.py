"""The job that chooses methods' settings by cross-validation on each split's training rows."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ilsvm._util.digests import digest
from ilsvm._util.files import Json

from .. import fitting
from ..fitting import Data
from ._runs import cached, derive_seed, read_runs, skipped, write_runs
from ._worker import Worker

UNTUNED: Json = {"status": "ok", "chosen": {}, "learned": {}, "candidates": [], "warnings": []}
UNTUNED |= {"seconds": 0.0, "total_seconds": 0.0}


def tune(spec: Json, output: str) -> list[str]:
    return write_runs(spec, output, _tunings)


def _tunings(spec: Json, method: Json, data: Data, folder: Path) -> Iterator[Json]:
    if record := skipped(method, data):
        yield from ({"split": split} | record for split in spec["splits"])
        return
    method = dict(method)
    reused = {run["split"]: run for run in read_runs(spec["choices"], method.pop("tuned_as"))}
    with Worker(partial(_search, data), method.pop("time_limit")) as worker:
        for split in spec["splits"]:
            earlier = reused.get(split, UNTUNED)
            if earlier["status"] != "ok":
                message = f"in the tuning that this method reuses: {earlier['message']}"
                yield earlier | {"message": message, "warnings": []}
                continue
            chosen = earlier["chosen"]
            grid = [[k, [chosen[k]] if k in chosen else v] for k, v in method["grid"]]
            record = UNTUNED | {"chosen": {key: values[0] for key, values in grid}}
            if method["thresholds"] or any(len(values) > 1 for _, values in grid):
                narrowed, seed = method | {"grid": grid}, derive_seed(spec["dataset"], split, 0)
                key = digest(narrowed, data.fingerprint(data.folds[split], False), seed)
                attempt = partial(worker.attempt, narrowed, split, seed)
                record = cached(folder / "tunings" / f"{key}.npz", attempt)
            seconds = record.get("seconds", 0) + earlier["total_seconds"]
            yield record | {"split": split, "total_seconds": seconds}


def _search(data: Data, method: Json, split: int, seed: int, around_fit: Any) -> Json:
    record = fitting.search(method, data, data.folds[split], seed, around_fit)
    if all(np.isnan(candidate["score"]) for candidate in record["candidates"]):
        raise ValueError(f"{record['metric']} is undefined on the folds for every setting.")
    return record | {"outputs": {}}

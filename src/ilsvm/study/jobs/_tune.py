"""The job that chooses a method's settings by cross-validation on each split's training rows."""

import itertools
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ilsvm._util.digests import digest
from ilsvm._util.files import Json, read_json, write_json

from .._imports import CHOOSE_THRESHOLDS, import_object
from .._metrics import entries, measure
from ._data import Data, Inputs
from ._runs import attempt, derive_seed, separate, skipped, subtract_thresholds


def tune(spec: Json, output: str) -> None:
    data = Data(*spec["data"])
    method = spec["methods"][data.kind]
    reused = read_json(spec["reuse"])["splits"] if spec["reuse"] else {}
    records = {}
    for split in spec["splits"]:
        earlier = reused.get(str(split), {"status": "ok", "chosen": {}})
        if record := skipped(method, data):
            records[split] = record
        elif earlier["status"] != "ok":
            message = f"in the tuning that this method reuses: {earlier['message']}"
            records[split] = {"status": earlier["status"], "message": message, "warnings": []}
        else:
            chosen = earlier["chosen"]
            grid = [[k, [chosen[k]] if k in chosen else values] for k, values in method["grid"]]
            records[split] = _cached(
                spec, {**method, "grid": grid}, data, split, Path(output).parent
            )
    failed = any(record["status"] == "failed" for record in records.values())
    write_json(output, {"failed": failed, "splits": records})


def _cached(spec: Json, method: Json, data: Data, split: int, folder: Path) -> Json:
    seed = derive_seed(spec["dataset"], split, 0)
    key = digest(method, data.fingerprint(data.folds[split]), seed)
    path = folder / "tunings" / f"{key}.json"
    if path.exists():
        return read_json(path)
    print(f"tuning split {split}", flush=True)
    record = attempt(partial(_search, method, data, split, seed))
    if record["status"] == "ok":
        write_json(path, record)
    return record


def _search(method: Json, data: Data, split: int, seed: int) -> Json:
    grid = dict(method["grid"])
    fixed = {**method["settings"], **dict(method["steps"])}
    best = {
        key: fixed[key] if key in fixed and fixed[key] in values else values[(len(values) - 1) // 2]
        for key, values in grid.items()
    }
    if not method["thresholds"] and all(len(values) == 1 for values in grid.values()):
        return {"chosen": best, "thresholds": None, "candidates": [], "seconds": 0.0}

    validation = _Validation(method, data, split, seed)
    start = time.process_time()
    tried: dict[str, Json] = {}
    for stage in method["stages"]:
        for walk in _walks(method, best, stage):
            if new := [settings for settings in walk if digest(settings) not in tried]:
                tried |= {digest(c["settings"]): c for c in validation.evaluate(new)}
        defined = [candidate for candidate in tried.values() if not np.isnan(candidate["score"])]
        if not defined:
            raise ValueError(f"{method['select_by']} is undefined on the folds for every setting.")
        winner = max(defined, key=lambda candidate: method["sign"] * candidate["score"])
        best = winner["settings"]
    return {
        "chosen": best,
        "thresholds": winner["thresholds"],
        "candidates": [{**candidate, "thresholds": None} for candidate in tried.values()],
        "seconds": time.process_time() - start,
    }


def _walks(method: Json, best: Json, stage: list[str]) -> list[list[Json]]:
    """A stage's candidates, in lists that differ only in the warm-started setting."""
    grid, path, steps = dict(method["grid"]), method["path"], dict(method["steps"])
    # Preprocessing varies slowest, so that each choice is fitted once per fold.
    keys = sorted((k for k in stage if k != path), key=lambda k: k.partition("__")[0] not in steps)
    along = [{path: value} for value in grid[path]] if path in stage else [{}]
    return [
        [best | dict(zip(keys, values, strict=True)) | point for point in along]
        for values in itertools.product(*(grid[key] for key in keys))
    ]


class _Validation:
    """Scores settings on one split's folds."""

    def __init__(self, method: Json, data: Data, split: int, seed: int) -> None:
        from . import _learner  # scikit-learn is slow to import, and cached jobs need none of it

        import_object(method["estimator"])  # before the clock starts
        self.tools = _learner
        self.method, self.data, self.seed = method, data, seed
        self.folds = data.folds[split]
        self.held = np.concatenate([fold.test for fold in self.folds])
        self.steps: Json | None = None
        self.inputs: list[tuple[Inputs, Inputs]] = []

    def evaluate(self, walk: list[Json]) -> list[Json]:
        method = self.method
        steps, settings = separate(method, walk[0])
        self._preprocess(steps)
        wants_scores = method["thresholds"] or method["input"] == "scores"
        outputs: list[list[np.ndarray]] = [[] for _ in walk]
        if len(walk) > 1:
            settings["warm_start"] = True
        for fold, (train, held) in zip(self.folds, self.inputs, strict=True):
            learner = self.tools.Learner(method, settings, self.data, self.seed)
            for position, candidate in enumerate(walk):
                if position:
                    learner.set_params(**{method["path"]: candidate[method["path"]]})
                learner.fit(train, self.data.y[fold.train], held, method["unlabeled"])
                outputs[position].append(
                    (learner.scores if wants_scores else learner.predict)(held)
                )
        return [
            {"settings": candidate, **self._score(np.concatenate(values))}
            for candidate, values in zip(walk, outputs, strict=True)
        ]

    def _preprocess(self, steps: Json) -> None:
        if steps != self.steps:
            self.steps, self.inputs = steps, []
            for fold in self.folds:
                pipeline, train = self.tools.fit_steps(steps, self.data, fold.train, self.seed)
                held = self.tools.apply_steps(pipeline, self.data.inputs(fold.test))
                self.inputs.append((train, held))

    def _score(self, values: np.ndarray) -> Json:
        """`values` are the out-of-fold predictions, or decision values if the metric takes them."""
        method, data = self.method, self.data
        y, task = data.y[self.held], None if data.task is None else data.task[self.held]
        predicted, thresholds = values, None
        if method["thresholds"]:
            thresholds = self._choose_thresholds(values, y, task)
            values = subtract_thresholds(values, thresholds, task)
            predicted = (values > 0).astype(float)

        def score(rows: Any) -> float:
            items = entries(
                y[rows], predicted[rows], values[rows], None if task is None else task[rows]
            )
            return measure(method["select_by"], data.kind, method["metrics"], items)

        ends = np.cumsum([0] + [len(fold.test) for fold in self.folds])
        folds = [score(slice(start, end)) for start, end in itertools.pairwise(ends)]
        return {"score": score(slice(None)), "folds": folds, "thresholds": thresholds}

    def _choose_thresholds(self, scores: np.ndarray, y: np.ndarray, task: Any) -> list[float]:
        if task is not None:
            # A column per task, as long as the largest task and padded with unknowns.
            counts = np.bincount(task, minlength=len(self.data.task_names))
            order = np.argsort(task, kind="stable")
            position = np.arange(len(task)) - np.repeat(np.cumsum(counts) - counts, counts)
            columns = np.full((2, counts.max(), len(counts)), np.nan)
            columns[:, position, task[order]] = scores[order], y[order]
            scores, y = columns
        return import_object(CHOOSE_THRESHOLDS)(scores, y, self.method["thresholds"]).tolist()

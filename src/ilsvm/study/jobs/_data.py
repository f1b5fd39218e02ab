"""A prepared dataset with its splits and folds, as jobs see it."""

import hashlib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ilsvm._util.digests import digest
from ilsvm.datasets import Split, load_prepared


class Inputs(NamedTuple):
    """Rows without their targets: all that a method is ever shown of held-out data."""

    X: Any
    task: np.ndarray | None


class Data:
    """Classes and tasks are coded 0, 1, … so that every method gets the same plain arrays."""

    def __init__(self, dataset_path: str | Path, splits_path: str | Path) -> None:
        self.dataset = dataset = load_prepared(dataset_path)
        self.kind: str = dataset.kind
        self.y = dataset.y
        if dataset.classes is not None:
            self.y = np.full(len(dataset.y), -1)
            self.y[dataset.labeled] = np.searchsorted(dataset.classes, dataset.y[dataset.labeled])
        self.task = None
        self.task_names = dataset.target_names if self.y.ndim == 2 else []
        if dataset.task is not None:
            names, self.task = np.unique(dataset.task, return_inverse=True)
            self.task_names = [str(name) for name in names.tolist()]
        self.splits: list[Split] = []
        self.folds: list[list[Split]] = []
        with np.load(splits_path) as file:
            for index in range(len(file) // 3):
                train, fold = file[f"train_{index}"], file[f"fold_{index}"]
                self.splits.append(Split(train, file[f"test_{index}"]))
                held_out = [fold == number for number in range(fold.max() + 1)]
                self.folds.append([Split(train[~held], train[held]) for held in held_out])

    def inputs(self, rows: np.ndarray) -> Inputs:
        return Inputs(self.dataset.X[rows], None if self.task is None else self.task[rows])

    def parts(self, split: int, score_on: str) -> list[Split]:
        """The (training, held-out) rows of each fit that makes up one run."""
        return self.folds[split] if score_on == "cv" else [self.splits[split]]

    def fingerprint(self, parts: list[Split]) -> str:
        """A digest of all that fits on `parts` can see."""
        dataset, state = self.dataset, hashlib.sha256()
        for train, held in parts:
            for array in (*self.inputs(train), self.y[train], *self.inputs(held)):
                _update(state, array)
        coded = [None if v is None else v.tolist() for v in (dataset.classes, dataset.tasks)]
        names = [dataset.feature_names, dataset.target_names, dataset.task_name]
        return digest(state.hexdigest(), self.kind, dataset.categories, coded, names)

    def lacks(self, needs: str | None) -> str | None:
        """Why a method with this `needs` cannot run here, if it cannot."""
        if needs == "task-per-row" and self.task is None:
            return "needs a task for each row"
        if needs == "target-matrix" and self.y.ndim == 1:
            return "needs several targets for each row"
        return "needs several tasks" if needs == "tasks" and not self.task_names else None


def _update(state: Any, array: Any) -> None:
    if array is not None:
        state.update(repr(array.shape).encode())
        dense = isinstance(array, np.ndarray)
        for part in [array] if dense else [array.data, array.indices, array.indptr]:
            state.update(np.ascontiguousarray(part).data)

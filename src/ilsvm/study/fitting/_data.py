"""A dataset with its splits and folds, as methods see it."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from ilsvm._util.arrays import Array, Matrix
from ilsvm._util.digests import digest
from ilsvm.datasets import Dataset, Split, load_prepared

from ..metrics import Entries

# The fields of a Dataset that hold its rows, or tell how they were read.
_NOT_NAMES = {"X", "y", "task", "group", "weight", "exposure", "time"}
_NOT_NAMES |= {"splits", "notes", "doubts", "checksums"}


class Covariates(NamedTuple):
    """Rows without their targets: all that a method is ever shown of held-out data."""

    X: Matrix
    task: Array | None
    exposure: Array | None = None
    weight: Array | None = None
    group: Array | None = None


class Data:
    """Classes and tasks are coded 0, 1, … so that every method gets the same plain arrays."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset
        self.kind: str = dataset.kind
        self.y = dataset.y
        if dataset.classes is not None:
            self.y = np.full(len(dataset.y), -1)
            self.y[dataset.labeled] = np.searchsorted(dataset.classes, dataset.y[dataset.labeled])
        self.task: Array | None = None
        self.n_row_tasks = 0
        # What gets a score and a threshold of its own: a matrix's columns, or else the rows' tasks.
        self.task_names: list[str] = []
        if dataset.task is not None:
            names, self.task = np.unique(dataset.task, return_inverse=True)
            self.task_names, self.n_row_tasks = [str(name) for name in names.tolist()], len(names)
        if self.y.ndim == 2:
            self.task_names = dataset.target_names
        self.group = None
        if dataset.group is not None:
            self.group = np.unique(dataset.group, return_inverse=True)[1]
        self.time_ordered = dataset.time is not None
        self.splits: list[Split] = []
        self.folds: list[list[Split]] = []

    @classmethod
    def load(cls, dataset_path: str | Path, splits_path: str | Path) -> Self:
        data = cls(load_prepared(dataset_path))
        with np.load(splits_path) as file:
            for index in range(len(file) // 3):
                train, fold = file[f"train_{index}"], file[f"fold_{index}"]
                data.splits.append(Split(train, file[f"test_{index}"]))
                trains = np.less if data.time_ordered else np.not_equal
                data.folds.append(
                    [Split(train[trains(fold, n)], train[fold == n]) for n in range(fold.max() + 1)]
                )
        return data

    def inputs(self, rows: Array) -> Covariates:
        by_row = (self.task, self.dataset.exposure, self.dataset.weight, self.group)
        return Covariates(self.dataset.X[rows], *(take(values, rows) for values in by_row))

    def entries(self, rows: Array, outputs: Mapping[str, Array]) -> Entries:
        """What the metrics need to score a method's outputs for these rows."""
        weight = take(self.dataset.weight, rows)
        return Entries(self.kind, self.y[rows], outputs, take(self.task, rows), weight)

    def parts(self, split: int, score_on: str) -> list[Split]:
        """The (training, held-out) rows of each fit that makes up one run."""
        return self.folds[split] if score_on == "cv" else [self.splits[split]]

    def held_out(self, split: int, score_on: str) -> Array:
        return np.concatenate([part.test for part in self.parts(split, score_on)])

    def fingerprint(self, parts: list[Split], named: bool) -> str:
        """A digest of all that fits on `parts` can see. A saved model is `named`: it has words."""
        dataset, state = self.dataset, hashlib.sha256()
        for train, held in parts:
            for array in (*self.inputs(train), self.y[train], *self.inputs(held)):
                _update(state, array)
        coded = [None if v is None else v.tolist() for v in (dataset.classes, dataset.tasks)]
        names = ["kind", "feature_names", "categories", "grouping_factors", "dates"]
        if named:
            names = [field.name for field in fields(dataset) if field.name not in _NOT_NAMES]
        described = json.dumps([getattr(dataset, name) for name in names], default=repr)
        return digest(state.hexdigest(), coded, described, self.time_ordered)

    def lacks(self, needs: str | None) -> str | None:
        """Why a method with this `needs` cannot run here, if it cannot."""
        if needs == "task-per-row" and self.task is None:
            return "needs a task for each row"
        if needs == "target-matrix" and self.y.ndim == 1:
            return "needs several targets for each row"
        return "needs several tasks" if needs == "tasks" and not self.task_names else None


def take(values: Any, rows: Array) -> Any:
    """These rows of an array, a sparse matrix or a DataFrame; None of None."""
    return None if values is None else getattr(values, "iloc", values)[rows]


def _update(state: Any, array: Any) -> None:
    state.update(repr(getattr(array, "shape", None)).encode())
    if array is not None:
        dense = isinstance(array, np.ndarray)
        for part in [array] if dense else [array.data, array.indices, array.indptr]:
            state.update(np.ascontiguousarray(part).data)

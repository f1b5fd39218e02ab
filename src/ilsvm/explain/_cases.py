"""Rows to try a model on, and the model as a function of them."""

import warnings
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import clone, is_regressor
from sklearn.pipeline import make_pipeline
from sklearn.utils.validation import has_fit_parameter

from ilsvm._util.arrays import Array, Matrix
from ilsvm.tabular import UnseenLevelsWarning, dense_column

from .parts import Parts, take_apart

TASK = -1  # the task's place among the columns


@dataclass(frozen=True)
class Cases:
    """A matrix in which a category is its position in a list, and each row's task."""

    X: Matrix
    task: Array | None

    def __len__(self) -> int:
        return self.X.shape[0]

    def take(self, rows: Array) -> Self:
        return replace(self, X=self.X[rows], task=None if self.task is None else self.task[rows])

    def column(self, j: int) -> Array:
        return np.asarray(self.task) if j == TASK else dense_column(self.X, j)

    def with_column(self, j: int, values: Array) -> Self:
        if j == TASK:
            return replace(self, task=values)
        if sparse.issparse(self.X):
            blocks = [self.X[:, :j], sparse.csr_array(values[:, None]), self.X[:, j + 1 :]]
            return replace(self, X=sparse.hstack(blocks, format="csr"))
        X = self.X.copy()
        X[:, j] = values
        return replace(self, X=X)


@dataclass(frozen=True)
class Layout:
    """How the model takes rows: called on them, it gives X and the keywords."""

    columns: list[str]
    named: bool  # whether it was fitted on a DataFrame
    values: dict[str, Any]  # of each column of categories, in the column's own type
    dates: dict[str, Any]  # the time zone of each column of dates, which is held as days
    task_at: int | None  # the column of X that holds the task

    def __call__(self, rows: Cases) -> tuple[Any, dict[str, Array]]:
        apart = {"task": rows.task} if rows.task is not None and self.task_at is None else {}
        if not (self.named or self.values or self.dates):
            if self.task_at is not None:
                rows = rows.with_column(self.task_at, np.asarray(rows.task))
            return rows.X, apart
        X = rows.X.toarray() if sparse.issparse(rows.X) else rows.X
        table = pd.DataFrame(X, columns=self.columns)
        for name, values in self.values.items():
            table[name] = pd.Series(values).reindex(table[name]).array
        for name, zone in self.dates.items():
            seconds = (table[name] * 86400).round()
            table[name] = pd.to_datetime(seconds, unit="s", utc=True).dt.tz_convert(zone)
        if self.task_at is not None:
            table[self.columns[self.task_at]] = rows.task
        return table if self.named else table.to_numpy(), apart


@dataclass(frozen=True)
class Predictor:
    """Rows to rows × outputs: predictions, else probabilities, else decision values.

    `classes` is None unless the outputs are classes. Two classes have one output, the second's.
    """

    parts: Parts
    layout: Layout
    classes: Array | None

    @property
    def scale(self) -> str:
        if is_regressor(self.parts.core):
            return "prediction"
        return "probability" if hasattr(self.parts.head, "predict_proba") else "decision value"

    def __call__(self, rows: Cases) -> Array:
        head = self.parts.head
        method = {"prediction": "predict", "probability": "predict_proba"}
        X, keywords = self.layout(rows)
        ask = getattr(head, method.get(self.scale, "decision_function"))
        with warnings.catch_warnings(action="ignore", category=UnseenLevelsWarning):
            values = np.asarray(ask(self.parts.head_inputs(X), **keywords)).reshape(len(rows), -1)
        if self.classes is None:
            return values
        if len(self.classes) == 2:
            return values[:, -1:]
        outputs = np.full((len(rows), len(self.classes)), np.nan)  # a refit may lack a class
        outputs[:, np.isin(self.classes, head.classes_)] = (
            np.c_[-values, values] if values.shape[1] == 1 else values
        )
        return outputs

    def means_at(self, rows: Cases, j: int, values: Array) -> Array:
        """Values × outputs: the mean output over the rows when column j is set to each value."""
        means = []
        for batch in np.array_split(values, min(-(-len(values) * len(rows) // 2000), len(values))):
            copies = rows.take(np.tile(np.arange(len(rows)), len(batch)))
            outputs = self(copies.with_column(j, np.repeat(batch, len(rows))))
            means.append(outputs.reshape(len(batch), len(rows), -1).mean(axis=1))
        return np.concatenate(means)

    def refit(self, rows: Cases, y: Array, by_row: dict[str, Array], seed: int) -> Self:
        """The same steps and settings, fitted afresh to these rows."""
        parts = self.parts
        model = clone(make_pipeline(*parts.steps[: parts.outer], parts.head))
        new = {"random_state": seed, "handle_unknown_task": "shared"}
        settings = {key: key.rpartition("__")[2] for key in model.get_params()}
        model.set_params(**{key: new[name] for key, name in settings.items() if name in new})
        X, keywords = self.layout(rows)
        for _, step in model.steps[:-1]:
            X = step.fit_transform(X, y)
        keywords |= {k: v for k, v in by_row.items() if has_fit_parameter(model[-1], k)}
        model[-1].fit(X, y, **keywords)
        return replace(self, parts=take_apart(model))

"""Metrics over the known entries of held-out targets."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ilsvm._util.files import Json

from ._imports import import_object


class Entries(NamedTuple):
    """One item per known target value. For classes, `scores` has a column per class."""

    true: np.ndarray
    predicted: np.ndarray
    scores: np.ndarray
    task: np.ndarray

    def take(self, items: np.ndarray) -> "Entries":
        return Entries(*(values[items] for values in self))

    def by_task(self) -> dict[int, "Entries"]:
        order = np.argsort(self.task, kind="stable")
        tasks, starts = np.unique(self.task[order], return_index=True)
        parts = np.split(order, starts[1:])
        return {int(task): self.take(part) for task, part in zip(tasks, parts, strict=False)}


def entries(
    y: np.ndarray, predicted: np.ndarray, scores: np.ndarray, task: np.ndarray | None
) -> Entries:
    if y.ndim == 1:
        return Entries(y, predicted, scores, np.zeros(len(y), int) if task is None else task)
    known = ~np.isnan(y)
    return Entries(y[known], predicted[known], scores[known], np.nonzero(known)[1])


def measure(name: str, kind: str, added: Json, items: Entries) -> float:
    """NaN where the metric is undefined. `added` holds the user's metrics."""
    if name in added:
        return _added(added[name], items)
    return float(_BUILT_IN[kind][name](items))


def _added(metric: Json, items: Entries) -> float:
    values = items.scores if metric.get("input") == "scores" else items.predicted
    if values.ndim == 2 and values.shape[1] == 2:
        values = values[:, 1]
    function = import_object(metric["function"])
    return float(function(items.true, values, **metric.get("settings", {})))


def _ratio(above: float, below: float) -> float:
    return above / below if below > 0 else np.nan


def _accuracy(items: Entries) -> float:
    return float(np.mean(items.true == items.predicted))


def _f1_over_classes(items: Entries) -> float:
    true, predicted = items.true.astype(int), items.predicted.astype(int)
    totals = np.bincount(np.concatenate([true, predicted]))
    hits = np.bincount(true[true == predicted], minlength=len(totals))
    return float(np.mean(2 * hits[totals > 0] / totals[totals > 0]))


def _f1(items: Entries) -> float:
    return _ratio(
        2 * np.sum(items.true * items.predicted), items.true.sum() + items.predicted.sum()
    )


def _auc(items: Entries) -> float:
    if np.isnan(items.scores).any():
        return np.nan
    _, level = np.unique(items.scores, return_inverse=True)
    positives, negatives = np.bincount(level, items.true), np.bincount(level, 1 - items.true)
    # Each positive beats the negatives below it and half of those that tie.
    wins = float(positives @ (np.cumsum(negatives) - negatives / 2))
    return _ratio(wins, positives.sum() * negatives.sum())


def _macro(metric: Callable[[Entries], float]) -> Callable[[Entries], float]:
    def mean_over_tasks(items: Entries) -> float:
        values = np.array([metric(part) for part in items.by_task().values()])
        return _ratio(np.nansum(values), np.isfinite(values).sum())

    return mean_over_tasks


def _explained(items: Entries, group: np.ndarray) -> float:
    _, first, group = np.unique(group, return_index=True, return_inverse=True)
    shifted = items.true - items.true[first][group]  # exactly 0 where a group is constant
    spread = shifted - (np.bincount(group, shifted) / np.bincount(group))[group]
    return 100 * (1 - _ratio(np.sum((items.true - items.predicted) ** 2), np.sum(spread**2)))


_BUILT_IN: dict[str, dict[str, Callable[[Entries], float]]] = {
    "classes": {"accuracy": _accuracy, "f1_macro": _f1_over_classes},
    "labels": {
        "accuracy": _accuracy,
        "f1_micro": _f1,
        "f1_macro": _macro(_f1),
        "roc_auc": _macro(_auc),
    },
    "regression": {
        "explained_variance": lambda items: _explained(items, np.zeros_like(items.task)),
        "explained_variance_within": lambda items: _explained(items, items.task),
        "rmse": lambda items: np.sqrt(np.mean((items.true - items.predicted) ** 2)),
        "mae": lambda items: np.mean(np.abs(items.true - items.predicted)),
    },
}

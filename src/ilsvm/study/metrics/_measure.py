"""A built-in or added metric's value: over all entries, for each task, or under resamples."""

import warnings
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.files import Json

from ._builtin import built_in
from ._entries import Entries
from .names import OVER_ROWS, metric_input

# Resamples are scored so many at a time that an array holds about this many numbers.
_NUMBERS_AT_ONCE = 500_000


def measure(name: str, added: Json, entries: Entries) -> float:
    """NaN where the metric is undefined. `added` holds the user's metrics, which may raise."""
    source = metric_input(name, added)
    if source not in entries.outputs:
        return np.nan
    if name not in added:
        return _measure_built_in(name, entries).item()
    metric = added[name]
    if metric.get("over") == "tasks":
        _, scores, errors = _added_by_task(metric, source, entries)
        if len(errors) == len(scores):
            raise errors[0]
        return _mean(scores[:, None]).item()
    if metric.get("over") == "matrix" and entries.y.ndim == 2:
        whole = ~np.isnan(entries.y).any(axis=1)
        return _call(
            metric, entries.y[whole], entries.outputs[source][whole], _weights(entries, whole)
        )
    return _call(metric, entries.true, entries.values(source), _weights(entries, entries.row))


def measure_resamples(name: str, entries: Entries, counts: Array) -> Array:
    """A built-in metric under each resample. `counts` is rows × resamples."""
    parts = -(-entries.values(metric_input(name, {})).size * counts.shape[1] // _NUMBERS_AT_ONCE)
    chunks = np.array_split(counts, min(parts, counts.shape[1]), axis=1)
    return np.concatenate([_measure_built_in(name, entries.resampled(c)) for c in chunks])


def measure_tasks(name: str, added: Json, entries: Entries, n_tasks: int) -> Array:
    """The metric for each task alone."""
    scores = np.full(n_tasks, np.nan)
    source = metric_input(name, added)
    over_rows = added[name].get("over") == "matrix" if name in added else name in OVER_ROWS
    if source in entries.outputs and not (over_rows and entries.y.ndim == 2):
        if name in added:
            tasks, values, _ = _added_by_task(added[name], source, entries)
        else:
            tasks, values = _by_group(name, entries, entries.task)
        scores[tasks] = values.ravel()
    return scores


def _measure_built_in(name: str, entries: Entries) -> Array:
    over = built_in(name, entries.kind)[1]
    group = getattr(entries, over) if over else np.zeros_like(entries.row)
    groups, scores = _by_group(name, entries, group)
    return _mean(scores, entries.row_weight[groups] if over == "row" else 1)


def _mean(scores: Array, weight: Array | int = 1) -> Array:
    """Of each column's defined scores."""
    weight = weight * ~np.isnan(scores)
    with np.errstate(invalid="ignore"):
        return np.nansum(weight * scores, axis=0) / weight.sum(axis=0)


def _weights(entries: Entries, rows: Any) -> Array | None:
    return entries.row_weight[rows, 0] if entries.is_weighted else None


def _by_group(name: str, entries: Entries, group: Array) -> tuple[Array, Array]:
    groups, codes = np.unique(group, return_inverse=True)
    values = entries.values(metric_input(name, {}))
    return groups, built_in(name, entries.kind)[0](entries, values, codes)


def _added_by_task(metric: Json, source: str, entries: Entries) -> tuple[Array, Array, list]:
    order = np.argsort(entries.task, kind="stable")
    tasks, starts = np.unique(entries.task[order], return_index=True)
    values, scores, errors = entries.values(source), np.full(len(tasks), np.nan), []
    # One task may be too small for a metric that serves the whole.
    with warnings.catch_warnings(action="ignore"):
        for position, part in enumerate(np.split(order, starts[1:])):
            try:
                weight = _weights(entries, entries.row[part])
                scores[position] = _call(metric, entries.true[part], values[part], weight)
            except Exception as error:
                errors.append(error)
    return tasks, scores, errors


def _call(metric: Json, true: Array, values: Array, weight: Array | None) -> float:
    if values.ndim > true.ndim and values.shape[1] == 2:
        values = values[:, 1]  # of two classes, scikit-learn's metrics take the second
    settings = metric.get("settings", {}) | ({} if weight is None else {"sample_weight": weight})
    return float(resolve_name(metric["function"])(true, values, **settings))

"""Probabilities and thresholds for the estimators that have none of their own.

They are fitted to the out-of-fold decision values, and saved beside the model, which is unchanged.
"""

from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, softmax

from ilsvm._util.arrays import Array
from ilsvm.calibration import choose_task_thresholds, fit_sigmoids
from ilsvm.datasets import Dataset

Extras = dict[str, Any]  # the `extras` of docs/cli.md


def calibrate(model: Any, dataset: Dataset, rows: Array, values: Array, metric: str) -> Extras:
    """`values` are the out-of-fold decision values of the dataset's `rows`."""
    if dataset.weight is not None:  # as many rows again, each as often as its weight deserves
        ends = np.cumsum(dataset.weight[rows])
        drawn = np.searchsorted(ends, (np.arange(len(rows)) + 0.5) * ends[-1] / len(rows))
        rows, values = rows[drawn], values[drawn]
    y = dataset.y[rows]
    if dataset.kind == "classes":
        return {"sharpness": _sharpness(_by_class(values), y[:, None] == dataset.classes)}
    values, y = values.reshape(len(y), -1), y.reshape(len(y), -1)
    task = _positions(model, values, None if dataset.task is None else dataset.task[rows])
    known = np.flatnonzero(~np.isnan(y))
    known = known[np.argsort(task.flat[known], kind="stable")]
    ends = np.searchsorted(task.flat[known], np.arange(1, len(model.tasks_)))
    tasks = [(values.flat[own], y.flat[own]) for own in np.split(known, ends)]
    return {"sigmoids": fit_sigmoids(tasks), "thresholds": choose_task_thresholds(tasks, metric)}


def probabilities(model: Any, extras: Extras, values: Array, task: Array | None) -> Array:
    """Rows × classes, or rows × labels."""
    if "sharpness" in extras:
        return softmax(extras["sharpness"] * _by_class(values), axis=1)
    values = values.reshape(len(values), -1)
    slope, intercept = extras["sigmoids"].T[:, _positions(model, values, task)]
    return expit(slope * values + intercept)


def past_thresholds(model: Any, extras: Extras, values: Array, task: Array | None) -> Array:
    """The decision values less their thresholds, which is 0 for a new task."""
    columns = values.reshape(len(values), -1)
    thresholds = np.append(extras["thresholds"], 0.0)[_positions(model, columns, task)]
    return (columns - thresholds).reshape(values.shape)


def _positions(model: Any, values: Array, task: Array | None) -> Array:
    """Each value's place in the model's tasks, or −1 for a new one."""
    if task is None:
        return np.broadcast_to(np.arange(values.shape[1]), values.shape)
    return pd.Index(model.tasks_).get_indexer(task)[:, None]


def _by_class(values: Array) -> Array:
    values = values.reshape(len(values), -1)
    if values.shape[1] > 2:
        return values
    return np.c_[-values[:, -1], values[:, -1]] / 2


def _sharpness(values: Array, is_class: Array) -> float:
    """The factor before a softmax with the least log loss. The likeliest class stays the same."""
    scored = np.isfinite(values)  # a fold's fit gives no value to a class that it lacks
    values = np.where(scored, values, values[scored].min())
    # As in Platt's method, softened targets keep the factor finite when no row is wrong.
    rows, classes = is_class.shape
    target = (rows * is_class + 1) / (rows + classes)
    unit = values.std() or 1.0

    def loss(log_factor: float) -> float:
        return -np.sum(target * log_softmax(np.exp(log_factor) / unit * values, axis=1))

    return float(np.exp(minimize_scalar(loss, bounds=(-8, 8)).x) / unit)

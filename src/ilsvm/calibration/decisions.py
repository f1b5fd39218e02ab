"""Probabilities and thresholds for a model that gives only decision values.

The command line and the workflow both fit them here, to out-of-fold values, by the rules of
`TaskCalibratedClassifier` and `TaskThresholdClassifier`. `task` is each row's position among the
tasks, or −1 for a new one. Without it, each column of the values is a label.
"""

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, softmax

from ilsvm._util.arrays import Array

from ._per_task import TaskScores, split_columns
from ._sigmoids import fit_sigmoids
from ._thresholds import choose_task_thresholds, choose_thresholds


def learn_sigmoids(values: Array, y: Array, task: Array | None, n_tasks: int) -> Array:
    """A slope and an intercept for each task or label, and last for a new task."""
    if task is None:
        return fit_sigmoids(split_columns(_columns(values), _columns(y)))
    return fit_sigmoids(_by_task(values, y, task, n_tasks))


def learn_thresholds(
    values: Array, y: Array, task: Array | None, n_tasks: int, metric: str
) -> Array:
    """Tasks share one label and borrow from each other. Labels need have nothing in common."""
    if task is None:
        return choose_thresholds(_columns(values), _columns(y), metric)
    return choose_task_thresholds(_by_task(values, y, task, n_tasks), metric)


def label_probabilities(sigmoids: Array, values: Array, task: Array | None) -> Array:
    slope, intercept = (_own(column, values, task) for column in sigmoids.T)
    return expit(slope * values + intercept)


def past_thresholds(thresholds: Array, values: Array, task: Array | None) -> Array:
    """Positive means yes. A new task's threshold is 0."""
    return values - _own(np.append(thresholds, 0.0), values, task)


def learn_sharpness(values: Array, is_class: Array) -> float:
    """The factor before a softmax with the least log loss. The likeliest class stays the same."""
    values = _by_class(values)
    scored = np.isfinite(values)  # a fold's fit gives no value to a class that it lacks
    values = np.where(scored, values, values[scored].min())
    # As in Platt's method, softened targets keep the factor finite when no row is wrong.
    rows, classes = is_class.shape
    target = (rows * is_class + 1) / (rows + classes)
    unit = values.std() or 1.0

    def loss(log_factor: float) -> float:
        return -np.sum(target * log_softmax(np.exp(log_factor) / unit * values, axis=1))

    return float(np.exp(minimize_scalar(loss, bounds=(-8, 8)).x) / unit)


def class_probabilities(sharpness: float, values: Array) -> Array:
    return softmax(sharpness * _by_class(values), axis=1)


def _columns(values: Array) -> Array:
    return values.reshape(len(values), -1)


def _by_task(values: Array, y: Array, task: Array, n_tasks: int) -> list[TaskScores]:
    values, y = values.ravel(), y.ravel()
    known = np.flatnonzero(~np.isnan(values + y) & (task >= 0))
    known = known[np.argsort(task[known], kind="stable")]
    ends = np.searchsorted(task[known], np.arange(1, n_tasks))
    return [(values[own], y[own]) for own in np.split(known, ends)]


def _own(by_task: Array, values: Array, task: Array | None) -> Array:
    """The entry for each of the values."""
    if task is None:
        return by_task[: _columns(values).shape[1]]
    return by_task[task].reshape(values.shape)


def _by_class(values: Array) -> Array:
    values = _columns(values)
    return values if values.shape[1] > 2 else np.c_[-values[:, -1], values[:, -1]] / 2

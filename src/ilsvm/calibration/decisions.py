"""Probabilities and thresholds for a model that gives only decision values.

The wrappers, the command line and the workflow all fit them here, to out-of-fold values. `task` is
each row's position among the tasks, or −1 for a new one. Without it, each column of the values is
a label.
"""

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.optimize import minimize_scalar
from scipy.special import expit, log_softmax, softmax

from ilsvm._util.arrays import Array

from ._sigmoids import TaskScores, fit_sigmoids, fit_sigmoids_apart
from ._thresholds import best_thresholds


def choose_thresholds(scores: ArrayLike, Y: ArrayLike, metric: str = "f1") -> Array:
    """Choose one threshold per task; `scores > thresholds` is then the prediction.

    The metric is maximised with each label replaced by its calibrated probability. A threshold
    then rests on a two-parameter curve, not on where a rare label's few positives happened to
    fall. A task with fewer than three positives or three negatives keeps the threshold 0.

    Parameters
    ----------
    scores : rows × tasks
        Out-of-fold decision values; NaN = not scored.
    Y : rows × tasks
        0 and 1, or −1 and 1; NaN = unknown.
    metric : {"f1", "f1_micro", "f1_macro", "accuracy"}
        "f1" is the mean of micro and macro F1.

    Examples
    --------
    >>> import numpy as np
    >>> from ilsvm import choose_thresholds
    >>> scores = np.linspace(-3, 1, 41)[:, None]
    >>> choose_thresholds(scores, scores > -1.05).round()
    array([-1.])
    """
    scores, Y = np.asarray(scores, dtype=float), np.asarray(Y)
    if scores.shape != Y.shape or scores.ndim not in (1, 2):
        raise ValueError(
            f"scores and Y must both be rows × tasks; got shapes {scores.shape} and {Y.shape}."
        )
    return learn_thresholds(scores, Y, None, 0, metric)


def learn_sigmoids(values: Array, y: Array, task: Array | None, n_tasks: int) -> Array:
    """A slope and an intercept for each task or label, and last for a new task."""
    return fit_sigmoids(_by_task(values, y, task, n_tasks))


def learn_thresholds(
    values: Array, y: Array, task: Array | None, n_tasks: int, metric: str
) -> Array:
    """Tasks share one label and borrow from each other. Labels need have nothing in common."""
    tasks = _by_task(values, y, task, n_tasks)
    sigmoids = fit_sigmoids_apart(tasks) if task is None else fit_sigmoids(tasks)
    return best_thresholds(tasks, sigmoids, metric)


def label_odds(sigmoids: Array, values: Array, task: Array | None) -> Array:
    slope, intercept = (_own(column, values, task) for column in sigmoids.T)
    return slope * values + intercept


def label_probabilities(sigmoids: Array, values: Array, task: Array | None) -> Array:
    return expit(label_odds(sigmoids, values, task))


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


def as_zero_one(Y: Array) -> tuple[Array, Array]:
    """A label matrix as 0, 1 and NaN, and its own words for 0 and 1."""
    known = ~pd.isna(Y)
    values = sorted(pd.unique(Y[known]).tolist())
    values = next((pair for pair in ([0, 1], [-1, 1]) if set(values) <= set(pair)), values)
    if len(values) != 2 or any(isinstance(value, float) and value % 1 for value in values):
        raise ValueError(
            f"A label matrix must hold two values, such as 0, 1, or NaN for unknown: {values[:5]}."
        )
    labels = np.full(Y.shape, np.nan)
    labels[known] = Y[known] == values[1]
    return labels, np.array(values)


def _columns(values: Array) -> Array:
    return values.reshape(len(values), -1)


def _by_task(values: Array, y: Array, task: Array | None, n_tasks: int) -> list[TaskScores]:
    if np.isinf(values).any():
        raise ValueError("The decision values contain infinity.")
    y = as_zero_one(y)[0]
    if task is None:
        n_tasks = _columns(values).shape[1]
        task = np.arange(values.size) % n_tasks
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

"""Probabilities from decision values: one sigmoid per task, fitted out of fold."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.optimize import minimize
from scipy.special import expit

from ._per_task import PerTaskWrapper, TaskScores

# Prior precision of a task's standardised slope and intercept around the pooled ones.
# A few dozen rows outweigh it.
_SHRINKAGE = 0.25


def fit_sigmoids(tasks: list[TaskScores]) -> NDArray:
    """Slope and intercept of each task's log odds; one more row holds the pooled sigmoid."""
    scores, labels = (np.concatenate(part) for part in zip(*tasks, strict=True))
    pooled = _fit_sigmoid(scores, labels, np.array([1.0, 0.0]), 1e-6)
    return np.array([*(_fit_sigmoid(s, y, pooled, _SHRINKAGE) for s, y in tasks), pooled])


def _fit_sigmoid(scores: NDArray, labels: NDArray, prior: NDArray, precision: float) -> NDArray:
    """Platt scaling with a Gaussian prior, and a slope that cannot reverse the ranking."""
    if not len(scores):
        return prior
    positives, negatives = labels.sum(), (1 - labels).sum()
    # Platt's softened targets keep the slope finite on separable scores.
    target = np.where(labels == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))
    if not (positives and negatives):
        target = labels  # softening one class alone would only drag it towards 1/2
    centre = scores.mean()
    spread = scores.std() if np.ptp(scores) > 1e-12 * abs(centre) else 1.0
    design = np.column_stack([(scores - centre) / spread, np.ones(len(scores))])
    start = np.array([prior[0] * spread, prior[0] * centre + prior[1]])
    start = np.clip(start, -20, 20)

    def loss(theta: NDArray) -> tuple[float, NDArray]:
        odds, shift = design @ theta, theta - start
        value = np.sum(np.logaddexp(0, odds) - target * odds) + precision * shift @ shift / 2
        return value, design.T @ (expit(odds) - target) + precision * shift

    bounds = [(1e-6, None), (None, None)]
    slope, intercept = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.array([slope / spread, intercept - slope * centre / spread])


class TaskCalibratedClassifier(PerTaskWrapper):
    """Give a classifier calibrated probabilities, with one sigmoid per task.

    Each sigmoid is fitted to out-of-fold decision values and shrunk towards the one fitted to
    all tasks together, which also serves tasks that `fit` did not see.

    Parameters
    ----------
    estimator : classifier with `decision_function`
        Takes a label matrix (NaN = unknown), or binary labels with or without a task per row.
    cv : int, splitter or list of (train, test), default=5
        An integer gives shuffled folds, stratified by task and label.
    random_state : int, RandomState or None, default=0
        Seeds those folds.

    Attributes
    ----------
    estimator_ : the estimator, fitted on all rows.
    tasks_ : the tasks, or the label columns' positions.
    slopes_, intercepts_ : log odds = slope × decision value + intercept, in the order of `tasks_`.
    pooled_sigmoid_ : slope and intercept over all tasks.
    """

    _stored = ("slopes_", "intercepts_", "pooled_sigmoid_")

    def __init__(self, estimator: Any, *, cv: Any = 5, random_state: Any = 0) -> None:
        self.estimator = estimator
        self.cv = cv
        self.random_state = random_state

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None, **fit_params: Any) -> Self:
        """Fit the estimator and the sigmoids. `fit_params` go to the estimator alone."""
        y = self._fit_estimator(X, y, task, fit_params)
        sigmoids = fit_sigmoids(self._out_of_fold(X, y, task, fit_params))
        self.slopes_, self.intercepts_ = sigmoids[:-1].T
        self.pooled_sigmoid_ = sigmoids[-1]
        return self

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """Calibrated log odds of the positive class."""
        scores, codes = self._scores_and_tasks(X, task)
        sigmoids = np.vstack([np.c_[self.slopes_, self.intercepts_], self.pooled_sigmoid_])
        return sigmoids[codes, 0] * scores + sigmoids[codes, 1]

    def predict_proba(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """Rows × labels probabilities of 1 for a label matrix, otherwise rows × 2 classes."""
        positive = expit(self.decision_function(X, task))
        return positive if self.label_matrix_ else np.column_stack([1 - positive, positive])

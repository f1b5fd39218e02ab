"""Probabilities from decision values: one sigmoid per task, fitted out of fold."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from ilsvm._util.arrays import Array

# One task's decision values and 0/1 labels, on the rows where both are known.
TaskScores = tuple[Array, Array]

# Prior precision of a label's standardised slope and intercept around the pooled ones.
# A few dozen rows outweigh it.
_WEAK_PRECISION = 0.25

# How far tasks differ in log slope and in intercept, as variances. The tasks' own estimate is
# averaged with this one, which counts as two tasks.
_USUAL_SPREAD = np.array([0.1, 0.25])
_MAX_SLOPE_SPREAD = 1.0
_MAX_STEPS = 100


def fit_sigmoids(tasks: list[TaskScores]) -> Array:
    """Slope and intercept of each task's log odds; one more row holds the pooled sigmoid.

    Log slopes and intercepts have a Gaussian prior whose mean and variance are estimated from all
    tasks, by EM with Laplace's approximation. Tasks that agree thus share one sigmoid, and no
    slope reaches zero.
    """
    scores, labels, pooled = _pool(tasks)
    n_tasks, sizes = len(tasks), np.array([len(values) for values, _ in tasks])
    if np.count_nonzero(sizes) < 2 or np.ptp(labels) == 0 or np.ptp(scores) == 0:
        return np.tile(pooled, (n_tasks + 1, 1))
    task, target = np.repeat(np.arange(n_tasks), sizes), _softened(labels)
    centre, unit = scores.mean(), scores.std()
    scores = (scores - centre) / unit
    mean = np.array([np.log(max(pooled[0] * unit, 0.1)), pooled[0] * centre + pooled[1]])
    theta, spread = np.tile(mean, (n_tasks, 1)), np.ones(2)

    def totals(*columns: Array) -> Array:
        return np.column_stack([np.bincount(task, column, n_tasks) for column in columns])

    for _ in range(_MAX_STEPS):
        sloped = np.exp(theta[:, 0])[task] * scores
        chance = expit(sloped + theta[task, 1])
        error, weight = chance - target, chance * (1 - chance)
        gradient = totals(error * sloped, error) + (theta - mean) / spread
        fisher = totals(weight * sloped**2, weight * sloped, weight)[:, [[0, 1], [1, 2]]]
        covariance = np.linalg.inv(fisher + np.diag(1 / spread))
        step = np.einsum("tij,tj->ti", covariance, gradient)
        theta -= step / np.maximum(2 * np.abs(step).max(axis=1, keepdims=True), 1.0)
        mean = theta[sizes > 0].mean(axis=0)
        squares = ((theta - mean) ** 2 + covariance.diagonal(axis1=1, axis2=2))[sizes > 0]
        spread = (squares.sum(axis=0) + 2 * _USUAL_SPREAD) / (len(squares) + 2)
        spread[0] = min(spread[0], _MAX_SLOPE_SPREAD)
        if np.abs(step).max() < 1e-3:
            break
    slopes = np.exp(theta[:, 0]) / unit
    own = np.c_[slopes, theta[:, 1] - slopes * centre]
    return np.vstack([np.where(sizes[:, None] > 0, own, pooled), pooled])


def fit_sigmoids_apart(labels: list[TaskScores]) -> Array:
    """As `fit_sigmoids`, for labels that need have nothing in common."""
    pooled = _pool(labels)[2]
    return np.array([*(_fit_sigmoid(s, y, pooled, _WEAK_PRECISION) for s, y in labels), pooled])


def _pool(tasks: list[TaskScores]) -> tuple[Array, Array, Array]:
    """All scores, all labels, and one sigmoid for them."""
    scores, labels = (np.concatenate(part) for part in zip(*tasks, strict=True))
    return scores, labels, _fit_sigmoid(scores, labels, np.array([1.0, 0.0]), 1e-6)


def _softened(labels: Array) -> Array:
    """Platt's targets, which keep the slope finite on separable scores."""
    positives, negatives = labels.sum(), (1 - labels).sum()
    if not (positives and negatives):
        return labels  # softening one class alone would only drag it towards 1/2
    return np.where(labels == 1, (positives + 1) / (positives + 2), 1 / (negatives + 2))


def _fit_sigmoid(scores: Array, labels: Array, prior: Array, precision: float) -> Array:
    """Platt scaling with a Gaussian prior, and a slope that cannot reverse the ranking."""
    if not len(scores):
        return prior
    target, centre = _softened(labels), scores.mean()
    spread = scores.std() if np.ptp(scores) > 1e-12 * abs(centre) else 1.0
    design = np.column_stack([(scores - centre) / spread, np.ones(len(scores))])
    start = np.array([prior[0] * spread, prior[0] * centre + prior[1]])
    start = np.clip(start, -20, 20)

    def loss(theta: Array) -> tuple[float, Array]:
        odds, shift = design @ theta, theta - start
        value = np.sum(np.logaddexp(0, odds) - target * odds) + precision * shift @ shift / 2
        return value, design.T @ (expit(odds) - target) + precision * shift

    bounds = [(1e-6, None), (None, None)]
    slope, intercept = minimize(loss, start, jac=True, method="L-BFGS-B", bounds=bounds).x
    return np.array([slope / spread, intercept - slope * centre / spread])

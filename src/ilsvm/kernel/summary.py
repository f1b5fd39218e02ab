"""What the fitted priors say of each input."""

import numpy as np

from ilsvm._util.arrays import Array

from .model import Model
from .prior.covariance import Prior
from .prior.inputs import PriorRows
from .solvers.inducing import level_variance

_SAMPLE = 500


def input_variances(prior: Prior, rows: PriorRows) -> Array:
    """Half the prior's mean squared change in a score when one input is drawn afresh.

    There is one for each of Z's inputs: the numbers, the categories, and last the words.
    """
    rows, width = rows[:_SAMPLE], rows.places.shape[1]
    steps = np.arange(prior.lines.shape[1])
    ends = np.concatenate([prior.warps, prior.lines[None]])
    deviations = [
        [np.interp(x, steps, own).std() for x, own in zip(rows.places.T, slab, strict=True)]
        for slab in ends
    ]
    differences = np.reshape(deviations, (len(ends), width)) * np.sqrt(2)
    if prior.mixing.size:
        differences[np.flatnonzero(~prior.is_l1)] *= np.linalg.norm(prior.mixing, axis=1)
    differ = np.append(
        (rows.codes[1:] != rows.codes[:-1]).sum(axis=0) / len(rows), rows.words is not None
    )
    is_l1 = prior.is_l1[:, None]
    r = np.hstack([differences[:-1] ** (2 - is_l1), prior.gaps])
    r = np.where(is_l1, r, np.sqrt(3 * r))
    curves = prior.sizes @ (1 - (1 + prior.smoothness[:, None] * r) * np.exp(-r))
    linear = np.r_[differences[-1] ** 2 / 2, prior.intercepts, prior.word_slopes]
    return (curves + linear) * np.r_[np.ones(width), differ]


def word_shares(model: Model) -> Array:
    """Each word's share of their importance, by its squared covariance with the targets."""
    words, problem = model.problem.rows.words, model.problem
    if words is None:
        return np.zeros(0)
    words = words[:, :-1]
    squares = ((words.T @ (problem.Y * problem.weights)) ** 2).sum(axis=1) + 1e-300
    squares /= words.power(2).sum(axis=0)
    return squares / squares.sum()


def task_variances(prior: Prior, rows: PriorRows) -> dict[str, float]:
    """Over the variance of the noise."""
    linear = (prior.embed(rows[:_SAMPLE]).lines ** 2).sum(axis=1).mean()
    own = level_variance(prior, rows, -1 + rows.codes.shape[1]) if len(rows) > 1 else 0.0
    found = prior.intercepts[-1], prior.task_slopes * linear, max(own - prior.intercepts[-1], 0)
    return {
        name: float(v / prior.noise)
        for name, v in zip(("intercepts", "slopes", "curves"), found, strict=True)
    }

"""iLSVM's moves on single entries of the codes, given the loadings W and the weights η.

A code is zero where a feature is off. Where it is on, the code is 1, or with `real` values a
standard normal size. With B = X Wᵀ and H = W Wᵀ, the inputs give entry s of row n the log
likelihood  r_n · (s (B_nk − Σ_{j≠k} s_j H_jk) − s² H_kk / 2).
"""

import numpy as np
from numpy.random import Generator

from ilsvm._util.arrays import Array
from ilsvm._util.compiled import compiled

from .classes import Labels, penalty


@compiled
def move_entries(
    codes: Array,
    left: Array,
    H: Array,
    precision: Array,
    real: bool,
    scores: Array,
    eta: Array,
    labels: Labels,
    rng: Generator,
) -> None:
    """Propose each entry from the prior and the inputs, and let the row's label accept it.

    `left` is B − codes · H. It and `scores` follow the codes.
    """
    classes, costs, margins, squared = labels
    n_rows, users = len(codes), (codes != 0).sum(axis=0)
    for n in range(n_rows):
        y = classes[n]
        paid = penalty(costs[n], _loss(scores[n], scores[n], 0.0, margins[y], y), squared)
        for k in range(len(eta)):
            old = codes[n, k]
            others = users[k] - (old != 0)
            odds = others / (n_rows - others) if others else np.inf
            pull, curve = precision[n] * (left[n, k] + old * H[k, k]), precision[n] * H[k, k]
            chance, mean, deviation = _conditional(pull, curve, odds, real)
            new = 0.0
            if rng.random() < chance:
                new = mean + deviation * rng.standard_normal() if real else 1.0
            if new == old:
                continue
            if costs[n]:
                loss = _loss(scores[n], eta[k], new - old, margins[y], y)
                due = penalty(costs[n], loss, squared)
                if due - paid > rng.standard_exponential():
                    continue
                paid = due
            codes[n, k], users[k] = new, others + (new != 0)
            _add(scores[n], eta[k], new - old)
            _add(left[n], H[k], old - new)


@compiled
def mean_codes(
    codes: Array, left: Array, H: Array, odds: Array, real: bool, uniforms: Array, normals: Array
) -> Array:
    """The mean over the later half of a short Gibbs run from `codes`, for rows with no label.

    All rows share the random numbers, so a row's answer does not depend on its company.
    """
    means, first = np.zeros(codes.shape), len(uniforms) // 2
    for n in range(len(codes)):
        for sweep in range(len(uniforms)):
            for k in range(len(H)):
                old = codes[n, k]
                pull = left[n, k] + old * H[k, k]
                chance, mean, deviation = _conditional(pull, H[k, k], odds[k], real)
                new = (uniforms[sweep, k] < chance) * (mean + deviation * normals[sweep, k])
                if new != old:
                    codes[n, k] = new
                    _add(left[n], H[k], old - new)
                if sweep >= first:
                    means[n, k] += chance * mean / (len(uniforms) - first)
    return means


@compiled
def _conditional(pull: float, curve: float, odds: float, real: bool) -> tuple[float, float, float]:
    """The chance that an entry is on, and the mean and deviation of its value if so."""
    mean, deviation, gain = 1.0, 0.0, pull - curve / 2
    if real:
        mean, deviation = pull / (1 + curve), 1 / np.sqrt(1 + curve)
        odds, gain = odds * deviation, pull * mean / 2
    return 1 / (1 + np.exp(min(-gain, 700.0)) / odds), mean, deviation


@compiled
def _loss(scores: Array, weights: Array, change: float, margins: Array, y: int) -> float:
    """Crammer and Singer's, once a code has changed."""
    top = -np.inf
    for other in range(len(scores)):
        top = max(top, margins[other] + scores[other] + change * weights[other])
    return top - scores[y] - change * weights[y]


@compiled
def _add(total: Array, step: Array, size: float) -> None:
    for i in range(len(total)):
        total[i] += size * step[i]

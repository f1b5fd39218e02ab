"""Log odds from the held-out scores of a least-squares fit to 0/1 targets.

Such a score p estimates a probability, but strays outside 0 to 1. The log odds are

    a · logit(p, softly clipped) + b · p + c · (the row's best other score) + intercept + Σ W p

The first three weights serve all outputs, so a rare label needs no curve of its own. W lets each
output hear the others, which is how labels that exclude or imply one another come to do so.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_softmax, softmax

from ilsvm._util.arrays import Array

_SOFTNESS, _FLOOR = 0.06, 0.15  # of the clipping; the floor keeps far scores from sounding certain
_MOST_COUPLED = 30  # outputs; W grows as their square
# Prior precisions of the shared weights about (1, 0, 0), of the intercepts, and of W.
_SHARED, _INTERCEPTS, _COUPLING = 1.0, 2.0, 8.0


@dataclass(frozen=True)
class LogOdds:
    exclusive: bool  # classes under a softmax, or else labels that each have a sigmoid
    centres: Array  # of the scores, and of the shared terms
    shared: Array
    intercepts: Array
    coupling: Array

    @classmethod
    def fit(cls, scores: Array, targets: Array, exclusive: bool) -> "LogOdds":
        """`targets` holds 0, 1, or NaN for unknown."""
        known, targets = ~np.isnan(targets), np.nan_to_num(targets)
        terms, count = _terms(scores, exclusive), scores.shape[1]
        centres = np.vstack([scores.mean(axis=0), np.zeros(count), terms[1:].mean(axis=1)])
        coupled = count if 1 < count <= _MOST_COUPLED else 0
        sizes = [len(terms), count, coupled * count]
        precision = np.repeat([_SHARED, _INTERCEPTS, _COUPLING], sizes)
        prior = np.r_[1.0, np.zeros(sum(sizes) - 1)]
        terms, others = terms - centres[1:, None], 4 * (scores - centres[0])[:, :coupled]

        def model(weights: Array) -> LogOdds:
            shared, intercepts, coupling = np.split(weights, np.cumsum(sizes)[:-1])
            return cls(exclusive, centres, shared, intercepts, coupling.reshape(coupled, count))

        def summed(values: Array, power: int = 1) -> Array:
            on_shared = np.tensordot(terms**power if power > 1 else terms, values, 2)
            return np.r_[on_shared, values.sum(axis=0), (others.T**power @ values).ravel()]

        # In units of each weight's curvature at the start, the search needs few steps.
        start = model(prior).probabilities(scores)
        unit = (precision + summed(known * start * (1 - start), power=2)) ** -0.5

        def loss(offsets: Array) -> tuple[float, Array]:
            shift = unit * offsets
            odds = model(prior + shift)._combine(terms, others)
            if exclusive:
                logs = log_softmax(odds, axis=1)
                value, errors = -np.vdot(targets, logs), np.exp(logs) - targets
            else:
                softplus = np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))
                value, errors = np.vdot(known, softplus - targets * odds), expit(odds) - targets
            slope = summed(known * errors) + precision * shift
            return value + precision @ shift**2 / 2, unit * slope

        options = {"maxiter": 60, "gtol": 1e-2}
        found = minimize(loss, 0 * prior, jac=True, method="L-BFGS-B", options=options).x
        fitted = model(prior + unit * found)
        # Leaving a row out moves its score away from its label. With no signal that reads as a
        # reversed ranking, which new rows would not follow.
        if fitted.shared[0] + fitted.shared[1] < 0:
            return replace(model(prior), shared=np.r_[1.0, np.zeros(len(terms) - 1)])
        return fitted

    def __call__(self, scores: Array) -> Array:
        others = 4 * (scores - self.centres[0])[:, : len(self.coupling)]
        return self._combine(_terms(scores, self.exclusive) - self.centres[1:, None], others)

    def probabilities(self, scores: Array) -> Array:
        return softmax(self(scores), axis=1) if self.exclusive else expit(self(scores))

    def _combine(self, terms: Array, others: Array) -> Array:
        return np.tensordot(self.shared, terms, 1) + self.intercepts + others @ self.coupling


def _terms(scores: Array, exclusive: bool) -> Array:
    """Terms × rows × outputs."""
    if exclusive:
        return np.array([_soft_log(scores), 4 * scores])
    terms = [_soft_log(scores) - _soft_log(1 - scores), 4 * scores]
    if scores.shape[1] > 1:
        second, first = np.hsplit(np.partition(scores, -2, axis=1)[:, -2:], 2)
        terms.append(4 * np.where(scores == first, second, first))
    return np.array(terms)


def _soft_log(values: Array) -> Array:
    return np.log(_SOFTNESS * (np.logaddexp(0, values / _SOFTNESS) + _FLOOR))

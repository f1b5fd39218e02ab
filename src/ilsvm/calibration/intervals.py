"""Quantiles of held-out errors, each error divided by the deviation that the model gave it."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri
from scipy.stats import nbinom

from ilsvm._util.arrays import Array

_NORMAL_SCORES = np.linspace(-4, 4, 81)
_BIN_ROWS, _MOST_BINS, _POOLED_ROWS = 300, 15, 100


@dataclass(frozen=True)
class ErrorQuantiles:
    """Errors are skewed one way at low predictions and another at high ones, so tables differ."""

    predictions: Array
    tables: Array  # predictions × normal scores

    @classmethod
    def fit(cls, predictions: Array, errors: Array, weights: Array, units: int) -> "ErrorQuantiles":
        """The errors come from so many independent `units`, such as groups."""
        if len(errors) < 2:
            return cls(np.zeros(1), _NORMAL_SCORES[None])
        count = int(np.clip(units // _BIN_ROWS, 1, _MOST_BINS))
        bins, pooled = (
            np.array_split(np.argsort(predictions, kind="stable"), count),
            _table(errors, weights),
        )
        trust = len(bins[0]) / (len(bins[0]) + _POOLED_ROWS)
        tables = [pooled + trust * (_table(errors[own], weights[own]) - pooled) for own in bins]
        return cls(np.array([np.median(predictions[own]) for own in bins]), np.array(tables))

    def __call__(self, predictions: Array, probabilities: Array) -> Array:
        """Rows × probabilities."""
        at = np.array([np.interp(ndtri(probabilities), _NORMAL_SCORES, own) for own in self.tables])
        return np.column_stack([np.interp(predictions, self.predictions, own) for own in at.T])


def _table(errors: Array, weights: Array) -> Array:
    """Past the largest errors seen, they grow as a normal distribution's would."""
    order = np.argsort(errors, kind="stable")
    errors, weights = errors[order], weights[order] / weights.mean()
    # A new error falls below the k-th of n with probability k / (n + 1).
    scores = ndtri((np.cumsum(weights) - weights / 2 + 0.5) / (len(errors) + 1))
    slope = (errors[-1] - errors[0]) / (scores[-1] - scores[0])
    past = _NORMAL_SCORES - np.clip(_NORMAL_SCORES, scores[0], scores[-1])
    return np.interp(_NORMAL_SCORES, scores, errors) + slope * past


@dataclass(frozen=True)
class Dispersion:
    """Counts are negative binomial, with a variance of mean + (a + b v) · mean².

    v is the posterior variance of the log mean.
    """

    a: float
    b: float

    @classmethod
    def fit(cls, counts: Array, means: Array, variances: Array, weights: Array) -> "Dispersion":
        def misfit(logs: Array) -> float:
            shape = 1 / (np.exp(logs[0]) + np.exp(logs[1]) * variances)
            # b is near 1 unless the counts say otherwise.
            return logs[1] ** 2 - weights @ nbinom.logpmf(
                np.rint(counts), shape, shape / (shape + means)
            )

        return cls(*np.exp(minimize(misfit, [-2.0, 0.0], bounds=[(-10, 5), (-5, 3)]).x).tolist())

    def __call__(self, variances: Array) -> Array:
        return self.a + self.b * variances


def count_quantiles(means: Array, dispersions: Array, probabilities: Array) -> Array:
    """Rows × probabilities."""
    return nbinom.ppf(
        probabilities, 1 / dispersions[:, None], 1 / (1 + dispersions * means)[:, None]
    )

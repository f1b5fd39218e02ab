"""The distribution of one output's errors, calibrated on held-out ones.

On the scale of the last stage's link, a target is its mean plus an error. The error's size is the
model's own deviation times factors for the row, and its shape comes from a table of quantiles.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from ilsvm._util.arrays import Array
from ilsvm.calibration.intervals import ErrorQuantiles
from ilsvm.calibration.noise import NoiseFactors
from ilsvm.kernel.prior.inputs import PriorRows

_BINS = 10
_LEAST_UNITS = 150  # among fewer, factors are found by chance, and they narrow the intervals


class Posterior(NamedTuple):
    """For some rows and one output, on the link's scale."""

    rows: PriorRows
    scales: Array  # of a score
    centres: Array
    variances: Array  # of the score
    surprises: Array  # how much wilder than expected the neighbours' targets are
    gaps: Array  # the variance that comes from not knowing a gap's value

    def at(self, chosen: Array) -> "Posterior":
        return Posterior(self.rows[chosen], *(values[chosen] for values in self[1:]))

    def deviations(self, noises: Array) -> Array:
        task = np.minimum(self.rows.codes[:, -1], len(noises) - 1) if len(noises) > 1 else 0
        return self.scales * np.sqrt(noises[task] + self.variances)


@dataclass(frozen=True)
class Errors:
    noises: Array  # each task's variance and last a new task's, or one for all rows
    edges: Array  # of the bins of the centre, the variance and the surprise
    factors: NoiseFactors
    quantiles: ErrorQuantiles

    @classmethod
    def fit(
        cls, posterior: Posterior, errors: Array, weights: Array, noises: Array, units: Array
    ) -> "Errors":
        """The errors of one of the `units` are alike: they are of one group."""
        _, first, unit = np.unique(units, return_index=True, return_inverse=True)
        if len(first) >= _LEAST_UNITS:  # one error stands for each, or chance would seem a pattern
            posterior, errors, weights = (
                posterior.at(first),
                errors[first],
                np.bincount(unit, weights),
            )
        errors = errors / (posterior.deviations(noises) + 1e-300)
        edges, factors, own = np.zeros((3, 0)), NoiseFactors([], []), np.ones(len(errors))
        if len(first) >= _LEAST_UNITS:
            edges = np.quantile(_proxies(posterior), np.arange(1, _BINS) / _BINS, axis=1).T
            features = np.maximum(_features(posterior, edges), 0)
            factors, own = NoiseFactors.fit(np.abs(errors), features, weights, len(edges))
        table = ErrorQuantiles.fit(posterior.centres, errors / own, weights, len(first))
        # The noise is itself estimated from the units, so its quantiles widen as Student's do.
        widening = stdtrit(max(len(first) - 1, 2), 0.95) / ndtri(0.95)
        return cls(noises, edges, factors, replace(table, tables=widening * table.tables))

    def __call__(self, posterior: Posterior, probabilities: Array) -> Array:
        """The errors' quantiles: rows × probabilities."""
        centres = posterior.centres
        sizes = posterior.deviations(self.noises) * self.factors(_features(posterior, self.edges))
        errors = sizes[:, None] * self.quantiles(centres, probabilities)
        if posterior.gaps.any():
            usual = np.ptp(self.quantiles(centres, ndtr(np.array([-1.5, 1.5]))), axis=1) / 3
            errors *= np.sqrt(1 + posterior.gaps / ((sizes * usual) ** 2 + 1e-300))[:, None]
        return errors

    def usual(self, posterior: Posterior) -> Array:
        """The deviation of a normal distribution whose 90% interval is as wide."""
        return np.ptp(self(posterior, np.array([0.05, 0.95])), axis=1) / (2 * ndtri(0.95))

    def with_drift(self, posterior: Posterior, probabilities: Array, drift: Array) -> Array:
        """The quantiles of an error plus a normal one with the variance `drift`, roughly."""
        errors, normal = self(posterior, probabilities), ndtri(probabilities)
        if not drift.any():
            return errors
        median = self(posterior, np.array([0.5]))
        return median + np.sign(normal) * np.hypot(errors - median, np.outer(drift**0.5, normal))


def _proxies(posterior: Posterior) -> tuple[Array, ...]:
    return posterior.centres, posterior.variances, posterior.surprises


def _features(posterior: Posterior, edges: Array) -> Array:
    own = map(np.searchsorted, edges, _proxies(posterior))
    places = np.maximum(posterior.rows.places, 0)
    # Each of the first few knots is a bin, for inputs that take few values; then bins are wider.
    bins = np.minimum(np.ceil(places), 2 + places // 3).clip(max=9).astype(int)
    return np.column_stack([*own, bins, posterior.rows.codes])

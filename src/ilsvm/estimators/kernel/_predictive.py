"""The distribution of a new target: each validation's errors, and on later rows the drift too.

A `Spread` is `Errors` for a quantity, a `Dispersion` for a count, or `LogOdds` for yes or no.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ilsvm._util.arrays import Array
from ilsvm.calibration.drift import Drift
from ilsvm.calibration.intervals import Dispersion, count_quantiles
from ilsvm.calibration.probabilities import LogOdds
from ilsvm.kernel.compact.variances import CentreVariances
from ilsvm.kernel.model import Prediction
from ilsvm.kernel.prior.inputs import PriorRows
from ilsvm.kernel.problem import Map
from ilsvm.kernel.solvers.nearest import Nearest
from ilsvm.kernel.transforms import Link, by_output, transformed, untransformed
from ilsvm.kernel.validation.gates import Gate, Later

from ._errors import Errors, Posterior

Spread = Errors | Dispersion | LogOdds
_GRID = np.linspace(-3.5, 3.5, 57)  # of normal scores, to integrate over


class Distribution(NamedTuple):
    """Of one output, in some rows."""

    spread: Spread
    posterior: Posterior
    power: float  # of the link
    means: Array  # for the rows' exposures
    drift: Array  # a variance on the link's scale

    def quantiles(self, probabilities: Array) -> Array:
        if isinstance(self.spread, LogOdds):
            return 1.0 * (probabilities > 1 - self.means[:, None])
        if isinstance(self.spread, Dispersion):
            return count_quantiles(self.means, self.usual() ** 2 + self.drift, probabilities)
        errors = self.spread.with_drift(self.posterior, probabilities, self.drift)
        return untransformed(self.posterior.centres[:, None] + errors, self.power)

    def variances(self, bounds: Array) -> Array:
        if isinstance(self.spread, LogOdds):
            return self.means * (1 - self.means)
        if isinstance(self.spread, Dispersion):
            return self.means + (self.usual() ** 2 + self.drift) * self.means**2
        errors = np.clip(self.quantiles(ndtr(_GRID)), *bounds) - self.means[:, None]
        return np.average(errors**2, axis=1, weights=np.exp(-(_GRID**2) / 2))

    def usual(self) -> Array:
        """The deviation on the link's scale with no drift. For a count, that of its log mean."""
        spread, posterior = self.spread, self.posterior
        if isinstance(spread, Dispersion):
            return np.sqrt(spread(posterior.variances * posterior.scales**2) + posterior.gaps)
        return spread.usual(posterior) if isinstance(spread, Errors) else 0 * self.means


@dataclass(frozen=True)
class Predictive:
    nearest: Nearest | CentreVariances
    link: Link
    outputs: dict[str, list[Spread]]  # by validation
    later: Gate | None = None  # tells the rows that drift
    drifts: tuple[Drift, ...] = ()  # for each output

    def means(self, means: Array, shares: dict[str, Array]) -> Array:
        """The ensemble's `means`, with those of yes or no made probabilities."""
        found = means.copy()
        for output, spread in enumerate(self.outputs["rows"]):
            if isinstance(spread, LogOdds):
                odds = ((self.outputs[name][output], own) for name, own in shares.items())
                found[:, output] = sum(own * chances(one, means[:, output]) for one, own in odds)
        return found

    def quantiles(
        self, found: Prediction, exposures: Array, probabilities: Array, map_: Map
    ) -> Array:
        """Rows × outputs × probabilities."""
        total = np.zeros((*found.means.shape, len(probabilities)))
        for own, shares, output, distribution in self._parts(found, exposures, map_):
            total[own, output] += shares[:, None] * distribution.quantiles(probabilities)
        whole = [not isinstance(spread, Errors) for spread in self.outputs["rows"]]
        total[:, whole] = np.rint(total[:, whole])
        return total

    def deviations(self, found: Prediction, exposures: Array, bounds: Array, map_: Map) -> Array:
        total = np.zeros(found.means.shape)
        for own, shares, output, distribution in self._parts(found, exposures, map_):
            total[own, output] += shares * distribution.variances(bounds[:, output])
        return np.sqrt(total)

    def posteriors(
        self, rows: PriorRows, means: Array, variances: Array, surprises: Array, gaps: Array
    ) -> list[Posterior]:
        """For each output."""
        scales = np.broadcast_to(self.link.scales(rows.codes), means.shape)
        centres = by_output(transformed, means, self.link.powers)
        columns = scales, centres, variances, surprises, gaps
        return [Posterior(rows, *(own[:, m] for own in columns)) for m in range(means.shape[1])]

    def _parts(
        self, found: Prediction, exposures: Array, map_: Map
    ) -> Iterator[tuple[Array, Array, int, Distribution]]:
        """For each validation and output: the rows that it serves, and its shares in them."""
        gaps = np.zeros(found.means.shape)
        if len(found.gappy):
            # A new draw lies further from a few others than they do from their mean.
            draws, count = (
                by_output(transformed, found.draws, self.link.powers),
                found.draws.shape[1],
            )
            gaps[found.gappy] = draws.var(axis=1) * (count + 1) / max(count - 3, 1)
        is_later = self.later(found.rows) if self.later else np.zeros(len(gaps))
        ahead, rows = horizons(self.later, found.rows), at_the_end(self.later, found.rows, is_later)
        posteriors = self.posteriors(rows, found.means, *self.nearest(rows, map_=map_), gaps)
        means = self.means(found.means, found.shares) * exposures
        for name, shares in found.shares.items():
            own = np.flatnonzero(shares)
            for m, spread in enumerate(self.outputs[name] if len(own) else ()):
                posterior, power = posteriors[m].at(own), self.link.powers[m]
                part = Distribution(spread, posterior, power, means[own, m], is_later[own])
                if is_later[own].any():
                    usual = part._replace(spread=self.outputs["rows"][m]).usual()
                    part = part._replace(drift=is_later[own] * self.drifts[m](usual, ahead[own]))
                yield own, shares[own], m, part


def chances(odds: Spread, means: Array) -> Array:
    assert isinstance(odds, LogOdds)
    return odds.probabilities(means[:, None])[:, 0]


def horizons(gate: Gate | None, rows: PriorRows) -> Array:
    return gate.horizons(rows) if isinstance(gate, Later) else np.zeros(len(rows))


def at_the_end(gate: Gate | None, rows: PriorRows, chosen: Array) -> PriorRows:
    """With the chosen rows at the last training time. The drift answers for the time since."""
    if not isinstance(gate, Later):
        return rows
    places = rows.places.copy()
    places[chosen > 0, gate.number] = gate.knot
    return replace(rows, places=places)

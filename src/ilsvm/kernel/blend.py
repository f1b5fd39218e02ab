"""The weights that the judges give the candidates."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls

from ilsvm._util.arrays import Array

from . import defaults
from .ensemble import Ensemble, Member
from .likelihoods import Likelihood, Working, moments
from .observations import Observations
from .stages import Candidate


@dataclass(frozen=True)
class Blend:
    candidates: list[Candidate]
    weights: Array  # candidates × outputs
    base: Array
    floor: Array
    held_out: Array

    @classmethod
    def of(
        cls,
        data: Observations,
        candidates: list[Candidate],
        likelihood: Likelihood,
        working: Working,
    ) -> "Blend":
        means, judges = np.array([candidate.held_out for candidate in candidates]), data.part >= 0
        power, floor = likelihood.variance_power(working.link), np.full(data.Y.shape[1], -np.inf)
        importance = data.weights * data.exposure[:, None] / data.exposure.mean()
        if power:
            least = np.nan_to_num(np.fmin.reduce(np.where(data.weights > 0, data.Y, np.nan)))
            floor = np.where(least > 0, least / 10, 1e-3 * data.Y.mean(axis=0) + 1e-150)
        if (units := working.link.task_scales) is not None:
            importance = importance / units[data.table.codes[data.row, -1]] ** 2
            importance *= data.weights.mean(axis=0) / (importance.mean(axis=0) + 1e-300)
        # What the latest rows teach of growth, the solve on all rows will have learned for itself.
        weights, base = _stack(
            means[:, judges], data.Y[judges], importance[judges], power, floor, not data.forward
        )
        held_out = np.maximum(
            base + (weights[:, None] * np.maximum(means, floor)).sum(axis=0), floor
        )
        return cls(candidates, weights, base, floor, held_out)

    def uses(self, solver: str) -> bool:
        return bool(self.weights[[one.solver == solver for one in self.candidates]].any())

    def by_row(self, data: Observations) -> Array:
        """The held-out means, averaged over each row's observations."""
        means = data.merged(np.nan_to_num(self.held_out), data.weights * ~np.isnan(self.held_out))[
            0
        ]
        return np.where(np.isnan(self.held_out), np.nan, means[data.row])

    def ensemble(self) -> Ensemble:
        members = [
            Member(solution, candidate.link, weights / len(candidate.parameters))
            for candidate, weights in zip(self.candidates, self.weights, strict=True)
            if weights.any()
            for solution in candidate.finish()
        ]
        return Ensemble(tuple(members), self.base, self.floor)


def _stack(
    means: Array, Y: Array, weights: Array, variance_power: float, floor: Array, scaled: bool
) -> tuple[Array, Array]:
    """The weights, members × outputs, and the constant that best blend these held-out `means`.

    This is non-negative least squares, drawn towards equal weights. With a `variance_power` the
    means are positive, and rows are reweighed until the fit minimises that family's deviance.
    Unless `scaled`, the weights add up to at most 1.
    """
    count, centre = len(means), moments(Y, weights)[0]
    gains, origin = np.ones((count, Y.shape[1])), centre
    if variance_power:
        means, origin = np.maximum(means, floor), 0 * centre
        # The mean of a logarithm falls short of the logarithm of the mean.
        relative = weights * means.mean(axis=0) ** (1 - variance_power)
        gains = ((relative * Y).sum(axis=0) + 1e-300) / ((relative * means).sum(axis=1) + 1e-300)
    terms = np.concatenate(
        [gains[:, None] * means - origin, np.broadcast_to(centre - origin, (1, *Y.shape))]
    )
    even = np.r_[np.full(count, 1 / count), 0.0]
    found, kept = even, np.ones(count + 1, dtype=bool)
    for _ in range(3):
        root = _row_scales(
            Y, origin + np.tensordot(found, terms, 1), weights, variance_power, floor
        )
        F, y = (terms * root).reshape(count + 1, -1), ((Y - origin) * root).ravel()
        gram, pull = F @ F.T, F @ y
        ridge = defaults.EVENNESS + 1e-12 * gram.trace()
        factor = np.linalg.cholesky((gram + ridge * np.eye(count + 1))[np.ix_(kept, kept)])
        found = np.zeros(count + 1)
        found[kept] = nnls(factor.T, np.linalg.solve(factor, (pull + ridge * even)[kept]))[0]
        kept[:count] = found[:count] >= defaults.LEAST_WEIGHT * found[:count].sum()
    if not found[:count].any():  # leaving a row out moves its score away from it, which misleads
        found[:count] = 1e-3 * even[:count]
    if not scaled:
        gains, found = np.ones(gains.shape), found / max(found.sum(), 1.0)
    shares = found[:count, None] * gains
    return shares, origin * (1 - found.sum()) + found[-1] * centre


def _row_scales(
    Y: Array, blend: Array, weights: Array, variance_power: float, floor: Array
) -> Array:
    """What turns each error into one of variance about 1. Several outputs count for less each."""
    scales, is_marks = np.ones(Y.shape), np.isin(Y, (0, 1)).all()
    if variance_power:
        scales = np.maximum(blend, floor) ** (-variance_power / 2)
    elif not is_marks:  # one huge row must not set the weights
        sizes = np.abs(Y - np.median(Y, axis=0)) + np.abs(blend - np.median(blend, axis=0))
        most = 3 * np.quantile(sizes, 0.98, axis=0, method="lower")
        scales = np.divide(most, sizes, out=scales, where=(sizes > most) & (most > 0))
    errors = moments(scales * (Y - blend), weights)[1]
    errors = np.sqrt(np.mean(errors**2)) if is_marks else errors  # labels share a unit
    return scales * np.sqrt(weights / np.sqrt(Y.shape[1])) / np.where(errors > 0, errors, np.inf)

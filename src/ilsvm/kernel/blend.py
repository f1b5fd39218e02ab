"""Members weighed by one validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ilsvm._util.arrays import Array

from .ensemble import Ensemble, FittedMember
from .likelihoods import Likelihood, WorkingResponse
from .members import EXTRAPOLATIONS, Extrapolated, Member
from .observations import Observations
from .stacking import Stack, stack
from .transforms import moments
from .validation.gates import Later
from .validation.split import Split


@dataclass(frozen=True)
class Blend:
    split: Split
    members: Sequence[Member | Extrapolated]
    stack: Stack
    held_out: Array  # its means for the split's held-out observations

    @property
    def shares(self) -> Array:
        """Of each member."""
        return self.stack.weights.mean(axis=1) / self.stack.weights.mean(axis=1).sum()

    def ensemble(self) -> Ensemble:
        fitted = []
        for member, weights in zip(self.members, self.stack.weights, strict=True):
            solutions = member.fitted() if weights.any() else []
            link = member.working.link
            fitted += [FittedMember(one, link, weights / len(solutions)) for one in solutions]
        return Ensemble(tuple(fitted), self.stack.base, self.stack.floor)


@dataclass(frozen=True)
class Blender:
    data: Observations
    likelihood: Likelihood
    working: WorkingResponse  # errors are judged in its units

    def __call__(
        self, split: Split, members: Sequence[Member | Extrapolated], expected: Array | None = None
    ) -> Blend:
        data, own = self.data, split.held_out
        power = self.likelihood.variance_power(self.working.link)
        means = np.array([member.held_out(split) for member in members])
        weights = self._importance()[own] * split.independence
        found = stack(means, data.Y[own], weights, power, self._floor(power), expected)
        return Blend(split, members, found, found(means))

    def grouped(self, split: Split, members: list[Member], by_rows: Blend) -> Blend:
        thin = split.is_thin and len(members) == len(by_rows.members)
        return self(split, members, by_rows.shares if thin else None)

    def later(self, split: Split, members: list[Member], by_rows: Blend) -> Blend:
        """The future is a few draws, so it only moves the weights that new rows chose."""
        used = [member for member, share in zip(members, by_rows.shares, strict=True) if share]
        expected = by_rows.shares[by_rows.shares > 0]
        if not isinstance(split.gate, Later):
            return self(split, used, expected)
        kinds = [Extrapolated(one, split.gate, kind) for one in used for kind in EXTRAPOLATIONS]
        return self(split, kinds, np.repeat(expected, len(EXTRAPOLATIONS)) / len(EXTRAPOLATIONS))

    def pilot(self, blend: Blend, members: list[Member]) -> Array:
        """Each observation's held-out mean, averaged over its row. NaN where there is none."""
        data, means = self.data, blend.stack(np.array([m.left_out["record"] for m in members]))
        by_row = data.merged(np.nan_to_num(means), data.weights * ~np.isnan(means))[0]
        return np.where(np.isnan(means), np.nan, by_row[data.row])

    def error(self, blend: Blend) -> float:
        """The held-out mean squared error, over the targets' variance."""
        data, own = self.data, blend.split.held_out
        errors = (blend.held_out - data.Y[own]) / (moments(data.Y, data.weights)[1] + 1e-150)
        return float(np.vdot(data.weights[own], errors**2) / (data.weights[own].sum() + 1e-300))

    def _importance(self) -> Array:
        data = self.data
        importance = data.weights * data.exposure[:, None] / data.exposure.mean()
        if (units := self.working.link.task_scales) is not None:
            importance = importance / units[data.table.codes[data.row, -1]] ** 2
            importance *= data.weights.mean(axis=0) / (importance.mean(axis=0) + 1e-300)
        return importance

    def _floor(self, power: float) -> Array:
        """Of a mean, where the noise grows with it."""
        data = self.data
        if not power:
            return np.full(data.Y.shape[1], -np.inf)
        least = np.nan_to_num(np.fmin.reduce(np.where(data.weights > 0, data.Y, np.nan)))
        return np.where(least > 0, least / 10, 1e-3 * data.Y.mean(axis=0) + 1e-150)

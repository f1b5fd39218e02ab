"""Members weighed by one validation."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ilsvm._util.arrays import Array

from .ensemble import Ensemble, FittedMember
from .likelihoods import Likelihood, WorkingResponse
from .members import EXTRAPOLATIONS, Extrapolated, Member
from .observations import Observations
from .stacking import Stack, reweigh, stack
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

    def __call__(self, split: Split, members: list[Member]) -> Blend:
        means, Y, weights, power = self._evidence(split, members)
        found = stack(means, Y, weights * split.independence, power, self._floor(power))
        return Blend(split, members, found, found(means))

    def after(self, by_rows: Blend, split: Split, members: list[Member]) -> Blend:
        """For another split. A thin one only moves the shares that the blend `by_rows` has."""
        if not split.is_thin:
            return self(split, members)
        # Under a shift, no member is as sure a bet as it was on new rows.
        expected = np.pad(by_rows.shares, (0, len(members) - len(by_rows.members)))
        expected = (expected + 1 / len(members)) / 2
        offered: Sequence[Member | Extrapolated] = members
        if isinstance(gate := split.gate, Later):
            offered = [Extrapolated(one, gate, kind) for one in members for kind in EXTRAPOLATIONS]
            expected = np.outer(expected, [kind.share for kind in EXTRAPOLATIONS]).ravel()
        means, Y, weights, power = self._evidence(split, offered)
        found = reweigh(means, Y, weights, power, by_rows.stack, expected)
        return Blend(split, offered, found, found(means))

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

    def _evidence(
        self, split: Split, members: Sequence[Member | Extrapolated]
    ) -> tuple[Array, Array, Array, float]:
        """The members' held-out means, the targets, their weights, and the power of their noise."""
        means, own = np.array([member.held_out(split) for member in members]), split.held_out
        power = self.likelihood.variance_power(self.working.link)
        return means, self.data.Y[own], self._importance()[own], power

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

"""Members weighed by one validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ilsvm._util.arrays import Array

from .likelihoods import Likelihood, WorkingResponse
from .members import EXTRAPOLATIONS, Extrapolated, Lent, Member
from .model import Ensemble, FittedMember
from .observations import Observations
from .stacking import Stack, reweigh, stack
from .transforms import moments
from .validation.gates import Later
from .validation.split import Split


@dataclass(frozen=True)
class Blend:
    split: Split
    members: Sequence[Member | Lent | Extrapolated]
    stack: Stack
    held_out: Array  # its means for the split's held-out observations

    def ensemble(self) -> Ensemble:
        fitted = []
        for member, weights in zip(self.members, self.stack.weights, strict=True):
            solutions = member.fitted() if weights.any() else []
            fitted += [
                FittedMember(one, member.link, weights / len(solutions)) for one in solutions
            ]
        return Ensemble(tuple(fitted), self.stack.base, self.stack.floor)


@dataclass(frozen=True)
class Blender:
    data: Observations
    likelihood: Likelihood
    working: WorkingResponse  # errors are judged in its units

    def __call__(self, split: Split, members: Sequence[Member | Lent]) -> Blend:
        means, own = _means(split, members), split.held_out
        Y, weights = self.data.Y[own], self._importance[own] * split.independence
        stacks = [
            stack(means[..., m], Y[:, m], weights[:, m], self._powers[m], self._floor[m])
            for m in self.likelihood.together()
        ]
        return _blend(split, members, stacks, means)

    def after(self, by_rows: Blend, split: Split, members: Sequence[Member | Lent]) -> Blend:
        """For another split. A thin one only moves the shares that the blend `by_rows` has."""
        if not split.is_thin:
            return self(split, members)
        offered: Sequence[Member | Lent | Extrapolated] = members
        kinds = [1.0]
        if isinstance(gate := split.gate, Later):
            offered = [Extrapolated(one, gate, kind) for one in members for kind in EXTRAPOLATIONS]
            kinds = [kind.share for kind in EXTRAPOLATIONS]
        means, own, stacks = _means(split, offered), split.held_out, []
        for m in self.likelihood.together():
            known = Stack(*(part[..., m] for part in by_rows.stack))
            shares = np.pad(known.shares, (0, len(members) - len(known.shares)))
            # Under a shift, no member is as sure a bet as it was on new rows. One that was lent by
            # another target must have earned its place.
            even = np.array([not isinstance(one, Lent) for one in members]) | (shares > 0)
            expected = np.outer((shares + even / even.sum()) / 2, kinds).ravel()
            Y, weights = self.data.Y[own, m], self._importance[own, m]
            stacks.append(reweigh(means[..., m], Y, weights, self._powers[m], known, expected))
        return _blend(split, offered, stacks, means)

    def pilot(self, blend: Blend, members: list[Member]) -> Array:
        """Each observation's held-out mean, averaged over its row. NaN where there is none."""
        data, codes = self.data, members[0].trainer.rows.codes[self.data.row]
        means = blend.stack(np.array([m.link.mean(m.left_out["record"], codes) for m in members]))
        by_row = data.merged(np.nan_to_num(means), data.records[:, None] * ~np.isnan(means))[0]
        return np.where(np.isnan(means), np.nan, by_row[data.row])

    def error(self, blend: Blend) -> float:
        """The held-out mean squared error, over the targets' variance."""
        data, own = self.data, blend.split.held_out
        errors = (blend.held_out - data.Y[own]) / (moments(data.Y, data.weights)[1] + 1e-150)
        return float(np.vdot(data.weights[own], errors**2) / (data.weights[own].sum() + 1e-300))

    @cached_property
    def _powers(self) -> Array:
        return self.likelihood.variance_power(self.working.link)

    @cached_property
    def _importance(self) -> Array:
        data, exposures = self.data, self.likelihood.exposures(self.data.targets)
        importance = data.weights * exposures / exposures.mean(axis=0)
        if (units := self.working.link.task_scales) is not None:
            importance = importance / units[data.table.codes[data.row, -1]] ** 2
            importance *= data.weights.mean(axis=0) / (importance.mean(axis=0) + 1e-300)
        return importance

    @cached_property
    def _floor(self) -> Array:
        """Of a mean, where the noise grows with it."""
        data = self.data
        least = np.nan_to_num(np.fmin.reduce(np.where(data.weights > 0, data.Y, np.nan)))
        floor = np.where(least > 0, least / 10, 1e-3 * data.Y.mean(axis=0) + 1e-150)
        return np.where(self._powers > 0, floor, -np.inf)


def _means(split: Split, members: Sequence[Member | Lent | Extrapolated]) -> Array:
    return np.array([member.link.mean(member.scores(split), split.codes) for member in members])


def _blend(
    split: Split, members: Sequence[Member | Lent | Extrapolated], stacks: list[Stack], means: Array
) -> Blend:
    joined = Stack(*(np.hstack(parts) for parts in zip(*stacks, strict=True)))
    return Blend(split, members, joined, joined(means))

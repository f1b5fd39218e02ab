"""The members of the ensemble.

Every member has `scores(split)`, for the observations that a split holds out, a `link` from scores
to means, and `fitted()`, its solutions on all rows.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ilsvm._util.arrays import Array

from . import defaults
from .likelihoods import WorkingResponse
from .prior.covariance import Prior
from .prior.parameters import Parameters
from .problem import HeldOut, Map, Regression
from .solvers.experts import LocalExperts, solve_experts
from .solvers.inducing import InducingPoints, solve_inducing
from .solvers.svm import solve_svm
from .training import Trainer
from .transforms import Link
from .validation.gates import Later
from .validation.split import Split

Solution = LocalExperts | InducingPoints


class Extrapolation(NamedTuple):
    """What the time does past the last training row."""

    warps: float  # 1 if they go on, so that the latest rows fade from view
    line: float  # 1 if the linear term goes on
    share: float  # of the weight, before any is tested


EXTRAPOLATIONS = (
    Extrapolation(warps=0, line=0, share=0.2),  # the latest level holds
    Extrapolation(warps=0, line=1, share=0.3),  # the trend goes on from it
    Extrapolation(warps=1, line=1, share=0.5),  # the level returns to the trend
)


@dataclass(frozen=True, eq=False)
class Member:
    """One stage's priors under one solver."""

    trainer: Trainer
    stage: str
    solver: str  # "exact", "inducing", "experts" or "svm"
    working: WorkingResponse
    parameters: list[Parameters]  # for each fold, or one for all
    rough: bool = False  # solves are smaller
    pilot: bool = False  # every observation is left out in turn, and not only the folds'
    _refits: dict[Split, list[Solution]] = field(default_factory=dict)

    @property
    def link(self) -> Link:
        return self.working.link

    def scores(self, split: Split) -> Array:
        if split.leaves_out != "fold" and self.solver != "svm":
            return self.left_out[split.leaves_out][split.held_out]
        return _scores(self.refits(split), split, self.trainer.settings.map_)

    def fitted(self) -> list[Solution]:
        return [solution for solution, *_ in self._solved]

    def refits(self, split: Split) -> list[Solution]:
        """A solution on each fold's training rows."""

        def refit(number: int, map_: Map) -> Solution:
            prior = self.parameters[number % len(self.parameters)].prior
            problem = self.trainer.problem(self.working, split.folds[number])
            return self._solve(prior, problem, np.zeros(0, int), map_, rough=True)[0]

        if split not in self._refits:
            self._refits[split] = self.trainer.over(refit, range(len(split.folds)))
        return self._refits[split]

    @cached_property
    def left_out(self) -> dict[str, Array]:
        """Each observation's score without its "record" and without its "row", or NaN."""
        data, working = self.trainer.data, self.working
        found = {name: np.full(working.Y.shape, np.nan) for name in ("record", "row")}
        for _, asked, held in self._solved:
            row = data.row[asked]
            # One record's share of its row's weight.
            share = working.weights[asked] / np.maximum(data.records[asked, None], 1)
            share /= np.maximum(self._problem.weights[row], 1e-300)
            by_row = HeldOut(held.scores[row], held.slack[row])
            found["record"][asked] = without_record(
                working.Y[asked], share, self._problem.Y[row], by_row
            )
            found["row"][asked] = by_row.scores
        return found

    @cached_property
    def _problem(self) -> Regression:
        return self.trainer.problem(self.working)

    @cached_property
    def _solved(self) -> list[tuple[Solution, Array, HeldOut]]:
        """Under each prior: the solution, the observations that it left out, and their scores."""
        data, split, problem = self.trainer.data, self.trainer.split, self._problem
        by_prior = [fold.validation for fold in split.folds]
        if len(self.parameters) == 1:
            by_prior = [np.arange(len(data.row)) if self.pilot else split.held_out]

        def solve(number: int, map_: Map) -> tuple[Solution, Array, HeldOut]:
            prior, asked = self.parameters[number].prior, by_prior[number]
            rows = np.unique(data.row[asked])
            solution, held = self._solve(prior, problem, rows, map_, self.rough)
            return solution, asked, held

        return self.trainer.over(solve, range(len(self.parameters)))

    def _solve(
        self, prior: Prior, problem: Regression, asked: Array, map_: Map, rough: bool
    ) -> tuple[Solution, HeldOut]:
        settings, count = self.trainer.settings, len(problem.rows)
        exact, points = settings.exact_rows, settings.inducing_points
        if self.solver == "svm" and settings.margin:
            size, nothing = count if count <= exact else points, np.zeros((0, 0))
            svm = solve_svm(prior, problem, map_, size, settings.margin, self.working.link)
            return svm, HeldOut(nothing, nothing)
        if self.solver == "inducing":
            return solve_inducing(prior, problem, asked, map_, -(-points // (1 + rough)))
        if self.solver == "exact":
            return solve_experts(prior, problem, asked, map_, count)
        # Cells shrink gradually from the exact solve's size, so that there is no cliff.
        least = min(defaults.CELL_ROWS, exact) / (1 + rough)
        size = int(np.ceil(max(least, exact * (exact / count) ** (1 + rough))))
        return solve_experts(prior, problem, asked, map_, size)


@dataclass(frozen=True)
class Lent:
    """A member that was learned for other targets. Its scores times the slopes are ours."""

    member: Member
    slopes: Array  # its outputs × ours
    link: Link

    @classmethod
    def of_classes(cls, member: Member, contrasts: Array) -> "Lent":
        """The mean of a contrast is linear in the classes' probabilities."""
        link = Link(member.link.centre @ contrasts, np.ones(contrasts.shape[1]))
        return cls(member, member.link.scale[:, None] * contrasts, link)

    @classmethod
    def of_target(cls, member: Member, output: int, working: WorkingResponse) -> "Lent":
        """The slopes are those of all the `working` targets on the member's held-out scores."""
        split = member.trainer.split
        x, y, weights = (
            member.scores(split),
            working.Y[split.held_out],
            working.weights[split.held_out],
        )
        information = (weights * x**2).sum(axis=0) + 1
        slopes = (weights * x * y).sum(axis=0) / information
        # One within two standard errors of 0 would only flatter the rows that it was fitted to.
        slopes *= slopes**2 * information > 4
        links = [working.link.column(m) for m in range(len(slopes))]
        slopes[output], links[output] = 1, member.link
        return cls(member, slopes[None], Link.joined(links))

    def scores(self, split: Split) -> Array:
        return self.member.scores(split) @ self.slopes

    def refits(self, split: Split) -> list[Solution]:
        return [replace(one, coef=one.coef @ self.slopes) for one in self.member.refits(split)]

    def fitted(self) -> list[Solution]:
        return [replace(one, coef=one.coef @ self.slopes) for one in self.member.fitted()]


@dataclass(frozen=True)
class Extrapolated:
    """A member with one of the `EXTRAPOLATIONS`. Only later rows differ, so it needs no solve."""

    member: Member | Lent
    gate: Later
    kind: Extrapolation

    @property
    def link(self) -> Link:
        return self.member.link

    def scores(self, split: Split) -> Array:
        pairs = zip(self.member.refits(split), split.folds, strict=True)
        return _scores([self._past(one, fold.cut or self.gate) for one, fold in pairs], split, map)

    def fitted(self) -> list[Solution]:
        return [self._past(solution, self.gate) for solution in self.member.fitted()]

    def _past(self, solution: Solution, end: Later) -> Solution:
        segments = solution.prior.segments.copy()
        segments[end.number] = end.knot
        extrapolation = (end.number, self.kind.warps, self.kind.line)
        return solution.with_prior(
            replace(solution.prior, segments=segments, extrapolation=extrapolation)
        )


def _scores(solutions: list[Solution], split: Split, map_: Map) -> Array:
    pairs = zip(solutions, split.folds, strict=True)
    return np.concatenate([solution.scores(fold.rows, map_) for solution, fold in pairs])


def without_record(y: Array, share: Array, mean: Array, row: HeldOut) -> Array:
    """A record's score, had it been absent, from its row's.

    The row's targets have this `mean`, and the record has this `share` of the row's weight. With
    the row's leverage h = 1 − slack, the fit is f = mean − slack · (mean − the row's score). The
    record's leverage is share · h, so its error when left out is (y − f) / (1 − share · h).
    """
    errors = y - mean + row.slack * (mean - row.scores)
    errors /= np.maximum(1 - share * (1 - row.slack), 1e-12)
    return np.where(share < 1 - 1e-9, y - errors, row.scores)

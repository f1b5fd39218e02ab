"""Learning and solving one stage, once for each part of the judges."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ilsvm._util.arrays import Array

from . import defaults
from .learning.descent import Learner
from .learning.objective import Lesson
from .likelihoods import Link, Working
from .observations import Observations
from .prior.inputs import PriorRows
from .prior.parameters import Parameters
from .problem import HeldOut, Map, Problem
from .solvers.cells import Cells, solve_cells
from .solvers.landmarks import Landmarks, solve_landmarks
from .solvers.svm import Margin, solve_svm


@dataclass(frozen=True)
class Settings:
    seed: int
    alpha: float
    truncation: int
    joint: bool
    exact_rows: int
    landmarks: int
    margin: Margin | None = None  # makes the one member an SVM
    without: tuple[str, ...] = ()  # parts that an ablation takes out
    each: Map = map
    tick: Callable[..., object] = str  # called at each step, and with the name of each new stage


@dataclass(frozen=True)
class Candidate:
    """One stage's priors under one solver."""

    stage: str
    solver: str
    link: Link
    parameters: list[Parameters]
    finish: Callable[[], list[Cells | Landmarks]]  # the solutions on all rows
    held_out: Array  # each observation's mean, had it been absent; NaN unless it was asked for


@dataclass(frozen=True)
class Stages:
    data: Observations
    rows: PriorRows
    settings: Settings

    @property
    def solvers(self) -> list[str]:
        if len(self.rows) <= self.settings.exact_rows:
            return ["exact"]
        return [name for name in ("landmarks", "cells") if name not in self.settings.without]

    def learn(
        self,
        working: Working,
        starts: list[Parameters],
        work: Callable[[Learner, Parameters], Parameters],
        history: list[float],
    ) -> list[Parameters]:
        """From one start for each part, or from the first few."""
        settings, seeds = self.settings, np.random.default_rng([self.settings.seed, len(history)])

        def learn(job: tuple[int, np.random.Generator], each: Map) -> Parameters:
            part, rng = job
            lesson = self._lesson(working, part)
            taught = np.flatnonzero(lesson.problem.weights.any(axis=1))
            blocks = 1 + (len(taught) > defaults.FEW_ROWS * 2 // 3 + 1)  # two, for two threads
            learner = Learner(lesson, taught, settings.alpha, rng, blocks, self.data.apart)
            own = replace(learner, each=each, tick=settings.tick, history=[] if part else history)
            return work(own, starts[part])

        return self._over(learn, list(enumerate(seeds.spawn(len(starts)))))

    def solve(
        self,
        stage: str,
        solver: str,
        working: Working,
        parameters: list[Parameters],
        *,
        rough: bool = False,
        everyone: bool = False,
    ) -> Candidate:
        """Held-out means are for the judges, or for `everyone`. A `rough` solve is smaller."""
        data, solve = self.data, self._solver(solver, working, rough)
        apart = data.apart or solver == "svm"
        shared = len(parameters) < len(data.parts)
        if shared and apart:
            parameters, shared = parameters * len(data.parts), False
        whole = Problem(self.rows, *data.merged(working.Y, working.weights))

        def judge(part: int, each: Map) -> tuple[Any, Array, Array]:
            judges = (data.part >= 0) if shared else (data.part == part)
            asked = np.flatnonzero(judges | (everyone & (data.part < 0)))
            weights = self._hidden(working.weights, part) if apart else working.weights
            problem = Problem(self.rows, *data.merged(working.Y, weights)) if apart else whole
            solution, held = solve(
                parameters[part].prior, problem, np.unique(data.row[asked]), each
            )
            return (
                solution,
                asked,
                self._unit_out(problem, held, asked, working.Y[asked], weights[asked]),
            )

        held_out, found = np.full(data.Y.shape, np.nan), self._over(judge, range(len(parameters)))
        for _, asked, scores in found:
            held_out[asked] = working.link.mean(scores, self.rows.codes[data.row[asked]])
        solutions = [solution for solution, *_ in found]

        def again() -> list[Cells | Landmarks]:
            return self._over(
                lambda own, each: solve(own.prior, whole, np.zeros(0, int), each)[0], parameters
            )

        return Candidate(
            stage, solver, working.link, parameters, again if apart else solutions.copy, held_out
        )

    def _over(self, work: Callable[[Any, Map], Any], jobs: Any) -> list:
        """Threads share out the jobs, or the one job's own work."""
        if len(jobs) == 1:
            return [work(jobs[0], self.settings.each)]
        return list(self.settings.each(lambda job: work(job, map), jobs))

    def _solver(self, name: str, working: Working, rough: bool) -> Callable:
        settings, count = self.settings, len(self.rows)
        if name == "svm" and settings.margin:
            size = count if count <= settings.exact_rows else settings.landmarks
            return partial(solve_svm, count=size, margin=settings.margin, link=working.link)
        if name == "landmarks":
            return partial(solve_landmarks, count=-(-settings.landmarks // (1 + rough)))
        # Cells shrink gradually from the exact solve's size, so that there is no cliff.
        least = min(defaults.CELL_ROWS, settings.exact_rows) / (1 + rough)
        rows = max(least, settings.exact_rows * (settings.exact_rows / count) ** (1 + rough))
        return partial(solve_cells, size=count if name == "exact" else int(np.ceil(rows)))

    def _hidden(self, weights: Array, part: int) -> Array:
        """With this part's judges given no weight, unless nothing would be left."""
        hidden = weights * (self.data.part != part)[:, None]
        return hidden if hidden.any() else weights

    def _lesson(self, working: Working, part: int) -> Lesson:
        data, weights, loss = self.data, self._hidden(working.weights, part), working.loss
        Y, totals = data.merged(working.Y, weights)
        truth, importance = data.merged(loss.Y, loss.weights * (weights > 0))
        scatter, repeats = np.zeros((2, *Y.shape))
        if not data.copies:
            scatter = data.total(weights * (working.Y - Y[data.row]) ** 2)
            repeats = np.maximum(data.total(data.records[:, None] * (weights > 0)) - 1, 0)
        by_row = replace(loss, Y=truth, weights=importance)
        return Lesson(Problem(self.rows, Y, totals), by_row, scatter, repeats)

    def _unit_out(
        self, problem: Problem, held: HeldOut, asked: Array, Y: Array, weights: Array
    ) -> Array:
        """Copies leave with their row. A true repeat takes only one record's weight with it."""
        data, row = self.data, self.data.row[asked]
        scores, slack, mean = held.scores[row], held.slack[row], problem.Y[row]
        if data.copies:
            return scores
        share = (
            weights
            / np.maximum(data.records[asked, None], 1)
            / np.maximum(problem.weights[row], 1e-300)
        )
        errors = (Y - mean + slack * (mean - scores)) / np.maximum(1 - share * (1 - slack), 1e-12)
        return np.where(share < 1 - 1e-9, Y - errors, scores)

"""Learning a stage's prior, once for each fold, and solving under a prior."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from . import defaults
from .learning.descent import Optimiser
from .learning.objective import Objective
from .learning.schedule import Schedule
from .likelihoods import WorkingResponse
from .observations import Observations
from .prior.inputs import InputMap, PriorRows
from .prior.parameters import Parameters
from .problem import Map, Regression
from .solvers.svm import Margin
from .validation.split import Fold, Split


@dataclass(frozen=True)
class Settings:
    seed: int
    alpha: float
    truncation: int
    joint: bool
    exact_rows: int
    inducing_points: int
    margin: Margin | None = None  # makes the one member an SVM
    without: tuple[str, ...] = ()  # parts that an ablation takes out
    map_: Map = map
    progress: Callable[..., object] = str  # called at each step, and with each new stage's name


@dataclass(frozen=True)
class Trainer:
    data: Observations
    inputs: InputMap
    rows: PriorRows
    split: Split  # each fold's prior is learned from its training rows alone
    settings: Settings
    repeats: bool = True  # the scatter among the records of a row tells of the noise
    history: list[float] = field(default_factory=list)  # of the first fold's objective

    @cached_property
    def schedule(self) -> Schedule:
        settings = self.settings
        return Schedule(len(self.rows), settings.joint, settings.truncation, settings.without)

    @cached_property
    def start(self) -> Parameters:
        return self.schedule.start(self.inputs, self.rows, self.data.has_task)

    @property
    def solvers(self) -> list[str]:
        if len(self.rows) <= self.settings.exact_rows:
            return ["exact"]
        return [name for name in ("inducing", "experts") if name not in self.settings.without]

    def learn(
        self,
        stage: Callable[[Optimiser, Parameters], Parameters],
        working: WorkingResponse,
        starts: list[Parameters],
        first: int = 0,
    ) -> list[Parameters]:
        """One prior from each start, for the folds from the `first` on."""
        settings, units = self.settings, self.data.of_rows(self.split.units)

        def learn(number: int, map_: Map) -> Parameters:
            objective = self._objective(working, self.split.folds[number])
            training = np.flatnonzero(objective.problem.weights.any(axis=1))
            optimiser = Optimiser(
                objective,
                training,
                units,
                settings.alpha,
                np.random.default_rng([settings.seed, number, *stage.__name__.encode()]),
                blocks=1 + (len(training) > defaults.FEW_ROWS * 2 // 3 + 1),  # for two threads
                map_=map_,
                progress=settings.progress,
                history=[] if number else self.history,
            )
            return stage(optimiser, starts[number - first])

        return self.over(learn, range(first, first + len(starts)))

    def problem(self, working: WorkingResponse, fold: Fold | None = None) -> Regression:
        """On all rows, or on a fold's training rows."""
        weights = working.weights if fold is None else working.weights * fold.training[:, None]
        if not weights.any():  # with no target to go by, the solution is the prior's mean
            return Regression(self.rows, *self.data.merged(0 * working.Y, working.weights))
        return Regression(self.rows, *self.data.merged(working.Y, weights))

    def over(self, work: Callable[[Any, Map], Any], jobs: Sequence) -> list:
        """Threads share out the jobs, or the one job's own work."""
        if len(jobs) == 1:
            return [work(jobs[0], self.settings.map_)]
        return list(self.settings.map_(lambda job: work(job, map), jobs))

    def _objective(self, working: WorkingResponse, fold: Fold) -> Objective:
        data, weights, loss = self.data, working.weights * fold.training[:, None], working.loss
        weights = weights if weights.any() else working.weights  # a prior needs some targets
        problem = Regression(self.rows, *data.merged(working.Y, weights))
        truth, importance = data.merged(loss.Y, loss.weights * (weights > 0))
        scatter = data.total(weights * (working.Y - problem.Y[data.row]) ** 2)
        freedom = np.maximum(data.total(data.records[:, None] * (weights > 0)) - 1, 0)
        by_row = replace(loss, Y=truth, weights=importance)
        return Objective(problem, by_row, self.repeats * scatter, self.repeats * freedom)

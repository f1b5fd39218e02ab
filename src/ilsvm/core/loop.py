"""The one regularized-Bayes loop. It is given a latent model, a margin term and a schedule."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ilsvm._util.arrays import Array

from .objective import Objective, State
from .schedules.adaptive import AdaptiveSchedule
from .schedules.paper import PaperSchedule

Schedule = PaperSchedule | AdaptiveSchedule


@dataclass(frozen=True)
class Inference:
    state: State
    history: list[float]  # J after each iteration; without the margin term if decoupled
    converged: bool


def infer(
    objective: Objective,
    schedule: Schedule,
    *,
    joint: bool,
    max_iter: int,
    rng: np.random.Generator,
    earlier: Array | None = None,
    report: Callable[[int, State], None] | None = None,
) -> Inference:
    """Minimise J, from the parameters of an `earlier` fit if they are given.

    The decoupled method leaves the margin term out, and solves its SVMs last.
    """
    minimised = objective if joint else replace(objective, margin=None)
    state = schedule.start(minimised, earlier, rng)
    history: list[float] = []
    converged = True
    for later in schedule.rounds(minimised, state, rng):
        if len(history) == max_iter:
            converged = False
            break
        state = later
        history.append(state.value)
        if report:
            report(len(history), state)
    return Inference(state, history, converged)

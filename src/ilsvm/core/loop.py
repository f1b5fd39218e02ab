"""The one regularized-Bayes loop. It is given a latent model, a margin term and a schedule."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from ilsvm._util.arrays import Array

from .objective import Objective, State


class Schedule(Protocol):
    def start(self, objective: Objective, earlier: Array | None, rng: np.random.Generator) -> State:
        """`earlier` holds the parameters of a fit to start from."""

    def rounds(
        self, objective: Objective, state: State, rng: np.random.Generator
    ) -> Iterator[State]:
        """Successive states, ending when they have converged."""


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
    """Minimise J. The decoupled method leaves the margin term out, and solves its SVMs last."""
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

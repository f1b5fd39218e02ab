"""The default search: descent on ψ, and moves that change the set of features."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np

from ilsvm._util.arrays import Array

from ..objective import Objective, State
from . import moves
from .descent import descend

_FIRST_FEATURES = 64  # the most that the start takes from the inputs; moves can add more
_STALL_WINDOW = 3
_TRIAL_STEPS = 5  # the descent steps that a move gets to prove itself
_MOVE_GAIN = 10  # moves must be worth this many steps' tolerance for the search to go on


@dataclass(frozen=True)
class AdaptiveSchedule:
    """Descend until J stalls, try to change the set of features, and repeat. J never rises."""

    truncation: int
    tol: float
    make_moves: bool = True

    def start(self, objective: Objective, earlier: Array | None, rng: np.random.Generator) -> State:
        if earlier is not None:
            return objective.at(earlier[:, : self.truncation], None)
        empty = np.empty((objective.latent.n_rows, 0))
        psi = objective.latent.propose(empty, None, min(self.truncation, _FIRST_FEATURES), rng)
        if objective.margin:  # the labels may claim up to half of a tight budget
            seen = objective.family.psi(objective.family.nearest(psi))
            fit = objective.margin.fit(seen, None, objective.gap)
            limit = max(self.truncation // 2, self.truncation - psi.shape[1])
            wanted = objective.margin.propose(fit, min(limit, _FIRST_FEATURES))
            if psi.shape[1] > (room := self.truncation - wanted.shape[1]):
                psi = objective.latent.propose(empty, None, room, rng)
            psi = np.hstack([wanted, psi])
        if objective.terms:  # and the user's terms half of all
            wanted = objective.first_proposals(self.truncation // 2, rng)
            psi = np.hstack([wanted, psi])[:, : self.truncation]
        return objective.at(moves.by_usage(objective, objective.family.nearest(psi)), None)

    def rounds(
        self, objective: Objective, state: State, rng: np.random.Generator
    ) -> Iterator[State]:
        proposers: list[tuple[Callable[[State], Iterator[Array]], int]] = [
            (lambda state: moves.deletions(objective, state), _TRIAL_STEPS),
            (lambda state: moves.merges(objective, state), _TRIAL_STEPS),
            (lambda state: moves.additions(objective, state, self.truncation, rng), _TRIAL_STEPS),
            (moves.reorderings, 0),
        ]
        yield state
        while True:
            for better in self._until_stalled(objective, state):
                yield (state := better)
            if not self.make_moves:
                return
            stalled = state
            for propose, steps in proposers:
                if moved := _first_better(objective, state, propose(state), steps):
                    yield (state := moved)
            if stalled.value - state.value <= _MOVE_GAIN * self.tol * objective.scale(state):
                return

    def _until_stalled(self, objective: Objective, start: State) -> Iterator[State]:
        values = [start.value]
        for state in descend(objective, start):
            yield state
            values.append(state.value)
            if len(values) > _STALL_WINDOW:
                gain = (values[-1 - _STALL_WINDOW] - state.value) / _STALL_WINDOW
                if gain < self.tol * objective.scale(state):
                    return


def _first_better(
    objective: Objective, state: State, candidates: Iterator[Array], steps: int
) -> State | None:
    for parameters in candidates:
        trial = objective.at(moves.by_usage(objective, parameters), state, same_columns=False)
        if trial.value < state.value:
            return trial
        for done, later in enumerate(islice(descend(objective, trial), steps), 1):
            gain, trial = trial.value - later.value, later
            if trial.value < state.value:
                return trial
            if trial.value - state.value > 2 * gain * (steps - done):
                break  # too far behind to catch up
    return None

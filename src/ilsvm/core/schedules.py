"""The orders in which updates are made: the paper's, and the adaptive one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Protocol, runtime_checkable

import numpy as np

from ilsvm._util.arrays import Array

from . import moves
from .descent import descend
from .latent import Factors, interior
from .objective import Objective, State
from .sticks import Sticks

_INNER_TOL = 1e-3

_FIRST_FEATURES = 64  # the most that the start takes from the inputs; moves can add more
_STALL_WINDOW = 3
_TRIAL_STEPS = 5  # the descent steps that a move gets to prove itself
_MOVE_GAIN = 10  # moves must be worth this many steps' tolerance for the search to go on


@runtime_checkable
class PrintedUpdates(Protocol):
    """The steps on q(W) that the paper's loop needs from a latent model."""

    def first_factors(self, psi: Array, rng: np.random.Generator) -> Factors: ...

    def coordinate_pass(self, psi: Array, previous: Factors) -> Factors: ...

    def estimate_variances(self, psi: Array, previous: Factors) -> Factors: ...


@dataclass(frozen=True)
class PaperSchedule:
    """Algorithms 2 and 3 of the journal paper. J may rise from one round to the next."""

    truncation: int
    tol: float
    sweeps: int  # the most in one round
    pulls: bool  # whether the margin term enters the update of ψ

    def start(self, objective: Objective, earlier: Array | None, rng: np.random.Generator) -> State:
        """The protocol fixes the start, so `earlier` goes unused."""
        shape = (objective.latent.n_rows, self.truncation)
        psi = interior(0.5 + np.sqrt(0.001) * rng.standard_normal(shape))
        sticks = Sticks.prior(objective.alpha, self.truncation)
        factors = _printed(objective).first_factors(psi, rng)
        return State(psi, psi, sticks, factors, None, sticks.divergence(psi))

    def rounds(
        self, objective: Objective, state: State, rng: np.random.Generator
    ) -> Iterator[State]:
        before = np.inf
        while True:
            state = objective.resolve(self._inner_loop(objective, state))
            if objective.latent.variances.estimated:
                factors = _printed(objective).estimate_variances(state.psi, state.factors)
                state = replace(state, factors=factors)
            yield state
            # The decoupled method is one round.
            if not objective.margin or abs(before - state.value) < self.tol * abs(state.value):
                return
            before = state.value

    def _inner_loop(self, objective: Objective, state: State) -> State:
        """Sticks, W and ψ in turn, with the multipliers and μ held fixed."""
        pull = state.margin.pull if state.margin and self.pulls else 0.0
        before = state.value - np.sum(pull * state.psi)
        for _ in range(self.sweeps):
            sticks = state.sticks.update(state.psi.sum(axis=0), len(state.psi))
            factors = _printed(objective).coordinate_pass(state.psi, state.factors)
            psi = factors.field.sweep(state.psi, sticks.log_odds + pull)
            factors = _moved(factors, state.psi, psi)
            state = State(psi, psi, sticks, factors, state.margin, sticks.divergence(psi))
            lagrangian = state.value - np.sum(pull * psi)
            if abs(before - lagrangian) < _INNER_TOL * abs(state.value):
                break
            before = lagrangian
        return state


def _printed(objective: Objective) -> PrintedUpdates:
    if not isinstance(objective.latent, PrintedUpdates):
        raise ValueError('inference="2011" has updates for the paper\'s Gaussian likelihood only.')
    return objective.latent


def _moved(factors: Factors, old: Array, new: Array) -> Factors:
    """The same q(W), with its value taken at a new ψ."""
    field, own = factors.field, factors.field.quadratic.diagonal()
    # The term is quadratic in ψ, so its slope at the midpoint gives the change exactly.
    slopes = (old + new) @ (0.5 * (field.quadratic - np.diag(own))) + 0.5 * own - field.linear
    change = np.sum(field.weight * np.einsum("rk,rk->r", new - old, slopes))
    return replace(factors, value=factors.value + float(change))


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

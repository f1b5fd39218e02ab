"""Algorithms 2 (MT-iLSVM) and 3 (iLSVM) of the journal paper, which differ only in their parts.

q(ν)    `Sticks.update`
q(W)    `coordinate_pass` of `SharedProjection` or `ExampleCodes`
q(Z)    `Field.sweep`, with the margin's pull from `MarginFit.pull`
q(η)    `Margin.fit`, which solves the dual
λ, v    `estimate_variances`
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from ilsvm._util.arrays import Array

from ..latent import Factors, interior
from ..objective import Objective, State
from ..sticks import Sticks

_INNER_TOL = 1e-3


@dataclass(frozen=True)
class PaperSchedule:
    """J may rise from one round to the next."""

    truncation: int
    tol: float
    sweeps: int  # the most in one round
    pulls: bool  # whether the margin term enters the update of ψ

    def start(self, objective: Objective, earlier: Array | None, rng: np.random.Generator) -> State:
        """The protocol fixes the start, so `earlier` goes unused."""
        shape = (objective.latent.n_rows, self.truncation)
        psi = interior(0.5 + np.sqrt(0.001) * rng.standard_normal(shape))
        sticks = Sticks.prior(objective.alpha, self.truncation)
        factors = objective.latent.first_factors(psi, rng)
        return State(psi, psi, sticks, factors, None, sticks.divergence(psi))

    def rounds(
        self, objective: Objective, state: State, rng: np.random.Generator
    ) -> Iterator[State]:
        before = np.inf
        while True:
            state = objective.resolve(self._inner_loop(objective, state))
            if objective.latent.variances.estimated:
                factors = objective.latent.estimate_variances(state.psi, state.factors)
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
            factors = objective.latent.coordinate_pass(state.psi, state.factors)
            psi = factors.field.sweep(state.psi, sticks.log_odds + pull)
            factors = _moved(factors, state.psi, psi)
            state = State(psi, psi, sticks, factors, state.margin, sticks.divergence(psi))
            lagrangian = state.value - np.sum(pull * psi)
            if abs(before - lagrangian) < _INNER_TOL * abs(state.value):
                break
            before = lagrangian
        return state


def _moved(factors: Factors, old: Array, new: Array) -> Factors:
    """The same q(W), with its value taken at a new ψ."""
    field, own = factors.field, factors.field.quadratic.diagonal()
    # The term is quadratic in ψ, so its slope at the midpoint gives the change exactly.
    slopes = (old + new) @ (0.5 * (field.quadratic - np.diag(own))) + 0.5 * own - field.linear
    change = np.sum(field.weight * np.einsum("rk,rk->r", new - old, slopes))
    return replace(factors, value=factors.value + float(change))

"""J = KL(q ‖ prior) + β E[−log p(X | Z, W)] + c (½‖μ‖² + C Σ loss) + the user's terms."""

from dataclasses import dataclass, replace

import numpy as np

from ilsvm._util.arrays import Array

from .families import Family
from .latent import Factors, LatentModel, logit
from .margin import Margin, MarginFit
from .sticks import Sticks
from .terms.base import Evaluation
from .terms.bound import BoundTerm


@dataclass(frozen=True)
class State:
    """A mean-field posterior. States are never changed, so a rejected step leaves no trace."""

    parameters: Array  # of ψ, in its family's form
    psi: Array
    sticks: Sticks
    factors: Factors
    margin: MarginFit | None
    divergence: float  # the KL of the sticks and of Z, and the family's penalty
    terms: tuple[Evaluation, ...] = ()  # one for each of the objective's

    @property
    def margin_value(self) -> float:
        return self.margin.value if self.margin else 0.0

    @property
    def value(self) -> float:
        own = self.divergence + self.factors.value + self.margin_value
        return own + sum(term.value for term in self.terms)


@dataclass(frozen=True)
class Objective:
    """A latent model, a margin term and the user's terms. The first alone is variational Bayes."""

    latent: LatentModel
    margin: Margin | None
    family: Family
    alpha: float
    gap: float  # the relative duality gap to which the SVMs are solved
    terms: tuple[BoundTerm, ...] = ()

    def at(self, parameters: Array, previous: State | None, same_columns: bool = True) -> State:
        """Fit everything else to the ψ of these parameters, starting from `previous`."""
        psi = self.family.psi(parameters)
        if previous is not None and same_columns:
            sticks = previous.sticks.update(psi.sum(axis=0), len(psi))
        else:
            sticks = Sticks.closed(self.alpha, psi)
        factors = self.latent.fit(psi, previous.factors if previous else None)
        divergence = sticks.divergence(psi) + self.family.penalty(parameters)
        margin = previous.margin if previous else None
        terms = tuple(
            term.evaluate(psi, previous.terms[index] if previous else None)
            for index, term in enumerate(self.terms)
        )
        return self.resolve(State(parameters, psi, sticks, factors, margin, divergence, terms))

    def first_proposals(self, limit: int, rng: np.random.Generator) -> Array:
        """At most `limit` columns that the user's terms want to start from."""
        columns = empty = np.empty((self.latent.n_rows, 0))
        for term in self.terms:
            columns = np.hstack([columns, term.propose(empty, None, limit - columns.shape[1], rng)])
        return columns

    def resolve(self, state: State) -> State:
        """Solve the SVMs at the state's ψ."""
        fit = self.margin.fit(state.psi, state.margin, self.gap) if self.margin else None
        return replace(state, margin=fit)

    def gradient(self, state: State) -> Array:
        """With respect to the parameters. In ψ, the slope is logit ψ less its mean-field update."""
        psi = state.psi
        update = state.sticks.log_odds[: psi.shape[1]] + state.factors.field.logits(psi)
        if state.margin:
            update += state.margin.pull
        for term in state.terms:
            update += term.pull
        return self.family.gradient(state.parameters, psi, logit(psi) - update)

    def scale(self, state: State) -> float:
        """What changes in J are relative to. J itself holds constants and can pass through zero."""
        return 0.5 * self.latent.size + state.divergence + state.margin_value

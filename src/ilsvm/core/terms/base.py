"""What a user's term must offer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from ilsvm._util.arrays import Array

from .data import TrainingData


@dataclass(frozen=True)
class Evaluation:
    """A term at one ψ.

    Parameters
    ----------
    value : float
        What the term adds to the objective, in nats. Lower is better.
    pull : array in the shape of ψ
        Minus the gradient of `value` with respect to ψ.
    state : object, optional
        Whatever the term fitted on the way, for a later evaluation to start from.
    """

    value: float
    pull: Array
    state: Any = None


class Term(ABC):
    """A term of the objective: a posterior constraint, or a likelihood.

    Subclass it, write `evaluate`, and pass an instance in an estimator's `constraints` or as its
    `likelihood`. Each fit works on a deep copy.

    ψ = E[Z] has a column for each latent feature. For iLSVM it has a row for each row of the data,
    and for MT-iLSVM one for each column. The fit adds, deletes and reorders ψ's columns, so a term
    must take any number of them, and treat them alike.
    """

    def prepare(self, data: TrainingData) -> None:  # noqa: B027
        """Keep what the term needs of the data. This is called once in a fit, before the rest."""

    @abstractmethod
    def evaluate(self, psi: Array, state: Any) -> Evaluation:
        """The term's value and pull at ψ, whose entries lie strictly between 0 and 1.

        `state` is None at first, and then an earlier evaluation's, whose ψ may have had other
        columns. Change neither it nor `self`: the fit discards many of the points that it tries.
        """

    def propose(self, psi: Array, state: Any, limit: int, rng: np.random.Generator) -> Array | None:
        """At most `limit` new columns for ψ, with entries from 0 to 1, or None.

        At the start ψ has no columns and `state` is None, and all that is proposed is taken. Later
        proposals are kept only if the objective falls.
        """
        return None


@dataclass(frozen=True)
class UnsavedTerm(Term):
    """Stands for a user's term in a loaded model. A file holds no code."""

    name: str

    def evaluate(self, psi: Array, state: Any) -> Evaluation:
        raise self.refusal()

    def refusal(self) -> ValueError:
        return ValueError(
            f"This model came from a file, which keeps only the name of its term {self.name}. To "
            "fit it again, pass the term to set_params(constraints=...) or "
            "set_params(likelihood=...)."
        )

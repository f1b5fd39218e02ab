"""Users' terms, joined to the inference loop."""

from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from typing import Any

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.core.latent import TINY, Factors, LatentModel

from .base import Evaluation, Term
from .data import TrainingData

_SOFTEST = 0.01  # a proposed 0 or 1 would have no gradient to move by


class BoundTerm:
    """A prepared copy of a term, whose answers are checked.

    The loop keeps ψ's rows in an order of its own, and has none for an empty column. `positions`
    gives each of its rows' place among the user's.
    """

    def __init__(
        self, term: Term, data: TrainingData, positions: Array, weight: float = 1.0
    ) -> None:
        self._term, self._positions, self._weight = deepcopy(term), positions, weight
        self._name, self._n_rows = type(term).__name__, data.X.shape[int(data.projection)]
        self._surplus = _longer_than(term, data)
        with self._blaming_surplus():
            self._term.prepare(data)

    @contextmanager
    def _blaming_surplus(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, IndexError) as error:
            if not self._surplus:
                raise
            raise ValueError(
                f"{self._name} failed, and its `{self._surplus}` has more entries than this fit "
                "has rows. Cross-validation does not split what a term holds: pass one value per "
                f"row as fit(..., row_data=...), and read data.row_data. The error was: {error}"
            ) from error

    def evaluate(self, psi: Array, previous: Evaluation | None) -> Evaluation:
        shown, where = self._shown(psi), f"{self._name}.evaluate"
        with self._blaming_surplus():
            result = self._term.evaluate(shown, previous.state if previous else None)
        if not isinstance(result, Evaluation):
            raise TypeError(f"{where} must return an Evaluation, not a {type(result).__name__}.")
        if np.ndim(result.value) or not np.isfinite(result.value):
            raise ValueError(f"{where} must give one finite value, got {result.value!r}.")
        if np.shape(result.pull) != shown.shape:
            raise ValueError(
                f"{where} gave a pull of shape {np.shape(result.pull)}, but ψ has {shown.shape}."
            )
        pull = np.asarray(result.pull, dtype=float)
        if not np.isfinite(pull).all():
            raise ValueError(f"{where} gave a pull that holds NaN or infinity.")
        value = self._weight * float(result.value)
        return Evaluation(value, self._weight * pull[self._positions], result.state)

    def propose(
        self, psi: Array, previous: Evaluation | None, limit: int, rng: np.random.Generator
    ) -> Array:
        state: Any = previous.state if previous else None
        columns = self._term.propose(self._shown(psi), state, limit, rng) if limit else None
        if columns is None:
            return psi[:, :0]
        columns, where = np.asarray(columns, dtype=float), f"{self._name}.propose"
        if columns.ndim != 2 or len(columns) != self._n_rows:
            raise ValueError(
                f"{where} must give a matrix of {self._n_rows} rows, got shape {columns.shape}."
            )
        if not ((columns >= 0) & (columns <= 1)).all():
            raise ValueError(f"{where} must give probabilities, from 0 to 1.")
        return np.clip(columns[self._positions, :limit], _SOFTEST, 1 - _SOFTEST)

    def _shown(self, psi: Array) -> Array:
        shown = np.full((self._n_rows, psi.shape[1]), TINY)
        shown[self._positions] = psi
        return shown


def _longer_than(term: Term, data: TrainingData) -> str | None:
    """The name of an attribute that looks made for more rows than these."""
    for name, value in getattr(term, "__dict__", {}).items():
        shape = (len(value),) if isinstance(value, list | tuple) else getattr(value, "shape", ())
        # A square one is a graph, which row_data cannot carry.
        if shape and data.X.shape[0] < shape[0] not in (data.X.shape[1], *shape[1:]):
            return name
    return None


class Replaced:
    """A latent model whose place in J a user's likelihood has taken.

    It has no value and no pull. It still suggests moves, and describes the features.
    """

    def __init__(self, latent: LatentModel) -> None:
        self._latent = latent

    def fit(self, psi: Array, previous: Factors | None) -> Factors:
        factors = self._latent.fit(psi, previous)
        return replace(factors, value=0.0, field=replace(factors.field, weight=0.0))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # unpickling asks before `_latent` is there
            raise AttributeError(name)
        return getattr(self._latent, name)

"""Choosing settings on held-out training rows, which are held out as the test rows will be."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.utils import _safe_indexing, check_consistent_length, check_random_state

from .._libraries import Settings
from ._frames import TableModel


class Sample(NamedTuple):
    """Rows. `offset` is added to the model's score, and rows of one group are never parted."""

    X: Any
    y: NDArray
    weight: NDArray
    offset: NDArray
    group: NDArray

    @classmethod
    def of(
        cls,
        X: Any,
        y: ArrayLike,
        weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        offset: NDArray | None = None,
    ) -> Self:
        check_consistent_length(X, y, weight, groups)
        n_rows = X.shape[0]
        weight = np.ones(n_rows) if weight is None else np.asarray(weight, dtype=float)
        return cls(
            X,
            np.asarray(y),
            weight / weight.mean(),
            np.zeros(n_rows) if offset is None else offset,
            np.arange(n_rows) if groups is None else np.unique(groups, return_inverse=True)[1],
        )

    def take(self, rows: NDArray) -> "Sample":
        return Sample(*(_safe_indexing(field, rows) for field in self))

    def split(self, held: NDArray) -> tuple["Sample", "Sample"]:
        return self.take(np.flatnonzero(~held)), self.take(np.flatnonzero(held))

    def log_rate(self) -> float:
        """The log of the mean count for a unit of exposure."""
        return float(np.log(self.weight @ self.y / (self.weight @ np.exp(self.offset))))


def hold_out(sample: Sample, time_ordered: bool, seed: Any, share: float = 0.2) -> NDArray:
    """A mask of the last rows in time, or else of whole groups. Whole-number `y` holds classes."""
    n_rows = len(sample.y)
    if time_ordered:
        held = np.arange(n_rows) >= (1 - share) * n_rows
    else:
        groups = check_random_state(seed).permutation(np.unique(sample.group))
        held = np.isin(sample.group, groups[: int(np.ceil(share * len(groups)))])
    if sample.y.dtype.kind == "i":
        held &= np.isin(sample.y, sample.y[~held])
    if held.all() or not held.any():
        raise ValueError("There are too few rows or groups to hold some out for validation.")
    return held


def climb(
    loss: Callable[[Settings], float], start: Settings, grid: Mapping[str, Sequence[Any]]
) -> Settings:
    """Move one setting at a time along its values, up or else down, while the loss falls."""
    best, least = start, loss(start)
    for name, values in grid.items():
        at = values.index(start[name])
        for onward in (values[at + 1 :], values[:at][::-1]):
            for value in onward:
                if not (tried := loss(best | {name: value})) < least:
                    break
                best, least = best | {name: value}, tried
            if best[name] != start[name]:
                break
    return best


class SelfTuning(TableModel):
    time_ordered: bool
    random_state: Any

    def _hold_out(self, rows: Sample) -> NDArray:
        return hold_out(rows, self.time_ordered, self.random_state)


class SearchedBooster(SelfTuning):
    """The tables' protocol for boosters: a quick search, early stopping, and a fit on all rows."""

    learning_rate: float
    max_rounds: int
    patience: int
    # The search takes steps this many times as long, and so needs fewer.
    _SEARCH_SPEED: ClassVar[int]

    def _train(
        self, params: Settings, rounds: int, train: Sample, validation: Sample | None, patience: int
    ) -> Any:
        raise NotImplementedError

    def _boost(
        self,
        settings: Settings,
        train: Sample,
        validation: Sample | None = None,
        speed: int = 1,
        rounds: int | None = None,
    ) -> Any:
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        params = settings | {"learning_rate": self.learning_rate * speed, "seed": seed}
        rounds = rounds or self.max_rounds // speed**2 + 1
        return self._train(params, rounds, train, validation, self.patience // speed + 1)

    def _quick_loss(self, settings: Settings, train: Sample, validation: Sample) -> float:
        booster = self._boost(settings, train, validation, self._SEARCH_SPEED)
        return sum(booster.best_score["valid_0"].values())

    def _stop_and_refit(
        self, settings: Settings, train: Sample, validation: Sample, rows: Sample
    ) -> tuple[Any, Any]:
        """The model that was stopped early, and one on all `rows`, which bear more trees."""
        stopped = self._boost(settings, train, validation)
        rounds = round(stopped.best_iteration * np.sqrt(len(rows.y) / len(train.y)))
        return stopped, self._boost(settings, rows, rounds=rounds)

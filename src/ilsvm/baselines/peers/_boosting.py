"""The suite's protocol for boosters: early stopping, then a second fit on all rows."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.utils import check_random_state

from .._tasks import require_count, require_positive
from ._base import Peer, Rows

_VALIDATION_SHARE = 0.2
# The second fit has a quarter more rows, which bear a few more trees.
_EXTRA_ROUNDS = 1.15

Validation = tuple[Rows, NDArray]


class Booster(Peer):
    """Boost on four fifths of the rows until the loss on the others stops falling.

    With `refit`, a second model then gets that many rounds on all rows, and the two are averaged.
    """

    learning_rate: float
    breadth: float
    max_rounds: int
    patience: int | None
    refit: bool
    random_state: Any

    def _boost(
        self, rows: Rows, Y: NDArray, rounds: int, seed: int, validation: Validation | None = None
    ) -> tuple[Any, int]:
        """A model and its number of rounds: the best on `validation`, if that is given."""
        raise NotImplementedError

    def _predict_boosted(self, model: Any, rows: Rows) -> NDArray:
        raise NotImplementedError

    def _fit_block(self, rows: Rows, Y: NDArray) -> list[Any]:
        require_positive(self, "learning_rate", "breadth")
        require_count(self, "max_rounds", *["patience"] * (self.patience is not None))
        rng = check_random_state(self.random_state)
        first, second = rng.randint(2**31 - 1, size=2).tolist()
        train, held = self._hold_out(Y, rng)
        if self.patience is None or not len(held):
            return [self._boost(rows, Y, self.max_rounds, first)[0]]
        validation = (rows.take(held), Y[held])
        model, rounds = self._boost(rows.take(train), Y[train], self.max_rounds, first, validation)
        if not self.refit:
            return [model]
        rounds = min(round(_EXTRA_ROUNDS * rounds), self.max_rounds)
        return [model, self._boost(rows, Y, rounds, second)[0]]

    def _predict_block(self, model: list[Any], rows: Rows) -> NDArray:
        return np.mean([self._predict_boosted(member, rows) for member in model], axis=0)

    def _hold_out(self, Y: NDArray, rng: np.random.RandomState) -> tuple[NDArray, NDArray]:
        """Rows to train on, which show each column's extremes, and validation rows."""
        order = rng.permutation(len(Y))
        needed = order[np.r_[np.nanargmin(Y[order], axis=0), np.nanargmax(Y[order], axis=0)]]
        held = order[~np.isin(order, needed)][: int(_VALIDATION_SHARE * len(Y))]
        return np.setdiff1d(order, held), held

    def _column_share(self, rows: Rows) -> float:
        """The share of the columns that a tree or split sees: about `breadth` × √columns."""
        # Sparse columns are mostly zeros, so they count by the entries of a typical row.
        n_rows, n_columns = rows.X.shape
        filled = n_columns if isinstance(rows.X, np.ndarray) else max(rows.X.nnz / n_rows, 1)
        return float(min(1, self.breadth / np.sqrt(filled)))

"""lightgbm-cqr: conformalised quantile regression."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state

from .._normal import central_levels
from ._frames import read_table
from ._lightgbm import SearchedLightGBM
from ._search import Sample, hold_out

_HELD_SHARE = 0.15
_SEARCHED = ("num_leaves", "max_cat_to_onehot", "min_data_in_leaf")


@dataclass(eq=False, repr=False)
class ConformalLightGBMRegressor(RegressorMixin, SearchedLightGBM):
    """LightGBM's two quantiles, both moved by `margin_` so that they cover held-out rows.

    The search is that of `TableLightGBMRegressor`, on the two quantile losses. `predict` gives the
    median, and `predict_interval` only the `coverage` that was fitted.
    """

    coverage: float = 0.9
    learning_rate: float = 0.05
    max_rounds: int = 2000
    patience: int = 40
    time_ordered: bool = False
    random_state: Any = None

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        ends = [{"objective": "quantile", "alpha": end} for end in central_levels(self.coverage)]
        rng = check_random_state(self.random_state)
        rows = Sample.of(read_table(self, X, reset=True), np.asarray(y, dtype=float), None, groups)
        rows, calibration = rows.split(hold_out(rows, self.time_ordered, rng, _HELD_SHARE))
        # If a quantile starts on a tied extreme, all gradients are equal and no tree can split.
        rows = rows._replace(y=rows.y + 1e-4 * rows.y.std() * rng.uniform(-1, 1, len(rows.y)))
        parts = rows.split(hold_out(rows, self.time_ordered, rng, _HELD_SHARE))
        self.best_params_ = best = self._search(ends, *parts, _SEARCHED)
        self.ends_ = [self._stop_and_refit(end | best, *parts, rows)[1] for end in ends]
        self.median_ = self._boost({"objective": "quantile", "alpha": 0.5} | best, *parts)
        low, high = self._ends(calibration.X)
        misses = np.sort(np.maximum(low - calibration.y, calibration.y - high))
        rank = int(np.ceil(self.coverage * (len(misses) + 1)))
        self.margin_ = misses[min(rank, len(misses)) - 1]
        return self

    def _ends(self, X: Any) -> NDArray:
        return np.sort([booster.predict(X, num_threads=1) for booster in self.ends_], axis=0)

    def predict(self, X: Any) -> NDArray:
        X = self._read_new(X)
        return self.median_.predict(X, num_threads=1)

    def predict_interval(self, X: Any, coverage: float = 0.9) -> tuple[NDArray, NDArray]:
        if coverage != self.coverage:
            raise ValueError(f"The model was fitted for a coverage of {self.coverage}.")
        low, high = self._ends(self._read_new(X))
        # A negative margin may shrink an interval to a point, and no further.
        margin = np.maximum(self.margin_, (low - high) / 2)
        return low - margin, np.maximum(low - margin, high + margin)

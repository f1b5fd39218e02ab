"""lightgbm on a table: a small search, early stopping, and a last fit on all rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from .._libraries import Batch, train_lightgbm
from ._frames import MostProbable, categories, log_exposure, pick_loss, read_table
from ._search import Sample, Settings, climb, hold_out

# The search starts from LightGBM's defaults.
_START: Settings = {
    "num_leaves": 31,
    "cat_smooth": 10,
    "max_cat_to_onehot": 4,
    "min_data_in_leaf": 20,
    "feature_fraction": 1.0,
    "extra_trees": False,
    "max_bin": 255,
}
GRID: dict[str, Sequence[Any]] = {
    "num_leaves": [4, 10, 31, 90, 255],
    "cat_smooth": [1, 10, 50],
    "max_cat_to_onehot": [4, 10**6],
    "min_data_in_leaf": [4, 20, 100, 400],
    "feature_fraction": [0.3, 0.6, 1.0],
    "extra_trees": [False, True],
    "max_bin": [255, 1023],
}
_FOR_CATEGORIES = ("cat_smooth", "max_cat_to_onehot")
# The search takes steps this many times as long, and so needs fewer.
_HASTE = 4


class SearchedLightGBM(BaseEstimator):
    learning_rate: float
    max_rounds: int
    patience: int
    time_ordered: bool
    random_state: Any

    def _search(
        self,
        objectives: list[Settings],
        train: Sample,
        watched: Sample,
        grid: Mapping[str, Sequence[Any]] = GRID,
    ) -> Settings:
        """The settings with the least sum of the objectives' losses."""

        def loss(settings: Settings) -> float:
            boosters = (self._boost(o | settings, train, watched, _HASTE) for o in objectives)
            return sum(sum(booster.best_score["valid_0"].values()) for booster in boosters)

        unused = () if categories(train.X) else _FOR_CATEGORIES
        return climb(loss, _START, {name: grid[name] for name in grid if name not in unused})

    def _stop_and_refit(
        self, params: Settings, train: Sample, watched: Sample, rows: Sample
    ) -> Any:
        rounds = self._boost(params, train, watched).best_iteration
        # More rows bear more trees.
        return self._boost(params, rows, rounds=round(rounds * np.sqrt(len(rows.y) / len(train.y))))

    def _fit(self, objective: Settings, rows: Sample) -> Self:
        train, watched = rows.split(hold_out(rows, self.time_ordered, self.random_state))
        self.best_params_ = self._search([objective], train, watched)
        self.booster_ = self._stop_and_refit(objective | self.best_params_, train, watched, rows)
        return self

    def _boost(
        self,
        params: Settings,
        train: Sample,
        watched: Sample | None = None,
        haste: int = 1,
        rounds: int | None = None,
    ) -> Any:
        params = params | {
            "learning_rate": self.learning_rate * haste,
            "min_data_per_group": 10 * params["cat_smooth"],
            "seed": check_random_state(self.random_state).randint(2**31 - 1),
            "force_row_wise": True,
        }

        def batch(rows: Sample) -> Batch:
            offset = rows.offset if params["objective"] == "poisson" else None
            return Batch(rows.X, rows.y, rows.weight, offset)

        # On classes that can be separated, the log loss falls for ever.
        least = 1e-5 if params["objective"] in ("binary", "multiclass") else 0
        rounds, patience = rounds or self.max_rounds // haste**2 + 1, self.patience // haste + 1
        return train_lightgbm(
            params, rounds, batch(train), watched and batch(watched), patience, least
        )

    def _read(self, X: Any) -> Any:
        check_is_fitted(self)
        return read_table(self, X, reset=False)


class TableLightGBMClassifier(MostProbable, SearchedLightGBM):
    """LightGBM with its own handling of categories and gaps, which tunes itself.

    A fifth of the rows choose `best_params_` and stop the boosting, after `patience` rounds without
    a gain. They are the last rows if `time_ordered`, and else whole `groups`.
    """

    def __init__(
        self,
        learning_rate: float = 0.05,
        max_rounds: int = 4000,
        patience: int = 40,
        time_ordered: bool = False,
        random_state: Any = None,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_rounds = max_rounds
        self.patience = patience
        self.time_ordered = time_ordered
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        objective: Settings = {"objective": "binary"}
        if len(self.classes_) > 2:
            objective = {"objective": "multiclass", "num_class": len(self.classes_)}
        rows = Sample.of(read_table(self, X, reset=True), codes, sample_weight, groups)
        return self._fit(objective, rows)

    def predict_proba(self, X: Any) -> NDArray:
        X = self._read(X)
        values = self.booster_.predict(X, num_threads=1)
        return values if values.ndim == 2 else np.column_stack([1 - values, values])


class TableLightGBMRegressor(RegressorMixin, SearchedLightGBM):
    """As `TableLightGBMClassifier`, with `loss` "squared" or "poisson". Exposure is an offset."""

    def __init__(
        self,
        loss: str = "squared",
        learning_rate: float = 0.05,
        max_rounds: int = 4000,
        patience: int = 40,
        time_ordered: bool = False,
        random_state: Any = None,
    ) -> None:
        self.loss = loss
        self.learning_rate = learning_rate
        self.max_rounds = max_rounds
        self.patience = patience
        self.time_ordered = time_ordered
        self.random_state = random_state

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None
    ) -> Self:
        objective = pick_loss(self.loss, {"squared": "regression", "poisson": "poisson"})
        y = np.asarray(y, dtype=float)
        offset = log_exposure(exposure, len(y), self.loss)
        rows = Sample.of(read_table(self, X, reset=True), y, sample_weight, groups, offset)
        # Given an offset, LightGBM does not start from the mean.
        self.log_rate_ = rows.log_rate() if self.loss == "poisson" else 0.0
        return self._fit({"objective": objective}, rows._replace(offset=offset + self.log_rate_))

    def predict(self, X: Any, exposure: Any = None) -> NDArray:
        X = self._read(X)
        offset = log_exposure(exposure, X.shape[0], self.loss) + self.log_rate_
        return self.booster_.predict(X, num_threads=1) * np.exp(offset)

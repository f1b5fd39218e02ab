"""lightgbm on a table: a small search, early stopping, and a last fit on all rows."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from .._libraries import Batch, train_lightgbm
from .._tasks import require_choice
from ._frames import MostProbable, categories, log_exposure, read_table
from ._search import Sample, SearchedBooster, Settings, climb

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
_GRID: dict[str, Sequence[Any]] = {
    "num_leaves": [4, 10, 31, 90, 255],
    "cat_smooth": [1, 10, 50],
    "max_cat_to_onehot": [4, 10**6],
    "min_data_in_leaf": [4, 20, 100, 400],
    "feature_fraction": [0.3, 0.6, 1.0],
    "extra_trees": [False, True],
    "max_bin": [255, 1023],
}
_FOR_CATEGORIES = ("cat_smooth", "max_cat_to_onehot")


class SearchedLightGBM(SearchedBooster):
    _SEARCH_SPEED = 4

    def _search(
        self, objectives: list[Settings], train: Sample, validation: Sample, names: Iterable[str]
    ) -> Settings:
        """The values of the settings `names` with the least sum of the objectives' losses."""

        def loss(settings: Settings) -> float:
            return sum(self._quick_loss(each | settings, train, validation) for each in objectives)

        unused = () if categories(train.X) else _FOR_CATEGORIES
        return climb(loss, _START, {name: _GRID[name] for name in names if name not in unused})

    def _fit(self, objective: Settings, rows: Sample) -> Self:
        parts = rows.split(self._hold_out(rows))
        self.best_params_ = self._search([objective], *parts, _GRID)
        _, self.booster_ = self._stop_and_refit(objective | self.best_params_, *parts, rows)
        return self

    def _train(
        self, params: Settings, rounds: int, train: Sample, validation: Sample | None, patience: int
    ) -> Any:
        def batch(rows: Sample) -> Batch:
            offset = rows.offset if params["objective"] == "poisson" else None
            return Batch(rows.X, rows.y, rows.weight, offset)

        params = params | {"min_data_per_group": 10 * params["cat_smooth"], "force_row_wise": True}
        # On classes that can be separated, the log loss falls for ever.
        least = 1e-5 if params["objective"] in ("binary", "multiclass") else 0
        held = validation and batch(validation)
        return train_lightgbm(params, rounds, batch(train), held, patience, least)


@dataclass(eq=False, repr=False)
class TableLightGBMClassifier(MostProbable, SearchedLightGBM):
    """LightGBM with its own handling of categories and gaps, which tunes itself.

    A fifth of the rows choose `best_params_` and stop the boosting, after `patience` rounds without
    a gain. They are the last rows if `time_ordered`, and else whole `groups`.
    """

    learning_rate: float = 0.05
    max_rounds: int = 4000
    patience: int = 40
    time_ordered: bool = False
    random_state: Any = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        objective: Settings = {"objective": "binary"}
        if len(self.classes_) > 2:
            objective = {"objective": "multiclass", "num_class": len(self.classes_)}
        rows = Sample.of(read_table(self, X, reset=True), codes, sample_weight, groups)
        return self._fit(objective, rows)

    def predict_proba(self, X: Any) -> NDArray:
        X = self._read_new(X)
        values = self.booster_.predict(X, num_threads=1)
        return values if values.ndim == 2 else np.column_stack([1 - values, values])


@dataclass(eq=False, repr=False)
class TableLightGBMRegressor(RegressorMixin, SearchedLightGBM):
    """As `TableLightGBMClassifier`, with `loss` "squared" or "poisson". Exposure is an offset."""

    loss: str = "squared"
    learning_rate: float = 0.05
    max_rounds: int = 4000
    patience: int = 40
    time_ordered: bool = False
    random_state: Any = None

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None
    ) -> Self:
        require_choice(self, "loss", "squared", "poisson")
        objective = "poisson" if self.loss == "poisson" else "regression"
        y = np.asarray(y, dtype=float)
        offset = log_exposure(exposure, len(y), self.loss)
        rows = Sample.of(read_table(self, X, reset=True), y, sample_weight, groups, offset)
        # Given an offset, LightGBM does not start from the mean.
        self.log_rate_ = rows.log_rate() if self.loss == "poisson" else 0.0
        return self._fit({"objective": objective}, rows._replace(offset=offset + self.log_rate_))

    def predict(self, X: Any, exposure: Any = None) -> NDArray:
        X = self._read_new(X)
        offset = log_exposure(exposure, X.shape[0], self.loss) + self.log_rate_
        return self.booster_.predict(X, num_threads=1) * np.exp(offset)

"""catboost-default: CatBoost as it comes, on one thread."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from .._libraries import Batch, train_catboost
from .._tasks import require_choice
from ._frames import MostProbable, TableModel, categories, log_exposure, read_table


class _DefaultCatBoost(TableModel):
    max_rounds: int | None
    random_state: int | None

    def _boost(self, loss: str, X: Any, y: NDArray, **columns: Any) -> Self:
        X = read_table(self, X, reset=True)
        params = {
            "loss_function": loss,
            "iterations": self.max_rounds,
            "random_seed": self.random_state,
        }
        self.model_ = train_catboost(params, Batch(X, y, categories=categories(X), **columns))
        return self

    def _predict(self, X: Any, output: str) -> NDArray:
        X = self._read_new(X)
        return self.model_.predict(X, output, thread_count=1)


@dataclass(eq=False, repr=False)
class DefaultCatBoostClassifier(MostProbable, _DefaultCatBoost):
    """CatBoost at its defaults, with its own handling of categories and gaps.

    `max_rounds=None` is CatBoost's 1000 rounds.
    """

    max_rounds: int | None = None
    random_state: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        loss = "MultiClass" if len(self.classes_) > 2 else "Logloss"
        return self._boost(loss, X, codes, weight=sample_weight)

    def predict_proba(self, X: Any) -> NDArray:
        return self._predict(X, "Probability")


@dataclass(eq=False, repr=False)
class DefaultCatBoostRegressor(RegressorMixin, _DefaultCatBoost):
    """CatBoost at its defaults, with `loss` "squared" or "poisson". An exposure is an offset."""

    loss: str = "squared"
    max_rounds: int | None = None
    random_state: int | None = None

    def fit(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> Self:
        require_choice(self, "loss", "squared", "poisson")
        y = np.asarray(y, dtype=float)
        offset = log_exposure(exposure, len(y), self.loss)
        if self.loss == "squared":
            return self._boost("RMSE", X, y, weight=sample_weight)
        # CatBoost would start from a rate of 1, and spend its rounds on finding the mean.
        count, time = np.average([y, np.exp(offset)], axis=1, weights=sample_weight)
        self.log_rate_ = np.log(count / time)
        return self._boost("Poisson", X, y, weight=sample_weight, offset=offset + self.log_rate_)

    def predict(self, X: Any, exposure: Any = None) -> NDArray:
        raw = self._predict(X, "RawFormulaVal")
        offset = log_exposure(exposure, len(raw), self.loss)
        return np.exp(raw + offset + self.log_rate_) if self.loss == "poisson" else raw

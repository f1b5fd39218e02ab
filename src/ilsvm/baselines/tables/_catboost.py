"""catboost-default: CatBoost as it comes, on one thread."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from .._libraries import Batch, train_catboost
from ._frames import MostProbable, categories, log_exposure, pick_loss, read_table


class _DefaultCatBoost(BaseEstimator):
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
        check_is_fitted(self)
        return self.model_.predict(read_table(self, X, reset=False), output, thread_count=1)


class DefaultCatBoostClassifier(MostProbable, _DefaultCatBoost):
    """CatBoost at its defaults, with its own handling of categories and gaps.

    `max_rounds=None` is CatBoost's 1000 rounds.
    """

    def __init__(self, max_rounds: int | None = None, random_state: int | None = None) -> None:
        self.max_rounds = max_rounds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        loss = "MultiClass" if len(self.classes_) > 2 else "Logloss"
        return self._boost(loss, X, codes, weight=sample_weight)

    def predict_proba(self, X: Any) -> NDArray:
        return self._predict(X, "Probability")


class DefaultCatBoostRegressor(RegressorMixin, _DefaultCatBoost):
    """CatBoost at its defaults, with `loss` "squared" or "poisson". An exposure is an offset."""

    def __init__(
        self, loss: str = "squared", max_rounds: int | None = None, random_state: int | None = None
    ) -> None:
        self.loss = loss
        self.max_rounds = max_rounds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, exposure: Any = None) -> Self:
        loss = pick_loss(self.loss, {"squared": "RMSE", "poisson": "Poisson"})
        y = np.asarray(y, dtype=float)
        offset, baseline = log_exposure(exposure, len(y), self.loss), None
        if self.loss == "poisson":
            # CatBoost would start from a rate of 1, and spend its rounds on finding the mean.
            count, time = np.average([y, np.exp(offset)], axis=1, weights=sample_weight)
            self.log_rate_ = np.log(count / time)
            baseline = offset + self.log_rate_
        return self._boost(loss, X, y, weight=sample_weight, offset=baseline)

    def predict(self, X: Any, exposure: Any = None) -> NDArray:
        raw = self._predict(X, "RawFormulaVal")
        offset = log_exposure(exposure, len(raw), self.loss)
        return np.exp(raw + offset + self.log_rate_) if self.loss == "poisson" else raw

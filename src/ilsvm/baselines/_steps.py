"""Preprocessing steps that the peers need."""

from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.special import ndtri
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted

from ._tasks import dense, dense_inputs


class CommonScaler(TransformerMixin, BaseEstimator):
    """Centre the inputs (unless sparse) and divide all by one number, to a mean variance of 1.

    The columns keep their relative scales, yet one grid of C suits any data and any scaling.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        moments = StandardScaler(with_mean=False).fit(X)
        self.mean_ = None if sparse.issparse(X) else moments.mean_
        self.scale_ = float(np.sqrt(moments.var_.mean())) or 1.0
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        return (X if self.mean_ is None else np.asarray(X - self.mean_)) / self.scale_


class _Stateless(TransformerMixin, BaseEstimator):
    def fit(self, X: Any, y: Any = None) -> Self:
        self.n_features_in_ = np.shape(X)[1]
        return self


class Densifier(_Stateless):
    """Make sparse inputs dense, for estimators that refuse them."""

    def transform(self, X: Any) -> Any:
        return dense(X)


class NormalScores(TransformerMixin, BaseEstimator):
    """Replace each value by the normal quantile of its rank among the training rows.

    Ties share their middle rank. `QuantileTransformer` would send an indicator's values to ±5.2.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        X = dense_inputs(self, X, reset=True)
        self.tables_ = []
        for column in X.T:
            values, counts = np.unique(column, return_counts=True)
            self.tables_.append((values, ndtri((counts.cumsum() - counts / 2) / len(X))))
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        columns = zip(dense_inputs(self, X, reset=False).T, self.tables_, strict=True)
        return np.column_stack([np.interp(column, *table) for column, table in columns])


class SignedRoots(_Stateless):
    """Square roots that keep their sign, for counts and histograms."""

    def transform(self, X: Any) -> Any:
        if sparse.issparse(X):
            return X.sign().multiply(abs(X).sqrt()).tocsr()
        return np.sign(X) * np.sqrt(np.abs(X))

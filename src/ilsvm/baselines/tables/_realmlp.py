"""realmlp: pytabkit's multilayer perceptron with tuned defaults, on one thread."""

from dataclasses import dataclass
from importlib import import_module
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from sklearn.base import RegressorMixin

from .._tasks import dense
from ._frames import MostProbable, categories, median_imputer, read_table
from ._search import Sample, SelfTuning


@dataclass(eq=False, repr=False)
class _RealMLP(SelfTuning):
    n_epochs: int | None = None
    time_ordered: bool = False
    random_state: Any = None

    def _train(self, name: str, X: Any, y: NDArray, groups: Any, **settings: Any) -> Self:
        X = self._inputs(X, reset=True)
        held = self._hold_out(Sample.of(X, y, None, groups))
        self.model_ = getattr(import_module("pytabkit"), name)(
            device="cpu",
            n_threads=1,
            random_state=self.random_state,
            n_epochs=self.n_epochs,
            n_refit=1,  # or it would never learn from the latest rows
            **settings,
        )
        self.model_.fit(X, y, val_idxs=np.flatnonzero(held), cat_col_names=categories(X))
        return self

    def _inputs(self, X: Any, reset: bool = False) -> pd.DataFrame:
        X = read_table(self, dense(X), reset=True) if reset else self._read_new(dense(X))
        numbers = X.drop(columns=categories(X))
        if numbers.empty:
            return X
        if reset:
            self.imputer_ = median_imputer().set_output(transform="pandas").fit(numbers)
        return X[categories(X)].join(self.imputer_.transform(numbers))


class RealMLPClassifier(MostProbable, _RealMLP):
    """`RealMLP_TD_Classifier`, with the two settings that pytabkit advises for the log loss.

    A fifth of the rows choose the epoch: the last if `time_ordered`, and else whole `groups`.
    It is then fitted again on all rows.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        self.classes_, codes = np.unique(y, return_inverse=True)
        for_log_loss = {"val_metric_name": "cross_entropy", "use_ls": False}
        return self._train("RealMLP_TD_Classifier", X, codes, groups, **for_log_loss)

    def predict_proba(self, X: Any) -> NDArray:
        X = self._inputs(X)
        values = self.model_.predict_proba(X).astype(float)
        return values / values.sum(axis=1, keepdims=True)


class RealMLPRegressor(RegressorMixin, _RealMLP):
    """`RealMLP_TD_Regressor`, validated as `RealMLPClassifier` is. Its loss is the squared one."""

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        return self._train("RealMLP_TD_Regressor", X, np.array(y, dtype=float), groups)

    def predict(self, X: Any) -> NDArray:
        X = self._inputs(X)
        return self.model_.predict(X).astype(float)

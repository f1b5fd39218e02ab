"""A table in the one form that every library here can read."""

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.impute import SimpleImputer
from sklearn.utils.validation import check_is_fitted, validate_data

from ilsvm.tabular import Encoder


def read_table(estimator: BaseEstimator, X: Any, *, reset: bool) -> Any:
    """The columns typed as our own model types them; see `Encoder.frame`. Sparse stays sparse."""
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    if sparse.issparse(X):
        return sparse.csr_matrix(X, dtype=float)
    X = X if isinstance(X, pd.DataFrame) else np.asarray(X)
    if reset:
        names = [str(name) for name in getattr(X, "columns", range(X.shape[1]))]
        estimator.columns_ = Encoder.fit(X, np.zeros(len(names), bool), names)
    return estimator.columns_.frame(X)


def categories(X: Any) -> list[str]:
    return [] if sparse.issparse(X) else list(X.select_dtypes("category"))


def median_imputer() -> SimpleImputer:
    """For a model that takes no gaps in numbers. Each column with gaps gains an indicator."""
    return SimpleImputer(strategy="median", add_indicator=True, keep_empty_features=True)


def log_exposure(exposure: ArrayLike | None, n_rows: int, loss: str) -> NDArray:
    """The offset of a count's log mean."""
    if exposure is None:
        return np.zeros(n_rows)
    if loss != "poisson":
        raise ValueError(f"An exposure needs loss='poisson'; got {loss!r}.")
    exposure = np.asarray(exposure, dtype=float)
    if exposure.shape != (n_rows,) or not (np.isfinite(exposure) & (exposure >= 0)).all():
        raise ValueError("exposure must hold one number for each row, and none below 0.")
    # A row with no exposure then has no events, and no say.
    return np.log(np.maximum(exposure, 1e-12 * (exposure.max() or 1.0)))


class TableModel(BaseEstimator):
    def _read_new(self, X: Any) -> Any:
        check_is_fitted(self)
        return read_table(self, X, reset=False)


class MostProbable(ClassifierMixin):
    """A classifier that predicts from its probabilities."""

    def predict(self, X: Any) -> NDArray:
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

"""Input handling that the multi-task baselines share."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data


@dataclass(frozen=True)
class TaskData:
    """Dense inputs, and one (row, task, target) triple per known target."""

    X: NDArray
    rows: NDArray
    tasks: NDArray
    targets: NDArray
    n_tasks: int

    def by_task(self) -> Iterator[tuple[NDArray, NDArray]]:
        """Each task's row numbers and targets."""
        order = np.argsort(self.tasks, kind="stable")
        ends = np.cumsum(np.bincount(self.tasks, minlength=self.n_tasks))
        for part in np.split(order, ends[:-1]):
            yield self.rows[part], self.targets[part]

    def centred_moments(self) -> tuple[NDArray, NDArray, NDArray, NDArray]:
        """Per task: XᵀX and Xᵀy about the task's own means, then the means of x and y."""
        grams, crosses, x_means, y_means = [], [], [], []
        for rows, y in self.by_task():
            x_means.append(self.X[rows].mean(axis=0))
            y_means.append(y.mean())
            centred = self.X[rows] - x_means[-1]
            grams.append(centred.T @ centred)
            crosses.append(centred.T @ y)
        return np.array(grams), np.array(crosses), np.array(x_means), np.array(y_means)


class TaskModel(BaseEstimator):
    """Takes a rows × tasks matrix (NaN = unknown), or a vector with an optional task per row.

    `coef_` and `intercept_` follow `tasks_`. Any other task is served by their mean.
    """

    coef_: NDArray
    intercept_: NDArray

    def _read_training(self, X: Any, y: Any, task: ArrayLike | None) -> TaskData:
        X = dense_inputs(self, X, reset=True)
        y = read_numbers(y)
        check_consistent_length(X, y, task)
        self.target_matrix_, self.own_rows_ = y.ndim == 2, task is not None
        if self.target_matrix_ and self.own_rows_:
            raise ValueError("Give either a rows × tasks matrix or task=, not both.")
        y = y.reshape(len(y), -1)
        rows, columns = np.nonzero(~np.isnan(y))
        self.n_outputs_ = y.shape[1]
        self.tasks_, codes = np.unique(
            columns if task is None else np.asarray(task)[rows], return_inverse=True
        )
        return TaskData(X, rows, codes, y[rows, columns], len(self.tasks_))

    def _features(self, X: NDArray) -> NDArray:
        """What `coef_` multiplies."""
        return X

    def _positions(self, task: ArrayLike | None) -> NDArray:
        """Of each row's task, or else of each column, in `tasks_`; −1 for a new one."""
        wanted = np.arange(self.n_outputs_) if task is None else np.asarray(task)
        return pd.Index(self.tasks_).get_indexer(wanted)

    def _scores(self, X: Any, task: ArrayLike | None) -> NDArray:
        check_is_fitted(self)
        features = self._features(dense_inputs(self, X, reset=False))
        check_task(features, task, self.own_rows_)
        codes = self._positions(task)
        if (codes < 0).any():
            warnings.warn(
                "A task had no training targets; it gets the tasks' mean model.", stacklevel=3
            )
        coef = np.vstack([self.coef_, self.coef_.mean(axis=0)])[codes]
        intercept = np.append(self.intercept_, self.intercept_.mean())[codes]
        if task is not None:
            return np.einsum("nd,nd->n", features, coef) + intercept
        scores = features @ coef.T + intercept
        return scores if self.target_matrix_ else scores[:, 0]


class TaskRegressor(RegressorMixin, TaskModel):
    def predict(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """One value per row, or rows × tasks if fitted on a matrix."""
        return self._scores(X, task)

    def score(self, X: Any, y: Any, sample_weight: Any = None, task: Any = None) -> float:
        """R² of the predictions."""
        return float(r2_score(y, self.predict(X, task), sample_weight=sample_weight))


def dense(X: Any) -> Any:
    return X.toarray() if sparse.issparse(X) else X


def dense_inputs(estimator: BaseEstimator, X: Any, *, reset: bool) -> NDArray:
    return dense(validate_data(estimator, X, accept_sparse="csr", dtype=np.float64, reset=reset))


def read_numbers(y: Any) -> NDArray:
    y = np.asarray(dense(y), dtype=float)
    if y.ndim not in (1, 2) or np.isinf(y).any():
        raise ValueError("y must be a vector or a rows × tasks matrix, without infinities.")
    if np.isnan(y).all():
        raise ValueError("y holds no known target.")
    return y


def check_labels(y: NDArray) -> None:
    if not np.isin(y[~pd.isna(y)], (0, 1)).all():
        raise ValueError("Labels must be 0, 1, or NaN for unknown.")


def check_task(X: Any, task: ArrayLike | None, was_given: bool) -> None:
    if (task is not None) != was_given:
        raise ValueError("Give task= at prediction exactly when it was given to fit.")
    check_consistent_length(X, task)


def require_positive(estimator: BaseEstimator, *names: str) -> None:
    for name in names:
        if not getattr(estimator, name) > 0:
            raise ValueError(f"{name} must be positive; got {getattr(estimator, name)!r}.")


def require_choice(estimator: BaseEstimator, name: str, *choices: str) -> None:
    if (value := getattr(estimator, name)) not in choices:
        raise ValueError(f"{name} must be {' or '.join(choices)}; got {value!r}.")


def require_count(estimator: BaseEstimator, *names: str, least: int = 1) -> None:
    for name in names:
        value = getattr(estimator, name)
        if not isinstance(value, Integral) or int(value) < least:
            raise ValueError(f"{name} must be an integer of at least {least}; got {value!r}.")


def whitener(X: NDArray) -> NDArray:
    """Map the centred X to uncorrelated unit-variance columns, dropping redundant directions."""
    spread = np.where(np.ptp(X, axis=0) > 0, X.std(axis=0), np.inf)
    standard = (X - X.mean(axis=0)) / spread
    values, vectors = np.linalg.eigh(standard.T @ standard / len(X))
    kept = values > 1e-9
    return vectors[:, kept] / np.sqrt(values[kept]) / spread[:, None]

"""rbf-svm: scikit-learn's SVC or SVR, or a least-squares SVM."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import linalg
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.dummy import DummyClassifier
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from .._tasks import check_labels, check_task, dense, dense_inputs, require_choice, require_positive
from ._base import PeerRegressor, Rows

# Up to here the kernel matrix (0.5 GB) is computed once; beyond, libsvm computes it as needed.
_MAX_PRECOMPUTED_ROWS = 8000


def task_distance(sharing: float, gamma: float) -> float:
    """The length of one-hot task columns that multiplies the kernel between tasks by `sharing`."""
    if not 0 < sharing <= 1:
        raise ValueError(f"sharing must lie above 0 and at most at 1; got {sharing!r}.")
    return float(np.sqrt(np.log(1 / sharing) / (2 * gamma)))


@dataclass(eq=False, repr=False)
class KernelSVMClassifier(ClassifierMixin, BaseEstimator):
    """An RBF `SVC` for classes, or one per column of a 0/1 matrix with NaN for unknown.

    `gamma` is in units of one over the inputs' total variance, so one grid suits any data.
    With a task per row, the kernel between rows of different tasks is multiplied by `sharing`:
    that much of the function is shared, and the rest is the task's own.
    """

    C: float = 1.0
    gamma: float = 1.0
    sharing: float = 0.5

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None) -> Self:
        require_positive(self, "C", "gamma")
        X = dense_inputs(self, X, reset=True)
        y = np.asarray(dense(y))
        check_consistent_length(X, y, task)
        self.label_matrix_ = y.ndim == 2
        if self.label_matrix_:
            check_labels(y)
        self.classes_ = np.array([0, 1]) if self.label_matrix_ else np.unique(y[~pd.isna(y)])
        self.tasks_ = None if task is None else np.unique(task)
        self.gamma_ = self.gamma / (X.var(axis=0).sum() or 1.0)
        X = self._with_tasks(X, task)
        self.rows_ = X if len(X) <= _MAX_PRECOMPUTED_ROWS else None
        inputs = X if self.rows_ is None else rbf_kernel(X, gamma=self.gamma_)
        columns = y.reshape(len(y), -1).T
        self.known_ = ~pd.isna(columns)
        self.estimators_ = [
            self._fit_column(inputs, column, known)
            for column, known in zip(columns, self.known_, strict=True)
        ]
        return self

    def _fit_column(self, inputs: NDArray, column: NDArray, known: NDArray) -> Any:
        labels = column[known] if known.any() else np.zeros(1)
        if len(np.unique(labels)) == 1:
            return DummyClassifier().fit(labels, labels)
        kernel = "rbf" if self.rows_ is None else "precomputed"
        inputs = self._against(inputs if known.all() else inputs[known], known)
        return SVC(C=self.C, kernel=kernel, gamma=self.gamma_).fit(inputs, labels)

    def _against(self, inputs: NDArray, known: NDArray) -> NDArray:
        """Keep the kernel's columns for the rows that one SVM was trained on."""
        return inputs if self.rows_ is None or known.all() else inputs[:, known]

    def _with_tasks(self, X: NDArray, task: ArrayLike | None) -> NDArray:
        check_task(X, task, self.tasks_ is not None)
        if task is None:
            return X
        one_hot = np.asarray(task)[:, None] == self.tasks_
        return np.c_[X, one_hot * task_distance(self.sharing, self.gamma_)]

    def _inputs(self, X: Any, task: ArrayLike | None) -> NDArray:
        check_is_fitted(self)
        X = self._with_tasks(dense_inputs(self, X, reset=False), task)
        return X if self.rows_ is None else rbf_kernel(X, self.rows_, gamma=self.gamma_)

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """As `SVC`'s, or rows × labels; ±1 for a label that had one value in training."""
        inputs = self._inputs(X, task)
        scores = [
            model.decision_function(self._against(inputs, known))
            if isinstance(model, SVC)
            else np.where(model.predict(inputs) == 1, 1.0, -1.0)
            for model, known in zip(self.estimators_, self.known_, strict=True)
        ]
        return np.column_stack(scores) if self.label_matrix_ else scores[0]

    def predict(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        check_is_fitted(self)
        if self.label_matrix_:
            return (self.decision_function(X, task) > 0).astype(int)
        return self.estimators_[0].predict(self._against(self._inputs(X, task), self.known_[0]))


@dataclass(eq=False, repr=False)
class KernelSVMRegressor(PeerRegressor):
    """An RBF support vector regression for one target or a matrix. Targets are standardised.

    With the squared loss, memory grows as the square of the number of distinct rows.

    Parameters
    ----------
    C : float, default=1.0
    gamma : float, default=1.0
        In units of one over the inputs' total variance.
    sharing : float, default=0.5
        Multiplies the kernel between rows of different tasks.
    loss : {"squared", "epsilon_insensitive"}, default="squared"
        The least-squares SVM, with one solve for all targets, or an `SVR` for each.
    epsilon : float, default=0.1
        The width of `SVR`'s tube, in standard deviations of the target.
    """

    C: float = 1.0
    gamma: float = 1.0
    sharing: float = 0.5
    loss: str = "squared"
    epsilon: float = 0.1

    def _fit_block(self, rows: Rows, Y: NDArray) -> Any:
        require_positive(self, "C", "gamma")
        require_choice(self, "loss", "squared", "epsilon_insensitive")
        gamma = self.gamma / (dense(rows.X).var(axis=0).sum() or 1.0)
        X = self._with_tasks(rows, gamma)
        if self.loss == "squared":
            return gamma, [_LeastSquaresSVM(self.C, gamma).fit(X, Y)]
        return gamma, [SVR(C=self.C, gamma=gamma, epsilon=self.epsilon).fit(X, y) for y in Y.T]

    def _predict_block(self, model: Any, rows: Rows) -> NDArray:
        gamma, machines = model
        X = self._with_tasks(rows, gamma)
        return np.column_stack([machine.predict(X) for machine in machines])

    def _with_tasks(self, rows: Rows, gamma: float) -> NDArray:
        if rows.task is None or self.tasks_ is None:
            return dense(rows.X)
        one_hot = rows.task[:, None] == np.arange(len(self.tasks_) + 1)
        return np.column_stack([dense(rows.X), one_hot * task_distance(self.sharing, gamma)])


class _LeastSquaresSVM:
    """Minimises ‖f‖² + C Σ (y − f(x) − b)², for all columns with one factorisation."""

    def __init__(self, C: float, gamma: float) -> None:
        self.C, self.gamma = C, gamma

    def fit(self, X: NDArray, Y: NDArray) -> Self:
        # Rows with equal inputs act as one row with their mean target and their count as weight.
        numbers: dict[bytes, int] = {}
        same = np.array([numbers.setdefault(row.tobytes(), len(numbers)) for row in X])
        _, first, counts = np.unique(same, return_index=True, return_counts=True)
        means = np.column_stack([np.bincount(same, y) / counts for y in Y.T])
        self.rows = X[first]
        system = rbf_kernel(self.rows, gamma=self.gamma)
        system[np.diag_indices_from(system)] += 1 / (self.C * counts)
        factor = linalg.cho_factor(system.T, overwrite_a=True, check_finite=False)
        solved = linalg.cho_solve(factor, np.c_[means, np.ones(len(first))], check_finite=False)
        self.intercept = solved[:, :-1].sum(axis=0) / solved[:, -1].sum()
        self.weights = solved[:, :-1] - solved[:, -1:] * self.intercept
        return self

    def predict(self, X: NDArray) -> NDArray:
        return rbf_kernel(X, self.rows, gamma=self.gamma) @ self.weights + self.intercept

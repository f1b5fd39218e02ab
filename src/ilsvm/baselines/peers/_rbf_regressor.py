"""rbf-svm for regression: a least-squares SVM, or scikit-learn's SVR."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import linalg
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVR

from .._tasks import dense, require_choice, require_positive
from ._base import PeerRegressor, Rows
from ._rbf_svm import task_distance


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

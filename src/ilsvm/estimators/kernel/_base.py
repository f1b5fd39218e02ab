"""What the kernel classifier and regressor share: their inputs, their fit and their scores."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.moves import ACTIVE
from ilsvm.kernel.covariance import TERMS
from ilsvm.kernel.ensemble import KERNELS, Fitted, Settings, fit_ensemble
from ilsvm.kernel.rows import Observations, group_rows
from ilsvm.kernel.svm import Svm

from .._base import Saveable, TruncationWarning, one_blas_thread
from .._checks import check_weights, distinct, target_array
from .._tasks import TaskRows
from ._checks import check_kernel_settings


class KernelLatentSVM(TaskRows, Saveable, BaseEstimator, ABC):
    _stored: tuple[str, ...] = (
        *("ensemble_", "tasks_", "own_rows_", "target_matrix_", "n_outputs_", "solver_"),
        *("scaling_", "components_", "feature_relevance_", "feature_usage_", "n_active_features_"),
        *(
            "objective_history_",
            "n_iter_",
            "kernel_weights_",
            "task_variances_",
            "selection_trust_",
        ),
    )
    _svm_loss: str
    _continuous = False
    _without: tuple[str, ...] = ()  # kernels and terms that the ablation leaves out

    @abstractmethod
    def _encode(self, X: Matrix, y: Array, weights: Array, task: Array | None) -> Array:
        """Numbers, rows × outputs, with NaN for unknown."""

    @abstractmethod
    def _standardise(self, Y: Array, weights: Array, task: Array | None) -> Array: ...

    @abstractmethod
    def _svm(self, data: Observations, Y: Array, deviation: float) -> Svm:
        """`Y` is `data.Y` before it was standardised, and `deviation` that of the noise."""

    @abstractmethod
    def _calibrate(self, fitted: Fitted, Y: Array, standard: Array) -> None:
        """The targets, as encoded and as standardised, are those of `fitted.sample`."""

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        task: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """Choose the scaling, fit Z and the kernels, and calibrate on held-out scores.

        Parameters
        ----------
        X : dense or sparse matrix of shape (n_samples, n_features)
        y : array of shape (n_samples,) or (n_samples, n_outputs)
            NaN means unknown.
        task : array of shape (n_samples,)
            Each row's task, when tasks have their own rows.
        sample_weight : array of shape (n_samples,)
            A weight of 2 is the row twice. Weights with a mean below 1 are raised to that mean.
        """
        check_kernel_settings(self.get_params(deep=False), self._svm_loss)
        self.__dict__.pop("ensemble_", None)  # a fit that fails leaves no half-made model
        X, names = self._inputs_and_task(X, task, reset=True)
        y, weights = target_array(y, X.shape[0]), check_weights(sample_weight, X.shape[0])
        weights = weights / min(1.0, weights[weights > 0].mean())
        self.own_rows_, self.target_matrix_ = names is not None, y.ndim == 2
        self.n_outputs_ = y.shape[1] if y.ndim == 2 else 1
        self.tasks_, codes = np.arange(self.n_outputs_), None
        if names is not None:
            self.tasks_, codes = distinct("task", names)
        Y = self._encode(X, y, weights, codes)
        X, Y, weights, codes = _distinct_observations(X, Y, weights, codes)
        if empty := np.flatnonzero(np.isnan(Y).all(axis=0)).tolist():
            message = f"Columns {empty} of y have no known value, and are predicted by a constant."
            warnings.warn(message, stacklevel=2)

        standard = self._standardise(Y, weights, codes)
        # An output that never varies says nothing about the kernel, unless all are so.
        varies = np.nan_to_num(standard).any(axis=0)
        counted = ~np.isnan(standard) & (varies | ~varies.any())
        data = Observations(X, codes, np.nan_to_num(standard), weights[:, None] * counted)
        with one_blas_thread():
            fitted = fit_ensemble(data, self._settings(data, Y))
            self._calibrate(fitted, Y[fitted.sample], standard[fitted.sample])
        self._describe(fitted, X.shape[1])
        return self

    def _settings(self, data: Observations, Y: Array) -> Settings:
        is_svm = self.loss == self._svm_loss
        kernels = [name for name in KERNELS if name not in self._without]
        if not self.joint:
            kernels = [name for name in kernels if name != "selected"]
        if is_svm:
            kernels = ["selected" if self.joint else "equal"]

        def spread_out(work: Callable, items: Any) -> list:
            return Parallel(self.n_jobs, require="sharedmem")(map(delayed(work), items))

        return Settings(
            seed=int(check_random_state(self.random_state).randint(2**31 - 1)),
            alpha=self.alpha,
            truncation=self.truncation,
            joint=self.joint,
            exact_rows=self.max_exact_rows,
            landmarks=self.n_landmarks,
            kernels=tuple(kernels),
            terms=tuple(name for name in TERMS if name not in self._without),
            continuous=self._continuous,
            svm=(lambda deviation: self._svm(data, Y, deviation)) if is_svm else None,
            spread_out=spread_out,
        )

    def _describe(self, fitted: Fitted, width: int) -> None:
        ensemble, kernel = fitted.ensemble, fitted.fit.kernel
        self.components_ = np.zeros((len(kernel.rates), width))
        self.components_[:, ensemble.columns.kept] = kernel.psi.T
        self.feature_relevance_ = np.zeros(width)
        self.feature_relevance_[ensemble.columns.kept] = fitted.relevance
        self.feature_usage_ = kernel.psi.mean(axis=0)
        self.n_active_features_ = max(int(np.sum(kernel.psi.sum(axis=0) >= ACTIVE)), 1)
        self.objective_history_, self.n_iter_ = (
            np.array(fitted.fit.history),
            len(fitted.fit.history),
        )
        self.scaling_, self.solver_ = ensemble.scaling.name, fitted.solver
        self.kernel_weights_ = {member.name: member.weight for member in ensemble.members}
        variances = kernel.terms * [
            kernel.psi.sum(axis=1).mean(),
            1,
            kernel.psi.sum(axis=1).mean(),
            kernel.weights.sum(),
        ]
        self.task_variances_ = dict(
            zip(("intercepts", "slopes", "curves"), variances[1:].tolist(), strict=True)
        )
        self.selection_trust_, self.ensemble_ = fitted.trust, ensemble
        if self.joint and 1 < self.truncation == len(kernel.rates):
            message = f"All {self.truncation} columns of Z are in use. Raise truncation for more."
            warnings.warn(message, TruncationWarning, stacklevel=3)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "ensemble_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.target_tags.multi_output = True
        return tags


def _distinct_observations(
    X: Matrix, Y: Array, weights: Array, task: Array | None
) -> tuple[Matrix, Array, Array, Array | None]:
    """Equal rows as one, so that neither their order nor how weights are spelt changes the fit."""
    used = (weights > 0) & ~np.isnan(Y).all(axis=1)
    if not used.any():
        raise ValueError("y has no known target with a weight above zero.")
    first, group = group_rows(X, task, np.where(np.isnan(Y), np.inf, Y))
    totals = np.bincount(group, weights * used)
    first = first[totals > 0]
    return X[first], Y[first], totals[totals > 0], None if task is None else task[first]

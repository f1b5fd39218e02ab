"""MT-iLSVM for real-valued tasks."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score

from ilsvm._util.arrays import Array
from ilsvm.dual.box import BoxLoss

from ._checks import check_weights, is_unknown, target_like
from ._multitask import MultiTaskLatentSVM, Targets


class MTILSVMRegressor(RegressorMixin, MultiTaskLatentSVM):
    """Multi-task infinite latent SVM: regressions that share a learned projection of the inputs.

    Fit it on a rows × targets matrix, or on one target per row with each row's task. NaN marks an
    unknown target.

    Parameters
    ----------
    C : float
        The cost of margin violations, in a unit that adapts to the data; `C_` is the cost used.
    alpha : float
        The Indian buffet process's concentration. Larger values expect more features.
    truncation : int
        The most latent features that may be used.
    joint : bool
        False learns the features first and the SVMs after: the decoupled method.
    include_inputs : bool
        Whether the SVMs see the inputs beside the latent features.
    inference : "adaptive" or "2011"
        "2011" is the paper's start, posterior family and loop, and makes every "auto" its value.
    epsilon : float
        Errors up to this size, in the units of y, cost nothing.
    task_column : int or str
        The column of X that names each row's task, in place of the `task` keyword.

    docs/estimators.md describes the other parameters and the fitted attributes.
    """

    _plain_loss = "epsilon_insensitive"

    def __init__(
        self,
        *,
        C: float = 1.0,
        alpha: float = 1.0,
        truncation: int = 100,
        joint: bool = True,
        include_inputs: bool = False,
        fit_intercept: bool | str = "auto",
        scaling: str = "auto",
        loss: str = "auto",
        epsilon: float = 0.0,
        shared_mean: bool | str = "auto",
        task_column: int | str | None = None,
        handle_unknown_task: str = "error",
        likelihood_weight: float | str = "auto",
        margin_weight: float | str = "auto",
        noise_variance: float | str = "auto",
        prior_variance: float | str = "auto",
        inference: str = "adaptive",
        n_init: int = 1,
        n_estimators: int | str = "auto",
        solver: str = "auto",
        tol: float | str = "auto",
        max_iter: int | str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.C = C
        self.alpha = alpha
        self.truncation = truncation
        self.joint = joint
        self.include_inputs = include_inputs
        self.fit_intercept = fit_intercept
        self.scaling = scaling
        self.loss = loss
        self.epsilon = epsilon
        self.shared_mean = shared_mean
        self.task_column = task_column
        self.handle_unknown_task = handle_unknown_task
        self.likelihood_weight = likelihood_weight
        self.margin_weight = margin_weight
        self.noise_variance = noise_variance
        self.prior_variance = prior_variance
        self.inference = inference
        self.n_init = n_init
        self.n_estimators = n_estimators
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    def predict(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Predictions in the shape that y had."""
        return self._scores(X, task)

    def score(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, task: ArrayLike | None = None
    ) -> float:
        """R² on the known targets: pooled over rows, and averaged over the columns of a matrix."""
        predicted = self.predict(X, task)
        y = _as_numbers(target_like(y, predicted)).reshape(len(predicted), -1)
        predicted = predicted.reshape(y.shape)
        weights = check_weights(sample_weight, len(y))
        scores = [
            r2_score(true[known], guess[known], sample_weight=weights[known])
            for true, guess, known in zip(y.T, predicted.T, ~np.isnan(y.T), strict=True)
            if known.any()
        ]
        return float(np.mean(scores))

    def _encode(self, y: Array, weights: Array, task: Array | None) -> Targets:
        y = _as_numbers(y)
        costs, y = weights[:, None] * ~np.isnan(y), np.nan_to_num(y)
        centre, scale = np.zeros(y.shape[1]), np.ones(y.shape[1])
        if self._preset.adapts_units and (seen := costs.any(axis=0)).any():
            share = costs / np.where(seen, costs.sum(axis=0), 1.0)
            centre = (share * y).sum(axis=0) * self.fit_intercept_
            spread = np.sqrt((share * (y - centre) ** 2).sum(axis=0))
            # A target with one known value, or none, borrows the others' units.
            varies = spread > 1e-13 * np.abs(centre)
            scale = np.where(varies, spread, spread[varies].mean() if varies.any() else 1.0)
            centre[~seen] = centre[seen].mean()
        return Targets((y - centre) / scale * (costs > 0), costs, centre, scale)

    def _loss(self, values: Array, costs: Array, scale: Array) -> BoxLoss:
        squared = self.loss_ != self._plain_loss
        return BoxLoss(values, costs, squared=squared, epsilon=self.epsilon / scale)

    def _review(self, targets: Targets, task: Array | None, scores: Array) -> None:
        spread = targets.values.std(axis=0) * targets.scale
        if (spread > 1e-9 * targets.scale).any() and (scores.std(axis=0) <= 1e-3 * spread).all():
            self._warn_constant()


def _as_numbers(y: Array) -> Array:
    try:
        numbers = np.where(is_unknown(y), np.nan, y).astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers for regression: {error}") from error
    if np.isinf(numbers).any():
        raise ValueError("Input y contains infinity. Mark an unknown target with NaN.")
    return numbers

"""mixed-effects: linear and logistic mixed models from statsmodels."""

import warnings
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import expit
from sklearn.exceptions import ConvergenceWarning

from .._normal import NormalPredictions
from .._tasks import TaskData, TaskRegressor, dense_inputs, require_count, whitener
from ._base import PeerClassifier, Rows


@dataclass(eq=False, repr=False)
class MixedEffectsRegressor(NormalPredictions, TaskRegressor):
    """statsmodels' `MixedLM`, fitted by REML, predicting with each task's own effects.

    Every input has a fixed effect. Each task has a random intercept and `n_slopes` random slopes,
    with a full covariance. An analyst would pick those slopes by hand. Here the first is on the
    pooled least-squares prediction, and each further one is on the input whose slope varies most
    between tasks, by a score statistic on the training residuals.

    Intervals hold the noise and the doubt about the task's effects; the fixed effects are taken as
    known. A new task has the whole variance between tasks.
    """

    n_slopes: int = 2

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None) -> Self:
        from statsmodels.regression.mixed_linear_model import MixedLM
        from statsmodels.tools.sm_exceptions import ModelWarning

        require_count(self, "n_slopes", least=0)
        data = self._read_training(X, y, task)
        if data.n_tasks < 2:
            raise ValueError("A mixed model needs at least two tasks.")
        centre, whiten = data.X[data.rows].mean(axis=0), whitener(data.X[data.rows])
        self.centre_, centred = centre, data.X[data.rows] - centre
        y_mean, y_scale = data.targets.mean(), data.targets.std() or 1.0
        y = (data.targets - y_mean) / y_scale
        pooled = whiten @ ((centred @ whiten).T @ y) / len(y)
        if np.allclose(y, centred @ pooled):  # no noise is left, and the likelihood is unbounded
            self.coef_ = np.tile(pooled * y_scale, (data.n_tasks, 1))
            self.intercept_ = y_mean - self.coef_ @ centre
            self.noise_, self.slopes_ = 0.0, np.zeros((len(centre), 0))
            self.doubts_ = np.zeros((data.n_tasks + 1, 1, 1))
            return self
        slopes = _choose_slopes(data, centred, y, pooled, self.n_slopes)
        ones = np.ones(len(y))
        model = MixedLM(y, np.c_[centred @ whiten, ones], data.tasks, np.c_[centred @ slopes, ones])
        with warnings.catch_warnings():
            # A variance at zero is a fine answer for prediction, yet statsmodels warns of it.
            warnings.simplefilter("ignore", ModelWarning)
            warnings.filterwarnings("ignore", ".*singular")
            result = model.fit(
                method=["bfgs", "cg"], start_params=_start(slopes.shape[1] + 1), gtol=1e-4
            )
        if not result.converged:
            warnings.warn("The mixed model did not converge.", ConvergenceWarning, 2)
        # The best linear predictor, in a form that allows a singular covariance.
        covariance, residual = np.asarray(result.cov_re), y - model.exog @ result.fe_params
        effects = np.empty((data.n_tasks, len(covariance)))
        doubts = np.tile(covariance, (data.n_tasks + 1, 1, 1))
        for m, rows in model.row_indices.items():
            spread = covariance @ model.exog_re[rows].T
            system = spread @ model.exog_re[rows] + result.scale * np.eye(len(covariance))
            effects[m] = np.linalg.solve(system, spread @ residual[rows])
            doubts[m] = result.scale * np.linalg.solve(system, covariance)
        self.noise_, self.doubts_ = result.scale * y_scale**2, doubts * y_scale**2
        self.slopes_ = slopes
        self.coef_ = (whiten @ result.fe_params[:-1] + effects[:, :-1] @ slopes.T) * y_scale
        self.intercept_ = (result.fe_params[-1] + effects[:, -1]) * y_scale
        self.intercept_ += y_mean - self.coef_ @ centre
        return self

    def _moments(self, X: Any, task: ArrayLike | None) -> tuple[NDArray, NDArray]:
        mean, centred = self.predict(X, task), dense_inputs(self, X, reset=False) - self.centre_
        design = np.c_[centred @ self.slopes_, np.ones(len(centred))]
        # A new task has the position -1, where the prior's covariance is.
        doubts = self.doubts_[self._positions(task)]
        pattern = "ni,mij,nj->nm" if task is None else "ni,nij,nj->n"
        return mean, self.noise_ + np.einsum(pattern, design, doubts, design).reshape(mean.shape)


def _start(size: int) -> Any:
    from statsmodels.regression.mixed_linear_model import MixedLMParams

    return MixedLMParams.from_components(fe_params=np.zeros(0), cov_re=0.05 * np.eye(size))


def _choose_slopes(
    data: TaskData, centred: NDArray, y: NDArray, pooled: NDArray, n_slopes: int
) -> NDArray:
    """Inputs × slopes: the directions that get a random slope, whitened."""
    members = [np.flatnonzero(data.tasks == m) for m in range(data.n_tasks)]
    chosen = [pooled] if n_slopes and (centred @ pooled).std() > 1e-8 else []
    while len(chosen) < n_slopes:
        taken = np.column_stack([np.ones(len(y)), *(centred @ slope for slope in chosen)])
        excess, information = np.zeros((2, centred.shape[1]))
        for rows in members:
            # What is left of y and of each input once the task's chosen effects are fitted.
            both = np.c_[y[rows] - centred[rows] @ pooled, centred[rows]]
            both -= taken[rows] @ np.linalg.lstsq(taken[rows], both)[0]
            residual, inputs = both[:, 0], both[:, 1:]
            size = np.sum(inputs**2, axis=0)
            noise = residual @ residual / max(len(rows) - taken.shape[1], 1)
            excess += (residual @ inputs) ** 2 - noise * size
            information += size**2
        usable = np.sqrt(information) > 1e-8 * np.sum(centred**2, axis=0) + 1e-20
        if not usable.any():
            break
        best = np.flatnonzero(usable)[np.argmax(excess[usable] / np.sqrt(information[usable]))]
        chosen.append(np.eye(centred.shape[1])[best])
    slopes = np.reshape(chosen, (len(chosen), centred.shape[1])).T
    # With a full covariance only their span matters, and uncorrelated ones converge better.
    return slopes @ whitener(centred @ slopes)


class MixedEffectsClassifier(PeerClassifier):
    """A logistic mixed model: statsmodels' `BinomialBayesMixedGLM`. `task` is required.

    Each task has a random intercept, and a new task gets none. The slopes are shared. Their prior
    variance is learnt too, so that wide inputs do not overfit: give the inputs a common scale.
    The fit is variational, and predicts from posterior means. Three or more classes are each
    fitted against the rest. There are no parameters.
    """

    _multi_output = False

    def _fit_block(self, rows: Rows, Y: NDArray) -> Any:
        from statsmodels.genmod.bayes_mixed_glm import BinomialBayesMixedGLM

        if self.tasks_ is None:
            raise ValueError("A mixed model needs a task for each row: give task=.")
        effects = sparse.csr_matrix(self._one_hot_tasks(rows))
        variance_of = np.repeat([0, 1], [rows.X.shape[1], len(self.tasks_)])
        model = BinomialBayesMixedGLM(Y[:, 0], np.ones((len(Y), 1)), effects, variance_of)
        # The intercept, two variances and the effects. By default their start is drawn at random.
        size = 3 + len(variance_of)
        with np.errstate(over="ignore"):  # in steps that the line search rejects
            result = model.fit_vb(np.zeros(size), np.full(size, 0.3), "L-BFGS-B")
        return result.fe_mean[0], result.vc_mean

    def _predict_block(self, model: Any, rows: Rows) -> NDArray:
        intercept, effects = model
        return expit(intercept + self._one_hot_tasks(rows) @ effects)

"""Kernel iLSVM for real-valued targets."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from ilsvm._util.arrays import Array, Matrix
from ilsvm.calibration.intervals import ErrorQuantiles
from ilsvm.dual import solve_regression
from ilsvm.kernel.ensemble import Fitted
from ilsvm.kernel.rows import Observations
from ilsvm.kernel.svm import SOLVER, Svm

from .._docstrings import with_shared_docs
from .._mt_regressor import MTILSVMRegressor, _as_numbers
from ._base import KernelLatentSVM
from ._units import Units, without_strays

_TUBE = 0.3  # ε, in deviations of the noise


@with_shared_docs
class KernelILSVMRegressor(RegressorMixin, KernelLatentSVM):
    """A kernel regression whose inputs are selected by an Indian buffet process. It tunes itself.

    Fit it on one target or on a rows × targets matrix. Either may come with a task for each row.
    NaN marks an unknown target. The fitted model holds training rows.

    Parameters
    ----------
    loss : {"squared", "epsilon_insensitive"}, default="squared"
        "epsilon_insensitive" ends with a true SVM in the learned kernel, which takes longer.
    drop_outliers : bool, default=True
        Leave out, with a warning, targets far from all others, such as a 9999 for "missing".
    {kernel parameters}

    Attributes
    ----------
    {kernel attributes}
    units_, error_quantiles_ : object
        The targets' units, and the sizes of the held-out errors. Their parts are internal.

    Examples
    --------
    >>> import numpy as np
    >>> from ilsvm import KernelILSVMRegressor
    >>> rng = np.random.default_rng(0)
    >>> X, site = rng.normal(size=(200, 3)), rng.integers(5, size=200)
    >>> y = np.sin(X[:, 0]) + site / 2 + rng.normal(0, 0.1, 200)
    >>> model = KernelILSVMRegressor(random_state=0).fit(X, y, task=site)
    >>> int(model.feature_relevance_.argmax())
    0
    >>> low, high = model.predict_interval(X[[0, 0]], task=[0, 99])  # a known site and a new one
    >>> bool(np.diff(high - low)[0] > 0)
    True
    """

    _stored = ("units_", "error_quantiles_")
    _svm_loss = "epsilon_insensitive"
    _continuous = True

    def __init__(
        self,
        *,
        loss: str = "squared",
        drop_outliers: bool = True,
        joint: bool = True,
        alpha: float = 1.0,
        truncation: int = 8,
        task_column: int | str | None = None,
        handle_unknown_task: str = "shared",
        max_exact_rows: int = 4000,
        n_landmarks: int = 2000,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.loss = loss
        self.drop_outliers = drop_outliers
        self.joint = joint
        self.alpha = alpha
        self.truncation = truncation
        self.task_column = task_column
        self.handle_unknown_task = handle_unknown_task
        self.max_exact_rows = max_exact_rows
        self.n_landmarks = n_landmarks
        self.n_jobs = n_jobs
        self.random_state = random_state

    def predict(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Predictions in the shape that y had."""
        return self._shaped(self._means(*self._new_rows(X, task)))

    def predict_interval(
        self, X: Any, task: ArrayLike | None = None, coverage: float = 0.9
    ) -> tuple[Array, Array]:
        """The low and high ends of intervals that hold a new target with probability `coverage`.

        They are wider far from the training rows, for a task with few rows, and for a new task.
        """
        X, codes = self._new_rows(X, task)
        sizes = self.error_quantiles_(coverage)
        deviations = np.sqrt(self.ensemble_.variance(X, codes))[:, None]
        means, reach = self._means(X, codes), self.units_.reach(sizes * deviations, codes, coverage)
        return self._shaped(means - reach), self._shaped(means + reach)

    score = MTILSVMRegressor.score

    def _means(self, X: Matrix, task: Array | None) -> Array:
        return self.units_.restore(self.ensemble_.scores(X, task), task)

    def _encode(self, X: Matrix, y: Array, weights: Array, task: Array | None) -> Array:
        Y = _as_numbers(y).reshape(len(y), -1)
        return without_strays(X, Y, weights, task) if self.drop_outliers else Y

    def _standardise(self, Y: Array, weights: Array, task: Array | None) -> Array:
        self.units_ = Units.fit(Y, weights, task, len(self.tasks_))
        return self.units_.standardise(Y, task)

    def _svm(self, data: Observations, Y: Array, deviation: float) -> Svm:
        def solve(F: Matrix, rows: Array, output: int) -> Array:
            # The kernel is in units of the noise, and so are the targets here.
            targets, costs = data.Y[rows, output] / deviation, data.weights[rows, output]
            found = solve_regression(F, targets, 1.0, _TUBE, sample_weight=costs, **SOLVER)
            return deviation * found.weights

        return solve

    def _calibrate(self, fitted: Fitted, Y: Array, standard: Array) -> None:
        assert fitted.variance is not None
        errors = (standard - fitted.held_out) / np.sqrt(fitted.variance)[:, None]
        self.error_quantiles_ = ErrorQuantiles.fit(errors)

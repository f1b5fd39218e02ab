"""Kernel iLSVM for quantities, counts and amounts."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin

from ilsvm._util.arrays import Array
from ilsvm.core.inputs import stack_columns
from ilsvm.kernel.fit import Fitted
from ilsvm.kernel.likelihoods import Bernoulli, Gamma, Gaussian, Likelihood, PerTarget, Poisson
from ilsvm.kernel.observations import Observations
from ilsvm.kernel.problem import Map
from ilsvm.kernel.solvers.svm import Margin, tube
from ilsvm.tabular import Table

from .._checks import check_probabilities, target_array
from .._docstrings import with_shared_docs
from .._numbers import as_numbers, r2_on_known
from .._outliers import without_codes, without_outliers
from ._base import KernelLatentSVM
from ._calibration import calibrate
from ._checks import check_exposure, losses_by_target
from ._threads import threads
from ._validation import regression_scores

_LIKELIHOODS = {
    "squared": Gaussian,
    "epsilon_insensitive": Likelihood,
    "poisson": Poisson,
    "gamma": Gamma,
    "bernoulli": Bernoulli,
}


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class KernelILSVMRegressor(RegressorMixin, KernelLatentSVM):
    """A kernel regression whose inputs are selected by an Indian buffet process. It tunes itself.

    Fit it on one target or on a rows × targets matrix. Either may come with a task for each row.
    NaN marks an unknown target. The fitted model holds training rows.

    Parameters
    ----------
    loss : {"squared", "poisson", "gamma", "bernoulli", "epsilon_insensitive"}, default="squared"
        "poisson" is for counts, which may be overdispersed, "gamma" for positive amounts, and
        "bernoulli" for 0 or 1. A list or a dict gives each target its own, by position or name.
        "epsilon_insensitive" ends with a true SVM in the learned kernel, which takes longer.
    drop_outliers : bool or "auto", default="auto"
        "auto" leaves out, with a warning, only far codes for "missing", such as -999. True leaves
        out every far target that no input explains.
    {kernel parameters}

    Attributes
    ----------
    {kernel attributes}
    losses_ : list of str
        Each target's loss.
    bounds_ : array of shape (2, n_outputs)
        Predictions stay within these: an end of the range at which targets pile up, or infinity.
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

    loss: str | Sequence[str] | Mapping[Any, str] = "squared"
    drop_outliers: bool | str = "auto"

    _stored = ("units_", "error_quantiles_", "bounds_", "losses_")
    _losses = tuple(_LIKELIHOODS)

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        task: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        exposure: ArrayLike | None = None,
    ) -> Self:
        """As the classifier's `fit`. With loss="poisson", a count grows with its `exposure`."""
        return self._fit(X, y, task, sample_weight, groups, exposure)

    def predict(
        self,
        X: Any,
        task: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
        return_std: bool = False,
    ) -> Any:
        """Means in the shape that y had, and with `return_std` the deviations of new targets.

        Counts are for this `exposure`, which is 1 if it is not given.
        """
        with threads(self.n_jobs) as map_:
            found = self._predict(X, task, map_)
            exposures = self._exposures(check_exposure(exposure, len(found.means), self.losses_))
            means = self._shaped(self._means(found.means, found.shares, exposures))
            if not return_std:
                return means
            return means, self._shaped(
                self.error_quantiles_.deviations(found, exposures, self.bounds_, map_)
            )

    def predict_quantiles(
        self,
        X: Any,
        quantiles: ArrayLike,
        task: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
    ) -> Array:
        """Quantiles of a new target: rows × quantiles, or rows × outputs × quantiles."""
        probabilities = check_probabilities("quantiles", quantiles)
        with threads(self.n_jobs) as map_:
            found = self._predict(X, task, map_)
            exposures = self._exposures(check_exposure(exposure, len(found.means), self.losses_))
            values = self.error_quantiles_.quantiles(found, exposures, probabilities, map_)
        return self._shaped(np.clip(values, *self.bounds_[..., None]))

    def predict_interval(
        self,
        X: Any,
        task: ArrayLike | None = None,
        coverage: float = 0.9,
        *,
        exposure: ArrayLike | None = None,
    ) -> tuple[Array, Array]:
        """The low and high ends of intervals that hold a new target with probability `coverage`.

        They are wider where the targets are noisy, far from the training rows, for a small or new
        group, and for a gap in an input that matters.
        """
        (coverage,) = check_probabilities("coverage", coverage)
        ends = self.predict_quantiles(
            X, [0.5 - coverage / 2, 0.5 + coverage / 2], task, exposure=exposure
        )
        return ends[..., 0], ends[..., 1]

    def score(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        task: ArrayLike | None = None,
        *,
        exposure: ArrayLike | None = None,
    ) -> float:
        """R² on the known targets: pooled over rows, and averaged over the columns of a matrix."""
        return r2_on_known(y, self.predict(X, task, exposure=exposure), sample_weight)

    def _family(self, output: int) -> str:
        families = {"poisson": "poisson", "gamma": "gamma", "bernoulli": "binary"}
        return families.get(self.losses_[output], "normal")

    def _name_losses(self, y: Any) -> list[str]:
        names = list(getattr(y, "columns", range(self.n_outputs_)))
        if self.n_outputs_ == 1 and getattr(y, "name", None) is not None:
            names = [y.name]
        allowed = [name for name in _LIKELIHOODS if name != "epsilon_insensitive"]
        self.losses_ = losses_by_target(self.loss, names, allowed)
        return self.losses_

    def _exposures(self, exposure: Array) -> Array:
        """Rows × outputs. Only counts grow with it."""
        return np.where(np.equal(self.losses_, "poisson"), exposure[:, None], 1.0)

    def _means(self, means: Array, shares: dict[str, Array], exposures: Array) -> Array:
        if "bernoulli" in self.losses_:
            means = self.error_quantiles_.means(means, shares)
        return np.clip(means * exposures, *self.bounds_)

    def _encode(self, y: Any, table: Table, weights: Array, exposure: Array) -> Array:
        Y = as_numbers(target_array(y, len(table)))
        exposures, used = self._exposures(exposure), weights[:, None] > 0
        for loss, wrong, needed in (
            ("poisson", Y < 0, "counts of 0 or more"),
            ("poisson", (Y > 0) & (exposures == 0), "an exposure above 0 where y is"),
            ("gamma", Y <= 0, "targets above 0"),
            ("bernoulli", ~np.isnan(Y) & ~np.isin(Y, (0, 1)), "targets of 0 or 1"),
        ):
            if (wrong := wrong & used & np.equal(self.losses_, loss)).any():
                row, output = np.argwhere(wrong)[0]
                place = f"row {row}" + f" of column {output}" * (Y.shape[1] > 1)
                raise ValueError(
                    f'loss="{loss}" needs {needed}, but y is {Y[row, output]:g} in {place}.'
                )
        if set(self.losses_) == {"poisson"} and not (used & (Y > 0)).any():
            raise ValueError('loss="poisson" needs at least one count above 0.')
        if self._has_own_losses and (empty := np.flatnonzero(~(used & (Y == Y)).any(axis=0))).size:
            raise ValueError(f"Column {empty[0]} of y has no known value, so it can have no loss.")
        task = table.codes[:, -1] if self.own_rows_ else None
        if self.drop_outliers == "auto":
            Y = without_codes(Y, weights, task)
        elif self.drop_outliers:
            # A count is judged as it was given, and its exposure may explain it.
            others = np.c_[table.codes, exposure] if np.ptp(exposure) else table.codes
            Y = without_outliers(stack_columns(table.numbers, others), Y, weights, task)
        return Y / np.where(exposures > 0, exposures, np.nan)

    @property
    def _has_own_losses(self) -> bool:
        return self.n_outputs_ > 1 and not isinstance(self.loss, str)

    def _likelihood(self, data: Observations) -> tuple[Likelihood, Margin | None]:
        parts = [_LIKELIHOODS[loss]() for loss in self.losses_]
        margin = tube if self.loss == "epsilon_insensitive" else None
        return PerTarget(parts) if self._has_own_losses else parts[0], margin

    def _calibrate(
        self, data: Observations, fitted: Fitted, map_: Map
    ) -> dict[str, tuple[Array, dict[str, float]]]:
        self.units_ = fitted.working.link
        self.error_quantiles_, coverages = calibrate(data, fitted, self.losses_, map_)
        self.bounds_ = np.array([[-np.inf], [np.inf]]).repeat(data.Y.shape[1], axis=1)
        for output, known in enumerate(data.weights.T > 0):
            values, counts = np.unique(data.Y[known, output], return_counts=True)
            for end in (0, -1) if len(values) and self._family(output) == "normal" else ():
                if counts[end] >= max(5, 3 * np.median(counts), 0.01 * counts.sum()):
                    self.bounds_[end, output] = values[end]
        found = {}
        for name, blend in fitted.blends.items():
            own = blend.split.held_out
            exposures = self._exposures(data.exposure[own])
            means = self._means(blend.held_out, {name: np.ones(len(own))}, exposures)
            scores = regression_scores(data.Y[own] * exposures, means, data.weights[own])
            found[name] = means, scores | coverages[name]
        return found

"""MT-iLSVM for real-valued tasks."""

import warnings
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import ndtri, stdtrit
from sklearn.base import RegressorMixin

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.evidence.noise import moderated_variances
from ilsvm.core.evidence.tasks import TaskEvidence
from ilsvm.core.evidence.wide import held_out_share, is_wide
from ilsvm.core.objective import Objective
from ilsvm.dual.box import BoxLoss
from ilsvm.sampler.losses import Errors, error_quantiles

from .._checks import check_probabilities
from .._docstrings import with_shared_docs
from .._numbers import as_numbers, r2_on_known
from .._outliers import without_codes, without_outliers
from ._base import CONSTANT, Fitted
from ._multitask import MultiTaskLatentSVM, Training, WeightPrior
from ._units import Units, choose_units, column_units, task_units


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class MTILSVMRegressor(RegressorMixin, MultiTaskLatentSVM):
    """Multi-task infinite latent SVM: regressions that share a learned projection of the inputs.

    Fit it on a rows × targets matrix, or on one target per row with each row's task. NaN marks an
    unknown target.

    Parameters
    ----------
    {model parameters}
    loss : {"auto", "squared_epsilon_insensitive", "epsilon_insensitive"}, default="auto"
        "auto" is the squared loss, or the plain one for "gibbs" with an `epsilon`.
    epsilon : float, default=0.0
        Errors up to this size, in the units of y, cost nothing.
    drop_outliers : bool or "auto", default="auto"
        "auto" leaves out, with a warning, only far codes for "missing", such as -999. True leaves
        out every far target that no input explains. For "2011", "auto" is False: all are kept.
    {task parameters}
    {inference parameters}

    Attributes
    ----------
    outliers_ : array of shape (n_outliers, 2)
        The row, and the position in `tasks_`, of each target that was left out.
    cost_factors_ : array of shape (n_tasks,)
        What each task's C was multiplied by. It is 1 unless the tasks' noise differs widely.
    error_variances_, error_freedom_ : arrays
        For `predict_interval`: each task's error variance at the mean input, with its growth for
        each unit of squared distance from there, and the degrees of freedom.
    {task attributes}
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from ilsvm import MTILSVMRegressor
    >>> rng = np.random.default_rng(0)
    >>> X, site = rng.normal(size=(200, 3)), np.arange(200) % 10
    >>> y = 2 * X[:, 0] + site / 3 + rng.normal(0, 0.3, 200)
    >>> model = MTILSVMRegressor(handle_unknown_task="shared", random_state=0).fit(X, y, task=site)
    >>> model.score(X, y, task=site) > 0.9
    True
    >>> low, high = model.predict_interval(np.zeros((2, 3)), task=[4, 99])
    >>> (high - low).round()  # site 99 is new
    array([1., 3.])
    """

    epsilon: float = 0.0
    drop_outliers: bool | str = "auto"

    _stored = ("outliers_", "error_variances_", "error_freedom_")
    _plain_loss = "epsilon_insensitive"
    _unknown = 0.0
    if TYPE_CHECKING:  # as a field, it would be read before the fit
        error_variances_: Array = field(init=False)

    def predict(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Predictions in the shape that y had."""
        return self._scores(X, task)

    def predict_interval(
        self, X: Any, task: ArrayLike | None = None, coverage: float = 0.9
    ) -> tuple[Array, Array]:
        """The ends of an interval around each prediction, meant to hold the new target.

        It allows for Gaussian noise and for what is not known of the weights. So it is wider for a
        task with few rows, for a new task, and for inputs far from the training mean. A sampled
        model takes the quantiles of its draws' predictions, each with an error added.

        Parameters
        ----------
        X : dense or sparse matrix of shape (n_samples, n_features)
        task : array of shape (n_samples,), optional
            Each row's task, if the model was fitted with tasks.
        coverage : float, default=0.9
            The share of new targets that should lie inside.

        Returns
        -------
        low, high : arrays in the shape of `predict`'s
        """
        (coverage,) = check_probabilities("coverage", coverage)
        X, codes = self._new_rows(X, task)
        if self.draws_ is not None:
            low, high = self._quantiles(self.draws_, X, codes, 0.5 + coverage * np.r_[-0.5, 0.5])
            return self._shaped(low), self._shaped(high)
        if not hasattr(self, "error_variances_"):
            raise ValueError(
                "This model was saved by a release of ilsvm that had no intervals. Fit it again."
            )
        tasks = np.arange(len(self.tasks_))[None] if codes is None else codes[:, None]
        constant, growth = self.error_variances_.T
        lengths = self._inputs(X).squared_norms.clip(0)[:, None]
        freedom = np.broadcast_to(self.error_freedom_, len(growth))  # older files hold one
        half = np.sqrt(constant[tasks] + growth[tasks] * lengths)
        half *= stdtrit(freedom, (1 + coverage) / 2)[tasks]
        centre = self._linear_scores(X, codes)
        return self._shaped(centre - half), self._shaped(centre + half)

    def _quantiles(
        self, draws: dict[str, Array], X: Matrix, task: Array | None, levels: Array
    ) -> Array:
        """Levels × rows × outputs."""
        coef, intercept, noise = (np.concatenate(draws[k]) for k in ("coef", "intercept", "noise"))
        # Errors at evenly spread quantiles add less chance than random ones would.
        shares = (np.random.default_rng(0).permutation(len(noise))[:, None] + 0.5) / len(noise)
        squared = self.loss_ != self._plain_loss
        errors = noise * ndtri(shares) if squared else error_quantiles(shares, noise, self.epsilon)
        found = np.empty((len(levels), X.shape[0], len(self.tasks_) if task is None else 1))
        for m in range(len(self.tasks_)) if task is None else np.unique(task):
            rows = np.arange(X.shape[0]) if task is None else np.flatnonzero(task == m)
            for part in np.array_split(rows, 1 + len(rows) // 1000):
                values = self._inputs(X[part]).times(coef[:, m].T) + intercept[:, m] + errors[:, m]
                found[:, part, m if task is None else 0] = np.quantile(values, levels, axis=1)
        return found

    def score(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, task: ArrayLike | None = None
    ) -> float:
        """R² on the known targets: pooled over rows, and averaged over the columns of a matrix."""
        return r2_on_known(y, self.predict(X, task), sample_weight)

    def _numbers(self, X: Matrix, y: Array, weights: Array, task: Array | None) -> Array:
        y, drops = as_numbers(y), self._setting("drop_outliers", self._preset.drop_outliers)
        if drops == "auto":
            kept = without_codes(y, weights, task)
        else:
            kept = without_outliers(X, y, weights, task) if drops else y
        rows, columns = np.nonzero(np.isnan(kept) & ~np.isnan(y))
        self.outliers_ = np.c_[rows, columns if task is None else task[rows]]
        return kept

    def _adapt(self, data: Training) -> tuple[Training, WeightPrior]:
        """Also set `error_variances_`, from the model whose evidence chose the prior."""
        adapts, task, y = self._preset.adapts_units, data.layout.task, data.values
        if task is None:
            units = column_units(y, data.costs, self.fit_intercept_) if adapts else data.units
            data = _in_units(data, units)
            self._errors_of_columns(data)
            return data, self._plain_prior(data)
        evidence = self._evidence(data, data.costs, task)
        choices = task_units(y, data.costs, task, len(self.tasks_), self.fit_intercept_)
        units, variances = choose_units(
            evidence, y, data.costs, task, choices if adapts else iter([data.units])
        )
        data = _in_units(data, units)
        noise = np.c_[1 / units.precision, np.zeros(len(self.tasks_))]
        doubts = evidence.doubts(variances, data.total(data.costs) * units.precision)
        squares = variances.noise * units.scale[:, None] ** 2
        # A new task could have any of the others' units.
        new = np.mean(squares * (noise + doubts[-1]), axis=0) + np.r_[units.centre.var(), 0.0]
        self.error_variances_ = np.vstack([squares * (noise + doubts[:-1]), new])
        self.error_freedom_ = np.full(len(doubts), max(data.costs.sum() - 2, 1.0))
        data = replace(data, noise=squares[:, 0] / units.precision)
        return data, self._task_prior(data, variances) if adapts else self._plain_prior(data)

    def _errors_of_columns(self, data: Training) -> None:
        counts, rows = data.total(data.costs), []
        evidence: TaskEvidence | None = None
        for index, (y, costs) in enumerate(zip(data.values, data.costs, strict=True)):
            if counts[index] < 3:  # too few to tell noise from signal: all of its unit is error
                rows.append([1.0, 0.0])
                continue
            if not (evidence and counts[index - 1] >= 3 and (costs == data.costs[index - 1]).all()):
                evidence = self._evidence(data, costs, None)
            variances = evidence.fit(y)
            doubts = evidence.doubts(variances, counts[index : index + 1])[0]
            rows.append(variances.noise * (np.r_[1.0, 0.0] + doubts))
        self.error_variances_ = np.array(rows) * data.units.scale[:, None] ** 2
        self.error_freedom_ = np.maximum(counts - 2, 1.0)

    def _of_new_task(self) -> Fitted:
        errors = {name: getattr(self, name)[-1] for name in ("error_variances_", "error_freedom_")}
        return super()._of_new_task() | errors

    def _loss(self, data: Training, costs: Array) -> BoxLoss:
        epsilon = self.epsilon / data.spread(data.units.scale)
        return BoxLoss(data.values, costs, squared=self.loss_ != self._plain_loss, epsilon=epsilon)

    def _sampled_loss(self, data: Training) -> Errors:
        if self.epsilon and self.loss == "auto":
            self.loss_ = self._plain_loss
        if self.epsilon and self.loss_ != self._plain_loss:
            raise ValueError("With inference='gibbs', epsilon needs loss='epsilon_insensitive'.")
        self.C_, units = float(self.C), data.units
        sizes, tubes = (data.spread(a) for a in (units.precision**-0.5, self.epsilon / units.scale))
        targets, weights = np.atleast_2d(data.values, self.C_ * data.costs)
        return Errors(targets, weights, sizes, tubes, self.loss_ != self._plain_loss)

    def _held_out_share(self, objective: Objective, data: Training, costs: Array) -> float:
        if not is_wide(costs, data.inputs.shape[1]):
            return 1.0
        share, errors = held_out_share(objective, self.joint, data.values, costs)
        errors = errors * data.spread(data.units.scale)
        self._widen_intervals(data, errors, data.inputs.squared_norms)
        return share

    def _widen_intervals(self, data: Training, errors: Array, lengths: Array | float = 0.0) -> None:
        """They come from a model of their own, which may expect smaller errors than these.

        `lengths` holds ‖x‖² for rows that were held out.
        """
        constant, growth = map(data.spread, self.error_variances_[: len(self.tasks_)].T)
        ratios = errors**2 / np.maximum(constant + growth * lengths, 1e-300)
        excess = np.sum(data.costs * ratios, axis=-1) / np.maximum(data.costs.sum(axis=-1), 1e-300)
        self.error_variances_ *= np.reshape(np.maximum(excess, 1.0), (-1, 1))

    def _moderate_intervals(self, data: Training, noise: Array, errors: Array) -> None:
        """Give each task its own size of noise, as far as its training errors tell it."""
        constant, growth = map(data.spread, self.error_variances_[:-1].T)
        # A fitted row's error is as much smaller than the noise as a new row's is larger.
        left = data.spread(noise) / (constant + growth * data.inputs.squared_norms.clip(0))
        squares, freedom = data.total(data.costs * errors**2), data.total(data.costs * left)
        if np.count_nonzero(squares) < 2:
            return
        variances, self.error_freedom_[:-1] = moderated_variances(squares, freedom)
        excess = np.sum(squares / noise) / freedom.sum()  # what all share is already allowed for
        self.error_variances_[:-1] *= (variances / noise / excess)[:, None]
        self.error_freedom_ = self.error_freedom_.clip(1.0)

    def _review(self, data: Training, scores: Array) -> None:
        scale = data.spread(data.units.scale)
        y = data.spread(data.units.centre) + scale * data.values
        self._widen_intervals(data, y - scores)
        if data.noise is not None and self._preset.adapts_units:
            self._moderate_intervals(data, data.noise, y - scores)
        varies = data.values.std(axis=-1) > 1e-9
        if varies.any() and (scores.std(axis=-1) <= 1e-3 * y.std(axis=-1)).all():
            warnings.warn(CONSTANT, stacklevel=3)


def _in_units(data: Training, units: Units) -> Training:
    values = (data.values - data.spread(units.centre)) / data.spread(units.scale)
    return replace(data, values=values * (data.costs > 0), units=units)

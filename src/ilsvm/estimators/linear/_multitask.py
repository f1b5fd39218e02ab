"""MT-iLSVM: what its classifier and its regressor share."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.evidence.ridge import evidence_cost
from ilsvm.core.evidence.tasks import TaskEvidence, TaskVariances
from ilsvm.core.families import Free
from ilsvm.core.inputs import ScaledInputs
from ilsvm.core.margin import ProjectionMargin, TaskLayout
from ilsvm.core.objective import Objective
from ilsvm.core.projection import SharedProjection
from ilsvm.dual.box import BoxLoss
from ilsvm.dual.design import in_task_columns
from ilsvm.sampler.chains import check_size
from ilsvm.sampler.losses import Loss
from ilsvm.sampler.projection import ProjectionChain, ProjectionModel, fine_scale

from .._base import one_blas_thread
from .._checks import target_array
from .._tasks import TaskRows
from ._base import BY_DRAW, Fitted, LatentSVM
from ._coefficients import describe_draw, describe_state, linear_model, put_in_units
from ._columns import PerColumn
from ._presets import PROJECTION_PRESETS, ProjectionPreset
from ._rows import Rows
from ._units import Units

# Beyond this ratio of the shared slopes' variance to a task's, the solves lose their digits.
_MAX_SHARED_VARIANCE = 1e5


@dataclass(frozen=True)
class Training:
    """The training data in the order of the SVMs' scores.

    `values` and `costs` are tasks × rows or, with `layout.task`, one number per row.
    """

    inputs: ScaledInputs
    variance: float  # of the inputs, on average
    weights: Array  # each row's, in the likelihood
    layout: TaskLayout
    values: Array
    costs: Array  # each entry's share of C; zero where the target is unknown
    units: Units
    noise: Array | None = None  # each regression task's variance, if it has its own rows

    @property
    def unit(self) -> float:
        """Brings the inputs' mean squared length to 1."""
        return (self.inputs.shape[1] * self.variance) ** -0.5

    def spread(self, by_task: Array) -> Array:
        """Broadcast one number per task against `values`."""
        return by_task[:, None] if self.layout.task is None else by_task[self.layout.task]

    def total(self, entries: Array) -> Array:
        """Sum an array like `values` within each task."""
        task, n_tasks = self.layout.task, self.layout.n_tasks
        return entries.sum(axis=1) if task is None else np.bincount(task, entries, n_tasks)


@dataclass(frozen=True)
class WeightPrior:
    """The prior of the SVMs' weights, as the margin term takes it."""

    cost: float  # the unit of C
    constant: float  # the intercept's feature
    layout: TaskLayout


@dataclass(kw_only=True, repr=False, eq=False)
class MultiTaskLatentSVM(TaskRows, LatentSVM, ABC):
    shared_mean: bool | str = "auto"
    task_column: int | str | None = None
    handle_unknown_task: str = "error"

    _stored: ClassVar[tuple[str, ...]] = (
        *("own_rows_", "target_matrix_", "tasks_", "shared_mean_"),
        *("coef_", "shared_coef_", "shared_intercept_", "lone_tasks_"),
    )
    _unknown: ClassVar[float]  # stands in `Training.values` for an unknown target
    _estimates_weights = True
    lone_tasks_: tuple[int, ...] = field(default=(), init=False)
    coef_, shared_coef_ = PerColumn(), PerColumn()
    if TYPE_CHECKING:  # as a field, it would be read before the fit
        intercept_: Array = field(init=False)

    @property
    def _preset(self) -> ProjectionPreset:
        return PROJECTION_PRESETS[self.inference]

    @abstractmethod
    def _numbers(self, X: Matrix, y: Array, weights: Array, task: Array | None) -> Array:
        """`y`, which is rows × columns, as floats with NaN for what is unknown or left out."""

    def _costs(self, y: Array, weights: Array, task: Array | None) -> Array:
        return weights[:, None] * ~np.isnan(y)

    @abstractmethod
    def _adapt(self, data: Training) -> tuple[Training, WeightPrior]:
        """The targets in the SVMs' units, and the prior that suits them."""

    @abstractmethod
    def _loss(self, data: Training, costs: Array) -> BoxLoss: ...

    @abstractmethod
    def _sampled_loss(self, data: Training) -> Loss:
        """A fresh loss for one chain. Also set `C_`."""

    @abstractmethod
    def _review(self, data: Training, scores: Array) -> None:
        """Finish the fit, given the training rows' scores in the shape of `data.values`."""

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        task: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        X_unlabeled: Any = None,
        row_data: ArrayLike | None = None,
    ) -> Self:
        """Fit the shared projection and every task's weights.

        Parameters
        ----------
        X : dense or sparse matrix of shape (n_samples, n_features)
        y : array of shape (n_samples, n_tasks) or (n_samples,)
            A column per task, or one target per row. NaN means unknown.
        task : array of shape (n_samples,)
            Each row's task, when tasks have their own rows.
        sample_weight : array of shape (n_samples,)
            Scales a row's C and its likelihood.
        X_unlabeled : matrix with the columns of X
            More inputs for the likelihood, as the paper uses its test rows.
        row_data : array with an entry or a row for each row of X, and then of X_unlabeled
            Handed to `constraints` and `likelihood`. Cross-validation splits it as it does X.
        """
        earlier = self._begin_fit()
        X, names = self._inputs_and_task(X, task, reset=True)
        y = target_array(y, X.shape[0])
        weights = self._sample_weights(sample_weight, X.shape[0])
        codes, y = self._fit_tasks(names, y), y.reshape(len(y), -1)
        if self.own_rows_ and y.shape[1] > 1:
            raise ValueError("With a task for each row, y must have one column, not a matrix.")
        self.lone_tasks_ = () if codes is None else _lone(codes, weights)
        given = Rows(X, self._numbers(X, y, weights, codes), weights, codes)
        own = (given.merged() if self._preset.merge_repeats else given).by_task()
        rows = own.with_unlabeled(unlabeled := self._unlabeled(X_unlabeled, given))

        with one_blas_thread():
            data, prior = self._adapt(self._training(rows, len(own.y)))
            if self._samples:
                self._sample(data)
            else:
                objective, tight_weight = self._objective(data, prior)
                if self._has_terms:
                    given = given.with_unlabeled(unlabeled)
                    objective = self._with_task_terms(objective, given, row_data, data, prior)
                describe = partial(
                    describe_state, data.units, self._narrow.centre_, self._narrow.scale_
                )
                starts = [Free().nearest(m.components_.T) for m in self._with_my_columns(earlier)]
                self._fit_members(objective, objective.gap, describe, starts, tight_weight)
        for name in ("coef_", "intercept_", "shared_coef_", "shared_intercept_"):
            setattr(self, name, np.mean([vars(m)[name] for m in self.estimators_], axis=0))
        if (empty := data.total(data.costs) == 0).any() and not self.shared_mean_:
            warnings.warn(
                f"Tasks {self.tasks_[empty].tolist()} have no known target, and are predicted by "
                "a constant. shared_mean=True would let them borrow from the others.",
                stacklevel=2,
            )
        scores = self._linear_scores(rows.X, data.layout.task)
        self._review(data, scores.T.reshape(data.values.shape))
        return self

    def transform(self, X: Any) -> Array:
        """The latent features ψᵀx, which all tasks share."""
        check_is_fitted(self)
        return self._inputs(self._features_of(X)).times(self._narrow.components_.T)

    def _scores(self, X: Any, task: ArrayLike | None) -> Array:
        """Scores in the shape that y had."""
        return self._shaped(self._linear_scores(*self._new_rows(X, task)))

    def _linear_scores(self, X: Matrix, task: Array | None) -> Array:
        X, own = self._used(X), self._narrow
        if task is None:
            return X @ own.coef_.T + self.intercept_
        coef = np.vstack([own.coef_, own.shared_coef_])
        intercept = np.append(self.intercept_, self.shared_intercept_)
        return (in_task_columns(X, task, len(coef)) @ coef.ravel() + intercept[task])[:, None]

    def _features_of(self, X: Any) -> Matrix:
        return self._inputs_and_task(X, None, reset=False)[0]

    def _with_task_terms(
        self, objective: Objective, given: Rows, row_data: Any, data: Training, prior: WeightPrior
    ) -> Objective:
        if is_classifier(self):  # terms see labels as 0 and 1
            given = replace(given, y=np.maximum(given.y, 0.0))
        positions = self._used(np.arange(given.X.shape[1])[None])[0]
        unit = self.margin_weight_ * prior.cost * float(data.costs.sum())
        return self._with_terms(objective, given, row_data, positions, unit)

    def _training(self, rows: Rows, n_given: int) -> Training:
        """With the targets still in the user's units. After `n_given` rows come the unlabelled."""
        preset, n_tasks, weights = self._preset, len(self.tasks_), rows.weights
        # Unlabelled rows join the last task, so the tasks stay sorted.
        task = None if rows.task is None else np.maximum.accumulate(rows.task)
        if not (costs := self._costs(rows.y, weights, task)).any():
            raise ValueError("y has no known target with a weight above zero.")
        # Tasks that all see most rows gain nothing from a shared mean, which couples their solves.
        seen = np.average(costs[:n_given] > 0, axis=0, weights=weights[:n_given]).min()
        scarce = preset.share_mean and (task is not None or seen < 0.5)
        self.shared_mean_ = bool(self._setting("shared_mean", scarce) and n_tasks > 1)
        shared = preset.shared_variance * self.shared_mean_
        layout = TaskLayout(n_tasks, task, shared, effective_n_jobs(self.n_jobs))
        inputs, variance = self._fit_scaling(rows, self.fit_intercept_ and preset.adapts_units)
        values, costs = (
            np.ascontiguousarray(a.T if task is None else a[:, 0])
            for a in (np.where(np.isnan(rows.y), self._unknown, rows.y), costs)
        )
        return Training(inputs, variance, weights, layout, values, costs, Units.plain(n_tasks))

    @property
    def _cost_share(self) -> float:
        """The unit of C over the cost of the ridge model that the evidence chose."""
        preset = self._preset
        return preset.joint_cost if self.joint or self.include_inputs else preset.decoupled_cost

    def _evidence(self, data: Training, costs: Array, task: Array | None) -> TaskEvidence:
        """For tasks with their own rows or, without `task`, for one target."""
        shared = self.shared_mean_ and task is not None
        task = np.zeros(len(costs), dtype=int) if task is None else task
        return TaskEvidence(data.inputs, data.unit, costs, task, shared, self.fit_intercept_)

    def _plain_prior(self, data: Training, least_cost: float = 0.0) -> WeightPrior:
        """One variance for all slopes. The intercepts of a matrix's tasks are nearly free."""
        own_rows = data.layout.task is not None
        constant = self.fit_intercept_ * (1.0 if own_rows else self._preset.constant)
        if not self._preset.adapts_units:
            return WeightPrior(1.0, constant, data.layout)
        design = data.layout.design(data.inputs.with_constant(data.unit, constant))
        cost = self._cost_share * evidence_cost(design, data.values, data.costs)
        return WeightPrior(max(cost, least_cost), constant, data.layout)

    def _task_prior(self, data: Training, variances: TaskVariances) -> WeightPrior:
        """Under squared slack, a weight on a feature f has a prior variance of 2Cf² noises."""
        slopes = max(variances.task_slopes, variances.shared_slopes / _MAX_SHARED_VARIANCE)
        cost, layout = self._cost_share * slopes / 2, data.layout
        if self.shared_mean_:
            layout = replace(
                layout,
                shared_variance=variances.shared_slopes / slopes,
                shared_intercept=variances.shared_intercept / variances.task_intercepts,
            )
        constant = self.fit_intercept_ * (variances.task_intercepts / (2 * cost)) ** 0.5
        return WeightPrior(cost, constant, layout)

    def _objective(self, data: Training, prior: WeightPrior) -> tuple[Objective, float | None]:
        """Also the c to use if the truncation binds."""
        preset, n_tasks = self._preset, len(self.tasks_)
        # The paper has β = c = 1, and its likelihood counts a row once for each of its tasks.
        weights, unit = data.weights * (1 if self.own_rows_ else n_tasks), 1.0
        beta, weight, tight_weight = 1.0, 1.0, None
        if preset.adapts_units:
            weights, unit, beta = data.weights, data.unit, self._likelihood_weight(data)
        if preset.adapts_units and self.margin_weight == "auto":
            weight = _margin_weight(preset.margin_nats, prior.cost * data.costs.sum(), n_tasks)
            weight *= preset.own_rows_margin if self.own_rows_ else 1.0
            # The likelihood pulls harder on wide inputs and on a tight budget of features.
            width = max(1.0, data.inputs.shape[1] / 300)
            weight, tight_weight = weight * width, weight * max(width, 30 / self.truncation)
        self.C_, self.cost_factors_ = self.C * prior.cost, data.units.precision
        self.likelihood_weight_ = self._setting("likelihood_weight", beta)
        self.margin_weight_ = self._setting("margin_weight", weight)

        costs = data.costs * data.spread(self.cost_factors_)
        loss = self._loss(data, self.C_ * costs)
        # A smooth loss leaves OSQP nothing to do, and results should record what ran.
        self.solver_ = self._setting("solver", "newton" if loss.smooth else "osqp")
        margin = ProjectionMargin(
            inputs=data.inputs,
            loss=loss,
            weight=self.margin_weight_,
            solver=self.solver_,
            latent_scale=unit,
            input_scale=unit * self.include_inputs,
            constant=prior.constant,
            layout=prior.layout,
        )
        weights, variances = self.likelihood_weight_ * weights, self._variances(data.variance)
        latent = SharedProjection(data.inputs, weights, variances, preset.pooled_spread)
        objective = Objective(latent, margin, Free(), self.alpha, 1e-5 if loss.smooth else 1e-4)
        if preset.adapts_units:
            self.C_ *= self._held_out_share(objective, data, prior.cost * costs)
            margin = replace(margin, loss=self._loss(data, self.C_ * costs))
        return replace(objective, margin=margin), tight_weight

    def _likelihood_weight(self, data: Training) -> float:
        examples = self._preset.joint_examples if self.joint else self._preset.decoupled_examples
        return examples / data.weights.sum()

    def _held_out_share(self, objective: Objective, data: Training, costs: Array) -> float:
        """What multiplies the unit of C, judged by fits of this objective."""
        return 1.0

    def _sample(self, data: Training) -> None:
        (n_rows, width), units = data.inputs.shape, data.units
        check_size(width * (n_rows + len(self.tasks_) * (4 * width + self.n_chains * self.n_draws)))
        self.likelihood_weight_ = self._setting("likelihood_weight", self._likelihood_weight(data))
        self.cost_factors_ = units.precision
        model = ProjectionModel(
            X=np.c_[data.inputs.dense(), np.ones(n_rows)],
            task=data.layout.task,
            n_tasks=len(self.tasks_),
            unit=data.unit,
            weights=self.likelihood_weight_ * data.weights,
            variances=self._variances(data.variance),
            alpha=self.alpha,
            joint=self.joint,
            include_inputs=self.include_inputs,
            fit_intercept=self.fit_intercept_,
            shared_mean=self.shared_mean_,
        )
        spare, *generators = self._generators()
        # Tasks that borrow from each other have too few rows to hold Z in one mode.
        borrows = self.own_rows_ or self.shared_mean_
        if not isinstance(self.margin_weight, str):
            model = replace(model, weight_scale=self.margin_weight**-0.5)
        elif self.margin_weight == "auto" and self.joint and not borrows:
            model = replace(model, weight_scale=fine_scale(model, self._sampled_loss(data), spare))
        starts = np.geomspace(100, 4, self.n_chains).astype(int)
        pairs = zip(starts, generators, strict=True)
        chains = [ProjectionChain(model, self._sampled_loss(data), K, rng) for K, rng in pairs]
        run = self._run(chains)
        put_in_units(run.draws, units)
        self.margin_weight_ = float(1 / run.draws["weight_variance"].mean())
        centre, scale = self._narrow.centre_, self._narrow.scale_
        fits = []
        for chain, snapshots in enumerate(run.snapshots):
            coef = run.draws["coef"][chain, :, :-1].mean(axis=0, dtype=float) / scale
            intercept = run.draws["intercept"][chain, :, :-1].mean(axis=0) - coef @ centre
            fits.append(describe_draw(snapshots[-1], units) | linear_model(coef, intercept))
        self._adopt_chains(run, fits)

    def _posterior_arrays(self, draws: dict[str, Array]) -> tuple[dict[str, Any], dict[str, Any]]:
        coef = draws["coef"][:, :, :-1] / self._narrow.scale_
        by_task = (*BY_DRAW, "task")
        arrays: dict[str, Any] = {
            "coef": ((*by_task, "input"), coef),
            "intercept": (by_task, draws["intercept"][..., :-1] - coef @ self._narrow.centre_),
        }
        if "noise" in draws:
            arrays["noise"] = (by_task, draws["noise"][..., :-1])
        inputs = self._used(self._column_names[None, self._input_columns])[0]
        return arrays, {"task": self.tasks_, "input": inputs}

    def _without_rows(self) -> Self:
        """A task of one row loses its name, and its weights, which point along that row."""
        saved = super()._without_rows()
        if not (lone := list(self.lone_tasks_)):
            return saved
        if self.estimators_ and self.handle_unknown_task != "shared":
            warnings.warn(
                f"The file does not name the {len(lone)} task(s) with only one row. So the saved "
                "model predicts every task that it does not know from the mean of the tasks. To "
                "save the exact model, use `keep_rows`.",
                stacklevel=2,
            )
        saved.handle_unknown_task, saved.lone_tasks_ = "shared", ()
        saved.tasks_ = self.tasks_.astype(object)
        saved.tasks_[lone] = [f"(withheld {code})" for code in lone]
        held = saved.__dict__
        for name, new in self._of_new_task().items():
            held[name] = held[name].copy()
            held[name][lone] = new
        if self.draws_ is not None:  # their last task is a new one
            tasks = np.arange(len(self.tasks_) + 1)
            tasks[lone] = -1
            saved.draws_ = self.draws_ | {
                name: self.draws_[name][:, :, tasks]
                for name in self.draws_.keys() & {"coef", "intercept", "noise"}
            }
        return saved

    def _of_new_task(self) -> Fitted:
        """A new task's entry in each attribute that has one for each task."""
        return {
            "coef_": self._narrow.shared_coef_,
            "intercept_": self._narrow.shared_intercept_,
            "latent_coef_": self._narrow.latent_coef_.mean(axis=0),
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _lone(task: Array, weights: Array) -> tuple[int, ...]:
    return tuple(np.flatnonzero(np.bincount(task, weights > 0) < 2).tolist())


def _margin_weight(nats: float, total_cost: float, n_tasks: int) -> float:
    """The c at which the loss keeps up with the likelihood, which weighs the same on any data."""
    # Every task gains from a longer ψ, which acts as a larger C. Many would stretch it and overfit.
    nats *= min(1.0, 200 / n_tasks) ** 0.5
    return float(np.clip(nats / total_cost, min(10.0, 300 / n_tasks), 100.0))

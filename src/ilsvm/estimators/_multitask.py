"""MT-iLSVM: what its classifier and its regressor share."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.evidence import TaskEvidence, TaskVariances, evidence_cost
from ilsvm.core.families import Free
from ilsvm.core.inputs import ScaledInputs, stack_rows
from ilsvm.core.margin import MarginSettings, ProjectionMargin, TaskLayout
from ilsvm.core.objective import Objective, State
from ilsvm.core.projection import SharedProjection
from ilsvm.core.terms.data import TrainingData
from ilsvm.dual.box import BoxLoss
from ilsvm.dual.design import in_task_columns
from ilsvm.sampler.chains import check_size
from ilsvm.sampler.losses import Loss
from ilsvm.sampler.projection import ProjectionChain, ProjectionDraw, ProjectionModel, fine_scale

from ._base import BY_DRAW, Fitted, LatentSVM, one_blas_thread
from ._checks import distinct, target_array
from ._compact import PerColumn, merge_repeats
from ._targets import Units
from ._tasks import TaskRows

# Beyond this ratio of the shared slopes' variance to a task's, the solves lose their digits.
_MAX_SHARED_VARIANCE = 1e5


@dataclass(frozen=True)
class Training:
    """The training data in the order of the SVMs' scores.

    `values` and `costs` are tasks × rows or, with `layout.task`, one number per row.
    """

    inputs: ScaledInputs
    unit: float  # brings the inputs' mean squared length to 1
    layout: TaskLayout
    values: Array
    costs: Array  # each entry's share of C; zero where the target is unknown
    units: Units

    def spread(self, by_task: Array) -> Array:
        """Broadcast one number per task against `values`."""
        return by_task[:, None] if self.layout.task is None else by_task[self.layout.task]

    def total(self, entries: Array) -> Array:
        """Sum an array like `values` within each task."""
        task = self.layout.task
        return (
            entries.sum(axis=1) if task is None else np.bincount(task, entries, self.layout.n_tasks)
        )


@dataclass(frozen=True)
class WeightPrior:
    """The prior of the SVMs' weights, as the margin term takes it."""

    cost: float  # the unit of C
    constant: float  # the intercept's feature
    layout: TaskLayout


class MultiTaskLatentSVM(TaskRows, LatentSVM, ABC):
    _stored: tuple[str, ...] = (
        *("own_rows_", "target_matrix_", "tasks_", "shared_mean_"),
        *("coef_", "shared_coef_", "shared_intercept_"),
    )
    _unknown: float  # stands in `Training.values` for an unknown target
    _estimates_weights = True
    coef_, shared_coef_ = PerColumn(), PerColumn()
    intercept_: Array

    @abstractmethod
    def _numbers(self, y: Array) -> Array:
        """`y`, which is rows × columns, as floats with NaN for unknown."""

    def _usable(self, X: Matrix, y: Array, weights: Array, task: Array | None) -> Array:
        """`y` with NaN for the targets that the fit should leave out."""
        return y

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
        self.own_rows_, self.target_matrix_ = names is not None, y.ndim == 2
        y = y.reshape(len(y), -1)
        if names is None:
            self.tasks_, codes = np.arange(y.shape[1]), None
        elif y.shape[1] > 1:
            raise ValueError("With a task for each row, y must have one column, not a matrix.")
        else:
            self.tasks_, codes = distinct("task", names)
        y, rows = self._usable(X, self._numbers(y), weights, codes), np.arange(len(y))
        unlabeled = None if X_unlabeled is None else self._unlabeled(X_unlabeled)
        given = (X, y, weights, codes, unlabeled)
        if self._preset.merge_repeats:
            rows, weights = merge_repeats(X, y if codes is None else np.c_[y, codes], weights)
        if codes is not None:
            order = np.argsort(codes[rows], kind="stable")
            rows, weights, codes = rows[order], weights[order], codes[rows[order]]
        if not np.array_equal(rows, np.arange(len(y))):
            X, y = X[rows], y[rows]
        X, y, weights, codes = _with_unlabeled(X, y, weights, codes, unlabeled)

        with one_blas_thread():
            data, variance = self._training(X, y, weights, codes, len(rows))
            data, prior = self._adapt(data)
            if self._samples:
                self._sample(data, weights, variance)
            else:
                objective, margin, tight_weight = self._objective(data, prior, weights, variance)
            if self._has_terms:
                unit = self.margin_weight_ * prior.cost * float(data.costs.sum())
                columns = self.used_columns_
                positions = np.arange(X.shape[1]) if columns is None else columns
                shown = self._shown(*given, unit)
                objective = self._with_terms(objective, shown, positions, row_data)
        if not self._samples:
            own, preset = self._narrow, self._preset.multitask
            describe = partial(_describe, margin, data.units, own.centre_, own.scale_)
            nearest = objective.family.nearest
            starts = [nearest(m.components_.T) for m in self._with_my_columns(earlier)]
            self._fit_members(preset, objective, objective.gap, describe, starts, tight_weight)
        for name in ("coef_", "intercept_", "shared_coef_", "shared_intercept_"):
            setattr(self, name, np.mean([vars(m)[name] for m in self.estimators_], axis=0))
        self._warn_of_empty_tasks(data)
        self._review(data, self._linear_scores(X, codes).T.reshape(data.values.shape))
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

    def _shown(
        self,
        X: Matrix,
        y: Array,
        weights: Array,
        task: Array | None,
        unlabeled: Matrix | None,
        unit: float,
    ) -> TrainingData:
        """The data for the user's terms, with no row merged or moved."""
        count = len(y)
        X, y, weights, task = _with_unlabeled(X, y, weights, task, unlabeled)
        return TrainingData(
            X=X,
            y=np.maximum(y, 0.0) if is_classifier(self) else y,
            task=None if task is None else np.where(np.arange(len(y)) < count, task, -1),
            sample_weight=weights,
            centre=self.centre_,
            scale=self.scale_,
            projection=True,
            unit=unit,
        )

    def _training(
        self, X: Matrix, y: Array, weights: Array, task: Array | None, n_given: int
    ) -> tuple[Training, float]:
        """The data with their targets still in the user's units, and the inputs' mean variance."""
        preset, n_tasks, costs = self._preset, len(self.tasks_), self._costs(y, weights, task)
        if not costs.any():
            raise ValueError("y has no known target with a weight above zero.")
        # Tasks that all see most rows gain nothing from a shared mean, which couples their solves.
        given = slice(n_given)
        seen = np.average(costs[given] > 0, axis=0, weights=weights[given]).min()
        scarce = preset.multitask.share_mean and (task is not None or seen < 0.5)
        self.shared_mean_ = bool(self._setting("shared_mean", scarce) and n_tasks > 1)
        shared = preset.multitask.shared_variance * self.shared_mean_
        layout = TaskLayout(n_tasks, task, shared, effective_n_jobs(self.n_jobs))
        inputs, variance = self._fit_scaling(
            X, weights, self.fit_intercept_ and preset.adapts_units
        )
        values, costs = (
            np.ascontiguousarray(a.T if task is None else a[:, 0])
            for a in (np.where(np.isnan(y), self._unknown, y), costs)
        )
        unit = (inputs.shape[1] * variance) ** -0.5
        return Training(inputs, unit, layout, values, costs, Units.plain(n_tasks)), variance

    @property
    def _cost_share(self) -> float:
        """The unit of C over the cost of the ridge model that the evidence chose."""
        preset = self._preset.multitask
        share = preset.joint_cost if self.joint or self.include_inputs else preset.decoupled_cost
        return share or 1.0

    def _evidence(self, data: Training, costs: Array, task: Array | None) -> TaskEvidence:
        """For tasks with their own rows or, without `task`, for one target."""
        shared = self.shared_mean_ and task is not None
        task = np.zeros(len(costs), dtype=int) if task is None else task
        return TaskEvidence(data.inputs, data.unit, costs, task, shared, self.fit_intercept_)

    def _plain_prior(self, data: Training, least_cost: float = 0.0) -> WeightPrior:
        """One variance for all slopes. The intercepts of a matrix's tasks are nearly free."""
        own_rows = data.layout.task is not None
        constant = self.fit_intercept_ * (1.0 if own_rows else self._preset.multitask.constant)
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

    def _objective(
        self, data: Training, prior: WeightPrior, weights: Array, variance: float
    ) -> tuple[Objective, ProjectionMargin, float | None]:
        """Also the c to use if the truncation binds."""
        preset, inputs, n_tasks = self._preset.multitask, data.inputs, len(self.tasks_)
        if preset.count_rows_per_task and data.layout.task is None:
            weights = weights * n_tasks
        examples = preset.joint_examples if self.joint else preset.decoupled_examples
        beta = examples / weights.sum() if examples else 1.0
        weight, tight_weight = 1.0, None
        if preset.margin_nats and self.margin_weight == "auto":
            weight = _margin_weight(preset.margin_nats, prior.cost * data.costs.sum(), n_tasks)
            weight *= preset.own_rows_margin if self.own_rows_ else 1.0
            # The likelihood pulls harder on wide inputs and on a tight budget of features.
            width = max(1.0, inputs.shape[1] / 300)
            weight, tight_weight = weight * width, weight * max(width, 30 / self.truncation)
        self.C_, self.cost_factors_ = self.C * prior.cost, data.units.precision
        self.likelihood_weight_ = self._setting("likelihood_weight", beta)
        self.margin_weight_ = self._setting("margin_weight", weight)

        costs = data.costs * data.spread(self.cost_factors_)
        loss = self._loss(data, self.C_ * costs)
        unit = data.unit if self._preset.adapts_units else 1.0
        gap = 1e-5 if loss.smooth else 1e-4
        # A smooth loss leaves OSQP nothing to do, and results should record what ran.
        solver = self.solver_ = self._setting("solver", "newton" if loss.smooth else "osqp")
        settings = MarginSettings(
            self.margin_weight_, solver, unit, unit * self.include_inputs, prior.constant
        )
        margin = ProjectionMargin(inputs, loss, settings, prior.layout)
        variances = self._variances(variance, preset)
        latent = SharedProjection(
            inputs, self.likelihood_weight_ * weights, variances, preset.pooled_spread
        )
        objective = Objective(latent, margin, Free(), self.alpha, gap)
        if self._preset.adapts_units:
            self.C_ *= self._held_out_share(objective, data, prior.cost * costs)
            margin = margin.with_loss(self._loss(data, self.C_ * costs))
        return replace(objective, margin=margin), margin, tight_weight

    def _held_out_share(self, objective: Objective, data: Training, costs: Array) -> float:
        """What multiplies the unit of C, judged by fits of this objective."""
        return 1.0

    def _sample(self, data: Training, weights: Array, variance: float) -> None:
        preset, (n_rows, width), units = self._preset.multitask, data.inputs.shape, data.units
        check_size(width * (n_rows + len(self.tasks_) * (4 * width + self.n_chains * self.n_draws)))
        examples = preset.joint_examples if self.joint else preset.decoupled_examples
        self.likelihood_weight_ = self._setting("likelihood_weight", examples / weights.sum())
        self.cost_factors_ = units.precision
        model = ProjectionModel(
            X=np.c_[data.inputs.dense(), np.ones(n_rows)],
            task=data.layout.task,
            n_tasks=len(self.tasks_),
            unit=data.unit,
            weights=self.likelihood_weight_ * weights,
            variances=self._variances(variance, preset),
            alpha=self.alpha,
            joint=self.joint,
            include_inputs=self.include_inputs,
            fit_intercept=self.fit_intercept_,
            shared_mean=self.shared_mean_,
        )
        spare, *generators = self._generators()
        if not isinstance(self.margin_weight, str):
            model = replace(model, weight_scale=self.margin_weight**-0.5)
        elif self.margin_weight == "auto" and self.joint and not self._borrows:
            model = replace(model, weight_scale=fine_scale(model, self._sampled_loss(data), spare))
        starts = np.geomspace(100, 4, self.n_chains).astype(int)
        run = self._run(
            [
                ProjectionChain(model, self._sampled_loss(data), start, rng)
                for start, rng in zip(starts, generators, strict=True)
            ]
        )
        _to_units(run.draws, units)
        self.margin_weight_ = float(1 / run.draws["weight_variance"].mean())
        centre, scale = self._narrow.centre_, self._narrow.scale_
        fits = []
        for chain, snapshots in enumerate(run.snapshots):
            coef = run.draws["coef"][chain, :, :-1].mean(axis=0, dtype=float) / scale
            intercept = run.draws["intercept"][chain, :, :-1].mean(axis=0) - coef @ centre
            fits.append(_describe_draw(snapshots[-1], units) | _linear(coef, intercept))
        self._adopt_chains(run, fits)

    @property
    def _borrows(self) -> bool:
        """Each task has too few rows to hold Z in one mode."""
        return self.own_rows_ or self.shared_mean_

    def _posterior_arrays(self, draws: dict[str, Array]) -> tuple[dict[str, Any], dict[str, Any]]:
        coef = draws["coef"][:, :, :-1] / self._narrow.scale_
        by_task = (*BY_DRAW, "task")
        arrays: dict[str, Any] = {
            "coef": ((*by_task, "input"), coef),
            "intercept": (by_task, draws["intercept"][..., :-1] - coef @ self._narrow.centre_),
        }
        if "noise" in draws:
            arrays["noise"] = (by_task, draws["noise"][..., :-1])
        inputs = np.arange(self.n_features_in_ - (self.task_column is not None))
        if hasattr(self, "feature_names_in_"):
            inputs, column = self.feature_names_in_, self.task_column
            if column is not None:
                inputs = np.delete(inputs, inputs == column if isinstance(column, str) else column)
        used = slice(None) if self.used_columns_ is None else self.used_columns_
        return arrays, {"task": self.tasks_, "input": inputs[used]}

    def _warn_of_empty_tasks(self, data: Training) -> None:
        empty = data.total(data.costs) == 0
        if empty.any() and not self.shared_mean_:
            warnings.warn(
                f"Tasks {self.tasks_[empty].tolist()} have no known target, and are predicted by "
                "a constant. shared_mean=True would let them borrow from the others.",
                stacklevel=3,
            )

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


def _with_unlabeled(
    X: Matrix, y: Array, weights: Array, task: Array | None, unlabeled: Matrix | None
) -> tuple[Matrix, Array, Array, Array | None]:
    """Append rows with no known target. They join the last task, so sorted tasks stay sorted."""
    if unlabeled is None:
        return X, y, weights, task
    extra = (0, unlabeled.shape[0])
    return (
        stack_rows(X, unlabeled),
        np.pad(y, (extra, (0, 0)), constant_values=np.nan),
        np.pad(weights, extra, constant_values=1.0),
        None if task is None else np.pad(task, extra, "edge"),
    )


def _margin_weight(nats: float, total_cost: float, n_tasks: int) -> float:
    """The c at which the loss keeps up with the likelihood, which weighs the same on any data."""
    # Every task gains from a longer ψ, which acts as a larger C. Many would stretch it and overfit.
    nats *= min(1.0, 200 / n_tasks) ** 0.5
    return float(np.clip(nats / total_cost, min(10.0, 300 / n_tasks), 100.0))


def _describe(
    margin: ProjectionMargin, units: Units, centre: Array, scale: Array, state: State
) -> Fitted:
    """Fold the projection and both scalings into one linear model per task."""
    assert state.margin is not None
    latent, direct, intercept = margin.linear_terms(state.margin)
    coef = units.scale[:, None] * (latent @ state.psi.T + direct) / scale
    intercept = units.centre + units.scale * intercept - coef @ centre
    return _linear(coef, intercept) | {
        "components_": np.ascontiguousarray(state.psi.T),
        "latent_coef_": units.scale[:, None] * latent,
    }


def _linear(coef: Array, intercept: Array) -> Fitted:
    return {
        "coef_": coef,
        "intercept_": intercept,
        "shared_coef_": coef.mean(axis=0),
        "shared_intercept_": intercept.mean(),
    }


def _describe_draw(draw: ProjectionDraw, units: Units) -> Fitted:
    missing = int(not len(draw.components))  # `transform` always gives a column
    components = np.pad(draw.components, ((0, missing), (0, 0)))
    return {
        "components_": components,
        "latent_coef_": units.scale[:, None] * np.pad(draw.latent_coef, ((0, 0), (0, missing))),
        "feature_usage_": components.mean(axis=1),
    }


def _to_units(draws: dict[str, Array], units: Units) -> None:
    """Put the draws in the units of y. They end with a new task, which takes each one's in turn."""
    n_tasks, n_draws = len(units.scale), draws["coef"].shape[1]
    tasks = np.c_[np.tile(np.arange(n_tasks), (n_draws, 1)), np.arange(n_draws) % n_tasks]
    scale = units.scale[tasks]
    draws["intercept"] = units.centre[tasks] + scale * draws["coef"][..., -1]
    draws["coef"] = draws["coef"][..., :-1] * scale[..., None].astype(np.float32)
    if "noise" in draws:
        noise = draws["noise"]
        noise = noise[:, np.arange(n_draws)[:, None], tasks % noise.shape[-1]]
        draws["noise"] = noise * scale / np.sqrt(units.precision[tasks])

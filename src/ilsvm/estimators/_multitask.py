"""MT-iLSVM: what its classifier and its regressor share."""

import warnings
from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from joblib import effective_n_jobs
from numpy.typing import ArrayLike
from sklearn.base import is_classifier
from sklearn.utils.validation import check_is_fitted

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.evidence import evidence_cost
from ilsvm.core.families import Free
from ilsvm.core.inputs import Inputs, stack_rows
from ilsvm.core.margin import MarginSettings, ProjectionMargin, TaskLayout
from ilsvm.core.objective import Objective, State
from ilsvm.core.projection import SharedProjection
from ilsvm.dual.box import BoxLoss
from ilsvm.dual.design import in_task_columns

from ._base import Fitted, LatentSVM, one_blas_thread
from ._checks import distinct, target_array
from ._tasks import check_task, take_task_column, task_positions


@dataclass(frozen=True)
class Targets:
    """Targets as the SVMs see them, rows × columns. The user's are centre + scale · values."""

    values: Array
    costs: Array  # each entry's share of C; zero where the target is unknown
    centre: Array  # one per column
    scale: Array


class MultiTaskLatentSVM(LatentSVM, ABC):
    _stored: tuple[str, ...] = (
        *("own_rows_", "target_matrix_", "tasks_", "shared_mean_"),
        *("coef_", "shared_coef_", "shared_intercept_"),
    )
    coef_: Array
    intercept_: Array

    @abstractmethod
    def _encode(self, y: Array, weights: Array, task: Array | None) -> Targets:
        """`y` is rows × columns; with `task` it has one column."""

    @abstractmethod
    def _loss(self, values: Array, costs: Array, scale: Array) -> BoxLoss: ...

    @abstractmethod
    def _review(self, targets: Targets, task: Array | None, scores: Array) -> None:
        """Deal with degenerate tasks, given the fitted scores of the training rows."""

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        task: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        X_unlabeled: Any = None,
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
        targets = self._encode(y, weights, codes)
        if not targets.costs.any():
            raise ValueError("y has no known target with a weight above zero.")
        # Tasks that all see most rows gain nothing from a shared mean, which couples their solves.
        scarce = codes is not None or (targets.costs > 0).mean(axis=0).min() < 0.5
        shared = self._setting("shared_mean", scarce and self._preset.multitask.share_mean)
        self.shared_mean_ = bool(shared and len(self.tasks_) > 1)

        extra = None if X_unlabeled is None else self._unlabeled(X_unlabeled)
        with one_blas_thread():
            objective, margin = self._objective(X, extra, weights, targets, codes)
        describe = partial(_describe, margin, targets, self.centre_, self.scale_)
        starts = [
            objective.family.nearest(member.components_.T)
            for member in earlier
            if member.components_.shape[1] == X.shape[1]
        ]
        self._fit_members(self._preset.multitask, objective, objective.gap, describe, starts)
        for name in ("coef_", "intercept_", "shared_coef_", "shared_intercept_"):
            setattr(self, name, np.mean([getattr(m, name) for m in self.estimators_], axis=0))
        self._warn_of_empty_tasks(targets, codes)
        self._review(targets, codes, self._linear_scores(X, codes))
        return self

    def transform(self, X: Any) -> Array:
        """The latent features ψᵀx, which all tasks share."""
        check_is_fitted(self)
        inputs = Inputs(self._features_of(X), self.centre_, self.scale_)
        return inputs.times(self.components_.T)

    def _scores(self, X: Any, task: ArrayLike | None) -> Array:
        """Scores in the shape that y had."""
        check_is_fitted(self)
        X, names = self._inputs_and_task(X, task, reset=False)
        if self.own_rows_ and names is None:
            raise ValueError("This model was fitted with tasks, so it needs task= to predict.")
        if names is not None and not self.own_rows_:
            raise ValueError("This model was fitted without task=, so it cannot predict with it.")
        allow = self.handle_unknown_task == "shared"
        codes = None if names is None else task_positions(names, self.tasks_, allow)
        scores = self._linear_scores(X, codes)
        return scores if self.target_matrix_ else scores[:, 0]

    def _linear_scores(self, X: Matrix, task: Array | None) -> Array:
        if task is None:
            return X @ self.coef_.T + self.intercept_
        coef = np.vstack([self.coef_, self.shared_coef_])
        intercept = np.append(self.intercept_, self.shared_intercept_)
        return (in_task_columns(X, task, len(coef)) @ coef.ravel() + intercept[task])[:, None]

    def _inputs_and_task(self, X: Any, task: Any, reset: bool) -> tuple[Matrix, Array | None]:
        features = X
        if self.task_column is not None:
            if task is not None:
                raise ValueError("Give the tasks as task= or in task_column, not both.")
            features, task = take_task_column(X, self.task_column)
        features = self._validate(X, features, reset)
        return features, None if task is None else check_task(task, features.shape[0])

    def _features_of(self, X: Any) -> Matrix:
        return self._inputs_and_task(X, None, reset=False)[0]

    def _objective(
        self, X: Matrix, extra: Matrix | None, weights: Array, targets: Targets, task: Array | None
    ) -> tuple[Objective, ProjectionMargin]:
        values, costs, n_tasks = targets.values, targets.costs, len(self.tasks_)
        if task is not None:
            order = np.argsort(task, kind="stable")
            X, weights, values, costs, task = (a[order] for a in (X, weights, values, costs, task))
        if extra is not None:  # rows at no cost
            count = extra.shape[0]
            X, weights = stack_rows(X, extra), np.r_[weights, np.ones(count)]
            values, costs = (np.pad(a, ((0, count), (0, 0)), "edge") for a in (values, costs))
            costs[-count:] = 0.0
            task = None if task is None else np.pad(task, (0, count), "edge")
        values, costs = (
            np.ascontiguousarray(a.T if task is None else a[:, 0]) for a in (values, costs)
        )

        preset, adapts, width = self._preset.multitask, self._preset.adapts_units, X.shape[1]
        inputs, variance = self._fit_scaling(X, weights, self.fit_intercept_ and adapts)
        if preset.count_rows_per_task and task is None:
            weights = weights * n_tasks
        layout = TaskLayout(
            n_tasks, task, preset.shared_variance * self.shared_mean_, effective_n_jobs(self.n_jobs)
        )
        # Tasks with their own rows shrink their intercepts together. Others' are nearly free.
        constant = self.fit_intercept_ * (1.0 if task is not None else preset.constant)
        unit, cost_unit, beta, weight = 1.0, 1.0, 1.0, 1.0
        if adapts:
            share = (
                preset.joint_cost if self.joint or self.include_inputs else preset.decoupled_cost
            )
            examples = preset.joint_examples if self.joint else preset.decoupled_examples
            assert share and examples and preset.least_label_cost and preset.margin_nats
            unit, beta = (width * variance) ** -0.5, examples / weights.sum()
            design = layout.design(inputs.with_constant(unit, constant))
            least = preset.least_label_cost * (is_classifier(self) and not self.shared_mean_)
            cost_unit = max(share * evidence_cost(design, values, costs), least)
            weight = _margin_weight(preset.margin_nats, cost_unit * costs.sum(), n_tasks)
            # The likelihood pulls harder on wide inputs and on a tight budget of features.
            weight *= max(1.0, width / 300, 30 / self.truncation)
        self.C_ = self.C * cost_unit
        self.likelihood_weight_ = self._setting("likelihood_weight", beta)
        self.margin_weight_ = self._setting("margin_weight", weight)

        loss = self._loss(
            values, self.C_ * costs, targets.scale[:, None] if task is None else targets.scale
        )
        gap = 1e-5 if loss.smooth else 1e-4
        # A smooth loss leaves OSQP nothing to do, and results should record what ran.
        solver = self.solver_ = self._setting("solver", "newton" if loss.smooth else "osqp")
        settings = MarginSettings(
            self.margin_weight_, solver, unit, unit * self.include_inputs, constant
        )
        margin = ProjectionMargin(inputs, loss, settings, layout)
        variances = self._variances(variance, preset)
        latent = SharedProjection(
            inputs, self.likelihood_weight_ * weights, variances, preset.pooled_spread
        )
        return Objective(latent, margin, Free(), self.alpha, gap), margin

    def _task_totals(self, values: Array, task: Array | None) -> Array:
        """Sum rows × columns within each task."""
        return (
            values.sum(axis=0)
            if task is None
            else np.bincount(task, values[:, 0], len(self.tasks_))
        )

    def _warn_of_empty_tasks(self, targets: Targets, task: Array | None) -> None:
        empty = self._task_totals(targets.costs, task) == 0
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


def _margin_weight(nats: float, total_cost: float, n_tasks: int) -> float:
    """The c at which the loss keeps up with the likelihood, which weighs the same on any data."""
    # Every task gains from a longer ψ, which acts as a larger C. Many would stretch it and overfit.
    nats *= min(1.0, 200 / n_tasks) ** 0.5
    return float(np.clip(nats / total_cost, min(10.0, 300 / n_tasks), 100.0))


def _describe(
    margin: ProjectionMargin, targets: Targets, centre: Array, scale: Array, state: State
) -> Fitted:
    """Fold the projection and both scalings into one linear model per task."""
    assert state.margin is not None
    latent, direct, intercept = margin.linear_terms(state.margin)
    coef = targets.scale[:, None] * (latent @ state.psi.T + direct) / scale
    intercept = targets.centre + targets.scale * intercept - coef @ centre
    return {
        "components_": np.ascontiguousarray(state.psi.T),
        "latent_coef_": targets.scale[:, None] * latent,
        "coef_": coef,
        "intercept_": intercept,
        "shared_coef_": coef.mean(axis=0),
        "shared_intercept_": intercept.mean(),
    }

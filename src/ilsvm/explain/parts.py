"""A fitted model taken out of its pipelines and wrappers, and what an explanation needs of it."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal

import numpy as np
from sklearn.base import is_regressor
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ilsvm._util.arrays import Array
from ilsvm.core.mixed import Family
from ilsvm.datasets import spell
from ilsvm.estimators import ILSVMClassifier, KernelLatentSVM, LatentSVM

_STEEPEST = 0.25  # the slope of a sigmoid at its middle
_FAMILIES: dict[str, Family] = {"poisson": "poisson", "gamma": "gamma", "bernoulli": "binary"}


@dataclass(frozen=True)
class Traits:
    """Each family of models answers these in its own way."""

    form: Literal["codes", "linear", "kernel"]  # iLSVM, MT-iLSVM, or the kernel model
    classes: Array | None  # the values that a target can take; None for a number
    input_weights: Array  # each input's share of the model's weight
    feature_strengths: Array  # how much each latent feature matters
    families: list[Family]  # of a mixed model of each target
    tasks: Array | None = None  # if each row has one
    task_column: int | str | None = None
    members: list[Any] = field(default_factory=list)  # of an ensemble
    categories: list[int] = field(default_factory=list)  # the inputs that it takes as codes
    direct_inputs: bool = True  # inputs can matter without being in a latent feature
    sampled: bool = False  # the latent features are one draw's
    time_ordered: bool = False
    counted: bool = False  # a weight is a number of rows

    @property
    def n_targets(self) -> int:
        return len(self.families)


@dataclass(frozen=True)
class Parts:
    """`steps` lead to `core`. The first `outer` of them lead to `head`, which is asked to predict.

    `head` is `core`, or the outermost wrapper around it.
    """

    steps: list[Any]
    outer: int
    head: Any
    core: Any

    @property
    def first(self) -> Any:
        """The part that takes the user's columns."""
        return self.steps[0] if self.steps else self.core

    @cached_property
    def traits(self) -> Traits:
        return _traits_of(self.core)

    def head_inputs(self, X: Any) -> Any:
        """A pipeline would not hand `task=` on to every method, so its steps are run here."""
        return _transform(self.steps[: self.outer], X)

    def core_inputs(self, X: Any) -> Any:
        return _transform(self.steps, X)

    def with_classes(self, columns: dict[str, Any]) -> dict[str, Any]:
        """A model file's `columns`, with the classes as a file of targets would spell them."""
        if columns.get("kind") != "classes":
            return columns
        classes = np.asarray(getattr(self.head, "classes_", [])).tolist()
        return columns | {"classes": [*map(spell, classes)]}

    def serve_new_tasks(self) -> None:
        """From now on, predict a task that the fit did not see from what the tasks share."""
        if self.traits.tasks is not None:
            self.core.handle_unknown_task = "shared"


def take_apart(model: Any) -> Parts:
    steps: list[Any] = []
    head, outer = None, 0
    while True:
        if isinstance(model, Pipeline):
            steps += [step for _, step in model.steps[:-1] if step not in (None, "passthrough")]
            model = model[-1]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            if head is None:
                head, outer = model, len(steps)
            if not hasattr(model, "estimator_"):
                return Parts(steps, outer, head, model)
            model = model.estimator_


def our_parts(model: Any) -> Parts:
    """The parts of one of this package's fitted models. Any other is refused."""
    parts = take_apart(model)
    if not isinstance(parts.core, LatentSVM | KernelLatentSVM):
        raise TypeError(f"Expected a fitted iLSVM or MT-iLSVM, got {type(parts.core).__name__}.")
    check_is_fitted(parts.core)
    return parts


def _transform(steps: list[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X


def _traits_of(core: Any) -> Traits:
    size = np.abs(core.components_)
    if isinstance(core, KernelLatentSVM):
        return Traits(
            form="kernel",
            input_weights=_shares(core.feature_relevance_),
            feature_strengths=size.sum(axis=1),
            categories=core.encoder_.categories,
            time_ordered=core.time_ordered,
            counted=core.weight_type == "counts",
            **_targets_and_tasks(core, core.n_outputs_),
        )
    members, sampled = list(core.estimators_), core.draws_ is not None
    if isinstance(core, ILSVMClassifier):
        slopes = [_steepest_slopes(member) for member in members or [core]]
        own: dict[str, Any] = {"form": "codes", "classes": core.classes_, "families": ["binary"]}
    else:
        slopes = [member.coef_ * member.scale_ for member in members or [core]]
        n_targets = 1 if core.own_rows_ else len(core.tasks_)
        own = {"form": "linear", **_targets_and_tasks(core, n_targets)}
    return Traits(
        # Outputs may differ in their units, so each shares out a weight of its own.
        input_weights=_shares(_shares(np.mean(slopes, axis=0) ** 2).mean(axis=0)),
        feature_strengths=np.linalg.norm(core.latent_coef_, axis=0) * np.linalg.norm(size, axis=1),
        members=members,
        direct_inputs=core.include_inputs or (sampled and getattr(core, "shared_mean_", False)),
        sampled=sampled,
        **own,
    )


def _targets_and_tasks(core: Any, n_targets: int) -> dict[str, Any]:
    losses = ["squared" if is_regressor(core) else "bernoulli"] * n_targets
    return {
        "classes": None if is_regressor(core) else np.asarray(core.label_values_),
        "families": [_FAMILIES.get(loss, "normal") for loss in getattr(core, "losses_", losses)],
        "tasks": core.tasks_ if core.own_rows_ else None,
        "task_column": core.task_column,
    }


def _steepest_slopes(core: Any) -> Array:
    """Outputs × scaled inputs. iLSVM is not linear, so its codes are taken at their steepest."""
    reading = _STEEPEST * core.encoder_coef_ if core.encoder_coef_.size else core.components_
    return core.input_coef_ + core.latent_coef_ @ reading


def _shares(values: Array) -> Array:
    total = values.sum(axis=-1, keepdims=True)
    return values / np.where(total > 0, total, 1.0)

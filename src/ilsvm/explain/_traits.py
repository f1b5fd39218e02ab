"""What an explanation needs to know of a model. Each family of models answers it here."""

from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
from sklearn.base import is_regressor

from ilsvm._util.arrays import Array
from ilsvm.core.mixed import Family
from ilsvm.estimators import ILSVMClassifier, KernelLatentSVM

_STEEPEST = 0.25  # the slope of a sigmoid at its middle
_FAMILIES: dict[str, Family] = {"poisson": "poisson", "gamma": "gamma", "bernoulli": "binary"}


@dataclass(frozen=True)
class Traits:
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


def traits_of(core: Any) -> Traits:
    size = np.abs(core.components_)
    if isinstance(core, KernelLatentSVM):
        return _kernel_traits(core, size.sum(axis=1))
    members = list(core.estimators_)
    strengths = np.linalg.norm(core.latent_coef_, axis=0) * np.linalg.norm(size, axis=1)
    sampled = core.draws_ is not None
    shared = {"members": members, "direct_inputs": core.include_inputs, "sampled": sampled}
    if isinstance(core, ILSVMClassifier):
        weights = _weights([_steepest_slopes(member) for member in members or [core]])
        return Traits("codes", core.classes_, weights, strengths, ["binary"], **shared)
    weights = _weights([member.coef_ * member.scale_ for member in members or [core]])
    shared |= _targets_and_tasks(core, 1 if core.own_rows_ else len(core.tasks_))
    shared["direct_inputs"] |= sampled and core.shared_mean_
    return Traits("linear", shared.pop("classes"), weights, strengths, **shared)


def _kernel_traits(core: Any, strengths: Array) -> Traits:
    shared = _targets_and_tasks(core, core.n_outputs_)
    if is_regressor(core):
        shared["families"] = [_FAMILIES.get(loss, "normal") for loss in core.losses_]
    return Traits(
        form="kernel",
        input_weights=core.feature_relevance_,
        feature_strengths=strengths,
        categories=core.encoder_.categories,
        time_ordered=core.time_ordered,
        counted=core.weight_type == "counts",
        **shared,
    )


def _targets_and_tasks(core: Any, n_targets: int) -> dict[str, Any]:
    return {
        "classes": None if is_regressor(core) else np.asarray(core.label_values_),
        "families": ["normal" if is_regressor(core) else "binary"] * n_targets,
        "tasks": core.tasks_ if core.own_rows_ else None,
        "task_column": core.task_column,
    }


def _steepest_slopes(core: Any) -> Array:
    """Outputs × scaled inputs. iLSVM is not linear, so its codes are taken at their steepest."""
    reading = _STEEPEST * core.encoder_coef_ if core.encoder_coef_.size else core.components_
    return core.input_coef_ + core.latent_coef_ @ reading


def _weights(slopes: list[Array]) -> Array:
    """Outputs may differ in their units, so each shares out a weight of its own."""
    return shares(np.mean(slopes, axis=0) ** 2).mean(axis=0)


def shares(values: Array) -> Array:
    total = values.sum(axis=-1, keepdims=True)
    return values / np.where(total > 0, total, 1.0)

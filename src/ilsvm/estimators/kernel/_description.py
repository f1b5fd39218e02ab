"""What a fitted kernel model says of itself, in terms of the user's columns."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ilsvm.kernel.compact.model import CompactModel
from ilsvm.kernel.effects import GroupSummary, mixed_model
from ilsvm.kernel.fit import Fitted
from ilsvm.kernel.members import Lent
from ilsvm.kernel.model import Model
from ilsvm.kernel.summary import input_variances, task_variances, word_shares
from ilsvm.tabular import Encoder

from .._base import one_blas_thread
from .._checks import check_probabilities


def describe(fitted: Fitted, encoder: Encoder, has_task: bool) -> dict[str, Any]:
    """The fitted attributes."""
    members = [one.member if isinstance(one, Lent) else one for one in fitted.members]
    model, last, width = fitted.model, members[-1], len(encoder.names)
    inputs, rows, sources = model.inputs, model.problem.rows, encoder.sources
    # The column of X behind each of Z's inputs but the words. The task has a spare one.
    columns = np.r_[
        sources[inputs.numbers], sources[inputs.gappy], encoder.categories, [width] * has_task
    ].astype(int)
    words = sources[inputs.words.columns] if inputs.words else np.zeros(0, int)
    weights = fitted.blends["rows"].stack.shares
    variances: Any = sum(
        weight * np.mean([input_variances(own.prior, rows) for own in member.parameters], axis=0)
        for member, weight in zip(members, weights + 1e-3, strict=True)
        if member.stage != "equal" or member is last
    )
    relevance = np.bincount(columns, variances[:-1], width + 1)[:width].astype(float)
    relevance[words] += variances[-1] * word_shares(model)
    psi, components = last.parameters[0].psi, np.zeros((len(last.parameters[0].is_l1), width + 1))
    np.maximum.at(components.T, columns, psi.T[:-1])
    components[:, words] = psi[:, -1:]
    components = components[np.argsort(-last.parameters[0].prior.sizes)]
    stages = dict.fromkeys(("equal", "selected", "shaped"), 0.0)
    for member, weight in zip(members, weights, strict=True):
        stages[member.stage] += float(weight)
    no_tasks = dict.fromkeys(("intercepts", "slopes", "curves"), 0.0)
    return {
        "feature_relevance_": relevance / (relevance.sum() or 1.0),
        "components_": components[:, :width],
        "feature_usage_": components[:, :width].mean(axis=1),
        "n_active_features_": len(components),
        "objective_history_": np.array(fitted.history),
        "n_iter_": len(fitted.history),
        "solver_": last.solver if last.solver in ("exact", "svm") else "approximate",
        "kernel_weights_": stages,
        "task_variances_": task_variances(model.prior, rows) if has_task else no_tasks,
    }


def effects_table(estimator: Any, column: int | str, coverage: float, output: int) -> pd.DataFrame:
    (coverage,), (names, levels) = check_probabilities("coverage", coverage), factors_of(estimator)
    name = column_name(estimator, column)
    if name not in names:
        raise ValueError(
            f"{column!r} is not a category of this model, whose categories are {names}."
        )
    place = names.index(name)
    found = group_summary(estimator, output).factors[place]
    effect, reach = found.effects, ndtri(0.5 + coverage / 2) * found.deviations
    columns = {"effect": effect, "low": effect - reach, "high": effect + reach}
    index = pd.Index([levels[place][code] for code in found.codes], name=name)
    return pd.DataFrame({"rows": np.rint(found.rows).astype(int)} | columns, index)


def variance_shares(estimator: Any) -> dict[str, float]:
    """With several outputs, the mean of their shares."""
    names, model = factors_of(estimator)[0], estimator.ensemble_
    outputs = np.flatnonzero(model.problem.weights.any(axis=0)).tolist()
    parts = np.array(
        [
            group_summary(estimator, m).variances
            for m in outputs[: 1 if estimator.loss == "ordinal" else None]
        ]
    )
    if parts.shape[1] > len(names) + 2:
        names.append("groups=" if "groups" in names else "groups")
    shares = parts / np.maximum(parts.sum(axis=1, keepdims=True), 1e-300)
    return dict(zip([*names, "inputs", "noise"], shares.mean(axis=0).tolist(), strict=True))


def column_name(estimator: Any, column: int | str) -> str:
    """From a name, a position, or "task"."""
    name, names = str(column), factors_of(estimator)[0]
    is_task = column == "task" and estimator.own_rows_ and name not in names
    if is_task or column == estimator.task_column:
        return names[-1]
    if (
        isinstance(column, Integral)
        and name not in names
        and hasattr(estimator, "feature_names_in_")
    ):
        return str(estimator.feature_names_in_[column])
    return name


def check_output(model: Model, output: int) -> None:
    if output not in range(count := model.problem.Y.shape[1]):
        raise ValueError(f"output must be from 0 to {count - 1}, got {output!r}.")


def factors_of(estimator: Any) -> tuple[list[str], list[list]]:
    if not isinstance(estimator.ensemble_, Model):
        raise _Outdated(
            "This model is from an earlier release, and has no group effects. Fit it again."
        )
    encoder = estimator.encoder_
    names, levels = [encoder.names[j] for j in encoder.categories], list(encoder.levels)
    if estimator.own_rows_:
        names.append(estimator.task_column if isinstance(estimator.task_column, str) else "task")
        levels.append(estimator.tasks_.tolist())
    return names, levels


class _Outdated(ValueError, AttributeError):
    """An AttributeError too, so that `hasattr` can ask for `variance_components_`."""


def group_summary(estimator: Any, output: int) -> GroupSummary:
    """It can take longer than the fit, so it is found when first asked for, and then kept."""
    check_output(model := estimator.ensemble_, output)
    if isinstance(model, CompactModel):
        if output not in model.summaries:
            raise _Outdated(
                "A file without training rows keeps this only for the first five outputs of a "
                "model with categories. Save the model with keep_rows=True."
            )
        return model.summaries[output]
    kept = vars(model).setdefault("_mixed", {})
    if output not in kept:
        with one_blas_thread():
            kept[output] = mixed_model(model, output, estimator._family(output))
    return kept[output]

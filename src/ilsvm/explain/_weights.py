"""What a model's own fitted attributes say, with no rows to try it on."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ilsvm._util.arrays import Array
from ilsvm.datasets import spell

from .names import Names
from .parts import Parts

TASK_COLUMNS = ["task", "output", "input", "change", "value", "rest", "margin"]


def latent_groups(parts: Parts, names: Names) -> pd.DataFrame:
    """Each latent feature's inputs: those with at least half of its largest entry.

    Features are numbered from 1, as in the pictures, and the weightiest comes first.
    """
    core, components = parts.core, parts.core.components_
    size = np.abs(components)
    active = np.argsort(-core.feature_usage_, kind="stable")[: core.n_active_features_]
    records = [
        (k + 1, names.source[j], names.level[j], components[k, j])
        for k in np.argsort(-parts.traits.feature_strengths, kind="stable")
        if k in active and size[k].any()
        for j in np.argsort(-size[k], kind="stable")[: np.sum(size[k] >= size[k].max() / 2)]
    ]
    return pd.DataFrame(records, columns=["feature", "input", "level", "value"])


def overlaps(groups: pd.DataFrame, others: list[pd.DataFrame]) -> pd.Series:
    """Each feature's Jaccard index with the closest feature of another fit, averaged over fits."""
    rivals = [list(_members(other).values()) for other in others]

    def overlap(own: set) -> float:
        closest = [max((len(own & r) / len(own | r) for r in fit), default=0) for fit in rivals]
        return float(np.mean(closest))

    return pd.Series({k: overlap(own) for k, own in _members(groups).items()}, dtype=float)


def _members(groups: pd.DataFrame) -> dict[Any, set]:
    return {
        feature: set(zip(rows["input"], rows["level"].fillna(""), strict=True))
        for feature, rows in groups.groupby("feature", sort=False)
    }


def other_members(parts: Parts) -> list[Parts]:
    """The fits of an ensemble, but the one whose features the model shows as its own."""
    members = parts.traits.members
    shown = [np.array_equal(m.components_, parts.core.components_) for m in members]
    return [replace(parts, core=m) for i, m in enumerate(members) if i != np.argmax(shown)]


def linear_departures(core: Any, names: Names, output: str, inputs: list[str]) -> pd.DataFrame:
    """A linear model's tasks against the mean of the others: at the centre, and in each slope."""
    steps = core.scale_ if core.scaling_ == "columns" else np.ones(len(names.seen))
    chosen = [j for j, source in enumerate(names.source) if source in inputs]
    steps = [1.0 if names.level[j] else float(f"{steps[j]:.1g}") for j in chosen]
    values = np.c_[core.coef_ @ core.centre_ + core.intercept_, core.coef_[:, chosen] * steps]
    changes = [
        (names.source[j], f"is {names.level[j]}" if names.level[j] else f"up by {step:g}")
        for j, step in zip(chosen, steps, strict=True)
    ]
    return departures(core.tasks_, [output], changes, values[:, :, None])


def departures(tasks: Array, outputs: list[str], changes: list[Any], values: Array) -> pd.DataFrame:
    """The `tasks` of an `Explanation`, from tasks × (the level, then each change) × outputs."""
    rest = mean_of_others(values)
    records = [
        (spell(task), output, *change, values[t, i, m], rest[t, i, m], np.nan)
        for m, output in enumerate(outputs)
        for t, task in enumerate(tasks.tolist())
        for i, change in enumerate([("", ""), *changes])
    ]
    return pd.DataFrame(records, columns=TASK_COLUMNS)


def mean_of_others(values: Array) -> Array:
    """For each row, the mean of all other rows."""
    return (values.sum(axis=0) - values) / (len(values) - 1)

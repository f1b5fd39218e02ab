"""What a model's own fitted attributes say, with no rows to try it on."""

from typing import Any

import numpy as np
import pandas as pd

from ilsvm._util.arrays import Array

from ._names import Names, text
from ._traits import shares, traits_of


def column_weights(core: Any, names: Names) -> pd.Series:
    """Each column's share of the model's weight. A column of categories adds up its indicators."""
    weights = shares(traits_of(core).input_weights)
    return pd.Series(weights, names.source).groupby(level=0, sort=False).sum()


def latent_groups(core: Any, names: Names) -> pd.DataFrame:
    """Each latent feature's inputs: those with at least half of its largest entry.

    Features are numbered from 1, as in the pictures, and the weightiest comes first.
    """
    components = core.components_
    size = np.abs(components)
    strength = traits_of(core).feature_strengths
    active = _active(core)
    records = [
        (k + 1, names.source[j], names.level[j], components[k, j])
        for k in np.argsort(-strength, kind="stable")
        if k in active
        for j in np.argsort(-size[k], kind="stable")[: np.sum(size[k] >= size[k].max() / 2)]
    ]
    return pd.DataFrame(records, columns=["feature", "input", "level", "value"])


def _active(core: Any) -> Array:
    most_used = np.argsort(-core.feature_usage_, kind="stable")[: core.n_active_features_]
    return most_used[core.components_[most_used].any(axis=1)]


def overlaps(groups: pd.DataFrame, others: list[pd.DataFrame]) -> pd.Series:
    """Each feature's Jaccard index with the closest feature of another fit, averaged over fits."""
    rivals = [list(_members(other).values()) for other in others]
    return pd.Series(
        {
            feature: np.mean(
                [max((len(own & r) / len(own | r) for r in fit), default=0.0) for fit in rivals]
            )
            for feature, own in _members(groups).items()
        },
        dtype=float,
    )


def _members(groups: pd.DataFrame) -> dict[Any, set]:
    return {
        feature: set(zip(rows["input"], rows["level"].fillna(""), strict=True))
        for feature, rows in groups.groupby("feature", sort=False)
    }


def other_members(core: Any) -> list[Any]:
    """The fits of an ensemble, but the one whose features the model shows as its own."""
    members = traits_of(core).members
    shown = [np.array_equal(m.components_, core.components_) for m in members]
    return [m for i, m in enumerate(members) if i != np.argmax(shown)]


def linear_departures(core: Any, names: Names, output: str, inputs: list[str]) -> pd.DataFrame:
    """A linear model's tasks against the mean of the others: at the centre, and in each slope."""
    steps = core.scale_ if core.scaling_ == "columns" else np.ones(len(names.seen))
    chosen = [j for j, source in enumerate(names.source) if source in inputs]
    steps = [1.0 if names.level[j] else float(f"{steps[j]:.1g}") for j in chosen]
    values = np.c_[core.coef_ @ core.centre_ + core.intercept_, core.coef_[:, chosen] * steps]
    rest = mean_of_others(values)
    changes = [("", "")] + [
        (names.source[j], f"is {names.level[j]}" if names.level[j] else f"up by {step:g}")
        for j, step in zip(chosen, steps, strict=True)
    ]
    return pd.DataFrame(
        [
            (text(task), output, *change, values[t, i], rest[t, i], np.nan)
            for t, task in enumerate(core.tasks_.tolist())
            for i, change in enumerate(changes)
        ],
        columns=["task", "output", "input", "change", "value", "rest", "margin"],
    )


def mean_of_others(values: Array) -> Array:
    """For each row, the mean of all other rows."""
    return (values.sum(axis=0) - values) / (len(values) - 1)

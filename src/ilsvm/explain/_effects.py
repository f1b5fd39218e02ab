"""Partial dependence: the mean output as one column, or the task, is set to each of its values."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from ilsvm._util.arrays import Array

from ._names import MISSING, text
from ._rows import TASK, Predictor, Rows
from ._weights import mean_of_others

_POINTS = 12
_TASK_CELLS, _LEAST_ROWS = 5000, 20  # rows × tasks to predict at once: many tasks get fewer rows


@dataclass(frozen=True)
class Curve:
    """One column's effect. `labels` are numbers, or the names of categories."""

    name: str
    column: int
    grid: Array
    labels: list[Any]
    mean: Array  # grid × outputs
    margin: Array

    def ends(self) -> list[int]:
        """Two points to compare: the ends of a range, or the categories that differ most."""
        if not isinstance(self.labels[0], str):
            return [0, len(self.grid) - 1]
        order = np.argsort(self.mean[:, np.ptp(self.mean, axis=0).argmax()])
        return [order[0], order[-1]]


def jackknife_margin(refitted: list[Array]) -> Array:
    """Half a 95% interval, from estimates that each left out one of K equal folds."""
    count = len(refitted)
    return stats.t.ppf(0.975, count - 1) * np.sqrt(count - 1) * np.std(refitted, axis=0)


def grid_of(values: Array, levels: list[str] | None) -> tuple[Array, list[Any]]:
    """Values that occur: the commonest categories, or quantiles from 5% to 95%."""
    if levels is not None:
        grid, counts = np.unique(values, return_counts=True)
        known = ~(grid >= len(levels))
        grid = np.sort(grid[known][np.argsort(-counts[known], kind="stable")[:_POINTS]])
        return grid, [MISSING if np.isnan(code) else levels[int(code)] for code in grid]
    values = values[~np.isnan(values)]
    grid = np.unique(values)
    if len(grid) > _POINTS:
        shares = np.linspace(0.05, 0.95, _POINTS)
        if np.ptp(np.quantile(values, shares[[0, -1]], method="nearest")) == 0:  # mostly one value
            values = grid
        grid = np.unique(np.quantile(values, shares, method="nearest"))
    return grid, grid.tolist()


def curve(
    fits: list[Predictor], rows: Rows, name: str, column: int, grid: Array, labels: list[Any]
) -> Curve:
    """`fits` holds the model and then its refits."""
    mean, *refitted = (fit.means_at(rows, column, grid) for fit in fits)
    margin = jackknife_margin(refitted) if refitted else np.full_like(mean, np.nan)
    return Curve(name, column, grid, labels, mean, margin)


def effects_table(curves: list[Curve], outputs: list[str]) -> pd.DataFrame:
    return pd.DataFrame(
        [
            (c.name, label, output, c.mean[g, m], c.margin[g, m])
            for c in curves
            for m, output in enumerate(outputs)
            for g, label in enumerate(c.labels)
        ],
        columns=["input", "at", "output", "mean", "margin"],
    )


def task_departures(
    fits: list[Predictor], rows: Rows, tasks: Array, curves: list[Curve], outputs: list[str]
) -> pd.DataFrame:
    """The same rows predicted as each task: their mean output, and each column's effect on it."""
    rows = rows.take(np.arange(min(len(rows), max(_TASK_CELLS // len(tasks), _LEAST_ROWS))))

    def profile(fit: Predictor) -> Array:
        """Tasks × (the level, then each effect) × outputs."""
        found = [fit.means_at(rows, TASK, tasks)]
        for c in curves:
            low, high = (
                fit.means_at(rows.with_column(c.column, np.full(len(rows), value)), TASK, tasks)
                for value in c.grid[c.ends()]
            )
            found.append(high - low)
        return np.stack(found, axis=1)

    values, *refitted = map(profile, fits)
    rest, margin = mean_of_others(values), np.full_like(values, np.nan)
    if refitted:
        margin = jackknife_margin([one - mean_of_others(one) for one in refitted])
    changes = [("", "")] + [
        (c.name, "from {} to {}".format(*(_brief(c.labels[g]) for g in c.ends()))) for c in curves
    ]
    return pd.DataFrame(
        [
            (text(task), output, *change, values[t, i, m], rest[t, i, m], margin[t, i, m])
            for m, output in enumerate(outputs)
            for t, task in enumerate(tasks.tolist())
            for i, change in enumerate(changes)
        ],
        columns=["task", "output", "input", "change", "value", "rest", "margin"],
    )


def _brief(label: Any) -> str:
    return label if isinstance(label, str) else f"{label:.6g}"

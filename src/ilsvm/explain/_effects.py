"""Partial dependence: the mean output as one column, or the task, is set to each of its values."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ilsvm._util.arrays import Array
from ilsvm._util.privacy import LEAST_ROWS

from ._cases import TASK, Cases, Predictor
from ._importance import mean_defined
from ._weights import departures
from .names import level

_POINTS = 12
_POOLED_ROWS = 10  # a point's noise is drawn towards the common one as by this many rows
_TASK_CELLS, _TASK_ROWS = 5000, 20  # rows × tasks to predict at once: many tasks get fewer rows


@dataclass(frozen=True)
class Curve:
    """One column's effect. `labels` are numbers, dates, or the names of categories."""

    name: str
    column: int
    grid: Array
    labels: list[Any]
    mean: Array  # grid × outputs
    observed: Array
    margin: Array  # about what was observed

    def ends(self) -> list[int]:
        """Two points to compare: the ends of a range, or the categories that differ most."""
        if not isinstance(self.labels[0], str):
            return [0, len(self.grid) - 1]
        order = np.argsort(self.mean[:, np.ptp(self.mean, axis=0).argmax()])
        return [order[0], order[-1]]

    def scaled(self, rows: Cases) -> Array:
        """The column on a scale from the one end to the other."""
        values, (low, high) = rows.column(self.column), self.grid[self.ends()]
        if isinstance(self.labels[0], str):
            return (_is(values, high) - 1.0 * _is(values, low)) / 2
        return np.nan_to_num(((values - low) / (high - low)).clip(-1, 2), nan=0.5)

    def words(self) -> str:
        return "from {} to {}".format(*(_brief(self.labels[g]) for g in self.ends()))


class Misfit(NamedTuple):
    """Held-out rows × outputs: the target less its prediction, which is 0 where unknown."""

    rows: Cases
    residual: Array
    slope: Array  # of the prediction against the output, which may be a decision value
    weight: Array  # 0 where the target is unknown
    group: Array


def _is(values: Array, code: float) -> Array:
    return np.isnan(values) if np.isnan(code) else values == code


def grid_of(values: Array, levels: list[str] | None) -> tuple[Array, list[Any]]:
    """Values that occur: the commonest categories, or quantiles from 5% to 95%."""
    if levels is not None:
        grid, counts = np.unique(values, return_counts=True)
        known = ~(grid >= len(levels)) & (counts >= LEAST_ROWS)
        grid = np.sort(grid[known][np.argsort(-counts[known], kind="stable")[:_POINTS]])
        return grid, [level(levels, code) for code in grid]
    values = values[~np.isnan(values)]
    grid = np.unique(values)
    if len(grid) > _POINTS:
        shares = np.linspace(0.05, 0.95, _POINTS)
        if np.ptp(np.quantile(values, shares[[0, -1]], method="nearest")) == 0:  # mostly one value
            values = grid
        grid = np.unique(np.quantile(values, shares, method="nearest"))
    return grid, grid.tolist()


def curve(
    model: Predictor, rows: Cases, name: str, column: int, grid: Array, labels: list[Any]
) -> Curve:
    mean = model.means_at(rows, column, grid)
    return Curve(name, column, grid, labels, mean, *np.full((2, *mean.shape), np.nan))


def with_observed(found: Curve, refits: list[Predictor], rows: Cases, misfit: Misfit) -> Curve:
    """What the data say at each point: the refits' curve, plus the mean residual of its rows.

    Unlike the spread of refits, its interval is not misled by a model that flattens an effect.
    """
    refitted = np.array([fit.means_at(rows, found.column, found.grid) for fit in refits])
    centre = mean_defined(np.moveaxis(refitted, 0, -1))
    values, grid = misfit.rows.column(found.column), found.grid
    if isinstance(found.labels[0], str):
        member = np.array([_is(values, code) for code in grid])
    else:
        nearest = np.searchsorted((grid[1:] + grid[:-1]) / 2, values)
        inside = (values >= 1.5 * grid[0] - grid[1] / 2) & (values <= 1.5 * grid[-1] - grid[-2] / 2)
        member = (nearest == np.arange(len(grid))[:, None]) & inside
    weight, residual = misfit.weight, misfit.residual
    with np.errstate(divide="ignore", invalid="ignore"):  # a point without rows has no value
        total = member @ weight
        offset = member @ (weight * residual) / total
        own = [
            pd.DataFrame((weight * (residual - mean))[rows]).groupby(misfit.group[rows]).sum()
            for rows, mean in zip(member, offset, strict=True)
        ]
        units = np.array([[len(sums)] for sums in own])
        own_variance = np.array([np.sum(sums.to_numpy() ** 2, axis=0) for sums in own])
        pooled = np.sum((weight * residual) ** 2, axis=0) / np.sum(weight**2, axis=0)
        pooled = pooled * (member @ weight**2)
        variance = (units * own_variance + _POOLED_ROWS * pooled) / (units - 1 + _POOLED_ROWS)
        slope = member @ (weight * misfit.slope) / total
        margin = stats.t.ppf(0.975, units - 1 + _POOLED_ROWS) * np.sqrt(variance) / total
        return replace(found, observed=centre + offset / slope, margin=margin / np.abs(slope))


def effects_table(curves: list[Curve], outputs: list[str]) -> pd.DataFrame:
    records = [
        (c.name, label, output, c.mean[g, m], c.margin[g, m], c.observed[g, m])
        for c in curves
        for m, output in enumerate(outputs)
        for g, label in enumerate(c.labels)
    ]
    return pd.DataFrame(records, columns=["input", "at", "output", "mean", "margin", "observed"])


def task_departures(
    fit: Predictor, rows: Cases, tasks: Array, curves: list[Curve], outputs: list[str]
) -> pd.DataFrame:
    """The same rows predicted as each task: their mean output, and each column's effect on it."""
    rows = rows.take(np.arange(min(len(rows), max(_TASK_CELLS // len(tasks), _TASK_ROWS))))
    found = [fit.means_at(rows, TASK, tasks)]
    for c in curves:
        low, high = (
            fit.means_at(rows.with_column(c.column, np.full(len(rows), value)), TASK, tasks)
            for value in c.grid[c.ends()]
        )
        found.append(high - low)
    changes = [(c.name, c.words()) for c in curves]
    return departures(tasks, outputs, changes, np.stack(found, axis=1))


def _brief(label: Any) -> str:
    if isinstance(label, pd.Timestamp):
        return str(label.date())
    return label if isinstance(label, str) else f"{label:.6g}"

"""MT-iLSVM's targets as its SVMs see them: the units of regression targets."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.core.evidence.tasks import TaskEvidence, TaskVariances

_LEAST_FOR_UNITS = 5
_LIKE_SPREAD = 2.0  # tasks whose spreads are within this ratio share their units


@dataclass(frozen=True)
class Units:
    """A user's target is centre + scale · value. Each array has one number per task."""

    centre: Array
    scale: Array
    precision: Array  # multiplies the task's C

    @classmethod
    def plain(cls, n_tasks: int) -> "Units":
        return cls(np.zeros(n_tasks), np.ones(n_tasks), np.ones(n_tasks))


def column_units(y: Array, weights: Array, centred: bool) -> Units:
    """Standardise each task. Both arrays are tasks × rows."""
    seen = weights.any(axis=1)
    share = weights / np.where(seen, weights.sum(axis=1), 1.0)[:, None]
    centre = (share * y).sum(axis=1) * centred
    spread = np.sqrt((share * (y - centre[:, None]) ** 2).sum(axis=1))
    # A target with one known value, or none, borrows the others' units.
    varies = spread > 1e-13 * np.abs(centre)
    scale = np.where(varies, spread, spread[varies].mean() if varies.any() else 1.0)
    return Units(np.where(seen, centre, centre[seen].mean()), scale, np.ones(len(y)))


def choose_units(
    evidence: TaskEvidence, y: Array, weights: Array, task: Array, candidates: Iterator[Units]
) -> tuple[Units, TaskVariances]:
    """The likeliest of these units for tasks with their own rows, by Schwarz's criterion."""
    counts = np.bincount(task[evidence.rows], weights[evidence.rows], task.max() + 1)
    scored = []
    for units in candidates:
        found = evidence.fit((y - units.centre[task]) / units.scale[task], units.precision)
        logarithms = (2 * np.log(units.scale) - np.log(units.precision))[: len(counts)]
        free = len(np.unique(logarithms[counts > 0])) * np.log1p(counts.sum())
        scored.append((found.deviance + counts @ logarithms + 2 * free, units, found))
    return min(scored, key=lambda entry: entry[0])[1:]


def task_units(
    y: Array, weights: Array, task: Array, n_tasks: int, centred: bool
) -> Iterator[Units]:
    """The same units for all tasks and, if their spreads differ widely, the ways to even them out.

    A wide task may be the others in another unit, or have their slopes and more noise.
    """
    counts, ones = np.bincount(task, weights, n_tasks), np.ones(n_tasks)
    means = np.bincount(task, weights * y, n_tasks) / np.maximum(counts, 1e-300) * centred
    squares = np.bincount(task, weights * (y - means[task]) ** 2, n_tasks)
    squares *= squares > 1e-26 * counts * means**2
    freedom = np.maximum(counts - centred, 0.0)

    def common(among: Array) -> tuple[float, float]:
        """The spread is taken within tasks, as their intercepts take up the rest."""
        whole = column_units(y[None], (weights * among[task])[None], centred)
        within = np.sqrt(squares[among].sum() / max(freedom[among].sum(), 1.0))
        return whole.centre[0], within if within and freedom[among].sum() >= 5 else whole.scale[0]

    centre, scale = common(counts > 0)
    yield Units(centre * ones, scale * ones, ones)
    judged = (counts >= _LEAST_FOR_UNITS) & (squares > 0)
    if judged.sum() < 2:
        return
    spreads = np.sqrt(np.divide(squares, freedom, out=ones.copy(), where=judged))
    ratios = np.log(spreads / np.quantile(spreads[judged], 0.5, method="lower"))
    chance = 3 / np.sqrt(2 * np.maximum(freedom, 1.0))  # three standard errors
    apart = judged & (np.abs(ratios) > np.log(_LIKE_SPREAD) + chance)
    if not apart.any():
        return
    centre, scale = common(judged & ~apart)
    for own in (apart, judged):
        yield Units(np.where(own, means, centre), np.where(own, spreads, scale), ones)
        yield Units(centre * ones, scale * ones, np.where(own, (scale / spreads) ** 2, 1.0))

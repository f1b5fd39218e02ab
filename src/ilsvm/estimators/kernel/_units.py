"""The units of real-valued targets, and the values that cannot be in them."""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from ilsvm._util.arrays import Array, Matrix
from ilsvm.kernel.rows import by_task

# Tasks get units of their own when the logarithms of their deviations spread by more than this.
_UNEVEN = 0.6
_LEAST_TASK_ROWS = 5
# A stray is this many robust deviations out, and this many times as far out as the next value.
_STRAY_DISTANCE, _STRAY_LEAD, _STRAY_SHARE = 10.0, 3.0, 0.02
_LEAST_ROWS = 10


@dataclass(frozen=True)
class Units:
    """target = centre + scale · standardised, by task and output. The last row is a new task's."""

    centre: Array
    scale: Array
    between: Array  # the deviation of the tasks' centres, where they have their own

    @classmethod
    def fit(cls, Y: Array, weights: Array, task: Array | None, n_tasks: int) -> "Units":
        centre, scale = np.zeros((2, 1 if task is None else n_tasks + 1, Y.shape[1]))
        between, seen = np.zeros(Y.shape[1]), ~np.isnan(Y).all(axis=0)
        for output in np.flatnonzero(seen):
            known = ~np.isnan(Y[:, output])
            y, w = Y[known, output], weights[known]
            centre[:, output], scale[:, output] = _moments(y, w)
            if task is None:
                continue
            tasks = by_task(task[known])
            means, deviations = np.transpose(
                [_moments(y[part], w[part]) for part in tasks.values()]
            )
            counts = np.array([len(part) for part in tasks.values()])
            if (own := _own_scales(deviations, counts, precision=2.0)) is not None:
                centre[:, output], scale[:, output] = means.mean(), np.sqrt(np.mean(own**2))
                centre[list(tasks), output], scale[list(tasks), output] = means, own
                between[output] = means.std()
        centre[:, ~seen] = centre[:, seen].mean()
        return cls(centre, np.where(scale > 0, scale, 1.0), between)

    def standardise(self, Y: Array, task: Array | None) -> Array:
        return (Y - self.centre[_rows(task)]) / self.scale[_rows(task)]

    def restore(self, scores: Array, task: Array | None) -> Array:
        return self.centre[_rows(task)] + self.scale[_rows(task)] * scores

    def reach(self, standard: Array, task: Array | None, coverage: float) -> Array:
        """An interval's half width in the targets' units. A new task's centre is unknown too."""
        is_new = False if task is None else task[:, None] == len(self.centre) - 1
        unknown_centre = is_new * ndtri(0.5 + coverage / 2) * self.between
        return np.hypot(self.scale[_rows(task)] * standard, unknown_centre)


def without_strays(X: Matrix, Y: Array, weights: Array, task: Array | None) -> Array:
    """Y with NaN for each value that is far from all others though its row's inputs are not."""
    Y, strays = Y.copy(), []
    for output, column in enumerate(Y.T):
        known = np.flatnonzero(~np.isnan(column) & (weights > 0))
        if len(known) < _LEAST_ROWS:
            continue
        distance = _distances(column[known], None if task is None else task[known])
        order = np.argsort(-distance, kind="stable")[: int(_STRAY_SHARE * len(known)) + 2]
        top = distance[order]
        apart = (top[:-1] > _STRAY_DISTANCE) & (top[:-1] > _STRAY_LEAD * top[1:])
        for place in order[: np.flatnonzero(apart)[-1] + 1] if apart.any() else ():
            if _input_distance(X, known[place]) < distance[place] / _STRAY_LEAD:
                strays.append((int(known[place]), output))
    if strays:
        shown = [
            f"{Y[row, output]:g} in row {row}" + f" of column {output}" * (Y.shape[1] > 1)
            for row, output in strays[:5]
        ]
        warnings.warn(
            f"{len(strays)} target(s) lie far from all others, and are left out of the fit as "
            f"likely mistakes: {', '.join(shown)} (counted from 0). "
            "drop_outliers=False keeps them.",
            stacklevel=4,
        )
        Y[tuple(np.transpose(strays))] = np.nan
    return Y


def _rows(task: Array | None) -> Array | int:
    return 0 if task is None else task


def _moments(y: Array, weights: Array) -> tuple[float, float]:
    """The mean and the deviation, which is exactly 0 for equal values."""
    mean = y[0] + np.average(y - y[0], weights=weights)
    size = np.abs(y - mean).max() or 1.0  # so that squares neither overflow nor vanish
    return mean, size * np.sqrt(np.average(((y - mean) / size) ** 2, weights=weights))


def _own_scales(deviations: Array, counts: Array, precision: float) -> Array | None:
    """Each task's deviation, shrunk by its row count; None if one scale serves them all.

    The logarithm of a deviation of n rows has a variance of about 1 / (precision · (n − 1)).
    """
    usable = (counts >= _LEAST_TASK_ROWS) & (deviations > 0)
    if usable.sum() < 2:
        return None
    chance = 1 / (precision * np.maximum(counts - 1, 1))
    logs = np.log(np.where(deviations > 0, deviations, 1.0))
    typical, spread = logs[usable].mean(), logs[usable].var(ddof=1) - chance[usable].mean()
    if spread < _UNEVEN**2:
        return None
    return np.exp(typical + (deviations > 0) * spread / (spread + chance) * (logs - typical))


def _robust_moments(y: Array) -> tuple[float, float]:
    low, middle, high = np.quantile(y, [0.1, 0.5, 0.9], method="nearest")
    lower, upper = np.quantile(y, [0.25, 0.75])
    # Among few values the outer deciles are the extremes themselves.
    return middle, (high - low) / 2.56 if len(y) >= _LEAST_ROWS else (upper - lower) / 1.35


def _distances(y: Array, task: Array | None) -> Array:
    """From the median, in robust deviations: those of each row's task, if tasks differ in scale."""
    middle, deviation = _robust_moments(y)
    if task is not None:
        parts = list(by_task(task).values())
        middles, deviations = np.transpose([_robust_moments(y[part]) for part in parts])
        counts, place = np.array(list(map(len, parts))), np.unique(task, return_inverse=True)[1]
        if (own := _own_scales(deviations, counts, precision=1.0)) is not None:
            return np.abs(y - middles[place]) / own[place]
        # A whole task may lie apart, and that is no mistake.
        y, middle = y - np.where(counts >= 3, middles, middle)[place], 0.0
    return np.abs(y - middle) / deviation if deviation > 0 else np.zeros(len(y))


def _input_distance(X: Matrix, row: int) -> float:
    """How far out the row's most extreme input is, in robust deviations."""
    values = X[[row]].toarray()[0] if sparse.issparse(X) else X[row]
    columns = np.flatnonzero(values) if sparse.issparse(X) else np.arange(len(values))
    sample = X[:: -(-X.shape[0] // 2000)][:, columns]
    low, middle, high = np.quantile(
        sample.toarray() if sparse.issparse(X) else sample, [0.1, 0.5, 0.9], axis=0
    )
    distances = np.abs(values[columns] - middle)[high > low] / (high - low)[high > low] * 2.56
    return float(distances.max(initial=0.0))

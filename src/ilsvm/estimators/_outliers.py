"""Wild regression targets, such as -999 for "missing": one rule for every regressor.

A target is far if a gap parts it from the rest, and the gap is too wide for the rest's own tail.
Zero is never far: many targets pile up there. By default only a far code of all nines is left out,
since a far amount may be real. On request, so is every far target that no input explains.
"""

import re
import warnings
from collections.abc import Iterator

import numpy as np
from scipy import sparse
from scipy.special import bdtrc

from ilsvm._util.arrays import Array, Matrix

_LEAST_ROWS = 10
_LEAST_GAP = 5.0  # a far value is this many times as far out as the furthest of the rest
_TAIL = 20  # the values below a gap that tell how heavy the tail is
_LIGHT_TAIL = 5.0  # in median deviations: a normal sample of some hundreds ends within this
# Such tails leave these gaps a few times in a thousand: in mean spacings, and in deviations of logs
_PARETO_GAP, _LOG_NORMAL_GAP = 10.0, 3.0
_MOST_SHARE = 0.1  # more than this may be a second population, so it is only reported
_CHANCE = 0.05  # at most this often, some input explains far values that it has nothing to do with
_MOST_NAMED = 5


def without_codes(Y: Array, weights: Array, task: Array | None) -> Array:
    """Y, which is rows × outputs, with NaN for each far code such as -999. A warning names them."""
    dropped = np.zeros(Y.shape, dtype=bool)
    for output, known, lead in _far_targets(Y, weights, task):
        far = np.unique(Y[known[lead > 0], output])
        codes = [value for value in far if re.fullmatch(r"-?9+(\.9+|\.0)", str(value))]
        dropped[known, output] = (lead > 0) & np.isin(Y[known, output], codes)
    if dropped.any():
        warnings.warn(
            f"{dropped.sum()} target(s) look like a code for 'missing', so they are left out: "
            f"{_named(Y, dropped)}. Mark a missing target with NaN, or set drop_outliers=False if "
            "these are real.",
            stacklevel=4,
        )
    return np.where(dropped, np.nan, Y)


def without_outliers(X: Matrix, Y: Array, weights: Array, task: Array | None) -> Array:
    """Y with NaN for each far value that no input explains. A warning names them.

    X may hold NaN and the codes of categories. `task` holds each row's task as a code.
    """
    dropped, doubted = np.zeros((2, *Y.shape), dtype=bool)
    for output, known, lead in _far_targets(Y, weights, task):
        y, own, far = Y[known, output], None if task is None else task[known], lead > 0
        wild = far & ~_explained(X[known], own, lead)
        if wild.sum() <= max(_MOST_SHARE * len(y), 1):
            dropped[known[wild], output], wild = True, np.zeros_like(wild)
        # One number over and over may be a code, even if only one site uses it.
        values, counts = np.unique(y[far], return_counts=True)
        doubted[known, output] = wild | np.isin(y, values[counts > max(far.sum() / 2, 1)])
    if dropped.any():
        warnings.warn(
            f"{dropped.sum()} target(s) lie far from all others and no input explains them, so "
            f"they are left out: {_named(Y, dropped)}. Mark a missing target with NaN, or set "
            "drop_outliers=False if these are real.",
            stacklevel=4,
        )
    if (doubted := doubted & ~dropped).any():
        warnings.warn(
            f"{doubted.sum()} targets lie far from all others: {_named(Y, doubted)}. They are "
            "kept, as they are many or go with an input. If they mean 'missing', make them NaN.",
            stacklevel=4,
        )
    return np.where(dropped, np.nan, Y)


def _far_targets(
    Y: Array, weights: Array, task: Array | None
) -> Iterator[tuple[int, Array, Array]]:
    """Each output that has a far value, with the rows in which it is known and their leads."""
    for output, column in enumerate(Y.T):
        known = np.flatnonzero(~np.isnan(column) & (weights > 0))
        if (lead := _leads(column[known], None if task is None else task[known])).any():
            yield output, known, lead


def _named(Y: Array, marked: Array) -> str:
    named = [
        f"{Y[row, output]:g} in row {row}" + f" of column {output}" * (Y.shape[1] > 1)
        for row, output in np.argwhere(marked)[:_MOST_NAMED]
    ]
    return ", ".join(named + ["..."] * bool(marked.sum() > _MOST_NAMED)) + " (counted from 0)"


def _leads(y: Array, task: Array | None) -> Array:
    """For a far value, its distance over that of the furthest of the rest. Else 0."""
    lead, rows = np.zeros(len(y)), np.flatnonzero(y)
    if len(rows) < _LEAST_ROWS or np.ptp(y[rows]) <= 1e-9 * np.abs(y).max():
        return lead
    distance = _distances(y[rows], None if task is None else task[rows])
    order = np.argsort(-distance, kind="stable")
    gaps = -np.diff(np.log(distance[order]))
    for count in np.flatnonzero(gaps[: len(rows) // 2] > np.log(_LEAST_GAP))[::-1] + 1:
        far, rest, edge = rows[order[:count]], rows[order[count:]], distance[order[count]]
        usual = _log_spread(y[rest], np.zeros(len(rest), int) if task is None else task[rest])
        usual *= _LOG_NORMAL_GAP
        if edge > _LIGHT_TAIL:
            # In a Pareto tail, rank × gap is exponential with one mean (Rényi): Hill's estimate.
            below = gaps[count:][: min(_TAIL, len(rest) // 3)]
            spacing = np.mean(np.arange(1, len(below) + 1) * below)
            usual = max(usual, _PARETO_GAP * spacing / count)
        if gaps[count - 1] > usual:
            lead[far] = distance[order[:count]] / edge
            # A code that is most of a small task is that task's median, and far all the same.
            values, counts = np.unique(y[far], return_counts=True)
            lead[np.isin(y, values[counts > 1]) & (lead == 0)] = lead.max()
            break
    return lead


def _log_spread(y: Array, task: Array) -> float:
    """The deviation of log |y| within tasks, if y has one sign, as amounts do."""
    if y.min() < 0 < y.max():
        return 0.0
    logs, counts = np.log(np.abs(y)), np.bincount(task)
    logs -= (np.bincount(task, logs) / np.maximum(counts, 1))[task]
    return float(np.sqrt(logs @ logs / max(len(y) - np.count_nonzero(counts), 1)))


def _distances(y: Array, task: Array | None) -> Array:
    """From the median, in median deviations: those of the row's task, which may be on its own."""
    # Counts and grades are only known to a step, so that 3 is not far from a crowd of 1 and 2.
    step = max(np.diff(np.unique(np.r_[y, 0.0])).min(), 1e-12 * np.abs(y).max())
    overall = np.abs(y - np.median(y)) + step
    overall /= np.median(overall)
    if task is None:
        return overall
    _, task, counts = np.unique(task, return_inverse=True, return_counts=True)
    if not (judged := counts >= 3).any():
        return overall
    own = np.abs(y - _medians(y, task, counts)[task]) + step
    spread = _medians(own, task, counts)
    own /= np.maximum(spread, np.median(spread[judged]))[task]
    small = np.where(judged[task], np.minimum(own, overall), overall)
    return np.where(counts[task] >= _LEAST_ROWS, own, small)


def _medians(values: Array, task: Array, counts: Array) -> Array:
    ordered, starts = values[np.lexsort((values, task))], np.cumsum(counts) - counts
    return (ordered[starts + (counts - 1) // 2] + ordered[starts + counts // 2]) / 2


def _explained(X: Matrix, task: Array | None, lead: Array) -> Array:
    """The far rows that have a far input, or that gather at one value or one end of an input."""
    far, explained = lead > 0, np.zeros(len(lead), dtype=bool)
    share, trials, best = (far.sum() - 1) / (len(far) - 1), 0, np.ones(far.sum())
    for values, is_far, at, is_input in _columns(X, task, far):
        rest = values[~is_far & ~np.isnan(values)]
        if is_input and len(rest) > 1 and np.ptp(rest) > 0:
            middle = np.median(rest)  # the root allows for a target that grows as the square
            reach = np.abs(rest - middle).max() * np.sqrt(lead[far])
            explained[far] |= np.abs(at - middle) >= reach
        levels, level = np.unique(at, return_inverse=True)
        rows, hits = _regions(values, len(far), levels), _regions(at, len(at), levels)
        # Each region is drawn through one far row, which is therefore no evidence.
        equal, above, under = np.where(hits > 1, bdtrc(hits - 2, rows - 1, share), 1.0)
        above, under = np.minimum.accumulate(above), np.minimum.accumulate(under[::-1])[::-1]
        best = np.minimum(best, np.min([equal, above, under], axis=0)[level])
        trials += int(np.sum(hits > 1))
    explained[far] |= best * max(trials, 1) < _CHANCE
    return explained


def _columns(
    X: Matrix, task: Array | None, far: Array
) -> Iterator[tuple[Array, Array, Array, bool]]:
    """Each column's stored values, which are of far rows, all the far rows' values, and whether
    it is an input rather than the task."""
    if task is not None:
        yield task.astype(float), far, task[far].astype(float), False
    if not sparse.issparse(X):
        yield from ((column, far, column[far], True) for column in X.T)
        return
    X = sparse.csc_array(X)
    place = np.cumsum(far) - 1
    for start, stop in zip(X.indptr[:-1], X.indptr[1:], strict=True):
        rows, values, at = X.indices[start:stop], X.data[start:stop], np.zeros(place[-1] + 1)
        if far[rows].any() or 2 * len(rows) > len(far):
            at[place[rows[far[rows]]]] = values[far[rows]]
            yield values, far[rows], at, True


def _regions(values: Array, count: int, levels: Array) -> Array:
    """How many of `count` values are equal to, at least and at most each level.

    Those that are not given are 0, and NaN comes after all numbers.
    """
    values, zeros = np.sort(values), count - len(values)
    less = np.searchsorted(values, levels, "left") + zeros * ~(levels <= 0)
    most = np.searchsorted(values, levels, "right") + zeros * ~(levels < 0)
    return np.array([most - less, count - less, most])

"""Permutation importance, with the uncertainty that comes from scoring on a sample of rows."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
from scipy import stats

from ilsvm._util.arrays import Array

from ._cases import Cases

_SHUFFLES = 3

# A scorer also gives each row's influence. To first order their sum is the score's sampling error.
Scorer = Callable[[Array, Array, Array], tuple[float, Array]]


def r2(truth: Array, output: Array, weight: Array) -> tuple[float, Array]:
    errors = weight * (truth - output) ** 2
    spread = weight * (truth - np.average(truth, weights=weight)) ** 2
    lost = errors.sum() / spread.sum()
    return 1 - lost, (lost * spread - errors) / spread.sum()


def auc(truth: Array, output: Array, weight: Array) -> tuple[float, Array]:
    """A row's influence is the share of the other class that it is rightly ordered against."""
    yes = truth == 1
    share = weight / np.where(yes, weight[yes].sum(), weight[~yes].sum())
    right = np.empty(len(truth))
    right[yes] = _share_below(output[~yes], share[~yes], output[yes])
    right[~yes] = 1 - _share_below(output[yes], share[yes], output[~yes])
    value = right[yes] @ share[yes]
    return value, (right - value) * share


def _share_below(others: Array, share: Array, values: Array) -> Array:
    order = np.argsort(others)
    others, below = others[order], np.r_[0, np.cumsum(share[order])]
    return (below[others.searchsorted(values)] + below[others.searchsorted(values, "right")]) / 2


def score(scorer: Scorer, truth: Array, outputs: Array, weight: Array) -> tuple[Array, Array]:
    """One value for each output, NaN where it is undefined, and each row's influence on it."""
    value, influence = np.full(truth.shape[1], np.nan), np.zeros(truth.shape)
    for m, known in enumerate(~np.isnan(truth + outputs).T):
        if known.any() and np.ptp(truth[known, m]) > 0:
            found = scorer(truth[known, m], outputs[known, m], weight[known])
            value[m], influence[known, m] = found
    return value, influence


def mean_defined(values: Array) -> Array:
    """The mean along the last axis of the values that are not NaN."""
    count = (~np.isnan(values)).sum(axis=-1)
    return np.nansum(values, axis=-1) / np.where(count > 0, count, np.nan)


class Importance(NamedTuple):
    score: Array  # outputs
    drop: Array  # columns × outputs
    margin: Array  # columns: half the 95% interval of the mean drop over outputs
    p_value: Array  # columns: of that mean, were it 0
    by_part: Array  # parts × columns: that mean, on each part of the rows alone


def permutation_importance(
    predict: Callable[[Cases], Array],
    rows: Cases,
    truth: Array,
    weight: Array,
    scorer: Scorer,
    columns: Iterable[int],
    group: Array,
    part: Array,
    rng: np.random.Generator,
) -> Importance:
    """How far the score falls when each column is shuffled. Rows of one `group` err together."""
    parts = [part == number for number in np.unique(part)]
    _, group = np.unique(group, return_inverse=True)
    groups = group.max() + 1

    def scores(rows: Cases) -> tuple[Array, Array, Array]:
        outputs = predict(rows)
        value, influence = score(scorer, truth, outputs, weight)
        influence = influence.sum(axis=1) / max(np.sum(~np.isnan(value)), 1)
        by_part = [score(scorer, truth[p], outputs[p], weight[p])[0] for p in parts]
        return value, np.bincount(group, influence), mean_defined(np.array(by_part))

    whole = scores(rows)
    orders = [rng.permutation(len(rows)) for _ in range(_SHUFFLES)]
    falls = []
    for j in columns:
        shuffled = [scores(rows.with_column(j, rows.column(j)[order])) for order in orders]
        falls.append([np.mean([whole[i] - one[i] for one in shuffled], axis=0) for i in range(3)])
    drop, influence, by_part = (np.array(values) for values in zip(*falls, strict=True))
    error = np.sqrt(np.sum(influence**2, axis=1) * groups / max(groups - 1, 1))
    t = stats.t(groups - 1)
    p_value = 2 * t.sf(np.abs(mean_defined(drop)) / np.maximum(error, 1e-12))
    return Importance(whole[0], drop, t.ppf(0.975) * error, p_value, by_part.T)

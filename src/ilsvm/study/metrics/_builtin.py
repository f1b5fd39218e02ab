"""The built-in metrics. Each scores all groups of entries, under all weightings, at once."""

from collections.abc import Callable
from functools import partial

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array

from ._entries import Entries
from .names import BUILT_IN, BY_FIFTH, COVERAGE, QUANTILES

# From the entries, the output that the metric reads and each entry's group, to groups × weightings.
Grouped = Callable[[Entries, Array, Array], Array]


def _ratio(above: Array, below: Array) -> Array:
    return np.divide(above, below, out=np.full(below.shape, np.nan), where=below > 0)


def _sum(group: Array, matrix: Array, factor: Array | float = 1.0) -> Array:
    """Each group's sum of the matrix's rows, each row times its factor."""
    n = len(group)
    return sparse.csc_array((factor * np.ones(n), group, np.arange(n + 1))) @ matrix


def _total(entries: Entries, values: Array | float, group: Array) -> Array:
    return _sum(group, entries.weight, values)


def _average(entries: Entries, values: Array, group: Array) -> Array:
    return _ratio(_total(entries, values, group), _total(entries, 1, group))


def _accuracy(entries: Entries, predicted: Array, group: Array) -> Array:
    return _average(entries, entries.true == predicted, group)


def _hamming_loss(entries: Entries, predicted: Array, group: Array) -> Array:
    return _average(entries, entries.true != predicted, group)


def _all_right(entries: Entries, predicted: Array, group: Array) -> Array:
    return (_total(entries, entries.true != predicted, group) == 0).astype(float)


def _f1(entries: Entries, predicted: Array, group: Array) -> Array:
    hits = _total(entries, entries.true * predicted, group)
    return _ratio(2 * hits, _total(entries, entries.true + predicted, group))


def _f1_over_classes(entries: Entries, predicted: Array, group: Array) -> Array:
    true, predicted = entries.true.astype(int), predicted.astype(int)
    width = max(true.max(), predicted.max()) + 1
    cells, cell = np.unique(group * width + np.stack([true, predicted]), return_inverse=True)
    weight = np.tile(entries.weight, (2, 1))
    met = _sum(cell.ravel(), weight)
    f1 = np.nan_to_num(_ratio(_sum(cell.ravel(), weight, np.tile(true == predicted, 2)), met))
    return _ratio(_sum(cells // width, f1), _sum(cells // width, met > 0))


class _Levels:
    """The distinct values within each group, highest first, with their positives and negatives."""

    def __init__(self, entries: Entries, values: Array, group: Array) -> None:
        true, weight = entries.true, entries.weight
        if entries.kind == "classes":  # each class against the rest; of two, the second only
            classes = np.arange(int(values.shape[1] == 2), values.shape[1])
            true, values = (true[:, None] == classes).ravel(), values[:, classes].ravel()
            group, weight = group.repeat(len(classes)), weight.repeat(len(classes), axis=0)
        order = np.lexsort([-values, group])
        values, group = values[order], group[order]
        is_new = np.r_[True, (values[1:] != values[:-1]) | (group[1:] != group[:-1])]
        level = np.empty_like(order)
        level[order] = np.cumsum(is_new) - 1
        self.group = group[is_new]
        self.positives, self.negatives = _sum(level, weight, true), _sum(level, weight, 1 - true)
        self.n_pairs = self.total(self.positives) * self.total(self.negatives)
        self.unranked = np.where(np.bincount(group, np.isnan(values)) > 0, np.nan, 0)[:, None]

    def total(self, counts: Array) -> Array:
        return _sum(self.group, counts)

    def at_or_above(self, counts: Array) -> Array:
        totals = self.total(counts)
        return counts.cumsum(axis=0) - (totals.cumsum(axis=0) - totals)[self.group]


def _auc(entries: Entries, values: Array, group: Array) -> Array:
    levels = _Levels(entries, values, group)
    # Each negative loses to the positives above it and to half of those that tie.
    beaten_by = levels.at_or_above(levels.positives) - levels.positives / 2
    return _ratio(levels.total(levels.negatives * beaten_by), levels.n_pairs) + levels.unranked


def _average_precision(entries: Entries, values: Array, group: Array) -> Array:
    levels = _Levels(entries, values, group)
    hits = levels.at_or_above(levels.positives)
    precision = hits / (hits + levels.at_or_above(levels.negatives)).clip(np.finfo(float).tiny)
    # As in scikit-learn, a label with no positive scores 0.
    found = _ratio(levels.total(levels.positives * precision), levels.total(levels.positives))
    return np.nan_to_num(found) + levels.unranked


def _misranked(entries: Entries, values: Array, group: Array) -> Array:
    levels = _Levels(entries, values, group)
    wrong = levels.total(levels.positives * levels.at_or_above(levels.negatives))
    return np.nan_to_num(_ratio(wrong, levels.n_pairs)) + levels.unranked


def _brier(entries: Entries, probabilities: Array, group: Array) -> Array:
    if entries.kind == "labels":
        return _average(entries, (entries.true - probabilities) ** 2, group)
    n_classes = probabilities.shape[1]
    errors = (entries.true[:, None] == np.arange(n_classes)) - probabilities
    return _average(entries, (errors**2).sum(axis=1), group) / (2 if n_classes == 2 else 1)


def _log_loss(entries: Entries, probabilities: Array, group: Array) -> Array:
    if entries.kind == "labels":
        probabilities = np.column_stack([1 - probabilities, probabilities])
    of_truth = probabilities[np.arange(len(group)), entries.true.astype(int)]
    tiny = np.finfo(float).eps
    return _average(entries, -np.log(of_truth.clip(tiny, 1 - tiny)), group)


def _squares(entries: Entries, predicted: Array, group: Array, block: Array) -> tuple[Array, Array]:
    """Each group's squared errors, and its squared deviations from the mean of their block."""
    _, first, block = np.unique(block, return_index=True, return_inverse=True)
    shifted = entries.true - entries.true[first][block]  # exactly 0 where a block is constant
    spread = shifted[:, None] - np.nan_to_num(_average(entries, shifted, block))[block]
    errors = entries.true - predicted
    return _total(entries, errors**2, group), _sum(group, entries.weight * spread**2)


def _explained(entries: Entries, predicted: Array, group: Array) -> Array:
    return 100 * (1 - _ratio(*_squares(entries, predicted, group, group)))


def _explained_within(entries: Entries, predicted: Array, group: Array) -> Array:
    return 100 * (1 - _ratio(*_squares(entries, predicted, group, entries.block)))


def _r2(entries: Entries, predicted: Array, group: Array) -> Array:
    errors, spread = _squares(entries, predicted, group, group)
    # As in scikit-learn, a constant target scores 1 if it is met and 0 if not.
    scores = np.where(spread > 0, 1 - _ratio(errors, spread), errors == 0)
    return np.where(np.bincount(group)[:, None] > 1, scores, np.nan)


def _rmse(entries: Entries, predicted: Array, group: Array) -> Array:
    return np.sqrt(_average(entries, (entries.true - predicted) ** 2, group))


def _mae(entries: Entries, predicted: Array, group: Array) -> Array:
    return _average(entries, np.abs(entries.true - predicted), group)


def _poisson_deviance(entries: Entries, predicted: Array, group: Array) -> Array:
    # As in the log loss, a prediction that rules out the truth costs much, but not infinitely.
    y, mean = entries.true, predicted.clip(np.finfo(float).eps)
    deviance = 2 * (y * np.log(np.where(y > 0, y / mean, 1)) - y + mean)
    return _average(entries, np.where(y < 0, np.nan, deviance), group)


def _miss(entries: Entries, interval: Array) -> Array:
    """How far each true value lies outside its interval."""
    return np.abs(entries.true - entries.true.clip(*interval.T))


def _coverage(entries: Entries, interval: Array, group: Array) -> Array:
    return _average(entries, _miss(entries, interval) == 0, group)


def _coverage_in(fifth: int, entries: Entries, interval: Array, group: Array) -> Array:
    """Each target's entries are cut into fifths of equal number by their predictions."""
    order = np.lexsort([entries.values("predictions"), entries.column])
    sizes = np.bincount(entries.column)
    rank = np.argsort(order) - (np.cumsum(sizes) - sizes)[entries.column]
    within = 5 * rank // sizes[entries.column] == fifth
    covered = within & (_miss(entries, interval) == 0)
    return _ratio(_total(entries, covered, group), _total(entries, within, group))


def _interval_score(entries: Entries, interval: Array, group: Array) -> Array:
    penalty = _average(entries, 2 / (1 - COVERAGE) * _miss(entries, interval), group)
    return _width(entries, interval, group) + penalty


def _crps(entries: Entries, quantiles: Array, group: Array) -> Array:
    """Twice the pinball loss, averaged over the levels."""
    errors = entries.true[:, None] - quantiles
    return _average(entries, 2 * (errors * (np.array(QUANTILES) - (errors < 0))).mean(1), group)


def _width(entries: Entries, interval: Array, group: Array) -> Array:
    return _average(entries, interval[:, 1] - interval[:, 0], group)


_METRICS: dict[str, Grouped] = {
    "accuracy": _accuracy,
    "hamming_loss": _hamming_loss,
    "subset_accuracy": _all_right,
    "f1_micro": _f1,
    "f1_macro": _f1,
    "roc_auc": _auc,
    "roc_auc_micro": _auc,
    "average_precision": _average_precision,
    "average_precision_macro": _average_precision,
    "ranking_loss": _misranked,
    "brier": _brier,
    "log_loss": _log_loss,
    "explained_variance": _explained,
    "explained_variance_within": _explained_within,
    "r2": _r2,
    "rmse": _rmse,
    "mae": _mae,
    "interval_coverage": _coverage,
    "interval_width": _width,
    "interval_score": _interval_score,
    "crps": _crps,
    "poisson_deviance": _poisson_deviance,
    **{name: partial(_coverage_in, fifth) for fifth, name in enumerate(BY_FIFTH)},
}


def built_in(name: str, kind: str) -> tuple[Grouped, str | None]:
    """The function, and the attribute of `Entries` whose groups it is averaged over, if any."""
    if (name, kind) == ("f1_macro", "classes"):
        return _f1_over_classes, None
    return _METRICS[name], BUILT_IN[name].over

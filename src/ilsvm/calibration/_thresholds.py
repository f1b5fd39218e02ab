"""One decision threshold per task, chosen on out-of-fold decision values."""

import numpy as np
from scipy.special import expit

from ilsvm._util.arrays import Array

from ._sigmoids import TaskScores

# Each F1 metric as the share that it gives to micro F1; the rest goes to macro F1.
_MICRO_SHARE = {"f1": 0.5, "f1_micro": 1.0, "f1_macro": 0.0}
METRICS = (*_MICRO_SHARE, "accuracy")
_MIN_PER_CLASS = 3
_MAX_SWEEPS = 50


def best_thresholds(tasks: list[TaskScores], sigmoids: Array, metric: str) -> Array:
    """With the hits that each task's sigmoid expects."""
    if metric not in METRICS:
        raise ValueError(f"metric must be one of {', '.join(METRICS)}; got {metric!r}.")
    curves = []
    for (scores, labels), (slope, intercept) in zip(tasks, sigmoids, strict=False):
        if min(labels.sum(), (1 - labels).sum()) < _MIN_PER_CLASS:
            called = scores > 0
            curves.append(np.array([[0.0], [called.sum()], [labels[called].sum()]]))
        else:
            curves.append(_curve(scores, expit(slope * scores + intercept)))
    # Right answers are 2·hits − calls plus a constant.
    chosen = [int(np.argmax(2 * hits - calls)) for _, calls, hits in curves]
    if metric != "accuracy":
        positives = np.array([labels.sum() for _, labels in tasks])
        _maximise_f1(chosen, curves, positives, _MICRO_SHARE[metric])
    return np.array([curve[0, k] for curve, k in zip(curves, chosen, strict=True)])


def _curve(scores: Array, probabilities: Array) -> Array:
    """Candidate thresholds, the rows that each calls positive, and its expected hits."""
    values, position = np.unique(-scores, return_inverse=True)
    values = -values
    below_all = values[-1] - max(np.ptp(values), 1.0)
    return np.array(
        [
            np.r_[max(values[0], 0.0), (values[:-1] + values[1:]) / 2, below_all],
            np.r_[0, np.cumsum(np.bincount(position))],
            np.r_[0, np.cumsum(np.bincount(position, probabilities))],
        ]
    )


def _maximise_f1(
    chosen: list[int], curves: list[Array], positives: Array, micro_share: float
) -> None:
    """Improve `chosen` in place, a task at a time, since micro F1 couples the tasks."""
    totals = np.sum([curve[1:, k] for curve, k in zip(curves, chosen, strict=True)], axis=0)
    for _ in range(_MAX_SWEEPS):
        before = list(chosen)
        for m, curve in enumerate(curves):
            others = totals - curve[1:, chosen[m]]
            _, calls, hits = curve
            micro = (others[1] + hits) / np.maximum(others[0] + calls + positives.sum(), 1)
            macro = hits / np.maximum(calls + positives[m], 1) / len(curves)
            chosen[m] = int(np.argmax(micro_share * micro + (1 - micro_share) * macro))
            totals = others + curve[1:, chosen[m]]
        if chosen == before:
            return

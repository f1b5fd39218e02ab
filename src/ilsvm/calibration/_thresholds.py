"""One decision threshold per task, chosen on out-of-fold decision values."""

from __future__ import annotations

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import expit

from ._per_task import PerTaskWrapper, TaskScores, split_columns
from ._sigmoids import fit_sigmoids, fit_sigmoids_apart

# Each F1 metric as the share that it gives to micro F1; the rest goes to macro F1.
_MICRO_SHARE = {"f1": 0.5, "f1_micro": 1.0, "f1_macro": 0.0}
_METRICS = (*_MICRO_SHARE, "accuracy")
_MIN_PER_CLASS = 3
_MAX_SWEEPS = 50


def choose_thresholds(scores: ArrayLike, Y: ArrayLike, metric: str = "f1") -> NDArray:
    """Choose one threshold per task; `scores > thresholds` is then the prediction.

    The metric is maximised with each label replaced by its calibrated probability. A threshold
    then rests on a two-parameter curve, not on where a rare label's few positives happened to
    fall. A task with fewer than three positives or three negatives keeps the threshold 0.

    Parameters
    ----------
    scores : rows × tasks
        Out-of-fold decision values; NaN = not scored.
    Y : rows × tasks
        0 and 1, or −1 and 1; NaN = unknown.
    metric : {"f1", "f1_micro", "f1_macro", "accuracy"}
        "f1" is the mean of micro and macro F1.

    Examples
    --------
    >>> import numpy as np
    >>> from ilsvm import choose_thresholds
    >>> scores = np.linspace(-3, 1, 41)[:, None]
    >>> choose_thresholds(scores, scores > -1.05).round()
    array([-1.])
    """
    _check_metric(metric)
    labels = split_columns(scores, Y)
    return _choose(labels, fit_sigmoids_apart(labels), metric)


def choose_task_thresholds(tasks: list[TaskScores], metric: str = "f1") -> NDArray:
    """As `choose_thresholds`, for one label in several tasks, which borrow from each other."""
    _check_metric(metric)
    return _choose(tasks, fit_sigmoids(tasks), metric)


def _check_metric(metric: str) -> None:
    if metric not in _METRICS:
        raise ValueError(f"metric must be one of {', '.join(_METRICS)}; got {metric!r}.")


def _choose(tasks: list[TaskScores], sigmoids: NDArray, metric: str) -> NDArray:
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


def _curve(scores: NDArray, probabilities: NDArray) -> NDArray:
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
    chosen: list[int], curves: list[NDArray], positives: NDArray, micro_share: float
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


class TaskThresholdClassifier(PerTaskWrapper):
    """Move a classifier's decision threshold, task by task, to suit a metric.

    Parameters
    ----------
    estimator : classifier with `decision_function`
        Takes a label matrix (NaN = unknown), or binary labels with or without a task per row.
    metric : {"f1", "f1_micro", "f1_macro", "accuracy"}, default="f1"
        See `choose_thresholds`.
    cv : int, splitter or list of (train, test), default=5
        An integer gives shuffled folds, stratified by task and label.
    thresholds : array of one value per task, optional
        In column order, or in the sorted order of the tasks. Skips the cross-validation.
    random_state : int, RandomState or None, default=0
        Seeds the folds.

    Attributes
    ----------
    thresholds_ : array of shape (n_tasks,)
        In the order of `tasks_`. A task that `fit` did not see gets 0.
    {wrapper attributes}

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from ilsvm import MTILSVMClassifier, TaskThresholdClassifier
    >>> X, Y = make_multilabel_classification(n_features=8, n_classes=3, random_state=0)
    >>> model = TaskThresholdClassifier(MTILSVMClassifier(random_state=0), cv=2).fit(X, Y)
    >>> model.thresholds_.shape, model.predict(X).shape
    ((3,), (100, 3))
    """

    _stored = ("thresholds_",)

    def __init__(
        self,
        estimator: Any,
        metric: str = "f1",
        *,
        cv: Any = 5,
        thresholds: ArrayLike | None = None,
        random_state: Any = 0,
    ) -> None:
        self.estimator = estimator
        self.metric = metric
        self.cv = cv
        self.thresholds = thresholds
        self.random_state = random_state

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None, **fit_params: Any) -> Self:
        """Fit the estimator and the thresholds. `fit_params` go to the estimator alone."""
        _check_metric(self.metric)
        y = self._fit_estimator(X, y, task, fit_params)
        if self.thresholds is None:
            tasks = self._out_of_fold(X, y, task, fit_params)
            sigmoids = fit_sigmoids(tasks) if self.own_rows_ else fit_sigmoids_apart(tasks)
            self.thresholds_ = _choose(tasks, sigmoids, self.metric)
            return self
        given = np.array(self.thresholds, dtype=float, ndmin=1)
        if given.shape != self.tasks_.shape or not np.isfinite(given).all():
            raise ValueError(
                f"thresholds must hold {len(self.tasks_)} finite values, one per task; "
                f"got {self.thresholds!r}."
            )
        self.thresholds_ = given
        return self

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """The estimator's decision values minus the thresholds, so that positive means yes."""
        scores, codes = self._scores_and_tasks(X, task)
        return scores - np.append(self.thresholds_, 0.0)[codes]

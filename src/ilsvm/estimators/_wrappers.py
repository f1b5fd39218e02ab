"""Classifiers that adjust another's decision values task by task, judging them out of fold."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ilsvm._util.arrays import Array
from ilsvm.calibration import METRICS, decisions

from ._checks import check_settings, check_weights, distinct, words
from ._classes import accuracy
from ._docstrings import with_shared_docs
from ._tasks import check_task, take_task_column, task_positions

_MOST_REPEATS = 20_000  # the rows that sample weights are spelt out as, unless there are more


class PerTaskWrapper(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    _stored: ClassVar[tuple[str, ...]] = (
        *("estimator_", "classes_", "label_values_"),
        *("tasks_", "label_matrix_", "own_rows_"),
    )
    label_values_: Array = np.array([0, 1])  # for model files that lack it

    def predict(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Predict a class per row, or a label matrix if the model was fitted on one."""
        positive = (self.decision_function(X, task) > 0).astype(int)
        # Indexing from the end also serves an estimator that saw a single class.
        return self.label_values_[positive] if self.label_matrix_ else self.classes_[-positive]

    def score(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, task: ArrayLike | None = None
    ) -> float:
        """Accuracy over the known labels."""
        return accuracy(y, self.predict(X, task), sample_weight)

    def _fit_estimator(self, X: Any, y: Any, task: Any, fit_params: dict[str, Any]) -> Array:
        """Fit `estimator_` on all rows, which also validates them; return y as an array."""
        if not hasattr(self.estimator, "decision_function"):
            raise TypeError(f"{type(self).__name__} needs an estimator with decision_function.")
        if y is None:
            raise ValueError("This estimator requires y to be passed, but the target y is None.")
        y = y.toarray() if sparse.issparse(y) else np.asarray(y)
        if y.ndim == 2 and y.shape[1] == 1:
            is_label_column = np.isin(y[~pd.isna(y)], (-1, 0, 1)).all()
            if not (is_label_column and get_tags(self.estimator).target_tags.multi_output):
                y = column_or_1d(y, warn=True)
        self.estimator_ = clone(self.estimator).fit(X, y, **_given(task=task), **fit_params)
        self.classes_, self.label_matrix_ = self.estimator_.classes_, y.ndim == 2
        if y.ndim == 1 and len(self.classes_) > 2:
            raise ValueError(
                "Only binary classification is supported. The type of the target is "
                f"{type_of_target(y[~pd.isna(y)])}; give several labels as a 0/1 matrix."
            )
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        self.label_values_ = decisions.as_zero_one(y)[1] if y.ndim == 2 else self.classes_[[0, -1]]
        names = None if self.label_matrix_ else self._task_names(X, task, len(y))
        self.own_rows_ = names is not None
        self.tasks_ = np.arange(y.size // len(y)) if names is None else distinct("task", names)[0]
        return y

    def _out_of_fold(
        self, X: Any, y: Array, task: Any, fit_params: dict[str, Any]
    ) -> tuple[Array, Array, Array | None]:
        """Scores from models that did not see the rows, their 0/1 labels, and their tasks."""
        labels, known = np.full(y.shape, np.nan), ~pd.isna(y)
        labels[known] = y[known] == self.label_values_[1]
        weights = check_weights(fit_params.get("sample_weight"), len(y))
        labels[weights == 0] = np.nan
        codes, scores = self._task_codes(X, task, len(y)), np.full(labels.shape, np.nan)
        strata = np.zeros(len(y), dtype=int) if codes is None else codes
        (X,) = indexable(X if hasattr(X, "shape") or isinstance(X, list) else np.asarray(X))
        by_row = _given(task=task, sample_weight=fit_params.get("sample_weight"))
        for train, test in self._folds(X, labels):
            test = test[np.isin(strata[test], strata[train])]  # an unseen task cannot be scored
            if not len(test) or not ((labels[train] == 0).any() and (labels[train] == 1).any()):
                continue
            params = fit_params | {name: np.asarray(own)[train] for name, own in by_row.items()}
            model = clone(self.estimator).fit(_safe_indexing(X, train), y[train], **params)
            tasks = _given(task=None if task is None else np.asarray(task)[test])
            values = model.decision_function(_safe_indexing(X, test), **tasks)
            scores[test] = np.reshape(values, labels[test].shape)
        rows = _as_repeats(weights)
        return scores[rows], labels[rows], None if codes is None else codes[rows]

    def _folds(self, X: Any, labels: Array) -> list[tuple[Array, Array]]:
        if not isinstance(self.cv, Integral):
            return [(np.asarray(a), np.asarray(b)) for a, b in check_cv(self.cv).split(X, labels)]
        n_folds = int(self.cv)
        if n_folds < 2:
            raise ValueError(f"cv must be at least 2; got {n_folds}.")
        # Deal the rows out in order of label, with the rarest label first. Doing so task by task
        # would tell a task's training rows the share of each label in its test rows.
        columns = np.nan_to_num(labels.reshape(len(labels), -1), nan=-1).T
        columns = columns[np.argsort(-(columns == 1).sum(axis=1), kind="stable")]
        shuffle = check_random_state(self.random_state).permutation(len(labels))
        fold = np.empty(len(labels), dtype=int)
        fold[np.lexsort((shuffle, *columns))] = np.arange(len(labels)) % n_folds
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]

    def _task_names(self, X: Any, task: Any, n_rows: int) -> Array | None:
        """Each row's task, from the keyword or the column that the estimator names."""
        if task is None and getattr(self.estimator, "task_column", None) is not None:
            task = take_task_column(X, self.estimator.task_column)[1]
        if task is not None:
            return check_task(task, n_rows)
        for name, value in self.estimator.get_params().items():
            if name.endswith("__task_column") and value is not None:
                raise ValueError(
                    f"The task column is set on a nested estimator ({name}). Wrap that "
                    f"estimator itself in {type(self).__name__}, as the pipeline's last step."
                )
        return None

    def _task_codes(self, X: Any, task: Any, n_rows: int) -> Array | None:
        """Each row's position in `tasks_`; a new task comes after them."""
        if not self.own_rows_:
            return None
        if (names := self._task_names(X, task, n_rows)) is None:
            raise ValueError("This model was fitted with tasks, so it needs task= to predict.")
        known = check_task(self.tasks_, len(self.tasks_))  # an old file's dates have any unit
        return task_positions(names, known, allow_unknown=True)

    def _scores_and_tasks(self, X: Any, task: Any) -> tuple[Array, Array | None]:
        check_is_fitted(self)
        scores = np.asarray(self.estimator_.decision_function(X, **_given(task=task)))
        scores = scores.reshape(len(scores), -1) if self.label_matrix_ else scores
        return scores, self._task_codes(X, task, len(scores))

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.target_tags.multi_output = inner.target_tags.multi_output
        tags.classifier_tags.multi_class = False
        if inner.classifier_tags is not None:
            tags.classifier_tags.multi_label = inner.classifier_tags.multi_label
        return tags


@with_shared_docs
@dataclass(repr=False, eq=False)
class TaskCalibratedClassifier(PerTaskWrapper):
    """Give a classifier calibrated probabilities, with one sigmoid per task.

    Each sigmoid is fitted to out-of-fold decision values and shrunk towards the tasks' common one,
    the more so the fewer rows the task has and the more the tasks agree. A task that `fit` did not
    see gets the sigmoid of all rows together.

    Parameters
    ----------
    estimator : classifier with `decision_function`
        Takes a label matrix (NaN = unknown), or binary labels with or without a task per row.
    cv : int, splitter or list of (train, test), default=5
        An integer gives shuffled folds, stratified by label.
    random_state : int, RandomState or None, default=0
        Seeds those folds.

    Attributes
    ----------
    slopes_, intercepts_ : array of shape (n_tasks,)
        Log odds = slope × decision value + intercept, in the order of `tasks_`.
    pooled_sigmoid_ : array of shape (2,)
        The slope and intercept for all rows together.
    {wrapper attributes}

    Examples
    --------
    >>> from sklearn.datasets import make_multilabel_classification
    >>> from ilsvm import MTILSVMClassifier, TaskCalibratedClassifier
    >>> X, Y = make_multilabel_classification(n_features=8, n_classes=3, random_state=0)
    >>> model = TaskCalibratedClassifier(MTILSVMClassifier(random_state=0), cv=2).fit(X, Y)
    >>> model.predict_proba(X).shape
    (100, 3)
    """

    estimator: Any
    _: KW_ONLY
    cv: Any = 5
    random_state: Any = 0

    _stored = ("slopes_", "intercepts_", "pooled_sigmoid_")

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None, **fit_params: Any) -> Self:
        """Fit the estimator and the sigmoids. Of `fit_params`, these use `sample_weight`."""
        y = self._fit_estimator(X, y, task, fit_params)
        scores, labels, codes = self._out_of_fold(X, y, task, fit_params)
        sigmoids = decisions.learn_sigmoids(scores, labels, codes, len(self.tasks_))
        self.slopes_, self.intercepts_ = sigmoids[:-1].T
        self.pooled_sigmoid_ = sigmoids[-1]
        return self

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Calibrated log odds of the positive class."""
        scores, codes = self._scores_and_tasks(X, task)
        sigmoids = np.vstack([np.c_[self.slopes_, self.intercepts_], self.pooled_sigmoid_])
        return decisions.label_odds(sigmoids, scores, codes)

    def predict_proba(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Rows × labels probabilities of 1 for a label matrix, otherwise rows × 2 classes."""
        positive = expit(self.decision_function(X, task))
        return positive if self.label_matrix_ else np.column_stack([1 - positive, positive])


@with_shared_docs
@dataclass(repr=False, eq=False)
class TaskThresholdClassifier(PerTaskWrapper):
    """Move a classifier's decision threshold, task by task, to suit a metric.

    Parameters
    ----------
    estimator : classifier with `decision_function`
        Takes a label matrix (NaN = unknown), or binary labels with or without a task per row.
    metric : {"f1", "f1_micro", "f1_macro", "accuracy"}, default="f1"
        See `choose_thresholds`.
    cv : int, splitter or list of (train, test), default=5
        An integer gives shuffled folds, stratified by label.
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

    estimator: Any
    metric: str = "f1"
    _: KW_ONLY
    cv: Any = 5
    thresholds: ArrayLike | None = None
    random_state: Any = 0

    _stored = ("thresholds_",)

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None, **fit_params: Any) -> Self:
        """Fit the estimator and the thresholds. Of `fit_params`, these use `sample_weight`."""
        check_settings(self, metric=[words(*METRICS)])
        y = self._fit_estimator(X, y, task, fit_params)
        if self.thresholds is None:
            held_out = self._out_of_fold(X, y, task, fit_params)
            self.thresholds_ = decisions.learn_thresholds(*held_out, len(self.tasks_), self.metric)
            return self
        given = np.array(self.thresholds, dtype=float, ndmin=1)
        if given.shape != self.tasks_.shape or not np.isfinite(given).all():
            raise ValueError(
                f"thresholds must hold {len(self.tasks_)} finite values, one per task; "
                f"got {self.thresholds!r}."
            )
        self.thresholds_ = given
        return self

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> Array:
        """The estimator's decision values minus the thresholds, so that positive means yes."""
        scores, codes = self._scores_and_tasks(X, task)
        return decisions.past_thresholds(self.thresholds_, scores, codes)


def _given(**keywords: Any) -> dict[str, Any]:
    return {name: value for name, value in keywords.items() if value is not None}


def _as_repeats(weights: Array) -> Array:
    """Each row's position, about as often as its weight says. Shares are raised to a mean of 1."""
    ends, count = np.cumsum(weights), int(np.count_nonzero(weights))
    count = max(count, min(round(ends[-1]), _MOST_REPEATS))
    return np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])

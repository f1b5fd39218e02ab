"""What the threshold and calibration wrappers share: out-of-fold decision values, task by task."""

from __future__ import annotations

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing, check_random_state, get_tags, indexable
from sklearn.utils.multiclass import type_of_target
from sklearn.utils.validation import check_is_fitted, column_or_1d

# One task's decision values and 0/1 labels, on the rows where both are known.
TaskScores = tuple[NDArray, NDArray]


def split_columns(scores: ArrayLike, Y: ArrayLike) -> list[TaskScores]:
    """Check two rows × tasks matrices and keep each column's known entries."""
    scores, Y = np.asarray(scores, dtype=float), _as_zero_one(np.asarray(Y))[0]
    if scores.shape != Y.shape or scores.ndim not in (1, 2):
        raise ValueError(
            f"scores and Y must both be rows × tasks; got shapes {scores.shape} and {Y.shape}."
        )
    if np.isinf(scores).any():
        raise ValueError("The decision values contain infinity.")
    if scores.ndim == 1:
        scores, Y = scores[:, None], Y[:, None]
    known = ~(np.isnan(scores) | np.isnan(Y))
    return [(s[k], y[k]) for s, y, k in zip(scores.T, Y.T, known.T, strict=True)]


def _as_zero_one(Y: NDArray) -> tuple[NDArray, NDArray]:
    """A label matrix as 0, 1 and NaN, and its own words for 0 and 1."""
    known = ~pd.isna(Y)
    values = sorted(pd.unique(Y[known]).tolist())
    values = next((pair for pair in ([0, 1], [-1, 1]) if set(values) <= set(pair)), values)
    if len(values) != 2 or any(isinstance(value, float) and value % 1 for value in values):
        raise ValueError(
            f"A label matrix must hold two values, such as 0, 1, or NaN for unknown: {values[:5]}."
        )
    labels = np.full(Y.shape, np.nan)
    labels[known] = Y[known] == values[1]
    return labels, np.array(values)


_ATTRIBUTES = """estimator_ : classifier
        A copy of `estimator`, fitted on all rows.
    tasks_ : array of shape (n_tasks,)
        The tasks, sorted, or the label columns' positions.
    classes_ : array
        Those of `estimator_`.
    label_values_ : array of shape (2,)
        The words for no and yes that `predict` gives.
    label_matrix_, own_rows_ : bool
        Whether y was a matrix, and whether each row had a task.
    n_features_in_, feature_names_in_ : int, array of str
        Those of `estimator_`, if it has them."""


class PerTaskWrapper(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Base of the classifiers that adjust another's decision values, one task at a time."""

    _stored: tuple[str, ...] = (
        *("estimator_", "classes_", "label_values_"),
        *("tasks_", "label_matrix_", "own_rows_"),
    )
    label_values_: NDArray = np.array([0, 1])  # for model files that lack it
    estimator: Any
    cv: Any
    random_state: Any

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{wrapper attributes}", _ATTRIBUTES)

    def _fit_estimator(self, X: Any, y: Any, task: Any, fit_params: dict[str, Any]) -> NDArray:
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
        self.estimator_ = clone(self.estimator).fit(X, y, **_task_keyword(task), **fit_params)
        if y.ndim == 1 and len(self.estimator_.classes_) > 2:
            raise ValueError(
                "Only binary classification is supported. The type of the target is "
                f"{type_of_target(y[~pd.isna(y)])}; give several labels as a 0/1 matrix."
            )
        self.classes_ = self.estimator_.classes_
        for name in ("n_features_in_", "feature_names_in_"):
            self.__dict__.pop(name, None)
            if hasattr(self.estimator_, name):
                setattr(self, name, getattr(self.estimator_, name))
        row_tasks = self._row_tasks(X, task) if y.ndim == 1 else None
        self.label_matrix_ = y.ndim == 2
        self.label_values_ = _as_zero_one(y)[1] if y.ndim == 2 else self.classes_[[0, -1]]
        self.own_rows_ = row_tasks is not None
        if row_tasks is not None:
            self.tasks_ = np.unique(row_tasks)
        else:
            self.tasks_ = np.arange(y.shape[1] if y.ndim == 2 else 1)
        return y

    def _out_of_fold(
        self, X: Any, y: NDArray, task: Any, fit_params: dict[str, Any]
    ) -> list[TaskScores]:
        """Score every row with a model that did not see it."""
        if self.label_matrix_:
            labels = _as_zero_one(y)[0]
        else:
            labels = np.full(len(y), np.nan)
            known = ~pd.isna(y)
            labels[known] = y[known] == self.classes_[-1]
        if fit_params.get("sample_weight") is not None:
            labels[np.asarray(fit_params["sample_weight"]) == 0] = np.nan
        codes = self._task_codes(X, task, len(y))
        (X,) = indexable(X if hasattr(X, "shape") or isinstance(X, list) else np.asarray(X))
        task = None if task is None else np.asarray(task)
        scores = np.full(labels.shape, np.nan)
        for train, test in self._folds(X, labels, codes):
            test = test[np.isin(codes[test], codes[train])]  # an unseen task cannot be scored
            if not len(test) or not ((labels[train] == 0).any() and (labels[train] == 1).any()):
                continue
            params = dict(fit_params)
            if params.get("sample_weight") is not None:
                params["sample_weight"] = np.asarray(params["sample_weight"])[train]
            model = clone(self.estimator).fit(
                _safe_indexing(X, train), y[train], **_task_keyword(task, train), **params
            )
            values = model.decision_function(_safe_indexing(X, test), **_task_keyword(task, test))
            scores[test] = np.reshape(values, labels[test].shape)
        if not self.own_rows_:
            return split_columns(scores, labels)
        return [
            split_columns(scores[codes == m], labels[codes == m])[0]
            for m in range(len(self.tasks_))
        ]

    def _folds(self, X: Any, labels: NDArray, codes: NDArray) -> list[tuple[NDArray, NDArray]]:
        if not isinstance(self.cv, Integral):
            return [(np.asarray(a), np.asarray(b)) for a, b in check_cv(self.cv).split(X, labels)]
        n_folds = int(self.cv)
        if n_folds < 2:
            raise ValueError(f"cv must be at least 2; got {n_folds}.")
        # Deal the rows out in order of task, then of label with the rarest label first.
        columns = np.nan_to_num(labels.reshape(len(labels), -1), nan=-1).T
        columns = columns[np.argsort(-(columns == 1).sum(axis=1), kind="stable")]
        shuffle = check_random_state(self.random_state).permutation(len(labels))
        fold = np.empty(len(labels), dtype=int)
        fold[np.lexsort((shuffle, *columns, codes))] = np.arange(len(labels)) % n_folds
        return [(np.flatnonzero(fold != k), np.flatnonzero(fold == k)) for k in range(n_folds)]

    def _row_tasks(self, X: Any, task: Any) -> NDArray | None:
        """Each row's task, from the keyword or the column that the estimator names."""
        if task is not None:
            return np.asarray(task)
        column = getattr(self.estimator, "task_column", None)
        if column is None:
            for name, value in self.estimator.get_params().items():
                if name.endswith("__task_column") and value is not None:
                    raise ValueError(
                        f"The task column is set on a nested estimator ({name}). Wrap that "
                        f"estimator itself in {type(self).__name__}, as the pipeline's last step."
                    )
            return None
        if hasattr(X, "iloc"):
            return np.asarray(X[column] if isinstance(column, str) else X.iloc[:, column])
        if sparse.issparse(X):
            return X.tocsc()[:, [column]].toarray().ravel()
        return np.asarray(X)[:, column]

    def _task_codes(self, X: Any, task: Any, n_rows: int) -> NDArray:
        """Each row's position in `tasks_`, or −1 for a task that `fit` did not see."""
        if not self.own_rows_:
            return np.zeros(n_rows, dtype=int)
        row_tasks = self._row_tasks(X, task)
        if row_tasks is None:
            raise ValueError("This model was fitted with tasks, so it needs task= to predict.")
        return pd.Index(self.tasks_).get_indexer(row_tasks)

    def _scores_and_tasks(self, X: Any, task: Any) -> tuple[NDArray, NDArray]:
        """The estimator's decision values, and task positions that broadcast against them."""
        check_is_fitted(self)
        scores = np.asarray(self.estimator_.decision_function(X, **_task_keyword(task)))
        if self.label_matrix_:
            return scores.reshape(len(scores), -1), np.arange(len(self.tasks_))
        return scores, self._task_codes(X, task, len(scores))

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        raise NotImplementedError

    def predict(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """Predict a class per row, or a label matrix if the model was fitted on one."""
        positive = (self.decision_function(X, task) > 0).astype(int)
        # Indexing from the end also serves an estimator that saw a single class.
        return self.label_values_[positive] if self.label_matrix_ else self.classes_[-positive]

    def score(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, task: ArrayLike | None = None
    ) -> float:
        """Accuracy over the known labels."""
        predicted = self.predict(X, task)
        y = (y.toarray() if sparse.issparse(y) else np.asarray(y)).reshape(predicted.shape)
        weights = np.ones(len(y)) if sample_weight is None else np.asarray(sample_weight)
        known = ~pd.isna(y)
        return float(
            np.average(y[known] == predicted[known], weights=weights[np.nonzero(known)[0]])
        )

    def __sklearn_tags__(self) -> Any:
        tags, inner = super().__sklearn_tags__(), get_tags(self.estimator)
        tags.input_tags.sparse = inner.input_tags.sparse
        tags.input_tags.allow_nan = inner.input_tags.allow_nan
        tags.target_tags.multi_output = inner.target_tags.multi_output
        tags.classifier_tags.multi_class = False
        if inner.classifier_tags is not None:
            tags.classifier_tags.multi_label = inner.classifier_tags.multi_label
        return tags


def _task_keyword(task: Any, rows: NDArray | None = None) -> dict[str, Any]:
    if task is None:
        return {}
    return {"task": task if rows is None else task[rows]}

"""Which task a row belongs to: from the `task` keyword, or from a column of X."""

from datetime import date
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.utils.validation import check_is_fitted

from ilsvm._util.arrays import Array, Matrix
from ilsvm.tabular import spelling

from ._checks import check_length, column_position, distinct, validated_inputs


def take_task_column(X: Any, column: int | str) -> tuple[Any, Array]:
    """X without the task column, and that column."""
    framed = hasattr(X, "iloc")
    if sparse.issparse(X):
        X = sparse.csr_array(X)
    elif not framed:
        X = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if X.ndim != 2:
        raise ValueError(f"X must be a matrix to hold task_column, got shape {X.shape}.")
    names = X.columns if framed and isinstance(column, str) else range(X.shape[1])
    index = column_position("task_column is", column, names)
    others = np.delete(np.arange(X.shape[1]), index)
    if framed:
        return X.iloc[:, others], np.asarray(X.iloc[:, index])
    task = X[:, [index]]
    return X[:, others], (task.toarray() if sparse.issparse(task) else task).ravel()


def check_task(task: Any, n_rows: int) -> Array:
    values = np.asarray(task, dtype=object if isinstance(task, list | tuple) else None)
    check_length("task", values, n_rows)
    if values.ndim != 1:
        raise ValueError(f"task must name one task per row, got shape {values.shape}.")
    if (missing := pd.isna(values)).any():
        raise ValueError(f"The task is missing (NaN) in row {missing.argmax()}.")
    if values.dtype.kind == "O" and all(isinstance(v, date | np.datetime64) for v in values):
        values = values.astype("datetime64[us]")
    # One unit, so that a date is the same task however it is spelt.
    return values.astype("datetime64[us]") if values.dtype.kind == "M" else values


def task_positions(task: Array, known: Array, allow_unknown: bool) -> Array:
    """Each row's position in `known`; a task not seen in the fit gets len(known)."""
    position = {name: index for index, name in enumerate(known.tolist())}
    spelt = {spelling(name): index for name, index in position.items()}
    for name in set(task.tolist()) - position.keys():
        position[name] = spelt.get(spelling(name), len(known))
    positions = np.array([position[name] for name in task.tolist()], dtype=int)
    if not allow_unknown and (unseen := positions == len(known)).any():
        names = list(dict.fromkeys(task[unseen].tolist()))
        raise ValueError(
            f"Unknown task {', '.join(map(repr, names[:5]))}: it was not seen in fit. "
            'Set handle_unknown_task="shared" to predict it from the mean of the tasks.'
        )
    return positions


class TaskRows:
    """For an estimator whose rows may each have a task."""

    task_column: int | str | None
    handle_unknown_task: str
    tasks_: Array
    own_rows_: bool
    target_matrix_: bool
    n_features_in_: int

    @property
    def _column_names(self) -> Array:
        """Of X, or else its columns' positions."""
        return getattr(self, "feature_names_in_", np.arange(self.n_features_in_))

    @property
    def _input_columns(self) -> Array:
        """The positions of X's columns, without that of the task."""
        names, column = self._column_names, self.task_column
        task = [] if column is None else [column_position("task_column is", column, names)]
        return np.delete(np.arange(len(names)), task)

    def _fit_tasks(self, names: Array | None, y: Array) -> Array | None:
        """Note the tasks and the form of y. Return each row's position in `tasks_`."""
        self.own_rows_, self.target_matrix_ = names is not None, y.ndim == 2
        self.tasks_, codes = np.arange(y.shape[1] if y.ndim == 2 else 1), None
        if names is not None:
            self.tasks_, codes = distinct("task", names)
        return codes

    def _shaped(self, columns: Array) -> Array:
        return columns if self.target_matrix_ else columns[:, 0]

    def _new_rows(self, X: Any, task: ArrayLike | None) -> tuple[Matrix, Array | None]:
        """The inputs, and each row's position in `tasks_`; a new task comes after them."""
        check_is_fitted(self)
        X, names = self._inputs_and_task(X, task, reset=False)
        if self.own_rows_ and names is None:
            raise ValueError(
                "This model was fitted with tasks, so it needs task= to predict. scikit-learn's "
                "scorers and cross_val_predict never pass it, even with metadata routing. For "
                "them, put the task in X and name it in task_column."
            )
        if names is not None and not self.own_rows_:
            raise ValueError("This model was fitted without task=, so it cannot predict with it.")
        allow = self.handle_unknown_task == "shared"
        return X, None if names is None else task_positions(names, self.tasks_, allow)

    def _inputs_and_task(self, X: Any, task: Any, reset: bool) -> tuple[Matrix, Array | None]:
        features = X
        if self.task_column is not None:
            if task is not None:
                raise ValueError("Give the tasks as task= or in task_column, not both.")
            features, task = take_task_column(X, self.task_column)
        features = self._validated(X, features, reset)
        return features, None if task is None else check_task(task, features.shape[0])

    def _validated(self, X: Any, features: Any, reset: bool) -> Matrix:
        return validated_inputs(self, X, features, reset)

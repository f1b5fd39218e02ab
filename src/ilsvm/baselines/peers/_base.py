"""What lets one peer serve classes, label and target matrices, and tasks with their own rows."""

from inspect import getdoc
from textwrap import dedent
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from scipy.special import logit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from .._tasks import check_labels, check_task, dense, read_numbers

# Keeps the log-odds of a unanimous forest finite, without tying any two probabilities.
_PROBABILITY_MARGIN = 1e-3

_SHARED_DOC = """
    Attributes
    ----------
    classes_ : for a classifier, the classes, or 0 and 1 for a label matrix.
    tasks_ : the tasks seen in training, or None.
    models_ : what was fitted to each of `blocks_`, which list columns of the target.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.linspace(-1, 1, 200)[:, None], np.arange(200) // 100
    >>> model = {name}().fit(X, y, task=np.arange(200) % 4)
    >>> (model.predict([[-0.5], [0.5]], task=[0, 1]) > 0.5).tolist()
    [False, True]
    """


class Rows(NamedTuple):
    """Inputs, and each row's position in `tasks_`. A new task comes after all of those."""

    X: Any
    task: NDArray | None

    def take(self, rows: NDArray) -> "Rows":
        return Rows(self.X[rows], None if self.task is None else self.task[rows])

    def beside(self, columns: NDArray) -> Any:
        """The inputs with more columns after them."""
        if sparse.issparse(self.X):
            return sparse.hstack([self.X, sparse.csr_array(columns)], format="csr")
        return np.column_stack([self.X, columns])


class Peer(BaseEstimator):
    """Turns any target into a matrix, and fits `models_` to blocks of its columns.

    `job_` says what the matrix holds: one-hot "classes", 0/1 "labels", or standardised "numbers".
    A column with one value needs no model. The others form one block, unless some entries are
    unknown or the library has a single output: then each column is a block, with its known rows.
    """

    job_: str
    _multi_output = True
    _takes_unknown = False

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if cls.__doc__ and hasattr(cls, "predict"):
            cls.__doc__ = f"{getdoc(cls)}\n{dedent(_SHARED_DOC.format(name=cls.__name__))}"

    def _fit_block(self, rows: Rows, Y: NDArray) -> Any:
        raise NotImplementedError

    def _predict_block(self, model: Any, rows: Rows) -> NDArray:
        """Probabilities, or standardised numbers, for each column of the block."""
        raise NotImplementedError

    def _fit_columns(self, X: Any, Y: NDArray, task: ArrayLike | None) -> Self:
        self.tasks_ = None if task is None else np.unique(np.asarray(task))
        rows = self._rows(X, task, reset=True)
        check_consistent_length(rows.X, Y)
        known = ~np.isnan(Y)
        table = pd.DataFrame(Y)
        self.constants_ = table.mean().fillna(0).to_numpy()
        varying = np.flatnonzero(table.nunique() > 1)
        together = self._multi_output and (self._takes_unknown or known[:, varying].all())
        self.blocks_ = [varying] if together and len(varying) else list(varying[:, None])
        self.models_ = []
        for block in self.blocks_:
            used = np.flatnonzero(known[:, block].any(axis=1))
            self.models_.append(self._fit_block(rows.take(used), Y[np.ix_(used, block)]))
        return self

    def _predict_columns(self, X: Any, task: ArrayLike | None) -> NDArray:
        check_is_fitted(self)
        rows = self._rows(X, task, reset=False)
        values = np.tile(self.constants_, (rows.X.shape[0], 1))
        for block, model in zip(self.blocks_, self.models_, strict=True):
            values[:, block] = np.reshape(self._predict_block(model, rows), (-1, len(block)))
        return values

    def _rows(self, X: Any, task: ArrayLike | None, reset: bool) -> Rows:
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=reset)
        check_task(X, task, self.tasks_ is not None)
        if self.tasks_ is None:
            return Rows(X, None)
        codes = pd.Index(self.tasks_).get_indexer(np.asarray(task))
        return Rows(X, np.where(codes < 0, len(self.tasks_), codes))

    def _one_hot_tasks(self, rows: Rows) -> Any:
        if rows.task is None or self.tasks_ is None:
            return rows.X
        return rows.beside(1.0 * (rows.task[:, None] == np.arange(len(self.tasks_))))

    def _as_library_target(self, Y: NDArray) -> NDArray:
        if self.job_ == "classes" and Y.shape[1] > 1:
            return Y.argmax(axis=1)
        return Y[:, 0] if Y.shape[1] == 1 else Y

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.target_tags.multi_output = True
        return tags


class PeerClassifier(ClassifierMixin, Peer):
    def fit(self, X: Any, y: Any, task: ArrayLike | None = None) -> Self:
        """`y` holds classes, or is a 0/1 matrix with NaN for unknown. `task` has one per row."""
        y = np.asarray(dense(y))
        self.label_matrix_ = y.ndim == 2
        if self.label_matrix_:
            check_labels(y)
            self.classes_, Y = np.array([0, 1]), y
        else:
            check_classification_targets(y)
            self.classes_, codes = np.unique(y, return_inverse=True)
            Y = np.eye(len(self.classes_))[codes] if len(self.classes_) > 2 else codes[:, None]
        self.job_ = "classes" if len(self.classes_) > 2 else "labels"
        return self._fit_columns(X, read_numbers(Y), task)

    def predict_proba(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """Rows × classes, or rows × labels if fitted on a matrix."""
        values = self._predict_columns(X, task).clip(0, 1)
        if self.job_ == "classes":
            return values / values.sum(axis=1, keepdims=True)
        return values if self.label_matrix_ else np.c_[1 - values, values][:, : len(self.classes_)]

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """Log-odds of each label or class; with two classes, of the second."""
        values = self._predict_columns(X, task).clip(0, 1)
        scores = logit(0.5 + (values - 0.5) * (1 - 2 * _PROBABILITY_MARGIN))
        return scores if self.label_matrix_ or self.job_ == "classes" else scores[:, 0]

    def predict(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        scores = self.decision_function(X, task)
        return self.classes_[scores.argmax(axis=1) if self.job_ == "classes" else 1 * (scores > 0)]


class PeerRegressor(RegressorMixin, Peer):
    def fit(self, X: Any, y: Any, task: ArrayLike | None = None) -> Self:
        """`y` is a vector, or a matrix with NaN for unknown. `task` has one value per row."""
        y = read_numbers(y)
        self.job_, self.target_matrix_ = "numbers", y.ndim == 2
        table = pd.DataFrame(y)
        self.y_mean_ = table.mean().fillna(0).to_numpy()
        self.y_scale_ = table.std(ddof=0).fillna(0).replace(0, 1).to_numpy()
        return self._fit_columns(X, (table.to_numpy() - self.y_mean_) / self.y_scale_, task)

    def predict(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """One value per row, or rows × targets if fitted on a matrix."""
        values = self._predict_columns(X, task) * self.y_scale_ + self.y_mean_
        return values if self.target_matrix_ else values[:, 0]

"""Kernel iLSVM for classes and labels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin
from sklearn.metrics import f1_score
from sklearn.utils.validation import column_or_1d

from ilsvm._util.arrays import Array, Matrix
from ilsvm.calibration import choose_thresholds
from ilsvm.calibration.probabilities import LogOdds
from ilsvm.dual import solve_binary
from ilsvm.kernel.ensemble import Fitted
from ilsvm.kernel.rows import Observations
from ilsvm.kernel.svm import SOLVER, Svm

from .._classes import accuracy, encode_classes
from .._docstrings import with_shared_docs
from ._base import KernelLatentSVM


@with_shared_docs
class KernelILSVMClassifier(ClassifierMixin, KernelLatentSVM):
    """A kernel classifier whose inputs are selected by an Indian buffet process. It tunes itself.

    Fit it on two or more classes, or on a rows × labels matrix with two values. Either may come
    with a task for each row. NaN marks an unknown class or label. The fitted model holds training
    rows.

    Parameters
    ----------
    decision : {"auto", "accuracy", "f1"}, default="auto"
        What the predictions aim at. "auto" is F1 for those labels of a matrix that at most half the
        rows have, and otherwise accuracy.
    loss : {"squared", "hinge"}, default="squared"
        "hinge" ends with a true SVM in the learned kernel, which takes longer.
    {kernel parameters}

    Attributes
    ----------
    {kernel attributes}
    classes_ : array
        The classes, or the positions of a label matrix's columns.
    label_values_ : array
        The values that y held: for a label matrix, those for no and yes.
    thresholds_ : array
        What `decision_function` takes off the log odds. Zeros when the aim is accuracy.
    rates_, deviation_ : array, float
        Each class's or label's share of the training rows, and their mean deviation.
    log_odds_ : object
        The calibration. Its parts are internal.

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from ilsvm import KernelILSVMClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = KernelILSVMClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.predict_proba(X[1::2]).shape
    (75, 3)
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    """

    _stored = ("classes_", "label_values_", "thresholds_", "log_odds_", "rates_", "deviation_")
    _svm_loss = "hinge"

    def __init__(
        self,
        *,
        decision: str = "auto",
        loss: str = "squared",
        joint: bool = True,
        alpha: float = 1.0,
        truncation: int = 8,
        task_column: int | str | None = None,
        handle_unknown_task: str = "shared",
        max_exact_rows: int = 4000,
        n_landmarks: int = 2000,
        n_jobs: int | None = None,
        random_state: Any = None,
    ) -> None:
        self.loss = loss
        self.joint = joint
        self.alpha = alpha
        self.truncation = truncation
        self.task_column = task_column
        self.handle_unknown_task = handle_unknown_task
        self.max_exact_rows = max_exact_rows
        self.n_landmarks = n_landmarks
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.decision = decision

    def predict_proba(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Rows × classes, or for a label matrix rows × labels: the probability of yes."""
        scores = self._scores(X, task)
        found = self.log_odds_.probabilities(scores)
        return np.c_[1 - found, found] if self._is_binary else found

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Log odds less `thresholds_`. Above zero means yes; among classes, the highest wins."""
        scores = self._scores(X, task)
        odds = self.log_odds_(scores) - self.thresholds_
        return odds[:, 0] if self._is_binary else odds

    def predict(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Classes or labels, in the shape and with the values that y had."""
        odds = self.decision_function(X, task)
        chosen = odds.argmax(axis=1) if self.log_odds_.exclusive else (odds > 0).astype(int)
        return self.label_values_[chosen]

    def score(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, task: ArrayLike | None = None
    ) -> float:
        """The share of the known classes or labels that are predicted right."""
        allowed = self.label_values_ if self.target_matrix_ else None
        return accuracy(y, self.predict(X, task), sample_weight, allowed)

    @property
    def _is_binary(self) -> bool:
        return not self.target_matrix_ and len(self.label_values_) == 2

    def _scores(self, X: Any, task: ArrayLike | None) -> Array:
        rows = self._new_rows(X, task)
        return self.rates_ + self.deviation_ * self.ensemble_.scores(*rows)

    def _encode(self, X: Matrix, y: Array, weights: Array, task: Array | None) -> Array:
        values, codes = encode_classes(y)
        if y.ndim == 2 and len(values) > 2:
            if y.shape[1] > 1:
                raise ValueError(
                    f"A label matrix holds two values, such as 0 and 1, but y holds {len(values)}. "
                    "Give classes as one column."
                )
            self.target_matrix_, codes = False, column_or_1d(codes, warn=True)
        if self.target_matrix_ and len(values) == 1 and values[0] in (-1, 0, 1):
            codes = np.where(codes == 0, int(values[0] == 1), -1)
            values = np.array([min(values[0], 0), 1], dtype=values.dtype)
        elif len(present := np.setdiff1d(codes[weights > 0], -1)) < 2:
            raise ValueError(
                "At least two classes with a weight above zero are needed, but y has "
                f"{len(present)} class: {values[present].tolist()}."
            )
        self.label_values_ = values
        # scikit-learn's tools expect a multi-label model's classes to be its columns.
        self.classes_ = np.arange(self.n_outputs_) if self.n_outputs_ > 1 else values
        codes = codes.reshape(len(codes), -1)
        marks = codes == (np.arange(len(values)) if len(values) > 2 else 1)
        return np.where(codes < 0, np.nan, marks)

    def _standardise(self, Y: Array, weights: Array, task: Array | None) -> Array:
        counts, marks = weights @ ~np.isnan(Y), np.nan_to_num(Y)
        overall = (weights @ marks).sum() / counts.sum()
        self.rates_ = np.where(counts > 0, weights @ marks / np.maximum(counts, 1e-300), overall)
        # Rounding must not make a constant label vary.
        self.rates_ = np.where(np.abs(self.rates_ - 1) < 1e-12, 1.0, self.rates_)
        self.deviation_ = float(np.sqrt(np.mean(self.rates_ * (1 - self.rates_)))) or 1.0
        return (Y - self.rates_) / self.deviation_

    def _svm(self, data: Observations, Y: Array, deviation: float) -> Svm:
        def solve(F: Matrix, rows: Array, output: int) -> Array:
            signs, offset = np.where(Y[rows, output] == 1, 1, -1), 2 * self.rates_[output] - 1
            costs, offsets = data.weights[rows, output], np.full(len(rows), offset)
            # The kernel is in units of the noise, so C is 1.
            found = solve_binary(F, signs, 1.0, sample_weight=costs, offset=offsets, **SOLVER)
            return found.weights / (2 * self.deviation_)

        return solve

    def _calibrate(self, fitted: Fitted, Y: Array, standard: Array) -> None:
        scores = self.rates_ + self.deviation_ * fitted.held_out
        self.log_odds_ = LogOdds.fit(scores, Y, exclusive=len(self.label_values_) > 2)
        self.thresholds_ = np.zeros(Y.shape[1])
        if self.decision == "f1" or (self.decision == "auto" and self.target_matrix_):
            choose = _class_thresholds if self.log_odds_.exclusive else choose_thresholds
            self.thresholds_ = choose(self.log_odds_(scores), Y)
        if self.decision == "auto":  # F1 would have a usual label called in every row
            self.thresholds_[self.rates_ > 0.5] = 0.0

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _class_thresholds(odds: Array, marks: Array) -> Array:
    """The share of the classes' log frequencies whose removal gives the best macro F1."""
    logs = np.log((marks.sum(axis=0) + 1) / len(marks))
    return max(
        (share * (logs - logs.mean()) for share in np.linspace(0, 1, 5)),
        key=lambda cut: f1_score(
            marks.argmax(axis=1), (odds - cut).argmax(axis=1), average="macro"
        ),
    )

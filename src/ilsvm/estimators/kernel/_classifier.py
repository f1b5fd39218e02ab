"""Kernel iLSVM for classes, grades and labels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit, log_expit, log_softmax, logsumexp, softmax
from sklearn.base import ClassifierMixin
from sklearn.metrics import f1_score
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ilsvm._util.arrays import Array
from ilsvm.calibration import choose_thresholds
from ilsvm.calibration.probabilities import LogOdds, grade_contrasts
from ilsvm.kernel import defaults
from ilsvm.kernel.fit import Fitted
from ilsvm.kernel.likelihoods import Bernoulli, Grades, Indicators, Likelihood
from ilsvm.kernel.model import Prediction
from ilsvm.kernel.observations import Observations
from ilsvm.kernel.problem import Map
from ilsvm.kernel.solvers.svm import Margin, hinge
from ilsvm.kernel.transforms import moments
from ilsvm.tabular import Table, grade_ranks

from .._checks import target_array
from .._classes import accuracy, class_costs, encode_classes
from .._docstrings import with_shared_docs
from ._base import KernelLatentSVM
from ._checks import check_size
from ._threads import threads
from ._validation import class_scores

_MOST_CALIBRATED = 300_000  # held-out rows × classes


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class KernelILSVMClassifier(ClassifierMixin, KernelLatentSVM):
    """A kernel classifier whose inputs are selected by an Indian buffet process. It tunes itself.

    Fit it on two or more classes, or on a rows × labels matrix with two values. Either may come
    with a task for each row. NaN marks an unknown class or label. The fitted model holds training
    rows.

    Parameters
    ----------
    decision : {"auto", "accuracy", "f1"}, default="auto"
        What the predictions aim at. "auto" is accuracy: `predict` follows `predict_proba`.
    loss : {"squared", "hinge", "ordinal"}, default="squared"
        "hinge" ends with a true SVM in the learned kernel, which takes longer. "ordinal" is for
        grades: numbers, or an ordered Categorical.
    class_weight : dict or "balanced", optional
        Multiplies each class's probability, as if its rows weighed so much more.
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
    log_odds_ : dict
        Each validation's calibration. Its parts are internal.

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

    decision: str = "auto"
    class_weight: Mapping | str | None = None

    _stored = ("classes_", "label_values_", "thresholds_", "log_odds_", "rates_", "deviation_")
    _losses = ("squared", "hinge", "ordinal")

    def predict_proba(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Rows × classes, or for a label matrix rows × labels: the probability of yes."""
        found = self._chances(self._odds(X, task))
        return np.c_[1 - found, found] if self._is_binary else found

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Log odds less `thresholds_`. Above zero means yes; among classes, the highest wins."""
        odds = self._odds(X, task) - self.thresholds_
        return odds[:, 0] if self._is_binary else odds

    def predict(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Classes or labels, in the shape and with the values that y had."""
        odds = self.decision_function(X, task)
        chosen = odds.argmax(axis=1) if self._is_exclusive else (odds > 0).astype(int)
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

    @property
    def _is_exclusive(self) -> bool:
        return len(self.label_values_) > 2

    def _odds(self, X: Any, task: ArrayLike | None) -> Array:
        check_is_fitted(self)
        with threads(self.n_jobs) as map_:
            return self._mixed_odds(self._predict(X, task, map_))

    def _mixed_odds(self, found: Prediction) -> Array:
        served = [name for name, shares in found.shares.items() if shares.any()]
        odds = np.array([self.log_odds_[name](found.means) for name in served])
        if len(served) == 1:
            return odds[0]
        # A row that may be of either kind gets the mean probability, so doubt is not outvoted.
        mean = partial(logsumexp, axis=0, b=np.array([found.shares[n] for n in served])[..., None])
        if self._is_exclusive:
            return mean(log_softmax(odds, axis=2))
        return mean(log_expit(odds)) - mean(log_expit(-odds))

    def _chances(self, odds: Array) -> Array:
        return softmax(odds, axis=1) if self._is_exclusive else expit(odds)

    def _family(self, output: int) -> str:
        return "normal" if len(self.log_odds_["rows"].contrasts) else "binary"

    def _encode(self, y: Any, table: Table, weights: Array, exposure: Array) -> Array:
        order, y = getattr(y, "dtype", np.dtype(float)), target_array(y, len(table))
        values, codes = encode_classes(y)
        check_size(len(y), len(values))
        if self.loss == "ordinal" and self.n_outputs_ > 1:
            raise ValueError(
                f'loss="ordinal" needs one column of grades, but y has {self.n_outputs_}.'
            )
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
        indicators = codes == (np.arange(len(values)) if len(values) > 2 else 1)
        Y, self._contrasts = np.where(codes < 0, np.nan, indicators), np.zeros((0, 0))
        self.rates_ = moments(indicators * 1.0, weights[:, None] * (codes >= 0) + 0 * indicators)[0]
        self.deviation_ = float(np.sqrt(np.mean(self.rates_ * (1 - self.rates_)))) or 1.0
        if self.loss != "ordinal" or len(values) == 2:
            return Y
        ranks = grade_ranks(values, order)
        count = len(values) - 1 if len(values) <= defaults.FEW_GRADES else 2
        self._contrasts = grade_contrasts(self.rates_[np.argsort(ranks)], count)[ranks]
        return Y @ self._contrasts

    def _likelihood(self, data: Observations) -> tuple[Likelihood, Margin | None]:
        if self.loss == "hinge":
            return Indicators(self._is_exclusive), hinge
        if self._contrasts.size:
            return Grades(self._contrasts), None
        return Bernoulli() if data.Y.shape[1] == 1 else Indicators(self._is_exclusive), None

    def _calibrate(
        self, data: Observations, fitted: Fitted, map_: Map
    ) -> dict[str, tuple[Array, dict[str, float]]]:
        contrasts, found = self.__dict__.pop("_contrasts"), {}
        kind = "classes" if self._is_exclusive else "labels"
        if contrasts.size:
            kind = "ordered classes" if Grades(contrasts).is_complete else "grades"
        self.log_odds_: dict[str, LogOdds] = {}
        self.thresholds_ = np.zeros(len(self.rates_))
        for name, blend in fitted.blends.items():
            scores, own = blend.held_out, blend.split.held_out
            indicators, weights = data.Y[own], data.weights[own]
            if contrasts.size:
                indicators = Grades(contrasts).indicators(indicators)
                weights = weights[:, :1] + 0 * indicators
            some = slice(max(_MOST_CALIBRATED // len(self.rates_), 3000))
            sample = scores[some], indicators[some], weights[some] * blend.split.independence
            if blend.split.is_thin:
                odds = self.log_odds_["rows"].tempered(*sample)
            else:
                odds = LogOdds.fit(*sample, kind, contrasts)
            # Thresholds are for new groups where the user names some, and else for new rows.
            if self.decision == "f1" and name in ("rows", "groups" * (data.groups is not None)):
                self.thresholds_ = _f1_thresholds(
                    odds, scores[some], indicators[some], weights[some]
                )
            self.log_odds_[name], chances = odds, odds.probabilities(scores)
            found[name] = chances, class_scores(indicators, chances, weights, odds.exclusive)
        for name, odds in self.log_odds_.items() if self.class_weight is not None else ():
            self.log_odds_[name] = replace(odds, intercepts=odds.intercepts + self._class_odds())
        return found

    def _class_odds(self) -> Array:
        """What `class_weight` adds to each output's log odds."""
        exclusive, logs = self._is_exclusive, []
        for shares in [self.rates_] if exclusive else np.c_[1 - self.rates_, self.rates_]:
            shares, codes = np.maximum(shares, 1e-12), np.arange(len(shares))
            costs = class_costs(self.class_weight, self.label_values_, codes, shares, 0 * codes)
            logs.append(np.log(costs / shares + 1e-300) * (shares.min() > 1e-12 or exclusive))
        return logs[0] if exclusive else np.diff(logs)[:, 0]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


def _f1_thresholds(odds: LogOdds, scores: Array, indicators: Array, weights: Array) -> Array:
    # Each held-out row about as often as its weight says.
    ends = np.cumsum(weights.max(axis=1))
    count = int(np.clip(ends[-1], len(ends), 4 * len(ends)))
    drawn = np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])
    choose = _class_thresholds if odds.exclusive else choose_thresholds
    return choose(odds(scores[drawn]), np.where(weights > 0, indicators, np.nan)[drawn])


def _class_thresholds(odds: Array, indicators: Array) -> Array:
    """The share of the classes' log frequencies whose removal gives the best macro F1."""
    logs = np.log((indicators.sum(axis=0) + 1) / len(indicators))
    return max(
        (share * (logs - logs.mean()) for share in np.linspace(0, 1, 5)),
        key=lambda cut: f1_score(
            indicators.argmax(axis=1), (odds - cut).argmax(axis=1), average="macro"
        ),
    )

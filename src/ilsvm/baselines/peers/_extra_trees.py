"""extra-trees: one extremely randomised forest for all outputs."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesClassifier, ExtraTreesRegressor
from sklearn.model_selection import KFold
from sklearn.preprocessing import TargetEncoder

from .._tasks import require_positive
from ._base import Peer, PeerClassifier, PeerRegressor, Rows

_MOST_ONE_HOT_TASKS = 10
_ENCODER_FOLDS = 10


@dataclass(eq=False, repr=False)
class _Forest(Peer):
    n_estimators: int = 300
    min_samples_leaf: int = 1
    breadth: float = 1.0
    random_state: Any = None

    def _fit_block(self, rows: Rows, Y: NDArray) -> Any:
        require_positive(self, "breadth")
        encoders = []
        if rows.task is not None and len(np.unique(rows.task)) > _MOST_ONE_HOT_TASKS:
            encoders = [_encoder(rows.task, y) for y in Y.T]
            # A row's own target must not enter the mean that it is given.
            means = np.empty_like(Y)
            folds = KFold(_ENCODER_FOLDS, shuffle=True, random_state=self.random_state)
            for train, held in folds.split(Y):
                fitted = [_encoder(rows.task[train], y) for y in Y[train].T]
                means[held] = _task_means(fitted, rows.task[held])
            X = rows.beside(means)
        else:
            X = self._one_hot_tasks(rows)
        # A 0/1 column's variance is half its Gini impurity, so the regressor serves labels too.
        forest = (ExtraTreesClassifier if self.job_ == "classes" else ExtraTreesRegressor)(
            self.n_estimators,
            min_samples_leaf=self.min_samples_leaf,
            max_features=float(min(1, self.breadth / np.sqrt(X.shape[1]))),
            random_state=self.random_state,
        )
        return forest.fit(X, self._as_library_target(Y)), encoders

    def _predict_block(self, model: Any, rows: Rows) -> NDArray:
        forest, encoders = model
        if encoders and rows.task is not None:
            X = rows.beside(_task_means(encoders, rows.task))
        else:
            X = self._one_hot_tasks(rows)
        return forest.predict_proba(X) if self.job_ == "classes" else forest.predict(X)


def _encoder(task: NDArray, y: NDArray) -> TargetEncoder:
    return TargetEncoder(target_type="continuous").fit(task[:, None], y)


def _task_means(encoders: list[TargetEncoder], task: NDArray) -> NDArray:
    return np.hstack([encoder.transform(task[:, None]) for encoder in encoders])


class ExtraForestClassifier(PeerClassifier, _Forest):
    """scikit-learn's extra trees, as one forest for all classes or labels.

    Up to ten tasks become one-hot inputs. More become their mean target, found out of fold.

    Parameters
    ----------
    n_estimators : int, default=300
    min_samples_leaf : int, default=1
    breadth : float, default=1.0
        Each split sees `breadth` × √D of the D inputs.
    random_state : int, RandomState or None, default=None
    """


class ExtraForestRegressor(PeerRegressor, _Forest):
    """scikit-learn's extra trees, as one forest for all targets, which are standardised.

    The parameters are those of `ExtraForestClassifier`.
    """

"""catboost: gradient boosting with symmetric trees, which all outputs share."""

from __future__ import annotations

from typing import Any

import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, softmax

from ._base import PeerClassifier, PeerRegressor, Rows
from ._boosting import Booster, Watched, import_rival

# For one column, and for several.
_LOSSES = {
    "classes": ("MultiClass", "MultiClass"),
    "labels": ("Logloss", "MultiLogloss"),
    "numbers": ("RMSE", "MultiRMSE"),
}


class _CatBoost(Booster):
    def __init__(
        self,
        depth: int = 6,
        border_count: int = 32,
        label_loss: str = "log",
        learning_rate: float = 0.1,
        breadth: float = 2.0,
        max_rounds: int = 2000,
        patience: int | None = 30,
        refit: bool = True,
        random_state: Any = None,
        one_hot_max_size: int = 2,
    ) -> None:
        self.depth = depth
        self.border_count = border_count
        self.label_loss = label_loss
        self.learning_rate = learning_rate
        self.breadth = breadth
        self.max_rounds = max_rounds
        self.patience = patience
        self.refit = refit
        self.random_state = random_state
        self.one_hot_max_size = one_hot_max_size

    def _fitted_as(self) -> str:
        if self.label_loss not in ("log", "squared"):
            raise ValueError(f"label_loss must be log or squared; got {self.label_loss!r}.")
        return "numbers" if (self.job_, self.label_loss) == ("labels", "squared") else self.job_

    def _boost(
        self, rows: Rows, Y: NDArray, rounds: int, seed: int, watched: Watched | None = None
    ) -> tuple[Any, int]:
        catboost = import_rival("catboost")

        def pool(rows: Rows, Y: NDArray) -> Any:
            return _pool(rows, self._as_library_target(Y))

        model = catboost.CatBoost(
            {
                "loss_function": _LOSSES[self._fitted_as()][Y.shape[1] > 1],
                "iterations": rounds,
                "depth": self.depth,
                "border_count": self.border_count,
                "one_hot_max_size": self.one_hot_max_size,
                "learning_rate": self.learning_rate,
                "rsm": self._column_share(rows),
                "leaf_estimation_iterations": 1,
                "random_seed": seed,
                "thread_count": 1,
                "allow_writing_files": False,
                "logging_level": "Silent",
            }
        )
        stopping = watched and {"eval_set": pool(*watched), "early_stopping_rounds": self.patience}
        model.fit(pool(rows, Y), **stopping or {})
        return model, model.tree_count_

    def _predict_boosted(self, model: Any, rows: Rows) -> NDArray:
        raw = model.predict(_pool(rows), "RawFormulaVal", thread_count=1)
        if self.job_ == "classes":
            return softmax(raw, axis=1)
        return expit(raw) if self._fitted_as() == "labels" else raw


def _pool(rows: Rows, y: NDArray | None = None) -> Any:
    X, tasks = rows.X, None
    if rows.task is not None:
        # Only a frame can hold whole numbers, as categories must be, beside fractions.
        X = pd.DataFrame(X.toarray() if sparse.issparse(X) else X).rename(columns=str)
        X, tasks = X.assign(task=rows.task), ["task"]
    elif sparse.issparse(X):
        X = sparse.csc_matrix(X)
    return import_rival("catboost").Pool(X, y, cat_features=tasks, thread_count=1)


class CatBoostClassifier(PeerClassifier, _CatBoost):
    """CatBoost for classes or a label matrix, with the task as a categorical input.

    Parameters
    ----------
    depth : int, default=6
    border_count : int, default=32
        These two are CatBoost's own.
    label_loss : {"log", "squared"}, default="log"
        The loss for 0/1 targets. Only the squared one starts from each label's frequency.
    learning_rate : float, default=0.1
    breadth : float, default=2.0
        Each split sees `breadth` × √D of the D inputs; more of sparse ones.
    max_rounds : int, default=2000
    patience : int or None, default=30
        Boosting stops after this many rounds without a gain on a held-out fifth of the rows.
        With None, one model gets `max_rounds` on all rows.
    refit : bool, default=True
        Boost again on all rows for as many rounds, and average the two models.
    random_state : int, RandomState or None, default=None
    one_hot_max_size : int, default=2
        Categories with more levels, the task included, become target statistics.

    Attributes
    ----------
    classes_ : the classes, or 0 and 1 for a label matrix.
    tasks_ : the tasks seen in training, or None.
    models_ : what was fitted to each of `blocks_`, which list columns of the target.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.linspace(-1, 1, 200)[:, None], np.arange(200) // 100
    >>> model = CatBoostClassifier().fit(X, y)
    >>> model.predict([[-0.5], [0.5]])
    array([0, 1])
    """


class CatBoostRegressor(PeerRegressor, _CatBoost):
    """CatBoost for one target or a matrix, with the task as a categorical input.

    The parameters are those of `CatBoostClassifier`.

    Attributes
    ----------
    tasks_ : the tasks seen in training, or None.
    models_ : what was fitted to each of `blocks_`, which list columns of the target.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.linspace(-1, 1, 200)[:, None], np.repeat([10.0, 20.0], 100)
    >>> model = CatBoostRegressor().fit(X, y)
    >>> model.predict([[-0.5], [0.5]]).round(-1)
    array([10., 20.])
    """

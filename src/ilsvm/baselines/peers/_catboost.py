"""catboost: gradient boosting with symmetric trees, which all outputs share."""

from dataclasses import dataclass
from typing import Any

import pandas as pd
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, softmax

from .._libraries import Batch, catboost_pool, train_catboost
from .._tasks import dense, require_choice
from ._base import PeerClassifier, PeerRegressor, Rows
from ._boosting import Booster, Validation

# For one column, and for several.
_LOSSES = {
    "classes": ("MultiClass", "MultiClass"),
    "labels": ("Logloss", "MultiLogloss"),
    "numbers": ("RMSE", "MultiRMSE"),
}


@dataclass(eq=False, repr=False)
class _CatBoost(Booster):
    depth: int = 6
    border_count: int = 32
    label_loss: str = "log"
    learning_rate: float = 0.1
    breadth: float = 2.0
    max_rounds: int = 2000
    patience: int | None = 30
    refit: bool = True
    random_state: Any = None
    one_hot_max_size: int = 2

    def _fitted_as(self) -> str:
        require_choice(self, "label_loss", "log", "squared")
        return "numbers" if (self.job_, self.label_loss) == ("labels", "squared") else self.job_

    def _boost(
        self, rows: Rows, Y: NDArray, rounds: int, seed: int, validation: Validation | None = None
    ) -> tuple[Any, int]:
        params = {
            "loss_function": _LOSSES[self._fitted_as()][Y.shape[1] > 1],
            "iterations": rounds,
            "depth": self.depth,
            "border_count": self.border_count,
            "one_hot_max_size": self.one_hot_max_size,
            "learning_rate": self.learning_rate,
            "rsm": self._column_share(rows),
            "leaf_estimation_iterations": 1,
            "random_seed": seed,
        }
        held = validation and _batch(validation[0], self._as_library_target(validation[1]))
        train = _batch(rows, self._as_library_target(Y))
        model = train_catboost(params, train, held, self.patience)
        return model, model.tree_count_

    def _predict_boosted(self, model: Any, rows: Rows) -> NDArray:
        raw = model.predict(catboost_pool(_batch(rows)), "RawFormulaVal", thread_count=1)
        if self.job_ == "classes":
            return softmax(raw, axis=1)
        return expit(raw) if self._fitted_as() == "labels" else raw


def _batch(rows: Rows, y: NDArray | None = None) -> Batch:
    X, tasks = rows.X, None
    if rows.task is not None:
        # Only a frame can hold whole numbers, as categories must be, beside fractions.
        X = pd.DataFrame(dense(X)).rename(columns=str)
        X, tasks = X.assign(task=rows.task), ["task"]
    elif sparse.issparse(X):
        X = sparse.csc_matrix(X)
    return Batch(X, y, categories=tasks)


class CatBoostClassifier(PeerClassifier, _CatBoost):
    """CatBoost for classes or a label matrix, with the task as a categorical input.

    Parameters
    ----------
    depth : int, default=6
    border_count : int, default=32
        These two are CatBoost's own.
    label_loss : {"log", "squared"}, default="log"
        The loss for 0/1 targets. Only the squared one starts from each label's frequency.
    learning_rate, breadth, max_rounds, patience, refit, random_state
        As in `LightGBMClassifier`.
    one_hot_max_size : int, default=2
        Categories with more levels, the task included, become target statistics.
    """


class CatBoostRegressor(PeerRegressor, _CatBoost):
    """CatBoost for one target or a matrix, with the task as a categorical input.

    The parameters are those of `CatBoostClassifier`.
    """

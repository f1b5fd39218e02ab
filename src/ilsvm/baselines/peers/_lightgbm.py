"""lightgbm: leaf-wise gradient boosting."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, logit

from .._libraries import Batch, train_lightgbm
from ._base import PeerClassifier, PeerRegressor, Rows
from ._boosting import Booster, Validation

_OBJECTIVES = {"classes": "multiclass", "labels": "binary", "numbers": "regression"}
# On classes that can be separated, the loss falls for ever.
_LEAST_LOG_LOSS_GAIN = 5e-4


@dataclass(eq=False, repr=False)
class _LightGBM(Booster):
    num_leaves: int = 16
    min_data_in_leaf: int = 10
    extra_trees: bool = False
    max_bin: int = 31
    cat_smooth: float = 1.0
    learning_rate: float = 0.1
    breadth: float = 2.0
    max_rounds: int = 2000
    patience: int | None = 20
    refit: bool = True
    random_state: Any = None

    def _boost(
        self, rows: Rows, Y: NDArray, rounds: int, seed: int, validation: Validation | None = None
    ) -> tuple[Any, int]:
        params: dict[str, Any] = {
            "objective": _OBJECTIVES[self.job_],
            "num_class": Y.shape[1],
            "num_leaves": self.num_leaves,
            "min_data_in_leaf": self.min_data_in_leaf,
            "extra_trees": self.extra_trees,
            "max_bin": self.max_bin,
            "learning_rate": self.learning_rate,
            "feature_fraction": self._column_share(rows),
            "cat_smooth": self.cat_smooth,
            # By default a branch of tasks needs a hundred rows.
            "min_data_per_group": 20,
            "seed": seed,
            "force_col_wise": not sparse.issparse(rows.X),
            "force_row_wise": sparse.issparse(rows.X),
        }
        loss = _MatrixLoss(Y, self.job_) if self.job_ != "classes" and Y.shape[1] > 1 else None
        if loss:
            params |= {"objective": loss.derivatives, "metric": "None"}

        def matrix_loss(raw: NDArray, _: Any) -> tuple[str, float, bool]:
            assert loss and validation
            return "loss", loss.value(raw, validation[1]), False

        least = 0 if self.job_ == "numbers" else _LEAST_LOG_LOSS_GAIN
        train, held = _batch(rows, Y), validation and _batch(*validation)
        metric = matrix_loss if loss else None
        booster = train_lightgbm(params, rounds, train, held, self.patience, least, metric)
        return (booster, loss), booster.best_iteration or rounds

    def _predict_boosted(self, model: Any, rows: Rows) -> NDArray:
        booster, loss = model
        values = booster.predict(_inputs(rows), num_threads=1)
        return loss.mean(values) if loss else values


class _MatrixLoss:
    """LightGBM's own loss for each column, so that one booster bins the inputs once for all.

    Each column still gets its own trees. They stop together, which is steadier for rare labels.
    """

    def __init__(self, Y: NDArray, job: str) -> None:
        self.Y, self.binary = Y, job == "labels"
        self.start = logit(Y.mean(axis=0)) if self.binary else Y.mean(axis=0)

    def mean(self, raw: NDArray) -> NDArray:
        return expit(raw + self.start) if self.binary else raw + self.start

    def derivatives(self, raw: NDArray, _: Any) -> tuple[NDArray, NDArray]:
        mean = self.mean(raw)
        return mean - self.Y, mean * (1 - mean) if self.binary else np.ones_like(mean)

    def value(self, raw: NDArray, Y: NDArray) -> float:
        raw = raw + self.start
        return float(np.mean(np.logaddexp(0, raw) - Y * raw if self.binary else (raw - Y) ** 2))


def _batch(rows: Rows, Y: NDArray) -> Batch:
    label = Y.argmax(axis=1) if Y.shape[1] > 1 else Y[:, 0]
    return Batch(_inputs(rows), label, categories=None if rows.task is None else [rows.X.shape[1]])


def _inputs(rows: Rows) -> Any:
    X = rows.X if rows.task is None else rows.beside(rows.task[:, None])
    return sparse.csr_matrix(X) if sparse.issparse(X) else X


class LightGBMClassifier(PeerClassifier, _LightGBM):
    """LightGBM for classes or a label matrix, with the task as a categorical input.

    Parameters
    ----------
    num_leaves : int, default=16
    min_data_in_leaf : int, default=10
    extra_trees : bool, default=False
    max_bin : int, default=31
    cat_smooth : float, default=1.0
        These five are LightGBM's own. A task needs `cat_smooth` rows to be split on.
    learning_rate : float, default=0.1
    breadth : float, default=2.0
        Each tree sees `breadth` × √D of the D inputs; more of sparse ones.
    max_rounds : int, default=2000
    patience : int or None, default=20
        Boosting stops after this many rounds without a gain on a held-out fifth of the rows.
        With None, one model gets `max_rounds` on all rows.
    refit : bool, default=True
        Boost again on all rows for as many rounds, and average the two models.
    random_state : int, RandomState or None, default=None
    """


class LightGBMRegressor(PeerRegressor, _LightGBM):
    """LightGBM for one target or a matrix, with the task as a categorical input.

    The parameters are those of `LightGBMClassifier`.
    """

"""gpboost: boosted trees for the shared function, and a random intercept for each task."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .._normal import NormalPredictions
from ._base import PeerClassifier, PeerRegressor, Rows
from ._boosting import Booster, Watched, import_rival


class _GPBoost(Booster):
    _multi_output = False

    def __init__(
        self,
        num_leaves: int = 8,
        min_data_in_leaf: int = 10,
        learning_rate: float = 0.1,
        breadth: float = 2.0,
        max_rounds: int = 1000,
        patience: int | None = 15,
        refit: bool = True,
        random_state: Any = None,
    ) -> None:
        self.num_leaves = num_leaves
        self.min_data_in_leaf = min_data_in_leaf
        self.learning_rate = learning_rate
        self.breadth = breadth
        self.max_rounds = max_rounds
        self.patience = patience
        self.refit = refit
        self.random_state = random_state

    def _boost(
        self, rows: Rows, Y: NDArray, rounds: int, seed: int, watched: Watched | None = None
    ) -> tuple[Any, int]:
        gpboost = import_rival("gpboost")
        if rows.task is None:
            raise ValueError("GPBoost needs a task for each row: give task=.")
        likelihood = "gaussian" if self.job_ == "numbers" else "bernoulli_logit"
        effects = gpboost.GPModel(
            group_data=rows.task, likelihood=likelihood, num_parallel_threads=1
        )
        params: dict[str, Any] = {
            "num_leaves": self.num_leaves,
            "min_data_in_leaf": self.min_data_in_leaf,
            "learning_rate": self.learning_rate,
            "feature_fraction": self._column_share(rows),
            # Plain gradient steps grow as one over the noise variance, and diverge on clean data.
            "leaves_newton_update": self.job_ == "numbers",
            "seed": seed,
            "num_threads": 1,
            "deterministic": True,
            "force_col_wise": True,
            "verbose": -1,
        }
        train, stopping = gpboost.Dataset(_inputs(rows), Y[:, 0]), {}
        if watched:
            effects.set_prediction_data(group_data_pred=watched[0].task)
            stopping = {
                "valid_sets": [gpboost.Dataset(_inputs(watched[0]), watched[1][:, 0], train)],
                "early_stopping_rounds": self.patience,
                "verbose_eval": False,
            }
            params["metric"] = "l2" if self.job_ == "numbers" else "binary_logloss"
        booster = gpboost.train(params, train, rounds, gp_model=effects, **stopping)
        return booster, booster.best_iteration or rounds

    def _predict_boosted(self, model: Any, rows: Rows) -> NDArray:
        predicted = model.predict(_inputs(rows), group_data_pred=rows.task, pred_latent=False)
        return predicted["response_mean"]


def _inputs(rows: Rows) -> Any:
    return sparse.csr_matrix(rows.X) if sparse.issparse(rows.X) else rows.X


class GPBoostClassifier(PeerClassifier, _GPBoost):
    """GPBoost with a logit link and a random intercept per task. `task` is required.

    Three or more classes are each fitted against the rest.

    Parameters
    ----------
    num_leaves : int, default=8
    min_data_in_leaf : int, default=10
        These two are GPBoost's own.
    learning_rate : float, default=0.1
    breadth : float, default=2.0
        Each tree sees `breadth` × √D of the D inputs; more of sparse ones.
    max_rounds : int, default=1000
    patience : int or None, default=15
        Boosting stops after this many rounds without a gain on a held-out fifth of the rows.
        With None, one model gets `max_rounds` on all rows.
    refit : bool, default=True
        Boost again on all rows for as many rounds, and average the two models.
    random_state : int, RandomState or None, default=None

    Attributes
    ----------
    classes_ : the classes, or 0 and 1 for a label matrix.
    tasks_ : the tasks seen in training, or None.
    models_ : what was fitted to each of `blocks_`, which list columns of the target.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.linspace(-1, 1, 200)[:, None], np.arange(200) // 100
    >>> model = GPBoostClassifier().fit(X, y, task=np.arange(200) % 4)
    >>> model.predict([[-0.5], [0.5]], task=[0, 1])
    array([0, 1])
    """


class GPBoostRegressor(NormalPredictions, PeerRegressor, _GPBoost):
    """GPBoost with Gaussian noise and a random intercept per task. `task` is required.

    The parameters are those of `GPBoostClassifier`. Intervals and quantiles are GPBoost's own.

    Attributes
    ----------
    tasks_ : the tasks seen in training, or None.
    models_ : what was fitted to each of `blocks_`, which list columns of the target.

    Examples
    --------
    >>> import numpy as np
    >>> X, y = np.linspace(-1, 1, 200)[:, None], np.repeat([10.0, 20.0], 100)
    >>> model = GPBoostRegressor().fit(X, y, task=np.arange(200) % 4)
    >>> model.predict([[-0.5], [0.5]], task=[0, 1]).round(-1)
    array([10., 20.])
    """

    def _moments(self, X: Any, task: ArrayLike | None) -> tuple[NDArray, NDArray]:
        mean, rows = self.predict(X, task), self._rows(X, task, reset=False)
        variance = np.zeros((len(mean), len(self.y_scale_)))
        for (column,), members in zip(self.blocks_, self.models_, strict=True):
            for member in members:
                found = member.predict(_inputs(rows), group_data_pred=rows.task, predict_var=True)
                variance[:, column] += found["response_var"] / len(members)
        return mean, np.reshape(variance * self.y_scale_**2, mean.shape)

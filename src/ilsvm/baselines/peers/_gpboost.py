"""gpboost: boosted trees for the shared function, and a random intercept for each task."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from .._libraries import Batch, random_effects, train_gpboost
from .._normal import NormalPredictions
from ._base import PeerClassifier, PeerRegressor, Rows
from ._boosting import Booster, Validation


@dataclass(eq=False, repr=False)
class _GPBoost(Booster):
    _multi_output = False

    num_leaves: int = 8
    min_data_in_leaf: int = 10
    learning_rate: float = 0.1
    breadth: float = 2.0
    max_rounds: int = 1000
    patience: int | None = 15
    refit: bool = True
    random_state: Any = None

    def _boost(
        self, rows: Rows, Y: NDArray, rounds: int, seed: int, validation: Validation | None = None
    ) -> tuple[Any, int]:
        if rows.task is None:
            raise ValueError("GPBoost needs a task for each row: give task=.")
        likelihood = "gaussian" if self.job_ == "numbers" else "bernoulli_logit"
        params: dict[str, Any] = {
            "num_leaves": self.num_leaves,
            "min_data_in_leaf": self.min_data_in_leaf,
            "learning_rate": self.learning_rate,
            "feature_fraction": self._column_share(rows),
            # Plain gradient steps grow as one over the noise variance, and diverge on clean data.
            "leaves_newton_update": self.job_ == "numbers",
            "seed": seed,
            "metric": "l2" if self.job_ == "numbers" else "binary_logloss",
        }
        effects, held = random_effects(rows.task, likelihood), validation and _batch(*validation)
        booster = train_gpboost(params, rounds, effects, _batch(rows, Y), held, self.patience)
        return booster, booster.best_iteration or rounds

    def _predict_boosted(self, model: Any, rows: Rows) -> NDArray:
        predicted = model.predict(_inputs(rows), group_data_pred=rows.task, pred_latent=False)
        return predicted["response_mean"]


def _batch(rows: Rows, Y: NDArray) -> Batch:
    return Batch(_inputs(rows), Y[:, 0], levels=rows.task)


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
    learning_rate, breadth, max_rounds, patience, refit, random_state
        As in `LightGBMClassifier`.
    """


class GPBoostRegressor(NormalPredictions, PeerRegressor, _GPBoost):
    """GPBoost with Gaussian noise and a random intercept per task. `task` is required.

    The parameters are those of `GPBoostClassifier`. Intervals and quantiles are GPBoost's own.
    """

    def _moments(self, X: Any, task: ArrayLike | None) -> tuple[NDArray, NDArray]:
        mean, rows = self.predict(X, task), self._rows(X, task, reset=False)
        variance = np.zeros((len(mean), len(self.y_scale_)))
        for (column,), members in zip(self.blocks_, self.models_, strict=True):
            for member in members:
                found = member.predict(_inputs(rows), group_data_pred=rows.task, predict_var=True)
                variance[:, column] += found["response_var"] / len(members)
        return mean, np.reshape(variance * self.y_scale_**2, mean.shape)

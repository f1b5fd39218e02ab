"""What format 2's kernel models did otherwise than today's, so that they answer as they did."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.kernel.model import Ensemble
from ilsvm.kernel.prior.inputs import InputMap, PriorRows
from ilsvm.kernel.problem import Map


@dataclass(frozen=True)
class ClippingInputMap(InputMap):
    """A value far past its fence is clipped, unless its partner is far out too."""

    partners: Array  # for each number, another that it follows closely, or itself

    def places(self, X: Array) -> Array:
        X = np.where(np.isnan(X), self.medians, X)
        if (self.partners != np.arange(len(self.partners))).any():
            inside, widths = np.clip(X, *self.fences), self.fences[1] - self.fences[0]
            beyond = np.abs(X - inside) / np.where(widths > 0, widths, np.inf)
            allowed = (0.25 + 3 * beyond[:, self.partners]) * widths
            X = np.where(widths > 0, np.clip(X, inside - allowed, inside + allowed), X)
        return super().places(X)


@dataclass(frozen=True)
class TaskEnsemble(Ensemble):
    for_new_tasks: Ensemble | None

    def means(self, rows: PriorRows, map_: Map = map) -> Array:
        means = super().means(rows, map_)
        if self.for_new_tasks and (new := rows.codes[:, -1] < 0).any():
            means[new] = np.maximum(self.for_new_tasks.means(rows[new], map_), self.floor)
        return means


def add_validations(estimator: Any) -> None:
    """A kernel estimator of format 1 or 2 has one calibration, which serves every row."""
    estimator._validation = {}
    if hasattr(estimator, "log_odds_"):
        estimator.log_odds_ = {"rows": estimator.log_odds_}
        return
    estimator.losses_ = [estimator.loss] * estimator.n_outputs_
    if hasattr(predictive := estimator.error_quantiles_, "outputs"):
        estimator.error_quantiles_ = replace(predictive, outputs={"rows": predictive.outputs})

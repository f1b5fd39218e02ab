"""Format 1's ensemble and calibration, and adapters through which today's estimators use them."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import ndtr, ndtri

from ilsvm._util.arrays import Array, Matrix
from ilsvm.tabular import Encoder, Table

from .inputs import Columns, Scaling, Steps
from .kernel import Expansion, Variance


@dataclass(frozen=True)
class Member:
    name: str
    steps: Steps | None
    expansion: Expansion
    weight: float


@dataclass(frozen=True)
class Ensemble:
    columns: Columns
    scaling: Scaling
    members: tuple[Member, ...]
    spread: Variance | None


@dataclass(frozen=True)
class TargetScale:
    """target = centre + scale · score, by task and output. The last row is a new task's."""

    centre: Array
    scale: Array
    between: Array  # the deviation of the tasks' centres


@dataclass(frozen=True)
class ErrorQuantiles:
    """For each output, the sizes that its errors stayed below with these probabilities."""

    levels: Array
    sizes: Array


@dataclass(frozen=True)
class LogOdds:
    exclusive: bool
    centres: Array
    shared: Array
    intercepts: Array
    coupling: Array

    def __call__(self, scores: Array) -> Array:
        def soft_log(values: Array) -> Array:
            return np.log(0.06 * (np.logaddexp(0, values / 0.06) + 0.15))

        terms = [soft_log(scores) - (0 if self.exclusive else soft_log(1 - scores)), 4 * scores]
        if not self.exclusive and scores.shape[1] > 1:
            second, first = np.hsplit(np.partition(scores, -2, axis=1)[:, -2:], 2)
            terms.append(4 * np.where(scores == first, second, first))
        others = 4 * (scores - self.centres[0])[:, : len(self.coupling)]
        shared = np.tensordot(self.shared, terms - self.centres[1:, None], 1)
        return shared + self.intercepts + others @ self.coupling


class _Prediction(NamedTuple):
    means: Array
    inputs: Matrix
    task: Array | None

    @property
    def shares(self) -> dict[str, Array]:
        return {"rows": np.ones(len(self.means))}


@dataclass(frozen=True)
class Model:
    """Stands in for both the estimator's `ensemble_` and its `error_quantiles_`."""

    ensemble: Ensemble
    units: TargetScale
    errors: ErrorQuantiles | None

    def predict(self, table: Table, map_: Any) -> _Prediction:
        if np.isnan(table.numbers.data if sparse.issparse(table.numbers) else table.numbers).any():
            raise ValueError("X contains NaN, which a model from an earlier release cannot take.")
        ensemble, task = self.ensemble, table.codes[:, 0] if table.codes.size else None
        F, row = ensemble.scaling(ensemble.columns(table.numbers)), self._row(task)
        scores = sum(m.weight * m.expansion.scores(F, task, m.steps) for m in ensemble.members)
        return _Prediction(self.units.centre[row] + self.units.scale[row] * scores, F, task)

    def quantiles(
        self, found: _Prediction, exposure: Array, probabilities: Array, map_: Any
    ) -> Array:
        """They are symmetric. Past the largest error seen, they grow as a normal distribution's."""
        assert self.errors and self.ensemble.spread
        levels, row, normal = self.errors.levels, self._row(found.task), ndtri(probabilities)
        coverages = np.abs(2 * probabilities - 1)
        sizes = np.array(
            [np.interp(coverages, *own) for own in zip(levels, self.errors.sizes, strict=True)]
        )
        sizes *= np.maximum(np.abs(normal) / ndtri(0.5 + levels[:, -1:] / 2), 1.0)
        deviations = np.sqrt(self.ensemble.spread.variance(found.inputs, found.task))[:, None]
        is_new = False if found.task is None else found.task[:, None] < 0
        unknown_centre = (is_new * self.units.between)[..., None] * normal
        reach = np.hypot((self.units.scale[row] * deviations)[..., None] * sizes, unknown_centre)
        return found.means[..., None] + np.sign(normal) * reach

    def deviations(self, found: _Prediction, exposure: Array, bounds: Array, map_: Any) -> Array:
        return self.quantiles(found, exposure, ndtr(np.ones(1)), map_)[..., 0] - found.means

    def _row(self, task: Array | None) -> Array | int:
        return 0 if task is None or len(self.units.centre) == 1 else task


def adapt(estimator: Any) -> None:
    """Give a kernel estimator that was just read from format 1 the parts that today's have."""
    width = len(estimator.feature_relevance_)
    estimator.encoder_ = Encoder(list(map(str, range(width))), list(range(width)), [], [], [], [])
    if hasattr(estimator, "log_odds_"):
        units = TargetScale(estimator.rates_[None], np.array([[estimator.deviation_]]), np.zeros(1))
        estimator.ensemble_ = Model(estimator.ensemble_, units, None)
        return
    estimator.ensemble_ = Model(estimator.ensemble_, estimator.units_, estimator.error_quantiles_)
    estimator.error_quantiles_ = estimator.ensemble_
    estimator.bounds_ = np.array([[-np.inf], [np.inf]]).repeat(estimator.n_outputs_, axis=1)

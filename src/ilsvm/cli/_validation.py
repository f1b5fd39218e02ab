"""The cross-validation of `ilsvm fit`: scores with error bars, and a constant to beat."""

import warnings
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit, softmax
from sklearn.base import clone

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, Split
from ilsvm.study import Tuning, resamples, sampling_units, tune
from ilsvm.study.fitting import Data
from ilsvm.study.metrics import measure
from ilsvm.study.metrics.names import merit

Outputs = dict[str, Array]  # for the held-out rows, as `Tuning.outputs`

_RESAMPLES = 100


def cross_validate(
    model: Any, dataset: Dataset, setting: dict, folds: list[Split], metric: str, **more: Any
) -> Tuning:
    trial = clone(model)
    if dataset.task is not None:
        trial.set_params(handle_unknown_task="shared")  # groups can hold out a whole task
    grid = {name: [value] for name, value in setting.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # only the final fit's warnings concern the user
        return tune(trial, dataset, grid, folds=folds, select_by=metric, **more)


class Judge:
    """Scores outputs for the held-out `rows`. Errors come from a bootstrap of rows or groups."""

    def __init__(self, dataset: Dataset, rows: Array) -> None:
        self.dataset, self.rows, self.data = dataset, rows, Data(dataset)
        group = None if dataset.group is None else dataset.group[rows]
        self.units = sampling_units(len(rows), group, dataset.time is not None)

    def score(self, metric: str, outputs: Outputs, picked: Any = slice(None)) -> float:
        own = {name: values[picked] for name, values in outputs.items()}
        return measure(metric, {}, self.data.entries(self.rows[picked], own))

    def margin(
        self, metric: str, outputs: Outputs, less: Outputs | None = None, level: float = 0.975
    ) -> float:
        """How far the score, or its lead over `less`, may lie above the truth."""
        drawn = [
            self.score(metric, outputs, picked) - (self.score(metric, less, picked) if less else 0)
            for picked in islice(resamples(self.units, 0), _RESAMPLES)
        ]
        spread = np.std([value for value in drawn if not np.isnan(value)] or [np.nan])
        count = max(self.units.max(), 1)
        return float(stats.t.ppf(level, count) * spread * np.sqrt((count + 1) / count))

    def best_constant(self, metric: str) -> Outputs:
        return max(self._constants, key=lambda outputs: worth(metric, self.score(metric, outputs)))

    def beats(self, metric: str, outputs: Outputs, other: Outputs) -> bool:
        """A useless model passes about one time in twenty."""
        own, theirs = (worth(metric, self.score(metric, one)) for one in (outputs, other))
        return bool(own > theirs + np.nan_to_num(self.margin(metric, outputs, other, 0.95)))

    def decided(self, values: Array) -> Outputs:
        """The outputs that follow from decision values that are log odds."""
        if self.dataset.kind == "labels":
            return {"scores": values, "predictions": values > 0, "probabilities": expit(values)}
        chances = softmax(values, axis=1)
        return {"scores": values, "predictions": values.argmax(axis=1), "probabilities": chances}

    @cached_property
    def _constants(self) -> list[Outputs]:
        """Predictions that ignore the inputs, among which is the best one for any metric."""
        dataset, rows = self.dataset, self.rows
        y, ones = dataset.y[rows], np.ones(len(rows))
        exposure = ones if dataset.exposure is None else dataset.exposure[rows]
        weight = exposure * (ones if dataset.weight is None else dataset.weight[rows])
        if dataset.kind == "classes":
            y = 1.0 * (y[:, None] == dataset.classes)
        rates = y.reshape(len(y), -1) / exposure[:, None]
        rates = np.where(np.isnan(rates).all(axis=0), 0.0, rates)
        weights, rates = weight[:, None] * ~np.isnan(rates), np.nan_to_num(rates)
        mean = np.average(rates, axis=0, weights=weights)

        def each_row(values: Array) -> Array:
            return np.outer(exposure, values).reshape(y.shape)

        if dataset.kind == "regression":
            median = np.quantile(rates, 0.5, axis=0, weights=weights, method="inverted_cdf")
            return [{"predictions": each_row(level)} for level in (mean, median)]
        mean = mean.clip(1e-12, 1 - 1e-12)
        if dataset.kind == "classes":
            return [self.decided(each_row(np.log(mean)))]
        odds = np.log(mean / (1 - mean))
        # F1 is best when the commonest labels are always predicted, however rare they are.
        cuts = np.unique(np.quantile(odds, np.linspace(0, 1, 21), method="nearest"))
        return [self.decided(each_row(odds - cut)) for cut in (0, *(cuts - 1e-9))]


def worth(metric: str, score: float) -> float:
    return float(np.nan_to_num(merit(metric, {}, score), nan=-np.inf))

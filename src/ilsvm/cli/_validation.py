"""Held-out scores for `ilsvm fit`, with error bars, and a constant to beat."""

import warnings
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np
from scipy import stats
from scipy.special import expit, logit, softmax
from sklearn.base import clone

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, Split
from ilsvm.study import Tuning, resamples, sampling_units, tune
from ilsvm.study.fitting import Data
from ilsvm.study.metrics import measure
from ilsvm.study.metrics.names import higher_is_better, merit

from ._schemes import Scheme

Outputs = dict[str, Array]  # for the held-out rows, as `Tuning.outputs`

_RESAMPLES, _FEW_GROUPS = 100, 5
_CHANCES = (1e-12, 1 - 1e-12)  # so that log odds are finite


def cross_validate(
    model: Any, dataset: Dataset, setting: dict, folds: list[Split], metric: str, on_fit: Any
) -> Tuning:
    trial = clone(model)
    if dataset.task is not None:
        trial.set_params(handle_unknown_task="shared")  # groups can hold out a whole task
    grid = {name: [value] for name, value in setting.items()}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # only the final fit's warnings concern the user
        return tune(
            trial, dataset, grid, folds=folds, select_by=metric, inputs="marked", on_fit=on_fit
        )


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
        if self.units.max() < _FEW_GROUPS:  # no lead would be more than chance
            return own > theirs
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
        mean = mean.clip(*_CHANCES)
        if dataset.kind == "classes":
            return [self.decided(each_row(np.log(mean)))]
        odds = np.log(mean / (1 - mean))
        # F1 is best when the commonest labels are always predicted, however rare they are.
        cuts = np.unique(np.quantile(odds, np.linspace(0, 1, 21), method="nearest"))
        return [self.decided(each_row(odds - cut)) for cut in (0, *(cuts - 1e-9))]


@dataclass(frozen=True)
class HeldOut:
    """One validation's outputs for the dataset's `rows`."""

    label: str
    dataset: Dataset
    rows: Array
    outputs: Outputs
    given: dict[str, float]  # scores that the model found itself, and the outputs do not show
    losses: tuple[str, ...] = ()  # of each target, if there are several numbers

    @cached_property
    def judge(self) -> Judge:
        return Judge(self.dataset, self.rows)

    def score(self, metric: str) -> float:
        return (
            self.given[metric] if metric in self.given else self.judge.score(metric, self.outputs)
        )

    def margin(self, metric: str) -> float:
        return np.nan if metric in self.given else self.judge.margin(metric, self.outputs)

    def by_target(self) -> list["HeldOut"]:
        """Numbers differ in their units, so each is scored alone."""
        if self.dataset.kind != "regression" or self.dataset.y.ndim == 1:
            return [self]
        return [self._of_target(m) for m in range(len(self.dataset.target_names))]

    def _of_target(self, m: int) -> "HeldOut":
        loss, names = self.losses[m] if self.losses else None, self.dataset.target_names
        dataset = replace(self.dataset, y=self.dataset.y[:, m], target_names=[names[m]])
        known = ~np.isnan(dataset.y[self.rows])
        known |= not known.any()
        rows, outputs = self.rows[known], {k: v[known, m] for k, v in self.outputs.items()}
        if loss == "poisson":
            dataset = replace(dataset, subkind="count")
        elif loss:  # only counts grow with the exposure
            dataset = replace(dataset, subkind=None, exposure=None)
        if loss == "bernoulli":
            dataset = replace(dataset, kind="labels")
            outputs = Judge(dataset, rows).decided(logit(outputs["predictions"].clip(*_CHANCES)))
        return replace(self, dataset=dataset, rows=rows, outputs=outputs, losses=())

    def worth(self, metric: str) -> float:
        """Higher is better. Each target's loss counts in units of its constant's."""
        values = []
        for one in self.by_target():
            constant = one.judge.score(metric, one.judge.best_constant(metric))
            unit = 1.0 if higher_is_better(metric, {}) else constant or 1.0
            values.append(merit(metric, {}, one.score(metric)) / unit)
        return float(np.mean([value for value in values if not np.isnan(value)] or [-np.inf]))


def own_validation(model: Any, scheme: Scheme, rows: Array) -> HeldOut:
    """What a kernel model that was fitted on `rows` predicted for those that it held out."""
    dataset, values = scheme.dataset, model.held_out_[scheme.name]
    held = ~np.isnan(values.reshape(len(rows), -1)).all(axis=1)
    rows, values = rows[held], values[held]
    if dataset.kind == "regression":
        # Of several targets, the model knows only the mean coverage.
        coverage = model.validation_.loc[scheme.name, "coverage"]
        given = {"interval_coverage": coverage} if values.ndim == 1 else {}
        return HeldOut(
            scheme.label, dataset, rows, {"predictions": values}, given, (*model.losses_,)
        )
    values = values.clip(*_CHANCES)
    if dataset.kind == "labels":
        odds = logit(values) - model.thresholds_
    elif values.ndim == 1:  # of two classes, the second
        odds = np.c_[0 * values, logit(values) - model.thresholds_]
        values = np.c_[1 - values, values]
    else:
        odds = np.log(values) - model.thresholds_
    outputs = Judge(dataset, rows).decided(odds) | {"probabilities": values}
    return HeldOut(scheme.label, dataset, rows, outputs, {})


def worth(metric: str, score: float) -> float:
    return float(np.nan_to_num(merit(metric, {}, score), nan=-np.inf))

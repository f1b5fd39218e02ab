"""Held-out scores for `ilsvm fit`, with error bars, and a constant to beat."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import Any, Self

import numpy as np
from scipy import stats
from scipy.special import expit, logit, softmax

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset
from ilsvm.study import resamples, sampling_units
from ilsvm.study.fitting import Data
from ilsvm.study.metrics import measure
from ilsvm.study.metrics.names import higher_is_better, merit

from ._schemes import Scheme, schemes_of
from ._scores import worth

_RESAMPLES, _FEW_GROUPS = 100, 5
_CHANCES = (1e-12, 1 - 1e-12)  # so that log odds are finite


@dataclass(frozen=True)
class HeldOut:
    """One validation's outputs for some rows. Errors come from a bootstrap of rows or groups."""

    label: str
    data: Data
    rows: Array
    outputs: dict[str, Array]  # as `Tuning.outputs`
    # Of each target, if a kernel model found them. Its outputs hold no intervals.
    coverages: tuple[float, ...] = ()
    losses: tuple[str, ...] = ()

    @property
    def dataset(self) -> Dataset:
        return self.data.dataset

    def score(self, metric: str, picked: Any = slice(None)) -> float:
        if metric == "interval_coverage" and self.coverages:
            return self.coverages[0]
        own = {name: values[picked] for name, values in self.outputs.items()}
        return measure(metric, {}, self.data.entries(self.rows[picked], own))

    def worth(self, metric: str) -> float:
        return worth(metric, self.score(metric))

    def margin(self, metric: str, less: Self | None = None, level: float = 0.975) -> float:
        """How far the score, or its lead over `less`, may lie above the truth."""
        if metric == "interval_coverage" and self.coverages:
            return np.nan
        drawn = [
            self.score(metric, picked) - (less.score(metric, picked) if less else 0)
            for picked in islice(resamples(self._units, 0), _RESAMPLES)
        ]
        spread = np.std([value for value in drawn if not np.isnan(value)] or [np.nan])
        count = max(self._units.max(), 1)
        return float(stats.t.ppf(level, count) * spread * np.sqrt((count + 1) / count))

    def beats(self, metric: str, other: Self) -> bool:
        """A useless model passes about one time in twenty."""
        few = self._units.max() < _FEW_GROUPS  # then no lead would be more than chance
        lead = 0.0 if few else np.nan_to_num(self.margin(metric, other, 0.95))
        return bool(self.worth(metric) > other.worth(metric) + lead)

    def best_constant(self, metric: str) -> Self:
        return max(self._constants, key=lambda one: one.worth(metric))

    def decided(self, odds: Array) -> Self:
        """With the outputs that follow from decision values that are log odds."""
        if self.dataset.kind == "labels":
            outputs = {"predictions": odds > 0, "probabilities": expit(odds)}
        else:
            outputs = {"predictions": odds.argmax(axis=1), "probabilities": softmax(odds, axis=1)}
        return replace(self, outputs={"scores": odds} | outputs)

    def by_target(self) -> list[Self]:
        """Numbers differ in their units, so each is scored alone."""
        if self.dataset.kind != "regression" or self.dataset.y.ndim == 1:
            return [self]
        return [self._of_target(m) for m in range(len(self.dataset.target_names))]

    def mean_worth(self, metric: str) -> float:
        """Over the targets. Each one's loss counts in units of its constant's."""
        values = []
        for one in self.by_target():
            constant = one.best_constant(metric).score(metric)
            unit = 1.0 if higher_is_better(metric, {}) else constant or 1.0
            values.append(merit(metric, {}, one.score(metric)) / unit)
        return float(np.mean([value for value in values if not np.isnan(value)] or [-np.inf]))

    def _of_target(self, m: int) -> Self:
        loss, names = self.losses[m] if self.losses else None, self.dataset.target_names
        dataset = replace(self.dataset, y=self.dataset.y[:, m], target_names=[names[m]])
        if loss == "poisson":
            dataset = replace(dataset, subkind="count")
        elif loss:  # only counts grow with the exposure
            kind: Any = "labels" if loss == "bernoulli" else "regression"
            dataset = replace(dataset, kind=kind, subkind=None, exposure=None)
        known = ~np.isnan(dataset.y[self.rows])
        known |= not known.any()
        outputs = {name: values[known, m] for name, values in self.outputs.items()}
        one = replace(self, data=Data(dataset), rows=self.rows[known], outputs=outputs)
        one = replace(one, coverages=self.coverages[m : m + 1], losses=())
        if loss == "bernoulli":
            return one.decided(logit(outputs["predictions"].clip(*_CHANCES)))
        return one

    @cached_property
    def _units(self) -> Array:
        group = None if self.dataset.group is None else self.dataset.group[self.rows]
        return sampling_units(len(self.rows), group, self.dataset.time is not None)

    @cached_property
    def _constants(self) -> list[Self]:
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
            return [replace(self, outputs={"predictions": each_row(c)}) for c in (mean, median)]
        mean = mean.clip(*_CHANCES)
        if dataset.kind == "classes":
            return [self.decided(each_row(np.log(mean)))]
        odds = logit(mean)
        # F1 is best when the commonest labels are always predicted, however rare they are.
        cuts = np.unique(np.quantile(odds, np.linspace(0, 1, 21), method="nearest"))
        return [self.decided(each_row(odds - cut)) for cut in (0, *(cuts - 1e-9))]


def own_validations(model: Any, dataset: Dataset, rows: Array) -> list[HeldOut]:
    """What a kernel model that was fitted on `rows` predicted for those that it held out."""
    schemes = schemes_of(dataset)
    plain, of_tasks = schemes[0].dataset, "tasks" if "tasks" in model.held_out_ else "groups"
    if dataset.task is not None and (of_tasks == "tasks" or dataset.group is None):
        schemes.append(Scheme(of_tasks, dataset.task_name, replace(plain, group=dataset.task)))
    if all(scheme.name != "groups" for scheme in schemes):
        schemes.append(Scheme("groups", "clumps of alike rows", plain))
    return [_own_validation(model, s, rows) for s in schemes if s.name in model.held_out_]


def _own_validation(model: Any, scheme: Scheme, rows: Array) -> HeldOut:
    values = model.held_out_[scheme.name]
    is_held = ~np.isnan(values.reshape(len(rows), -1)).all(axis=1)
    values = values[is_held]
    held = HeldOut(scheme.label, Data(scheme.dataset), rows[is_held], {"predictions": values})
    if scheme.dataset.kind == "regression":
        scores = model.validation_.loc[scheme.name]
        keys = (
            [f"coverage_{m}" for m in range(values.shape[1])] if values.ndim > 1 else ["coverage"]
        )
        return replace(held, coverages=tuple(scores.reindex(keys)), losses=tuple(model.losses_))
    values = values.clip(*_CHANCES)
    if scheme.dataset.kind == "labels":
        odds = logit(values) - model.thresholds_
    elif values.ndim == 1:  # of two classes, the second
        odds = np.c_[0 * values, logit(values) - model.thresholds_]
        values = np.c_[1 - values, values]
    else:
        odds = np.log(values) - model.thresholds_
    return replace(held, outputs=held.decided(odds).outputs | {"probabilities": values})

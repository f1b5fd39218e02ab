"""The cross-validation of `ilsvm fit`, and whether the model beats a constant in it."""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import clone

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, Split
from ilsvm.study import Tuning, score_outputs, tune
from ilsvm.study.metrics.names import merit

_RESAMPLES = 50
_CLEAR = 1.645  # standard errors: a useless model passes about one time in twenty


def cross_validate(
    model: Any, dataset: Dataset, grid: dict, folds: list[Split], metric: str, bar: Any
) -> Tuning:
    trial = clone(model)
    if dataset.task is not None:
        trial.set_params(handle_unknown_task="shared")  # groups can hold out a whole task
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # only the final fit's warnings concern the user
        return tune(trial, dataset, grid, folds=folds, select_by=metric, on_fit=bar.update)


def against_a_constant(dataset: Dataset, tuning: Tuning, log_odds: bool) -> dict[str, Any]:
    """The model's score, the best constant's, and whether the first is clearly better.

    `log_odds` says that the model's decision values give its probabilities.
    """
    rows, metric = tuning.rows, tuning.metric

    def score(values: Array, picked: Any = slice(None), are_odds: bool = True) -> float:
        values, chances = np.broadcast_to(values, tuning.values.shape)[picked], None
        if are_odds and dataset.kind != "regression":
            chances = expit(values)
            if dataset.kind == "classes":
                chances = softmax(np.nan_to_num(values, nan=-np.inf), axis=1)
        return score_outputs(dataset, rows[picked], values, metric, chances)

    def worth(value: float) -> float:
        return np.nan_to_num(merit(metric, {}, value), nan=-np.inf)

    constant = max(_constants(dataset, rows), key=lambda values: worth(score(values)))
    gains = [
        score(tuning.values, picked, log_odds) - score(constant, picked)
        for picked in _resamples(rows if dataset.group is None else dataset.group[rows])
    ]
    error = np.std([gain for gain in gains if not np.isnan(gain)] or [0.0])
    better = worth(tuning.score) > worth(score(constant)) + _CLEAR * error
    scores = {"score": float(tuning.score), "constant": float(score(constant))}
    return {"metric": metric, **scores, "better": bool(better)}


def _constants(dataset: Dataset, rows: Array) -> list[Array]:
    """Predictions that ignore the inputs, among which is the best one for any metric."""
    y = dataset.y[rows]
    if dataset.kind == "classes":
        return [np.log(np.mean(y[:, None] == dataset.classes, axis=0).clip(1e-12))]
    y = np.where(np.isnan(y).all(axis=0), 0.0, y)
    if dataset.kind == "regression":
        return [np.nanmean(y, axis=0), np.nanmedian(y, axis=0)]
    rates = np.nanmean(y, axis=0).clip(1e-12, 1 - 1e-12)
    odds = np.log(rates / (1 - rates))
    # F1 is best when the commonest labels are always predicted, however rare they are.
    cuts = np.unique(np.quantile(odds, np.linspace(0, 1, 21), method="nearest"))
    return [odds, *(odds - cut + 1e-9 for cut in cuts)]


def _resamples(units: Array) -> Iterator[Array]:
    """Bootstrap samples of the rows, in which those of one unit stay together."""
    rng = np.random.default_rng(0)
    unit = np.unique(units, return_inverse=True)[1]
    count = unit.max() + 1
    for _ in range(_RESAMPLES):
        times = np.bincount(rng.integers(count, size=count), minlength=count)
        yield np.repeat(np.arange(len(unit)), times[unit])

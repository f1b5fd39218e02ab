"""What a model file keeps beside an estimator that has no probabilities or thresholds."""

from typing import Any

import numpy as np
import pandas as pd

from ilsvm._util.arrays import Array
from ilsvm.calibration import decisions
from ilsvm.datasets import Dataset

Extras = dict[str, Any]  # the `extras` of docs/cli.md


def calibrate(model: Any, dataset: Dataset, rows: Array, values: Array, metric: str) -> Extras:
    """`values` are the out-of-fold decision values of the dataset's `rows`."""
    if dataset.weight is not None:  # as many rows again, each as often as its weight deserves
        ends = np.cumsum(dataset.weight[rows])
        drawn = np.searchsorted(ends, (np.arange(len(rows)) + 0.5) * ends[-1] / len(rows))
        rows, values = rows[drawn], values[drawn]
    y = dataset.y[rows]
    if dataset.kind == "classes":
        return {"sharpness": decisions.learn_sharpness(values, y[:, None] == dataset.classes)}
    task = _positions(model, None if dataset.task is None else dataset.task[rows])
    known = values, y, task, len(model.tasks_)
    return {
        "sigmoids": decisions.learn_sigmoids(*known),
        "thresholds": decisions.learn_thresholds(*known, metric),
    }


def probabilities(model: Any, extras: Extras, values: Array, task: Array | None) -> Array:
    """Rows × classes, or rows × labels."""
    if "sharpness" in extras:
        return decisions.class_probabilities(extras["sharpness"], values)
    values = values.reshape(len(values), -1)
    return decisions.label_probabilities(extras["sigmoids"], values, _positions(model, task))


def past_thresholds(model: Any, extras: Extras, values: Array, task: Array | None) -> Array:
    return decisions.past_thresholds(extras["thresholds"], values, _positions(model, task))


def _positions(model: Any, task: Array | None) -> Array | None:
    return None if task is None else pd.Index(model.tasks_).get_indexer(task)

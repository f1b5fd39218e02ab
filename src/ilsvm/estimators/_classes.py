"""Class labels as integer codes, and the weights that classes carry."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from ilsvm._util.arrays import Array

from ._checks import check_weights, distinct, target_like


def encode_classes(y: Array) -> tuple[Array, Array]:
    """The sorted classes, and each entry's position among them; −1 where it is unknown."""
    known = ~pd.isna(y)
    if not known.any():
        raise ValueError("y has no known label: every entry is NaN.")
    codes = np.full(y.shape, -1)
    classes, codes[known] = distinct("y", y[known])
    if classes.dtype.kind == "f" and (classes != np.round(classes)).any():
        raise ValueError(
            "Unknown label type: continuous. y holds fractions, and a classifier needs classes."
        )
    return classes, codes


def accuracy(y: Any, predicted: Array, sample_weight: Any, allowed: Array | None = None) -> float:
    """The share of y's known entries that are predicted right."""
    y = target_like(y, predicted)
    if not (known := ~pd.isna(y)).any():
        raise ValueError("y has no known label to score: every entry is NaN.")
    if allowed is not None and (unknown := set(y[known].tolist()) - set(allowed.tolist())):
        raise ValueError(f"y holds {unknown.pop()!r}, but the labels are {allowed.tolist()}.")
    weights = check_weights(sample_weight, len(y))[known.nonzero()[0]]
    return float(np.average(y[known] == predicted[known], weights=weights))


def class_costs(
    class_weight: Mapping | str | None, classes: Array, codes: Array, weights: Array, task: Array
) -> Array:
    """Each entry's share of C: its row's weight times its class's, and zero if it is unknown."""
    costs = weights * (codes >= 0)
    if isinstance(class_weight, Mapping):
        names = classes.tolist()
        if (unknown := [key for key in class_weight if key not in names]) and any(
            name not in class_weight for name in names
        ):
            raise ValueError(f"class_weight names {unknown}, but the classes are {names}.")
        factors = np.array([class_weight.get(name, 1.0) for name in names], dtype=float)
        if not np.isfinite(factors).all() or (factors < 0).any():
            raise ValueError("class_weight must be finite and not negative.")
        return costs * factors[codes]
    if class_weight == "balanced":
        totals = np.zeros((task.max() + 1, len(classes)))
        np.add.at(totals, (task, codes), costs)
        even = totals.sum(axis=1) / np.maximum((totals > 0).sum(axis=1), 1)
        return costs * even[task] / np.where(costs > 0, totals[task, codes], 1.0)
    return costs

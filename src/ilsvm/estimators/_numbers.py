"""The targets of a regression, as floats with NaN for unknown."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import r2_score

from ilsvm._util.arrays import Array

from ._checks import check_weights, target_like


def as_numbers(y: Array) -> Array:
    """Rows × outputs."""
    try:
        numbers = np.where(pd.isna(y), np.nan, y).astype(float)
    except (TypeError, ValueError) as error:
        raise ValueError(f"y must hold numbers for regression: {error}") from error
    if np.isinf(numbers).any():
        raise ValueError("Input y contains infinity. Mark an unknown target with NaN.")
    return numbers.reshape(len(y), -1)


def r2_on_known(y: Any, predicted: Array, sample_weight: Any) -> float:
    y = as_numbers(target_like(y, predicted))
    predicted, weights = predicted.reshape(y.shape), check_weights(sample_weight, len(y))
    scores = [
        r2_score(true[known], guess[known], sample_weight=weights[known])
        for true, guess, known in zip(y.T, predicted.T, ~np.isnan(y.T), strict=True)
        if known.any()
    ]
    return float(np.mean(scores))

"""Which column is the time, and what each validation found."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import xlogy

from ilsvm._util.arrays import Array
from ilsvm.kernel.observations import Observations
from ilsvm.kernel.transforms import moments
from ilsvm.kernel.validation.split import Split
from ilsvm.tabular import Encoder, Table


def find_time(
    encoder: Encoder, table: Table, column: int | None, in_order: bool
) -> tuple[tuple[int, ...], int | None]:
    """The table's numbers that come from dates or from the time `column`, and the time among them.

    Of several dates, the latest says when a record was made: a birth comes before a visit. For rows
    that are `in_order`, it is one that never falls. A cut needs three different times.
    """
    sources = encoder.sources.tolist()
    if column is not None and column not in sources:
        name = encoder.names[column]
        raise ValueError(f"time_column must hold numbers or dates, but {name!r} holds categories.")
    dates = tuple(n for n, source in enumerate(sources) if source in (*encoder.dates, column))
    if column is not None:
        return dates, sources.index(column)
    medians = {}
    for number in map(sources.index, encoder.dates):
        days = table.numbers[:, [number]]
        days = (days.toarray() if sparse.issparse(days) else days)[:, 0]
        days = days[~np.isnan(days)]
        if len(np.unique(days)) > 2 and not (in_order and (np.diff(days) < 0).any()):
            medians[number] = np.median(days)
    return dates, max(medians, key=medians.__getitem__, default=None)


def regression_scores(Y: Array, means: Array, weights: Array) -> dict[str, float]:
    """With several outputs, the mean of their scores."""
    known = weights.any(axis=0)
    Y, means, weights = Y[:, known], means[:, known], weights[:, known]
    errors = np.hypot(*moments(np.where(weights > 0, Y - means, 0), weights))
    spread = moments(Y, weights)[1]
    unexplained = np.divide(errors, spread, out=1.0 * (errors > 0), where=spread > 0) ** 2
    return {"rmse": float(errors.mean()), "r2": float(1 - unexplained.mean())}


def class_scores(
    indicators: Array, probabilities: Array, weights: Array, exclusive: bool
) -> dict[str, float]:
    """For labels, the mean over the known entries."""
    losses = -xlogy(indicators, probabilities + 1e-15)
    if exclusive:
        right = indicators.argmax(axis=1) == probabilities.argmax(axis=1)
        losses, weights = losses.sum(axis=1), weights[:, 0]
    else:
        losses -= xlogy(1 - indicators, 1 - probabilities + 1e-15)
        right = indicators == (probabilities > 0.5)
    return {
        "log_loss": float(np.average(losses, weights=weights)),
        "accuracy": float(np.average(right, weights=weights)),
    }


def by_record(data: Observations, split: Split, held_out: Array, used: Array) -> Array:
    """The held-out values for each of the user's rows, of which the fit `used` some."""
    last = len(held_out) - 1 - np.unique(split.held_out[::-1], return_index=True)[1]
    found: Any = np.full((len(data.row), held_out.shape[1]), np.nan)
    found[split.held_out[last]] = held_out[last]  # of several folds, the latest
    values = np.full((len(used), held_out.shape[1]), np.nan)
    values[used] = found[data.of_record]
    return values

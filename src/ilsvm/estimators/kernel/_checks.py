"""Checks of the kernel estimators' own settings and inputs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from ilsvm._util.arrays import Array

from .._checks import check_length, column_position, distinct

_MOST_EXACT_ROWS = 40_000  # a matrix of 6 GB
_MOST_NUMBERS = 10**9  # in any one table that a fit must hold


def losses_by_target(loss: Any, names: Sequence, allowed: Sequence[str]) -> list[str]:
    """From one loss for all, a list by position, or a dict by name or position."""
    if isinstance(loss, str):
        return [loss] * len(names)
    losses = list(loss)
    if isinstance(loss, Mapping):
        losses = ["squared"] * len(names)
        for target, own in loss.items():
            losses[column_position("loss names", target, names, "y")] = own
    if len(losses) != len(names):
        raise ValueError(f"loss has {len(losses)} entries, but y has {len(names)} columns.")
    for name, own in zip(names, losses, strict=True):
        if not isinstance(own, str) or own not in allowed:
            expected = " or ".join(map(repr, allowed))
            raise ValueError(f"The loss of the target {name!r} must be {expected}, got {own!r}.")
    return losses


def check_size(
    rows: int, outputs: int, levels: int = 0, exact_rows: int = 0, landmarks: int = 0
) -> None:
    if rows * outputs > _MOST_NUMBERS // 10:
        raise ValueError(
            f"{rows:,} rows × {outputs:,} classes or outputs is over the limit of "
            f"{_MOST_NUMBERS // 10:,}. If y is a quantity, use a regressor."
        )
    if min(rows, max(exact_rows, landmarks)) > _MOST_EXACT_ROWS:
        raise ValueError(
            f"With {rows:,} rows, max_exact_rows and n_landmarks may be at most "
            f"{_MOST_EXACT_ROWS:,}."
        )
    if rows > exact_rows and levels * landmarks > _MOST_NUMBERS:
        raise ValueError(
            f"{levels:,} levels and task slopes × {landmarks:,} landmarks is over the limit of "
            f"{_MOST_NUMBERS:,}. Drop a column that is an identifier, or lower n_landmarks."
        )


def categorical_mask(features: Any, names: Sequence) -> Array:
    """From `categorical_features`: a mask, or positions and names."""
    if features is None or (isinstance(features, str) and features == "from_dtype"):
        features = []
    if isinstance(features, str) or not np.iterable(features):
        raise ValueError(f"categorical_features must be a list or 'from_dtype', got {features!r}.")
    if (features := list(features)) and all(isinstance(one, bool | np.bool_) for one in features):
        if len(features) != len(names):
            raise ValueError(
                f"categorical_features marks {len(features)} columns, but X has {len(names)}."
            )
        return np.array(features)
    chosen = [column_position("categorical_features names", one, names) for one in features]
    return np.isin(np.arange(len(names)), chosen)


def check_groups(groups: Any, n_rows: int) -> Array:
    values = np.asarray(groups)
    check_length("groups", values, n_rows)
    if values.ndim != 1 or pd.isna(values).any():
        raise ValueError("groups must name one group for each row, with no gaps.")
    return distinct("groups", values)[1]


def check_exposure(exposure: Any, n_rows: int, losses: list[str]) -> Array:
    if exposure is None:
        return np.ones(n_rows)
    if "poisson" not in losses:
        raise ValueError(f'exposure needs loss="poisson", but the loss is {losses[0]!r}.')
    values = np.asarray(exposure, dtype=float)
    values = np.full(n_rows, values) if values.ndim == 0 else values
    check_length("exposure", values, n_rows)
    if values.ndim != 1 or not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError("exposure must be one finite number for each row, and not negative.")
    return values

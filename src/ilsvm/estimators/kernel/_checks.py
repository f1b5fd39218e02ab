"""Checks of the kernel estimators' own settings and inputs."""

from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any

import numpy as np

from ilsvm._util.arrays import Array

from .._checks import check_length, check_settings, distinct, is_unknown

_MOST_EXACT_ROWS = 40_000  # a matrix of 6 GB
_MOST_NUMBERS = 10**9  # in any one table that a fit must hold


def check_kernel_settings(settings: dict[str, Any], losses: tuple[str, ...]) -> None:
    if "bernoulli" in losses and isinstance(settings["loss"], Mapping | list | tuple):
        settings = {name: value for name, value in settings.items() if name != "loss"}
    for name, allowed in (
        ("loss", losses),
        ("decision", ("auto", "accuracy", "f1")),
        ("weight_type", ("auto", "counts", "sampling")),
    ):
        if name in settings and not (isinstance(settings[name], str) and settings[name] in allowed):
            expected = " or ".join(map(repr, allowed))
            raise ValueError(f"{name} must be {expected}, got {settings[name]!r}.")
    for name in ("max_exact_rows", "n_landmarks"):
        if name in settings and not (isinstance(settings[name], Integral) and settings[name] > 0):
            raise ValueError(f"{name} must be a whole number from 1 up, got {settings[name]!r}.")
    if not isinstance(ordered := settings.get("time_ordered", False), bool | np.bool_):
        raise ValueError(f"time_ordered must be True or False, got {ordered!r}.")
    check_settings({k: v for k, v in settings.items() if k != "loss"}, "", ())


def losses_by_target(loss: Any, names: Sequence, allowed: Sequence[str]) -> list[str]:
    """From one loss for all, a list by position, or a dict by name or position."""
    if isinstance(loss, str):
        return [loss] * len(names)
    losses = list(loss)
    if isinstance(loss, Mapping):
        losses = ["squared"] * len(names)
        for target, own in loss.items():
            losses[column_position("loss names a target that", target, names, "y")] = own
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


def categorical_mask(features: Any, names: Sequence, width: int) -> Array:
    """From `categorical_features`: a mask, or positions and names."""
    if features is None or (isinstance(features, str) and features == "from_dtype"):
        return np.zeros(width, dtype=bool)
    if isinstance(features, str) or not np.iterable(features):
        raise ValueError(f"categorical_features must be a list or 'from_dtype', got {features!r}.")
    if (features := list(features)) and all(isinstance(one, bool | np.bool_) for one in features):
        if len(features) != width:
            raise ValueError(
                f"categorical_features marks {len(features)} columns, but X has {width}."
            )
        return np.array(features)
    mask = np.zeros(width, dtype=bool)
    for one in features:
        if isinstance(one, Integral) and -width <= int(one) < width:
            mask[int(one)] = True
        elif one in (names := list(names)):
            mask[names.index(one)] = True
        else:
            raise ValueError(f"categorical_features names {one!r}, but X has no such column.")
    return mask


def column_position(setting: str, column: Any, names: Sequence, table: str = "X") -> int:
    """From a name or a position."""
    if isinstance(column, Integral) and -len(names) <= int(column) < len(names):
        return int(column) % len(names)
    if not isinstance(column, str) or column not in (names := list(names)):
        raise ValueError(f"{setting} is {column!r}, but {table} has no such column.")
    return names.index(column)


def check_groups(groups: Any, n_rows: int) -> Array:
    values = np.asarray(groups)
    check_length("groups", values, n_rows)
    if values.ndim != 1 or is_unknown(values).any():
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


def check_probabilities(name: str, values: Any) -> Array:
    found = np.atleast_1d(values)
    if (
        found.dtype.kind not in "iuf"
        or found.ndim != 1
        or not len(found)
        or not ((found > 0) & (found < 1)).all()
    ):
        raise ValueError(f"{name} must be between 0 and 1, got {values!r}.")
    return found

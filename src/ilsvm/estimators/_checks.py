"""Checks of the estimators' settings and of their inputs, with errors that name the cause."""

import math
from collections.abc import Callable, Collection, Hashable, Mapping
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.terms.base import Term

Rule = tuple[str, Callable[[Any], bool]]


def _is_number(value: Any) -> bool:
    return isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)


def words(*allowed: str | None) -> Rule:
    text = " or ".join(map(repr, allowed))
    return text, lambda value: (value is None or isinstance(value, str)) and value in allowed


_POSITIVE: Rule = ("a positive number", lambda value: _is_number(value) and value > 0)
_NOT_NEGATIVE: Rule = ("a number from 0 up", lambda value: _is_number(value) and value >= 0)
_COUNT: Rule = (
    "a whole number from 1 up",
    lambda value: _is_number(value) and isinstance(value, Integral) and int(value) > 0,
)
_FLAG: Rule = ("True or False", lambda value: isinstance(value, bool | np.bool_))
_AUTO = words("auto")
_RULES: dict[str, list[Rule]] = {
    "C": [_POSITIVE],
    "alpha": [_POSITIVE],
    "truncation": [_COUNT],
    "joint": [_FLAG],
    "include_inputs": [_FLAG],
    "fit_intercept": [_AUTO, _FLAG],
    "scaling": [words("auto", "columns", "overall", "none")],
    "epsilon": [_NOT_NEGATIVE],
    "class_weight": [words(None, "balanced"), ("a dict", lambda v: isinstance(v, Mapping))],
    "drop_outliers": [_AUTO, _FLAG],
    "shared_mean": [_AUTO, _FLAG],
    "likelihood_weight": [_AUTO, _POSITIVE],
    "margin_weight": [words("auto", "estimate"), _POSITIVE],
    "noise_variance": [words("auto", "estimate"), _POSITIVE],
    "prior_variance": [words("auto", "estimate"), _POSITIVE],
    "inference": [words("adaptive", "2011", "gibbs")],
    "latent_values": [words("binary", "real")],
    "n_chains": [_COUNT],
    "n_draws": [("a whole number from 10 up", lambda value: _COUNT[1](value) and value >= 10)],
    "constraints": [
        words(None),
        (
            "a list of ilsvm.core.Term instances",
            lambda v: isinstance(v, list | tuple) and all(isinstance(term, Term) for term in v),
        ),
    ],
    "likelihood": [words(None), ("an ilsvm.core.Term instance", lambda v: isinstance(v, Term))],
    "n_init": [_COUNT],
    "n_estimators": [_AUTO, _COUNT],
    "tol": [_AUTO, _NOT_NEGATIVE],
    "max_iter": [_AUTO, _COUNT],
    "warm_start": [_FLAG],
    "handle_unknown_task": [words("error", "shared")],
    "decision": [words("auto", "accuracy", "f1")],
    "weight_type": [words("auto", "counts", "sampling")],
    "max_exact_rows": [_COUNT],
    "n_landmarks": [_COUNT],
    "time_ordered": [_FLAG],
}


def check_settings(estimator: Any, **own_rules: list[Rule]) -> None:
    rules = _RULES | own_rules
    for name, value in estimator.get_params(deep=False).items():
        if name in rules and not any(holds(value) for _, holds in rules[name]):
            expected = " or ".join(text for text, _ in rules[name])
            raise ValueError(f"{name} must be {expected}, got {value!r}.")


def check_probabilities(name: str, values: Any) -> Array:
    found = np.atleast_1d(values)
    is_numbers = found.dtype.kind in "iuf" and found.ndim == 1 and len(found) > 0
    if not (is_numbers and ((found > 0) & (found < 1)).all()):
        raise ValueError(f"{name} must be between 0 and 1, got {values!r}.")
    return found


def column_position(who: str, column: Any, names: Collection, table: str = "X") -> int:
    """From a position, or one of the columns' `names`. `who` begins the error's message."""
    if isinstance(column, Integral) and -len(names) <= int(column) < len(names):
        return int(column) % len(names)
    if not isinstance(column, Hashable) or column not in (names := list(names)):
        raise ValueError(f"{who} {column!r}, but {table} has no such column.")
    return names.index(column)


def canonical(X: Matrix) -> Matrix:
    """A sparse matrix as a CSR array that holds each entry once."""
    if sparse.issparse(X):
        X = sparse.csr_array(X, copy=not X.has_canonical_format)
        X.sum_duplicates()
    return X


def check_length(name: str, values: Array, n_rows: int) -> None:
    if values.ndim == 0 or len(values) != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, "
            f"but {name} has shape {values.shape}."
        )


def check_weights(sample_weight: Any, n_rows: int) -> Array:
    if sample_weight is None:
        return np.ones(n_rows)
    weights = np.asarray(sample_weight, dtype=float)
    if weights.ndim > 1:
        raise ValueError(f"sample_weight must be one number per row, got shape {weights.shape}.")
    check_length("sample_weight", weights, n_rows)
    if not np.isfinite(weights).all() or (weights < 0).any():
        raise ValueError("sample_weight must be finite and not negative.")
    if not weights.any():
        raise ValueError("sample_weight must hold at least one number above zero.")
    return weights


def target_array(y: Any, n_rows: int) -> Array:
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    array = y.toarray() if sparse.issparse(y) else np.asarray(y)
    if array.dtype.kind == "U" and isinstance(y, list | tuple):
        mixed = np.asarray(y, dtype=object)  # numpy would spell NaN as the label "nan"
        array = mixed if pd.isna(mixed).any() else array
    if array.dtype.kind == "c":
        raise ValueError("Complex data not supported: y must be real.")
    check_length("y", array, n_rows)
    if array.ndim > 2 or array.size == 0:
        raise ValueError(f"y must be a vector or a rows × tasks matrix, got shape {array.shape}.")
    if array.dtype.kind == "f" and np.isinf(array).any():
        raise ValueError("Input y contains infinity. Mark an unknown target with NaN.")
    return array


def target_like(y: Any, predicted: Array) -> Array:
    array = target_array(y, len(predicted))
    if array.size != predicted.size:
        raise ValueError(f"y has shape {array.shape}, but the model predicts {predicted.shape}.")
    return array.reshape(predicted.shape)


def distinct(name: str, values: Array) -> tuple[Array, Array]:
    """The sorted distinct values, and each entry's position among them."""
    if values.dtype.kind == "O" and all(isinstance(value, Real | np.bool_) for value in values):
        values = np.array(values.tolist())
    try:
        return np.unique(values, return_inverse=True)
    except TypeError:
        raise ValueError(f"{name} mixes types, such as text and numbers.") from None


def validated_inputs(estimator: Any, X: Any, features: Any, reset: bool) -> Matrix:
    """Check X's column names and count. Return `features`, its numeric part, as a matrix."""
    named = hasattr(X, "columns")
    if named:  # wrong names say more than the values that they bring
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    features = check_array(features, accept_sparse="csr", dtype=np.float64, input_name="X")
    if not named:
        validate_data(estimator, X, reset=reset, skip_check_array=True)
    return canonical(features)

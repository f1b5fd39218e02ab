"""What a column holds: numbers, dates or categories."""

import warnings
from typing import Any, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api import types
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

from ._dates import ISO_DATE

Kind = Literal["number", "date", "category"]

_DATES = ("datetime64", "datetime", "date", "period")
_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "empty", "boolean")
_SPANS = ("timedelta64", "timedelta")


def dense_column(X: Matrix, j: int) -> Array:
    return X[:, [j]].toarray()[:, 0] if sparse.issparse(X) else X[:, j]


def column_of(X: Any, j: int) -> pd.Series:
    """Column j of a DataFrame, an array or a sparse matrix, in one of pandas' own types."""
    if not isinstance(X, pd.DataFrame):
        return pd.Series(dense_column(X, j))
    column = X[X.columns[j]] if X.columns.is_unique else X.iloc[:, j]
    if isinstance(column.dtype, pd.ArrowDtype):
        return pa.array(column).to_pandas(integer_object_nulls=True)
    return column


def kind_of(column: pd.Series, name: str, framed: bool = True) -> Kind:
    held = types.infer_dtype(column, skipna=True)
    if isinstance(column.dtype, pd.SparseDtype) or held in (*_NUMBERS, *_SPANS):
        return "number"
    if held in _DATES:
        return "date"
    if held == "string":
        return _kind_of_text(column.dropna(), name, framed)
    if held in ("categorical", "interval", "time", "bytes"):
        return "category"
    found = sorted({type(value).__name__ for value in column.dropna()})
    raise TypeError(
        f"Column {name!r} of X holds {' and '.join(found)}, but each argument must be all strings, "
        "all dates or all real numbers. Mend the column, or name it in categorical_features."
    )


def _kind_of_text(column: pd.Series, name: str, framed: bool) -> Kind:
    """An array spells numbers as text if any column is text. In a frame, whole ones are codes."""
    texts = pd.Series(column.unique(), dtype=object)
    texts = texts[texts != "nan"]
    numbers, doubt = pd.to_numeric(texts, errors="coerce"), ""
    if numbers.notna().all():
        if alike := same_number(texts.tolist(), numbers.to_numpy()):
            doubt = "spells one number as both {!r} and {!r}".format(*alike)
        elif not framed or (numbers % 1 != 0).any():
            return "number"
    elif texts.str.fullmatch(ISO_DATE).all():
        return "date"
    elif texts.str.fullmatch(r"[\W\d]*\d[\W\d]*").mean() > 0.8 and len(texts) > 10:
        doubt = f"is text that is mostly digits, such as {texts[numbers.isna()].iloc[0]!r}"
    if doubt:
        warnings.warn(
            f"Column {name!r} of X {doubt}, and is taken as categories. Convert it if it holds "
            "numbers or dates, or else name it in categorical_features.",
            stacklevel=2,
        )
    elif nearly_unique(len(texts), len(column)):
        warnings.warn(
            f"Column {name!r} of X has its own text in nearly every row, like names or free text. "
            "As a category it says nothing of new rows. Drop it, or make it into word counts.",
            stacklevel=2,
        )
    return "category"


def nearly_unique(n_values: int, n_rows: int) -> bool:
    return n_rows >= 20 and n_values > 0.9 * n_rows


def same_number(texts: list[str], numbers: Array) -> list[str]:
    """Two different texts with one value, such as the codes 250.1 and 250.10, if there are any."""
    again = np.flatnonzero(pd.Index(numbers).duplicated() & ~pd.isna(numbers))
    return (
        [texts[i] for i in np.flatnonzero(numbers == numbers[again[0]])[:2]] if len(again) else []
    )


def numbers_of(column: pd.Series, name: str) -> Array:
    """Floats, with NaN for a gap. A duration is in seconds."""
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "biuf":
        return np.asarray(column, dtype=float)
    if types.infer_dtype(column, skipna=True) in _SPANS:
        column = pd.to_timedelta(column).dt.total_seconds()
    try:
        if column.dtype.kind in "Mc":
            raise TypeError(f"it has the type {column.dtype}")
        return np.asarray(column.astype(object).where(column.notna(), np.nan), dtype=float)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Column {name!r} of X held numbers in the fit, but now {error}."
        ) from None

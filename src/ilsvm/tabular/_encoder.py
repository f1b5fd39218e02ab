"""Which columns are numbers, dates and categories, and how each becomes part of a `Table`."""

import warnings
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pandas.api import types
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

from ._table import Table

_CYCLES = (1.0, 7.0, 365.2425)  # in days
_DATES = ("datetime64", "datetime", "date", "period")
_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal", "empty", "boolean")
_SPANS = ("timedelta64", "timedelta")


@dataclass(frozen=True)
class Encoder:
    """Each list holds positions among X's columns."""

    names: list[str]
    numbers: list[int]
    dates: list[int]
    cycles: list[list[float]]  # for each date, the periods that the fit saw come round again
    categories: list[int]
    levels: list[list[Any]]  # None stands for a gap

    @classmethod
    def fit(cls, X: Any, categorical: Array, names: list[str]) -> "Encoder":
        """X is a DataFrame, an array or a CSR matrix. `categorical` marks further categories."""
        framed = isinstance(X, pd.DataFrame)
        kinds = np.where(categorical, "category", "number")
        if framed or X.dtype.kind not in "biuf":
            for j in np.flatnonzero(~categorical).tolist():
                kinds[j] = _kind(_column(X, j), names[j], framed)
        numbers, dates, categories = (
            np.flatnonzero(kinds == k).tolist() for k in ("number", "date", "category")
        )
        cycles = [_cycles(_days(_column(X, j), names[j])) for j in dates]
        return cls(
            names, numbers, dates, cycles, categories, [_levels(_column(X, j)) for j in categories]
        )

    @property
    def sources(self) -> Array:
        """The column of X that each of the table's numbers comes from."""
        widths = [1 + 2 * len(cycles) for cycles in self.cycles]
        return np.r_[self.numbers, np.repeat(self.dates, widths)].astype(int)

    def __call__(self, X: Any) -> Table:
        numbers, extra = self._numbers(X), []
        for j, cycles in zip(self.dates, self.cycles, strict=True):
            days = _days(_column(X, j), self.names[j])
            extra += [days, *(wave for period in cycles for wave in _waves(days, period))]
        if extra:
            join = sparse.hstack if sparse.issparse(numbers) else np.hstack
            numbers = join([numbers, np.column_stack(extra)])
        codes = np.empty((X.shape[0], len(self.categories)), np.int32)
        for c, (j, known) in enumerate(zip(self.categories, self._codes, strict=True)):
            entries, found = _factorised(_column(X, j))
            codes[:, c] = np.array([known.get(_key(level), -1) for level in found])[entries]
        return Table(sparse.csr_array(numbers) if sparse.issparse(numbers) else numbers, codes)

    @cached_property
    def _codes(self) -> list[dict[str | None, int]]:
        return [{_key(level): code for code, level in enumerate(own)} for own in self.levels]

    def _numbers(self, X: Any) -> Matrix:
        framed = isinstance(X, pd.DataFrame)
        if not framed and X.dtype.kind in "biuf":
            block = (X if len(self.numbers) == X.shape[1] else X[:, self.numbers]).astype(
                float, copy=False
            )
        else:
            columns = [_column(X, j) for j in self.numbers]
            values = (_values(c, self.names[j]) for c, j in zip(columns, self.numbers, strict=True))
            if any(isinstance(column.dtype, pd.SparseDtype) for column in columns):
                block = sparse.vstack([sparse.csr_array(v[None]) for v in values]).T.tocsr()
            else:
                block = np.reshape(list(values), (len(columns), len(X))).T
        if (infinite := np.isinf(block.data if sparse.issparse(block) else block)).any():
            place = (
                block.indices[infinite][0] if sparse.issparse(block) else infinite.nonzero()[1][0]
            )
            name = self.names[self.numbers[place]]
            raise ValueError(f"Column {name!r} of X contains infinity. Mark a gap with NaN.")
        return block


def spelling(value: Any) -> str:
    """7, 7.0 and "7" are one level: one reader of a file gives numbers where another gives text."""
    whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if whole else value)


def _key(level: Any) -> str | None:
    return None if level is None else spelling(level)


def _column(X: Any, j: int) -> pd.Series:
    if isinstance(X, pd.DataFrame):
        return X[X.columns[j]] if X.columns.is_unique else X.iloc[:, j]
    return pd.Series(X[:, [j]].toarray()[:, 0] if sparse.issparse(X) else X[:, j])


def _kind(column: pd.Series, name: str, framed: bool) -> str:
    held = types.infer_dtype(column, skipna=True)
    if isinstance(column.dtype, pd.SparseDtype) or held in (*_NUMBERS, *_SPANS):
        return "number"
    if held in _DATES:
        return "date"
    if held == "string":
        return _kind_of_text(pd.Series(column.dropna().unique(), dtype=object), name, framed)
    if held in ("categorical", "interval", "time", "bytes"):
        return "category"
    found = sorted({type(value).__name__ for value in column.dropna()})
    raise TypeError(
        f"Column {name!r} of X holds {' and '.join(found)}, but each argument must be all strings, "
        "all dates or all real numbers. Mend the column, or name it in categorical_features."
    )


def _kind_of_text(texts: pd.Series, name: str, framed: bool) -> str:
    """An array spells numbers as text if any column is text. In a frame, whole ones are codes."""
    texts = texts[texts != "nan"]
    numbers = pd.to_numeric(texts, errors="coerce")
    if numbers.notna().all():
        return "number" if not framed or (numbers % 1 != 0).any() else "category"
    if texts.str.match(r"\d{4}-\d\d-\d\d").all():
        return "date"
    if texts.str.fullmatch(r"[\W\d]*\d[\W\d]*").mean() > 0.8 and len(texts) > 10:
        warnings.warn(
            f"Column {name!r} of X is text that is mostly digits, such as "
            f"{texts[numbers.isna()].iloc[0]!r}, and is taken as categories. Convert it if it "
            "holds numbers or dates, or else name it in categorical_features.",
            stacklevel=2,
        )
    return "category"


def _values(column: pd.Series, name: str) -> Array:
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


def _days(column: pd.Series, name: str) -> Array:
    """Since 1970, by the wall clock: people's days follow local time."""
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    try:
        if column.dtype.kind in "biuf" and column.count():
            raise ValueError("it holds numbers")
        moments = pd.to_datetime(column, format="ISO8601").dt.tz_localize(None)
    except (TypeError, ValueError, AttributeError) as error:
        raise ValueError(f"Column {name!r} of X must hold dates, but {error}") from None
    return (moments.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def _waves(days: Array, period: float) -> Array:
    angle = 2 * np.pi * (days % period) / period
    return np.round([np.cos(angle), np.sin(angle)], 9)


def _cycles(days: Array) -> list[float]:
    """Those that the dates span more than once, in steps fine enough to show them."""
    days = np.unique(days[~np.isnan(days)])
    step = np.diff(days).min(initial=np.inf)
    return [p for p in _CYCLES if step <= p / 2 and days[-1] - days[0] > 1.2 * p]


def _factorised(column: pd.Series) -> tuple[Array, list[Any]]:
    """Each entry's position among the column's values. A gap's is the last, where None stands."""
    entries, found = pd.factorize(column.array)
    plain = [v.item() if isinstance(v, np.number | np.bool_ | np.str_) else v for v in found]
    return entries, [v if isinstance(v, str | int | float) else str(v) for v in plain] + [None]


def _levels(column: pd.Series) -> list[Any]:
    """In order, so that the order of the rows changes nothing."""
    entries, found = _factorised(column)
    levels = {spelling(level): level for level in found[:-1]}.values()
    ordered = sorted(levels, key=lambda v: (0, v, "") if isinstance(v, Real) else (1, 0, v))
    return ordered + [None] * bool((entries < 0).any())

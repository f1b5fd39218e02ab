"""Preprocessing that is learned inside each training fold and saved with the model."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, validate_data

from ilsvm.tabular import CYCLES, as_dates, cycles_of, dense_column

from ._dataset import Dataset

_MOST_DENSE_CELLS = 10_000_000


class Preprocessor(TransformerMixin, BaseEstimator):
    """Fill missing values, expand categorical columns and optionally standardise.

    Numeric columns come out first, with the training mean where a value is missing. Each
    categorical column follows as one indicator per value seen in training; missing counts as a
    value, and a new value sets no indicator. Last come any marks of missing numbers, and the sine
    and cosine of each cycle of a date. Clean numeric data pass unchanged unless `scale` is set.
    The output is sparse if the input is, or if it would be large and mostly indicators.

    Parameters
    ----------
    columns : list of str, optional
        The names of the input columns. With them, a pandas DataFrame is matched by name.
    categories : dict, optional
        The values of each categorical column, by name. In an array, such a column holds
        positions in its list; in a DataFrame, the values themselves.
    scale : bool, default=False
        Give numeric columns unit variance and, if the input is dense, zero mean.
    missing : list of str, optional
        More markers of a missing value in a DataFrame, such as "-999".
    as_table : bool, default=False
        Encode nothing: give dense input back as a DataFrame with categories, dates and gaps.
    dates : list of str, optional
        The columns that hold days since 1970.
    mark_missing : bool, default=False
        Add an indicator for each numeric column that has gaps in training.
    codes, date_order, zones : optional
        As in `Dataset`, for a DataFrame that holds codes in place of labels, or dates as text.

    Attributes
    ----------
    numeric_, categorical_ : arrays
        The positions of the numeric and of the categorical input columns.
    mean_, scale_ : arrays
        The training mean of each numeric column, and what it is divided by.
    levels_ : list of arrays
        The codes that each categorical column had in training, with -1 for missing.
    counts_ : list of arrays
        How many training records had each of those.
    marked_ : list of int
        The positions of the columns whose gaps are marked.
    cycles_ : list of (int, str)
        A date's position with each of "day", "week" and "year" that comes round again in training.
    sources_ : array
        For each output column, the position of the input column that it comes from.
    centered_, sparse_output_ : bool
        Whether the means are subtracted, and whether dense input gives sparse output.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"dose": [1.0, None, 3.0], "sex": ["f", "m", "f"]})
    >>> Preprocessor(["dose", "sex"], {"sex": ["f", "m"]}).fit_transform(frame).tolist()
    [[1.0, 1.0, 0.0], [2.0, 0.0, 1.0], [3.0, 1.0, 0.0]]
    """

    _stored = (
        "numeric_",
        "categorical_",
        "mean_",
        "scale_",
        "levels_",
        "centered_",
        "sparse_output_",
        "marked_",
        "cycles_",
        "counts_",
    )
    # In model files that do not say.
    sparse_output_ = False
    counts_: Sequence[np.ndarray] = ()
    marked_: Sequence[int] = ()
    cycles_: Sequence[tuple[int, str]] = ()

    def __init__(
        self,
        columns: list[str] | None = None,
        categories: dict[str, list[str]] | None = None,
        scale: bool = False,
        missing: list[str] | None = None,
        as_table: bool = False,
        dates: list[str] | None = None,
        mark_missing: bool = False,
        codes: dict[str, dict[str, str]] | None = None,
        date_order: str | None = None,
        zones: dict[str, str] | None = None,
    ) -> None:
        self.columns = columns
        self.categories = categories
        self.scale = scale
        self.missing = missing
        self.as_table = as_table
        self.dates = dates
        self.mark_missing = mark_missing
        self.codes = codes
        self.date_order = date_order
        self.zones = zones

    @classmethod
    def for_dataset(
        cls,
        dataset: Dataset,
        *,
        scale: bool = False,
        as_table: bool = False,
        mark_missing: bool = False,
    ) -> Self:
        """An unfitted preprocessor for the columns of `dataset`."""
        return cls(
            dataset.feature_names,
            dataset.categories,
            scale,
            dataset.options.get("missing"),
            as_table=as_table and not sparse.issparse(dataset.X),
            dates=dataset.dates or None,
            mark_missing=mark_missing,
            codes=dataset.codes or None,
            date_order=dataset.options.get("date_order"),
            zones=dataset.zones or None,
        )

    def fit(self, X: Any, y: Any = None, records: Any = None) -> Self:
        """`records` says how many records each row stands for, if some stand for several."""
        X = self._validate(X, reset=True)
        n_features = X.shape[1]
        if self.columns is not None and len(self.columns) != n_features:
            raise ValueError(f"X has {n_features} features, but {len(self.columns)} are named.")
        if unnamed := set(self.categories or {}).difference(self.columns or []):
            raise ValueError(f"`categories` names columns that `columns` lacks: {sorted(unnamed)}.")
        categorical = [j for j, n in enumerate(self.columns or []) if n in (self.categories or {})]
        self.categorical_ = np.array(categorical, dtype=np.int64)
        self.numeric_ = np.delete(np.arange(n_features), self.categorical_)
        found = [np.unique(_category_codes(X, j), return_inverse=True) for j in categorical]
        self.levels_ = [levels for levels, _ in found]
        self.counts_ = [np.bincount(own, records) for _, own in found]
        width = len(self.numeric_) + sum(map(len, self.levels_))
        self.sparse_output_ = width > 10 * n_features and X.shape[0] * width > _MOST_DENSE_CELLS

        numeric = X[:, self.numeric_]
        self.mean_, gaps = _means_and_gaps(numeric)
        self.marked_ = self.numeric_[gaps > 0].tolist() if self.mark_missing else []
        dates = [j for j, name in enumerate(self.columns or []) if name in (self.dates or ())]
        self.cycles_ = [(j, cycle) for j in dates for cycle in cycles_of(dense_column(X, j))]
        self.centered_ = bool(self.scale) and not sparse.issparse(X)
        self.scale_ = np.ones(len(self.numeric_))
        if self.scale and len(self.numeric_):
            self.scale_ = StandardScaler(with_mean=False).fit(self._fill(numeric)).scale_
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        X = self._validate(X, reset=False)
        if self.as_table:
            return self._table(X.toarray() if sparse.issparse(X) else X)
        if self.centered_ and sparse.issparse(X):
            X = X.toarray()
        is_sparse = sparse.issparse(X)
        has_missing = np.isnan(X.data if is_sparse else X).any()
        if not (
            self.scale or has_missing or len(self.categorical_) or self.marked_ or self.cycles_
        ):
            return X

        numeric = self._fill(X[:, self.numeric_])
        if is_sparse:
            numeric.data /= self.scale_[numeric.indices]
        else:
            numeric = (numeric - self.mean_ * self.centered_) / self.scale_
        is_sparse = is_sparse or self.sparse_output_
        blocks = [sparse.csr_array(numeric) if is_sparse else numeric]
        for column, levels in zip(self.categorical_, self.levels_, strict=True):
            block = _indicators(_category_codes(X, column), levels)
            blocks.append(block if is_sparse else block.toarray())
        blocks += [sparse.csr_array(block) if is_sparse else block for block in self._added(X)]
        if is_sparse:
            return sparse.csr_array(sparse.hstack(blocks, format="csr"))
        return np.ascontiguousarray(np.hstack(blocks))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self)
        names = [f"x{j}" for j in range(self.n_features_in_)]
        if self.columns is not None:
            names = list(self.columns)
        elif input_features is not None:
            names = list(input_features)
        if self.as_table:
            return np.array(names, dtype=object)
        out = [names[j] for j in self.numeric_]
        for column, levels in zip(self.categorical_, self.levels_, strict=True):
            values = [*(self.categories or {})[names[column]], ""]
            out += [f"{names[column]}={values[level]}" for level in levels]
        out += [f"{names[j]}=" for j in self.marked_]
        out += [f"{names[j]} ({c} {f})" for j, c in self.cycles_ for f in ("sine", "cosine")]
        return np.array(out, dtype=object)

    def description(self) -> dict[str, Any]:
        """The `columns` of a model file, as far as a preprocessor with column names knows them."""
        return {
            "features": self.columns,
            "categories": self.categories or {},
            "dates": self.dates,
            "zones": self.zones,
            "codes": self.codes,
            "options": {"missing": self.missing, "date_order": self.date_order},
            "targets": [],
            "label_values": {},
        }

    def rare_levels(self, least: int) -> dict[str, set[str]]:
        """Each categorical column's values that fewer than `least` training rows have."""
        rare, names = {}, self.columns or []
        for j, codes, counts in zip(self.categorical_, self.levels_, self.counts_, strict=False):
            common, values = set(codes[counts >= least].tolist()), (self.categories or {})[names[j]]
            rare[names[j]] = {value for code, value in enumerate(values) if code not in common}
        return rare

    @property
    def sources_(self) -> np.ndarray:
        check_is_fitted(self)
        if self.as_table:
            return np.arange(self.n_features_in_)
        indicators = np.repeat(self.categorical_, [len(levels) for levels in self.levels_] or 0)
        cycles = [j for j, _ in self.cycles_ for _ in range(2)]
        return np.array([*self.numeric_, *indicators, *self.marked_, *cycles], dtype=np.int64)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.sparse = True
        return tags

    def _validate(self, X: Any, reset: bool) -> Any:
        if self.columns is not None and hasattr(X, "iloc"):
            from ._read import read_inputs

            X = read_inputs(X, self.description(), date_order=self.date_order).X
        return validate_data(
            self, X, reset=reset, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan"
        )

    def _added(self, X: Any) -> list[np.ndarray]:
        blocks = [np.isnan(dense_column(X, j))[:, None].astype(float) for j in self.marked_]
        for j, cycle in self.cycles_:
            angle = 2 * np.pi * (dense_column(X, j) / CYCLES[cycle] % 1)
            blocks.append(np.nan_to_num(np.column_stack([np.sin(angle), np.cos(angle)])))
        return blocks

    def _table(self, X: np.ndarray) -> Any:
        table = pd.DataFrame(X, columns=self.get_feature_names_out().tolist())
        for column in self.categorical_:
            name, codes = table.columns[column], _category_codes(X, column)
            values = (self.categories or {})[name]
            if codes.max() >= len(values):  # an empty cell is a gap, so no known value is ""
                values = [*values, ""]
            table[name] = pd.Categorical.from_codes(codes, values)
        for name in self.dates or []:
            table[name] = as_dates(table[name])
        return table

    def _fill(self, numeric: Any) -> Any:
        if not sparse.issparse(numeric):
            return np.where(np.isnan(numeric), self.mean_, numeric)
        filled = numeric.copy()
        missing = np.isnan(filled.data)
        filled.data[missing] = self.mean_[filled.indices[missing]]
        return filled


def _means_and_gaps(X: Any) -> tuple[np.ndarray, np.ndarray]:
    """The mean of each column's known values (0 if it has none), and how many are missing."""
    if sparse.issparse(X):
        missing = np.isnan(X.data)
        totals = np.bincount(X.indices[~missing], X.data[~missing], minlength=X.shape[1])
        known = X.shape[0] - np.bincount(X.indices[missing], minlength=X.shape[1])
    else:
        totals, known = np.nansum(X, axis=0), (~np.isnan(X)).sum(axis=0)
    return totals / np.maximum(known, 1), X.shape[0] - known


def _category_codes(X: Any, column: int) -> np.ndarray:
    """One column as integers, with -1 where missing."""
    return np.nan_to_num(dense_column(X, column), nan=-1).astype(np.int64)


def _indicators(codes: np.ndarray, levels: np.ndarray) -> Any:
    rows = np.flatnonzero(np.isin(codes, levels)).astype(np.int32)
    columns = np.searchsorted(levels, codes[rows]).astype(np.int32)
    return sparse.csr_array((np.ones(len(rows)), (rows, columns)), shape=(len(codes), len(levels)))

"""The user's rows and targets, checked and put in the form that the model is tried on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from ilsvm._util.arrays import Array
from ilsvm.datasets import some

from ._cases import Cases
from ._names import Names, task_position, text
from .parts import Parts


@dataclass(frozen=True)
class Layout:
    """How the model takes rows: called on them, it gives X and the keywords."""

    columns: list[str]
    named: bool  # whether it was fitted on a DataFrame
    values: dict[str, Any]  # of each column of categories, in the column's own type
    dates: dict[str, Any]  # the time zone of each column of dates, which is held as days
    task_at: int | None  # the column of X that holds the task

    def __call__(self, rows: Cases) -> tuple[Any, dict[str, Array]]:
        apart = {"task": rows.task} if rows.task is not None and self.task_at is None else {}
        if not (self.named or self.values or self.dates):
            if self.task_at is not None:
                rows = rows.with_column(self.task_at, np.asarray(rows.task))
            return rows.X, apart
        X = rows.X.toarray() if sparse.issparse(rows.X) else rows.X
        table = pd.DataFrame(X, columns=self.columns)
        for name, values in self.values.items():
            table[name] = pd.Series(values).reindex(table[name]).array
        for name, zone in self.dates.items():
            seconds = (table[name] * 86400).round()
            table[name] = pd.to_datetime(seconds, unit="s", utc=True).dt.tz_convert(zone)
        if self.task_at is not None:
            table[self.columns[self.task_at]] = rows.task
        return table if self.named else table.to_numpy(), apart


def check_rows(parts: Parts, names: Names, X: Any, task: Any) -> tuple[Cases, Layout]:
    named = hasattr(parts.first, "feature_names_in_") and not names.categories
    values: dict[str, Any] = {}
    dates: dict[str, Any] = {}
    codes = [] if parts.steps else [names.seen[j] for j in parts.traits.categories]
    dense = not sparse.issparse(X)
    if hasattr(X, "iloc") or (dense and (codes or np.asarray(X).dtype.kind == "O")):
        X, values, dates = _coded(X, names.columns, named, codes)
    X = check_array(X, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan")
    if X.shape[1] != len(names.columns):
        raise ValueError(f"X has {X.shape[1]} columns, but the model takes {len(names.columns)}.")
    rows, task_at = Cases(X, None if task is None else per_row("task", task, X.shape[0])), None
    if (column := parts.traits.task_column) is not None:
        if task is not None:
            raise ValueError("The model takes its task from a column of X. Leave out task=.")
        if column in names.columns or not parts.steps:
            task_at = task_position(column, names.columns)
    elif parts.traits.tasks is not None and task is None:
        raise ValueError("This model was fitted with tasks, so it needs task= to be explained.")
    if task_at is not None:
        task, words = rows.column(task_at), values.get(names.columns[task_at])
        rows = Cases(X, task if words is None else pd.Series(words).reindex(task).to_numpy())
    return rows, Layout(names.columns, named, values, dates, task_at)


def _coded(X: Any, columns: list[str], by_name: bool, known: list[str]) -> tuple[Array, dict, dict]:
    table = pd.DataFrame(X).infer_objects()
    if by_name:
        if absent := [name for name in columns if name not in table]:
            raise ValueError(f"X lacks {len(absent)} column(s) that training used: {some(absent)}.")
        table = table[columns]
    coded, values, dates = np.empty(table.shape), {}, {}
    for j, (name, (_, column)) in enumerate(zip(columns, table.items(), strict=False)):
        if column.dtype.kind in "biuf" and name not in known:
            coded[:, j] = column.to_numpy(dtype=float, na_value=np.nan)
        elif column.dtype.kind == "M":
            dates[name] = column.dt.tz
            coded[:, j] = (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
        else:
            codes, distinct = pd.factorize(column, sort=True)
            coded[:, j], values[name] = np.where(codes < 0, np.nan, codes), distinct.array
    return coded[:, : table.shape[1]], values, dates


def per_row(name: str, values: Any, n_rows: int) -> Array:
    values = values.toarray() if sparse.issparse(values) else np.asarray(values)
    if values.shape[:1] != (n_rows,):
        raise ValueError(f"X has {n_rows} rows, but {name} has the shape {values.shape}.")
    return values


def truth_matrix(y: Array, classes: Array | None, n_outputs: int) -> Array:
    """Rows × outputs, NaN where unknown. With `classes`, 1 for the row's class or a yes, else 0."""
    y = y.reshape(len(y), -1)
    expected = 1 if classes is not None and len(classes) > 2 else n_outputs
    if y.shape[1] != expected:
        raise ValueError(f"y has {y.shape[1]} column(s), but the model predicts {expected}.")
    unknown = pd.isna(y) | (y.astype(object) == "")
    if classes is None:
        return np.where(unknown, np.nan, y.astype(object)).astype(float)
    codes = pd.Index(classes.tolist(), dtype=object).get_indexer(y.ravel().astype(object))
    codes = codes.reshape(y.shape)
    if len(new := pd.unique(y[(codes < 0) & ~unknown])):
        raise ValueError(
            f"The targets hold {some([text(v) for v in new.tolist()])}, but the model knows "
            f"{some([text(v) for v in classes.tolist()])}. For a model from `ilsvm fit`, give "
            "its path and a DataFrame that holds the targets, and leave out y."
        )
    return np.where(unknown, np.nan, codes == (np.arange(n_outputs) if len(classes) > 2 else 1))

"""The model that is explained, and the user's rows in the form that it is tried on."""

import os
from collections.abc import Sequence
from copy import deepcopy
from dataclasses import dataclass
from itertools import cycle
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_array

from ilsvm._util.arrays import Array
from ilsvm.core.mixed import Family
from ilsvm.datasets import Preprocessor, numbered, read_inputs, some, spell
from ilsvm.storage import read_model_file
from ilsvm.tabular import spelling

from ._cases import Cases, Layout, Predictor
from .names import Names, column_weights, name_inputs, task_position
from .parts import Parts, our_parts

BY_ROW = ("y", "task", "group", "weight", "exposure", "time")


@dataclass(frozen=True)
class Subject:
    """`columns` and `extras` are those of docs/saved-models.md, and may be empty."""

    parts: Parts
    names: Names
    columns: dict[str, Any]
    extras: dict[str, Any]
    targets: list[str]

    @classmethod
    def of(cls, model: Any, X: Any, feature_names: Any, targets: Sequence[str] = ()) -> Self:
        columns, extras = None, dict[str, Any]()
        if isinstance(model, str | os.PathLike):
            model, columns, extras = read_model_file(model)
        parts = our_parts(deepcopy(model))
        parts.serve_new_tasks()
        first = parts.first
        if not columns and isinstance(first, Preprocessor) and first.columns is not None:
            columns = first.description()
        if feature_names is None and not hasattr(first, "feature_names_in_"):
            feature_names = columns["features"] if columns else getattr(X, "columns", None)
        columns = parts.with_classes(columns or {})
        targets = list(targets or columns.get("targets") or [])
        if targets and len(targets) != (count := parts.traits.n_targets):
            raise ValueError(f"The model has {count} target(s), but {len(targets)} are named.")
        return cls(parts, name_inputs(parts, feature_names), columns, extras, targets)

    def read(self, X: Any, targets: bool = False, **by_row: Any) -> tuple[Any, dict[str, Any]]:
        """X in the model's codes, and what is known of each row. A DataFrame adds to that."""
        given = {name: values for name, values in by_row.items() if values is not None}
        if not (self.columns and hasattr(X, "iloc")):
            return X, given
        columns = self.columns | ({"task": None} if "task" in given else {})
        read = read_inputs(X, columns, tasks=self.parts.traits.tasks, targets=targets)
        own = {name: values for name in BY_ROW if (values := getattr(read, name)) is not None}
        return read.X, own | given

    @property
    def classes(self) -> np.ndarray | None:
        return self.parts.traits.classes

    @property
    def kind(self) -> str:
        if self.classes is None:
            return "regression"
        several = self.parts.traits.n_targets == 1 and len(self.classes) > 2
        return "classes" if several else "labels"

    @property
    def outputs(self) -> list[str]:
        count = self.parts.traits.n_targets
        names = self.targets or (["y"] if count == 1 else numbered("y", count))
        words = self.columns.get("label_values", {})
        if self.classes is None:
            pairs = zip(names, self.parts.traits.families, strict=True)
            return [f"{n} = {words.get(n, [1])[-1]}" if f == "binary" else n for n, f in pairs]
        yes = spell(self.classes.tolist()[-1])
        if self.kind == "classes":
            grades = words.get(names[0])
            return [f"{names[0]} = {grades[int(v)] if grades else spell(v)}" for v in self.classes]
        return [f"{name} = {words.get(name, [yes])[-1]}" for name in names]

    @property
    def families(self) -> dict[str, Family]:
        """By output. Each class is a yes or no."""
        return dict(zip(self.outputs, cycle(self.parts.traits.families)))

    @property
    def task_name(self) -> str:
        name = self.columns.get("task") or self.parts.traits.task_column
        if isinstance(name, str):
            return name
        return "(task)" if "task" in self.names.columns else "task"

    def lay_out(self, X: Any, task: Any) -> tuple[Cases, Predictor]:
        """The checked rows, and the model as a function of such rows."""
        parts, names = self.parts, self.names
        named = hasattr(parts.first, "feature_names_in_") and not names.categories
        values, dates = dict[str, Any](), dict[str, Any]()
        codes = [] if parts.steps else [names.seen[j] for j in parts.traits.categories]
        dense = not sparse.issparse(X)
        if hasattr(X, "iloc") or (dense and (codes or np.asarray(X).dtype.kind == "O")):
            X, values, dates = _coded(X, names.columns, named, codes)
        X = check_array(X, accept_sparse="csr", dtype=float, ensure_all_finite="allow-nan")
        if X.shape[1] != (count := len(names.columns)):
            raise ValueError(f"X has {X.shape[1]} columns, but the model takes {count}.")
        rows = Cases(X, None if task is None else per_row("task", task, X.shape[0]))
        if rows.task is not None and pd.api.types.infer_dtype(rows.task).startswith("mixed"):
            # The reader gives a new task as "", which cannot be sorted among numbers.
            rows = Cases(X, np.array([spelling(name) for name in rows.task], dtype=object))
        task_at = None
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
        by_class = self.kind == "classes" or len(self.outputs) == 1
        layout = Layout(names.columns, named, values, dates, task_at)
        return rows, Predictor(parts, layout, self.classes if by_class else None)

    def inputs(self, layout: Layout) -> dict[str, int]:
        """Their positions by name. The task is not among them."""
        return {name: j for j, name in enumerate(self.names.columns) if j != layout.task_at}

    def weightiest(self, layout: Layout, count: int, weights: Any = None) -> dict[str, int]:
        """At most `count` of the `inputs`."""
        if len(columns := self.inputs(layout)) <= count:
            return columns
        weights = column_weights(self.parts, self.names) if weights is None else weights
        return {n: columns[n] for n in weights.reindex([*columns]).fillna(0).nlargest(count).index}

    def levels(self, layout: Layout) -> dict[str, list[str]]:
        """The values of each category."""
        held = {name: [*map(spell, values.tolist())] for name, values in layout.values.items()}
        return self.names.categories | held

    def dates(self, layout: Layout) -> list[str]:
        return [*(self.columns.get("dates") or []), *layout.dates]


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
    return coded, values, dates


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
            f"The targets hold {some(map(spell, new.tolist()))}, but the model knows "
            f"{some(map(spell, classes.tolist()))}. For a model from `ilsvm fit`, give "
            "its path and a DataFrame that holds the targets, and leave out y."
        )
    return np.where(unknown, np.nan, codes == (np.arange(n_outputs) if len(classes) > 2 else 1))

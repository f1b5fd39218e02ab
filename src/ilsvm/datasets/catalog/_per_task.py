"""One file per task, joined into one table before its columns get their roles and types."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._dataset import Dataset, from_tables
from .._errors import DataError, quote, some
from .._options import Options, as_list
from .._table import Table, stack
from ..columns._value_labels import apply_labels
from ..formats._dispatch import read_tables


def read_task_files(train: Mapping[str, Path], test: Mapping[str, Path], **options: Any) -> Dataset:
    """The `options` are those of `read_dataset`, but the first `task` names a column to add."""
    task, *factors = as_list(options.pop("task", "task"))
    paths = [*train.values(), *test.values()]
    tables = read_tables(paths, Options(**options))
    if len(tables) > len(paths):
        raise DataError(f"One of {some(paths)} holds both training and test rows. Divide it.")
    joined = [_join(dict(zip(train, tables, strict=False)), str(task))]
    if test:
        joined.append(_join(dict(zip(test, tables[len(train) :], strict=True)), str(task)))
    return from_tables(joined, Options(task=[task, *factors] if factors else None, **options))


def _join(by_task: Mapping[str, Table], task: str) -> Table:
    tables = list(by_task.values())
    first, added = tables[0], len(tables[0].names)
    if first.lookup(task) is not None:
        raise DataError(
            f"{first.source} has a column {quote(task)}, but each file is a task. "
            "Set `task` to another name, and `ignore` that column."
        )
    if len(decimals := {table.decimal for table in tables} - {None}) > 1:
        raise DataError(f"{some(t.source for t in tables)} differ in their decimal marks.")
    labels = [{t.names[j]: own for j, own in t.value_labels.items()} for t in tables]
    for table in tables if labels.count(labels[0]) < len(labels) else ():
        apply_labels(table, {})  # their codes may differ, so only their words can be joined
    frame = pd.concat([_aligned(table, first) for table in tables], ignore_index=True)
    nominal = first.frame.select_dtypes("category").columns
    frame = frame.astype(dict.fromkeys(nominal, "category"))
    frame[added] = np.repeat(list(by_task), [len(table.frame) for table in tables])
    frame.index = [f"{row} of {table.source}" for table in tables for row in table.frame.index]
    return replace(
        first,
        source="The tasks' files",
        names=[*first.names, task],
        frame=frame,
        matrix=None if first.matrix is None else stack([t.matrix for t in tables], axis=0),
        decimal=next(iter(decimals), None),
        task=added,
        blank={*first.blank, added},  # so that -1 is still the files' last column
        notes=[note for table in tables for note in table.notes],
        doubts=[doubt for table in tables for doubt in table.doubts],
    )


def _aligned(table: Table, first: Table) -> pd.DataFrame:
    """The frame of `table`, with each column at its position in `first`."""
    for one, other in ((table, first), (first, table)):
        named = (name for j, name in enumerate(other.names) if j not in other.blank)
        if lacking := [name for name in named if one.lookup(name) is None]:
            raise DataError(f"{one.source} lacks the column(s) {some(lacking)} of {other.source}.")
    if first.matrix is None and table.matrix is None:
        positions = {j: first.lookup(table.names[j]) for j in table.others(table.blank)}
        return table.frame[list(positions)].rename(columns=positions)
    if (table.names, type(table.matrix)) != (first.names, type(first.matrix)):
        raise DataError(f"{table.source} needs the format and column order of {first.source}.")
    return table.frame

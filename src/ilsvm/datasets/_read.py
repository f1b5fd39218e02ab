"""Read a user's file: for fitting, as a Dataset, or for predicting, as a model's inputs."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ilsvm._util.files import PathLike

from ._dataset import Dataset, from_tables
from ._errors import DataError, quote, some, warn_of
from ._options import (
    FILE_OPTIONS,
    MEASURES,
    READING_OPTIONS,
    ColumnName,
    ColumnNames,
    Options,
    as_list,
    checked,
    given,
)
from ._table import Table, frame_table
from .columns._column import Column, typed
from .columns._match import encode_inputs, encode_labels, match_columns
from .columns._numbers import spell
from .columns._roles import read_measure
from .columns._value_labels import apply_labels
from .formats._dispatch import read_tables


def read_dataset(
    path: PathLike,
    target: ColumnNames = None,
    task: ColumnNames = None,
    *,
    test: PathLike | None = None,
    **options: Any,
) -> Dataset:
    """Read a file of any format in docs/your-data.md, as `Dataset.from_frame` reads a DataFrame.

    Parameters
    ----------
    path, test : path
        The data, and optionally a test file.
    target, task : column or list of columns, optional
        As in `Dataset.from_frame`.
    **options
        `kind`, `group`, `weight`, `exposure`, `time`, `ignore`, `categorical`, `numeric`,
        `missing`, `date_order` and `limits` are as in `Dataset.from_frame`. `format`, `sheet`,
        `delimiter`, `decimal` and `encoding` say what would otherwise be detected. `header` is
        the line that holds the column names, or 0 if there is none.
    """
    settings = Options(target=target, task=task, **checked(options, READING_OPTIONS))
    tables = read_tables([path] if test is None else [path, test], settings)
    if len(tables) > 2:
        raise DataError(f"{path} or {test} holds both training and test rows. Remove `test`.")
    return from_tables(tables, settings)


@dataclass(frozen=True)
class Inputs:
    """The rows of a file, as a fitted model takes them.

    Attributes
    ----------
    X : array or CSR array
        As in `Dataset`. A category that training never saw has the position after the last.
    task : array or None
        Each row's task as the model spells it. A new task has a value that the model lacks.
    new_tasks : dict
        The place in the file of each task that the model does not know, by name.
    kept : dict
        The cells of the columns in `keep` as they are written, by name.
    notes : list of str
    y, group, weight, time : array or None
        As in `Dataset`, if they were asked for and the file has them.
    exposure : array or None
        As in `Dataset`, if the file has it.
    """

    X: Any
    task: np.ndarray | None
    new_tasks: dict[str, str]
    kept: dict[str, list[str]]
    notes: list[str]
    y: np.ndarray | None = None
    group: np.ndarray | None = None
    weight: np.ndarray | None = None
    time: np.ndarray | None = None
    exposure: np.ndarray | None = None


def read_inputs(
    source: Any,
    columns: Mapping[str, Any],
    *,
    task: ColumnName | None = None,
    tasks: Any = None,
    ignore: ColumnNames = None,
    keep: ColumnNames = None,
    targets: bool = False,
    **options: Any,
) -> Inputs:
    """Read rows to predict. Their columns are matched by name to those of training.

    Parameters
    ----------
    source : path or DataFrame
    columns : dict
        The `columns` of a model file, as in docs/saved-models.md.
    task : column, optional
        The task column, if it is named otherwise than in training.
    tasks : array, optional
        The model's `tasks_`.
    ignore, keep : column or list of columns, optional
        Columns that are not features, and columns to return as they are written.
    targets : bool, default=False
        Read the targets and groups too.
    **options
        `missing`, `limits` and the options of `read_dataset` that tell how a file is written.
        They add to those of training, which are dropped if the file cannot be read with them.
    """
    saved, asked = given(columns.get("options") or {}), given(checked(options, FILE_OPTIONS))
    missing = as_list(saved.pop("missing", None)) + as_list(asked.pop("missing", None))

    def read(layout: dict[str, Any]) -> Inputs:
        hints = {"target": columns["targets"], "features": columns["features"]}
        table = _table_to_predict(source, columns, Options(**layout, **hints, missing=missing))
        if reused := [f"`{key}` {quote(layout[key])}" for key in layout if key not in asked]:
            table.notes.append(f"Read with {', '.join(reused)}, as in training.")
        position = _task_position(table, columns.get("task"), task)
        kept = [Column(table, j) for j in table.find(keep, "keep")]
        others = table.find(ignore, "ignore") + ([] if position is None else [position])
        X = _features(table, columns, others, [column.position for column in kept])
        if task is not None and tasks is None:
            raise DataError("The model was fitted without tasks. Remove `task`.")
        row_tasks, new_tasks = None, dict[str, str]()
        if position is not None and tasks is not None:
            row_tasks, new_tasks = _tasks(Column(table, position), np.asarray(tasks).tolist())
        by_row = _answers(table, columns) if targets else {}
        for role in MEASURES if targets else ["exposure"]:
            if columns.get(role) and (j := table.lookup(columns[role])) is not None:
                by_row[role] = read_measure(role, [Column(table, j)])
        warn_of(dict.fromkeys(table.doubts))
        as_written = {c.name: [c.cells[1][code] for code in c.cells[0]] for c in kept}
        return Inputs(X, row_tasks, new_tasks, as_written, table.notes, **by_row)

    try:
        return read(saved | asked)
    except DataError as error:
        if saved.keys() <= asked.keys():
            raise
        try:
            return read(asked)
        except DataError as plain:
            if str(plain) != str(error):
                raise DataError(f"{plain} With the options of training: {error}") from None
            raise


def _table_to_predict(source: Any, columns: Mapping[str, Any], options: Options) -> Table:
    if hasattr(source, "iloc"):
        table = frame_table(source, decimal=options.decimal)
    else:
        *training, table = read_tables([source], options)
        if training:
            table.notes.append("The file holds training and test rows: the test rows are used.")
    table.missing, table.date_order = options.markers, options.date_order
    numeric = (name for name in options.features if name not in columns["categories"])
    apply_labels(table, columns.get("codes"), numeric)
    return table


def _task_position(table: Table, trained: str | None, asked: ColumnName | None) -> int | None:
    if asked is not None:
        return table.find_one(asked, "task")
    if trained is None:
        return None
    if (position := table.lookup(trained)) is None and table.task is None:
        raise DataError(
            f"{table.source} lacks the task column {quote(trained)}. "
            "Add it, or name another with `task`."
        )
    return table.task if position is None else position


def _features(table: Table, columns: Mapping[str, Any], others: list[int], kept: list[int]) -> Any:
    """X. `others` are no features, and the `kept` columns may or may not be."""
    names, remedy = columns["features"], " List the others in `ignore`."
    if columns.get("unnamed"):  # a header helps only if it holds the names that were made up
        others, table.named = others + kept, table.named and None not in map(table.lookup, names)
        remedy = f" The model knows no column names.{remedy}"
    features = match_columns(table, names, others, remedy)
    with_role = [*columns["targets"], *filter(None, map(columns.get, MEASURES))]
    known = [*others, *kept, *table.spare, *table.targets, *map(table.lookup, with_role)]
    if unused := table.others(features, known, table.blank):
        table.notes.append(f"The model does not use {some(table.names[j] for j in unused)}.")
    if empty := [table.names[j] for j in features if j in table.blank]:
        table.doubts.append(f"The feature(s) {some(empty)} are empty in every row.")
    # Model files before format 3 name no zone, and held their dates in UTC.
    zones = dict.fromkeys(columns.get("dates") or (), "UTC") | (columns.get("zones") or {})
    return encode_inputs(table, features, names, columns["categories"], zones)


def _tasks(column: Column, known: list[Any]) -> tuple[np.ndarray, dict[str, str]]:
    """Each row's task as the model spells it, and the place of each task that it lacks."""
    spelled = [spell(task) for task in known]
    names = column.names(spelled)
    written = np.where(names == "", "(missing)", names)
    codes, new = encode_labels(written, spelled)
    first_row = dict(zip(*np.unique(written, return_index=True), strict=True))
    values = np.array([*known, ""], dtype=object)[codes.astype(int)]
    return values, {name: column.place(first_row[name]) for name in new}


def _answers(table: Table, columns: Mapping[str, Any]) -> dict[str, Any]:
    """The targets, coded as in training, and the groups."""

    def read(name: str) -> np.ndarray:
        column = Column(table, table.find_one(name, "target"))
        if words := columns["label_values"].get(name):
            codes, new = encode_labels(column.codes(words), words)
            if new:
                raise DataError(f"{column.place()}: {some(new)} is none of {some(words)}.")
            return codes
        if columns["kind"] == "classes":
            return typed(column.codes(columns.get("classes")), column.place())
        return column.numbers()

    found, names = {}, columns["targets"]
    if names and None not in map(table.lookup, names):
        found["y"] = np.column_stack([*map(read, names)]) if len(names) > 1 else read(names[0])
    if columns.get("group") and (j := table.lookup(columns["group"])) is not None:
        found["group"] = typed(Column(table, j).keys("group"), table.source)
    return found

"""Read a user's file: for fitting, as a Dataset, or for predicting, as a model's inputs."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ilsvm._util.files import PathLike

from ._column import Column, typed
from ._dataset import Dataset
from ._errors import DataError, quote, some, warn_of
from ._match import encode_inputs, encode_labels, match_columns, zones_of
from ._measures import MEASURES, read_measure
from ._numbers import spell
from ._table import ColumnName, ColumnNames, Options, Table, as_list, frame_table
from ._value_labels import apply_labels
from .formats._dispatch import read_tables


def read_dataset(
    path: PathLike,
    target: ColumnNames = None,
    task: ColumnNames = None,
    *,
    test: PathLike | None = None,
    kind: str | None = None,
    group: ColumnName | None = None,
    weight: ColumnName | None = None,
    exposure: ColumnName | None = None,
    time: ColumnName | None = None,
    ignore: ColumnNames = None,
    categorical: ColumnNames = None,
    numeric: ColumnNames = None,
    missing: str | float | Sequence[str | float] | None = None,
    format: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    date_order: str | None = None,
    limits: Mapping[str, int] | None = None,
) -> Dataset:
    """Read a file of any format in docs/your-data.md, and hand it to `Dataset.from_frame`.

    Parameters
    ----------
    path, test : path
        The data, and optionally a test file.
    target, task, kind, group, weight, exposure, time : optional
        As in `Dataset.from_frame`.
    ignore, categorical, numeric, missing, date_order, limits : optional
        As in `Dataset.from_frame`.
    format, sheet, delimiter, decimal, encoding : optional
        What would otherwise be detected.
    header : int, optional
        The line that holds the column names, or 0 if there is none.
    """
    layout: dict[str, Any] = dict(format=format, sheet=sheet, header=header, decimal=decimal)
    layout |= dict(delimiter=delimiter, encoding=encoding)
    roles: dict[str, Any] = dict(target=target, task=task, group=group, ignore=ignore)
    roles |= dict(categorical=categorical, numeric=numeric)
    roles |= dict(weight=weight, exposure=exposure, time=time)
    names = [name for role in roles.values() for name in as_list(role)]
    options = Options(**layout, limits=limits, kind=kind, target=as_list(target), names=names)
    train, *held = read_tables([path] if test is None else [path, test], options)
    if len(held) > 1:
        raise DataError(f"{path} or {test} holds both training and test rows. Remove `test`.")
    dataset = Dataset.from_frame(
        train,
        **roles,
        test=held[0] if held else None,
        kind=kind,
        missing=missing,
        date_order=date_order,
        limits=limits,
    )
    dataset.options.update(_given(layout))
    return dataset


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
    saved, given = _given(columns.get("options") or {}), _given(options)
    missing = as_list(saved.pop("missing", None)) + as_list(given.pop("missing", None))
    features = columns["features"]
    hints = {"target": columns["targets"], "features": features, "names": features[:1000]}

    def read(layout: dict[str, Any]) -> Inputs:
        if hasattr(source, "iloc"):
            tables = [frame_table(source, decimal=layout.get("decimal"))]
        else:
            tables = read_tables([source], Options(**layout, **hints))
        table = tables[-1]
        table.missing = [str(word).strip() for word in missing]
        table.date_order = layout.get("date_order")
        numeric = (name for name in features if name not in columns["categories"])
        apply_labels(table, columns.get("codes"), numeric)
        if len(tables) > 1:
            table.notes.append("The file holds training and test rows: the test rows are used.")
        if reused := [f"`{key}` {quote(layout[key])}" for key in layout if key not in given]:
            table.notes.append(f"Read with {', '.join(reused)}, as in training.")
        inputs = _inputs(table, columns, task, tasks, table.find(ignore, "ignore"), keep)
        for role in MEASURES if targets else ["exposure"]:
            if columns.get(role) and (j := table.lookup(columns[role])) is not None:
                found = read_measure(role, [Column(table, j)], Options(kind="count"))
                inputs = replace(inputs, **{role: found[role]})
        return replace(inputs, **_answers(table, columns)) if targets else inputs

    try:
        return read(saved | given)
    except DataError as error:
        if saved.keys() <= given.keys():
            raise
        try:
            return read(given)
        except DataError as plain:
            if str(plain) != str(error):
                raise DataError(f"{plain} With the options of training: {error}") from None
            raise


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value not in (None, [], {})}


def _answers(table: Table, columns: Mapping[str, Any]) -> dict[str, Any]:
    """The targets, coded as in training, and the groups."""

    def read(name: str) -> np.ndarray:
        column = Column(table, table.find_one(name, "target"))
        if words := columns["label_values"].get(name):
            codes, new = encode_labels(column.labels(), words)
            if new:
                raise DataError(f"{column.place()}: {some(new)} is none of {some(words)}.")
            return codes
        is_class = columns["kind"] == "classes"
        return typed(column.labels(), column.place()) if is_class else column.numbers()

    found, names = {}, columns["targets"]
    if names and None not in map(table.lookup, names):
        found["y"] = np.column_stack([*map(read, names)]) if len(names) > 1 else read(names[0])
    if columns.get("group") and (j := table.lookup(columns["group"])) is not None:
        found["group"] = typed(Column(table, j).keys("group"), table.source)
    return found


def _inputs(
    table: Table, columns: Mapping[str, Any], task: Any, tasks: Any, others: list[int], keep: Any
) -> Inputs:
    names, kept = columns["features"], [Column(table, j) for j in table.find(keep, "keep")]
    position = None if task is None else table.find_one(task, "task")
    if task is None and columns.get("task") is not None:
        position = table.task if (j := table.lookup(columns["task"])) is None else j
        if position is None:
            raise DataError(
                f"{table.source} lacks the task column {quote(columns['task'])}. "
                "Add it, or name another with `task`."
            )
    others += [] if position is None else [position]
    kept_too = [*others, *(column.position for column in kept)]
    remedy = " List the others in `ignore`."
    if columns.get("unnamed"):  # a header helps only if it holds the names that were made up
        others, table.named = kept_too, table.named and None not in map(table.lookup, names)
        remedy = f" The model knows no column names.{remedy}"
    features = match_columns(table, names, others, remedy)
    known = [*kept_too, *table.spare, *table.targets, *map(table.lookup, columns["targets"])]
    known += [table.lookup(columns[role]) for role in MEASURES if columns.get(role)]
    if unused := table.others(features, known, table.blank):
        table.notes.append(f"The model does not use {some(table.names[j] for j in unused)}.")
    if empty := [table.names[j] for j in features if j in table.blank]:
        table.doubts.append(f"The feature(s) {some(empty)} are empty in every row.")
    zones = zones_of(columns.get("dates"), columns.get("zones"))
    X = encode_inputs(table, features, names, columns["categories"], zones)

    values = None
    new_tasks: dict[str, str] = {}
    if position is not None and tasks is None and task is not None:
        raise DataError("The model was fitted without tasks. Remove `task`.")
    if position is not None and tasks is not None:
        values, new_tasks = _tasks(Column(table, position), np.asarray(tasks).tolist())
    warn_of(table.doubts)
    as_written = {c.name: [c.cells[1][code] for code in c.cells[0]] for c in kept}
    return Inputs(X, values, new_tasks, as_written, table.notes)


def _tasks(column: Column, known: list[Any]) -> tuple[np.ndarray, dict[str, str]]:
    """Each row's task as the model spells it, and the place of each task that it lacks."""
    written = np.where(column.names == "", "(missing)", column.names)
    codes, new = encode_labels(written, [spell(t) for t in known])
    first_row = dict(zip(*np.unique(written, return_index=True), strict=True))
    values = np.array([*known, ""], dtype=object)[codes.astype(int)]
    return values, {name: column.place(first_row[name]) for name in new}

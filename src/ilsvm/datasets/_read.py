"""Read a user's file into a Dataset, and say what was decided."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from ilsvm._util.files import PathLike

from . import _values
from ._dataset import KINDS, Dataset, Split
from ._errors import DataError, quote, some
from ._limits import Limits
from ._match import encode_inputs, match_columns
from ._numbers import GAP_WORDS, is_number
from ._table import ColumnName, Options, Table, fold
from ._targets import Parts, read_targets
from .formats._dispatch import read_tables

Columns = ColumnName | Sequence[ColumnName] | None
_TARGET_NAMES = ("target", "class", "label")


def read_dataset(
    path: PathLike,
    target: Columns = None,
    task: ColumnName | None = None,
    *,
    test: PathLike | None = None,
    kind: str | None = None,
    group: ColumnName | None = None,
    ignore: Columns = None,
    categorical: Columns = None,
    missing: str | float | Sequence[str | float] | None = None,
    format: str | None = None,
    sheet: str | int | None = None,
    header: int | None = None,
    delimiter: str | None = None,
    decimal: str | None = None,
    encoding: str | None = None,
    limits: Mapping[str, int] | None = None,
) -> Dataset:
    """Read a CSV, TSV, xlsx, ARFF, LIBSVM, MATLAB, npz or NetCDF file, gzipped or not.

    A column is given by name, by position from 1 (negative from the end), or by a pattern with *.
    Every decision is listed in the result's `notes`, and bad input raises `DataError`.

    Parameters
    ----------
    path : path
    target : column or list of columns, optional
        By default those the file declares, else one named target, class or label, else the last.
    task, group : column, optional
        The task of each row, and a group of rows that must not straddle train and test.
    test : path, optional
        A test file. Its rows follow the others, and `splits[0]` tells them apart.
    kind : "classes", "labels" or "regression", optional
        By default it is inferred from the targets.
    ignore, categorical : column or list of columns, optional
        Columns to leave out, and columns to treat as categories whatever they hold.
    missing : value or list of values, optional
        More markers of a missing value, such as -999.
    format, sheet, delimiter, decimal, encoding : optional
        What would otherwise be detected.
    header : int, optional
        The line that holds the column names, or 0 if there is none.
    limits : dict, optional
        New limits on bytes, rows, columns, cells, tasks, classes or categories.
    """
    if kind not in (*KINDS, None):
        raise DataError(f"`kind` must be one of {', '.join(KINDS)}, not {quote(kind)}.")
    options = Options(
        format=format,
        sheet=sheet,
        header=header,
        delimiter=delimiter,
        decimal=decimal,
        encoding=encoding,
        missing=[str(word).strip() for word in as_list(missing)],
        limits=Limits(limits),
        kind=kind,
        target=as_list(target),
        expected_names=[n for ns in (target, task, group, ignore) for n in as_list(ns)],
    )
    tables = read_tables([path] if test is None else [path, test], options)
    if len(tables) > 2:
        raise DataError(f"{path} or {test} holds both training and test rows. Remove `test`.")
    first = tables[0]

    task_column = first.task if task is None else _find_one(first, task, "task")
    group_column = None if group is None else _find_one(first, group, "group")
    keys = [column for column in (task_column, group_column) if column is not None]
    ignored = first.find(as_list(ignore), "ignore")
    targets = first.find(options.target, "target") or _default_targets(first, [*keys, *ignored])
    if both := set(targets) & {*keys, *ignored}:
        name = quote(first.names[min(both)])
        raise DataError(f"{path}: {name} is a target, so it cannot be `task`, `group` or ignored.")
    if len(targets) > 1 and task_column is not None:
        raise DataError(f"{path}: with `task`, name one `target`. Several targets are the tasks.")
    # Targets that the file declares never become features, even if others are chosen.
    declared = first.targets if first.indexed or len(first.targets) > 1 else []
    excluded = {*targets, *keys, *ignored, *first.spare, *declared}
    features = [column for column in range(len(first.names)) if column not in excluded]
    if not features:
        raise DataError(
            f"{path} has no feature columns: it has only {some(first.names)}. "
            "Check `delimiter` and `header`."
        )

    target_parts = [_parts(tables, column) for column in targets]
    found = read_targets(target_parts, kind, task_column is not None, options.limits)
    task_values = _keys(tables, task_column, "task", options.limits)
    roles = target_parts + [_parts(tables, column) for column in keys]
    forced = first.find(as_list(categorical), "categorical")
    X, categories = _inputs(tables, features, roles, forced, options.limits)

    dataset = Dataset(
        X=X,
        y=found.y,
        kind=found.kind,
        feature_names=[first.names[column] for column in features],
        target_names=[first.names[column] for column in targets],
        task=task_values,
        task_name=None if task_column is None else first.names[task_column],
        group=_keys(tables, group_column, "group", options.limits),
        categories=categories,
        label_values=found.label_values,
        splits=[Split(*np.split(np.arange(X.shape[0]), [first.n_rows]))] * (len(tables) - 1),
    )
    if not dataset.labeled[: first.n_rows].any():
        raise DataError(f"{path}: the target {some(dataset.target_names)} is empty in every row.")
    notes = [note for table in tables for note in table.notes]
    notes.append(f"The kind is {found.kind}, {found.reason}" + " (see `kind`)" * (not kind) + ".")
    dataset.notes.extend(dict.fromkeys([*notes, *found.notes, *_summary(dataset)]))
    return dataset


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _find_one(table: Table, name: ColumnName, option: str) -> int:
    columns = table.find([name], option)
    if len(columns) != 1:
        raise DataError(f"{table.path}: `{option}` must name one column, not {len(columns)}.")
    return columns[0]


def _default_targets(table: Table, taken: list[int]) -> list[int]:
    if declared := [column for column in table.targets if column not in taken]:
        return declared
    if table.blocks and not table.named:
        raise DataError(
            f"{table.path} has no variable y. Name the `target`; it has {some(table.blocks)}."
        )
    free = [j for j in range(len(table.names)) if j not in taken and j not in table.spare]
    if not free:
        raise DataError(f"{table.path} has no column left for the target.")
    named = [column for column in free if fold(table.names[column]) in _TARGET_NAMES]
    column, why = (named[0], "by its name") if len(named) == 1 else (free[-1], "as the last column")
    table.notes.append(f"The target is {quote(table.names[column])}, {why} (see `target`).")
    return [column]


def _parts(tables: list[Table], column: int) -> Parts:
    """A column of the training table, and its counterpart in the test table."""
    first, name = tables[0], tables[0].names[column]
    parts = [(first, column)]
    for table in tables[1:]:
        match = table.lookup(name)
        if match is None and column in first.targets and len(first.targets) == len(table.targets):
            match = None if table.named else table.targets[first.targets.index(column)]
        if match is None:
            raise DataError(f"{table.path} lacks the column {quote(name)} of {first.path}.")
        parts.append((table, match))
    return parts


def read_keys(table: Table, column: int, role: str) -> np.ndarray:
    """Task or group names as strings. Among words, NA is a name like any other."""
    values = _values.labels(table, column, gap_words=False)
    distinct = set(values.tolist())
    gaps = {value for value in distinct if value.lower() in GAP_WORDS}
    if table.literal or not all(map(is_number, distinct - gaps)):
        gaps &= {""}
    if gaps:
        row = next(row for row, value in enumerate(values) if value in gaps)
        raise DataError(f"{table.place(row, column)}: the {role} is missing. Every row needs one.")
    return values


def _keys(tables: list[Table], column: int | None, role: str, limits: Limits) -> np.ndarray | None:
    if column is None:
        return None
    first, name = tables[0], tables[0].names[column]
    values = np.concatenate([read_keys(*part, role) for part in _parts(tables, column)])
    values = _values.merge_case(first, column, values)
    distinct = set(values.tolist())
    place = f"{first.path}, column {quote(name)}"
    if role == "task":
        limits.check("tasks", len(distinct), place, "It looks like an identifier: check `task`. ")
        if _values.looks_like_identifier(values):
            raise DataError(f"{place}: nearly every row has its own task. Check `task`.")
    return _values.typed(values, place)


def _inputs(
    tables: list[Table], features: list[int], roles: list[Parts], forced: list[int], limits: Limits
) -> tuple[Any, dict[str, list[str]]]:
    """The feature matrix of all tables. The training table decides each column's type."""
    first = tables[0]
    names = [first.names[column] for column in features]
    columns = [features]
    for table in tables[1:]:
        columns.append(match_columns(table, names, [parts[1][1] for parts in roles]))
    categories = {}
    chosen, yes_no = set(forced), []
    for position, column in enumerate(features):
        if column not in chosen and _values.holds_numbers(first, column):
            if column in first.texts and _values.is_yes_no(first.cells(column)[:1]):
                yes_no += [names[position]] * (not is_number(first.cells(column)[0]))
            continue
        own = _values.labels(first, column)
        if column not in chosen and column not in first.nominal:
            _values.check_categories(first, column, own)
        if column not in chosen:
            own = _values.merge_case(first, column, own)
        values = set(own.tolist())
        folded = {value.casefold() for value in values}
        for table, matched in zip(tables[1:], columns[1:], strict=True):
            others = set(_values.labels(table, matched[position]).tolist())
            values.update(value for value in others if value.casefold() not in folded)
        place = f"{first.path}, column {quote(names[position])}"
        limits.check("categories", len(values - {""}), place, "List the column in `ignore`. ")
        categories[names[position]] = sorted(values - {""})
    if yes_no:
        first.notes.append(f"Yes and no are read as 1 and 0 in {some(yes_no)}.")

    is_dense = [isinstance(table.numbers, np.ndarray | None) for table in tables]
    expanded = len(names) + sum(map(len, categories.values()))
    limits.check_shape(sum(t.n_rows for t in tables), len(names), first.path, all(is_dense))
    if all(is_dense):
        limits.check("cells", first.n_rows * expanded, f"{first.path}, with categories expanded")
    blocks = [encode_inputs(t, c, names, categories) for t, c in zip(tables, columns, strict=True)]
    if len(blocks) == 1:
        return blocks[0], categories
    if all(is_dense):
        return np.vstack(blocks), categories
    from scipy import sparse

    return sparse.vstack([sparse.csr_array(block) for block in blocks], format="csr"), categories


def _summary(dataset: Dataset) -> list[str]:
    notes = []
    X = dataset.X
    if dataset.categories:
        notes.append(f"Categorical features: {some(dataset.categories, 20)}.")
    if suspects := [n for n in dataset.feature_names[:1000] if fold(n).split()[-1:] == ["id"]]:
        notes.append(f"Used as features, though named like identifiers: {some(suspects)}.")
    if isinstance(X, np.ndarray):
        gaps = np.isnan(X).sum(axis=0)
    else:
        gaps = np.bincount(X.indices[np.isnan(X.data)], minlength=X.shape[1])
    if gaps.any():
        where = some(dataset.feature_names[column] for column in np.flatnonzero(gaps))
        notes.append(f"{gaps.sum()} feature value(s) are missing, in {where}.")
    if unknown := int((~dataset.labeled).sum()):
        notes.append(f"{unknown} row(s) have no known target: they are kept, but never scored.")
    if dataset.y.ndim == 2 and (unknown := int(np.isnan(dataset.y[dataset.labeled]).sum())):
        notes.append(f"{unknown} target value(s) in other rows are unknown.")
    return notes

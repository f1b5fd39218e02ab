"""Named arrays, from a MATLAB, npz or NetCDF file, to Tables."""

import re
from collections import Counter
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._errors import DataError, quote, some
from .._options import Options
from .._table import Table, dense, fold, numbered, stack, tidy

# A value is an array, a sparse matrix, or in MATLAB a list (of cells) or a dict (a struct).
Variables = dict[str, Any]

_INPUTS = ("x", "data", "features", "fea", "inputs")
_TARGETS = ("y", "target", "targets", "label", "labels", "class", "gnd")
# X_train, trainX, leaf_trainx and train_data; and the short forms Xtr and te_y.
_PART = re.compile(
    r"(.*?)_?(train|test|valid)(?:ing|ation)?_?(.*)"
    r"|()(tr|te|ts|va)[ntl]?_?([xy])|([xy]|data|labels?)_?(tr|te|ts|va)[ntl]?()",
    re.IGNORECASE,
)
_PARTS = {"tr": "train", "te": "test", "ts": "test", "va": "validation"}


def variable_tables(variables: Variables, path: Path, options: Options) -> list[Table]:
    """One table, or two if the variables are named like X_train and X_test."""
    variables = _flatten(variables)
    parts: dict[str, Variables] = {part: {} for part in _PARTS.values()}
    for name, value in variables.items():
        if match := _PART.fullmatch(name):
            before, part, after = (group for group in match.groups() if group is not None)
            parts[_PARTS[part[:2].lower()]]["_".join(filter(None, (before, after)))] = value
    for key, part in parts.items():
        if len({name.rpartition("_")[0] for name in part}) == 1:  # as in leaf_x and leaf_y
            parts[key] = {name.rpartition("_")[2]: value for name, value in part.items()}
    parts = {key: part for key, part in parts.items() if _first(part, _INPUTS)}
    if "train" not in parts or len(parts) == 1:
        return [_table(variables, str(path), options)]
    has_validation = parts.pop("validation", None)
    names = {name: value for name, value in variables.items() if name.endswith("_names")}
    tables = [_table(names | part, f"{path} ({key})", options) for key, part in parts.items()]
    if has_validation:
        tables[0].notes.append("The validation variables are not used.")
    return tables


def _flatten(variables: Variables) -> Variables:
    """A struct's fields become variables. They take its name if they could otherwise clash."""
    flat = {name: value for name, value in variables.items() if not isinstance(value, dict)}
    structs = {n: _flatten(value) for n, value in variables.items() if isinstance(value, dict)}
    names = [*flat, *(name for fields in structs.values() for name in fields)]
    for struct, fields in structs.items():
        prefix = f"{struct}_" if any(names.count(name) > 1 for name in fields) else ""
        flat |= {prefix + name: value for name, value in fields.items()}
    return flat


def _first(variables: Variables, candidates: tuple[str, ...] | list[str]) -> str | None:
    by_fold = {fold(name): name for name in variables}
    return next((by_fold[fold(name)] for name in candidates if fold(name) in by_fold), None)


def _table(variables: Variables, path: str, options: Options) -> Table:
    variables = dict(variables)
    notes: list[str] = []
    inputs = _first(variables, _INPUTS)
    target = _first(variables, [*map(str, options.targets), *_TARGETS])
    if inputs and _is_vector(variables[inputs]) and len(variables) > 2:
        inputs = None  # a table with a column called x
    wide = [n for n, value in variables.items() if n != target and not _is_vector(value)]
    if inputs is None and len(wide) == 1 and target:
        inputs = wide[0]
    if inputs is None and len(wide) > 1 and not (target or options.features):
        raise DataError(
            f"{path}: cannot tell the inputs and targets among {some(variables, 20)}. "
            "Call them X and y, or X_train, y_train, X_test and y_test, or name the `target`."
        )
    if inputs == target:
        target = None
    column_names = {
        name: [tidy(str(item)) for item in np.ravel(variables.pop(key))]
        for name, role in ((inputs, "feature"), (target, "target"))
        for key in (f"{role}_names", f"{name}_names")
        if key in variables
    }
    if inputs and isinstance(variables[inputs], list):
        notes.append(_join_cells(variables, inputs, target, path, options))
    matrices = {n: v.reshape(v.shape[0], -1) for n, v in variables.items() if _is_matrix(v)}
    if not matrices or any(name and name not in matrices for name in (inputs, target)):
        raise DataError(
            f"{path}: expected a matrix X and targets y, or one vector per column, "
            f"but found {some(variables) or 'no variables'} in other shapes."
        )
    n_rows = _count_rows(matrices, inputs, target, path, options)
    if "task_indexes" in matrices and "task" not in matrices:
        starts = np.ravel(matrices.pop("task_indexes")).astype(float)
        matrices["task"] = np.searchsorted(starts, np.arange(1, n_rows + 1), "right")[:, None]
        notes.append("task_indexes gives the first row of each task, counted from 1.")

    blocks = {}
    for name in sorted(matrices, key=lambda name: name != inputs):
        matrix = matrices[name]
        if matrix.shape[0] == n_rows:
            blocks[name] = matrix
        elif matrix.shape[1] == n_rows:
            blocks[name] = matrix.T
            if matrix.shape[0] > 1:
                notes.append(f"{quote(name)} holds one column per row of data and was transposed.")
    if unused := [name for name in variables if name not in blocks and name != "task_indexes"]:
        if _first(dict.fromkeys(unused), ["task"]):
            raise DataError(f"{path}: 'task' does not have one value for each of {n_rows} rows.")
        notes.append(f"Not used, as they do not have {n_rows} rows: {some(unused)}.")
    table = _assemble(blocks, inputs, column_names, path, options)
    table.notes = notes + table.notes
    if inputs is None and len(joined := [name for name in wide if name in blocks]) > 1:
        table.doubts.append(f"{some(joined)} are joined side by side as features (see `ignore`).")
    table.targets = table.blocks[fold(target)] if target else []
    if inputs and (task := _first(blocks, ["task", "tasks"])) and blocks[task].shape[1] == 1:
        table.task = table.blocks[fold(task)][0]
    return table


def _is_matrix(value: Any) -> bool:
    return not isinstance(value, list | dict) and value.ndim in (1, 2) and 0 not in value.shape


def _is_vector(value: Any) -> bool:
    return not isinstance(value, list | dict) and sum(size > 1 for size in value.shape) <= 1


def _count_rows(
    matrices: Variables, inputs: str | None, target: str | None, path: str, options: Options
) -> int:
    if inputs and target:
        X, y = matrices[inputs].shape, matrices[target].shape
        shared = [size for size in X if size in y and (size > 1 or y == (1, 1))]
        if not shared or (_is_vector(matrices[target]) and max(y) not in shared):
            raise DataError(
                f"{path}: {quote(inputs)} is {X[0]} × {X[1]} and {quote(target)} is "
                f"{y[0]} × {y[1]}, so they do not have the same number of rows."
            )
        # With as many labels as features, both sizes are shared: the rows are the many.
        return max(shared)
    if inputs:
        rows, columns = matrices[inputs].shape
        return columns if rows == len(options.features) != columns else rows
    if target and _is_vector(matrices[target]):
        return max(matrices[target].shape)
    lengths = (max(m.shape) if _is_vector(m) else m.shape[0] for m in matrices.values())
    return max(Counter(lengths).items(), key=lambda item: (item[0] > 1, item[1], item[0]))[0]


def _join_cells(
    variables: Variables, inputs: str, target: str | None, path: str, options: Options
) -> str:
    """Replace a cell array of inputs by one matrix, and say whether a cell is a task or a view."""
    cells: list[Any] = variables[inputs]
    y: Any = variables[target] if target else None
    per_task = isinstance(y, list)
    if not cells or not all(map(_is_matrix, cells + (y if per_task else []))):
        raise DataError(f"{path}: every cell of the inputs and targets must be a matrix with rows.")
    cells = [cell.reshape(cell.shape[0], -1) for cell in cells]
    if per_task:
        if len(y) != len(cells) or not all(map(_is_vector, y)):
            raise DataError(f"{path}: {quote(target)} must hold one vector for each cell of X.")
        lengths = [max(cell.shape) for cell in y]
        variables[str(target)] = np.concatenate([dense(cell).ravel() for cell in y])
    elif y is not None:
        sizes = set(y.shape).intersection(*(cell.shape for cell in cells))
        lengths = [max(sizes, default=-1)] * len(cells)
    else:
        per_task = all(cell.shape[1] == len(options.features) for cell in cells)
        lengths = [cell.shape[0] for cell in cells]
    # All cells are turned the same way, so that a square one follows the others.
    axis = next((a for a in (0, 1) if [cell.shape[a] for cell in cells] == lengths), None)
    if axis == 1:
        cells = [cell.T for cell in cells]
    if axis is None or len({cell.shape[1 if per_task else 0] for cell in cells}) > 1:
        shapes = some(f"{cell.shape[0]} × {cell.shape[1]}" for cell in cells)
        raise DataError(
            f"{path}: the cells of {quote(inputs)} ({shapes}) fit neither one cell per task, "
            "with equal features and a target per row, nor one cell per view, with equal rows."
        )
    variables[inputs] = stack(cells, axis=0 if per_task else 1)
    if per_task:
        variables["task"] = np.repeat(np.arange(1, len(cells) + 1), lengths)
    role = "a task" if per_task else "a view, joined side by side"
    return f"Each of the {len(cells)} cells of {quote(inputs)} is {role}."


def _assemble(
    blocks: Variables, inputs: str | None, column_names: dict[Any, Any], path: str, options: Options
) -> Table:
    """The blocks side by side. Numbers go in the table's matrix, and text in its frame."""
    n_rows = next(iter(blocks.values())).shape[0]
    is_sparse = any(sparse.issparse(m) for name, m in blocks.items() if inputs in (None, name))
    total = sum(matrix.shape[1] for matrix in blocks.values())
    options.check(path, rows=n_rows, columns=total, cells=0 if is_sparse else n_rows * total)
    names: list[str] = []
    texts: dict[int, np.ndarray] = {}
    pieces, columns_of = [], {}
    for name, matrix in blocks.items():
        width = matrix.shape[1]
        columns_of[fold(name)] = list(range(len(names), len(names) + width))
        own = column_names.get(name, [])
        if name == inputs and own and len(own) != width:
            raise DataError(f"{path}: there are {len(own)} feature names for {width} features.")
        if len(own) != width:
            stem = "x" if name == inputs else name
            own = [name] if width == 1 and name != inputs else numbered(stem, width)
        if matrix.dtype.kind in "OUSM" or _needs_all_digits(matrix):
            cells = np.char.decode(matrix, "utf-8") if matrix.dtype.kind == "S" else matrix
            texts |= {len(names) + j: cells[:, j] for j in range(width)}
            matrix = np.zeros(matrix.shape)
        elif matrix.dtype.kind not in "biuf":
            raise DataError(f"{path}: {quote(name)} holds {matrix.dtype}, not numbers or text.")
        pieces.append((matrix if is_sparse else dense(matrix)).astype(float, copy=False))
        names += own
    frame = pd.DataFrame(texts, index=range(1, n_rows + 1))
    table = Table(path, names, frame, stack(pieces, axis=1), "row", blocks=columns_of)
    if inputs:
        table.named = inputs in column_names
        table.spare = set(range(blocks[inputs].shape[1], len(names)))
        table.notes.append(f"The features are the columns of {quote(inputs)}.")
    return table


def _needs_all_digits(matrix: Any) -> bool:
    """Whether these are integers, such as identifiers, that a float would round."""
    is_long = matrix.dtype.kind in "iu" and isinstance(matrix, np.ndarray)
    return is_long and max(int(matrix.max()), -int(matrix.min())) > 2**53

"""Turn a table's columns into the inputs that a dataset or a fitted model expects."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from ilsvm.tabular import Matcher

from .._errors import DataError, Problems, quote, some
from .._table import Table, stack
from ._column import Column, distinct, missing_numbers
from ._dates import days

_NOT_NUMBERS = " Words or codes belong in `categorical` or `ignore`."


def match_columns(
    table: Table, names: Sequence[str], others: Iterable[int] = (), remedy: str = ""
) -> list[int]:
    """The table's column for each name. `others` are known not to be features."""
    found = [table.lookup(name) for name in names]
    if not table.named and not (table.indexed and None not in found):
        free = table.others(others, table.spare, table.targets)
        # A blank column keeps its place, unless only the filled ones can be the features.
        if len(free) != len(names) and None in found:
            free = [j for j in free if j not in table.blank]
        if len(free) == len(names):
            if free != found:
                table.notes.append(f"No names match, so {table.source} is taken in order.")
            return free
        if table.indexed or table.blocks or None in found:
            problem = f"{table.source} has {len(free)} features, but needs {len(names)}."
            raise DataError(problem + remedy * (len(free) > len(names)))
        table.notes.append(f"{table.source} has no header: columns must be as in training.")
    if absent := [name for name, j in zip(names, found, strict=True) if j is None]:
        raise DataError(
            f"{table.source} lacks {len(absent)} column(s) that training used: {some(absent)}. "
            f"Its columns are {some(table.names)}."
        )
    if len(set(found)) < len(found):
        shared = [name for name, j in zip(names, found, strict=True) if found.count(j) > 1]
        raise DataError(f"{table.source} has one column for {some(shared)}. It needs each of them.")
    return [j for j in found if j is not None]


def encode_inputs(
    table: Table,
    positions: list[int],
    names: Sequence[str],
    categories: Mapping[str, Sequence[str]],
    zones: dict[str, Any],
    examined: Mapping[int, Column] | None = None,
) -> Any:
    """The matrix of the given columns: numbers, days, or positions in the lists of `categories`.

    `zones` holds the time zone of each date. A None there is replaced by the column's own.
    """
    in_frame, converted, problems = set(table.frame.columns), {}, Problems()
    for k, (j, name) in enumerate(zip(positions, names, strict=True)):
        if j not in in_frame and name not in categories and name not in zones:
            continue
        column = (examined or {}).get(j) or Column(table, j)
        with problems.noting():
            if name in categories:
                converted[k] = _category_codes(column, name, categories[name])
            elif name in zones:
                converted[k], zones[name] = days(column, zones[name])
            else:
                converted[k] = column.numbers(_NOT_NUMBERS)
    problems.raise_any()
    if table.matrix is None:
        return np.column_stack([*converted.values()])

    X = table.matrix[:, positions]
    stored = X.data if sparse.issparse(X) else X
    stored[np.isin(stored, missing_numbers(table))] = np.nan
    if np.isinf(stored).any():
        infinite = X.indices[np.isinf(stored)] if sparse.issparse(X) else np.isinf(X).nonzero()[1]
        Column(table, positions[infinite[0]]).numbers()  # which names the cell
    if converted:
        order = np.arange(len(positions))
        order[[*converted]] = len(positions) + np.arange(len(converted))
        X = stack([X, np.column_stack([*converted.values()])], axis=1)[:, order]
    if not sparse.issparse(X):
        return np.ascontiguousarray(X)
    X.eliminate_zeros()
    X.sum_duplicates()
    X.indices, X.indptr = sparse.safely_cast_index_arrays(X)  # scikit-learn's solvers need 32 bits
    return X


def _category_codes(column: Column, name: str, known: Sequence[str]) -> np.ndarray:
    codes, new = encode_labels(column.codes(known), known)
    if new:
        column.doubt(f"{quote(name)} has values that training never saw: {some(new)}.")
    return codes


def encode_labels(values: np.ndarray, known: Sequence[str]) -> tuple[np.ndarray, list[str]]:
    """Positions in `known`, NaN where missing and len(known) where new; and the new values."""
    match = Matcher(known)
    codes = {value: match(value) % (len(known) + 1) for value in distinct(values)} | {"": np.nan}
    new = [value for value in distinct(values) if codes[value] == len(known)]
    return np.array([codes[value] for value in values.tolist()], dtype=float), new

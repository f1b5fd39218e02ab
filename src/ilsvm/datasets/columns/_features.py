"""Decide whether each feature holds numbers, dates or categories, and read them."""

import re
from typing import Any, Literal

import numpy as np
from scipy import sparse

from .._errors import DataError, Problems, quote, some
from .._options import Options
from .._table import Table, fold, stack
from ._column import Column, distinct, is_yes_no, merge_case, nearly_unique
from ._dates import MONTH_AND_NUMBER, holds_dates
from ._match import encode_inputs, match_columns
from ._numbers import lists_codes

Content = Literal["numbers", "dates", "categories", "identifiers"]

_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]* ?([^\d\s.,+-]{1,5})")
_ROW_NAMES = re.compile(r"unnamed: [0-9.]+|row ?names|\.\.\.[0-9]+")
_IDENTIFIER = re.compile(r"(^|[\W_])(?i:id)($|[\W_])|[a-z](Id|ID)$")
_NUMBERING = re.compile(r"(?i)(id|no|nr|num|number|key|code|index|#)\.?$")
_NAMED_AS_DATE = re.compile(r"(?i)date|day|time|when")
_MOST_DECLARED_CODES = 20  # a file that declares more as categories may have mistaken numbers
_TOO_MANY = "Name it as `group`, or list it in `ignore`. "


def read_features(
    tables: list[Table],
    features: list[int],
    others: list[int],
    found: dict[str, set[int]],
    options: Options,
    problems: Problems,
) -> dict[str, Any]:
    """X and what describes its columns. The training table decides each column's type.

    `found` holds the columns that each option names, and `others` the test table's with a role.
    """
    first, categorical = tables[0], found["categorical"]
    is_dense = not any(sparse.issparse(table.matrix) for table in tables)
    rows = sum(len(table.frame) for table in tables)
    options.check(first.source, rows=rows, columns=len(features))
    options.check(first.source, cells=rows * len(features) * is_dense)
    # Of a matrix of numbers, only the first columns are searched for identifiers.
    examined = {*first.frame.columns, *features[: 100 * is_dense], *categorical}
    columns = {j: Column(first, j) for j in filter(examined.__contains__, features)}
    types: dict[int, Content] = {}
    for j, column in columns.items():
        with problems.noting():
            if j in categorical or j in found["numeric"]:
                types[j] = "categories" if j in categorical else "numbers"
            else:
                types[j] = _content(column, may_leave=len(features) > 1)
    left_out = [j for j in columns if types.get(j) in ("identifiers", None)]
    if not (features := [j for j in features if j not in left_out]):
        problems.raise_any()
        raise DataError(
            f"{first.source} has no features, only the identifiers "
            f"{some(first.names[j] for j in left_out)}. Check `delimiter`, or use `categorical`."
        )
    worded = [j for j in types if types[j] == "categories"]
    _doubt_digits([columns[j] for j in worded if j not in categorical])
    texts = (c for j, c in columns.items() if c.plain is None and j not in categorical)
    if yes_no := [c.name for c in texts if is_yes_no(c.counts) and set(c.counts) - {"0", "1"}]:
        first.notes.append(f"Yes and no are read as 1 and 0 in {some(yes_no)}.")

    names = [first.names[j] for j in features]
    zones = dict.fromkeys(first.names[j] for j in types if types[j] == "dates")
    matched = [(table, match_columns(table, names, others)) for table in tables[1:]]
    categories = {}
    for j in worded:
        own = columns[j].codes()
        values = set(distinct(own if j in categorical else merge_case(columns[j], own)))
        folded = {value.casefold() for value in values}
        for table, positions in matched:
            tested = distinct(Column(table, positions[features.index(j)]).codes([*values]))
            values.update(value for value in tested if value.casefold() not in folded)
        size = {"tasks" if j in found["factors"] else "categories": len(values)}
        with problems.noting():
            options.check(columns[j].place(), _TOO_MANY, **size)
        categories[first.names[j]] = sorted(values)
    X = encode_inputs(first, features, names, categories, zones, columns)
    for table, positions in matched:
        table.date_order = first.date_order
        X = stack([X, encode_inputs(table, positions, names, categories, zones)], axis=0)
    described = {"categories": categories, "dates": list(zones), "zones": zones}
    return {"X": X, "feature_names": names} | described


def _content(column: Column, may_leave: bool) -> Content:
    """Any doubt goes to the table. `may_leave` is false for a table's only feature."""
    if column.is_nominal and not nearly_unique(column.labels()):
        return "numbers" if column.holds_numbers else "categories"
    if holds_dates(column):
        return "dates"
    if column.holds_numbers:
        return _screen_numbers(column, may_leave)
    values = column.labels()
    known = distinct(values)
    units = {match and match[1] for match in map(_WITH_UNIT.fullmatch, known)}
    if len(known) > 2 and len(units) == 1 and None not in units:
        raise DataError(
            f"{column.place(values.tolist().index(known[0]))}: {quote(known[0])} looks like a "
            "number with a unit. Remove the unit, or list the column in `ignore` or `categorical`."
        )
    if not nearly_unique(values):
        return "categories"
    column.doubt(
        f"{quote(column.name)} is left out as a name or identifier: nearly every row has its own "
        f"text, such as {quote(known[0])}. List it in `ignore`, or in `categorical` to use it."
    )
    return "identifiers"


def _doubt_digits(columns: list[Column]) -> None:
    """Values that are mostly digits never become categories unremarked."""
    found = []
    for column in (column for column in columns if not _IDENTIFIER.search(column.name)):
        known = distinct(column.labels())
        odd = [v for v in known if _is_mostly_digits(v) or MONTH_AND_NUMBER.fullmatch(v)]
        if len(odd) > (_MOST_DECLARED_CODES if column.is_nominal else 1):
            shown = dict.fromkeys([odd[0], min(known, key=_is_mostly_digits), odd[1]])
            found.append(f"{quote(column.name)} ({', '.join(map(quote, shown))})")
    if found:
        columns[0].doubt(
            f"Read as categories, but may be numbers or dates: {', '.join(found)}. Write them "
            "plainly and list any word for a gap in `missing`, or list the column in `categorical`."
        )


def _is_mostly_digits(value: str) -> bool:
    return sum(map(str.isdigit, value)) > sum(map(str.isalpha, value))


def _are_serial_days(values: np.ndarray) -> bool:
    """Spreadsheets count days from 1900, so these lie between 1927 and 2064."""
    return len(values) > 0 and values.min() > 10_000 and values.max() < 60_000


def _screen_numbers(column: Column, may_leave: bool) -> Content:
    name, table = column.name, column.table
    values = np.empty(0) if column.plain is None else column.plain
    is_whole = len(values) > 0 and all(map(float.is_integer, values[:100].tolist()))
    is_unique = is_whole and len(np.unique(values)) > 0.9 * len(values)
    is_unique = is_unique and all(map(float.is_integer, values.tolist()))
    is_counter = is_unique and values[0] in (0, 1) and (np.diff(values) == 1).all()
    is_index, is_named = _ROW_NAMES.fullmatch(fold(name)), _IDENTIFIER.search(name)
    if may_leave and is_unique and (is_index or (len(values) >= 10 and (is_counter or is_named))):
        doubt = "numbers the rows, so it is left out. To use it, list it in `numeric`"
        column.doubt(f"{quote(name)} {doubt}.")
        return "identifiers"
    doubt, remedy = "", "List it in `ignore`, or in `numeric` if it is a measurement."
    if is_index or is_named:
        doubt = f"Features named like identifiers: {quote(name)}."
    elif _NAMED_AS_DATE.search(name) and _are_serial_days(values[~np.isnan(values)]):
        doubt = f"{quote(name)} is read as numbers, but could be a spreadsheet's dates."
        remedy = "If so, format them as dates, and if not list it in `numeric`."
    elif is_unique and len(values) >= 20:
        is_long = values.min() >= 1e5 and values.max() < 10 * values.min()
        is_compact = np.ptp(values) < 1.1 * len(values)
        if is_long or is_compact or (np.diff(values) > 0).all() or _NUMBERING.search(name):
            doubt = f"{quote(name)} is a feature, but looks like an identifier: its rows differ."
    elif table.decimal == "," and lists_codes(column.values[:1000].dropna().astype(str).tolist()):
        doubt = f"{quote(name)} is read as decimals, but could be lists of codes."
        remedy = "If so, list it in `categorical`, and if not in `numeric`."
    elif alike := column.spelt_twice():
        column.doubt_spellings(alike, "list it in `categorical`, and if not in `numeric`")
    if doubt:
        column.doubt(f"{doubt} {remedy}")
    return "numbers"

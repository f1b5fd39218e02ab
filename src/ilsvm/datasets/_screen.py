"""What a feature holds, where no option says so."""

import re
from typing import Literal

import numpy as np

from ilsvm.tabular import same_number

from ._column import Column, distinct, nearly_unique
from ._dates import MONTH_AND_NUMBER, holds_dates
from ._errors import DataError, quote
from ._numbers import lists_codes
from ._table import fold

Content = Literal["numbers", "dates", "categories", "identifiers"]

_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]* ?([^\d\s.,+-]{1,5})")
_ROW_NAMES = re.compile(r"unnamed: [0-9.]+|row ?names|\.\.\.[0-9]+")
_IDENTIFIER = re.compile(r"(^|[\W_])(?i:id)($|[\W_])|[a-z](Id|ID)$")
_NUMBERING = re.compile(r"(?i)(id|no|nr|num|number|key|code|index|#)\.?$")
_NAMED_AS_DATE = re.compile(r"(?i)date|day|time|when")
_MOST_DECLARED_CODES = 20  # a file that declares more as categories may have mistaken numbers


def content(column: Column, may_leave: bool) -> Content:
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
    column.table.doubts.append(
        f"{quote(column.name)} is left out as a name or identifier: nearly every row has its own "
        f"text, such as {quote(known[0])}. List it in `ignore`, or in `categorical` to use it."
    )
    return "identifiers"


def doubt_digits(columns: list[Column]) -> None:
    """Values that are mostly digits never become categories unremarked."""
    found = []
    for column in (column for column in columns if not _IDENTIFIER.search(column.name)):
        known = distinct(column.labels())
        odd = [v for v in known if _is_mostly_digits(v) or MONTH_AND_NUMBER.fullmatch(v)]
        if len(odd) > (_MOST_DECLARED_CODES if column.is_nominal else 1):
            shown = dict.fromkeys([odd[0], min(known, key=_is_mostly_digits), odd[1]])
            found.append(f"{quote(column.name)} ({', '.join(map(quote, shown))})")
    if found:
        columns[0].table.doubts.append(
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
        table.doubts.append(f"{quote(name)} {doubt}.")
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
    elif column.is_text and (alike := _spelt_twice(column, values)):
        doubt = f"In {quote(name)}, {quote(alike[0])} and {quote(alike[1])} are read as one number."
        remedy = "If they are two codes, list it in `categorical`, and if not in `numeric`."
    if doubt:
        table.doubts.append(f"{doubt} {remedy}")
    return "numbers"


def _spelt_twice(column: Column, values: np.ndarray) -> list[str]:
    """Such as 250.1 and 250.10, or 7 and 007, among the first rows."""
    if 2 * len(np.unique(values := values[:2000])) >= len(values):  # codes come again and again
        return []
    cells = dict(zip(column.values[:2000].str.strip().tolist(), values, strict=True))
    return same_number(list(cells), np.array([*cells.values()]))

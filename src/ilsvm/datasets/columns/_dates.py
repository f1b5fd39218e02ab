"""Columns of dates and times, as people write them."""

import re
from contextlib import suppress
from datetime import datetime
from functools import lru_cache

import numpy as np
import pandas as pd
from dateutil import parser

from ilsvm.tabular import clock_days, commonest_zone

from .._errors import DataError, quote
from .._options import DATE_ORDERS
from ._column import Column
from ._numbers import MISSING_AMONG_NUMBERS

_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)"
)
_YEAR = r"(19|20)\d\d"
_TIME = r"\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?"
_DATE = re.compile(
    rf"\d{{1,4}}([-/.]) ?(\d{{1,2}}|[a-z]{{3}})\1 ?\d{{1,4}}([ T,].*)?|{_TIME}"
    rf"|(\w+,? )?(\d\d?(st|nd|rd|th)?\W*(of )?{_MONTH}|{_MONTH}\W*\d\d?(st|nd|rd|th)?\W)"
    rf"\W*\d{{2,4}}\b.*|\d\d?\.? [^\W\d]+\.? {_YEAR}",
    re.IGNORECASE,
)
# A month of a year, or a date without separators. Codes can look the same.
_BRIEF = re.compile(
    rf"{_MONTH}\W*{_YEAR}|{_YEAR}\W*{_MONTH}|(0?[1-9]|1[0-2])/{_YEAR}"
    rf"|{_YEAR}([-/](0[1-9]|1[0-2])|(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01]))",
    re.IGNORECASE,
)
_THREE_NUMBERS = re.compile(r"(\d{1,4})[-/.] ?(\d\d?)[-/.] ?(\d{1,4})(?:[ T,]+(.*))?")
_CLOCK = re.compile(rf"{_TIME}( ?(z|utc|[+-]\d\d:?\d\d))?", re.IGNORECASE)
MONTH_AND_NUMBER = re.compile(rf"{_MONTH}\W*\d\d?|\d\d?\W*{_MONTH}", re.IGNORECASE)


def holds_dates(column: Column) -> bool:
    """Whether the column is meant as dates. `days` then finds any cell that is not one."""
    if (numbers := column.plain) is not None and ((numbers < 19e6) | (numbers > 21e6)).any():
        return False
    cells = list(column.counts)
    sample = cells[:200]
    is_brief = bool(cells) and all(map(_BRIEF.fullmatch, cells))
    return is_brief or 2 * len([*filter(_DATE.fullmatch, sample)]) > len(sample)


def days(column: Column, zone: str | None) -> tuple[np.ndarray, str]:
    """Days since 1970 on the clock of `zone`, and that zone, which if None is the column's own.

    NaN is missing. The first column that shows the order of day and month sets the file's.
    """
    table = column.table
    rows, cells = pd.factorize(column.labels(MISSING_AMONG_NUMBERS | {"nat"}, as_numbers=False))
    is_ordered = any(re.match(r"\d\d?[-/.] ?\d", cell) for cell in cells)
    orders = [table.date_order] if table.date_order else DATE_ORDERS[: 3 if is_ordered else 1]
    readings = {
        order: np.array([_moment(cell, order) for cell in cells], object) for order in orders
    }
    failures = {order: pd.isna(read) & (cells != "") for order, read in readings.items()}
    order = min(orders, key=lambda order: failures[order].sum())
    values = readings[order]

    def first(wrong: np.ndarray) -> str:
        row = int(wrong[rows].argmax())
        return f"{column.place(row)}: {quote(cells[rows[row]])}"

    if failures[order].any():
        raise DataError(
            f"{first(failures[order])} cannot be read as a date like the others. Write it as "
            "2023-03-25 or set `date_order`, or list the column in `ignore` or `categorical`."
        )
    is_open = order == "dmy" and "mdy" in readings and not failures["mdy"].any()
    if is_open and (differs := values != readings["mdy"]).any():
        raise DataError(
            f"{first(differs)} could start with the day or with the month, and no other date "
            "tells which. Set `date_order` to dmy or mdy."
        )
    if is_ordered and not is_open and not table.date_order:
        table.date_order = order
        table.notes.append(f"Dates are read in the order {order} (see `date_order`).")
    is_short = np.array([not re.search(rf"(?i)\d{{4}}|^({_TIME})?$", cell) for cell in cells])
    if is_short.any():
        read = values[is_short][0]
        column.doubt(
            f"{first(is_short)} is read as {read:%Y-%m-%d}: a year of two digits is taken to lie "
            "in 1969 to 2068. If that is wrong, write the years in full, or set `date_order`."
        )
    known, found = cells != "", np.full(len(cells), np.nan)
    zone = (column.zone or commonest_zone(values[known])) if zone is None else zone
    found[known] = clock_days(values[known], zone)
    return found[rows], zone


def _moment(cell: str, order: str) -> datetime | None:
    """None if the cell is no date. dateutil would swap a day and month that do not fit."""
    with suppress(ValueError):
        return datetime.fromisoformat(cell)
    with suppress(ValueError, OverflowError):
        if match := _THREE_NUMBERS.fullmatch(cell):
            part = dict(zip("ymd" if len(match[1]) == 4 else order, match.groups(), strict=False))
            if len(part["y"]) in (2, 4) and _CLOCK.fullmatch(match[4] or "0:00"):
                day = datetime(_YEARS.convertyear(int(part["y"])), int(part["m"]), int(part["d"]))
                return datetime.combine(day, _parse(match[4] or "0:00", False).timetz())
        elif _DATE.fullmatch(cell) or _BRIEF.fullmatch(cell):
            return _parse(cell, order == "ymd")
    return None


class _FixedCentury(parser.parserinfo):
    """dateutil's own century moves with today's date."""

    def convertyear(self, year: int, century_specified: bool = False) -> int:
        return year if year >= 100 or century_specified else year + (2000 if year < 69 else 1900)


_YEARS = _FixedCentury()


@lru_cache(maxsize=100_000)
def _parse(text: str, year_first: bool) -> datetime:
    return parser.parse(text, _YEARS, default=datetime(1970, 1, 1), yearfirst=year_first)

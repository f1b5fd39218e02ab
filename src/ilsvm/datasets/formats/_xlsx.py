"""Excel workbooks."""

import warnings
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, BinaryIO

from .._errors import DataError, quote, some
from .._numbers import decimal_evidence, is_ambiguous, is_number, parse_number
from .._table import Options, Table, fold
from ._grid import Row, grid_table


@dataclass
class _Seen:
    """What a pass over a sheet notices."""

    blanks: set[tuple[int, int]] = field(default_factory=set)  # cells that exist with no value
    typed: dict[str, str] = field(default_factory=dict)  # numbers stored as text, and where


def read_xlsx(local: Path, path: Path, options: Options) -> Table:
    from openpyxl import load_workbook

    with warnings.catch_warnings(), open(local, "rb") as file:
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles and extensions
        with closing(load_workbook(file, read_only=True, data_only=True)) as book:
            sheet = _choose_sheet(book.worksheets, path, options)
            place = f"{path}, sheet {quote(sheet.title)}"
            seen = _Seen()
            table = grid_table(_rows(sheet, place, options, seen), place, options, is_sheet=True)
            if options.decimal is None and _decimal_mark(seen.typed, place) == ",":
                options = replace(options, decimal=",")
                table = grid_table(
                    _rows(sheet, place, options, seen), place, options, is_sheet=True
                )
            others = len(book.worksheets) > 1 and options.sheet is None
        if seen.blanks:
            _check_formulas(file, sheet.title, place, seen.blanks)
    table.notes.insert(0, f"Read sheet {quote(sheet.title)}{' (see `sheet`)' * others}.")
    return table


def _choose_sheet(sheets: list[Any], path: Path, options: Options) -> Any:
    for sheet in sheets:
        sheet.reset_dimensions()  # the recorded size is often wrong
    if options.sheet is not None:
        named = [sheet for sheet in sheets if fold(sheet.title) == fold(str(options.sheet))]
        named += [sheet for n, sheet in enumerate(sheets, 1) if str(n) == str(options.sheet)]
        if not named:
            titles = some(sheet.title for sheet in sheets)
            raise DataError(f"{path} has no sheet {quote(options.sheet)}. It has {titles}.")
        return named[0]
    expected = {fold(str(name)) for name in options.expected_names}

    def promise(sheet: Any) -> tuple[bool, bool, bool, bool]:
        rows = islice(sheet.iter_rows(values_only=True), 50)
        filled = [[value for value in row if value is not None] for row in rows]
        wide = [row for row in filled if len(row) > 1]
        named = any(fold(str(value)) in expected for row in wide for value in row)
        numeric = any(isinstance(value, int | float) for row in wide for value in row)
        return sheet.sheet_state == "visible", len(wide) > 2 and numeric, named, any(filled)

    return max(sheets, key=promise)


def _rows(sheet: Any, place: str, options: Options, seen: _Seen) -> Iterator[Row]:
    """The sheet as text, with decimal points."""
    count = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        count += len(row)
        options.limits.check("rows", number, place)
        options.limits.check("cells", count, place)
        cells = []
        for cell in row:
            value = cell.value
            if value is None and hasattr(cell, "row") and cell.data_type != "str":
                seen.blanks.add((cell.row, cell.column))
            elif isinstance(value, str) and ("," in value or "." in value) and is_number(value):
                seen.typed.setdefault(value, cell.coordinate)
                if options.decimal == "," and (parsed := parse_number(value, ",")) is not None:
                    value = parsed
            cells.append("" if value is None else str(value))
        while cells and not cells[-1]:
            cells.pop()
        yield number, cells


def _decimal_mark(typed: dict[str, str], place: str) -> str:
    """The mark of the numbers that are stored as text."""
    mark = decimal_evidence(text for text in typed if "," in text) or decimal_evidence(typed)
    for text, where in typed.items():
        if mark is None and "," in text and is_ambiguous(text):
            raise DataError(
                f"{place}, cell {where}: the text {quote(text)} could be a fraction or thousands. "
                "Store it as a number, or set `decimal`."
            )
    return mark or "."


def _check_formulas(file: BinaryIO, title: str, place: str, blanks: set[tuple[int, int]]) -> None:
    """A formula that was never calculated must not pass for a missing value."""
    from openpyxl import load_workbook

    with closing(load_workbook(file, read_only=True)) as book:
        book[title].reset_dimensions()
        for row in book[title].iter_rows():
            for cell in row:
                if cell.data_type == "f" and (cell.row, cell.column) in blanks:
                    raise DataError(
                        f"{place}, cell {cell.coordinate}: the formula has no stored result. "
                        "Open the workbook in a spreadsheet program and save it."
                    )

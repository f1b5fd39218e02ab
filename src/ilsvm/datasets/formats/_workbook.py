"""Workbooks (xlsx, xls, ods), through calamine."""

import html
import re
import zipfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from .._errors import DataError, quote, some
from .._options import Options
from .._table import Table, fold
from ..columns._numbers import decimal_mark, parse_number, spell
from ._grid import SAMPLE_ROWS, find_header, grid_table, text_cells

Rows = list[list[Any]]

_CELL = r'<(?:\w+:)?c [^>]*?\br="([A-Z]+)([0-9]+)"'
_ERROR = re.compile(rf'{_CELL}[^>]*? t="e"[^>]*>.*?v>(#[^<]*)<', re.DOTALL)
_NO_RESULT = re.compile(
    rf'{_CELL}(?![^>]*"str")[^>]*><f\b[^>]*(?:/>|>[^<]*</f>)(?:<v ?/>|<v></v>)?</c>'
)


def read_xlsx(local: Path, path: Path, options: Options) -> list[Table]:
    if zipfile.is_zipfile(local):
        with zipfile.ZipFile(local) as archive:
            options.check(f"{path}, unpacked", bytes=sum(m.file_size for m in archive.infolist()))
    with open(local, "rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    names = _sheet_names(book, path, options)

    @cache
    def load(name: str) -> tuple[str, str, Rows]:
        source = f"{path}, sheet {quote(name)}"
        xml = _sheet_xml(local, book.sheet_names.index(name))
        return source, xml, _rows(book, name, xml, source, options)

    name = _data_sheet(names, lambda name: load(name)[2], options)
    source, xml, rows = load(name)
    if formula := _NO_RESULT.search(xml):
        raise DataError(
            f"{source}, cell {formula[1]}{formula[2]}: the formula has no stored result. "
            "Open the workbook in a spreadsheet program and save it."
        )

    cells = _as_text(rows, source, options)
    sample = islice(((n, row) for n, row in enumerate(cells, 1) if any(row)), SAMPLE_ROWS)
    header = find_header([*sample], source, "row", options)
    table = grid_table(text_cells(cells), np.arange(len(cells)) + 1, header, options)
    among = f" of {some(names)} (see `sheet`)" * (len(names) > 1)
    table.notes.insert(0, f"Read sheet {quote(name)}{among}.")
    return [table]


def _data_sheet(names: list[str], load: Callable[[str], Rows], options: Options) -> str:
    """The first table with an expected name that does not just describe another sheet."""
    expected, promise = {fold(str(name)) for name in options.names}, {}
    for name in names:
        rows = load(name)
        wide = _top_rows(rows)
        values = [value for row in wide for value in row]
        is_table = len(wide) > 2 and any(isinstance(value, int | float) for value in values)
        found = max((len(expected & {fold(str(v)) for v in row}) for row in wide), default=0)
        is_data = found > 1 or not _is_codebook(rows, [n for n in names if n != name], load)
        promise[name] = is_data and bool(rows), is_table, found > 0, bool(rows)
        if is_data and is_table and (found or not expected):
            break
    return max(promise, key=promise.__getitem__)


def _top_rows(rows: Rows) -> Rows:
    return [filled for row in rows[:50] if len(filled := [v for v in row if v != ""]) > 1]


def _is_codebook(rows: Rows, others: list[str], load: Callable[[str], Rows]) -> bool:
    """Whether a column lists, once each, most of the names that head another sheet."""
    if not others or len(rows) > 2000:
        return False
    columns = [Counter(fold(v) for v in c if isinstance(v, str)) for c in zip(*rows, strict=True)]
    for other in others:
        with suppress(DataError):  # a sheet that is too large stops only those who ask for it
            if len(theirs := load(other)) > len(rows) or len(theirs) > 10:
                names = {fold(str(v)) for v in max(_top_rows(theirs), key=len, default=[])}
                listed = max((sum(c[name] == 1 for name in names) for c in columns), default=0)
                if listed > max(1, len(names) / 2):
                    return True
    return False


def _sheet_names(book: Any, path: Path, options: Options) -> list[str]:
    """The sheet that is asked for, or else those to choose from."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if options.sheet is None:
        return [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible] or names
    asked = [name for name in names if fold(name) == fold(str(options.sheet))]
    asked += [name for n, name in enumerate(names, 1) if str(n) == str(options.sheet)]
    if not asked:
        raise DataError(f"{path} has no sheet {quote(options.sheet)}. It has {some(names)}.")
    return asked[:1]


def _as_text(rows: Rows, source: str, options: Options) -> list[list[str]]:
    """The cells with decimal points. Only numbers that are stored as text can have commas."""
    texts = [[v for v in column if isinstance(v, str)] for column in zip(*rows, strict=True)]
    with_commas = [column for column in texts if any("," in text for text in column)]
    mark = options.decimal or decimal_mark(with_commas) or decimal_mark(texts)
    numbers = {}
    for text in {text for column in texts for text in column if "," in text or "." in text}:
        if mark == "," and (value := parse_number(text, ",")) is not None:
            numbers[text] = value
        elif mark is None and "," in text and parse_number(text, ".") is not None:
            raise DataError(
                f"{source}: the text {quote(text)} could be a fraction or thousands. "
                "Store it as a number, or set `decimal`."
            )
    return [[spell(numbers.get(value, value)) for value in row] for row in rows]


def _rows(book: Any, name: str, xml: str, source: str, options: Options) -> Rows:
    # calamine allocates the whole rectangle, however few cells are filled.
    height, letters = 0, {"A"}
    for cell in re.finditer(rf"{_CELL}[^>/]*>", xml):
        height = max(height, int(cell[2]))
        letters.add(cell[1])
    options.check(source, rows=height, cells=height * max(map(_column_number, letters)))
    sheet = book.get_sheet_by_name(name)
    rows = sheet.to_python(skip_empty_area=False)
    # calamine gives an error such as #DIV/0! as an empty cell, which would pass for missing.
    for letter, line, error in _ERROR.findall(xml) if 't="e"' in xml else ():
        if int(line) <= len(rows) and _column_number(letter) <= len(rows[0]):
            rows[int(line) - 1][_column_number(letter) - 1] = html.unescape(error)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or ():
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _column_number(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**i for i, letter in enumerate(reversed(letters)))


def _sheet_xml(local: Path, index: int) -> str:
    """The source of an xlsx sheet, for what calamine does not report. Other workbooks have none."""
    if not zipfile.is_zipfile(local):
        return ""
    with zipfile.ZipFile(local) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            return ""
        book = archive.read("xl/workbook.xml").decode()
        links = archive.read("xl/_rels/workbook.xml.rels").decode()
        link = re.findall(r'<(?:\w+:)?sheet [^>]*?:id="([^"]*)"', book)[index]
        target = re.findall(rf'<(?=[^>]* Id="{re.escape(link)}")[^>]* Target="([^"]*)"', links)[0]
        return archive.read(target[1:] if target.startswith("/") else f"xl/{target}").decode()

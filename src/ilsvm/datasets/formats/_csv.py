"""Delimited text: CSV, TSV and their regional forms."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from .._errors import DataError
from .._numbers import decimal_evidence, is_number
from .._table import Options, Table
from ._grid import Row, grid_table
from ._text import lines_of

# In order of preference: a comma may be a decimal mark, the others hardly occur in values.
_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_SAMPLE_CHARACTERS = 500_000


def read_csv(text: str, path: Path, options: Options) -> Table:
    delimiter = _SPELLED.get(options.delimiter or "", options.delimiter)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\n\r'):
        raise DataError("`delimiter` must be one character other than a quote, 'tab' or 'space'.")
    if declared := re.match(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', text):  # Excel's convention
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    sample = _sample(text)
    for line in sample:
        options.limits.check("columns", max(map(line.count, delimiter or ",;\t|")), path)
    delimiter = delimiter or _sniff(sample, path)
    table = grid_table(_rows(lines_of(text), delimiter, path), path, options)
    table.decimal = options.decimal or _decimal_mark(table, delimiter)
    separated = _DELIMITERS.get(delimiter, repr(delimiter))
    commas = ", with decimal commas" * (table.decimal == ",")
    table.notes.insert(0, f"Read as text separated by {separated}{commas}.")
    return table


def _sample(text: str) -> list[str]:
    sample: list[str] = []
    size = 0
    for line in islice((line for line in lines_of(text) if line.strip()), 200):
        if size > _SAMPLE_CHARACTERS and len(sample) > 5:
            break
        sample.append(line)
        size += len(line)
    return sample


def _reader(lines: Iterable[str], delimiter: str, strict: bool) -> Any:
    if delimiter == " ":
        lines = (line.strip().replace("\t", " ") + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _rows(lines: Iterable[str], delimiter: str, path: Path) -> Iterator[Row]:
    # Spaces after a closing quote are harmless, but the strict reader would refuse them.
    padding = re.compile(rf'("(?:[^"]|"")*+")(?: +(?={re.escape(delimiter)}|$))?')
    if delimiter != " ":
        lines = (padding.sub(r"\1", line) if '" ' in line else line for line in lines)
    reader = _reader(lines, delimiter, strict=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise DataError(
            f"{path}, line {line}: a quoted value is not closed properly, or is too long "
            f'({error}). Inside quotes, write a quote as "".'
        ) from None


def _sniff(sample: list[str], path: Path) -> str:
    """The most preferred delimiter that splits nearly as many lines evenly as any does."""
    scores = {}
    for delimiter in _DELIMITERS:
        try:
            rows = list(_reader(sample, delimiter, strict=False))
        except csv.Error:
            rows = []
        widths = Counter(len(cells) for cells in rows if len(cells) > 1)
        scores[delimiter] = max(widths.values(), default=0) / max(len(rows), 1)
    spaces = scores.pop(" ")
    best = max(scores.values())
    if best < 0.5 <= spaces:
        # Words in a single column also hold spaces.
        is_csv = ".csv" in path.name.lower()
        if not is_csv or any(map(is_number, sample[-1].split())):
            return " "
    if best == 0:
        return ","
    if "," not in sample[0] and all(map(is_number, sample[1:])) and not scores[";"]:
        return ";"  # one column of decimal commas under its name
    return next(delimiter for delimiter, score in scores.items() if score >= 0.7 * best)


def _decimal_mark(table: Table, delimiter: str) -> str | None:
    has_commas = any("," in text for text in table.texts.values())
    if not has_commas and delimiter != ";":
        return "."
    marked = (j for j, text in table.texts.items() if "," in text or "." in text)
    votes = Counter(decimal_evidence(dict.fromkeys(table.cells(j))) for j in marked)
    if votes[","] or votes["."]:
        return "," if votes[","] > votes["."] else "."
    if delimiter == ";":
        return None
    # Commas in words say nothing, but a number such as "1,234" must not be guessed.
    with_commas = (table.cells(j) for j, text in table.texts.items() if "," in text)
    doubtful = any("," in cell and is_number(cell) for cells in with_commas for cell in set(cells))
    return None if doubtful else "."

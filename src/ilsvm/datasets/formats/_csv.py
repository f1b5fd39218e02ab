"""Delimited text: CSV, TSV and their regional forms. Arrow reads the cells, all as text."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv as arrow

from .._errors import DataError
from .._options import Options
from .._table import Table
from ..columns._numbers import decimal_mark, is_number
from ._grid import SAMPLE_ROWS, Header, Row, find_header, grid_table, text_cells

# In order of preference: a comma may be a decimal mark, the others hardly occur in values.
_DELIMITERS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}
_SPELLED = {"tab": "\t", "\\t": "\t", "space": " "}
_QUOTED = r'("(?:[^"]|"")*+")'


def read_csv(text: str, path: Path, options: Options) -> list[Table]:
    delimiter = _SPELLED.get(str(options.delimiter), options.delimiter)
    if delimiter is not None and (len(delimiter.encode()) != 1 or delimiter in '"\n\r'):
        raise DataError("`delimiter` must be one ASCII character but a quote, 'tab' or 'space'.")
    if declared := re.match(r'"?sep=([^"\n])"?[,;\t]*(?=\n)', text):  # Excel's convention
        delimiter, text = delimiter or declared[1], text[declared.end() :]
    sample = list(islice(filter(str.strip, _lines(text)), SAMPLE_ROWS))
    longest = max(map(len, sample), default=1)
    sample = sample[: max(6, 500_000 // longest)]
    for line in sample:
        options.check(path, columns=max(map(line.count, delimiter or ",;\t|")))
    delimiter = delimiter or _sniff(sample, path)
    # Arrow takes every space for part of a value.
    if delimiter == " ":
        text = re.sub(rf"(?m){_QUOTED}|^ +| +$|(?<= ) +", r"\1", text.replace("\t", " "))
    elif '"' in text and re.search(r'"(?: |(?<= "))', text):
        edge = rf"[^{re.escape(delimiter)}\n]"
        text = re.sub(rf"(?<!{edge}) *+{_QUOTED} *+(?!{edge})", r"\1", text)
    rows = (row for row in _rows(text, 1, delimiter, path) if any(map(str.strip, row[1])))
    header = find_header(list(islice(rows, len(sample))), path, "line", options)
    cells, lines = _cells(text, header, delimiter, block=max(1 << 20, 20 * longest))
    table = grid_table(cells, lines, header, options)
    table.decimal = options.decimal or _decimal_mark(table.frame, text, delimiter)
    separated = _DELIMITERS.get(delimiter, repr(delimiter))
    commas = ", with decimal commas" * (table.decimal == ",")
    table.notes.insert(0, f"Read as text separated by {separated}{commas}.")
    return [table]


def _lines(text: str) -> Iterable[str]:
    return (line[0] for line in re.finditer(r".*\n|.+", text))


def _rows(text: str, start: int, delimiter: str, path: object) -> Iterator[Row]:
    """Rows with their exact line numbers, and with the check of quotes that Arrow does not make."""
    reader, line = csv.reader(_lines(text), delimiter=delimiter, strict=True), start
    try:
        for cells in reader:
            yield line, cells
            line = start + reader.line_num
    except csv.Error as error:
        raise DataError(
            f"{path}, line {line}: a quoted value is not closed properly, or is too long "
            f'({error}). Inside quotes, write a quote as "".'
        ) from None


def _cells(text: str, header: Header, delimiter: str, block: int) -> tuple[Any, np.ndarray]:
    """The cells from the header on, and the line of each row."""
    # Only an open quote can swallow the blank line that is added here.
    path, ending = header.source, "\n" if text.endswith("\n") else "\n\n"
    body = text.split("\n", header.line - 1)[-1] + ending
    keys, uneven = [str(j) for j in range(len(header.names))], {}

    def set_aside(row: Any) -> str:
        uneven[row.number - 1] = row.text
        return "skip"

    cells = arrow.read_csv(
        pa.BufferReader(body.encode()),
        arrow.ReadOptions(use_threads=False, block_size=block, column_names=keys),
        arrow.ParseOptions(
            delimiter=delimiter,
            newlines_in_values='"' in body,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        arrow.ConvertOptions(check_utf8=False, column_types=dict.fromkeys(keys, pa.large_string())),
    )
    lines = header.line + np.arange(len(cells) + len(uneven))
    if '"' in body and len(lines) != body.count("\n"):  # a value spans lines
        lines = np.array([line for line, _ in _rows(body, header.line, delimiter, path)])

    # A row may lack, or add, empty cells at its end where the header has no names.
    needed = max((j + 1 for j, name in enumerate(header.names) if name), default=len(keys))
    padded, comments = {}, 0
    for index, row in uneven.items():
        line, values = next(_rows(row, lines[index], delimiter, path))
        if len(values) < needed and row.lstrip().startswith("#"):
            comments += 1
        elif index and any(map(str.strip, values if len(values) < needed else values[len(keys) :])):
            raise DataError(
                f"{path}, line {line}: found {len(values)} value(s), but line {header.line} has "
                f"{len(keys)}. Add or remove values, quote any that holds the delimiter, or set "
                "`delimiter` or `header`."
            )
        else:
            padded[line] = (values + [""] * len(keys))[: len(keys)]
    if comments:
        header.notes.append(f"Skipped {comments} comment line(s) that start with #.")
    cells, lines = cells[:-1], np.delete(lines, [*uneven])[:-1]
    if padded:
        lines = np.append(lines, [*padded])
        cells = pa.concat_tables([cells, text_cells([*padded.values()])]).take(np.argsort(lines))
    if f"{delimiter} " in body[:100_000]:  # so that Arrow can read the numbers
        cells = pa.table([pc.utf8_trim_whitespace(column) for column in cells.columns], keys)
    return cells, np.sort(lines)


def _sniff(sample: list[str], path: Path) -> str:
    """The most preferred delimiter that splits nearly as many lines evenly as any does."""
    scores = {}
    for delimiter in _DELIMITERS:
        lines = [" ".join(line.split()) for line in sample] if delimiter == " " else sample
        counts = Counter(re.sub(_QUOTED, "", line).count(delimiter) for line in lines)
        scores[delimiter] = max((n for k, n in counts.items() if k), default=0) / (len(lines) or 1)
    spaces, best = scores.pop(" "), max(scores.values())
    # Words in a single column also hold spaces.
    if best < 0.5 <= spaces and (
        ".csv" not in path.name.lower() or any(map(is_number, sample[-1].split()))
    ):
        return " "
    if best and "," not in sample[0] and all(map(is_number, sample[1:])) and not scores[";"]:
        return ";"  # one column of decimal commas under its name
    return next(d for d, score in scores.items() if score >= 0.7 * best) if best else ","


def _decimal_mark(frame: Any, text: str, delimiter: str) -> str | None:
    if delimiter != ";" and ('"' if delimiter == "," else ",") not in text:
        return "."
    for rows in (SAMPLE_ROWS, len(frame)):
        columns = [frame[j].array[:rows].unique().tolist() for j in frame]
        if mark := decimal_mark(columns):
            return mark
    # Commas in words say nothing, but a number such as "1,234" must not be guessed.
    is_doubtful = any("," in cell and is_number(cell) for cells in columns for cell in cells)
    return None if delimiter == ";" or is_doubtful else "."

"""Where the table is in a text file or a sheet. All guessing about headers is here."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .._errors import DataError, quote
from .._options import Options
from .._table import Table, fold, tidy
from ..columns._numbers import MISSING_AMONG_NUMBERS, is_number

Row = tuple[int, list[str]]  # a line number and its cells
SAMPLE_ROWS = 200


class Header(NamedTuple):
    source: object
    word: str  # "line" or "row"
    line: int  # where the table starts
    names: list[str]  # all "" if that line is data
    notes: list[str]
    doubts: list[str]
    last: int = 0  # the last line of a header of several rows


def find_header(sample: list[Row], source: object, word: str, options: Options) -> Header:
    """The header among a file's first rows."""
    sample = [(n, row) for n, cells in sample if any(row := [cell.strip() for cell in cells])]
    if not sample:
        raise DataError(f"{source} is empty.")
    lines, rows = [line for line, _ in sample], [cells for _, cells in sample]
    if options.header and options.header not in lines:
        raise DataError(f"{source}, {word} {options.header}: `header` points to a blank {word}.")
    expected = {fold(name) for name in map(str, options.names) if not is_number(name)}
    start = lines.index(options.header) if options.header else 0
    if options.header is None:
        start = _find_start(lines, rows, expected)
    first, below = rows[start], rows[start + 1 :]
    header = Header(source, word, lines[start], [tidy(cell) for cell in first], [], [])
    place = f"{source}, {word} {header.line}"
    if start:
        title = quote(" ".join(_filled(rows[0])))
        header.notes.append(f"Skipped {start} {word}(s) above the table as a title: {title}.")
    is_known = options.header or any(fold(cell) in expected for cell in first)
    if options.header == 0 or not (is_known or _is_header(first, below, place, header.doubts)):
        header.notes.append("There is no header, so columns are named x1, x2, ... (see `header`).")
        return header._replace(names=[""] * len(first))

    header.names[0] = header.names[0].removeprefix("# ")  # as numpy.savetxt writes it
    # R leaves the column of row names out of the header.
    is_longer = all(len(cells) == len(first) + 1 for cells in below)
    if is_longer and any(c[-1] for c in below) and _are_row_names([c[0] for c in below]):
        header.names.insert(0, "")
    elif options.header is None and (more := _count_subtitles(below)):
        header.doubts.append(
            f"Skipped {more} {word}(s) below the column names as part of the header: "
            f"{quote(' '.join(_filled(below[0])))}. If they are data, set `header`."
        )
        return header._replace(last=lines[start + more])
    return header


def text_cells(rows: list[list[str]]) -> Any:
    """Rows of equal length as an Arrow table."""
    columns = [pa.array(column, pa.large_string()) for column in zip(*rows, strict=True)]
    return pa.table(columns, [str(j) for j in range(len(columns))])


def grid_table(cells: Any, lines: np.ndarray, header: Header, options: Options) -> Table:
    """The table in an Arrow table of text cells, whose rows start at `lines`."""
    blank = np.arange(len(cells))
    for column in cells.columns:
        blank = blank[_are_blank(column.take(blank))] if len(blank) else blank
    start = max(header.line, header.last) + any(header.names)
    kept = np.setdiff1d(np.flatnonzero(lines >= start), blank, True)
    if not len(kept):
        raise DataError(f"{header.source} holds no rows of data.")
    width, is_whole = cells.num_columns, kept[-1] - kept[0] < len(kept)
    options.check(header.source, rows=len(kept), columns=width, cells=len(kept) * width)
    cells, lines = cells[kept[0] : kept[-1] + 1] if is_whole else cells.take(kept), lines[kept]
    end = len(cells) - (0 if options.features else _count_notes(cells, lines, header))
    cells, lines = cells[:end], lines[:end]

    frame = cells.to_pandas(types_mapper=lambda _: pd.StringDtype("pyarrow"))
    frame.index, frame.columns = lines, range(width)
    names = header.names + [""] * (width - len(header.names))
    table = Table(header.source, [name or f"x{j + 1}" for j, name in enumerate(names)], frame)
    table.row_word, table.named = header.word, any(names)
    table.notes, table.doubts = header.notes, header.doubts + table.doubts
    table.blank = {j for j in range(width) if not names[j] and _are_blank(cells[j]).all()}
    used = table.others(table.blank)
    for j in (j for j in used if table.named and not names[j]):
        if j == used[0] and _are_row_names([*map(str.strip, cells[j].to_pylist())]):
            table.spare.add(j)
            table.notes.append(f"Column {j + 1} is left out as row names (see `numeric`).")
        else:
            table.notes.append(f"Column {j + 1} has no name and is called x{j + 1}.")
    _check_last_row(table, used, _rows(cells[-1:])[0])
    return table


def _are_blank(column: Any) -> np.ndarray:
    return pc.binary_length(pc.utf8_trim_whitespace(column)).to_numpy() == 0


def _rows(cells: Any) -> list[list[str]]:
    return [[cell.strip() for cell in row.values()] for row in cells.to_pylist()]


def _count_notes(cells: Any, lines: np.ndarray, header: Header) -> int:
    """The last rows are notes if a blank row sets them apart, and they hold only a few words."""
    breaks = np.flatnonzero(np.diff(lines) > 1)
    if not len(breaks) or len(lines) - breaks[-1] > 10:
        return 0
    last, *notes = map(_filled, _rows(cells[breaks[-1] :]))
    are_words = all(len(row) < len(last) and all(map(_is_word, row)) for row in notes)
    is_value = notes[0][0] in cells[0][: -len(notes)].to_pylist()
    if is_value or not are_words or not any(map(is_number, last)):
        return 0
    header.doubts.append(
        f"Skipped {len(notes)} {header.word}(s) below the table as notes: "
        f"{quote(' '.join(notes[0]))}. If they are data, delete the blank row above them."
    )
    return len(notes)


def _check_last_row(table: Table, used: list[int], last: list[str]) -> None:
    # In a few rows, "average" can well be a grade that occurs once.
    words = ["total", "totals", "grand total", "sum"]
    words += ["mean", "average"] if len(table.frame) > 20 else []
    is_lone = len(used) > 2 and len(_filled(last)) == 1
    for j in used[:2] if len(table.frame) > 1 else ():
        is_summary = last[j].strip(" :").lower() in words
        if (is_summary or (is_lone and _is_word(last[j]))) and sum(table.frame[j] == last[j]) < 2:
            start = f"{table.place(j, -1)}: {quote(last[j])} looks like a "
            if is_summary:
                raise DataError(f"{start}summary of the rows above. Delete the row, or reword it.")
            table.doubts.append(f"{start}note below the table, but is read as data. Delete it.")


def _filled(cells: list[str]) -> list[str]:
    return [cell for cell in cells if cell]


def _is_word(cell: str) -> bool:
    return cell.lower() not in MISSING_AMONG_NUMBERS and not is_number(tidy(cell))


def _column(rows: list[list[str]], j: int) -> list[str]:
    return _filled([cells[j] for cells in rows if j < len(cells)])


def _holds_numbers(rows: list[list[str]], j: int) -> bool:
    return bool(cells := _column(rows, j)[:20]) and not any(map(_is_word, cells))


def _are_row_names(cells: list[str]) -> bool:
    return len(set(cells)) == len(cells) and all(c.isdigit() or not is_number(c) for c in cells)


def _find_start(lines: list[int], rows: list[list[str]], expected: set[str]) -> int:
    """The row that holds the expected names, or else the first that is no title."""
    later = rows[len(rows) // 2 :]
    length = Counter(map(len, reversed(later))).most_common(1)[0][0]
    width = len({j for cells in later if len(cells) == length for j, c in enumerate(cells) if c})

    def are_names(cells: list[str]) -> bool:
        return len(_filled(cells)) >= width and all(map(_is_word, _filled(cells)))

    def promise(cells: list[str]) -> tuple[int, bool]:
        filled = _filled(cells)
        is_likely = 2 * len(filled) > width and all(map(_is_word, filled))
        count = len(expected.intersection(map(fold, filled))) if is_likely else 0
        return count, len(filled) + (not cells[0]) >= width

    if expected and promise(best := max(rows[:50], key=promise))[0]:
        return rows.index(best)

    def is_title(i: int) -> bool:
        cells, filled = rows[i], _filled(rows[i])
        if i + 2 < len(rows) and are_names(rows[i + 1]) and any(map(is_number, rows[i + 2])):
            is_ragged = len(cells) != len(rows[i + 1]) == len(rows[i + 2])
            is_apart = lines[i + 1] > lines[i] + 1 or len(filled) + (not cells[0]) < width
            if is_ragged or is_apart or any(map(is_number, cells)):
                return not expected.intersection(map(fold, filled))
        if i + 1 == len(rows) or not any(map(_is_word, filled[:50])):
            return False
        if filled[0].startswith("#") and (len(cells) != length or len(filled) < width):
            return True
        if len(filled) == 1:
            return width > 1 and not (len(cells) == length == 2 and not cells[0])
        # A longer row is a title only if a fuller row of names follows it.
        return len(filled) < width and any(
            are_names(below) and (2 * len(filled) <= width or len(cells) < len(below))
            for below in rows[i + 1 : i + 10]
        )

    return next(i for i in range(len(rows)) if not is_title(i))


def _is_header(first: list[str], below: list[list[str]], place: str, doubts: list[str]) -> bool:
    words, filled = [j for j, cell in enumerate(first) if _is_word(cell)], _filled(first)
    remedy = "Set `header` to its number, or to 0 if the file has no header."
    if not words:
        counted = [str(j) for j in range(len(filled))]  # as pandas names columns
        if len(filled) > 4 and filled == [*counted[:-1], "0"]:
            raise DataError(f"{place}: this row looks like column numbers, with 0 twice. {remedy}")
        return len(filled) > 3 and filled == counted
    if any(_holds_numbers(below, j) for j in words):
        return True
    recurring = [first[j] for j in words if first[j] in _column(below, j)]
    if len(recurring) == len(words) and len(words) < len(filled):
        return False
    if len(words) < len(filled) or len(recurring) > 1 or len(recurring) == len(words):
        raise DataError(f"{place}: cannot tell whether this row holds names or data. {remedy}")
    if recurring:
        name = quote(recurring[0])
        doubts.append(f"The column name {name} is also a value. {place} may be data. {remedy}")
    return True


def _count_subtitles(rows: list[list[str]]) -> int:
    """How many of the rows below the names, at most two, still belong to the header."""
    count = 0
    while count < min(2, len(rows) - 1) and _is_second_header(rows[count], rows[count + 1 :]):
        count += 1
    return count


def _is_second_header(cells: list[str], below: list[list[str]]) -> bool:
    """Whether a row, such as one of units or questions, has nothing in common with those below."""
    used = [j for j, cell in enumerate(cells) if cell.lower() not in MISSING_AMONG_NUMBERS]
    below = below[len(below) > 2 :]  # there may be a third
    if any(not _is_word(cells[j]) or cells[j] in _column(below, j) for j in used):
        return False
    has_few_values = [4 * len(set(_column(below, j))) <= len(below) for j in used]
    return any(_holds_numbers(below, j) for j in used) or sum(has_few_values) > 2

"""Rows of text cells, from a CSV file or a sheet, to a Table: titles, the header, blank rows."""

from array import array
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from .._errors import DataError, quote
from .._numbers import NUMERIC_GAP_WORDS, is_number
from .._table import CELL_SEPARATOR, Options, Table, fold, tidy

Row = tuple[int, list[str]]  # a line number and its cells

_SAMPLE_ROWS = 200
_CHUNK_CELLS = 200_000
_TOTAL_WORDS = ("total", "totals", "grand total", "sum")


def grid_table(
    rows: Iterator[Row], path: Path | str, options: Options, is_sheet: bool = False
) -> Table:
    """Build a table. A sheet's rows may be short; in a text file that is an error."""
    word = "row" if is_sheet else "line"
    notes = []
    rows = (row for row in rows if any(cell.strip() for cell in row[1]))
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        raise DataError(f"{path} is empty.")
    start, has_header = _find_start(sample, f"{path}, {word}", options, is_sheet)
    if start:
        title = quote(" ".join(_filled(sample[0][1])))
        notes.append(f"Skipped {start} {word}(s) above the table as a title: {title}.")
    first_line, first = sample[start]
    if has_header:
        names = [tidy(cell) for cell in first]
        names[0] = names[0].removeprefix("# ")  # as numpy.savetxt writes it
        start += 1
        if not is_sheet and _has_row_numbers(sample[start:], len(names)):
            names.insert(0, "")
    else:
        names = [""] * len(first)
        notes.append("There is no header, so the columns are named x1, x2, ... (see `header`).")
    needed = max((j + 1 for j, name in enumerate(names) if name), default=len(names))
    if is_sheet:
        names += [""] * (max(len(cells) for _, cells in sample) - len(names))
    width = len(names)
    options.limits.check("columns", width, path)

    lines = array("q")
    pieces: list[list[str]] = [[] for _ in names]
    comments = 0
    remaining = chain(sample[start:], rows)
    while chunk := list(islice(remaining, max(20, _CHUNK_CELLS // width))):
        kept = []
        for line, cells in chunk:
            if len(cells) != width:
                if len(cells) < needed and cells[0].lstrip().startswith("#") and not is_sheet:
                    comments += 1
                    continue
                if (len(cells) < needed and not is_sheet) or _filled(cells[width:]):
                    raise DataError(
                        f"{path}, {word} {line}: found {len(cells)} value(s), but {word} "
                        f"{first_line} has {width}. Add or remove values, quote any that holds "
                        "the delimiter, or set `delimiter` or `header`."
                    )
                cells = (cells + [""] * width)[:width]
            lines.append(line)
            kept.append(cells)
        options.limits.check_shape(len(lines), width, path)
        for piece, column in zip(pieces, zip(*kept, strict=True), strict=False):
            piece.append(CELL_SEPARATOR.join(column))
    if comments:
        notes.append(f"Skipped {comments} comment line(s) that start with #.")

    texts = [CELL_SEPARATOR.join(piece) for piece in pieces]
    used = [j for j in range(width) if names[j] or texts[j].replace(CELL_SEPARATOR, "").strip()]
    table = Table(
        path,
        [names[j] or f"x{position + 1}" for position, j in enumerate(used)],
        len(lines),
        texts={position: texts[j] for position, j in enumerate(used)},
        lines=lines,
        row_word=word,
        named=has_header,
        notes=notes,
    )
    if has_header:
        _note_unnamed(table, [position for position, j in enumerate(used) if not names[j]])
    _refuse_summary_row(table)
    return table


def _refuse_summary_row(table: Table) -> None:
    # In a few rows, "average" can well be a grade that occurs once.
    words = _TOTAL_WORDS + ("mean", "average") * (table.n_rows > 20)
    for column in range(min(2, len(table.names))):
        others, _, last = table.texts[column].rpartition(CELL_SEPARATOR)
        if others and last.strip(" :").lower() in words and last.strip() not in others:
            raise DataError(
                f"{table.place(table.n_rows - 1, column)}: {quote(last)} looks like a summary of "
                "the rows above. Delete the row, or reword the cell if it is data."
            )


def _has_row_numbers(rows: list[Row], n_names: int) -> bool:
    """Whether each row starts with its number, which R leaves out of the header."""
    return any(cells[-1].strip() for _, cells in rows) and all(
        len(cells) == n_names + 1 and cells[0].strip() == str(number)
        for number, (_, cells) in enumerate(rows, 1)
    )


def _note_unnamed(table: Table, unnamed: list[int]) -> None:
    for column in unnamed:
        cells = table.cells(column)
        is_index = all(c.strip().isdigit() or not is_number(c) for c in cells)
        if column == 0 and is_index and len(set(cells)) == len(cells):
            table.spare.add(0)
            table.notes.append("The first column has no name and is left out as row names.")
        else:
            table.notes.append(f"Column {column + 1} has no name and is called x{column + 1}.")


def _filled(cells: list[str]) -> list[str]:
    return [cell.strip() for cell in cells if cell.strip()]


def _is_word(cell: str) -> bool:
    return cell.strip().lower() not in NUMERIC_GAP_WORDS and not is_number(cell)


def _find_start(
    sample: list[Row], place: str, options: Options, is_sheet: bool
) -> tuple[int, bool]:
    """The position in `sample` at which the table starts, and whether a header is there."""
    if options.header == 0:
        return 0, False
    if options.header is not None:
        for position, (line, _) in enumerate(sample):
            if line == options.header:
                return position, True
        raise DataError(f"{place} {options.header}: `header` points here, but it is blank.")

    rows = [cells for _, cells in sample]
    later = rows[len(rows) // 2 :]
    usual_length = Counter(map(len, reversed(later))).most_common(1)[0][0]
    later = [cells for cells in later if is_sheet or len(cells) == usual_length]
    width = len({j for cells in later for j, cell in enumerate(cells) if cell.strip()})

    def is_title(position: int) -> bool:
        cells, filled = rows[position], _filled(rows[position])
        if _header_follows(sample[position:], width, options, is_sheet):
            return True
        if position + 1 == len(rows) or not any(map(_is_word, filled[:50])):
            return False
        if filled[0].startswith("#") and (len(cells) != usual_length or len(filled) < width):
            return True
        if len(filled) == 1:
            is_index_header = len(cells) == usual_length == 2 and not cells[0].strip()
            return width > 1 and not is_index_header
        # A longer row is a title only if a fuller row of names follows it.
        return len(filled) < width and any(
            len(_filled(below)) >= width and all(map(_is_word, _filled(below)))
            for below in rows[position + 1 : position + 10]
            if 2 * len(filled) <= width or len(cells) < len(below) - is_sheet
        )

    start = 0
    while is_title(start):
        start += 1
    return start, _is_header(rows[start], rows[start + 1 :], f"{place} {sample[start][0]}", options)


def _names_expected(cells: list[str], options: Options) -> bool:
    expected = {fold(name) for name in map(str, options.expected_names) if not is_number(name)}
    return bool(expected) and any(fold(cell) in expected for cell in cells)


def _header_follows(rows: list[Row], width: int, options: Options, is_sheet: bool) -> bool:
    """Whether the second row is names above numbers, and the first is the less likely header."""
    if len(rows) < 3:
        return False
    (line, first), (next_line, second), (_, third) = rows[:3]
    names = _filled(second)
    if len(names) < width or not all(map(_is_word, names)) or not any(map(is_number, third)):
        return False
    if _names_expected(first, options) != _names_expected(second, options):
        return _names_expected(second, options)
    is_ragged = not is_sheet and len(first) != len(second) == len(third)
    return is_ragged or next_line > line + 1 or any(map(is_number, first))


def _is_header(first: list[str], below: list[list[str]], place: str, options: Options) -> bool:
    if _names_expected(first, options):
        return True
    words = [j for j, cell in enumerate(first) if _is_word(cell)]
    filled = _filled(first)
    if not words:
        # pandas numbers the columns of an unnamed frame from 0.
        counted = [str(j) for j in range(len(filled))]
        if len(filled) > 4 and filled == [*counted[:-1], "0"]:
            raise DataError(
                f"{place}: this row looks like column numbers, with 0 twice. "
                "Name the columns, or set `header` to 0 if it is data."
            )
        return len(filled) > 3 and filled == counted

    def column(j: int) -> list[str]:
        return _filled([cells[j] for cells in below if j < len(cells)])

    if any(column(j) and not any(map(_is_word, column(j)[:20])) for j in words):
        return True
    recurring = all(first[j].strip() in column(j) for j in words)
    if len(words) == len(filled) and not recurring:
        return True
    if len(words) < len(filled) and recurring:
        return False
    raise DataError(
        f"{place}: cannot tell whether this row holds column names or data. "
        "Set `header` to its number, or to 0 if the file has no header."
    )

"""A table as CSV."""

import csv
import io
import math
from collections.abc import Iterable, Sequence

from ilsvm._util.spreadsheet import escape_formula

from ._document import Table, one_line


def csv_text(rows: Iterable[Sequence[str | float]]) -> str:
    """Numbers in full; text that a spreadsheet would run as a formula gets a leading apostrophe."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_csv_field, row) for row in rows)
    return out.getvalue()


def _csv_field(value: str | float) -> str:
    if not isinstance(value, str):
        return "" if math.isnan(value) else f"{value:.12g}"
    return escape_formula(one_line(value))


def to_csv(table: Table) -> str:
    """Number columns hold numbers alone: the reason for a missing one moves to the Note column."""
    grid = [row.spread() for row in table.rows]
    parts = [
        list(dict.fromkeys(["", *(key for cells in grid for key in cells[i].numbers)]))
        for i in range(len(table.columns))
    ]
    lines: list[list[str | float]] = [
        [
            table.group_column,
            *(
                f"{c} {key}".strip()
                for c, keys in zip(table.columns, parts, strict=True)
                for key in keys
            ),
            "Note",
        ]
    ]
    for row, cells in zip(table.rows, grid, strict=True):
        line: list[str | float] = [row.group]
        notes = [row.note, *("this project's model" for cell in cells if cell.basis == "new")]
        for index, (cell, keys) in enumerate(zip(cells, parts, strict=True)):
            numbers = cell.numbers
            if not numbers and index >= table.text_columns and cell.tone in ("bad", "muted"):
                notes.append(cell.text if len(cell.text) > 1 else "")
            elif not numbers:
                numbers = {"": cell.text}
            line += [numbers.get(key, "") for key in keys]
        lines.append([*line, "; ".join(dict.fromkeys(filter(None, notes)))])
    keep = [i for i in range(len(lines[0])) if any(line[i] != "" for line in lines[1:])]
    keep = sorted({*keep, *range(1, len(lines[0]) - 1)})
    return csv_text([line[i] for i in keep] for line in lines)

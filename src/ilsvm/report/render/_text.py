"""A table for a terminal."""

import textwrap
from collections.abc import Sequence

from ._document import NOTES, Table, one_line


def to_text(table: Table) -> str:
    """For a terminal: aligned columns, under headings wrapped to their width."""
    spanned = [[cell.text if cell.span == 1 else "" for cell in r.spread()] for r in table.rows]
    widths = [
        max(len(one_line(text)) for text in [*column.split(), "-" * 10, *(r[i] for r in spanned)])
        for i, column in enumerate(table.columns)
    ]

    def line(texts: Sequence[str]) -> str:
        return "  ".join(map(str.ljust, texts, widths)).rstrip()

    headings = [textwrap.wrap(one_line(c), w) for c, w in zip(table.columns, widths, strict=True)]
    depth = max(map(len, headings))
    headings = [[""] * (depth - len(heading)) + heading for heading in headings]
    lines = [one_line(table.title), *map(line, zip(*headings, strict=True))]
    lines.append(line(["-" * width for width in widths]))
    for group, rows in table.groups().items():
        lines += [f"[{one_line(group)}]"] if group else []
        lines += [line([one_line(cell.text) for cell in row.spread()]) for row in rows]
    marks = {cell.basis for row in table.rows for cell in row.cells}
    lines += [NOTES[mark] for mark in ("new", "recorded") if mark in marks]
    return "\n".join(lines) + "\n"

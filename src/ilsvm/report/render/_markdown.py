"""Markdown, in which users' names stay text."""

import re
from collections.abc import Container, Iterable

from ._document import Cell, Row, Table, one_line


def markdown_text(text: str) -> str:
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Brackets are harmless until they could form a link, and intervals are full of them.
    text = re.sub(r"[\\`*_|~$#]|\](?=[(\[:])|(?<=\])[(\[]", r"\\\g<0>", text)
    return re.sub(r"^([-+](?= )|[-=](?=[-=]*$))|^(\d+)([.)] )", _escape_list_marker, text)


def _escape_list_marker(match: re.Match[str]) -> str:
    return f"\\{match[1]}" if match[1] else f"{match[2]}\\{match[3]}"


def to_markdown(table: Table, without_notes: Container[str] = ()) -> str:
    def line(texts: Iterable[str]) -> str:
        return "| " + " | ".join(texts) + " |"

    def show(cell: Cell, row: Row) -> str:
        mark = "**" if cell.bold else "*" if row.style == "published" else ""
        return f"{mark}{markdown_text(cell.text)}{mark}" if cell.text else ""

    width = len(table.columns)
    lines = [f"**{markdown_text(table.title)}**", "", line(map(markdown_text, table.columns))]
    lines.append(line(["---"] * width))
    for group, rows in table.groups().items():
        if group:
            lines.append(line([f"**{markdown_text(group)}**"] + [""] * (width - 1)))
        lines += [line(show(cell, row) for cell in row.spread()) for row in rows]
    if notes := [note for note in table.footnotes() if note not in without_notes]:
        lines += ["", *map(markdown_text, notes)]
    return "\n".join(lines) + "\n"

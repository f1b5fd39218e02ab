"""A table as CSV, Markdown, LaTeX or plain text. Users' names stay text in each."""

import csv
import io
import math
import re
import textwrap
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace

from ilsvm._util.spreadsheet import escape_formula

from .._document import Cell, Row, Table

_LATEX = {
    **{character: "\\" + character for character in "&%$#_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    '"': "''",
    "`": r"\textasciigrave{}",
    # After \\ or a rule, these would be read as an optional argument or a star.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "±": r"$\pm$",
    "−": "$-$",
    "–": "--",
    "×": r"$\times$",
    "†": r"$^\dagger$",
    "α": r"$\alpha$",
    "ε": r"$\varepsilon$",
    "√": r"$\surd$",
}


def one_line(text: str) -> str:
    """Without line breaks, terminal escapes or other control characters."""
    return " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in text).split())


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in one_line(text))
    # booktabs reads "(" after a rule as its own argument.
    return "{}" * escaped.startswith("(") + escaped


def markdown_text(text: str) -> str:
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Brackets are harmless until they could form a link, and intervals are full of them.
    text = re.sub(r"[\\`*_|~$#]|\](?=[(\[:])|(?<=\])[(\[]", r"\\\g<0>", text)
    return re.sub(r"^([-+](?= )|[-=](?=[-=]*$))|^(\d+)([.)] )", _escape_list_marker, text)


def _escape_list_marker(match: re.Match[str]) -> str:
    return f"\\{match[1]}" if match[1] else f"{match[2]}\\{match[3]}"


def csv_text(rows: Iterable[Sequence[str | float]]) -> str:
    """Numbers in full; text that a spreadsheet would run as a formula gets a leading apostrophe."""
    out = io.StringIO()
    csv.writer(out, lineterminator="\n").writerows(map(_csv_field, row) for row in rows)
    return out.getvalue()


def _csv_field(value: str | float) -> str:
    if not isinstance(value, str):
        return "" if math.isnan(value) else f"{value:.12g}"
    return escape_formula(one_line(value))


def _spread(row: Row) -> list[Cell]:
    """One cell per column: a spanning cell, then blanks."""
    return [part for cell in row.cells for part in [cell] + [Cell()] * (cell.span - 1)]


def to_csv(table: Table) -> str:
    """Number columns hold numbers alone: the reason for a gap moves to the Note column."""
    grid = [_spread(row) for row in table.rows]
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
        notes = [row.note]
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


def to_markdown(table: Table) -> str:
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
        lines += [line(show(cell, row) for cell in _spread(row)) for row in rows]
    if notes := table.footnotes():
        lines += ["", *map(markdown_text, notes)]
    return "\n".join(lines) + "\n"


def to_latex(table: Table) -> str:
    """Longtables, which may run over pages; several when the columns would not fit one line."""
    first, width = table.text_columns, len(table.columns)
    step = width if width - first <= 8 else 6
    lines = [
        r"% Needs \usepackage{array,booktabs,longtable}; for non-Latin names, LuaLaTeX or XeLaTeX.",
        r"\begingroup\footnotesize\setlength{\tabcolsep}{3pt}",
    ]
    for start in range(first, max(width, first + 1), step):
        part = (
            table if step == width else _some_columns(table, range(start, min(start + step, width)))
        )
        lines += _longtable(part, continued=start > first)
    lines += [rf"\noindent {latex_text(note)}\par" for note in table.footnotes()]
    return "\n".join([*lines, r"\endgroup", ""])


def _some_columns(table: Table, numbers: range) -> Table:
    kept = [*range(table.text_columns), *numbers]
    rows = []
    for row in table.rows:
        cells = [replace(cell, span=1) for cell in row.cells for _ in range(cell.span)]
        rows.append(replace(row, cells=[cells[i] for i in kept]))
    return replace(table, columns=[table.columns[i] for i in kept], rows=rows)


def _longtable(table: Table, continued: bool) -> list[str]:

    def show(cell: Cell, row: Row) -> str:
        text = latex_text(cell.text)
        if "low" in cell.numbers:
            mean, interval = map(latex_text, cell.text.split(" ", 1))
            text = rf"{mean}\newline{{\scriptsize {interval}}}"
        if cell.bold or row.style == "published":
            text = (r"\textbf{" if cell.bold else r"\textit{") + text + "}"
        return rf"\multicolumn{{{cell.span}}}{{l}}{{{text}}}" if cell.span > 1 else text

    width = len(table.columns)
    # LaTeX numbers its tables itself.
    caption = re.sub(r"^(Table \d+)\. (.*)", r"\2 (the paper's \1)", table.title)
    heading = r"\toprule " + " & ".join(map(latex_text, table.columns)) + r" \\"
    lines = [
        rf"\begin{{longtable}}{{{_latex_columns(table)}}}",
        rf"\caption{{{latex_text(caption)}{' (continued)' * continued}}}\\",
        heading + r" \endfirsthead",
        heading + r" \midrule \endhead",
    ]
    for group, rows in table.groups().items():
        lines.append(r"\midrule")
        if group:
            whole_line = r"p{\dimexpr\linewidth-2\tabcolsep}"
            lines.append(
                rf"\multicolumn{{{width}}}{{{whole_line}}}{{\bfseries {latex_text(group)}}} \\*"
            )
        lines += [" & ".join(show(cell, row) for cell in row.cells) + r" \\" for row in rows]
    return [*lines, r"\bottomrule", r"\end{longtable}"]


def _latex_columns(table: Table) -> str:
    """Paragraph columns that share the line in proportion to their contents."""
    needs = [max(map(len, column.split()), default=1) + 3 for column in table.columns]
    for row in table.rows:
        for index, cell in enumerate(_spread(row)):
            if cell.span == 1:
                cap, air = (30, 4) if index < table.text_columns else (17, 1)
                needs[index] = max(needs[index], min(len(cell.text), cap) + air)
    return "".join(
        r">{\raggedright\arraybackslash}"
        rf"p{{\dimexpr{need / sum(needs) - 0.0001:.4f}\linewidth-2\tabcolsep}}"
        for need in needs
    )


def to_text(table: Table) -> str:
    """For a terminal: aligned columns, under headings wrapped to their width."""
    spanned = [[cell.text if cell.span == 1 else "" for cell in _spread(r)] for r in table.rows]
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
        lines += [line([one_line(cell.text) for cell in _spread(row)]) for row in rows]
    return "\n".join(lines) + "\n"

"""A table as LaTeX, in which users' names stay text."""

import math
import re
from dataclasses import replace

from ._document import Cell, Row, Table, one_line

# About what a page of the article class holds at this size.
_CHARACTERS_IN_LINE, _LINES_IN_FLOAT = 90, 44
_SIZE = r"\footnotesize\setlength{\tabcolsep}{3pt}"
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
    "‡": r"$^\ddagger$",
    "§": r"\S{}",
    "²": "$^2$",
    "χ": r"$\chi$",
    "α": r"$\alpha$",
    "ε": r"$\varepsilon$",
    "√": r"$\surd$",
}


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in one_line(text))
    # booktabs reads "(" after a rule as its own argument.
    return "{}" * escaped.startswith("(") + escaped


def to_latex(table: Table) -> str:
    """Longtables, which may run over pages; several when the columns would not fit one line."""
    lines = [_needs("array,booktabs,longtable"), r"\begingroup" + _SIZE]
    for number, part in enumerate(_by_columns(table), 1):
        lines += [
            rf"\begin{{longtable}}{{{_columns(part)}}}",
            _caption(table, number) + r"\\",
            _heading(part) + r" \endfirsthead",
            _heading(part) + r" \midrule \endhead",
            *_body(part, part.rows, r"\\*"),
            r"\end{longtable}",
        ]
    return "\n".join([*lines, *_notes(table), r"\endgroup", ""])


def to_latex_floats(table: Table) -> str:
    """`table` floats that hold a plain `tabular`; several when one would not fit a page."""
    pieces = [(part, rows) for part in _by_columns(table) for rows in _by_pages(part)]
    lines = [_needs("array,booktabs")]
    for number, (part, rows) in enumerate(pieces, 1):
        lines += [
            r"\begin{table}[htbp]",
            _caption(table, number),
            r"\smallskip" + _SIZE,
            rf"\begin{{tabular}}{{{_columns(part)}}}",
            _heading(part),
            *_body(part, rows, r"\\"),
            r"\end{tabular}\par\smallskip",
            *(_notes(table) if number == len(pieces) else []),
            # LaTeX can hold back only so many floats.
            r"\end{table}" + r"\clearpage" * (len(pieces) > 3),
        ]
    return "\n".join([*lines, ""])


def _needs(packages: str) -> str:
    return rf"% Needs \usepackage{{{packages}}}; for non-Latin names, LuaLaTeX or XeLaTeX."


def _caption(table: Table, number: int) -> str:
    # LaTeX numbers its tables itself.
    text = re.sub(r"^(Table \d+)\. (.*)", r"\2 (the paper's \1)", table.title)
    label = re.sub(r"[^A-Za-z0-9_.-]", "-", table.name)
    if number > 1:
        text, label = f"{text} (continued)", f"{label}:{number}"
    return rf"\caption{{{latex_text(text)}}}\label{{tab:{label}}}"


def _heading(table: Table) -> str:
    return r"\toprule " + " & ".join(map(latex_text, table.columns)) + r" \\"


def _notes(table: Table) -> list[str]:
    return [rf"\noindent {latex_text(note)}\par" for note in table.footnotes()]


def _body(table: Table, rows: list[Row], after_group: str) -> list[str]:
    lines = []
    for group, members in replace(table, rows=rows).groups().items():
        lines.append(r"\midrule")
        if group:
            whole_line = rf"{{{len(table.columns)}}}{{p{{\dimexpr\linewidth-2\tabcolsep}}}}"
            lines.append(
                rf"\multicolumn{whole_line}{{\bfseries {latex_text(group)}}} {after_group}"
            )
        lines += [" & ".join(_cell(cell, row) for cell in row.cells) + r" \\" for row in members]
    return [*lines, r"\bottomrule"]


def _cell(cell: Cell, row: Row) -> str:
    text = latex_text(cell.text)
    if "low" in cell.numbers:
        mean, interval = map(latex_text, cell.text.split(" ", 1))
        text = rf"{mean}\newline{{\scriptsize {interval}}}"
    if cell.bold or row.style == "published":
        text = (r"\textbf{" if cell.bold else r"\textit{") + text + "}"
    return rf"\multicolumn{{{cell.span}}}{{l}}{{{text}}}" if cell.span > 1 else text


def _by_columns(table: Table) -> list[Table]:
    """Up to eight columns of numbers fit a line; more are shown six at a time."""
    first, width = table.text_columns, len(table.columns)
    if width - first <= 8:
        return [table]
    parts = []
    for start in range(first, width, 6):
        kept = [*range(first), *range(start, min(start + 6, width))]
        rows = []
        for row in table.rows:
            cells = [replace(cell, span=1) for cell in row.cells for _ in range(cell.span)]
            rows.append(replace(row, cells=[cells[i] for i in kept]))
        parts.append(replace(table, columns=[table.columns[i] for i in kept], rows=rows))
    return parts


def _by_pages(table: Table) -> list[list[Row]]:
    """The rows in runs that each fit a page, with room for the notes."""

    def lines(text: str, share: float = 1) -> int:
        return math.ceil(len(text) / (share * _CHARACTERS_IN_LINE))

    shares = _shares(table)
    room = _LINES_IN_FLOAT - sum(map(lines, table.footnotes()))
    pages: list[list[Row]] = [[]]
    used = 0
    for group, rows in table.groups().items():
        used += lines(group) + 1
        for row in rows:
            cells = zip(row.spread(), shares, strict=True)
            height = max(max(lines(c.text, s * c.span), 1 + ("low" in c.numbers)) for c, s in cells)
            if pages[-1] and used + height > room:
                pages.append([])
                used = lines(group)
            pages[-1].append(row)
            used += height
    return pages


def _shares(table: Table) -> list[float]:
    """Each column's share of the line, in proportion to its contents."""
    needs = [max(map(len, column.split()), default=1) + 3 for column in table.columns]
    for row in table.rows:
        for index, cell in enumerate(row.spread()):
            if cell.span == 1:
                cap, air = (30, 4) if index < table.text_columns else (17, 1)
                needs[index] = max(needs[index], min(len(cell.text), cap) + air)
    return [need / sum(needs) for need in needs]


def _columns(table: Table) -> str:
    return "".join(
        rf">{{\raggedright\arraybackslash}}p{{\dimexpr{share - 0.0001:.4f}\linewidth-2\tabcolsep}}"
        for share in _shares(table)
    )

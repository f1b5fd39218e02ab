"""A table as LaTeX, in which users' names stay text."""

import re
from dataclasses import replace

from ._document import Cell, Row, Table, one_line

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


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in one_line(text))
    # booktabs reads "(" after a rule as its own argument.
    return "{}" * escaped.startswith("(") + escaped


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
        for index, cell in enumerate(row.spread()):
            if cell.span == 1:
                cap, air = (30, 4) if index < table.text_columns else (17, 1)
                needs[index] = max(needs[index], min(len(cell.text), cap) + air)
    return "".join(
        r">{\raggedright\arraybackslash}"
        rf"p{{\dimexpr{need / sum(needs) - 0.0001:.4f}\linewidth-2\tabcolsep}}"
        for need in needs
    )

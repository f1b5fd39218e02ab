"""A table as LaTeX floats, in which users' names stay text."""

import re
from itertools import groupby

import numpy as np
import pandas as pd

from .document import MARKS, Cell, Table, one_line

_LINES_IN_FLOAT = 42
# A column with longer texts is set as paragraphs about this many characters wide.
_WIDEST = 44
_FLOAT = r"""\begin{table}[htbp]
\centering\small\setlength{\tabcolsep}{4pt}
\caption{%s}\label{tab:%s}\smallskip
\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%%
%s}
\end{table}
"""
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
    "§": r"$^\S$",
    "¶": r"$^\P$",
    "²": "$^2$",
    "√": r"$\surd$",
    "α": r"$\alpha$",
    "β": r"$\beta$",
    "ε": r"$\varepsilon$",
    "λ": r"$\lambda$",
    "χ": r"$\chi$",
    "ψ": r"$\psi$",
}


def latex_text(text: str) -> str:
    escaped = "".join(_LATEX.get(character, character) for character in one_line(text))
    escaped = re.sub(r"(?<!\S)''(?=\w)", "``", escaped)
    # booktabs reads "(" after a rule as its own argument.
    return "{}" * escaped.startswith("(") + escaped


def _cell(cell: Cell) -> str:
    text = latex_text(cell.shown).replace(r" $\pm$ ", r"\,$\pm$\,")
    return rf"\textbf{{{text}}}" if "best" in cell.tags else text


def to_latex(table: Table) -> str:
    """One float, or several if one would not fit a page. The notes follow as comments."""
    frame = table.written(_cell, latex_text)
    lengths = table.cells.map(lambda cell: len(cell.text))
    columns = "".join(
        r">{\raggedright\arraybackslash}p{20em}" if length > _WIDEST else "l"
        for length in lengths.max()
    )
    caption = " ".join([f"{table.title}.", table.caution, *table.legend(*MARKS)])
    label = re.sub(r"[^A-Za-z0-9_.-]", "-", table.name)
    lines = [r"% Needs \usepackage{array,booktabs,graphicx}; for other scripts, LuaLaTeX."]
    starts = table.starts().to_numpy()
    pages = _pages(np.ceil(lengths.max(axis=1) / _WIDEST).clip(1).to_numpy(), starts)
    for number, rows in enumerate(pages, 1):
        part = frame.iloc[rows].copy()
        part.iloc[0, 0] = _cell(table.cells.iloc[rows[0], 0])
        ruled = np.r_[False, starts[rows[1:]]]
        part.iloc[ruled, 0] = r"\midrule " + part.iloc[ruled, 0]
        text, name = (caption, label)
        if number > 1:
            text, name = f"{table.title} (continued).", f"{label}:{number}"
        lines.append(_FLOAT % (latex_text(text), name, _tabular(part, columns)))
        lines += [r"\clearpage"] * (len(pages) > 3)  # LaTeX can hold back only so many floats
    return "\n".join([*lines, *(f"% {one_line(note)}" for note in table.footnotes()), ""])


def _pages(heights: np.ndarray, starts: np.ndarray) -> list[list[int]]:
    """The rows of each float. A group is parted only if it fills a page by itself."""
    pages: list[list[int]] = [[]]
    for group in np.split(np.arange(len(heights)), np.flatnonzero(starts[1:]) + 1):
        for rows in [group] if heights[group].sum() <= _LINES_IN_FLOAT else group[:, None]:
            if pages[-1] and heights[[*pages[-1], *rows]].sum() > _LINES_IN_FLOAT:
                pages.append([])
            pages[-1] += list(rows)
    return pages


def _tabular(frame: pd.DataFrame, columns: str) -> str:
    style = frame.style.hide(axis="index")
    lines = style.to_latex(column_format=columns, hrules=True, multicol_align="c").splitlines()
    if frame.columns.nlevels > 1:  # a rule under the heading of each group of columns
        rules, first = "", 1
        for heading, members in groupby(frame.columns.get_level_values(0)):
            last = first + len(list(members)) - 1
            rules += rf"\cmidrule(lr){{{first}-{last}}}" * bool(heading)
            first = last + 1
        lines.insert(3, rules)
    return "\n".join(lines)

"""paper.tex: the paper's tables and Figure 2 in its order, then the published numbers and notes."""

import re

from .._study import Study
from ..render.document import Plot, Table
from ..render.latex import latex_text

_ORDER = ("table1", "table2", "table3", "table4", "figure2")
# The text is as wide as the paper's. A letter that pdfLaTeX has no glyph for becomes "?".
_OPENING = r"""\documentclass{article}
\usepackage{array,booktabs,graphicx}
\setlength{\textwidth}{5.5in}\setlength{\oddsidemargin}{0.5in}
\setlength{\textheight}{9.2in}\setlength{\topmargin}{-0.6in}
\setcounter{totalnumber}{5}\setcounter{topnumber}{5}\renewcommand{\topfraction}{1}
\renewcommand{\textfraction}{0}\setlength{\intextsep}{6pt}\setlength{\parindent}{0pt}
\makeatletter\def\UTFviii@undefined@err#1{?}\makeatother
\begin{document}\raggedright
\section*{%s}"""
_FIGURE = r"""\setcounter{figure}{1}
\begin{figure}[htbp]
\centering\includegraphics[width=\linewidth]{figures/figure2}
\caption{%s}
\end{figure}"""


def numbered(table: Table) -> str:
    """Its title where nothing numbers tables for us."""
    paper = re.fullmatch(r"table(\d)(-published)?", table.name)
    return f"Table {paper[1]}. {table.title}" if paper else table.title


def paper_document(study: Study, blocks: list[Table | Plot]) -> str:
    """Empty if the study has none of them."""
    named = {block.name: block for block in blocks}
    if not (shown := [named[name] for name in _ORDER if name in named]):
        return ""
    tables = [block for block in shown if isinstance(block, Table)]
    published = [named[f"{table.name}-published"] for table in tables]
    lines = [_OPENING % latex_text(study.title), *map(_input, tables)]
    captions = [b.caption.removeprefix("Figure 2. ") for b in shown if isinstance(b, Plot)]
    lines += [_FIGURE % latex_text(caption) for caption in captions]
    lines += [r"\clearpage\section*{Published beside measured}"]
    lines += [r"\renewcommand{\thetable}{\arabic{table}b}", *map(_input, published)]
    notes = (n for t in [*tables, *published] if isinstance(t, Table) for n in t.footnotes())
    lines += [r"\clearpage\section*{Notes}\begin{itemize}"]
    lines += [rf"\item {latex_text(note)}" for note in dict.fromkeys(notes)]
    return "\n".join([*lines, r"\end{itemize}", r"\end{document}", ""])


def _input(table: Table | Plot) -> str:
    return rf"\setcounter{{table}}{{{int(table.name[5]) - 1}}}\input{{tables/{table.name}}}"

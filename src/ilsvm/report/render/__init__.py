"""What a report is made of, and how that is written as HTML, LaTeX, Markdown, CSV and text."""

from ._document import MARKS, Block, Cell, Gallery, Plot, Row, Section, Table, one_line
from ._latex import latex_text, to_latex
from ._writers import csv_text, markdown_text, to_csv, to_html, to_markdown, to_text

__all__ = [
    "MARKS",
    "Block",
    "Cell",
    "Gallery",
    "Plot",
    "Row",
    "Section",
    "Table",
    "csv_text",
    "latex_text",
    "markdown_text",
    "one_line",
    "to_csv",
    "to_html",
    "to_latex",
    "to_markdown",
    "to_text",
]

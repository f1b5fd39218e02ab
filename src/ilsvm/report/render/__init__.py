"""What a report is made of, and how that is written as HTML, LaTeX, Markdown, CSV and text."""

from ._csv import csv_text, to_csv
from ._document import SEEDS_MARK, Block, Bullets, Cell, Gallery, Plot, Report, Row, Section, Table
from ._html import to_html
from ._latex import to_latex
from ._markdown import markdown_text, to_markdown
from ._text import to_text

__all__ = [
    "SEEDS_MARK",
    "Block",
    "Bullets",
    "Cell",
    "Gallery",
    "Plot",
    "Report",
    "Row",
    "Section",
    "Table",
    "csv_text",
    "markdown_text",
    "to_csv",
    "to_html",
    "to_latex",
    "to_markdown",
    "to_text",
]

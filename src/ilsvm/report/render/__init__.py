"""What a report is made of, and how that is written as HTML, LaTeX, Markdown, CSV and text."""

from ._csv import csv_text, to_csv
from ._document import (
    NEW_MARK,
    RECORDED_MARK,
    SEEDS_MARK,
    Block,
    Bullets,
    Cell,
    Gallery,
    Plot,
    Report,
    Row,
    Section,
    Table,
    one_line,
    shared_notes,
)
from ._html import to_html
from ._latex import to_latex, to_latex_floats
from ._markdown import markdown_text, to_markdown
from ._text import to_text

__all__ = [
    "NEW_MARK",
    "RECORDED_MARK",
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
    "one_line",
    "shared_notes",
    "to_csv",
    "to_html",
    "to_latex",
    "to_latex_floats",
    "to_markdown",
    "to_text",
]

"""Tables as CSV, Markdown and text, and report.html. pandas writes them; users' names stay text."""

import base64
import io
import re
import textwrap
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape
from PIL import Image

from ilsvm._util.spreadsheet import escape_formula

from .document import Cell, Table, one_line
from .figures import DPI

_MOST_ROWS_ON_A_PAGE = 600
_CSV_NOTES = {"new": "this project's model", "old": "older version", "recorded": "recorded"}


def _flat(frame: pd.DataFrame, joint: str = ": ") -> pd.DataFrame:
    """With one line of headings."""
    if frame.columns.nlevels == 1:
        return frame
    return frame.set_axis([joint.join(filter(None, pair)) for pair in frame.columns], axis=1)


def csv_text(frame: pd.DataFrame) -> str:
    """Numbers in full; text that a spreadsheet would run as a formula gets a leading apostrophe."""

    def field(value: Any) -> str:
        if isinstance(value, str):
            return escape_formula(one_line(value))
        return "" if pd.isna(value) else f"{value:.12g}"

    return frame.map(field).rename(columns=field).to_csv(index=False, lineterminator="\n")


def to_csv(table: Table) -> str:
    """Number columns hold numbers alone: the reason for a missing one moves to the Note column."""
    rows, cells = [], _flat(table.cells)
    for line in cells.itertuples(index=False):
        row: dict[tuple[int, str], float | str] = {}
        notes = [table.caution]
        for position, cell in enumerate(line):
            is_reason = position >= table.labels and cell.tone in ("bad", "muted")
            is_reason &= not cell.numbers
            values = cell.numbers or {"": "" if is_reason else cell.text}
            row |= {(position, key): value for key, value in values.items()}
            notes += [cell.text * (is_reason and len(cell.text) > 1)]
            notes += [_CSV_NOTES.get(tag, "") for tag in cell.tags]
        rows.append(row | {(len(line), ""): "; ".join(dict.fromkeys(filter(None, notes)))})
    keys = sorted(dict.fromkeys(key for row in rows for key in row), key=lambda key: key[0])
    headings = [f"{[*cells.columns, 'Note'][position]} {key}".strip() for position, key in keys]
    frame = pd.DataFrame([[row.get(key, "") for key in keys] for row in rows], columns=headings)
    return csv_text(frame if any(frame.iloc[:, -1]) else frame.iloc[:, :-1])


def markdown_text(text: str) -> str:
    text = one_line(text).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
    # Brackets are harmless until they could form a link, and intervals are full of them.
    text = re.sub(r"[\\`*_|~$#]|\](?=[(\[:])|(?<=\])[(\[]", r"\\\g<0>", text)
    text = re.sub(r"^([-+](?= )|[-=](?=[-=]*$))", r"\\\1", text)
    return re.sub(r"^(\d+)([.)] )", r"\1\\\2", text)


def to_markdown(table: Table, bare: bool = False) -> str:
    """With its title and notes, unless `bare`."""

    def cell(cell: Cell) -> str:
        return "{0}{1}{0}".format("**" * ("best" in cell.tags), markdown_text(cell.shown))

    frame = _flat(table.written(cell, markdown_text))
    grid = frame.to_markdown(index=False, tablefmt="github", disable_numparse=True)
    grid = re.sub(r"(?<=\|)-{4,}(?=\|)", "---", re.sub("  +", " ", grid))
    notes = "\n".join(map(markdown_text, table.footnotes()))
    parts = [grid] if bare else [f"**{markdown_text(table.title)}**", grid, notes]
    return "\n\n".join(filter(None, parts)) + "\n"


def to_text(table: Table) -> str:
    """For a terminal."""
    frame = table.written(lambda cell: cell.shown, lambda text: textwrap.fill(one_line(text), 16))
    grid = _flat(frame, "\n").to_markdown(index=False, tablefmt="simple", disable_numparse=True)
    notes = [*filter(None, [table.caution]), *table.legend("new", "recorded", "old")]
    return "\n".join([one_line(table.title), grid, *notes, ""])


def _html_table(table: Table) -> Markup:
    def cell(cell: Cell) -> str:
        # A number's ± or interval is set in smaller type.
        value, spread = cell.shown, ""
        if cell.numbers and (parts := re.fullmatch(r"(\S+) ([±\[].*)", cell.shown)):
            value, spread = parts.groups()
        kinds = [cell.tone, "best" * ("best" in cell.tags), "number" * bool(cell.numbers)]
        marked = Markup('<span class="{}">{}</span> <span class="spread">{}</span>')
        return str(marked.format(" ".join(kinds).strip(), value, spread))

    frame = table.written(cell, lambda text: str(escape(one_line(text))))
    page = frame.to_html(escape=False, index=False, border=0, max_rows=_MOST_ROWS_ON_A_PAGE)
    return Markup(page.replace(' <span class="spread"></span>', ""))


def _image(png: bytes) -> dict[str, str | int]:
    picture = Image.open(io.BytesIO(png))
    shrink = 110 / picture.info.get("dpi", (DPI,))[0]
    return {
        "source": "data:image/png;base64," + base64.b64encode(png).decode(),
        "width": round(picture.width * shrink),
        "height": round(picture.height * shrink),
    }


def to_html(**contents: Any) -> str:
    """One page, with no script, that asks for no other file."""
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "image": _image,
        "table": _html_table,
        "kind": lambda block: type(block).__name__,
    }
    return environment.get_template("report.html.j2").render(contents)

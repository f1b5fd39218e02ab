"""report.html: one page, with no script, that asks for no other file."""

import base64
import io
import re
from pathlib import Path

import jinja2
from markupsafe import Markup, escape
from PIL import Image

from ._document import Report, shared_notes
from .figures import DPI

_MOST_ROWS = 300


def _image(png: bytes) -> dict[str, str | int]:
    picture = Image.open(io.BytesIO(png))
    shrink = 110 / picture.info.get("dpi", (DPI,))[0]
    return {
        "source": "data:image/png;base64," + base64.b64encode(png).decode(),
        "width": round(picture.width * shrink),
        "height": round(picture.height * shrink),
    }


def _quiet_spread(text: str) -> Markup:
    """Set a number's ± or interval, or a verdict's tally, in smaller type."""
    if match := re.fullmatch(r"(\S+) ([±\[(].*)", text):
        style = "spread" if match[2].startswith("±") else "spread below"
        return Markup('{} <span class="{}">{}</span>').format(match[1], style, match[2])
    return escape(text)


def to_html(report: Report, pngs: dict[str, bytes]) -> str:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "image": _image,
        "quiet_spread": _quiet_spread,
        "shared_notes": shared_notes,
        "kind": lambda block: type(block).__name__,
    }
    return environment.get_template("report.html.j2").render(
        report=report, pngs=pngs, most_rows=_MOST_ROWS
    )

"""The look of the figures, and how they are saved."""

import io
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullFormatter
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from .document import Plot, one_line

DPI = 150
# Okabe and Ito's colours, which stay apart for colour-blind readers.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#444444")
MARKERS = ("o", "s", "^", "D", "v", "P", "X", "*")
GREY = "#777777"
_STYLE = Path(__file__).with_name("report.mplstyle")


def short(text: str, width: int = 40) -> str:
    """Cut from the middle: the end tells variants apart, and may say "(synthetic)"."""
    text = one_line(text)
    tail = width // 2
    return text if len(text) <= width else text[: width - tail - 1] + "…" + text[-tail:]


def wrapped(text: str, width: int = 34) -> str:
    return textwrap.fill(short(text, 2 * width), width)


def look(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def panels(
    count: int, columns: int = 3, height: float = 2.6, width: float = 3.1
) -> tuple[Figure, list[Axes]]:
    """`height` and `width` are those of one panel, in inches."""
    columns = 2 if count == 4 and columns == 3 else min(count, columns)
    rows = -(-count // columns)
    figure = Figure((max(5.0, width * columns), height * rows + 0.3), layout="constrained")
    return figure, [figure.add_subplot(rows, columns, i + 1) for i in range(count)]


def legend_below(figure: Figure, entries: Mapping[str, Artist]) -> None:
    """In as many columns as fit the figure's width."""
    inches = 0.55 + 0.07 * max(map(len, entries))
    columns = max(1, int(figure.get_figwidth() / inches))
    figure.legend(entries.values(), entries.keys(), loc="outside lower center", ncols=columns)


def log_x(axes: Axes, ticks: Sequence[float] | np.ndarray | None = None) -> None:
    """A logarithmic axis with plain numbers: the usual labels need the maths that is turned off."""
    axes.set_xscale("log")
    if ticks is not None:
        axes.set_xticks(ticks)
        axes.minorticks_off()
    axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def widen(limits: tuple[float, float], span: float) -> tuple[float, float]:
    """Limits at least `span` apart, so that a small difference looks small."""
    low, high = limits
    spare = max(span - (high - low), 0) / 2
    return low - spare, high + spare


def render(plot: Plot) -> tuple[bytes, bytes]:
    """PNG and PDF bytes that depend on neither the time nor the user's matplotlibrc."""
    png, pdf = io.BytesIO(), io.BytesIO()
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        # A name in a script that the font lacks is drawn as boxes; the tables spell it out.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        figure = plot.draw()
        figure.set_dpi(DPI)
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        picture = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        figure.set_layout_engine("none")  # laying out is half the cost, so do it once
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    picture.save(png, "PNG", dpi=(DPI, DPI))
    return png.getvalue(), pdf.getvalue()


def compact(png: bytes, stamp: str) -> bytes:
    """A palette PNG, a third of the size, that records which cubes it shows."""
    picture = Image.open(io.BytesIO(png)).quantize(
        256, Image.Quantize.MEDIANCUT, dither=Image.Dither.NONE
    )
    info = PngInfo()
    info.add_text("Cubes", stamp)
    out = io.BytesIO()
    picture.save(out, "PNG", pnginfo=info)
    return out.getvalue()


def is_stamped(png: bytes) -> bool:
    """Whether `compact` made it, and not a user."""
    return b"tEXtCubes\0" in png

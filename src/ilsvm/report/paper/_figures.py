"""The paper's Figure 2, the checks of its section 4.3, and its scores beside ours."""

from collections.abc import Iterator
from functools import partial
from string import ascii_lowercase

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ilsvm._util.files import Json
from ilsvm.study.plan import layout

from .._cells import method_cell
from .._config import one_point, style
from .._cubes import Cube
from .._study import Study
from .._sweeps import draw_curve, sweep_axis, sweep_caption
from ..render.document import Plot
from ..render.figures import COLOURS, GREY, legend_below, look, panels, short, widen, wrapped
from ._published import (
    as_printed,
    paper_cubes,
    printed_methods,
    published_cell,
    published_mean,
    under_2011,
    versions,
)

_LOOKS: dict[str, Json] = {
    "Published": {"color": GREY, "marker": "s", "mfc": "white", "ms": 6, "linestyle": "none"},
    "Measured": {"color": COLOURS[0], "marker": "o", "linestyle": "none"},
}


def paper_plots(study: Study) -> Iterator[Plot]:
    for name, figure in layout()["figures"].items():
        found = {
            (method, place): (panel, cube, sweep)
            for method in versions(layout()["swept"])
            for place, panel in enumerate(figure["panels"])
            for cube in paper_cubes(study, [panel["dataset"]])[:1]
            if (sweep := cube.find_sweep(method, panel))
        }
        title = figure["title"]
        if any(method == layout()["swept"] for method, _ in found):
            title += " The default's C is in a unit set from the data, and is not the paper's."
        if found:
            caption = sweep_caption(title, [(cube, sweep) for _, cube, sweep in found.values()])
            yield Plot(name, caption, partial(_draw_sweeps, found))


def _draw_sweeps(found: dict) -> Figure:
    """A row of panels per protocol, since their scores lie too far apart to share an axis."""
    methods, places = (list(dict.fromkeys(keys)) for keys in zip(*found, strict=True))
    figure, grid = panels(len(methods) * len(places), len(places), height=2.1, width=2.5)
    legend: dict[str, Line2D] = {}
    for index, axes in enumerate(grid):
        row, column = divmod(index, len(places))
        if (method := methods[row], places[column]) not in found:
            axes.set_axis_off()
            continue
        panel, cube, sweep = found[method, places[column]]
        metric, x = panel["metric"], sweep_axis(axes, sweep, panel.get("scale", "linear"))
        draw_curve(axes, sweep, method, metric, x, look(row))
        legend[short(method_cell(cube, method).shown)] = Line2D([], [], **look(row))
        printed = published_mean(cube, layout()["swept"], metric)
        if cube[method].follows_2011 and np.isfinite(printed):
            legend["Published, tuned settings"] = axes.axhline(printed, color=GREY, linestyle=":")
        axes.set_title(f"({ascii_lowercase[index]}) {short(cube.title, 20)}")
        axes.set_ylabel(wrapped(style(metric).label, 24))
        axes.set_ylim(widen(axes.get_ylim(), 2.5 * one_point(metric)))
    legend_below(figure, legend)
    return figure


def published_plot(study: Study) -> Plot | None:
    """Nothing, unless one of our models ran by the paper's protocol."""
    drawn = []
    for table, spec in layout()["tables"].items():
        names = printed_methods(table)
        for cube in [] if "sweep" in spec else paper_cubes(study, spec["datasets"]):
            ran = {n: label for n, label in names.items() if as_printed(cube, n) in cube.active}
            metrics = [
                m for m in spec["metrics"] if any(published_cell(cube, n, m).text for n in ran)
            ]
            if metrics and any(map(under_2011, ran)):
                drawn.append((cube, ran, metrics))
    caption = "Published and measured scores. Bars are one standard deviation over runs."
    return Plot("published-measured", caption, partial(_draw_published, drawn)) if drawn else None


def _draw_published(drawn: list[tuple[Cube, dict[str, str], list[str]]]) -> Figure:
    """A row of panels for each dataset."""
    heights = [2.5 + len(names) for _, names, _ in drawn]
    figure = Figure((8.4, 0.21 * sum(heights) + 0.4), layout="constrained")
    grid = figure.add_gridspec(len(drawn), height_ratios=heights)
    for place, (cube, names, metrics) in enumerate(drawn):
        row = grid[place].subgridspec(1, len(metrics)).subplots(sharey=True, squeeze=False)[0]
        row[0].set_title(short(cube.title))
        for axes, metric in zip(row, metrics, strict=True):
            for name, label in names.items():
                printed = published_cell(cube, name, metric).numbers
                runs = cube.runs(as_printed(cube, name), metric)
                points = {
                    "Published": (printed.get("", np.nan), printed.get("sd", 0)),
                    "Measured": (runs.mean, np.nan_to_num(runs.sd)),
                }
                for source, (mean, sd) in points.items():
                    axes.errorbar(mean, label, xerr=sd, elinewidth=0.8, **_LOOKS[source])
            axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=style(metric).label)
            axes.set_xlim(widen(axes.get_xlim(), 10 * one_point(metric)))
    legend_below(figure, {name: Line2D([], [], **how) for name, how in _LOOKS.items()})
    return figure

"""The paper's Figure 2, and the checks that its section 4.3 reports without a figure."""

from functools import partial
from string import ascii_lowercase

from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ilsvm._util.files import Json

from .._config import layout, metric_label, one_point
from .._cubes import Cube, Study
from .._score_tables import sweep_label
from .._sweep_figures import draw_curve, sweep_axis, sweep_caption
from ..render import Plot
from ..render.figures import COLOURS, GREY, MARKERS, legend_below, panels, short, widen, wrapped
from ._published import find_published, paper_cubes, under_2011

_SWEPT = "mt-ilsvm"


def paper_plots(study: Study) -> list[Plot]:
    plots = []
    for key, name, title in (
        (
            "figure2",
            "figure2",
            "Figure 2. Sensitivity of MT-iLSVM to α and C.",
        ),
        (
            "section43",
            "section-4.3",
            "The checks of section 4.3: α, and fixed against estimated variances.",
        ),
    ):
        specs = [
            (spec, c) for spec in layout()[key] for c in paper_cubes(study, [spec["dataset"]])[:1]
        ]
        methods = [
            method
            for method in (under_2011(_SWEPT), _SWEPT)
            if any(cube.find_sweep(method, spec) for spec, cube in specs)
        ]
        specs = [(s, cube) for s, cube in specs if any(cube.find_sweep(m, s) for m in methods)]
        if specs:
            found = [(c, sweep) for s, c in specs for m in methods if (sweep := c.find_sweep(m, s))]
            if key == "figure2" and _SWEPT in methods:
                title += " The default's C is in a unit set from the data, and is not the paper's."
            caption = sweep_caption(title, found)
            plots.append(Plot(name, caption, partial(_draw_paper, specs, methods)))
    return plots


def _draw_paper(specs: list[tuple[Json, Cube]], methods: list[str]) -> Figure:
    """A row of panels per protocol, since their scores lie too far apart to share an axis."""
    figure, all_axes = panels(len(specs) * len(methods), len(specs), height=2.3)
    legend: dict[str, Line2D] = {}
    for index, axes in enumerate(all_axes):
        row, column = divmod(index, len(specs))
        (spec, cube), method = specs[column], methods[row]
        metric, old = spec["metric"], cube.follows_2011(method)
        protocol = "2011 protocol" if old else "default"
        axes.set_title(f"({ascii_lowercase[column]}) {short(cube.title, 16)}, {protocol}")
        sweep = cube.find_sweep(method, spec)
        if sweep is None:
            axes.text(0.5, 0.5, "not in this study", ha="center", color=GREY)
            axes.set_axis_off()
            continue
        label = {"alpha": "α", "C": "C"}.get(sweep.setting or "", sweep_label(sweep))
        x = sweep_axis(axes, sweep, spec.get("scale", "linear"), label)
        look: Json = {"color": COLOURS[old], "marker": MARKERS[old]}
        draw_curve(axes, sweep, method, metric, x, look)
        legend[short(cube.label(method))] = Line2D([], [], **look)
        printed = find_published(cube, _SWEPT, metric)
        if old and printed:
            line = axes.axhline(float(printed.mean), color=GREY, linestyle=":")
            legend["Published, tuned settings"] = line
        axes.set_ylabel(wrapped(metric_label(metric), 24))
        axes.set_ylim(widen(axes.get_ylim(), 2.5 * one_point(metric)))
    legend_below(figure, legend)
    return figure

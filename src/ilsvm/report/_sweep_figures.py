"""Figures of sweeps and learning curves, the paper's Figure 2 among them."""

from functools import partial
from string import ascii_lowercase

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ._config import PROTOCOL_SUFFIX, Json, find_published, layout, metric_label, one_point
from ._cubes import Cube, Study, Sweep
from ._document import Plot
from ._score_tables import sweep_label, sweep_metrics, sweep_notes
from .render._style import COLOURS, GREY, MARKERS, legend_below, log_x, panels, short, wrapped

_SWEPT = "mt-ilsvm"


def _caption(title: str, members: list[tuple[Cube, Sweep]]) -> str:
    statuses = [sweep.data["status"].values for _, sweep in members]
    sentences = [title, *sweep_notes(members)]
    if any(((status == "ok").sum(axis=(2, 3)) > 1).any() for status in statuses):
        sentences.append("Bars are one standard deviation over runs.")
    if any((status == "failed").any() for status in statuses):
        sentences.append("A cross on the axis marks a failed point.")
    return " ".join(sentences)


def _curve(axes: Axes, sweep: Sweep, method: str, metric: str, x: np.ndarray, look: Json) -> None:
    order = np.argsort(x, kind="stable")
    runs = [sweep.runs(method, sweep.points[i], metric) for i in order]
    look = look if sweep.numeric else look | {"linestyle": "none"}
    means, errors = [at.mean for at in runs], np.nan_to_num([at.sd for at in runs])
    axes.errorbar(x[order], means, errors, elinewidth=0.8, **look)
    if failed := [at_x for at_x, at in zip(x[order], runs, strict=True) if at.broken]:
        on_axis = axes.get_xaxis_transform()
        axes.plot(
            failed,
            [0] * len(failed),
            "x",
            color=look["color"],
            ms=7,
            transform=on_axis,
            clip_on=False,
        )


def _x_axis(axes: Axes, sweep: Sweep, scale: str, label: str) -> np.ndarray:
    """Set up the axis, and return where each point lies on it."""
    x = sweep.values
    if not sweep.numeric:
        x = np.arange(len(sweep.points), dtype=float)
        axes.set_xticks(x, [wrapped(point, 12) for point in sweep.points])
        axes.set_xlim(-0.5, len(x) - 0.5)
    elif scale == "sqrt" and (x >= 0).all():
        x, label = np.sqrt(x), label if label.startswith("√") else f"√{label}"
    elif scale == "log" and (x > 0).all():
        log_x(axes, x if len(x) <= 8 else None)
    axes.set_xlabel(short(label))
    return x


def _widen(axes: Axes, span: float) -> None:
    """Keep a flat curve looking flat."""
    low, high = axes.get_ylim()
    if high - low < span:
        axes.set_ylim((low + high - span) / 2, (low + high + span) / 2)


def sweep_plot(name: str, members: list[tuple[Cube, Sweep]], featured: bool) -> Plot:
    sweep = members[0][1]
    subject = {
        "train_fraction": "Learning curves",
        "truncation": "Score against the feature budget (the truncation)",
    }.get(sweep.setting or "", f"Sweep: {sweep_label(sweep)}")
    caption = _caption(f"{subject}.", members)
    return Plot(f"sweep-{name}", caption, partial(_draw_sweep, members), featured)


def _draw_sweep(members: list[tuple[Cube, Sweep]]) -> Figure:
    shown = [
        (cube, sweep, metric)
        for cube, sweep in members
        for metric in sweep_metrics(cube, sweep)
        + ["fit_seconds"] * (sweep.setting == "train_fraction")
    ]
    figure, all_axes = panels(len(shown))
    hues: dict[str, int] = {}
    legend: dict[str, Line2D] = {}
    for axes, (cube, sweep, metric) in zip(all_axes, shown, strict=True):
        x = _x_axis(axes, sweep, sweep.info["scale"], sweep_label(sweep))
        methods = list(filter(sweep.ran, sweep.methods))
        joint_of = {decoupled: joint for joint, decoupled in cube.joint_pairs(methods)}
        for index, method in enumerate(methods):
            # A decoupled fit is the dashed, hollow twin of its joint fit.
            hue = hues.setdefault(joint_of.get(method, method), len(hues))
            look: Json = {
                "color": COLOURS[hue % len(COLOURS)],
                "marker": MARKERS[hue % len(MARKERS)],
            }
            if method in joint_of:
                look |= {"linestyle": "--", "markerfacecolor": "white"}
            dodge = 0 if sweep.numeric else 0.4 * ((index + 0.5) / len(methods) - 0.5)
            _curve(axes, sweep, method, metric, x + dodge, look)
            legend[short(cube.label(method))] = Line2D([], [], **look)
        if metric == "fit_seconds":
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        axes.set_title(short(cube.title, 34))
        axes.set_ylabel(wrapped(metric_label(metric), 30))
    legend_below(figure, legend)
    return figure


def paper_plots(study: Study) -> list[Plot]:
    plots = []
    for key, name, title in (
        (
            "figure2",
            "figure2",
            "Figure 2. Sensitivity of MT-iLSVM to α and C. The default's C is in a unit set from "
            "the data, so only the 2011 protocol's axis is the paper's.",
        ),
        (
            "section43",
            "section-4.3",
            "The checks of section 4.3: α, and fixed against estimated variances.",
        ),
    ):
        specs = [
            (spec, c) for spec in layout()[key] for c in study.paper_cubes([spec["dataset"]])[:1]
        ]
        methods = [
            method
            for method in (_SWEPT + PROTOCOL_SUFFIX, _SWEPT)
            if any(cube.find_sweep(method, spec) for spec, cube in specs)
        ]
        specs = [(s, cube) for s, cube in specs if any(cube.find_sweep(m, s) for m in methods)]
        if specs:
            found = [(c, sweep) for s, c in specs for m in methods if (sweep := c.find_sweep(m, s))]
            caption = _caption(title, found)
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
        x = _x_axis(axes, sweep, spec.get("scale", "linear"), label)
        look: Json = {"color": COLOURS[old], "marker": MARKERS[old]}
        _curve(axes, sweep, method, metric, x, look)
        legend[short(cube.label(method))] = Line2D([], [], **look)
        printed = find_published(cube.paper_name, _SWEPT, metric)
        if old and printed:
            line = axes.axhline(float(printed.mean), color=GREY, linestyle=":")
            legend["Published, tuned settings"] = line
        axes.set_ylabel(wrapped(metric_label(metric), 24))
        _widen(axes, 2.5 * one_point(metric))
    legend_below(figure, legend)
    return figure

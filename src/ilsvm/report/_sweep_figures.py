"""Figures of sweeps and learning curves."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ilsvm._util.files import Json

from ._cubes import Cube, Sweep, heading
from ._score_tables import sweep_label, sweep_metrics, sweep_notes
from .render import Plot
from .render.figures import COLOURS, MARKERS, legend_below, log_x, panels, short, wrapped


def sweep_caption(title: str, members: list[tuple[Cube, Sweep]]) -> str:
    statuses = [sweep.data["status"].values for _, sweep in members]
    sentences = [title, *sweep_notes(members)]
    if any(((status == "ok").sum(axis=(2, 3)) > 1).any() for status in statuses):
        sentences.append("Bars are one standard deviation over runs.")
    if any((status == "failed").any() for status in statuses):
        sentences.append("A cross on the axis marks a failed point.")
    return " ".join(sentences)


def draw_curve(
    axes: Axes, sweep: Sweep, method: str, metric: str, x: np.ndarray, look: Json
) -> None:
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


def sweep_axis(axes: Axes, sweep: Sweep, scale: str, label: str) -> np.ndarray:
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


def sweep_plot(name: str, members: list[tuple[Cube, Sweep]], featured: bool) -> Plot:
    sweep = members[0][1]
    subject = {
        "train_fraction": "Learning curves",
        "truncation": "Score against the feature budget (the truncation)",
    }.get(sweep.setting or "", f"Sweep: {sweep_label(sweep)}")
    caption = sweep_caption(f"{subject}.", members)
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
        x = sweep_axis(axes, sweep, sweep.info["scale"], sweep_label(sweep))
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
            draw_curve(axes, sweep, method, metric, x + dodge, look)
            legend[short(cube.label(method))] = Line2D([], [], **look)
        if metric == "fit_seconds":
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        axes.set_title(short(cube.title, 34))
        axes.set_ylabel(wrapped(heading(metric, cube), 30))
    legend_below(figure, legend)
    return figure

"""Sweeps and learning curves, as tables and figures."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ilsvm._util.files import Json
from ilsvm.study.plan import layout

from ._cells import difference_cell, listed, method_cell, runs_cell
from ._cubes import COSTS, Cube, Sweep, heading
from ._study import Study
from .render.document import Block, Plot, Row, Table
from .render.figures import legend_below, log_x, look, panels, short, wrapped

Members = list[tuple[Cube, Sweep]]
_LABELS = {"alpha": "α", "train_fraction": "Fraction of the training rows"}
# What else a setting is known to move.
_COST_OF = {
    "train_fraction": "fit_seconds",
    "truncation": "active_features",
    "noise_variance": "active_features",
}


def sweep_blocks(study: Study) -> list[Block]:
    by_name: dict[str, Members] = {}
    for cube in study.measured:
        for sweep in (sweep for sweep in cube.sweeps if sweep.active):
            by_name.setdefault(sweep.name, []).append((cube, sweep))
    blocks: list[Block] = []
    for name, members in sorted(by_name.items()):
        caption = sweep_caption(f"Sweep {name}: {sweep_label(members[0][1])}.", members)
        blocks.append(Plot(f"sweep-{name}", caption, partial(_draw, members), minor=True))
        if len({tuple(sweep.points) for _, sweep in members}) == 1:
            blocks.append(_table(name, members))
        else:
            blocks += [_table(f"{name}-{cube.name}", [(cube, sweep)]) for cube, sweep in members]
    return blocks


def sweep_label(sweep: Sweep) -> str:
    label: str = sweep.info["label"] or sweep.name
    return _LABELS.get(label, label)


def sweep_caption(title: str, members: Members) -> str:
    statuses = [sweep.arrays["status"] for _, sweep in members]
    sentences = {
        title: True,
        "All other settings stay as chosen for each split.": True,
        "Scores are cross-validated.": any(s.info["score_on"] == "cv" for _, s in members),
        "Bars are one standard deviation over runs.": any(
            ((status == "ok").sum(axis=(2, 3)) > 1).any() for status in statuses
        ),
        "A cross on the axis marks a failed point.": any((s == "failed").any() for s in statuses),
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _metrics(cube: Cube, sweep: Sweep) -> list[str]:
    """The tuning metric; for labels macro F1, which shows the rare ones; and any cost."""
    rare = "f1_macro" if cube.kind == "labels" else None
    wanted = [cube.select_by, rare, _COST_OF.get(sweep.setting)]
    return [metric for metric in dict.fromkeys(wanted) if metric and metric in sweep.metrics]


def _pairs(cube: Cube, sweep: Sweep) -> list[tuple[str, str]]:
    """Each method whose features see the labels, with a twin whose features do not."""
    pairs = []
    for method in (method for method in sweep.active if cube[method].is_decoupled):
        joint = cube[method].definition.get("counterpart") or cube.base(method)
        if joint and joint in sweep.active and not cube[joint].is_decoupled:
            pairs.append((joint, method))
    pairs += [pair for pair in layout()["supervised_pairs"].items() if {*pair} <= {*sweep.active}]
    return list(dict.fromkeys(pairs))


def _table(name: str, members: Members) -> Table:
    rows: list[Row] = []
    for cube, sweep in members:
        for metric in _metrics(cube, sweep):
            group: Row = {"Dataset and metric": f"{cube.title}: {heading(metric, cube)}"}
            for method in sweep.active:
                cells = {p: runs_cell(sweep.runs(method, p, metric), metric) for p in sweep.points}
                rows.append(group | {"Method": method_cell(cube, method)} | cells)
            for pair in _pairs(cube, sweep) if metric not in COSTS else []:
                rows.append(group | {"Method": " minus ".join(cube[m].label for m in pair)})
                for point in sweep.points:
                    first, second = (sweep.runs(method, point, metric) for method in pair)
                    gain = cube.difference([first], [second], sweep)
                    rows[-1][point] = difference_cell(gain, metric, cube.direction(metric))
    first_sweep, titles = members[0][1], listed([cube.title for cube, _ in members])
    title = f"Sweep {first_sweep.name} on {titles}, by {sweep_label(first_sweep)}"
    return Table(f"sweep-{name}", title, rows, [], 2, grouped=True, folded=True)


def draw_curve(
    axes: Axes, sweep: Sweep, method: str, metric: str, x: np.ndarray, how: Json
) -> None:
    order = np.argsort(x, kind="stable")
    runs = [sweep.runs(method, sweep.points[i], metric) for i in order]
    how = how if sweep.numeric else how | {"linestyle": "none"}
    means, errors = [at.mean for at in runs], np.nan_to_num([at.sd for at in runs])
    axes.errorbar(x[order], means, errors, elinewidth=0.8, capsize=2, **how)
    if failed := [at_x for at_x, at in zip(x[order], runs, strict=True) if at.broken]:
        on_axis: Json = {"transform": axes.get_xaxis_transform(), "clip_on": False}
        axes.plot(failed, [0] * len(failed), "x", color=how["color"], ms=7, **on_axis)


def sweep_axis(axes: Axes, sweep: Sweep, scale: str) -> np.ndarray:
    """Set up the axis, and return where each point lies on it."""
    x, label = sweep.values, sweep_label(sweep)
    if not sweep.numeric:
        x = np.arange(len(sweep.points), dtype=float)
        axes.set_xticks(x, [wrapped(point, 12) for point in sweep.points])
        axes.set_xlim(-0.5, len(x) - 0.5)
    elif scale == "sqrt" and (x >= 0).all():
        x, label = np.sqrt(x), label if label.startswith("√") else f"√{label}"
    elif scale == "log" and (x > 0).all():
        log_x(axes, x if len(x) <= 4 else None)
    axes.set_xlabel(short(label))
    return x


def _draw(members: Members) -> Figure:
    shown = [(cube, sweep, metric) for cube, sweep in members for metric in _metrics(cube, sweep)]
    figure, all_axes = panels(len(shown))
    hues: dict[str, int] = {}
    legend: dict[str, Line2D] = {}
    for axes, (cube, sweep, metric) in zip(all_axes, shown, strict=True):
        x = sweep_axis(axes, sweep, sweep.info["scale"])
        for index, method in enumerate(sweep.active):
            how = look(hues.setdefault(method, len(hues)))
            if cube[method].is_decoupled:
                how |= {"linestyle": "--", "markerfacecolor": "white"}
            dodge = 0 if sweep.numeric else 0.4 * ((index + 0.5) / len(sweep.active) - 0.5)
            draw_curve(axes, sweep, method, metric, x + dodge, how)
            legend[short(method_cell(cube, method).shown)] = Line2D([], [], **how)
        if metric in COSTS:
            axes.set_ylim(0, 1.05 * axes.get_ylim()[1])
        axes.set(title=short(cube.title, 34), ylabel=wrapped(heading(metric, cube), 30))
    legend_below(figure, legend)
    return figure

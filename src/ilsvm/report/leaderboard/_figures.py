"""The edge over the best rival against time and by dataset, and the critical-difference diagram."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, MaxNLocator

from ilsvm._util.files import Json
from ilsvm.study.plan import layout

from .._stats import LEVEL, RankTests
from ..render.document import Plot
from ..render.figures import COLOURS, GREY, legend_below, log_x, look, short
from ._board import Board

# One poor method must not squeeze the others together, so worse values stand at the edge.
_WORST_RATIO, _WORST_LEAD = 1.5, -0.1


def _label(board: Board) -> str:
    return "Loss ÷ the best rival's loss" if board.by_loss else "Lead over the best rival"


def _clipped(board: Board, edges: pd.Series | list[float]) -> np.ndarray:
    edges = np.asarray(edges, dtype=float)
    return np.exp(edges).clip(max=_WORST_RATIO) if board.by_loss else edges.clip(_WORST_LEAD)


def _at_the_edge(board: Board) -> str:
    return (
        f"Values worse than {_WORST_RATIO if board.by_loss else _WORST_LEAD} stand at that value."
    )


def _look(board: Board, method: str) -> Json:
    """The subject alone has the first colour, and a filled mark."""
    if method == board.subject:
        return look(0) | {"linestyle": "none", "markersize": 7, "zorder": 3}
    index = board.methods.index(method) + (board.subject not in board.methods)
    colour = COLOURS[1 + (index - 1) % (len(COLOURS) - 1)]
    return look(index) | {"color": colour, "linestyle": "none", "mfc": "none", "markersize": 6}


def _legend(figure: Figure, board: Board, methods: list[str]) -> None:
    entries: dict[str, Artist] = {
        short(board.name(m).shown, 26): Line2D([], [], **_look(board, m)) for m in methods
    }
    legend_below(figure, entries)


def time_plot(name: str, board: Board) -> Plot | None:
    timed = board.rows.groupby("method").seconds.count()
    if (timed > 0).sum() < 2:
        return None
    yardstick = max(timed.index, key=lambda m: (timed[m], m == layout()["yardstick"]))
    caption = (
        "Each method against the best rival, and its CPU time for tuning and fit, as means over "
        "the datasets that it ran on. A method is left out if most of its times are from another "
        f"machine. {_at_the_edge(board)}"
    )
    return Plot(name, caption, partial(_draw_time, board, yardstick))


def _draw_time(board: Board, yardstick: str) -> Figure:
    groups = board.groups("half")
    figure = Figure((max(5.6, 2.5 * len(groups)), 4.0), layout="constrained")
    panels = figure.subplots(1, len(groups), sharex=True, sharey=True, squeeze=False)[0]
    drawn = set()
    for axes, (title, rows) in zip(panels, groups.items(), strict=True):
        # Times are paired by dataset, so that a method for small ones gains nothing.
        seconds = rows.pivot(index="dataset", columns="method", values="seconds")
        ratios = seconds.div(seconds.get(yardstick, np.nan), axis=0)
        is_timed = 2 * ratios.count() >= rows.groupby("method").edge.count()
        times = np.exp(np.log(ratios.loc[:, is_timed]).mean()).dropna()
        for method, edge in rows.groupby("method").edge.mean()[times.index].items():
            axes.plot(times[method], _clipped(board, [edge])[0], **_look(board, method), gid=method)
            drawn.add(method)
        log_x(axes)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
        axes.axhline(board.shown(0), color=GREY, linewidth=0.8, linestyle="--")
        axes.set_title(f"{title} ({len(seconds)})".replace(", ", ",\n"), size=9)
    panels[0].set_ylabel(_label(board) + " (lower is better)" * board.by_loss)
    for axes in panels:
        axes.set_xlabel(f"Time ÷ that of {short(board.name(yardstick).text, 20)}")
    _legend(figure, board, [method for method in board.methods if method in drawn])
    return figure


def edge_plot(name: str, board: Board) -> Plot:
    caption = "Each method against the subject's best rival, which is named on the right. "
    caption += "The line is the subject's 95% interval. " * (board.subject in board.methods)
    return Plot(name, caption + _at_the_edge(board), partial(_draw_edges, board))


def _draw_edges(board: Board) -> Figure:
    groups = board.groups("half")
    heights = [rows.dataset.nunique() + 0.4 for rows in groups.values()]
    figure = Figure((7.6, 0.19 * sum(heights) + 0.35 * len(heights) + 1.2), layout="constrained")
    grid = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for axes, (title, rows) in zip(grid, groups.items(), strict=True):
        edges = rows.pivot(index="dataset", columns="method", values="edge")
        if board.subject in edges:
            edges = edges.sort_values(board.subject, ascending=board.by_loss)
        places = {dataset: y for y, dataset in enumerate(edges.index)}
        for method in edges:
            axes.plot(_clipped(board, edges[method]), places.values(), **_look(board, method))
        for dataset, edge in board.of_subject(rows).items():
            ends = _clipped(board, [edge.low, edge.high])
            axes.plot(ends, [places[dataset]] * 2, color=COLOURS[0], zorder=3)
        axes.axvline(board.shown(0), color="black", linewidth=0.8, zorder=1)
        axes.set_yticks(range(len(places)), [short(board.cubes[d].title, 26) for d in places])
        rivals = rows.groupby("dataset").rival.first()[edges.index].fillna("")
        names = [short(board.cubes[name][rival].label, 24) for name, rival in rivals.items()]
        right = axes.secondary_yaxis("right")
        right.set_yticks(range(len(places)), names, color=GREY)
        for side in (axes, right):
            side.tick_params(axis="y", length=0)
            side.spines[["left", "right"]].set_visible(False)
        axes.set_ylim(len(places) - 0.3, -0.7)
        axes.set_title(title, size=9, weight="bold")
    grid[-1].set_xlabel(_label(board))
    _legend(figure, board, board.methods)
    return figure


def difference_diagram(board: Board, ranks: pd.Series, tests: RankTests) -> Plot:
    caption = (
        "Critical-difference diagram. The dots on a bar are methods that the corrected pairwise "
        f"tests do not tell apart at the {1 - LEVEL:.0%} level."
    )
    return Plot("critical-difference", caption, partial(_draw_diagram, board, ranks, tests))


def _draw_diagram(board: Board, ranks: pd.Series, tests: RankTests) -> Figure:
    from scikit_posthocs import critical_difference_diagram

    # No pair may be called different unless Friedman's test finds a difference first.
    p = pd.DataFrame(np.maximum(tests.corrected, tests.p), ranks.index, ranks.index)
    figure = Figure((7.4, 0.9 + 0.17 * len(ranks)), layout="constrained")
    axes = figure.add_subplot()
    drawn = critical_difference_diagram(
        ranks,
        p,
        alpha=1 - LEVEL,
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={m: COLOURS[0 if m == board.subject else -1] for m in ranks.index},
        elbow_props={"linewidth": 0.8},
        crossbar_props={"linewidth": 3, "marker": "o", "markersize": 4},
        text_h_margin=0.3,
    )
    # Two methods may share a label, so the diagram is drawn by name.
    for text in drawn["labels"]:
        method = text.get_text()
        text.set_text(f" {short(board.name(method).shown, 26)}, {ranks[method]:.2f} ")
    axes.grid(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_title("Mean rank", loc="center")
    return figure

"""The leaderboard's picture, the critical-difference diagram, and rank against time."""

from functools import partial

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from .._cells import counted, number
from .._comparisons import rivals
from .._score_figures import draw_against_time, family_look
from .._stats import LEVEL, RankTests
from ..render import Plot
from ..render.figures import COLOURS, GREY, legend_below, short
from ._standings import POINT, Leaderboard, Standings

_SHADES = LinearSegmentedColormap.from_list("ranks", ["#14538a", "#9cc7e4", "#e3eef7", "#f8f9fa"])


def board_plot(board: Leaderboard) -> Plot | None:
    groups = [group for group in (*board.suites, *board.jobs) if group.ranks]
    caption = "Mean ranks."
    if groups:
        caption += (
            " Each column ranks the methods that ran on all its datasets, counted in brackets."
        )
    drawn = partial(_draw_board, board, groups)
    return Plot("leaderboard", caption, drawn) if board.overall.ranks or groups else None


def _draw_board(board: Leaderboard, groups: list[Standings]) -> Figure:
    overall = board.overall
    methods = [m for m in overall.methods if any(m in g.ranks for g in (overall, *groups))]
    widths = [3.0, *[0.74 * len(groups)] * bool(groups)]
    figure = Figure((1.5 + sum(widths), 0.25 * len(methods) + 1.05), layout="constrained")
    bars, *grid = figure.subplots(1, len(widths), squeeze=False, width_ratios=widths, sharey=True)[
        0
    ]
    legend = {}
    for y, method in enumerate(methods):
        family, colour, _ = family_look(overall.cubes[method], method)
        if rank := overall.ranks.get(method):
            colour = "#a3abb3" if colour == COLOURS[6] else colour
            bars.bar_label(bars.barh(y, rank, 0.66, color=colour), fmt="%.2f", padding=3)
            legend[family] = Patch(color=colour)
        else:
            ran = f" ran on {len(overall.of(method))} of {len(overall.results)}"
            bars.text(0, y, ran, va="center", color=GREY, style="italic")
    bars.set_yticks(range(len(methods)), [short(overall.label(m), 26) for m in methods], size=9.5)
    bars.set(
        ylim=(len(methods) - 0.5, -0.5), xlim=(0, 1.16 * max(overall.ranks.values(), default=1))
    )
    bars.set_xticks([])
    rows = "Scored on test rows" if board.study.info["score_on"] == "test" else "Cross-validated"
    title = f"Mean rank on {counted(len(overall.results), 'dataset')}"
    bars.set_title(title, weight="bold", y=1, pad=18)
    bars.annotate(
        f"{rows}; 1 is the best", (0, 1), (0, 5), "axes fraction", "offset points", color=GREY
    )
    if groups:
        _draw_grid(grid[0], methods, groups, sum(group in board.suites for group in groups))
    for axes in (bars, *grid):
        axes.grid(False)
        axes.tick_params(length=0)
        axes.spines[:].set_visible(False)
    if len(legend) > 1:
        legend_below(figure, legend)
    return figure


def _draw_grid(axes: Axes, methods: list[str], groups: list[Standings], suites: int) -> None:
    """A cell's shade is its place between first and last, since columns differ in length."""
    places = [x + 0.2 * (0 < suites <= x) for x in range(len(groups))]
    for x, group in zip(places, groups, strict=True):
        for method, rank in group.ranks.items():
            y, place = methods.index(method), (rank - 1) / (len(group.ranks) - 1)
            axes.barh(y, 0.95, 0.9, x - 0.475, color=_SHADES(place))
            ink = "white" if place < 0.17 else "black"
            weight = "bold" if rank == min(group.ranks.values()) else "normal"
            axes.text(
                x, y, f"{rank:.1f}", ha="center", va="center_baseline", color=ink, weight=weight
            )
    titles = ["\n".join([*group.title.split(), f"({len(group.results)})"]) for group in groups]
    axes.set_xticks(places, titles, size=7.5)
    axes.set_xlim(-0.5, places[-1] + 0.5)
    axes.xaxis.tick_top()


def difference_diagram(standings: Standings, tests: RankTests) -> Plot:
    caption = (
        "Critical-difference diagram. The dots on a bar are methods that the corrected pairwise "
        f"tests do not tell apart at the {1 - LEVEL:.0%} level."
    )
    return Plot("critical-difference", caption, partial(_draw_diagram, standings, tests))


def _draw_diagram(standings: Standings, tests: RankTests) -> Figure:
    from scikit_posthocs import critical_difference_diagram

    methods = list(standings.ranks)
    # No pair may be called different unless Friedman's test finds a difference first.
    p = pd.DataFrame(np.maximum(tests.corrected, tests.p), methods, methods)
    figure = Figure((7.4, 0.9 + 0.17 * len(methods)), layout="constrained")
    axes = figure.add_subplot()
    drawn = critical_difference_diagram(
        standings.ranks,
        p,
        alpha=1 - LEVEL,
        ax=axes,
        label_fmt_left="{label}",
        label_fmt_right="{label}",
        color_palette={m: family_look(standings.cubes[m], m)[1] for m in methods},
        elbow_props={"linewidth": 0.8},
        crossbar_props={"linewidth": 3, "marker": "o", "markersize": 4},
        text_h_margin=0.3,
    )
    # Two methods may share a label, so the diagram is drawn by name.
    for text in drawn["labels"]:
        method = text.get_text()
        text.set_text(f" {short(standings.label(method), 26)}, {standings.ranks[method]:.2f} ")
    axes.grid(False)
    axes.spines["top"].set_visible(True)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_title("Mean rank", loc="center")
    return figure


def rank_time_plot(standings: Standings) -> Plot | None:
    methods = [method for method in standings.ranks if np.isfinite(standings.seconds(method))]
    caption = (
        "Mean rank against the CPU time of tuning and fit, as a geometric mean over the datasets. "
        "The upper left is best."
    )
    drawn = partial(_draw_rank_time, standings, methods[::-1])
    return Plot("rank-time", caption, drawn) if len(methods) > 1 else None


def _draw_rank_time(standings: Standings, methods: list[str]) -> Figure:
    points = [(standings.cubes[m], m, standings.seconds(m), standings.ranks[m]) for m in methods]
    figure, axes = draw_against_time(points)
    axes.set(xlabel="Total time (s)", ylabel="Mean rank", ylim=(len(standings.ranks) + 0.3, 0.7))
    axes.yaxis.set_major_locator(MaxNLocator(integer=True))
    return figure


def lead_plot(standings: Standings, chosen: str) -> Plot | None:
    caption = (
        f"The lead of {standings.label(chosen)} over the best rival of each dataset, which is "
        "named. The band is ±0.01."
    )
    drawn = partial(_draw_leads, standings, chosen)
    return Plot("lead", caption, drawn) if standings.leads(chosen).size else None


def _draw_leads(standings: Standings, chosen: str) -> Figure:
    results = [result for result in standings.results if np.isfinite(result.lead(chosen))]
    results.sort(key=lambda result: -result.lead(chosen))
    leads = np.array([result.lead(chosen) for result in results])
    figure = Figure((6.6, 0.17 * len(results) + 0.7), layout="constrained")
    axes = figure.add_subplot()
    axes.axvspan(-POINT, POINT, color="#ededed", zorder=0)
    axes.axvline(0, color="black", linewidth=0.8)
    colours = [COLOURS[0] if lead >= 0 else COLOURS[1] for lead in leads]
    bars = axes.barh(range(len(leads)), leads, 0.7, color=colours)
    texts = [
        "failed" if chosen in result.failed else number(lead, 3, signed=True)
        for result, lead in zip(results, leads, strict=True)
    ]
    axes.bar_label(bars, texts, padding=2, size=7.5)
    axes.use_sticky_edges = False
    axes.margins(x=0.14)
    axes.set_yticks(range(len(leads)), [short(result.cube.title, 26) for result in results])
    cubes = [result.cube for result in results]
    names = [c.label(c.best(rivals(c, chosen), c.main_metric) or "") for c in cubes]
    right = axes.secondary_yaxis("right")
    right.set_yticks(range(len(leads)), [short(name, 24) for name in names], color=GREY)
    for side in (axes, right):
        side.tick_params(axis="y", length=0)
        side.spines[["left", "right"]].set_visible(False)
    axes.grid(axis="y", visible=False)
    axes.set(ylim=(len(leads) - 0.4, -0.6), xlabel="Lead over the best rival")
    return figure

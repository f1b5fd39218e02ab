"""Loss against time, and each dataset's loss as a ratio to the best rival's."""

from functools import partial

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from matplotlib.ticker import FixedLocator, FuncFormatter, MaxNLocator, NullLocator
from matplotlib.transforms import Bbox

from ilsvm._util.files import Json

from .._cells import counted
from .._config import layout
from ..render import Plot
from ..render.figures import COLOURS, GREY, MARKERS, legend_below, log_x, short
from ._losses import LossBoard, LossGroup

# One poor method must not squeeze the others together, so larger ratios stand at the edge.
_WORST_MEAN_SHOWN = 1.3
_WORST_SHOWN = 1.5
# Where a name may stand, in points from its mark, best first.
_PLACES = [(7, 0), (-7, 0), (0, 11), (0, -11)]
_PLACES += [(side, lift) for lift in (9, -9, 20, -20, 30, -30) for side in (7, -7, 0)]
_ALIGNED = {7: "left", -7: "right", 0: "center"}


def _look(board: LossBoard, method: str) -> tuple[str, str]:
    """The first colour and marker are the subject's alone."""
    index = board.methods.index(method) + (board.subject not in board.methods)
    return (COLOURS[1 + (index - 1) % 6] if index else COLOURS[0]), MARKERS[index % len(MARKERS)]


def loss_time_plot(board: LossBoard) -> Plot | None:
    timed = {
        method: sum(np.isfinite(losses.cube.seconds(method)) for losses in board.whole.members)
        for method in board.methods
    }
    if sum(map(bool, timed.values())) < 2:
        return None
    yardstick = max(timed, key=lambda method: (timed[method], method == layout()["yardstick"]))
    caption = (
        "Loss against the CPU time of tuning and fit, as geometric means of ratios over the "
        "datasets. The lower left is best. A hollow mark is a method that ran on only some of them."
    )
    return Plot("loss-time", caption, partial(_draw_loss_time, board, yardstick))


def _draw_loss_time(board: LossBoard, yardstick: str) -> Figure:
    figure = Figure((max(5.6, 3.5 * len(board.panels)), 4.0), layout="constrained")
    panels = figure.subplots(1, len(board.panels), sharex=True, sharey=True, squeeze=False)[0]
    points = [
        {
            method: (time, group.ratio(method))
            for method in board.methods
            if np.isfinite(time := group.time_ratio(method, yardstick)) and group.of(method)
        }
        for group in board.panels
    ]
    times, ratios = np.array([point for panel in points for point in panel.values()]).T.tolist()
    low, high = min(*ratios, 1), max([1.02, *(r for r in ratios if r <= _WORST_MEAN_SHOWN)])
    top = min(max(high, *ratios), high + 0.15 * (high - low))
    for axes, group in zip(panels, board.panels, strict=True):
        log_x(axes)
        axes.xaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}×"))
        axes.set(xlim=(min(times) / 3, max(times) * 3))
        axes.set_ylim(low - 0.1 * (top - low), top + 0.08 * (top - low))
        axes.yaxis.set_major_locator(MaxNLocator(7, steps=[1, 2, 5, 10]))
        axes.axhline(1, color=GREY, linewidth=0.8, linestyle=(0, (4, 3)))
        axes.set_title(group.title.capitalize(), weight="bold", pad=16, size=9.5)
        count = counted(len(group.members), "dataset")
        axes.annotate(count, (0, 1), (0, 4), "axes fraction", "offset points", color=GREY)
    panels[0].set_ylabel("Loss ÷ the best rival's loss (lower is better)")
    figure.supxlabel(f"CPU time ÷ the time of {short(board.label(yardstick))}", size=9)
    figure.draw_without_rendering()
    for axes, group, panel in zip(panels, board.panels, points, strict=True):
        _draw_points(axes, board, group, panel, top)
    return figure


def _draw_points(
    axes: Axes,
    board: LossBoard,
    group: LossGroup,
    points: dict[str, tuple[float, float]],
    top: float,
) -> None:
    taken, names, halo = [], [], [withStroke(linewidth=3, foreground="white")]
    for method, (time, ratio) in points.items():
        colour, ran, place = _look(board, method)[0], len(group.of(method)), (time, min(ratio, top))
        is_whole, is_subject = ran == len(group.members), method == board.subject
        look: Json = {"color": colour, "mfc": colour if is_whole else "white", "mew": 1.3}
        [mark] = axes.plot(*place, "^" if ratio > top else "o", ms=9 if is_subject else 6, **look)
        taken.append(mark.get_window_extent())
        text = short(board.label(method), 26) + f", {ratio:.2f}" * (ratio > top)
        text += f" (on {ran})" * (not is_whole)
        weight = "bold" if is_subject else "normal"
        name = axes.annotate(text, place, (0, 0), textcoords="offset points", in_layout=False)
        name.set(color=colour, weight=weight, va="center", size=8.5, path_effects=halo)
        names.append(name)
    for name in names:
        boxes = {}
        for place in _PLACES:
            name.set(position=place, ha=_ALIGNED[place[0]])
            boxes[place] = name.get_window_extent()
        # The nearest place that covers the least, and sticks out the least.
        best = min(
            boxes,
            key=lambda place: round(
                sum(_overlap(boxes[place], box) for box in taken)
                + _overlap(boxes[place], boxes[place])
                - _overlap(boxes[place], axes.bbox)
            ),
        )
        name.set(position=best, ha=_ALIGNED[best[0]])
        taken.append(boxes[best])


def _overlap(first: Bbox, second: Bbox) -> float:
    shared = Bbox.intersection(first, second)
    return 0 if shared is None else shared.width * shared.height


def ratio_plot(board: LossBoard) -> Plot:
    caption = "Each method's loss as a ratio to the best rival's, which is named."
    if board.subject in board.methods:
        caption += f" The line is the 95% interval of {board.label(board.subject or '')}."
    caption += f" Ratios above {_WORST_SHOWN:g} stand at the edge."
    return Plot("loss-ratios", caption, partial(_draw_ratios, board))


def _draw_ratios(board: LossBoard) -> Figure:
    heights = [len(group.members) + 0.4 for group in board.groups]
    figure = Figure((7.6, 0.19 * sum(heights) + 0.35 * len(heights) + 1.0), layout="constrained")
    grid = figure.subplots(len(heights), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    legend: dict[str, Artist] = {}
    for axes, group in zip(grid, board.groups, strict=True):
        members = sorted(
            group.members, key=lambda one: one.of_subject.mean if one.of_subject else 9
        )
        for method in board.methods:
            colour, marker = _look(board, method)
            ratios = np.minimum([losses.ratio(method) for losses in members], _WORST_SHOWN)
            look: Json = {"ms": 5.5, "zorder": 3} if method == board.subject else {"mfc": "none"}
            marks = axes.plot(ratios, range(len(members)), marker, color=colour, **look)
            legend[short(board.label(method), 26)] = marks[0]
        for y, losses in enumerate(members):
            if ratio := losses.of_subject:
                ends = np.minimum([ratio.low, ratio.high], _WORST_SHOWN)
                axes.plot(ends, [y, y], color=COLOURS[0], zorder=3)
        axes.axvline(1, color="black", linewidth=0.8, zorder=1)
        axes.set_yticks(range(len(members)), [short(losses.cube.title, 26) for losses in members])
        right = axes.secondary_yaxis("right")
        names = [short(board.label(losses.rival), 24) for losses in members]
        right.set_yticks(range(len(members)), names, color=GREY)
        for side in (axes, right):
            side.tick_params(axis="y", length=0)
            side.spines[["left", "right"]].set_visible(False)
        axes.set(ylim=(len(members) - 0.3, -0.7), xscale="log")
        axes.set_title(group.title, size=9, weight="bold")
    _mark_ratios(grid[-1].xaxis, *grid[-1].get_xlim())
    grid[-1].set_xlabel("Loss ÷ the best rival's loss (lower is better)")
    legend_below(figure, legend)
    return figure


def _mark_ratios(axis: Axis, low: float, high: float) -> None:
    ticks = MaxNLocator(9, steps=[1, 2, 5, 10]).tick_values(low, high)
    axis.set_major_locator(FixedLocator([tick for tick in ticks if tick > 0]))
    axis.set_minor_locator(NullLocator())
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))

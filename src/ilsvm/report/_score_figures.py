"""Figures that compare methods: differences, score against time, and task by task."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from ._comparisons import contenders, rivals
from ._config import metric_phrase, one_point
from ._cubes import Cube, Study, heading
from ._score_tables import task_metric_label
from ._stats import Difference
from .render import SEEDS_MARK, Plot
from .render.figures import COLOURS, GREY, MARKERS, legend_below, log_x, short, wrapped

_FAMILIES = {
    "new": ("This project's models", COLOURS[0], MARKERS[0]),
    "ours": ("The paper's models", COLOURS[1], MARKERS[1]),
    "2011": ("The paper's protocol", COLOURS[4], MARKERS[5]),
    "paper": ("The paper's baselines", COLOURS[2], MARKERS[2]),
    "peer": ("Today's peers", COLOURS[6], MARKERS[3]),
    "user": ("Your methods", COLOURS[3], MARKERS[4]),
}
_NAMED_TASKS = 30
_MOST_PANELS = 12

Lines = list[tuple[str, Difference]]


def difference_plots(study: Study, variants: bool) -> list[Plot]:
    """On the main metric: each contender minus its best rival, or each variant minus its base."""
    blocks: list[tuple[Cube, Lines]] = []
    for cube in study.measured:
        metric, lines = cube.main_metric, []
        for method in cube.active if variants else contenders(cube):
            other = cube.base(method) if variants else cube.best(rivals(cube, method), metric)
            if other and isinstance(delta := cube.versus(method, other, metric), Difference):
                label = f"{short(cube.label(method), 44)} − {short(cube.label(other), 28)}"
                lines.append((label + f" {SEEDS_MARK}" * (delta.basis == "seeds"), delta))
        if lines:
            blocks.append((cube, lines))
    subject = (
        "Each variant minus the method it extends"
        if variants
        else "Differences from the best rival"
    )
    bases = {delta.basis for _, lines in blocks for _, delta in lines}
    caption = f"{subject}, on each dataset's main metric."
    if bases - {"one run"}:
        caption += " Lines are paired 95% intervals; those of filled points exclude zero."
    if "seeds" in bases:
        caption += f" {SEEDS_MARK} marks an interval over seeds on one split."
    if "one run" in bases:
        caption += " A difference that rests on one run has no interval."
    name = "variants" if variants else "differences"
    pages = [blocks[i : i + _MOST_PANELS] for i in range(0, len(blocks), _MOST_PANELS)]
    return [
        Plot(name + f"-{i + 1}" * (i > 0), caption, partial(_draw_differences, page))
        for i, page in enumerate(pages)
    ]


def _draw_differences(blocks: list[tuple[Cube, Lines]]) -> Figure:
    heights = [0.2 * len(lines) + 0.1 for _, lines in blocks]
    width = 5.0 + 0.07 * max(len(label) for _, lines in blocks for label, _ in lines)
    figure = Figure((width, sum(heights) + 0.62 * len(blocks)), layout="constrained")
    grid = figure.subplots(len(blocks), squeeze=False, height_ratios=heights)
    for axes, (cube, lines) in zip(grid[:, 0], blocks, strict=True):
        direction = cube.direction(cube.main_metric)
        for y, (_, delta) in enumerate(lines):
            colour = {1: COLOURS[0], -1: COLOURS[1], 0: GREY}[delta.sign() * direction]
            axes.plot([delta.low, delta.high], [y, y], color=colour)
            axes.plot(
                delta.mean, y, "o", ms=5, color=colour, mfc=colour if delta.sign() else "white"
            )
        axes.axvline(0, color="black", linewidth=0.8)
        reach = max(map(abs, axes.get_xlim()))
        if direction > 0:
            # A trifle must not fill the axis. Errors have no natural scale to hold them to.
            reach = max(reach, 2 * one_point(cube.main_metric))
        axes.set(xlim=(-reach, reach), ylim=(len(lines) - 0.4, -0.6))
        axes.xaxis.set_major_locator(MaxNLocator(6, symmetric=True))
        axes.set_yticks(range(len(lines)), [label for label, _ in lines])
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.set_title(f"{short(cube.title, 28)}: {short(metric_phrase(cube.main_metric), 32)}")
    return figure


def time_plot(cube: Cube) -> Plot | None:
    methods = [m for m in cube.active if cube.runs(m, cube.select_by).whole]
    methods = [m for m in methods if np.isfinite(cube.seconds(m, "fit_seconds"))]
    caption = f"{cube.title}: score against the CPU time of one final fit, tuning excluded."
    learners = [method for method in methods if not cube.is_constant(method)]
    if 2 <= len(learners) < len(methods):
        methods = learners
        caption += " The constant predictor is left out, to spread the others."
    if len(methods) < 2:
        return None
    return Plot(f"time-{cube.name}", caption, partial(_draw_time, cube, methods), featured=False)


def _draw_time(cube: Cube, methods: list[str]) -> Figure:
    metric = cube.select_by
    points = [
        (cube, m, cube.runs(m, "fit_seconds").mean, cube.runs(m, metric).mean) for m in methods
    ]
    figure, axes = draw_against_time(sorted(points, key=lambda point: point[-1]))
    axes.set(xlabel="Fit time (s)", ylabel=wrapped(heading(metric, cube)))
    axes.set_title(short(cube.title))
    return figure


def family_look(cube: Cube, method: str) -> tuple[str, str, str]:
    """The name, colour and marker of the method's family."""
    family = "2011" if cube.follows_2011(method) else cube.family(method)
    return _FAMILIES.get("new" if cube.is_new(method) else family, _FAMILIES["user"])


def draw_against_time(points: list[tuple[Cube, str, float, float]]) -> tuple[Figure, Axes]:
    """Each point is a cube, a method, its seconds and its height, from the bottom up."""
    figure = Figure((5.6, max(3.0, 0.17 * len(points) + 1.2)), layout="constrained")
    axes = figure.add_subplot()
    powers = np.log10([max(seconds, 1e-3) for _, _, seconds, _ in points])
    log_x(axes)
    axes.set_xlim(10 ** np.floor(min(powers) - 0.05), 10 ** np.ceil(max(powers) + 0.05))
    legend = {}
    for index, ((cube, method, _, y), x) in enumerate(zip(points, 10**powers, strict=True)):
        name, colour, marker = family_look(cube, method)
        (legend[name],) = axes.plot(x, y, marker, color=colour, ms=5.5)
        height = (index + 0.5) / len(points)
        # The time tells apart two methods whose leader lines run together.
        text = f"{short(cube.label(method), 34)}, {float(f'{x:.2g}'):g} s"
        _name_at_margin(axes, text, y, x, height, colour)
    axes.grid(axis="y", visible=False)
    legend_below(figure, {name: legend[name] for name, *_ in _FAMILIES.values() if name in legend})
    return figure, axes


def _name_at_margin(axes: Axes, text: str, y: float, x: float, height: float, colour: str) -> None:
    """Names stand evenly down the margin in order of score, so that they never collide."""
    axes.plot([x, axes.get_xlim()[1]], [y, y], color=colour, linewidth=0.5, alpha=0.4)
    leader = {
        "arrowstyle": "-",
        "color": colour,
        "lw": 0.5,
        "alpha": 0.4,
        "relpos": (0, 0.5),
        "shrinkB": 0,
        "patchA": None,
    }
    axes.annotate(
        text,
        (1, y),
        (1.12, height),
        xycoords=("axes fraction", "data"),
        textcoords="axes fraction",
        va="center",
        color=colour,
        fontsize=8,
        arrowprops=leader,
    )


def task_plot(cube: Cube, metric: str) -> Plot | None:
    """Up to three contenders beside the best rival of the first."""
    whole = [method for method in cube.active if cube.runs(method, cube.select_by).whole]
    methods = [method for method in contenders(cube) if method in whole][:3] or whole[:3]
    if not methods:
        return None
    rival = cube.best([m for m in rivals(cube, methods[0]) if m not in methods], cube.select_by)
    methods += [rival] if rival else []
    caption = f"{cube.title}: each task's mean score, sorted by {cube.label(methods[-1])}."
    return Plot(f"tasks-{cube.name}", caption, partial(_draw_tasks, cube, metric, methods), False)


def _draw_tasks(cube: Cube, metric: str, methods: list[str]) -> Figure:
    tasks = range(len(cube.tasks))
    scores = np.array(
        [[cube.runs(method, metric, task).mean for task in tasks] for method in methods]
    )
    order = np.argsort(scores[-1], kind="stable")
    named = len(tasks) <= _NAMED_TASKS
    figure = Figure((5.6, 3.3), layout="constrained")
    axes = figure.add_subplot()
    handles: list[Line2D] = []
    for index, row in enumerate(scores):
        colour = COLOURS[6] if index == len(scores) - 1 > 0 else COLOURS[index]
        dodge = 0.5 * ((index + 0.5) / len(scores) - 0.5) if named else 1
        handles += axes.plot(
            np.add(tasks, dodge), row[order], MARKERS[index], color=colour, ms=4.5 if named else 2.2
        )
    if named:
        axes.set_xticks(
            tasks,
            [short(cube.tasks[i], 18) for i in order],
            rotation=40,
            ha="right",
            rotation_mode="anchor",
        )
    else:
        axes.set_xlabel("Tasks, in order of score")
    axes.set_ylabel(wrapped(task_metric_label(metric)))
    axes.set_title(short(cube.title))
    labels = [short(cube.label(method), 34) for method in methods]
    legend_below(figure, dict(zip(labels, handles, strict=True)))
    return figure

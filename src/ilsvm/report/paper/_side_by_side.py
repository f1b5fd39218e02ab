"""The paper's tables in their own shape: published, measured, and the distance between them."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from ilsvm._util.files import Json

from .._cells import mean_cell, score_cell, signed_cell
from .._config import layout, metric_label, one_point
from .._cubes import Cube, Study
from .._stats import Runs
from ..render import Block, Cell, Plot, Row, Table
from ..render.figures import COLOURS, GREY, legend_below, short, widen
from ._published import (
    Published,
    as_printed,
    find_published,
    paper_cubes,
    paper_name,
    printed_methods,
    published,
    published_cell,
    under_2011,
)

_SOURCES = (
    "Published numbers are printed in {paper}. Measured ones come from the 2011 protocol, and from "
    "our own versions of the rivals. A distance is measured minus published."
)
_ACTIVE = (
    "A feature is active if its column of ψ sums to 0.5. The journal does not define the word."
)
_LOOKS: dict[str, Json] = {
    "Published": {"color": GREY, "marker": "s", "markerfacecolor": "white", "linestyle": "none"},
    "Measured": {"color": COLOURS[0], "marker": "o", "linestyle": "none"},
}
_Pair = tuple[str, Published, Runs]


def side_by_side(study: Study) -> list[Block]:
    """Nothing, unless one of our models ran by the paper's protocol."""
    tables: list[Block] = []
    drawn: list[tuple[Cube, dict[str, list[_Pair]]]] = []
    for number, spec in layout()["tables"].items():
        cubes = paper_cubes(study, spec["datasets"])
        if not any(under_2011(name) in c.active for name in printed_methods(number) for c in cubes):
            continue
        if spec.get("learning_curve"):
            columns, rows = _learning_curve(number, spec, cubes)
        else:
            columns, rows = _scores(number, spec, cubes)
            drawn += [(cube, pairs) for cube in cubes if (pairs := _pairs(number, spec, cube))]
        notes = [_SOURCES.format(**layout()), *spec["notes"]]
        notes += ["Stand-ins say nothing about the paper's numbers."] * any(
            c.info["stand_in"] for c in cubes
        )
        notes += [_ACTIVE] * ("Active features" in columns)
        if rows:
            title = f"Table {number}, published and measured"
            tables.append(Table(f"printed{number}", title, columns, rows, notes))
    caption = "Published and measured scores. Bars are one standard deviation over runs."
    return [Plot("published-measured", caption, partial(_draw, drawn))] * bool(drawn) + tables


def _compared(printed: Published | None, runs: Runs, metric: str) -> dict[str, Cell]:
    measured = score_cell(runs, metric) if runs.whole or runs.broken else Cell()
    distance = Cell()
    if printed and runs.whole:
        distance = signed_cell(runs.mean - float(printed.mean), metric)
    return {"published": published_cell(printed), "measured": measured, "distance": distance}


def _scores(number: int, spec: Json, cubes: list[Cube]) -> tuple[list[str], list[Row]]:
    """Datasets stand side by side or one above another, as they do in the paper."""
    lines: dict[tuple[str, str], dict[str, Cell]] = {}
    for cube in cubes:
        group, prefix = ("", f"{cube.title}: ") if spec.get("wide") else (cube.title, "")
        for name, label in printed_methods(number).items():
            method, line = as_printed(cube, name), lines.setdefault((group, label), {})
            for metric in spec["metrics"]:
                runs, printed = cube.runs(method, metric), find_published(cube, name, metric)
                for source, cell in _compared(printed, runs, metric).items():
                    line[f"{prefix}{metric_label(metric)}, {source}"] = cell
            if not spec.get("wide"):
                line |= _features(cube, name)
    every = dict.fromkeys(key for line in lines.values() for key in line)
    columns = [key for key in every if any(line[key].text for line in lines.values())]
    rows = [
        Row(
            [Cell(label), *(line[key] for key in columns)],
            group,
            note=spec.get("published_note", ""),
        )
        for (group, label), line in lines.items()
    ]
    return ["Method", *columns], rows


def _features(cube: Cube, name: str) -> dict[str, Cell]:
    runs = cube.runs(as_printed(cube, name), "active_features")
    return {
        "Active features": mean_cell(runs, "active_features") if runs.whole else Cell(),
        "In the journal": Cell(layout()["active_features"].get(name, {}).get(paper_name(cube), "")),
    }


def _learning_curve(number: int, spec: Json, cubes: list[Cube]) -> tuple[list[str], list[Row]]:
    percents = sorted({entry.train_percent for entry in published() if entry.table == number})
    metric, rows = spec["metrics"][0], []
    for cube in cubes:
        for name, label in printed_methods(number).items():
            if not (sweep := cube.find_sweep(under_2011(name), {"setting": "train_fraction"})):
                continue
            points = {round(100 * v): p for v, p in zip(sweep.values, sweep.points, strict=True)}
            columns = [
                _compared(
                    find_published(cube, name, metric, percent),
                    sweep.runs(under_2011(name), points.get(percent, ""), metric),
                    metric,
                )
                for percent in percents
            ]
            group = f"{cube.title}: {metric_label(metric)}"
            rows += [
                Row([Cell(f"{label}, {source}"), *(column[source] for column in columns)], group)
                for source in columns[0]
            ]
    return ["Method", *(f"{percent}%" for percent in percents)], rows


def _pairs(number: int, spec: Json, cube: Cube) -> dict[str, list[_Pair]]:
    """By metric, the methods that have both a published and a measured score."""
    pairs: dict[str, list[_Pair]] = {}
    for metric in spec["metrics"]:
        for name, label in printed_methods(number).items():
            runs = cube.runs(as_printed(cube, name), metric)
            if (printed := find_published(cube, name, metric)) and runs.whole:
                pairs.setdefault(metric, []).append((label, printed, runs))
    return pairs


def _draw(drawn: list[tuple[Cube, dict[str, list[_Pair]]]]) -> Figure:
    """A row of panels for each dataset."""
    heights = [2.5 + max(map(len, pairs.values())) for _, pairs in drawn]
    figure = Figure((8.4, 0.23 * sum(heights) + 0.4), layout="constrained")
    grid = figure.add_gridspec(len(drawn), height_ratios=heights)
    for place, (cube, by_metric) in zip(grid, drawn, strict=True):  # type: ignore[call-overload]
        row = place.subgridspec(1, len(by_metric)).subplots(sharey=True, squeeze=False)[0]
        row[0].set_title(short(cube.title))
        for axes, (metric, pairs) in zip(row, by_metric.items(), strict=True):
            _draw_pairs(axes, pairs, metric)
    legend_below(figure, {name: Line2D([], [], **look) for name, look in _LOOKS.items()})
    return figure


def _draw_pairs(axes: Axes, pairs: list[_Pair], metric: str) -> None:
    for label, printed, runs in pairs:
        mean, spread = float(printed.mean), float(printed.sd or 0)
        axes.errorbar(mean, label, xerr=spread, elinewidth=0.8, ms=6, **_LOOKS["Published"])
        spread = runs.sd if runs.count > 1 else 0
        axes.errorbar(runs.mean, label, xerr=spread, elinewidth=0.8, **_LOOKS["Measured"])
    axes.set_ylim(len(pairs) - 0.4, -0.6)
    axes.set_xlim(widen(axes.get_xlim(), 10 * one_point(metric)))
    axes.set_xlabel(metric_label(metric))

"""The paper's Tables 1 to 4: each published number beside what was measured here."""

from ilsvm._util.files import Json

from .._cells import difference_cell, merge_reasons, method_cell, score_cell, signed_cell
from .._config import layout, metric_label
from .._cubes import COSTS, Cube, Study
from .._score_tables import not_run, protocol_notes, row_style, score_cells
from ..render import Cell, Row, Table
from ._published import (
    default_form,
    find_published,
    paper_cubes,
    printed_methods,
    published,
    published_cell,
    under_2011,
)

_SOURCES = (
    "Rows marked published are printed in {paper}; all others were measured here. "
    "The 2011 protocol follows the paper, and default is this library's own inference."
)


def paper_tables(study: Study) -> list[Table]:
    tables = []
    for number, spec in layout()["tables"].items():
        cubes = paper_cubes(study, spec["datasets"])
        if spec.get("learning_curve"):
            columns, rows = _learning_curve(number, spec, cubes)
            group_column = "Dataset and metric"
        else:
            columns = [*map(metric_label, [*spec["metrics"], *COSTS])]
            rows = [row for cube in cubes for row in _comparison(number, spec, cube)]
            group_column = "Dataset"
        if rows:
            notes = [_SOURCES.format(**layout()), *spec["notes"], *protocol_notes(study, cubes)]
            title = f"Table {number}. {spec['title']}"
            columns = ["Method", "Source", *columns]
            tables.append(Table(f"table{number}", title, columns, rows, notes, 2, group_column))
    return tables


def _source(cube: Cube, method: str) -> Cell:
    if cube.family(method) != "ours":
        return Cell("measured")
    if cube.is_new(method):
        return Cell("this project")
    return Cell("2011 protocol" if cube.follows_2011(method) else "default")


def _label(cube: Cube, method: str, printed: str = "") -> Cell:
    """The protocol is left to the Source column."""
    label = cube.text("label", method) or printed or method
    return method_cell(cube, method, label.removesuffix(", 2011 protocol"))


def _versions(name: str, methods: list[str]) -> list[str]:
    """The measured rows that belong under a published one, the closest to it first."""
    return [m for m in (under_2011(name), layout()["no_intercept"].get(name), name) if m in methods]


def _comparison(number: int, spec: Json, cube: Cube) -> list[Row]:
    """The paper's methods in its order, then our others, then the rest."""
    metrics = [*spec["metrics"], *COSTS]
    others = sorted(cube.active, key=lambda method: cube.family(method) != "ours")
    names = printed_methods(number)
    for method in others:
        names.setdefault(default_form(method), "")
    rows, waiting = [], list(cube.active)
    for name in names:
        printed = [find_published(cube, name, metric) for metric in spec["metrics"]]
        if any(printed):
            cells = [_label(cube, name, names[name]), Cell("published")]
            cells += [*map(published_cell, printed), *(Cell() for _ in COSTS)]
            rows.append(Row(cells, cube.title, "published", spec.get("published_note", "")))
        for method in _versions(name, waiting):
            waiting.remove(method)
            cells = [
                _label(cube, method),
                _source(cube, method),
                *score_cells(cube, method, metrics),
            ]
            rows.append(Row(cells, cube.title, row_style(cube, method)))
    rows += _joint_minus_decoupled(spec, cube, names)
    if not cube.active:
        cells = [Cell("All methods"), Cell("measured"), not_run(cube, len(metrics))]
        rows.append(Row(cells, cube.title))
    return rows


def _joint_minus_decoupled(spec: Json, cube: Cube, names: dict[str, str]) -> list[Row]:
    rows, metrics = [], spec["metrics"]
    padding = [Cell() for _ in COSTS]
    pairs = {default_form(b): default_form(a) for a, b in cube.joint_pairs(cube.methods)}
    for joint, decoupled in ((pairs[name], name) for name in names if pairs.get(name) in names):
        label = Cell(f"{_label(cube, joint, names[joint]).text} minus decoupled")
        cells = []
        for metric in metrics:
            a, b = (find_published(cube, name, metric) for name in (joint, decoupled))
            cells.append(signed_cell(float(a.mean) - float(b.mean), metric) if a and b else Cell())
        if any(cell.text for cell in cells):
            cells = [label, Cell("published"), *cells, *padding]
            rows.append(Row(cells, cube.title, "published", spec.get("published_note", "")))
        for first, second in ((under_2011(joint), under_2011(decoupled)), (joint, decoupled)):
            if first in cube.active and second in cube.active:
                cells = [difference_cell(cube.versus(first, second, m), m) for m in metrics]
                cells = [label, _source(cube, first), *merge_reasons(cells), *padding]
                rows.append(Row(cells, cube.title, "difference"))
    return rows


def _learning_curve(number: int, spec: Json, cubes: list[Cube]) -> tuple[list[str], list[Row]]:
    curves = [
        (cube, name, label, method, sweep)
        for cube in cubes
        for name, label in printed_methods(number).items()
        for method in _versions(name, cube.methods)
        if (sweep := cube.find_sweep(method, {"setting": "train_fraction"}))
    ]
    percents = sorted(
        {entry.train_percent for entry in published() if entry.table == number}
        | {round(100 * value) for *_, sweep in curves for value in sweep.values}
    )
    rows: list[Row] = []
    for metric in spec["metrics"]:
        for cube, name, label, method, sweep in curves:
            group = f"{cube.title}: {metric_label(metric)}"
            printed = [find_published(cube, name, metric, p) for p in percents]
            row = Row(
                [Cell(label), Cell("published"), *map(published_cell, printed)], group, "published"
            )
            if any(printed) and row not in rows:
                rows.append(row)
            points = {round(100 * v): p for v, p in zip(sweep.values, sweep.points, strict=True)}
            cells = [
                score_cell(sweep.runs(method, points.get(p, ""), metric), metric) for p in percents
            ]
            rows.append(
                Row([Cell(label), _source(cube, method), *merge_reasons(cells)], group, "ours")
            )
    return [f"{percent}%" for percent in percents], rows

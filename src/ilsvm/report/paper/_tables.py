"""The paper's tables in its own layout, as measured here, and their other views."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from ilsvm.study.plan import layout

from .._cells import (
    compared,
    difference_cell,
    listed,
    method_cell,
    number_cell,
    reason_cell,
    runs_cell,
)
from .._config import style
from .._cubes import Cube, Sweep
from .._scores import protocol_notes, score_cells
from .._stats import LEVEL, Difference
from .._study import Study
from ..render.document import Cell, Row, Table
from ._published import (
    paper_cubes,
    printed_methods,
    published_cell,
    published_mean,
    under_2011,
    versions,
)

_PROTOCOL = re.compile(", (2011 protocol|no intercept)$")


class Selection:
    """The datasets, metrics and methods of one table."""

    def __init__(self, study: Study, name: str) -> None:
        self.study, self.table = study, name
        self.spec = spec = study.tables[name]
        self.title, self.printed = spec.get("title", name), printed_methods(name)
        datasets = spec.get("datasets", [cube.name for cube in study.cubes])
        self.all_cubes = [cube for d in datasets for cube in study.cubes if cube.name == d]
        if self.printed:
            self.all_cubes = paper_cubes(study, datasets)
        self.cubes = [cube for cube in self.all_cubes if cube.active]
        # Each method with a cube that describes it: first the paper's, in its order.
        ran = {method: cube for cube in self.cubes for method in cube.active}
        order = [*(method for name in self.printed for method in versions(name)), *ran]
        order = [method for method in order if method not in layout()["left_out"]]
        self.methods = {m: ran[m] for m in spec.get("methods", order) if m in ran}

    def metrics(self, cube: Cube) -> list[str]:
        return [m for m in self.spec.get("metrics", [cube.main_metric]) if m in cube.metrics]

    def name(self, method: str) -> Cell:
        """The protocol is left to the notes, unless it tells two rows apart."""
        labels = {m: _PROTOCOL.sub("", cube[m].label) for m, cube in self.methods.items()}
        is_clear = list(labels.values()).count(labels[method]) == 1
        cubes = [cube for cube in self.cubes if cube[method].is_old] or [self.methods[method]]
        return method_cell(cubes[0], method, labels[method] * is_clear)

    def curves(self) -> Iterator[tuple[Cube, str, Sweep]]:
        for cube in self.cubes:
            for method in self.methods:
                if sweep := cube.find_sweep(method, {"setting": self.spec["sweep"]}):
                    yield cube, method, sweep


def measured_table(chosen: Selection) -> Table:
    """Methods as rows and datasets as groups of columns; or for Table 4, a column for each size."""
    study, name = chosen.study, chosen.table
    notes = protocol_notes(study, chosen.cubes)
    if unsupplied := [cube.title for cube in chosen.all_cubes if not cube.supplied]:
        notes.append(f"Not run, as the data were not supplied: {listed(unsupplied)}.")
    plain = [chosen.name(m).text for m in chosen.methods if m.endswith("-no-intercept")]
    if plain := [label for label in plain if "intercept" not in label]:
        notes.append(f"Fitted without an intercept, as the paper's seem to be: {listed(plain)}.")
    if "sweep" in chosen.spec:
        rows = [row for _, _, _, row in _curve_rows(chosen)]
        return Table(name, chosen.title, rows, notes + chosen.spec["notes"], 2, grouped=True)
    scores = study.scores
    cells = score_cells(scores[scores.index.isin(list(chosen.methods), level="method")])
    subject = study.info.get("compare_with")
    subject = subject if subject in chosen.methods else None
    rows = []
    for method in chosen.methods:
        rows.append({"Method": chosen.name(method)})
        for cube in chosen.cubes:
            for metric in chosen.metrics(cube):
                cell = cells.get((cube.name, method, metric), reason_cell("–"))
                found = cube.versus(subject, method, metric) if subject else None
                if isinstance(found, Difference) and found.basis != "seeds" and found.p < 1 - LEVEL:
                    cell = replace(cell, tags=(*cell.tags, "differs"))
                rows[-1][cube.title, style(metric).short] = cell
    caution = f"* Differs from {chosen.name(subject).text}, p < {1 - LEVEL:.2g}." if subject else ""
    return Table(name, chosen.title, rows, notes, caution=caution)


def _curve_rows(chosen: Selection) -> Iterator[tuple[Cube, str, str, Row]]:
    for cube, method, sweep in chosen.curves():
        for metric in chosen.metrics(cube):
            row: Row = {"Method": chosen.name(method), "Measure": style(metric).label}
            for value, point in sorted(zip(sweep.values, sweep.points, strict=True)):
                cell = runs_cell(sweep.runs(method, point, metric), metric)
                row[cube.title, f"{round(100 * value)}%"] = cell
            yield cube, method, metric, row


def published_table(chosen: Selection) -> Table:
    """Each printed row above the measured one that comes closest to it."""
    rows = list(_published_curves(chosen) if "sweep" in chosen.spec else _published_rows(chosen))
    notes = [f"Published numbers are printed in {layout()['paper']}."]
    notes += chosen.spec.get("notes", [])
    title = f"{chosen.title}: published beside measured"
    caution = chosen.spec.get("caution", "")
    rows = rows if chosen.cubes else []
    return Table(f"{chosen.table}-published", title, rows, notes, 2, grouped=True, caution=caution)


def _source(chosen: Selection, method: str) -> Cell:
    cube = chosen.methods[method]
    is_default = cube[method].family == "ours" and not cube[method].follows_2011
    return replace(chosen.name(method), text="measured" + ", default" * is_default)


def _published_rows(chosen: Selection) -> Iterator[Row]:
    columns = {
        (cube.title, style(metric).short): (cube, metric)
        for cube in chosen.all_cubes
        for metric in chosen.spec.get("metrics", [])
        if any(published_cell(cube, name, metric).text for name in chosen.printed)
    }
    for name, label in chosen.printed.items():
        row: Row = {"Method": label, "Source": "published"}
        yield row | {key: published_cell(c, name, metric) for key, (c, metric) in columns.items()}
        ran = [method for method in versions(name) if method in chosen.methods]
        for method in ran if under_2011(name) else ran[:1]:
            row = {"Method": label, "Source": _source(chosen, method)}
            for key, (cube, metric) in columns.items():
                runs = cube.runs(method, metric)
                row[key] = runs_cell(runs, metric) if cube.supplied else reason_cell("no data")
            yield row


def _published_curves(chosen: Selection) -> Iterator[Row]:
    found, swept = list(_curve_rows(chosen)), layout()["swept"]
    for cube, metric in dict.fromkeys((cube, metric) for cube, _, metric, _ in found):
        row: Row = {"Measure": style(metric).label, "Source": "published"}
        for percent in range(50, 101, 10):
            row[cube.title, f"{percent}%"] = published_cell(cube, swept, metric, percent)
        yield row
        for other, method, same, measured in found:
            if (other, same) == (cube, metric) and method in versions(swept):
                sizes = {key: cell for key, cell in measured.items() if isinstance(key, tuple)}
                yield {"Measure": style(metric).label, "Source": _source(chosen, method), **sizes}


def difference_table(chosen: Selection) -> Table | None:
    """The study's subject, or else the paper's model, minus each other method of the table."""
    joint = [m for printed in layout()["controls"] for m in versions(printed)]
    candidates = [chosen.study.info.get("compare_with"), *joint, *chosen.methods]
    subject = next((method for method in candidates if method in chosen.methods), None)
    if subject is None or "sweep" in chosen.spec:
        return None
    rows: list[Row] = [
        {
            "Dataset": cube.title,
            "Metric": style(metric).short,
            "Against": chosen.name(method),
            **compared(cube, subject, method, metric),
        }
        for cube in chosen.cubes
        for metric in chosen.metrics(cube)
        for method in chosen.methods
        if method in cube.active and (method != subject or len(chosen.methods) == 1)
    ]
    title = f"{chosen.title}: {chosen.name(subject).text} minus each other method"
    notes = ["Intervals and p-values are not adjusted for the number of comparisons."]
    return Table(f"{chosen.table}-differences", title, rows, notes, 3, grouped=True, folded=True)


def control_table(study: Study) -> Table:
    """Where a gap between joint and decoupled fits comes from."""
    rows = [
        _control_row(cube, joint, controls, metric)
        for spec in layout()["tables"].values()
        for cube in ([] if "sweep" in spec else paper_cubes(study, spec["datasets"]))
        for joint, controls in layout()["controls"].items()
        if {under_2011(joint), controls["one_sweep"]} <= set(cube.active)
        for metric in spec["metrics"]
    ]
    notes = [
        'The paper calls its decoupled baseline a "one-iteration" fit. That may be one round of up '
        'to ten sweeps, as in the other tables, or one sweep. "No pull" runs the whole joint loop '
        "without the margin's term in the update of ψ, so only that column measures supervision. "
        "The one-sweep and no-pull fits reuse the settings chosen for the one-round and joint fits."
    ]
    return Table("gaps", "The joint model's lead", rows, notes, 2, grouped=True)


def _control_row(cube: Cube, joint: str, controls: dict[str, str], metric: str) -> Row:
    label = _PROTOCOL.sub("", cube[under_2011(joint)].label)
    lead = published_mean(cube, joint, metric) - published_mean(cube, controls["decoupled"], metric)
    row: Row = {"Dataset": cube.title, "Case": f"{label}, {style(metric).phrase}"}
    row["Published"] = "" if np.isnan(lead) else number_cell(lead, style(metric).digits, True)
    others = {
        "Over one round": under_2011(controls["decoupled"]),
        "Over one sweep": controls["one_sweep"],
        "Over no pull": controls.get("no_pull"),
    }
    for column, other in others.items():
        if other:
            row[column] = difference_cell(cube.versus(under_2011(joint), other, metric), metric)
    return row

"""The record of a run: chosen settings, faults, data, software and hardware."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._cells import counted, method_cell, number_cell, reason_cell
from ._config import style
from ._cubes import Cube
from ._study import Study
from .render.document import Cell, Row, Section, Table


def grid_edge(value: Any, grid: list[Any]) -> str:
    """ "lowest" or "highest" when a wider numeric grid might have done better, else ""."""
    numbers = [v for v in grid if isinstance(v, int | float) and not isinstance(v, bool)]
    # Zero is a natural bound, not an edge of the search.
    if len(set(numbers)) < 2 or value not in numbers or value == 0:
        return ""
    return "lowest" if value == min(numbers) else "highest" if value == max(numbers) else ""


def _show(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.4g}"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _choices(cube: Cube, method: str) -> tuple[str, str]:
    """The settings chosen over all splits, and those of them on an edge."""
    chosen = [json.loads(text) for text in cube.array("chosen", method) if text]
    grid = cube[method].definition.get("grid", {})
    settings, edges = [], []
    for key in dict.fromkeys(key for choice in chosen for key in choice):
        values = [choice[key] for choice in chosen if key in choice]
        tally = Counter(map(_show, values)).most_common()
        shown = ", ".join(value + f" (×{n})" * (len(tally) > 1) for value, n in tally)
        settings.append(f"{key} = {shown}")
        for edge, n in Counter(grid_edge(value, grid.get(key, [])) for value in values).items():
            how_often = f" in {n} of {len(values)} splits" if len(values) > 1 else ""
            edges += [f"{key} {edge}{how_often}"] if edge else []
    return "; ".join(settings), "; ".join(edges)


def settings_table(study: Study) -> Table:
    rows: list[Row] = []
    for cube in study.measured:
        metric, folds = style(cube.select_by).phrase, cube.study["folds"]
        tuned_by = f"{cube.title}, by {metric} on {folds} folds"
        for method in cube.active:
            settings, edges = _choices(cube, method)
            if not settings:
                continue
            if source := cube[method].definition.get("tuned_as"):
                settings += f" (as chosen for {cube[source].label})"
            solvers = sorted({str(solver) for solver in cube.array("solver", method).flat} - {""})
            seconds = np.nansum(cube.array("tune_seconds", method))
            row: Row = {"Dataset": tuned_by, "Method": method_cell(cube, method)}
            row |= {"Chosen settings": settings, "On the grid's edge": Cell(edges, tone="warn")}
            row |= {"Solver": ", ".join(solvers), "Tuning time (s)": number_cell(seconds, 1)}
            rows.append(row)
    notes = [
        "Chosen by cross-validation on each split's training rows; × counts splits. A setting at "
        "the lowest or highest value of its grid might do better with a wider one."
    ]
    return Table("settings", "Chosen settings", rows, notes, 5, grouped=True, folded=True)


def messages(cube: Cube, wanted: str) -> Iterator[tuple[str, str, str, int, int]]:
    """For runs of this status: the method, any sweep, each message, its count and the runs due."""
    sweeps = {f", sweep {sweep.name}": sweep for sweep in cube.sweeps if wanted == "failed"}
    for where, part in {"": cube, **sweeps}.items():
        found = zip(part.methods, part.arrays["status"], part.arrays["message"], strict=True)
        for method, status, texts in found:
            for text, count in Counter(map(str, texts[status == wanted])).items():
                yield method, where, text, count, int((status != "unused").sum())


def cautions(study: Study) -> list[Section]:
    """What went wrong, each with an alert at the top of the page."""
    failures: list[Row] = [
        {"Dataset": c.title, "Method": c[m].label + where, "Error": text, "Runs": f"{n} of {due}"}
        for c in study.cubes
        for m, where, text, n, due in messages(c, "failed")
    ]
    errors: list[Row] = [
        {"Dataset": cube.title, "Metric": metric, "First error": error}
        for cube in study.measured
        for metric, error in cube.metric_errors.items()
    ]
    doubts: list[Row] = [
        {"Dataset": cube.title, "Doubt": doubt}
        for cube in study.cubes
        for doubt in cube.info.get("doubts") or ()
    ]
    outcome = "is placed last there" if study.has_leaderboard else "enters no comparison"
    failed = [f"A method with a failed run has no mean on that dataset, and {outcome}."]
    raised = ["The runs on which a metric raised have no score for it. Their other scores stand."]
    tables = {
        "This study is incomplete: some runs failed.": Table(
            "failures", "Failed runs", failures, failed, 4, grouped=True
        ),
        "A metric raised an error, so its scores are missing.": Table(
            "metric-errors", "Metrics that raised", errors, raised, 3, grouped=True
        ),
        "Some columns may have been misread.": Table(
            "doubts", "Doubts about the data", doubts, [], 2, grouped=True
        ),
    }
    return [Section(table.title, [table], alert) for alert, table in tables.items()]


def record_tables(study: Study) -> list[Table]:
    skipped: list[Row] = [
        {"Dataset": cube.title, "Method": cube[method].label, "Reason": reason}
        for cube in study.cubes
        for method, _, reason, _, _ in messages(cube, "skipped")
    ]
    warned: list[Row] = [
        {"Dataset": cube.title, "Method": cube[m].label, "Warning": line, "Runs": number_cell(n)}
        for cube in study.measured
        for m in cube.active
        for line, n in Counter("\n".join(cube.array("warnings", m).flat).splitlines()).items()
        if line
    ]
    checksums: list[Row] = [
        {"Dataset": cube.title, "File": name, "SHA-256": Cell(checksum, tone="code")}
        for cube in study.cubes
        for name, checksum in (cube.info["checksums"] or {}).items()
    ]
    details = {
        "environment": ("Software and hardware", _environment(study)),
        "checksums": ("Checksums", checksums),
        "skipped": ("Skipped methods", skipped),
        "warnings": ("Warnings", warned),
    }
    return [Table("datasets", "Datasets", list(map(_describe, study.cubes)), labels=3)] + [
        Table(name, title, rows, labels=3, grouped=True, folded=True)
        for name, (title, rows) in details.items()
    ]


def _describe(cube: Cube) -> Row:
    note = cube.info["note"] or ""
    about = ". ".join(filter(None, (cube.info["credit"], note * (note not in cube.title))))
    row: Row = {"Dataset": cube.title, "Kind": cube.kind, "Credit": about}
    if not cube.supplied:
        return row | {"Rows": reason_cell("not supplied")}
    counts = {
        "Rows": cube.info["rows"],
        "Features": cube.info["features"],
        "Tasks": max(len(cube.tasks), 1),
        "Test rows": round(float(cube.data["n_test"].mean())),
        "Splits": cube.data.sizes["split"],
        "Seeds": cube.data.sizes["seed"],
    }
    return row | {name: Cell(f"{count:,}", {"": count}) for name, count in counts.items()}


def _environment(study: Study) -> list[Row]:
    """Each distinct commit, version of a library and machine, with the methods that it served."""
    facts: dict[str, dict[str, dict[str, None]]] = {}
    for cube in study.measured:
        for method in cube.active:
            environment = cube[method].environment
            found = {"Commit": cube[method].commit} | environment.get("versions", {})
            if machine := environment.get("hardware"):
                cores = counted(machine["cores"], "core")
                found["Hardware"] = f"{machine['cpu']}, {cores}, {machine['system']}"
            for item, value in found.items():
                if value:
                    facts.setdefault(item, {}).setdefault(value, {})[method] = None
    return [
        {"Item": item, "Value": value, "Methods": ", ".join(users) if len(values) > 1 else "all"}
        for item, values in facts.items()
        for value, users in values.items()
    ]

"""The record of a run: chosen settings, faults, data, software and hardware."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from ._cells import counted, method_cell, number
from ._config import metric_phrase
from ._cubes import Cube, Study
from ._score_tables import row_style
from .render import Cell, Row, Table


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
    grid = cube.definition(method).get("grid", {})
    settings, edges = [], []
    for key in dict.fromkeys(key for choice in chosen for key in choice):
        values = [choice[key] for choice in chosen if key in choice]
        tally = Counter(map(_show, values)).most_common()
        shown = ", ".join(value + f" (×{n})" * (len(tally) > 1) for value, n in tally)
        settings.append(f"{key} = {shown}")
        for edge, n in Counter(grid_edge(value, grid.get(key, [])) for value in values).items():
            if edge:
                edges.append(
                    f"{key} {edge}" + f" in {n} of {len(values)} splits" * (len(values) > 1)
                )
    return "; ".join(settings), "; ".join(edges)


def settings_table(study: Study) -> Table | None:
    rows = []
    for cube in study.measured:
        for method in cube.active:
            settings, edges = _choices(cube, method)
            if not settings:
                continue
            if source := cube.definition(method).get("tuned_as"):
                settings += f" (as chosen for {cube.label(source)})"
            solvers = sorted({str(solver) for solver in cube.array("solver", method).flat} - {""})
            seconds = float(np.nansum(cube.array("tune_seconds", method)))
            cells = [method_cell(cube, method), Cell(settings), Cell(edges, tone="warn")]
            cells += [Cell(", ".join(solvers)), Cell(number(seconds, 1), {"": seconds})]
            group = (
                f"{cube.title}, by {metric_phrase(cube.select_by)} on {cube.study['folds']} folds"
            )
            rows.append(Row(cells, group, row_style(cube, method)))
    notes = [
        "Chosen by cross-validation on each split's training rows; × counts splits. A setting at "
        "the lowest or highest value of its grid might do better with a wider one."
    ]
    columns = ["Method", "Chosen settings", "On the grid's edge", "Solver", "Tuning time (s)"]
    return Table("settings", "Chosen settings", columns, rows, notes, 4) if rows else None


def _messages(cube: Cube, wanted: str) -> Iterator[Row]:
    """One row per method and distinct message among the runs with the wanted status."""
    parts = [("", cube.methods, cube.data)]
    parts += [(f", sweep {sweep.name}", sweep.methods, sweep.data) for sweep in cube.sweeps]
    for where, methods, data in parts if wanted == "failed" else parts[:1]:
        for method, status, messages in zip(
            methods, data["status"].values, data["message"].values, strict=True
        ):
            due = int((status != "unused").sum())
            for message, count in Counter(map(str, messages[status == wanted])).items():
                cells = [Cell(cube.label(method) + where), Cell(message), Cell(f"{count} of {due}")]
                yield Row(cells, cube.title)


def failure_table(study: Study) -> Table | None:
    rows = [row for cube in study.cubes for row in _messages(cube, "failed")]
    outcome = "is placed last there" if study.has_leaderboard else "enters no comparison"
    notes = [f"A method with a failed run has no mean on that dataset, and {outcome}."]
    return (
        Table("failures", "Failed runs", ["Method", "Error", "Runs"], rows, notes, 3)
        if rows
        else None
    )


def metric_error_table(study: Study) -> Table | None:
    rows = [
        Row([Cell(cube.title), Cell(metric), Cell(error)])
        for cube in study.measured
        for metric, error in cube.metric_errors.items()
    ]
    notes = ["The runs on which a metric raised have no score for it. Their other scores stand."]
    columns = ["Dataset", "Metric", "First error"]
    return Table("metric-errors", "Metrics that raised", columns, rows, notes, 3) if rows else None


def doubt_table(study: Study) -> Table | None:
    """What the readers had to guess about the columns of each file."""
    rows = [
        Row([Cell(cube.title), Cell(doubt)])
        for cube in study.cubes
        for doubt in cube.info.get("doubts") or ()
    ]
    return (
        Table("doubts", "Doubts about the data", ["Dataset", "Doubt"], rows, [], 2)
        if rows
        else None
    )


def skip_table(study: Study) -> Table | None:
    rows = []
    for cube in study.cubes:
        reasons: dict[str, list[str]] = {}
        for row in _messages(cube, "skipped"):
            reasons.setdefault(row.cells[1].text, []).append(row.cells[0].text)
        rows += [Row([Cell(why), Cell("; ".join(who))], cube.title) for why, who in reasons.items()]
    table = Table("skipped", "Skipped methods", ["Reason", "Methods"], rows, [], 2, folded=True)
    return table if rows else None


def warning_table(study: Study) -> Table | None:
    rows = []
    for cube in study.measured:
        for method in cube.active:
            texts = cube.array("warnings", method).flat
            for line, count in Counter(w for t in texts for w in str(t).splitlines()).items():
                cells = [Cell(cube.label(method)), Cell(line), Cell(str(count), {"": count})]
                rows.append(Row(cells, cube.title))
    table = Table("warnings", "Warnings", ["Method", "Warning", "Runs"], rows, [], 2, folded=True)
    return table if rows else None


def dataset_table(study: Study) -> Table:
    rows = []
    for cube in study.cubes:
        note = cube.info["note"] or ""
        about = ". ".join(filter(None, (cube.info["credit"], note * (note not in cube.title))))
        cells = [Cell(cube.title), Cell(cube.kind), Cell(about)]
        if cube.supplied:
            sizes = cube.data.sizes
            counts = [cube.info["rows"], cube.info["features"], max(len(cube.tasks), 1)]
            counts += [round(float(cube.data["n_test"].mean())), sizes["split"], sizes["seed"]]
            cells += [Cell(f"{count:,}", {"": count}) for count in counts]
        else:
            cells.append(Cell("not run: data not supplied", tone="muted", span=6))
        rows.append(Row(cells))
    columns = [
        "Dataset",
        "Kind",
        "Credit",
        "Rows",
        "Features",
        "Tasks",
        "Test rows",
        "Splits",
        "Seeds",
    ]
    return Table("datasets", "Datasets", columns, rows, text_columns=3)


def checksum_table(study: Study) -> Table | None:
    rows = [
        Row([Cell(name), Cell(checksum, tone="code")], cube.title)
        for cube in study.cubes
        for name, checksum in (cube.info["checksums"] or {}).items()
    ]
    table = Table("checksums", "Checksums", ["File", "SHA-256"], rows, [], 2, folded=True)
    return table if rows else None


def environment_table(study: Study) -> Table:
    """Each distinct commit, set of versions and machine, with the results that it made."""
    facts: dict[tuple[str, str], dict[str, list[str]]] = {}
    for cube in study.measured:
        for method in cube.active:
            environment = json.loads(cube.text("environment", method) or "{}")
            found = {"Commit": cube.text("commit", method)}
            if machine := environment.get("hardware"):
                found["Hardware"] = (
                    f"{machine['cpu']}, {counted(machine['cores'], 'core')}, {machine['system']}"
                )
            found["Threads per fit"] = str(environment.get("threads", ""))
            for item, value in (found | environment.get("versions", {})).items():
                if value:
                    facts.setdefault((item, value), {}).setdefault(cube.name, []).append(method)
    items = Counter(item for item, _ in facts)
    rows = []
    for item in items:
        for (name, value), users in facts.items():
            if name == item:
                where = "; ".join(
                    f"{cube.title}: "
                    + ("all" if users[cube.name] == cube.active else ", ".join(users[cube.name]))
                    for cube in study.measured
                    if cube.name in users
                )
                rows.append(
                    Row([Cell(item), Cell(value), Cell(where if items[item] > 1 else "all")])
                )
    return Table("environment", "Software and hardware", ["Item", "Value", "Results"], rows, [], 3)

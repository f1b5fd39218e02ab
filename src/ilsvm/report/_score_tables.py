"""Tables of scores that any study has: by dataset, along sweeps, and by task."""

from ._cells import difference_cell, listed, merge_reasons, method_cell, score_cell
from ._config import metric_label
from ._cubes import COSTS, NOT_APPLICABLE, Cube, Study, Sweep, heading
from .render import Cell, Row, Table, csv_text

KIND_TITLES = {
    "classes": "Multi-class classification",
    "labels": "Multi-label and multi-task classification",
    "regression": "Regression",
}
_SETTING_LABELS = {"alpha": "α", "train_fraction": "Fraction of the training rows"}


def scores_csv(study: Study) -> str:
    """A result that is not whole has no mean or sd, and `runs` counts the scores that it has."""
    rows: list[list[str | float]] = [["dataset", "method", "metric", "mean", "sd", "runs"]]
    for cube in study.measured:
        for method in cube.active:
            for metric in cube.metrics:
                runs = cube.runs(method, metric)
                if runs.whole or runs.broken:
                    rows.append([cube.name, method, metric, runs.mean, runs.sd, runs.count])
    return csv_text(rows)


def score_cells(cube: Cube, method: str, metrics: list[str]) -> list[Cell]:
    cells = []
    for metric in metrics:
        runs = cube.runs(method, metric)
        ranked = metric in cube.qualities and len(cube.active) > 1
        best = cube.best(cube.active, metric) if ranked else None
        is_best = best is not None and runs.mean == cube.runs(best, metric).mean
        cells.append(score_cell(runs, metric, is_best))
    return merge_reasons(cells)


def row_style(cube: Cube, method: str) -> str:
    return "ours" if cube.family(method) == "ours" else ""


def protocol_notes(study: Study, cubes: list[Cube]) -> list[str]:
    """What a reader must know before trusting these datasets' scores."""
    notes = []
    if any(cube.info["stand_in"] for cube in cubes) and not study.has_leaderboard:
        notes.append("Stand-ins say nothing about the paper's numbers.")
    if any(cube.info["synthetic"] for cube in cubes):
        notes.append("Synthetic data are generated, and say nothing about real data.")
    if study.info["score_on"] == "cv":
        notes.append(
            "These scores are cross-validated on training rows, not test scores. The same folds "
            "chose the settings, so they are optimistic."
        )
    methods = [(cube, method) for cube in cubes for method in cube.active]
    if any(cube.definition(method).get("unlabeled") for cube, method in methods):
        notes.append(
            "As in the paper, the 2011 protocol sees the test inputs, never their targets, during "
            "inference."
            if all(c.follows_2011(m) for c, m in methods if c.definition(m).get("unlabeled"))
            else "Methods that take unlabelled rows see the test inputs, never their targets."
        )
    definitions = [cube.definition(method) for cube, method in methods]
    if any(d.get("search", "full") != "full" and len(d.get("grid", {})) > 1 for d in definitions):
        notes.append(
            f"This study ({study.name}) tunes frugally: with one seed, and for some methods one "
            "setting after another rather than over the whole grid. Each split is tuned on its own "
            "training rows."
        )
    return notes


def main_tables(study: Study) -> list[Table]:
    """Every method on every dataset, one table for each kind of job."""
    tables = []
    for kind, cubes in study.by_kind().items():
        metrics = [*_major_metrics(cubes), *COSTS]
        tables.append(_score_table(study, f"scores-{kind}", KIND_TITLES[kind], cubes, metrics))
    return tables


def minor_tables(study: Study) -> list[Table]:
    """The metrics that the main tables leave out, where any method has them."""
    tables = []
    for kind, cubes in study.by_kind().items():
        shown = {*_major_metrics(cubes), *COSTS}
        scored = (
            metric
            for cube in cubes
            for metric in cube.metrics
            if metric not in shown and any(cube.runs(m, metric).count for m in cube.active)
        )
        if metrics := sorted(dict.fromkeys(scored), key="total_seconds".__eq__):
            title = f"{KIND_TITLES[kind]}: more metrics"
            tables.append(_score_table(study, f"more-scores-{kind}", title, cubes, metrics))
            tables[-1].folded = True
    return tables


def _major_metrics(cubes: list[Cube]) -> list[str]:
    return list(dict.fromkeys(m for cube in cubes for m in cube.major_metrics if m not in COSTS))


def _score_table(
    study: Study, name: str, title: str, cubes: list[Cube], metrics: list[str]
) -> Table:
    rows = []
    for cube in cubes:
        for method in cube.active:
            cells = [method_cell(cube, method), *score_cells(cube, method, metrics)]
            rows.append(Row(cells, cube.title, row_style(cube, method)))
        if not cube.active:
            rows.append(Row([Cell("All methods"), not_run(cube, len(metrics))], cube.title))
    columns = ["Method", *(heading(metric, *cubes) for metric in metrics)]
    return Table(name, title, columns, rows, protocol_notes(study, cubes))


def not_run(cube: Cube, span: int) -> Cell:
    reason = "no method applies" if cube.supplied else "data not supplied"
    return Cell(f"not run: {reason}", tone="muted", span=span)


def sweeps_by_name(study: Study) -> dict[str, list[tuple[Cube, Sweep]]]:
    sweeps: dict[str, list[tuple[Cube, Sweep]]] = {}
    for cube in study.measured:
        for sweep in cube.sweeps:
            if any(map(sweep.ran, sweep.methods)):
                sweeps.setdefault(sweep.name, []).append((cube, sweep))
    return dict(sorted(sweeps.items()))


def sweep_label(sweep: Sweep) -> str:
    return _SETTING_LABELS.get(sweep.label, sweep.label)


def sweep_metrics(cube: Cube, sweep: Sweep) -> list[str]:
    """The tuning metric; and for labels macro F1, which shows what happens to the rare ones."""
    wanted = [cube.select_by] + ["f1_macro"] * (cube.kind == "labels")
    return [metric for metric in dict.fromkeys(wanted) if metric in sweep.metrics]


def sweep_notes(members: list[tuple[Cube, Sweep]]) -> list[str]:
    notes = ["All other settings stay as chosen for each split."]
    if any(sweep.info["score_on"] == "cv" for _, sweep in members):
        notes.append("Scores are cross-validated on training rows.")
    return notes


def sweep_tables(name: str, members: list[tuple[Cube, Sweep]]) -> list[Table]:
    """One table, or one for each dataset when they were swept over different points."""
    if len({tuple(sweep.points) for _, sweep in members}) == 1:
        return [_sweep_table(name, members)]
    return [_sweep_table(f"{name}-{cube.name}", [(cube, sweep)]) for cube, sweep in members]


def _sweep_table(name: str, members: list[tuple[Cube, Sweep]]) -> Table:
    points = members[0][1].points
    rows = []
    for cube, sweep in members:
        methods = list(filter(sweep.ran, sweep.methods))
        costs = {"train_fraction": ["fit_seconds"], "truncation": ["active_features"]}
        for metric in sweep_metrics(cube, sweep) + costs.get(sweep.setting or "", []):
            group = f"{cube.title}: {heading(metric, cube)}"
            runs = {m: [sweep.runs(m, point, metric) for point in points] for m in methods}
            for method in methods:
                cells = [score_cell(at, metric) for at in runs[method]]
                rows.append(Row([method_cell(cube, method), *merge_reasons(cells)], group))
            for joint, decoupled in cube.joint_pairs(methods) if metric not in COSTS else []:
                cells = [
                    difference_cell(
                        cube.difference([a], [b], sweep), metric, cube.direction(metric)
                    )
                    for a, b in zip(runs[joint], runs[decoupled], strict=True)
                ]
                label = Cell(f"{cube.label(joint)} minus decoupled")
                rows.append(Row([label, *cells], group, "difference"))
    title = f"Sweep {members[0][1].name} on {listed([cube.title for cube, _ in members])}"
    return Table(
        f"sweep-{name}",
        title,
        ["Method", *points],
        rows,
        [f"Columns: {sweep_label(members[0][1])}.", *sweep_notes(members)],
        group_column="Dataset and metric",
        folded=True,
    )


def task_metric(cube: Cube) -> str | None:
    """The tuning metric if it is defined for single tasks, else the first that is."""
    for metric in (cube.select_by, *cube.qualities) if len(cube.tasks) > 1 else ():
        if metric in cube.metrics and cube.data["task_score"].sel(metric=metric).notnull().any():
            return metric
    return None


def task_metric_label(metric: str) -> str:
    """Within one task, micro and macro F1 coincide, as do the two explained variances."""
    if metric.startswith("explained_variance"):
        return "Explained variance (%)"
    return "F1" if metric in ("f1_micro", "f1_macro") else metric_label(metric)


def task_table(cube: Cube, metric: str) -> Table:
    rows = []
    for index, task in enumerate(cube.tasks):
        cells = [score_cell(cube.runs(method, metric, index), metric) for method in cube.active]
        rows.append(Row([Cell(task), *cells]))
    return Table(
        f"tasks-{cube.name}",
        f"{cube.title}: {task_metric_label(metric)} of each task",
        ["Task", *map(cube.label, cube.active)],
        rows,
        [f"{NOT_APPLICABLE} marks a score that is undefined for the task."],
        folded=True,
    )

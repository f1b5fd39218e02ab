"""The scores that any study shows: by dataset, and by task."""

from collections import Counter
from collections.abc import Iterable
from functools import partial

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ilsvm._util.privacy import LEAST_ROWS

from ._cells import counted, listed, mean_cell, method_cell, reason_cell, runs_cell
from ._config import style
from ._cubes import COSTS, Cube, heading
from ._stats import NOT_APPLICABLE
from ._study import Study
from .render.document import Cell, Plot, Row, Table
from .render.figures import COLOURS, GREY, panels, short
from .render.writers import csv_text

KIND_TITLES = {
    "classes": "Multi-class classification",
    "labels": "Multi-label and multi-task classification",
    "regression": "Regression",
}
_MOST_PANELS = 9


def scores_csv(study: Study) -> str:
    """A result that is not whole has no mean or sd, and `runs` counts the scores that it has."""
    scores = study.scores[study.scores.reason.eq("") | study.scores.broken]
    return csv_text(scores[["mean", "sd", "runs"]].reset_index())


def score_cells(scores: pd.DataFrame, spread: bool = True) -> dict[tuple[str, str, str], Cell]:
    """For rows of `Study.scores`. The best on each dataset and metric is bold, as are its ties."""
    merit = (scores["mean"] * scores.direction).groupby(["dataset", "metric"])
    best = (merit.transform("max") * scores.direction).where(merit.transform("count") > 1)
    cells = {}
    for row, top in zip(scores.itertuples(), best, strict=True):
        if row.reason:
            cells[row.Index] = reason_cell(row.reason, row.broken)
            continue
        metric = row.Index[2]
        ties = mean_cell(metric, top).text == mean_cell(metric, row.mean).text
        is_best = ties and bool(row.direction)
        cells[row.Index] = mean_cell(metric, row.mean, row.sd if spread else np.nan, is_best)
    return cells


def protocol_notes(study: Study, cubes: list[Cube]) -> list[str]:
    """What a reader must know before trusting these datasets' scores."""
    definitions = [cube[method].definition for cube in cubes for method in cube.active]
    is_frugal = (
        d.get("search", "full") != "full" and len(d.get("grid", {})) > 1 for d in definitions
    )
    notes = {
        "Stand-ins say nothing about the paper's numbers.": any(c.is_stand_in for c in cubes),
        "Synthetic data say nothing about real data.": any(c.info["synthetic"] for c in cubes),
        "These scores are cross-validated on training rows, not test scores. The same folds chose "
        "the settings, so they are optimistic.": study.info["score_on"] == "cv",
        "Methods that take unlabelled rows, as the paper's 2011 protocol does, see the test inputs "
        "but never their targets.": any(d.get("unlabeled") for d in definitions),
        "Some methods are tuned frugally, one setting after another. Each split is tuned on its "
        "own training rows, with one seed.": any(is_frugal),
    }
    return [note for note, applies in notes.items() if applies] + _seed_notes(cubes)


def _seed_notes(cubes: list[Cube]) -> list[str]:
    """How many seeds each method has, on the datasets where the random ones differ in that."""
    labels: dict[int, dict[str, None]] = {}
    for cube in cubes:
        random = [m for m in cube.active if not cube[m].definition.get("deterministic")]
        if len(set(map(cube.seeds, random))) > 1:
            for method in cube.active:
                labels.setdefault(cube.seeds(method), {})[cube[method].label] = None
    if not labels:
        return []
    each = [f"{counted(n, 'seed')} for {listed([*labels[n]])}" for n in sorted(labels)[::-1]]
    note = f"Scores and times are means over {'; '.join(each)}."
    return [note + " An interval leaves out the luck of a method's only seed." * (1 in labels)]


def major_metrics(cube: Cube) -> list[str]:
    chosen = (cube.select_by, cube.main_metric)
    return [metric for metric in cube.metrics if metric in chosen or not style(metric).minor]


def score_tables(study: Study) -> list[Table]:
    """Every method on every dataset, by kind of data; then the minor metrics that any has."""
    cells, main, more = score_cells(study.scores), [], []
    scored = study.scores[study.scores.runs > 0].index
    for kind, cubes in study.by_kind().items():
        major = _unique(m for cube in cubes for m in major_metrics(cube) if m not in COSTS)
        names = [cube.name for cube in cubes]
        minor = _unique(m for data, _, m in scored if data in names and m not in [*major, *COSTS])
        title, notes = KIND_TITLES[kind], protocol_notes(study, cubes)
        rows = _rows(cells, cubes, [*major, *COSTS])
        main.append(Table(f"scores-{kind}", title, rows, notes, labels=2, grouped=True))
        if minor:
            name, rows = f"more-scores-{kind}", _rows(cells, cubes, minor)
            title += ": more metrics"
            more.append(Table(name, title, rows, notes, 2, grouped=True, folded=True))
    return main + more


def _unique(names: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(names))


def _rows(cells: dict, cubes: list[Cube], metrics: list[str]) -> list[Row]:
    rows: list[Row] = []
    for cube in cubes:
        for method in cube.active:
            row: Row = {"Dataset": cube.title, "Method": method_cell(cube, method)}
            rows.append(
                row | {heading(m, *cubes): cells.get((cube.name, method, m), "") for m in metrics}
            )
        if not cube.active:
            reason = "no method applies" if cube.supplied else "data not supplied"
            rows.append({"Dataset": cube.title, "Method": reason_cell(f"not run: {reason}")})
    return rows


def score_plot(study: Study) -> Plot:
    cubes = study.measured[:_MOST_PANELS]
    caption = "Each dataset's main metric. Bars are one standard deviation over runs."
    caption += f" These are the first {len(cubes)} datasets." * (len(study.measured) > len(cubes))
    return Plot("scores", caption, partial(_draw_scores, cubes), minor=True)


def _draw_scores(cubes: list[Cube]) -> Figure:
    tallest = max((len(cube.active) for cube in cubes), default=1)
    figure, all_axes = panels(max(len(cubes), 1), 2, height=0.9 + 0.17 * tallest, width=4.4)
    for axes, cube in zip(all_axes, cubes, strict=False):
        metric = cube.main_metric
        methods = [m for m in cube.active if cube.runs(m, metric).whole]
        methods.sort(key=lambda m: -cube.direction(metric) * cube.runs(m, metric).mean)
        for y, method in enumerate(methods):
            runs = cube.runs(method, metric)
            colour = {"ours": COLOURS[0], "user": COLOURS[1]}.get(cube[method].family, GREY)
            axes.errorbar(runs.mean, y, xerr=np.nan_to_num(runs.sd), fmt="o", color=colour, lw=0.8)
        axes.set_yticks(range(len(methods)), [short(cube[m].label, 30) for m in methods])
        axes.set(title=short(cube.title, 34), xlabel=short(heading(metric, cube)))
        axes.invert_yaxis()
    return figure


def _named_tasks(cube: Cube) -> list[tuple[str, tuple[int, ...]]]:
    """Small tasks as one, and groups not at all: their scores are about a few people."""
    if cube.info.get("tasks_are_groups"):
        return []
    rows = np.array(cube.info.get("task_rows", [LEAST_ROWS] * len(cube.tasks)))
    named = [(task, (i,)) for i, task in enumerate(cube.tasks) if rows[i] >= LEAST_ROWS]
    small = np.flatnonzero(rows < LEAST_ROWS).tolist()
    pool = f"(the mean of {len(small)} with under {LEAST_ROWS} rows each)"
    return named + [(pool, tuple(small))] * int(rows[small].sum() >= LEAST_ROWS)


def task_table(cube: Cube) -> Table | None:
    """By the tuning metric if it is defined for single tasks, else by the first that is."""
    metrics = [m for m in (cube.select_by, *cube.qualities) if m in cube.metrics]
    scored = (m for m in metrics if cube.data["task_score"].sel(metric=m).notnull().any())
    if len(cube.tasks) < 2 or not (metric := next(scored, None)):
        return None
    # Two methods may share a label, but not a column.
    labels = Counter(cube[method].label for method in cube.active)
    names = {m: cube[m].label + f" [{m}]" * (labels[cube[m].label] > 1) for m in cube.active}
    rows: list[Row] = [
        {"Task": name} | {names[m]: runs_cell(cube.runs(m, metric, tasks), metric) for m in names}
        for name, tasks in _named_tasks(cube)
    ]
    if not rows:
        return None
    # Within one task, micro and macro F1 coincide, as do the two explained variances.
    label = "F1" if metric in ("f1_micro", "f1_macro") else style(metric).label.partition(",")[0]
    notes = [f"{NOT_APPLICABLE} marks a score that is undefined for the task."]
    return Table(f"tasks-{cube.name}", f"{cube.title}: {label} by task", rows, notes, folded=True)

"""The study's `compare_with` method against all others: scores, F1, probabilities, intervals."""

from statistics import fmean

import numpy as np

from ilsvm.study.metrics.names import BY_FIFTH

from .._cells import mean_cell, method_cell, signed_cell
from .._comparisons import rivals
from .._config import layout, metric_label
from .._cubes import Cube
from .._stats import mean_ranks
from ..render import Block, Cell, Row, Table
from ._standings import POINT, Leaderboard, Standings
from ._tables import dataset_table, figure_cell, p_cell

_LABEL_METRICS = ("average_precision", "f1_micro", "f1_macro")
_LEVEL_BRIER = 0.02
_BEST_RIVAL = (
    "The best rival of a dataset is the best of all other methods there, specialists included, "
    "apart from the method's own variants. It is picked from these same scores, which favours it."
)


def lead_table(board: Leaderboard, chosen: str) -> Table | None:
    overall, rows = board.overall, []
    strong = [m for m in layout()["strong_rivals"] if m in overall.ranks and m != chosen]
    strong = strong if chosen in overall.ranks else []
    for group in (overall, *board.suites, *board.jobs):
        if not (leads := group.leads(chosen)).size:
            continue
        near = leads >= -POINT
        cells = [Cell(group.title), figure_cell(len(leads)), figure_cell((leads > 0).sum())]
        cells.append(
            Cell(f"{near.sum()} ({near.mean():.0%})", {"": near.sum(), "share": near.mean()})
        )
        cells += [figure_cell(mean, 3, signed=True) for mean in (leads.mean(), np.median(leads))]
        if strong:
            cells.append(figure_cell(mean_ranks(group.matrix([chosen, *strong]))[0], 2))
        rows.append(Row(cells))
    columns = ["Group", "Datasets", "Ahead", "Within 0.01 or ahead", "Mean lead", "Median lead"]
    notes = [_BEST_RIVAL]
    if strong:
        columns.append("Rank among the strong")
        names = ", ".join(map(overall.label, [chosen, *strong]))
        notes.append(f"The last column is the mean rank among these alone: {names}.")
    title = f"{overall.label(chosen)} against the best rival of each dataset"
    return Table("lead", title, columns, rows, notes) if rows else None


def head_to_head_table(overall: Standings, chosen: str) -> Table:
    rows, ranked = [], list(overall.ranks)
    for method in overall.methods:
        shared = [result for result in overall.of(method) if chosen in result.scores]
        if method == chosen or not shared:
            continue
        leads = np.array([result.scores[chosen] - result.scores[method] for result in shared])
        p = figure_cell(np.nan)
        if overall.tests and {chosen, method} <= set(ranked):
            p = p_cell(overall.tests.corrected[ranked.index(chosen), ranked.index(method)])
        counts = [figure_cell(which.sum()) for which in (leads > 0, leads == 0, leads < 0)]
        name = method_cell(overall.cubes[method], method)
        rows.append(Row([name, *counts, figure_cell(leads.mean(), 3, signed=True), p]))
    columns = ["Against", "Wins", "Ties", "Losses", "Mean lead", "Corrected p"]
    notes = ["Over the datasets that both ran on. The p-values are those of the rank tests."]
    title = f"{overall.label(chosen)} against each method"
    return Table("head-to-head", title, columns, rows, notes)


def _scored(board: Leaderboard, chosen: str, metric: str) -> list[Cube]:
    cubes = (result.cube for result in board.overall.results)
    return [cube for cube in cubes if cube.runs(chosen, metric).whole]


def label_table(board: Leaderboard, chosen: str) -> Table | None:
    """Average precision needs no threshold, and F1 shows what the thresholds make of it."""
    rows = []
    for cube in (c for c in _scored(board, chosen, "f1_micro") if c.job == "labels"):
        cells = [Cell(cube.title)]
        for metric in _LABEL_METRICS:
            runs, rival = cube.runs(chosen, metric), cube.best(rivals(cube, chosen), metric)
            lead = runs.mean - cube.runs(rival or "", metric).mean
            cells.append(mean_cell(runs, metric))
            cells.append(figure_cell(lead) if np.isnan(lead) else signed_cell(lead, metric))
        rows.append(Row(cells))
    columns = [c for m in _LABEL_METRICS for c in (metric_label(m), f"{metric_label(m)}, lead")]
    notes = ["Average precision needs no threshold. A lead is over the best rival on that metric."]
    title = f"{board.overall.label(chosen)} on label matrices"
    return Table("lead-labels", title, ["Dataset", *columns], rows, notes) if rows else None


def brier_tables(board: Leaderboard, chosen: str) -> list[Block]:
    cubes, rows = _scored(board, chosen, "brier"), []
    for method in (method for method in board.overall.methods if method != chosen):
        means = [[c.runs(m, "brier").mean for m in (chosen, method)] for c in cubes]
        ours, theirs = np.reshape([pair for pair in means if not np.isnan(pair[1])], (-1, 2)).T
        if ours.size:
            level = np.abs(ours - theirs) <= _LEVEL_BRIER * theirs
            counts = ((ours < theirs) & ~level, level, (ours > theirs) & ~level)
            cells = [method_cell(board.overall.cubes[method], method)]
            cells += [figure_cell(which.sum()) for which in counts]
            rows.append(Row([*cells, figure_cell(ours.mean(), 3), figure_cell(theirs.mean(), 3)]))
    if not rows:
        return []
    columns = ["Against", "Better", "Level", "Worse", "Mean Brier score", "The other's mean"]
    notes = [
        "Counts of the datasets where both give probabilities. A lower score is better, and level "
        f"means within {_LEVEL_BRIER:.0%} of the other's."
    ]
    title = f"Probabilities of {board.overall.label(chosen)}"
    by_dataset = dataset_table(
        "brier", "Brier score on each dataset", board.overall, dict.fromkeys(cubes, "brier")
    )
    return [Table("lead-brier", title, columns, rows, notes), by_dataset]


def coverage_table(standings: Standings, chosen: str | None) -> Table | None:
    cubes = [result.cube for result in standings.results]
    cubes = [cube for cube in cubes if cube.runs(chosen or "", "interval_coverage").whole]
    if not cubes or not chosen:
        return None
    shares = [m for m in ("interval_coverage", *BY_FIFTH) if all(m in c.metrics for c in cubes)]
    sizes = ("interval_width", "interval_score", "rmse")
    metrics = shares + [metric for metric in sizes if any(metric in c.metrics for c in cubes)]
    rows = [
        Row([Cell(c.title), *(mean_cell(c.runs(chosen, m), m) for m in metrics)]) for c in cubes
    ]
    means = [figure_cell(fmean(c.runs(chosen, m).mean for c in cubes), 3) for m in shares]
    rows.append(Row([Cell("Mean"), *means, *(Cell() for _ in metrics[len(shares) :])]))
    notes = ["The fifths order the test rows by their predictions, lowest first."] * (
        len(shares) > 1
    )
    title = f"Intervals of {standings.label(chosen)}"
    return Table("coverage", title, ["Dataset", *map(metric_label, metrics)], rows, notes)


def interval_table(standings: Standings) -> Table | None:
    metric = "interval_score"
    cubes = [r.cube for r in standings.results if r.cube.best(list(r.scores), metric)]
    title = "Interval score on each dataset"
    table = dataset_table("interval-scores", title, standings, dict.fromkeys(cubes, metric))
    table.notes.append(
        "The width of the 90% interval, plus 20 times the distance of a true value that lies "
        "outside it. Lower is better."
    )
    return table if cubes else None

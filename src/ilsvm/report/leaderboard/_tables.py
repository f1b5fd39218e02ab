"""The standings, the scores behind them, and the tests of the ranks."""

from itertools import combinations

import numpy as np

from .._cells import counted, listed, mean_cell, method_cell, number
from .._config import metric_phrase
from .._cubes import NOT_APPLICABLE, Cube, heading
from .._score_tables import protocol_notes, row_style
from .._stats import LEVEL, RankTests
from ..render import Cell, Row, Table
from ._standings import ALL, Leaderboard, Result, Standings

_RULES = [
    "Rank 1 is the best, and ties share a rank. A method has a mean rank only where it ran on "
    "every dataset of the group, and is ranked among the others that did.",
    "Wins and distance count every method of a dataset, specialists included. Distance is the mean "
    "shortfall from a dataset's best score, on the datasets that the method ran on.",
    "Total time is the CPU time of tuning and fit, as a geometric mean over those datasets.",
]


def figure_cell(value: float, digits: int = 0, signed: bool = False) -> Cell:
    if np.isnan(value):
        return Cell(NOT_APPLICABLE, tone="muted")
    return Cell(number(value, digits, signed), {"": value})


def missing_cell(cube: Cube | None = None, method: str = "") -> Cell:
    """Why a method has no score: it was not run, it failed, or it lacks the metric's outputs."""
    if cube is None or method not in cube.active:
        return Cell("not run", tone="muted")
    is_broken = cube.runs(method, cube.main_metric).broken
    return Cell("failed", tone="bad") if is_broken else figure_cell(np.nan)


def p_cell(p: float) -> Cell:
    return Cell(f"{p:.3f}" if p >= 0.001 else "< 0.001", {"": p})


def standings_table(
    name: str, title: str, groups: list[Standings], folded: bool = False
) -> Table | None:
    rows = []
    for group in groups:
        for method in group.methods:
            cube, distances = group.cubes[method], group.distances(method)
            seconds = group.seconds(method)
            cells = [
                method_cell(cube, method),
                figure_cell(len(distances)),
                figure_cell(group.ranks.get(method, np.nan), 2),
                figure_cell((distances == 0).sum()),
                figure_cell(distances.mean(), 3),
                figure_cell(seconds, 3 if seconds < 1 else 1),
            ]
            rows.append(
                Row(cells, "" if group.title == ALL else group.title, row_style(cube, method))
            )
    columns = [
        "Method",
        "Datasets",
        "Mean rank",
        "Wins",
        "Distance from the best",
        "Total time (s)",
    ]
    return Table(name, title, columns, rows, list(_RULES), 1, "Group", folded) if rows else None


def board_notes(board: Leaderboard, results: list[Result]) -> list[str]:
    """What was ranked, and each exception."""
    study = board.study
    jobs: dict[str, list[str]] = {}
    for group in board.jobs or [board.overall]:
        metrics = dict.fromkeys(metric_phrase(r.cube.main_metric) for r in group.results)
        jobs.setdefault(" or ".join(metrics), []).append(group.title.lower())
    by = "; ".join(f"{metric} for {listed(titles)}" for metric, titles in jobs.items())
    notes = [f"Methods are ranked by {by}."]
    failed = [f"{r.cube.label(m)} on {r.cube.title}" for r in results for m in r.failed]
    if failed:
        notes.append(
            f"Placed last, 0.01 below the worst score, for not finishing: {listed(failed)}."
        )
    cubes = [result.cube for result in results]
    if left_out := [cube.title for cube in study.cubes if cube not in cubes]:
        notes.append(f"Left out, with no two methods to compare: {listed(left_out)}.")
    if absent := [n for n in study.info["datasets"] if n not in {c.name for c in study.cubes}]:
        notes.append(f"Not run: {listed(absent)}.")
    untimed = [c.label(m) for c in cubes for m in c.timed_elsewhere if not c.is_constant(m)]
    if labels := list(dict.fromkeys(untimed)):
        notes.append(f"Times from another machine are not compared: those of {listed(labels)}.")
    return notes + protocol_notes(study, cubes)


def dataset_table(name: str, title: str, overall: Standings, metrics: dict[Cube, str]) -> Table:
    """A row for each dataset, and a column for each method that has any score."""
    methods = [m for m in overall.methods if any(c.runs(m, by).whole for c, by in metrics.items())]
    rows = []
    for cube, metric in metrics.items():
        top = cube.best(methods, metric) if cube.direction(metric) else None
        cells = [Cell(cube.title)]
        for method in methods:
            runs = cube.runs(method, metric)
            if runs.whole:
                cells.append(
                    mean_cell(runs, metric, runs.mean == cube.runs(top or "", metric).mean)
                )
            else:
                cells.append(missing_cell(cube, method))
        rows.append(Row(cells, heading(metric, cube) * (len(set(metrics.values())) > 1)))
    names = [method_cell(overall.cubes[method], method) for method in methods]
    marks = {name.basis for name in names}
    columns = ["Dataset", *(name.text for name in names)]
    return Table(name, title, columns, rows, group_column="Metric", folded=True, marks=marks)


def friedman_text(standings: Standings, tests: RankTests) -> str:
    methods = len(standings.ranks)
    p = p_cell(tests.p).text
    finding = "They differ." if tests.p < 1 - LEVEL else "That does not show that they differ."
    return (
        f"Friedman's test of the {methods} methods that ran on all "
        f"{counted(len(standings.results), 'dataset')} gives χ² = {tests.statistic:.1f} on "
        f"{methods - 1} degrees of freedom, p {'= ' * p[0].isdigit()}{p}. {finding}"
    )


def pair_table(standings: Standings, tests: RankTests) -> Table:
    methods, rows = list(standings.ranks), []
    for i, j in combinations(range(len(methods)), 2):
        first, second = standings.matrix([methods[i], methods[j]]).T
        cells = [method_cell(standings.cubes[m], m) for m in (methods[i], methods[j])]
        cells += [figure_cell(won.sum()) for won in (first > second, first < second)]
        rows.append(Row([*cells, p_cell(tests.pairwise[i, j]), p_cell(tests.corrected[i, j])]))
    columns = ["Method", "Against", "Wins", "Losses", "p", "Corrected p"]
    notes = [
        "Two-sided Wilcoxon signed-rank tests over the datasets, with Holm's correction for "
        f"{counted(len(rows), 'pair')}."
    ]
    return Table("rank-tests", "Each pair of methods", columns, rows, notes, 2, folded=True)

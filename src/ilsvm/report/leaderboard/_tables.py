"""The leaderboard's sections: against the best rival, by rank, tests of the ranks, intervals."""

from itertools import combinations

import numpy as np
import pandas as pd

from ilsvm.study.metrics.names import BY_FIFTH

from .._cells import (
    counted,
    difference_cell,
    listed,
    mean_cell,
    number,
    number_cell,
    p_cell,
    ratio_cell,
    reason_cell,
    runs_cell,
)
from .._config import style
from .._cubes import heading
from .._scores import protocol_notes, score_cells
from .._stats import LEVEL
from .._study import Study
from ..render.document import Block, Cell, Row, Section, Table
from . import _figures
from ._board import Board, mean_ranks, merits, tests_of

_RANKS = [
    "Rank 1 is the best, and ties share a rank. A method has a mean rank only where it ran on "
    "every dataset of the group, and is ranked among the others that did.",
    "Wins and distance count every method of a dataset, specialists included. Distance is the mean "
    "shortfall from a dataset's best score, on the datasets that the method ran on.",
    "Total time is the CPU time of tuning and fit, as a geometric mean over those datasets.",
]
_RIVAL = (
    "A dataset's best rival is the best of all methods there but the subject and its variants. It "
    "is picked from these same scores, which favours it."
)


def leaderboard_sections(study: Study) -> list[Section]:
    if not study.has_leaderboard or (board := Board(study)).rows.empty:
        return []
    word = "loss" if board.by_loss else "lead"
    each = "loss-ratios" if board.by_loss else "lead-datasets"
    halves = {title: rows for title, rows in board.groups("half").items() if "," in title}
    standings = [
        _standings("leaderboard", "Leaderboard", board, board.groups("way") | halves),
        _standings("leaderboard-jobs", "By kind of job", board, board.groups("job"), folded=True),
        _by_dataset("leaderboard-scores", "The scores that are ranked", board, None),
    ]
    standings[0].notes += _exceptions(board)
    summary = [_summary(f"{word}-summary", board), _record(f"{word}-record", board)]
    return [
        Section("Against the best rival", [_figures.time_plot(f"{word}-time", board), *summary]),
        Section("Leaderboard", standings),
        Section("Each dataset", [_figures.edge_plot(each, board), *_each(each, word, board)]),
        Section("Do the ranks differ?", _rank_tests(board)),
        Section("Prediction intervals", _intervals(board)),
    ]


def _edge_cell(board: Board, edge: float) -> Cell:
    return number_cell(board.shown(edge), 3, signed=not board.by_loss)


def _summary(name: str, board: Board) -> Table:
    rows: dict[str, Row] = {method: {"Method": board.name(method)} for method in board.methods}
    for title, group in board.groups("half").items():
        size = group.dataset.nunique()
        edges = group.groupby("method").edge.agg(["mean", "count"]).reindex(list(rows))
        for method, (mean, ran) in edges.iterrows():
            cell = reason_cell("not run")
            if ran > 0:
                cell = _edge_cell(board, mean)
                text = cell.text + f" (on {ran:.0f})" * (ran < size)
                cell = Cell(text, cell.numbers | {"datasets": ran})
            rows[method][f"{title} ({size})"] = cell
    if board.by_loss:
        title, note = "Loss as a ratio to the best rival's", "Geometric means; below 1 is better."
    else:
        title, note = "Lead over the best rival", "Mean leads, where 0.01 is one point."
    return Table(name, title, list(rows.values()), [note, _RIVAL])


def _record(name: str, board: Board) -> Table:
    rows: list[Row] = []
    good = -1 if board.by_loss else 1
    for title, group in board.groups("half").items():
        if edges := list(board.of_subject(group).values()):
            signs = [good * edge.sign() for edge in edges]
            counts = {"Datasets": len(edges), "Ahead": sum(good * e.mean > 0 for e in edges)}
            counts["Clearly ahead"], counts["Unclear"] = signs.count(1), signs.count(0)
            counts["Clearly behind"] = signs.count(-1)
            worst = _edge_cell(board, good * min(good * edge.mean for edge in edges))
            cells = {column: number_cell(count) for column, count in counts.items()}
            rows.append({"Group": title, **cells, "Worst": worst})
    title = f"{board.name(board.subject).shown if rows else ''} against each dataset's best rival"
    return Table(name, title, rows, ["Clearly means that the 95% interval says so."])


def _each(name: str, word: str, board: Board) -> list[Table]:
    """The subject on each dataset, and then every method."""
    own: list[Row] = []
    every: list[Row] = []
    names = {method: board.name(method).shown for method in board.methods}
    for title, group in board.groups("half").items():
        edges = board.of_subject(group)
        for dataset, rows in group.groupby("dataset", sort=False):
            cube, rows = board.cubes[dataset], rows.set_index("method")
            row: Row = {"Group": title, "Dataset": cube.title}
            every.append(row | dict.fromkeys(names.values(), reason_cell("not run")))
            for method, (edge, broken) in rows[["edge", "broken"]].iterrows():
                failed = reason_cell("failed", broken=True)
                every[-1][names[method]] = failed if broken else _edge_cell(board, edge)
            if dataset in edges:
                metric, rival = cube.main_metric, rows.rival.iloc[0]
                row |= {"Metric": heading(metric, cube), "Best rival": board.name(rival)}
                row["Rival's"] = mean_cell(metric, rows["mean"][rival])
                row["Score"] = runs_cell(cube.runs(board.subject, metric), metric)
                if board.by_loss:
                    own.append(row | {"Ratio": ratio_cell(edges[dataset])})
                else:
                    own.append(row | {"Lead": difference_cell(edges[dataset], "")})
    title = "Every method against the best rival"
    return [
        Table(name, f"{names.get(board.subject)} on each dataset", own, [_RIVAL], 4, grouped=True),
        Table(f"{word}-methods", title, every, [], 2, grouped=True),
    ]


def _standings(
    name: str, title: str, board: Board, groups: dict[str, pd.DataFrame], folded: bool = False
) -> Table:
    rows: list[Row] = []
    for group, members in groups.items():
        matrix = merits(members)
        found = members.groupby("method").agg(
            datasets=("merit", "size"),
            wins=("distance", lambda distance: (distance == 0).sum()),
            distance=("distance", "mean"),
        )
        timed = members[~members.broken].groupby("method").seconds
        found["seconds"] = timed.agg(lambda seconds: np.exp(np.log(seconds).mean(skipna=False)))
        found["place"] = mean_ranks(matrix) if matrix.shape[1] > 1 else np.nan
        rows += [
            {
                "Group": group,
                "Method": board.name(method.Index),
                "Datasets": number_cell(method.datasets),
                "Mean rank": number_cell(method.place, 2),
                "Wins": number_cell(method.wins),
                "Distance from the best": number_cell(method.distance, 3),
                "Total time (s)": number_cell(method.seconds, 3 if method.seconds < 1 else 1),
            }
            for method in found.sort_values(["place", "distance"]).itertuples()
        ]
    return Table(name, title, rows, list(_RANKS), 2, grouped=True, folded=folded)


def _exceptions(board: Board) -> list[str]:
    study, cubes = board.study, list(board.cubes.values())
    failed = board.rows[board.rows.broken]
    methods = [cube[method] for cube in cubes for method in cube.active]
    lists = {
        "Methods are ranked by": [style(cube.main_metric).phrase for cube in cubes],
        "Placed last, 0.01 below the worst score, for not finishing:": [
            f"{board.name(method).text} on {board.cubes[dataset].title}"
            for dataset, method in zip(failed.dataset, failed.method, strict=True)
        ],
        "Left out, with no two methods to compare:": [
            c.title for c in study.cubes if c not in cubes
        ],
        "Not run:": [n for n in study.info["datasets"] if n not in {c.name for c in study.cubes}],
        "Times from another machine are not compared: those of": [
            m.label for m in methods if m.is_timed_elsewhere and not m.is_constant
        ],
    }
    notes = [f"{text} {listed([*dict.fromkeys(items)])}." for text, items in lists.items() if items]
    return notes + protocol_notes(study, cubes)


def _by_dataset(name: str, title: str, board: Board, metric: str | None) -> Table:
    """A row for each dataset and a column for each method; by default, of the ranked metrics."""
    scores = board.study.scores
    wanted = {
        (n, m, metric or c.main_metric) for n, c in board.cubes.items() for m in board.methods
    }
    cells = score_cells(scores[scores.index.isin(wanted) & (scores.runs > 0)], spread=False)
    scored = {method for _, method, _ in cells}
    names = {method: board.name(method).shown for method in board.methods if method in scored}
    rows: list[Row] = []
    for dataset, cube in board.cubes.items():
        shown = metric or cube.main_metric
        found = {text: cells.get((dataset, method, shown), "") for method, text in names.items()}
        if any(found.values()):
            rows.append({"Dataset": cube.title, "Metric": heading(shown, cube), **found})
    return Table(name, title, rows, labels=2, folded=True)


def _rank_tests(board: Board) -> list[Block]:
    matrix = merits(next(iter(board.groups("way").values())))
    if not (tests := tests_of(matrix)):
        return []
    rows: list[Row] = []
    for (i, first), (j, second) in combinations(enumerate(matrix.columns), 2):
        row: Row = {"Method": board.name(first), "Against": board.name(second)}
        row["Wins"] = number_cell((matrix[first] > matrix[second]).sum())
        row["Losses"] = number_cell((matrix[first] < matrix[second]).sum())
        row |= {"p": p_cell(tests.pairwise[i, j]), "Corrected p": p_cell(tests.corrected[i, j])}
        rows.append(row)
    n_datasets, n_methods = matrix.shape
    finding = "They differ." if tests.p < 1 - LEVEL else "That does not show that they differ."
    friedman = (
        f"Friedman's test of the {n_methods} methods that ran on all "
        f"{counted(n_datasets, 'dataset')} gives χ² = {number(tests.statistic, 1)} on "
        f"{n_methods - 1} degrees of freedom, and p = {tests.p:.2g}. {finding}"
    )
    notes = ["Two-sided Wilcoxon signed-rank tests over the datasets, with Holm's correction."]
    table = Table("rank-tests", "Each pair of methods", rows, notes, 2, grouped=True, folded=True)
    return [friedman, _figures.difference_diagram(board, mean_ranks(matrix), tests), table]


def _intervals(board: Board) -> list[Table]:
    rows: list[Row] = []
    metrics = ("interval_coverage", *BY_FIFTH, "interval_width", "interval_score", "rmse")
    for cube in board.cubes.values():
        means = {metric: cube.runs(board.subject, metric).mean for metric in metrics}
        if np.isfinite(means["interval_coverage"]):
            cells = {style(m).label: mean_cell(m, x) for m, x in means.items() if np.isfinite(x)}
            rows.append({"Dataset": cube.title, **cells})
    title = f"Intervals of {board.name(board.subject).shown if rows else ''}"
    notes = ["The fifths order the test rows by their predictions, lowest first."]
    scores = _by_dataset("interval-scores", "Interval scores", board, "interval_score")
    return [Table("coverage", title, rows, notes), scores]

"""Each method's loss as a ratio to the best rival's, for datasets that are ranked by a loss."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from .._cells import counted, listed, mean_cell, method_cell, number, ratio_cell
from .._config import metric_label
from .._cubes import Cube
from .._stats import Ratio
from ..render import Cell, Row, Table
from ._tables import figure_cell, missing_cell

_SHIFTED = "Forward and grouped splits"
_RATIOS = (
    "Each loss is divided by that of the dataset's best rival, so a ratio below 1 beats every "
    "rival that ran there. The best rival is picked from these same scores, which favours it."
)


@dataclass
class Losses:
    """One dataset's. `subject` is the study's `compare_with`, whether or not it ran here."""

    cube: Cube
    subject: str | None

    @cached_property
    def means(self) -> dict[str, float]:
        cube = self.cube
        runs = {m: cube.runs(m, cube.main_metric) for m in cube.active if not cube.is_constant(m)}
        return {method: at.mean for method, at in runs.items() if at.whole and at.mean > 0}

    @cached_property
    def rival(self) -> str:
        rivals = [m for m in self.means if not self.cube.is_variant(m, self.subject or "")]
        return min(rivals, key=self.means.__getitem__, default="")

    def ratio(self, method: str) -> float:
        return self.means.get(method, np.nan) / self.means[self.rival]

    @cached_property
    def of_subject(self) -> Ratio | None:
        return self.cube.ratio(self.subject, self.rival) if self.subject in self.means else None


@dataclass
class LossGroup:
    title: str
    members: list[Losses]

    def of(self, method: str) -> list[Losses]:
        return [losses for losses in self.members if method in losses.means]

    def ratio(self, method: str) -> float:
        ratios = [losses.ratio(method) for losses in self.of(method)]
        return float(stats.gmean(ratios)) if ratios else np.nan

    def time_ratio(self, method: str, other: str) -> float:
        """On the datasets where both were timed, so that a method for small ones gains nothing."""
        cubes = [losses.cube for losses in self.members]
        ratios = np.array([cube.seconds(method) / cube.seconds(other) for cube in cubes])
        ratios = ratios[np.isfinite(ratios)]
        return float(stats.gmean(ratios)) if ratios.size else np.nan


class LossBoard:
    def __init__(self, cubes: list[Cube], subject: str | None) -> None:
        found = [Losses(cube, subject) for cube in cubes if cube.direction(cube.main_metric) < 0]
        self.subject = subject
        self.whole = LossGroup("All datasets", [losses for losses in found if losses.rival])
        members = self.whole.members
        self.cubes = {method: losses.cube for losses in members for method in losses.means}
        self.methods = sorted(self.cubes, key=lambda m: (m != subject, self.whole.ratio(m)))
        shifted = [losses for losses in members if losses.cube.is_shifted]
        random = _halves([losses for losses in members if losses not in shifted], "Random splits")
        # `panels` pools the few forward and grouped splits, which `groups` keeps in halves.
        self.groups = random + _halves(shifted, _SHIFTED)
        self.panels = random + [LossGroup(_SHIFTED, shifted)] * bool(shifted)

    def label(self, method: str) -> str:
        return self.cubes[method].label(method)


def _halves(members: list[Losses], title: str) -> list[LossGroup]:
    halves: dict[str, list[Losses]] = {}
    for losses in members:
        halves.setdefault(losses.cube.info.get("suite") or "", []).append(losses)
    return [LossGroup(title + f", {half} sets" * bool(half), m) for half, m in halves.items()]


def summary_table(board: LossBoard) -> Table:
    rows = []
    for method in board.methods:
        cells = [method_cell(board.cubes[method], method)]
        for group in board.groups:
            ratio, ran = group.ratio(method), len(group.of(method))
            cell = Cell(number(ratio, 3), {"": ratio, "datasets": ran}) if ran else missing_cell()
            cell.text += f" (on {ran})" * (0 < ran < len(group.members))
            cells.append(cell)
        rows.append(Row(cells, style="ours" * (method == board.subject)))
    columns = ["Method", *(f"{group.title} ({len(group.members)})" for group in board.groups)]
    notes = [_RATIOS, "These are geometric means over the datasets that a method finished on."]
    return Table("loss-summary", "Loss as a ratio to the best rival's", columns, rows, notes)


def record_table(board: LossBoard, subject: str) -> Table:
    rows = []
    for group in board.groups:
        if ratios := [losses.of_subject for losses in group.members if losses.of_subject]:
            signs = [ratio.sign() for ratio in ratios]
            counts = [len(ratios), sum(ratio.mean < 1 for ratio in ratios)]
            counts += [signs.count(sign) for sign in (-1, 0, 1)]
            worst = figure_cell(max(ratio.mean for ratio in ratios), 3)
            rows.append(Row([Cell(group.title), *map(figure_cell, counts), worst]))
    columns = ["Group", "Datasets", "Ahead", "Clearly ahead", "Unclear", "Clearly behind"]
    notes = ["Clearly means that the ratio's interval excludes 1."]
    title = f"{board.label(subject)} against the best rival of each dataset"
    return Table("loss-record", title, [*columns, "Worst ratio"], rows, notes)


def ratio_table(board: LossBoard, subject: str) -> Table:
    rows = []
    for group in board.groups:
        for losses in group.members:
            cube, metric = losses.cube, losses.cube.main_metric
            cells = [Cell(cube.title), Cell(metric_label(metric)), method_cell(cube, losses.rival)]
            cells.append(mean_cell(cube.runs(losses.rival, metric), metric))
            if ratio := losses.of_subject:
                cells += [mean_cell(cube.runs(subject, metric), metric), ratio_cell(ratio)]
            else:
                cells += [missing_cell(cube, subject), Cell()]
            rows.append(Row(cells, group.title))
    columns = ["Dataset", "Loss", "Best rival", "Its loss", board.label(subject), "Ratio"]
    title = f"The loss of {board.label(subject)} on each dataset"
    return Table("loss-ratios", title, columns, rows, [_RATIOS], 3, "Group")


def every_ratio_table(board: LossBoard) -> Table:
    rows = []
    reasons: dict[tuple[str, str], list[str]] = {}
    for group in board.groups:
        for losses in group.members:
            cube, cells = losses.cube, [Cell(losses.cube.title)]
            for method in board.methods:
                if method in losses.means:
                    cells.append(figure_cell(losses.ratio(method), 3))
                    cells[-1].bold = losses.means[method] == min(losses.means.values())
                    continue
                cells.append(missing_cell(cube, method))
                if method in cube.methods and method not in cube.active:
                    reason = cube.runs(method, cube.main_metric).reason.removeprefix("not run: ")
                    reasons.setdefault((method, reason.rstrip(".")), []).append(cube.title)
            rows.append(Row(cells, group.title))
    notes = [_RATIOS] + [
        f"{board.label(method)} is not run on "
        f"{listed(titles) if len(titles) < 4 else counted(len(titles), 'dataset')}: {reason}."
        for (method, reason), titles in reasons.items()
    ]
    names = [method_cell(board.cubes[method], method) for method in board.methods]
    columns, marks = ["Dataset", *(name.text for name in names)], {name.basis for name in names}
    title = "Each method's ratio on each dataset"
    return Table("loss-methods", title, columns, rows, notes, 1, "Group", marks=marks)

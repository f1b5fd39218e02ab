"""Who stands where, as one DataFrame. docs/report.md gives the rules."""

from functools import cached_property

import numpy as np
import pandas as pd

from .._cells import method_cell
from .._config import one_point, style
from .._cubes import Cube
from .._stats import Difference, RankTests, rank_tests
from .._study import Study
from ..render.document import Cell

POINT = 0.01
_JOBS = {
    "classes": "Classes",
    "labels": "Label matrices",
    "task-classes": "Binary tasks",
    "targets": "Target matrices",
    "task-regression": "Regression tasks",
    "regression": "Regression",
}


class Board:
    """`rows` has one row for each dataset and method, but none for constant predictors.

    `merit` is the score on a scale where higher is better and POINT is one point. `edge` sets it
    against the subject's best rival: as the log of the ratio if all metrics are losses, and
    otherwise as a lead in merit.
    """

    def __init__(self, study: Study) -> None:
        self.study, self.by_loss = study, study.ranks_by_loss
        self.subject: str = study.info.get("compare_with") or ""
        found = [self._rows(cube) for cube in study.measured]
        self.rows = pd.concat([rows for rows in found if len(rows)] or found, ignore_index=True)
        self.cubes = {c.name: c for c in study.measured if c.name in set(self.rows.dataset)}

    def _rows(self, cube: Cube) -> pd.DataFrame:
        metric, sign = cube.main_metric, cube.direction(cube.main_metric)
        rows = self.study.scores.xs((cube.name, metric), level=["dataset", "metric"])
        constant = [method for method in cube.active if cube[method].is_constant]
        rows = rows[rows.reason.eq("") | rows.broken].drop(constant, errors="ignore")
        if len(rows) < 2 or rows.broken.all():
            return pd.DataFrame({"dataset": []})
        signed = sign * rows["mean"]
        is_relative = style(metric).has_unit or sign < 0
        unit = (abs(signed.max()) or 1) if is_relative else one_point(metric) / POINT
        # Rounded, since means of the same scores in another order must tie.
        merit = (signed / unit).fillna(signed.min() / unit - POINT).round(10)
        rival = cube.best([m for m in rows.index if not cube.is_variant(m, self.subject)], metric)
        edge = merit - merit.get(rival, np.nan)
        if self.by_loss:
            positive = rows["mean"].where(rows["mean"] > 0)
            edge = np.log(positive / positive.get(rival, np.nan))
        is_random = cube.info.get("split", "random") == "random"
        way = "Random splits" if is_random else "Forward and grouped splits"
        half = cube.info.get("suite")
        return rows.reset_index().assign(
            dataset=cube.name,
            way=way,
            half=way + f", {half} sets" * bool(half),
            # Methods for binary tasks cannot run on tasks of more classes, which go with classes.
            job=_JOBS["classes" if cube.kind == "classes" else cube.job],
            merit=merit.to_numpy(),
            distance=(merit.max() - merit).to_numpy(),
            rival=rival,
            edge=edge.round(10).to_numpy(),
            unit=unit,
            seconds=[_seconds(cube, method) for method in rows.index],
        )

    @cached_property
    def methods(self) -> list[str]:
        """The subject, and then the others from best to worst."""
        means = self.rows.groupby("method").edge.mean().sort_values(ascending=self.by_loss)
        return sorted(means.index, key=lambda method: method != self.subject)

    def name(self, method: str) -> Cell:
        """Marked as old if it is so on any dataset."""
        cubes = [self.cubes[name] for name in self.rows.dataset[self.rows.method == method]]
        return method_cell(max(cubes, key=lambda cube: cube[method].is_old), method)

    def groups(self, by: str) -> dict[str, pd.DataFrame]:
        """Random splits first, since forward and grouped ones repeat their tables."""
        ordered = self.rows.sort_values("way", ascending=False, kind="stable")
        return dict(iter(ordered.groupby(by, sort=False)))

    def shown(self, edge: float) -> float:
        """An edge as a ratio of losses, or as a lead."""
        return np.exp(edge) if self.by_loss else edge

    def of_subject(self, rows: pd.DataFrame) -> dict[str, Difference]:
        """The subject's edge on each of these datasets, with its interval."""
        found = {}
        for row in rows[(rows.method == self.subject) & rows.edge.notna()].itertuples():
            cube = self.cubes[row.dataset]
            gap = cube.versus(self.subject, row.rival, cube.main_metric)
            if not isinstance(gap, Difference):
                found[row.dataset] = Difference(row.edge)
            elif self.by_loss:
                found[row.dataset] = cube.log_ratio(self.subject, row.rival)
            else:
                scale = cube.direction(cube.main_metric) / row.unit
                low, high = sorted([scale * gap.low, scale * gap.high])
                found[row.dataset] = Difference(row.edge, low, high, gap.basis, gap.p)
        return found


def _seconds(cube: Cube, method: str) -> float:
    """The mean time of a run with its tuning, or NaN if it cannot be compared with the others."""
    seconds = np.maximum(cube.runs(method, "total_seconds").mean, 1e-3)
    return np.nan if cube[method].is_timed_elsewhere else float(seconds)


def merits(rows: pd.DataFrame) -> pd.DataFrame:
    """Datasets × the methods that ran on all of them, best first."""
    matrix = rows.pivot(index="dataset", columns="method", values="merit").dropna(axis=1)
    return matrix[mean_ranks(matrix).sort_values(kind="stable").index]


def mean_ranks(matrix: pd.DataFrame) -> pd.Series:
    """1 is the highest merit, and ties share a rank."""
    return matrix.rank(axis=1, ascending=False).mean()


def tests_of(matrix: pd.DataFrame) -> RankTests | None:
    return rank_tests(matrix.to_numpy()) if min(matrix.shape) >= 3 else None

"""Who stands where on a group of datasets. docs/report.md gives the rules."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import stats

from .._comparisons import rivals
from .._config import has_unit, one_point
from .._cubes import Cube, Study
from .._stats import RankTests, mean_ranks, rank_tests

POINT = 0.01
ALL = "All datasets"
_SUITES = {"design": "Design", "confirmation": "Confirmation"}
_JOBS = {
    "classes": "Classes",
    "labels": "Label matrices",
    "task-classes": "Binary tasks",
    "targets": "Target matrices",
    "task-regression": "Regression tasks",
    "regression": "Regression",
}


@dataclass
class Result:
    """One dataset's scores, on a scale where higher is better and POINT is one point."""

    cube: Cube
    scores: dict[str, float]
    failed: list[str]

    def lead(self, method: str) -> float:
        """Over its best rival; NaN if it did not run, or no rival finished."""
        finished = [
            m for m in rivals(self.cube, method) if m in self.scores and m not in self.failed
        ]
        if method not in self.scores or not finished:
            return np.nan
        return round(self.scores[method] - max(self.scores[rival] for rival in finished), 10)


def _result(cube: Cube) -> Result | None:
    metric = cube.main_metric
    runs = {m: cube.runs(m, metric) for m in cube.active if not cube.is_constant(m)}
    scores = {m: cube.direction(metric) * at.mean for m, at in runs.items() if at.whole}
    failed = [method for method, at in runs.items() if at.broken]
    if not scores or len(scores) + len(failed) < 2:
        return None
    is_relative = has_unit(metric) or cube.direction(metric) < 0
    unit = (abs(max(scores.values())) or 1) if is_relative else one_point(metric) / POINT
    scores = {method: score / unit for method, score in scores.items()}
    scores |= dict.fromkeys(failed, min(scores.values()) - POINT)
    # Means of the same scores in another order must tie.
    return Result(cube, {method: round(score, 10) for method, score in scores.items()}, failed)


@dataclass
class Standings:
    title: str
    results: list[Result]

    @cached_property
    def cubes(self) -> dict[str, Cube]:
        """Every method that ran on any of the datasets, with a cube that describes it."""
        return {method: result.cube for result in self.results for method in result.scores}

    def label(self, method: str) -> str:
        return self.cubes[method].label(method)

    def of(self, method: str) -> list[Result]:
        return [result for result in self.results if method in result.scores]

    def matrix(self, methods: Sequence[str]) -> np.ndarray:
        return np.array([[result.scores[m] for m in methods] for result in self.results])

    @cached_property
    def ranks(self) -> dict[str, float]:
        """The mean ranks of the methods that ran on every dataset, best first."""
        methods = [m for m in self.cubes if len(self.of(m)) == len(self.results)]
        if len(methods) < 2:
            return {}
        ranks = zip(methods, mean_ranks(self.matrix(methods)).tolist(), strict=True)
        return dict(sorted(ranks, key=lambda item: item[1]))

    @cached_property
    def methods(self) -> list[str]:
        """The ranked methods, then the others by their distance from the best."""
        others = [method for method in self.cubes if method not in self.ranks]
        return [*self.ranks, *sorted(others, key=lambda method: self.distances(method).mean())]

    def distances(self, method: str) -> np.ndarray:
        """From the best of all the methods, on each dataset that this one ran on."""
        return np.array([max(r.scores.values()) - r.scores[method] for r in self.of(method)])

    def leads(self, method: str) -> np.ndarray:
        leads = np.array([result.lead(method) for result in self.results])
        return leads[~np.isnan(leads)]

    def seconds(self, method: str) -> float:
        """The geometric mean of tuning and fit, which no single large dataset can dominate."""
        times = [r.cube.seconds(method) for r in self.of(method) if method not in r.failed]
        return float(stats.gmean(times)) if times else np.nan

    @cached_property
    def tests(self) -> RankTests | None:
        enough = len(self.ranks) >= 3 and len(self.results) >= 3
        return rank_tests(self.matrix(list(self.ranks))) if enough else None


class Leaderboard:
    """The standings on all datasets, on each half of the suite, and for each kind of job."""

    def __init__(self, study: Study, cubes: list[Cube]) -> None:
        self.study = study
        results = [result for cube in cubes if (result := _result(cube))]
        self.overall = Standings(ALL, results)
        self.suites = self._groups(_SUITES, [r.cube.info.get("suite") for r in results])
        # Tasks of three or more classes go with classes: methods for binary tasks cannot run there.
        jobs = ["classes" if r.cube.kind == "classes" else r.cube.job for r in results]
        self.jobs = self._groups(_JOBS, jobs)
        self.chosen = next(
            (r.cube.compare_with for r in results if r.cube.compare_with in r.scores), None
        )

    def _groups(self, titles: dict[str, str], keys: Sequence[str | None]) -> list[Standings]:
        """No groups when one of them would only repeat the whole."""
        pairs = list(zip(keys, self.overall.results, strict=True))
        return [
            Standings(title, [result for key, result in pairs if key == wanted])
            for wanted, title in titles.items()
            if 0 < keys.count(wanted) < len(keys)
        ]

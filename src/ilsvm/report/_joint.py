"""The paper's thesis, put to the kernel model: its joint fit beside its decoupled one."""

from collections.abc import Iterable

import numpy as np
from scipy import stats

from ._cells import number
from ._config import one_point
from ._cubes import Cube, Study
from ._stats import Difference
from .render import Cell, Row, Table

_JOINT, _DECOUPLED = "kernel-ilsvm", "kernel-ibp-svm"


def joint_table(studies: Iterable[Study]) -> Table | None:
    rows = []
    for study in studies:
        cubes = [
            cube
            for cube in study.measured
            if all(cube.runs(method, cube.main_metric).whole for method in (_JOINT, _DECOUPLED))
        ]
        for by_loss in (True, False):
            if alike := [c for c in cubes if (c.direction(c.main_metric) < 0) == by_loss]:
                signs, effect = _by_loss(alike) if by_loss else _by_score(alike)
                counts = [len(alike), *(signs.count(sign) for sign in (1, 0, -1))]
                rows.append(Row([*map(Cell, [study.name, *map(str, counts), effect])]))
    columns = ["Study", "Datasets", "Joint is better", "Unclear", "Joint is worse", "On average"]
    notes = ["Better and worse mean that the paired 95% interval on a dataset says so."]
    return Table("joint", "Joint and decoupled fits", columns, rows, notes) if rows else None


def _by_loss(cubes: list[Cube]) -> tuple[list[int], str]:
    ratios = [cube.ratio(_JOINT, _DECOUPLED) for cube in cubes]
    mean = stats.gmean([ratio.mean for ratio in ratios])
    return [-ratio.sign() for ratio in ratios], f"{number(mean, 3)} × the loss"


def _by_score(cubes: list[Cube]) -> tuple[list[int], str]:
    signs, points = [], []
    for cube in cubes:
        difference = cube.versus(_JOINT, _DECOUPLED, cube.main_metric)
        assert isinstance(difference, Difference)
        signs.append(difference.sign())
        points.append(difference.mean / one_point(cube.main_metric))
    return signs, f"{number(float(np.mean(points)), 2, signed=True)} points of score"

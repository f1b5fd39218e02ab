"""The paper's numbers, and the datasets and methods that stand beside them."""

from collections.abc import Sequence
from functools import cache

import pandas as pd

from ilsvm.study import CONFIG
from ilsvm.study.plan import layout

from .._cubes import Cube
from .._study import Study
from ..render.document import Cell


@cache
def _published() -> pd.DataFrame:
    """As text, so that `mean` and `sd` keep their printed digits."""
    return pd.read_csv(CONFIG / "published.csv", dtype=str, keep_default_na=False)


@cache
def _cells() -> dict[tuple[str, str, str, int], Cell]:
    cells = {}
    for row in _published()[::-1].itertuples():
        numbers: dict[str, float | str] = {"": float(row.mean)}
        numbers |= {"sd": float(row.sd)} if row.sd else {}
        text = row.mean + f" ± {row.sd}" * bool(row.sd)
        cells[row.dataset, row.method, row.metric, int(row.train_percent)] = Cell(text, numbers)
    return cells


def published_cell(cube: Cube, method: str, metric: str, percent: int = 100) -> Cell:
    """Empty where the paper has no such number."""
    return _cells().get((cube.paper_name, method, metric, percent), Cell())


def published_mean(cube: Cube, method: str, metric: str, percent: int = 100) -> float:
    return float(published_cell(cube, method, metric, percent).numbers.get("", "nan"))


def printed_methods(table: str) -> dict[str, str]:
    """The methods of one of the paper's tables, in its order, with their printed labels."""
    rows = _published()["table" + _published().table == table]
    return dict(zip(rows.method, rows.method_as_printed, strict=True))


def paper_cubes(study: Study, datasets: Sequence[str]) -> list[Cube]:
    """The cubes of these datasets whose scores can stand beside the paper's."""
    cubes = [cube for cube in study.cubes if cube.in_the_paper]
    return [cube for name in datasets for cube in cubes if name in (cube.name, cube.paper_name)]


def under_2011(method: str) -> str:
    """The method that runs one of our models by the paper's protocol, or "" for any other."""
    return layout()["under_2011"].get(method, "")


def versions(name: str) -> list[str]:
    """The methods that may stand for a printed one, the closest to it first."""
    return [*filter(None, [under_2011(name), layout()["no_intercept"].get(name)]), name]


def as_printed(cube: Cube, name: str) -> str:
    """Ours by the paper's protocol, and a rival without an intercept where that ran."""
    return under_2011(name) or next((m for m in versions(name) if m in cube.active), name)

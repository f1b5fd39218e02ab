"""The paper's numbers, and the datasets and methods that stand beside them."""

import csv
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

from .._cells import listed, score_cell
from .._config import CONFIG, layout, metric_phrase, one_point
from .._cubes import Cube, Study
from ..render import Cell


@dataclass(frozen=True)
class Published:
    """One number of the paper. `mean` and `sd` keep their printed digits."""

    table: int
    dataset: str
    method: str
    label: str
    metric: str
    train_percent: int
    mean: str
    sd: str


@cache
def published() -> list[Published]:
    with open(CONFIG / "published.csv", encoding="utf-8", newline="") as file:
        return [
            Published(
                table=int(row["table"]),
                dataset=row["dataset"],
                method=row["method"],
                label=row["method_as_printed"],
                metric=row["metric"],
                train_percent=int(row["train_percent"]),
                mean=row["mean"],
                sd=row["sd"],
            )
            for row in csv.DictReader(file)
        ]


def find_published(cube: Cube, method: str, metric: str, percent: int = 100) -> Published | None:
    key = (paper_name(cube), method, metric, percent)
    matches = (p for p in published() if (p.dataset, p.method, p.metric, p.train_percent) == key)
    return next(matches, None)


def published_cell(printed: Published | None) -> Cell:
    if printed is None:
        return Cell()
    cell = Cell(printed.mean, {"": float(printed.mean)})
    if printed.sd:
        cell.text += f" ± {printed.sd}"
        cell.numbers["sd"] = float(printed.sd)
    return cell


def paper_name(cube: Cube) -> str:
    return layout()["same_data"].get(cube.name, cube.name)


def paper_cubes(study: Study, datasets: Sequence[str]) -> list[Cube]:
    """The cubes of these datasets whose scores can stand beside the paper's."""
    # A leaderboard resplits its datasets, or caps their rows.
    if study.has_leaderboard or study.name in layout()["apart"] or study.info["score_on"] != "test":
        return []
    return [cube for name in datasets for cube in study.cubes if paper_name(cube) == name]


def under_2011(method: str) -> str:
    """The method that runs one of our models by the paper's protocol, or "" for any other."""
    return layout()["under_2011"].get(method, "")


def printed_methods(number: int) -> dict[str, str]:
    """The methods of one of the paper's tables, with their printed labels."""
    return {entry.method: entry.label for entry in published() if entry.table == number}


def as_printed(cube: Cube, name: str) -> str:
    """The method that comes closest to a printed one: without an intercept, where that ran."""
    plain = layout()["no_intercept"].get(name)
    return under_2011(name) or (plain if plain in cube.active else name)


def default_form(method: str) -> str:
    """The inverse of `under_2011`; any other method is its own default form."""
    return next((name for name, old in layout()["under_2011"].items() if old == method), method)


def below_published(study: Study) -> Iterator[str]:
    datasets = dict.fromkeys(d for spec in layout()["tables"].values() for d in spec["datasets"])
    for cube in paper_cubes(study, list(datasets)):
        for method in (m for m in cube.active if cube.family(m) == "ours"):
            phrases = []
            for metric in cube.qualities:
                name = default_form(method)
                printed, runs = (
                    find_published(cube, name, metric),
                    cube.runs(method, metric),
                )
                if printed and runs.mean < float(printed.mean) - one_point(metric):
                    measured = score_cell(runs, metric).text.split()[0]
                    phrase = metric_phrase(metric)
                    phrases.append(f"{phrase} ({measured} against {printed.mean})")
            if phrases:
                yield f"{cube.title}: {cube.label(method)} in {listed(phrases)}."

"""A study's cubes, with their scores as one tidy table."""

from functools import cached_property
from itertools import product
from pathlib import Path
from statistics import mode

import pandas as pd

from ilsvm._util.files import Json
from ilsvm.study.plan import layout

from ._cubes import Cube


class Study:
    """`tables` is the layout of the paper's tables, and of any that the config adds."""

    def __init__(self, info: Json, cubes: list[Cube], tables: Json) -> None:
        self.info, self.cubes, self.tables = info, cubes, tables
        self.name, self.title = info["name"], info["title"] or info["name"]
        self.measured = [cube for cube in cubes if cube.supplied and cube.active]
        self.has_leaderboard = any(cube.study.get("rank_by") for cube in self.measured)
        by_loss = all(cube.direction(cube.main_metric) < 0 for cube in self.measured)
        self.ranks_by_loss = self.has_leaderboard and by_loss

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The tidy table that the others are cut from: one row for each dataset, method and metric.

        `reason` says why a result is not whole, and `direction` is 0 for what is not a quality.
        """
        rows = []
        for cube in self.measured:
            for method, metric in product(cube.active, cube.metrics):
                runs, direction = cube.runs(method, metric), cube.direction(metric)
                about = [runs.reason, runs.broken, direction * (metric in cube.qualities)]
                rows.append([cube.name, method, metric, runs.mean, runs.sd, runs.count, *about])
        keys, values = ["dataset", "method", "metric"], ["mean", "sd", "runs"]
        frame = pd.DataFrame(rows, columns=[*keys, *values, "reason", "broken", "direction"])
        return frame.astype({"broken": bool, "mean": float, "direction": int}).set_index(keys)

    def by_kind(self) -> dict[str, list[Cube]]:
        kinds: dict[str, list[Cube]] = {}
        for cube in self.cubes:
            kinds.setdefault(cube.kind, []).append(cube)
        return kinds


def load_study(
    source: Path | list[Path], tables: Json | None = None, versions: Json | None = None
) -> Study:
    """From a folder of cubes, or a list. `versions` are those that the methods declare today."""
    paths = source if isinstance(source, list) else sorted(source.glob("[!.]*.nc"))
    if not paths:
        raise FileNotFoundError(f"{source} holds no result cubes (*.nc).")
    cubes = [Cube(path) for path in paths]
    labels = [cube.shown_name for cube in cubes]
    for cube in cubes:
        # Tables group their rows by this name, so two datasets must not share it.
        if labels.count(cube.shown_name) > 1:
            cube.shown_name += f" [{cube.name}]"
        for method, current in (versions or {}).get(cube.name, {}).items():
            # After "+" comes the digest of a user's own code.
            version = cube[method].version.partition("+")[0]
            cube[method].is_old = method in cube.active and version not in map(str, current)
    _mark_other_machines(cubes)
    order = [*cubes[0].study["datasets"], *(cube.name for cube in cubes)]
    ordered = sorted(cubes, key=lambda cube: order.index(cube.name))
    return Study(cubes[0].study, ordered, tables or layout()["tables"])


def _mark_other_machines(cubes: list[Cube]) -> None:
    """Times are compared on one machine: that of the study's subject, or else of most methods."""
    everyone = [cube[method].machine for cube in cubes for method in cube.active]
    subject = [cube[cube.compare_with].machine for cube in cubes if cube.compare_with]
    main = mode([*filter(None, subject)] or [*filter(None, everyone)] or [""])
    for cube in cubes:
        for method in cube.active:
            cube[method].is_timed_elsewhere = cube[method].machine != main

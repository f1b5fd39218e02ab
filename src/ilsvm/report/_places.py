"""One dataset's methods in order, as `ilsvm compare` prints them."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from ._cubes import Cube
from ._stats import Difference


class Place(NamedTuple):
    """Margins are half of a 95% interval over splits. `problem` says why there is no score."""

    label: str
    seconds: float  # of CPU, for all its tuning and fits
    score: float = np.nan
    margin: float = np.nan
    behind: float = np.nan  # the first
    behind_margin: float = np.nan
    problem: str = ""


def read_places(path: Path) -> list[Place]:
    """The methods of a cube that ran, the best by its main metric first."""
    cube = Cube(path)
    metric, sign = cube.main_metric, cube.direction(cube.main_metric)
    first, places = cube.best(cube.active, metric), []
    for method in cube.active:
        runs = cube.runs(method, metric)
        spent = (cube.runs(method, "fit_seconds").scores, cube.array("tune_seconds", method))
        place = Place(cube[method].label, float(sum(map(np.nansum, spent))))
        own, gap = cube.difference([runs], []), cube.versus(first or method, method, metric)
        if isinstance(own, Difference) and isinstance(gap, Difference):
            place = place._replace(score=own.mean, margin=own.high - own.mean)
            place = place._replace(behind=sign * gap.mean, behind_margin=gap.high - gap.mean)
        else:
            messages = filter(None, map(str, cube.array("message", method).flat))
            place = place._replace(problem=next(messages, f"it gives no {metric}"))
        places.append(place)
    return sorted(places, key=lambda place: np.nan_to_num(place.behind, nan=np.inf))

"""The fitted members, whose weighted sum is the prediction."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ilsvm._util.arrays import Array

from .prior.inputs import PriorRows
from .problem import Map
from .transforms import Link


class Scorer(Protocol):
    def scores(self, new: PriorRows, map_: Map = map) -> Array: ...


@dataclass(frozen=True)
class FittedMember:
    solution: Scorer
    link: Link
    weights: Array  # for each output


@dataclass(frozen=True)
class Ensemble:
    members: tuple[FittedMember, ...]
    base: Array
    floor: Array  # of a member's mean and of the whole; −∞ unless the targets are positive

    def means(self, rows: PriorRows, map_: Map = map) -> Array:
        total = np.tile(self.base, (len(rows), 1))
        for member in self.members:
            total += member.weights * np.maximum(
                member.link.mean(member.solution.scores(rows, map_), rows.codes), self.floor
            )
        return np.maximum(total, self.floor)

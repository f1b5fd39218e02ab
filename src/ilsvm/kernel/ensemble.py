"""The fitted members, whose weighted sum is the prediction."""

from dataclasses import dataclass

import numpy as np

from ilsvm._util.arrays import Array

from .likelihoods import Link
from .prior.inputs import PriorRows
from .problem import Map
from .solvers.cells import Cells
from .solvers.landmarks import Landmarks


@dataclass(frozen=True)
class Member:
    solution: Cells | Landmarks
    link: Link
    weights: Array  # for each output


@dataclass(frozen=True)
class Ensemble:
    members: tuple[Member, ...]
    base: Array
    floor: Array  # of a member's mean and of the whole; −∞ unless the targets are positive
    for_new_tasks: "Ensemble | None" = None  # where tasks have units, which a new one lacks

    def means(self, rows: PriorRows, each: Map = map) -> Array:
        total = np.tile(self.base, (len(rows), 1))
        for member in self.members:
            total += member.weights * np.maximum(
                member.link.mean(member.solution.scores(rows, each), rows.codes), self.floor
            )
        if self.for_new_tasks and (new := rows.codes[:, -1] < 0).any():
            total[new] = self.for_new_tasks.means(rows[new], each)
        return np.maximum(total, self.floor)

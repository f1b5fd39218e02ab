"""Posterior variances, each conditioned on the rows most like the new one."""

from dataclasses import dataclass

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..compiled import tiles
from ..prior.covariance import Prior
from ..prior.inputs import PriorRows
from ..problem import Map, Regression, row_noise
from .cover import Cover


@dataclass(frozen=True)
class Nearest:
    cover: Cover
    problem: Regression

    @classmethod
    def of(cls, prior: Prior, problem: Regression, map_: Map = map) -> "Nearest":
        usable = np.flatnonzero(problem.weights.any(axis=1))
        return cls(Cover.of(prior, problem.rows, usable, defaults.CELL_ROWS, map_), problem)

    def __call__(
        self,
        new: PriorRows,
        without: Array | None = None,
        map_: Map = map,
        units: Array | None = None,
    ) -> tuple[Array, Array]:
        """Each score's variance, and how much wilder than expected its neighbours' targets are.

        `without` names, for each new row, a training row to leave out, or −1. Given each training
        row's unit, it names a unit.
        """
        cover, problem, prior = self.cover, self.problem, self.cover.prior
        variance, surprise = np.ones((2, len(new), problem.Y.shape[1]))

        def serve(job: tuple[int, Array]) -> None:
            cell, own = job
            members, points = cover.members[cover.span(cell)], prior.embed(new[own], onward=True)
            variance[own] = prior.diagonal(points)[:, None]
            count = min(defaults.NEIGHBOURS, len(members) - 1)
            if count < 1:
                return
            likeness = prior.between(points, cover.points(cell), linear=False)
            if without is not None:
                names = members if units is None else units[members]
                likeness[names == without[own, None]] = -np.inf
            best = np.sort(np.argpartition(-likeness, count - 1, axis=1)[:, :count], axis=1)
            used, nearest = np.unique(members[best], return_inverse=True)
            given = prior.embed(problem.rows[used])
            K, cross = (
                prior.within(given).copy(),
                np.take_along_axis(prior.between(points, given), nearest, 1),
            )
            for outputs in problem.patterns:
                noise = row_noise(prior.noise, problem.weights[used, outputs[0]], K.diagonal())
                Y, entries = problem.Y[used[:, None], outputs], (own[:, None], outputs)
                explained, surprise[entries] = tiles.condition(K, noise, Y, nearest, cross)
                variance[entries] -= explained[:, None]

        served = cover.served(new, blend=False).items()
        list(
            map_(
                serve,
                [
                    (c, own[i : i + 2048])
                    for c, (own, _) in served
                    for i in range(0, len(own), 2048)
                ],
            )
        )
        return np.maximum(variance, 0), surprise

"""The tasks' log likelihoods once their losses are augmented."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ilsvm._util.arrays import Array

from .normals import draw_normal


@dataclass(frozen=True)
class Quadratic:
    """The log likelihood hᵀw − wᵀAw / 2 of each task's weights w. One A may serve all tasks."""

    A: Array
    h: Array

    def times(self, w: Array) -> Array:
        return self._apply(self.A, np.broadcast_to(w, self.h.shape))

    def given(self, w: Array) -> "Quadratic":
        """Of weights that are added to w."""
        return Quadratic(self.A, self.h - self.times(w))

    def integrated(self, basis: Array) -> "Quadratic":
        """What is left once standard normal weights along `basis` are integrated out."""
        cross = self.A @ basis.T
        gains = cross @ np.linalg.inv(basis @ cross + np.eye(len(basis)))
        return Quadratic(self.A - gains @ cross.mT, self.h - self._apply(gains, self.h @ basis.T))

    def pooled(self) -> "Quadratic":
        """Of weights that all tasks share."""
        return Quadratic(len(self.h) * self.A.mean(axis=0)[None], self.h.sum(axis=0)[None])

    def draw(self, basis: Array, rng: Generator, old: Array | None) -> Array:
        """Weights along `basis`, whose prior is standard normal."""
        pulls = self.grouped(self.h @ basis.T)
        values = draw_normal(
            basis @ self.A @ basis.T, pulls, rng, None if old is None else self.grouped(old)
        )
        return values.mT.reshape(len(self.h), len(basis))

    def grouped(self, rows: Array) -> Array:
        """Each task's row as a column beside its A."""
        return rows.reshape(len(self.A), len(rows) // len(self.A), rows.shape[1]).mT

    def _apply(self, matrices: Array, rows: Array) -> Array:
        return (matrices @ self.grouped(rows)).mT.reshape(self.h.shape)

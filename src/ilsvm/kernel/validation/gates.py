"""A gate says how much each new row resembles a validation's held-out rows, from 0 to 1."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ilsvm._util.arrays import Array

from ..prior.inputs import PriorRows
from .sketch import Sketch


@dataclass(frozen=True)
class Always:
    def __call__(self, rows: PriorRows) -> Array:
        return np.ones(len(rows))


@dataclass(frozen=True)
class NewLevel:
    """Rows whose level of this category had no known target in the fit."""

    category: int
    known: Array  # the codes of those that had

    def __call__(self, rows: PriorRows) -> Array:
        return 1.0 * ~np.isin(rows.codes[:, self.category], self.known)


@dataclass(frozen=True)
class Later:
    """Rows whose time, which is this number, is past its last knot."""

    number: int
    knot: int

    def __call__(self, rows: PriorRows) -> Array:
        return 1.0 * (self.horizons(rows) > 0)

    def horizons(self, rows: PriorRows) -> Array:
        """How far past, as a share of the time that the training rows span."""
        return np.maximum(rows.places[:, self.number] / self.knot - 1, 0)


@dataclass(frozen=True)
class Far:
    """Rows whose nearest training row is as far as another group would be, and not as a mate."""

    sketch: Sketch
    points: Array  # of the training rows
    distances: Array  # rising
    shares: Array  # at those distances

    def __call__(self, rows: PriorRows) -> Array:
        nearest = self._index.kneighbors(self.sketch(rows))[0][:, 0]
        return np.interp(nearest, self.distances, self.shares)

    @property
    def reach(self) -> float:
        """The distance at which a row is as likely a mate as not."""
        return float(np.interp(0.5, self.shares, self.distances))

    @cached_property
    def _index(self) -> NearestNeighbors:
        return NearestNeighbors(n_neighbors=1).fit(self.points.astype(float))


Gate = Always | NewLevel | Later | Far

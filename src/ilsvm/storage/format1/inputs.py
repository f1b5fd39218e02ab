"""How format 1 chose, scaled and stepped its inputs."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

from .kernel import dense, scaled


@dataclass(frozen=True)
class Columns:
    kept: Array
    is_sparse: bool

    def __call__(self, X: Matrix) -> Matrix:
        return sparse.csr_array(X[:, self.kept]) if self.is_sparse else dense(X[:, self.kept])


@dataclass(frozen=True)
class Scaling:
    """x / size, then the warp that the name says, and then (x − centre) / spread."""

    name: str
    size: Array
    knots: Array | None
    levels: Array | None
    centre: Array
    spread: Array

    def __call__(self, X: Matrix) -> Matrix:
        F = scaled(X, 1 / self.size)
        if self.name in ("root", "unit"):
            values = F.data if sparse.issparse(F) else F
            np.copysign(np.sqrt(np.abs(values)), values, out=values)
        if self.knots is not None and self.levels is not None:
            F = np.column_stack(list(map(np.interp, F.T, self.knots, self.levels)))
        elif self.levels is not None:
            F = scaled(F, self.levels)
            F.data /= np.repeat(np.sqrt(np.maximum((F * F).sum(axis=1), 1e-300)), np.diff(F.indptr))
        centre = self.centre
        if sparse.issparse(F):
            centre = sparse.csr_array(np.ones((F.shape[0], 1))) @ sparse.csr_array([centre])
        return scaled(F - centre, 1 / self.spread)


@dataclass(frozen=True)
class Steps:
    """Ramps between an input's quantiles."""

    source: Array
    low: Array
    high: Array
    factor: Array
    centre: Array

    def __call__(self, F: Array) -> Array:
        return (np.clip(F[:, self.source], self.low, self.high) - self.centre) * self.factor

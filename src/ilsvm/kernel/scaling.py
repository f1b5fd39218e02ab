"""The ways to scale inputs, among which the evidence chooses. Each leaves a total variance of 1."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.special import ndtri

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.inputs import column_moments

from .covariance import dense, scaled, squared_norms

DENSE_SCALINGS = ("columns", "overall", "normal", "root")
SPARSE_SCALINGS = ("columns", "overall", "unit")
_SPARSE_WIDTH, _SPARSE_SHARE = 100, 0.1
_KNOTS = 200
_STEPS, _STEP_WIDTH = 6, 2400  # steps for each input, and the most in all


@dataclass(frozen=True)
class Columns:
    """The inputs that vary, held dense or sparse by their content and not by how they came."""

    kept: Array
    is_sparse: bool

    @classmethod
    def of(cls, X: Matrix) -> "Columns":
        kept = np.flatnonzero(dense(X.max(axis=0)).ravel() > dense(X.min(axis=0)).ravel())
        if not len(kept):
            return cls(np.zeros(1, dtype=int), False)
        filled = (X != 0).sum(axis=0)[kept].sum() / (X.shape[0] * len(kept))
        return cls(kept, bool(len(kept) > _SPARSE_WIDTH and filled < _SPARSE_SHARE))

    def __call__(self, X: Matrix) -> Matrix:
        X = X if len(self.kept) == X.shape[1] else X[:, self.kept]
        return sparse.csr_array(X) if self.is_sparse else np.ascontiguousarray(dense(X))


@dataclass(frozen=True)
class Scaling:
    """x / size, a warp that keeps its order, and then (x − centre) / spread.

    columns   each input by its own deviation
    overall   all by one factor, for inputs that share a unit
    normal    each input's ranks as normal scores, for skewed and heavy-tailed ones
    root      signed square roots, for counts and histograms
    unit      roots weighed by their column's rarity, in rows of length 1, for words
    """

    name: str
    size: Array
    knots: Array | None = None  # the warp's table
    levels: Array | None = None
    centre: Array | None = None
    spread: Array | None = None

    @classmethod
    def fit(cls, name: str, X: Matrix) -> "Scaling":
        size = dense(abs(X).max(axis=0)).ravel()
        separately = name in ("columns", "normal")
        size = (
            np.where(size > 0, size, 1.0) if separately else np.full(len(size), size.max() or 1.0)
        )
        warp = cls(name, size)
        if name == "normal":
            warp = cls(name, size, *_normal_scores(X / size))
        if name == "unit":
            warp = cls(name, size, levels=1 + np.log((1 + X.shape[0]) / (1 + (X != 0).sum(axis=0))))
        F = warp._warped(X)
        mean, second, fourth = column_moments(F, np.ones(F.shape[0]))
        varies, spread = second > 1e-26, np.ones(len(size))
        if separately and sparse.issparse(F):  # the height of a rare indicator, not its deviation
            spread = np.sqrt(np.divide(fourth, second, out=spread, where=varies))
        elif separately:
            two_valued = ((F.min(axis=0) == F) | (F.max(axis=0) == F)).all(axis=0)
            spread[varies] = np.where(two_valued, np.ptp(F, axis=0) / 2, np.sqrt(second))[varies]
        spread *= np.sqrt(np.sum(second * varies / spread**2)) or 1.0
        if sparse.issparse(F):  # only the mostly filled columns are worth centring
            mean = mean * ((F != 0).sum(axis=0) > F.shape[0] / 2)
        return replace(warp, centre=mean, spread=spread)

    def __call__(self, X: Matrix) -> Matrix:
        assert self.centre is not None and self.spread is not None
        F = self._warped(X)
        if not sparse.issparse(F):
            return np.divide(np.subtract(F, self.centre, out=F), self.spread, out=F)
        means = sparse.csr_array(np.ones((F.shape[0], 1))) @ sparse.csr_array([self.centre])
        return scaled(F - means, 1 / self.spread)

    def _warped(self, X: Matrix) -> Matrix:
        F = scaled(X, 1 / self.size)
        if self.name in ("root", "unit"):
            values = F.data if sparse.issparse(F) else F
            np.copysign(np.sqrt(np.abs(values)), values, out=values)
        if self.knots is not None and self.levels is not None:
            for column, knots, levels in zip(F.T, self.knots, self.levels, strict=True):
                column[:] = np.interp(column, knots, levels)
        elif self.levels is not None:
            F = scaled(F, self.levels)
            F.data /= np.repeat(np.sqrt(np.maximum(squared_norms(F), 1e-300)), np.diff(F.indptr))
        return F


@dataclass(frozen=True)
class Steps:
    """Each scaled input as a few ramps between its quantiles.

    Squared distances between ramps add up to about Σ_d |x_d − x'_d|. That kernel follows the axes,
    as trees do, and no one input can carry a row far from all others.
    """

    source: Array  # each ramp's input
    low: Array
    high: Array
    factor: Array
    centre: Array

    @classmethod
    def fit(cls, F: Array, relevance: Array) -> "Steps | None":
        """None if the inputs are too many, or too coarse to gain from steps."""
        if (count := min(_STEPS, _STEP_WIDTH // F.shape[1])) < 2:
            return None
        knots = np.quantile(F, np.linspace(0, 1, count + 1), axis=0, method="nearest")
        step, source = np.nonzero(np.diff(knots, axis=0) > 1e-9)
        if len(source) <= F.shape[1]:
            return None
        low, high = knots[step, source], knots[step + 1, source]
        ramps = np.clip(F[:, source], low, high)
        factor = np.sqrt(relevance[source] / (high - low))
        factor /= np.sqrt(ramps.var(axis=0) @ factor**2)
        return cls(source, low, high, factor, ramps.mean(axis=0))

    def __call__(self, F: Array) -> Array:
        return (
            np.clip(F.take(self.source, axis=1), self.low, self.high) - self.centre
        ) * self.factor


def _normal_scores(X: Array) -> tuple[Array, Array]:
    """For each column, evenly ranked values and the normal scores of their middle ranks."""
    ordered = np.sort(X.T, axis=1)
    knots = ordered[:, np.linspace(0, len(X) - 1, min(len(X), _KNOTS)).round().astype(int)]
    ranks = [
        np.searchsorted(values, points, "left") + np.searchsorted(values, points, "right")
        for values, points in zip(ordered, knots, strict=True)
    ]
    return knots, ndtri(np.array(ranks) / (2 * len(X)))

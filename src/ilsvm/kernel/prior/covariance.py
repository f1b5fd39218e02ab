"""The prior covariance of the scores. Column k of Z selects the inputs of one latent feature.

u_k      the numbers, each through column k's own warp, which includes its scale
Matérn   r_k = √3 √(‖M_k (u_k − u′_k)‖² + Σ_c g_kc [c ≠ c′])
L1       r_k = ‖u_k − u′_k‖₁ + Σ_c g_kc [c ≠ c′], and p_k = 0

k = 1 + Σ_k w_k (1 + p_k r_k) exp(−r_k) + Σ_c v_c [c = c′] + (1 + v [same task]) Σ_d s_d² x_d x′_d

Words count as one more category, with 1 − their cosine for [c ≠ c′], and one more linear input.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ilsvm._util.arrays import Array, Matrix

from ..compiled import tiles
from ..compiled.lanes import LANES
from .inputs import PriorRows

_NOTHING = np.zeros((0, 0, 0), np.float32)


class Points(NamedTuple):
    """Rows in the layout of the compiled loops."""

    coordinates: Array
    codes: Array
    words: Matrix | None
    size: int

    @property
    def lines(self) -> Array:
        """Rows × numbers: the linear term's coordinates."""
        slab = self.coordinates[:, -1].mT
        return slab.reshape(len(slab) * LANES, slab.shape[2])[: self.size]


@dataclass(frozen=True)
class Prior:
    segments: Array  # of each number's warp
    warps: Array  # columns × numbers × knots: u at the knots
    mixing: Array  # M, for each Matérn column; empty where the numbers are too many
    gaps: Array  # g: columns × (categories + 1), the last for the words
    is_l1: Array
    sizes: Array  # w
    smoothness: Array  # p
    intercepts: Array  # v_c
    lines: Array  # numbers × knots: s x at the knots
    word_slopes: float  # s² of the words
    task_slopes: float  # v; the task is the last category
    noise: float  # the variance of a row of weight 1
    # One number's position, and how far its warps and its linear term go on past its knots: 0 or 1
    extrapolation: tuple[int, float, float] | None = None

    def embed(self, rows: PriorRows, onward: bool = False) -> Points:
        """Warps are flat past their outer knots, as trees are, unless `onward`."""
        coordinates = self._warped(rows, self._ends, self._onward[int(onward)])
        if self.mixing.size:
            tiles.mix(self.mixing, self._matern, coordinates)
        return Points(coordinates, tiles.packed(rows.codes), rows.words, len(rows))

    def between(self, a: Points, b: Points, *, linear: bool = True) -> Array:
        """Without the linear term the covariance is a likeness: highest for equal rows."""
        out = tiles.aligned((a.size, len(b.codes) * LANES))
        tiles.tile(*a[:2], *b[:2], _word_tiles(a, b), *self._terms, linear, False, _NOTHING, out)
        return out[:, : b.size]

    def within(self, a: Points, distances: Array = _NOTHING) -> Array:
        """The upper triangle, with zeros below it."""
        out = tiles.aligned_zeros((a.size, len(a.codes) * LANES))
        tiles.tile(*a[:2], *a[:2], _word_tiles(a, a), *self._terms, True, True, distances, out)
        return out[:, : a.size]

    def diagonal(self, a: Points) -> Array:
        linear = (a.lines**2).sum(axis=1, dtype=float)
        if a.words is not None:
            linear += self.word_slopes * a.words.power(2).sum(axis=1)
        return 1 + self.sizes.sum() + self.intercepts.sum() + (1 + self.task_slopes) * linear

    def room(self, a: Points) -> Array:
        """For the distances that `within` keeps and `pullback` needs."""
        return tiles.aligned((len(self.sizes) + 1, a.size, len(a.codes) * LANES))

    def pullback(self, rows: PriorRows, a: Points, distances: Array, G: Array) -> dict[str, Array]:
        """The gradient of Σ G ∘ K in each field. G is an upper triangle, as wide as `distances`."""
        on_a, sizes, smoothness, gaps, task_slopes = tiles.tile_pullback(
            G, *a[:2], _word_tiles(a, a), *self._terms, distances
        )
        mixing = self.mixing
        if mixing.size:
            unmixed = self._warped(rows, self._ends[self._matern], self._onward[0])
            mixing = (on_a[:, self._matern] @ unmixed.mT).sum(axis=0)
            tiles.mix(self.mixing.mT.copy(), self._matern, on_a)
        ends = np.zeros(self._ends.shape, np.float32)
        tiles.warp_pullback(rows.places, self.segments, on_a, ends)
        return {
            "warps": ends[:-1],
            "mixing": mixing,
            "gaps": gaps[:-1],
            "sizes": sizes,
            "smoothness": smoothness,
            "intercepts": gaps[-1, :-1],
            "lines": ends[-1],
            "word_slopes": gaps[-1, -1],
            "task_slopes": task_slopes,
        }

    def _warped(self, rows: PriorRows, ends: Array, onward: Array) -> Array:
        out = tiles.aligned_zeros((-(-len(rows) // LANES), *ends.shape[:2], LANES))
        tiles.warp(rows.places, ends, self.segments, onward, out)
        return out

    @cached_property
    def _matern(self) -> Array:
        return np.flatnonzero(~self.is_l1)

    @cached_property
    def _ends(self) -> Array:
        return np.concatenate([self.warps, self.lines[None]], dtype=np.float32)

    @cached_property
    def _onward(self) -> Array:
        """Which slabs and numbers go on past the knots: the linear term's alone, or all."""
        flags = np.ones((2, *self._ends.shape[:2]), np.float32)
        flags[0, :-1] = 0
        if self.extrapolation:
            number, warps, line = self.extrapolation
            flags[0, :-1, number], flags[0, -1, number] = warps, line
        return flags

    @cached_property
    def _terms(self) -> tuple:
        gaps = np.concatenate([self.gaps, [[*self.intercepts, self.word_slopes]]], dtype=np.float32)
        sizes, smoothness = self.sizes.astype(np.float32), self.smoothness.astype(np.float32)
        return self.is_l1, sizes, smoothness, gaps, self.task_slopes


def _word_tiles(a: Points, b: Points) -> Array:
    """1 − cosine, and the inner products. Double precision keeps equal rows at distance 0."""
    if a.words is None or b.words is None:
        return _NOTHING
    found = np.zeros((2, a.size, len(b.codes) * LANES), np.float32)
    found[1, :, : b.size] = products = (a.words @ b.words.T).toarray()
    left, right = (p.power(2).sum(axis=1) ** -0.5 for p in (a.words, b.words))
    found[0, :, : b.size] = np.maximum(1 - products * left[:, None] * right, 0)
    return found

"""Local experts: exact solves on overlapping cells. One cell for all rows is the exact solve."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from ilsvm._util.arrays import Array

from ..compiled import lapack
from ..prior.covariance import Points, Prior
from ..prior.inputs import PriorRows
from ..problem import HeldOut, Map, Regression, factorised
from .cover import Cover


@dataclass(frozen=True)
class LocalExperts:
    cover: Cover
    coef: Array  # for each of the cover's members

    @property
    def prior(self) -> Prior:
        return self.cover.prior

    def with_prior(self, prior: Prior) -> "LocalExperts":
        """The same solution under a prior that differs only beyond the training rows."""
        return replace(self, cover=replace(self.cover, prior=prior))

    def scores(self, new: PriorRows, map_: Map = map) -> Array:
        cover, scores = self.cover, np.zeros((len(new), self.coef.shape[1]))
        served = cover.served(new)

        def score(cell: int) -> Array:
            coef = self.coef[cover.span(cell)]
            return expand(cover.prior, new[served[cell][0]], cover.points(cell), coef)

        for (own, shares), found in zip(served.values(), map_(score, served), strict=True):
            scores[own] += shares[:, None] * found
        return scores


def expand(prior: Prior, new: PriorRows, centres: Points, coef: Array) -> Array:
    """Σ k(new, centre) coef. The sum is in double precision, as its terms nearly cancel."""
    step, coef = max(2**18 // len(coef), 1), coef.astype(float)
    parts = (prior.embed(new[start : start + step]) for start in range(0, len(new), step))
    return np.concatenate([prior.between(part, centres).astype(float) @ coef for part in parts])


def solve_experts(
    prior: Prior, problem: Regression, asked: Array, map_: Map, size: int
) -> tuple[LocalExperts, HeldOut]:
    rows, Y, weights = problem.rows, problem.Y, problem.weights
    cover = Cover.of(prior, rows, np.flatnonzero(weights.any(axis=1)), size, map_)
    served = cover.served(rows[asked]) if len(asked) else {}

    def solve(cell: int) -> tuple[Array, HeldOut]:
        members = cover.members[cover.span(cell)]
        own = asked[served[cell][0]] if cell in served else asked[:0]
        coef = np.zeros((len(members), Y.shape[1]), np.float32)
        held = HeldOut(np.zeros((len(own), Y.shape[1])), np.ones((len(own), Y.shape[1])))
        if not len(members):
            return coef, held
        # With the asked rows last, their part of A⁻¹ needs only the factor's last block.
        inside, by_row = np.isin(own, members), np.argsort(members)
        last = by_row[np.searchsorted(members, own[inside], sorter=by_row)]
        order = np.r_[np.delete(np.arange(len(members)), last), last]
        ordered, tail = members[order], slice(len(members) - len(last), None)
        points = prior.embed(rows[ordered])
        covariance: Callable[[], Array] = partial(prior.within, points)
        if len(problem.patterns) > 1:
            covariance = covariance().copy
        for outputs in problem.patterns:
            R, noise = factorised(covariance, prior.noise, weights[ordered, outputs[0]])
            targets = Y[np.ix_(ordered, outputs)]
            coef[np.ix_(order, outputs)] = a = lapack.solve(R, targets)
            if len(last):
                root = np.triu(lapack.invert_triangle(R[tail, tail]))
                precision, entries = (
                    np.einsum("ij,ij->i", root, root)[:, None],
                    np.ix_(inside, outputs),
                )
                held.scores[entries] = targets[tail] - a[tail] / precision
                held.slack[entries] = noise[tail, None] * precision
        if not inside.all():
            held.scores[~inside] = expand(prior, rows[own[~inside]], points, coef[order])
        return coef, held

    coefs, total = [], HeldOut(np.zeros(Y.shape), np.zeros(Y.shape))
    for cell, (coef, held) in enumerate(map_(solve, range(len(cover)))):
        coefs.append(coef)
        if cell in served:
            own, shares = served[cell]
            total.scores[asked[own]] += shares[:, None] * held.scores
            total.slack[asked[own]] += shares[:, None] * held.slack
    return LocalExperts(cover, np.concatenate(coefs)), total

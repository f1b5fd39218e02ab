"""Inducing points: ridge on their features P, with exact effects H for large categories.

Rows stream through in batches, and leave only the sums PᵀP, HᵀP and HᵀH. Held-out scores come
from taking a fold's sums away again. BLAS rounds a row by its place in a batch, and with little
noise that outweighs the prior. So a fold enters the sums in the very batches in which it leaves.
"""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import cho_factor, cho_solve
from scipy.linalg.lapack import dpstrf, dtrtri
from scipy.sparse.linalg import LinearOperator, cg

from ilsvm._util.arrays import Array, Matrix

from .. import defaults
from ..compiled import lapack
from ..prior.covariance import Points, Prior
from ..prior.inputs import PriorRows
from ..problem import HeldOut, Map, Regression, row_noise
from .experts import expand

_BATCH_ROWS, _FOLDS = 2048, 6


@dataclass(frozen=True)
class Effects:
    """Sparse features, for weights of variance 1: levels' intercepts, and tasks' slopes."""

    categories: Array
    levels: Array
    deviations: Array

    @classmethod
    def of(cls, prior: Prior, rows: PriorRows) -> "Effects":
        levels = rows.codes.max(axis=0, initial=0) + 1
        large = np.flatnonzero(levels > defaults.MANY_LEVELS)
        variances = [level_variance(prior, rows, category) for category in large.tolist()]
        return cls(large, levels[large], np.sqrt(variances))

    def __call__(self, prior: Prior, rows: PriorRows) -> Matrix:
        blocks = [sparse.csr_array((len(rows), 0))]
        for category, count, deviation in zip(
            self.categories, self.levels, self.deviations, strict=True
        ):
            codes, values = rows.codes[:, category], np.full((len(rows), 1), deviation)
            if prior.task_slopes and category == rows.codes.shape[1] - 1:
                lines = prior.embed(rows).lines
                values = np.hstack([values, np.sqrt(prior.task_slopes) * lines])
            width, seen = values.shape[1], (codes >= 0) & (codes < count)
            columns = (width * (seen * codes)[:, None] + np.arange(width)).ravel()
            parts = (values * seen[:, None]).ravel(), columns, width * np.arange(len(rows) + 1)
            blocks.append(sparse.csr_array(parts, shape=(len(rows), width * count)))
        return sparse.hstack(blocks, format="csr")


def level_variance(prior: Prior, rows: PriorRows, category: int) -> float:
    """What the covariance of two random rows gains when they share this category."""
    count = min(len(rows) // 2, 200)
    a, b = prior.embed(rows[:count]), prior.embed(rows[count : 2 * count])
    a.codes[:, category] = b.codes[:, category] = 0
    same = prior.between(a, b, linear=False).mean(dtype=float)
    b.codes[:, category] = 1
    return max(same - prior.between(a, b, linear=False).mean(dtype=float), 1e-8)


@dataclass(frozen=True)
class InducingPoints:
    prior: Prior
    rows: PriorRows
    effects: Effects
    coef: Array  # on the covariances with the inducing points, and then on the effects

    def with_prior(self, prior: Prior) -> "InducingPoints":
        """The same solution under a prior that differs only beyond the training rows."""
        return replace(self, prior=prior)

    def scores(self, new: PriorRows, map_: Map = map) -> Array:
        shared, own = self.coef[: len(self.rows)], self.coef[len(self.rows) :]

        def score(start: int) -> Array:
            some = new[start : start + _BATCH_ROWS]
            scores = expand(self.prior, some, self._points, shared)
            return scores + self.effects(self.prior, some) @ own if len(own) else scores

        return np.concatenate(list(map_(score, range(0, len(new), _BATCH_ROWS))))

    @cached_property
    def _points(self) -> Points:
        return self.prior.embed(self.rows)


class Basis:
    """Features whose inner products are the covariance, exactly so at the inducing points."""

    def __init__(
        self, prior: Prior, candidates: PriorRows, effects: Effects, tolerance: float
    ) -> None:
        K = prior.within(prior.embed(candidates)).astype(float, order="C")
        K.flat[:: len(K) + 1] *= 1 + defaults.JITTER
        # Pivoting leaves out the candidates that the others span: many, if the signal is weak.
        factor, order, rank, _ = dpstrf(K.T, tol=min(tolerance, 0.5), lower=True)
        self.prior, self.effects, self.rows = prior, effects, candidates[order[:rank] - 1]
        self._points = prior.embed(self.rows)
        inverse = dtrtri(factor[:rank, :rank], lower=True)[0]
        self._whitening = np.triu(inverse.T).astype(np.float32, order="C")

    def features(self, points: Points) -> Array:
        return lapack.times_triangle(self.prior.between(points, self._points), self._whitening)

    def solution(self, weights: Array) -> InducingPoints:
        shared, own = np.split(weights, [len(self.rows)])
        return InducingPoints(
            self.prior, self.rows, self.effects, np.vstack([self._whitening @ shared, own])
        )


class Sums(NamedTuple):
    PP: Array
    PY: Array
    HP: Array
    HH: Matrix
    HY: Array

    def solve(self) -> Array:
        """The weights of P and H: those of H by conjugate gradients, with P's eliminated."""
        precision = 1 + defaults.JITTER * self.PP.diagonal()  # PP was summed in single precision
        factor = cho_factor(self.PP + np.diag(precision), check_finite=False)

        def ridge(right: Array) -> Array:
            return cho_solve(factor, right, check_finite=False)

        if not len(self.HY):
            return ridge(self.PY)

        def through(right: Array) -> Array:
            return self.HP @ ridge(right).astype(np.float32)

        def product(flat: Array) -> Array:
            U = flat.reshape(self.HY.shape)
            return (U + self.HH @ U - through(self.HP.T @ U.astype(np.float32))).ravel()

        system = LinearOperator((self.HY.size,) * 2, product, dtype=float)
        scales = sparse.diags_array(np.repeat(1 / (1 + self.HH.diagonal()), self.HY.shape[1]))
        right = (self.HY - through(self.PY)).ravel()
        U = cg(system, right, rtol=3e-3, maxiter=60, M=scales)[0].reshape(self.HY.shape)
        return np.vstack([ridge(self.PY - self.HP.T @ U.astype(np.float32)), U])


def _sums(basis: Basis, problem: Regression, sets: list[Array], outputs: Array, map_: Map) -> Sums:
    """Over the known rows of these sets, each divided by the deviation of its noise."""
    prior = basis.prior

    def of_batch(batch: Array) -> tuple[Array, ...]:
        rows = problem.rows[batch]
        points, H = prior.embed(rows), basis.effects(prior, rows)
        P, variances = basis.features(points), prior.diagonal(points)
        noise = row_noise(prior.noise, problem.weights[batch, outputs[0]], variances)
        # What the features miss of a row's prior variance acts as noise.
        noise += np.maximum(variances - np.einsum("ij,ij->i", P, P) - H.power(2).sum(axis=1), 0)
        scale = (noise[:, None] ** -0.5).astype(np.float32)
        P *= scale
        Y, Ht = problem.Y[np.ix_(batch, outputs)] * scale, sparse.csr_array(H.multiply(scale).T)
        used = np.flatnonzero(np.diff(Ht.indptr))
        return (
            used,
            P.T @ P,
            P.T @ Y.astype(np.float32),
            Ht[used].astype(np.float32) @ P,
            Ht @ Ht.T,
            Ht @ Y,
        )

    count, levels = len(basis.rows), basis.effects(prior, problem.rows[:1]).shape[1]
    PP, PY, HY = (
        np.zeros((count, count)),
        np.zeros((count, len(outputs))),
        np.zeros((levels, len(outputs))),
    )
    HP, HH = np.zeros((levels, count), np.float32), sparse.csr_array((levels, levels))
    known = [rows[problem.weights[rows, outputs[0]] > 0] for rows in sets]
    batches = [
        rows[at : at + _BATCH_ROWS] for rows in known for at in range(0, len(rows), _BATCH_ROWS)
    ]
    for used, *parts in map_(of_batch, batches):
        PP += parts[0]
        PY, HH, HY = PY + parts[1], HH + parts[3], HY + parts[4]
        HP[used] += parts[2]
    return Sums(PP, PY, HP, HH, HY)


def solve_inducing(
    prior: Prior, problem: Regression, asked: Array, map_: Map, count: int
) -> tuple[InducingPoints, HeldOut]:
    rows, weights = problem.rows, problem.weights
    candidates = rows[np.flatnonzero(weights.any(axis=1))[:count]]
    basis = Basis(prior, candidates, Effects.of(prior, rows), prior.noise / 1000)
    width = len(basis.rows) + basis.effects(prior, rows[:1]).shape[1]
    found, scores = np.zeros((width, weights.shape[1])), np.zeros(weights.shape)
    # A fold takes away about a twelfth of the rows, unless that would need too many folds.
    share = weights[asked].any(axis=1).sum() / len(rows)
    number = min(int(12 * share) + 1, _FOLDS, len(asked))
    folds = [asked[fold::number] for fold in range(number)]
    others = np.setdiff1d(np.arange(len(rows)), asked)

    def solve_without(total: Sums, outputs: Array, fold: Array) -> Array:
        """The fold's scores, or for an empty fold the weights."""
        own = _sums(basis, problem, [fold], outputs, map)
        solved = Sums(*(a - b for a, b in zip(total, own, strict=True))).solve()
        return basis.solution(solved).scores(rows[fold]) if len(fold) else solved

    for outputs in problem.patterns:
        total = _sums(basis, problem, [others, *folds], outputs, map_)
        *held, found[:, outputs] = map_(partial(solve_without, total, outputs), [*folds, asked[:0]])
        for fold, own in zip(folds, held, strict=True):
            scores[np.ix_(fold, outputs)] = own
    return basis.solution(found), HeldOut(scores, np.ones(weights.shape))

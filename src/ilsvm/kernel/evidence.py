"""The least-squares margin term with its weights integrated out, summed over blocks of rows.

With A = K + diag(1 / weight), a = A⁻¹Y and the noise variance at its best value,

    value = ½ (n log(q / n) + Σ_blocks M log det A),    q = Σ a∘Y + scatter
    ∂value/∂K = G = ½ (M A⁻¹ − (n / q) a aᵀ)

where n counts the targets, and `scatter` is that of repeated rows about their means.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.linalg import blas, cho_solve, cholesky, lapack

from ilsvm._util.arrays import Array, Matrix

from .covariance import Kernel, dense, distances, inner, scaled

_SPLIT_INPUTS = 16


@dataclass(frozen=True)
class Block:
    X: Matrix
    Y: Array
    weights: Array
    same: Array | None = None  # 1 for the pairs of rows that share a task
    scatter: float = 0.0
    repeats: float = 0.0  # the degrees of freedom of `scatter`


class Geometry:
    """What ψ alone decides about a block: each column's distances, and the inner products."""

    def __init__(self, block: Block, psi: Array) -> None:
        self.block = block
        selected = [scaled(block.X, root) for root in np.sqrt(psi.T)]
        grams = [inner(F, F) for F in selected]
        self.products = np.sum(grams, axis=0)
        self.distances = [distances(G, G.diagonal().copy(), G.diagonal().copy()) for G in grams]


class Evidence:
    """The margin term at one kernel."""

    def __init__(self, kernel: Kernel, geometries: list[Geometry]) -> None:
        self.kernel = kernel
        self._parts = parts = [_Part(kernel, geometry) for geometry in geometries]
        count = sum(part.a.size + part.block.repeats for part in parts)
        squares = sum(np.vdot(part.a, part.block.Y) + part.block.scatter for part in parts)
        self.noise = max(squares / count, 1e-30)
        self.value = 0.5 * (count * np.log(self.noise) + sum(part.log_det for part in parts))

    def gradient(self, with_psi: bool) -> Kernel:
        """The slopes in ψ, if asked for, and in the logarithms of the other fields."""
        kernel = self.kernel
        psi, terms = np.zeros(kernel.psi.shape), np.zeros(len(kernel.terms))
        rates, weights = np.zeros((2, len(kernel.rates)))
        linear, _, slopes, curves = kernel.terms
        for part, G in self._slopes():
            X, same = part.block.X, part.block.same
            on_smooth, on_products = G, linear * G
            terms[0] += np.vdot(G, part.products)
            if same is not None:
                own = G * same
                terms[1:] += own.sum(), np.vdot(own, part.products), np.vdot(own, part.smooth)
                on_smooth = G + curves * own
                on_products += slopes * own
            for k, (s, decay) in enumerate(part.columns):
                W = on_smooth * decay  # with s = √3 r, dm/d(s²) = −½ exp(−s)
                totals, Ws = W.sum(axis=0) + W.sum(axis=1), W * s
                weights[k] += totals.sum() / 2 + Ws.sum()
                rates[k] -= 0.5 * np.vdot(Ws, s)
                if with_psi:
                    W *= (pull := 3 * kernel.weights[k] * kernel.rates[k])
                    W += on_products
                    psi[:, k] += (X * (W @ X)).sum(axis=0) - pull / 2 * totals @ (X * X)
        return Kernel(psi, rates * kernel.weights, weights * kernel.weights, terms * kernel.terms)

    def best_split(self, k: int) -> tuple[float, Array]:
        """How to part column k in two, with its inputs' weights times exp(±direction).

        The first-order effects of the halves cancel. What remains is a quadratic form in the
        direction, whose lowest eigenpair this returns. The lesser inputs move as one.
        """
        kernel = self.kernel
        metric = 3 * kernel.rates[k] * kernel.psi[:, k]
        chief = np.argsort(-metric, kind="stable")[:_SPLIT_INPUTS]
        form = np.zeros((len(chief) + 1,) * 2)
        for part, G in self._slopes():
            (s, decay), pairs = part.columns[k], np.triu_indices(len(G), 1)
            if part.block.same is not None:
                G = G * (1 + kernel.terms[3] * part.block.same)
            s, F = s[pairs], dense(part.block.X[:, chief]) * np.sqrt(metric[chief])
            shares = (F[pairs[0]] - F[pairs[1]]) ** 2
            shares = np.c_[shares, s**2 - shares.sum(axis=1)]
            bend = (G + G.T)[pairs] * decay[pairs] / np.maximum(4 * s, 1e-6)  # G d²m/d(s²)²
            form += (shares.T * bend) @ shares
        values, vectors = np.linalg.eigh(kernel.weights[k] * form)
        direction = np.full(len(metric), vectors[-1, 0])
        direction[chief] = vectors[:-1, 0]
        return float(values[0]), direction / (direction[np.abs(direction).argmax()] or 1.0)

    def _slopes(self) -> Iterator[tuple["_Part", Array]]:
        """G for each block. It only ever meets symmetric matrices, so A⁻¹ stays one triangle."""
        for part in self._parts:
            a, outputs = part.a, part.a.shape[1]
            yield part, blas.dgemm(-0.5 / self.noise, a, a, outputs, part.half_inverse, 0, 1).T


class LeaveOneOut(Evidence):
    """½ n log of the mean squared leave-one-out error e = a / diag(A⁻¹), in the evidence's place.

    It does not take the noise to be Gaussian, which that of ±1 labels is not. It overfits sooner,
    so it serves for a few scales and never for ψ.
    """

    def __init__(self, kernel: Kernel, geometries: list[Geometry]) -> None:
        super().__init__(kernel, geometries)
        errors = [part.a / (2 * part.half_inverse.diagonal()[:, None]) for part in self._parts]
        count = sum(e.size for e in errors)
        self._error = max(sum(np.vdot(e, e) for e in errors) / count, 1e-30)
        self.value = 0.5 * count * np.log(self._error)

    def _slopes(self) -> Iterator[tuple["_Part", Array]]:
        for part in self._parts:
            P = part.half_inverse + part.half_inverse.T
            own = P.diagonal()[:, None]
            Q = P * np.sqrt((part.a**2 / own**3).sum(axis=1))
            yield part, (Q @ Q.T - P @ (part.a / own**2) @ part.a.T) / self._error


class _Part:
    """One block's factorisation, and the pieces of its covariance that the gradient needs."""

    def __init__(self, kernel: Kernel, geometry: Geometry) -> None:
        self.block = block = geometry.block
        self.products, self.columns = geometry.products, []
        for k, distance in enumerate(geometry.distances):
            s = np.sqrt(3 * kernel.rates[k]) * distance
            self.columns.append((s, decay := np.exp(-s)))
            smooth = s + 1
            smooth *= decay
            smooth *= kernel.weights[k]
            self.smooth: Array = self.smooth + smooth if k else smooth
        linear, intercepts, slopes, curves = kernel.terms
        A = linear * self.products
        A += self.smooth
        A += 1
        if block.same is not None:
            A += block.same * (intercepts + slopes * self.products + curves * self.smooth)
        A.flat[:: len(A) + 1] += 1 / block.weights
        self._factor = cholesky(A.T, lower=True, overwrite_a=True, check_finite=False)
        self.a = cho_solve((self._factor, True), block.Y, check_finite=False)
        self.log_det = 2 * block.Y.shape[1] * np.log(self._factor.diagonal()).sum()

    @cached_property
    def half_inverse(self) -> Array:
        """The triangle T with T + Tᵀ = A⁻¹."""
        triangle = lapack.dpotri(self._factor, lower=True)[0]
        triangle[np.diag_indices(len(triangle))] /= 2
        return triangle

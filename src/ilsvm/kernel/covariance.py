"""The prior covariance of the scores. Column k of Z selects the inputs of one latent feature.

r_k² = ℓ_k Σ_d ψ_dk (x_d − x'_d)²        the expected squared distance under q(Z)
S = Σ_k w_k m(r_k)                       m(r) = (1 + √3 r) exp(−√3 r)
L = Σ_d (Σ_k ψ_dk) x_d x'_d
k = 1 + S + v₁ L + [t = t'] (v₂ + v₃ L + v₄ S)

Variances are in units of the noise variance of a row of weight 1.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

# The order of `Kernel.terms`: v₁ to v₄.
TERMS = ("linear", "task_intercepts", "task_slopes", "task_curves")
_CACHED_NUMBERS = 30_000  # elementwise work is far faster on pieces that stay in the cache


@dataclass(frozen=True)
class Kernel:
    psi: Array  # inputs × K
    rates: Array  # ℓ
    weights: Array  # w
    terms: Array  # v

    def between(
        self, A: Matrix, B: Matrix, *, shared: bool = True, same: Array | bool = False
    ) -> Array:
        """The covariance of A's rows with B's. `same` marks the pairs that share a task."""
        linear, intercepts, slopes, curves = self.terms
        count, width = A.shape[0], B.shape[0]
        total = np.zeros((count, width))
        step = max(_CACHED_NUMBERS // width, 1)
        for k, (psi, rate, weight) in enumerate(
            zip(self.psi.T, self.rates, self.weights, strict=True)
        ):
            metric = 3 * rate * psi
            products, left, right = (
                inner(scaled(A, metric), B),
                _norms(A, metric),
                _norms(B, metric),
            )
            for start in range(0, count, step):
                part = slice(start, start + step)
                own, out = same[part] if isinstance(same, np.ndarray) else same, total[part]
                out += products[part] * ((shared * linear + slopes * own) / (3 * rate))
                s = distances(products[part], left[part], right)
                decay = np.exp(-s)
                s += 1
                s *= decay
                out += np.multiply(s, weight * (shared + curves * own), out=s)
                if k == 0:
                    out += shared + intercepts * own
        return total

    def diagonal(self, A: Matrix, *, shared: bool = True, same: bool = False) -> Array:
        linear, intercepts, slopes, curves = self.terms
        smooth, products = self.weights.sum(), _norms(A, self.psi.sum(axis=1))
        own = intercepts + slopes * products + curves * smooth
        return shared * (1 + smooth + linear * products) + same * own


def scaled(A: Matrix, factors: Array) -> Matrix:
    if sparse.issparse(A):
        return sparse.csr_array((A.data * factors[A.indices], A.indices, A.indptr), A.shape)
    return A * factors


def inner(A: Matrix, B: Matrix) -> Array:
    return dense(A @ B.T)


def dense(A: Matrix) -> Array:
    return A.toarray() if sparse.issparse(A) else A


def squared_norms(A: Matrix) -> Array:
    return (A * A).sum(axis=1) if sparse.issparse(A) else np.einsum("nd,nd->n", A, A)


def distances(products: Array, left: Array, right: Array) -> Array:
    """From the inner products, which it overwrites, and both sides' squared norms."""
    products *= -2
    products += left[:, None]
    products += right
    return np.sqrt(np.maximum(products, 0.0, out=products), out=products)


def _norms(A: Matrix, metric: Array) -> Array:
    return (A * A) @ metric

"""What the inference loop needs from a latent model, and the mean-field sweep that they share."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from ilsvm._util.arrays import Array

# ψ stays this far from 0 and 1, which keeps logarithms finite and avoids denormal numbers.
TINY = 1e-12
_LOGIT_LIMIT = -np.log(TINY)
_SWEEP_BLOCK = 16


@dataclass(frozen=True)
class Variances:
    """The noise variance λ and the prior variance v of W: fixed values, or starting ones."""

    noise: float
    prior: float
    estimate_noise: bool = False
    estimate_prior: bool = False
    noise_floor: float = 0.0  # an estimate could otherwise reach zero, and J minus infinity
    noise_per_example: bool = False

    @property
    def estimated(self) -> bool:
        return self.estimate_noise or self.estimate_prior


@dataclass(frozen=True)
class Field:
    """The likelihood as a function of one row z of Z:  weight · (½ zᵀHz − Bz) + constant."""

    linear: Array  # B, rows × K
    quadratic: Array  # H, K × K
    weight: Array | float = 1.0  # one per row

    def logits(self, psi: Array) -> Array:
        """The likelihood's part of logit ψ, every other entry held fixed."""
        own = self.quadratic.diagonal()
        others = psi @ (self.quadratic - np.diag(own))
        return np.reshape(self.weight, (-1, 1)) * (self.linear - 0.5 * own - others)

    def sweep(self, psi: Array, bias: Array) -> Array:
        """Update ψ one column at a time. `bias` is the part of the logit from elsewhere."""
        own = self.quadratic.diagonal()
        base = np.atleast_2d(bias).T + self.weight * (self.linear - 0.5 * own).T
        return gauss_seidel(self.quadratic, base, psi.T, lambda k, x: sigmoid(x), self.weight).T


@dataclass(frozen=True)
class Factors:
    """q(W) and the variances, fitted to one ψ."""

    value: float  # the weighted likelihood term plus KL(q(W) ‖ prior)
    field: Field
    noise: Array | float
    prior: float
    spread: Array  # the variance of q(W), by feature (and by example, if λ is)
    loadings: Array  # the mean of q(W), in the form that the model documents
    offset: Array | float = 0.0


class LatentModel(Protocol):
    variances: Variances
    n_rows: int  # of Z
    size: float  # the weighted count of observed numbers: the scale of the likelihood term

    def first_factors(self, psi: Array, rng: np.random.Generator) -> Factors:
        """q(W) at the paper's start."""

    def coordinate_pass(self, psi: Array, previous: Factors) -> Factors:
        """The paper's update of q(W)."""

    def estimate_variances(self, psi: Array, previous: Factors) -> Factors:
        """The paper's update of λ and v."""

    def fit(self, psi: Array, previous: Factors | None) -> Factors:
        """The best q(W), and then the variances that are estimated."""

    def propose(
        self, psi: Array, factors: Factors | None, limit: int, rng: np.random.Generator
    ) -> Array:
        """At most `limit` new columns, for what ψ leaves unexplained."""

    def removal_costs(self, psi: Array, factors: Factors) -> Array:
        """About how much `value` would rise without each column."""


def gauss_seidel(
    H: Array, base: Array, start: Array, finish: Callable, weight: Array | float = 1.0
) -> Array:
    """One pass of  x_k ← finish(k, base_k − weight · Σ_{j≠k} H_kj x_j)  over the rows of x."""
    x, coupling = np.array(start, order="C"), H - np.diag(H.diagonal())
    for first in range(0, len(H), _SWEEP_BLOCK):
        block = slice(first, first + _SWEEP_BLOCK)
        # Rows outside the block stand still meanwhile, so one product serves it all.
        outside = coupling[block].copy()
        outside[:, block] = 0.0
        fixed, inside = base[block] - weight * (outside @ x), x[block]
        for k, row in enumerate(coupling[block, block]):
            inside[k] = finish(first + k, fixed[k] - weight * (row @ inside))
    return x


def sigmoid(logits: Array) -> Array:
    return 1 / (1 + np.exp(-np.minimum(np.maximum(logits, -_LOGIT_LIMIT), _LOGIT_LIMIT)))


def logit(psi: Array) -> Array:
    return np.log(psi / (1 - psi))


def interior(psi: Array) -> Array:
    return np.clip(psi, TINY, 1 - TINY)


def gaussian_divergence(squared_mean: Array, variance: Array, prior: float) -> Array:
    """KL(N(m, variance) ‖ N(0, prior)) for one coordinate."""
    return 0.5 * ((squared_mean + variance) / prior - 1 - np.log(variance / prior))

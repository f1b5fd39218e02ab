"""How the adaptive schedule parameterises ψ. Parameters have one column per feature."""

from typing import Protocol

import numpy as np

from ilsvm._util.arrays import Array

from .directions import leading_eigenpairs
from .inputs import ScaledInputs
from .latent import interior, logit, sigmoid

_PRECONDITIONED_AXES = 150


class Family(Protocol):
    def psi(self, parameters: Array) -> Array: ...

    def nearest(self, psi: Array) -> Array:
        """Parameters whose ψ is close to this one."""

    def penalty(self, parameters: Array) -> float: ...

    def gradient(self, parameters: Array, psi: Array, slope: Array) -> Array:
        """J's gradient, from its `slope` with respect to ψ."""

    def precondition(self, gradient: Array) -> Array:
        """Multiply by the inverse Fisher metric, which gives the mean-field direction."""

    def longest_step(self, direction: Array) -> float:
        """The multiple of `direction` beyond which a local model of J says nothing."""


class Free:
    """Every entry is free, as ψ = sin²u.

    The Bernoulli's Fisher metric is the constant 4 in u, and the bounds on ψ need no handling.
    """

    def psi(self, parameters: Array) -> Array:
        return interior(np.sin(parameters) ** 2)

    def nearest(self, psi: Array) -> Array:
        return np.arcsin(np.sqrt(interior(psi)))

    def penalty(self, parameters: Array) -> float:
        return 0.0

    def gradient(self, parameters: Array, psi: Array, slope: Array) -> Array:
        return np.sin(2 * parameters) * slope

    def precondition(self, gradient: Array) -> Array:
        return gradient / 4

    def longest_step(self, direction: Array) -> float:
        return 0.6 / max(np.abs(direction).max(), 1e-300)


class Encoded:
    """A row's code is a function of its inputs alone: ψ_n = sigmoid(Eᵀx_n + b).

    Free codes would copy their rows' labels, which new rows lack. Here labels can only shape E,
    which pays ½·decay·‖E‖². The parameters are E with b as a last row.
    """

    def __init__(self, inputs: ScaledInputs, weights: Array, decay: float) -> None:
        self._inputs, self._weights, self._decay = inputs, weights[:, None], decay
        self._count = float(weights.sum())
        self._scatter, self._axes = leading_eigenpairs(
            lambda right: inputs.transpose_times(self._weights * inputs.times(right)),
            inputs.shape[1],
            _PRECONDITIONED_AXES,
            np.random.default_rng(0),
        )

    def psi(self, parameters: Array) -> Array:
        return encode(self._inputs, parameters[:-1], parameters[-1])

    def nearest(self, psi: Array) -> Array:
        return self._solve(self._adjoint(self._weights * logit(psi)), 4 * self._decay)

    def penalty(self, parameters: Array) -> float:
        return 0.5 * self._decay * float(np.vdot(parameters[:-1], parameters[:-1]))

    def gradient(self, parameters: Array, psi: Array, slope: Array) -> Array:
        gradient = self._adjoint(slope * psi * (1 - psi))
        gradient[:-1] += self._decay * parameters[:-1]
        return gradient

    def precondition(self, gradient: Array) -> Array:
        return 4 * self._solve(gradient, self._decay)

    def longest_step(self, direction: Array) -> float:
        """No feature's logits move by more than 2, in root mean square."""
        spread = self._scatter @ (self._axes.T @ direction[:-1]) ** 2 / self._count
        return 2 / np.sqrt(max((spread + direction[-1] ** 2).max(), 1e-300))

    def _adjoint(self, values: Array) -> Array:
        return np.vstack([self._inputs.transpose_times(values), values.sum(axis=0)])

    def _solve(self, right: Array, ridge: float) -> Array:
        """(XᵀX + ridge)⁻¹, with the smallest known eigenvalue standing in for the unknown ones."""
        inverse = 1 / (np.maximum(self._scatter, 0.0) + ridge)
        along = (inverse - inverse[-1])[:, None] * (self._axes.T @ right[:-1])
        return np.vstack([inverse[-1] * right[:-1] + self._axes @ along, right[-1] / self._count])


def encode(inputs: ScaledInputs, coef: Array, intercept: Array) -> Array:
    return sigmoid(inputs.times(coef) + intercept)

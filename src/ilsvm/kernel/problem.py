"""What learning and solving work on: distinct rows, with a working target and weight for each."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ilsvm._util.arrays import Array

from . import defaults
from .compiled import lapack
from .prior.inputs import PriorRows

Map = Callable[[Callable, Iterable], Iterable[Any]]  # `map`, perhaps over threads


@dataclass(frozen=True)
class Regression:
    rows: PriorRows
    Y: Array  # rows × outputs: the mean of a row's observations
    weights: Array  # likewise; a row's noise is the prior's over its weight, and 0 means unknown

    @cached_property
    def patterns(self) -> list[Array]:
        """The sets of outputs that weigh the rows alike, and so share a factorisation."""
        alike: dict[bytes, list[int]] = {}
        for output, column in enumerate(self.weights.T):
            if column.any():
                alike.setdefault(column.tobytes(), []).append(output)
        return [np.array(outputs) for outputs in alike.values()]


class HeldOut(NamedTuple):
    """Rows × outputs. Only the rows that were asked for are filled in."""

    scores: Array  # each row's, had it been absent
    slack: Array  # 1 − leverage; 1 where a solver does not know it


def row_noise(noise: float, weights: Array, variances: Array) -> Array:
    """An unknown target gets so much noise that it has no say."""
    return noise / np.maximum(weights, 1e-10 * noise) + defaults.JITTER * variances


def factorised(
    covariance: Callable[[], Array], noise: float, weights: Array
) -> tuple[Array, Array]:
    """R with RᵀR = K + diag(noise), and that diagonal, which is raised if rounding needs it."""
    for more in (1, 10, 100, 10_000):
        A = covariance()
        added = row_noise(noise, weights, more * A.diagonal())
        np.einsum("ii->i", A)[:] += added
        if lapack.factorise(A):
            return A, added
    raise np.linalg.LinAlgError("The covariance is not positive definite.")

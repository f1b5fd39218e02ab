"""The stick-breaking Indian buffet process: ν_k ~ Beta(α, 1), π_k = ν_1⋯ν_k, z_rk ~ Bern(π_k)."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import betaln, digamma

from ilsvm._util.arrays import Array


@dataclass(frozen=True)
class Sticks:
    """q(ν_k) = Beta(first_k, second_k).

    There may be more sticks than ψ has columns. The columns they lack are empty.
    """

    alpha: float
    first: Array
    second: Array

    @classmethod
    def prior(cls, alpha: float, count: int) -> "Sticks":
        return cls(alpha, np.full(count, float(alpha)), np.ones(count))

    @classmethod
    def closed(cls, alpha: float, psi: Array) -> "Sticks":
        """Sticks fitted to ψ and to one empty column after it.

        That column prices the infinite tail of unused features, so nothing depends on a truncation.
        """
        usage, n_rows = np.r_[psi.sum(axis=0), 0.0], len(psi)
        # Start as if the columns were nested, each using some of the rows of the one before.
        nested = np.maximum.accumulate(usage[::-1])[::-1]
        sticks = cls(
            alpha, alpha + np.cumsum(nested[::-1])[::-1], 1 - np.diff(nested, prepend=n_rows)
        )
        for _ in range(10):
            sticks = sticks.update(usage, n_rows)
        return sticks

    @cached_property
    def _expectations(self) -> tuple[Array, Array, Array, Array]:
        """E log ν, E log(1 − ν), a, and L: the multinomial lower bound on E log(1 − π)."""
        both = digamma(self.first + self.second)
        log_nu, log_rest = digamma(self.first) - both, digamma(self.second) - both
        a = log_rest + np.cumsum(log_nu) - log_nu
        return log_nu, log_rest, a, np.logaddexp.accumulate(a)

    @cached_property
    def log_odds(self) -> Array:
        """The prior's part of logit ψ: E log π − L."""
        log_nu, _, _, bound = self._expectations
        return np.cumsum(log_nu) - bound

    def update(self, usage: Array, n_rows: int) -> "Sticks":
        """One step of the journal paper's eq. 26. `usage` holds the column sums of ψ."""
        _, _, a, bound = self._expectations
        usage = self._padded(usage)
        broken = np.exp(a) * _suffix_sums(np.maximum(n_rows - usage, 0.0) * np.exp(-bound))
        first = self.alpha + _suffix_sums(usage) + np.r_[_suffix_sums(broken)[1:], 0.0]
        return Sticks(self.alpha, first, 1 + broken)

    def divergence(self, psi: Array) -> float:
        """An upper bound on KL(q(ν) q(Z) ‖ p(ν, Z)). ψ must lie strictly between 0 and 1."""
        log_nu, log_rest, _, bound = self._expectations
        own = (
            (self.first - self.alpha) @ log_nu
            + (self.second - 1) @ log_rest
            - betaln(self.first, self.second).sum()
            - len(bound) * np.log(self.alpha)
        )
        log_prior = self._padded(psi.sum(axis=0)) @ self.log_odds + len(psi) * bound.sum()
        on = psi.ravel(order="K")
        off = 1 - on
        return float(own - log_prior + on @ np.log(on) + off @ np.log(off))

    def _padded(self, usage: Array) -> Array:
        return np.concatenate([usage, np.zeros(len(self.first) - len(usage))])


def count_distribution(psi: Array) -> Array:
    """The chance that 0, 1, 2, … columns of Z are in use, when its entries are independent."""
    chances = np.ones(1)
    for empty in np.prod(1 - psi, axis=0):
        chances = np.convolve(chances, [empty, 1 - empty])
    return chances


def _suffix_sums(values: Array) -> Array:
    return np.cumsum(values[::-1])[::-1]

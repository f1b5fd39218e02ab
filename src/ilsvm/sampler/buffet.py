"""The Indian buffet process over R rows, with α ~ Exponential integrated out.

Given α, Z has K ~ Poisson(α H) columns that some row uses, where H = 1 + 1/2 + … + 1/R. They are
independent, and a column with m ones has the probability (m − 1)! (R − m)! / (R! H). So m has the
probability 1 / (m H), and an entry has the odds m / (R − m) when m other rows use its column.
"""

import numpy as np
from numpy.random import Generator
from scipy.special import betaln

from ilsvm._util.arrays import Array
from ilsvm._util.compiled import compiled


class Buffet:
    def __init__(self, n_rows: int, mean_alpha: float) -> None:
        self.n_rows = n_rows
        self._harmonic = np.cumsum(1 / np.arange(1, n_rows + 1))
        self._rate = 1 / mean_alpha + self._harmonic[-1]
        # Over α, K is geometric. This is log P(K + 1) / P(K).
        self.log_growth = float(np.log(self._harmonic[-1] / self._rate))

    def columns(self, count: int, rng: Generator) -> Array:
        """New columns from the prior, as the rows of the result."""
        return _columns(count, self._harmonic, rng)

    def log_probability(self, column: Array) -> float:
        """Less a constant."""
        size = np.count_nonzero(column)
        return float(betaln(size, self.n_rows - size + 1))

    def alpha(self, n_columns: int, rng: Generator) -> float:
        """α given K is Gamma(1 + K, 1 / E[α] + H)."""
        return rng.gamma(1 + n_columns) / self._rate


@compiled
def _columns(count: int, harmonic: Array, rng: Generator) -> Array:
    n_rows = len(harmonic)
    columns, rows = np.zeros((count, n_rows)), np.arange(n_rows)
    for column in columns:
        for i in range(1 + np.searchsorted(harmonic, rng.random() * harmonic[-1])):
            j = i + int(rng.random() * (n_rows - i))  # a shuffle of the first places
            rows[i], rows[j] = rows[j], rows[i]
            column[rows[i]] = 1.0
    return columns

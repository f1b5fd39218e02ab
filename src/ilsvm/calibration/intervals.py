"""Interval widths from held-out errors, each divided by the deviation that the model gave it."""

from dataclasses import dataclass
from numbers import Real

import numpy as np
from scipy.special import ndtri

from ilsvm._util.arrays import Array

_LEVELS = 400


@dataclass(frozen=True)
class ErrorQuantiles:
    """For each output, the sizes that its errors stayed below with these probabilities."""

    levels: Array  # outputs × levels
    sizes: Array

    @classmethod
    def fit(cls, errors: Array) -> "ErrorQuantiles":
        """`errors` is rows × outputs, with NaN for unknown."""
        levels, sizes = np.zeros((2, errors.shape[1], _LEVELS))
        for output, column in enumerate(np.abs(errors.T)):
            # With no error to go by, the targets' own deviation serves.
            seen = np.sort(column[~np.isnan(column)]) if not np.isnan(column).all() else np.ones(1)
            # A new error falls below the k-th of n with probability k / (n + 1).
            ranks = np.linspace(0, len(seen), _LEVELS)
            levels[output] = ranks / (len(seen) + 1)
            sizes[output] = np.interp(ranks, np.arange(len(seen) + 1), np.r_[0.0, seen])
        return cls(levels, sizes)

    def __call__(self, coverage: float) -> Array:
        """Past the largest error seen, sizes grow as a normal distribution's would."""
        if not isinstance(coverage, Real) or not 0 < coverage < 1:
            raise ValueError(f"coverage must be a number between 0 and 1, got {coverage!r}.")
        within = [np.interp(coverage, *pair) for pair in zip(self.levels, self.sizes, strict=True)]
        beyond = ndtri(0.5 + coverage / 2) / ndtri(0.5 + self.levels[:, -1] / 2)
        return np.array(within) * np.maximum(beyond, 1.0)

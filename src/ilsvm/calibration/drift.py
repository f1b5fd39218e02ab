"""How much larger the errors are on later rows than on rows held out at random."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import ndtri

from ilsvm._util.arrays import Array

_COVERAGE = 0.9
# The past shows only a few draws of the drift, and the next may be larger than any of them.
_ALLOWANCE = 1.5


@dataclass(frozen=True)
class Drift:
    """A later row's variance exceeds its usual one, s², by  gain · s² + level + rate · horizon."""

    gain: float
    level: float
    rate: float

    @classmethod
    def fit(
        cls, errors: Array, expected: Array, horizons: Array, weights: Array, usual: Array
    ) -> "Drift":
        """From later rows' held-out errors, and the deviations `expected` of them with no drift.

        Those are the `usual` ones, s, but for counts they include the scatter about the mean.
        """
        if not (size := np.abs(errors).mean() if len(errors) else 0.0):
            return cls(0.0, 0.0, 0.0)
        sizes, floor = np.abs(errors) / size, (expected / size) ** 2 + 1e-12
        reach = horizons.mean() or 1.0
        terms = np.c_[(usual / size) ** 2, np.ones(len(floor)), horizons / reach]
        shares = weights / weights.sum()

        def misfit(logs: Array) -> tuple[float, Array]:
            """A Laplace likelihood, which a few wild errors do not rule, in normal deviations."""
            variances = floor + terms @ np.exp(logs)
            ratios = np.sqrt(np.pi / 2) * sizes / np.sqrt(variances)
            slope = (shares * (1 - ratios) / variances) @ terms * np.exp(logs) / 2
            return shares @ (ratios + np.log(variances) / 2), slope

        parts = np.exp(minimize(misfit, np.full(3, -2.0), jac=True, bounds=[(-12, 6)] * 3).x)
        # Scale the excess until normal intervals hold their share of these errors.
        needed = ((sizes / ndtri(0.5 + _COVERAGE / 2)) ** 2 - floor) / (terms @ parts)
        scale = np.quantile(needed, _COVERAGE, weights=shares, method="inverted_cdf")
        gain, level, rate = parts * max(scale, 0.0) * _ALLOWANCE
        return cls(float(gain), float(level * size**2), float(rate * size**2 / reach))

    def __call__(self, usual: Array, horizons: Array) -> Array:
        return self.gain * usual**2 + self.level + self.rate * horizons

"""Intervals and quantiles for a rival whose predictive distribution is normal."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import ndtri


def central_levels(coverage: float) -> list[float]:
    if not 0 < coverage < 1:
        raise ValueError(f"coverage must lie between 0 and 1; got {coverage!r}.")
    return [(1 - coverage) / 2, (1 + coverage) / 2]


def checked_levels(quantiles: ArrayLike) -> NDArray:
    levels = np.atleast_1d(np.asarray(quantiles, dtype=float))
    if not ((levels > 0) & (levels < 1)).all():
        raise ValueError(f"quantiles must lie between 0 and 1; got {quantiles!r}.")
    return levels


def normal_quantiles(mean: NDArray, variance: NDArray, quantiles: ArrayLike) -> NDArray:
    return mean[..., None] + np.sqrt(variance)[..., None] * ndtri(checked_levels(quantiles))


class NormalPredictions:
    def _moments(self, X: Any, task: ArrayLike | None) -> tuple[NDArray, NDArray]:
        """The mean and variance of a new target."""
        raise NotImplementedError

    def predict_quantiles(self, X: Any, quantiles: ArrayLike, task: Any = None) -> NDArray:
        """The shape of `predict`, with a last axis for the quantiles."""
        return normal_quantiles(*self._moments(X, task), quantiles)

    def predict_interval(
        self, X: Any, task: ArrayLike | None = None, coverage: float = 0.9
    ) -> tuple[NDArray, NDArray]:
        """The lower and upper ends of a central interval for a new target."""
        ends = self.predict_quantiles(X, central_levels(coverage), task)
        return ends[..., 0], ends[..., 1]

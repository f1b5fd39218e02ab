"""One fixed effect of a mixed model, with an interval that allows for the factors."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import cg
from scipy.special import stdtrit
from sklearn.preprocessing import SplineTransformer

from ilsvm._util.arrays import Array

from .mixed import Mixed, basis, fit_mixed


class Contrast(NamedTuple):
    effect: float
    deviation: float
    freedom: float  # Satterthwaite's degrees

    def interval(self, coverage: float) -> tuple[float, float]:
        reach = stdtrit(self.freedom, 0.5 + coverage / 2) * self.deviation
        return self.effect - reach, self.effect + reach


def bends(values: Array, grid: Array) -> Array:
    """A cubic spline in a confounder, with knots at the ends and the median of `grid`.

    A model's own curve is shrunk, and what it leaves would confound a contrast.
    """
    spline = SplineTransformer(knots=np.nanquantile(grid, [[0], [0.5], [1]]), include_bias=False)
    return spline.fit_transform(np.nan_to_num(values)[:, None])


def fit_contrast(
    y: Array, x: Array, codes: Sequence[Array], covariates: Array, *more: Any, **settings: Any
) -> Contrast:
    """The slope of x beside the `covariates`. The other arguments are those of `fit_mixed`."""
    F = basis(covariates)
    # What the covariates leave of x has the same slope (Frisch and Waugh), and keeps it apart.
    own = x - F @ (F.T @ x) / len(x)
    if own @ own <= 1e-9 * np.sum((x - x.mean()) ** 2) or not np.ptp(x):
        raise ValueError("The other inputs tell the two levels apart, so no contrast can be found.")
    found = fit_mixed(y, codes, np.c_[F, own], *more, **settings)
    return _last_slope(found, np.c_[F, own], codes)


def _last_slope(found: Mixed, F: Array, codes: Sequence[Array]) -> Contrast:
    """From Henderson's equations A θ = XᵀW y at the REML variances.

    With A v = e, for the slope's unit vector e, the slope is vᵀXᵀW y and its variance is σ² eᵀv.
    Factor k accounts for ‖v_k‖² σ² / τ_k² of eᵀv, and the noise for the rest. Each part is known
    as well as a chi-squared variable with that factor's degrees of freedom.
    """
    count, fixed = F.shape
    ones, weights = np.ones(count), found.repeats * found.precision
    levels = [sparse.csr_array((ones, (np.arange(count), code))) for code in codes]
    X = sparse.hstack([sparse.csr_array(F), *levels], format="csr")
    ridges = [
        found.dispersion / max(own.variance, 1e-7 * found.dispersion) for own in found.factors
    ]
    sizes = [block.shape[1] for block in levels]
    A = X.T @ X.multiply(weights[:, None]).tocsr()
    A += sparse.diags_array(np.r_[np.zeros(fixed), np.repeat(ridges, sizes)])
    unit = 1.0 * (np.arange(A.shape[0]) == fixed - 1)
    v = cg(A, unit, rtol=1e-10, M=sparse.diags_array(1 / A.diagonal()))[0]

    blocks = np.split(v[fixed:], np.cumsum(sizes)[:-1])
    shares = np.array([r * u @ u for r, u in zip(ridges, blocks, strict=True)]) / v[fixed - 1]
    # A level counts as far as its rows are believed. The intercept and the slope take two.
    totals = (np.bincount(code, weights) for code in codes)
    believed = [np.sum((n / (n + r)) ** 2) for n, r in zip(totals, ridges, strict=True)]
    freedoms = np.maximum([*np.subtract(believed, 2), found.repeats.sum() - fixed], 1)
    freedom = 1 / np.sum(np.append(shares, 1 - shares.sum()) ** 2 / freedoms)
    effect = (X @ v) @ (weights * (found.fitted + found.residuals))
    return Contrast(float(effect), float(np.sqrt(found.dispersion * v[fixed - 1])), float(freedom))

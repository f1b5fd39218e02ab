"""Random intercepts for crossed and nested factors, beside a few covariates.

The model is  link(E y) = F b + Σ_k u_k[level],  with a flat prior on b and u_k ~ N(0, τ_k²).
The variances are REML estimates. The effects are averaged over the posterior of each τ_k, since a
plain REML estimate of 0 would give every level an interval of no width.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import minimize
from scipy.sparse.linalg import cg
from scipy.special import expit, softmax

from ilsvm._util.arrays import Array

Family = Literal["normal", "binary", "poisson", "gamma"]

_DENSE_LEVELS = 1500  # of all factors but the largest: the side of the matrix that is inverted
_DRAWS = 32  # from the posterior, for the deviations of more levels than that
_ROUNDS = 20  # most Newton steps for a family that is not normal
_WIDEST = 8.0  # |log(τ / σ)| stays below this
_NODES, _NODE_WEIGHTS = np.polynomial.hermite_e.hermegauss(9)


class Factor(NamedTuple):
    """One factor's variance τ², and a value for each of its levels."""

    variance: float
    effect: Array  # the posterior mean of u, which adds up to 0
    deviation: Array  # of u
    contrast_deviation: Array  # of u less its mean over these levels


class Mixed(NamedTuple):
    """All on the scale of the link: the target's own, log odds, or logarithms."""

    factors: list[Factor]
    explained: float  # the variance of F b over the rows
    noise: float
    dispersion: float  # σ²
    fitted: Array  # by row, as are the rest
    residuals: Array  # whose variance is in proportion to 1 / precision
    precision: Array
    repeats: Array  # the number of rows that each counts as


def fit_mixed(
    y: Array,
    codes: Sequence[Array],
    covariates: Array | None = None,
    weights: Array | None = None,
    *,
    family: Family = "normal",
    sampling: bool = False,
    precision: Array | float = 1.0,
) -> Mixed:
    """Fit the model. An intercept is added to the `covariates`, which may be collinear.

    `codes` holds for each factor the rows' levels, numbered from 0. `weights` are positive, and
    count as repeated rows, unless they are `sampling` weights, whose scale does not matter. A row's
    noise has the variance σ² / `precision`. For counts, give the rate as `y` and the exposure as
    `precision`. Counts may be overdispersed.
    """
    weights = np.ones(len(y)) if weights is None else np.asarray(weights, dtype=float)
    if sampling:  # each level of the finest factor gets Kish's effective number of rows
        finest = max(codes, key=np.max)
        totals, squares = (np.bincount(finest, w)[finest] for w in (weights, weights**2))
        weights = weights * totals / squares
    F = basis(np.empty((len(y), 0)) if covariates is None else covariates)
    rows = _Rows(np.asarray(y, dtype=float), list(codes), F, weights, weights * precision)
    logs = np.full(len(codes), -1.0)  # of τ / σ
    if family != "normal":
        rows, logs = _linearise(rows, family, logs)
    sample = _System(rows.within_reach(), family)
    logs = sample.mode(logs)
    estimate = sample.mode(logs, prior=False)
    noise = sample.solve(estimate).noise
    variances = noise * np.exp(2 * estimate) * (estimate > -_WIDEST)
    if len(sample.rows.y) == len(y):
        slopes = sample.solve(logs).slopes
        found = [sample.posterior(logs, k) for k in range(len(codes))]
    else:
        slopes, found = _iterate(rows, logs, noise, _DRAWS)
    factors = [Factor(float(v), *parts) for v, parts in zip(variances, found, strict=True)]
    fitted = F @ slopes + sum(f.effect[c] for f, c in zip(factors, codes, strict=True))
    explained = np.average((F @ slopes - np.average(F @ slopes, weights=weights)) ** 2, 0, weights)
    typical = noise * weights.sum() / rows.precision.sum()
    typical = np.pi**2 / 3 if family == "binary" else typical
    by_row = (fitted, rows.y - fitted, rows.precision / weights, weights)
    return Mixed(factors, float(explained), typical, noise, *by_row)


def basis(covariates: Array) -> Array:
    """An intercept, and orthogonal columns of variance 1 that span the covariates."""
    centred = np.reshape(covariates, (len(covariates), -1)) - np.mean(covariates, axis=0)
    varying = centred[:, np.ptp(centred, axis=0) > 0]
    if varying.size:
        varying = linalg.orth(varying / varying.std(axis=0), 1e-7) * np.sqrt(len(varying))
    return np.c_[np.ones(len(centred)), varying]


class _Rows(NamedTuple):
    y: Array
    codes: list[Array]
    F: Array
    repeats: Array
    precision: Array  # times the repeats

    def sizes(self) -> Array:
        return np.array([code.max() + 1 for code in self.codes])

    def design(self, factors: Sequence[int]) -> sparse.csr_array:
        """F, and then the indicators of these factors."""
        ones, rows = np.ones(len(self.y)), np.arange(len(self.y))
        blocks = [sparse.csr_array((ones, (rows, self.codes[k]))) for k in factors]
        return sparse.hstack([sparse.csr_array(self.F), *blocks], format="csr")

    def within_reach(self) -> "_Rows":
        """All rows, or else those of the commonest levels, which suffice for the variances."""
        kept, room = np.ones(len(self.y), dtype=bool), _DENSE_LEVELS
        smaller = np.argsort(self.sizes())[:-1]
        for i, k in enumerate(smaller):
            rows = np.bincount(self.codes[k][kept], minlength=self.sizes()[k])
            chosen = np.argsort(-rows, kind="stable")[: max(room // (len(smaller) - i), 1)]
            kept &= np.isin(self.codes[k], chosen)
            room -= len(chosen)
        if kept.all():
            return self
        codes = [np.unique(code[kept], return_inverse=True)[1] for code in self.codes]
        F = basis(self.F[kept])
        return _Rows(self.y[kept], codes, F, self.repeats[kept], self.precision[kept])


class _Solution(NamedTuple):
    deviance: float  # −2 log of the restricted likelihood, less a constant
    gradient: Array
    noise: float
    slopes: Array
    effects: list[Array]
    doubts: list[Array]  # the effects' variances over σ²


class _System:
    """Henderson's equations. The largest factor's block is diagonal, and is eliminated first."""

    def __init__(self, rows: _Rows, family: Family) -> None:
        self.rows, self.family, self.sizes = rows, family, rows.sizes()
        *self.others, self.largest = np.argsort(self.sizes).tolist()
        self.X, self.code = rows.design(self.others), rows.codes[self.largest]
        weighted = sparse.csr_array((rows.precision, (self.code, np.arange(len(rows.y)))))
        self.totals, self.B, self.sums = weighted.sum(axis=1), weighted @ self.X, weighted @ rows.y
        self.gram = (self.X.T @ self.X.multiply(rows.precision[:, None])).toarray()
        self.moments = self.X.T @ (rows.precision * rows.y)

    def solve(self, logs: Array) -> _Solution:
        rows, ridge, fixed = self.rows, np.exp(-2 * logs), self.rows.F.shape[1]
        diagonal = self.totals + ridge[self.largest]
        lever = sparse.diags_array(1 / diagonal) @ self.B
        penalty = np.r_[np.zeros(fixed), np.repeat(ridge[self.others], self.sizes[self.others])]
        root = linalg.cholesky(self.gram + np.diag(penalty) - (self.B.T @ lever).toarray())
        inverse = linalg.lapack.dpotri(root)[0]
        inverse += np.triu(inverse, 1).T
        dense = linalg.cho_solve((root, False), self.moments - lever.T @ self.sums)
        own = self.sums / diagonal - lever @ dense
        blocks = (lever[start : start + 4096] for start in range(0, len(own), 4096))
        own_doubt = 1 / diagonal + np.concatenate(
            [b.multiply(b @ inverse).sum(axis=1) for b in blocks]
        )

        def by_factor(values: Array, of_largest: Array) -> list[Array]:
            parts = np.split(values[fixed:], np.cumsum(self.sizes[self.others]))[:-1]
            return [[*parts, of_largest][i] for i in np.argsort([*self.others, self.largest])]

        effects, doubts = by_factor(dense, own), by_factor(np.diag(inverse), own_doubt)
        squares, traces = np.array([u @ u for u in effects]), np.array([d.sum() for d in doubts])
        left = rows.precision @ (rows.y - self.X @ dense - own[self.code]) ** 2 + ridge @ squares
        freedom = max(rows.repeats.sum() - fixed, 1.0)
        least = 1.0 if self.family == "poisson" else np.finfo(float).tiny
        noise = 1.0 if self.family == "binary" else max(left / freedom, least)
        deviance = 2 * np.log(np.diag(root)).sum() + np.log(diagonal).sum() + 2 * self.sizes @ logs
        deviance += left / noise + freedom * np.log(noise)
        gradient = 2 * (self.sizes - ridge * (traces + squares / noise))
        return _Solution(deviance, gradient, noise, dense[:fixed], effects, doubts)

    def mode(self, logs: Array, prior: bool = True) -> Array:
        """The likeliest log(τ / σ), or the most probable."""
        unit = np.sqrt(self.sizes)  # makes the curvatures alike

        def loss(x: Array) -> tuple[float, Array]:
            found, logs = self.solve(x / unit), x / unit
            return (
                found.deviance - prior * 2 * _log_prior(logs).sum(),
                (found.gradient - prior * 2 * (2 - 3 * expit(2 * logs))) / unit,
            )

        bounds = np.outer(unit, [-_WIDEST, _WIDEST])
        options = {"gtol": 2e-3, "ftol": 0.0, "maxfun": 100}
        best = minimize(loss, logs * unit, jac=True, bounds=bounds, options=options)
        return best.x / unit

    def posterior(self, logs: Array, k: int) -> tuple[Array, Array, Array]:
        """Factor k's effects and deviations, averaged over a grid of its own τ."""
        found = self.solve(logs)
        trust = 1 - found.doubts[k] * np.exp(-2 * logs[k])  # how far a level's rows are believed
        error = 1 / np.sqrt(2 * trust @ trust + 1)  # of log τ, from its Fisher information
        steps = np.arange(-4, 4) if error > 0.05 else np.zeros(1)
        grid = np.clip(logs[k] + error * steps, -_WIDEST, _WIDEST)
        fits = [
            found if at == logs[k] else self.solve(np.r_[logs[:k], at, logs[k + 1 :]])
            for at in grid
        ]
        share = softmax(_log_prior(grid) - np.array([fit.deviance for fit in fits]) / 2)
        effects, noise = np.array([f.effects[k] for f in fits]), np.array([f.noise for f in fits])
        variance = (share * noise) @ [fit.doubts[k] for fit in fits]
        variance += share @ (effects - share @ effects) ** 2
        return _with_contrast(share @ effects, variance, (share * noise) @ np.exp(2 * grid))


def _log_prior(logs: Array) -> Array:
    """Of log(τ / σ): flat in τ² near 0, where a half-Cauchy's intervals cover too little."""
    return 2 * logs - 1.5 * np.logaddexp(0, 2 * logs)


def _with_contrast(effect: Array, variance: Array, between: float) -> tuple[Array, Array, Array]:
    """The intercept hides the mean of u, so that keeps its prior variance, τ² / levels."""
    return effect, np.sqrt(variance), np.sqrt(np.maximum(variance - between / len(effect), 0))


def _iterate(
    rows: _Rows, logs: Array, noise: float, draws: int
) -> tuple[Array, list[tuple[Array, Array, Array]]]:
    """Slopes and effects at any size, by conjugate gradients.

    The same equations with random right sides give draws from the posterior.
    """
    X, sizes, fixed = rows.design(range(len(logs))), rows.sizes(), rows.F.shape[1]
    ridge = np.r_[np.zeros(fixed), np.repeat(np.exp(-2 * logs), sizes)]
    A = X.T @ X.multiply(rows.precision[:, None]).tocsr() + sparse.diags_array(ridge)
    own, rng = 1 / A.diagonal(), np.random.default_rng(0)
    mean = cg(A, X.T @ (rows.precision * rows.y), rtol=1e-9, M=sparse.diags_array(own))[0]
    variance = own.copy()  # given all other effects; the draws add what those leave open
    for _ in range(draws):
        side = X.T @ rng.normal(0, np.sqrt(rows.precision)) + rng.normal(0, np.sqrt(ridge))
        draw = cg(A, side, rtol=1e-4, M=sparse.diags_array(own))[0]
        variance += (draw - own * side) ** 2 / draws
    parts = (np.split(v[fixed:], np.cumsum(sizes)[:-1]) for v in (mean, noise * variance))
    return mean[:fixed], list(map(_with_contrast, *parts, noise * np.exp(2 * logs)))


def _linearise(rows: _Rows, family: Family, logs: Array) -> tuple[_Rows, Array]:
    """Working targets and weights, by Newton steps on the likelihood's mean over the doubt about u.

    Taken at u's mean alone, as in penalised quasi-likelihood, small groups would understate τ.
    """
    level = np.average(rows.y, weights=rows.precision).clip(1e-12)
    score = np.full(len(rows.y), 0.0 if family == "binary" else np.log(level))
    doubt = np.zeros(len(rows.y))
    for _ in range(_ROUNDS):
        if family == "binary":
            chances = expit(score[:, None] + np.sqrt(doubt)[:, None] * _NODES)
            share = _NODE_WEIGHTS / _NODE_WEIGHTS.sum()
            curvature = ((chances * (1 - chances)) @ share).clip(1e-4)
            step = (rows.y - chances @ share) / curvature
        else:
            mean = np.exp(score + doubt / 2 * (1 if family == "poisson" else -1))
            curvature, step = mean if family == "poisson" else 1.0, rows.y / mean - 1
        working = rows._replace(y=score + step, precision=rows.precision * curvature)
        sample = _System(working.within_reach(), family)
        logs = sample.mode(logs)
        noise = sample.solve(logs).noise
        slopes, found = _iterate(working, logs, noise, draws=0)
        move = rows.F @ slopes - score
        doubt = np.zeros(len(rows.y))
        for (effect, deviation, _), code in zip(found, rows.codes, strict=True):
            move, doubt = move + effect[code], doubt + deviation[code] ** 2
        score += move.clip(-2, 2)  # a full step can overshoot by far
        if np.abs(move).max() < 0.01:
            break
    return working, logs

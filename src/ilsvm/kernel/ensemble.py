"""The whole kernel model: choose a scaling, fit Z, solve a few kernels, and average their scores.

equal      one kernel that weighs all inputs alike: Z at its prior
selected   the kernel of the fitted Z
steps      one kernel on ramps of the inputs, which Z weighs more gently
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

from .blocks import make_blocks
from .covariance import TERMS, Kernel
from .landmarks import solve_on_landmarks
from .noise import own_noise_levels
from .posterior import Expansion, solve_exactly
from .rows import Observations, Rows, merge_rows, spaced
from .scaling import DENSE_SCALINGS, SPARSE_SCALINGS, Columns, Scaling, Steps
from .selection import FIRST_PSI, Fit, Search, descend, first_kernel, select_inputs
from .spread import Spread
from .svm import Svm, solve_svms

KERNELS = ("equal", "selected", "steps")

# Rows for the scaling and the kernels' scales, for Z, and for the scalings' statistics.
_SCALE_ROWS, _SELECTION_ROWS, _STATISTIC_ROWS = 1200, 2000, 5000
_SCALE_STEPS, _RESUMED_STEPS, _SELECTION_STEPS = 7, 5, 20
_SHARPNESS = 3  # a kernel's weight goes as its held-out error to minus this power
_FIRMLY_WEIGHED_INPUTS = 100


@dataclass(frozen=True)
class Settings:
    seed: int
    alpha: float
    truncation: int
    exact_rows: int
    landmarks: int
    kernels: tuple[str, ...] = KERNELS
    terms: tuple[str, ...] = TERMS
    continuous: bool = False  # the outputs may differ in noise, and intervals are wanted
    svm: Callable[[float], Svm] | None = None  # given the deviation of the noise
    spread_out: Callable[[Callable, Iterable], Iterable] = map  # may run in parallel


@dataclass(frozen=True)
class Member:
    name: str
    steps: Steps | None
    expansion: Expansion
    weight: float = 1.0


@dataclass(frozen=True)
class Ensemble:
    columns: Columns
    scaling: Scaling
    members: tuple[Member, ...]
    spread: Spread | None

    def scores(self, X: Matrix, task: Array | None) -> Array:
        F = self.scaling(self.columns(X))
        parts = [m.weight * m.expansion.scores(F, task, m.steps) for m in self.members]
        return np.sum(parts, axis=0)

    def variance(self, X: Matrix, task: Array | None) -> Array:
        """Of a new target, in units of the noise."""
        assert self.spread is not None
        return self.spread.variance(self.scaling(self.columns(X)), task)


@dataclass(frozen=True)
class Fitted:
    ensemble: Ensemble
    fit: Fit  # of Z
    solver: str
    relevance: Array  # of the kept inputs
    sample: Array  # observations, each about as often as its weight says
    held_out: Array  # their scores, each with that observation left out
    variance: Array | None  # and the variances of those


def fit_ensemble(data: Observations, settings: Settings) -> Fitted:
    columns = Columns.of(data.X)
    rows, group = merge_rows(replace(data, X=columns(data.X)))
    learner = _Learner(rows, settings)
    scaling, equal = learner.choose_scaling()
    fit = learner.select(scaling, equal.kernel) if "selected" in settings.kernels else equal
    F = scaling(rows.X)
    relevance = _relevance(fit.kernel, F[spaced(len(rows.Y), _STATISTIC_ROWS)])
    exact = len(rows.Y) <= settings.exact_rows
    sample = data.sample(rows.copies)

    def solve(name: str) -> tuple[Member, Array] | None:
        steps, kernel = None, (equal if name == "equal" else fit).kernel
        if name == "steps":
            # Landmarks cannot follow so rough a kernel, and ramps would make sparse inputs dense.
            if not exact or columns.is_sparse or not (steps := _steps(F, kernel)):
                return None
            kernel = replace(
                equal.kernel, psi=np.full((len(steps.source), 1), FIRST_PSI), terms=kernel.terms
            )
        inputs = steps(F) if steps else F
        kernel, noisy = learner.finish(kernel, inputs, fresh=bool(steps))
        if settings.svm:
            count = len(rows.Y) if exact else settings.landmarks
            svm = settings.svm(np.sqrt(fit.noise))
            expansion, held_out = solve_svms(kernel, rows, inputs, count, group, svm)
            return Member(name, steps, expansion), held_out[sample]
        if exact:
            solution = solve_exactly(kernel, noisy, inputs)
        else:
            scored = np.bincount(group[sample], minlength=len(rows.Y)) > 0
            solution = solve_on_landmarks(kernel, noisy, inputs, settings.landmarks, scored)
        held_out = solution.leave_one_out(rows, group[sample], data.Y[sample])
        # Ramps are cheap to make again, and several times the size of their inputs.
        expansion = replace(solution.expansion, centres=F) if steps else solution.expansion
        return Member(name, steps, expansion), held_out

    members, held_out = zip(
        *filter(None, settings.spread_out(solve, settings.kernels)), strict=True
    )
    known = data.weights[sample] > 0
    errors = np.array([np.sum((scores - data.Y[sample])[known] ** 2) for scores in held_out])
    weights = ((errors.min() + 1e-300) / (errors + 1e-300)) ** _SHARPNESS
    weights /= weights.sum()
    members = tuple(replace(m, weight=float(w)) for m, w in zip(members, weights, strict=True))
    spread, variance = None, None
    if settings.continuous:
        spread, variance = Spread.fit(fit.kernel, rows, F, group[sample])
    ensemble = Ensemble(columns, scaling, members, spread)
    solver = "svm" if settings.svm else "exact" if exact else "landmarks"
    scores = np.tensordot(weights, held_out, 1)
    return Fitted(ensemble, fit, solver, relevance, sample, scores, variance)


class _Learner:
    """The searches on blocks, which set everything but the last solves."""

    def __init__(self, rows: Rows, settings: Settings) -> None:
        self._rows, self._settings = rows, settings
        several_tasks = rows.task is not None and rows.task[0] != rows.task[-1]
        self._terms = np.isin(TERMS, settings.terms) & np.r_[True, [several_tasks] * 3]

    def choose_scaling(self) -> tuple[Scaling, Fit]:
        """The scaling with the best evidence under equal weights, and that fit."""
        X = self._rows.X[spaced(len(self._rows.Y), _STATISTIC_ROWS)]

        def attempt(name: str, start: Kernel, steps: int) -> tuple[Scaling, Fit]:
            scaling = Scaling.fit(name, X)
            search = self._search(self._rows, scaling, _SCALE_ROWS, steps)
            return scaling, descend(search, start, move_psi=False)

        first, *others = SPARSE_SCALINGS if sparse.issparse(X) else DENSE_SCALINGS
        tried = [attempt(first, first_kernel(X.shape[1], self._terms), _SCALE_STEPS)]
        resume = partial(attempt, start=tried[0][1].kernel, steps=_RESUMED_STEPS)
        tried += self._settings.spread_out(resume, others)
        best = min(fit.value for _, fit in tried)
        return next(pair for pair in tried if pair[1].value <= best + 0.01)  # ties go by order

    def select(self, scaling: Scaling, equal: Kernel) -> Fit:
        # Shrinking ψ and raising ℓ keeps the kernel and escapes the KL, so ℓ is held near its value
        # under equal weights. The gain from escaping grows with the inputs, and so does the hold.
        hold = np.log(equal.rates[0]), min(1.5, np.sqrt(8 / len(equal.psi)))
        search = self._search(self._rows, scaling, _SELECTION_ROWS, _SELECTION_STEPS)
        return select_inputs(replace(search, rate_prior=hold), equal, self._settings.truncation)

    def finish(self, kernel: Kernel, inputs: Matrix, fresh: bool) -> tuple[Kernel, Rows]:
        """The kernel with its scales polished, and the rows weighed by each output's noise."""
        rows = replace(self._rows, X=inputs)
        search = self._search(
            rows, lambda X: X, _SCALE_ROWS, _SCALE_STEPS if fresh else _RESUMED_STEPS
        )
        if rows.task is None and rows.copies:  # else rows in a block are not alike enough
            kernel = descend(replace(search, leave_one_out=True), kernel, move_psi=False).kernel
        elif fresh:
            kernel = descend(search, kernel, move_psi=False).kernel
        if self._settings.continuous and rows.Y.shape[1] > 1:
            rows = replace(rows, weights=rows.weights / own_noise_levels(kernel, rows))
        return kernel, rows

    def _search(self, rows: Rows, scale: Callable, budget: int, steps: int) -> Search:
        blocks = make_blocks(rows, scale, budget, self._settings.seed)
        # The outputs of a row are not independent, so together they count as fewer.
        outputs = np.mean([block.Y.shape[1] for block in blocks])
        return Search(blocks, float(outputs**-0.5), self._settings.alpha, steps)


def _steps(F: Array, kernel: Kernel) -> Steps | None:
    """On many inputs each one's ψ is less sure, and counts for less."""
    power = 0.5 * min(1.0, _FIRMLY_WEIGHED_INPUTS / F.shape[1])
    return Steps.fit(F, (kernel.psi @ (kernel.weights * kernel.rates)) ** power)


def _relevance(kernel: Kernel, F: Matrix) -> Array:
    """Each input's share of the prior's mean squared slope, per deviation of that input."""
    variance = np.maximum((F * F).mean(axis=0) - F.mean(axis=0) ** 2, 0.0)
    slopes = variance * (kernel.psi @ (3 * kernel.weights * kernel.rates + kernel.terms[0]))
    return slopes / (slopes.sum() or 1.0)

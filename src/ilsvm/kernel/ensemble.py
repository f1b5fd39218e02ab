"""The whole kernel model: choose a scaling, fit Z, solve a few kernels, and average their scores.

equal      one kernel that weighs all inputs alike: Z at its prior
selected   the kernel of the fitted Z
steps      one kernel on ramps of the inputs, which Z weighs more gently
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ilsvm._util.arrays import Array, Matrix

from .covariance import TERMS, Kernel
from .landmarks import solve_on_landmarks
from .learning import STATISTIC_ROWS, Learner, SpreadOut
from .noise import own_noise_levels, sparse_noise_level
from .posterior import Expansion, solve_exactly
from .rows import Observations, merge_rows, spaced
from .scaling import Columns, Scaling, Steps
from .selection import FIRST_PSI, Fit
from .spread import Spread
from .svm import Svm, solve_svms

KERNELS = ("equal", "selected", "steps")
_SHARPNESS = 3  # a kernel's weight goes as its held-out error to minus this power


@dataclass(frozen=True)
class Settings:
    seed: int
    alpha: float
    truncation: int
    joint: bool
    exact_rows: int
    landmarks: int
    kernels: tuple[str, ...] = KERNELS
    terms: tuple[str, ...] = TERMS
    continuous: bool = False  # the outputs may differ in noise, and intervals are wanted
    svm: Callable[[float], Svm] | None = None  # given the deviation of the noise
    spread_out: SpreadOut = map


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
    trust: float  # the share of Z's departure from equal weights that is signal
    solver: str
    relevance: Array  # of the kept inputs
    sample: Array  # observations, each about as often as its weight says
    held_out: Array  # their scores, each with that observation left out
    variance: Array | None  # and the variances of those


def fit_ensemble(data: Observations, settings: Settings) -> Fitted:
    columns = Columns.of(data.X)
    rows, group = merge_rows(replace(data, X=columns(data.X)))
    learner = Learner(rows, settings.alpha, settings.seed)
    several_tasks = rows.task is not None and rows.task[0] != rows.task[-1]
    terms = np.isin(TERMS, settings.terms) & np.r_[True, [several_tasks] * 3]
    scaling, equal = learner.choose_scaling(terms, settings.spread_out)
    fit, trust = equal, 0.0
    if settings.joint:
        fit, trust = learner.select(scaling, equal.kernel, settings.truncation)
    F, sample = scaling(rows.X), data.sample(rows.copies)
    targets = np.where(data.weights[sample] > 0, data.Y[sample], np.nan)
    exact = len(rows.Y) <= settings.exact_rows

    def solve(name: str) -> tuple[Member, Array] | None:
        steps, kernel = None, (equal if name == "equal" else fit).kernel
        if name == "steps":
            # Landmarks cannot follow so rough a kernel, and ramps would make sparse inputs dense.
            metric = kernel.psi @ (kernel.weights * kernel.rates)
            if not exact or columns.is_sparse or not (steps := Steps.fit(F, metric ** (trust / 2))):
                return None
            psi = np.full((len(steps.source), 1), FIRST_PSI)
            kernel = replace(equal.kernel, psi=psi, terms=kernel.terms)
        inputs = steps(F) if steps else F
        kernel = learner.polish(kernel, inputs, fresh=bool(steps))
        if settings.svm:
            count = len(rows.Y) if exact else settings.landmarks
            svm = settings.svm(np.sqrt(fit.noise))
            expansion, held_out = solve_svms(kernel, rows, inputs, count, group, svm)
            return Member(name, steps, expansion), held_out[sample]
        noisy = own_noise_levels(kernel, rows, inputs) if settings.continuous else rows
        level = sparse_noise_level(kernel, noisy, inputs)[0] if columns.is_sparse else 1.0
        noisy = replace(noisy, weights=noisy.weights / level)
        if exact:
            solution = solve_exactly(kernel, noisy, inputs)
        else:
            scored = np.bincount(group[sample], minlength=len(rows.Y)) > 0
            solution = solve_on_landmarks(kernel, noisy, inputs, settings.landmarks, scored)
        held_out = solution.leave_one_out(rows, group[sample], data.Y[sample])
        # Ramps are cheap to make again, and several times the size of their inputs.
        expansion = replace(solution.expansion, centres=F) if steps else solution.expansion
        if level > 1:  # undo the shrinking that comes with the raised noise
            gain = float(np.clip(_best_multiple(held_out, targets), 1.0, level))
            expansion, held_out = expansion.times(gain), gain * held_out
        return Member(name, steps, expansion), held_out

    solved = list(filter(None, settings.spread_out(solve, settings.kernels)))
    members, scores = _average(solved, targets, trust)
    spread, variance = None, None
    if settings.continuous:
        spread, variance = Spread.fit(fit.kernel, rows, F, group[sample])
    relevance = _relevance(fit.kernel, F[spaced(len(rows.Y), STATISTIC_ROWS)])
    solver = "svm" if settings.svm else "exact" if exact else "landmarks"
    ensemble = Ensemble(columns, scaling, members, spread)
    return Fitted(ensemble, fit, trust, solver, relevance, sample, scores, variance)


def _best_multiple(scores: Array, targets: Array) -> float:
    known = ~np.isnan(targets)
    return float(scores[known] @ targets[known] / (scores[known] @ scores[known] or 1.0))


def _average(
    solved: list[tuple[Member, Array]], targets: Array, trust: float
) -> tuple[tuple[Member, ...], Array]:
    """The members with their weights, and the held-out scores of their average."""
    scores = {member.name: held_out for member, held_out in solved}
    errors = {name: np.nansum((found - targets) ** 2) + 1e-100 for name, found in scores.items()}
    shares = dict.fromkeys(scores, 0.5)
    if "selected" in scores and "equal" in scores:
        # Z has seen the rows that are left out, so only a part of its lead will hold on new ones.
        shares |= {"selected": trust**2, "equal": 1 - trust**2}
        lead = errors["selected"] / errors["equal"]
        errors["selected"] = errors["equal"] * max(lead, lead ** max(2 * trust - 1, 0) ** 2)
        scores["selected"] = trust * scores["selected"] + (1 - trust) * scores["equal"]
    least = min(errors.values())
    weights = np.array([shares[name] * (least / errors[name]) ** _SHARPNESS for name in scores])
    weights /= weights.sum()
    members = [replace(m, weight=float(w)) for (m, _), w in zip(solved, weights, strict=True)]
    return tuple(members), np.tensordot(weights, list(scores.values()), 1)


def _relevance(kernel: Kernel, F: Matrix) -> Array:
    """Each input's share of the prior's mean squared slope, per deviation of that input."""
    variance = np.maximum((F * F).mean(axis=0) - F.mean(axis=0) ** 2, 0.0)
    slopes = variance * (kernel.psi @ (3 * kernel.weights * kernel.rates + kernel.terms[0]))
    return slopes / (slopes.sum() or 1.0)

"""Fitting Z and the kernel's variances: descent on J, and moves that add and delete columns.

J = KL(q(Z) ‖ Indian buffet) + c · evidence + weak priors on the logarithms of ℓ, w and v.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize

from ilsvm._util.arrays import Array
from ilsvm.core.families import Free
from ilsvm.core.latent import interior, logit
from ilsvm.core.sticks import Sticks

from .covariance import Kernel
from .evidence import Block, Evidence, Geometry, LeaveOneOut

FIRST_PSI = 0.25
_FIRST_TERMS = np.array([0.3, 0.2, 0.2, 0.1])
# Means and deviations of the logarithms' priors, and bounds that keep A positive definite.
_WEIGHT_PRIOR, _TERM_DEVIATION = (0.0, 4.0), 2.5
_LOG_BOUNDS = (-12.0, 16.0)
_SPLIT_REACH = 1.5
_STALL = 0.01  # a step's gain, as a share of the descent's, below which it ends
# A new column must gain so many nats, and this share of what the earlier ones gained.
_MOVE_GAIN, _MOVE_SHARE = 3.0, 0.1
_LEAST_PROMISE = 4.0  # nats; a move that promises less is not worth a trial


@dataclass(frozen=True)
class Search:
    blocks: list[Block]
    margin_weight: float  # c
    alpha: float
    max_steps: int
    tol: float = 0.1  # nats a step
    rate_prior: tuple[float, float] = (0.0, 2.5)  # the mean and deviation of log ℓ
    leave_one_out: bool = False


@dataclass(frozen=True)
class Fit:
    kernel: Kernel
    value: float  # J
    noise: float
    history: tuple[float, ...] = ()


def first_kernel(width: int, terms: Array) -> Kernel:
    """One column that weighs all inputs alike. The v that `terms` has at zero stay so."""
    return Kernel(
        np.full((width, 1), FIRST_PSI), np.array([2.0]), np.array([2.0]), _FIRST_TERMS * (terms > 0)
    )


def descend(search: Search, kernel: Kernel, *, move_psi: bool, beat: float = np.inf) -> Fit:
    """Lower J from this kernel. A trial gives up once it cannot hope to get below `beat`."""
    objective = Objective(search, kernel, move_psi)
    best = Fit(kernel, np.inf, 1.0)
    history: list[float] = []

    def evaluate(parameters: Array) -> tuple[float, Array]:
        nonlocal best
        try:
            fit, gradient = objective(parameters)
        except np.linalg.LinAlgError:  # a step so long that rounding swamps the noise: go back
            return best.value + 1e3, np.zeros(len(parameters))
        best = min(best, fit, key=lambda fit: fit.value)
        return fit.value, gradient

    def watch(_: Array) -> None:
        history.append(best.value)
        if len(history) > 3:
            gain = (history[-4] - history[-1]) / 3
            hopeless = best.value - beat > gain * (search.max_steps - len(history)) / 2
            if gain < max(search.tol, _STALL * (history[0] - history[-1])) or hopeless:
                raise StopIteration

    steps = search.max_steps
    options = {"maxiter": steps, "maxfun": 2 * steps, "maxcor": 20, "gtol": search.tol / 10}
    minimize(
        evaluate, objective.start, jac=True, method="L-BFGS-B", callback=watch, options=options
    )
    return replace(best, history=tuple(history) or (best.value,))


def select_inputs(search: Search, kernel: Kernel, truncation: int) -> Fit:
    """Fit ψ, add columns for as long as that lowers J, then delete those that do not pay."""
    fit = descend(search, kernel, move_psi=True)
    single = fit.value
    while fit.kernel.psi.shape[1] < truncation:
        promise, more = max(_additions(search, fit.kernel), key=lambda pair: pair[0])
        if promise < _LEAST_PROMISE:
            break
        goal = fit.value - max(_MOVE_GAIN, _MOVE_SHARE * (single - fit.value))
        trial = descend(search, _by_usage(more), move_psi=True, beat=goal)
        if trial.value >= goal:
            break
        fit = replace(trial, history=(*fit.history, trial.value))
    while fit.kernel.psi.shape[1] > 1:
        trials = (Objective(search, fewer, True).at(fewer)[0] for fewer in _deletions(fit.kernel))
        trial = min(trials, key=lambda trial: trial.value)
        if trial.value >= fit.value:
            break
        fit = replace(trial, history=(*fit.history, trial.value))
    return fit


def _additions(search: Search, kernel: Kernel) -> Iterator[tuple[float, Kernel]]:
    """The kernel with each column split in two, and about the fall in J that this promises."""
    evidence = Evidence(kernel, [Geometry(block, kernel.psi) for block in search.blocks])
    for k in range(len(kernel.rates)):
        bend, direction = evidence.best_split(k)
        yield -search.margin_weight * bend, _split(kernel, k, direction)


def _split(kernel: Kernel, k: int, direction: Array) -> Kernel:
    halves = kernel.psi[:, [k]] * np.exp(_SPLIT_REACH * np.outer(direction, [1, -1]))
    # ψ cannot pass 1, so ℓ takes up the excess.
    excess = np.maximum(halves.max(axis=0) / 0.9, 1.0)
    others = _columns(kernel, np.delete(np.arange(len(kernel.rates)), k))
    return Kernel(
        np.c_[others.psi, halves / excess],
        np.r_[others.rates, kernel.rates[k] * excess],
        np.r_[others.weights, [kernel.weights[k] / 2] * 2],
        kernel.terms,
    )


def _deletions(kernel: Kernel) -> Iterator[Kernel]:
    """Without each column, and with its weight handed to the column most like it."""
    metrics = kernel.psi * kernel.rates
    for k in range(count := len(kernel.rates)):
        yield (fewer := _columns(kernel, others := np.delete(np.arange(count), k)))
        nearest = np.abs(metrics[:, others] - metrics[:, [k]]).sum(axis=0).argmin()
        handed = kernel.weights[k] * (np.arange(count - 1) == nearest)
        yield replace(fewer, weights=fewer.weights + handed)


def _by_usage(kernel: Kernel) -> Kernel:
    """The sticks decrease, so the prior wants the most used columns first."""
    return _columns(kernel, np.argsort(-kernel.psi.sum(axis=0), kind="stable"))


def _columns(kernel: Kernel, kept: Array) -> Kernel:
    return Kernel(kernel.psi[:, kept], kernel.rates[kept], kernel.weights[kept], kernel.terms)


class Objective:
    """J and its gradient over one flat vector: the logarithms, then ψ as angles."""

    def __init__(self, search: Search, kernel: Kernel, move_psi: bool) -> None:
        self._search, self._kernel, self._move_psi = search, kernel, move_psi
        self._used, count = kernel.terms > 0, len(kernel.rates)
        priors = [search.rate_prior] * count + [_WEIGHT_PRIOR] * count
        priors += [(mean, _TERM_DEVIATION) for mean in np.log(_FIRST_TERMS[self._used])]
        self._means, self._deviations = np.transpose(priors)
        # The logarithms are far stiffer than ψ, by a factor that grows with the data.
        size = search.margin_weight * sum(block.Y.size for block in search.blocks)
        self._unit = min(1.0, np.sqrt(200 / size)) if move_psi else 1.0
        self._fixed = None if move_psi else self._of_psi(kernel.psi)
        self.start = np.log(self._positive(kernel)) / self._unit
        if move_psi:
            self.start = np.r_[self.start, Free().nearest(kernel.psi).ravel()]

    def __call__(self, parameters: Array) -> tuple[Fit, Array]:
        raw, angles = np.split(parameters, [len(self._means)])
        logs = np.clip(self._unit * raw, *_LOG_BOUNDS)
        count, terms = len(self._kernel.rates), np.zeros(len(self._used))
        rates, weights, terms[self._used] = np.split(np.exp(logs), [count, 2 * count])
        psi = self._kernel.psi
        if self._move_psi:
            psi = Free().psi(angles := angles.reshape(psi.shape))
        fit, evidence, sticks = self.at(Kernel(psi, rates, weights, terms))
        slopes, c = evidence.gradient(self._move_psi), self._search.margin_weight
        on_logs = c * self._positive(slopes) + (logs - self._means) / self._deviations**2
        gradient = self._unit * on_logs * (logs == self._unit * raw)
        if self._move_psi:
            on_psi = c * slopes.psi + logit(psi) - sticks.log_odds[:count]
            gradient = np.r_[gradient, Free().gradient(angles, psi, on_psi).ravel()]
        return fit, gradient

    def at(self, kernel: Kernel) -> tuple[Fit, Evidence, Sticks]:
        geometries, sticks, divergence = self._fixed or self._of_psi(kernel.psi)
        evidence = (LeaveOneOut if self._search.leave_one_out else Evidence)(kernel, geometries)
        offsets = (np.log(self._positive(kernel)) - self._means) / self._deviations
        value = self._search.margin_weight * evidence.value + offsets @ offsets / 2
        return Fit(kernel, float(value + divergence), evidence.noise), evidence, sticks

    def _of_psi(self, psi: Array) -> tuple[list[Geometry], Sticks, float]:
        sticks = Sticks.closed(self._search.alpha, psi)
        geometries = [Geometry(block, psi) for block in self._search.blocks]
        return geometries, sticks, sticks.divergence(interior(psi))

    def _positive(self, kernel: Kernel) -> Array:
        return np.r_[kernel.rates, kernel.weights, kernel.terms[self._used]]

"""Likelihoods: each turns targets into working targets and weights for a least-squares solve.

`first` needs only the targets. `second` also has the first stage's held-out means, the *pilot*,
and takes one Newton step from them. A working target's `Link` leads back to the mean.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from scipy.special import expit, log_softmax, logit, xlogy

from ilsvm._util.arrays import Array

from . import defaults
from .transforms import (
    Link,
    best_power,
    by_output,
    moments,
    noise_levels,
    task_deviations,
    transformed,
    untransformed,
)

Deviance = Callable[[Array, Array], tuple[Array, Array]]  # of η and y: its value and slope in η


class Targets(NamedTuple):
    Y: Array  # observations × outputs; counts are rates
    weights: Array  # 0 where unknown
    exposure: Array
    task: Array | None = None


@dataclass(frozen=True)
class Loss:
    """What the learning asks of held-out scores: the deviance of η = centre + scale · score."""

    deviance: Deviance
    Y: Array
    weights: Array
    centre: Array
    scale: Array


@dataclass(frozen=True)
class WorkingResponse:
    Y: Array  # standardised
    weights: Array
    link: Link
    loss: Loss
    least_noise: float = 0.0  # to start the learning from


def squared(eta: Array, y: Array) -> tuple[Array, Array]:
    return (eta - y) ** 2 / 2, eta - y


def logistic(eta: Array, y: Array) -> tuple[Array, Array]:
    return np.logaddexp(0, eta) - y * eta, expit(eta) - y


def softmax(eta: Array, y: Array) -> tuple[Array, Array]:
    logs = log_softmax(eta, axis=1)
    return -y * logs, np.exp(logs) - y


def poisson(eta: Array, y: Array) -> tuple[Array, Array]:
    mean = np.exp(np.minimum(eta, 50))
    return mean - y + xlogy(y, y) - y * eta, mean - y


def gamma(eta: Array, y: Array) -> tuple[Array, Array]:
    ratio = np.maximum(y, 1e-300) * np.exp(np.minimum(-eta, 300))
    return ratio - 1 - np.log(np.maximum(ratio, 1e-300)), 1 - ratio


def _working(
    Y: Array, weights: Array, power: Array | float = 1.0, scale: Array | None = None
) -> WorkingResponse:
    centre, deviation = moments(Y, weights)
    scale = deviation if scale is None else scale
    # An output that never varies says nothing about the prior, unless all are so.
    weights = weights * ((deviation > 0) | ~deviation.any())
    standard = np.where(weights > 0, Y - centre, 0) / np.where(scale > 0, scale, 1.0)
    loss = Loss(squared, standard, weights, 0 * centre, 0 * centre + 1)
    return WorkingResponse(standard, weights, Link(centre, scale, power), loss)


class Likelihood:
    """Plain least squares, which the others refine."""

    steps = False  # whether `second` needs a pilot for every row, and not for validation rows alone
    _variance_power = 0.0

    def first(self, targets: Targets) -> WorkingResponse:
        return _working(targets.Y, targets.weights)

    def second(self, targets: Targets, pilot: Array) -> WorkingResponse:
        return self.first(targets)

    def variance_power(self, link: Link) -> Array:
        """When members are weighed, each output's noise grows as its mean to this power."""
        return np.full(len(link.centre), self._variance_power)

    def exposures(self, targets: Targets) -> Array:
        """How much of each target an observation saw, if that is not all alike."""
        return targets.exposure[:, None]

    def together(self) -> list[slice]:
        """The outputs that share the members' weights."""
        return [slice(None)]


class Gaussian(Likelihood):
    """Positive targets whose scatter grows with them are also fitted as roots or logarithms."""

    def second(self, targets: Targets, pilot: Array) -> WorkingResponse:
        Y, weights = targets.Y, targets.weights
        scored = (weights > 0) & ~np.isnan(pilot)
        Y, power = np.where(weights > 0, Y, 1.0), np.ones(Y.shape[1])
        for output in np.flatnonzero((Y > 0).all(axis=0)):
            own = scored[:, output]
            power[output] = best_power(Y[own, output], pilot[own, output])
        Y = by_output(transformed, Y, power)
        if (task := targets.task) is not None:
            if (scales := task_deviations(Y, weights, task)) is not None:
                return _in_task_units(Y, weights, scales[task], scales, power)
            errors = np.where(scored, targets.Y - pilot, 0)
            noises = task_deviations(errors, weights * scored, task)
            if noises is not None and (power == 1).all():
                weights = weights / noises[task] ** 2
                weights *= targets.weights.sum(axis=0) / weights.sum(axis=0)
        levels, shares = noise_levels(targets.Y, targets.weights, pilot, scored)
        return _working(Y, weights / levels, power, moments(Y, weights)[1] * shares)

    def variance_power(self, link: Link) -> Array:
        return 1 - link.powers


def _in_task_units(
    Y: Array, weights: Array, own: Array, scales: Array, power: Array
) -> WorkingResponse:
    """`own` holds each observation's task's scale."""
    centre = moments(Y, weights / own**2)[0]
    scale = np.hypot(*moments((Y - centre) / own, weights))
    standard = (weights > 0) * (Y - centre) / own / np.where(scale > 0, scale, 1.0)
    link = Link(centre, scale, power, np.vstack([scales, np.sqrt(np.mean(scales**2, axis=0))]))
    return WorkingResponse(
        standard, weights, link, Loss(squared, standard, weights, 0 * centre, 0 * centre + 1)
    )


class Indicators(Likelihood):
    """Many classes or labels as 0 and 1. They keep one weight for each row, and so one solve."""

    def __init__(self, exclusive: bool) -> None:
        self.exclusive = exclusive

    def first(self, targets: Targets) -> WorkingResponse:
        deviations = moments(targets.Y, targets.weights)[1]
        common = np.sqrt(np.mean(deviations**2)) * (deviations > 0)
        return _working(targets.Y, targets.weights, scale=common)

    def second(self, targets: Targets, pilot: Array) -> WorkingResponse:
        working = self.first(targets)
        if not self.exclusive:
            return working
        link = working.link
        gain = 5 / (np.sqrt(len(link.scale)) * link.scale.max())
        return replace(
            working,
            loss=Loss(softmax, targets.Y, targets.weights, gain * link.centre, gain * link.scale),
        )


class Grades(Gaussian):
    """Ordered classes as polynomials in the grade. It learns from the first two alone.

    Those are the grade itself, and how extreme it is. Members that take the grades for plain
    classes supply the others.
    """

    def __init__(self, contrasts: Array) -> None:
        self.contrasts = contrasts  # grades × outputs

    @property
    def is_complete(self) -> bool:
        """Whether the outputs are enough to give each grade's probability."""
        return self.contrasts.shape[1] == len(self.contrasts) - 1

    def first(self, targets: Targets) -> WorkingResponse:
        return self._padded(super().first(self._first_two(targets)))

    def second(self, targets: Targets, pilot: Array) -> WorkingResponse:
        return self._padded(super().second(self._first_two(targets), pilot[:, :2]))

    def together(self) -> list[slice]:
        """The order may explain each of the first two, and cannot explain the others."""
        others = [slice(2, None)] if self.contrasts.shape[1] > 2 else []
        return [slice(0, 1), slice(1, 2), *others]

    def indicators(self, Y: Array) -> Array:
        grades = np.abs(Y[:, :1] - self.contrasts[:, 0]).argmin(axis=1)
        return np.eye(len(self.contrasts))[grades]

    def _first_two(self, targets: Targets) -> Targets:
        return targets._replace(Y=targets.Y[:, :2], weights=targets.weights[:, :2])

    def _padded(self, working: WorkingResponse) -> WorkingResponse:
        """The other outputs are unknown, so their scores are 0, which is their mean."""
        count = self.contrasts.shape[1] - 2
        unknown, link = np.zeros((len(working.Y), count)), Link(np.zeros(count), np.ones(count))
        return _joined([working, replace(working, Y=unknown, weights=unknown, link=link)])


class _Stepped(Likelihood):
    """An exponential family, with the logit or the logarithm of the mean as η."""

    steps = True
    _power = 0.0  # of the link
    _deviance: Any
    _longest_step = np.inf

    def _curvature(self, targets: Targets, mean: Array) -> tuple[Array, Array]:
        """dmean/dη, and the Fisher information in η of an observation of weight 1."""
        raise NotImplementedError

    def _bounded(self, eta: Array) -> Array:
        return eta

    def second(self, targets: Targets, pilot: Array) -> WorkingResponse:
        Y, weights = targets.Y, targets.weights * targets.exposure[:, None]
        columns = zip(self._ranked(pilot).T, Y.T, weights.T, strict=True)
        eta = self._bounded(np.column_stack([self._recalibrated(*column) for column in columns]))
        mean = untransformed(eta, self._power)
        slope, information = self._curvature(targets, mean)
        usual = moments(information, targets.weights)[0]
        z = eta + np.minimum((Y - mean) / slope, self._longest_step)
        working = _working(z, targets.weights * information / usual, self._power)
        link = working.link
        noise = np.mean(
            (moments(z - eta, working.weights)[1] / np.maximum(link.scale, 1e-300)) ** 2
        )
        loss = Loss(self._deviance, Y, weights, link.centre, link.scale)
        return replace(working, loss=loss, least_noise=max(0.8 * noise, 0.1))

    def _ranked(self, pilot: Array) -> Array:
        """The pilot on a scale in which η is about linear."""
        return np.log(np.maximum(pilot, 0) + 0.02 * np.abs(pilot).mean(axis=0) + 1e-300)

    def _recalibrated(self, score: Array, y: Array, weights: Array) -> Array:
        """η as a broken line in the score, by Newton's method. A ridge keeps the line smooth."""
        if not weights.any():
            return 0 * y
        score = (score - score.mean()) / (score.std() or 1.0)
        kinks = np.quantile(score, [0.1, 0.3, 0.5, 0.7, 0.9])
        F = np.column_stack([np.ones(len(y)), score, np.maximum(score[:, None] - kinks, 0)])
        ridge, mean = np.r_[1e-6, 0.05, np.ones(len(kinks))], weights @ y / weights.sum()
        coef = np.zeros(len(ridge))
        coef[0] = (
            logit(np.clip(mean, 1e-6, 1 - 1e-6)) if np.isnan(self._power) else np.log(mean + 1e-300)
        )
        for _ in range(15):
            eta, deviance = F @ coef, self._deviance
            slope = deviance(eta, y)[1]
            curvature = weights * (deviance(eta + 1e-4, y)[1] - slope) * 1e4
            step = np.linalg.solve(
                (F.T * curvature) @ F + np.diag(ridge), F.T @ (weights * slope) + ridge * coef
            )
            coef -= step / max(np.abs(F @ step).max() / 3, 1)
        return F @ coef


class Bernoulli(_Stepped):
    _power, _deviance = np.nan, staticmethod(logistic)

    def _curvature(self, targets: Targets, mean: Array) -> tuple[Array, Array]:
        return mean * (1 - mean), mean * (1 - mean)

    def _bounded(self, eta: Array) -> Array:
        return np.clip(eta, -defaults.MOST_LOGIT, defaults.MOST_LOGIT)

    def _ranked(self, pilot: Array) -> Array:
        return pilot


class Poisson(_Stepped):
    """Y holds rates. Their weights allow for a variance of mean + dispersion · mean²."""

    _deviance = staticmethod(poisson)
    _variance_power = 1.0

    def first(self, targets: Targets) -> WorkingResponse:
        exposure = targets.exposure[:, None]
        return _working(targets.Y, targets.weights * exposure / exposure.mean())

    def _curvature(self, targets: Targets, mean: Array) -> tuple[Array, Array]:
        counts, expected = (values * targets.exposure[:, None] for values in (targets.Y, mean))
        excess = (targets.weights * ((counts - expected) ** 2 - counts) / (1 + expected)).sum(
            axis=0
        )
        dispersion = excess / (targets.weights * expected**2 / (1 + expected) + 1e-300).sum(axis=0)
        return mean, expected / (1 + np.maximum(dispersion, 0) * expected)


class Gamma(_Stepped):
    _deviance = staticmethod(gamma)
    _variance_power = 2.0
    # Gamma noise rarely asks for more, and one huge amount would lift its neighbours' η by dozens.
    _longest_step = 5.0

    def first(self, targets: Targets) -> WorkingResponse:
        return _working(np.log(np.where(targets.weights > 0, targets.Y, 1.0)), targets.weights, 0.0)

    def _ranked(self, pilot: Array) -> Array:
        return np.log(pilot)

    def _curvature(self, targets: Targets, mean: Array) -> tuple[Array, Array]:
        return mean, np.ones(mean.shape)


class PerTarget(Likelihood):
    """A likelihood for each output. Together they are learned as weighted least squares."""

    def __init__(self, parts: list[Likelihood]) -> None:
        self.parts, self.steps = parts, any(part.steps for part in parts)

    def first(self, targets: Targets) -> WorkingResponse:
        return _joined([part.first(self.column(targets, m)) for m, part in enumerate(self.parts)])

    def second(self, targets: Targets, pilot: Array) -> WorkingResponse:
        parts = enumerate(self.parts)
        return _joined([part.second(self.column(targets, m), pilot[:, [m]]) for m, part in parts])

    def variance_power(self, link: Link) -> Array:
        return np.hstack([part.variance_power(link.column(m)) for m, part in enumerate(self.parts)])

    def exposures(self, targets: Targets) -> Array:
        are_counts = [isinstance(part, Poisson) for part in self.parts]
        return np.where(are_counts, targets.exposure[:, None], 1.0)

    def together(self) -> list[slice]:
        return [slice(m, m + 1) for m in range(len(self.parts))]

    def column(self, targets: Targets, output: int) -> Targets:
        Y, weights = targets.Y[:, [output]], targets.weights[:, [output]]
        return Targets(Y, weights, self.exposures(targets)[:, output], targets.task)


def _joined(parts: list[WorkingResponse]) -> WorkingResponse:
    Y, weights = (np.hstack(own) for own in zip(*((p.Y, p.weights) for p in parts), strict=True))
    loss = Loss(squared, Y, weights, np.zeros(Y.shape[1]), np.ones(Y.shape[1]))
    least_noise = min(part.least_noise for part in parts)
    return WorkingResponse(
        Y, weights, Link.joined([part.link for part in parts]), loss, least_noise
    )

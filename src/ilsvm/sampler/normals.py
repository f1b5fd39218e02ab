"""Draws of normal weights, and of their standard deviations."""

import math
from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from ilsvm._util.arrays import Array
from ilsvm.core.latent import Variances

LogLikelihood = Callable[[float], float]
PRIOR_WIDTH = 1.5  # every scale is log-normal, with this deviation of its logarithm
# Overrelaxation replaces a standard normal e by RELAXATION · e + FRESH · N(0, 1). Two blocks that
# hold each other in place then travel together in a line, where fresh draws would wander.
RELAXATION = -0.95
FRESH = math.sqrt(1 - RELAXATION**2)


def draw_normal(precision: Array, pull: Array, rng: Generator, old: Array | None = None) -> Array:
    """Standard normal weights w, given the log likelihood pullᵀw − wᵀ precision w / 2.

    Each column of `pull` gives a draw, and both arguments may be stacks. With the `old`
    weights, the draw is overrelaxed.
    """
    precision = precision + np.eye(pull.shape[-2])
    noise = np.linalg.cholesky(precision) @ rng.standard_normal(pull.shape)
    if old is None:
        return np.linalg.solve(precision, pull + noise)
    return RELAXATION * old + np.linalg.solve(precision, (1 - RELAXATION) * pull + FRESH * noise)


def draw_scale(
    scale: float, likelihood: LogLikelihood, rng: Generator, least: float = 0.0
) -> float:
    """A step of slice sampling. The prior has its median at 1, and is cut off below `least`."""

    def log_density(point: float) -> float:
        return likelihood(math.exp(point)) - (point / PRIOR_WIDTH) ** 2 / 2

    start = math.log(scale)
    level = log_density(start) - rng.exponential()
    if not math.isfinite(level):
        raise FloatingPointError("The sampler overflowed. Scale X and y, or lower C.")
    low = start - 2 * rng.random()
    high = low + 2
    while True:
        point = rng.uniform(low, high)
        if point == start or (math.exp(point) >= least and log_density(point) >= level):
            return math.exp(point)
        low, high = (point, high) if point < start else (low, point)


def draw_variances(
    noise: float,
    prior: float,
    settings: Variances,
    likelihood: Callable[[float, float], float],
    rng: Generator,
) -> tuple[float, float]:
    """λ and then v, if they are estimated. `settings` holds their priors' medians."""

    def draw(variance: float, median: float, given: LogLikelihood, least: float = 0.0) -> float:
        start, floor = math.sqrt(variance / median), math.sqrt(least / median)
        return median * draw_scale(start, lambda s: given(median * s**2), rng, floor) ** 2

    if settings.estimate_noise:
        noise = draw(noise, settings.noise, lambda v: likelihood(v, prior), settings.noise_floor)
    if settings.estimate_prior:
        prior = draw(prior, settings.prior, lambda v: likelihood(noise, v))
    return noise, prior


def normal(count: float, squares: float) -> LogLikelihood:
    """Of the scale of `count` normal values with this sum of squares."""
    return lambda scale: -count * math.log(scale) - squares / (2 * scale**2)


def parabola(precision: float, pull: float) -> LogLikelihood:
    return lambda scale: pull * scale - precision * scale**2 / 2

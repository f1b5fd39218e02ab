"""Losses as mixtures of normals, so that the weights have a normal conditional.

Targets are tasks × rows, or one row of them if tasks have their own rows.
"""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from numpy.random import Generator

from ilsvm._util.arrays import Array
from ilsvm._util.compiled import compiled

from .normals import FRESH, RELAXATION, draw_scale, normal

_LEAST_NOISE = 1e-3  # of targets in standard units; noiseless ones would have no end


class Augmented(NamedTuple):
    """Each score f has the log likelihood  pull · f − factor · precision · f² / 2.

    A loss that returns the same `precision` array again is spared the products with it. One row of
    it may serve all tasks.
    """

    precision: Array
    pull: Array
    factor: Array = np.ones(1)  # for each row of targets


def augment_hinge(
    scores: Array, sign: Array | float, threshold: Array, cost: Array, rng: Generator
) -> Augmented:
    """For the pseudo-likelihood exp(−2 cost · max(0, ζ)), with ζ = sign · (threshold − f).

    It is ∫ N(cost · ζ + λ; 0, λ) dλ, and 1/λ given ζ is inverse Gaussian(1 / |cost · ζ|, 1).
    """
    # The usual transformation of a χ² value, written for λ so that it holds at ζ = 0 too.
    size, half = np.abs(cost * (threshold - scores)), rng.standard_normal(scores.shape) ** 2 / 2
    root = size + half + np.sqrt(half * (half + 2 * size))
    mixing = np.where(rng.random(scores.shape) * (root + size) <= root, root, size**2 / root)
    precision = cost**2 / mixing
    return Augmented(precision, precision * threshold + sign * cost)


class Loss(Protocol):
    def augment(self, scores: Array, rng: Generator) -> Augmented: ...

    def record(self, scores: Array) -> dict[str, Array | float]: ...


@dataclass
class Hinge:
    labels: Array  # ±1
    costs: Array  # zero where the label is unknown

    def augment(self, scores: Array, rng: Generator) -> Augmented:
        return augment_hinge(scores, self.labels, self.labels, self.costs, rng)

    def record(self, scores: Array) -> dict[str, Array | float]:
        shortfall = np.maximum(1 - self.labels * scores, 0)
        return {"loss": np.vdot(self.costs, shortfall) / self.costs.sum()}


@dataclass
class SquaredHinge(Hinge):
    """exp(−cost · max(0, 1 − y f)²) is no mixture of normals, so its corner is rounded off.

    The pseudo-likelihood is the chance that y u > 1, for u ~ N(f, 1 / (2 cost)). It has the same
    tail, and a precision that never changes, which spares most of a sweep's work.
    """

    def __post_init__(self) -> None:
        self._precision, self._root = _once(2 * self.costs), np.sqrt(2 * self.costs)
        self._signed = self._root * self.labels
        self._latent = np.ascontiguousarray(self._root + 1)  # y u, in units of its deviation

    def augment(self, scores: Array, rng: Generator) -> Augmented:
        means = self._signed * scores
        _draw_above(self._latent.ravel(), means.ravel(), self._root.ravel(), rng)
        return Augmented(self._precision, self._signed * self._latent)


@compiled
def _draw_above(values: Array, means: Array, bounds: Array, rng: Generator) -> None:
    """Move `values`, which are N(means, 1) cut off below `bounds`."""
    for index, mean in enumerate(means):
        bound = bounds[index] - mean
        if bound < -1:  # seldom cut off, so it can swing to the other side of its mean
            error = RELAXATION * (values[index] - mean) + FRESH * rng.standard_normal()
            if error < bound:
                continue
        elif bound < 0:
            error = rng.standard_normal()
            while error < bound:
                error = rng.standard_normal()
        else:  # an exponential proposal, at the best rate
            rate = (bound + np.sqrt(bound**2 + 4)) / 2
            error = bound + rng.standard_exponential() / rate
            while (error - rate) ** 2 / 2 > rng.standard_exponential():
                error = bound + rng.standard_exponential() / rate
        values[index] = mean + error


class Errors:
    """A regression's errors. Each row of `targets` has a scale σ of its own, which is sampled.

    Squared, they are normal. Otherwise their density is exp(−max(0, |e| − ε) / σ) / 2(ε + σ), which
    is two hinges. `weights` count as repeats, and `units` multiply σ for single targets.
    """

    def __init__(
        self, targets: Array, weights: Array, units: Array, epsilon: Array, squared: bool
    ) -> None:
        self.targets, self.squared = targets, squared
        self._weights, self._units, self._epsilon = np.broadcast_arrays(weights, units, epsilon)
        self._precision = _once(self._weights / self._units**2)
        self.noise = np.ones(len(targets))

    def augment(self, scores: Array, rng: Generator) -> Augmented:
        for row, total in enumerate(self._losses(scores).sum(axis=1)):
            self.noise[row] = self._draw_noise(row, total, rng)
        if self.squared:
            factor = self.noise**-2
            pull = factor[:, None] * self._precision * self.targets
            return Augmented(self._precision, pull, factor)
        cost = self._weights / (2 * self.noise[:, None] * self._units)
        below = augment_hinge(scores, 1.0, self.targets - self._epsilon, cost, rng)
        above = augment_hinge(scores, -1.0, self.targets + self._epsilon, cost, rng)
        return Augmented(below.precision + above.precision, below.pull + above.pull)

    def record(self, scores: Array) -> dict[str, Array | float]:
        loss = self._losses(scores).sum() / self._weights.sum()
        return {"loss": loss, "noise": self.noise.copy()}

    def _losses(self, scores: Array) -> Array:
        excess = np.maximum(np.abs(self.targets - scores) - self._epsilon, 0) / self._units
        return self._weights * (excess**2 if self.squared else excess)

    def _draw_noise(self, row: int, total: float, rng: Generator) -> float:
        weights = self._weights[row]
        if self.squared:
            return draw_scale(self.noise[row], normal(weights.sum(), total), rng, _LEAST_NOISE)
        tubes = self._epsilon[row] / self._units[row]
        return draw_scale(
            self.noise[row],
            lambda noise: -total / noise - weights @ np.log(tubes + noise),
            rng,
            _LEAST_NOISE,
        )


def _once(rows: Array) -> Array:
    return rows[:1] if (rows == rows[0]).all() else rows


def error_quantiles(shares: Array, noise: Array, epsilon: float) -> Array:
    """Quantiles of the ε-insensitive density, which is flat within ±ε and exponential beyond."""
    mass = np.abs(2 * shares - 1) * (epsilon + noise)
    tail = epsilon - noise * np.log1p(-np.maximum(mass - epsilon, 0) / noise)
    return np.sign(shares - 0.5) * np.where(mass < epsilon, mass, tail)

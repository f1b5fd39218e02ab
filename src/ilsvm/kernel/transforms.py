"""The scales on which targets are fitted: powers, and units for each task and output."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.special import boxcox, expit, inv_boxcox, logit

from ilsvm._util.arrays import Array


@dataclass(frozen=True)
class Link:
    """η = centre + scale · score is the mean's logit, or its Box–Cox transform of this power."""

    centre: Array
    scale: Array
    power: Array | float | None = 1.0  # for each output or for all; NaN or None for the logit
    # Tasks × outputs, and last a new task's, where tasks differ widely in their units.
    task_scales: Array | None = None

    @classmethod
    def joined(cls, links: list["Link"]) -> "Link":
        """With the outputs of one link after another."""
        parts = zip(*((link.centre, link.scale, link.powers) for link in links), strict=True)
        centre, scale, powers = map(np.concatenate, parts)
        tasks = max(0 if link.task_scales is None else len(link.task_scales) for link in links)
        units = [
            np.ones((tasks, len(link.centre))) if link.task_scales is None else link.task_scales
            for link in links
        ]
        return cls(centre, scale, powers, np.hstack(units) if tasks else None)

    def column(self, output: int) -> "Link":
        units = None if self.task_scales is None else self.task_scales[:, [output]]
        return Link(self.centre[[output]], self.scale[[output]], self.powers[[output]], units)

    @property
    def powers(self) -> Array:
        return np.zeros(len(self.centre)) + (np.nan if self.power is None else self.power)

    def scales(self, codes: Array) -> Array:
        """For rows with these categories, of which the task is the last."""
        if self.task_scales is None:
            return self.scale
        return self.scale * self.task_scales[np.minimum(codes[:, -1], len(self.task_scales) - 1)]

    def mean(self, scores: Array, codes: Array) -> Array:
        return by_output(untransformed, self.centre + self.scales(codes) * scores, self.powers)


def by_output(transform: Callable[[Array, float], Array], values: Array, powers: Array) -> Array:
    """Apply a transform to `values`, whose last axis is the outputs, each with its own power."""
    found = np.array(values, dtype=float)
    for power in np.unique(powers[powers != 1]):
        own = np.isclose(powers, power, equal_nan=True)
        found[..., own] = transform(found[..., own], power)
    return found


def transformed(values: Array, power: float) -> Array:
    if np.isnan(power):
        return logit(np.clip(values, 1e-6, 1 - 1e-6))
    return values if power == 1 else boxcox(values, power)


def untransformed(values: Array, power: float) -> Array:
    if power == 1:
        return values
    if np.isnan(power):
        return expit(values)
    return inv_boxcox(np.clip(values, -1 / power if power else -300, None if power else 300), power)


def moments(Y: Array, weights: Array) -> tuple[Array, Array]:
    """Each output's mean and deviation, which is exactly 0 for equal values."""
    totals = weights.sum(axis=0)
    shares = weights / np.where(totals > 0, totals, 1.0)
    one = Y[weights.argmax(axis=0), np.arange(Y.shape[1])]
    mean = one + (shares * (Y - one)).sum(axis=0)
    mean[totals == 0] = mean[totals > 0].mean()
    size = np.where(weights > 0, np.abs(Y - mean), 0).max(axis=0) + 1e-300  # against overflow
    return mean, size * np.sqrt(
        (shares * np.where(weights > 0, (Y - mean) / size, 0) ** 2).sum(axis=0)
    )


def best_power(y: Array, pilot: Array) -> float:
    """Of the Box–Cox transform under which the noise of these positive targets is most even.

    This is Box and Cox's criterion, with the noise taken from rows of neighbouring pilots.
    """
    if len(y) < 3:
        return 1.0
    relative = y[np.argsort(pilot, kind="stable")] / np.exp(np.log(y).mean())

    def misfit(power: float) -> float:
        steps = np.diff(transformed(relative, power))
        toll = (0.02 * len(y) + 5) * (power < 1)  # a transform must clearly pay
        return toll + len(y) / 2 * np.log(np.mean(steps**2) + 1e-300)

    return min((1.0, 0.5, 0.0), key=misfit)


def task_deviations(Y: Array, weights: Array, task: Array) -> Array | None:
    """Tasks × outputs, shrunk by the tasks' sizes. None unless they differ about twofold."""

    def sums(values: Array) -> Array:
        return np.column_stack([np.bincount(task, column) for column in values.T])

    counts, totals = sums(weights > 0), sums(weights) + 1e-300
    squares = sums(weights * (Y - (sums(weights * Y) / totals)[task]) ** 2) / totals
    usable = (counts >= 5) & (squares > 1e-20 * moments(Y, weights)[1] ** 2)
    if (usable.sum(axis=0) < 2).any():
        return None
    logs, chance = np.log(np.where(usable, squares, 1.0)) / 2, 0.5 / np.maximum(counts - 1, 1)
    typical, spread = moments(logs, 1.0 * usable)
    spread = np.maximum(spread**2 - moments(chance, 1.0 * usable)[0], 0)
    if spread.max() < 0.6**2:
        return None
    return np.exp(typical + usable * spread / (spread + chance) * (logs - typical))


def noise_levels(Y: Array, weights: Array, pilot: Array, scored: Array) -> tuple[Array, Array]:
    """Each output's ratio of noise to signal over the usual one. Each level costs a solve.

    Also the share of its deviation to take as its unit, so that the noise is as its level says.
    """
    weights = weights * scored
    if len(weights.T) == 1 or not weights.any(axis=0).all():
        return np.ones(1), np.ones(1)
    errors = moments(np.where(scored, Y - pilot, 0), weights)[1]
    unexplained = ((errors + 1e-300) / (moments(Y, weights)[1] + 1e-300)) ** 2
    unexplained = np.clip(unexplained, 1e-4, 0.95)
    usual = np.quantile(unexplained, 0.5, method="lower")
    levels = 6.0 ** np.rint((logit(unexplained) - logit(usual)) / np.log(6))
    return levels, np.sqrt(unexplained / usual / levels)

"""iLSVM's labels, and draws of the weights that score them.

A label has the pseudo-likelihood exp(−2 cost · ℓ), or exp(−cost · ℓ²) if squared, with Crammer and
Singer's loss ℓ = max_y (margin_y + f_y − f_label). Given the other classes it is a hinge in one
class's weights, but classes that tie then hold each other still. Hamiltonian dynamics moves them
all at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from ilsvm._util.arrays import Array
from ilsvm._util.compiled import compiled

_LEAPS = 12


class Labels(NamedTuple):
    classes: Array
    costs: Array  # zero where the class is unknown
    margins: Array  # true class × other class
    squared: bool


@compiled
def penalty(cost: float, loss: float, squared: bool) -> float:
    """Minus the log pseudo-likelihood."""
    return cost * loss * (loss if squared else 2.0)


@compiled
def total_penalty(labels: Labels, scores: Array) -> tuple[float, Array]:
    """Over all rows, and its gradient in the scores."""
    classes, costs, margins, squared = labels
    total, gradient = 0.0, np.zeros(scores.shape)
    for n, y in enumerate(classes):
        rival, top = y, scores[n, y] + margins[y, y]
        for other in range(len(margins)):
            if scores[n, other] + margins[y, other] > top:
                rival, top = other, scores[n, other] + margins[y, other]
        loss = top - scores[n, y]
        total += penalty(costs[n], loss, squared)
        slope = 2 * costs[n] * (loss if squared else 1.0)
        gradient[n, rival] += slope
        gradient[n, y] -= slope
    return total, gradient


def hamiltonian_step(
    labels: Labels, F: Array, weights: Array, step: float, rng: Generator
) -> tuple[Array, float]:
    """Move standard normal weights on the features F. Also return the chance of accepting."""
    # The mass is near the posterior's precision, so one step size suits all directions.
    scaled = F * np.sqrt(labels.costs / len(labels.margins))[:, None]
    mass = scaled.T @ scaled + np.eye(len(weights))
    inverse = np.linalg.inv(mass)

    def potential(weights: Array) -> tuple[float, Array]:
        total, gradient = total_penalty(labels, F @ weights)
        return total + np.sum(weights**2) / 2, F.T @ gradient + weights

    momentum = np.linalg.cholesky(mass) @ rng.standard_normal(weights.shape)
    moved, (energy, gradient) = weights, potential(weights)
    before = energy + np.vdot(momentum, inverse @ momentum) / 2
    step *= rng.uniform(0.5, 1.5)
    for _ in range(_LEAPS):
        momentum = momentum - step / 2 * gradient
        moved = moved + step * inverse @ momentum
        energy, gradient = potential(moved)
        momentum -= step / 2 * gradient
    chance = np.exp(min(before - energy - np.vdot(momentum, inverse @ momentum) / 2, 0.0))
    return moved if rng.random() < chance else weights, float(np.nan_to_num(chance))

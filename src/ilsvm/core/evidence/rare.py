"""How much more cost a rare label wants than a ridge model gives it.

A line cannot follow a step far out in a tail, so least squares reads even a separable rare label
as noise. A linear SVM's hinge loss on held-out rows does not, if each class weighs the same in it.
"""

from collections.abc import Callable

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.dual.design import Design
from ilsvm.dual.problem import Problem
from ilsvm.dual.solve import solve
from ilsvm.dual.types import Loss

RARE = 0.12  # the rarer value's share of the two

_FOLDS = 5
_FACTORS = 3.0 ** np.arange(9)
_STEP_GAIN = 0.01  # of the loss, for a step to count
_LEAST_GAIN = 0.04  # a smaller one may be chance
_GAP = 1e-2


def held_out_factors(
    design: Design, loss: Callable[..., Loss], costs: Array, classes: Array, solver: str
) -> tuple[Array, float]:
    """The multiple of `costs` that predicts best for each task, and the least held-out loss.

    `loss(costs, squared=)` makes the loss. `classes` numbers each entry's class from 0.
    Coupled tasks all get the same multiple.
    """
    folds, balanced = np.empty(costs.shape, dtype=int), np.empty(costs.shape)
    key = (design.F @ np.random.default_rng(0).standard_normal(design.shape[1])).astype(np.float32)
    rank = np.unique(key, return_inverse=True)[1]
    for row in np.ndindex(costs.shape[:-1]):
        # Deal out each class in an order that the values set, so that equal rows stay together.
        strata = np.where(costs[row] > 0, classes[row], -1)
        folds[row] = np.unique(strata * len(rank) + rank, return_inverse=True)[1] % _FOLDS
        balanced[row] = (
            costs[row] / np.bincount(classes[row], costs[row]).clip(1e-300)[classes[row]]
        )

    starts: dict[int, tuple[Array, Array]] = {}
    errors: list[Array] = []
    for factor in _FACTORS:
        errors.append(np.full(design.shape[0], 1e-12))
        for fold in range(_FOLDS):
            problem = Problem(design, loss(factor * costs * (folds != fold), squared=True))
            found = solve(problem, solver, _GAP, starts.get(fold))
            starts[fold] = (found.weights, found.multipliers)
            held_out = loss(balanced * (folds == fold), squared=False)
            errors[-1] += problem.total(held_out.primal(design.scores(found.weights)))
        # One label's few positives say little, so the others have half a say.
        curves = np.array(errors) / errors[0]
        curves = (curves + curves.mean(axis=1, keepdims=True)) / 2
        if len(curves) > 1 and (curves[-1] >= curves[-2] - _STEP_GAIN).all():
            break
    best = curves.min(axis=0)
    first = np.argmax(curves <= best + _STEP_GAIN, axis=0)
    return np.where(best < 1 - _LEAST_GAIN, _FACTORS[first], 1.0), np.min(errors, axis=0).sum()

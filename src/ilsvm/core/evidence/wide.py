"""How much less cost a regression wants when it has about as many inputs as rows, or more.

A joint fit can stretch ψ until it passes through every target, which no ridge model foresees. Only
the fit's own errors on held-out rows show it.
"""

from dataclasses import replace

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.core.loop import infer
from ilsvm.core.objective import Objective
from ilsvm.core.schedules.adaptive import AdaptiveSchedule
from ilsvm.dual.box import BoxLoss

_FOLDS = 3
_FACTORS = 4.0 ** -np.arange(6)
_STEP_GAIN = 0.03  # of the squared error, for a step to count
_ROUGH_SEARCH = AdaptiveSchedule(truncation=100, tol=3e-3)


def is_wide(costs: Array, n_inputs: int) -> bool:
    """Whether a target has under two known rows for each input, but enough to hold some out."""
    return 4 * _FOLDS <= np.count_nonzero(np.atleast_2d(costs), axis=1).mean() < 2 * n_inputs


def held_out_share(
    objective: Objective, joint: bool, targets: Array, costs: Array
) -> tuple[float, Array]:
    """The share of `costs` that predicts best, and each target's held-out error with it."""
    assert objective.margin
    folds = np.cumsum(np.atleast_2d(costs).any(axis=0)) % _FOLDS
    starts: dict[int, Array] = {}
    best, least, rng = (1.0, targets), np.inf, np.random.default_rng(0)
    for factor in _FACTORS:
        errors = np.zeros(targets.shape)
        for fold in range(_FOLDS):
            loss = BoxLoss(targets, factor * costs * (folds != fold), squared=True)
            own = replace(objective, margin=replace(objective.margin, loss=loss))
            found = infer(
                own, _ROUGH_SEARCH, joint=joint, max_iter=100, rng=rng, earlier=starts.get(fold)
            )
            starts[fold], fit = found.state.parameters, own.resolve(found.state).margin
            assert fit
            errors += (targets - fit.design.scores(fit.solution.weights)) * (folds == fold)
        if (total := float(np.vdot(costs, errors**2))) >= (1 - _STEP_GAIN) * least:
            break
        best, least = (float(factor), errors), total
    return best

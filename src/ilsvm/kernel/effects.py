"""Group effects and variance components, from a mixed model with every category as a factor.

The user's groups are one more factor. The numbers enter as fixed effects: linearly, and through
the kernel model's own curve, which is fitted on other rows and without the categories' part.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.core.mixed import fit_mixed

from . import defaults
from .model import Model
from .solvers.experts import solve_experts

_FOLDS, _ROWS_PER_SLOPE = 4, 20


@dataclass(frozen=True)
class Levels:
    """Those of one category that have a known target."""

    codes: Array
    rows: Array
    effects: Array  # beside the mean of all levels
    deviations: Array

    def __getitem__(self, chosen: Array) -> "Levels":
        return Levels(*(values[chosen] for values in vars(self).values()))


@dataclass(frozen=True)
class GroupSummary:
    factors: list[Levels]  # for each category
    variances: Array  # of each category, of the user's groups if any, of the inputs and the noise


def mixed_model(model: Model, output: int, family: Any) -> GroupSummary:
    Y, weights, exposure, _ = model.targets
    known, first = np.flatnonzero(weights[:, output]), len(model.inputs.gappy)
    row, rows = model.row[known], model.problem.rows
    factors = [np.unique(codes, return_inverse=True) for codes in rows.codes[row, first:].T]
    if model.groups is not None:
        factors.append(np.unique(model.groups[known], return_inverse=True))
    covariates = np.c_[_curve(model, output)]
    if rows.places.shape[1] * _ROWS_PER_SLOPE <= len(rows):
        covariates = np.c_[covariates, model.prior.embed(rows).lines]
    found = fit_mixed(
        Y[known, output],
        [codes for _, codes in factors] or [0 * row],  # it needs a factor, if only of one level
        covariates[row],
        weights[known, output],
        family=family,
        sampling=not model.counted,
        precision=exposure[known],
    )
    summaries = [
        Levels(
            levels,
            np.bincount(codes, model.records[known]),
            own.effect - own.effect.mean(),
            own.contrast_deviation,
        )
        for (levels, codes), own in zip(
            factors[: rows.codes.shape[1] - first], found.factors, strict=False
        )
    ]
    variances = [own.variance for own in found.factors[: len(factors)]]
    return GroupSummary(summaries, np.array([*variances, found.explained, found.noise]))


def _curve(model: Model, output: int) -> Array:
    rows, first = model.problem.rows, len(model.inputs.gappy)
    Y, weights = model.problem.Y[:, [output]], model.problem.weights[:, [output]]
    gaps, codes, curve = model.prior.gaps.copy(), rows.codes.copy(), np.zeros(len(rows))
    gaps[:, first:-1], codes[:, first:] = 0, -1
    prior, unseen = replace(model.prior, gaps=gaps), replace(rows, codes=codes)
    units = np.arange(len(rows))
    if model.groups is not None:  # or the curve would take up part of each group's effect
        units[model.row] = model.groups
    for fold in range(_FOLDS * bool(rows.places.shape[1] or rows.words is not None)):
        held = units % _FOLDS == fold
        problem = replace(model.problem, Y=Y, weights=weights * ~held[:, None])
        if held.any() and problem.patterns:
            experts = solve_experts(prior, problem, np.zeros(0, int), map, defaults.CELL_ROWS)[0]
            curve[held] = experts.scores(unseen[held])[:, 0]
    return curve

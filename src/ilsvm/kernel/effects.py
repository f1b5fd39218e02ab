"""Group effects, variance components and contrasts, from a mixed model of all the categories.

The user's groups are one more factor. The numbers enter as fixed effects: linearly, and through
the kernel model's own curve, which is fitted on other rows and without the categories' part.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.core.contrast import Contrast, bends, fit_contrast
from ilsvm.core.mixed import fit_mixed

from . import defaults
from .model import Model
from .prior.inputs import PriorRows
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


class Compared(NamedTuple):
    """Two levels of one input, which is a category or a number with two values."""

    is_category: bool
    position: int  # among the prior's categories or numbers
    level: int  # a code, or the knot 0 or 1
    baseline: int


def mixed_contrast(model: Model, output: int, family: Any, compared: Compared) -> Contrast:
    """The two levels differ by a fixed effect, which is not shrunk. Other levels stay random."""
    rows, (is_category, position, level, baseline) = model.problem.rows, compared
    codes, places = rows.codes.copy(), rows.places.copy()
    own = (codes if is_category else places)[:, position]
    is_level, is_other = own == level, (own != level) & (own != baseline)
    if not is_category and model.inputs.numbers[position] in model.inputs.gappy:
        is_other = codes[:, model.inputs.gappy.tolist().index(model.inputs.numbers[position])] > 0
    own[is_level] = baseline
    y, factors, covariates, row, settings = _design(
        model, output, family, replace(rows, codes=codes, places=places)
    )
    x, codes_of = 1.0 * (is_level & ~is_other)[row], [own for _, own in factors] or [0 * row]
    if not x.any() or (x + is_other[row]).all():
        raise ValueError("Both levels need rows with a known target.")
    covariates = np.c_[covariates, _bends(model, places)[row], is_other[row]]
    return fit_contrast(y, x, codes_of, covariates, **settings)


def _bends(model: Model, places: Array) -> Array:
    """A spline in each number that has more than two values."""
    inputs, found = model.inputs, [np.zeros((len(places), 0))]
    curved = np.flatnonzero(inputs.segments >= 2).tolist()
    for number in curved if len(curved) * _ROWS_PER_SLOPE <= len(places) else ():
        found.append(bends(inputs.values(places, number), inputs.own_knots(number)))
    return np.hstack(found)


def mixed_model(model: Model, output: int, family: Any) -> GroupSummary:
    rows, first = model.problem.rows, len(model.inputs.gappy)
    y, factors, covariates, row, settings = _design(model, output, family, rows)
    codes_of = [own for _, own in factors] or [0 * row]  # it needs a factor, if only of one level
    found = fit_mixed(y, codes_of, covariates, **settings)
    known = model.targets.weights[:, output] > 0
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


def _design(
    model: Model, output: int, family: Any, rows: PriorRows
) -> tuple[Array, list[Any], Array, Array, dict[str, Any]]:
    """The known targets, each factor's levels and codes, the covariates, the rows, and settings."""
    Y, weights, exposure, _ = model.targets
    known = np.flatnonzero(weights[:, output])
    row, first = model.row[known], len(model.inputs.gappy)
    columns = [*rows.codes[row, first:].T, *([] if model.groups is None else [model.groups[known]])]
    covariates = np.c_[_curve(model, output, rows)]
    if rows.places.shape[1] * _ROWS_PER_SLOPE <= len(rows):
        covariates = np.c_[covariates, model.prior.embed(rows).lines]
    settings = {"weights": weights[known, output], "family": family, "sampling": not model.counted}
    if family == "poisson":
        settings["precision"] = exposure[known]
    factors = [np.unique(codes, return_inverse=True) for codes in columns]
    return Y[known, output], factors, covariates[row], row, settings


def _curve(model: Model, output: int, rows: PriorRows) -> Array:
    """At these `rows`, which stand for the training rows."""
    first = len(model.inputs.gappy)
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

"""The numpy screen: proximal steps on the dual, each taken by Newton's method on the weights.

A proximal term around the last multipliers rounds the loss's kink over a `width`. Only rows on
the rounded part enter the Hessian, and as the width narrows they are the undecided multipliers.
Unlike an interior-point method this starts well from an earlier solution.
"""

from collections.abc import Callable

import numpy as np

from ilsvm._util.arrays import Array

from .problem import Iterate, Problem

_MAX_STEPS = 400
_NARROWING = 0.4
_NARROWEST = 1e-7


def screen(problem: Problem, weights: Array, anchor: Array, width: Array, tol: float) -> Iterate:
    """Iterate until every task's relative gap is at most `tol`, or no step helps."""
    design, loss = problem.design, problem.loss
    scores = design.scores(weights)
    multipliers = loss.prox(scores, anchor, design.spread(width))
    for _ in range(_MAX_STEPS):
        pull = design.adjoint(multipliers)
        primal, dual = problem.primal(weights, scores), problem.dual(multipliers, pull)
        iterate = Iterate(weights, multipliers, primal, dual, width)
        unsolved = iterate.gaps > tol
        if not unsolved.any():
            break

        # The gap is ½‖gradient‖², which Newton steps remove, plus the rounding's share.
        gradient = design.precision(weights) - pull
        newton_share = 0.5 * problem.inner(gradient, design.covariance(gradient))
        recentre = unsolved & (newton_share < 0.5 * (primal - dual)) & (not loss.smooth)
        if recentre.any():
            anchor = np.where(design.spread(recentre), multipliers, anchor)
            narrower = np.maximum(width * _NARROWING, _NARROWEST * loss.scale)
            width = np.where(recentre, narrower, width)
            multipliers = loss.prox(scores, anchor, design.spread(width))
            gradient = design.precision(weights) - design.adjoint(multipliers)

        curvature = loss.curvature(multipliers, design.spread(width))
        direction = design.newton_direction(curvature, gradient, unsolved)
        change = design.scores(direction)
        step, multipliers = _line_search(
            problem,
            lambda s, a=anchor, w=width: loss.prox(s, a, design.spread(w)),  # type: ignore[misc]
            weights,
            scores,
            direction,
            change,
            slope=problem.inner(gradient, direction),
        )
        if not (step.any() or recentre.any()):
            break
        weights = weights + step[:, None] * direction
        scores = scores + design.spread(step) * change
    return iterate


def _line_search(
    problem: Problem,
    respond: Callable[[Array], Array],
    weights: Array,
    scores: Array,
    direction: Array,
    change: Array,
    slope: Array,
) -> tuple[Array, Array]:
    """Each task's step, by false position on the derivative, and the multipliers there."""
    design = problem.design
    pushed = design.precision(direction)
    linear, quadratic = problem.inner(weights, pushed), problem.inner(direction, pushed)
    searching = slope < 0
    step = searching.astype(float)
    low, high, low_slope, high_slope = np.zeros_like(step), step, slope, -slope
    for attempt in range(30):
        if attempt:
            spread = np.where(searching, low_slope - high_slope, 1.0)
            fraction = np.clip(low_slope / spread, 0.1, 0.9)
            step = np.where(searching, low + fraction * (high - low), step)
        multipliers = respond(scores + design.spread(step) * change)
        here = linear + step * quadratic - problem.total(multipliers * change)
        searching &= (here > -0.1 * slope) | ((here < 0.3 * slope) & (step < 1))
        if not searching.any():
            break
        over = here > 0
        low, low_slope = np.where(over, low, step), np.where(over, low_slope, here)
        high, high_slope = np.where(over, step, high), np.where(over, here, high_slope)
    return step, multipliers

"""The solvers: which of the screen and OSQP runs, and in what order."""

import numpy as np

from ilsvm._util.arrays import Array

from ._coordinate import ascend
from ._osqp import refine
from ._screen import screen
from .problem import Iterate, Problem

SOLVERS = ("auto", "osqp", "osqp-full", "newton")
MULTICLASS_SOLVERS = (*SOLVERS, "coordinate")

# With more weights than this, "auto" gives a Crammer–Singer problem to coordinate ascent.
FEW_WEIGHTS = 200

# The gap at which the screen has settled most multipliers and hands over to OSQP.
HANDOVER = 1e-3


def solve(
    problem: Problem, solver: str, tol: float, start: tuple[Array, Array] | None = None
) -> Iterate:
    """Solve to a relative gap of `tol`, from `start` = (weights, multipliers) if given."""
    design, loss = problem.design, problem.loss
    width = np.full(design.shape[0], loss.scale * (1.0 if start is None else loss.warm_width))
    if start is None:
        weights = np.zeros(design.shape)
        multipliers = np.zeros_like(design.scores(weights))
    else:
        weights, multipliers = start[0], loss.feasible(start[1])

    if solver == "osqp-full":
        return _whole_dual(problem, problem.certify(multipliers, width, weights), tol)
    if solver == "coordinate":
        iterate = ascend(problem, weights, multipliers, width, tol)
        if iterate.gap > tol:  # a few ill-conditioned problems need second-order steps
            resumed = screen(problem, iterate.weights, iterate.multipliers, width, tol)
            iterate = problem.best_of(iterate, resumed)
        return iterate
    if solver == "newton" or loss.smooth:  # a smooth loss leaves no multiplier undecided
        return screen(problem, weights, multipliers, width, tol)

    level = max(tol, HANDOVER)
    iterate = screen(problem, weights, multipliers, width, level)
    while iterate.gap > tol:
        iterate = _finish(problem, iterate, tol)
        if iterate.gap <= tol or level <= tol:
            break
        level = max(tol, level / 30)
        resumed = screen(problem, iterate.weights, iterate.multipliers, iterate.width, level)
        iterate = problem.best_of(iterate, resumed)
    return iterate


def _finish(problem: Problem, iterate: Iterate, tol: float) -> Iterate:
    design, loss = problem.design, problem.loss
    reach = design.spread(np.minimum(iterate.width, 0.02 * loss.scale))
    undecided = loss.undecided(design.scores(iterate.weights), iterate.multipliers, reach)
    # A rare label leaves most rows on the margin. The screen alone closes that gap faster.
    manageable = problem.total(undecided) <= 4 * design.shape[1] + 50
    undecided &= design.spread(manageable & (iterate.gaps > tol))
    for block in loss.blocks(undecided):
        if block.any():
            iterate = refine(problem, iterate, block, accuracy=tol, max_iter=200)
    return iterate


def _whole_dual(problem: Problem, iterate: Iterate, tol: float) -> Iterate:
    everything = np.broadcast_to(problem.loss.C > 0, iterate.multipliers.shape)
    for accuracy in tol * 0.1 ** np.arange(5):
        if iterate.gap <= tol or not everything.any():
            break
        iterate = refine(problem, iterate, everything, accuracy, max_iter=20_000)
    return iterate

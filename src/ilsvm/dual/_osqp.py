"""OSQP on some of the multipliers, with the rest held where they are."""

import numpy as np
import osqp
from scipy import sparse

from ilsvm._util.arrays import Array

from .design import in_task_columns
from .problem import Iterate, Problem


def refine(
    problem: Problem, iterate: Iterate, free: Array, accuracy: float, max_iter: int
) -> Iterate:
    """Maximise the dual over the `free` multipliers, and keep what improves on `iterate`.

    The weights enter as extra variables μ = μ_fixed + Bx, so no Gram matrix is formed. OSQP's
    status is ignored: its answer is projected, and judged by the duality gap alone.
    """
    design, (n_tasks, K) = problem.design, problem.design.shape
    part = problem.loss.subproblem(iterate.multipliers, free)
    multipliers = iterate.multipliers.copy()
    multipliers.flat[part.entries] = 0.0
    pull = design.adjoint(multipliers)

    tasks, rows = design.locate(part.entries)
    F, fixed = design.F[rows], pull.ravel()
    lift = in_task_columns(F, tasks, n_tasks)
    root = np.sqrt(design.shared_variance)
    if design.coupled:
        lift = sparse.hstack([lift, sparse.csr_array(F * root)], format="csr")
        fixed = np.r_[fixed, root * pull.sum(axis=0)]
    used = np.flatnonzero(np.bincount(lift.indices, minlength=len(fixed)))
    B, identity = (part.expand.T @ lift[:, used]).T, sparse.eye_array(len(used))

    solver = osqp.OSQP(algebra="builtin")  # naming it saves a search for plug-ins on each call
    solver.setup(
        _for_osqp(sparse.triu(sparse.block_diag([part.quadratic, identity]))),
        np.r_[-part.gain, np.zeros(len(used))],
        _for_osqp(sparse.block_array([[-B, identity], [part.constraints, None]])),
        np.r_[fixed[used], part.lower],
        np.r_[fixed[used], part.upper],
        eps_abs=accuracy,
        eps_rel=accuracy,
        max_iter=max_iter,
        adaptive_rho_interval=50,  # the default depends on elapsed time
        polishing=False,
        verbose=False,
    )
    weights = iterate.weights
    if design.coupled:
        mean = design.shared_mean(weights)
        weights = np.vstack([weights - mean, mean / root])
    lifted = weights.ravel()
    # Stationarity at the screened point gives OSQP's own multipliers.
    excess = part.gain - B.T @ lifted[used] - part.quadratic @ part.start
    prices = np.r_[-lifted[used], excess, np.zeros(len(part.lower) - len(excess))]
    solver.warm_start(x=np.r_[part.start, lifted[used]], y=prices)
    answer = solver.solve(raise_error=False)
    if not np.isfinite(answer.x).all():
        return iterate

    multipliers.flat[part.entries] = part.expand @ answer.x[: len(part.start)]
    lifted = fixed.copy()
    lifted[used] = answer.x[len(part.start) :]
    weights = lifted.reshape(-1, K)
    if design.coupled:
        weights = weights[:-1] + root * weights[-1]
    return problem.best_of(iterate, problem.certify(multipliers, iterate.width, weights))


def _for_osqp(matrix: sparse.sparray) -> sparse.csc_matrix:
    csc = sparse.csc_matrix(matrix)
    csc.indices, csc.indptr = csc.indices.astype(np.int32), csc.indptr.astype(np.int32)
    return csc

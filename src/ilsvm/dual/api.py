"""The public solvers: argument checks around one dual each."""

import warnings

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

from .box import BoxLoss
from .crammer_singer import CrammerSingerLoss
from .design import SharedRows
from .problem import Iterate, Problem
from .solve import FEW_WEIGHTS, MULTICLASS_SOLVERS, SOLVERS, solve
from .types import DualSolution, Loss


class DualGapWarning(UserWarning):
    """A solve ended with a duality gap above its tolerance."""


def solve_binary(
    F: Matrix,
    y: ArrayLike,
    C: float,
    tol: float = 1e-4,
    *,
    loss: str = "hinge",
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    init: DualSolution | ArrayLike | None = None,
    solver: str = "osqp",
) -> DualSolution:
    """Solve a binary SVM with no intercept.

    Primal: min ½‖μ‖² + C Σ max(0, 1 − y (Fμ + offset)).
    Dual:   max Σω − aᵀoffset − ½‖Fᵀa‖², with a = ω∘y and 0 ≤ ω ≤ C.

    Parameters
    ----------
    F : dense or sparse matrix of shape (N, K)
    y : array of shape (N,), in ±1
    C : float
    tol : float
        The relative duality gap to reach. Missing it raises `DualGapWarning`.
    loss : "hinge" or "squared_hinge"
    sample_weight : array of shape (N,)
        Scales each row's C.
    offset : array of shape (N,)
        A fixed part of each row's score.
    init : DualSolution, or its multipliers
        A warm start, from a problem with the same rows.
    solver : "osqp", "osqp-full" or "newton"
        Screen in numpy and finish with OSQP; OSQP on the whole dual; or the screen alone.
    """
    F, costs = _features_and_costs(F, C, sample_weight)
    labels = _finite("y", y, costs.shape)
    if not np.isin(labels, (-1, 1)).all():
        raise ValueError(f"y must hold -1 and +1 only, got {np.unique(labels)[:5]}")
    target = labels - _offset(offset, costs.shape)
    box = BoxLoss(target[None], costs[None], squared=_squared(loss, "hinge"), labels=labels[None])
    return _run(F, box, (), tol, init, solver)


def solve_regression(
    F: Matrix,
    y: ArrayLike,
    C: float,
    epsilon: float,
    tol: float = 1e-4,
    *,
    loss: str = "epsilon_insensitive",
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    init: DualSolution | ArrayLike | None = None,
    solver: str = "osqp",
) -> DualSolution:
    """Solve a support vector regression with no intercept.

    Primal: min ½‖μ‖² + C Σ max(0, |y − Fμ − offset| − ε).
    Dual:   max aᵀ(y − offset) − ε‖a‖₁ − ½‖Fᵀa‖², with −C ≤ a ≤ C.

    `loss` is "epsilon_insensitive" or "squared_epsilon_insensitive". The other arguments are
    those of `solve_binary`.
    """
    F, costs = _features_and_costs(F, C, sample_weight)
    if not 0 <= epsilon < np.inf:
        raise ValueError(f"epsilon must be finite and not negative, got {epsilon}")
    target = _finite("y", y, costs.shape) - _offset(offset, costs.shape)
    squared = _squared(loss, "epsilon_insensitive")
    box = BoxLoss(target[None], costs[None], squared=squared, epsilon=epsilon)
    return _run(F, box, (), tol, init, solver)


def solve_multiclass(
    F: Matrix,
    y: ArrayLike,
    C: float,
    tol: float = 1e-4,
    *,
    loss: str = "hinge",
    cost: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    offset: ArrayLike | None = None,
    init: DualSolution | ArrayLike | None = None,
    solver: str = "auto",
) -> DualSolution:
    """Solve a Crammer–Singer SVM with no intercept.

    Primal: min ½‖μ‖² + C Σ_n max_l (cost[y_n, l] + s_nl − s_{n,y_n}), with s = Fμᵀ + offset.
    Dual:   max Σ ω_nl cost[y_n, l] − ½‖AᵀF‖², with A_nl = C·[l = y_n] − ω_nl, ω ≥ 0, Σ_l ω_nl = C.

    `y` holds 0..L−1. `cost[true, predicted]` is L × L with a zero diagonal, and 0/1 by default.
    `offset` is N × L. `solver` can also be "coordinate", compiled coordinate ascent, which "auto"
    picks over "osqp" when L × K is above 200. The other arguments are those of `solve_binary`.
    """
    F, costs = _features_and_costs(F, C, sample_weight)
    classes = _finite("y", y, costs.shape)
    n_classes = int(classes.max()) + 1 if cost is None else len(np.atleast_1d(cost))
    if (classes != np.round(classes)).any() or classes.min() < 0 or classes.max() >= n_classes:
        raise ValueError(f"y must hold whole numbers from 0 to {n_classes - 1}")
    crammer_singer = CrammerSingerLoss(
        classes.astype(int),
        costs,
        cost_matrix(cost, n_classes),
        squared=_squared(loss, "hinge"),
        offset=_offset(offset, (len(costs), n_classes)).T,
    )
    return _run(F, crammer_singer, (n_classes,), tol, init, solver)


def cost_matrix(cost: ArrayLike | None, n_classes: int) -> Array:
    if cost is None:
        return 1.0 - np.eye(n_classes)
    matrix = _finite("cost", cost, (n_classes, n_classes))
    if (matrix < 0).any() or matrix.diagonal().any():
        raise ValueError("cost must have a zero diagonal and no negative entry")
    return matrix


def _run(
    F: Matrix,
    loss: Loss,
    outputs: tuple[int, ...],
    tol: float,
    init: DualSolution | ArrayLike | None,
    solver: str,
) -> DualSolution:
    if solver not in (solvers := MULTICLASS_SOLVERS if outputs else SOLVERS):
        raise ValueError(f"solver must be one of {solvers}, got {solver!r}")
    if not tol > 0:
        raise ValueError(f"tol must be positive, got {tol}")
    n_rows, K = F.shape
    large = bool(outputs) and outputs[0] * K > FEW_WEIGHTS
    if solver == "auto":
        solver = "coordinate" if large else "osqp"
    problem = Problem(SharedRows(F, outputs[0] if outputs else 1), loss)
    start = None
    if init is not None:
        given = init.multipliers if isinstance(init, DualSolution) else init
        multipliers = np.atleast_2d(_finite("init", given, (n_rows, *outputs)).T)
        if isinstance(init, DualSolution) and init.weights.shape == (*outputs, K):
            start = (np.atleast_2d(init.weights), multipliers)
        else:
            start = (problem.design.adjoint(loss.feasible(multipliers)), multipliers)

    found = _solve_for_caller(problem, solver, tol, start, attempts=1 if large else 6)
    if not found.gap <= tol:  # also when it is NaN
        message = f"the duality gap is {found.gap:.2g}, above tol={tol:g}; scale F or lower C"
        warnings.warn(message, DualGapWarning, stacklevel=3)
    weights = found.weights.reshape(*outputs, K)
    multipliers = found.multipliers.T.reshape(n_rows, *outputs)
    return DualSolution(weights, multipliers, found.gap, found.objective, solver)


def _solve_for_caller(
    problem: Problem, solver: str, tol: float, start: tuple[Array, Array] | None, attempts: int
) -> Iterate:
    """Weights that are exactly Fᵀa if a few tighter solves get there, or else the solver's own.

    Fᵀa magnifies the multipliers' error along the features' long directions.
    """
    best = None
    for accuracy in tol * 0.1 ** np.arange(attempts):
        iterate = solve(problem, solver, accuracy, start)
        exact = problem.certify(iterate.multipliers, iterate.width)
        if exact.gap <= tol:
            return exact
        best = problem.best_of(best or exact, iterate)
        if not iterate.gap <= accuracy:
            break
        start = (iterate.weights, iterate.multipliers)
    assert best is not None
    return best


def _features_and_costs(
    F: Matrix, C: float, sample_weight: ArrayLike | None
) -> tuple[Matrix, Array]:
    if sparse.issparse(F):
        F = sparse.csr_array(F, dtype=float, copy=True)  # the design sorts it in place
    else:
        F = np.asarray(F, dtype=float)
    if F.ndim != 2 or 0 in F.shape:
        raise ValueError(f"F must be a matrix with rows and columns, got shape {F.shape}")
    if not np.isfinite(F.data if sparse.issparse(F) else F).all():
        raise ValueError("F contains NaN or infinity")
    if not 0 < C < np.inf:
        raise ValueError(f"C must be positive and finite, got {C}")
    if sample_weight is None:
        return F, np.full(F.shape[0], float(C))
    weights = _finite("sample_weight", sample_weight, F.shape[:1])
    if (weights < 0).any():
        raise ValueError("sample_weight must not be negative")
    return F, C * weights


def _finite(name: str, values: ArrayLike, shape: tuple[int, ...]) -> Array:
    array = np.asarray(values, dtype=float)
    if array.shape != shape:
        raise ValueError(f"{name} has shape {array.shape}, expected {shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} contains NaN or infinity")
    return array


def _offset(offset: ArrayLike | None, shape: tuple[int, ...]) -> Array:
    return np.zeros(shape) if offset is None else _finite("offset", offset, shape)


def _squared(loss: str, plain: str) -> bool:
    if loss not in (plain, f"squared_{plain}"):
        raise ValueError(f"loss must be {plain!r} or 'squared_{plain}', got {loss!r}")
    return loss != plain

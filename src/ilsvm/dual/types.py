"""What the parts of the dual solver pass to each other."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Protocol

from scipy import sparse

from ilsvm._util.arrays import Array


@dataclass(frozen=True)
class DualSolution:
    """A solved SVM dual.

    Attributes
    ----------
    weights : array of shape (K,) or (L, K)
        The primal weights μ.
    multipliers : array of shape (N,) or (N, L)
        The signed multipliers. `weights` is `multipliers.T @ F`, or on a large or ill-conditioned
        problem a better point within √(2 · gap · objective) of it.
    gap : float
        (primal − dual) / primal, which bounds the relative excess of `objective`.
    objective : float
        ½‖μ‖² + C Σ loss at `weights`.
    solver : str
        The solver that ran.
    """

    weights: Array
    multipliers: Array
    gap: float
    objective: float
    solver: str


@dataclass(frozen=True)
class Curvature:
    """Minus the derivative of the multipliers with respect to the scores."""

    diagonal: Array
    # Given when the derivative is not diagonal. Both then cover only `rows`; the rest is zero.
    apply: Callable[[Array], Array] | None = None
    rows: Array | None = None


@dataclass(frozen=True)
class Subproblem:
    """The loss's share of a quadratic programme in x: multipliers[entries] = expand @ x."""

    entries: Array  # flat positions among the multipliers
    expand: sparse.sparray
    start: Array
    gain: Array  # linear term of the dual
    quadratic: sparse.sparray  # squared slack subtracts ½ xᵀ Q x
    constraints: sparse.sparray
    lower: Array
    upper: Array


class Loss(Protocol):
    """C times a loss of the scores, together with its conjugate."""

    C: Array
    smooth: bool  # differentiable: Newton's method then needs no proximal term
    couples_outputs: bool
    scale: float  # the typical size of a target
    warm_width: float  # the screen's first width after a warm start, as a share of `scale`

    def primal(self, scores: Array) -> Array: ...

    def dual(self, multipliers: Array) -> Array: ...

    def feasible(self, multipliers: Array) -> Array: ...

    def prox(self, scores: Array, anchor: Array, width: Array) -> Array:
        """The multipliers that are best for these scores, less width/(2C) ‖· − anchor‖²."""

    def curvature(self, multipliers: Array, width: Array) -> Curvature: ...

    def undecided(self, scores: Array, multipliers: Array, reach: Array) -> Array:
        """Multipliers off their bounds, or whose scores are within `reach` of moving them."""

    def blocks(self, undecided: Array) -> Iterator[Array]: ...

    def subproblem(self, multipliers: Array, free: Array) -> Subproblem: ...

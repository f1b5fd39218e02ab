"""The large-margin terms: c · (½‖μ‖² + C Σ loss), minimised over μ for a given ψ."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix
from ilsvm.dual.design import Design, OwnRows, SharedRows, in_task_columns
from ilsvm.dual.problem import Iterate, Problem
from ilsvm.dual.solve import solve
from ilsvm.dual.types import Loss

from .inputs import ScaledInputs, stack_columns
from .projection import positive_parts


@dataclass(frozen=True)
class MarginFit:
    psi: Array
    design: Design
    solution: Iterate
    latent: Array  # μ on the latent features, outputs × K
    fixed: Array  # μ on the inputs (if included), then on the constant
    value: float
    drive: Array  # c times the multipliers, carried to ψ's rows: rows × outputs

    @property
    def pull(self) -> Array:
        """G: minus the gradient of `value` with respect to ψ."""
        return self.drive @ self.latent


class LinearTerms(NamedTuple):
    """The scores' coefficients, with a row for each output."""

    latent: Array
    direct: Array  # on the scaled inputs
    intercept: Array


@dataclass(frozen=True, kw_only=True)
class Margin(ABC):
    inputs: ScaledInputs
    loss: Loss
    weight: float  # c
    solver: str
    latent_scale: float  # multiplies the latent features
    input_scale: float  # multiplies the inputs beside them; 0 leaves them out
    constant: float  # the intercept's feature; 0 for no intercept

    @cached_property
    def _fixed(self) -> Matrix:
        if self.input_scale:
            return self.inputs.with_constant(self.input_scale, self.constant)
        return np.full((self.inputs.shape[0], 1), self.constant)

    @abstractmethod
    def _features(self, psi: Array) -> Array: ...

    @abstractmethod
    def _design(self, F: Matrix) -> Design: ...

    @abstractmethod
    def _drive(self, multipliers: Array) -> Array: ...

    @abstractmethod
    def propose(self, fit: MarginFit, limit: int) -> Array:
        """At most `limit` new columns that would lower the loss."""

    def refine(self, fit: MarginFit, limit: int, rng: np.random.Generator) -> Array:
        """As `propose`, for a fit that has already taken up its first proposals."""
        return self.propose(fit, limit)

    def fit(self, psi: Array, previous: MarginFit | None, tol: float) -> MarginFit:
        scale, c = self.latent_scale, self.weight
        # Only ψψᵀ matters to the SVM, so dead and dependent columns can leave the arithmetic.
        squares, axes = np.linalg.eigh(psi.T @ psi)
        kept = squares >= 1e-12 * squares[-1]
        squares, axes = squares[kept], axes[:, kept]
        basis = np.eye(len(kept)) if kept.all() else axes
        features = self._features(scale * (psi if kept.all() else psi @ basis))
        design, start = self._design(stack_columns(features, self._fixed)), None
        if previous is not None:  # start from the weights that best keep the old scores
            design.inherit(previous.design)
            overlap = previous.latent @ (previous.psi.T @ psi) @ axes
            carried = overlap / (squares + 1e-4 * squares.mean()) @ axes.T
            start = (np.hstack([carried @ basis, previous.fixed]), previous.solution.multipliers)
        answer = solve(Problem(design, self.loss), self.solver, tol, start)
        latent, fixed = np.hsplit(answer.weights, [basis.shape[1]])
        drive = c * scale * self._drive(answer.multipliers)
        return MarginFit(psi, design, answer, latent @ basis.T, fixed, c * answer.objective, drive)

    def removal_costs(self, fit: MarginFit) -> Array:
        """About how much `value` would rise without each column."""
        gram = fit.psi.T @ fit.psi
        unique = 1 / np.linalg.inv(gram + 1e-6 * gram.trace() * np.eye(len(gram))).diagonal()
        stiffness = self.latent_scale**2 * self.loss.C.sum() / len(fit.latent) / len(fit.psi)
        return 0.5 * self.weight * (fit.latent**2).sum(axis=0) * (1 + 0.5 * stiffness * unique)

    def linear_terms(self, fit: MarginFit) -> LinearTerms:
        direct = np.zeros((len(fit.latent), self.inputs.shape[1]))
        if self.input_scale:
            direct = self.input_scale * fit.fixed[:, :-1]
        # Sparse columns went in without their centring.
        intercept = self.constant * fit.fixed[:, -1] + direct @ self.inputs.shift
        return LinearTerms(self.latent_scale * fit.latent, direct, intercept)


@dataclass(frozen=True)
class TaskLayout:
    n_tasks: int
    task: Array | None  # each row's task, sorted; None when every task has every row
    shared_variance: float
    threads: int
    shared_intercept: float | None = None  # `shared_variance` for the constant, the last feature

    def design(self, F: Matrix) -> Design:
        shared: Array | float = self.shared_variance
        if self.shared_intercept is not None:
            shared = np.r_[np.full(F.shape[1] - 1, shared), self.shared_intercept]
        if self.task is None:
            return SharedRows(F, self.n_tasks, shared, self.threads)
        return OwnRows(F, self.task, self.n_tasks, shared, self.threads)


@dataclass(frozen=True, kw_only=True)
class ProjectionMargin(Margin):
    """One SVM per task on ψᵀx."""

    layout: TaskLayout

    def _features(self, psi: Array) -> Array:
        return self.inputs.times(psi)

    def _design(self, F: Matrix) -> Design:
        return self.layout.design(F)

    def _drive(self, multipliers: Array) -> Array:
        if self.layout.task is None:
            return self.inputs.transpose_times(multipliers.T)
        by_task = in_task_columns(multipliers[:, None], self.layout.task, self.layout.n_tasks).T
        product = by_task @ self.inputs.stored
        dense = product.toarray() if sparse.issparse(product) else product
        return dense.T - np.outer(self.inputs.shift, by_task.sum(axis=1))

    def propose(self, fit: MarginFit, limit: int) -> Array:
        """Both signs of the directions along which the tasks' weights are pulled hardest."""
        # A shared mean multiplies the pull that the tasks have in common.
        common = np.sqrt(1 + self.layout.shared_variance * self.layout.n_tasks) - 1
        drive = fit.drive + common * fit.drive.mean(axis=1, keepdims=True)
        axes = np.linalg.svd(drive, full_matrices=False)[0][:, : (limit + 1) // 2]
        both = np.stack([axes, -axes], axis=2).reshape(len(axes), -1)
        return positive_parts(both[:, :limit])


@dataclass(frozen=True, kw_only=True)
class CodeMargin(Margin):
    """One multi-class SVM on the codes. The labelled rows come first among ψ's."""

    y: Array
    n_classes: int
    n_rows: int  # of ψ

    def _features(self, psi: Array) -> Array:
        return psi[: len(self.y)]

    def _design(self, F: Matrix) -> Design:
        return SharedRows(F, self.n_classes)

    def _drive(self, multipliers: Array) -> Array:
        return np.pad(multipliers.T, ((0, self.n_rows - len(self.y)), (0, 0)))

    def propose(self, fit: MarginFit, limit: int) -> Array:
        """Columns that mark the rows of one class, the classes with the most loss first."""
        return self._columns(self._classes_by_loss(fit)[:, :limit])

    def refine(self, fit: MarginFit, limit: int, rng: np.random.Generator) -> Array:
        """Columns that mark half of a class, cut across the direction in which its errors differ.

        A class that lies in two places needs these: no single feature could mark it all.
        """
        halves, loss = [], fit.solution.multipliers.max(axis=0)
        for members in self._classes_by_loss(fit).T[: (limit + 1) // 2]:
            share = ((loss + 1e-6 * self.loss.C) * members)[:, None]
            share /= max(share.sum(), 1e-300)
            scores = rng.standard_normal(share.shape)
            for _ in range(5):  # power iterations on the weighted covariance
                scores = self.inputs.times(self.inputs.transpose_times(share * scores))
                scores -= np.vdot(share, scores)
                scores /= max(np.abs(scores).max(), 1e-300)
            halves += [members & (scores[:, 0] > 0), members & (scores[:, 0] <= 0)]
        return self._columns(np.column_stack(halves[:limit]))

    def _classes_by_loss(self, fit: MarginFit) -> Array:
        marks = self.y[:, None] == np.arange(self.n_classes)
        losses = (fit.solution.multipliers.T * marks).sum(axis=0)
        return marks[:, np.argsort(-losses, kind="stable")]

    def _columns(self, marks: Array) -> Array:
        unlabelled = np.tile(marks.mean(axis=0), (self.n_rows - len(marks), 1))
        return np.clip(np.vstack([marks, unlabelled]), 0.01, 0.99)

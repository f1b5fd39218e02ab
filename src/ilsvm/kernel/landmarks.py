"""The posterior mean for many rows, in time and memory that grow in step with their number.

The shared part of the kernel becomes features Φ on one set of landmarks, and each task's part
features Ψ on some of its own rows. With rows scaled by their root weights, B = I + ΨᵀΨ = RRᵀ
and C = R⁻¹ΨᵀΦ, a task's own weights drop out, and leave the shared ones the precision
I + ΦᵀΦ − Σ_tasks CᵀC.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.linalg import blas, cho_solve, cholesky, lapack, solve_triangular

from ilsvm._util.arrays import Array, Matrix

from .covariance import Kernel, squared_norms
from .posterior import Expansion, Solution, chunks
from .rows import Rows, by_task, spaced

_TASK_LANDMARKS = 400
_BATCH_ROWS = 1000


class _Basis:
    """Features whose inner products are the covariance, exactly so at the landmarks."""

    def __init__(self, kernel: Kernel, X: Matrix, candidates: Array, own: bool) -> None:
        self._kernel, self._own = kernel, own
        K = self._covariance(X[candidates], X[candidates])
        # Pivoting leaves out the candidates that the others already span.
        factor, order, rank, _ = lapack.dpstrf(K.T, tol=1e-10 * K.max(), lower=True)
        self.landmarks = candidates[order[:rank] - 1]
        self._centres, self._factor = X[self.landmarks], np.asfortranarray(factor[:rank, :rank])

    def features(self, X: Matrix) -> Array:
        return _solve(self._factor, self._covariance(X, self._centres).T).T

    def coefficients(self, weights: Array) -> Array:
        """On the covariances with the landmarks, from weights on the features."""
        return _solve(self._factor, weights, "T")

    def _covariance(self, A: Matrix, B: Matrix) -> Array:
        return self._kernel.between(A, B, shared=not self._own, same=self._own)


class Bases:
    """The shared basis on `count` of the rows, and one for each task on its own rows."""

    def __init__(
        self,
        kernel: Kernel,
        X: Matrix,
        task: Array | None,
        count: int,
        task_count: int | None = None,
    ) -> None:
        self._kernel, self._X, self._task = kernel, X, task
        self.shared = _Basis(kernel, X, spaced(X.shape[0], count), own=False)
        tasks = by_task(task) if task is not None and kernel.terms[1:].any() else {}
        self.own = {
            name: _Basis(
                kernel, X, members[spaced(len(members), task_count or _TASK_LANDMARKS)], True
            )
            for name, members in tasks.items()
        }

    def expansion(self, shared: Array, own: Iterable[Array]) -> Expansion:
        """From weights on the shared features, and on each task's in the order of the tasks."""
        centres, coef = self.shared.landmarks, self.shared.coefficients(shared)
        if not self.own or self._task is None:
            return Expansion(self._kernel, self._X[centres], coef)
        bases = self.own.values()
        own_centres = np.concatenate([basis.landmarks for basis in bases])
        own_coef = np.vstack([b.coefficients(w) for b, w in zip(bases, own, strict=True)])
        X = self._X[np.r_[centres, own_centres]]
        return Expansion(self._kernel, X, coef, self._task[own_centres], own_coef)


class _Task(NamedTuple):
    name: int
    members: Array
    factor: Array  # R
    coupling: Array  # C
    pull: Array  # R⁻¹ΨᵀY


class _System:
    """The equations of some outputs that weigh the rows alike."""

    def __init__(self, bases: Bases, rows: Rows, X: Matrix, outputs: Array) -> None:
        self.shared, self.own, self.X, self.task = bases.shared, bases.own, X, rows.task
        self.root = np.sqrt(rows.weights[:, outputs[:1]])
        self.Y = self.root * rows.Y[:, outputs]
        self.size = len(self.shared.landmarks)

    def features(self, basis: _Basis, members: Array) -> Array:
        return self.root[members] * basis.features(self.X[members])

    def sweep(self, known: Array) -> Iterator[tuple[Array, Array, list[_Task]]]:
        """Batches of rows with their Φ, and the tasks that end in each batch."""
        task = self.task if self.own else None
        members_of = {} if task is None else by_task(task[known])
        sums: dict[int, Array] = {}
        for batch in np.array_split(known, -(-len(known) // _BATCH_ROWS)):
            Phi, ended = self.features(self.shared, batch), []
            for name, places in () if task is None else by_task(task[batch]).items():
                Psi = self.features(self.own[name], batch[places])
                added = Psi.T @ np.hstack([Psi, Phi[places], self.Y[batch[places]]])
                sums[name] = sums.get(name, 0.0) + added
                if (members := known[members_of[name]])[-1] <= batch[-1]:
                    gram, rest = np.hsplit(sums.pop(name), [Psi.shape[1]])
                    factor = cholesky(gram + np.eye(len(gram)), lower=True, check_finite=False)
                    parts = np.hsplit(_solve(factor, rest), [self.size])
                    ended.append(_Task(name, members, factor, *parts))
            yield batch, Phi, ended

    def solve(self, known: Array) -> tuple[Array, Array]:
        """The factor of the shared weights' precision, and their mean."""
        precision, pull = np.eye(self.size, order="F"), np.zeros((self.size, self.Y.shape[1]))
        for batch, Phi, ended in self.sweep(known):
            terms = [(1.0, Phi, self.Y[batch])]
            if ended:
                C, own_pull = map(np.vstack, zip(*(task[3:] for task in ended), strict=True))
                terms.append((-1.0, C, own_pull))
            for sign, F, Y in terms:
                precision = blas.dsyrk(sign, F.T, 1.0, precision, lower=True, overwrite_c=True)
                pull += sign * (F.T @ Y)
        factor = cholesky(precision, lower=True, overwrite_a=True, check_finite=False)
        return factor, cho_solve((factor, True), pull, check_finite=False)


def solve_on_landmarks(
    kernel: Kernel, rows: Rows, X: Matrix, count: int, scored: Array
) -> Solution:
    """Residuals and slack are found for the rows marked `scored` alone."""
    bases, width = Bases(kernel, X, rows.task, count), rows.Y.shape[1]
    shared = np.zeros((len(bases.shared.landmarks), width))
    own = {name: np.zeros((len(basis.landmarks), width)) for name, basis in bases.own.items()}
    residuals, slack = np.zeros(rows.Y.shape), np.ones(rows.Y.shape)
    for known, outputs in rows.patterns():
        system = _System(bases, rows, X, outputs)
        factor, mean = system.solve(known)
        shared[:, outputs] = mean
        # The tasks are swept again, since keeping every C would take rows × landmarks numbers.
        tasks = (task for *_, ended in system.sweep(known) for task in ended) if own else [None]
        for task in tasks:
            if task:
                own_mean = task.pull - task.coupling @ mean
                own[task.name][:, outputs] = _solve(task.factor, own_mean, "T")
            members = task.members if task else known
            for part in chunks(members[scored[members]], system.size):
                Phi = system.features(bases.shared, part)
                errors, leverage = system.Y[part] - Phi @ mean, np.zeros(len(part))
                if task:
                    U = _solve(task.factor, system.features(bases.own[task.name], part).T).T
                    errors, leverage = errors - U @ own_mean, squared_norms(U)
                    Phi -= U @ task.coupling
                leverage += squared_norms(_solve(factor, Phi.T).T)
                residuals[np.ix_(part, outputs)] = errors / system.root[part]
                slack[np.ix_(part, outputs)] = np.maximum(1 - leverage, 1e-12)[:, None]
    expansion = bases.expansion(shared, own.values())
    return Solution.completed(expansion, rows, X, scored, residuals, slack)


def _solve(factor: Array, right: Array, trans: str = "N") -> Array:
    return solve_triangular(factor, right, trans, lower=True, check_finite=False)

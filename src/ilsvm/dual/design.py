"""How the weights of several tasks (tasks × K) meet the rows of a feature matrix."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import pairwise

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import LinearOperator, cg

from ilsvm._util.arrays import Array, Matrix

from .types import Curvature

# Past this many features a K × K matrix per task costs more than conjugate gradients.
_MAX_DIRECT_FEATURES = 400
_MAX_DIRECT_NUMBERS = 50_000_000
_MAX_DIRECT_COUPLED_WEIGHTS = 150
_MAX_GRAM_ROWS = 5000
_MAX_ROTATED_FEATURES = 1500
_AXES_LIFETIME = 10
_MAX_SINGLE_CONDITION = 1e5
_MIN_THREADED_WORK = 5_000_000  # multiplications per task


class Design(ABC):
    """The linear map from weights to scores, and the weights' prior.

    With `shared_variance` ρ > 0 each task's weights are μ₀ + v, penalised by ½‖μ₀‖²/ρ + ½Σ‖v‖².
    Minimising over μ₀ leaves a Gaussian prior with covariance I + ρ11ᵀ across tasks.
    ρ is one number, or one for each feature.
    """

    _cg_cost: int  # a conjugate-gradient solve costs as much as factorising this many features

    def __init__(
        self, F: Matrix, n_tasks: int, shared_variance: Array | float = 0.0, threads: int = 1
    ) -> None:
        if sparse.issparse(F):  # scipy would sort it later, under the views that share its data
            F.sum_duplicates()
        self.F, self.shared_variance, self._threads = F, shared_variance, threads
        self.shape = (n_tasks, F.shape[1])
        self.coupled = bool(np.any(shared_variance))
        self._shrink = shared_variance / (1 + shared_variance * n_tasks)

    @abstractmethod
    def scores(self, weights: Array) -> Array: ...

    @abstractmethod
    def adjoint(self, multipliers: Array) -> Array: ...

    @abstractmethod
    def total(self, values: Array) -> Array:
        """Sum an array shaped like the scores within each task."""

    @abstractmethod
    def spread(self, values: Array) -> Array:
        """Broadcast one value per task against the scores."""

    @abstractmethod
    def locate(self, entries: Array) -> tuple[Array, Array]:
        """The task and the row of each flat position among the scores."""

    @abstractmethod
    def _task_rows(self, diagonal: Array) -> list[tuple[Array, Array]]:
        """Each task's features and curvatures."""

    @abstractmethod
    def _hessian(self, curvature: Curvature) -> tuple[Callable, Callable]:
        """Products with the loss's Hessian, and with an approximate inverse of I plus it."""

    def inherit(self, earlier: "Design") -> None:  # noqa: B027
        """Take over what speeds up solves from a design with nearly the same features."""

    def shared_mean(self, weights: Array) -> Array:
        return self._shrink * weights.sum(axis=0)

    def precision(self, weights: Array) -> Array:
        return weights - self.shared_mean(weights) if self.coupled else weights

    def covariance(self, pull: Array) -> Array:
        return pull + self.shared_variance * pull.sum(axis=0) if self.coupled else pull

    def newton_direction(self, curvature: Curvature, gradient: Array, wanted: Array) -> Array:
        """Solve (prior precision + loss Hessian) d = −gradient for the `wanted` tasks."""
        n_tasks, K = self.shape
        small = K <= _MAX_DIRECT_FEATURES and n_tasks * K * K <= _MAX_DIRECT_NUMBERS
        cheap = np.count_nonzero(curvature.diagonal) * K <= self._cg_cost * curvature.diagonal.size
        if small and cheap and curvature.apply is None and not sparse.issparse(self.F):
            return self._factorise(curvature.diagonal, gradient, wanted)
        rtol = 0.3 if curvature.apply else 0.1  # a class's curvature holds for a shorter step
        return self.conjugate_gradients(curvature, gradient * wanted[:, None], rtol)

    def _factorise(self, diagonal: Array, gradient: Array, wanted: Array) -> Array:
        K = self.shape[1]
        tasks, rows = np.flatnonzero(wanted), self._task_rows(np.sqrt(diagonal))
        blocks = np.empty((len(tasks), K, K))

        def fill(block: Array, task: np.intp) -> None:
            F, root = rows[task]
            active = root.nonzero()[0]
            scaled = F.take(active, axis=0)
            scaled *= root[active, None]
            np.dot(scaled.T, scaled, out=block)

        if self._threads > 1 and diagonal.size * K * K > _MIN_THREADED_WORK * len(rows):
            with ThreadPoolExecutor(self._threads) as pool:
                list(pool.map(fill, blocks, tasks))
        else:
            list(map(fill, blocks, tasks))
        # The relative term keeps the prior from vanishing in rounding beside huge features.
        blocks.reshape(len(tasks), -1)[:, :: K + 1] *= 1 + 1e-14
        blocks += np.eye(K)
        direction = np.zeros(self.shape)
        if not self.coupled:
            direction[tasks] = -np.linalg.solve(blocks, gradient[tasks, :, None])[..., 0]
            return direction
        inverses = np.linalg.inv(blocks)  # the shared mean is a rank-K term: Woodbury
        apart = (inverses @ gradient[..., None])[..., 0]
        schur = np.eye(K) / self._shrink - inverses.sum(axis=0)
        return -apart - inverses @ np.linalg.solve(schur, apart.sum(axis=0))

    def conjugate_gradients(self, curvature: Curvature, gradient: Array, rtol: float) -> Array:
        hessian, precondition = self._hessian(curvature)

        def operator(apply: Callable[[Array], Array]) -> LinearOperator:
            size = gradient.size
            return LinearOperator(
                (size, size), lambda flat: apply(flat.reshape(self.shape)).ravel(), dtype=float
            )

        system = operator(lambda weights: self.precision(weights) + hessian(weights))
        direction, _ = cg(
            system, -gradient.ravel(), rtol=rtol, maxiter=200, M=operator(precondition)
        )
        return direction.reshape(self.shape)


class SharedRows(Design):
    """Every task scores every row: scores are tasks × rows."""

    _cg_cost = 60
    _axes: tuple[Array | None, Matrix] | None = None
    _axes_age = 0
    leading_axes: Array | None = None  # kept for coordinate ascent

    def scores(self, weights: Array) -> Array:
        return np.ascontiguousarray(weights @ self.F.T)

    def adjoint(self, multipliers: Array) -> Array:
        return multipliers @ self.F

    def total(self, values: Array) -> Array:
        return values.sum(axis=1)

    def spread(self, values: Array) -> Array:
        return values[:, None]

    def locate(self, entries: Array) -> tuple[Array, Array]:
        return np.divmod(entries, self.F.shape[0])

    def _task_rows(self, diagonal: Array) -> list[tuple[Array, Array]]:
        return [(self.F, row) for row in diagonal]

    def newton_direction(self, curvature: Curvature, gradient: Array, wanted: Array) -> Array:
        (n_tasks, K), n_rows = self.shape, self.F.shape[0]
        kernel_like = K > _MAX_DIRECT_FEATURES and n_rows <= min(2 * K, _MAX_GRAM_ROWS)
        if kernel_like and n_tasks == 1 and curvature.apply is None and not self.coupled:
            return self._through_rows(curvature.diagonal[0], gradient[0])[None]
        few = gradient.size <= _MAX_DIRECT_COUPLED_WEIGHTS and not sparse.issparse(self.F)
        if curvature.apply is None or not few:
            return super().newton_direction(curvature, gradient, wanted)
        F, (n_outputs, K) = self.F[curvature.rows], self.shape
        hessian = np.empty((n_outputs, K, n_outputs, K))
        for output, unit in enumerate(np.eye(n_outputs)):
            response = curvature.apply(np.repeat(unit[:, None], len(F), axis=1))
            hessian[:, :, output] = (F.T * response[:, None]) @ F
        system = hessian.reshape(gradient.size, -1) + np.eye(gradient.size)
        return -np.linalg.solve(system, gradient.ravel()).reshape(self.shape)

    @cached_property
    def _gram(self) -> Array:
        gram = self.F @ self.F.T
        return gram.toarray() if sparse.issparse(gram) else gram

    def _through_rows(self, diagonal: Array, gradient: Array) -> Array:
        """−(I + FᵀDF)⁻¹g by Woodbury. A kernel's features are too ill-conditioned for CG."""
        active = np.flatnonzero(diagonal)
        system = self._gram[np.ix_(active, active)]
        # The relative term keeps repeated rows from making the system singular in rounding.
        system.flat[:: len(active) + 1] += 1e-14 * system.diagonal() + 1 / diagonal[active]
        pull = np.zeros(len(diagonal))
        pull[active] = np.linalg.solve(system, (self.F @ gradient)[active])
        return pull @ self.F - gradient

    def inherit(self, earlier: Design) -> None:
        assert isinstance(earlier, SharedRows)
        if earlier.shape == self.shape:
            self.leading_axes = earlier.leading_axes
        if earlier.shape == self.shape and earlier._axes_age < _AXES_LIFETIME:
            self._axes, self._axes_age = earlier._axes, earlier._axes_age + 1

    def _principal_axes(self) -> tuple[Array | None, Matrix]:
        """A basis in which the Hessian is nearly diagonal, and the squared features in it."""
        if sparse.issparse(self.F) or self.shape[1] > min(self.F.shape[0], _MAX_ROTATED_FEATURES):
            return None, self.F**2
        axes = np.linalg.eigh(self.F.T @ self.F)[1]
        return axes, (self.F @ axes) ** 2

    @cached_property
    def _single(self) -> Matrix:
        return self.F.astype(np.float32)

    def _hessian(self, curvature: Curvature) -> tuple[Callable, Callable]:
        if self._axes is None:
            self._axes, self._axes_age = self._principal_axes(), 0
        axes, squares = self._axes
        rows = slice(None) if curvature.rows is None else curvature.rows
        diagonal = 1.0 + curvature.diagonal @ squares[rows]
        # Single precision halves the work, and only the step's direction depends on it.
        F = (self._single if diagonal.max() < _MAX_SINGLE_CONDITION else self.F)[rows]
        apply = curvature.apply or partial(np.multiply, curvature.diagonal.astype(F.dtype))

        def hessian(weights: Array) -> Array:
            return apply(weights.astype(F.dtype) @ F.T).astype(F.dtype, copy=False) @ F

        def precondition(pull: Array) -> Array:
            return pull / diagonal if axes is None else (pull @ axes / diagonal) @ axes.T

        return hessian, precondition


class OwnRows(Design):
    """Each row belongs to one task, and rows are sorted by task: scores are a vector."""

    _cg_cost = 400

    def __init__(
        self,
        F: Matrix,
        task: Array,
        n_tasks: int,
        shared_variance: Array | float = 0.0,
        threads: int = 1,
    ) -> None:
        super().__init__(F, n_tasks, shared_variance, threads)
        self._task = task
        self._blocks = in_task_columns(F, task, n_tasks)

    def scores(self, weights: Array) -> Array:
        return self._blocks @ weights.ravel()

    def adjoint(self, multipliers: Array) -> Array:
        return (self._blocks.T @ multipliers).reshape(self.shape)

    def total(self, values: Array) -> Array:
        return np.bincount(self._task, values, self.shape[0])

    def spread(self, values: Array) -> Array:
        return values[self._task]

    def locate(self, entries: Array) -> tuple[Array, Array]:
        return self._task[entries], entries

    def _task_rows(self, diagonal: Array) -> list[tuple[Array, Array]]:
        starts = np.searchsorted(self._task, np.arange(self.shape[0] + 1)).tolist()
        return [(self.F[start:end], diagonal[start:end]) for start, end in pairwise(starts)]

    def newton_direction(self, curvature: Curvature, gradient: Array, wanted: Array) -> Array:
        (n_tasks, K), n_rows = self.shape, len(self._task)
        if sparse.issparse(self.F) or K > _MAX_DIRECT_FEATURES or 4 * n_rows > n_tasks * K:
            return super().newton_direction(curvature, gradient, wanted)
        return self._solve_by_rows(curvature.diagonal, gradient * wanted[:, None])

    @cached_property
    def _by_size(self) -> list[tuple[Array, Array]]:
        """Tasks with equally many rows, and those rows as tasks × size."""
        sizes = np.bincount(self._task, minlength=self.shape[0])
        starts = np.cumsum(sizes) - sizes
        groups = [np.flatnonzero(sizes == size) for size in np.unique(sizes[sizes > 0])]
        return [(tasks, starts[tasks, None] + np.arange(sizes[tasks[0]])) for tasks in groups]

    def _solve_by_rows(self, diagonal: Array, gradient: Array) -> Array:
        """For tasks with far fewer rows R than features: (I + RᵀR)⁻¹ = I − GᵀG, G as short as R."""
        K, factors = self.shape[1], []
        for tasks, rows in self._by_size:
            R = self.F[rows] * np.sqrt(diagonal[rows, None])
            R = np.linalg.qr(R).R if rows.shape[1] > K else R
            squares, axes = np.linalg.eigh(R @ R.mT)
            factors.append((tasks, (axes.mT / np.sqrt(1 + squares.clip(0))[..., None]) @ R))

        def explained(pull: Array) -> Array:
            part = np.zeros(self.shape)
            for tasks, G in factors:
                part[tasks] = (G.mT @ (G @ pull[tasks, :, None]))[..., 0]
            return part

        apart = gradient - explained(gradient)
        if not self.coupled:
            return -apart
        G = np.vstack([G.reshape(-1, K) for _, G in factors])
        mean = np.linalg.solve(np.eye(K) / self.shared_variance + G.T @ G, apart.sum(axis=0))
        return explained(np.broadcast_to(mean, self.shape)) - mean - apart

    def _hessian(self, curvature: Curvature) -> tuple[Callable, Callable]:
        diagonal = 1.0 + ((self._blocks**2).T @ curvature.diagonal).reshape(self.shape)
        rho = self.shared_variance
        gain = rho / (1 + rho * (1 - 1 / diagonal).sum(axis=0))

        def precondition(pull: Array) -> Array:
            """Exact for a diagonal Hessian, shared mean included."""
            apart = pull / diagonal
            return apart + gain * apart.sum(axis=0) / diagonal if self.coupled else apart

        return lambda weights: self.adjoint(curvature.diagonal * self.scores(weights)), precondition


def in_task_columns(F: Matrix, task: Array, n_tasks: int) -> sparse.csr_array:
    """Rows × (tasks · K): each row's features, moved to its own task's columns."""
    n_rows, K = F.shape
    if sparse.issparse(F):
        data, starts = F.data, F.indptr
        columns = F.indices + np.repeat(task * K, np.diff(starts))
    else:
        data, starts = F.ravel(), np.arange(n_rows + 1) * K
        columns = (task[:, None] * K + np.arange(K)).ravel()
    return sparse.csr_array((data, columns, starts), shape=(n_rows, n_tasks * K))

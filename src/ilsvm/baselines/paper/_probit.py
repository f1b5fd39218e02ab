"""The likelihood and the run of the Gibbs samplers, which differ only in their prior."""

from typing import Any, NamedTuple, Protocol, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.linalg import cholesky, solve_triangular
from scipy.special import ndtr, ndtri
from sklearn.base import ClassifierMixin

from .._tasks import TaskData, TaskModel, check_labels, require_count

INTERCEPT_VARIANCE = 4.0


class Block(NamedTuple):
    """Tasks that are known on the same rows, and so share a Gram matrix."""

    tasks: NDArray
    X: NDArray
    gram: NDArray
    signs: NDArray  # tasks × rows, ±1


class Chain(Protocol):
    """A prior over the task weights, and the state of its sampler."""

    weights: NDArray  # tasks × inputs

    def step(self, blocks: list[Block], crosses: NDArray) -> None:
        """One sweep, given Xᵀz per task for a regression z = Xw + N(0, 1)."""


class GibbsClassifier(ClassifierMixin, TaskModel):
    """P(y = 1) = Φ(wᵀx + b) per task. Predicts with the mean of the chain's second half."""

    fit_intercept: bool
    n_sweeps: int
    random_state: Any

    def _start_chain(self, X: NDArray, n_tasks: int, rng: np.random.Generator) -> Chain:
        raise NotImplementedError

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None) -> Self:
        """Fit to 0/1 labels, with NaN for unknown."""
        require_count(self, "n_sweeps")
        data = self._read_training(X, y, task)
        check_labels(data.targets)
        self.classes_ = np.array([0, 1])
        # Rows of mean square norm 1 give the hyperpriors the same meaning on any data.
        centre = data.X.mean(axis=0) * bool(self.fit_intercept)
        scale = np.sqrt(np.mean(np.sum((data.X - centre) ** 2, axis=1))) or 1.0
        inputs = (data.X - centre) / scale
        blocks = _blocks(data, inputs)
        rng = np.random.default_rng(self.random_state)
        chain = self._start_chain(inputs, data.n_tasks, rng)
        intercepts = np.zeros(data.n_tasks)
        total = np.zeros((data.n_tasks, len(centre) + 1))
        burn_in = self.n_sweeps // 2
        for index in range(self.n_sweeps):
            sweep(chain, blocks, intercepts if self.fit_intercept else None, rng)
            if index >= burn_in:
                total += np.c_[chain.weights, intercepts]
        total /= self.n_sweeps - burn_in
        self.coef_ = total[:, :-1] / scale
        self.intercept_ = total[:, -1] - self.coef_ @ centre
        return self

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """The posterior mean of wᵀx + b."""
        return self._scores(X, task)

    def predict(self, X: Any, task: ArrayLike | None = None) -> NDArray:
        """0 or 1 per row, or rows × tasks if fitted on a matrix."""
        return (self._scores(X, task) > 0).astype(int)


def _blocks(data: TaskData, inputs: NDArray) -> list[Block]:
    parts = list(data.by_task())
    groups: dict[bytes, list[int]] = {}
    for m, (rows, _) in enumerate(parts):
        groups.setdefault(rows.tobytes(), []).append(m)
    blocks = []
    for tasks in groups.values():
        X = inputs[parts[tasks[0]][0]]
        signs = np.array([2 * parts[m][1] - 1 for m in tasks])
        blocks.append(Block(np.array(tasks), X, X.T @ X, signs))
    return blocks


def sweep(
    chain: Chain, blocks: list[Block], intercepts: NDArray | None, rng: np.random.Generator
) -> None:
    """Draw the probit's latent responses, then the intercepts (in place), then the rest."""
    crosses = np.empty_like(chain.weights)
    for tasks, X, _, signs in blocks:
        fitted = chain.weights[tasks] @ X.T
        mean = fitted if intercepts is None else fitted + intercepts[tasks, None]
        # A normal draw on the label's side of zero, by inverting its distribution function.
        mass = ndtr(signs * mean) * rng.random(mean.shape)
        latent = mean - signs * ndtri(np.maximum(mass, 1e-300))
        if intercepts is not None:
            precision = len(X) + 1 / INTERCEPT_VARIANCE
            noise = rng.standard_normal(len(tasks)) * np.sqrt(precision)
            intercepts[tasks] = ((latent - fitted).sum(axis=1) + noise) / precision
            latent -= intercepts[tasks, None]
        crosses[tasks] = latent @ X
    chain.step(blocks, crosses)


def draw_gaussian(precision: NDArray, linear: NDArray, rng: np.random.Generator) -> NDArray:
    """Draw from N(precision⁻¹ · linear, precision⁻¹), for each column of `linear`."""
    root = cholesky(precision, lower=True, check_finite=False)
    half = solve_triangular(root, linear, lower=True, check_finite=False)
    half += rng.standard_normal(half.shape)
    return solve_triangular(root, half, lower=True, trans="T", check_finite=False)


def draw_variance(values: NDArray, rng: np.random.Generator) -> float:
    """The variance of zero-mean Gaussian `values`, under an inverse-gamma(2, 1) prior."""
    return (1 + np.sum(values**2) / 2) / rng.gamma(2 + values.size / 2)


def draw_log_beta(a: NDArray, b: NDArray, rng: np.random.Generator) -> tuple[NDArray, NDArray]:
    """log p and log(1 − p) for p ~ Beta(a, b); tiny shapes would underflow p itself."""
    first, second = (
        np.log(rng.gamma(shape + 1)) - rng.standard_exponential(shape.shape) / shape
        for shape in (a, b)
    )
    total = np.logaddexp(first, second)
    return first - total, second - total

"""The prior variances of tasks with their own rows, chosen by the marginal likelihood.

The model is  y = (b + b_t) + (w + w_t)ᵀx + noise,  with Gaussian priors on the shared slopes w, the
task intercepts b_t and the task slopes w_t. Each variance is a multiple of the noise variance.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.optimize import minimize

from ilsvm._util.arrays import Array
from ilsvm.core.inputs import ScaledInputs

# For the shared slopes, the task intercepts and the task slopes. A weak log-normal prior around
# the first values keeps a variance that the data cannot see away from zero.
_USUAL = np.log([1.0, 0.1, 0.03])
_PRIOR_WIDTH = 3.0
_HIGHEST = np.log([6e3, 1e9, 60.0])  # noiseless targets would have no end
_FLAT = 100.0  # the shared intercept's prior is this much wider than a task's and the noise

_MAX_WORK = 5e8  # rows × columns², for one value of the likelihood
_LEAST_ROWS, _LEAST_OF_TASK = 800, 20


@dataclass(frozen=True)
class TaskVariances:
    shared_slopes: float
    task_intercepts: float
    task_slopes: float
    noise: float
    deviance: float  # −2 log marginal likelihood, less a constant

    @property
    def shared_intercept(self) -> float:
        return _FLAT * (1 + self.task_intercepts)


class TaskEvidence:
    """The marginal likelihood for any targets on these rows. `weights` count as repeats.

    `unit` multiplies the inputs. A large problem is judged on a sample of its `rows`.
    """

    def __init__(
        self,
        inputs: ScaledInputs,
        unit: float,
        weights: Array,
        task: Array,
        shared: bool,
        intercept: bool,
    ) -> None:
        self._shared, self._intercept, self._unit = shared, intercept, unit
        groups = _sample(weights, task, max(_LEAST_ROWS, int(_MAX_WORK / inputs.shape[1] ** 2)))
        self.rows = np.concatenate(groups)
        self._weights, self._tasks = weights[self.rows], np.array([task[g[0]] for g in groups])
        self._starts = np.cumsum([len(group) for group in groups])[:-1]
        F = np.c_[unit * _dense_rows(inputs, self.rows), np.full(len(self.rows), float(intercept))]
        F *= np.sqrt(self._weights)[:, None]
        self._spectrum = np.linalg.eigvalsh(F[:, :-1].T @ F[:, :-1]).clip(0) / self._weights.sum()
        # In these bases the covariance that a task's slopes add is diagonal.
        self._bases, rotated = [], []
        for block in np.split(F, self._starts):
            basis, block = np.linalg.qr(block)
            turn = np.linalg.eigh(block[:, :-1] @ block[:, :-1].T)[1]
            self._bases.append(basis @ turn)
            rotated.append(turn.T @ block)
        self._F = np.vstack(rotated)
        self._group = np.repeat(np.arange(len(groups)), [len(block) for block in rotated])

    def fit(self, y: Array, precision: Array | None = None) -> TaskVariances:
        """`precision` divides each task's noise variance. The deviance leaves out its logarithm."""
        root = np.ones(len(self._tasks)) if precision is None else np.sqrt(precision[self._tasks])
        parts = np.split(np.sqrt(self._weights) * y[self.rows], self._starts)
        inside, outside = [], 1e-12 * self._weights.sum()
        for basis, part, factor in zip(self._bases, parts, root, strict=True):
            inside.append(basis.T @ part)
            outside += factor**2 * (np.sum((part - basis @ inside[-1]) ** 2) + 1e-13 * part @ part)
        table = root[self._group, None] * np.c_[self._F, np.concatenate(inside)]
        lengths, ones = np.sum(table[:, :-2] ** 2, axis=1), table[:, -2]
        table = table if self._shared else table[:, -1:]
        by_task = sparse.csr_array((ones, (self._group, np.arange(len(ones)))))
        count = float(self._weights.sum())

        def evaluate(logarithms: Array) -> TaskVariances:
            shared, intercepts, slopes = np.exp(np.minimum(logarithms, _HIGHEST)).tolist()
            # Integrate out the task slopes, the task intercepts, and last what the tasks share.
            shrink = 1 / (1 + slopes * lengths)
            shrunk = shrink[:, None] * table
            sums, growth = by_task @ shrunk, 1 + intercepts * (by_task @ (shrink * ones))
            gram = table.T @ shrunk - (sums.T * (intercepts / growth)) @ sums
            prior = np.r_[np.full(len(gram), shared)[2:], _FLAT * (1 + intercepts)][: len(gram) - 1]
            gram[np.diag_indices_from(gram)] += np.r_[1 / prior, outside]
            pivots = np.linalg.cholesky(gram).diagonal() ** 2
            volume = np.log(growth).sum() - np.log(shrink).sum() + np.log(prior * pivots[:-1]).sum()
            deviance = count * np.log(pivots[-1]) + volume
            return TaskVariances(shared, intercepts, slopes, pivots[-1] / count, deviance)

        def penalised(point: Array) -> float:
            return evaluate(point).deviance + np.sum(((point - _USUAL) / _PRIOR_WIDTH) ** 2)

        steps = np.arange(0.0, 24.0, 4.0)[:, None] * [0, 1, 0]  # tasks' levels may lie far apart
        start = min(_USUAL + steps, key=penalised)
        # The simplex method only compares values, so rounding does not move its answer.
        best = minimize(
            penalised,
            start,
            method="Nelder-Mead",
            options={
                "initial_simplex": start + np.vstack([np.zeros(3), 2 * np.eye(3)]),
                "xatol": 0.1,
                "fatol": 0.1,
            },
        )
        return evaluate(best.x)

    def doubts(self, variances: TaskVariances, counts: Array) -> Array:
        """What not knowing the weights adds to the variance of a new row, over the noise's.

        `counts` holds each task's rows. The result has a row for each task and one for a new task,
        and two columns: the intercept's part, and the slopes' for each unit of an input's ‖x‖².
        """
        sizes, size = np.unique(np.r_[counts, 0.0], return_inverse=True)
        level, own = variances.task_intercepts * self._intercept, variances.task_slopes
        # A task's intercept takes up to one row's worth from its slopes.
        rows = (sizes - level * sizes / (1 + level * sizes))[:, None]
        slopes = _learning_curve(own * self._spectrum, rows)[size]
        # To everything else, the doubt that is left about a task's slopes is more noise.
        noise = 1 + slopes.sum(axis=1)
        rows, sizes = rows[size] / noise[:, None], sizes[size] / noise
        unsure = 1 / (1 + level * sizes)
        intercepts = level * unsure
        if self._shared:
            # A task tells of the shared weights only what its own weights do not absorb.
            passed = 1 / (1 + own * self._spectrum * rows)
            told = np.sum(rows * passed + (sizes * unsure * (1 - unsure))[:, None] * passed, axis=0)
            common = variances.shared_slopes * self._spectrum
            slopes += _learning_curve(common, told[None]) * passed**2
            intercepts += (
                self._intercept * unsure**2 / (1 / variances.shared_intercept + sizes @ unsure)
            )
        length = max(self._spectrum.sum(), 1e-300) / self._unit**2
        return np.c_[intercepts, slopes.sum(axis=1) / length]


def _learning_curve(prior: Array, counts: Array) -> Array:
    """The posterior variance along each direction, for each count of random rows.

    To any one direction, the doubt that is left about the others is more noise.
    """
    total = np.zeros((len(counts), 1))
    for _ in range(30):
        left = prior / (1 + prior * counts / (1 + total))
        total = left.sum(axis=1, keepdims=True)
    return left


def _sample(weights: Array, task: Array, limit: int) -> list[Array]:
    """The rows of each task; or, if there are more than `limit`, some rows of some tasks."""
    rows = np.flatnonzero(weights)
    rows = rows[np.argsort(task[rows], kind="stable")]
    groups = np.split(rows, np.flatnonzero(np.diff(task[rows])) + 1)
    if len(rows) <= limit:
        return groups
    rng, share = np.random.default_rng(0), limit / len(rows)
    groups = [
        rng.permutation(groups[index])[: max(int(share * len(groups[index])), _LEAST_OF_TASK)]
        for index in rng.permutation(len(groups))
    ]
    return groups[: np.searchsorted(np.cumsum([len(group) for group in groups]), limit) + 1]


def _dense_rows(inputs: ScaledInputs, rows: Array) -> Array:
    """These rows, or narrower ones with the same inner products."""
    part = inputs.stored[rows]
    if inputs.shape[1] <= len(rows):
        return (part.toarray() if inputs.is_sparse else part) - inputs.shift
    gram, along = part @ part.T, part @ inputs.shift
    gram = gram.toarray() if inputs.is_sparse else gram
    values, axes = np.linalg.eigh(gram - along - along[:, None] + inputs.shift @ inputs.shift)
    return axes * np.sqrt(values.clip(0))

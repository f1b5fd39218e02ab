"""The posterior mean of the scores, and its exact solve."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy.linalg import cho_solve, cholesky, lapack

from ilsvm._util.arrays import Array, Matrix

from .covariance import Kernel, squared_norms
from .rows import Rows, by_task

_CHUNK_NUMBERS = 2_000_000
_BAND_ROWS = 256


@dataclass(frozen=True)
class Expansion:
    """score(x, t) = Σ k_shared(x, centre) · coef + Σ over task t's centres of k_own · own_coef.

    The first len(coef) centres serve the shared part, and the last len(own_coef) the tasks.
    """

    kernel: Kernel
    centres: Matrix
    coef: Array
    own_task: Array | None = None
    own_coef: Array | None = None

    def scores(self, X: Matrix, task: Array | None, expand: Callable | None = None) -> Array:
        """`expand` takes X and the centres to the kernel's inputs, a few rows at a time."""
        expand = expand or (lambda rows: rows)
        centres, scores = expand(self.centres), np.empty((X.shape[0], self.coef.shape[1]))
        shared = centres[: len(self.coef)]
        for part in chunks(np.arange(X.shape[0]), len(self.coef)):
            scores[part] = self.kernel.between(expand(X[part]), shared) @ self.coef
        if self.own_task is None or self.own_coef is None or task is None:
            return scores
        places, centres = by_task(self.own_task), centres[-len(self.own_task) :]
        for name, members in by_task(task).items():
            for part in chunks(members, len(places[name])) if name in places else ():
                own = places[name]
                within = self.kernel.between(expand(X[part]), centres[own], shared=False, same=True)
                scores[part] += within @ self.own_coef[own]
        return scores

    def times(self, gain: float) -> "Expansion":
        own = None if self.own_coef is None else gain * self.own_coef
        return replace(self, coef=gain * self.coef, own_coef=own)


@dataclass(frozen=True)
class Solution:
    expansion: Expansion
    residuals: Array  # target − score, rows × outputs
    slack: Array  # 1 − leverage

    @classmethod
    def completed(
        cls,
        expansion: Expansion,
        rows: Rows,
        X: Matrix,
        scored: Array,
        residuals: Array,
        slack: Array,
    ) -> "Solution":
        """Adds the scores of the `scored` rows' unknown targets, which need no leaving out."""
        unknown = (rows.weights == 0) & rows.weights.any(axis=0)
        if len(members := np.flatnonzero(scored & unknown.any(axis=1))):
            scores = expansion.scores(X[members], None if rows.task is None else rows.task[members])
            found = rows.Y[members] - scores
            residuals[members] = np.where(unknown[members], found, residuals[members])
        return cls(expansion, residuals, slack)

    def leave_one_out(self, rows: Rows, group: Array, Y: Array) -> Array:
        """The score of each observation, of targets Y in merged row `group`, had it been absent.

        Copies leave together. A true repeat takes one unit of its row's weight with it.
        """
        mean, residuals, slack = rows.Y[group], self.residuals[group], self.slack[group]
        if rows.copies:
            return mean - residuals / slack
        share = 1 / np.maximum(rows.weights[group], 1.0)
        return Y - (Y - mean + residuals) / (1 - share + share * slack)


def chunks(members: Array, width: int) -> list[Array]:
    step = max(_CHUNK_NUMBERS // width, 1)
    return [members[start : start + step] for start in range(0, len(members), step)]


def lower_covariance(kernel: Kernel, X: Matrix, task: Array | None) -> Array:
    """The rows' covariance. Only its lower triangle may be read."""
    count = X.shape[0]
    K, step = np.zeros((count, count), order="F"), _BAND_ROWS
    for start in range(0, count, step):
        top, rest = slice(start, start + step), slice(start, None)
        same = False if task is None else task[top, None] == task[rest]
        K[rest, top] = kernel.between(X[top], X[rest], same=same).T
    return K


def solve_exactly(kernel: Kernel, rows: Rows, X: Matrix) -> Solution:
    K = lower_covariance(kernel, X, rows.task)
    coef, precision = np.zeros(rows.Y.shape), np.zeros(rows.Y.shape)
    patterns = list(rows.patterns())
    for known, outputs in patterns:
        A = K if len(patterns) == 1 and len(known) == len(K) else K.T[np.ix_(known, known)].T
        A[np.diag_indices(len(A))] += 1 / rows.weights[known, outputs[0]]
        factor = cholesky(A, lower=True, overwrite_a=True, check_finite=False)
        entries = np.ix_(known, outputs)
        coef[entries] = cho_solve((factor, True), rows.Y[entries], check_finite=False)
        inverse = lapack.dtrtri(factor, lower=True, overwrite_c=True)[0]
        precision[entries] = squared_norms(inverse.T)[:, None]
    expansion = Expansion(kernel, X, coef, rows.task, None if rows.task is None else coef)
    known = rows.weights > 0
    noise = 1 / np.where(known, rows.weights, 1.0)
    residuals, slack = noise * coef, np.where(known, noise * precision, 1.0)
    return Solution.completed(expansion, rows, X, np.ones(len(K), dtype=bool), residuals, slack)

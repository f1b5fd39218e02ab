"""How unsure a prediction is: the noise, the shared function, and the row's own task.

The last two are each conditioned on a bounded number of rows, and added. That is the exact
posterior variance for few rows without tasks. Elsewhere held-out errors set its scale.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky, solve_triangular

from ilsvm._util.arrays import Array, Matrix

from .covariance import Kernel, squared_norms
from .posterior import chunks
from .rows import Rows, by_task, spaced

_SHARED_ROWS, _TASK_ROWS = 800, 100


@dataclass(frozen=True)
class Spread:
    kernel: Kernel
    X: Matrix  # the rows conditioned on, as scaled
    noise: Array
    shared: Array  # the positions in X that serve the shared function
    task: Array | None

    @classmethod
    def fit(cls, kernel: Kernel, rows: Rows, X: Matrix, asked: Array) -> tuple["Spread", Array]:
        """Also returns the variances of the rows `asked`, each with itself left out."""
        tasks = [] if rows.task is None else by_task(rows.task).values()
        own = [members[spaced(len(members), _TASK_ROWS)] for members in tasks]
        kept = np.unique(np.concatenate([spaced(len(rows.Y), _SHARED_ROWS), *own]))
        noise = 1 / np.maximum(rows.weights[kept].max(axis=1), 1e-12)
        task = None if rows.task is None else rows.task[kept]
        spread = cls(kernel, X[kept], noise, spaced(len(kept), _SHARED_ROWS), task)
        asked, repeats = np.unique(asked, return_inverse=True)
        # A true repeat takes only a part of its row with it.
        alone = rows.copies | (rows.weights[asked].max(axis=1) <= 1)
        places = np.where(np.isin(asked, kept) & alone, np.searchsorted(kept, asked), -1)
        task = None if rows.task is None else rows.task[asked]
        return spread, spread.variance(X[asked], task, places)[repeats]

    def variance(self, X: Matrix, task: Array | None, places: Array | None = None) -> Array:
        """In units of the noise. `places` are rows' positions in `self.X`, to leave out, or −1."""
        places = np.full(X.shape[0], -1) if places is None else places
        total = 1 + self._conditional(X, self.shared, places, own=False)
        if task is not None and self.task is not None:
            known, nothing = by_task(self.task), np.zeros(0, dtype=int)
            for name, members in by_task(task).items():
                given = known.get(name, nothing)
                total[members] += self._conditional(X[members], given, places[members], own=True)
        return total

    def _conditional(self, X: Matrix, given: Array, places: Array, own: bool) -> Array:
        parts = {"shared": not own, "same": own}
        variance = self.kernel.diagonal(X, **parts)
        if not len(given):
            return variance
        centres, noise = self.X[given], self.noise
        if self.task is not None and not own:  # to the shared function, a task's part is noise
            noise = noise + self.kernel.diagonal(self.X, shared=False, same=True)
        A = self.kernel.between(centres, centres, **parts) + np.diag(noise[given])
        factor = cholesky(A, lower=True, check_finite=False)
        for part in chunks(np.arange(X.shape[0]), len(given)):
            cross = self.kernel.between(X[part], centres, **parts)
            explained = solve_triangular(factor, cross.T, lower=True, check_finite=False)
            variance[part] -= squared_norms(explained.T)
        variance = np.maximum(variance, 0.0)
        # Leaving out an observation takes its precision away.
        inside = np.isin(places, given)
        variance[inside] /= np.maximum(1 - variance[inside] / noise[places[inside]], 1e-9)
        return variance

"""The searches on blocks of rows, which set everything but the last solves."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

from .blocks import make_blocks
from .covariance import Kernel
from .evidence import Evidence, Geometry
from .noise import sparse_noise_level
from .rows import Rows, spaced
from .scaling import DENSE_SCALINGS, SPARSE_SCALINGS, Scaling
from .selection import Fit, Search, descend, first_kernel, select_inputs

# Rows for the scaling and the kernels' scales, for Z, and for the inputs' statistics.
_SCALE_ROWS, _SELECTION_ROWS, STATISTIC_ROWS = 1200, 2000, 5000
_SCALE_STEPS, _RESUMED_STEPS, _TRIAL_STEPS, _SELECTION_STEPS = 7, 5, 10, 20
_TRUST_BOUNDS = (0.05, 0.95)
_UNIT_HEAD_START = 1.05  # on words, rows of length 1 classify better at the same squared error

# Like `map`, and perhaps in parallel.
SpreadOut = Callable[[Callable, Iterable], Iterable]


@dataclass(frozen=True)
class Learner:
    rows: Rows
    alpha: float
    seed: int

    def choose_scaling(self, terms: Array, spread_out: SpreadOut) -> tuple[Scaling, Fit]:
        """The scaling that does best under equal weights, and that fit."""
        X = self.rows.X[spaced(len(self.rows.Y), STATISTIC_ROWS)]

        def attempt(name: str) -> tuple[Scaling, Fit]:
            scaling = Scaling.fit(name, X)
            search = self._search(self.rows, scaling, _SCALE_ROWS, _SCALE_STEPS)
            return scaling, descend(search, first_kernel(X.shape[1], terms), move_psi=False)

        def held_out_error(pair: tuple[Scaling, Fit]) -> float:
            scaling, fit = pair
            error = sparse_noise_level(fit.kernel, self.rows, scaling(self.rows.X))[1]
            return error / _UNIT_HEAD_START if scaling.name == "unit" else error

        if sparse.issparse(X):
            return min(spread_out(attempt, SPARSE_SCALINGS), key=held_out_error)
        tried = list(spread_out(attempt, DENSE_SCALINGS))
        best = min(fit.value for _, fit in tried)
        return next(pair for pair in tried if pair[1].value <= best + 0.01)  # ties go by order

    def select(self, scaling: Scaling, equal: Kernel, truncation: int) -> tuple[Fit, float]:
        """Z, and the share of its departure from equal weights that is signal."""
        # Shrinking ψ and raising ℓ keeps the kernel and escapes the KL, so ℓ is held near its value
        # under equal weights. The gain from escaping grows with the inputs, and so does the hold.
        hold = np.log(equal.rates[0]), min(1.5, np.sqrt(8 / len(equal.psi)))

        def search(rows: Rows, budget: int, steps: int) -> Search:
            return replace(self._search(rows, scaling, budget, steps), rate_prior=hold)

        trust = 0.5
        halves = self.rows.halves()
        if all(half.weights.any() for half in halves):
            seen, unseen = (search(half, _SELECTION_ROWS // 2, _TRIAL_STEPS) for half in halves)
            trial = descend(seen, equal, move_psi=True).kernel
            trust = _trust(_gain(seen, equal, trial), _gain(unseen, equal, trial))
        everything = search(self.rows, _SELECTION_ROWS, _SELECTION_STEPS)
        return select_inputs(everything, equal, truncation), trust

    def polish(self, kernel: Kernel, inputs: Matrix, fresh: bool) -> Kernel:
        """The kernel with its scales fitted to these inputs. A `fresh` one has not seen them."""
        steps = _SCALE_STEPS if fresh else _RESUMED_STEPS
        search = self._search(replace(self.rows, X=inputs), lambda X: X, _SCALE_ROWS, steps)
        # The leave-one-out error counts a merged row once, and knows nothing of new tasks.
        if self.rows.task is None and self.rows.copies:
            return descend(replace(search, leave_one_out=True), kernel, move_psi=False).kernel
        return descend(search, kernel, move_psi=False).kernel if fresh else kernel

    def _search(self, rows: Rows, scale: Callable, budget: int, steps: int) -> Search:
        blocks = make_blocks(rows, scale, budget, self.seed)
        # The outputs of a row are not independent, so together they count as fewer.
        outputs = np.mean([block.Y.shape[1] for block in blocks])
        return Search(blocks, float(outputs**-0.5), self.alpha, steps)


def _gain(search: Search, before: Kernel, after: Kernel) -> float:
    """The evidence won for each target."""
    old, new = (
        Evidence(kernel, [Geometry(block, kernel.psi) for block in search.blocks]).value
        for kernel in (before, after)
    )
    return (old - new) / sum(block.Y.size for block in search.blocks)


def _trust(seen: float, unseen: float) -> float:
    """Signal over signal and noise, from a fit's gains on the half it saw and on the other.

    As in Akaike's argument, these are signal + noise and signal − noise. All rows halve the noise.
    """
    signal, noise = max(seen + unseen, 0.0) / 2, max(seen - unseen, 0.0) / 2
    return float(np.clip(signal / max(signal + noise / 2, 1e-12), *_TRUST_BOUNDS))

"""A true SVM in a learned kernel, through the duals. Three folds give its held-out scores."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

from .covariance import Kernel
from .landmarks import Bases
from .posterior import Expansion
from .rows import Rows, by_task

# The SVM weights of one output, from features, the observations they belong to, and the output.
Svm = Callable[[Matrix, Array, int], Array]

# With about one feature for each row, OSQP's dense finish costs far more than the screen alone.
SOLVER: dict[str, Any] = {"solver": "newton", "tol": 1e-3}

_FOLDS = 3
_MOST_FEATURE_NUMBERS = 100_000_000


def solve_svms(
    kernel: Kernel, rows: Rows, X: Matrix, count: int, group: Array, svm: Svm
) -> tuple[Expansion, Array]:
    """The expansion, and each observation's held-out scores. `group` names its merged row."""
    count = min(count, _MOST_FEATURE_NUMBERS // len(group))
    bases = Bases(kernel, X, rows.task, count, task_count=count if count >= len(rows.Y) else None)
    F = bases.shared.features(X)
    if bases.own and rows.task is not None:
        own = [bases.own[name].features(X[part]) for name, part in by_task(rows.task).items()]
        F = sparse.hstack([sparse.csr_array(F), sparse.block_diag(own)], format="csr")
    F, fold = F[group], group % _FOLDS
    weights = np.zeros((F.shape[1], rows.Y.shape[1]))
    held_out = np.zeros((len(group), rows.Y.shape[1]))
    for output in np.flatnonzero(rows.weights.any(axis=0)).tolist():
        weights[:, output] = svm(F, np.arange(len(group)), output)
        for number in range(_FOLDS):
            train, held = np.flatnonzero(fold != number), np.flatnonzero(fold == number)
            if len(train):
                held_out[held, output] = F[held] @ svm(F[train], train, output)
    sizes = [len(basis.landmarks) for basis in (bases.shared, *bases.own.values())]
    shared, *own_weights = np.split(weights, np.cumsum(sizes)[:-1])
    return bases.expansion(shared, own_weights), held_out

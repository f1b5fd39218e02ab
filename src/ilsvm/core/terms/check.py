"""Compare a term's pull with finite differences of its value."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_array, check_consistent_length

from ilsvm._util.arrays import Array

from .base import Evaluation, Term
from .bound import BoundTerm
from .data import TrainingData

_WIDTHS = (3, 1, 4)  # one state passes through them all, as it does in a fit
_DIRECTIONS = 8
_STEP = 1e-5
_MOST_REFITS = 500


def check_gradient(
    term: Term,
    X: Any,
    y: ArrayLike | None = None,
    *,
    task: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    row_data: ArrayLike | None = None,
    projection: bool = False,
    tol: float = 1e-4,
    random_state: int | None = 0,
) -> float:
    """Raise a `ValueError` unless the term's pull is minus the gradient of its value.

    It tries random ψ of several widths. A term that keeps a state is first evaluated over and over,
    until its value has settled. A few dozen rows are enough.

    Parameters
    ----------
    term : Term
        It is copied, and left as it was.
    X : dense or sparse matrix of shape (n_rows, n_features)
    y, task, sample_weight, row_data : arrays, optional
        In the form that `TrainingData` describes. By default no target is known.
    projection : bool, default=False
        Check the term as MT-iLSVM would use it, not as iLSVM would.
    tol : float, default=1e-4
        The largest relative error that passes.
    random_state : int or None, default=0

    Returns
    -------
    float
        The largest relative error found.
    """
    if not isinstance(term, Term):
        raise TypeError(f"term must be an ilsvm.core.Term instance, got {term!r}.")
    X = check_array(X, accept_sparse="csr", dtype=float)
    check_consistent_length(X, y, task, sample_weight, row_data)
    n_rows, scaler = X.shape[0], StandardScaler(with_mean=False).fit(X)
    targets = np.full(n_rows, np.nan) if y is None else np.asarray(y, dtype=float)
    data = TrainingData(
        X=sparse.csr_array(X) if sparse.issparse(X) else X,
        y=targets.reshape(n_rows, -1) if projection else targets,
        task=None if task is None else np.asarray(task),
        sample_weight=np.ones(n_rows)
        if sample_weight is None
        else np.asarray(sample_weight, float),
        centre=scaler.mean_,
        scale=scaler.scale_,
        projection=projection,
        unit=0.5 * n_rows * X.shape[1],
        row_data=None if row_data is None else np.asarray(row_data),
    )
    height = X.shape[int(projection)]
    bound, rng = BoundTerm(term, data, np.arange(height)), np.random.default_rng(random_state)
    settled, worst = None, 0.0
    for width in _WIDTHS:
        psi = rng.uniform(0.1, 0.9, (height, width))
        settled = _settled(bound, psi, settled)
        steps = _STEP * rng.standard_normal((_DIRECTIONS, *psi.shape))
        ahead, behind = (
            np.array([bound.evaluate(psi + sign * step, settled).value for step in steps])
            for sign in (1, -1)
        )
        measured, claimed = (behind - ahead) / 2, np.tensordot(steps, settled.pull)
        rounding = 1e-14 * abs(settled.value)
        size = max(np.abs(measured).max(), np.abs(claimed).max(), 1e-300)
        worst = max(worst, float((np.abs(measured - claimed).max() - rounding) / size))
        if worst > tol:
            ratio = measured @ claimed / max(measured @ measured, 1e-300)
            raise ValueError(
                f"{type(term).__name__}'s pull is not minus the gradient of its value: the "
                f"relative error is {worst:.2g} at a ψ of shape {psi.shape}. The pull is about "
                f"{ratio:.3g} times what it should be."
            )
    return worst


def _settled(term: BoundTerm, psi: Array, previous: Evaluation | None) -> Evaluation:
    """The pull is a gradient only once whatever the term fits has converged."""
    current = term.evaluate(psi, previous)
    for _ in range(_MOST_REFITS):
        before, current = current, term.evaluate(psi, current)
        if np.abs(current.pull - before.pull).max() <= 1e-10 * np.abs(current.pull).max():
            break
    return current

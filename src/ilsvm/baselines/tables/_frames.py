"""A table in the one form that every library here can read."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.base import BaseEstimator
from sklearn.utils.validation import validate_data

_GAP = "\N{EMPTY SET}"


def read_table(estimator: BaseEstimator, X: Any, *, reset: bool) -> Any:
    """Floats and text categories, in columns named by position. A sparse matrix stays one."""
    validate_data(estimator, X, reset=reset, skip_check_array=True)
    if sparse.issparse(X):
        return sparse.csr_matrix(X, dtype=float)
    columns = pd.DataFrame(X).reset_index(drop=True).items()
    return pd.DataFrame({str(j): _column(column) for j, (_, column) in enumerate(columns)})


def _column(column: pd.Series) -> pd.Series:
    if pd.api.types.is_datetime64_any_dtype(column):
        return (column - pd.Timestamp(0, tz=column.dt.tz)) / pd.Timedelta(days=1)
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    # Only the levels become text. The whole column would spell 1 as "1.0" if it had a gap.
    codes, levels = column.factorize()
    return pd.Series(np.array([*map(str, levels), _GAP], dtype=object)[codes], dtype="category")


def categories(X: Any) -> list[str]:
    return [] if sparse.issparse(X) else list(X.select_dtypes("category"))


def log_exposure(exposure: ArrayLike | None, n_rows: int, loss: str) -> NDArray:
    """The offset of a count's log mean."""
    if exposure is None:
        return np.zeros(n_rows)
    if loss != "poisson":
        raise ValueError(f"An exposure needs loss='poisson'; got {loss!r}.")
    exposure = np.asarray(exposure, dtype=float)
    if exposure.shape != (n_rows,) or not (np.isfinite(exposure) & (exposure > 0)).all():
        raise ValueError("exposure must hold one positive number for each row.")
    return np.log(exposure)


def pick_loss(loss: str, names: dict[str, str]) -> str:
    """The library's name for `loss`."""
    if loss not in names:
        raise ValueError(f"loss must be {' or '.join(names)}; got {loss!r}.")
    return names[loss]

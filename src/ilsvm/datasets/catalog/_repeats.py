"""Rows that repeat one another, kept on one side of every split."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from .._dataset import Dataset
from .._errors import DataError


def group_repeated_rows(dataset: Dataset) -> Dataset:
    """Make one group of all rows with the same inputs, whatever their tasks and targets."""
    if dataset.group is not None:
        raise DataError("Give `group` or `group_repeats`, not both.")
    X = sparse.csr_array(dataset.X, copy=True)
    X.eliminate_zeros()
    X.sort_indices()
    values = np.where(np.isnan(X.data), np.nan, X.data)  # NaN has many bit patterns
    numbers: dict[tuple[bytes, bytes], int] = {}
    group = [
        numbers.setdefault((columns.tobytes(), row.tobytes()), len(numbers))
        for columns, row in zip(
            np.split(X.indices, X.indptr[1:-1]), np.split(values, X.indptr[1:-1]), strict=True
        )
    ]
    note = f"{len(group) - len(numbers)} row(s) repeat another's inputs, and stay on its side."
    return replace(dataset, group=np.array(group), notes=[*dataset.notes, note])

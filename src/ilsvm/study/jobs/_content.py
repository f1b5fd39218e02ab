"""A digest of the values that a study's methods meet, whatever code read and split them.

Recorded cubes hold it, so any change to what it covers cuts them off from later runs.
"""

import hashlib

import numpy as np

from ilsvm._util.arrays import Matrix
from ilsvm._util.digests import digest

from ..fitting import Data


def content_digest(data: Data, n_splits: int) -> str:
    dataset = data.dataset
    arrays = {"X": dataset.X, "y": data.y, "task": data.task, "group": data.group}
    arrays |= {"weight": dataset.weight, "exposure": dataset.exposure}
    for role in ("grouping_factors", "dates"):
        if names := getattr(dataset, role):
            arrays[role] = np.array([dataset.feature_names.index(name) for name in names])
    parts = [[data.splits[split], *data.folds[split]] for split in range(n_splits)]
    return digest(
        {name: _values(array) for name, array in arrays.items() if array is not None},
        [name in dataset.categories for name in dataset.feature_names],
        [[_bytes(rows.astype("<i8")) for part in split for rows in part] for split in parts],
    )


def _values(array: Matrix) -> list[object]:
    if not isinstance(array, np.ndarray):
        rows = array.tocsr().sorted_indices()
        places = [_bytes(index.astype("<i8")) for index in (rows.indices, rows.indptr)]
        return [rows.shape, *places, _values(rows.data)]
    # Machines may differ in the last bit of a logarithm, and in the bits of NaN.
    with np.errstate(over="ignore"):
        return [array.shape, _bytes(np.where(np.isnan(array), np.nan, array).astype("<f4"))]


def _bytes(array: np.ndarray) -> str:
    return hashlib.sha256(array.tobytes()).hexdigest()

"""Rows of numbers and codes, and keys that tell equal rows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix


@dataclass(frozen=True)
class Table:
    numbers: Matrix  # NaN is a gap
    codes: Array  # from 0 up; −1 is a level that the fit did not see

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, chosen: Array) -> "Table":
        return Table(self.numbers[chosen], self.codes[chosen])

    def with_category(self, codes: Array | None) -> "Table":
        return self if codes is None else Table(self.numbers, np.c_[self.codes, codes])

    def keys(self, seed: int) -> Array:
        """Sixty-four random bits for each row, equal for equal rows."""
        return hashes(self.numbers, seed) + hashes(self.codes + 1.0, seed + 1)


def hashes(X: Matrix, seed: int) -> Array:
    """The same whether X is dense or sparse."""
    salts = np.random.default_rng(seed).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1

    def mixed(values: Array, salt: Array) -> Array:
        # All gaps are alike, and so are 0 and −0.
        bits = np.where(np.isnan(values), np.inf, values + 0.0).view(np.uint64)
        for _ in range(2):
            bits = (bits ^ (bits >> 32)) * salt
        return bits ^ (bits >> 29)

    if sparse.issparse(X):
        sums = np.cumsum(np.r_[np.uint64(0), mixed(X.data, salts[X.indices])], dtype=np.uint64)
        return np.diff(sums[X.indptr])
    starts = range(0, len(X), 4096)
    return np.concatenate([mixed(X[start : start + 4096], salts).sum(axis=1) for start in starts])

"""Rows that nearly repeat, as from two exports of one table. Each would vouch for the other.

Two rows are twins if they are far closer than their other neighbours are. Chance makes some such
pairs, but then as many again lie at up to twice the distance. Real twins leave that shell empty.
"""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from ilsvm._util.arrays import Array
from ilsvm.tabular import Table, hashes

from . import defaults

_SAMPLE, _NEAREST, _DIRECTIONS = 600, 8, 6


def first_twins(table: Table, row: Array, Y: Array) -> Array | None:
    """For each distinct row, the first of its twins, or itself. None if twins are no problem.

    `row` gives the distinct row of each of Y's.
    """
    if len(table) < 4 * _NEAREST or not table.numbers.shape[1]:
        return None
    points = _sketch(table)
    tree, Y = KDTree(points, balanced_tree=False), np.nan_to_num(Y)
    means = np.column_stack([np.bincount(row, y) for y in Y.T]) / np.bincount(row)[:, None]
    means /= np.where(means.std(axis=0) > 0, means.std(axis=0), 1.0)

    def neighbours(own: Array) -> tuple[Array, Array]:
        """Each row's nearest, and their distances over the most that a twin's may be."""
        distances, found = tree.query(points[own], np.arange(2, _NEAREST + 2))
        reach = np.minimum(0.1 * distances[:, -1:], 2.5 * defaults.COPY_TOLERANCE)
        return found, (distances + 1e-100) / (reach + 1e-101)

    sample = np.arange(min(len(table), _SAMPLE))
    found, closeness = neighbours(sample)
    twins, shell = closeness < 1, np.sum((closeness >= 1) & (closeness < 2))
    squares = ((means[found] - means[sample, None]) ** 2).sum(axis=2)
    if twins.sum() < 2 * shell + 10 or squares[twins].mean() >= 0.1 * squares[:, -1].mean():
        return None
    found, closeness = neighbours(np.arange(len(table)))
    own, rank = np.nonzero(closeness < 1)
    links = sparse.coo_array((np.ones(len(own)), (own, found[own, rank])), shape=(len(table),) * 2)
    family = connected_components(links, directed=False)[1]
    return np.unique(family, return_index=True)[1][family]


def _sketch(table: Table) -> Array:
    """A few coordinates, in which a distance is about the typical difference of one input."""
    X = table.numbers
    some = X[:_SAMPLE].toarray() if sparse.issparse(X) and X.shape[1] < 20_000 else X[:_SAMPLE]
    spread = np.zeros(X.shape[1])
    if not sparse.issparse(some):
        middle = np.array([np.median(x) if len(x := c[~np.isnan(c)]) else 0.0 for c in some.T])
        spread = np.nan_to_num(np.abs(some - middle)).mean(axis=0)
    used = np.flatnonzero(spread)
    directions = np.random.default_rng(0).normal(size=(len(used), _DIRECTIONS))
    directions /= spread[used, None] * np.sqrt(max(len(used), 1) * _DIRECTIONS)
    parts = (X[start : start + _SAMPLE][:, used] for start in range(0, len(table), _SAMPLE))
    filled = (np.nan_to_num(p.toarray() if sparse.issparse(p) else p) for p in parts)
    # Rows of different categories are never twins.
    kind = np.unique(hashes(table.codes + 1.0, 0), return_inverse=True)[1]
    return np.c_[np.concatenate([part @ directions for part in filled]), 10.0 * kind]

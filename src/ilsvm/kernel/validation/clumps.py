"""Clumps of rows, such as one patient's visits: alike in their inputs, and in their targets too.

Among scattered rows in d dimensions, the distance to the k-th neighbour grows as k^(1/d). So its
logarithm takes a step of about log(2) / d each time that k doubles. For a row in a clump, one step
is far longer than those that follow it: the step out of the clump.
"""

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ilsvm._util.arrays import Array

from .. import defaults
from ..problem import Map

_SAMPLE, _LARGEST = 500, 256  # the rows that are looked at, and the most rows in a clump
_LARGE = 64  # a clump of more rows must stand out as clearly as a pair does
_LEAST_SHARE = 0.2  # of the rows. Up to a tenth of scattered rows take a long step by chance
_CHANCE = 3.0  # in deviations of a step
_MOST_ALIKE = 0.7  # squared differences of targets within clumps, over those between neighbours


def find_clumps(points: Array, Y: Array, map_: Map = map) -> Array | None:
    """Each row's clump, if many rows are in one. The rows are in random order."""
    doublings = int(np.log2(max(min(4 * _LARGEST, len(points) // 2), 1)))
    if doublings < 3:
        return None
    index = NearestNeighbors(n_neighbors=2**doublings + 1, algorithm="brute").fit(points)
    found = map_(index.kneighbors, np.array_split(points[:_SAMPLE], 2))
    distances, neighbours = map(np.concatenate, zip(*found, strict=True))
    ranks = 2 ** np.arange(doublings + 1)
    ladder = distances[:, ranks] + 1e-6 * distances[:, -1:] + 1e-300
    steps = np.diff(np.log(ladder))
    following = (steps[:, 1:-1] + steps[:, 2:]) / 2
    usual = np.maximum(following, np.median(following, axis=0)) + 1e-3
    # Chance evens out over more neighbours. But most tables have some shape at a large scale.
    certainty = np.where(ranks < _LARGE, np.sqrt(ranks), 1)[:-3]
    excess = (steps[:, :-2] / usual - 1) * certainty
    inside = np.flatnonzero(excess.max(axis=1) > _CHANCE)
    if len(inside) < _LEAST_SHARE * len(ladder):
        return None
    step = excess[inside].argmax(axis=1)
    mate = np.where(neighbours[inside, 1] == inside, neighbours[inside, 0], neighbours[inside, 1])
    outsider = neighbours[inside, 2 * ranks[step]]
    if not are_alike(Y[inside], Y[mate], Y[outsider]):
        return None
    reach = np.median(ladder[inside, step] * np.exp(steps[inside, step] / 4))  # a little way out
    clumps = _agglomerated(points, float(reach), 4 * int(np.quantile(ranks[step], 0.9)))
    return clumps if clumps.max() >= defaults.LEAST_GROUPS else None


def are_alike(Y: Array, mates: Array, outsiders: Array) -> bool:
    """Whether targets are clearly closer to their mates' than to those of rows just outside."""
    return bool(np.sum((Y - mates) ** 2) < _MOST_ALIKE * np.sum((Y - outsiders) ** 2))


def _agglomerated(points: Array, reach: float, most: int) -> Array:
    """Join each cluster to the nearest within `reach`, round after round, up to `most` rows."""
    cluster = np.arange(len(points))
    while (count := cluster.max() + 1) > 1:
        sizes = np.bincount(cluster)
        centres = np.column_stack([np.bincount(cluster, x) for x in points.T]) / sizes[:, None]
        distances, nearest = NearestNeighbors(n_neighbors=1).fit(centres).kneighbors()
        parent, order = np.arange(count), np.argsort(distances[:, 0], kind="stable")
        for one in order[distances[order, 0] < reach]:
            a, b = _root(parent, one), _root(parent, nearest[one, 0])
            if a != b and sizes[a] + sizes[b] <= most:
                parent[a], sizes[b] = b, sizes[a] + sizes[b]
        if (parent == np.arange(count)).all():
            break
        cluster = np.unique([_root(parent, c) for c in range(count)], return_inverse=True)[1][
            cluster
        ]
    return cluster


def _root(parent: Array, node: int) -> int:
    while parent[node] != node:
        node = parent[node]
    return node


def nearest_distances(points: Array, group: Array, asked: Array) -> tuple[Array, Array]:
    """From each of the `asked` points to the nearest mate in its group, and to any other point."""
    squares, found = (points**2).sum(axis=1), []
    for some in np.array_split(asked, len(asked) * len(points) // 2**23 + 1):
        between = squares - 2 * points[some] @ points.T + squares[some, None]
        between[np.arange(len(some)), some] = np.inf
        mates = group[some, None] == group
        found.append([between.min(axis=1, where=own, initial=np.inf) for own in (mates, ~mates)])
    to_mate, to_other = np.sqrt(np.maximum(np.concatenate(found, axis=1), 0))
    return to_mate, to_other

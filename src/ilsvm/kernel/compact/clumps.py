"""The clumps that a full model knows by their rows, which a compact one lacks."""

from dataclasses import replace

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from sklearn.neighbors import NearestNeighbors

from ilsvm._util.arrays import Array

from ..model import Model
from ..validation.gates import Far, NewLevel

TRIAL_ROWS = 2000  # on which the compact model is compared with the full one
_LINKS = 20  # from a row to its nearest mates
_LEAST_OVERLAP = 0.75  # a level that holds two equal clumps has 0.5


def known_clumps(full: Model) -> list[Array]:
    """For each of the first rows, those that the model takes for its clump, if it knows clumps."""
    for route in full.routes:
        if isinstance(gate := route.gate, Far):
            index = NearestNeighbors(radius=gate.reach).fit(gate.points.astype(float))
            return list(index.radius_neighbors(gate.points[:TRIAL_ROWS].astype(float))[1])
    return []


def clump_of_each(points: Array, reach: float) -> Array:
    """Rows are of one clump if a chain of mates joins them."""
    index = NearestNeighbors(n_neighbors=min(_LINKS, len(points) - 1))
    distances, others = index.fit(points.astype(float)).kneighbors()
    row, rank = np.nonzero(distances <= reach)
    links = sparse.coo_array((np.ones(len(row)), (row, others[row, rank])), (len(others),) * 2)
    return connected_components(links, directed=False)[1]


def routed_by_level(full: Model, clumps: list[Array], codes: Array) -> Model | None:
    """The model with a new level for a new clump, if some category's levels are nearly the clumps.

    In `codes`, the levels that a file withholds are −1.
    """
    for category, levels in enumerate(codes.T):
        sizes, overlaps = np.bincount(levels + 1)[levels + 1], []
        for row in np.flatnonzero(levels[: len(clumps)] >= 0):
            both = np.sum(levels[clumps[row]] == levels[row])
            overlaps.append(both / (sizes[row] + len(clumps[row]) - both))  # Jaccard's index
        if overlaps and np.median(overlaps) >= _LEAST_OVERLAP:
            gate = NewLevel(category, np.unique(levels[levels >= 0]))
            routes = (replace(r, gate=gate) if isinstance(r.gate, Far) else r for r in full.routes)
            return replace(full, routes=tuple(routes))
    return None

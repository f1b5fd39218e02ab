"""The clumps that a full model knows by their rows, which a compact one lacks."""

from dataclasses import replace

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ilsvm._util.arrays import Array

from ..model import Model
from ..validation.gates import Far, NewLevel

_SAMPLE = 2000
_LEAST_OVERLAP = 0.75  # a level that holds two equal clumps has 0.5


def known_clumps(full: Model) -> list[Array]:
    """For each of the first rows, those that the model takes for its clump, if it knows clumps."""
    for route in full.routes:
        if isinstance(gate := route.gate, Far):
            index = NearestNeighbors(radius=gate.reach).fit(gate.points.astype(float))
            return list(index.radius_neighbors(gate.points[:_SAMPLE].astype(float))[1])
    return []


def records_in_a_clump(full: Model, clumps: list[Array], copies: Array) -> int:
    """Only those count that may be one person's: of the user's group, or alike in every number."""
    places, group = full.problem.rows.places, np.arange(len(copies))
    if full.groups is not None:
        group[full.row] = full.groups
    reach, sizes = places[:_SAMPLE].var(axis=0).sum() / 4, []
    for row, clump in enumerate(clumps):
        alike = np.sum((places[clump] - places[row]) ** 2, axis=1) <= reach
        sizes.append(
            copies[clump[alike if full.groups is None else group[clump] == group[row]]].sum()
        )
    return int(np.median(sizes or [1]))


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

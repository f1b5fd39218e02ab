"""Local corrections. A row blends those of two hubs, each a sum over the centres near it."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..prior.covariance import Points, Prior
from ..prior.inputs import PriorRows
from ..problem import Map
from ..solvers.experts import expand

_OVERLAP = 3  # the patches that a centre is in, on average
_BATCH_ROWS = 2048


@dataclass(frozen=True)
class Patches:
    prior: Prior
    centres: PriorRows  # the first ones are the hubs
    members: Array  # hubs × their centres
    coef: Array  # hubs × their centres × outputs

    def scores(self, new: PriorRows, map_: Map = map) -> Array:
        scores, served = (
            np.zeros((len(new), self.coef.shape[2])),
            _served(self.prior, new, self._hubs),
        )

        def score(hub: int) -> Array:
            points = self.prior.embed(self.centres[self.members[hub]])
            return expand(self.prior, new[served[hub][0]], points, self.coef[hub])

        for (own, shares), found in zip(served.values(), map_(score, served), strict=True):
            scores[own] += shares[:, None] * found
        return scores

    @cached_property
    def _hubs(self) -> Points:
        return self.prior.embed(self.centres[: len(self.members)])


def fit_patches(
    prior: Prior,
    centres: PriorRows,
    size: int,
    asked: PriorRows,
    answers: Array,
    noise: float,
    map_: Map,
) -> Patches:
    """Ridge regression in each patch of `size` centres, which are in random order."""
    size = min(size, len(centres))
    hubs = prior.embed(centres[: min(max(_OVERLAP * len(centres) // size, 3), len(centres))])
    margins = prior.between(hubs, prior.embed(centres), linear=False)
    margins -= margins.max(axis=0)
    members = np.array([np.argpartition(-own, size - 1)[:size] for own in margins], np.int32)
    served = _served(prior, asked, hubs)
    coef = np.zeros((*members.shape, answers.shape[1]), np.float32)

    def fit(hub: int) -> None:
        (own, shares), points = served[hub], prior.embed(centres[members[hub]])
        scale = np.sqrt((shares + 0.1) / noise)[:, None]
        K = scale * prior.between(prior.embed(asked[own]), points)
        penalty = prior.between(points, points).astype(float)
        penalty[np.diag_indices(size)] *= 1 + 10 * defaults.JITTER
        coef[hub] = np.linalg.solve(penalty + K.T @ K, K.T @ (scale * answers[own]))

    list(map_(fit, served))
    return Patches(prior, centres, members, coef)


def _served(prior: Prior, rows: PriorRows, hubs: Points) -> dict[int, tuple[Array, Array]]:
    """Each hub's rows and its shares in them, which go by its lead over a row's third hub."""
    best, leads = np.empty((len(rows), 3), int), np.empty((len(rows), 3))
    for start in range(0, len(rows), _BATCH_ROWS):
        own = slice(start, start + _BATCH_ROWS)
        likeness = prior.between(prior.embed(rows[own]), hubs, linear=False)
        for rank in range(3):
            at = np.arange(len(likeness)), likeness.argmax(axis=1)
            best[own, rank], leads[own, rank], likeness[at] = at[1], likeness[at], -1.0
    leads = leads[:, :2] - leads[:, 2:] + [1e-9, 0]
    hub, shares = best[:, :2].ravel(), (leads / leads.sum(axis=1, keepdims=True)).ravel()
    order = np.flatnonzero(shares)[np.argsort(hub[shares > 0], kind="stable")]
    names, starts = np.unique(hub[order], return_index=True)
    parts = np.split(order, starts[1:])
    return {int(name): (own // 2, shares[own]) for name, own in zip(names, parts, strict=True)}

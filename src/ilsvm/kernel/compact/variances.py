"""The full model's posterior variances and surprises, imitated from the centres."""

from dataclasses import dataclass, replace

import numpy as np

from ilsvm._util.arrays import Array

from ..prior.covariance import Prior
from ..prior.inputs import PriorRows
from ..problem import Map, Regression
from ..solvers.nearest import Nearest
from .blur import Blur

_SAMPLE, _LEVELS = 1500, np.linspace(0.01, 0.99, 21)


@dataclass(frozen=True)
class CentreVariances:
    """The variance given the centres is mapped, quantile by quantile, to that given the rows."""

    nearest: Nearest
    given_centres: Array  # quantiles × outputs
    given_rows: Array
    new_levels: Array  # categories × outputs: what an unseen level adds beyond that
    surprises: Array  # the full model's, at each centre

    def __call__(self, new: PriorRows, map_: Map = map) -> tuple[Array, Array]:
        cover, closest = self.nearest.cover, np.zeros(len(new), int)
        for cell, (own, _) in cover.served(new, blend=False).items():
            for some in np.array_split(own, len(own) // 2048 + 1):
                points = cover.prior.embed(new[some])
                likeness = cover.prior.between(points, cover.points(cell), linear=False)
                closest[some] = cover.members[cover.span(cell)][likeness.argmax(axis=1)]
        variances = self.nearest(new, map_=map_)[0]
        for own, low, high in zip(
            variances.T, self.given_centres.T, self.given_rows.T, strict=True
        ):
            own[:] = np.interp(own, low, high) + np.maximum(own - low[-1], 0)
        return variances + (new.codes < 0) @ self.new_levels, self.surprises[closest]


def imitate_variances(
    full: Nearest,
    units: Array,
    repeated: Array,
    blur: Blur,
    prior: Prior,
    centres: Regression,
    map_: Map,
) -> CentreVariances:
    """`centres` are as the full model sees them. A training row is left out with its unit,
    unless it is `repeated`: a new record of it would find the others."""
    nearest = Nearest.of(prior, replace(centres, rows=blur.rows(centres.rows)), map_)
    rows, own = blur.without_rare(full.problem.rows[:_SAMPLE]), units[:_SAMPLE]
    wanted = full(rows, np.where(repeated[:_SAMPLE], -1, own), map_, units)[0]
    found = CentreVariances(
        nearest=nearest,
        given_centres=np.quantile(nearest(blur.rows(rows), map_=map_)[0], _LEVELS, axis=0),
        given_rows=np.quantile(wanted, _LEVELS, axis=0),
        new_levels=np.zeros((rows.codes.shape[1], wanted.shape[1])),
        surprises=full(centres.rows, map_=map_)[1].astype(np.float32),
    )
    added, some = found.new_levels.copy(), rows[:100]
    for c in range(len(added)):
        new = replace(some, codes=np.where(np.arange(len(added)) == c, -1, some.codes).astype("i4"))
        added[c] = np.mean(
            full(new, own[:100], map_, units)[0] - found(blur.rows(new), map_)[0], axis=0
        )
    return replace(found, new_levels=added.clip(0))

"""A member's scores, imitated by ridge regression in the member's own prior.

score(x) = h(x)ᵀw + Σ_c k(x, c) a_c + patch(x)

h holds the linear term, the levels' intercepts and the tasks' slopes, and c runs over centres. With
many rows each member takes only a few centres, and one member's patches make up for them all.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array

from .. import defaults
from ..model import FittedMember
from ..prior.covariance import Prior
from ..prior.inputs import PriorRows
from ..problem import Map
from ..solvers.experts import LocalExperts
from ..solvers.inducing import Basis, Effects, InducingPoints, Sums, level_variance
from .blur import Blur
from .patches import Patches, fit_patches

_BATCH_ROWS = 4096
_FEW_CENTRES = 64
_CELL_SHARE = 0.2  # a patch's centres, over the rows in a cell of the full model
_NOISE = 0.05  # of the member's own. Its answers have none, but the centres cannot follow them all


@dataclass(frozen=True)
class Expansion:
    overall: InducingPoints
    slopes: Array  # of the numbers, and then of the words
    local: Patches | None

    @property
    def prior(self) -> Prior:
        return self.overall.prior

    def with_prior(self, prior: Prior) -> "Expansion":
        local = self.local and replace(self.local, prior=prior)
        return Expansion(self.overall.with_prior(prior), self.slopes, local)

    def scores(self, new: PriorRows, map_: Map = map) -> Array:
        numbers, words = np.split(self.slopes, [new.places.shape[1]])
        found = self.overall.scores(new, map_) + self.prior.embed(new).lines @ numbers
        if new.words is not None:
            found += new.words @ words
        return found if self.local is None else found + self.local.scores(new, map_)


def imitate(
    members: Sequence[FittedMember], blur: Blur, centres: PriorRows, asked: PriorRows, map_: Map
) -> tuple[FittedMember, ...]:
    """The `centres` are in random order, and `asked` are as the full model sees them."""
    seen, found, left, slopes, cells = blur.rows(asked), {}, {}, {}, {}
    solutions: list[Any] = [member.solution for member in members]
    has_cells = any(isinstance(own, LocalExperts) and len(own.cover) > 1 for own in solutions)
    for member, full in zip(members, solutions, strict=True):
        # The extrapolations of one solution share its coefficients, and so its imitation.
        if (key := id(full.coef)) not in found:
            full = full.with_prior(replace(full.prior, extrapolation=None))
            answers, count = full.scores(asked, map_), len(centres)
            if isinstance(full, InducingPoints):
                count = max(len(full.rows) // (8 if has_cells else 3), _FEW_CENTRES)
            elif len(full.cover) > 1:
                count, cells[key] = _FEW_CENTRES, len(full.cover.members) // len(full.cover)
            found[key] = _overall(blur.prior(full.prior), centres[:count], seen, answers, map_)
            left[key] = answers - found[key].scores(seen, map_)
            weight = sum(
                m.weights for m, s in zip(members, solutions, strict=True) if s.coef is full.coef
            )
            high, low = (member.link.mean(answers + step, asked.codes) for step in (0.01, -0.01))
            slopes[key] = weight * (high - low)
    if cells:
        host = max(cells, key=lambda key: slopes[key].mean())
        size = max(int(max(cells.values()) * _CELL_SHARE), 30)
        answers = np.sum([left[key] * _ratio(slopes[key], slopes[host]) for key in left], axis=0)
        prior = found[host].prior
        local = fit_patches(prior, centres, size, seen, answers, _noise(prior, seen), map_)
        found[host] = replace(found[host], local=local)
    return tuple(
        replace(member, solution=found[id(own.coef)].with_prior(blur.prior(own.prior)))
        for member, own in zip(members, solutions, strict=True)
    )


def _noise(prior: Prior, rows: PriorRows) -> float:
    """Separable classes have next to none, and single precision needs some."""
    least = 10 * defaults.JITTER * np.median(prior.diagonal(prior.embed(rows[:200])))
    return float(max(_NOISE * prior.noise, least))


def _ratio(slopes: Array, of_host: Array) -> Array:
    """What the host's score must move for each unit of a member's. Where its link is flat, less."""
    ratios = np.divide(slopes, of_host, out=np.zeros(slopes.shape), where=of_host > 0)
    return np.minimum(ratios, 2 * np.median(ratios, axis=0))


def _overall(
    prior: Prior, centres: PriorRows, asked: PriorRows, answers: Array, map_: Map
) -> Expansion:
    levels = asked.codes.max(axis=0, initial=-1) + 1
    known = np.flatnonzero(levels)
    variances = [level_variance(prior, asked, category) for category in known.tolist()]
    effects = Effects(known, levels[known], np.sqrt(variances))
    basis = Basis(prior, centres, effects, prior.noise / 1000)
    scale, of_words = _noise(prior, asked) ** -0.5, prior.word_slopes**0.5

    def sums(start: int) -> Sums:
        rows, Y = asked[start : start + _BATCH_ROWS], scale * answers[start : start + _BATCH_ROWS]
        points, H = prior.embed(rows), effects(prior, rows)
        P = np.float32(scale) * np.hstack([basis.features(points), points.lines])
        H = H if rows.words is None else sparse.hstack([H, of_words * rows.words])
        Ht = sparse.csr_array(scale * H.T)
        return Sums((P.T @ P).astype(float), P.T @ Y, Ht.astype(np.float32) @ P, Ht @ Ht.T, Ht @ Y)

    batches = map_(sums, range(0, len(asked), _BATCH_ROWS))
    weights = reduce(lambda total, own: Sums(*map(add, total, own)), batches).solve()
    widths = len(basis.rows), asked.places.shape[1], effects(prior, asked[:1]).shape[1]
    on_centres, on_numbers, on_levels, on_words = np.split(weights, np.cumsum(widths))
    overall = basis.solution(np.vstack([on_centres, on_levels]))
    return Expansion(overall, np.vstack([on_numbers, of_words * on_words]), None)

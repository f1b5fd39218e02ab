"""Blocks of neighbouring rows. Their widths are random, so the prior is fitted at every scale."""

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..prior.covariance import Prior
from ..prior.inputs import PriorRows
from ..problem import Map
from .objective import Block, Objective

_BATCH_ROWS = 2048


def draw_blocks(
    prior: Prior,
    objective: Objective,
    training: Array,
    count: int,
    rng: np.random.Generator,
    map_: Map = map,
) -> list[Block]:
    problem = objective.problem
    size, patterns = defaults.BLOCK_ROWS, problem.patterns
    pool = (
        training
        if len(training) <= defaults.POOL_ROWS
        else rng.choice(training, defaults.POOL_ROWS, False)
    )
    known = [problem.weights[pool, outputs[0]] > 0 for outputs in patterns]
    shares = np.array(
        [len(outputs) * rows.any() for outputs, rows in zip(patterns, known, strict=True)]
    )
    chosen = rng.choice(len(patterns), count, p=shares / shares.sum())
    if len(pool) <= size:
        return [objective.block(pool[known[pattern]], patterns[pattern]) for pattern in chosen]
    owns, rngs = [np.flatnonzero(rows) for rows in known], rng.spawn(count)
    centres = [rng.choice(owns[pattern]) for pattern, rng in zip(chosen, rngs, strict=True)]
    likenesses = _likenesses(prior, problem.rows[pool[centres]], problem.rows, pool, map_)
    return [
        objective.block(pool[_neighbours(owns[pattern], likeness, rng)], patterns[pattern])
        for pattern, likeness, rng in zip(chosen, likenesses, rngs, strict=True)
    ]


def _likenesses(prior: Prior, centres: PriorRows, rows: PriorRows, pool: Array, map_: Map) -> Array:
    """Centres × the pool's rows, in batches that stay in the processor's cache."""
    points = prior.embed(centres)

    def of_batch(batch: Array) -> Array:
        return prior.between(points, prior.embed(rows[batch]), linear=False)

    return np.hstack(list(map_(of_batch, np.array_split(pool, len(pool) // _BATCH_ROWS + 1))))


def _neighbours(own: Array, likeness: Array, rng: np.random.Generator) -> Array:
    """A sample of the nearest `width` rows, which is found faster as the nearest of a sample."""
    size = defaults.BLOCK_ROWS
    if len(own) <= size:
        return own
    width = size * (len(own) / size) ** rng.random() ** defaults.LOCALITY
    count = min(int(len(own) * size / width) + 1, len(own))
    start = np.clip(rng.integers(-count, len(own)), 0, len(own) - count)  # the ends too
    own = own[start : start + count]
    return own[np.argpartition(-likeness[own], size - 1)[:size]]

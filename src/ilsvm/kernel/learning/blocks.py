"""Blocks of neighbouring rows. Their widths are random, so the prior is fitted at every scale."""

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..prior.covariance import Prior
from ..problem import Map
from .objective import Block, Objective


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
    points = prior.embed(problem.rows[pool])

    def draw(job: tuple[int, np.random.Generator]) -> Block:
        own, rng = np.flatnonzero(known[job[0]]), job[1]
        if len(own) > size:
            centre = rng.choice(own, 1)
            # A sample of the nearest `width` rows is found faster as the nearest of a sample.
            width = size * (len(own) / size) ** rng.random() ** defaults.LOCALITY
            count = min(int(len(own) * size / width) + 1, len(own))
            start = np.clip(rng.integers(-count, len(own)), 0, len(own) - count)  # the ends too
            own = own[start : start + count]
            first, some = points.span(own[0], own[-1] + 1)
            likeness = prior.between(prior.embed(problem.rows[pool[centre]]), some, linear=False)
            own = own[np.argpartition(-likeness[0, own - first], size - 1)[:size]]
        return objective.block(pool[own], patterns[job[0]])

    return list(map_(draw, zip(chosen, rng.spawn(count), strict=True)))

"""The moves on Z's columns: add them while they pay on held-out rows, and delete the rest."""

from dataclasses import replace
from functools import partial

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..compiled import lapack
from ..prior.parameters import Parameters
from ..problem import factorised
from .descent import Optimiser
from .objective import Block, held_out_loss

_LEAST_TESTED, _MOST_TESTED, _TESTS = 150, 2000, 32


def grow(
    optimiser: Optimiser,
    start: Parameters,
    free: tuple[str, ...],
    steps: int,
    most: int,
    loss_weight: float,
) -> Parameters:
    """Learn with two more columns at a time. With too few rows to test on, only drop idle ones."""
    count, rate = min(len(optimiser.training) // 10, _MOST_TESTED), defaults.LEARNING_RATE
    if count < _LEAST_TESTED:
        found = optimiser.descend(start, free, steps, 0.6 * rate, loss_weight)
        sizes = found.prior.sizes
        return found.columns(
            np.flatnonzero(sizes >= min(sizes.max() / 100, found.prior.noise / 10))
        )
    order = np.argsort(optimiser.units[optimiser.training], kind="stable")  # groups stay whole
    training, validation = map(np.sort, np.split(optimiser.training[order], [-count]))
    optimiser = replace(optimiser, training=training)
    more = optimiser.descend(_added(start, most, optimiser.rng), free, steps, rate, loss_weight)
    best, least, trial = more, np.inf, _Trial(optimiser, more, validation)
    while True:
        fewer, loss = _pruned(more, trial)
        if loss > least:
            return best
        if len(fewer.is_l1) < len(more.is_l1) or len(more.is_l1) == most:
            return fewer
        best, least = fewer, loss
        # Later rounds are gentler, so as not to undo what has been learned.
        more = optimiser.descend(
            _added(best, most, optimiser.rng), free, steps // 2, 0.4 * rate, loss_weight
        )


def _pruned(parameters: Parameters, trial: "_Trial") -> tuple[Parameters, float]:
    """Without the smallest columns, for as long as that costs next to nothing; and its loss."""
    loss = trial(parameters)
    while len(parameters.is_l1) > 1:
        fewer = parameters.columns(np.sort(np.argsort(parameters.values["size"])[1:]))
        if (without := trial(fewer)) > loss * (1 + defaults.LEAST_GAIN):
            break
        parameters, loss = fewer, without
    return parameters, loss


def split(parameters: Parameters, rng: np.random.Generator) -> Parameters:
    """The first column as two, which lean towards different inputs."""
    more = parameters.columns(np.r_[0, np.arange(len(parameters.is_l1))])
    more.values["selection"][:2] += np.outer(
        [1, -1], rng.normal(size=more.values["selection"].shape[1])
    )
    more.values["size"][:2] -= np.log(2) / 2
    return more


def _added(parameters: Parameters, truncation: int, rng: np.random.Generator) -> Parameters:
    """The largest Matérn column and the largest L1 one, each with a new, mutated copy."""
    order, count = np.argsort(-parameters.values["size"]), len(parameters.is_l1)
    parents = order[np.unique(parameters.is_l1[order], return_index=True)[1]][: truncation - count]
    more = parameters.columns(np.r_[np.arange(count), parents])
    values = more.values
    values["size"][count:] -= 0.8
    values["size"][parents] -= 0.1
    values["selection"][count:] = (
        0.5 * values["selection"][count:] - 0.5 + rng.normal(size=values["selection"][count:].shape)
    )
    return more


class _Trial:
    """The loss on validation rows, each predicted from a block of rows near it."""

    def __init__(self, optimiser: Optimiser, parameters: Parameters, validation: Array) -> None:
        self._optimiser, problem, prior = optimiser, optimiser.objective.problem, parameters.prior
        pool, size = optimiser.training[: defaults.POOL_ROWS], 3 * defaults.BLOCK_ROWS // 2
        count = min(3 * len(pool) // size, _TESTS)
        centres = prior.embed(problem.rows[validation[:count]])
        near, asked = (
            prior.between(centres, prior.embed(problem.rows[r]), linear=False)
            for r in (pool, validation)
        )
        self._tests = []
        for number, (likeness, own) in enumerate(zip(near, asked, strict=True)):
            nearest = np.argpartition(-likeness, size)[: size + 1]
            tested = validation[own >= min(likeness[nearest[size]], own.max())]
            outputs = problem.patterns[number % len(problem.patterns)]
            block = partial(optimiser.objective.block, outputs=outputs)
            self._tests.append((block(pool[nearest[:size]]), block(tested)))

    def __call__(self, parameters: Parameters) -> float:
        prior, sharpness = parameters.prior, parameters.values["sharpness"]

        def loss(test: tuple[Block, Block]) -> float:
            known, tested = test
            points = prior.embed(known.rows)
            R, _ = factorised(lambda: prior.within(points), prior.noise, known.weights)
            scores = prior.between(prior.embed(tested.rows), points) @ lapack.solve(R, known.Y)
            return len(scores) * held_out_loss(tested.loss, scores, sharpness)[0]

        return sum(self._optimiser.map_(loss, self._tests))

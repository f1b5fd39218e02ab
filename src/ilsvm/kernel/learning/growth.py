"""The moves on Z's columns: add them while they pay on held-out rows, and delete the rest."""

from dataclasses import replace

import numpy as np

from ilsvm._util.arrays import Array

from .. import _lapack, defaults
from ..prior.parameters import Parameters
from ..problem import factorised
from .descent import Learner
from .objective import Block, held_out_loss

_LEAST_TESTED, _MOST_TESTED, _TESTS = 150, 2000, 32


def grow(
    learner: Learner, start: Parameters, free: tuple[str, ...], steps: int, most: int
) -> Parameters:
    """Learn with two more columns at a time. With too few rows to test on, only drop idle ones."""
    count, rate = min(len(learner.taught) // 10, _MOST_TESTED), defaults.LEARNING_RATE
    if count < _LEAST_TESTED:
        found = learner.descend(start, free, steps, 0.6 * rate, True)
        sizes = found.prior.sizes
        return found.columns(
            np.flatnonzero(sizes >= min(sizes.max() / 100, found.prior.noise / 10))
        )
    tested, learner = learner.taught[-count:], replace(learner, taught=learner.taught[:-count])
    more = learner.descend(_added(start, most, learner.rng), free, steps, rate, True)
    best, least, trial = more, np.inf, _Trial(learner, more, tested)
    while True:
        fewer, loss = _pruned(more, trial)
        if loss > least:
            return best
        if len(fewer.boxy) < len(more.boxy) or len(more.boxy) == most:
            return fewer
        best, least = fewer, loss
        # Later rounds are gentler, so as not to undo what has been learned.
        more = learner.descend(_added(best, most, learner.rng), free, steps // 2, 0.4 * rate, True)


def _pruned(parameters: Parameters, trial: "_Trial") -> tuple[Parameters, float]:
    """Without the smallest columns, for as long as that costs next to nothing; and its loss."""
    loss = trial(parameters)
    while len(parameters.boxy) > 1:
        fewer = parameters.columns(np.sort(np.argsort(parameters.values["size"])[1:]))
        if (without := trial(fewer)) > loss * (1 + defaults.LEAST_GAIN):
            break
        parameters, loss = fewer, without
    return parameters, loss


def split(parameters: Parameters, rng: np.random.Generator) -> Parameters:
    """The first column as two, which lean towards different inputs."""
    more = parameters.columns(np.r_[0, np.arange(len(parameters.boxy))])
    more.values["selection"][:2] += np.outer(
        [1, -1], rng.normal(size=more.values["selection"].shape[1])
    )
    more.values["size"][:2] -= np.log(2) / 2
    return more


def _added(parameters: Parameters, truncation: int, rng: np.random.Generator) -> Parameters:
    """The largest round column and the largest boxy one, each with a new, mutated copy."""
    order, count = np.argsort(-parameters.values["size"]), len(parameters.boxy)
    parents = order[np.unique(parameters.boxy[order], return_index=True)[1]][: truncation - count]
    more = parameters.columns(np.r_[np.arange(count), parents])
    values = more.values
    values["size"][count:] -= 0.8
    values["size"][parents] -= 0.1
    values["selection"][count:] = (
        0.5 * values["selection"][count:] - 0.5 + rng.normal(size=values["selection"][count:].shape)
    )
    return more


class _Trial:
    """The loss on rows that were not taught, each predicted from a block of rows near it."""

    def __init__(self, learner: Learner, parameters: Parameters, tested: Array) -> None:
        self._learner, problem, prior = learner, learner.lesson.problem, parameters.prior
        pool, size = learner.taught[: defaults.POOL_ROWS], 3 * defaults.BLOCK_ROWS // 2
        count = min(3 * len(pool) // size, _TESTS)
        centres = prior.embed(problem.rows[tested[:count]])
        near, asked = (
            prior.between(centres, prior.embed(problem.rows[r]), linear=False)
            for r in (pool, tested)
        )
        self._tests = []
        for number, (likeness, own) in enumerate(zip(near, asked, strict=True)):
            nearest = np.argpartition(-likeness, size)[: size + 1]
            outputs = problem.patterns[number % len(problem.patterns)]
            self._tests.append(
                (
                    Block(pool[nearest[:size]], outputs),
                    tested[own >= min(likeness[nearest[size]], own.max())],
                )
            )

    def __call__(self, parameters: Parameters) -> float:
        lesson, prior = self._learner.lesson, parameters.prior
        problem = lesson.problem

        def loss(test: tuple[Block, Array]) -> float:
            block, asked = test
            points, weights = (
                prior.embed(problem.rows[block.rows]),
                problem.weights[block.rows, block.outputs[0]],
            )
            R, _ = factorised(lambda: prior.within(points), prior.noise, weights)
            scores = prior.between(prior.embed(problem.rows[asked]), points) @ _lapack.solve(
                R, problem.Y[np.ix_(*block)]
            )
            return (
                len(asked)
                * held_out_loss(
                    lesson.loss, Block(asked, block.outputs), scores, parameters.values["sharpness"]
                )[0]
            )

        return sum(self._learner.each(loss, self._tests))

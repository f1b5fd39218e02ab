"""Adam on a few blocks at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import product

import numpy as np

from ilsvm._util.arrays import Array

from ..prior.parameters import Parameters, Values, Vector
from ..problem import Map
from .blocks import draw_blocks
from .objective import Block, Objective, evidence, slope

_REFRESH = 20  # steps between new draws of blocks, and new sticks
_BETA_1, _BETA_2 = 0.85, 0.98  # Adam's memories, which are short since the steps are few


@dataclass(frozen=True)
class Optimiser:
    objective: Objective
    training: Array  # the rows that it learns from
    units: Array  # for every row, a random rank that the rows of a group share
    alpha: float
    rng: np.random.Generator
    blocks: int  # in a step
    map_: Map = map
    progress: Callable[[], object] = int
    history: list[float] = field(default_factory=list)

    def scan(self, start: Parameters) -> Parameters:
        """The best of a few rates and noises. From too smooth a start, a fast curve stays noise."""
        blocks = self._draw(start, 1)
        trials = [
            start.changed(rate=start.values["rate"] + rate, noise=start.values["noise"] + noise)
            for rate, noise in product((0, 1.5, 3), (0.6, -0.8))
        ]
        values = self.map_(lambda trial: sum(evidence(trial.prior, b) for b in blocks), trials)
        return trials[np.argmin(list(values))]

    def descend(
        self,
        start: Parameters,
        free: tuple[str, ...],
        steps: int,
        rate: float,
        loss_weight: float = 0.0,
    ) -> Parameters:
        """The mean of the last third of the steps. `loss_weight` is the leave-one-out loss's."""
        # The objective is a mean over rows. Several outputs hold more evidence than one, though
        # less than independent ones would.
        outputs = sum(map(len, self.objective.problem.patterns))
        strength = 2 / (len(self.training) * np.sqrt(outputs))
        vector = Vector(start, free)
        flat, adam = vector.packed(start.values), _Adam()
        usual_loss, total, averaged = 0.0, 0 * flat, max(steps // 3, 1)
        for step in range(steps):
            now = vector.unpacked(flat)
            if step % _REFRESH == 0:
                blocks = self._draw(now, min(_REFRESH, steps - step))
                odds = now.buffet_odds(self.alpha)
            sharpness = now.values["sharpness"]
            work = partial(
                slope, now.prior, sharpness, loss_weight=loss_weight, usual_loss=usual_loss
            )
            found = list(self.map_(work, [blocks.pop() for _ in range(self.blocks)]))
            loss = sum(own.loss for own in found) / len(found)
            usual_loss = 0.9 * usual_loss + 0.1 * loss if usual_loss else loss
            summed = reduce(_added, (own.gradient for own in found))
            gradient = vector.packed(now.pullback(summed)) / len(found)
            gradient += strength * vector.penalty_slope(flat, odds)
            decay = min(1, 2.2 - 2 * step / steps)  # over the last 40% of the steps, to a fifth
            flat = flat - rate * decay * adam.direction(gradient)
            if step >= steps - averaged:
                total += flat
            self.history.append(sum(own.evidence for own in found) / len(found))
            self.progress()
        return vector.unpacked(total / averaged)

    def _draw(self, now: Parameters, steps: int) -> list[Block]:
        count = steps * self.blocks
        return draw_blocks(now.prior, self.objective, self.training, count, self.rng, self.map_)


@dataclass
class _Adam:
    steps: int = 0
    mean: Array | float = 0.0
    square: Array | float = 0.0

    def direction(self, gradient: Array) -> Array:
        gradient = gradient / max(np.sqrt(gradient @ gradient), 1.0)
        self.steps += 1
        self.mean += (1 - _BETA_1) * (gradient - self.mean)
        self.square += (1 - _BETA_2) * (gradient**2 - self.square)
        deviation = np.sqrt(self.square / (1 - _BETA_2**self.steps)) + 1e-8
        return self.mean / (1 - _BETA_1**self.steps) / deviation


def _added(a: Values, b: Values) -> Values:
    return {name: a[name] + b[name] for name in a}

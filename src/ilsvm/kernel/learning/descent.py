"""Adam on a few blocks at a time."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from itertools import product

import numpy as np

from ilsvm._util.arrays import Array

from ..prior.parameters import Parameters
from ..problem import Map
from .blocks import draw_blocks
from .objective import Objective, evidence, slope

_REFRESH = 20  # steps between new draws of blocks, and new sticks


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
        blocks = draw_blocks(
            start.prior, self.objective.problem, self.training, self.blocks, self.rng
        )
        trials = [
            start.changed(rate=start.values["rate"] + rate, noise=start.values["noise"] + noise)
            for rate, noise in product((0, 1.5, 3), (0.6, -0.8))
        ]
        values = self.map_(
            lambda t: sum(evidence(t.prior, self.objective, b) for b in blocks), trials
        )
        return trials[np.argmin(list(values))]

    def descend(
        self, start: Parameters, free: tuple[str, ...], steps: int, rate: float, held_out: bool
    ) -> Parameters:
        """The mean of the last third of the steps. `held_out` adds the leave-one-out loss."""
        shapes = [start.values[name].shape for name in free]
        bounds = np.cumsum([0, *map(np.prod, shapes)]).astype(int)

        def unpacked(flat: Array) -> Parameters:
            parts = (
                flat[a:b].reshape(shape)
                for a, b, shape in zip(bounds, bounds[1:], shapes, strict=False)
            )
            return start.changed(**dict(zip(free, parts, strict=True)))

        flat = np.concatenate([start.values[name].ravel() for name in free])
        speed, square, total = np.zeros((3, len(flat)))
        # The objective is a mean over rows. Several outputs hold more evidence than one, though
        # less than independent ones would.
        strength = 2 / (len(self.training) * np.sqrt(self.objective.problem.Y.shape[1]))
        usual, averaged = 0.0 if held_out else None, max(steps // 3, 1)
        for step in range(steps):
            now = unpacked(flat)
            if step % _REFRESH == 0:
                count = self.blocks * min(_REFRESH, steps - step)
                blocks = draw_blocks(
                    now.prior,
                    self.objective.problem,
                    self.training,
                    count,
                    self.rng,
                    self.map_,
                )
                odds = now.buffet_odds(self.alpha)
            work = partial(
                slope, now.prior, now.values["sharpness"], self.objective, usual_loss=usual
            )
            found = list(self.map_(work, [blocks.pop() for _ in range(self.blocks)]))
            if usual is not None:
                loss = sum(own.loss for own in found) / len(found)
                usual = 0.9 * usual + 0.1 * loss if usual else loss
            summed: dict = {
                key: sum(own.gradient[key] for own in found) for key in found[0].gradient
            }
            on = now.pullback(summed)
            parts = (
                on[name] / len(found) + strength * now.penalty_slope(name, odds) for name in free
            )
            gradient = np.concatenate([np.ravel(part) for part in parts])
            gradient /= max(np.sqrt(gradient @ gradient), 1.0)
            speed += 0.15 * (gradient - speed)
            square += 0.02 * (gradient**2 - square)
            pace = rate * min(1, 2.2 - 2 * step / steps) / (1 - 0.85 ** (step + 1))
            flat = flat - pace * speed / (np.sqrt(square / (1 - 0.98 ** (step + 1))) + 1e-8)
            total += flat * (step >= steps - averaged)
            self.history.append(sum(own.evidence for own in found) / len(found))
            self.progress()
        return unpacked(total / averaged)

"""The three stages of learning. Each frees more of the prior than the one before.

equal      Z is at its prior, so all inputs weigh alike; only overall sizes are learned
selected   Z is learned
shaped     so are the warps, the rotations and the number of columns, for the likelihood's own loss
"""

from dataclasses import dataclass, replace

import numpy as np

from ..defaults import (
    FEW_ROWS,
    LEARNING_RATE,
    LOSS_WEIGHT,
    LOSS_WEIGHT_ON_FEW_ROWS,
    MOST_MIXED,
    STEPS,
)
from ..prior.inputs import InputMap, PriorRows
from ..prior.parameters import SELECTION, SHAPES, SIZES, Parameters, Space
from .descent import Optimiser
from .growth import grow, split


@dataclass(frozen=True)
class Schedule:
    rows: int
    joint: bool  # if not, every stage is "equal"
    truncation: int
    without: tuple[str, ...]

    @property
    def _steps(self) -> int:
        return int(STEPS * np.clip(self.rows / FEW_ROWS / 2.5, 0.2, 1))

    def start(self, inputs: InputMap, rows: PriorRows, has_task: bool) -> Parameters:
        space = Space.of(inputs, rows, has_task and "task_slopes" not in self.without)
        intercepts = space.intercepts * ("intercepts" not in self.without)
        space = replace(space, linear="linear" not in self.without, intercepts=intercepts)
        is_l1 = [kind == "l1" for kind in ("matern", "l1") if kind not in self.without]
        return Parameters.start(space, is_l1[: self.truncation])

    def equal(self, optimiser: Optimiser, start: Parameters) -> Parameters:
        return optimiser.descend(optimiser.scan(start), SIZES, STEPS // 10, 2 * LEARNING_RATE)

    def selected(self, optimiser: Optimiser, start: Parameters) -> Parameters:
        if not self.joint:
            return start
        # With very many inputs, one more column costs much time and finds little.
        if len(start.is_l1) < self._most(start) and start.psi.shape[1] <= MOST_MIXED:
            start = split(start, optimiser.rng)
        steps = max(self._steps // 4, STEPS // 7)
        return optimiser.descend(start, SIZES + SELECTION, steps, 2.5 * LEARNING_RATE)

    def shaped(self, optimiser: Optimiser, start: Parameters) -> Parameters:
        weight = LOSS_WEIGHT if self.rows > FEW_ROWS else LOSS_WEIGHT_ON_FEW_ROWS
        if not self.joint:
            return optimiser.descend(start, SIZES, self._steps // 3, LEARNING_RATE, weight)
        free = SIZES + SELECTION + (("mixing",) if "warps" in self.without else SHAPES)
        return grow(optimiser, start, free, self._steps, self._most(start), weight)

    def _most(self, start: Parameters) -> int:
        return len(start.is_l1) if "growth" in self.without else self.truncation

"""The three stages of learning. Each frees more of the prior than the one before.

equal      Z is at its prior, so all inputs weigh alike; only overall sizes are learned
selected   Z is learned
shaped     so are the warps, the rotations and the number of columns, for the likelihood's own loss
"""

from dataclasses import dataclass, replace

import numpy as np

from ..defaults import FEW_ROWS, LEARNING_RATE, MOST_MIXED, STEPS
from ..prior.inputs import InputMap, PriorRows
from ..prior.parameters import SELECTION, SHAPES, SIZES, Parameters, Space
from .descent import Learner
from .growth import grow, split


@dataclass(frozen=True)
class Plan:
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
        boxy = [kind == "boxy" for kind in ("round", "boxy") if kind not in self.without]
        return Parameters.start(space, boxy[: self.truncation])

    def equal(self, learner: Learner, start: Parameters) -> Parameters:
        return learner.descend(learner.scan(start), SIZES, STEPS // 10, 2 * LEARNING_RATE, False)

    def selected(self, learner: Learner, start: Parameters) -> Parameters:
        # With very many inputs, one more column costs much time and finds little.
        if len(start.boxy) < self._most(start) and start.psi.shape[1] <= MOST_MIXED:
            start = split(start, learner.rng)
        steps = max(self._steps // 4, STEPS // 7)
        return learner.descend(start, SIZES + SELECTION, steps, 2.5 * LEARNING_RATE, False)

    def shaped(self, learner: Learner, start: Parameters) -> Parameters:
        if not self.joint:
            return learner.descend(start, SIZES, self._steps // 3, LEARNING_RATE, True)
        free = SIZES + SELECTION + (("mixing",) if "warps" in self.without else SHAPES)
        return grow(learner, start, free, self._steps, self._most(start))

    def _most(self, start: Parameters) -> int:
        return len(start.boxy) if "growth" in self.without else self.truncation

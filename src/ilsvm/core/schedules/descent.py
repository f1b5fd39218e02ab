"""Steps on ψ that never raise J.

With the multipliers held fixed, the mean-field update overshoots and can diverge. Here it is only
a direction, which L-BFGS corrects for the margin term's curvature. The SVMs are solved again at
every trial point, and the step shrinks until J falls.
"""

from collections import deque
from collections.abc import Callable, Iterator

import numpy as np

from ilsvm._util.arrays import Array

from ..objective import Objective, State

_MEMORY = 10
_MAX_TRIALS = 5


def descend(objective: Objective, state: State) -> Iterator[State]:
    """Ever better states, until no step helps."""
    family, gradient = objective.family, objective.gradient(state)
    memory: deque[tuple[Array, Array, float]] = deque(maxlen=_MEMORY)
    while True:
        direction = _direction(gradient, memory, family.precondition)
        step = min(1.0, family.longest_step(direction) * (1.0 if memory else 0.5))
        for _ in range(_MAX_TRIALS):
            move = step * direction
            trial = objective.at(state.parameters + move, state)
            if trial.value < state.value:
                break
            step /= 4
        else:
            return
        yield (state := trial)
        before, gradient = gradient, objective.gradient(state)
        change = gradient - before
        if (curvature := np.vdot(move, change)) > 0:
            memory.append((move, change, float(curvature)))


def _direction(
    gradient: Array,
    memory: deque[tuple[Array, Array, float]],
    precondition: Callable[[Array], Array],
) -> Array:
    """The two-loop recursion, over remembered (move, change in gradient, their product)."""
    direction, shares = -gradient, []
    for move, change, curvature in reversed(memory):
        shares.append(np.vdot(move, direction) / curvature)
        direction = direction - shares[-1] * change
    direction = precondition(direction)
    if memory:
        _, change, curvature = memory[-1]
        direction *= curvature / np.vdot(change, precondition(change))
    for (move, change, curvature), share in zip(memory, reversed(shares), strict=True):
        direction += (share - np.vdot(change, direction) / curvature) * move
    return direction

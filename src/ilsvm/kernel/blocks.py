"""Small blocks of rows to learn the kernel on, so that learning costs the same on any data."""

from collections.abc import Callable

import numpy as np

from ilsvm._util.arrays import Array, Matrix

from .covariance import squared_norms
from .evidence import Block
from .rows import Rows, by_task

BLOCK_ROWS = 200
_MOST_BUDGETS = 3  # outputs that know different rows each need blocks of their own


def make_blocks(
    rows: Rows, scale: Callable[[Matrix], Matrix], budget: int, seed: int
) -> list[Block]:
    """Blocks of about `budget` rows in all. The seed alone decides which rows take part."""
    rng, patterns = np.random.default_rng(seed), list(rows.patterns())
    share = max(budget * min(len(patterns), _MOST_BUDGETS) // len(patterns), BLOCK_ROWS)
    blocks, room = [], _MOST_BUDGETS * budget
    for position in rng.permutation(len(patterns)):
        known, outputs = patterns[position]
        task = None if rows.task is None else rows.task[known]
        order, whole_tasks = _shuffled(len(known), task, rng)
        sample = known[order[:share]]
        X, count = scale(rows.X[sample]), -(-len(sample) // BLOCK_ROWS)
        everything = np.arange(len(sample))
        parts = (
            np.array_split(everything, count) if whole_tasks else _neighbours(X, everything, count)
        )
        blocks += [_block(rows, sample[part], outputs, X[part]) for part in parts]
        if (room := room - len(sample)) <= 0:
            break
    return blocks


def _shuffled(count: int, task: Array | None, rng: np.random.Generator) -> tuple[Array, bool]:
    """Small tasks stay whole, since their terms show only between rows of one block."""
    if task is None or np.median(np.bincount(task)[task]) > BLOCK_ROWS / 2:
        return rng.permutation(count), False
    tasks = list(by_task(task).values())
    return np.concatenate([tasks[t] for t in rng.permutation(len(tasks))]), True


def _neighbours(X: Matrix, members: Array, count: int) -> list[Array]:
    """Cut across the line between two distant rows, and again within each side."""
    if count == 1:
        return [members]
    inputs, pole = X[members], np.r_[1.0, np.zeros(len(members) - 1)]
    distance = squared_norms(inputs) - 2 * (inputs @ (pole @ inputs))
    # A row at the ninth decile of distance is far away, but no outlier.
    pole[_order(distance)[len(members) * 9 // 10]] -= 1.0
    left, right = np.split(
        members[_order(inputs @ (pole @ inputs))], [len(members) * (count // 2) // count]
    )
    return _neighbours(X, left, count // 2) + _neighbours(X, right, count - count // 2)


def _order(values: Array) -> Array:
    """Discrete inputs tie, and rounding should not part them."""
    return np.argsort(np.round(values, 9), kind="stable")


def _block(rows: Rows, members: Array, outputs: Array, X: Matrix) -> Block:
    weights, entries = rows.weights[members, outputs[0]], np.ix_(members, outputs)
    same = None if rows.task is None else 1.0 * (rows.task[members, None] == rows.task[members])
    repeats = 0.0 if rows.copies else len(outputs) * np.maximum(weights - 1, 0).sum()
    return Block(X, rows.Y[entries], weights, same, rows.scatter[entries].sum(), repeats)

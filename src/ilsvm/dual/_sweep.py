"""One pass of exact row-by-row steps on the Crammer–Singer dual, compiled by numba."""

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.compiled import compiled


@compiled
def _dot(weights: Array, values: Array, columns: Array) -> float:
    """A row with no `columns` is dense."""
    total = 0.0
    if len(columns):
        for k in range(len(values)):
            total += weights[columns[k]] * values[k]
    else:
        for k in range(len(values)):
            total += weights[k] * values[k]
    return total


@compiled
def _add(weights: Array, step: float, values: Array, columns: Array) -> None:
    if len(columns):
        for k in range(len(values)):
            weights[columns[k]] += step * values[k]
    else:
        for k in range(len(values)):
            weights[k] += step * values[k]


@compiled
def _level(wanted: Array, coupling: float, bound: float) -> float:
    """The τ at which T = Σ max(wanted − τ, 0) is min(τ / coupling, bound), by Michelot's rule."""
    level, before = 0.0, len(wanted) + 1
    while True:
        total, count = 0.0, 0
        for value in wanted:
            if value > level:
                total, count = total + value, count + 1
        if count == 0 or count >= before:
            return level
        level = max(coupling * total / (1 + coupling * count), (total - bound) / count)
        before = count


@compiled
def sweep(
    order: Array,
    rows: tuple[Array, Array, Array],
    metric: tuple[float, Array, Array, Array],
    loss: tuple[Array, Array, Array, Array],
    live: Array,
    multipliers: Array,
    direct: Array,
    along: Array,
) -> None:
    """Maximise over the `live` multipliers of each row in `order`, updating the last three.

    `rows` is F as CSR's (data, indices, indptr), with no indices if F is dense. The weights are
    direct + along · Vᵀ. With `metric` = (rate, FV, P, q), a unit of row n's multiplier adds
    rate · F[n] to `direct` and P[n] to `along`, and so q[n] to the row's own score.
    `loss` is (y, margins, the bound on each row's Σω, and the ridge on it).
    """
    data, indices, starts = rows
    rate, projected, pushed, stiffness = metric
    y, margins, bounds, ridges = loss
    wanted, dense = np.empty(len(direct)), indices[:0]
    for n in order:
        values, columns = data[starts[n] : starts[n + 1]], indices[starts[n] : starts[n + 1]]
        true, row, seen = y[n], multipliers[n], projected[n]
        own = _dot(direct[true], values, columns) + _dot(along[true], seen, dense)
        for other in range(len(row)):
            wanted[other] = 0.0
            if live[n, other] and other != true:
                score = _dot(direct[other], values, columns) + _dot(along[other], seen, dense)
                violation = margins[n, other] + score - own
                wanted[other] = row[true] - row[other] + violation / stiffness[n]
        level = _level(wanted, 1 + ridges[n] / stiffness[n], bounds[n])
        total = 0.0
        for other in range(len(row)):
            wanted[other] = min(level - wanted[other], 0.0)
            total -= wanted[other]
        wanted[true] = total
        for output in range(len(row)):
            step = wanted[output] - row[output]
            if step != 0:
                row[output] = wanted[output]
                _add(direct[output], rate * step, values, columns)
                _add(along[output], step, pushed[n], dense)

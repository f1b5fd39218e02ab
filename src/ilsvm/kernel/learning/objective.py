"""The objective on one block of rows, and its gradient in the prior.

With A = K + noise and a = A⁻¹Y, the evidence is (Y·a / outputs + log det A) / 2 per row, and the
leave-one-out scores are Y − a / diag(A⁻¹). The objective is the evidence, or half its sum with
the loss of those scores, weighted and divided by that loss's usual size.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..compiled import lapack
from ..likelihoods import Loss, squared
from ..prior.covariance import Prior
from ..prior.parameters import Values
from ..problem import Regression, factorised


@dataclass(frozen=True)
class Objective:
    """What one learning may see. The loss, too, is by row."""

    problem: Regression
    loss: Loss
    scatter: Array  # Σ weight · (target − the row's mean)², which tells of the noise alone
    repeats: Array  # its degrees of freedom


class Block(NamedTuple):
    rows: Array
    outputs: Array  # of one pattern


class Slope(NamedTuple):
    evidence: float
    loss: float
    gradient: Values


def held_out_loss(
    loss: Loss, block: Block, scores: Array, sharpness: Array
) -> tuple[float, Array, Array]:
    """The mean loss, and its gradients in the scores and in the sharpness."""
    entries, is_free = np.ix_(*block), loss.deviance is not squared
    gain, offset = sharpness * is_free
    gains = np.exp(gain) * loss.scale[block.outputs]
    values, slopes = loss.deviance(
        loss.centre[block.outputs] + 2 * offset + gains * scores, loss.Y[entries]
    )
    weights = loss.weights[entries] / (loss.weights[entries].sum() or 1.0)
    on_scores = weights * slopes * gains
    on_sharpness = is_free * np.array([np.vdot(on_scores, scores), 2 * np.vdot(weights, slopes)])
    return float(np.vdot(weights, values)), on_scores, on_sharpness


def evidence(prior: Prior, objective: Objective, block: Block) -> float:
    problem, points = objective.problem, prior.embed(objective.problem.rows[block.rows])
    R, _ = factorised(
        lambda: prior.within(points), prior.noise, problem.weights[block.rows, block.outputs[0]]
    )
    Y = problem.Y[np.ix_(*block)]
    return _evidence(prior, objective, block, R.diagonal(), np.vdot(Y, lapack.solve(R, Y)))[0]


def _evidence(
    prior: Prior, objective: Objective, block: Block, pivots: Array, fit: float
) -> tuple[float, float]:
    """Its value, and the slope in the noise of the repeats' part."""
    scatter, repeats = (
        part[np.ix_(*block)].mean() for part in (objective.scatter, objective.repeats)
    )
    # Many repeats settle the noise, and must not drown the rest.
    scatter, repeats = (part / max(repeats, 1.0) for part in (scatter, repeats))
    noise = prior.noise + defaults.JITTER
    value = fit / len(block.outputs) / len(pivots) + 2 * np.log(pivots).mean(dtype=float)
    return (value + scatter / noise + repeats * np.log(noise)) / 2, (repeats - scatter / noise) / (
        2 * noise
    )


def slope(
    prior: Prior, sharpness: Array, objective: Objective, block: Block, usual_loss: float | None
) -> Slope:
    """With no `usual_loss` the objective is the evidence alone. With 0, this block's is usual."""
    rows, count = objective.problem.rows[block.rows], len(block.rows)
    Y, weights = (
        objective.problem.Y[np.ix_(*block)],
        objective.problem.weights[block.rows, block.outputs[0]],
    )
    points = prior.embed(rows)
    distances = prior.room(points)
    R, _ = factorised(lambda: prior.within(points, distances), prior.noise, weights)
    pivots, root = R.diagonal().copy(), lapack.invert(R)
    P, whitened = root @ root.T, root.T @ Y.astype(np.float32)
    a = root @ whitened
    value, on_noise = _evidence(prior, objective, block, pivots, np.vdot(whitened, whitened))
    left, loss, on_sharpness, share = a / (-2 * count * Y.shape[1]), 0.0, np.zeros(2), 1.0
    G = P / np.float32(2 * count)
    if usual_loss is not None:
        diagonal = P.diagonal()[:, None]
        loss, on_scores, on_sharpness = held_out_loss(
            objective.loss, block, Y - a / diagonal, sharpness
        )
        usual_loss, share = (usual_loss or loss or 1.0) / defaults.LOSS_WEIGHT, 0.5
        on_a, on_sharpness = (
            (-on_scores / diagonal / usual_loss).astype(np.float32),
            on_sharpness / usual_loss,
        )
        G += (P * (on_a * a / diagonal).sum(axis=1)) @ P
        left = left - P @ on_a
    G += np.concatenate([left, a], axis=1) @ (np.concatenate([a, left], axis=1).T / 2)
    on_noise += G.diagonal() @ (1 / weights)
    G.flat[:: count + 1] *= 1 + defaults.JITTER
    gradient = prior.pullback(rows, points, distances, G) | {
        "noise": on_noise,
        "sharpness": on_sharpness,
    }
    return Slope(value, loss, {name: share * part for name, part in gradient.items()})

"""The objective on one block of rows, and its gradient in the prior.

With A = K + noise, P = A⁻¹ and a = PY, the evidence is (Y·a / outputs + log det A) / 2 per row, and
the leave-one-out scores are Y − a / diag(P). The objective is the evidence, or half its sum with
the loss of those scores, weighted and divided by that loss's usual size.

Here and in the prior, `on_x` is the objective's gradient in x.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..compiled import lapack
from ..likelihoods import Loss, squared
from ..prior.covariance import Prior
from ..prior.inputs import PriorRows
from ..prior.parameters import Values
from ..problem import Regression, factorised


class Block(NamedTuple):
    """Some rows, with the outputs of one pattern."""

    rows: PriorRows
    Y: Array
    weights: Array  # one for each row
    loss: Loss  # its weights add up to 1
    scatter: float  # the means of the `Objective`'s
    repeats: float


@dataclass(frozen=True)
class Objective:
    """What one learning may see. The loss, too, is by row."""

    problem: Regression
    loss: Loss
    scatter: Array  # Σ weight · (target − the row's mean)², which tells of the noise alone
    repeats: Array  # its degrees of freedom

    def block(self, rows: Array, outputs: Array) -> Block:
        problem, loss, entries = self.problem, self.loss, (rows[:, None], outputs)
        weights = loss.weights[entries]
        weights /= weights.sum() or 1.0
        # Many repeats settle the noise, and must not drown the rest.
        count = max(repeats := self.repeats[entries].sum(), weights.size)
        return Block(
            rows=problem.rows[rows],
            Y=problem.Y[entries],
            weights=problem.weights[rows, outputs[0]],
            loss=Loss(
                loss.deviance, loss.Y[entries], weights, loss.centre[outputs], loss.scale[outputs]
            ),
            scatter=float(self.scatter[entries].sum() / count),
            repeats=float(repeats / count),
        )


class Slope(NamedTuple):
    evidence: float
    loss: float
    gradient: Values


def held_out_loss(loss: Loss, scores: Array, sharpness: Array) -> tuple[float, Array, Array]:
    """The mean loss, and its gradients in the scores and in the sharpness."""
    is_free = loss.deviance is not squared
    gain, offset = sharpness * is_free
    gains = np.exp(gain) * loss.scale
    values, slopes = loss.deviance(loss.centre + 2 * offset + gains * scores, loss.Y)
    on_scores = loss.weights * slopes * gains
    on_sharpness = np.array([np.vdot(on_scores, scores), 2 * np.vdot(loss.weights, slopes)])
    return float(np.vdot(loss.weights, values)), on_scores, is_free * on_sharpness


def evidence(prior: Prior, block: Block) -> float:
    points = prior.embed(block.rows)
    R, _ = factorised(lambda: prior.within(points), prior.noise, block.weights)
    return _evidence(prior, block, R, lapack.solve(R, block.Y))


def _evidence(prior: Prior, block: Block, R: Array, a: Array) -> float:
    noise = prior.noise + defaults.JITTER
    of_rows = np.vdot(block.Y, a) / a.size + 2 * np.log(R.diagonal()).sum(dtype=float) / len(R)
    return (of_rows + block.scatter / noise + block.repeats * np.log(noise)) / 2


def slope(
    prior: Prior, sharpness: Array, block: Block, loss_weight: float, usual_loss: float
) -> Slope:
    """A `loss_weight` of 0 leaves the evidence alone. A `usual_loss` of 0 means this block's.

    Its gradient in A is  P / 2n + P diag(d) P + (u aᵀ + a uᵀ) / 2,  for n rows.
    """
    points = prior.embed(block.rows)
    distances = prior.room(points)
    R, _ = factorised(lambda: prior.within(points, distances), prior.noise, block.weights)
    a = lapack.solve(R, block.Y)
    value = _evidence(prior, block, R, a)
    P = lapack.inverse(R)  # which overwrites R
    d, u = np.zeros(0), a / (-2 * a.size)
    loss, on_sharpness, share = 0.0, np.zeros(2), 1.0
    if loss_weight:
        diagonal = P.diagonal()[:, None]
        errors = a / diagonal
        loss, on_scores, on_sharpness = held_out_loss(block.loss, block.Y - errors, sharpness)
        share = 0.5
        weight = share * loss_weight / (usual_loss or loss or 1.0)
        on_a, on_sharpness = -weight * on_scores / diagonal, weight * on_sharpness
        d, u = (on_a * errors).sum(axis=1), share * u - P @ on_a.astype(np.float32)
    # An entry above the diagonal stands for two of the symmetric matrix.
    U, V = np.ascontiguousarray(u.T), a.T
    G = lapack.symmetric_sum(P, share / len(P), 2 * d, U, V, distances.shape[2])
    on_diagonal = G.ravel()[:: G.shape[1] + 1]  # a view
    noise = prior.noise + defaults.JITTER
    of_repeats = share * (block.repeats - block.scatter / noise) / noise
    on_noise = (of_repeats + (on_diagonal / block.weights).sum()) / 2
    on_diagonal *= (1 + defaults.JITTER) / 2
    gradient = prior.pullback(block.rows, points, distances, G)
    return Slope(value, loss, gradient | {"noise": on_noise, "sharpness": on_sharpness})

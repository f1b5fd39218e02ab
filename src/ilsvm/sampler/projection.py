"""A chain for MT-iLSVM. Task m scores a row by  f = xᵀ(Z η_m + u_m + w) + b_m + b.

u_m is there with `include_inputs`, and w and b with `shared_mean`. Each of these five kinds of
weight is normal, and its standard deviation is sampled. That of η may be fixed instead. The inputs
have the likelihood N(x; 0, v ZZᵀ + λI), raised to each row's weight.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from ilsvm._util.arrays import Array
from ilsvm.core.latent import Variances

from .buffet import Buffet
from .columns import birth_and_death, flip
from .losses import Loss, SquaredHinge
from .normals import draw_scale, draw_variances, normal, parabola
from .quadratic import Quadratic

_FEATURES_PER_INPUT = 12.0


@dataclass(frozen=True)
class ProjectionModel:
    """Targets are tasks × rows or, if the rows have a sorted `task`, one row of them."""

    X: Array  # the scaled inputs, and last a column of ones
    task: Array | None
    n_tasks: int
    unit: float  # the SVMs see the inputs times this
    weights: Array  # each row's power in the likelihood of X
    variances: Variances
    alpha: float
    weight_scale: float | None = None  # the deviation of η, unless it is sampled
    joint: bool = True
    include_inputs: bool = False
    fit_intercept: bool = True
    shared_mean: bool = False

    @cached_property
    def scatter(self) -> Array:
        return (self.X[:, :-1].T * self.weights) @ self.X[:, :-1]

    @cached_property
    def _rows(self) -> list[tuple[int, slice]]:
        """Where each task's targets are."""
        if self.task is None:
            return [(m, slice(None)) for m in range(self.n_tasks)]
        ends = np.searchsorted(self.task, np.arange(self.n_tasks + 1))
        return [(0, slice(*ends[m : m + 2])) for m in range(self.n_tasks)]

    def scores(self, coef: Array) -> Array:
        if self.task is None:
            return coef @ self.X.T
        return np.einsum("nd,nd->n", self.X, coef[self.task])[None]

    def grams(self, precision: Array) -> Array:
        """A for each task, or one for all if they have the same `precision`."""
        rows, root = self._rows[: len(precision) if self.task is None else None], np.sqrt(precision)
        blocks = (self.X[own] * root[line, own, None] for line, own in rows)
        return np.array([block.T @ block for block in blocks])

    def pulls(self, pull: Array) -> Array:
        """h for each task."""
        if self.task is None:
            return pull @ self.X
        return np.array([pull[0, own] @ self.X[own] for _, own in self._rows])


class ProjectionDraw(NamedTuple):
    components: Array  # Z transposed, the most used column first
    latent_coef: Array


class ProjectionChain:
    def __init__(self, model: ProjectionModel, loss: Loss, n_start: int, rng: Generator) -> None:
        self.model, self.loss, self.rng = model, loss, rng
        width = model.X.shape[1]
        self.buffet = Buffet(width - 1, model.alpha)
        self.Z = self.buffet.columns(n_start, rng)  # transposed
        self.noise, self.prior = model.variances.noise, model.variances.prior
        # Each kind of weight acts along the rows of its basis.
        inputs = model.unit * np.eye(width - 1, width)
        constant = np.eye(int(model.fit_intercept), width, width - 1)
        self._fixed = {"inputs": inputs[: width * model.include_inputs], "constant": constant}
        shared = {"shared inputs": inputs, "shared constant": constant}
        self._shared = shared if model.shared_mean else {}
        bases = self._own | self._shared
        self.scales = dict.fromkeys(bases, 1.0)
        self.scales["latent"] = model.weight_scale or 1.0
        self.weights = {
            kind: np.zeros((1 if kind in self._shared else model.n_tasks, len(basis)))
            for kind, basis in bases.items()
        }
        self.scores = model.scores(self.coef)
        self._precision = self._grams = np.empty(0)
        # The mean number of steps for the weights alone. With the squared hinge they are short but
        # cheap, so they get a share of the time. If Z ignores the targets, they must catch up.
        affordable = min(0.6 * (width**2 + 10_000) / (self.scores.size + 1000), 10)
        self._steps = max(affordable * isinstance(loss, SquaredHinge), 0 if model.joint else 2)

    def warm(self, progress: float) -> None:
        self.sweep()

    @property
    def _own(self) -> dict[str, Array]:
        latent = np.zeros((len(self.Z), self.Z.shape[1] + 1))
        latent[:, :-1] = self.model.unit * self.Z
        return {"latent": latent, **self._fixed}

    @property
    def coef(self) -> Array:
        """Tasks × inputs, with the intercepts last."""
        return self._sum(self._own | self._shared)

    def sweep(self) -> None:
        if self.rng.random() < 0.3:  # they mix faster than the rest
            self._draw_variances()
        targets = self._augment()
        self._move_columns(targets)
        self._draw_weights(targets)
        self._relax(int(self._steps + self.rng.random()))

    def _relax(self, steps: int) -> None:
        """More draws of the tasks' own weights, each after the loss's own variables."""
        for _ in range(steps):
            targets = self._augment()
            if self._shared:
                targets = targets.given(self._sum(self._shared))
            old = np.hstack([self.weights[kind] / self.scales[kind] for kind in self._own])
            self._draw_along(self._own, targets, old)
            self.scores = self.model.scores(self.coef)

    def _augment(self) -> Quadratic:
        precision, pull, factor = self.loss.augment(self.scores, self.rng)
        if precision is not self._precision:
            self._precision, self._grams = precision, self.model.grams(precision)
        return Quadratic(factor[:, None, None] * self._grams, self.model.pulls(pull))

    def record(self) -> dict[str, Any]:
        rng, own = self.rng, self._own
        new_task = self._sum(self._shared)[0] + sum(
            rng.normal(0, self.scales[kind], len(basis)) @ basis for kind, basis in own.items()
        )
        return self.loss.record(self.scores) | {
            "n_features": len(self.Z),
            "alpha": self.buffet.alpha(len(self.Z), rng),
            "weight_variance": self.scales["latent"] ** 2,
            "noise_variance": self.noise,
            "prior_variance": self.prior,
            "coef": np.vstack([self.coef, new_task]).astype(np.float32),
        }

    def snapshot(self) -> ProjectionDraw:
        order = np.argsort(-self.Z.sum(axis=1), kind="stable")
        return ProjectionDraw(self.Z[order], self.model.unit * self.weights["latent"][:, order])

    def _sum(self, bases: dict[str, Array]) -> Array:
        start = np.zeros((1, self.model.X.shape[1]))
        return sum((self.weights[kind] @ basis for kind, basis in bases.items()), start)

    def _scaled(self, bases: dict[str, Array]) -> Array:
        """One basis, along which the weights are standard normal."""
        return np.vstack([self.scales[kind] * basis for kind, basis in bases.items()])

    def _move_columns(self, targets: Quadratic) -> None:
        """Given u, w and b, with η and the tasks' intercepts integrated out."""
        model, own, width = self.model, self._own, self.Z.shape[1]
        count = len(targets.A) * model.joint
        moving = np.zeros((count + 2, width, width + len(targets.h) // len(targets.A)))
        if model.joint:
            given = self._sum({"inputs": own.pop("inputs")} | self._shared)
            left = targets.given(given).integrated(self._scaled(own))
            moving[:-2, :, :width] = left.A[:, :-1, :-1]
            moving[:-2, :, width:] = left.grouped(left.h[:, :-1])
        # By Woodbury's identity, λΛ = I − Z (ZᵀZ + λ/v)⁻¹ Zᵀ.
        Z, ridge = self.Z, self.noise / self.prior * np.eye(len(self.Z))
        solved = np.linalg.solve(Z @ Z.T + ridge, Z)
        half = model.scatter - Z.T @ (solved @ model.scatter)
        moving[-2, :, :width] = (np.eye(width) - Z.T @ solved) / self.noise
        moving[-1, :, :width] = (half - half @ Z.T @ solved) / self.noise**2

        variance = (model.unit * self.scales["latent"]) ** 2
        state = (moving, np.r_[np.full(count, variance), self.prior], model.weights.sum())
        # K and the columns' sizes move by random walks, which are longer if there are more inputs.
        newborn = self.buffet.columns(min(20 + width**2 // 200, 400), self.rng)
        self.Z = birth_and_death(Z, newborn, *state, self.buffet.log_growth, self.rng)
        flip(self.Z, *state, min(3 + width // 25, 12), self.rng)

    def _draw_weights(self, targets: Quadratic) -> None:
        """The shared weights with the tasks' own integrated out, and then those."""
        left = targets
        if self._shared:
            self._draw_along(self._shared, targets.integrated(self._scaled(self._own)).pooled())
            left = targets.given(self._sum(self._shared))
        self._draw_along(self._own, left)
        self._draw_scales(targets)
        self.scores = self.model.scores(self.coef)

    def _draw_along(
        self, bases: dict[str, Array], targets: Quadratic, old: Array | None = None
    ) -> None:
        values = targets.draw(self._scaled(bases), self.rng, old)
        ends = np.cumsum([len(part) for part in bases.values()])
        for kind, part in zip(bases, np.split(values, ends[:-1], axis=1), strict=True):
            self.weights[kind] = self.scales[kind] * part

    def _draw_scales(self, targets: Quadratic) -> None:
        """Given its weights, a scale moves slowly if the data say little of them.

        So each is drawn again with the weights held in proportion to it.
        """
        coef = self.coef
        for kind, basis in (self._own | self._shared).items():
            if self.model.weight_scale if kind == "latent" else not len(basis):
                continue
            weights = self.weights[kind]
            likelihood = normal(weights.size, np.sum(weights**2))
            scale = draw_scale(self.scales[kind], likelihood, self.rng)
            step = weights @ basis / scale
            coef = coef - scale * step
            curve = targets.times(step)
            pull = np.sum(targets.h * step - curve * coef)
            new = draw_scale(scale, parabola(np.sum(curve * step), pull), self.rng)
            self.scales[kind], self.weights[kind] = new, weights * new / scale
            coef = coef + new * step

    def _draw_variances(self) -> None:
        """λ and v. The covariance v ZZᵀ + λI is diagonal along Z's singular vectors."""
        model, settings, rng = self.model, self.model.variances, self.rng
        sizes, turn = np.linalg.eigh(self.Z @ self.Z.T)
        spanned = sizes > 1e-6
        axes = (turn[:, spanned] / np.sqrt(sizes[spanned])).T @ self.Z
        along = np.vecdot(axes @ model.scatter, axes)
        squares = np.append(along, max(np.trace(model.scatter) - along.sum(), 0.0))
        counts = model.weights.sum() * np.append(np.ones(len(axes)), self.Z.shape[1] - len(axes))
        sizes = np.append(sizes[spanned], 0.0)

        def likelihood(noise: float, prior: float) -> float:
            variances = prior * sizes + noise
            return -(counts @ np.log(variances) + squares @ (1 / variances)) / 2

        self.noise, self.prior = draw_variances(self.noise, self.prior, settings, likelihood, rng)


def fine_scale(model: ProjectionModel, loss: Loss, rng: Generator) -> float:
    """A deviation of η at which each input needs about a dozen features.

    A sampled deviation is larger. Z then has a few strong columns, which no flip can change, and
    the chains stay in different modes. The size of the weights comes from the model without Z.
    """
    chain, scales = ProjectionChain(replace(model, include_inputs=True), loss, 0, rng), []
    for _ in range(40):
        chain._draw_weights(chain._augment())
        chain._relax(2 + int(chain._steps))
        scales.append(chain.scales["inputs"])
    return float(np.median(scales[30:])) / _FEATURES_PER_INPUT**0.5

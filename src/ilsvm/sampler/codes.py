"""A chain for iLSVM. Row n has the code s_n, and class y scores it by  f = η_yᵀs_n + u_yᵀx_n + b_y.

u is there with `include_inputs`. The weights are normal with fixed deviations: sampled ones drift
to zero, or grow until the codes copy the labels. The inputs have the likelihood
N(x; offset + Wᵀs, λI), raised to each row's weight.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from sklearn.utils.extmath import randomized_svd

from ilsvm._util.arrays import Array
from ilsvm._util.privacy import LEAST_ROWS
from ilsvm.core.inputs import ScaledInputs
from ilsvm.core.latent import Variances

from .buffet import Buffet
from .classes import Labels, hamiltonian_step, total_penalty
from .loadings import Loadings
from .normals import draw_variances, normal
from .rows import mean_codes, move_entries

_BIRTHS, _EXCHANGES = 8, 8  # in each sweep
_WIDE = 2.0  # the deviation of u and b
_CODING_SWEEPS = 6


@dataclass(frozen=True)
class CodeModel:
    X: Array  # the scaled inputs
    labels: Labels
    unit: float  # the SVM sees the inputs times this
    weights: Array  # each row's power in the likelihood of X
    likelihood_weight: float  # that of a new row
    variances: Variances
    alpha: float
    weight_scale: float  # the deviation of η
    real: bool = False
    joint: bool = True
    include_inputs: bool = False
    fit_intercept: bool = True

    def loss(self, scores: Array) -> float:
        return total_penalty(self.labels, scores)[0]


@dataclass(frozen=True)
class CodeDraw:
    """What one draw needs to score new rows. Weights have a row for each class."""

    components: Array
    offset: Array
    noise: float  # λ over the likelihood's weight
    usage: Array
    real: bool
    latent_coef: Array
    input_coef: Array
    intercept: Array
    seed: int

    def codes(self, inputs: ScaledInputs) -> Array:
        """Their mean given the inputs alone. The run starts at the best linear estimate."""
        W, rng = self.components, np.random.default_rng(self.seed)
        H, B = W @ W.T / self.noise, (inputs.times(W.T) - W @ self.offset) / self.noise
        mean = self.usage * (not self.real)
        inverse = np.linalg.inv(H + np.diag(1 / (self.usage - mean**2)))
        start, shape = mean + (B - mean @ H) @ inverse, (_CODING_SWEEPS, len(W))
        odds, chances = self.usage / (1 - self.usage), (rng.random(shape), rng.normal(size=shape))
        return mean_codes(start, B - start @ H, H, odds, self.real, *chances)

    def scores(self, inputs: ScaledInputs) -> Array:
        direct = inputs.times(self.input_coef.T) + self.intercept
        return self.codes(inputs) @ self.latent_coef.T + direct


class CodeChain:
    def __init__(self, model: CodeModel, n_start: int, rng: Generator) -> None:
        self.model, self.rng = model, rng
        n_rows, width = model.X.shape
        self.buffet = Buffet(n_rows, model.alpha)
        self.noise, self.prior = model.variances.noise, model.variances.prior
        # Features grow only slowly from nothing, so they start along the principal axes.
        axes = randomized_svd(model.X, n_start, random_state=rng.integers(2**31))[0]
        codes = axes * n_rows**0.5 if model.real else 1.0 * (axes > 0)
        self.codes = np.ascontiguousarray(codes[:, codes.any(axis=0)])
        self._fixed = {
            "inputs": model.unit * model.X[:, : width * model.include_inputs],
            "constant": np.ones((n_rows, int(model.fit_intercept))),
        }
        self.scales = {"latent": model.weight_scale, "inputs": _WIDE, "constant": _WIDE}
        self.step = 0.05  # of the Hamiltonian dynamics; the warm-up tunes it
        self._regress()

    @property
    def _features(self) -> dict[str, Array]:
        return {"latent": self.codes, **self._fixed}

    def warm(self, progress: float) -> None:
        if not self.model.real and progress < 0.7:
            self._cool(progress / 0.7)
        if progress < 0.2:
            self._regress()
        self.sweep()
        self.step = min(self.step * np.exp(0.3 * (self._acceptance - 0.7)), 1.0)

    def _cool(self, progress: float) -> None:
        """Search for binary features. Spare ones fade while λ and v are held high."""
        settings = self.model.variances
        if settings.estimate_noise:
            hottest, coldest = 6 * settings.noise, min(self.noise, settings.noise)
            self.noise = max(self.noise, hottest * (coldest / hottest) ** progress)
        if settings.estimate_prior:
            self.prior = 10 * settings.prior
        self._grow()
        if progress > 0.5:
            self._untangle()

    def _regress(self) -> None:
        """Set the weights by ridge regression. At zero all classes tie, and no step is accepted."""
        labels, F = self.model.labels, self._design()
        weighted, marks = F.T * labels.costs, np.eye(len(labels.margins))[labels.classes]
        values = np.linalg.solve(weighted @ F + np.eye(len(weighted)), 3 * weighted @ marks)
        self._set_weights(F, values - values.mean(axis=1, keepdims=True))

    def _design(self) -> Array:
        """The features, in units that make their weights standard normal."""
        return np.hstack([self.scales[kind] * part for kind, part in self._features.items()])

    def _set_weights(self, F: Array, values: Array) -> None:
        ends = np.cumsum([part.shape[1] for part in self._features.values()])
        parts = zip(self.scales.items(), np.split(values, ends[:-1]), strict=True)
        self.weights = {kind: scale * part for (kind, scale), part in parts}
        self.scores = F @ values

    def _grow(self) -> None:
        """Add a feature along what the codes leave unexplained, if that makes them likelier."""
        model, loadings = self.model, self._loadings()
        left = model.X - loadings.mean[0] - self.codes @ loadings.mean[1:]
        along = self.rng.standard_normal(len(left))
        for _ in range(3):  # the power method
            along = left @ (along @ left) / (np.abs(along).max() or 1.0)
        column = along > 0
        for _ in range(4):  # two-means
            if column.all() or not column.any():
                return
            on, off = column @ left / column.sum(), ~column @ left / (~column).sum()
            column = left @ (on - off) > (on @ on - off @ off) / 2
        if column.any():
            eta, added = np.pad(self.weights["latent"], ((0, 1), (0, 0))), 1.0 * column
            log_prior = self.buffet.log_probability(added)
            self._try(_Move(None, added, {"latent": eta}, np.zeros(1), log_prior), loadings)

    def _untangle(self) -> None:
        """The prior bars the way from three blends to the two features in them, so ignore it."""
        loadings = self._loadings()
        for _ in range(4 * _EXCHANGES):
            move = self._exchange()
            if move and np.mean(move.score_change.any(axis=1)) < 0.03:  # nested or disjoint
                loadings = self._try(replace(move, log_ratio=0.0), loadings)

    def sweep(self) -> None:
        loadings = self._move_columns()
        noise = self.rng.standard_normal(loadings.mean.shape)
        drawn = loadings.mean + np.linalg.cholesky(loadings.covariance) @ noise
        self.offset, self.W = drawn[0], drawn[1:]
        self._move_entries()
        self._draw_weights()

    def record(self) -> dict[str, Any]:
        count = self.codes.shape[1]
        return {
            "n_features": count,
            "alpha": self.buffet.alpha(count, self.rng),
            "noise_variance": self.noise,
            "prior_variance": self.prior,
            "loss": self.model.loss(self.scores) / self.model.labels.costs.sum(),
        }

    def snapshot(self) -> CodeDraw:
        model, users = self.model, np.count_nonzero(self.codes, axis=0)
        # A feature of fewer rows could give them away, and few new rows would use it.
        order = np.argsort(-users, kind="stable")[: np.sum(users >= LEAST_ROWS)]
        direct = np.zeros((len(model.labels.margins), model.X.shape[1]))
        return CodeDraw(
            components=self.W[order],
            offset=self.offset.copy(),
            noise=self.noise / model.likelihood_weight,
            usage=users[order] / (len(self.codes) + 1),
            real=model.real,
            latent_coef=self.weights["latent"][order].T.copy(),
            input_coef=model.unit * self.weights["inputs"].T if model.include_inputs else direct,
            intercept=self.weights["constant"].sum(axis=0),
            seed=int(self.rng.integers(2**31)),
        )

    def _loadings(self) -> Loadings:
        """The offset is a first feature that is always on."""
        codes, model = np.c_[np.ones(len(self.codes)), self.codes], self.model
        return Loadings.given(codes, model.X, model.weights / self.noise, self.prior)

    def _move_columns(self) -> Loadings:
        """With W integrated out."""
        loadings = self._loadings()
        for column in self.buffet.columns(_BIRTHS, self.rng):
            move = self._birth(column) if self.rng.random() < 0.5 else self._death()
            loadings = self._try(move, loadings)
        for _ in range(0 if self.model.real else _EXCHANGES):
            loadings = self._try(self._exchange(), loadings)
        return loadings

    def _birth(self, column: Array) -> "_Move":
        rng, eta = self.rng, self.weights["latent"]
        column = column * rng.standard_normal(len(column)) if self.model.real else column
        own = rng.normal(0, self.scales["latent"], eta.shape[1])
        weights = {"latent": np.vstack([eta, own])}
        return _Move(None, column, weights, np.outer(column, own), self.buffet.log_growth)

    def _death(self) -> "_Move | None":
        if not len(eta := self.weights["latent"]):
            return None
        k = int(self.rng.integers(len(eta)))
        weights, change = {"latent": np.delete(eta, k, axis=0)}, np.outer(-self.codes[:, k], eta[k])
        return _Move(k, None, weights, change, -self.buffet.log_growth)

    def _exchange(self) -> "_Move | None":
        """Flip feature k in the rows that use feature j or, if j is k, in all rows.

        If the two are nested or disjoint, the codes then span what they did, and the weights are
        changed to keep the scores. Thus features merge, and blends of features come apart. Made
        twice, the move undoes itself.
        """
        if not len(eta := self.weights["latent"]):
            return None
        k, j = self.rng.integers(len(eta), size=2).tolist()
        old, partner = self.codes[:, k], self.codes[:, j] if j != k else np.ones(len(self.codes))
        if not (new := np.abs(old - partner)).any():
            return None
        eta, constant = eta.copy(), self.weights["constant"]
        if j == k:
            change = np.outer(len(constant) - partner, eta[k])
            constant, eta[k] = constant + eta[k], -eta[k]
        else:
            sign = np.sign(partner @ (new - old))  # 1 if they were disjoint, −1 if nested
            change = np.outer(new - old - sign * partner, eta[k])
            eta[j] -= sign * eta[k]
        weights = {"latent": np.vstack([np.delete(eta, k, axis=0), eta[k]]), "constant": constant}
        log_prior = self.buffet.log_probability(new) - self.buffet.log_probability(old)
        for kind, values in weights.items():
            growth = np.sum(values**2) - np.sum(self.weights[kind] ** 2)
            log_prior -= growth / (2 * self.scales[kind] ** 2)
        return _Move(k, new, weights, change, log_prior)

    def _try(self, move: "_Move | None", loadings: Loadings) -> Loadings:
        if move is None:
            return loadings
        model, proposed, kept = self.model, loadings, np.arange(self.codes.shape[1])
        if move.dropped is not None:
            proposed, kept = proposed.without(1 + move.dropped), np.delete(kept, move.dropped)
        if move.added is not None:
            rows = np.flatnonzero(move.added)
            weighted = model.weights[rows] / self.noise * move.added[rows]
            cross = np.append(weighted.sum(), (weighted @ self.codes[rows])[kept])
            square = float(weighted @ move.added[rows])
            proposed = proposed.extended(cross, square, weighted @ model.X[rows])
        scores = self.scores + move.score_change
        log_ratio = move.log_ratio + proposed.log_evidence - loadings.log_evidence
        if model.joint:
            log_ratio += model.loss(self.scores) - model.loss(scores)
        if log_ratio < -self.rng.exponential():
            return loadings
        added = [] if move.added is None else [move.added]
        self.codes = np.ascontiguousarray(np.column_stack([self.codes[:, kept], *added]))
        self.weights, self.scores = self.weights | move.weights, scores
        return proposed

    def _move_entries(self) -> None:
        """And then λ and v, which need the same products."""
        model, rng, W = self.model, self.rng, self.W
        inputs, H = model.X - self.offset, W @ W.T
        B = inputs @ W.T
        left = B - self.codes @ H
        eta, labels = self.weights["latent"], model.labels
        labels = labels._replace(costs=labels.costs * model.joint)
        precision = model.weights / self.noise
        move_entries(self.codes, left, H, precision, model.real, self.scores, eta, labels, rng)

        settings, width = model.variances, inputs.shape[1]
        errors = np.vecdot(inputs, inputs) - np.vecdot(self.codes, B + left)
        of_errors = normal(model.weights.sum() * width, model.weights @ errors)
        of_loadings = normal(W.size + width, np.trace(H) + self.offset @ self.offset)

        def likelihood(noise: float, prior: float) -> float:
            return of_errors(noise**0.5) + of_loadings(prior**0.5)

        self.noise, self.prior = draw_variances(self.noise, self.prior, settings, likelihood, rng)

    def _draw_weights(self) -> None:
        F = self._design()
        values = np.vstack([part / self.scales[kind] for kind, part in self.weights.items()])
        labels = self.model.labels
        values, self._acceptance = hamiltonian_step(labels, F, values, self.step, self.rng)
        # The loss does not see what all classes share, so that comes from the prior.
        shared = self.rng.normal(0, values.shape[1] ** -0.5, (len(values), 1))
        self._set_weights(F, values - values.mean(axis=1, keepdims=True) + shared)


@dataclass(frozen=True)
class _Move:
    """A proposal to drop a column of the codes, to append one, or both."""

    dropped: int | None
    added: Array | None
    weights: dict[str, Array]
    score_change: Array
    log_ratio: float  # of the priors, and of the chances of the move and its reverse

"""Fitting the regressor's predictive distribution to each validation's held-out errors."""

from dataclasses import dataclass, replace

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.calibration.drift import Drift
from ilsvm.calibration.intervals import Dispersion
from ilsvm.calibration.probabilities import LogOdds
from ilsvm.kernel.fit import Fitted
from ilsvm.kernel.observations import Observations
from ilsvm.kernel.prior.inputs import PriorRows
from ilsvm.kernel.problem import Map
from ilsvm.kernel.solvers.nearest import Nearest
from ilsvm.kernel.transforms import transformed
from ilsvm.kernel.validation.split import Split

from ._errors import Errors, Posterior
from ._predictive import Distribution, Predictive, Spread, at_the_end, chances, horizons

_MOST_ERRORS = 12_000


def calibrate(
    data: Observations, fitted: Fitted, losses: list[str], map_: Map
) -> tuple[Predictive, dict[str, dict[str, float]]]:
    """Also returns the share of each validation's held-out targets within their 90% intervals."""
    model = fitted.model
    later = fitted.blends["later"].split.gate if "later" in fitted.blends else None
    nearest = Nearest.of(model.prior, model.problem, map_)
    found = Predictive(nearest, fitted.working.link, {}, later)
    drifts, coverages = [], {}
    for name, blend in fitted.blends.items():
        split, means = blend.split, blend.held_out[:_MOST_ERRORS]
        rows, variances, surprises = _held_out_posterior(data, nearest, split, map_)
        posteriors = found.posteriors(rows, means, variances, surprises, 0 * means)
        spreads, hits = [], {}
        for output, (loss, posterior) in enumerate(zip(losses, posteriors, strict=True)):
            known = np.flatnonzero(data.weights[split.held_out[:_MOST_ERRORS], output])
            held = _HeldOut(
                data, split, output, loss, known, posterior.at(known), means[known, output]
            )
            spreads.append(held.spread(fitted, found.outputs.get("rows")))
            part = held.distribution(spreads[-1], found.link.powers[output])
            if name == "later":
                drifts.append(held.drift(part))
                part = part._replace(drift=drifts[-1](part.usual(), held.horizons))
            if len(known) and loss != "bernoulli":
                hits[f"coverage_{output}"] = held.coverage(part)
        found.outputs[name] = spreads
        mean = float(np.mean([*hits.values()])) if hits else np.nan
        coverages[name] = {"coverage": mean} | (hits if len(losses) > 1 else {})
    return replace(found, drifts=tuple(drifts)), coverages


@dataclass(frozen=True)
class _HeldOut:
    """One output's known targets among a split's held-out observations."""

    data: Observations
    split: Split
    output: int
    loss: str
    known: Array  # their positions among those
    posterior: Posterior
    means: Array

    def spread(self, fitted: Fitted, of_rows: list[Spread] | None) -> Spread:
        """`of_rows` holds those that the validation "rows" found, unless this is it."""
        split, usual = self.split, of_rows[self.output] if of_rows else None
        if self.loss == "bernoulli":
            weights = self._weights * split.independence
            sample = self.means[:, None], self._y[:, None], weights[:, None]
            if isinstance(usual, LogOdds) and (split.is_thin or not len(weights)):
                return usual.tempered(*sample)
            if not len(weights):  # a row of no weight leaves the prior, whose odds are fair
                sample = np.full((1, 1), 0.5), np.zeros((1, 1)), np.zeros((1, 1))
            return LogOdds.fit(*sample, "labels", np.zeros((0, 0)))
        if usual and split.name == "later":
            return usual
        posterior = self.posterior
        if self.loss == "poisson":
            counts, expected = self._y * self._exposure, self.means * self._exposure
            of_logs = posterior.variances * posterior.scales**2
            return Dispersion.fit(counts, expected, of_logs, self._weights)
        errors = transformed(self._y, fitted.working.link.powers[self.output]) - posterior.centres
        centres = _blurred(posterior.centres, self.data.row[self._own], errors)
        levels = _noise_levels(self.data, fitted.working.weights, self.output)
        units = self._own if split.leaves_out == "record" else split.units[self._own]
        noises = fitted.model.prior.noise * levels
        return Errors.fit(posterior._replace(centres=centres), errors, self._weights, noises, units)

    def distribution(self, spread: Spread, power: float) -> Distribution:
        means = chances(spread, self.means) if self.loss == "bernoulli" else self.means
        return Distribution(spread, self.posterior, power, means * self._exposure, 0 * means)

    def drift(self, part: Distribution) -> Drift:
        if self.loss == "bernoulli":
            return Drift(0.0, 0.0, 0.0)
        usual = expected = part.usual()
        if self.loss == "poisson":  # a count's own scatter about its mean is no drift
            errors, expected = self._y / self.means - 1, np.hypot(usual, part.means**-0.5)
        else:
            errors = transformed(self._y, part.power) - self.posterior.centres
        return Drift.fit(errors, expected, self.horizons, self._weights, usual)

    def coverage(self, part: Distribution) -> float:
        low, high = part.quantiles(np.array([0.05, 0.95])).T
        y = np.rint(self._y * self._exposure) if self.loss == "poisson" else self._y
        return float(np.average((low <= y) & (y <= high), weights=self._weights))

    @property
    def horizons(self) -> Array:
        return np.concatenate([horizons(f.cut, f.rows) for f in self.split.folds])[self.known]

    @property
    def _own(self) -> Array:
        return self.split.held_out[self.known]

    @property
    def _y(self) -> Array:
        return self.data.Y[self._own, self.output]

    @property
    def _weights(self) -> Array:
        return self.data.weights[self._own, self.output]

    @property
    def _exposure(self) -> Array:
        return self.data.exposure[self._own] if self.loss == "poisson" else np.ones(len(self.known))


def _held_out_posterior(
    data: Observations, nearest: Nearest, split: Split, map_: Map
) -> tuple[PriorRows, Array, Array]:
    """The held-out rows as new ones would look, and their scores' variances and surprises."""
    row = data.row[split.held_out[:_MOST_ERRORS]]
    rows = replace(nearest.problem.rows[row], codes=split.codes[:_MOST_ERRORS])
    if split.name == "later":
        rows = at_the_end(split.gate, rows, np.ones(len(row)))
        return rows, *nearest(rows, row, map_)
    if split.leaves_out == "record":  # a record's repeats stay
        return rows, *nearest(rows, np.where(data.total(data.records)[row] <= 1, row, -1), map_)
    units = data.of_rows(split.units)
    return rows, *nearest(rows, units[row], map_, units)


def _noise_levels(data: Observations, working: Array, output: int) -> Array:
    """By how much the last stage lowered the weights of each task, or of all rows."""
    used, task = working[:, output] > 0, data.targets.task
    ratios = data.weights[used, output] / working[used, output]
    usual = ratios.mean() if used.any() else 1.0
    if task is None:
        return np.array([usual])
    sums, counts = (np.bincount(task[used], v, task.max() + 2) for v in (ratios, None))
    return np.where(counts > 0, sums / np.maximum(counts, 1), usual)


def _blurred(centres: Array, row: Array, errors: Array) -> Array:
    """Leaving a target out moves its centre the other way, so the centre's last digits reveal it.

    A mean over each row's repeats, and a little noise, hide that.
    """
    means = np.bincount(row, centres)[row] / np.bincount(row)[row]
    size = np.median(np.abs(errors)) if len(errors) else 0.0
    return means + np.random.default_rng(0).normal(0, 0.2 * size, len(row))

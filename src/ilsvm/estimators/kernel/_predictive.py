"""The distribution of a new target: each validation's errors, and on later rows the drift too."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import ndtr

from ilsvm._util.arrays import Array
from ilsvm.calibration.drift import Drift
from ilsvm.calibration.intervals import Dispersion, count_quantiles
from ilsvm.kernel.compact.variances import CentreVariances
from ilsvm.kernel.fit import Fitted
from ilsvm.kernel.model import Prediction
from ilsvm.kernel.observations import Observations
from ilsvm.kernel.prior.inputs import PriorRows
from ilsvm.kernel.problem import Map
from ilsvm.kernel.solvers.nearest import Nearest
from ilsvm.kernel.transforms import Link, transformed, untransformed
from ilsvm.kernel.validation.gates import Gate, Later
from ilsvm.kernel.validation.split import Split

from ._errors import Errors, Posterior

_MOST_ERRORS = 12_000
_GRID = np.linspace(-3.5, 3.5, 57)  # of normal scores, to integrate over
_INTERVAL = np.array([0.05, 0.95])


@dataclass(frozen=True)
class Predictive:
    nearest: Nearest | CentreVariances
    link: Link
    outputs: dict[str, list]  # by validation and output: Errors, or for counts a Dispersion
    later: Gate | None = None  # tells the rows that drift
    drifts: tuple[Drift, ...] = ()  # for each output

    def quantiles(
        self, found: Prediction, exposure: Array, probabilities: Array, map_: Map
    ) -> Array:
        """Rows × outputs × probabilities."""
        total = np.zeros((*found.means.shape, len(probabilities)))
        for own, shares, output, errors, posterior, drift in self._parts(found, map_):
            counts = found.means[own, output] * exposure[own]
            values = self._quantiles(errors, posterior, drift, counts, probabilities)
            total[own, output] += shares[:, None] * values
        return np.rint(total) if self._is_of_counts else total

    def deviations(self, found: Prediction, exposure: Array, bounds: Array, map_: Map) -> Array:
        if self._is_of_counts:
            means, dispersions = found.means * exposure[:, None], np.zeros(found.means.shape)
            for own, shares, output, errors, posterior, drift in self._parts(found, map_):
                dispersions[own, output] += shares * (_dispersions(errors, posterior) + drift)
            return np.sqrt(means + dispersions * means**2)
        draws = np.clip(self.quantiles(found, exposure, ndtr(_GRID), map_), *bounds[..., None])
        squares = (draws - found.means[..., None]) ** 2
        return np.sqrt(np.average(squares, axis=2, weights=np.exp(-(_GRID**2) / 2)))

    @property
    def _is_of_counts(self) -> bool:
        return isinstance(self.outputs["rows"][0], Dispersion)

    def _parts(self, found: Prediction, map_: Map) -> list[tuple]:
        """For each validation and output: its rows, its shares, and what sets the errors."""
        gaps = np.zeros(found.means.shape)
        if len(found.gappy):
            # A new draw lies further from a few others than they do from their mean.
            count, draws = found.draws.shape[1], transformed(found.draws, self.link.power or 0.0)
            gaps[found.gappy] = draws.var(axis=1) * (count + 1) / max(count - 3, 1)
        is_later = self.later(found.rows) if self.later else np.zeros(len(gaps))
        horizons = _horizons(self.later, found.rows)
        rows = _at_the_end(self.later, found.rows, is_later > 0)
        posteriors = self._posteriors(rows, found.means, *self.nearest(rows, map_=map_), gaps)
        parts = []
        for name, shares in found.shares.items():
            own = np.flatnonzero(shares)
            for output, errors in enumerate(self.outputs[name] if len(own) else ()):
                posterior, drift = posteriors[output].at(own), is_later[own]
                if drift.any():
                    usual = _usual(self.outputs["rows"][output], posterior)
                    drift = drift * self.drifts[output](usual, horizons[own])
                parts.append((own, shares[own], output, errors, posterior, drift))
        return parts

    def _posteriors(
        self, rows: PriorRows, means: Array, variances: Array, surprises: Array, gaps: Array
    ) -> list[Posterior]:
        scales = np.broadcast_to(self.link.scales(rows.codes), means.shape)
        columns = scales, transformed(means, self.link.power or 0.0), variances, surprises, gaps
        return [Posterior(rows, *(own[:, m] for own in columns)) for m in range(means.shape[1])]

    def _quantiles(
        self,
        errors: Errors | Dispersion,
        posterior: Posterior,
        drift: Array,
        counts: Array,
        probabilities: Array,
    ) -> Array:
        if isinstance(errors, Dispersion):
            return count_quantiles(counts, _dispersions(errors, posterior) + drift, probabilities)
        found = posterior.centres[:, None] + errors.with_drift(posterior, probabilities, drift)
        return untransformed(found, self.link.power or 0.0)


def calibrate(
    data: Observations, fitted: Fitted, counts: bool, map_: Map
) -> tuple[Predictive, dict[str, float]]:
    """Also returns the share of each validation's held-out targets within their 90% intervals."""
    model, link, power = fitted.model, fitted.working.link, fitted.working.link.power or 0.0
    later = fitted.blends["later"].split.gate if "later" in fitted.blends else None
    nearest = Nearest.of(model.prior, model.problem, map_)
    found = Predictive(nearest, link, {}, later)
    drifts, coverages = [], {}
    for name, blend in fitted.blends.items():
        split, means = blend.split, blend.held_out[:_MOST_ERRORS]
        held, hits = split.held_out[:_MOST_ERRORS], []
        rows, horizons, variances, surprises = _held_out_posterior(
            data, fitted, nearest, split, map_
        )
        found.outputs[name] = found.outputs["rows"] if name == "later" else []
        posteriors = found._posteriors(rows, means, variances, surprises, 0 * means)
        for output, posterior in enumerate(posteriors):
            known = np.flatnonzero(data.weights[held, output])
            own, posterior, mean = held[known], posterior.at(known), means[known, output]
            y, weights, exposure = (
                data.Y[own, output],
                data.weights[own, output],
                data.exposure[own],
            )
            errors = y / mean - 1 if counts else transformed(y, power) - posterior.centres
            drift = np.zeros(len(own))
            if name == "later":
                usual = _usual(found.outputs[name][output], posterior)
                # A count's own scatter about its mean is no drift.
                scatter = np.hypot(usual, (mean * exposure) ** -0.5) if counts else usual
                drifts.append(Drift.fit(errors, scatter, horizons[known], weights, usual))
                drift = drifts[-1](usual, horizons[known])
            elif counts:
                of_logs = posterior.variances * posterior.scales**2
                fit = Dispersion.fit(y * exposure, mean * exposure, of_logs, weights)
                found.outputs[name].append(fit)
            else:
                levels = _noise_levels(data, fitted.working.weights, output)
                hidden = posterior._replace(
                    centres=_blurred(posterior.centres, data.row[own], errors)
                )
                units = own if split.leaves_out == "record" else split.units[own]
                found.outputs[name].append(
                    Errors.fit(hidden, errors, weights, model.prior.noise * levels, units)
                )
            if len(own):
                fit = found.outputs[name][output]
                low, high = found._quantiles(fit, posterior, drift, mean * exposure, _INTERVAL).T
                y = np.rint(y * exposure) if counts else y
                hits.append(np.average((low <= y) & (y <= high), weights=weights))
        coverages[name] = float(np.mean(hits))
    return replace(found, drifts=tuple(drifts)), coverages


def _held_out_posterior(
    data: Observations, fitted: Fitted, nearest: Nearest, split: Split, map_: Map
) -> tuple[PriorRows, Array, Array, Array]:
    """The held-out rows, their horizons, and their scores' variances and surprises."""
    model, held = fitted.model, split.held_out[:_MOST_ERRORS]
    row, horizons = data.row[held], np.zeros(len(split.held_out))
    if split.name == "later":
        horizons = np.concatenate([_horizons(fold.cut, fold.rows) for fold in split.folds])
        rows = _at_the_end(split.gate, model.problem.rows[row], np.ones(len(row), dtype=bool))
        return rows, horizons, *nearest(rows, row, map_)
    rows = model.problem.rows[row]
    if split.leaves_out != "fold":
        alone = (split.leaves_out == "row") | (data.total(data.records)[row] <= 1)
        return rows, horizons, *nearest(rows, np.where(alone, row, -1), map_)
    units = np.zeros(len(data.table), int)
    units[data.row] = split.units
    rows = replace(rows, codes=np.concatenate([fold.rows.codes for fold in split.folds]))
    return rows, horizons, *nearest(rows, units[row], map_, units)


def _horizons(gate: Gate | None, rows: PriorRows) -> Array:
    return gate.horizons(rows) if isinstance(gate, Later) else np.zeros(len(rows))


def _at_the_end(gate: Gate | None, rows: PriorRows, chosen: Array) -> PriorRows:
    """With the chosen rows at the last training time. The drift answers for the time since."""
    if not isinstance(gate, Later):
        return rows
    places = rows.places.copy()
    places[chosen, gate.number] = gate.knot
    return replace(rows, places=places)


def _dispersions(fit: Dispersion, posterior: Posterior) -> Array:
    return fit(posterior.variances * posterior.scales**2) + posterior.gaps


def _usual(fit: Errors | Dispersion, posterior: Posterior) -> Array:
    return fit.usual(posterior) if isinstance(fit, Errors) else _dispersions(fit, posterior) ** 0.5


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

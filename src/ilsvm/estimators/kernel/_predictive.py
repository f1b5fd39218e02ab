"""The distribution of a new target, calibrated on the judges' held-out errors.

On the scale of the last stage's link, a target is its mean plus an error. The error's size is the
model's own deviation times factors for the row, and its shape comes from a table of quantiles.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from ilsvm._util.arrays import Array
from ilsvm.calibration.intervals import Dispersion, ErrorQuantiles, count_quantiles
from ilsvm.calibration.noise import NoiseFactors
from ilsvm.kernel.fit import Fitted
from ilsvm.kernel.likelihoods import Link, transformed, untransformed
from ilsvm.kernel.model import Prediction
from ilsvm.kernel.observations import Observations
from ilsvm.kernel.prior.inputs import PriorRows
from ilsvm.kernel.problem import Map, Problem
from ilsvm.kernel.solvers.nearest import Nearest

_BINS, _MOST_JUDGED = 10, 12_000
_GRID = np.linspace(-3.5, 3.5, 57)  # of normal scores, to integrate over


class _Local(NamedTuple):
    """For some rows and one output, on the link's scale."""

    rows: PriorRows
    scales: Array  # of a score
    centres: Array
    doubts: Array  # the variance of the score
    surprises: Array

    def deviations(self, noises: Array) -> Array:
        own = (
            noises[np.minimum(self.rows.codes[:, -1], len(noises) - 1)]
            if len(noises) > 1
            else noises
        )
        return np.sqrt(own + self.doubts)


@dataclass(frozen=True)
class Errors:
    """Of one continuous output."""

    noises: Array  # each task's variance and last a new task's, or one for all rows
    edges: Array  # of the bins of the centre, the doubt and the surprise
    factors: NoiseFactors
    quantiles: ErrorQuantiles

    @classmethod
    def fit(
        cls, local: _Local, errors: Array, weights: Array, noises: Array, forward: bool
    ) -> "Errors":
        edges, own = np.zeros((3, 0)), np.ones(len(errors))
        errors, factors = (
            errors / (local.scales * local.deviations(noises) + 1e-300),
            NoiseFactors([], []),
        )
        if len(errors) > _BINS:
            edges = np.quantile(local[2:], np.arange(1, _BINS) / _BINS, axis=1).T
            factors, own = NoiseFactors.fit(
                np.abs(errors), _features(local, edges), weights, len(edges)
            )
        table = local.centres, errors / own, weights
        if forward:  # the next stretch of time may drift the other way
            table = (
                np.tile(local.centres, 2),
                np.r_[errors / own, -errors / own],
                np.tile(weights, 2),
            )
        return cls(noises, edges, factors, ErrorQuantiles.fit(*table))

    def __call__(self, local: _Local, gap_variances: Array, probabilities: Array) -> Array:
        sizes = (
            local.scales
            * local.deviations(self.noises)
            * self.factors(_features(local, self.edges))
        )
        errors = sizes[:, None] * self.quantiles(local.centres, probabilities)
        if gap_variances.any():
            usual = np.ptp(self.quantiles(local.centres, ndtr(np.array([-1.5, 1.5]))), axis=1) / 3
            errors *= np.sqrt(1 + gap_variances / ((sizes * usual) ** 2 + 1e-300))[:, None]
        return local.centres[:, None] + errors


def _noise_levels(given: Array, working: Array, task: Array | None) -> Array:
    """By how much the last stage lowered the weights of each task, or of all rows."""
    used = working > 0
    ratios = given[used] / working[used]
    usual = ratios.mean() if used.any() else 1.0
    if task is None:
        return np.array([usual])
    sums, counts = (np.bincount(task[used], v, task.max() + 2) for v in (ratios, None))
    return np.where(counts > 0, sums / np.maximum(counts, 1), usual)


def _unrevealing(centres: Array, row: Array, errors: Array) -> Array:
    """Leaving a target out moves its centre the other way, so the centre's last digits reveal it.

    A mean over each row's repeats, and a little noise, hide that.
    """
    means = np.bincount(row, centres)[row] / np.bincount(row)[row]
    size = np.median(np.abs(errors)) if len(errors) else 0.0
    return means + np.random.default_rng(0).normal(0, 0.2 * size, len(row))


def _features(local: _Local, edges: Array) -> Array:
    own = [np.searchsorted(cuts, values) for cuts, values in zip(edges, local[2:], strict=True)]
    places = np.maximum(local.rows.places, 0)
    # Each of the first few knots is a bin, for inputs that take few values; then bins are wider.
    bins = np.minimum(np.ceil(places), 2 + places // 3).clip(max=9).astype(int)
    return np.column_stack([*own, bins, local.rows.codes])


@dataclass(frozen=True)
class Predictive:
    nearest: Nearest
    link: Link
    outputs: list  # of Errors, or for counts of Dispersion

    @classmethod
    def fit(cls, data: Observations, fitted: Fitted, counts: bool, each: Map) -> "Predictive":
        model, working = fitted.model, fitted.working
        nearest, link = Nearest.of(model.prior, model.problem, each), working.link
        judges = np.flatnonzero(data.part >= 0)[:_MOST_JUDGED]
        row, found = data.row[judges], np.zeros((2, len(judges), data.Y.shape[1]))
        if data.apart:
            for part in data.parts:
                own, weights = (
                    data.part[judges] == part,
                    working.weights * (data.part != part)[:, None],
                )
                rest = Nearest.of(
                    model.prior, Problem(model.problem.rows, *data.merged(working.Y, weights)), each
                )
                found[:, own] = rest(model.problem.rows[row[own]], each=each)
        else:
            alone = data.copies | (data.total(data.records)[row] <= 1)
            found[:] = nearest(model.problem.rows[row], np.where(alone, row, -1), each)
        outputs: list = []
        for m, power in enumerate([link.power or 0.0] * len(link.scale)):
            known = data.weights[judges, m] > 0
            own, rows = judges[known], model.problem.rows[row[known]]
            scales = np.broadcast_to(link.scales(rows.codes), (len(own), len(link.scale)))[:, m]
            doubts = found[0, known, m]
            y, means, weights = data.Y[own, m], fitted.held_out[own, m], data.weights[own, m]
            if counts:
                outputs.append(
                    Dispersion.fit(
                        y * data.exposure[own],
                        means * data.exposure[own],
                        doubts * scales**2,
                        weights,
                    )
                )
                continue
            errors = transformed(y, power) - transformed(means, power)
            centres = _unrevealing(transformed(means, power), row[known], errors)
            local = _Local(rows, scales, centres, doubts, found[1, known, m])
            levels = _noise_levels(data.weights[:, m], working.weights[:, m], model.targets.task)
            outputs.append(
                Errors.fit(local, errors, weights, model.prior.noise * levels, data.forward)
            )
        return cls(nearest, link, outputs)

    def quantiles(
        self, found: Prediction, exposure: Array, probabilities: Array, each: Map
    ) -> Array:
        """Rows × outputs × probabilities."""
        power, columns = self.link.power or 0.0, []
        for means, output, (local, gaps) in zip(
            found.means.T, self.outputs, self._locals(found, each), strict=True
        ):
            if isinstance(output, Dispersion):
                columns.append(
                    count_quantiles(
                        means * exposure,
                        output(local.doubts * local.scales**2) + gaps,
                        probabilities,
                    )
                )
            else:
                columns.append(untransformed(output(local, gaps, probabilities), power))
        return np.stack(columns, axis=1)

    def deviations(self, found: Prediction, exposure: Array, walls: Array, each: Map) -> Array:
        if isinstance(self.outputs[0], Dispersion):
            pairs = zip(self.outputs, self._locals(found, each), strict=True)
            means = found.means * exposure[:, None]
            dispersions = [
                output(local.doubts * local.scales**2) + gaps for output, (local, gaps) in pairs
            ]
            return np.sqrt(means + np.transpose(dispersions) * means**2)
        draws = np.clip(self.quantiles(found, exposure, ndtr(_GRID), each), *walls[..., None])
        return np.sqrt(
            np.average((draws - found.means[..., None]) ** 2, 2, np.exp(-(_GRID**2) / 2))
        )

    def _locals(self, found: Prediction, each: Map) -> list[tuple[_Local, Array]]:
        """For each output, also the variance that comes from not knowing a gap's value."""
        power, gaps = self.link.power or 0.0, np.zeros(found.means.shape)
        if len(found.gappy):
            # A new draw lies further from a few others than they do from their mean.
            count = found.draws.shape[1]
            gaps[found.gappy] = (
                transformed(found.draws, power).var(axis=1) * (count + 1) / max(count - 3, 1)
            )
        doubts, surprises = self.nearest(found.rows, each=each)
        scales = np.broadcast_to(self.link.scales(found.rows.codes), doubts.shape)
        columns = scales.T, transformed(found.means, power).T, doubts.T, surprises.T, gaps.T
        return [(_Local(found.rows, *own), gap) for *own, gap in zip(*columns, strict=True)]

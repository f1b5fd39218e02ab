"""What a fit leaves: the ensemble, and the training data that variances and effects come from."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.tabular import Table

from . import defaults
from .ensemble import Ensemble
from .likelihoods import Targets
from .prior.covariance import Prior
from .prior.inputs import InputMap, PriorRows
from .problem import Map, Problem

_DONOR_POOL = 2000


class Prediction(NamedTuple):
    rows: PriorRows
    means: Array
    gappy: Array  # the rows with gaps that the fit never saw
    draws: Array  # their means under each donor: those rows × donors × outputs


@dataclass(frozen=True)
class Model:
    inputs: InputMap
    ensemble: Ensemble
    prior: Prior  # of the last stage
    problem: Problem  # likewise
    row: Array  # of each observation
    targets: Targets
    records: Array  # how many each observation stands for
    counted: bool  # the weights are numbers of records

    def predict(self, table: Table, each: Map = map) -> Prediction:
        rows, gaps = self.inputs(table), self.inputs.unlearned_gaps(table)
        means, gappy = self.ensemble.means(rows, each), np.flatnonzero(gaps.any(axis=1))
        draws = np.zeros((0, 2, means.shape[1]))
        if len(gappy):
            filled = self._filled(rows[gappy], gaps[gappy])
            draws = self.ensemble.means(filled, each).reshape(len(gappy), -1, means.shape[1])
            means[gappy] = draws.mean(axis=1)
        return Prediction(rows, means, gappy, draws)

    def _filled(self, rows: PriorRows, gaps: Array) -> PriorRows:
        """Each row several times, its gaps filled from the training rows most like it otherwise."""
        pool = self.problem.rows[:_DONOR_POOL]
        count = min(defaults.DONORS, len(pool))
        donors = np.empty((len(rows), count), int)
        patterns, pattern = np.unique(gaps, axis=0, return_inverse=True)
        for number, blank in enumerate(patterns):
            own = np.flatnonzero(pattern == number)
            a, b = (
                self.prior.embed(replace(r, places=r.places * ~blank)) for r in (rows[own], pool)
            )
            likeness = self.prior.between(a, b, linear=False)
            donors[own] = np.argpartition(-likeness, count - 1, axis=1)[:, :count]
        again = np.repeat(np.arange(len(rows)), count)
        places = np.where(gaps[again], pool.places[donors.ravel()], rows.places[again])
        return replace(rows[again], places=places)

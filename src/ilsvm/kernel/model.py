"""What a fit leaves: the ensemble, and the training data that variances and effects come from."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.tabular import Table

from . import defaults
from .likelihoods import Targets
from .prior.covariance import Prior
from .prior.inputs import InputMap, PriorRows
from .problem import Map, Regression
from .transforms import Link
from .validation.gates import Gate

_DONOR_POOL = 2000


class Scorer(Protocol):
    def scores(self, new: PriorRows, map_: Map = map) -> Array: ...


@dataclass(frozen=True)
class FittedMember:
    solution: Scorer
    link: Link
    weights: Array  # for each output


@dataclass(frozen=True)
class Ensemble:
    """The fitted members, whose weighted sum is the prediction."""

    members: tuple[FittedMember, ...]
    base: Array
    floor: Array  # of a member's mean and of the whole; −∞ unless the targets are positive

    def means(self, rows: PriorRows, map_: Map = map) -> Array:
        total = np.tile(self.base, (len(rows), 1))
        for member in self.members:
            total += member.weights * np.maximum(
                member.link.mean(member.solution.scores(rows, map_), rows.codes), self.floor
            )
        return np.maximum(total, self.floor)


class Prediction(NamedTuple):
    rows: PriorRows
    shares: dict[str, Array]  # of each validation in each row
    means: Array
    gappy: Array  # the rows with gaps that the fit never saw
    draws: Array  # their means under each donor: those rows × donors × outputs


@dataclass(frozen=True)
class Route:
    """The ensemble that one validation chose, for the new rows that resemble its held-out ones."""

    name: str
    gate: Gate
    ensemble: Ensemble


@dataclass(frozen=True)
class Model:
    inputs: InputMap
    ensemble: Ensemble  # of the validation "rows", for the rows that no route takes
    prior: Prior  # of the last stage
    problem: Regression  # likewise
    row: Array  # of each observation
    targets: Targets
    records: Array  # how many each observation stands for
    counted: bool  # the weights are numbers of records
    routes: tuple[Route, ...] = ()  # the first has the first pick
    groups: Array | None = None  # the user's, of each observation, unless they are a category

    def predict(self, table: Table, map_: Map = map) -> Prediction:
        rows, gaps = self.inputs(table), self.inputs.unlearned_gaps(table)
        shares, gappy = self.shares(rows), np.flatnonzero(gaps.any(axis=1))
        means = self.means(rows, shares, map_)
        draws = np.zeros((0, 2, means.shape[1]))
        if len(gappy):
            filled = self._filled(rows[gappy], gaps[gappy])
            found = self.means(filled, self.shares(filled), map_)
            draws = found.reshape(len(gappy), -1, means.shape[1])
            means[gappy] = draws.mean(axis=1)
        return Prediction(rows, shares, means, gappy, draws)

    def shares(self, rows: PriorRows) -> dict[str, Array]:
        shares, left = {}, np.ones(len(rows))
        for route in self.routes:
            shares[route.name] = left * route.gate(rows)
            left = left - shares[route.name]
        return shares | {"rows": left}

    def means(self, rows: PriorRows, shares: dict[str, Array], map_: Map = map) -> Array:
        ensembles = {route.name: route.ensemble for route in self.routes} | {"rows": self.ensemble}
        total = np.zeros((len(rows), len(self.ensemble.base)))
        for name, share in shares.items():
            if len(own := np.flatnonzero(share)):
                total[own] += share[own, None] * ensembles[name].means(rows[own], map_)
        return total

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

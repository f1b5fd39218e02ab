"""The ways to hold observations out: at random, in whole groups, or after a cut in time."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..observations import Observations
from ..prior.inputs import InputMap, PriorRows
from .gates import Always, Gate, Later, NewLevel
from .groups import Groups, are_same, grouped_share


@dataclass(frozen=True)
class Fold:
    training: Array  # a mask of the observations
    validation: Array  # their positions, in random order
    rows: PriorRows  # the validation rows, as a model of the training rows would see them
    cut: Later | None = None  # where the training rows end


@dataclass(frozen=True, eq=False)
class Split:
    """An observation may be held out by one fold, by several, or by none."""

    name: str
    folds: list[Fold]
    gate: Gate  # tells the new rows that are like the held-out ones
    units: Array  # each observation's rank: equal for those that are held out together
    # What a solve must not see. A record or a row needs no refit: a formula leaves it out.
    leaves_out: Literal["record", "row", "fold"]

    @cached_property
    def held_out(self) -> Array:
        """The observations that are held out, fold after fold."""
        return np.concatenate([fold.validation for fold in self.folds])

    @cached_property
    def codes(self) -> Array:
        """Their categories, as a model of the training rows would see them."""
        return np.concatenate([fold.rows.codes for fold in self.folds])

    @cached_property
    def is_thin(self) -> bool:
        """Whether it holds so few independent draws that it may only adjust what "rows" found."""
        few = len(np.unique(self.units[self.held_out])) < defaults.MANY_GROUPS
        return self.name == "later" or (few and self.name != "rows")

    @cached_property
    def independence(self) -> float:
        """What a held-out record is worth beside an independent one: 1 / √(records per unit)."""
        if self.leaves_out == "record":
            return 1.0
        return float(np.sqrt(len(np.unique(self.units[self.held_out])) / len(self.held_out)))


def by_rows(data: Observations, rows: PriorRows, groups: Array | None, seed: int) -> Split:
    """The folds that the priors learn from. They keep `groups` whole, if those are many."""
    units = (
        _units(data, groups, seed) if groups is not None and are_many(data, groups) else data.row
    )
    return Split("rows", _dealt(data, rows, units, _share(len(rows))), Always(), units, "record")


def by_groups(data: Observations, rows: PriorRows, groups: Groups, seed: int) -> Split:
    if are_same(groups.codes, data.row) and not isinstance(groups.gate, NewLevel):
        split = by_rows(data, rows, groups.codes, seed)
        return replace(split, name=groups.name, gate=groups.gate, leaves_out="row")
    units, share = _units(data, groups.codes, seed), _share(len(rows))
    folds = _dealt(data, rows, units, share if units.max() * share >= defaults.MANY_GROUPS else 1)
    folds = [_capped(fold, len(folds)) for fold in folds]
    if isinstance(groups.gate, NewLevel):
        for fold in folds:
            fold.rows.codes[:, groups.gate.category] = -1
    return Split(groups.name, folds, groups.gate, units, "fold")


def by_time(data: Observations, rows: PriorRows, inputs: InputMap) -> Split | None:
    """Each fold trains up to a cut, and is tested on what follows, for half as long again."""
    if data.order is not None:
        return _by_order(data, rows, data.order)
    if data.time not in inputs.numbers.tolist():
        return None
    number = inputs.numbers.tolist().index(data.time)
    knots, time = inputs.own_knots(number), inputs.values(rows.places, number)[data.row]
    # A cut lies at a knot, so that the warp can end there as it does at the last training row.
    before = [np.average(time <= knot, weights=data.records) for knot in knots[1:-1]]
    nearest = {1 + int(np.argmin(np.abs(np.subtract(before, s)))) for s in defaults.CUTS if before}
    folds = []
    for knot in sorted(nearest):
        training, span = time <= knots[knot], knots[knot] - knots[0]
        end = max(knots[knot] + span / 2, time[~training].min())
        validation = np.flatnonzero(~training & (time <= end))
        later = rows[data.row[validation]]
        later.places[:, number] = knot * (time[validation] - knots[0]) / span
        folds.append(_capped(Fold(training, validation, later, Later(number, knot)), len(nearest)))
    gate, stretches = Later(number, len(knots) - 1), np.ceil(rows.places[data.row, number])
    return Split("later", folds, gate, stretches, "fold") if folds else None


def are_many(data: Observations, groups: Array) -> bool:
    """Whether enough groups hold enough records for the learning to go by them."""
    held_out = (groups.max() + 1) * _share(len(data.table))
    return (
        held_out >= defaults.LEAST_GROUPS and grouped_share(data, groups) >= defaults.MANY_GROUPED
    )


def _by_order(data: Observations, rows: PriorRows, order: Array) -> Split | None:
    folds = []
    for share in defaults.CUTS:
        training = order < 100 * share
        validation = np.flatnonzero(~training & (order < 150 * share))
        if len(validation):
            fold = Fold(training, validation, rows[data.row[validation]])
            folds.append(_capped(fold, len(defaults.CUTS)))
    return Split("later", folds, Always(), order // 5, "fold") if folds else None


def _share(count: int) -> float:
    """Of so many rows, the share to hold out."""
    return 1.0 if count <= defaults.FEW_ROWS else min(0.2, defaults.MOST_HELD_OUT / count)


def _units(data: Observations, codes: Array, seed: int) -> Array:
    """A random rank for each group. The rows are in random order already."""
    if are_same(codes, data.row):
        return data.row
    return np.random.default_rng(seed).permutation(codes.max() + 1)[codes]


def _dealt(data: Observations, rows: PriorRows, units: Array, share: float) -> list[Fold]:
    """Every unit in one of a few folds, or this share of the units in one."""
    if share < 1:
        masks = [(units * share) % 1 < share - 1e-9]
    else:
        masks = [units % defaults.FOLDS == k for k in range(min(defaults.FOLDS, units.max() + 1))]
    # A single unit must train too.
    return [Fold(~held | held.all(), np.flatnonzero(held), rows[data.row[held]]) for held in masks]


def _capped(fold: Fold, folds: int) -> Fold:
    most = 2 * defaults.MOST_HELD_OUT // folds
    return replace(fold, validation=fold.validation[:most], rows=fold.rows[:most])

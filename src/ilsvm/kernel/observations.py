"""The training data in an order of its own, with equal records merged.

So neither the order of the records nor how their weights are spelt changes a fit. An *observation*
is a distinct record, and a *row* a distinct set of inputs.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix
from ilsvm.tabular import Table, hashes

from .likelihoods import Targets


@dataclass(frozen=True)
class Records:
    """As the user gave them, less those of no weight."""

    table: Table
    Y: Array  # NaN is unknown
    weights: Array
    counted: bool  # whether a weight of 2 is two records, or one that matters more
    exposure: Array
    has_task: bool = False  # the table's last category is the task
    groups: Array | None = None  # codes of the records that belong together
    dates: tuple[int, ...] = ()  # the table's numbers that come from dates or times
    time: int | None = None  # the one of them that says when a record was made
    time_ordered: bool = False  # the order of the records says it instead


@dataclass(frozen=True)
class Observations:
    table: Table  # the distinct rows, shuffled
    row: Array
    Y: Array  # 0 where unknown
    weights: Array  # observations × outputs; 0 where unknown
    records: Array  # how many each stands for
    counted: bool  # the weights are those numbers
    exposure: Array
    has_task: bool
    groups: Array | None
    dates: tuple[int, ...]
    time: int | None
    order: Array | None  # each one's stretch of the records, if their order is their time
    of_record: Array  # each record's observation

    @property
    def targets(self) -> Targets:
        task = self.table.codes[self.row, -1] if self.has_task else None
        return Targets(self.Y, self.weights, self.exposure, task)

    @cached_property
    def _by_row(self) -> Matrix:
        return sparse.csr_array((np.ones(len(self.row)), (self.row, np.arange(len(self.row)))))

    def total(self, values: Array) -> Array:
        return self._by_row @ values

    def of_rows(self, codes: Array) -> Array:
        """Each row's code, which is that of its last observation."""
        found = np.zeros(len(self.table), int)
        found[self.row] = codes
        return found

    def merged(self, Y: Array, weights: Array) -> tuple[Array, Array]:
        """Each row's mean and its total weight."""
        totals = self.total(weights)
        return self.total(weights * Y) / np.where(totals > 0, totals, 1.0), totals


def observe(records: Records, seed: int) -> Observations:
    weights, counted = records.weights, records.counted
    if not counted:
        # Their scale does not matter. Single precision hides the order in which they were added.
        weights = (weights / weights.mean()).clip(1e-30).astype(np.float32).astype(float)
        counted = bool((weights == 1).all())
    first_of_row, row = _distinct(records.table.keys(seed))
    # A hundred stretches are enough to cut between, and leave most repeats merged.
    order = np.arange(len(row)) * 100 // len(row) if records.time_ordered else None
    extras = [records.groups, order, None if counted else weights]
    keys = [row, records.exposure, records.Y, *(own for own in extras if own is not None)]
    first, same = _distinct(hashes(np.column_stack(keys), seed))
    totals = np.bincount(same, weights).clip(1e-30).astype(np.float32).astype(float)
    return Observations(
        table=records.table[first_of_row],
        row=row[first],
        Y=np.nan_to_num(records.Y[first]),
        weights=totals[:, None] * ~np.isnan(records.Y[first]),
        records=totals if counted else np.bincount(same).astype(float),
        counted=counted,
        exposure=records.exposure[first],
        has_task=records.has_task,
        groups=None if records.groups is None else records.groups[first],
        dates=records.dates,
        time=records.time,
        order=None if order is None else order[first],
        of_record=same,
    )


def _distinct(keys: Array) -> tuple[Array, Array]:
    return np.unique(keys, return_index=True, return_inverse=True)[1:]

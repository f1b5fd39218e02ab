"""The training data in an order of its own, with equal records merged and judges set apart.

So neither the order of the rows nor how weights are spelt changes a fit. An *observation* is a
distinct record, and a *row* a distinct set of inputs. *Judges* are kept from the learning.
"""

import warnings
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix
from ilsvm.tabular import Table, hashes

from . import defaults
from .twins import first_twins

_LEAST_ROWS = 30  # fewer distinct rows are the cells of a design, and none can be spared


@dataclass(frozen=True)
class Records:
    """As the user gave them, less those of no weight."""

    table: Table
    Y: Array  # NaN is unknown
    weights: Array
    counted: bool  # whether a weight of 2 is two records, or one that matters more
    exposure: Array
    groups: Array | None  # codes of the records that must be left out together
    time_ordered: bool


@dataclass(frozen=True)
class Observations:
    table: Table  # the distinct rows, shuffled
    row: Array
    Y: Array  # 0 where unknown
    weights: Array  # observations × outputs; 0 where unknown
    records: Array  # how many each stands for
    counted: bool  # the weights are those numbers
    exposure: Array
    part: Array  # the learning that it judges, or −1
    copies: bool  # a row's observations are one record, and are left out together
    apart: bool  # judges must be kept from the solves too: leaving one out would not hide it
    forward: bool  # they are the latest rows

    @property
    def parts(self) -> range:
        return range(self.part.max() + 1)

    @cached_property
    def _by_row(self) -> Matrix:
        return sparse.csr_array((np.ones(len(self.row)), (self.row, np.arange(len(self.row)))))

    def total(self, values: Array) -> Array:
        return self._by_row @ values

    def merged(self, Y: Array, weights: Array) -> tuple[Array, Array]:
        """Each row's mean and its total weight."""
        totals = self.total(weights)
        return self.total(weights * Y) / np.where(totals > 0, totals, 1.0), totals


def observe(records: Records, seed: int) -> Observations:
    table, Y, weights = records.table, records.Y, records.weights
    first, row = _distinct(table.keys(seed))
    distinct, twinned = table[first], False
    if (twin := first_twins(distinct, row, Y)) is not None:
        warnings.warn(
            f"{np.sum(twin != np.arange(len(twin)))} rows nearly repeat others, inputs and target "
            "alike. They count as copies, and are left out together when the fit tests itself.",
            stacklevel=3,
        )
        kept, place = np.unique(twin, return_inverse=True)
        distinct, row, twinned = distinct[kept], place[row], True
    part, apart = _parts(records, row, seed)
    keys = hashes(np.column_stack([row, part, records.exposure, Y]), seed)
    first, same = _distinct(keys)
    counts = np.bincount(same, weights if records.counted else None).astype(float)
    grouped = records.groups is not None and _repeats_share_groups(row, records.groups)
    row, Y, known = row[first], np.nan_to_num(Y[first]), ~np.isnan(Y[first])
    copies = len(distinct) >= _LEAST_ROWS and (twinned or grouped or _agree(row, Y, counts))
    weights = np.bincount(same, weights)
    if copies or not records.counted:
        weights *= (len(distinct) if copies else len(same)) / weights.sum()
    # Rounding to single precision hides the order in which weights were added up.
    weights = weights.astype(np.float32).astype(float)[:, None] * known
    counted = records.counted and not copies
    return Observations(
        distinct,
        row,
        Y,
        weights,
        counts,
        counted,
        records.exposure[first],
        part[first],
        copies,
        apart,
        apart and records.time_ordered,
    )


def _distinct(keys: Array) -> tuple[Array, Array]:
    return np.unique(keys, return_index=True, return_inverse=True)[1:]


def _parts(records: Records, row: Array, seed: int) -> tuple[Array, bool]:
    """Each record's part, and whether a part hides more than its own rows."""
    count, units, apart = row.max() + 1, row, False
    if records.time_ordered and len(row) >= _LEAST_ROWS:
        return np.where(np.arange(len(row)) < 0.8 * len(row), -1, 0), True
    if records.groups is not None and (groups := records.groups.max() + 1) > 1:
        apart = len(np.unique(records.groups * count + row)) > groups
        if apart:
            units = np.random.default_rng(seed).permutation(groups)[records.groups]
    if count <= defaults.FEW_ROWS:
        enough = count >= _LEAST_ROWS
        return units % (defaults.REPLICAS if enough else 1), apart and enough
    share = min(0.2, defaults.MOST_JUDGES / count)
    return np.where((units * share) % 1 < share - 1e-9, 0, -1), apart


def _repeats_share_groups(row: Array, groups: Array) -> bool:
    pairs = len(np.unique(groups * (row.max() + 1) + row))
    return len(row) - pairs > (len(row) - row.max() - 1) / 2


def _agree(row: Array, Y: Array, counts: Array) -> bool:
    """Whether repeats differ in their targets far more rarely than two random records do."""
    tolerance = defaults.COPY_TOLERANCE * Y.std(axis=0)
    order = np.argsort(row, kind="stable")
    repeats = row[order[1:]] == row[order[:-1]]
    differ = (np.abs(np.diff(Y[order], axis=0)) > tolerance).any(axis=1)
    # Of two neighbours in one row, the rarer says how many records disagree.
    rarer = np.minimum(counts[order[1:]], counts[order[:-1]])
    spare = np.maximum(np.bincount(row, counts) - 1, 0).sum()
    return bool(rarer @ (repeats & differ) < 0.1 * spare * differ[~repeats].mean())

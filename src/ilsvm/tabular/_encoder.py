"""Which columns are numbers, dates and categories, and how each becomes part of a `Table`."""

import warnings
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

from ._dates import CYCLES, as_dates, cycles_of, days_of, zone_of
from ._kinds import column_of, kind_of, numbers_of
from ._levels import Matcher, factorised, levels_of, spelling
from ._table import Table

_GAP = "\N{EMPTY SET}"
_FEW_ROWS = 10  # fewer may all be new by chance


class UnseenLevelsWarning(UserWarning):
    """Most of a column's values are none of the fit's levels."""


@dataclass(frozen=True)
class Encoder:
    """Each list holds positions among X's columns."""

    names: list[str]
    numbers: list[int]
    dates: list[int]
    cycles: list[list[float]]  # for each date, the periods that the fit saw come round again
    categories: list[int]
    levels: list[list[Any]]  # None stands for a gap
    zones: dict[int, str] = field(default_factory=dict)  # of the dates that have one

    @classmethod
    def fit(cls, X: Any, categorical: Array, names: list[str]) -> "Encoder":
        """X is a DataFrame, an array or a CSR matrix. `categorical` marks further categories."""
        framed = isinstance(X, pd.DataFrame)
        kinds = np.where(categorical, "category", "number")
        if framed or X.dtype.kind not in "biuf":
            for j in np.flatnonzero(~categorical).tolist():
                kinds[j] = kind_of(column_of(X, j), names[j], framed)
        numbers, dates, categories = (
            np.flatnonzero(kinds == k).tolist() for k in ("number", "date", "category")
        )
        zones = {j: zone for j in dates if (zone := zone_of(column_of(X, j), names[j]))}
        days = (days_of(column_of(X, j), names[j], zones.get(j, "")) for j in dates)
        cycles = [[CYCLES[cycle] for cycle in cycles_of(own)] for own in days]
        levels = [levels_of(column_of(X, j)) for j in categories]
        return cls(names, numbers, dates, cycles, categories, levels, zones)

    @property
    def sources(self) -> Array:
        """The column of X that each of the table's numbers comes from."""
        widths = [1 + 2 * len(cycles) for cycles in self.cycles]
        return np.r_[self.numbers, np.repeat(self.dates, widths)].astype(int)

    def __call__(self, X: Any) -> Table:
        numbers, extra = self._numbers(X), []
        for j, cycles in zip(self.dates, self.cycles, strict=True):
            days = self.days(X, j)
            extra += [days, *(wave for period in cycles for wave in _waves(days, period))]
        if extra:
            join = sparse.hstack if sparse.issparse(numbers) else np.hstack
            numbers = join([numbers, np.column_stack(extra)])
        codes = np.empty((X.shape[0], len(self.categories)), np.int32)
        for c, j in enumerate(self.categories):
            entries, found = factorised(column_of(X, j))
            codes[:, c] = np.array([*map(self._matchers[c], found)])[entries]
            known = entries[entries >= 0]
            unseen = known[codes[entries >= 0, c] < 0]
            if len(known) >= _FEW_ROWS and 2 * len(unseen) > len(known) and self.levels[c]:
                warnings.warn(
                    f"In column {self.names[j]!r}, {len(unseen)} of {len(known)} values are none "
                    f"that the model knows, such as {found[unseen[0]]!r}. They are predicted from "
                    "what the levels share.",
                    UnseenLevelsWarning,
                    stacklevel=2,
                )
        return Table(sparse.csr_array(numbers) if sparse.issparse(numbers) else numbers, codes)

    def days(self, X: Any, j: int) -> Array:
        """The dates in column j, as days since 1970 on the clock of the fit."""
        return days_of(column_of(X, j), self.names[j], self.zones.get(j, ""))

    def frame(self, X: Any) -> pd.DataFrame:
        """Floats and text categories, named by position, as other libraries can read them.

        A date is its days since 1970. Its hour, weekday and day of the year come after X's columns.
        """
        columns: dict[int, Any] = {
            j: numbers_of(column_of(X, j), self.names[j]) for j in self.numbers
        }
        for j, match in zip(self.categories, self._matchers, strict=True):
            entries, found = factorised(column_of(X, j))
            texts = [spelling(v if (c := match(v)) < 0 else match.levels[c]) for v in found[:-1]]
            columns[j] = pd.Categorical(np.array([*texts, _GAP], dtype=object)[entries])
        for number, j in enumerate(self.dates):
            columns[j] = self.days(X, j)
            when = pd.DatetimeIndex(as_dates(columns[j]))
            parts = when.hour + when.minute / 60, when.day_of_week, when.day_of_year
            for k, part in enumerate(parts, len(self.names) + 3 * number):
                columns[k] = part.to_numpy(float)
        return pd.DataFrame({str(j): columns[j] for j in sorted(columns)})

    @cached_property
    def _matchers(self) -> list[Matcher]:
        pairs = zip(self.categories, self.levels, strict=True)
        return [Matcher(levels, self.names[j]) for j, levels in pairs]

    def _numbers(self, X: Any) -> Matrix:
        framed = isinstance(X, pd.DataFrame)
        if not framed and X.dtype.kind in "biuf":
            block = (X if len(self.numbers) == X.shape[1] else X[:, self.numbers]).astype(
                float, copy=False
            )
        else:
            columns = [column_of(X, j) for j in self.numbers]
            values = (
                numbers_of(c, self.names[j]) for c, j in zip(columns, self.numbers, strict=True)
            )
            if any(isinstance(column.dtype, pd.SparseDtype) for column in columns):
                block = sparse.vstack([sparse.csr_array(v[None]) for v in values]).T.tocsr()
            else:
                block = np.reshape(list(values), (len(columns), len(X))).T
        if (infinite := np.isinf(block.data if sparse.issparse(block) else block)).any():
            place = (
                block.indices[infinite][0] if sparse.issparse(block) else infinite.nonzero()[1][0]
            )
            name = self.names[self.numbers[place]]
            raise ValueError(f"Column {name!r} of X contains infinity. Mark a gap with NaN.")
        return block


def _waves(days: Array, period: float) -> Array:
    angle = 2 * np.pi * (days % period) / period
    return np.round([np.cos(angle), np.sin(angle)], 9)

"""A table as the prior sees it: places among knots, codes, and a sparse block of words."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix
from ilsvm.tabular import Table

from .. import defaults


@dataclass(frozen=True)
class PriorRows:
    places: Array  # rows × numbers: 2.5 is halfway between the third knot and the fourth
    codes: Array  # rows × categories: first the numbers' gaps, then the table's own
    words: Matrix | None

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, chosen: Array | slice) -> "PriorRows":
        words = None if self.words is None else self.words[chosen]
        return PriorRows(self.places[chosen], self.codes[chosen], words)


@dataclass(frozen=True)
class Words:
    """Many mostly empty columns, which together are one input of Z. Rare ones weigh more."""

    columns: Array
    factors: Array
    counts: bool  # a word's second use says less than its first, so counts are rooted

    @classmethod
    def fit(cls, X: Matrix, columns: Array) -> "Words":
        block = sparse.csr_array(X[:, columns])
        counts = bool((block.data >= 0).all() and (block.data % 1 == 0).all())
        filled = (block != 0).sum(axis=0)
        factors = 1 + np.log((1 + X.shape[0]) / (1 + filled))
        if not counts:  # the columns may be in any units
            factors *= filled / abs(block).sum(axis=0)
        squares = cls(columns, factors, counts)(X).power(2).sum() / X.shape[0]
        return cls(columns, factors / np.sqrt(squares), counts)

    def __call__(self, X: Matrix) -> Matrix:
        block = sparse.csr_array(X[:, self.columns])
        values = np.nan_to_num(block.data)
        values = np.sign(values) * np.sqrt(np.abs(values)) if self.counts else values
        block.data = values * self.factors[block.indices]
        # A faint word that all rows share gives empty rows a direction.
        return sparse.hstack([block, np.full((X.shape[0], 1), 1e-3)], format="csr")


@dataclass(frozen=True)
class InputMap:
    numbers: Array  # the table's numbers that vary, and are not words
    knots: Array  # numbers × (SEGMENTS + 1), padded with the last knot
    medians: Array
    fences: Array  # 2 × numbers: the first and the last percentile
    gappy: Array  # the table's numbers whose gaps are a category of their own
    words: Words | None

    @classmethod
    def fit(cls, table: Table) -> "InputMap":
        X, count = table.numbers, len(table)
        filled = np.asarray((X != 0).sum(axis=0))
        gaps = np.asarray((X != X).sum(axis=0))
        is_word = (filled > 0) & (filled < defaults.WORD_FILL * count) & (gaps == 0)
        is_word &= is_word.sum() > defaults.WORD_COLUMNS
        others = np.flatnonzero(~is_word & (filled > 0) & (gaps < count))
        if is_word.any():  # common words, with a few uses in most rows, are in the bag too
            uses = np.asarray(abs(X).sum(axis=0)) / np.maximum(filled, 1)
            is_word |= (uses >= 1) & (uses < 3) & (filled < 0.7 * count)
        known = [x[~np.isnan(x)] for x in np.sort(_dense(X, others).T)]
        varies = np.array([x[0] < x[-1] for x in known], dtype=bool)
        known = [x for x in known if x[0] < x[-1]]
        return cls(
            others[varies],
            np.reshape([_knots(x) for x in known], (-1, defaults.SEGMENTS + 1)),
            np.array([x[len(x) // 2] for x in known]),
            np.reshape([x[[len(x) // 100, -1 - len(x) // 100]] for x in known], (-1, 2)).T,
            np.flatnonzero((gaps >= defaults.LEAST_GAPS) & (gaps < count)),
            Words.fit(X, np.flatnonzero(is_word)) if is_word.any() else None,
        )

    @cached_property
    def segments(self) -> Array:
        return (self.knots[:, 1:] > self.knots[:, :-1]).sum(axis=1)

    def __call__(self, table: Table) -> PriorRows:
        X, step = table.numbers, 2**21 // (len(self.numbers) + 1) + 1
        parts = (
            _dense(X[start : start + step], self.numbers) for start in range(0, len(table), step)
        )
        codes = np.hstack([np.isnan(_dense(X, self.gappy)), table.codes]).astype(np.int32)
        return PriorRows(
            np.concatenate(list(map(self.places, parts))),
            np.ascontiguousarray(codes),
            self.words(X) if self.words else None,
        )

    def places(self, X: Array) -> Array:
        X = np.where(np.isnan(X), self.medians, X)
        # Past the outer knots a place grows at the mean rate, for three times the usual range.
        low, high = self.knots[:, 0], self.knots[:, -1]
        reach = np.maximum(3 * (self.fences[1] - self.fences[0]) / (high - low), 1)
        places = np.clip((X - np.clip(X, low, high)) / (high - low), -reach, reach) * self.segments
        steps = np.arange(self.knots.shape[1], dtype=float)
        for d, last in enumerate(self.segments + 1):
            places[:, d] += np.interp(X[:, d], self.knots[d, :last], steps[:last])
        return places.astype(np.float32, order="C")

    def own_knots(self, number: int) -> Array:
        return self.knots[number, : self.segments[number] + 1]

    def values(self, places: Array, number: int) -> Array:
        """Undo `places` for one number, within its outer knots."""
        knots = self.own_knots(number)
        return np.interp(places[:, number], np.arange(len(knots)), knots)

    def unlearned_gaps(self, table: Table) -> Array:
        """Rows × numbers: the gaps of columns that had next to none in the fit."""
        gaps = np.isnan(_dense(table.numbers, self.numbers))
        return gaps & ~np.isin(self.numbers, self.gappy) if gaps.any() else gaps

    def first_warps(self, rows: PriorRows) -> tuple[Array, Array]:
        """The segments' lengths before learning, and the knots' values for the linear term.

        A length is the geometric mean of the segment's share of the rows and of the range.
        """
        lengths, lines = np.zeros(np.diff(self.knots).shape), np.zeros(self.knots.shape)
        for d, last in enumerate(self.segments):
            places, steps = np.sort(rows.places[: defaults.POOL_ROWS, d]), np.arange(last + 1)
            line = self.knots[d, : last + 1] - self.medians[d]
            line /= np.abs(line).max()
            x = np.interp(places, steps, line)
            usual = np.clip(x, *np.quantile(x, [0.01, 0.99])).std() or x.std() or 1.0
            ranks = np.searchsorted(places, steps) + np.searchsorted(places, steps, "right")
            own = np.sqrt((np.diff(ranks) + 1) * np.minimum(np.diff(line) / usual, 3))
            deviation = np.interp(places, steps, np.r_[0, own.cumsum()]).std()
            lengths[d, :last] = own / max(deviation, 0.15 * own.sum())  # rare flags stay modest
            lines[d, : last + 1] = (line - x.mean()) / max(
                x.std(), np.ptp(line) * max(0.15 / last, 0.02)
            )
        return lengths, lines


def _dense(X: Matrix, columns: Array) -> Array:
    return X[:, columns].toarray() if sparse.issparse(X) else X[:, columns]


def _knots(ordered: Array) -> Array:
    """Quantiles of the rows and of the distinct values. Two near the ends fence off outliers."""
    knots, third = np.unique(ordered), defaults.SEGMENTS // 3
    if len(knots) > defaults.SEGMENTS + 1:
        of_rows, of_values = (
            np.r_[0.01, 0.99, np.linspace(0, 1, 2 * third)],
            np.linspace(0, 1, third + 1),
        )
        picked = [
            v[np.rint(q * (len(v) - 1)).astype(int)]
            for v, q in ((ordered, of_rows), (knots, of_values))
        ]
        knots = np.unique(np.concatenate(picked))
    return np.pad(knots, (0, defaults.SEGMENTS + 1 - len(knots)), mode="edge")

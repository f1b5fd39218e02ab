"""The inputs' map without any one row's value. Knots are quantiles, and so values of rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array
from ilsvm._util.privacy import LEAST_ROWS

from ..prior.covariance import Prior
from ..prior.inputs import InputMap, PriorRows


@dataclass(frozen=True)
class Blur:
    """From the full model's view of a row to the compact one's."""

    old: InputMap
    new: InputMap
    shared: list[Array]  # for each category, which levels have enough rows to be kept
    words: Array | None  # which of them more than one row has

    @classmethod
    def of(cls, old: InputMap, rows: PriorRows, records: Array, has_task: bool) -> "Blur":
        """Each knot becomes the mean of the values nearest to it in rank."""
        copies = np.minimum(np.ceil(records), LEAST_ROWS).astype(int)
        knots, medians, fences = old.knots.copy(), old.medians.copy(), old.fences.copy()
        for d, last in enumerate(old.segments):
            values = _values(old, d, rows)
            ordered = np.sort(np.repeat(values, copies * ~np.isnan(values)))
            moved = _means_near(ordered, np.r_[old.knots[d], old.medians[d], old.fences[:, d]])
            knots[d], medians[d], fences[:, d] = moved[:-3], moved[-3], moved[-2:]
            # Knots that came together keep their numbers, which the calibration goes by.
            hair = 1e-6 * 10 ** np.floor(np.log10(np.ptp(old.knots[d])))
            hair = max(hair, 2 * np.spacing(np.abs(old.knots[d]).max()))  # or rounding loses it
            for k in range(1, knots.shape[1]):
                knots[d, k] = (
                    max(knots[d, k], knots[d, k - 1] + hair) if k <= last else knots[d, last]
                )
        new, words = replace(old, knots=knots, medians=medians, fences=fences), None
        if old.words is not None and rows.words is not None:
            words = (rows.words != 0).T @ records > 1
            new = replace(new, words=replace(old.words, factors=old.words.factors * words[:-1]))
        counts = [np.bincount(codes, records) for codes in rows.codes.T]
        shared = [own >= LEAST_ROWS for own in counts]
        if has_task:  # the model is asked to know each task, however small
            shared[-1] = counts[-1] > 1
        return cls(old, new, shared, words)

    def rows(self, rows: PriorRows) -> PriorRows:
        values = np.empty(rows.places.shape)
        for d in range(len(self.old.numbers)):
            values[:, d] = _values(self.old, d, rows)
        words = None if rows.words is None else sparse.csr_array(rows.words * self.words)
        return PriorRows(self.new.places(values), self.without_rare(rows).codes, words)

    def without_rare(self, rows: PriorRows) -> PriorRows:
        """A level of too few rows becomes a new one."""
        codes = rows.codes.copy()
        for own, shared in zip(codes.T, self.shared, strict=True):
            own[(own >= 0) & ~shared[own.clip(0)]] = -1
        return replace(rows, codes=codes)

    def prior(self, prior: Prior) -> Prior:
        """With its warps and its linear term read off at the new knots."""
        ends = np.concatenate([prior.warps, prior.lines[None]])
        for d, last in enumerate(self.old.segments + 1):
            knots = self.old.knots[d, :last]
            ends[:, d] = [np.interp(self.new.knots[d], knots, own[:last]) for own in ends[:, d]]
        return replace(prior, warps=ends[:-1], lines=ends[-1])


def _values(inputs: InputMap, number: int, rows: PriorRows) -> Array:
    """The reverse of `InputMap.places`, past the outer knots and for gaps too."""
    last, places = inputs.segments[number], rows.places[:, number].astype(float)
    for category in np.flatnonzero(inputs.gappy == inputs.numbers[number]):
        places[rows.codes[:, category] == 1] = np.nan
    beyond = (places - places.clip(0, last)) / last * np.ptp(inputs.own_knots(number))
    return inputs.values(rows.places, number) + beyond


def _means_near(ordered: Array, values: Array) -> Array:
    """A value that enough rows share stays as it is."""
    low, high = (np.searchsorted(ordered, values, side) for side in ("left", "right"))
    count = min(LEAST_ROWS, len(ordered))
    first = ((low + high - count) // 2).clip(0, len(ordered) - count)
    means = ordered[first[:, None] + np.arange(count)].mean(axis=1)
    return np.where(high - low >= LEAST_ROWS, values, means)

"""The difference between two levels of an input, as a fixed effect in the page's mixed model."""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.preprocessing import SplineTransformer

from ilsvm._util.arrays import Array
from ilsvm.core.contrast import Contrast, fit_contrast
from ilsvm.datasets import some

from ._groups import Sample
from ._names import LEAST_ROWS, text

FEW_LEVELS = 5  # a category with no more gets contrasts: its variance cannot be estimated
_MOST_INPUTS, _MOST_SPLINES = 8, 4
_ROWS_PER_SLOPE = 10


class Term(NamedTuple):
    """An input. `names` is empty unless it has few levels, and omits those of few rows."""

    values: Array
    is_category: bool
    names: dict[float, str]
    baseline: float = np.nan  # the commonest category, or the lower of two numbers

    @classmethod
    def of(cls, values: Array, levels: list[str] | None) -> Self:
        codes, counts = np.unique(values[~np.isnan(values)], return_counts=True)
        few = len(codes) == 2 if levels is None else len(levels) <= FEW_LEVELS
        named = few & (counts >= LEAST_ROWS) & (codes < (np.inf if levels is None else len(levels)))
        if named.sum() < 2:
            return cls(values, levels is not None, {})
        codes, counts = codes[named].tolist(), counts[named]
        if levels is None:
            return cls(values, False, {code: text(code) for code in codes}, codes[0])
        names = {code: levels[int(code)] for code in codes}
        return cls(values, True, names, codes[counts.argmax()])

    def columns(self, rows: Array) -> Array:
        """As covariates: a slope or the commonest levels' indicators, and a mark for the gaps."""
        values = self.values[rows]
        gaps = np.isnan(values)
        if not self.is_category:
            return np.c_[np.nan_to_num(values), gaps] if gaps.any() else values[:, None]
        codes, counts = np.unique(np.where(gaps, -1, values), return_counts=True)
        codes = codes[np.argsort(-counts, kind="stable")[: min(len(codes) - 1, FEW_LEVELS)]]
        return 1.0 * (np.where(gaps, -1, values)[:, None] == codes)

    def bends(self, rows: Array) -> Array:
        """A cubic spline. The score alone flattens a curve, and leaves the rest to confound."""
        values = self.values[rows]
        knots = np.nanquantile(np.unique(values), [0, 0.5, 1])[:, None]
        spline = SplineTransformer(knots=knots, include_bias=False)
        return spline.fit_transform(np.nan_to_num(values)[:, None])


def contrasts_table(
    terms: dict[str, Term], hidden: list[str], without: Callable[[str], dict[str, Sample]]
) -> tuple[pd.DataFrame, list[str]]:
    """The `contrasts` of an `Explanation`, and notes. `terms` has the most important first.

    `without(name)` gives each output's sample, with a score that is blind to that input.
    """
    compared = [name for name, term in terms.items() if term.names and name not in hidden]
    found, failed, notes = [], [], []
    for name in compared[:_MOST_INPUTS]:
        term, others = terms[name], [own for key, own in terms.items() if key != name]
        for output, sample in without(name).items():
            known = ~np.isnan(sample.y + sample.score)
            rows = {code: int(np.sum(term.values[known] == code)) for code in term.names}
            for code in (code for code in term.names if code != term.baseline):
                if min(rows[code], rows[term.baseline]) < LEAST_ROWS:
                    continue
                try:
                    contrast = _contrast(sample, known, term, code, others)
                except ValueError:
                    failed.append(f"{name} = {term.names[code]} on {output}")
                    continue
                found.append(
                    {"output": output, "input": name, "level": term.names[code]}
                    | {"baseline": term.names[term.baseline], "effect": contrast.effect}
                    | {"margin": contrast.interval(0.95)[1] - contrast.effect}
                    | {"rows": rows[code], "baseline_rows": rows[term.baseline]}
                )
    if failed:
        notes.append(
            f"No contrast can be found for {some(failed)}: the other inputs tell the two levels "
            "apart, or one of them always has the same outcome."
        )
    if len(compared) > _MOST_INPUTS:
        notes.append(f"Levels are compared for the {_MOST_INPUTS} most important inputs with few.")
    return pd.DataFrame(found), notes


def _contrast(
    sample: Sample, known: Array, term: Term, code: float, others: list[Term]
) -> Contrast:
    y, values = sample.y[known], term.values[known]
    for own in (y[values == code], y[values == term.baseline]):
        if sample.family != "normal" and (
            not own.any() or (sample.family == "binary" and own.all())
        ):
            raise ValueError("The odds or the rate would be infinite.")
    # Each other level has an effect of its own, so that none is taken for the baseline.
    rest = np.where(np.isin(values, [code, term.baseline]), np.nan, np.nan_to_num(values, nan=-1))
    rest = rest[:, None] == np.unique(rest[~np.isnan(rest)])
    blocks = [other.columns(known) for other in others]
    curved = [
        one
        for one in others
        if not one.is_category and len(np.unique(one.values[known])) > _ROWS_PER_SLOPE
    ]
    blocks += [one.bends(known) for one in curved[:_MOST_SPLINES]]
    room = np.cumsum([block.shape[1] for block in blocks]) * _ROWS_PER_SLOPE <= len(y)
    return fit_contrast(
        y,
        1.0 * (values == code),
        [pd.factorize(own[known])[0] for own in sample.factors.values()] or [np.zeros(len(y), int)],
        np.column_stack([sample.score[known], rest, *blocks[: room.sum()]]),
        sample.weight[known],
        family=sample.family,
        sampling=sample.sampling,
        precision=sample.exposure[known],
    )

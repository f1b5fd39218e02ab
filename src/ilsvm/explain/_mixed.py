"""How groups and levels differ, from the posterior of a mixed model of the targets.

A predictive model draws small groups towards the rest, and so do all its refits. Their spread is
then smallest where least is known, so these intervals must come from the data.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import stats

from ilsvm._util.arrays import Array
from ilsvm._util.privacy import LEAST_ROWS
from ilsvm.core.contrast import Contrast, bends, fit_contrast
from ilsvm.core.mixed import Factor, Mixed, fit_mixed
from ilsvm.datasets import spell

from ._weights import TASK_COLUMNS, mean_of_others

FEW_LEVELS = 5  # a category with no more gets contrasts: its variance cannot be estimated
_MOST_SPLINES, _ROWS_PER_SLOPE = 4, 10
_Z = stats.norm.ppf(0.975)

# By an input's name and the words for a change in it, its values in units of that change.
Changes = dict[tuple[str, str], Array]


class Sample(NamedTuple):
    """The rows for which one output's target and score are known."""

    output: str
    rows: Array  # their positions
    y: Array
    score: Array  # what the model makes of the inputs alone, on the scale of the link
    factors: dict[str, Array]  # each row's level, as text
    settings: dict[str, Any]  # of `fit_mixed`


def group_tables(sample: Sample, changes: Changes, task: str | None) -> list[pd.DataFrame]:
    """One output's `groups`, `variance_components` and `tasks` of an `Explanation`."""
    coded = {name: pd.factorize(levels, sort=True) for name, levels in sample.factors.items()}
    changes = {change: values[sample.rows] for change, values in changes.items()}
    covariates = np.transpose([sample.score, *changes.values()])
    found = fit_mixed(sample.y, [c for c, _ in coded.values()], covariates, **sample.settings)
    factors = dict(zip(coded, found.factors, strict=True))
    groups = pd.concat(
        pd.DataFrame(
            {"factor": name, "level": levels, "rows": np.bincount(codes)}
            | {"effect": factors[name].effect, "margin": _Z * factors[name].contrast_deviation}
        )
        for name, (codes, levels) in coded.items()
    )
    sources = [(name, factor.variance) for name, factor in factors.items()]
    sources += [("(inputs)", found.explained), ("(noise)", found.noise)]
    variances = pd.DataFrame(sources, columns=["source", "variance"])
    variances["share"] = variances["variance"] / variances["variance"].sum()
    tasks = pd.DataFrame()
    if task in coded and len(coded[task][1]) > 1:
        codes, levels = coded[task]
        means = _against_the_rest(levels, found.fitted.mean(), factors[task])
        tasks = pd.concat([means, *_slopes(found, codes, levels, changes)])
    return [table.assign(output=sample.output) for table in (groups, variances, tasks)]


def _slopes(found: Mixed, task: Array, levels: Any, changes: Changes) -> list[pd.DataFrame]:
    """Each task's own slopes. Within a task, residual / z is a random intercept of precision z²."""
    if not changes:
        return []
    weight, rows = found.repeats * found.precision, np.bincount(task, found.repeats)[task]

    def centred(values: Array) -> Array:
        return values - (np.bincount(task, weight * values) / np.bincount(task, weight))[task]

    Z, residuals = np.transpose([*map(centred, changes.values())]), centred(found.residuals)
    root = np.sqrt(weight)
    shared = np.linalg.lstsq(Z * root[:, None], (centred(found.fitted) + residuals) * root)[0]
    tables = []
    for (name, words), z, slope in zip(changes, Z.T, shared, strict=True):
        used = (np.abs(z) > 1e-6) & (rows > 1.001)
        codes, present = pd.factorize(task[used], sort=True)
        if len(present) > 1:
            free = 1 - 1 / rows[used]  # the task's level took one row's worth
            own = fit_mixed(
                residuals[used] / z[used],
                [codes],
                weights=found.repeats[used] * free,
                precision=found.precision[used] * z[used] ** 2 / free,
            )
            mean = slope + np.mean(own.fitted - own.factors[0].effect[codes])
            table = _against_the_rest(levels[present], mean, own.factors[0])
            tables.append(table.assign(input=name, change=words))
    return tables


def _against_the_rest(tasks: Any, mean: float, factor: Factor) -> pd.DataFrame:
    margin = _Z * factor.contrast_deviation * len(tasks) / (len(tasks) - 1)
    values = {"value": mean + factor.effect, "rest": mean + mean_of_others(factor.effect)}
    table = {"task": tasks, "input": "", "change": "", "margin": margin} | values
    return pd.DataFrame(table, columns=TASK_COLUMNS)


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
            return cls(values, False, {code: spell(code) for code in codes}, codes[0])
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


def contrasts(
    sample: Sample, name: str, term: Term, others: list[Term]
) -> Iterator[dict[str, Any]]:
    """Rows of an `Explanation`'s `contrasts`. The effect is NaN if none can be found."""
    rows = {code: int(np.sum(term.values[sample.rows] == code)) for code in term.names}
    for code, level in term.names.items():
        if code == term.baseline or min(rows[code], rows[term.baseline]) < LEAST_ROWS:
            continue
        try:
            found = _contrast(sample, term, code, others)
            effect, margin = found.effect, found.interval(0.95)[1] - found.effect
        except ValueError:
            effect = margin = np.nan
        yield (
            {"output": sample.output, "input": name, "level": level}
            | {"baseline": term.names[term.baseline], "effect": effect, "margin": margin}
            | {"rows": rows[code], "baseline_rows": rows[term.baseline]}
        )


def _contrast(sample: Sample, term: Term, code: float, others: list[Term]) -> Contrast:
    """The level `code` against the baseline, as a fixed effect."""
    y, values, family = sample.y, term.values[sample.rows], sample.settings["family"]
    for own in (y[values == code], y[values == term.baseline]):
        is_certain = not own.any() or (family == "binary" and own.all())
        if family != "normal" and is_certain:
            raise ValueError("The odds or the rate would be infinite.")
    # Each other level has an effect of its own, so that none is taken for the baseline.
    rest = np.where(np.isin(values, [code, term.baseline]), np.nan, np.nan_to_num(values, nan=-1))
    rest = rest[:, None] == np.unique(rest[~np.isnan(rest)])
    numbers = [one.values[sample.rows] for one in others if not one.is_category]
    curved = [own for own in numbers if len(np.unique(own)) > _ROWS_PER_SLOPE]
    blocks = [one.columns(sample.rows) for one in others]
    blocks += [bends(own, np.unique(own)) for own in curved[:_MOST_SPLINES]]
    room = np.cumsum([block.shape[1] for block in blocks]) * _ROWS_PER_SLOPE <= len(y)
    covariates = np.column_stack([sample.score, rest, *blocks[: room.sum()]])
    codes = [pd.factorize(own)[0] for own in sample.factors.values()] or [np.zeros(len(y), int)]
    return fit_contrast(y, 1.0 * (values == code), codes, covariates, **sample.settings)

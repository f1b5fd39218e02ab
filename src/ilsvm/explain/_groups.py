"""How groups differ, from the posterior of a mixed model of the targets.

A predictive model draws small groups towards the rest, and so do all its refits. Their spread is
then smallest where least is known, so these intervals must come from the data.
"""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from ilsvm._util.arrays import Array
from ilsvm.core.mixed import Family, Mixed, fit_mixed

from ._weights import mean_of_others

_Z = stats.norm.ppf(0.975)


class Change(NamedTuple):
    """An input, scaled so that one unit is the change that `words` describe."""

    input: str
    words: str
    values: Array


class Sample(NamedTuple):
    """One output's rows. `factors` holds each row's level as text."""

    y: Array
    score: Array  # what the model makes of the inputs alone, on the scale of the link
    factors: dict[str, Array]
    changes: list[Change]
    weight: Array
    exposure: Array
    family: Family
    sampling: bool  # the weights' scale does not matter


class Tables(NamedTuple):
    groups: pd.DataFrame
    variance_components: pd.DataFrame
    tasks: pd.DataFrame


def group_tables(sample: Sample, task: str | None) -> Tables:
    """The tables of an `Explanation`, for the rows whose target and score are known."""
    known = ~np.isnan(sample.y + sample.score)
    coded = {name: pd.factorize(v[known], sort=True) for name, v in sample.factors.items()}
    changes = [change._replace(values=change.values[known]) for change in sample.changes]
    found = fit_mixed(
        sample.y[known],
        [codes for codes, _ in coded.values()],
        np.transpose([sample.score[known], *(change.values for change in changes)]),
        sample.weight[known],
        family=sample.family,
        sampling=sample.sampling,
        precision=sample.exposure[known],
    )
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
    if task in coded and len(levels := coded[task][1]) > 1:
        own = factors[task]
        tasks = _against_the_rest(levels, found.fitted.mean(), own.effect, own.contrast_deviation)
        tasks = pd.concat([tasks, *_slopes(found, coded[task][0], levels, changes)])
    return Tables(groups, variances, tasks)


def _slopes(found: Mixed, task: Array, levels: Any, changes: list[Change]) -> list[pd.DataFrame]:
    """Each task's own slopes. Within a task, residual / z is a random intercept of precision z²."""
    if not changes:
        return []
    weight, rows = found.repeats * found.precision, np.bincount(task, found.repeats)[task]

    def centred(values: Array) -> Array:
        return values - (np.bincount(task, weight * values) / np.bincount(task, weight))[task]

    Z, residuals = np.transpose([centred(c.values) for c in changes]), centred(found.residuals)
    root = np.sqrt(weight)
    shared = np.linalg.lstsq(Z * root[:, None], (centred(found.fitted) + residuals) * root)[0]
    tables = []
    for change, z, slope in zip(changes, Z.T, shared, strict=True):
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
            mean, factor = (
                slope + np.mean(own.fitted - own.factors[0].effect[codes]),
                own.factors[0],
            )
            table = _against_the_rest(
                levels[present], mean, factor.effect, factor.contrast_deviation
            )
            tables.append(table.assign(input=change.input, change=change.words))
    return tables


def _against_the_rest(tasks: Any, mean: float, effect: Array, deviation: Array) -> pd.DataFrame:
    margin = _Z * deviation * len(tasks) / (len(tasks) - 1)
    values = {"value": mean + effect, "rest": mean + mean_of_others(effect), "margin": margin}
    return pd.DataFrame({"task": tasks, "input": "", "change": ""} | values)

"""The ways of holding out rows that a table calls for: new rows, new groups and later rows."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset
from ilsvm.tabular import dense_column

_IDENTIFIER = re.compile(
    r"(^|[\W_])(?i:id|idcode|mrn)($|[\W_])|[a-z](Id|ID)$|(?i:^(patient|subject|person|participant"
    r"|respondent|customer|client|user|student|employee|household)[\W_]?(id|no|nr|number|code|name)?$)"
)
_LEAST_GROUPS, _MANY_LEVELS = 10, 30
_FEW_ROWS = 20  # with fewer for each, an identifier's values are people more than places
_LEAST_TIMES = 10


@dataclass(frozen=True)
class Scheme:
    """`name` is as in a kernel model's `validation_`. `dataset` has only this scheme's role."""

    name: str
    column: str | None
    dataset: Dataset

    @property
    def label(self) -> str:
        return f"{'later' if self.name == 'later' else 'new'} {self.column or 'rows'}"


def is_identifier(name: str) -> bool:
    return bool(_IDENTIFIER.search(name))


def schemes_of(dataset: Dataset) -> list[Scheme]:
    """From the most lenient to the strictest."""
    plain = replace(dataset, group=None, time=None)
    found = [Scheme("rows", None, plain)]
    if dataset.group is not None:
        found.append(Scheme("groups", dataset.group_name, replace(plain, group=dataset.group)))
    if dataset.time is not None:
        found.append(Scheme("later", dataset.time_name, replace(plain, time=dataset.time)))
    return found


def with_time(dataset: Dataset) -> Dataset:
    """Unless a time is named, it is the date that ends last: a visit's, and not a birth's."""
    dates = {name: _feature(dataset, name) for name in dataset.dates if dataset.time is None}
    usable = [
        name
        for name, days in dates.items()
        if not np.isnan(days).any() and len(np.unique(days)) >= _LEAST_TIMES and np.ptp(days) > 1
    ]
    if not usable:
        return dataset
    name = max(usable, key=lambda name: np.median(dates[name]))
    return replace(dataset, time=dates[name], time_name=name)


def with_groups(dataset: Dataset) -> Dataset:
    """Unless groups are named, they are the values of a column that identifies people or things."""
    if dataset.group is not None:
        return dataset
    columns = _names_and_codes(dataset)
    if dataset.task is not None and dataset.task_name:
        columns[dataset.task_name] = pd.factorize(dataset.task)[0].astype(float)
    found = {}
    for name, values in columns.items():
        known = values[~np.isnan(values)]
        count, named = len(np.unique(known)), is_identifier(name)
        repeated = _LEAST_GROUPS <= count <= 0.9 * len(known) and not (known % 1).any()
        is_filled = len(known) >= 0.9 * len(values)
        if repeated and is_filled and (named or (_has_few_rows(values) and count >= _MANY_LEVELS)):
            found[name] = named, count
    if not found:
        return dataset
    name = max(found, key=found.__getitem__)
    group = pd.factorize(columns[name])[0]
    group[group < 0] = group.max() + 1 + np.arange((group < 0).sum())  # each gap is its own
    return replace(dataset, group=group, group_name=name)


def without_identifiers(dataset: Dataset, inputs: list[str]) -> Dataset:
    """Leave out the columns that name small groups, which may be people, except for `inputs`."""
    if dataset.group is None:
        return dataset
    left_out = {
        name
        for name, values in _names_and_codes(dataset).items()
        if name not in inputs
        and _has_few_rows(values)
        and (name == dataset.group_name or _tells_apart(values, dataset.group))
    }
    kept = [j for j, name in enumerate(dataset.feature_names) if name not in left_out]
    if not (left_out and kept):
        return dataset
    return replace(
        dataset,
        X=dataset.X[:, kept],
        feature_names=[dataset.feature_names[j] for j in kept],
        categories={key: own for key, own in dataset.categories.items() if key not in left_out},
        codes={key: own for key, own in dataset.codes.items() if key not in left_out},
    )


def _names_and_codes(dataset: Dataset) -> dict[str, Array]:
    names = [n for n in dataset.feature_names if n in dataset.categories or is_identifier(n)]
    return {name: _feature(dataset, name) for name in names if name not in dataset.dates}


def _has_few_rows(values: Array) -> bool:
    known = values[~np.isnan(values)]
    return len(known) < _FEW_ROWS * len(np.unique(known))


def _tells_apart(values: Array, group: Array) -> bool:
    """Whether most groups have a value of their own, as they have in a column of their names."""
    pairs = pd.DataFrame({"value": values, "group": group}).dropna().drop_duplicates()
    own = ~pairs.value.duplicated(keep=False) & ~pairs.group.duplicated(keep=False)
    return own.sum() >= max(_LEAST_GROUPS, len(np.unique(group)) / 2)


def _feature(dataset: Dataset, name: str) -> Array:
    return dense_column(dataset.X, dataset.feature_names.index(name))

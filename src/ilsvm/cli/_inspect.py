"""`ilsvm inspect`: what was read, and how."""

import argparse
from collections.abc import Iterator

import numpy as np

from ilsvm.datasets import Dataset, quote, read_dataset, some, spell
from ilsvm.tabular import date_text, dense_column

from ._messages import with_flags
from ._parser import dataset_options

_MOST_LISTED = 20


def run(arguments: argparse.Namespace) -> None:
    dataset = read_dataset(arguments.file, **dataset_options(arguments))
    print(*_describe(dataset), sep="\n")


def _describe(dataset: Dataset) -> Iterator[str]:
    rows, features = dataset.X.shape
    yield f"Kind      {dataset.subkind or dataset.kind}"
    yield f"Rows      {rows}" + "".join(
        f" ({len(train)} training, {len(test)} test)" for train, test in dataset.splits
    )
    yield f"Features  {features}" + " (sparse)" * (not isinstance(dataset.X, np.ndarray))
    yield from _listing(dataset.feature_names, (_feature(dataset, j) for j in range(features)))
    yield f"Targets   {len(dataset.target_names)}"
    columns = dataset.y.reshape(rows, -1).T
    targets = (_target(dataset, n, y) for n, y in zip(dataset.target_names, columns, strict=True))
    yield from _listing(dataset.target_names, targets)
    for title, values in (("Tasks ", dataset.task), ("Groups", dataset.group)):
        if values is not None:
            names, sizes = np.unique(values, return_counts=True)
            shown = f": {some(names)}" * (values is dataset.task)
            yield f"{title}    {len(names)}, of {sizes.min()} to {sizes.max()} rows{shown}"
    yield "Decisions"
    yield from (f"  {with_flags(note)}" for note in dataset.notes)


def _listing(names: list[str], descriptions: Iterator[str]) -> Iterator[str]:
    shown = [quote(name) for name in names[:_MOST_LISTED]]
    for name, description in zip(shown, descriptions, strict=False):
        yield f"  {name:{max(map(len, shown))}}  {description}"
    if len(names) > len(shown):
        yield f"  ... and {len(names) - len(shown)} more"


def _feature(dataset: Dataset, column: int) -> str:
    name, values = dataset.feature_names[column], dense_column(dataset.X, column)
    missing = _count(np.isnan(values), "missing")
    if name in dataset.dates and not np.isnan(values).all():
        first, last = date_text(np.nanmin(values)), date_text(np.nanmax(values))
        return f"dates from {first} to {last}{missing}"
    if (levels := dataset.categories.get(name)) is None:
        return _numbers(values)
    return f"{len(levels)} categories: {some(levels)}{missing}"


def _target(dataset: Dataset, name: str, y: np.ndarray) -> str:
    if dataset.kind == "regression" and name not in dataset.label_values:
        return _numbers(y, "unknown")
    unknown = y == "" if y.dtype.kind == "U" else np.isnan(y)
    values, counts = np.unique(y[~unknown], return_counts=True)
    words = dataset.label_values.get(name)
    shown = [
        f"{quote(words[int(v)] if words else spell(v))} ({count})"
        for v, count in zip(values[:_MOST_LISTED].tolist(), counts, strict=False)
    ]
    more = f", ... {len(values)} in all" * (len(values) > len(shown))
    return ", ".join(shown) + more + _count(unknown, "unknown")


def _numbers(values: np.ndarray, word: str = "missing") -> str:
    known = values[~np.isnan(values)]
    if not len(known):
        return "empty"
    summary = f"numbers from {known.min():.6g} to {known.max():.6g}, mean {known.mean():.6g}"
    return summary + _count(np.isnan(values), word)


def _count(mask: np.ndarray, word: str) -> str:
    return f"; {mask.sum()} {word}" if mask.any() else ""

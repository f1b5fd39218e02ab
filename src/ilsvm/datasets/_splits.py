"""Train/test splits and cross-validation folds, stratified by task, class and label.

Rows with no known target belong to no split or fold. Where rows have a time, every split and fold
looks forward instead: it trains on earlier rows than it tests on, and keeps both in time order.
"""

import csv
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ilsvm._util.files import PathLike, atomic

from ._dataset import Dataset, Split
from ._errors import DataError, quote, some

_DEFAULT_TEST_FRACTION = 0.25
_LABEL_DEPTH = 3
# Balancing the classes inside a task tells its training rows their share in its test rows. With
# tasks this few and this large, that lifts the AUC of coin flips by under 0.03, which is about a
# test set's standard error.
_FEW_TASKS, _LARGE_TASK = 5, 400
_DRAWS = 20  # for other tasks, of which the one that best balances the classes overall is kept


def make_split(dataset: Dataset, index: int = 0, options: Mapping[str, Any] | None = None) -> Split:
    """Split number `index`, counted from 0. `options` is a config entry's `split` section.

    The first of these that is present decides: `leave_one_task_out`, `folds`, `test_fraction` or
    `seed`, the dataset's own splits. `repeats` beyond those are seeded splits of the same size.
    A seeded split does not depend on how many others are drawn, and its training rows are in
    random order. `max_train` then caps the training rows. Rows with a `time` are split forward:
    split 0 tests on the latest rows, and each further one divides the last one's training rows.
    """
    options = options or {}
    dataset, seed = _to_stratify(dataset, options), options.get("seed", 0)
    if dataset.time is not None:
        split = _forward(dataset, index, options)
    elif tasks := options.get("leave_one_task_out"):
        split = _without_task(dataset, index, tasks)
    elif n_folds := options.get("folds"):
        rng = np.random.default_rng([seed, index // n_folds])
        rows = rng.permutation(np.flatnonzero(dataset.labeled))
        train, test = _folds(dataset, rows, n_folds, rng)[index % n_folds]
        split = Split(train, np.sort(test))
    elif "test_fraction" in options or "seed" in options or not dataset.splits:
        split = _seeded(dataset, options.get("test_fraction"), np.random.default_rng([seed, index]))
    elif index < len(dataset.splits):
        split = Split(*(rows[dataset.labeled[rows]] for rows in dataset.splits[index]))
        _check_groups(dataset, split)
    elif index < options.get("repeats", 0):
        split = _seeded(dataset, None, np.random.default_rng([seed, index]))
    else:
        raise DataError(f"The dataset has only {len(dataset.splits)} split(s).")
    if not len(split.train) or not len(split.test):
        raise DataError(
            f"Too few rows with a known target: the split has {len(split.train)} for training "
            f"and {len(split.test)} for testing."
        )
    if (cap := options.get("max_train")) and cap < len(split.train):
        rng = np.random.default_rng([seed, index, 1])
        split = Split(_capped(dataset, split.train, cap, rng), split.test)
    return split


def _to_stratify(dataset: Dataset, options: Mapping[str, Any]) -> Dataset:
    """With `stratify: tasks`, the dataset without its classes."""
    if options.get("stratify") != "tasks":
        return dataset
    blank = np.where(dataset.labeled, 0.0, np.nan)
    return replace(dataset, y=blank, kind="regression", target_names=dataset.target_names[:1])


def _forward(dataset: Dataset, index: int, options: Mapping[str, Any]) -> Split:
    assert dataset.time is not None
    if dataset.group is not None:
        raise DataError("Give `time`, or `group` or `group_repeats`, but not both.")
    if other := [key for key in ("folds", "leave_one_task_out") if options.get(key)]:
        raise DataError(f"With `time` the latest rows are tested on. Remove `{other[0]}`.")
    rows = _by_time(dataset.time, np.flatnonzero(dataset.labeled))
    if dataset.splits and "test_fraction" not in options:
        if index >= len(dataset.splits):
            raise DataError(f"The dataset has only {len(dataset.splits)} split(s).")
        train, test = (rows[np.isin(rows, part)] for part in dataset.splits[index])
        if len(train) and len(test) and dataset.time[train[-1]] > dataset.time[test[0]]:
            raise DataError("A given test row is earlier than a training row. Check `time`.")
        return Split(train, test)
    share = 1 - options.get("test_fraction", _DEFAULT_TEST_FRACTION)
    for _ in range(index + 1):
        rows, test = np.split(rows, _cuts(dataset.time[rows], np.array([share])))
    return Split(rows, test)


def _forward_folds(time: np.ndarray, rows: np.ndarray, n_folds: int) -> list[Split]:
    """The later half in stretches, each predicted from all the rows before it."""
    rows = _by_time(time, rows)
    cuts = _cuts(time[rows], (1 + np.arange(n_folds) / n_folds) / 2)
    return [Split(rows[:start], rows[start:end]) for start, end in pairwise([*cuts, len(rows)])]


def _by_time(time: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return rows[np.argsort(time[rows], kind="stable")]


def _cuts(times: np.ndarray, shares: np.ndarray) -> list[int]:
    """A different position near each share of the sorted `times`, never between equal ones."""
    free = (np.flatnonzero(np.diff(times)) + 1).tolist()
    if len(free) < len(shares):
        raise DataError(
            f"{len(free) + 1} different time(s) cannot be cut into {len(shares) + 1} stretches. "
            "Use fewer splits or folds, or a finer `time`."
        )
    return sorted(free.pop(np.abs(free - share * len(times)).argmin()) for share in shares)


def _seeded(dataset: Dataset, fraction: float | None, rng: np.random.Generator) -> Split:
    if fraction is None and dataset.splits:
        train, test = dataset.splits[0]
        fraction = len(test) / (len(train) + len(test))
    elif fraction is None:
        fraction = _DEFAULT_TEST_FRACTION
    if not 0 < fraction < 1:
        raise DataError(f"test_fraction must lie between 0 and 1, not {fraction}.")
    rows = rng.permutation(np.flatnonzero(dataset.labeled))
    if dataset.group is not None:
        held = _deal_groups(dataset, rows, np.array([1 - fraction, fraction]), rng) == 1
    else:
        # Systematic sampling along the strata gives each its share, to within one row.
        quota = np.floor(np.arange(len(rows) + 1) * fraction + rng.random())
        held = _keep_trainable(dataset, rows, _deal_rows(dataset, rows, np.diff(quota) > 0, rng))
    return Split(rows[~held], np.sort(rows[held]))


def _without_task(dataset: Dataset, index: int, tasks: bool | Sequence[Any]) -> Split:
    if dataset.task is None or dataset.tasks is None:
        raise DataError("`leave_one_task_out` needs a task for each row: name the `task` column.")
    names = [str(name) for name in dataset.tasks.tolist()]
    wanted = names if isinstance(tasks, bool) else [str(name) for name in tasks]
    if index >= len(wanted):
        raise DataError(f"There are only {len(wanted)} task(s) to leave out.")
    if wanted[index] not in names:
        raise DataError(f"There is no task {quote(wanted[index])}; the tasks are {some(names)}.")
    held = dataset.task == dataset.tasks[names.index(wanted[index])]
    # A group that reaches into the held task cannot be trained on.
    barred = held if dataset.group is None else np.isin(dataset.group, dataset.group[held])
    return Split(np.flatnonzero(dataset.labeled & ~barred), np.flatnonzero(dataset.labeled & held))


def _capped(dataset: Dataset, rows: np.ndarray, cap: int, rng: np.random.Generator) -> np.ndarray:
    """`cap` of `rows`, in their order: one of each task and class, and the rest in proportion."""
    order = _order_by_strata(_strata(dataset, rows, _LABEL_DEPTH), rng)
    shuffled = rng.permutation(len(rows))
    kept = np.zeros(len(rows), dtype=bool)
    for key in _strata(dataset, rows, depth=1):
        values, first = np.unique(key[shuffled], return_index=True)
        kept[shuffled[first[~np.isin(values, key[kept])]]] = True
    if (spare := cap - kept.sum()) < 0:
        raise DataError(f"`max_train` is {cap}, too few for one row of each task and class.")
    rest = order[~kept[order]]
    kept[rest[((np.arange(spare) + rng.random()) * len(rest) / max(spare, 1)).astype(int)]] = True
    return rows[kept]


def make_folds(
    dataset: Dataset,
    rows: np.ndarray,
    n_folds: int = 5,
    seed: int = 0,
    options: Mapping[str, Any] | None = None,
) -> list[Split]:
    """Cross-validation folds of `rows`, as positions in the dataset.

    Only the targets of `rows` are looked at. A row that is alone in its task or class is
    always trained on, unless groups decide otherwise. `options` is as for `make_split`.
    """
    rows = np.asarray(rows)[dataset.labeled[rows]]
    return _folds(_to_stratify(dataset, options or {}), rows, n_folds, np.random.default_rng(seed))


def _folds(
    dataset: Dataset, rows: np.ndarray, n_folds: int, rng: np.random.Generator
) -> list[Split]:
    if not 2 <= n_folds <= len(rows):
        raise DataError(f"Cannot make {n_folds} folds of {len(rows)} rows with a known target.")
    if dataset.time is not None:
        return _forward_folds(dataset.time, rows, n_folds)
    if dataset.group is not None:
        fold = _deal_groups(dataset, rows, np.full(n_folds, 1 / n_folds), rng)
        masks = [fold == number for number in range(n_folds)]
    else:
        fold = _deal_rows(dataset, rows, np.arange(len(rows)) % n_folds, rng)
        masks = [_keep_trainable(dataset, rows, fold == number) for number in range(n_folds)]
    if not all(held.any() for held in masks):
        raise DataError(f"Cannot make {n_folds} folds: too many tasks or classes have one row.")
    return [Split(rows[~held], rows[held]) for held in masks]


def first_fraction(dataset: Dataset, rows: np.ndarray, fraction: float) -> np.ndarray:
    """The first `fraction` of each task's `rows`, in their order, for learning curves.

    Classes and rarest labels count as tasks do, since files are often sorted by them. Each keeps
    at least one row, and a smaller fraction gives a subset of a larger one.
    """
    if not 0 < fraction <= 1:
        raise DataError(f"A training fraction must lie above 0 and at most at 1, not {fraction}.")
    rows = np.asarray(rows)
    keys = np.column_stack(_strata(dataset, rows, depth=1))
    _, stratum, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    stratum = stratum.ravel()
    order = np.argsort(stratum, kind="stable")
    rank = np.empty(len(rows), dtype=int)
    rank[order] = np.arange(len(rows)) - np.repeat(np.cumsum(sizes) - sizes, sizes)
    return rows[rank < np.maximum(1, np.floor(fraction * sizes + 0.5))[stratum]]


def export_splits(
    path: PathLike, splits: Sequence[Split], folds: Sequence[Sequence[Split]] | None = None
) -> None:
    """Write a CSV with the columns split, row, part and fold, all counted from 1.

    `folds` holds each split's folds. `fold` is the one in which a training row is held out.
    """
    with atomic(path) as scratch, open(scratch, "w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["split", "row", "part", "fold"])
        for index, split in enumerate(splits):
            own = folds[index] if folds else []
            fold_of = {row: n for n, fold in enumerate(own, 1) for row in fold.test.tolist()}
            for part, rows in zip(("train", "test"), split, strict=True):
                writer.writerows(
                    [index + 1, row + 1, part, fold_of.get(row, "")] for row in rows.tolist()
                )


def given_split(
    dataset: Dataset, test: Path | Sequence[int], train: Path | Sequence[int] | None = None
) -> Split:
    """A split from lists of row numbers counted from 1. `train` defaults to all other rows."""
    n_rows = len(dataset.y)
    test_rows = _row_list(test, n_rows)
    if train is None:
        return Split(np.setdiff1d(np.arange(n_rows), test_rows), test_rows)
    train_rows = _row_list(train, n_rows)
    if len(shared := np.intersect1d(train_rows, test_rows)):
        raise DataError(f"Row {shared[0] + 1} is listed for both training and testing.")
    return Split(train_rows, test_rows)


def _row_list(source: Path | Sequence[int], n_rows: int) -> np.ndarray:
    if isinstance(source, Path):
        from ilsvm._util.text import encoding_of

        raw = source.read_bytes()
        lines = raw.decode(encoding_of(raw), "replace").splitlines()
        items = [
            (f"{source}, line {number}", word)
            for number, line in enumerate(lines, 1)
            for word in re.findall(r"[^\s,;]+", line)
        ]
    else:
        items = [("split.rows", str(row)) for row in source]
    rows: dict[int, None] = {}
    for place, word in items:
        if not re.fullmatch(r"[0-9]{1,15}", word) or not 1 <= int(word) <= n_rows:
            raise DataError(f"{place}: {quote(word)} is not a row number from 1 to {n_rows}.")
        if int(word) in rows:
            raise DataError(f"{place}: row {word} is listed twice.")
        rows[int(word)] = None
    return np.array(list(rows), dtype=np.int64) - 1


def group_repeated_rows(dataset: Dataset) -> Dataset:
    """Make one group of all rows with the same inputs, whatever their tasks and targets."""
    from pandas import factorize

    from ilsvm.tabular import hashes

    if dataset.group is not None:
        raise DataError("Give `group` or `group_repeats`, not both.")
    group, different = factorize(hashes(dataset.X, seed=0))
    note = f"{len(group) - len(different)} row(s) repeat another's inputs, and stay on its side."
    return replace(dataset, group=group, notes=[*dataset.notes, note])


def _check_groups(dataset: Dataset, split: Split) -> None:
    if dataset.group is not None:
        shared = np.intersect1d(dataset.group[split.train], dataset.group[split.test])
        if len(shared):
            raise DataError(
                f"Group {quote(shared[0])} has rows in both the given training and test sets. "
                "Move them to one side, or remove `group`."
            )


def _codes(values: np.ndarray) -> np.ndarray:
    return np.unique(values, return_inverse=True)[1]


def _strata(dataset: Dataset, rows: np.ndarray, depth: int) -> list[np.ndarray]:
    """Integer keys of each row, coarsest first: task, then class or `depth` rarest labels."""
    keys = [np.zeros(len(rows), int) if dataset.task is None else _codes(dataset.task[rows])]
    y = dataset.y[rows]
    if dataset.kind == "classes" or (dataset.kind == "labels" and y.ndim == 1):
        keys.append(_codes(y))
    elif dataset.kind == "labels":
        present = (y == 1)[:, np.argsort((y == 1).sum(axis=0), kind="stable")]
        for _ in range(depth):
            rarest = present.argmax(axis=1)
            keys.append(np.where(present.any(axis=1), rarest + 1, 0))
            present[np.arange(len(rows)), rarest] = False
    return keys


def _order_by_strata(keys: list[np.ndarray], rng: np.random.Generator) -> np.ndarray:
    """A random order of the rows in which each stratum is contiguous."""
    shuffled = [rng.permutation(key.max(initial=0) + 1)[key] for key in keys]
    return np.lexsort([rng.random(len(keys[0])), *reversed(shuffled)])


def _deal_rows(
    dataset: Dataset, rows: np.ndarray, turns: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Each row's part. `turns` names the parts in the order in which they are dealt a row."""
    task, *classes = _strata(dataset, rows, _LABEL_DEPTH)

    def deal(keys: list[np.ndarray]) -> np.ndarray:
        parts = np.empty_like(turns)
        parts[_order_by_strata(keys, rng)] = turns
        return parts

    def imbalance(parts: np.ndarray) -> float:
        """Pearson's chi-squared for parts and classes."""
        counts = np.zeros((int(turns.max()) + 1, classes[0].max() + 1))
        np.add.at(counts, (parts.astype(int), classes[0]), 1)
        expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)).clip(1) / len(rows)
        return np.sum((counts - expected) ** 2 / expected)

    n_tasks = task.max(initial=0) + 1
    is_harmless = n_tasks <= min(_FEW_TASKS, len(rows) / _LARGE_TASK)
    if n_tasks == 1 or not classes or is_harmless:
        return deal([task, *classes])
    return min((deal([task]) for _ in range(_DRAWS)), key=imbalance)


def _keep_trainable(dataset: Dataset, rows: np.ndarray, held: np.ndarray) -> np.ndarray:
    """Give one row back to training from any task or class that is held out entirely."""
    held = held.copy()
    for values in (dataset.task, dataset.y if dataset.kind == "classes" else None):
        if values is not None:
            _, first, codes = np.unique(values[rows], return_index=True, return_inverse=True)
            held[first[np.bincount(codes[~held], minlength=len(first)) == 0]] = False
    return held


def _deal_groups(
    dataset: Dataset, rows: np.ndarray, shares: np.ndarray, rng: np.random.Generator
) -> np.ndarray:
    """Give each group whole to the part that most lacks its tasks, classes and labels."""
    assert dataset.group is not None
    group = _codes(dataset.group[rows])
    sizes = np.bincount(group)
    if len(sizes) < len(shares):
        raise DataError(f"{len(sizes)} group(s) cannot be divided into {len(shares)} parts.")
    keys = _strata(dataset, rows, depth=1)
    offsets = np.cumsum([0] + [key.max() + 1 for key in keys])
    strata = np.column_stack(keys) + offsets[:-1]
    weight = 1 / np.bincount(strata.ravel()).clip(1)
    # What each group holds of each stratum, as a share of that stratum.
    cells, counts = np.unique(group[:, None] * len(weight) + strata, return_counts=True)
    owner, stratum = np.divmod(cells, len(weight))
    masses = list(zip(stratum.tolist(), (counts * weight[stratum]).tolist(), strict=True))
    starts = np.searchsorted(owner, np.arange(len(sizes) + 1)).tolist()

    # Large groups go first, roughly, so that small ones can even out the parts.
    order = np.argsort(-sizes * rng.uniform(0.25, 1, len(sizes))).tolist()
    jitter = rng.random((len(sizes), len(shares))).tolist()
    # Lists, since a table may have a group for nearly every row, and numpy is slow on so little.
    filled = [[0.0] * len(weight) for _ in shares]  # the share of each stratum in each part
    wanted, unused = shares.tolist(), set(range(len(shares)))
    part_of = np.empty(len(sizes), dtype=int)
    for done, index in enumerate(order):
        own = masses[starts[index] : starts[index + 1]]
        loads = [
            (sum([(filled[p][s] + jitter[done][p] * mass) * mass for s, mass in own]) / share, p)
            for p, share in enumerate(wanted)
            if p in unused or len(sizes) - done > len(unused)
        ]
        part_of[index] = part = min(loads)[1]
        for s, mass in own:
            filled[part][s] += mass
        unused.discard(part)
    return part_of[group]

"""Give the columns of a table their roles and types."""

from typing import Any

import numpy as np

from .._errors import DataError, Problems, quote, some
from .._options import MEASURES, Options
from .._table import Table, fold
from ._column import Column, Parts, distinct, merge_case, nearly_unique, refuse_rows, typed
from ._dates import days, holds_dates
from ._features import read_features
from ._targets import read_targets
from ._value_labels import Labels, apply_labels, choose_labels


def assign_roles(tables: list[Table], options: Options) -> dict[str, Any]:
    """The fields of a Dataset, from a training table and perhaps a test table."""
    first = tables[0]
    keys = {} if first.task is None else {"task": first.task}
    if factors := first.find(options.task, "task"):
        keys["task"] = factors.pop(0)
    for role in ("group", *MEASURES):
        if (name := getattr(options, role)) is not None:
            keys[role] = first.find_one(name, role)
    lists = ("ignore", "categorical", "numeric")
    found = {option: set(first.find(getattr(options, option), option)) for option in lists}
    also_features = {j for role, j in keys.items() if role in ("exposure", "time")}
    taken, numeric = {*keys.values()} - also_features | found["ignore"], found["numeric"]
    found["factors"] = set(factors)
    found["categorical"] |= found["factors"]
    with_role = {*taken, *also_features, *factors}
    targets = first.find(options.targets, "target") or _default_targets(first, with_role)
    if both := with_role.intersection(targets):
        name = quote(first.names[min(both)])
        raise DataError(f"{first.source}: {name} is a target, so no other option may name it.")
    if unasked := sorted(set(first.targets) - {*targets, *taken, *numeric}):
        names = some(first.names[j] for j in unasked)
        first.notes.append(f"The file declares {names} as targets, so they are not features.")
    features = first.others(targets, taken, unasked, first.spare - numeric, first.blank)
    if not features:
        raise DataError(
            f"{first.source} has no feature columns: it has only {some(first.names)}. "
            "Check `delimiter` and `header`."
        )

    problems = Problems()
    as_words = found["categorical"] | {j for role, j in keys.items() if role not in MEASURES}
    as_numbers = numeric | {j for role, j in keys.items() if role in MEASURES}
    if options.kind == "regression" or options.subkind:
        as_numbers |= set(targets)
    used = [*features, *targets, *keys.values()]
    fields: dict[str, Any] = {"codes": _codes(tables, used, as_words, as_numbers, problems)}
    parts = _placed_parts(tables, targets, keys)
    with problems.noting():
        fields |= read_targets([parts[j] for j in targets], "task" in keys, options)
    for role, j in keys.items():
        fields[f"{role}_name"] = first.names[j]
        with problems.noting():
            if role == "exposure" and options.subkind != "count":
                problem = "an `exposure` is for counts. Set `kind` to count, or name no exposure."
                raise DataError(f"{first.place(j)}: {problem}")
            if role in MEASURES:
                fields[role] = read_measure(role, parts[j])
            else:
                fields[role] = _keys(parts[j], role, options)
    if "exposure" in fields and "y" in fields:
        events = (fields["y"].reshape(len(fields["y"]), -1) > 0).any(axis=1)
        problem = "the count is above zero, so its exposure must be too."
        with problems.noting():
            refuse_rows(parts[keys["exposure"]], events & (fields["exposure"] == 0), problem)
    fields["grouping_factors"] = [first.names[j] for j in factors if j in features]
    others = [own[-1].position for j, own in parts.items() if j not in features]
    with problems.noting():
        fields |= read_features(tables, features, others, found, options, problems)
    problems.raise_any()
    return fields


def _codes(
    tables: list[Table], used: list[int], words: set[int], numbers: set[int], problems: Problems
) -> dict[str, Labels]:
    """Apply the value labels that count, and return them by the column's name."""
    first = tables[0]
    chosen: dict[str, Labels] = {first.names[j]: {} for j in used if j in first.value_labels}
    for j in filter(first.value_labels.__contains__, used):
        with problems.noting():
            chosen[first.names[j]] = choose_labels(Column(first, j), j in words, j in numbers)
    for table in tables:
        apply_labels(table, chosen)
    return chosen


def _placed_parts(
    tables: list[Table], targets: list[int], keys: dict[str, int]
) -> dict[int, Parts]:
    """The columns with a role, without rows that lack both their targets and a task or group."""
    parts = {j: _parts(tables, j) for j in [*targets, *keys.values()]}
    for role in filter(keys.__contains__, ("task", "group")):
        for k, table in enumerate(tables):
            lost = parts[keys[role]][k].names() == ""
            for j in targets if lost.any() else ():
                lost &= parts[j][k].labels() == ""
            if lost.any() and not lost.all():
                table.notes.append(f"Left out {lost.sum()} row(s) with no {role} and no target.")
                table.keep_rows(~lost)
                parts = {j: _parts(tables, j) for j in parts}
    return parts


def _default_targets(table: Table, taken: set[int]) -> list[int]:
    if declared := [j for j in table.targets if j not in taken]:
        return declared
    free = table.others(taken, table.spare, table.blank)
    if not free or (table.blocks and not table.named):
        names = some(table.blocks or table.names)
        raise DataError(f"{table.source} has no evident target. Name the `target`; it has {names}.")
    named = [j for j in free if fold(table.names[j]) in ("target", "class", "label")]
    column, why = (named[0], "by its name") if len(named) == 1 else (free[-1], "as the last column")
    table.notes.append(f"The target is {quote(table.names[column])}, {why} (see `target`).")
    return [column]


def _parts(tables: list[Table], j: int) -> Parts:
    """A column of the training table, and its counterpart in the test table."""
    first, name = tables[0], tables[0].names[j]
    parts = [Column(first, j)]
    for table in tables[1:]:
        match = table.lookup(name)
        if match is None and j in first.targets and len(first.targets) == len(table.targets):
            match = None if table.named else table.targets[first.targets.index(j)]
        if match is None:
            raise DataError(f"{table.source} lacks the column {quote(name)} of {first.source}.")
        parts.append(Column(table, match))
    return parts


def _keys(parts: Parts, role: str, options: Options) -> np.ndarray:
    own = parts[0].keys(role)
    tested = [column.keys(role, distinct(own)) for column in parts[1:]]
    values = merge_case(parts[0], np.concatenate([own, *tested]))
    place, remedy = parts[0].place(), "It looks like an identifier: check `task`. "
    if role == "task":
        options.check(place, remedy, tasks=len(distinct(values)))
        if nearly_unique(values):
            raise DataError(f"{place}: nearly every row has its own task. Check `task`.")
    return typed(values, place)


def read_measure(role: str, parts: Parts) -> np.ndarray:
    """Each row's weight, exposure or time."""
    are_dates = role == "time" and holds_dates(parts[0])
    read = []
    for column in parts:
        column.table.date_order = parts[0].table.date_order
        read.append(days(column, "UTC")[0] if are_dates else column.numbers())
    values = np.concatenate(read)
    refuse_rows(parts, np.isnan(values), f"the {role} is missing. Every row needs one.")
    if role != "time":
        refuse_rows(parts, values < 0, f"the {role} cannot be negative.")
    return values

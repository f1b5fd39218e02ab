"""Give the columns of a table their roles and types, and say what was decided."""

from typing import Any

import numpy as np
from scipy import sparse

from ._column import Column, distinct, is_yes_no, merge_case, nearly_unique, typed
from ._errors import DataError, Problems, quote, some
from ._match import encode_inputs, match_columns
from ._measures import MEASURES, read_measure
from ._screen import Content, content, doubt_digits
from ._table import Options, Table, fold, stack
from ._targets import Parts, read_targets, refuse_rows
from ._value_labels import Labels, apply_labels, choose_labels

Found = dict[str, set[int]]  # the columns that each option names


def assign_roles(tables: list[Table], options: Options, **named: Any) -> dict[str, Any]:
    """The fields of a Dataset. `named` holds the options that name columns, but for `target`."""
    first = tables[0]
    keys = {} if first.task is None else {"task": first.task}
    if factors := first.find(named.pop("task"), "task"):
        keys["task"] = factors.pop(0)
    for role in ("group", *MEASURES):
        if (name := named.pop(role)) is not None:
            keys[role] = first.find_one(name, role)
    found = {option: set(first.find(names, option)) for option, names in named.items()}
    also_features = {j for role, j in keys.items() if role in ("exposure", "time")}
    taken, numeric = {*keys.values()} - also_features | found["ignore"], found["numeric"]
    found["factors"] = set(factors)
    found["categorical"] |= found["factors"]
    with_role = {*taken, *also_features, *factors}
    targets = first.find(options.target, "target") or _default_targets(first, with_role)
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
        with problems.noting():
            if role in MEASURES:
                fields |= read_measure(role, parts[j], options)
            else:
                fields[role], fields[f"{role}_name"] = (
                    _keys(parts[j], role, options),
                    first.names[j],
                )
    if "exposure" in fields and "y" in fields:
        events = (fields["y"].reshape(len(fields["y"]), -1) > 0).any(axis=1)
        problem = "the count is above zero, so its exposure must be too."
        with problems.noting():
            refuse_rows(parts[keys["exposure"]], events & (fields["exposure"] == 0), problem)
    fields["grouping_factors"] = [first.names[j] for j in factors if j in features]
    others = [own[-1].position for j, own in parts.items() if j not in features]
    with problems.noting():
        fields |= _inputs(tables, features, others, found, options, problems)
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
            lost = parts[keys[role]][k].names == ""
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
    values = merge_case(parts[0], np.concatenate([column.keys(role) for column in parts]))
    place, remedy = parts[0].place(), "It looks like an identifier: check `task`. "
    if role == "task":
        options.check(place, remedy, tasks=len(distinct(values)))
        if nearly_unique(values):
            raise DataError(f"{place}: nearly every row has its own task. Check `task`.")
    return typed(values, place)


def _inputs(
    tables: list[Table],
    features: list[int],
    others: list[int],
    found: Found,
    options: Options,
    problems: Problems,
) -> dict[str, Any]:
    """X and what describes its columns. The training table decides each column's type."""
    first, categorical = tables[0], found["categorical"]
    is_dense = not any(sparse.issparse(table.matrix) for table in tables)
    rows = sum(len(table.frame) for table in tables)
    options.check(first.source, rows=rows, columns=len(features))
    options.check(first.source, cells=rows * len(features) * is_dense)
    # Of a matrix of numbers, only the first columns are searched for identifiers.
    examined = {*first.frame.columns, *features[: 100 * is_dense], *categorical}
    columns = {j: Column(first, j) for j in filter(examined.__contains__, features)}
    types: dict[int, Content] = {}
    for j, column in columns.items():
        with problems.noting():
            if j in categorical or j in found["numeric"]:
                types[j] = "categories" if j in categorical else "numbers"
            else:
                types[j] = content(column, may_leave=len(features) > 1)
    left_out = [j for j in columns if types.get(j) in ("identifiers", None)]
    if not (features := [j for j in features if j not in left_out]):
        problems.raise_any()
        raise DataError(
            f"{first.source} has no features, only the identifiers "
            f"{some(first.names[j] for j in left_out)}. Check `delimiter`, or use `categorical`."
        )
    worded = [j for j in types if types[j] == "categories"]
    doubt_digits([columns[j] for j in worded if j not in categorical])
    texts = (c for j, c in columns.items() if c.plain is None and j not in categorical)
    if yes_no := [c.name for c in texts if is_yes_no(c.counts) and set(c.counts) - {"0", "1"}]:
        first.notes.append(f"Yes and no are read as 1 and 0 in {some(yes_no)}.")

    names = [first.names[j] for j in features]
    zones = dict.fromkeys(first.names[j] for j in types if types[j] == "dates")
    matched = [(table, match_columns(table, names, others)) for table in tables[1:]]
    categories = {}
    for j in worded:
        own = columns[j].codes()
        values = set(distinct(own if j in categorical else merge_case(columns[j], own)))
        folded = {value.casefold() for value in values}
        for table, positions in matched:
            tested = distinct(Column(table, positions[features.index(j)]).labels())
            values.update(value for value in tested if value.casefold() not in folded)
        size = {"tasks" if j in found["factors"] else "categories": len(values)}
        with problems.noting():
            options.check(
                columns[j].place(), "Name it as `group`, or list it in `ignore`. ", **size
            )
        categories[first.names[j]] = sorted(values)
    X = encode_inputs(first, features, names, categories, zones, columns)
    for table, positions in matched:
        table.date_order = first.date_order
        X = stack([X, encode_inputs(table, positions, names, categories, zones)], axis=0)
    described = {"categories": categories, "dates": list(zones), "zones": zones}
    return {"X": X, "feature_names": names} | described


def summarise(dataset: Any) -> list[str]:
    """Notes on a finished Dataset."""
    notes, X = [], dataset.X
    if dataset.categories:
        notes.append(f"Categorical features: {some(dataset.categories, 20)}.")
    if dataset.dates:
        notes.append(f"Dates: {some(dataset.dates, 20)}.")
    if isinstance(X, np.ndarray):
        missing = np.count_nonzero(np.isnan(X), axis=0)
    else:
        missing = np.bincount(X.indices[np.isnan(X.data)])
    if missing.any():
        where = some(dataset.feature_names[j] for j in np.flatnonzero(missing))
        notes.append(f"{missing.sum()} feature value(s) are missing, in {where}.")
    if unknown := int((~dataset.labeled).sum()):
        lack = "no known target" + " or no weight" * (dataset.weight is not None)
        lack += " or no exposure" * (dataset.exposure is not None)
        notes.append(f"{unknown} row(s) have {lack}: they are kept, but never scored.")
    if dataset.y.ndim == 2 and (unknown := int(np.isnan(dataset.y[dataset.labeled]).sum())):
        notes.append(f"{unknown} target value(s) in other rows are unknown.")
    return notes

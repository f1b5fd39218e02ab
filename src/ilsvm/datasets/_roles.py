"""Give the columns of a table their roles and types, and say what was decided."""

import re
from typing import Any

import numpy as np
from scipy import sparse

from ._column import Column, distinct, is_yes_no, merge_case, nearly_unique, typed
from ._errors import DataError, quote, some
from ._match import encode_inputs, match_columns
from ._measures import MEASURES, read_measure
from ._numbers import is_number, lists_codes
from ._table import Options, Table, fold, stack
from ._targets import Parts, read_targets

Found = dict[str, set[int]]  # the columns that each option names

_MONTH = (
    r"(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?)"
)
_DATE = re.compile(
    r"\d{1,4}([-/.]) ?(\d{1,2}|[a-z]{3})\1 ?\d{1,4}([ T,].*)?|\d{1,2}:\d\d(:\d\d)?( ?[ap]m)?"
    rf"|(\w+,? )?(\d\d?(st|nd|rd|th)?\W*(of )?{_MONTH}|{_MONTH}\W*\d\d?(st|nd|rd|th)?\W)"
    r"\W*\d{2,4}\b.*|\d\d?\.? [^\W\d]+\.? (19|20)\d\d",
    re.IGNORECASE,
)
# Less sure signs: a month with its day or year, and a date without separators.
_PERIOD = re.compile(
    rf"{_MONTH}\W*\d{{1,4}}|\d{{1,4}}\W*{_MONTH}|\d\d?/(19|20)\d\d"
    r"|(19|20)\d\d([-/](0[1-9]|1[0-2])|(0[1-9]|1[0-2])[0-3]\d)",
    re.IGNORECASE,
)
_WITH_UNIT = re.compile(r"[+-]?\d[\d.,]* ?([^\d\s.,+-]{1,5})")
_ROW_NAMES = re.compile(r"unnamed: [0-9.]+|row ?names|\.\.\.[0-9]+")
_IDENTIFIER = re.compile(r"(^|[\W_])(?i:id)($|[\W_])|[a-z](Id|ID)$")
_NUMBERING = re.compile(r"(?i)(id|no|nr|num|number|key|code|index|#)\.?$")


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

    parts = {j: _parts(tables, j) for j in [*targets, *keys.values()]}
    fields = read_targets([parts[j] for j in targets], "task" in keys, options)
    for role, j in keys.items():
        if role in MEASURES:
            fields |= read_measure(role, parts[j], options)
        else:
            fields[role], fields[f"{role}_name"] = _keys(parts[j], role, options), first.names[j]
    fields["grouping_factors"] = [first.names[j] for j in factors if j in features]
    others = [own[-1].position for j, own in parts.items() if j not in features]
    return fields | _inputs(tables, features, others, found, options)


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
    tables: list[Table], features: list[int], others: list[int], found: Found, options: Options
) -> dict[str, Any]:
    """X, feature_names and categories. The training table decides each column's type."""
    first, categorical, numeric = tables[0], found["categorical"], found["numeric"]
    is_dense = not any(sparse.issparse(table.matrix) for table in tables)
    rows = sum(len(table.frame) for table in tables)
    options.check(first.source, rows=rows, columns=len(features))
    options.check(first.source, cells=rows * len(features) * is_dense)
    # Of a matrix of numbers, only the first columns are searched for identifiers.
    examined = {*first.frame.columns, *features[: 100 * is_dense], *categorical}
    columns = {j: Column(first, j) for j in filter(examined.__contains__, features)}
    worded = {j for j, c in columns.items() if j not in numeric and not c.holds_numbers}
    for j, column in columns.items():
        if j in categorical or j in numeric:
            continue
        if j in worded:
            _screen_words(column)
        elif not _screen_numbers(column) and len(features) > 1:
            features.remove(j)
            doubt = "counts the rows, so it is left out. To use it, list it in `numeric`"
            first.doubts.append(f"{quote(column.name)} {doubt}.")
    texts = (c for j, c in columns.items() if c.plain is None and j not in categorical)
    if yes_no := [c.name for c in texts if is_yes_no(c.counts) and set(c.counts) - {"0", "1"}]:
        first.notes.append(f"Yes and no are read as 1 and 0 in {some(yes_no)}.")

    names = [first.names[j] for j in features]
    matched = [(table, match_columns(table, names, others)) for table in tables[1:]]
    categories = {}
    for j in sorted((worded | categorical) & set(columns)):
        own = columns[j].labels()
        values = set(distinct(own if j in categorical else merge_case(columns[j], own)))
        folded = {value.casefold() for value in values}
        for table, positions in matched:
            tested = distinct(Column(table, positions[features.index(j)]).labels())
            values.update(value for value in tested if value.casefold() not in folded)
        size = {"tasks" if j in found["factors"] else "categories": len(values)}
        options.check(columns[j].place(), "List the column in `ignore`. ", **size)
        categories[first.names[j]] = sorted(values)
    X = encode_inputs(first, features, names, categories, columns)
    for table, positions in matched:
        X = stack([X, encode_inputs(table, positions, names, categories)], axis=0)
    return {"X": X, "feature_names": names, "categories": categories}


def _screen_words(column: Column) -> None:
    """Refuse, or doubt, text that is unlikely to be meant as categories."""
    if column.is_nominal:
        return
    values = column.labels()
    known, name = distinct(values), quote(column.name)
    units = {match and match[1] for match in map(_WITH_UNIT.fullmatch, known)}
    remedy = "list it in `ignore` or `categorical`"
    if 2 * len(odd := list(filter(_DATE.fullmatch, known))) > len(known):
        problem = "a date or time. Convert the column to numbers"
    elif len(odd := known) > 2 and len(units) == 1 and None not in units:
        problem = "a number with a unit. Remove the unit"
    elif nearly_unique(values):
        problem = "an identifier, as nearly every row has its own. Remove the column"
    else:
        if known and all(map(_PERIOD.fullmatch, known)):
            column.table.doubts.append(f"{name} looks like dates, read as categories: {remedy}.")
        elif sum(map(is_number, known)) > 1:
            column.table.doubts.append(
                f"{name} mixes numbers with {some(v for v in known if not is_number(v))}, and is "
                "read as categories. List those words in `missing`, or the column in `categorical`."
            )
        return
    place = column.place(values.tolist().index(odd[0]))
    raise DataError(f"{place}: {quote(odd[0])} looks like {problem}, or {remedy}.")


def _screen_numbers(column: Column) -> bool:
    """Note any doubt about a numeric feature. False if it only counts the rows."""
    name, table = column.name, column.table
    values = np.empty(0) if column.plain is None else column.plain
    is_whole = len(values) > 0 and all(map(float.is_integer, values[:100].tolist()))
    is_unique = is_whole and len(np.unique(values)) > 0.9 * len(values)
    is_unique = is_unique and all(map(float.is_integer, values.tolist()))
    is_counter = is_unique and values[0] in (0, 1) and (np.diff(values) == 1).all()
    is_index = _ROW_NAMES.fullmatch(fold(name))
    if (is_counter and len(values) >= 10) or (is_unique and is_index):
        return False
    doubt, remedy = "", "List it in `ignore`, or in `numeric` if it is a measurement."
    if is_index or _IDENTIFIER.search(name):
        doubt = f"Features named like identifiers: {quote(name)}."
    elif is_whole and values[0] > 1e7 and all(map(_PERIOD.fullmatch, column.cells[1])):
        doubt = f"{quote(name)} looks like dates, but is read as numbers."
    elif is_unique and len(values) >= 20:
        is_long = values.min() >= 1e5 and values.max() < 10 * values.min()
        is_compact = np.ptp(values) < 1.1 * len(values)
        if is_long or is_compact or (np.diff(values) > 0).all() or _NUMBERING.search(name):
            doubt = f"{quote(name)} is a feature, but looks like an identifier: its rows differ."
    elif table.decimal == "," and lists_codes(column.values[:1000].dropna().astype(str).tolist()):
        doubt = f"{quote(name)} is read as decimals, but could be lists of codes."
        remedy = "If so, list it in `categorical`, and if not in `numeric`."
    if doubt:
        table.doubts.append(f"{doubt} {remedy}")
    return True


def summarise(dataset: Any) -> list[str]:
    """Notes on a finished Dataset."""
    notes, X = [], dataset.X
    if dataset.categories:
        notes.append(f"Categorical features: {some(dataset.categories, 20)}.")
    if isinstance(X, np.ndarray):
        missing = np.count_nonzero(np.isnan(X), axis=0)
    else:
        missing = np.bincount(X.indices[np.isnan(X.data)])
    if missing.any():
        where = some(dataset.feature_names[j] for j in np.flatnonzero(missing))
        notes.append(f"{missing.sum()} feature value(s) are missing, in {where}.")
    if unknown := int((~dataset.labeled).sum()):
        lack = "no known target" + " or no weight" * (dataset.weight is not None)
        notes.append(f"{unknown} row(s) have {lack}: they are kept, but never scored.")
    if dataset.y.ndim == 2 and (unknown := int(np.isnan(dataset.y[dataset.labeled]).sum())):
        notes.append(f"{unknown} target value(s) in other rows are unknown.")
    return notes

"""Decide whether the targets are classes, labels or numbers, and read them."""

import re
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from .._errors import DataError, Problems, quote, some
from .._options import Options
from .._table import tidy
from ._column import (
    TRUTH_WORDS,
    Parts,
    distinct,
    is_yes_no,
    merge_case,
    nearly_unique,
    place_of,
    refuse_rows,
    typed,
)
from ._match import encode_labels
from ._numbers import lists_codes, spell

_MOST_INFERRED_CLASSES = 30
_TRUTH = TRUTH_WORDS | {"1": 1, "0": 0, "-1": 0}


def read_targets(targets: list[Parts], has_task: bool, options: Options) -> dict[str, Any]:
    """The Dataset's y, kind, target_names and label_values."""
    first, table = targets[0][0], targets[0][0].table
    names, rows = [parts[0].name for parts in targets], sum(len(c.values) for c in targets[0])
    options.check(table.source, tasks=len(targets), cells=len(targets) * rows)
    if options.exposure is not None and options.subkind == "count":
        kind, reason = options.kind, "as there is an exposure"
    elif options.kind or table.kind:
        kind, reason = options.kind or table.kind, "as asked" if options.kind else "as declared"
    else:
        kind, reason = _infer_one(targets[0], has_task) if len(targets) == 1 else _infer(targets)
    hint = "" if options.kind else " (see `kind`)"
    table.notes.append(f"The kind is {options.subkind or kind}, {reason}{hint}.")

    words: dict[str, list[str]] = {}
    if options.subkind == "count":
        y = _each(_counts, targets)
    elif kind == "regression" and len(targets) > 1 and not (options.kind or table.kind):
        y = _each(lambda parts: _number_or_label(parts, words), targets)
    elif kind == "regression":
        y = _each(_numbers, targets)
    elif kind == "classes" and len(targets) > 1:
        raise DataError(f"{table.source}: `kind` classes takes one target, not {len(targets)}.")
    elif options.subkind == "ordinal":
        y = _grades(targets[0], words, options)[:, None]
    elif kind == "classes":
        y = _classes(targets[0], words, options)[:, None]
    elif len(targets) == 1 and (lists := _lists(values := _written(targets[0]), asked=True)):
        listed = np.array(sorted(set[str]().union(*lists.values())), dtype=object)
        names = listed[np.argsort(typed(listed, first.place()))].tolist()
        options.check(first.place(), tasks=len(names), cells=len(names) * rows)
        marks = {cell: [name in own for name in names] for cell, own in lists.items()}
        y = np.array([marks.get(cell, [np.nan] * len(names)) for cell in values], dtype=float)
        table.notes.append(f"{quote(first.name)} lists each row's labels. Empty means unknown.")
    else:
        y = _each(lambda parts: _binary(parts, _labels(parts), words), targets)
    y = y[:, 0] if len(names) == 1 else y
    return {"y": y, "kind": options.subkind or kind, "target_names": names, "label_values": words}


def _each(read: Callable[[Parts], np.ndarray], targets: list[Parts]) -> np.ndarray:
    columns, problems = [], Problems()
    for parts in targets:
        with problems.noting():
            columns.append(read(parts))
    problems.raise_any()
    return np.column_stack(columns)


def _counts(parts: Parts) -> np.ndarray:
    y = _numbers(parts)
    problem = "a count must be a whole number, 0 or more. Correct it, or set `kind` to regression."
    refuse_rows(parts, (y < 0) | (y % 1 > 0), problem)
    return y


def _grades(parts: Parts, words: dict[str, list[str]], options: Options) -> np.ndarray:
    """Words would be ordered by their spelling, which is seldom what they mean."""
    remedy = " Number the grades in their order, or save them as an ordered factor."
    if (grades := parts[0].grades) is not None and grades.dtype.kind not in "iu":
        order = words[parts[0].name] = [tidy(spell(grade)) for grade in grades]
        y = encode_labels(_written(parts), order)[0]
        refuse_rows(parts, y == len(order), f"this is none of the grades {some(order)}.")
    else:
        y = np.concatenate([column.numbers(remedy) for column in parts])
    refuse_rows(parts, y % 1 > 0, f"this class is not a whole number.{remedy}")
    options.check(parts[0].place(), classes=len(np.unique(y)))
    return y if np.isnan(y).any() else y.astype(np.int64)


def _labels(parts: Parts) -> np.ndarray:
    own = parts[0].codes()
    tested = [column.codes(distinct(own)) for column in parts[1:]]
    return merge_case(parts[0], np.concatenate([own, *tested]))


def _written(parts: Parts) -> np.ndarray:
    """The labels, with 1,2 kept as it is where the file has decimal commas."""
    return np.concatenate([column.labels(as_numbers=False) for column in parts])


def _numbers(parts: Parts) -> np.ndarray:
    remedy = " If the target holds classes, set `kind` to classes."
    return np.concatenate([column.numbers(remedy) for column in parts])


def _is_truth(values: list[str]) -> bool:
    return set(values) <= {"-1", "1"} or is_yes_no(values)


def _is_binary(parts: Parts) -> bool:
    if parts[0].plain is not None and len(np.unique(parts[0].plain)) > 100:
        return False  # without spelling out every measurement
    values = distinct(_labels(parts))
    return _is_truth(values) or (len(values) == 2 and len(parts[0].values) > 2)


def _lists(values: np.ndarray, asked: bool = False) -> dict[str, set[str]]:
    """The items of each cell, if the cells are lists such as a;b or a|b or ['a', 'b']."""
    lists = {}
    for cell in distinct(values):
        inner = cell[1:-1] if cell[0] + cell[-1] in ("[]", "()", "{}") else cell
        items = re.split(r"""[;|,]|(?<=['"]) (?=['"])""", inner)
        lists[cell] = {item.strip(" '\"") for item in items} - {""}
    uses = Counter(item for items in lists.values() for item in items)
    if all(items == {cell} for cell, items in lists.items()):
        return {}
    return lists if max(uses.values(), default=0) > 1 or (asked and len(lists) > 2) else {}


def _infer_one(parts: Parts, has_task: bool) -> tuple[str, str]:
    if _is_binary(parts):
        if has_task:
            return "labels", "as the target has two values and there are tasks"
        return "classes", "as the target has two values"
    if parts[0].is_nominal or not parts[0].holds_numbers:
        return "classes", "as the target holds names"
    y = _numbers(parts)
    y = y[~np.isnan(y)]
    count = len(np.unique(y))
    if (y != np.round(y)).any():
        if parts[0].table.decimal == "," and lists_codes(parts[0].cells[1]):
            doubt = "is read as decimals, but could be lists of codes. Set `kind` to say which."
            parts[0].doubt(f"{quote(parts[0].name)} {doubt}")
        elif alike := parts[0].spelt_twice():
            parts[0].doubt_spellings(alike, "set `kind` to classes, and if not to regression")
        return "regression", "as the target holds fractions"
    if count == len(y) > _MOST_INFERRED_CLASSES and np.ptp(y) == count - 1:
        raise DataError(
            f"{parts[0].place()}: the target numbers the rows, like an identifier. "
            "Name another `target`, or set `kind` to regression."
        )
    if has_task:
        return "regression", "as the target holds numbers and there are tasks"
    if count <= _MOST_INFERRED_CLASSES and 2 * count <= len(y):
        return "classes", f"as the target holds only {count} different whole numbers"
    return "regression", f"as the target holds {count} different numbers in {len(y)} rows"


def _infer(targets: list[Parts]) -> tuple[str, str]:
    others = [parts for parts in targets if not _is_binary(parts)]
    if not others:
        return "labels", "as every target has two values"
    for parts in others:
        if parts[0].is_nominal or not parts[0].holds_numbers:
            _refuse_third_value(parts, "name it alone as `target`")
    signs = all(np.isin(np.nan_to_num(_numbers(parts)), (-1, 0, 1)).all() for parts in others)
    if len(others) == len(targets) and not signs:
        return "regression", "as the targets hold numbers"
    for parts in filter(_has_stray_value, others):
        _refuse_third_value(parts, "set `kind` to regression")
    return "regression", "as the targets hold numbers beside yes/no labels"


def _has_stray_value(parts: Parts) -> bool:
    """Whether it is a label but for a code, such as -1 or 9, or a slip that is made once."""
    y = _numbers(parts)
    odd = y[~np.isnan(y) & ~np.isin(y, (0, 1))]
    return len(np.unique(odd)) == 1 and (odd[0] != 2 or len(odd) == 1)


def _refuse_third_value(parts: Parts, remedy: str) -> None:
    values = _labels(parts)
    rarest = min(distinct(values)[:100], key=values.tolist().count)
    raise DataError(
        f"{place_of(parts, values == rarest)}: with {quote(rarest)} this target has the values "
        f"{some(distinct(values))}. Each of several targets must be a number or a yes/no label, "
        f"and not three or more classes. Correct it, leave unknown labels empty, or {remedy}."
    )


def _number_or_label(parts: Parts, words: dict[str, list[str]]) -> np.ndarray:
    """Among numbers, `words` also tells which targets are labels."""
    if not _is_binary(parts):
        return _numbers(parts)
    words[parts[0].name] = ["0", "1"]
    return _binary(parts, _labels(parts), words)


def _binary(parts: Parts, values: np.ndarray, words: dict[str, list[str]]) -> np.ndarray:
    """A two-valued column as 0 and 1. Its own spelling goes in `words`, for predictions."""
    known, first = distinct(values), parts[0]
    if _is_truth(known):
        codes = {value: float(_TRUTH[value.lower()]) for value in known}
    elif len(known) == 2:
        no, yes = (known[i] for i in np.argsort(typed(np.array(known, object), first.place())))
        codes = {no: 0.0, yes: 1.0}
        first.table.notes.append(f"In {quote(first.name)}, {quote(yes)} is the positive label.")
    else:
        raise DataError(
            f"{place_of(parts, values == known[:3][-1])}: a label needs two values such as 0/1, "
            f"yes/no or -1/+1, but this column has {some(known)}. "
            "Correct it, leave unknown labels empty, or change `kind`."
        )
    spelling = [next((v for v in known if codes[v] == code), str(code)) for code in (0, 1)]
    if spelling != ["0", "1"]:
        words[first.name] = spelling
    return np.fromiter(map((codes | {"": np.nan}).get, values), float)


def _classes(parts: Parts, words: dict[str, list[str]], options: Options) -> np.ndarray:
    values, first = _labels(parts), parts[0]
    known = distinct(values)
    doubt = "It looks like an identifier or a measurement: check `target` and `kind`. "
    if not options.kind and _lists(values):
        doubt = f"{quote(first.name)} looks like lists of labels. To split them, set `kind` to "
        doubt += "labels, or to classes if each different list is a class, as it is read now. "
        first.doubt(doubt.strip())
    options.check(first.place(), doubt, classes=len(known))
    if nearly_unique(values):
        raise DataError(f"{first.place()}: nearly every row has its own class. {doubt.strip()}")
    if not known or not _is_truth(known):
        return typed(values, first.place())
    y = _binary(parts, values, words)
    return y if np.isnan(y).any() else y.astype(np.int64)

"""The words that SPSS and Stata attach to codes. A column means either its words or its codes."""

from collections.abc import Iterable, Mapping

import numpy as np
import pandas as pd

from .._errors import DataError, quote, some
from .._table import Table, tidy
from ._column import TRUTH_WORDS, Column, distinct, is_yes_no
from ._numbers import MISSING_AMONG_NUMBERS, MISSING_WORDS, is_number

Labels = dict[str, str]  # the label of each code


def choose_labels(column: Column, as_words: bool, as_numbers: bool) -> Labels:
    """The labels that count: all of them, or in a column of numbers those of missing values."""
    table = column.table
    labels = table.value_labels[column.position]
    gaps = _gaps(table, labels)
    codes = [code for code in distinct(column.labels()) if code not in gaps]
    used, bare = [c for c in codes if c in labels], [c for c in codes if c not in labels]
    words = [labels[code] for code in used]
    spell_numbers = used and not bare and (is_yes_no(words) or all(map(is_number, words)))
    if as_words or column.is_text or spell_numbers or (len(used) > len(bare) and not as_numbers):
        return labels
    if used and not as_numbers:
        scale = np.sort(np.array(bare, dtype=float))
        reach = 2 * np.median(np.diff(scale)) if len(scale) > 1 else 2
        if far := [c for c in used if not scale[0] - reach <= float(c) <= scale[-1] + reach]:
            raise DataError(
                f"{column.place(column.labels().tolist().index(far[0]))}: {quote(labels[far[0]])} "
                f"labels the code {far[0]}, which lies off the scale of the other values. List "
                "the label in `missing`, or the column in `numeric` if the code is an amount."
            )
        column.doubt(
            f"{quote(column.name)} is read as numbers, with the codes of {some(words)}. List any "
            "that is no amount in `missing`, or else the column in `numeric`."
        )
    return gaps


def apply_labels(
    table: Table, chosen: Mapping[str, Labels] | None, numeric: Iterable[str] = ()
) -> None:
    """Put labels in the place of codes, as training did. `numeric` names its numeric columns.

    A model without `chosen` saw every labelled column as text, where 9.0 is not the marker 9.
    """
    if chosen is None:
        chosen = {}
        for j in table.value_labels:
            table.frame[j] = table.frame[j].astype(object).astype("string")
    known = {k: labels for name, labels in chosen.items() if (k := table.lookup(name)) is not None}
    numbers = set(map(table.lookup, numeric)) if table.value_labels else set()
    for j in {*table.value_labels, *known}:
        own, column = table.value_labels.pop(j, {}), Column(table, j)
        if j in known:
            keeps_codes = known[j] == _gaps(table, known[j])
            labels = _gaps(table, known[j] | own) if keeps_codes else own or known[j]
            labels = labels | dict.fromkeys(labels.keys() & table.missing, "")
            cells = set(distinct(column.labels()))
            if not own and cells <= set(labels.values()):  # which may be numerals themselves
                continue
        else:
            words = {own[code].lower() for code in own.keys() - _gaps(table, own).keys()}
            reads = words & {*TRUTH_WORDS, *MISSING_AMONG_NUMBERS} or any(map(is_number, words))
            labels = _gaps(table, own) if j in numbers and not reads else own
        _replace(column, labels)


def _gaps(table: Table, labels: Labels) -> Labels:
    return {c: v for c, v in labels.items() if v in table.missing or v.lower() in MISSING_WORDS}


def _replace(column: Column, labels: Labels) -> None:
    table, (rows, cells) = column.table, column.cells
    codes = [column.respell(tidy(cell)) for cell in cells]
    if not labels.keys() & codes:
        return
    words = [labels.get(code, cell) or None for code, cell in zip(codes, cells, strict=True)]
    values = pd.Series(np.array(words, dtype=object)[rows], table.frame.index)
    if all(code in labels or column.is_missing(code) for code in codes):
        values = values.astype("category")
    table.frame[column.position] = values

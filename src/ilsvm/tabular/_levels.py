"""The levels of a category: their order, and which of them a new value means."""

import re
import unicodedata
from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from ilsvm._util.arrays import Array


def spelling(value: Any) -> str:
    """7, 7.0 and "7" are one level: one reader of a file gives numbers where another gives text."""
    whole = isinstance(value, float | np.floating) and value.is_integer()
    return str(int(value) if whole else value)


def factorised(column: pd.Series) -> tuple[Array, list[Any]]:
    """Each entry's position among the column's values. A gap's is the last, where None stands."""
    entries, found = pd.factorize(column.array)
    plain = [v.item() if isinstance(v, np.number | np.bool_ | np.str_) else v for v in found]
    return entries, [v if isinstance(v, str | int | float) else str(v) for v in plain] + [None]


def levels_of(column: pd.Series) -> list[Any]:
    """In the column's own order or else sorted, so that the order of the rows changes nothing."""
    graded = getattr(column.dtype, "ordered", False)
    entries, found = factorised(column.sort_values() if graded else column)
    levels = list({spelling(level): level for level in found[:-1]}.values())
    if not graded:
        levels.sort(key=lambda v: (0, v, "") if isinstance(v, Real) else (1, 0, v))
    return levels + [None] * bool((entries < 0).any())


class Matcher:
    """Finds a value among known levels, or gives −1.

    A value that is spelt as no level is may differ in letter case, spaces or padding zeros, if
    only one level fits it. So two levels are never merged.
    """

    def __init__(self, levels: Sequence[Any], name: str = "") -> None:
        self.levels, self.name = levels, name
        self.exact = {None if v is None else spelling(v): code for code, v in enumerate(levels)}
        self.alike: dict[str, list[int]] = {}
        for code, level in enumerate(levels):
            if level is not None:
                self.alike.setdefault(_bare(level), []).append(code)

    def __call__(self, value: Any) -> int:
        if value is None:
            return self.exact.get(None, -1)
        fits = [self.levels[code] for code in self.alike.get(_bare(value), [])]
        if len(fits) > 1 and not isinstance(value, str) and all(isinstance(v, str) for v in fits):
            raise ValueError(
                f"Column {self.name!r} holds the number {value!r}, which could be the code "
                f"{fits[0]!r} or {fits[1]!r}. Read the column as text."
            )
        if (code := self.exact.get(spelling(value))) is not None:
            return code
        # Files lose the zero of 1.10, but never add one: as text it may be a section or a version.
        if isinstance(value, str) and re.fullmatch(r"\d+\.\d*[1-9]0+", value):
            fits = [level for level in fits if not isinstance(level, str)]
        return self.exact[spelling(fits[0])] if len(fits) == 1 else -1


def _bare(value: Any) -> str:
    text = " ".join(unicodedata.normalize("NFC", spelling(value)).split()).strip("'").casefold()
    if number := re.fullmatch(r"0*([0-9]+)(?:\.([0-9]*?)0*)?", text):
        return f"{number[1]}.{number[2] or 0}"
    return text


def grade_ranks(values: Array, dtype: Any) -> Array:
    """The rank of each of a target's sorted `values`. `dtype` is the type of its column."""
    if isinstance(dtype, pd.CategoricalDtype) and dtype.ordered:
        return np.argsort(np.argsort(dtype.categories.get_indexer(pd.Index(values))))
    numbers = pd.to_numeric(pd.Series(values), errors="coerce")
    if numbers.isna().any():
        raise ValueError(
            f"The grades {values.tolist()} have no known order. Give y as "
            "pd.Categorical(y, categories=[lowest, ..., highest], ordered=True), or as numbers."
        )
    return np.argsort(np.argsort(numbers.to_numpy(), kind="stable"))

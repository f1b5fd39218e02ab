"""One column of a table as numbers or as labels, with errors that point at the cell."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from ilsvm import tabular

from .._errors import DataError, quote, some
from .._table import Table, tidy
from ._numbers import (
    GAP_OR_ZERO,
    MISSING_AMONG_NUMBERS,
    MISSING_WORDS,
    currencies,
    is_number,
    lists_codes,
    parse_number,
    spell,
    without_accounting,
)

TRUTH_WORDS = {"yes": 1, "no": 0, "true": 1, "false": 0, "y": 1, "n": 0, "t": 1, "f": 0}
_CODE = re.compile(r"0[0-9]+|[0-9]{16,}")  # digits that a number would not preserve
_POINT_ZERO = re.compile(r"[0-9]+[.,]0+")
# Written as the ICD's codes are. Small halves and quarters are more likely ratings.
_DIAGNOSIS = re.compile(r"(?![0-9]{1,2}\.(5|25|75)$)[A-Z]?[0-9]+\.[0-9]+|[A-Z][0-9]+")


class Column:
    """Text is examined once for each different cell, and plain numbers are left to Arrow."""

    def __init__(self, table: Table, position: int) -> None:
        self.table, self.position, self.name = table, position, table.names[position]
        in_frame = position in table.frame
        values = table.frame[position] if in_frame else pd.Series(table.stored(position))
        self.is_nominal = isinstance(values.dtype, pd.CategoricalDtype)
        self.grades = values.cat.categories if self.is_nominal and values.cat.ordered else None
        self.zone = tabular.zone_of(values, self.name) if values.dtype.kind == "M" else ""
        self.is_text = values.dtype.kind not in "iuf"
        is_ready = not self.is_text or isinstance(values.dtype, pd.StringDtype)
        self.values = values if is_ready else values.astype(object).astype("string")

    def place(self, row: int | None = None) -> str:
        return self.table.place(self.position, row)

    @cached_property
    def cells(self) -> tuple[np.ndarray, list[str]]:
        """The different cells as written, in order of appearance, and which one each row has."""
        codes, cells = pd.factorize(self.values)
        written = [spell(cell).strip() for cell in cells.tolist()]
        return np.where(codes < 0, len(written), codes), written + [""] * int((codes < 0).any())

    @cached_property
    def plain(self) -> np.ndarray | None:
        """The values, if every cell is missing or a number in the notation of programs."""
        if not self.is_text:
            return self.values.to_numpy(dtype=float, na_value=np.nan)
        if self.is_nominal or self.table.decimal is None:
            return None
        cells = self.values.array.__arrow_array__()
        usual = [] if self.table.literal else ["NA", "?"]
        is_missing = pc.is_in(cells, pa.array(["", *usual, *self.table.missing], cells.type))
        if pc.any(is_missing).as_py():
            cells = pc.if_else(is_missing, None, cells)
        if self.table.decimal == ",":
            cells = pc.replace_substring(pc.replace_substring(cells, ".", "_"), ",", ".")
        try:
            if len(cells) > 1000:  # Arrow is slow to refuse a whole column of words
                cells[:100].cast(pa.float64())
            return cells.cast(pa.float64()).to_numpy(zero_copy_only=False)
        except pa.ArrowInvalid:
            return None

    @cached_property
    def counts(self) -> Counter[str]:
        """How often each cell occurs that would not be missing among numbers."""
        counts = Counter[str]()
        for cell, count in zip(self.cells[1], np.bincount(self.cells[0]).tolist(), strict=True):
            if not self.is_missing(cell := tidy(cell), MISSING_AMONG_NUMBERS):
                counts[cell] += count
        return counts

    @cached_property
    def holds_numbers(self) -> bool:
        """Whether the column is meant as numbers. `numbers` then finds any cell that is not one."""
        if self.plain is not None or is_yes_no(self.counts):
            return True
        numbers = [cell for cell in self.counts if is_number(cell)]
        # Measurements beside many a "<0.5" or "refused" are still measurements.
        return not self.is_nominal and (
            sum("." in cell or "," in cell for cell in numbers) > 1
            or len(numbers) > max(3, len(self.counts) - len(numbers))
            or 2 * sum(self.counts[cell] for cell in numbers) >= self.counts.total()
        )

    def numbers(self, remedy: str = "") -> np.ndarray:
        """Finite floats, and NaN where missing."""
        values = self.plain
        if values is None:
            codes, cells = self.cells
            # One row to predict may hold a lone y or n.
            truth = is_yes_no(self.counts) or all(c.lower() in TRUTH_WORDS for c in self.counts)
            values = np.array([self._number(cell, truth, remedy) for cell in cells], float)[codes]
            self._doubt_amounts()
        if self.table.missing:
            values = np.where(np.isin(values, missing_numbers(self.table)), np.nan, values)
        if np.isinf(values).any():
            place = self.place(int(np.isinf(values).argmax()))
            raise DataError(f"{place}: the value is infinite. Correct it, or leave it empty.")
        return values

    def labels(
        self, missing_words: frozenset[str] = MISSING_WORDS, as_numbers: bool = True
    ) -> np.ndarray:
        """Strings, with "" where missing and one spelling for each whole number."""
        codes, cells = self.cells
        spelled = ["" if self.is_missing(c, missing_words) else c for c in map(tidy, cells)]
        if not self.is_text:
            return np.where(np.isnan(self.numbers()), "", np.array(spelled, dtype=object)[codes])
        return np.array([*map(self.respell, spelled)] if as_numbers else spelled, object)[codes]

    def codes(
        self, known: Sequence[str] | None = None, missing_words: frozenset[str] = MISSING_WORDS
    ) -> np.ndarray:
        """As `labels`, but among codes such as 250.1 or V45, the codes 250 and 250.0 are two.

        Among whole numbers alone they are one, since programs write those either way. `known`
        holds the codes of training, and a cell that is spelt as one of them is that one.
        """
        labels = self.labels(missing_words)
        if not self.is_text:
            return labels
        written = self.labels(missing_words, as_numbers=False)
        first = np.unique(self.cells[0], return_index=True)[1]  # a row for each different cell
        spellings = Counter(dict(zip(written[first], labels[first], strict=True)).values())
        if twice := [label for label, count in spellings.items() if count > 1]:
            if self.is_nominal or any(map(_DIAGNOSIS.fullmatch, spellings)):
                labels = np.where(pd.Index(labels).isin(twice), written, labels)
            elif known is None and any(map(_POINT_ZERO.fullmatch, written[first])):
                self.doubt_spellings(distinct(written[labels == twice[0]]), "rename one")
        return labels if known is None else np.where(pd.Index(written).isin(known), written, labels)

    def names(self, known: Sequence[str] | None = None) -> np.ndarray:
        """As `codes`, but among words, NA is a name like any other."""
        filled = [cell for cell in self.cells[1] if cell.lower() not in MISSING_WORDS]
        is_numeric = filled and all(map(is_number, filled))
        return self.codes(known, MISSING_WORDS if is_numeric else frozenset())

    def keys(self, role: str, known: Sequence[str] | None = None) -> np.ndarray:
        """The names of tasks or groups. A few rows may lack a group, and each is then alone."""
        if not (gaps := (values := self.names(known)) == "").any():
            return values
        if role != "group" or gaps.mean() > 0.1:
            place = self.place(int(gaps.argmax()))
            raise DataError(f"{place}: the {role} is missing. Every row needs one.")
        self.doubt(
            f"{gaps.sum()} row(s) have no {quote(self.name)}, so each is a group of its own."
        )
        return np.where(gaps, [f"(row {row})" for row in self.table.frame.index], values)

    def doubt(self, message: str) -> None:
        self.table.doubts.append(message)

    def doubt_spellings(self, alike: list[str], remedy: str) -> None:
        self.doubt(
            f"In {quote(self.name)}, {quote(alike[0])} and {quote(alike[1])} are read as one "
            f"number. If they are two codes, {remedy}."
        )

    def spelt_twice(self) -> list[str]:
        """Such as 250.1 and 250.10, or 7 and 007, among the first rows of a column of numbers."""
        if not self.is_text or self.plain is None:
            return []
        if 2 * len(np.unique(values := self.plain[:2000])) >= len(values):  # codes recur
            return []
        cells = dict(zip(self.values[:2000].str.strip().tolist(), values, strict=True))
        return tabular.same_number(list(cells), np.array([*cells.values()]))

    def is_missing(self, cell: str, words: frozenset[str] = MISSING_WORDS) -> bool:
        table = self.table
        return not cell or cell in table.missing or (not table.literal and cell.lower() in words)

    def _doubt_amounts(self) -> None:
        name, listed = quote(self.name), self.table.missing
        if gaps := [c for c in self.cells[1] if c.lower() in GAP_OR_ZERO and c not in listed]:
            self.doubt(
                f"In {name}, {some(gaps)} is read as missing. If it means zero, write 0; if not, "
                "list it in `missing`."
            )
        if len(signs := currencies(self.counts)) > 1:
            self.doubt(f"{name} mixes the currencies {some(signs)}. None is converted.")

    def _number(self, written: str, truth: bool, remedy: str) -> float:
        cell, mark = tidy(written), self.table.decimal
        if self.is_missing(cell, MISSING_AMONG_NUMBERS):
            return np.nan
        if truth and cell.lower() in TRUTH_WORDS:
            return TRUTH_WORDS[cell.lower()]
        if (value := parse_number(amount := without_accounting(cell), mark)) is not None:
            return value
        if lists_codes(self.cells[1]):
            problem = (
                "could be a decimal number or a list of codes. Set `decimal` for the first. For "
                "the second, set `kind` to labels, or list a feature in `categorical`."
            )
        elif not is_number(amount):
            problem = f"is not a number. Correct it, or list it in `missing`.{remedy}"
        elif mark is None:
            problem = "could be a fraction or thousands. Set `decimal`."
        else:
            problem = f"lacks the file's decimal mark {mark!r}. Correct it, or set `decimal`."
        row = int((self.cells[0] == self.cells[1].index(written)).argmax())
        raise DataError(f"{self.place(row)}: {quote(cell)} {problem}")

    def respell(self, cell: str) -> str:
        is_numeral = re.fullmatch(r"[+−-]?[0-9.,]+([eE][+-][0-9]+)?", cell)
        value = parse_number(cell, self.table.decimal) if is_numeral else None
        if value is None or _CODE.fullmatch(cell):
            return cell
        # 1.10 stays apart from 1.1: as a label it may be a section or a version.
        return spell(value) if value.is_integer() else cell.replace(self.table.decimal or ".", ".")


Parts = list[Column]  # a column of the training table, and of the test table if there is one


def place_of(parts: Parts, wrong: np.ndarray) -> str:
    """Of the first wrong row."""
    row, n_train = int(wrong.argmax()), len(parts[0].values)
    return parts[0].place(row) if row < n_train else parts[1].place(row - n_train)


def refuse_rows(parts: Parts, wrong: np.ndarray, problem: str) -> None:
    if wrong.any():
        raise DataError(f"{place_of(parts, wrong)}: {problem}")


def missing_numbers(table: Table) -> list[float]:
    parsed = (parse_number(word, table.decimal or ".") for word in table.missing)
    return [value for value in parsed if value is not None]


def is_yes_no(cells: Iterable[str]) -> bool:
    words = {cell.lower() for cell in cells}
    # A lone y, n, t or f could stand for anything.
    return bool(words) and (
        words <= {"yes", "no", "true", "false", "0", "1"} or words in ({"y", "n"}, {"t", "f"})
    )


def distinct(values: np.ndarray) -> list[str]:
    return [value for value in pd.unique(values).tolist() if value]


def nearly_unique(values: np.ndarray) -> bool:
    return tabular.nearly_unique(len(distinct(values)), int((values != "").sum()))


def typed(values: np.ndarray, place: object) -> np.ndarray:
    """Labels as integers if they all are (floats if some are missing), else as strings."""
    known = distinct(values)
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", value) for value in known):
        if (values != "").all():
            return values.astype(np.int64)
        if all(len(value) < 16 for value in known):
            return np.where(values == "", "nan", values).astype(float)
    # A numpy string array pads every row to its longest value.
    if len(longest := max(known, key=len, default="")) > 500:
        raise DataError(f"{place}: {quote(longest)} is too long for a label ({len(longest)}).")
    return values.astype(str)


def merge_case(column: Column, values: np.ndarray) -> np.ndarray:
    """Give north, North and NORTH their commonest spelling, unless case may carry meaning."""
    spellings: dict[str, list[str]] = {}
    for value, _ in Counter(values.tolist()).most_common():
        spellings.setdefault(value.casefold(), []).append(value)
    bare = {value: unicodedata.normalize("NFKC", value).rstrip(".") for value in spellings}
    if odd := [spellings[v][0] for v, form in bare.items() if form and v != form in spellings]:
        column.doubt(
            f"In {quote(column.name)}, {some(odd)} may misspell another value, but is kept apart. "
            "Correct it, or list a feature in `categorical`."
        )
    usual = {value: forms[0] for forms in spellings.values() if len(forms) > 1 for value in forms}
    if not usual:
        return values
    # Short or mixed forms, such as the genotypes Aa and AaBb, are codes rather than words.
    merge = all(
        v.lower() == "no" or (len(v) > 2 and v in (v.lower(), v.upper(), v.title(), v.capitalize()))
        for v in usual
    )
    column.table.notes.append(
        f"In {quote(column.name)}, values that differ in letter case are "
        f"{'merged' if merge else 'kept apart'}: {some(usual)}."
    )
    return np.array([usual.get(v, v) for v in values.tolist()], dtype=object) if merge else values

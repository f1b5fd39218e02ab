"""What every format is read into before its columns get a meaning."""

import itertools
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cached_property
from typing import Any

import numpy as np

from ._errors import DataError, quote, some
from ._options import ColumnName, ColumnNames, as_list


@dataclass(eq=False)
class Table:
    """A DataFrame, a dense or sparse matrix, or both, with the roles that their file declares.

    Column j of the file is `frame[j]` if that exists, else `matrix[:, j]`.
    """

    source: object
    names: list[str]
    frame: Any  # its index holds each row's number in the file
    matrix: Any = None
    row_word: str = "line"
    named: bool = True  # False if the reader made up the names of the features
    indexed: bool = False  # LIBSVM: a feature that is absent is zero
    literal: bool = False  # NA and ? are values, not missing
    decimal: str | None = "."  # None if nothing in the file settles it
    date_order: str | None = None
    missing: Sequence[str] = ()
    value_labels: dict[int, dict[str, str]] = field(default_factory=dict)  # not yet applied
    targets: list[int] = field(default_factory=list)
    kind: str | None = None
    task: int | None = None
    spare: set[int] = field(default_factory=set)  # can be asked for, but are not features
    blank: set[int] = field(default_factory=set)  # neither a name nor a value
    blocks: dict[str, list[int]] = field(default_factory=dict)  # the columns of each variable
    notes: list[str] = field(default_factory=list)
    doubts: list[str] = field(default_factory=list)

    def __post_init__(self) -> None:
        if len(self.frame) == 0:
            raise DataError(f"{self.source} holds no rows of data.")
        counts = Counter(() if self.indexed else self.names)
        if repeated := [name for name, times in counts.items() if times > 1]:
            # None keeps the bare name, or a copy of the target could pass for a feature.
            numbers = {name: itertools.count(1) for name in repeated}
            self.names = [f"{n} ({next(numbers[n])})" if n in numbers else n for n in self.names]
            self.doubts.append(
                f"Several columns are named {some(repeated)}, so they are numbered from the left, "
                f"as in {quote(f'{repeated[0]} (1)')}."
            )
            self.__post_init__()

    def keep_rows(self, kept: np.ndarray) -> None:
        self.frame = self.frame[kept]
        self.matrix = None if self.matrix is None else self.matrix[kept]
        vars(self).pop("_by_column", None)

    def place(self, column: int, row: int | None = None) -> str:
        line = "" if row is None else f"{self.row_word} {self.frame.index[row]}, "
        return f"{self.source}, {line}column {quote(self.names[column])}"

    def lookup(self, name: str) -> int | None:
        """The column with this name, or failing that with a name that differs only in form."""
        if name in self._exact or self.indexed:
            return self._exact.get(name, self._exact.get(name.lower()))
        matches = self._folded.get(fold(name), [])
        if len(matches) > 1:
            alike = some(self.names[j] for j in matches)
            raise DataError(f"{self.source}: {quote(name)} could be any of {alike}. Be exact.")
        return matches[0] if matches else None

    def find(self, wanted: ColumnNames, option: str) -> list[int]:
        """Columns by name, variable, position from 1 (or from the end if negative), or pattern."""
        found: list[int] = []
        for name in map(str, as_list(wanted)):
            width = next(n for n in range(len(self.names), -1, -1) if n - 1 not in self.blank)
            if (column := self.lookup(name)) is not None:
                found.append(column)
            elif fold(name) in self.blocks:
                found += self.blocks[fold(name)]
            elif re.fullmatch(r"-?[0-9]{1,9}", name) and 0 < abs(int(name)) <= width:
                found.append(int(name) - 1 if int(name) > 0 else width + int(name))
            elif "*" in name and (matches := self._glob(fold(name))):
                found += [j for j in matches if j not in self.blank]
            else:
                raise DataError(
                    f"{self.source} has no column {quote(name)}, which `{option}` names. "
                    f"Its columns are {some(self.names, 20)}."
                )
        return list(dict.fromkeys(found))

    def find_one(self, name: ColumnName, option: str) -> int:
        columns = self.find([name], option)
        if len(columns) != 1:
            raise DataError(f"{self.source}: `{option}` must name one column, not {len(columns)}.")
        return columns[0]

    def others(self, *taken: Iterable[int | None]) -> list[int]:
        """The columns that are not in any of `taken`."""
        excluded = set[int | None]().union(*taken)
        return [j for j in range(len(self.names)) if j not in excluded]

    def stored(self, column: int) -> np.ndarray:
        """One column of the matrix, as a dense vector."""
        return dense(self._by_column[:, [column]]).ravel()

    def _glob(self, pattern: str) -> list[int]:
        return [j for j, name in enumerate(self.names) if fnmatchcase(fold(name), pattern)]

    @cached_property
    def _by_column(self) -> Any:
        return self.matrix.tocsc() if hasattr(self.matrix, "tocsc") else self.matrix

    @cached_property
    def _exact(self) -> dict[str, int]:
        return {name: j for j, name in enumerate(self.names)}

    @cached_property
    def _folded(self) -> dict[str, list[int]]:
        folded: dict[str, list[int]] = {}
        for j, name in enumerate(self.names):
            folded.setdefault(fold(name), []).append(j)
        return folded


def frame_table(frame: Any, source: object = "The DataFrame", decimal: str | None = None) -> Table:
    """The table of a DataFrame that has its columns' names."""
    names = [tidy(str(name)) or f"x{j + 1}" for j, name in enumerate(frame.columns)]
    frame = frame.set_axis(range(len(names)), axis=1).set_axis(range(1, len(frame) + 1))
    return Table(source, names, frame, row_word="row", decimal=decimal or ".")


def dense(matrix: Any) -> np.ndarray:
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


def stack(blocks: Sequence[Any], axis: int) -> Any:
    """Matrices joined along an axis. The result is sparse, in CSR form, if any of them is."""
    from scipy import sparse  # jobs that only load a dense Dataset skip scipy

    if not any(map(sparse.issparse, blocks)):
        return np.concatenate(blocks, axis)
    return (sparse.hstack if axis else sparse.vstack)([*map(sparse.csr_array, blocks)], "csr")


def tidy(text: str) -> str:
    """Text in one Unicode form, without stray spaces or single quotes around it."""
    text = " ".join(unicodedata.normalize("NFC", text).split())
    return text[1:-1].strip() if text[:1] == text[-1:] == "'" and text.count("'") == 2 else text


def fold(name: str) -> str:
    """A name without its letter case, and with one way to separate words."""
    return tidy(name.replace("_", " ").replace("-", " ")).casefold()


def numbered(prefix: str, count: int) -> list[str]:
    return [f"{prefix}{number}" for number in range(1, count + 1)]

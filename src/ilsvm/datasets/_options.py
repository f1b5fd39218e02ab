"""The options of reading. A study is planned with these, so numpy is not imported."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ._errors import DataError, quote

ColumnName = str | int
ColumnNames = ColumnName | Sequence[ColumnName] | None

KINDS = ("classes", "labels", "regression")
SUBKINDS = {"count": "regression", "ordinal": "classes"}
"""Narrower kinds. Whatever handles the kind on the right handles them too."""

MEASURES = ("weight", "exposure", "time")  # the columns that say how a row was measured
ROLES = ("target", "task", "group", *MEASURES, "ignore", "categorical", "numeric")
LAYOUT = ("format", "sheet", "header", "delimiter", "decimal", "encoding")
FILE_OPTIONS = (*LAYOUT, "date_order", "missing", "limits")
READING_OPTIONS = (*ROLES, "kind", *FILE_OPTIONS)
FRAME_OPTIONS = (*ROLES, "kind", "decimal", "date_order", "missing", "limits")
DATE_ORDERS = ("dmy", "mdy", "ymd")
DEFAULT_LIMITS = {
    "bytes": 2 * 1024**3,
    "rows": 20_000_000,
    "columns": 2_000_000,
    "cells": 500_000_000,
    "tasks": 100_000,
    "classes": 2_000,
    "categories": 2_000,
}


@dataclass
class Options:
    """What the columns mean and how the file is written, as in docs/your-data.md."""

    target: ColumnNames = None
    task: ColumnNames = None
    group: ColumnName | None = None
    weight: ColumnName | None = None
    exposure: ColumnName | None = None
    time: ColumnName | None = None
    ignore: ColumnNames = None
    categorical: ColumnNames = None
    numeric: ColumnNames = None
    kind: str | None = None
    missing: Any = None
    format: str | None = None
    sheet: str | int | None = None
    header: int | None = None
    delimiter: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    date_order: str | None = None
    limits: Mapping[str, int] | None = None
    features: Sequence[str] = ()  # of the model, if the file is read for predicting

    def __post_init__(self) -> None:
        if self.kind not in (*KINDS, *SUBKINDS, None):
            known = ", ".join([*KINDS, *SUBKINDS])
            raise DataError(f"`kind` must be one of {known}, not {quote(self.kind)}.")
        if self.decimal not in (".", ",", None):
            raise DataError("`decimal` must be '.' or ','.")
        if self.date_order not in (*DATE_ORDERS, None):
            raise DataError(f"`date_order` must be one of {', '.join(DATE_ORDERS)}.")
        for name, value in (self.limits or {}).items():
            if name not in DEFAULT_LIMITS:
                raise DataError(f"{name!r} is not a limit. They are {', '.join(DEFAULT_LIMITS)}.")
            if not isinstance(value, int) or value < 1:
                raise DataError(f"The limit on {name} must be a positive integer, not {value!r}.")
        kind = self.kind or (None if self.exposure is None else "count")
        self.subkind = kind if kind in SUBKINDS else None
        self.kind = SUBKINDS[self.subkind] if self.subkind else kind
        self.most = DEFAULT_LIMITS | dict(self.limits or {})
        self.targets = as_list(self.target)
        self.markers = [str(word).strip() for word in as_list(self.missing)]
        named = [name for role in ROLES for name in as_list(getattr(self, role))]
        self.names = list(self.features[:1000]) or named  # which the header should hold

    def check(self, place: object, remedy: str = "", **counts: int) -> None:
        """Refuse sizes past their limits."""
        for name, count in counts.items():
            if count > self.most[name]:
                raise DataError(
                    f"{place}: {count:,} {name} is past the limit of {self.most[name]:,}. "
                    f"{remedy}If that size is right, raise the limit on {name} with `limits`."
                )


def checked(options: Mapping[str, Any], known: Sequence[str]) -> Mapping[str, Any]:
    """A caller's keywords, if all are `known`."""
    for name in options:
        if name not in known:
            raise TypeError(f"There is no option {name!r} here. They are: {', '.join(known)}.")
    return options


def as_list(value: Any) -> list[Any]:
    if value is None:
        return []
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if value not in (None, [], {})}

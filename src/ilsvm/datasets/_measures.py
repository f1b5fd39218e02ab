"""Columns that say how a row was measured: its weight, its exposure and its time."""

from typing import Any

import numpy as np

from ._errors import DataError
from ._table import Options
from ._targets import Parts, refuse_rows

MEASURES = ("weight", "exposure", "time")


def read_measure(role: str, parts: Parts, options: Options) -> dict[str, Any]:
    """The Dataset's fields for one of the `MEASURES`."""
    if role == "exposure" and options.subkind != "count":
        raise DataError(f"{parts[0].place()}: an `exposure` is for counts. Set `kind` to count.")
    values = np.concatenate([column.numbers() for column in parts])
    refuse_rows(parts, np.isnan(values), f"the {role} is missing. Every row needs one.")
    if role == "time":
        return {role: values}
    if role == "weight":
        refuse_rows(parts, values < 0, "a weight cannot be negative.")
    else:
        refuse_rows(parts, values <= 0, "an exposure must be above zero.")
    return {role: values, f"{role}_name": parts[0].name}

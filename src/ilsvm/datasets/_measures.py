"""Columns that say how a row was measured: its weight, its exposure and its time."""

from dataclasses import replace
from typing import Any

import numpy as np

from ._dates import days, holds_dates
from ._errors import DataError
from ._table import Options
from ._targets import Parts, refuse_rows

MEASURES = ("weight", "exposure", "time")


def read_measure(role: str, parts: Parts, options: Options) -> dict[str, Any]:
    """The Dataset's fields for one of the `MEASURES`."""
    if role == "exposure" and options.subkind != "count":
        raise DataError(f"{parts[0].place()}: an `exposure` is for counts. Set `kind` to count.")
    are_dates = role == "time" and holds_dates(parts[0])
    read = []
    for column in parts:
        column.table.date_order = parts[0].table.date_order
        read.append(days(column, "UTC")[0] if are_dates else column.numbers())
    values = np.concatenate(read)
    refuse_rows(parts, np.isnan(values), f"the {role} is missing. Every row needs one.")
    if role == "time":
        return {role: values, "time_name": parts[0].name}
    refuse_rows(parts, values < 0, f"the {role} cannot be negative.")
    return {role: values, f"{role}_name": parts[0].name}


def with_sampling_weights(dataset: Any) -> Any:
    """The Dataset with weights of mean 1, so that no method takes them for numbers of rows."""
    if dataset.weight is None:
        raise DataError("A `weight_type` needs a `weight`.")
    return replace(dataset, weight=dataset.weight / dataset.weight[dataset.weight > 0].mean())

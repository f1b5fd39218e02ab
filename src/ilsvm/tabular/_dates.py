"""Dates as days since 1970 on the local clock, which people's days follow; and their cycles."""

from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta, timezone
from typing import Any

import numpy as np
import pandas as pd

from ilsvm._util.arrays import Array

CYCLES = {"day": 1.0, "week": 7.0, "year": 365.2425}  # in days
ISO_DATE = r"\s*\d{4}-\d\d-\d\d([ T]\d\d(:?\d\d){0,2}([.,]\d+)? ?(Z|[+-]\d\d(:?\d\d)?)?)?\s*"

_EPOCH, _DAY = datetime(1970, 1, 1, tzinfo=UTC), timedelta(days=1)


def zone_of(column: pd.Series, name: str) -> str:
    """The column's time zone, or else its commonest offset from UTC, or else ""."""
    if column.dtype.kind == "M":
        column = column.dropna()[: 0 if column.dt.tz is None else 1000]
    return commonest_zone(_moments(column, name)[1])


def commonest_zone(moments: Iterable[datetime]) -> str:
    zones = Counter(
        # zoneinfo calls a zone's name `key`, and pytz `zone`.
        getattr(one.tzinfo, "key", None) or getattr(one.tzinfo, "zone", None) or offset
        for one in moments
        if (offset := one.utcoffset()) is not None
    )
    zone = max(sorted(zones, key=str), key=zones.__getitem__, default="")
    return str(timezone(zone)) if isinstance(zone, timedelta) else zone


def days_of(column: pd.Series, name: str, zone: str) -> Array:
    """On the clock of `zone`. Where a time or the fit has no zone, the clock is read as it is."""
    if column.dtype.kind == "M":
        if column.dt.tz is not None:
            column = (column.dt.tz_convert(zone) if zone else column).dt.tz_localize(None)
        return (column.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")
    entries, moments = _moments(column, name)
    return np.append(clock_days(moments, zone), np.nan)[entries]


def clock_days(moments: Iterable[datetime], zone: str) -> Array:
    clock = pd.DatetimeTZDtype(tz=zone).tz if zone else None
    local = (one.astimezone(clock) if clock and one.tzinfo else one for one in moments)
    return np.array([(one.replace(tzinfo=UTC) - _EPOCH) / _DAY for one in local], dtype=float)


def as_dates(days: Any) -> Array:
    """The reverse of `days_of`, to the second."""
    return np.round(np.asarray(days) * 86400).astype("datetime64[s]")


def date_text(days: float) -> str:
    """A date as people write it, with the time if that is not midnight."""
    return str(np.datetime64(round(days * 1440), "m")).removesuffix("T00:00").replace("T", " ")


def _moments(column: pd.Series, name: str) -> tuple[Array, list[datetime]]:
    """Each entry's position among the column's different times, or −1; and those times."""
    column = column.astype(object)
    entries, found = pd.factorize(column.mask(column.isin(["nan", "NaT", ""])))
    return entries, [_moment(value, name) for value in found]


def _moment(value: Any, name: str) -> datetime:
    with suppress(ValueError):
        if isinstance(value, str):  # pandas would refuse a column with several offsets
            return datetime.fromisoformat(value.strip())
    with suppress(ValueError):
        if isinstance(value, str | date | np.datetime64 | pd.Period):
            stamp = value.start_time if isinstance(value, pd.Period) else value
            return pd.to_datetime(stamp, format="ISO8601").to_pydatetime(warn=False)
    raise ValueError(f"Column {name!r} of X must hold dates such as 2023-03-25, not {value!r}.")


def cycles_of(days: Array) -> list[str]:
    """Those that the dates span more than once, in steps fine enough to show them."""
    days = np.unique(days[~np.isnan(days)])
    step = np.diff(days).min(initial=np.inf)
    return [name for name, p in CYCLES.items() if step <= p / 2 and days[-1] - days[0] > 1.2 * p]

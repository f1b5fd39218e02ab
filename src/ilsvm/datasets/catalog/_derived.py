"""The columns that built-in tables derive from those of their files. tables.yaml names each."""

import numpy as np
import pandas as pd
from pandas import DataFrame

_RADON_FLOOR = 0.1  # readings of 0 have no logarithm
_SHOPPERS_MONTHS = ["Feb", "Mar", "May", "June", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]
_STATIONS = "Adelaide AliceSprings Brisbane Cairns Canberra Darwin Hobart Melbourne Perth Sydney"


def adult(table: DataFrame) -> DataFrame:
    return table.assign(income=table.income.str.rstrip("."))


def anes(table: DataFrame) -> DataFrame:
    # Of seven steps, the middle three are independents, whichever way they lean.
    sides = ["Democrat"] * 2 + ["Independent"] * 3 + ["Republican"] * 2
    table["party"] = table.pop("pid7").map(dict(enumerate(sides, 1)))
    return _with_date(table, year=table.pop("year"), month=1, day=1)


def beijing(table: DataFrame) -> DataFrame:
    table["log_pm25"] = np.log1p(table.pop("pm2.5"))
    return _with_date(table, **{part: table.pop(part) for part in ("year", "month", "day", "hour")})


def computers(table: DataFrame) -> DataFrame:
    years, months = divmod(table.pop("trend") - 1, 12)
    return _with_date(table, year=1993 + years, month=1 + months, day=1)


def credit_data(table: DataFrame) -> DataFrame:
    table["bad"] = (table.pop("Status") == "bad").astype(int)
    return table


def flights(table: DataFrame) -> DataFrame:
    """Those that arrived. The file has October to December before February."""
    table = table.dropna(subset="arr_delay")
    day, delay = table[["year", "month", "day"]].astype(int), table.arr_delay.astype(float)
    return table.assign(
        sched_dep=(table.hour * 60 + table.minute - table.dep_delay) % 1440,
        weekday=pd.to_datetime(day).dt.day_of_week,
        log_delay=np.sign(delay) * np.log1p(delay.abs()),
        time=100 * day.month + day.day,
    )


def happiness(table: DataFrame) -> DataFrame:
    grades = {"not too happy": 0, "pretty happy": 1, "very happy": 2}
    return table.assign(happy=table.happy.map(grades))


def hotel_cancel(table: DataFrame) -> DataFrame:
    year, month, day = (table.pop(f"arrival_{part}") for part in ("year", "month", "date"))
    table["cancelled"] = (table.pop("booking_status") == "Canceled").astype(int)
    return _with_date(table, year=year, month=month, day=day)


def in_file_order(table: DataFrame) -> DataFrame:
    return table.assign(time=np.arange(len(table)))


def radon(table: DataFrame) -> DataFrame:
    table = table[table.state.isin(["MN", "ND", "MA"])]
    return table.assign(
        log_activity=np.log(table.activity.to_numpy(dtype=float).clip(_RADON_FLOOR)),
        county=table.state + " " + table.county.str.strip(),
    )


def rain_aus(table: DataFrame) -> DataFrame:
    return table[table.Location.isin(_STATIONS.split())].drop_duplicates(["Date", "Location"])


def salaries(table: DataFrame) -> DataFrame:
    days = (pd.to_datetime(table.date_first_hired) - pd.Timestamp("1970-01-01")).dt.days
    return table.assign(date_first_hired=1970 + days / 365.25)


def sba_loans(table: DataFrame) -> DataFrame:
    date = pd.to_datetime(table.ApprovalDate, unit="D", origin="1960")
    return table.assign(date=date, zip3=table.Zip // 100, franchise=table.FranchiseCode > 1)


def seoul_bike(table: DataFrame) -> DataFrame:
    table["Date"] += pd.to_timedelta(table.pop("Hour"), unit="h")
    return table[table["Functioning Day"] == "Yes"]


def shoppers_by_month(table: DataFrame) -> DataFrame:
    """The file mixes the months from June on, and tells no finer time."""
    return table.assign(time=table.Month.map(_SHOPPERS_MONTHS.index))


def steel(table: DataFrame) -> DataFrame:
    return table.iloc[:, :-7].assign(fault=table.iloc[:, -7:].idxmax(axis=1))


def vic_elec(table: DataFrame) -> DataFrame:
    """Its rows are half-hours."""
    time = pd.to_datetime(table.Time, utc=True).dt.tz_convert("Australia/Melbourne")
    return table.assign(
        Time=time.dt.tz_localize(None),
        temp_3h_ago=table.Temperature.shift(6),
        temp_mean_24h=table.Temperature.rolling(48, min_periods=1).mean(),
    )


def _with_date(table: DataFrame, **parts: object) -> DataFrame:
    """A day that never was, such as 29 February 2018, is a gap."""
    return table.assign(date=pd.to_datetime(DataFrame(parts), errors="coerce"))

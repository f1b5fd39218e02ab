"""Loaders for the tables that have a date, and are tested on their latest rows.

Hours, weekdays and months are left out, for each method to derive from the date.
"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._dataset import Dataset
from ._reading import as_dataset, read_csv, read_rda

_STATIONS = "Adelaide AliceSprings Brisbane Cairns Canberra Darwin Hobart Melbourne Perth Sydney"
_KNOWN_AT_APPROVAL = (
    "Bank BankState NAICS NoEmp NewExist CreateJob RetainedJob UrbanRural RevLineCr LowDoc GrAppv "
    "SBA_Appv Portion"
)


def _by_date(table: pd.DataFrame, date: pd.Series, target: str, kind: str, **roles: Any) -> Dataset:
    """The rows that have a date and a target, earliest first. The date is the first input."""
    table.insert(0, "date", (date - pd.Timestamp(0)) / pd.Timedelta(days=1))
    table = table.dropna(subset=["date", target]).sort_values("date", kind="stable")
    dataset = as_dataset(table, target, kind, **roles)
    return replace(dataset, dates=["date"], time=dataset.X[:, 0], time_name="date")


def _dates(**parts: Any) -> pd.Series:
    """A day that never was, such as 29 February 2018, is a gap."""
    return pd.to_datetime(pd.DataFrame(parts), errors="coerce")


def _anes(folder: Path) -> Dataset:
    table = read_csv(folder / "anes/anes_partytherms.csv")
    # Of seven steps, the middle three are independents, whichever way they lean.
    sides = ["Democrat"] * 2 + ["Independent"] * 3 + ["Republican"] * 2
    table["party"] = table.pop("pid7").map(dict(enumerate(sides, 1)))
    return _by_date(
        table,
        _dates(year=table.pop("year"), month=1, day=1),
        "party",
        "classes",
        drop=["uid", "therm_dem", "therm_gop", "therm_bmp", "mpti"],  # feelings about the parties
        categorical=["race4", "urbanism"],
        factors=["stateabb"],
    )


def _beijing(folder: Path) -> Dataset:
    table = read_csv(folder / "beijing/pollution.csv")
    date = _dates(**{part: table.pop(part) for part in ("year", "month", "day", "hour")})
    table["log_pm25"] = np.log1p(table.pop("pm2.5"))
    return _by_date(table, date, "log_pm25", "regression", drop=["No"])


def _computers(folder: Path) -> Dataset:
    table = read_csv(folder / "computers/Computers.csv")
    years, months = divmod(table.pop("trend") - 1, 12)
    table["log_price"] = np.log(table.pop("price"))
    date = _dates(year=1993 + years, month=1 + months, day=1)
    return _by_date(table, date, "log_price", "regression", drop=["ads"])


def _hotel_cancel(folder: Path) -> Dataset:
    table = read_csv(folder / "hotel_cancel/INNHotelsGroup.csv")
    year, month, day = (table.pop(f"arrival_{part}") for part in ("year", "month", "date"))
    table["cancelled"] = (table.pop("booking_status") == "Canceled").astype(int)
    date = _dates(year=year, month=month, day=day)
    return _by_date(table, date, "cancelled", "classes", drop=["Booking_ID"])


def _hotel_rates(folder: Path) -> Dataset:
    table = read_csv(folder / "hotel_rates/hotel_rates.csv")
    return _by_date(
        table,
        pd.to_datetime(table.pop("arrival_date")),
        "avg_price_per_room",
        "regression",
        drop=["arrival_date_num", "assigned_room_type", "booking_changes"],  # known only later
        factors=["agent", "company", "country"],
    )


def _rain_aus(folder: Path) -> Dataset:
    table = read_rda(folder / "rain_aus/weatherAUS.RData")
    table = table[table.Location.isin(_STATIONS.split())].drop_duplicates(["Date", "Location"])
    date = pd.to_datetime(table.pop("Date"), unit="D")
    # RISK_MM is tomorrow's rain.
    return _by_date(table, date, "RainTomorrow", "classes", drop=["RISK_MM"], factors=["Location"])


def _sba_loans(folder: Path) -> Dataset:
    """A loan's term is left out, because it gives the outcome away."""
    table = read_csv(folder / "sba_loans/SBAcase.11.13.17.csv")
    known = table[[*_KNOWN_AT_APPROVAL.split(), "Default"]].assign(
        zip3=table.Zip // 100, franchise=table.FranchiseCode > 1
    )
    return _by_date(
        known,
        pd.to_datetime(table.ApprovalDate, unit="D", origin="1960"),
        "Default",
        "classes",
        categorical=["NAICS", "NewExist", "UrbanRural"],
        factors=["Bank", "zip3"],
    )


def _seoul_bike(folder: Path) -> Dataset:
    table = read_csv(folder / "seoul_bike/SeoulBikeData.csv").query("`Functioning Day` == 'Yes'")
    date = pd.to_datetime(table.pop("Date"), dayfirst=True)
    date += pd.to_timedelta(table.pop("Hour"), unit="h")
    return _by_date(table, date, "RentedBikeCount", "count", drop=["Seasons"])


def _vic_elec(folder: Path) -> Dataset:
    """Its rows are half-hours."""
    table = read_csv(folder / "vic_elec/vic_elec.csv")
    date = pd.to_datetime(table.pop("Time"), utc=True).dt.tz_convert("Australia/Melbourne")
    table["temp_3h_ago"] = table.Temperature.shift(6)
    table["temp_mean_24h"] = table.Temperature.rolling(48, min_periods=1).mean()
    return _by_date(table, date.dt.tz_localize(None), "Demand", "regression", drop=["Date"])


def _walmart(folder: Path) -> Dataset:
    table = read_csv(folder / "walmart/Walmart_Store_sales.csv")
    table["log_sales"] = np.log(table.pop("Weekly_Sales"))
    return _by_date(
        table,
        pd.to_datetime(table.pop("Date"), dayfirst=True),
        "log_sales",
        "regression",
        drop=["Month", "Quarter", "Holiday Type"],
        factors=["Store"],
    )


DATED = (
    *(_anes, _beijing, _computers, _hotel_cancel, _hotel_rates),
    *(_rain_aus, _sba_loans, _seoul_bike, _vic_elec, _walmart),
)

"""Loaders for the larger tables of the study `tables`. Rows keep the order of their files."""

import zipfile
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._dataset import Dataset
from ._dated import DATED
from ._reading import as_dataset, read_arff, read_csv, read_rda

_ADULT_COLUMNS = (
    "age workclass fnlwgt education education_num marital occupation relationship race sex "
    "capital_gain capital_loss hours country income"
)
_SHOPPERS_MONTHS = ["Feb", "Mar", "May", "June", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"]


def _adult(folder: Path) -> Dataset:
    options = dict(names=_ADULT_COLUMNS.split(), na_values="?", skipinitialspace=True)
    table = pd.concat(
        read_csv(folder / f"adult/adult-{p}.csv", **options) for p in ("train", "test")
    )
    return as_dataset(table.assign(income=table.income.str.rstrip(".")), "income", "classes")


def _amazon(folder: Path) -> Dataset:
    table = read_csv(folder / "amazon/train.csv").drop(columns="ROLE_CODE")  # it repeats ROLE_TITLE
    factors = ["RESOURCE", "MGR_ID", "ROLE_DEPTNAME"]
    return as_dataset(table, "ACTION", "classes", categorical=table.columns, factors=factors)


def _ames(folder: Path) -> Dataset:
    # "None" is a kind of veneer.
    table = read_csv(folder / "ames/ames.csv", keep_default_na=False, na_values=["", "NA"])
    roles: dict[str, Any] = dict(categorical=["MS.SubClass"], factors=["Neighborhood"])
    return as_dataset(table, "price", "regression", drop=["Order", "PID"], **roles)


def _ausbi(folder: Path) -> Dataset:
    dates = ["AccDate", "ReportDate", "FinDate"]  # they repeat the months
    return as_dataset(
        read_rda(folder / "ausbi/ausautoBI8999.rda"), "AggClaim", "regression", drop=dates
    )


def _bank(folder: Path) -> Dataset:
    # A call's duration is known only once its outcome is.
    return as_dataset(read_csv(folder / "bank/bank.csv"), "deposit", "classes", drop=["duration"])


def _bemtpl97(folder: Path) -> Dataset:
    table = read_rda(folder / "bemtpl97/beMTPL97.rda")
    leaks = ["id", "claim", "amount", "average"]
    return as_dataset(table, "nclaims", "count", drop=leaks, factors=["postcode"], exposure="expo")


def _bike(folder: Path) -> Dataset:
    table = read_csv(folder / "bike/bike.csv").drop(columns=["instant", "dteday"])
    return as_dataset(table, "cnt", "regression", categorical=["season", "weathersit"])


def _california(folder: Path) -> Dataset:
    table = read_arff(folder / "california/cal.housing.arff")
    table["log_value"] = np.log(table.pop("medianHouseValue"))
    return as_dataset(table, "log_value", "regression")


def _chem97(folder: Path) -> Dataset:
    table = read_csv(folder / "chem97/Chem97.csv").drop(columns=["student", "gcsecnt"])
    return as_dataset(table, "score", "ordinal", factors=["lea", "school"])


def _credit_data(folder: Path) -> Dataset:
    table = read_csv(folder / "credit_data/credit_data.csv")
    table["bad"] = (table.pop("Status") == "bad").astype(int)
    return as_dataset(table, "bad", "classes")


def _datacar(folder: Path) -> Dataset:
    table, leaks = read_rda(folder / "datacar/dataCar.rda"), ["clm", "claimcst0"]
    return as_dataset(table, "numclaims", "count", drop=[*leaks, "X_OBSTAT_"], exposure="exposure")


def _diamonds(folder: Path) -> Dataset:
    table = read_csv(folder / "diamonds/diamonds.csv")
    table["log_price"] = np.log(table.pop("price"))
    return as_dataset(table, "log_price", "regression")


def _docvis(folder: Path) -> Dataset:
    table = read_csv(folder / "docvis/rwm5yr.csv")
    drop = ["hospvis", *table.filter(regex=r"edlevel\d")]  # another outcome, and dummies
    return as_dataset(table, "docvis", "count", drop=drop, factors=["id"])


def _electricity(folder: Path) -> Dataset:
    return as_dataset(read_csv(folder / "electricity/elec.csv"), "class", "classes")


def _elevators(folder: Path) -> Dataset:
    return as_dataset(read_arff(folder / "elevators/elevators.arff"), "Goal", "regression")


def _flights(folder: Path) -> Dataset:
    """The flights that arrived, and only what was known before they left."""
    table = read_rda(folder / "flights/flights.rda").dropna(subset="arr_delay")
    table["sched_dep"] = (table.hour * 60 + table.minute - table.dep_delay) % 1440
    table["weekday"] = pd.to_datetime(table[["year", "month", "day"]].astype(int)).dt.day_of_week
    delay = table.arr_delay.astype(float)
    table["log_delay"] = np.sign(delay) * np.log1p(delay.abs())
    used = "month day weekday sched_dep distance carrier origin dest tailnum log_delay"
    factors = ["carrier", "dest", "tailnum"]
    return as_dataset(table[used.split()], "log_delay", "regression", factors=factors)


def _happiness(folder: Path) -> Dataset:
    table = read_csv(folder / "happiness/happiness.csv")
    table["happy"] = table.happy.map({"not too happy": 0, "pretty happy": 1, "very happy": 2})
    dummies = ["blackfemale", "occattend", "regattend", *table.filter(regex=r"^y\d\d$")]
    return as_dataset(
        table, "happy", "ordinal", drop=["vhappy", *dummies], factors=["region", "reg16"]
    )


def _insteval(folder: Path) -> Dataset:
    table = read_csv(folder / "insteval/InstEval.csv")
    return as_dataset(table, "y", "ordinal", factors=["s", "d", "dept"])


def _kin40k(folder: Path) -> Dataset:
    names = [f"x{number}" for number in range(8)]
    return as_dataset(
        read_csv(folder / "kin40k/data.csv.gz", names=[*names, "y"]), "y", "regression"
    )


def _letter(folder: Path) -> Dataset:
    return as_dataset(read_arff(folder / "letter/letter.arff"), "class", "classes")


def _nlswork(folder: Path) -> Dataset:
    table, factors = read_csv(folder / "nlswork/nlswork.csv"), ["idcode", "occ_code", "ind_code"]
    return as_dataset(table, "ln_wage", "regression", categorical=["race"], factors=factors)


def _pol(folder: Path) -> Dataset:
    return as_dataset(read_arff(folder / "pol/pol.arff"), "foo", "regression")


def _salaries(folder: Path) -> Dataset:
    with zipfile.ZipFile(folder / "salaries/employee_salaries.zip") as archive:
        table = pd.read_csv(archive.open("employee_salaries/employee_salaries.csv"))
    days = (pd.to_datetime(table.date_first_hired) - pd.Timestamp("1970-01-01")).dt.days
    table["date_first_hired"] = 1970 + days / 365.25
    redundant = ["department_name", "year_first_hired"]
    factors = ["employee_position_title", "division", "department"]
    return as_dataset(table, "current_annual_salary", "regression", drop=redundant, factors=factors)


def _scotssec(folder: Path) -> Dataset:
    table = read_csv(folder / "scotssec/ScotsSec.csv")
    return as_dataset(table, "attain", "regression", factors=["primary", "second"])


def _shoppers(folder: Path) -> Dataset:
    table = read_csv(folder / "shoppers/online_shoppers_intention.csv", sep=";")
    coded = ["OperatingSystems", "Browser", "Region", "TrafficType"]
    return as_dataset(table.astype({"Revenue": int}), "Revenue", "classes", categorical=coded)


def _shuttle(folder: Path) -> Dataset:
    names = [f"x{number}" for number in range(9)]
    return as_dataset(read_csv(folder / "shuttle/shuttle.csv", names=["y", *names]), "y", "classes")


def _column(dataset: Dataset, name: str) -> np.ndarray:
    return dataset.X[:, dataset.feature_names.index(name)]


def _in_file_order(load: Callable[[Path], Dataset], folder: Path) -> Dataset:
    dataset = load(folder)
    return replace(dataset, time=np.arange(len(dataset.y), dtype=float))


def _flights_by_day(folder: Path) -> Dataset:
    """The file has October to December before February."""
    dataset = _flights(folder)
    return replace(dataset, time=100 * _column(dataset, "month") + _column(dataset, "day"))


def _shoppers_by_month(folder: Path) -> Dataset:
    """The file mixes the months from June on, and tells no finer time."""
    dataset = _shoppers(folder)
    months = np.array([*map(_SHOPPERS_MONTHS.index, dataset.categories["Month"])], dtype=float)
    return replace(dataset, time=months[_column(dataset, "Month").astype(int)])


def _grouped(load: Callable[[Path], Dataset], factor: str, folder: Path) -> Dataset:
    """The factor stays an input, whose every test value is new."""
    dataset = load(folder)
    return replace(dataset, group=_column(dataset, factor).astype(np.int64), group_name=factor)


_TABLES = (
    *(_adult, _amazon, _ames, _ausbi, _bank, _bemtpl97, _bike, _california, _chem97),
    *(_credit_data, _datacar, _diamonds, _docvis, _electricity, _elevators, _flights, _happiness),
    *(_insteval, _kin40k, _letter, _nlswork, _pol, _salaries, _scotssec, _shoppers, _shuttle),
)
LOADERS: dict[str, Callable[[Path], Dataset]] = {
    **{load.__name__.lstrip("_"): load for load in (*_TABLES, *DATED)},
    "bank-forward": partial(_in_file_order, _bank),
    "bike-forward": partial(_in_file_order, _bike),
    "electricity-forward": partial(_in_file_order, _electricity),
    "flights-forward": _flights_by_day,
    "shoppers-forward": _shoppers_by_month,
    "chem97-grouped": partial(_grouped, _chem97, "school"),
    "docvis-grouped": partial(_grouped, _docvis, "id"),
    "nlswork-grouped": partial(_grouped, _nlswork, "idcode"),
}

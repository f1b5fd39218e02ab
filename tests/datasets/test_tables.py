"""The tables: their shapes, their leaks, and what their forward and grouped splits hold out."""

from pathlib import Path

import pandas as pd
import pytest
import yaml

from ilsvm.datasets import Preprocessor, make_split, prepare_dataset

CONFIG = Path(__file__).parents[2] / "config"
TABLES = yaml.safe_load((CONFIG / "datasets-tables.yaml").read_text("utf-8"))["datasets"]
LEAKS = {"duration", "clm", "claimcst0", "claim", "amount", "average", "hospvis", "vhappy"}
LEAKS |= {"dep_delay", "arr_delay", "rownames", "RISK_MM", "Term"}
SLOW = ("flights", "bemtpl97", "ausbi", "rain_aus")  # R files are read in pure Python


def cases(names):
    return [pytest.param(n, marks=[pytest.mark.slow] * n.startswith(SLOW)) for n in names]


def frame(data):
    return Preprocessor.for_dataset(data, as_table=True).fit_transform(data.X)


def test_the_design_study_has_every_design_table_and_no_other():
    studies = yaml.safe_load((CONFIG / "studies/tables.yaml").read_text("utf-8"))["studies"]
    design = {name for name, entry in TABLES.items() if entry["suite"] == "design"}
    assert set(studies["tables-design"]["datasets"]) == design
    assert set(studies["tables"]["datasets"]) == set(TABLES)


@pytest.mark.parametrize("name", cases(name for name in TABLES if "-" not in name))
def test_shapes_leaks_and_repeated_rows(mirror, name):
    entry = TABLES[name]
    data = prepare_dataset(entry | {"group_repeats": False}, mirror)
    outputs = 1 if data.classes is None else len(data.classes)
    assert list(entry["size"].values()) == [*data.X.shape, outputs]
    assert (data.subkind or data.kind) == entry["kind"]
    assert data.labeled.all()
    assert not LEAKS & set(data.feature_names)
    assert set(data.grouping_factors) <= set(data.categories)
    if data.dates:  # equal rows have one date, so a cut between two dates does not part them
        train, test = (frame(data)["date"].iloc[rows] for rows in make_split(data))
        assert train.dtype.kind == "M" and train.max() < test.min()
    else:
        assert pd.DataFrame(data.X).duplicated().any() == entry.get("group_repeats", False)


@pytest.mark.parametrize(
    ("name", "column", "held_out"),
    [
        ("bike-forward", "mnth", {7, 8, 9, 10, 11, 12}),
        ("shoppers-forward", "Month", {"Dec"}),
        pytest.param("flights-forward", "month", {10, 11, 12}, marks=pytest.mark.slow),
    ],
)
def test_the_last_months_are_tested_on(mirror, name, column, held_out):
    data = prepare_dataset(TABLES[name], mirror)
    assert set(frame(data)[column].iloc[make_split(data).test]) == held_out


@pytest.mark.parametrize(
    ("name", "column"),
    [("chem97-grouped", "school"), ("docvis-grouped", "id"), ("nlswork-grouped", "idcode")],
)
def test_a_quarter_of_the_rows_are_tested_on_in_whole_groups(mirror, name, column):
    data = prepare_dataset(TABLES[name], mirror)
    train, test = (frame(data)[column].iloc[rows] for rows in make_split(data))
    assert set(test).isdisjoint(train)
    assert len(test) / len(data.y) == pytest.approx(0.25, abs=0.005)

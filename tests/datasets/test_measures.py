"""Counts, ordered classes, weights, exposures, times and grouping factors."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

from ilsvm.datasets import (
    DataError,
    Dataset,
    Preprocessor,
    load_prepared,
    make_folds,
    make_split,
    prepare_dataset,
    save_prepared,
)

ROLES = {"target": "y", "kind": "count", "weight": "w", "exposure": "years", "time": "day"}


@pytest.fixture
def frame():
    rng = np.random.default_rng(0)
    columns = {"day": rng.permutation(120) // 3, "years": rng.uniform(1, 2, 120), "w": 2.5}
    columns |= {"site": rng.choice(["north", "south"], 120), "agent": rng.integers(8, 12, 120)}
    return pd.DataFrame(columns | {"y": rng.poisson(4, 120).astype(float)})


def test_roles_survive_the_prepared_file(frame, tmp_path):
    frame.loc[7, "w"] = 0
    save_prepared(Dataset.from_frame(frame, task=["site", "agent"], **ROLES), tmp_path / "a.npz")
    data = load_prepared(tmp_path / "a.npz")
    assert (data.kind, data.subkind, data.task_name) == ("regression", "count", "site")
    assert data.feature_names == ["day", "years", "agent"]
    assert data.grouping_factors == list(data.categories) == ["agent"]
    assert_array_equal([data.weight, data.exposure, data.time], [frame.w, frame.years, frame.day])
    assert sorted(np.concatenate(make_split(data))) == [row for row in range(120) if row != 7]


def test_roles_are_read_from_a_test_file_and_from_one_file_per_task(frame, tmp_path):
    paths = {name: str(tmp_path / f"{name}.csv") for name in ("early", "late")}
    parts = frame.query("day < 35"), frame.query("day >= 35").iloc[:, ::-1]
    for part, path in zip(parts, paths.values(), strict=True):
        part.to_csv(path, index=False)
    given = prepare_dataset({"train": paths["early"], "test": paths["late"], **ROLES})
    assert_array_equal(given.time[make_split(given).test], np.repeat(range(35, 40), 3))
    by_task = prepare_dataset({"train": paths, "task": ["period", "agent"], **ROLES})
    assert (by_task.task_name, by_task.grouping_factors) == ("period", ["agent"])
    for data in (given, by_task):
        assert_array_equal(data.exposure, data.X[:, data.feature_names.index("years")])
        np.testing.assert_allclose(data.exposure, pd.concat(parts).years)
    backwards = prepare_dataset({"train": paths["late"], "test": paths["early"], **ROLES})
    with pytest.raises(DataError, match="earlier than a training row"):
        make_split(backwards)


@pytest.mark.parametrize(
    ("column", "value", "changed", "message"),
    [
        ("y", -1, {}, "row 4, column 'y': a count must be a whole number"),
        ("y", 0.5, {}, "row 4, column 'y': a count must be a whole number"),
        ("y", 0.5, {"kind": "ordinal"}, "row 4, column 'y': this class is not a whole number"),
        ("y", 1, {"kind": "ordinal", "target": "site"}, "Number the grades in their order"),
        ("y", 1, {"kind": "regression"}, "Set `kind` to count"),
        ("y", 1, {"weight": "y"}, "'y' is a target"),
        ("w", -1, {}, "row 4, column 'w': the weight cannot be negative"),
        ("w", np.nan, {}, "row 4, column 'w': the weight is missing"),
        ("years", 0, {}, "row 4, column 'years': the count is above zero, so its exposure"),
    ],
)
def test_an_impossible_value_is_pointed_at(frame, column, value, changed, message):
    frame.loc[3, column] = value
    with pytest.raises(DataError, match=message):
        Dataset.from_frame(frame, **ROLES | changed)


def test_ordered_classes_sort_as_numbers(frame):
    data = Dataset.from_frame(frame.astype({"agent": str}), "agent", kind="ordinal")
    assert (data.kind, data.subkind, data.classes.tolist()) == (
        "classes",
        "ordinal",
        [8, 9, 10, 11],
    )


def test_splits_and_folds_look_forward_and_never_divide_a_time(frame):
    data = Dataset.from_frame(frame, **ROLES)

    def days(split):
        assert all((np.diff(data.time[rows]) >= 0).all() for rows in split)
        assert all(len(rows) == 3 * len(set(data.time[rows])) for rows in split)
        return [data.time[rows[end]] for rows in split for end in (0, -1)]

    first, second = (make_split(data, index, {"test_fraction": 0.19}) for index in (0, 1))
    assert [days(first), days(second)] == [[0, 31, 32, 39], [0, 25, 26, 31]]
    folds = make_folds(data, first.train[::-1], 2)
    assert [days(fold) for fold in folds] == [[0, 15, 16, 23], [0, 23, 24, 31]]


@pytest.mark.parametrize(
    ("changed", "split", "message"),
    [
        ({"time": "w", "weight": None}, {}, "1 different time"),
        ({"group": "agent"}, {}, "not both"),
        ({}, {"folds": 3}, "Remove `folds`"),
    ],
)
def test_a_forward_split_that_cannot_be_made(frame, changed, split, message):
    with pytest.raises(DataError, match=message):
        make_split(Dataset.from_frame(frame, **ROLES | changed), 0, split)


def test_a_table_keeps_categories_dates_and_gaps_and_tells_a_new_value_from_a_gap():
    X = np.array([[0.5, 1, 365.5], [np.nan, np.nan, np.nan], [2, 2, -1]])
    data = Dataset(
        X, X[:, 0], "regression", [*"xcd"], ["y"], categories={"c": [*"ab"]}, dates=["d"]
    )
    table = Preprocessor.for_dataset(data, as_table=True).fit(X[:2]).transform(X)
    assert table.isna().sum(axis=1).tolist() == [0, 3, 0]
    assert table.c[0] == "b"
    assert table.c[2] not in ("a", "b")
    assert table.d[[0, 2]].tolist() == [
        pd.Timestamp("1971-01-01 12:00"),
        pd.Timestamp("1969-12-31"),
    ]


def test_an_exposure_implies_counts(frame):
    data = Dataset.from_frame(frame, "y", exposure="years")
    assert (data.kind, data.subkind) == ("regression", "count")
    assert_array_equal([data.y, data.exposure], [frame.y, frame.years])

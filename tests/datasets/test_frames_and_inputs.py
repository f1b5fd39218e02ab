"""DataFrames get their roles as files do, and rows to predict are read as those of training."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from ilsvm.datasets import (
    Dataset,
    DataWarning,
    Preprocessor,
    load_prepared,
    read_dataset,
    read_inputs,
    save_prepared,
)

pytestmark = pytest.mark.filterwarnings("error::ilsvm.datasets.DataWarning")

NAN = np.nan


def test_every_type_of_column_in_a_data_frame():
    frame = pd.DataFrame(
        {
            "whole": pd.array([1, None, 3], dtype="Int64"),
            "flag": [True, False, True],
            "typed": ["1,5", None, "2"],
            "grade": pd.Categorical([30, 4, None]),
            "mixed": [1, "2", None],
            "site": ["NA", "EU", "NA"],
            "y": [0.5, None, 1.5],
        },
        index=[7, 7, 9],
    )
    before = frame.copy()
    dataset = Dataset.from_frame(frame, task="site", decimal=",", test=frame.iloc[:1, ::-1])
    rows = [[1, 1, 1.5, 0, 1], [NAN, 0, NAN, 1, 2], [3, 1, 2, NAN, NAN]]
    assert_array_equal(dataset.X, [*rows, rows[0]])
    assert dataset.categories == {"grade": ["30", "4"]}
    assert dataset.task.tolist() == ["NA", "EU", "NA", "NA"]
    assert dataset.splits[0].test.tolist() == [3]
    pd.testing.assert_frame_equal(frame, before)


@pytest.mark.parametrize("option", ["sheet", "catgorical", "features"])
def test_an_option_that_a_data_frame_cannot_use_is_refused(option):
    with pytest.raises(TypeError, match=f"no option '{option}' here. They are: .*categorical"):
        Dataset.from_frame(pd.DataFrame({"x": [1, 2], "y": [3, 5]}), **{option: "x"})


def test_several_targets_with_a_task():
    frame = pd.DataFrame({"x": [0.5, 1.5, 2.5], "site": [*"aba"], "p": [0, 1, 1], "q": [1, NAN, 0]})
    dataset = Dataset.from_frame(frame, ["p", "q"], "site")
    assert (dataset.kind, dataset.task.tolist()) == ("labels", [*"aba"])
    assert_array_equal(dataset.y, [[0, 1], [1, NAN], [1, 0]])


def test_doubts_and_options_outlast_preparing(write, tmp_path):
    with pytest.warns(DataWarning):
        dataset = read_dataset(write("a.csv", "id;y\n7;0\n-9;1\n"), missing=-9, delimiter=";")
    save_prepared(dataset, tmp_path / "a.npz")
    loaded = load_prepared(tmp_path / "a.npz")
    assert loaded.doubts == dataset.doubts != []
    assert loaded.options == {"missing": ["-9"], "delimiter": ";"}


def test_a_blank_column_keeps_its_place_when_predicting(write, saved_columns):
    columns = saved_columns(read_dataset(write("a.csv", "1.5,2.5,3.5,35\n4.5,5.5,6.5,65\n")))
    for rows in ("0.1,,1.5,9.9\n", "0.1,,1.5\n"):
        with pytest.warns(DataWarning, match="'x2' are empty"):
            assert_array_equal(read_inputs(write("b.csv", rows), columns).X, [[0.1, NAN, 1.5]])


def test_the_options_of_training_are_reused_while_they_fit(write, saved_columns):
    options = {"missing": -999, "decimal": ",", "encoding": "cp1250", "header": 2}
    train = write("a.csv", "Survey\nměsto;a;y\nPlzeň;1.500;0\nBrno;-999;1\n", "cp1250")
    columns = saved_columns(read_dataset(train, **options))
    alike = write("b.csv", "Survey\nměsto;a\nPlzeň;-999\nBrno;2.500\nBrno;-1\n", "cp1250")
    assert_array_equal(read_inputs(alike, columns, missing=[-1]).X, [[1, NAN], [0, 2500], [0, NAN]])
    plain = write("c.csv", "a,město\n-999,Plzeň\n2.5,Brno\n")
    assert_array_equal(read_inputs(plain, columns).X, [[1, NAN], [0, 2.5]])
    assert_array_equal(read_inputs(pd.read_csv(plain), columns).X, [[1, NAN], [0, 2.5]])


def test_tasks_targets_groups_and_kept_cells(write, saved_columns):
    train = write("a.csv", "x,site,ward,ill\n1.5,01,a,No\n2.5,02,b,Yes\n")
    dataset = read_dataset(train, task="site", group="ward")
    new = write("b.csv", "ILL,ward,site,x,who\nyes,c,2,1,007\n,c,9,2,1.10\n")
    inputs = read_inputs(new, saved_columns(dataset), tasks=dataset.tasks, keep="who", targets=True)
    assert inputs.task.tolist() == ["02", ""]
    assert inputs.new_tasks == {"9": f"{new}, line 3, column 'site'"}
    assert inputs.kept == {"who": ["007", "1.10"]}
    assert_array_equal(inputs.y, [1, NAN])
    assert inputs.group.tolist() == ["c", "c"]


def test_a_data_frame_that_lost_leading_zeros_and_holds_missing_codes(write):
    path = write("a.csv", "ward,a,y\n01,1,0\n02,3,1\n02,-999,1\n")
    dataset = read_dataset(path, categorical="ward", missing=-999)
    fitted = Preprocessor.for_dataset(dataset).fit(dataset.X)
    assert_array_equal(fitted.transform(pd.read_csv(path)), [[1, 1, 0], [3, 0, 1], [2, 0, 1]])
    with pytest.warns(DataWarning, match="'ward' has values that training never saw: '3'"):
        assert_array_equal(fitted.transform(pd.DataFrame({"ward": [3.0], "a": 5})), [[5, 0, 0]])


def test_very_many_indicators_stay_sparse():
    rng = np.random.default_rng(0)
    codes = rng.integers(1500, size=(6000, 3))
    frame = pd.DataFrame(codes, columns=[*"abc"]).assign(x=rng.normal(size=6000), y=codes[:, 0] % 2)
    dataset = Dataset.from_frame(frame, categorical=[*"abc"], limits={"cells": 100_000})
    fitted = Preprocessor.for_dataset(dataset, scale=True).fit(dataset.X)
    out = fitted.transform(dataset.X)
    assert sparse.issparse(out) and out.nnz == 4 * 6000 and out.indices.dtype == np.int32
    fitted.sparse_output_ = False
    assert_array_equal(out[:5].toarray(), fitted.transform(dataset.X[:5]))


def test_a_far_libsvm_index_stays_sparse(write):
    dataset = read_dataset(write("a.svm", "1 1:1 1900000:2\n0 2:3\n"))
    assert dataset.X.shape == (2, 1_900_000)
    assert dataset.X.indices.tolist() == [0, 1_899_999, 1]

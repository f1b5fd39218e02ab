"""Entries with a user's loader, a file per task, repeated rows, or tasks left out."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse

from ilsvm.datasets import (
    DataError,
    count_splits,
    input_files,
    load_prepared,
    make_split,
    prepare_dataset,
    save_prepared,
)

LOADERS = """
from dataclasses import replace
import pandas as pd
from ilsvm.datasets import Dataset

def load(*paths):
    table = pd.concat(map(pd.read_csv, paths))
    return Dataset(table[["x"]], table["y"], "classes", ["x"], ["y"], task=table["site"])

def frame(*paths): return pd.read_csv(paths[0])
def short(*paths): return replace(load(*paths), task=["a"])
def words(*paths): return replace(load(*paths), kind="labels")
def leaky(*paths): return replace(load(*paths), splits=[([0, 1], [1, 2])])
"""


@pytest.fixture
def files(write, tmp_path, monkeypatch):
    write("my_loaders.py", LOADERS)
    monkeypatch.syspath_prepend(tmp_path)
    return [str(write(f"{site}.csv", f"x,site,y\n1.5,{site},cat\n2,{site},dog\n")) for site in "ab"]


def test_a_loader_gets_its_files_and_may_return_pandas_objects(files, tmp_path):
    entry = {"loader": "my_loaders.load", "files": files}
    assert list(map(str, input_files(entry))) == files
    save_prepared(prepare_dataset(entry), tmp_path / "data.npz")
    data = load_prepared(tmp_path / "data.npz")
    assert (data.y.tolist(), data.task.tolist()) == (["cat", "dog"] * 2, list("aabb"))
    assert set(data.checksums) == {"a.csv", "b.csv"}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("absent", "cannot be imported"),
        ("frame", "must return a Dataset, not DataFrame"),
        ("short", r"task has shape \(1,\)"),
        ("words", "could not convert"),
        ("leaky", "both training and testing"),
    ],
)
def test_a_faulty_loader_is_named(files, function, message):
    with pytest.raises(DataError, match=f"my_loaders.{function}.*{message}"):
        prepare_dataset({"loader": f"my_loaders.{function}", "files": files})


def test_tasks_to_leave_out_are_counted(files, write):
    path = write("all.csv", "x,site,y\n" + "".join(f"{n % 7}.5,{n % 3},0.{n}\n" for n in range(30)))
    every = {"split": {"leave_one_task_out": True}}
    assert count_splits({"train": str(path), "task": "site", **every}) == 3
    assert count_splits({"train": {"a": "none.csv", "b": "none.csv"}, **every}) == 2
    assert count_splits({"split": {"leave_one_task_out": ["a"]}}) == 1
    assert count_splits({"downloads": {}, "expect": {"tasks": 9}, **every}) == 9
    with pytest.raises(DataError, match="expect"):
        count_splits({"downloads": {}, **every})
    with pytest.raises(DataError, match="has 3 tasks"):
        prepare_dataset({"train": str(path), "task": "site", "expect": {"tasks": 2}})


def test_repeated_rows_form_groups(write):
    path = write("a.csv", "u,v,y\n1.5,,0.1\n0,2,0.2\n1.5,,0.3\n2,0,0.4\n-0.0,2,0.5\n1.5,0,0.6\n")
    data = prepare_dataset({"train": str(path), "group_repeats": True})
    assert data.group.tolist() == [0, 1, 0, 2, 1, 3]


def test_files_per_task_are_read_as_one_table(write):
    texts = {
        "north": "x,colour,y\n1.5,red,ill\n2.5,blue,well\n",
        "south": "y,colour,x\nill,green,3.5\nill,red,\n",
        "later": "x,colour,y\n4.5,green,well\n5.5,blue,well\n",
    }
    paths = {name: str(write(f"{name}.csv", text)) for name, text in texts.items()}
    entry = {"test": {"south": paths.pop("later")}, "train": paths, "target": "y"}
    data = prepare_dataset(entry)
    assert len(input_files(entry)) == len(data.checksums) == 3
    assert (data.kind, data.label_values) == ("labels", {"y": ["ill", "well"]})
    assert data.categories == {"colour": ["blue", "green", "red"]}
    assert_array_equal(data.X.T, [[1.5, 2.5, 3.5, np.nan, 4.5, 5.5], [2, 0, 1, 2, 1, 0]])
    assert data.y.tolist() == [0, 1, 0, 0, 1, 1]
    assert data.task.tolist() == ["north"] * 2 + ["south"] * 4
    assert make_split(data).test.tolist() == [4, 5]

    write("south.csv", "y,x\nill,3.5\nwell,1\n")
    with pytest.raises(DataError, match=r"south\.csv.*colour"):
        prepare_dataset(entry)

    write("south.csv", "y,colour,x\nill,red,3.5\nwell,red,inf\n")
    with pytest.raises(DataError, match=r"line 3 of .*south\.csv, column 'x'"):
        prepare_dataset(entry)


@pytest.mark.parametrize(
    ("suffix", "one", "other"),
    [
        ("csv", "u;v;y\n1,5;0;0,25\n0;2;0,5\n", "u;v;y\n3;0;4\n5;0;6\n"),
        ("svm", "0.25 1:1.5\n0.5 2:2\n", "4 1:3\n6 1:5\n"),
        ("arff", "{0 1.5, 2 0.25}\n{1 2, 2 0.5}\n", "{0 3, 2 4}\n{0 5, 2 6}\n"),
    ],
)
def test_the_target_of_files_per_task_is_still_their_last_column(write, suffix, one, other):
    header = "@attribute u real\n@attribute v real\n@attribute y real\n@data\n" * (suffix == "arff")
    train = {
        t: str(write(f"{t}.{suffix}", header + text)) for t, text in {"a": one, "b": other}.items()
    }
    data = prepare_dataset({"train": train, "task": "site"})
    assert_array_equal(sparse.csr_array(data.X).toarray(), [[1.5, 0], [0, 2], [3, 0], [5, 0]])
    assert data.y.tolist() == [0.25, 0.5, 4, 6]
    assert (data.kind, data.task_name, data.task.tolist()) == ("regression", "site", list("aabb"))

"""The built-in datasets, config entries and the prepared file."""

import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest
import yaml
from numpy.testing import assert_array_equal
from scipy import sparse

from ilsvm.datasets import (
    DataError,
    count_splits,
    first_fraction,
    input_files,
    is_supplied,
    load_prepared,
    make_split,
    prepare_dataset,
    read_dataset,
    save_prepared,
)
from ilsvm.datasets.catalog import _builtin

SCHEMA = yaml.safe_load(
    (Path(__file__).parents[2] / "workflow/schemas/dataset.schema.yaml").read_text()
)


def check(entry, dataset, n_train):
    outputs = next(
        v for v in (dataset.tasks, dataset.classes, dataset.target_names) if v is not None
    )
    rows, features = dataset.X.shape
    assert entry["size"] == {"rows": rows, "features": features, "outputs": len(outputs)}
    assert dataset.kind == entry["kind"]
    assert np.isfinite(dataset.X).all()
    assert len(set(dataset.feature_names)) == features
    train, test = make_split(dataset, count_splits(entry) - 1, entry.get("split"))
    assert abs(len(train) - n_train) <= 1
    assert_array_equal(np.sort(np.concatenate([train, test])), np.arange(rows))


def test_the_catalog_fits_its_schema_and_labels_what_is_not_the_papers(catalog):
    for entry in catalog.values():
        jsonschema.validate(entry, SCHEMA)
    assert set(SCHEMA["properties"]["builtin"]["enum"]) == set(_builtin.LOADERS)
    assert {name: entry["tag"] for name, entry in catalog.items() if "tag" in entry} == {
        "synthetic-tasks": "synthetic",
        **dict.fromkeys(["wikipedia", "mfeat", "scene15"], "stand-in"),
    }


@pytest.mark.parametrize(
    "entry",
    [
        {"train": "a.csv", "taget": "y"},
        {"test": "a.csv"},
        {"train": "a.csv", "split": {"fraction": 0.5}},
        {"train": "a.csv", "test": "b.csv", "split": {"rows": [{"test": [1]}]}},
        {"train": "a.csv", "split": {"rows": [{"test": [1]}], "seed": 1}},
        {"builtin": "digits", "target": "y"},
        {"loader": "my.load", "target": "y"},
        {"train": "a.csv", "files": ["b.csv"]},
        {"train": {"a": "a.csv"}, "test": "b.csv"},
        {"train": "a.csv", "split": {"folds": 1}},
        {"train": "a", "downloads": {"../a": {"url": "http://localhost/a", "sha256": "0" * 64}}},
    ],
)
def test_the_schema_refuses(entry):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(entry, SCHEMA)


@pytest.mark.parametrize(
    ("name", "n_train"), [("yeast-river", 1500), ("digits", 1078), ("synthetic-tasks", 1010)]
)
def test_offline_datasets(catalog, name, n_train):
    check(catalog[name], prepare_dataset(catalog[name]), n_train)
    assert "river" not in sys.modules


def test_rivers_file_is_checksummed(catalog, monkeypatch):
    monkeypatch.setattr(_builtin, "_RIVER_YEAST_SHA256", "0" * 64)
    with pytest.raises(DataError, match="wrong checksum"):
        prepare_dataset(catalog["yeast-river"])


@pytest.mark.parametrize(
    ("name", "n_train"),
    [("scene", 1211), ("school", 11472), ("wikipedia", 2173), ("mfeat", 1200), ("scene15", 2691)],
)
def test_mirrored_datasets(catalog, mirror, name, n_train):
    check(catalog[name], prepare_dataset(catalog[name], mirror), n_train)


def test_both_copies_of_yeast_are_equal(catalog, mirror):
    mulan, river = (prepare_dataset(catalog[name], mirror) for name in ("yeast", "yeast-river"))
    assert_array_equal(mulan.X, river.X)
    assert_array_equal(mulan.y, river.y)
    assert_array_equal(mulan.splits[0].train, river.splits[0].train)
    assert mulan.target_names == river.target_names


def test_school_keeps_the_papers_rows_in_their_order(catalog, mirror):
    from scipy.io import loadmat

    school = prepare_dataset(catalog["school"], mirror)
    given = loadmat(mirror / "school/school_3_indexes.mat")
    by_school = np.split(given["tr"].ravel() - 1, given["tr_indexes"].ravel()[1:] - 1)
    assert [set(school.task[rows]) for rows in by_school] == [{n} for n in range(1, 140)]
    expected = np.concatenate([rows[: (len(rows) + 1) // 2] for rows in by_school])
    assert_array_equal(first_fraction(school, make_split(school, 2).train, 0.5), expected)
    for prefix in ("year", "gender", "ethnic_group", "school_gender", "denomination"):
        columns = [name.startswith(prefix) for name in school.feature_names]
        assert (school.X[:, columns].sum(axis=1) == 1).all()


@pytest.mark.parametrize("name", ["trecvid2003", "flickr"])
def test_table_1_data_run_once_supplied(catalog, name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    entry, rng = catalog[name], np.random.default_rng(0)
    rows, features, classes = entry["size"].values()
    assert not is_supplied(entry)

    def supply(part, table):
        path = Path("data", name, f"{part}.csv")
        path.parent.mkdir(parents=True, exist_ok=True)
        header = ",".join([*(f"f{j}" for j in range(table.shape[1] - 1)), "class"])
        np.savetxt(path, table, fmt="%d", delimiter=",", header=header, comments="")

    table = np.column_stack([rng.integers(99, size=(rows, features)), np.arange(rows) % classes])
    supply("train", table[:600, 1:])
    assert is_supplied(entry)  # half a dataset is an error, not "not supplied"
    with pytest.raises(DataError, match=r"test\.csv: no such file"):
        prepare_dataset(entry)
    supply("test", table[600:700, 1:])
    with pytest.raises(DataError, match=f"has {features - 1} features.*expects {features}"):
        prepare_dataset(entry)
    supply("train", table[:600])
    supply("test", table[600:])
    check(entry, prepare_dataset(entry), 600)


def test_a_changed_download_is_refused(write, tmp_path):
    write("a.csv", "x,y\n1,0\n2,1\n")
    entry = {"train": "a.csv", "downloads": {"a.csv": {"url": "", "sha256": "0" * 64}}}
    with pytest.raises(DataError, match="wrong checksum"):
        prepare_dataset(entry, tmp_path)


def test_given_rows_and_label_files_are_inputs(write):
    rows = "".join(f"{n},{n % 2},1\n" for n in range(5))
    header = "@attribute x real\n@attribute p {0,1}\n@attribute q {0,1}\n@data\n"
    data, xml = write("a-train.arff", header + rows), write("a.xml", '<label name="p"/>')
    listed = write("rows.txt", "5, 1\r\n")
    lists = [{"test": str(listed)}, {"train": [3, 2], "test": [4]}]
    entry = {"train": str(data), "split": {"rows": lists}}
    assert input_files(entry) == [data, xml, listed]
    assert count_splits(entry) == 2
    splits = [[part.tolist() for part in split] for split in prepare_dataset(entry).splits]
    assert splits == [[[1, 2, 3], [4, 0]], [[2, 1], [3]]]
    for bad, message in [
        ({"test": [0]}, "not a row number from 1 to 5"),
        ({"test": [2, 2]}, "listed twice"),
        ({"train": [1, 2], "test": [2]}, "both training and testing"),
    ]:
        with pytest.raises(DataError, match=message):
            prepare_dataset({"train": str(data), "split": {"rows": [bad]}})


@pytest.mark.parametrize("name", ["a.csv", "a.svm"])
def test_a_prepared_file_holds_everything_and_has_stable_bytes(write, tmp_path, name):
    texts = {"a.csv": "x,c,qid,y\n,é,a,no\n2,b,b,yes\n", "a.svm": "1 qid:1 1:2\n-1 qid:2 3:1\n"}
    path = write(name, texts[name])
    dataset = read_dataset(path, task="qid", group="qid", test=path)
    save_prepared(dataset, tmp_path / "one.npz")
    loaded = load_prepared(tmp_path / "one.npz")
    assert sparse.issparse(loaded.X) == (name == "a.svm")
    assert_array_equal(*(sparse.csr_array(d.X).toarray() for d in (loaded, dataset)))
    for field in set(dataset.__dataclass_fields__) - {"X"}:
        np.testing.assert_equal(getattr(loaded, field), getattr(dataset, field))
    save_prepared(loaded, tmp_path / "two.npz")
    assert (tmp_path / "one.npz").read_bytes() == (tmp_path / "two.npz").read_bytes()


def test_planning_and_help_import_nothing_heavy():
    code = (
        "import sys, ilsvm.cli; from ilsvm.datasets import input_files, fetch_file;"
        "print({'numpy', 'pandas', 'sklearn', 'requests'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"

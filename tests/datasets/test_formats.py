"""Every format reads to the same arrays, and each format's own traps are avoided."""

import gzip
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from scipy.io import savemat

from ilsvm.datasets import DataError, read_dataset

NAN = np.nan


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


def cells(items):
    array = np.empty(len(items), dtype=object)
    for index, item in enumerate(items):
        array[index] = item
    return array


@pytest.mark.parametrize("kind", ["classes", "labels", "regression"])
def test_every_format_gives_the_same_arrays(stored, toy, kind):
    path, options = stored(kind)
    dataset = read_dataset(path, **options)
    assert dataset.kind == kind
    assert dataset.X.dtype == np.float64
    assert_array_equal(dense(dataset.X), toy.X)
    assert_array_equal(dataset.y, toy.targets[kind])
    assert any(kind in note for note in dataset.notes)


def test_a_test_file_of_the_same_format_becomes_the_split(stored, toy):
    path, options = stored("labels")
    dataset = read_dataset(path, test=path, **options)
    assert_array_equal(dense(dataset.X), np.vstack([toy.X] * 2))
    assert_array_equal(dataset.splits[0].test, np.arange(12, 24))


@pytest.mark.parametrize("layout", ["malsar", "malsar-turned", "v7.3", "starts", "vector"])
def test_tasks_in_matlab_files(tmp_path, toy, layout):
    X, y, path = toy.X, toy.targets["regression"], tmp_path / "tasks.mat"
    task = np.repeat([1, 2, 3], [3, 5, 4])  # the first task's matrix is square
    Xs, ys = np.split(X, [3, 8]), np.split(y, [3, 8])
    if layout == "v7.3":
        toy.write_matlab_73(path, {"X": Xs, "Y": ys, "feature_names": ["a", "bé", "c"]})
        assert read_dataset(path).feature_names == ["a", "bé", "c"]
    else:
        variables = {
            "malsar": {"X": cells(Xs), "Y": cells([part[:, None] for part in ys])},
            "malsar-turned": {"X": cells([part.T for part in Xs]), "Y": cells(ys)},
            "starts": {"x": X.T, "y": y, "task_indexes": np.array([1, 4, 9], np.uint16)},
            "vector": {"X": X, "y": y, "task": task.astype(float)},
        }
        savemat(path, variables[layout])
    dataset = read_dataset(path)
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.y, y)
    assert_array_equal(dataset.task, task)


def test_matlab_views_bytes_and_named_splits(tmp_path):
    X = np.arange(200, 236, dtype=np.uint8).reshape(6, 6)
    names = cells(["cat", "tiger"] * 3)
    savemat(tmp_path / "views.mat", {"X": cells([X[:, :2], X[:, 2:]]), "Y": names})
    dataset = read_dataset(tmp_path / "views.mat")
    assert_array_equal(dataset.X * 2, X.astype(int) * 2)  # no wrap-around
    assert dataset.y.tolist() == ["cat", "tiger"] * 3

    Y = np.array([[1, -1, 1, -1], [-1, -1, 1, 1]])
    parts = {"train_data": X[:4], "train_target": Y, "test_data": X[:3], "test_target": Y[:, :3]}
    savemat(tmp_path / "split.mat", parts)
    dataset = read_dataset(tmp_path / "split.mat")
    assert_array_equal(dataset.y[dataset.splits[0].train], Y.T > 0)
    assert_array_equal(dataset.splits[0].test, [4, 5, 6])


def test_array_files_refuse_pickles_and_mismatched_lengths(tmp_path):
    np.savez(tmp_path / "a.npz", X=np.ones((4, 2)), y=np.array([{}] * 4))
    with pytest.raises(DataError, match="pickled"):
        read_dataset(tmp_path / "a.npz")
    np.savez(tmp_path / "a.npz", X=np.ones((4, 2)), outcome=np.arange(4))
    with pytest.raises(DataError, match=r"Name the `target`.*'outcome'"):
        read_dataset(tmp_path / "a.npz")
    np.savez(tmp_path / "a.npz", X=np.ones((4, 2)), y=np.arange(5))
    with pytest.raises(DataError, match="same number of rows"):
        read_dataset(tmp_path / "a.npz")
    np.savez(tmp_path / "a.npz", X=np.ones((4, 2)), y=np.arange(4), task=np.arange(3))
    with pytest.raises(DataError, match="'task' does not have one value"):
        read_dataset(tmp_path / "a.npz")


def test_npz_with_a_sparse_matrix_and_named_tasks(tmp_path, toy):
    X = sparse.csr_array(toy.X)
    parts = {"data": X.data, "indices": X.indices, "indptr": X.indptr, "shape": X.shape}
    site = np.array(["a", "b"] * 6)
    np.savez(tmp_path / "a.npz", format=b"csr", y=toy.targets["regression"], site=site, **parts)
    dataset = read_dataset(tmp_path / "a.npz", task="site")
    assert sparse.issparse(dataset.X)
    assert_array_equal(dense(dataset.X), toy.X)
    assert_array_equal(dataset.task, site)


def test_arff_quoting_comments_and_gaps(write):
    text = """% a comment
    @RELATION 'it''s'
    @Attribute 'a, b'\tREAL % another
    @attribute note STRING
    @attribute "the class" {'x, y', '?', NA}
    @DATA
    1, 'don\\'t, 50%', 'x, y'
    ?, "?", '?' % and another
    3, ?, NA
    4, plain, ?
    """
    dataset = read_dataset(write("a.arff", text))
    assert dataset.feature_names == ["a, b", "note"]
    assert dataset.categories == {"note": ["?", "don't, 50%", "plain"]}
    assert_array_equal(dataset.X, [[1, 1], [NAN, 0], [3, NAN], [4, 2]])
    assert dataset.y.tolist() == ["x, y", "?", "NA", ""]


def test_an_omitted_arff_entry_is_zero_or_the_first_value(write):
    text = """@relation r
    @attribute a numeric
    @attribute colour {red,'light blue'}
    @attribute flag {1,0}
    @attribute class {z,a}
    @data
    {}
    {1 'light blue', 3 a, 0 2.5}
    {0 ?, 2 0}
    """
    dataset = read_dataset(write("a.arff", text))
    assert dataset.categories == {"colour": ["light blue", "red"]}
    assert_array_equal(dense(dataset.X), [[0, 1, 1], [2.5, 0, 1], [NAN, 1, 0]])
    assert dataset.y.tolist() == ["z", "a", "z"]


def test_meka_and_mulan_name_the_labels(write):
    body = "@attribute p {0,1}\n@attribute q {0,1}\n@attribute r {0,1}\n@data\n0,1,1\n1,0,1\n"
    first = read_dataset(write("m.arff", "@relation 'm: -C 2 -split-number 1'\n" + body))
    assert first.target_names == ["p", "q"]
    write("other.xml", "<settings/>")
    xml = '<labels xmlns="urn:mulan"><label name="r"><label name="p"/></label></labels>'
    write("set.xml", xml)
    nested = read_dataset(write("set-train.arff", "@relation m\n" + body))
    assert (nested.target_names, nested.feature_names) == (["p", "r"], ["q"])
    write("set.xml", xml.replace('"p"', '"absent"'))
    with pytest.raises(DataError, match=r"set\.xml lists the label 'absent'"):
        read_dataset(write("set-train.arff", "@relation m\n" + body))


def test_libsvm_decides_base_and_width_over_both_files(write):
    train = write("train.svm", "1 1:1 2:2\n-1 2:3 # a comment\n+1\n")
    dataset = read_dataset(train, test=write("test.svm", "1 0:5 4:1\n"))
    expected = [[0, 1, 2, 0, 0], [0, 0, 3, 0, 0], [0] * 5, [5, 0, 0, 0, 1]]
    assert_array_equal(dense(dataset.X), expected)
    assert dataset.y.tolist() == [1, 0, 1, 1]
    assert dataset.label_values == {"label": ["-1", "1"]}


def test_libsvm_keeps_rows_without_labels_or_features(write):
    dataset = read_dataset(write("a.txt", "4 3 3\n0,2 1:1\n 2:2\n1\n\n"))
    assert_array_equal(dense(dataset.X), [[0, 1, 0], [0, 0, 2], [0, 0, 0], [0, 0, 0]])
    assert_array_equal(dataset.y, [[1, 0, 1], [0, 0, 0], [0, 1, 0], [0, 0, 0]])
    with pytest.raises(DataError, match="declares 9 rows"):
        read_dataset(write("a.txt", "9 3 3\n0,2 1:1\n"))
    ambiguous = write("b.svm", "1 1:1\n2:1\n2 1:3\n")
    with pytest.raises(DataError, match=r"line 2.*Set `kind`"):
        read_dataset(ambiguous)
    assert_array_equal(read_dataset(ambiguous, kind="labels").y, [[1, 0], [0, 0], [0, 1]])
    assert_array_equal(read_dataset(ambiguous, kind="classes").y, [1, NAN, 2])


def test_workbook_with_a_cover_sheet_a_title_and_typed_numbers(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    rows = [["Trial 7"], [], [None, "a", "ok", "y"], [None, 1.234, True, 1], [None, "2,5", False]]
    for row in [*rows, [None, 3, True, 2.5], [None, "4.000", True, 7]]:
        sheet.append(row)
    book.save(tmp_path / "a.xlsx")
    dataset = read_dataset(tmp_path / "a.xlsx")
    assert_array_equal(dataset.X, [[1.234, 1], [2.5, 0], [3, 1], [4000, 1]])
    assert_array_equal(dataset.y, [1, NAN, 2.5, 7])
    with pytest.raises(DataError, match="no sheet 'Results'"):
        read_dataset(tmp_path / "a.xlsx", sheet="Results")
    for value, message in [("=1+1", "B6: the formula"), ("#DIV/0!", "row 6, column 'a'")]:
        sheet["B6"] = value
        book.save(tmp_path / "a.xlsx")
        with pytest.raises(DataError, match=message):
            read_dataset(tmp_path / "a.xlsx")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.svm", "1 4000000000:1\n", "line 1: 4,000,000,000 columns is past the limit"),
        ("a.svm", "1,4000000000 1:1\n", "line 1: 4,000,000,000 tasks is past the limit"),
        ("a.svm", "4000000000 5 5\n1 1:1\n", "4,000,000,000 rows is past the limit"),
        ("a.arff", "@attribute a real\n@data\n{4000000000 1}\n", "line 3.*index from 0 to 0"),
        ("a.csv", "x,id\n" + "".join(f"1,p{i}\n" for i in range(3000)), "classes.*identifier"),
        ("a.csv", "x,id\n" + "".join(f"1,p{i}\n" for i in range(50)), "its own class"),
        ("a.csv", "x,id\n" + "".join(f"1,{i}\n" for i in range(50)), "like an identifier"),
        ("a.csv", "", "is empty"),
        ("a.csv", "a,b\n", "no rows"),
        ("a.csv.gz", gzip.compress(b"a,b\n1,2\n")[:-9], "damaged gzip"),
        ("a.xls", b"\xd0\xcf\x11\xe0" + bytes(50), "Save it as xlsx"),
        ("a.bin", bytes(range(256)), "Save the file as UTF-8"),
    ],
    ids=lambda value: str(value)[:12],
)
def test_refusals(write, name, content, message):
    with pytest.raises(DataError, match=message):
        read_dataset(write(name, content))


@pytest.mark.parametrize(
    "stored",
    ["packed.csv.gz", "book.xlsx", "v5.mat", "v73.mat", "plain.npz", "matrix.nc", "classic.nc"],
    indirect=True,
)
def test_a_truncated_binary_file_is_refused(stored):
    path, options = stored("regression")
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(DataError, match="damaged"):
        read_dataset(path, **options)


@pytest.mark.parametrize("stored", ["matrix.nc"], indirect=True)
def test_a_heap_that_would_hang_hdf5_is_refused(stored):
    path, _ = stored("classes")
    raw = path.read_bytes()
    start = raw.index(b"GCOL") + 16
    path.write_bytes(raw[:start] + bytes(16) + raw[start + 16 :])
    with pytest.raises(DataError, match="heap"):
        read_dataset(path)


@pytest.mark.parametrize("limit", ["bytes", "rows", "columns", "cells"])
def test_every_format_obeys_the_limits(stored, limit):
    path, options = stored("regression")
    with pytest.raises(DataError, match=f"limit on {limit}"):
        read_dataset(path, limits={limit: 2}, **options)


def test_limits_on_tasks_classes_and_categories_can_be_changed(write):
    path = write("a.csv", "x,t,c,y\n" + "".join(f"1,{i},c{i},k{i}\n" for i in [1, 2, 3] * 2))
    for limit in ("tasks", "classes", "categories"):
        with pytest.raises(DataError, match=f"3 {limit} is past the limit of 2"):
            read_dataset(path, task="t", limits={limit: 2})
        assert read_dataset(path, task="t", limits={limit: 3}).X.shape == (6, 2)


def test_sizes_that_a_small_file_only_claims_are_refused(tmp_path, write):
    import h5py
    import netCDF4

    shape = (10**6, 10**6)
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("X.npy", "w") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, header)
    with h5py.File(tmp_path / "a.mat", "w") as file:
        file.create_dataset("X", shape, float, chunks=(10, 10))
    with netCDF4.Dataset(tmp_path / "a.nc", "w") as file:
        axes = [file.createDimension(name, 10**6) for name in "ij"]
        file.createVariable("X", "f8", axes, chunksizes=(10, 10))
    for name in ("a.npz", "a.mat", "a.nc"):
        with pytest.raises(DataError, match="limit on cells"):
            read_dataset(tmp_path / name)
    with pytest.raises(DataError, match=r"unpacked.*limit on bytes"):
        read_dataset(write("a.csv.gz", gzip.compress(b"1" * 10**6)), limits={"bytes": 10**5})

"""Files of R, SAS, SPSS and Stata, and the masks of NetCDF."""

import numpy as np
import pandas as pd
import pytest
import rdata
from numpy.testing import assert_array_equal

from ilsvm.datasets import DataError, DataWarning, Preprocessor, read_dataset, read_inputs

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

NAN = np.nan
FRAME = pd.DataFrame({"dose": [0, NAN, 2.5], "site": ["b", "a", "b"], "y": [0.5, 1.5, 3.5]})


def assert_is_frame(dataset):
    assert dataset.categories == {"site": ["a", "b"]}
    assert_array_equal(dataset.X, [[0, 1], [NAN, 0], [2.5, 1]])
    assert_array_equal(dataset.y, FRAME["y"])


@pytest.mark.parametrize("compression", [None, "gzip", "bzip2", "xz"])
def test_r_files(tmp_path, compression):
    path, frame = tmp_path / "a", FRAME.astype({"site": object}).astype({"site": "category"})
    rdata.write_rds(path, frame, compression=compression)
    assert_is_frame(read_dataset(path))
    rdata.write_rda(path, {"seed": 1, "trial": frame}, compression=compression)
    assert_is_frame(read_dataset(path))
    rdata.write_rda(path, {"pilot": frame[:2], "trial": frame}, compression=compression)
    with pytest.raises(DataError, match=r"'pilot', 'trial'.*`sheet`"):
        read_dataset(path)
    assert_is_frame(read_dataset(path, sheet="trial"))


def test_rs_missing_value_is_an_ordinary_nan(tmp_path):
    doses = np.array([0, 0x7FF00000000007A2, 1 << 62], dtype=np.uint64).view(float)
    rdata.write_rds(tmp_path / "a.rds", pd.DataFrame({"dose": doses, "y": FRAME["y"]}))
    X = read_dataset(tmp_path / "a.rds").X
    with np.errstate(invalid="raise"):
        assert_array_equal(X + 1, [[1], [NAN], [3]])


def test_dates_and_long_integers_in_r_files(tmp_path):
    inner = {
        "Date": [2932896, np.inf],  # 9999-12-31, and an open end
        "POSIXct": [21600, NAN],
        "integer64": np.array([7, np.iinfo(np.int64).min]).view(float),
    }
    content = rdata.conversion.convert_python_to_r_data(pd.DataFrame(inner | {"y": [0.5, 1.5]}))
    for name, column in zip(inner, content.object.value, strict=False):
        attributes = rdata.conversion.convert_python_to_r_data({"class": name}, file_type="rda")
        column.attributes, column.info.attributes = attributes.object, True
        column.info.object = True
    rdata.unparser.unparse_file(tmp_path / "a.rds", content)
    dataset = read_dataset(tmp_path / "a.rds")
    assert dataset.dates == ["Date", "POSIXct"]
    assert_array_equal(dataset.X, [[2932896, 0.25, 7], [NAN] * 3])


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport_files(tmp_path, version):
    path = tmp_path / "a"
    pytest.importorskip("pyreadstat").write_xport(FRAME, path, file_format_version=version)
    assert_is_frame(read_dataset(path))
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(DataError, match="cut short"):
        read_dataset(path)


@pytest.fixture(params=["stata", "spss"])
def labelled(request, tmp_path):
    """Write the codes as a column x, with labels; return that file and a CSV of the bare codes."""

    def labelled(codes, labels):
        frame = pd.DataFrame({"x": np.array(codes, float), "y": np.arange(len(codes)) + 0.5})
        if request.param == "stata":
            frame.to_stata(tmp_path / "a", write_index=False, value_labels={"x": labels})
        else:
            write = pytest.importorskip("pyreadstat").write_sav
            write(frame, tmp_path / "a", variable_value_labels={"x": labels})
        frame.to_csv(tmp_path / "a.csv", index=False)
        return tmp_path / "a", tmp_path / "a.csv"

    return labelled


@pytest.mark.parametrize(
    ("codes", "labels", "options", "categories", "expected"),
    [
        ([1, 2, 3, NAN], {1: "late", 2: "early", 3: "late"}, {}, ["early", "late"], [1, 0, 1, NAN]),
        ([1, 2, 9], {1: "a", 2: "b", 9: "refused"}, {"missing": 9}, ["a", "b"], [0, 1, NAN]),
        ([1, 2, 3], {1: "2", 2: "4", 3: "6"}, {}, ["2", "4", "6"], [0, 1, 2]),
        ([1, 2, 1], {1: "yes", 2: "no"}, {}, None, [1, 0, 1]),
        ([250, 500, 750], {0: "not recorded"}, {}, None, [250, 500, 750]),
        ([2, 3, 9], {9: "refused"}, {"missing": "refused"}, None, [2, 3, NAN]),
        ([0, 1, 2], {0: "none", 1: "some", 2: "some"}, {"numeric": "x"}, None, [0, 1, 2]),
    ],
)
def test_value_labels_and_bare_codes_read_alike(
    labelled, saved_columns, codes, labels, options, categories, expected
):
    path, bare = labelled(codes, labels)
    dataset = read_dataset(path, test=bare, **options)
    assert dataset.categories.get("x") == categories
    assert_array_equal(dataset.X.ravel(), expected * 2)
    for source in (path, bare):
        assert_array_equal(read_inputs(source, saved_columns(dataset)).X.ravel(), expected)
    fitted = Preprocessor.for_dataset(dataset).fit(dataset.X)
    assert_array_equal(fitted.transform(pd.read_csv(bare)), fitted.transform(np.c_[expected]))


def test_a_scale_with_labelled_ends_is_numbers(labelled, saved_columns):
    path, bare = labelled([1, 2, 3, 4, 5], {1: "little", 5: "complete"})
    with pytest.warns(DataWarning, match="'x' is read as numbers.*'little', 'complete'"):
        assert_array_equal(read_dataset(path).X.ravel(), [1, 2, 3, 4, 5])
    assert_array_equal(read_inputs(path, saved_columns(read_dataset(bare))).X.T, [[1, 2, 3, 4, 5]])
    assert read_dataset(path, target="x", kind="ordinal").y.tolist() == [1, 2, 3, 4, 5]


def test_a_model_that_kept_no_codes_still_reads_the_labels(labelled):
    path, _ = labelled([1, 2, 0], {0: "none", 1: "yes", 2: "no"})
    columns = {"features": ["x"], "targets": ["y"], "categories": {"x": ["no", "none", "yes"]}}
    assert_array_equal(read_inputs(path, columns).X.ravel(), [2, 0, 1])
    with pytest.warns(DataWarning, match="'none' is read as missing"):
        assert_array_equal(read_inputs(path, columns | {"categories": {}}).X.ravel(), [1, 0, NAN])
    path, _ = labelled([1, 9], {1: "a"})
    columns |= {"categories": {"x": ["9", "a"]}, "options": {"missing": ["9"]}}
    assert_array_equal(read_inputs(path, columns).X.ravel(), [1, 0])


@pytest.mark.parametrize("format", ["NETCDF4", "NETCDF3_CLASSIC"])
def test_masked_netcdf_cells_without_a_fill_value(tmp_path, format):
    import netCDF4

    with netCDF4.Dataset(tmp_path / "a.nc", "w", format=format) as file:
        file.createDimension("row", 3)
        for name in ("f8", "f4", "i4", "i2"):
            variable = file.createVariable(name, name, "row")
            if name == "i2":
                variable.scale_factor = 0.5
            variable[:] = np.ma.array([1, 2, 3], mask=[0, 1, 0])
        file.createVariable("y", "i1", "row")[:] = [-127, 0, 5]
    dataset = read_dataset(tmp_path / "a.nc")
    assert_array_equal(dataset.X.T, [[1, NAN, 3]] * 4)
    assert_array_equal(dataset.y, [-127, 0, 5])

"""Files of R, SAS, SPSS and Stata, and the masks of NetCDF."""

import numpy as np
import pandas as pd
import pytest
import rdata
from numpy.testing import assert_array_equal

from ilsvm.datasets import DataError, read_dataset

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


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport_files(tmp_path, version):
    path = tmp_path / "a"
    pytest.importorskip("pyreadstat").write_xport(FRAME, path, file_format_version=version)
    assert_is_frame(read_dataset(path))
    path.write_bytes(path.read_bytes()[:-50])
    with pytest.raises(DataError, match="cut short"):
        read_dataset(path)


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

"""npz and NetCDF files as named arrays."""

import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib import format as npy
from scipy import sparse

from ilsvm._util.hdf5 import check_heaps, disable_locking

from .._errors import DataError, quote
from .._options import Options
from .._table import Table
from ._variables import Variables, variable_tables

_SPARSE_PARTS = ("data", "indices", "indptr", "shape", "format")


def read_npz(local: Path, path: Path, options: Options) -> list[Table]:
    variables, cells = {}, 0
    with zipfile.ZipFile(local) as archive:
        options.check(f"{path}, unpacked", bytes=sum(m.file_size for m in archive.infolist()))
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(member) as file:
                is_first = npy.read_magic(file) == (1, 0)
                read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
                shape, _, dtype = read_header(file)
                if dtype.hasobject:
                    raise DataError(
                        f"{path}: {quote(member[:-4])} holds pickled Python objects, which are "
                        "never loaded. Save it as an array of numbers or of strings."
                    )
                cells += math.prod(shape)
                options.check(path, cells=cells, bytes=math.prod(shape) * dtype.itemsize)
                file.seek(0)
                variables[member[:-4]] = npy.read_array(file, allow_pickle=False)
    if set(_SPARSE_PARTS) <= set(variables):  # as scipy.sparse.save_npz writes it
        data, indices, indptr, size, layout = (variables.pop(part) for part in _SPARSE_PARTS)
        variables.pop("_is_array", None)
        if (layout := layout.astype(str).item()) not in ("csr", "csc"):
            raise DataError(f"{path}: a sparse matrix must be CSR or CSC, not {quote(layout)}.")
        matrix = getattr(sparse, f"{layout}_array")((data, indices, indptr), tuple(size))
        variables["X"] = checked_sparse(matrix, path, options)
    return variable_tables(variables, path, options)


def checked_sparse(matrix: Any, path: Path, options: Options) -> Any:
    """A sparse matrix from a file, with its indices checked before any compiled code uses them."""
    options.check(path, rows=max(matrix.shape))
    if (np.diff(matrix.indptr) < 0).any():
        raise DataError(f"{path}: a sparse matrix is damaged.")
    matrix.check_format(full_check=True)
    return matrix


def read_netcdf(local: Path, path: Path, options: Options) -> list[Table]:
    disable_locking()
    check_heaps(local)
    import xarray as xr

    with open(local, "rb") as raw:
        is_classic = raw.read(3) == b"CDF"
    # The C library crashes on some damaged classic files, and pads truncated ones with zeros.
    engine = "scipy" if is_classic else "netcdf4"
    variables: Variables = {}
    with xr.open_dataset(
        local.resolve(), engine=engine, decode_cf=False, create_default_indexes=False
    ) as stored:
        file = xr.decode_cf(stored, decode_times=False)
        if "ilsvm_format" in file.attrs:
            raise DataError(f"{path} is a saved model, not a dataset.")
        options.check(path, cells=sum(v.size for v in file.variables.values()))
        # A coordinate of words names a matrix's columns, unless vectors show that it names rows.
        arrays = {name: v for name, v in file.variables.items() if name not in file.dims}
        of_rows = {v.dims[0] for v in arrays.values() if v.ndim == 1}
        words = {name for name, v in file.variables.items() if v.dtype.kind in "OUS"} - of_rows
        for name, variable in arrays.items():
            variables[str(name)] = _without_unwritten(variable.values, stored.variables[name])
            if variable.ndim == 2 and (named := [d for d in variable.dims if d in words]):
                variables[f"{name}_names"] = file[named[-1]].values.astype(str)
    return variable_tables(variables, path, options)


def _without_unwritten(values: np.ndarray, stored: Any) -> np.ndarray:
    """Without a _FillValue, a masked cell holds its type's default one, which xarray keeps."""
    from netCDF4 import default_fillvals

    # As in the netCDF library, every value of a single byte counts as data.
    if "_FillValue" in stored.attrs or values.dtype.kind not in "iuf" or stored.dtype.itemsize == 1:
        return values
    masked = stored.values == np.array(default_fillvals[stored.dtype.str[1:]], stored.dtype)
    return np.where(masked, np.nan, values) if masked.any() else values

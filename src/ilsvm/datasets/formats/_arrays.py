"""npz and NetCDF files as named arrays."""

import math
import zipfile
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from ilsvm._util.hdf5 import check_heaps, disable_locking

from .._errors import DataError, quote
from .._table import Options, Table
from ._variables import Variables, variable_tables

_SPARSE_PARTS = ("data", "indices", "indptr", "shape", "format")


def read_npz(local: Path, path: Path, options: Options) -> list[Table]:
    variables, cells = {}, 0
    with zipfile.ZipFile(local) as archive:
        options.check(f"{path}, unpacked", bytes=sum(m.file_size for m in archive.infolist()))
        for member in (name for name in archive.namelist() if name.endswith(".npy")):
            with archive.open(member) as file:
                if np.lib.format.read_magic(file) == (1, 0):
                    shape, _, dtype = np.lib.format.read_array_header_1_0(file)
                else:
                    shape, _, dtype = np.lib.format.read_array_header_2_0(file)
                if dtype.hasobject:
                    raise DataError(
                        f"{path}: {quote(member[:-4])} holds pickled Python objects, which are "
                        "never loaded. Save it as an array of numbers or of strings."
                    )
                cells += math.prod(shape)
                options.check(path, cells=cells, bytes=math.prod(shape) * dtype.itemsize)
                file.seek(0)
                variables[member[:-4]] = np.lib.format.read_array(file, allow_pickle=False)
    if set(_SPARSE_PARTS) <= set(variables):  # as scipy.sparse.save_npz writes it
        data, indices, indptr, size, layout = (variables.pop(part) for part in _SPARSE_PARTS)
        variables.pop("_is_array", None)
        layout = layout.astype(str).item()
        variables["X"] = checked_sparse(layout, data, indices, indptr, size, path, options)
    return variable_tables(variables, path, options)


def checked_sparse(
    layout: str, data: Any, indices: Any, indptr: Any, shape: Any, path: Path, options: Options
) -> Any:
    """A sparse matrix from a file, with its indices checked before any compiled code uses them."""
    rows, columns = map(int, shape)
    options.check(path, rows=max(rows, columns))
    if layout not in ("csr", "csc"):
        raise DataError(f"{path}: sparse matrices must be in CSR or CSC form, not {quote(layout)}.")
    build = sparse.csr_array if layout == "csr" else sparse.csc_array
    matrix = build((data, indices, indptr), shape=(rows, columns))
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
        local.resolve(), engine=engine, decode_times=False, create_default_indexes=False
    ) as file:
        if "ilsvm_format" in file.attrs:
            raise DataError(f"{path} is a saved model, not a dataset.")
        options.check(path, cells=sum(v.size for v in file.variables.values()))
        for name, variable in file.variables.items():
            if name in file.dims:
                continue
            variables[str(name)] = variable.values
            # A matrix's columns are named by a coordinate of words.
            for dimension in variable.dims[::-1] if variable.ndim == 2 else ():
                if dimension in file.variables and file[dimension].dtype.kind in "OUS":
                    vectors = (v for key, v in file.variables.items() if key != dimension)
                    if not any(v.dims == (dimension,) for v in vectors):
                        variables[f"{name}_names"] = file[dimension].values.astype(str)
                        break
    return variable_tables(variables, path, options)

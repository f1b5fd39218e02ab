"""MATLAB files as named arrays: versions 4 to 7 through scipy, and 7.3 through h5py."""

import math
import struct
import warnings
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import loadmat, whosmat

from ilsvm._util.hdf5 import check_heaps

from .._errors import DataError
from .._options import Options
from .._table import Table
from ._arrays import checked_sparse
from ._variables import Variables, variable_tables

_MATRIX, _COMPRESSED = 14, 15
_DATA_TYPES = {1, 2, 3, 4, 5, 6, 7, 9, 12, 13, 16, 17, 18}
_CHAR_CLASS, _SPARSE_CLASS, _NUMERIC_CLASSES = 4, 5, range(6, 16)
_COMPLEX_FLAG = 0x800


def read_matlab(local: Path, path: Path, options: Options) -> list[Table]:
    with open(local, "rb") as file:
        head = file.read(128)
    if head.startswith((b"MATLAB 7.3", b"\x89HDF")):
        return variable_tables(_read_hdf5(local, path, options), path, options)
    if 0 in head[:4]:  # version 4 has no text header
        options.check(path, cells=sum(math.prod(v[1]) for v in whosmat(local)))
    else:
        order = "<" if head[126:] == b"IM" else ">"
        _check_elements(memoryview(local.read_bytes())[128:], order, path, options, top=True)
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # scipy only warns of a variable that it cannot read
        loaded = loadmat(local, appendmat=False, spmatrix=False)
    variables = {n: _convert(v, path, options) for n, v in loaded.items() if n[:2] != "__"}
    return variable_tables(variables, path, options)


def _convert(value: Any, path: Path, options: Options) -> Any:
    if sparse.issparse(value):
        return checked_sparse(value.tocsc(), path, options)
    if value.dtype.names and value.size == 1:  # a struct
        return {name: _convert(value.flat[0][name], path, options) for name in value.dtype.names}
    if value.dtype.kind == "O":
        return _cells([_convert(cell, path, options) for cell in value.ravel(order="F")])
    return value


def _cells(cells: list[Any]) -> Any:
    """A cell array of strings becomes a vector of them."""
    if cells and all(isinstance(c, np.ndarray) and c.dtype.kind == "U" for c in cells):
        return np.array(["".join(cell.ravel().tolist()) for cell in cells])
    return cells


def _check_elements(
    data: memoryview, order: str, path: Path, options: Options, top: bool = False
) -> list[tuple[int, memoryview]]:
    """Check the types and sizes in a version 5 file. scipy trusts them, and can crash."""
    damaged = DataError(f"{path} is damaged or cut short: its MATLAB structure is not valid.")
    elements = []
    position = unpacked = 0
    while position + 8 <= len(data):
        kind, size = struct.unpack_from(order + "II", data, position)
        start = position + 8
        if kind >> 16:  # a small element shares its eight bytes with its tag
            kind, size, start = kind & 0xFFFF, kind >> 16, position + 4
            if size > 4:
                raise damaged
        body = data[start : start + size]
        if len(body) < size:
            raise damaged
        position = start + size + (0 if kind == _COMPRESSED else -(start + size - position) % 8)
        if kind == _COMPRESSED and top:
            (_, inner) = struct.unpack(order + "II", zlib.decompressobj().decompress(body, 8))
            unpacked += inner
            options.check(path, bytes=unpacked)
            inflated = zlib.decompressobj().decompress(body, inner + 8)
            _check_elements(memoryview(inflated), order, path, options)
        elif kind == _MATRIX and size:
            parts = _check_elements(body, order, path, options)
            if len(parts) < 3 or len(parts[0][1]) != 8:
                raise damaged
            (flags,) = struct.unpack_from(order + "I", parts[0][1])
            array_class, n_arrays = flags & 0xFF, 1 + bool(flags & _COMPLEX_FLAG)
            if array_class in (_CHAR_CLASS, _SPARSE_CLASS, *_NUMERIC_CLASSES):
                n_parts = 3 + n_arrays + 2 * (array_class == _SPARSE_CLASS)
                if len(parts) != n_parts or any(part[0] == _MATRIX for part in parts):
                    raise damaged
            if parts[1][0] == 5 and array_class != _SPARSE_CLASS:
                shape = np.frombuffer(parts[1][1], order + "i4").tolist()
                options.check(path, cells=math.prod(shape))
                if array_class == 1 and math.prod(shape) != len(parts) - 3:
                    raise damaged
        elif kind not in _DATA_TYPES and kind != _MATRIX:
            raise damaged
        elements.append((kind, body))
    return elements


def _read_hdf5(local: Path, path: Path, options: Options) -> Variables:
    import h5py

    cells = 0

    def load(node: Any) -> np.ndarray:
        nonlocal cells
        cells += node.size
        options.check(path, cells=cells)
        return np.asarray(node[()])

    def convert(node: Any) -> Any:
        if "MATLAB_sparse" in node.attrs:
            parts: list[Any] = [load(node[k]) if k in node else [] for k in ("data", "ir", "jc")]
            data, rows, starts = parts
            shape = int(node.attrs["MATLAB_sparse"]), len(starts) - 1
            return checked_sparse(sparse.csc_array((data, rows, starts), shape), path, options)
        if isinstance(node, h5py.Group):
            return {name: convert(node[name]) for name in node if not name.startswith("#")}
        is_text = node.attrs.get("MATLAB_class") in (b"char", "char")
        if node.attrs.get("MATLAB_empty"):
            return np.zeros(0, dtype=str if is_text else float)
        values = load(node)
        if h5py.check_ref_dtype(node.dtype):
            return _cells([convert(file[reference]) for reference in values.ravel()])
        # MATLAB stores columns first, so HDF5 sees the transpose.
        if is_text:
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values.T])
        return values.T

    check_heaps(local)
    with h5py.File(local, "r", locking=False) as file:
        return convert(file)

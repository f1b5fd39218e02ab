"""Single-precision LAPACK and BLAS that let other threads run: scipy's own wrappers hold the GIL.

Matrices are C-ordered, and a symmetric one is read from its upper triangle. LAPACK sees the
transpose, so its lower factor is our R, with A = RᵀR.

Integers are passed in 64 bits. A build of scipy that takes 32 reads their low half, which comes
first on every supported processor.
"""

import ctypes
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from numba.extending import get_cython_function_address

from ilsvm._util.arrays import Array

_LEAF = 64  # OpenBLAS inverts triangles far more slowly than it multiplies them


@cache
def _routine(library: str, name: str, count: int) -> Callable:
    address = get_cython_function_address(f"scipy.linalg.cython_{library}", name)
    return ctypes.CFUNCTYPE(None, *[ctypes.c_void_p] * count)(address)


def _call(library: str, name: str, *arguments: Any) -> int:
    """A matrix stands for its address and its leading dimension. Returns LAPACK's `info`."""
    info, passed = ctypes.c_int64(), list[Any]()
    for value in arguments:
        if isinstance(value, np.ndarray):
            leading = max(value.strides[0] // 4, value.shape[1], 1)
            passed += [value.ctypes.data, ctypes.byref(ctypes.c_int64(leading))]
        elif isinstance(value, bytes):
            passed.append(value)
        else:
            kind = ctypes.c_float if isinstance(value, float) else ctypes.c_int64
            passed.append(ctypes.byref(kind(value)))
    passed += [ctypes.byref(info)] * (library == "lapack")
    _routine(library, name, len(passed))(*passed)
    return info.value


def factorise(A: Array) -> bool:
    """Overwrite A with R. False if A is not positive definite."""
    return _call("lapack", "spotrf", b"L", len(A), A) == 0 and bool(np.isfinite(A[-1, -1]))


def solve(R: Array, Y: Array) -> Array:
    """A⁻¹Y."""
    columns = np.array(Y.T, dtype=np.float32, order="C")
    _call("lapack", "spotrs", b"L", len(R), len(columns), R, columns)
    return columns.T


def invert(R: Array) -> Array:
    """Overwrite the triangle R with its inverse."""
    if (count := len(R)) <= _LEAF:
        _call("lapack", "strtri", b"L", b"N", count, R)
        return R
    half = count // 2
    first, last, corner = invert(R[:half, :half]), invert(R[half:, half:]), R[:half, half:]
    _call("blas", "strmm", b"R", b"L", b"N", b"N", count - half, half, -1.0, first, corner)
    times_triangle(corner, last)
    return R


def times_triangle(P: Array, R: Array) -> Array:
    """Overwrite P with PR."""
    _call("blas", "strmm", b"L", b"L", b"N", b"N", len(R), len(P), 1.0, R, P)
    return P

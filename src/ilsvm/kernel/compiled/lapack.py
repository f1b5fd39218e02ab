"""Single-precision LAPACK and BLAS in compiled code, which lets other threads run.

Matrices are C-ordered, and a symmetric one is held in its upper triangle. LAPACK sees the
transpose, so its lower factor is our R, with A = RᵀR.

Integers and letters are passed in 64 bits. A routine that takes fewer reads their low part, which
comes first on every supported processor.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.extending import get_cython_function_address, intrinsic

from ilsvm._util.arrays import Array
from ilsvm._util.compiled import compiled

_LOWER, _LEFT, _RIGHT, _PLAIN, _TRANSPOSED = b"LLRNT"
_LEAF = 16  # OpenBLAS inverts triangles far more slowly than it multiplies them


def _leading_dimension(A: Array) -> int:
    return max(A.strides[0] // 4, A.shape[1], 1)


def _routine(library: str, name: str) -> Callable:
    """It takes a tuple, in which a matrix stands for its address and its leading dimension.

    The arguments are in the order of LAPACK's manual, and a column's leading dimension serves as a
    vector's stride. It returns `info`. The code is linked by name, so numba can cache its callers.
    """
    symbol = f"ilsvm_{name}"
    binding.add_symbol(symbol, get_cython_function_address(f"scipy.linalg.cython_{library}", name))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointers = []
        arguments = cgutils.unpack_tuple(builder, values[0])
        for kind, value in zip(signature.args[0], arguments, strict=True):
            if isinstance(kind, types.Array):
                if kind.dtype != types.float32 or kind.layout == "F":
                    raise TypeError(f"{name} needs C-ordered single precision, not {kind}.")
                pointers.append(context.make_array(kind)(context, builder, value).data)
                value = context.compile_internal(
                    builder, _leading_dimension, types.int64(kind), [value]
                )
            elif isinstance(kind, types.Float):
                value = context.cast(builder, value, kind, types.float32)
            pointers.append(cgutils.alloca_once_value(builder, value))
        info = cgutils.alloca_once_value(builder, ir.IntType(64)(0))
        pointers += [info] * (library == "lapack")
        takes = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t] * len(pointers))
        function = cgutils.get_or_insert_function(builder.module, takes, symbol)
        builder.call(function, [builder.bitcast(one, cgutils.voidptr_t) for one in pointers])
        return builder.load(info)

    return intrinsic(lambda _, arguments: (types.int64(arguments), generate))


_potrf, _potrs, _trtri, _lauum = (
    _routine("lapack", name) for name in ("spotrf", "spotrs", "strtri", "slauum")
)
_trmm, _trsv, _syrk, _syr2k = (
    _routine("blas", name) for name in ("strmm", "strsv", "ssyrk", "ssyr2k")
)


@compiled
def factorise(A: Array) -> bool:
    """Overwrite A with R. False if A is not positive definite."""
    return _potrf((_LOWER, len(A), A)) == 0 and np.isfinite(A[-1, -1])


def solve(R: Array, Y: Array) -> Array:
    """A⁻¹Y."""
    columns = np.array(Y.T, dtype=np.float32, order="C")
    _solve_in_place(R, columns)
    return columns.T


@compiled
def _solve_in_place(R: Array, columns: Array) -> None:
    if len(columns) > 2:
        _potrs((_LOWER, len(R), len(columns), R, columns))
        return
    # potrs first copies R, which takes longer than one or two columns do.
    for column in columns.reshape(len(columns), len(R), 1):
        _trsv((_LOWER, _PLAIN, _PLAIN, len(R), R, column))
        _trsv((_LOWER, _TRANSPOSED, _PLAIN, len(R), R, column))


@compiled
def invert_triangle(R: Array) -> Array:
    """Overwrite the triangle R with its inverse, from small blocks on the diagonal up to the whole.

    The corner of the inverse of [[A, B], [0, C]] is −A⁻¹BC⁻¹.
    """
    for start in range(0, len(R), _LEAF):
        leaf = R[start : start + _LEAF, start : start + _LEAF]
        _trtri((_LOWER, _PLAIN, len(leaf), leaf))
    size = _LEAF
    while size < len(R):
        for middle in range(size, len(R), 2 * size):
            first, last = slice(middle - size, middle), slice(middle, middle + size)
            A, B, C = R[first, first], R[first, last], R[last, last]
            _trmm((_RIGHT, _LOWER, _PLAIN, _PLAIN, len(C), size, -1.0, A, B))
            _trmm((_LEFT, _LOWER, _PLAIN, _PLAIN, len(C), size, 1.0, C, B))
        size *= 2
    return R


@compiled
def inverse(R: Array) -> Array:
    """Overwrite R with A⁻¹, in both triangles."""
    _lauum((_LOWER, len(R), invert_triangle(R)))
    for start in range(0, len(R), 8):  # in strips, since a whole column would flush the cache
        for j in range(np.uint64(start), np.uint64(len(R))):
            for i in range(np.uint64(start), np.uint64(min(j, start + 8))):
                R[j, i] = R[i, j]
    return R


@compiled
def times_triangle(P: Array, R: Array) -> Array:
    """Overwrite P with PR."""
    _trmm((_LEFT, _LOWER, _PLAIN, _PLAIN, len(R), len(P), 1.0, R, P))
    return P


@compiled
def symmetric_sum(P: Array, scale: float, d: Array, U: Array, V: Array, width: int) -> Array:
    """The upper triangle of  scale · P + P diag(d) P + UᵀV + VᵀU,  padded with zeros to `width`.

    P is symmetric. An empty d stands for zeros.
    """
    count = len(P)
    G = np.zeros((count, width), np.float32)
    for i in range(count):
        for j in range(np.uint64(i), np.uint64(count)):
            G[i, j] = P[i, j]
    _syr2k((_LOWER, _PLAIN, count, len(U), 1.0, U, V, scale, G))
    # As a difference of two squares, the product takes half the work.
    Q = np.empty((len(d), count), np.float32)
    for sign in (1.0, -1.0):
        used = 0
        for i in range(len(d)):
            if sign * d[i] > 0:
                root = np.float32(np.sqrt(sign * d[i]))
                for j in range(count):
                    Q[used, j] = root * P[i, j]
                used += 1
        _syrk((_LOWER, _PLAIN, count, used, sign, Q, 1.0, G))
    return G

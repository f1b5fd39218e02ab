"""numba's compiler, with this project's settings."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache
from numba.core.registry import cpu_target

from .digests import digest


class _FilesForThisCPU(CompileResultCacheImpl):
    """The cache takes no lock, so unlike nodes that shared files could run each other's code."""

    def get_filename_base(self, fullname: str, abiflags: str) -> str:
        processor = digest(repr(cpu_target.target_context.codegen().magic_tuple()))
        return f"{super().get_filename_base(fullname, abiflags)}.{processor[:8]}"


class _Cache(FunctionCache):
    _impl_class = _FilesForThisCPU

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # a full disk costs only the time to compile again
            super().save_overload(sig, data)


def compiled(function: Callable) -> Callable:
    """Sums may be reordered, which vectorises them. NaN and infinity keep their meaning."""
    fast: Any = numba.njit(
        function, fastmath={"reassoc", "contract"}, nogil=True, error_model="numpy"
    )
    with suppress(RuntimeError):  # no writable folder for the cache
        fast._cache = _Cache(function)
    return fast

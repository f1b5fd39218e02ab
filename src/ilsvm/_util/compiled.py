"""numba's compiler, with this project's settings."""

from collections.abc import Callable
from functools import partial

import numba


def compiled(function: Callable) -> Callable:
    """Sums may be reordered, which vectorises them. NaN and infinity keep their meaning."""
    njit = partial(numba.njit, fastmath={"reassoc", "contract"}, nogil=True, error_model="numpy")
    try:
        return njit(function, cache=True)
    except RuntimeError:  # no writable folder for the cache
        return njit(function)

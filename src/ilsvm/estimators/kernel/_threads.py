"""A `map` over threads whose results do not depend on their number."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager

import numba
from joblib import effective_n_jobs

from ilsvm.kernel.problem import Map

from .._base import one_blas_thread


@contextmanager
def threads(n_jobs: int | None) -> Iterator[Map]:
    if numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        raise RuntimeError("The kernel model runs compiled code only. Unset NUMBA_DISABLE_JIT.")
    count = effective_n_jobs(n_jobs)
    pool = ThreadPoolExecutor(count)

    def map_(work: Callable, items: Iterable) -> Iterator:
        """Only a few jobs wait at a time, so results stream, and Ctrl-C has few to wait for."""
        waiting: deque[Future] = deque()
        for item in items:
            waiting.append(pool.submit(work, item))
            if len(waiting) > 2 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    try:
        with one_blas_thread():
            yield map_ if count > 1 else map
    finally:
        pool.shutdown(wait=False, cancel_futures=True)

"""What the linear and the kernel estimators have in common."""

from functools import cache
from typing import Any

from threadpoolctl import ThreadpoolController

from ilsvm._util.files import PathLike


class TruncationWarning(UserWarning):
    """The fit needed all the features that `truncation` allows, so that limit shaped it."""


class Saveable:
    """A model file keeps the parameters, and the attributes that each class lists in `_stored`."""

    def save(self, path: PathLike, *, keep_rows: bool = False) -> None:
        """Write the fitted model to a file that `ilsvm.load_model` reads; see `save_model`."""
        from ilsvm.storage import save_model  # late, because storage sits above the estimators

        save_model(self, path, keep_rows=keep_rows)


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def one_blas_thread() -> Any:
    """Results then do not depend on the core count, and the many small products run faster."""
    return _thread_pools().limit(limits=1, user_api="blas")

"""A child process in which methods run, so that one that crashes marks its own cell only."""

import errno
import faulthandler
import multiprocessing
import os
import signal
import threading
import traceback
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from typing import Any, Self

from ilsvm._util.files import Json

_MAX_WARNINGS = 10
_MAX_TEXT = 500
# What the machine does to a job, as opposed to what a method does to itself.
_MACHINE_ERRORS = {
    *(errno.ENOSPC, errno.EDQUOT, errno.EROFS, errno.EIO, errno.ESTALE),
    *(errno.ENOMEM, errno.ENFILE),
}
_MACHINE_SIGNALS = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGXCPU)


class Worker:
    """Calls `work` in a process that starts on first use, and again after a crash."""

    def __init__(self, work: Callable[..., Json], time_limit: float | None) -> None:
        self.work, self.time_limit = work, time_limit
        self.process: Any = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def attempt(self, *arguments: Any) -> Json:
        """The record of `work(*arguments, around_fit)`, marked as failed if the method fails.

        Faults of the machine raise instead: they fail the job, which is then run again.
        """
        if self.process is None:
            import_module("sklearn.pipeline")  # once, however many children it takes
            context = multiprocessing.get_context("fork")
            self.pipe, theirs = context.Pipe()
            self.process = context.Process(target=self._serve, args=(theirs,))
            self.process.start()
            theirs.close()
        self.pipe.send(arguments)
        # The method's own children may hold the pipe open after its death.
        while not self.pipe.poll(1) and self.process.is_alive():
            pass
        with suppress(EOFError, ConnectionError):
            if self.pipe.poll():
                record = self.pipe.recv()
                if record["status"] == "fault":
                    raise ChildProcessError(record["message"])
                return record
        return {"status": "failed", "message": self._cause_of_death(), "warnings": []}

    def _cause_of_death(self) -> str:
        code = self._stop()
        if -code in _MACHINE_SIGNALS:
            name = signal.Signals(-code).name
            raise ChildProcessError(f"The fit was ended by {name}, perhaps for lack of memory.")
        if -code == signal.SIGALRM and self.time_limit:
            return f"A fit ran past the method's time_limit of {self.time_limit:g} s."
        if code < 0:
            return f"The method crashed: {signal.strsignal(-code)}."
        return f"The method ended its process with status {code}."

    def _stop(self) -> int:
        process, self.process = self.process, None
        if process is None:
            return 0
        self.pipe.close()
        process.join(5)
        process.kill()
        process.join()
        return process.exitcode

    def _serve(self, pipe: Connection) -> None:
        self.pipe.close()
        faulthandler.enable(2)
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        threading.Thread(target=_end_with_parent, daemon=True).start()
        with suppress(EOFError):
            while True:
                pipe.send(_attempt(self.work, *pipe.recv(), self._limited))
        for child in multiprocessing.active_children():
            child.terminate()

    @contextmanager
    def _limited(self) -> Iterator[None]:
        # An unhandled alarm ends the process even within compiled code.
        signal.setitimer(signal.ITIMER_REAL, self.time_limit or 0)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _attempt(work: Callable[..., Json], *arguments: Any) -> Json:
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        warnings.simplefilter("ignore", ResourceWarning)
        try:
            record = {"status": "ok", "message": "", **work(*arguments)}
        except BaseException as error:
            traceback.print_exc()
            record = {"status": "fault" if is_fault(error) else "failed", "message": brief(error)}
    return {**record, "warnings": distinct(caught)}


def brief(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}"[:_MAX_TEXT]


def distinct(caught: list[warnings.WarningMessage]) -> list[str]:
    texts = (" ".join(f"{w.category.__name__}: {w.message}".split())[:_MAX_TEXT] for w in caught)
    return list(dict.fromkeys(texts))[:_MAX_WARNINGS]


def is_fault(error: BaseException | None) -> bool:
    while error is not None:
        # joblib reports a killed worker, and netCDF a failed write, as a RuntimeError.
        killed = type(error).__name__ == "TerminatedWorkerError" and "SIGKILL" in str(error)
        if killed or "NetCDF: HDF" in str(error) or isinstance(error, MemoryError):
            return True
        if isinstance(error, OSError) and error.errno in _MACHINE_ERRORS:
            return True
        error = error.__cause__
    return False

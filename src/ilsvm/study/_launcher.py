"""A process that imports the libraries once, and forks each job of a local run from itself.

Importing them takes longer than most jobs do. The launcher also ends the jobs if Snakemake is
killed, which it learns from the closing of its standard input.
"""

import atexit
import gc
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module, invalidate_caches
from multiprocessing import get_context, reduction
from multiprocessing.connection import Client, Connection, wait

LAUNCHER = "ILSVM_LAUNCHER"
"""The environment variable that gives jobs the launcher's address."""

# ilsvm's models are not here: each job checks their files against its plan before it imports them.
_LIBRARIES = (
    "pandas",
    "sklearn.pipeline",
    "sklearn.linear_model",
    "sklearn.svm",
    "numba",
    "xarray",
)
_FORK = get_context("fork")


def start_launcher() -> None:
    """Jobs that this process starts from now on go through a launcher, which ends with it."""
    address = os.path.join(tempfile.mkdtemp(prefix="ilsvm-"), "jobs")
    # Listening here lets jobs queue while the launcher is still importing.
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(address)
        listener.listen(socket.SOMAXCONN)
        command = [sys.executable, "-m", "ilsvm._job", "launcher", str(listener.fileno())]
        process = subprocess.Popen(command, stdin=subprocess.PIPE, pass_fds=[listener.fileno()])
    atexit.register(process.communicate)
    os.environ[LAUNCHER] = address


def launch(*arguments: str) -> int:
    """Run a job with this process's environment and output, and return its exit status."""
    with Client(os.environ[LAUNCHER]) as launcher:
        launcher.send((arguments, dict(os.environ)))
        for stream in (sys.stdout, sys.stderr):
            reduction.send_handle(launcher, stream.fileno(), None)
        status = launcher.recv()
    if status < 0:
        print(f"The job was ended by {signal.Signals(-status).name}.", file=sys.stderr)
    return status if status >= 0 else 128 - status


def serve(descriptor: int, job: Callable[..., None]) -> None:
    listener, lifeline = socket.socket(fileno=descriptor), os.dup(sys.stdin.fileno())
    # On Ctrl-C, Snakemake and the waiting commands end, and that ends everything here.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    try:
        for library in _LIBRARIES:
            import_module(library)
        gc.freeze()  # or each job would copy the libraries' memory by collecting it
        while lifeline not in wait([listener, lifeline]):
            with Connection(listener.accept()[0].detach()) as caller:
                _FORK.Process(target=_supervise, args=(caller, lifeline, job)).start()
    finally:
        shutil.rmtree(os.path.dirname(listener.getsockname()))


def _supervise(caller: Connection, lifeline: int, job: Callable[..., None]) -> None:
    """Run the job until it ends, or until its caller or Snakemake does."""
    arguments, environment = caller.recv()
    for stream in (sys.stdout, sys.stderr):
        os.dup2(reduction.recv_handle(caller), stream.fileno())
    os.environ.update(environment)
    invalidate_caches()
    process = _FORK.Process(target=job, args=arguments)
    process.start()
    # A method's own children may hold the sentinel open after the job has ended.
    while process.is_alive():
        if {caller, lifeline} & {*wait([caller, lifeline, process.sentinel], timeout=1)}:
            process.kill()
    with suppress(ConnectionError):
        caller.send(process.exitcode)

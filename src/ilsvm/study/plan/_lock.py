"""One run at a time in a folder, by a lock that dies with its process.

Snakemake's own lock outlives a kill, and then refuses every run until it is removed by hand.
"""

import fcntl
import os
from pathlib import Path

from ilsvm._util.files import remove

from .._errors import StudyError


def take_lock(results: Path = Path("results")) -> None:
    """Hold the lock until this process ends, and sweep up after a run that was killed."""
    results.mkdir(exist_ok=True)
    descriptor = os.open(results / ".lock", os.O_RDWR | os.O_CREAT, 0o666)
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        raise StudyError(
            "Another run is working in this folder. Wait for it, or stop it."
        ) from None
    except OSError:
        return  # some network file systems have no locks; every write is atomic all the same
    for partial in results.glob("*/.partial-*"):
        remove(partial)

"""Writing into a folder where users may keep files of their own."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from .files import read_json, write_json


@contextmanager
def refreshed(folder: Path, writer: str) -> Iterator[Path]:
    """Yield an empty folder, whose files move into `folder` on success.

    They replace those that the same `writer` left there before. No other file is removed.
    """
    listing = folder / f".written-by-{writer}"
    folder.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder) as name:
        yield (scratch := Path(name))
        new = {file.relative_to(scratch).as_posix() for file in files_in(scratch)}
        old = set(read_json(listing)) if listing.exists() else set()
        write_json(listing, sorted(old | new))  # in case the run is killed in what follows
        for stale in map(Path, old - new):
            (folder / stale).unlink(missing_ok=True)
            with suppress(OSError):  # it stops at the first folder that is not empty
                os.removedirs(folder / stale.parent)
        for file in new:
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            os.replace(scratch / file, folder / file)
        write_json(listing, sorted(new))


def files_in(folder: Path) -> list[Path]:
    return [path for path in folder.rglob("*") if path.is_file()]

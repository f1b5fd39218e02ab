"""Atomic writes."""

import json
import os
import shutil
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Json = dict[str, Any]
PathLike = str | os.PathLike[str]


@contextmanager
def atomic(target: PathLike, private: bool = False) -> Iterator[Path]:
    """Yield a path beside `target`; the file or folder made there replaces it on success.

    A file keeps the mode of the one that it replaces. Only its owner can read a `private` one.
    """
    target = Path(target)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Libraries choose a format by the suffix. The whole name could pass the file system's limit.
    partial = target.with_name(f".partial-{uuid.uuid4().hex[:8]}-{target.name[-50:]}")
    mode = 0o600 if private else target.stat().st_mode & 0o777 if target.is_file() else None
    try:
        if mode is not None:
            partial.touch(0o600)
        yield partial
        if partial.is_file():
            # A network file system may report a full disk only now.
            with open(partial, "r+b") as file:
                os.fsync(file.fileno())
            if mode is not None:
                partial.chmod(mode)
        elif partial.is_dir():
            remove(target)
        os.replace(partial, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(partial)):
            error.filename = str(target)
        raise
    finally:
        remove(partial)


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def write_text(target: PathLike, text: str) -> None:
    with atomic(target) as partial:
        partial.write_text(text, encoding="utf-8")


def write_json(target: PathLike, value: Any) -> None:
    write_text(target, json.dumps(value))


def read_json(path: PathLike) -> Any:
    return json.loads(Path(path).read_text(encoding="utf-8"))


def clear_stamps(stamp: PathLike) -> None:
    """Remove the stamps that other configs left, since their files are about to be replaced."""
    stamp = Path(stamp)
    stamp.parent.mkdir(parents=True, exist_ok=True)
    for other in stamp.parent.glob(stamp.name.partition("-")[0] + "-*"):
        other.unlink()

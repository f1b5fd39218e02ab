"""Each finished job lists the files that it rests on, so that a damaged one is noticed."""

import os
import zipfile
from collections.abc import Iterable
from pathlib import Path

from ilsvm._util.digests import sha256
from ilsvm._util.files import Json, read_json, write_json


def receipt_of(output: str) -> str:
    return f"{output}.receipt"


def write_receipt(output: str, files: Iterable[str]) -> None:
    listed = {path: {"stat": _stat(path), "sha256": sha256(path)} for path in dict.fromkeys(files)}
    write_json(receipt_of(output), listed)


def read_receipt(output: str) -> Json | None:
    try:
        listed = read_json(receipt_of(output))
    except (FileNotFoundError, ValueError):
        return None
    return listed if isinstance(listed, dict) else None


def damaged_files(output: str) -> list[str]:
    """Those of a finished job's files that are missing or are not what it wrote."""
    listed = read_receipt(output)
    if listed is None:
        return [receipt_of(output)]
    return [path for path, known in listed.items() if not _is_sound(path, known)]


def _stat(path: str) -> list[int]:
    stat = os.stat(path)
    return [stat.st_size, stat.st_mtime_ns]


def _is_sound(path: str, known: Json) -> bool:
    try:
        if _stat(path) == known["stat"] or sha256(path) == known["sha256"]:
            return True
        # Two jobs may make one fit or tuning at once. Its timings then differ, but it has CRCs.
        if Path(path).match("fits/*.npz") or Path(path).match("tunings/*.npz"):
            with zipfile.ZipFile(path) as archive:
                return archive.testzip() is None
    except (FileNotFoundError, zipfile.BadZipFile, EOFError):
        pass
    return False

"""Digests of values and of files."""

import hashlib
import json
from typing import Any

from .files import PathLike


def digest(*values: Any) -> str:
    """A short name for JSON values, whatever the order of their keys."""
    plain = json.loads(json.dumps(values))  # keys become text, so that they can be sorted
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]


def sha256(path: PathLike) -> str:
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()

"""What to ask of a scheduler, estimated from the size of the data before they are read."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace

from ilsvm._util.files import Json

_BASE_MB = 1000
_BASE_MINUTES = 5
# Time limits are this many times the estimate, since running out costs a second wait in the queue.
_TIME_MARGIN = 3
_SMALL_JOB_SECONDS = 300


@dataclass(frozen=True)
class Resources:
    threads: int = 1
    mem_mb: int = 2 * _BASE_MB
    runtime: int = _BASE_MINUTES
    # The expected time, as opposed to the limit.
    seconds: float = 5.0
    is_small: bool = True


@dataclass(frozen=True)
class Size:
    """Rows times features, and rows times targets, tasks or classes."""

    inputs: float
    outputs: float

    @classmethod
    def of(cls, entry: Json, files: Iterable[str]) -> "Size":
        size = entry.get("size", {})
        if "rows" in size and "features" in size:
            return cls(size["rows"] * size["features"], size["rows"] * size.get("outputs", 10))
        # Text takes about five bytes a number, and compresses about fourfold.
        numbers = sum(
            os.path.getsize(file) * (0.8 if file.endswith((".gz", ".xlsx")) else 0.2)
            for file in files
            if os.path.isfile(file)
        )
        return cls(numbers, numbers / 10)

    def resources(self, fits: int, copies: int, declared: Json | None = None) -> Resources:
        """For a job that makes `fits` fits and holds `copies` copies of the inputs."""
        seconds = 5 + fits * (0.2 + (self.inputs + self.outputs) / 5e5)
        estimate = Resources(
            mem_mb=_BASE_MB + math.ceil(8e-6 * (copies * self.inputs + 10 * self.outputs)),
            runtime=_BASE_MINUTES + math.ceil(_TIME_MARGIN * seconds / 60),
            seconds=seconds,
            is_small=seconds < _SMALL_JOB_SECONDS and not declared,
        )
        return replace(estimate, **(declared or {}))

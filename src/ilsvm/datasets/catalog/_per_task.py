"""One file per task, joined into one dataset."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from .._dataset import Dataset, Split
from .._errors import DataError
from .._read import read_dataset


def read_task_files(train: Mapping[str, Path], test: Mapping[str, Path], **options: Any) -> Dataset:
    """Read each task's file with the same `options`. Test rows follow all training rows."""
    files = [*train.items(), *test.items()]
    parts = [read_dataset(path, **options) for _, path in files]
    first = parts[0]
    for (_, path), part in zip(files, parts, strict=True):
        for field in ("feature_names", "target_names", "kind", "categories", "label_values"):
            if getattr(part, field) != getattr(first, field):
                raise DataError(f"{path} and {files[0][1]} differ in their {field}.")
    sizes = [len(part.y) for part in parts]
    return replace(
        first,
        X=np.vstack([part.X for part in parts]),
        y=np.concatenate([part.y for part in parts]),
        task=np.repeat([task for task, _ in files], sizes),
        task_name="task",
        splits=[Split(*np.split(np.arange(sum(sizes)), [sum(sizes[: len(train)])]))] * bool(test),
    )

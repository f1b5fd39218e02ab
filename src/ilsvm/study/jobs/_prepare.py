"""The jobs that fetch a dataset, read it, and draw its splits and folds."""

import warnings

import numpy as np

from ilsvm._util.digests import sha256
from ilsvm._util.files import Json, atomic
from ilsvm.datasets import (
    DataError,
    DataWarning,
    count_splits,
    fetch_file,
    make_folds,
    make_split,
    prepare_dataset,
    save_prepared,
)


def download(spec: Json) -> None:
    fetch_file(spec["name"], spec["url"], spec["sha256"], spec["folder"])


def prepare(spec: Json, dataset_path: str, splits_path: str) -> None:
    entry = spec["entry"]
    with warnings.catch_warnings(action="ignore", category=DataWarning):
        dataset = prepare_dataset(entry, spec["folder"])
    for path, planned in spec["files"].items():
        if sha256(path) != planned:
            raise DataError(f"{path} changed after this run was planned. Run again.")
    notes = [f"warning: {note}" if note in dataset.doubts else note for note in dataset.notes]
    print(dataset, *notes, sep="\n")
    arrays: Json = {}
    for index in range(count_splits(entry)):
        train, test = make_split(dataset, index, entry.get("split"))
        fold = np.full(len(dataset.y), -1)
        folds = make_folds(dataset, train, spec["folds"], index, entry.get("split"))
        for number, part in enumerate(folds):
            fold[part.test] = number
        arrays |= {f"train_{index}": train, f"test_{index}": test, f"fold_{index}": fold[train]}
    save_prepared(dataset, dataset_path)
    with atomic(splits_path) as partial:
        np.savez(partial, **arrays)

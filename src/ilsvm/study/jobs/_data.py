"""The jobs that fetch a dataset, read it, and draw its splits and folds."""

import warnings

import numpy as np

from ilsvm import datasets
from ilsvm._util.digests import sha256
from ilsvm._util.files import Json, atomic


def download(spec: Json) -> None:
    datasets.fetch_file(spec["name"], spec["url"], spec["sha256"], spec["folder"])


def read(spec: Json, output: str) -> None:
    with warnings.catch_warnings(action="ignore", category=datasets.DataWarning):
        dataset = datasets.prepare_dataset(spec["entry"], spec["folder"])
    for path, planned in spec["checksums"].items():
        if sha256(path) != planned:
            raise datasets.DataError(f"{path} changed after this run was planned. Run again.")
    notes = [f"warning: {note}" if note in dataset.doubts else note for note in dataset.notes]
    print(dataset, *notes, sep="\n")
    datasets.save_prepared(dataset, output)


def split(spec: Json, output: str) -> None:
    dataset = datasets.load_prepared(*spec["data"])
    arrays: Json = {}
    for index in range(spec["n_splits"]):
        train, test = datasets.make_split(dataset, index, spec["split"])
        fold = np.full(len(dataset.y), -1)
        folds = datasets.make_folds(dataset, train, spec["folds"], index, spec["split"])
        for number, part in enumerate(folds):
            fold[part.test] = number
        arrays |= {f"train_{index}": train, f"test_{index}": test, f"fold_{index}": fold[train]}
    with atomic(output) as partial:
        np.savez(partial, allow_pickle=False, **arrays)

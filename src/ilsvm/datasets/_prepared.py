"""The workflow's cached form of a dataset: an uncompressed npz that numpy alone can load."""

import json
from dataclasses import fields

import numpy as np

from ilsvm._util.files import PathLike, atomic

from ._dataset import Dataset, Split
from ._errors import DataError

FORMAT_VERSION = 1
_BY_ROW = ("y", "task", "group", "weight", "exposure", "time")
_DESCRIBED = [one.name for one in fields(Dataset) if one.name not in ("X", "splits", *_BY_ROW)]


def save_prepared(dataset: Dataset, path: PathLike) -> None:
    """Write `dataset` atomically. Equal datasets give equal bytes."""
    X = dataset.X
    if isinstance(X, np.ndarray):
        arrays = {"X": X}
    else:
        arrays = {"data": X.data, "indices": X.indices, "indptr": X.indptr}
    for name in _BY_ROW:
        if (values := getattr(dataset, name)) is not None:
            arrays[name] = values
    for number, split in enumerate(dataset.splits):
        arrays[f"train_{number}"], arrays[f"test_{number}"] = split
    header = {name: getattr(dataset, name) for name in _DESCRIBED}
    header |= {"format_version": FORMAT_VERSION, "shape": X.shape, "splits": len(dataset.splits)}
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)
    with atomic(path) as scratch, open(scratch, "wb") as file:
        np.savez(file, allow_pickle=False, **arrays)


def load_prepared(path: PathLike) -> Dataset:
    """Read a file written by `save_prepared`."""
    with np.load(path, allow_pickle=False) as file:
        header = json.loads(file["header"].tobytes())
        if header["format_version"] != FORMAT_VERSION:
            raise DataError(f"{path} was prepared by another version of ilsvm. Delete it.")
        if "X" in file:
            X = file["X"]
        else:
            from scipy.sparse import csr_array

            X = csr_array((file["data"], file["indices"], file["indptr"]), tuple(header["shape"]))
        return Dataset(
            X=X,
            **{name: file.get(name) for name in _BY_ROW},
            splits=[Split(file[f"train_{n}"], file[f"test_{n}"]) for n in range(header["splits"])],
            **{name: header[name] for name in _DESCRIBED if name in header},
        )

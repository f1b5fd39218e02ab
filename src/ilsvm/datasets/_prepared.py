"""The workflow's cached form of a dataset: an uncompressed npz that numpy alone can load."""

import json

import numpy as np

from ilsvm._util.files import PathLike, atomic

from ._dataset import Dataset, Split
from ._errors import DataError

FORMAT_VERSION = 1
_DESCRIBED = (
    "kind",
    "feature_names",
    "target_names",
    "task_name",
    "categories",
    "label_values",
    "notes",
    "checksums",
)
# Left out when empty.
_OPTIONAL = (
    *("doubts", "options", "group_name", "subkind", "weight_name", "exposure_name"),
    "time_name",
    *("grouping_factors", "dates", "codes", "zones"),
)
_BY_ROW = ("y", "task", "group", "weight", "exposure", "time")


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
    header |= {name: getattr(dataset, name) for name in _OPTIONAL if getattr(dataset, name)}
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
            **{name: header[name] for name in _DESCRIBED + _OPTIONAL if name in header},
        )

"""Save and load fitted models as NetCDF files that hold data only, never code."""

import hashlib
import io
import json
import os
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

import ilsvm
from ilsvm._util.files import PathLike, atomic
from ilsvm._util.hdf5 import check_heaps, disable_locking
from ilsvm.datasets import DataError

from ._codec import decode, encode
from ._rows import named_levels, without_rows

if TYPE_CHECKING:
    from ilsvm.datasets import Dataset

FORMAT_VERSION = 3
_STRUCTURE = "structure"


def save_model(
    model: Any,
    path: PathLike,
    *,
    dataset: "Dataset | None" = None,
    extras: dict[str, Any] | None = None,
    keep_rows: bool = False,
) -> None:
    """Write a fitted estimator or pipeline to `path`, atomically.

    Parameters
    ----------
    model : estimator
        One of ilsvm's, alone or in a pipeline with scikit-learn's usual scalers and projections.
        For any other class, the `TypeError` lists those that can be saved.
    path : path
        The file to write. One that is there is replaced only once the new one is whole.
    dataset : Dataset, optional
        The data it was fitted on. Its column names and how its file was read, never its rows, are
        kept for `ilsvm predict`.
    extras : dict, optional
        Numbers, text, arrays, lists and dicts to keep beside the model.
    keep_rows : bool, default=False
        Keep the exact model, with any training rows that it holds, in a file that only its owner
        can read. By default a kernel model is saved in a compact form that holds none. And no
        model names an input's level with under five rows, or a task with one: it takes them for
        new ones.

    Examples
    --------
    >>> import tempfile
    >>> from sklearn.datasets import load_diabetes
    >>> from ilsvm import MTILSVMRegressor, load_model, save_model
    >>> X, y = load_diabetes(return_X_y=True)
    >>> model = MTILSVMRegressor(random_state=0).fit(X, y)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     save_model(model, f"{folder}/model.nc")
    ...     loaded = load_model(f"{folder}/model.nc")
    >>> bool((loaded.predict(X) == model.predict(X)).all())
    True
    """
    check_is_fitted(model)
    columns = None if dataset is None else _columns(dataset)
    if not keep_rows:
        model = without_rows(model)
        if columns and dataset:
            columns |= named_levels(model, dataset)
    arrays: dict[str, np.ndarray] = {}
    tree = encode(model, arrays)
    structure = {"model": tree, "columns": columns, "extras": encode(extras, arrays, "extras")}
    text = json.dumps(structure, allow_nan=False)
    arrays = {_STRUCTURE: np.frombuffer(text.encode(), dtype=np.uint8)} | arrays
    with atomic(path, private=keep_rows) as scratch:
        scratch.write_bytes(_image(arrays))


def _image(arrays: dict[str, np.ndarray]) -> bytes:
    """The file's bytes. On a disk, HDF5 would hide why a write failed."""
    import h5py  # in memory, netCDF4 would stamp the file with the time

    versions = {"ilsvm": ilsvm.__version__} | {n: version(n) for n in ("numpy", "scikit-learn")}
    image = io.BytesIO()
    with h5py.File(image, "w", libver=("v108", "v108")) as file:
        file.attrs["ilsvm_format"] = np.bytes_("model")
        file.attrs["format_version"] = np.int32(FORMAT_VERSION)
        file.attrs["sha256"] = np.bytes_(_checksum(arrays))
        file.attrs["versions"] = np.bytes_(json.dumps(versions))
        for name, values in arrays.items():
            file.create_dataset(name, data=values, track_times=False)
    return image.getvalue()


def load_model(path: PathLike) -> Any:
    """Read a model written by `save` or `save_model`.

    Raises `ValueError` if the file is damaged, is not a model, or has a newer format.
    """
    return read_model_file(path)[0]


def read_model_file(path: PathLike) -> tuple[Any, dict[str, Any] | None, dict[str, Any]]:
    """The model, the description of its training columns if one was saved, and the extras."""
    disable_locking()
    import netCDF4

    with open(path, "rb") as raw:
        if raw.read(4) != b"\x89HDF":
            raise DataError(f"{path} is not an ilsvm model file.")
    try:
        check_heaps(path)
        with netCDF4.Dataset(Path(path).resolve()) as file:  # an absolute path is no URL
            _check_header(file.__dict__, path)
            # Arrays are stored uncompressed, so the file cannot hold more than its size.
            if sum(variable.size for variable in file.variables.values()) > os.path.getsize(path):
                raise ValueError("its arrays are larger than the file")
            file.set_auto_maskandscale(False)
            arrays = {name: variable[...] for name, variable in file.variables.items()}
            if _checksum(arrays) != file.sha256:
                raise ValueError("its checksum does not match its content")
        structure = json.loads(arrays[_STRUCTURE].tobytes())
        extras = decode(structure.get("extras"), arrays) or {}
        return decode(structure["model"], arrays), structure["columns"], extras
    except DataError:
        raise
    except (OSError, RuntimeError, ValueError, TypeError, LookupError, AttributeError) as error:
        raise DataError(
            f"{path} cannot be loaded: the model file is damaged or truncated ({error})."
        ) from error


def _check_header(attributes: dict[str, Any], path: PathLike) -> None:
    if attributes.get("ilsvm_format") != "model":
        raise DataError(f"{path} is a NetCDF file, but not an ilsvm model.")
    if (found := int(attributes["format_version"])) > FORMAT_VERSION:
        raise DataError(
            f"{path} has model format version {found}, which is newer than the version "
            f"{FORMAT_VERSION} that this ilsvm reads. Upgrade ilsvm."
        )


def _checksum(arrays: dict[str, np.ndarray]) -> str:
    state = hashlib.sha256()
    for name in sorted(arrays):
        values = arrays[name]
        state.update(np.ascontiguousarray(values, dtype=values.dtype.newbyteorder("<")).data)
    return state.hexdigest()


def _columns(dataset: "Dataset") -> dict[str, Any]:
    return {
        "kind": dataset.kind,
        "features": dataset.feature_names,
        "categories": dataset.categories,
        "dates": dataset.dates,
        "zones": dataset.zones,
        "codes": dataset.codes,
        "targets": dataset.target_names,
        "label_values": dataset.label_values,
        "task": dataset.task_name,
        "group": dataset.group_name,
        "weight": dataset.weight_name,
        "exposure": dataset.exposure_name,
        "time": dataset.time_name,
        "options": dataset.options,
    }

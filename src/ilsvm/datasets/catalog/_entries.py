"""Entries of the `datasets` config section: the files each needs, and its Dataset.

The Snakefile imports this module while it plans, so numpy is imported late.
"""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ilsvm._util.digests import sha256
from ilsvm._util.files import PathLike

from .._errors import DataError
from .._label_files import label_files

if TYPE_CHECKING:
    from .._dataset import Dataset

Entry = Mapping[str, Any]

_READER_OPTIONS = (
    "target",
    "task",
    "group",
    "kind",
    "ignore",
    "categorical",
    "format",
    "sheet",
    "header",
    "delimiter",
    "decimal",
    "encoding",
    "missing",
    "limits",
)


def count_splits(entry: Entry) -> int:
    """The number of train/test splits of an entry, known without reading its data."""
    split = entry.get("split", {})
    return len(split["rows"]) if "rows" in split else int(split.get("repeats", 1))


def is_supplied(entry: Entry) -> bool:
    """False for an `optional` entry none of whose files the user has put in place."""
    return not entry.get("optional") or any(path.exists() for path in input_files(entry))


def input_files(entry: Entry, folder: PathLike = "data") -> list[Path]:
    """Every file that `prepare_dataset` reads. `folder` is where downloads are kept."""
    paths = [Path(folder, name) for name in entry.get("downloads", {})]
    for key in ("train", "test"):
        if key in entry:
            paths.append(_locate(entry, entry[key], folder))
            paths.extend(label_files(paths[-1])[:1])
    for lists in entry.get("split", {}).get("rows", []):
        paths.extend(_locate(entry, v, folder) for v in lists.values() if isinstance(v, str))
    return list(dict.fromkeys(paths))


def prepare_dataset(entry: Entry, folder: PathLike = "data") -> "Dataset":
    """Read the dataset that a config entry describes. Its downloads must be in `folder`."""
    from .._read import read_dataset
    from .._splits import given_split
    from ._builtin import LOADERS

    checksums = {}
    for path in input_files(entry, folder):
        if not path.is_file():
            raise DataError(f"{path}: no such file.")
        checksums[path.name if path.name not in checksums else str(path)] = sha256(path)
    for name, source in entry.get("downloads", {}).items():
        if sha256(Path(folder, name)) != source["sha256"].lower():
            raise DataError(f"{Path(folder, name)} has the wrong checksum. Delete it and rerun.")

    if "builtin" in entry:
        dataset = LOADERS[entry["builtin"]](Path(folder))
    else:
        dataset = read_dataset(
            _locate(entry, entry["train"], folder),
            test=_locate(entry, entry["test"], folder) if "test" in entry else None,
            **{key: entry[key] for key in _READER_OPTIONS if key in entry},
        )
    _check_expected(dataset, entry)

    splits = dataset.splits
    if "rows" in entry.get("split", {}):
        splits = []
        for lists in entry["split"]["rows"]:
            located = {
                part: _locate(entry, rows, folder) if isinstance(rows, str) else rows
                for part, rows in lists.items()
            }
            splits.append(given_split(dataset, **located))
    return replace(dataset, splits=splits, checksums=dataset.checksums | checksums)


def _locate(entry: Entry, name: str, folder: PathLike) -> Path:
    return Path(folder, name) if name in entry.get("downloads", {}) else Path(name).expanduser()


def _check_expected(dataset: "Dataset", entry: Entry) -> None:
    classes = () if dataset.classes is None else dataset.classes
    found = {"features": dataset.X.shape[1], "classes": len(classes)}
    for what, count in entry.get("expect", {}).items():
        if found[what] != count:
            raise DataError(
                f"{entry.get('train', 'The dataset')} has {found[what]} {what}, but its config "
                f"entry expects {count}. Correct the file, or the entry's `expect`."
            )

"""Entries of the `datasets` config section: the files each needs, and its Dataset.

The Snakefile imports this module while it plans, so numpy is imported late.
"""

import difflib
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import yaml

from ilsvm._util.digests import sha256
from ilsvm._util.files import PathLike

from .._errors import DataError
from .._options import READING_OPTIONS
from ..formats._label_files import label_files
from ._fetch import fetch_file

if TYPE_CHECKING:
    from .._dataset import Dataset

Entry = Mapping[str, Any]

# A wheel holds config/ inside the package; a checkout, at its top.
_PACKAGE = Path(__file__).resolve().parents[2]
_CONFIG = _PACKAGE / "config" if (_PACKAGE / "config").is_dir() else _PACKAGE.parents[1] / "config"


def load_dataset(name: str, folder: PathLike = "data") -> "Dataset":
    """A built-in dataset, which is downloaded into `folder` unless it is there.

    Its `splits` hold the benchmark's training and test rows, as `snakemake reproduce` and
    `snakemake tables` use them.

    Examples
    --------
    >>> digits = load_dataset("digits")
    >>> train, test = digits.splits[0]
    >>> digits.X[train].shape
    (1078, 64)
    """
    from .._splits import make_split

    entries: dict[str, Entry] = {}
    for file in sorted(_CONFIG.glob("datasets*.yaml")):
        entries |= yaml.safe_load(file.read_bytes())["datasets"]
    if name not in entries:
        close = difflib.get_close_matches(str(name), entries, n=3) or sorted(entries)
        raise DataError(f"{name!r} is not a built-in dataset. Try one of: {', '.join(close)}.")
    entry = entries[name]
    for file, source in entry.get("downloads", {}).items():
        fetch_file(file, source["url"], source["sha256"], folder)
    dataset = prepare_dataset(entry, folder)
    splits = [make_split(dataset, n, entry.get("split")) for n in range(count_splits(entry))]
    return replace(dataset, splits=splits)


def count_splits(entry: Entry) -> int:
    """The number of train/test splits of an entry.

    No data are read, unless every task is left out in turn and the entry does not count them.
    """
    split = entry.get("split", {})
    if tasks := split.get("leave_one_task_out"):
        return _count_tasks(entry) if tasks is True else len(tasks)
    if folds := split.get("folds"):
        return int(folds * split.get("repeats", 1))
    return int(split.get("repeats", len(split.get("rows", [None]))))


def _count_tasks(entry: Entry) -> int:
    if "tasks" in entry.get("expect", {}):
        return int(entry["expect"]["tasks"])
    if isinstance(entry.get("train"), Mapping):
        return len({*entry["train"], *entry.get("test", {})})
    if "downloads" in entry:
        raise DataError(
            "`leave_one_task_out: true` needs the number of tasks before the data are downloaded. "
            "Add `expect: {tasks: N}`, or list the tasks to leave out."
        )
    # A missing file, or data without tasks, is reported by the job that draws the splits.
    if not all(path.is_file() for path in input_files(entry)):
        return 1
    tasks = prepare_dataset(entry).tasks
    return 1 if tasks is None else len(tasks)


def is_supplied(entry: Entry) -> bool:
    """False for an `optional` entry none of whose files the user has put in place."""
    return not entry.get("optional") or any(path.exists() for path in input_files(entry))


def input_files(entry: Entry, folder: PathLike = "data") -> list[Path]:
    """Every file that `prepare_dataset` reads. `folder` is where downloads are kept."""
    paths = [Path(folder, name) for name in entry.get("downloads", {})]
    paths += [_locate(entry, name, folder) for name in entry.get("files", [])]
    for key in ("train", "test"):
        named = entry.get(key, {})
        for name in named.values() if isinstance(named, Mapping) else [named]:
            paths.append(_locate(entry, name, folder))
            paths.extend(label_files(paths[-1])[:1])
    for lists in entry.get("split", {}).get("rows", []):
        paths.extend(_locate(entry, v, folder) for v in lists.values() if isinstance(v, str))
    return list(dict.fromkeys(paths))


def prepare_dataset(entry: Entry, folder: PathLike = "data") -> "Dataset":
    """Read the dataset that a config entry describes. Its downloads must be in `folder`."""
    from .._dataset import with_sampling_weights
    from .._splits import given_split, group_repeated_rows

    checksums = {}
    for path in input_files(entry, folder):
        if not path.is_file():
            raise DataError(f"{path}: no such file.")
        checksums[path.name if path.name not in checksums else str(path)] = sha256(path)
    for name, source in entry.get("downloads", {}).items():
        if sha256(Path(folder, name)) != source["sha256"].lower():
            raise DataError(f"{Path(folder, name)} has the wrong checksum. Delete it and rerun.")

    dataset = _load(entry, folder)
    _check_expected(dataset, entry)
    if entry.get("weight_type") == "sampling":
        dataset = with_sampling_weights(dataset)
    if entry.get("group_repeats"):
        dataset = group_repeated_rows(dataset)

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


def _load(entry: Entry, folder: PathLike) -> "Dataset":
    from .._read import read_dataset
    from ._builtin import LOADERS
    from ._loader import run_loader
    from ._per_task import read_task_files

    if "builtin" in entry:
        return LOADERS[entry["builtin"]](Path(folder))
    if "loader" in entry:
        names = entry.get("files", entry.get("downloads", []))
        paths = [_locate(entry, name, folder) for name in names]
        return run_loader(entry["loader"], paths, entry.get("kind"))
    options = {key: entry[key] for key in READING_OPTIONS if key in entry}
    if isinstance(entry["train"], Mapping):
        train, test = (
            {task: _locate(entry, name, folder) for task, name in entry.get(key, {}).items()}
            for key in ("train", "test")
        )
        return read_task_files(train, test, **options)
    test_path = _locate(entry, entry["test"], folder) if "test" in entry else None
    return read_dataset(_locate(entry, entry["train"], folder), test=test_path, **options)


def _locate(entry: Entry, name: str, folder: PathLike) -> Path:
    return Path(folder, name) if name in entry.get("downloads", {}) else Path(name).expanduser()


def _check_expected(dataset: "Dataset", entry: Entry) -> None:
    classes = () if dataset.classes is None else dataset.classes
    tasks = () if dataset.tasks is None else dataset.tasks
    found = {"features": dataset.X.shape[1], "classes": len(classes), "tasks": len(tasks)}
    for what, count in entry.get("expect", {}).items():
        if found[what] != count:
            raise DataError(
                f"{entry.get('train', 'The dataset')} has {found[what]} {what}, but its config "
                f"entry expects {count}. Correct the file, or the entry's `expect`."
            )

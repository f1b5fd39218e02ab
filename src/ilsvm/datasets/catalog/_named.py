"""The built-in datasets by name."""

import difflib
from dataclasses import replace
from pathlib import Path

import yaml

from ilsvm._util.files import PathLike

from .._dataset import Dataset
from .._errors import DataError
from .._splits import make_split
from ._entries import count_splits, prepare_dataset
from ._fetch import fetch_file

# A wheel holds config/ inside the package; a checkout, at its top.
_PACKAGE = Path(__file__).resolve().parents[2]
_CONFIG = _PACKAGE / "config" if (_PACKAGE / "config").is_dir() else _PACKAGE.parents[1] / "config"


def load_dataset(name: str, folder: PathLike = "data") -> Dataset:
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
    files = sorted(_CONFIG.glob("datasets*.yaml"))
    entries = {
        k: v for file in files for k, v in yaml.safe_load(file.read_bytes())["datasets"].items()
    }
    if name not in entries:
        close = difflib.get_close_matches(str(name), entries, n=3) or sorted(entries)
        raise DataError(f"{name!r} is not a built-in dataset. Try one of: {', '.join(close)}.")
    entry = entries[name]
    for file, source in entry.get("downloads", {}).items():
        fetch_file(file, source["url"], source["sha256"], folder)
    dataset = prepare_dataset(entry, folder)
    splits = [make_split(dataset, n, entry.get("split")) for n in range(count_splits(entry))]
    return replace(dataset, splits=splits)

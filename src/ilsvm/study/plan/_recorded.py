"""Whether a method's recorded rows are what a run would give."""

from ilsvm._util.digests import digest

from .._model_code import model_digest
from ._methods import import_paths
from ._part import _SHOWN_ONLY, Part, _checksum


def entry_digest(part: Part) -> str:
    """The dataset and its splits as the config declares them, known without reading a row."""
    from ilsvm.datasets import input_files

    entry = {key: value for key, value in part.entry.items() if key not in _SHOWN_ONLY}
    pinned = sorted(source["sha256"] for source in entry.pop("downloads", {}).values())
    files = [] if pinned or not part.data else input_files(part.entry, part.config.data_dir)
    checksums = [_checksum(file.as_posix()) for file in files]
    return digest(entry, pinned, checksums, part.settings["folds"], part.n_splits)


def code_digest(part: Part, method: str) -> str:
    definitions = list(part.definitions(method).values())
    paths = {*import_paths(definitions)}
    if any(definition["thresholds"] for definition in definitions):
        paths.add("ilsvm.choose_thresholds")
    return model_digest(paths)

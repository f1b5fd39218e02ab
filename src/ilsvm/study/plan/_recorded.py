"""Whether a method's recorded rows are what a run would give."""

import json
from pathlib import Path
from typing import NamedTuple

from ilsvm._util.digests import digest, sha256
from ilsvm._util.files import Json
from ilsvm.datasets import input_files

from .._code import users_files
from .._home import BUILT_IN_REFERENCE, REFERENCE
from ._methods import DEFAULTS, import_paths, missing_libraries
from ._part import SHOWN_ONLY, Part, checksum

# The keys of a method that change no score, or that are compared apart.
_NO_EFFECT = {"label", "family", "origin", "counterpart", "joint", "protocol", "extends"}
_NO_EFFECT |= {"resources", "time_limit", "save", "version", "seeds"}


class Recorded(NamedTuple):
    """What a study takes from the record on one dataset, and why it fits each other method."""

    sources: dict[str, Json]
    refused: dict[str, str]


def find_recorded(part: Part) -> Recorded:
    found = Recorded({}, {})
    if not part.data or not part.settings.get("reuse"):
        return found
    swept = {method for sweep in part.sweeps.values() for method in sweep["methods"]}
    for path in _cubes(part):
        cube = _read_header(path)
        source = {"file": str(path), "sha256": sha256(path), "study": path.parent.name}
        other_protocol = _other_protocol(part, cube)
        for name in part.methods:
            if name not in cube["methods"] or name in found.sources or name in swept:
                continue
            if reason := other_protocol or _other_method(part, cube, name):
                found.refused.setdefault(name, reason)
            else:
                found.sources[name] = source
                found.refused.pop(name, None)
    return found


def entry_digest(part: Part) -> str:
    """The dataset and its splits as the config declares them, known without reading a row."""
    entry = {key: value for key, value in part.entry.items() if key not in SHOWN_ONLY}
    pinned = sorted(source["sha256"] for source in entry.pop("downloads", {}).values())
    files = [] if pinned or not part.data else input_files(part.entry, part.config.data_dir)
    checksums = [checksum(file.as_posix()) for file in files]
    return digest(entry, pinned, checksums, part.settings["folds"], part.n_splits)


def method_version(method: Json) -> str:
    """The declared `version`. No pin guards a user's own code, so a digest of it follows."""
    files = users_files(import_paths(method)).values()
    return f"{method['version'] or 1}" + f"+{digest([*map(sha256, files)])}" * bool(files)


def _cubes(part: Part) -> list[Path]:
    """The nearest ancestor's first. `suite-design` has no record of its own, but `suite` serves."""
    lineage = [part.study]
    while parent := part.config.studies[lineage[-1]].get("extends"):
        lineage.append(parent)
    folders = dict.fromkeys(folder.resolve() for folder in (REFERENCE, BUILT_IN_REFERENCE))
    paths = [path for folder in folders for path in sorted(folder.glob(f"*/{part.name}.nc"))]
    names = [name for ancestor in lineage[1:] for name in (ancestor, ancestor.rpartition("-")[0])]
    return [path for name in dict.fromkeys(names) for path in paths if path.parent.name == name]


def _read_header(path: Path) -> Json:
    """All that planning needs of a cube, in a tenth of the time that xarray takes."""
    from netCDF4 import Dataset

    with Dataset(path) as file:
        names = file["method"][:].tolist()
        versions = file["version"][:] if "version" in file.variables else [""] * len(names)
        definitions = map(json.loads, file["definition"][:])
        seeds = (file["status"][:, 0, :] != "unused").sum(axis=1).tolist()
        return {
            "dataset": json.loads(file.getncattr("dataset")),
            "study": json.loads(file.getncattr("study")),
            "seeds": dict(zip(names, seeds, strict=True)),
            "metrics": file["metric"][:].tolist(),
            "methods": dict(zip(names, zip(definitions, versions, strict=True), strict=True)),
        }


def _other_protocol(part: Part, cube: Json) -> str | None:
    dataset, study, settings = cube["dataset"], cube["study"], part.settings
    if dataset.get("entry") != entry_digest(part):
        return "the data, splits or folds differ"
    planned = part.select_by[dataset["kind"]], settings["score_on"]
    if planned != (study["select_by"], study["score_on"]):
        return "select_by or score_on differs"
    ranked = part.rank_by.get(dataset["job"], study["select_by"])
    if part.metrics or ranked not in cube["metrics"]:
        return "the record has no predictions to score by a new metric"
    return None


def _other_method(part: Part, cube: Json, name: str) -> str | None:
    recorded, version = cube["methods"].get(name, ({}, ""))
    planned = part.definitions(name)[cube["dataset"]["kind"]]
    if planned["skip"] and planned["skip"] == missing_libraries(planned):
        planned = planned | {"skip": None}
    if _essentials(planned) != _essentials(DEFAULTS | recorded):
        return "the definition differs"
    if version != method_version(planned):
        return "the version differs"
    if not planned["skip"] and cube["seeds"][name] != part.seeds(planned):
        return "the number of seeds differs"
    if planned["tuned_as"] and _other_method(part, cube, planned["tuned_as"]):
        return "the method that tunes it differs"
    return None


def _essentials(definition: Json) -> str:
    """Steps run in their order, and a frugal search follows that of its grid."""
    ordered = {key: list(definition.get(key, {}).items()) for key in ("steps", "grid")}
    return digest({k: v for k, v in definition.items() if k not in _NO_EFFECT} | ordered)

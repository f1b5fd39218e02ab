"""The committed reference cubes: taking a method's rows from them, and updating some methods."""

import json
from functools import cache
from pathlib import Path

import numpy as np
import xarray as xr

from ilsvm._util.digests import sha256
from ilsvm._util.files import Json

from ._code import is_installed
from ._cube_file import join_methods, read_cube, write_cube
from ._errors import StudyError


def recorded_rows(method: Json, content: str, metrics: list[str]) -> xr.Dataset:
    """Without their times, which another machine measured. `content` is the data's digest."""
    source = method["recorded"]
    cube = _read(source["file"], source["sha256"])
    dataset = json.loads(cube.attrs["dataset"])
    if dataset.get("content") != content:
        raise StudyError(
            f"The data now read or split to other values than when {source['file']} was recorded. "
            "To fit every method here, give the study `reuse: false`."
        )
    rows = cube.sel({"method": [method["name"]], "metric": cube.metric.isin(metrics)})
    rows = rows.drop_vars(["n_train", "n_test"])
    skip = json.loads(rows.definition.item())["skip"]
    definition = method["definitions"][dataset["kind"]] | {"skip": skip}
    return rows.assign(
        label=("method", [definition["label"]]),
        family=("method", [definition["family"]]),
        definition=("method", [json.dumps(definition)]),
        recorded=("method", [source["study"]]),
        score=rows.score.where(~rows.metric.isin(["fit_seconds", "total_seconds"])),
        tune_seconds=rows.tune_seconds * np.nan,
    )


@cache
def _read(file: str, checksum: str) -> xr.Dataset:
    if sha256(file) != checksum:
        raise StudyError(f"{file} changed after this run was planned. Run again.")
    return read_cube(file)[0]


def record(spec: Json) -> None:
    """Replace the methods that were just run, and keep the study's others."""
    merged = {}
    for dataset, source in spec["cubes"].items():
        target = Path(spec["folder"], f"{dataset}.nc")
        cube, sweeps = read_cube(source)
        if any((part.status == "failed").any() for part in (cube, *sweeps.values())):
            raise StudyError(
                f"Nothing is recorded, since a run failed on {dataset}. Run the study itself to "
                "see why, or leave the cell out with only_methods or only_datasets."
            )
        order = spec["methods"][dataset]
        _update(cube, "dataset", entry=spec["entries"][dataset])
        _update(cube, "study", datasets=spec["datasets"], methods=order)
        if target.exists():
            old, old_sweeps = read_cube(target)
            if _supplied(old) and not _supplied(cube):
                continue
            kept = [m for m in order if m in old.method.values and not _replaces(cube, m)]
            if kept and _supplied(old) == _supplied(cube):
                if not _same_protocol(old, cube):
                    raise StudyError(
                        f"{target} was made with other data, splits or folds. Run all methods on "
                        f"{dataset}, or delete that file."
                    )
                new = cube.drop_sel({"method": kept}, errors="ignore")
                cube = _merge(new, _with_total_seconds(old), kept, order)
                for name, sweep in old_sweeps.items():
                    if others := [method for method in kept if method in sweep.method.values]:
                        sweeps[name] = _merge(sweeps.get(name), sweep, others, order)
        merged[target] = cube, sweeps
    for target, (cube, sweeps) in merged.items():
        write_cube(target, cube, sweeps)
        print(f"Updated {target}")


def _update(cube: xr.Dataset, attribute: str, **values: object) -> None:
    cube.attrs[attribute] = json.dumps(json.loads(cube.attrs[attribute]) | values)


def _supplied(cube: xr.Dataset) -> bool:
    return json.loads(cube.attrs["dataset"])["supplied"]


def _replaces(cube: xr.Dataset, method: str) -> bool:
    """A method that could not run here, for lack of a library, keeps its recorded rows."""
    if method not in cube.method.values:
        return False
    return all(map(is_installed, json.loads(cube.definition.loc[method].item())["requires"]))


def _same_protocol(old: xr.Dataset, new: xr.Dataset) -> bool:
    def protocol(cube: xr.Dataset) -> list[object]:
        study, dataset = (json.loads(cube.attrs[name]) for name in ("study", "dataset"))
        files = sorted(dataset["checksums"].values())
        data = dataset.get("content") if has_content else [files, dataset["partition"]]
        return [data, study["select_by"], study["score_on"]]

    # Early cubes know their files and their splits, but not the values read.
    has_content = "content" in json.loads(old.attrs["dataset"])
    return protocol(old) == protocol(new)


def _with_total_seconds(cube: xr.Dataset) -> xr.Dataset:
    """Early cubes hold only its two parts."""
    if "total_seconds" in cube.metric or "fit_seconds" not in cube.metric:
        return cube
    metrics = [*cube.metric.values.tolist(), "total_seconds"]
    cube = cube.reindex(metric=metrics, fill_value={"higher_is_better": 0})
    total = cube.score.sel(metric="fit_seconds", drop=True) + cube.tune_seconds.fillna(0)
    cube.score.loc[{"metric": "total_seconds"}] = total
    return cube


def _merge(
    new: xr.Dataset | None, old: xr.Dataset, kept: list[str], order: list[str]
) -> xr.Dataset:
    parts = ([] if new is None else [new]) + [old.sel({"method": kept})]
    joined = join_methods(parts)
    if "point" in joined.dims:
        if not joined.value.isnull().any():
            joined = joined.sortby("value")
        described = [json.loads(part.attrs["sweep"]) for part in parts]
        points = {name: point for sweep in described for name, point in sweep["points"].items()}
        described[0]["points"] = {name: points[name] for name in joined.point.values.tolist()}
        joined.attrs["sweep"] = json.dumps(described[0])
    return joined.sel({"method": [method for method in order if method in joined.method.values]})

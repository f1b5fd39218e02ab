"""The committed reference cubes: updating some methods in them."""

import json
from pathlib import Path

import xarray as xr

from ilsvm._util.files import Json

from ._cube_file import join_methods, read_cube, write_cube
from ._errors import StudyError


def record(spec: Json) -> None:
    """Replace the methods that were just run, and keep the study's others."""
    merged = {}
    for dataset, source in spec["cubes"].items():
        target = Path(spec["folder"], f"{dataset}.nc")
        cube, sweeps = read_cube(source)
        if target.exists():
            old, old_sweeps = read_cube(target)
            if _supplied(old) and not _supplied(cube):
                continue
            order = spec["methods"][dataset]
            kept = [m for m in order if m in old.method.values and m not in cube.method.values]
            if kept and _supplied(old) == _supplied(cube):
                if _protocol(old) != _protocol(cube):
                    raise StudyError(
                        f"{target} was made with other data, splits or folds. Run all methods on "
                        f"{dataset}, or delete that file."
                    )
                cube = _merge(cube, _with_total_seconds(old), kept, order)
                for name, sweep in old_sweeps.items():
                    if others := [method for method in kept if method in sweep.method.values]:
                        sweeps[name] = _merge(sweeps.get(name), sweep, others, order)
        cube.attrs["study"] = json.dumps(json.loads(cube.study) | {"datasets": spec["datasets"]})
        merged[target] = cube, sweeps
    for target, (cube, sweeps) in merged.items():
        write_cube(target, cube, sweeps)
        print(f"Updated {target}")


def _supplied(cube: xr.Dataset) -> bool:
    return json.loads(cube.attrs["dataset"])["supplied"]


def _protocol(cube: xr.Dataset) -> list[object]:
    study, dataset = (json.loads(cube.attrs[name]) for name in ("study", "dataset"))
    files = sorted(dataset["checksums"].values())
    return [files, dataset["partition"], study["select_by"], study["score_on"]]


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

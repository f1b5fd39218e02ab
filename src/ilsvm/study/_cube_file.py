"""Reading, writing and joining result cubes. docs/report.md describes the format."""

import json
from collections.abc import Sequence
from functools import reduce
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr

from ilsvm._util.files import atomic

from ._home import BUILT_IN_REFERENCE, REFERENCE

FORMAT_VERSION = 2
_SWEEPS = "/sweeps/"
# In xarray's trees a group inherits its parent's coordinates, so a sweep's get other names.
_IN_SWEEP = {name: f"sweep_{name}" for name in ("method", "split", "seed", "metric", "resample")}


def read_cube(path: str | Path) -> tuple[xr.Dataset, dict[str, xr.Dataset]]:
    """Load one dataset's cube, and its sweeps by name."""
    try:
        groups = xr.open_groups(path, engine="netcdf4")
    except FileNotFoundError:
        raise
    except OSError as error:
        raise ValueError(f"{path} is not a complete NetCDF file: {error}") from error
    try:
        loaded = {name: group.load().drop_encoding() for name, group in groups.items()}
    finally:
        for group in groups.values():
            group.close()
    cube = loaded["/"]
    version = cube.attrs.get("format_version")
    if version is None or "method_status" not in cube:
        raise ValueError(f"{path} is not a result cube.")
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} has format version {version}; upgrade ilsvm to read it.")
    usual = {stored: name for name, stored in _IN_SWEEP.items()}
    sweeps = {
        name.removeprefix(_SWEEPS): _renamed(group, usual)
        for name, group in loaded.items()
        if name.startswith(_SWEEPS)
    }
    return _completed(cube), sweeps


def _renamed(sweep: xr.Dataset, names: dict[str, str]) -> xr.Dataset:
    return sweep.rename({old: new for old, new in names.items() if old in sweep.dims})


def read_study(study: str | Path) -> xr.Dataset:
    """A study's scores on all its datasets, as one Dataset with the dimension `dataset`.

    Parameters
    ----------
    study : str or Path
        A folder of cubes, or the folder of a study's results. A plain name is looked up in
        `results/`, and then among the recorded studies.

    Returns
    -------
    xarray.Dataset
        `score`, by dataset, method, split, seed and metric, with each run's `status` and each
        method's `method_status` and `label`. A run that a dataset lacks is NaN, and "unused".

    Examples
    --------
    >>> scores = read_study("reproduce").score.sel(dataset="school", metric="explained_variance")
    >>> means = scores.mean(["split", "seed"]).to_series().dropna()
    """
    folders = [Path(study), Path(study, "cubes"), Path("results", study, "cubes")]
    folders += [REFERENCE / study, BUILT_IN_REFERENCE / study]
    paths = next(filter(None, (sorted(folder.glob("[!.]*.nc")) for folder in folders)), None)
    if paths is None:
        recorded = ", ".join(sorted({p.parent.name for p in BUILT_IN_REFERENCE.glob("*/*.nc")}))
        raise FileNotFoundError(f"No cubes of {str(study)!r} were found. Recorded are: {recorded}.")
    fill = {"status": "unused", "method_status": "skipped", "label": ""}
    cubes = {path.stem: read_cube(path)[0] for path in paths}
    parts = [
        cube[["score", *fill]].reset_coords(drop=True).expand_dims(dataset=[name])
        for name, cube in cubes.items()
    ]
    parts = [part.assign({key: part[key].astype(object) for key in fill}) for part in parts]
    joined = xr.concat(parts, "dataset", join="outer", fill_value=fill, combine_attrs="drop")
    return joined.assign_attrs(study=next(iter(cubes.values())).attrs["study"])


def _completed(cube: xr.Dataset) -> xr.Dataset:
    """Early cubes of format 1 lack the keys that their methods' names and settings implied."""
    definitions = cube.definition.values.tolist()
    for position, name in enumerate(cube.method.values.tolist()):
        method = json.loads(definitions[position] or "{}")
        if "joint" not in method:
            settings = method.get("settings", {})
            joint = settings.get("joint") is not False and "ibp-svm" not in name
            twin = name.replace("ibp-svm", "ilsvm") if "ibp-svm" in name else method.get("extends")
            is_2011 = settings.get("inference") == "2011" or name.endswith("-2011")
            implied = {
                "joint": joint,
                "counterpart": None if joint else twin,
                "protocol": "2011" if is_2011 else None,
                "origin": None,
            }
            definitions[position] = json.dumps(implied | method)
    return cube.assign(definition=("method", np.array(definitions, dtype=str)))


def write_cube(path: str | Path, cube: xr.Dataset, sweeps: dict[str, xr.Dataset]) -> None:
    groups: dict[Any, xr.Dataset] = {
        None: cube.assign_attrs(format_version=FORMAT_VERSION),
        **{_SWEEPS + name: _renamed(sweep, _IN_SWEEP) for name, sweep in sweeps.items()},
    }
    with atomic(path) as partial:
        for name, group in groups.items():
            group = group.drop_encoding()
            texts = [key for key, variable in group.variables.items() if variable.dtype == object]
            group = group.assign({key: group.variables[key].astype(str) for key in texts})
            numbers = [key for key, values in group.items() if values.dtype.kind == "f"]
            encoding = {key: {"zlib": True} for key in numbers if group[key].size > 500}
            mode: Any = "a" if name else "w"
            group.to_netcdf(partial, mode, group=name, engine="netcdf4", encoding=encoding)


def join_methods(parts: Sequence[xr.Dataset]) -> xr.Dataset:
    """Concatenate along `method`, padding the other dimensions. The first part gives the rest.

    A part that lacks one of the methods' variables, as earlier cubes may, gets a blank one.
    """
    labels = {
        dim: list(dict.fromkeys(x for p in parts if dim in p.dims for x in p.get_index(dim)))
        for dim in {dim for part in parts for dim in part.dims} - {"method"}
    }
    padding = {dim: wanted for dim, wanted in labels.items() if wanted}
    own: list[xr.Dataset] = []
    blanks: dict[Any, str] = {"status": "unused"}
    for part in parts:
        part = part[[key for key, values in part.items() if "method" in values.dims]]
        texts = {key: v.astype(object) for key, v in part.items() if v.dtype.kind in "OU"}
        blanks |= {key: "" for key in texts if key != "status"}
        own.append(part.assign(texts).reset_coords(drop=True).reindex(padding, fill_value=blanks))
    joined = xr.concat(own, "method", data_vars="all", join="exact", fill_value=blanks)
    shared = [part.drop_dims("method").reset_coords() for part in parts]
    for name, first in shared[0].items():
        values = reduce(xr.DataArray.combine_first, (part[name] for part in shared))
        joined[name] = values.reindex_like(joined).astype(first.dtype)
    return joined.set_coords(list(parts[0].coords)).assign_attrs(parts[0].attrs)

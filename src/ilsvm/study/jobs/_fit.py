"""The job that makes methods' final fits, or those of a sweep, and keeps their outputs."""

import itertools
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ilsvm import storage
from ilsvm._util.digests import digest, sha256
from ilsvm._util.files import Json, atomic, write_json
from ilsvm.datasets import Split, first_fraction

from .. import fitting
from ..fitting import Data, separate
from ._provenance import provenance
from ._runs import derive_seed, read_choices, read_outputs, skipped
from ._worker import Worker

_RECIPE = ("estimator", "inputs", "tasks", "unlabeled", "named", "weight_type", "requires", "code")
_UNTUNED: Json = {"status": "ok", "chosen": {}, "learned": {}, "warnings": []}


def fit(spec: Json, output: str) -> list[str]:
    data, fitted = Data.load(*spec["data"]), {}
    for name, kinds in spec["methods"].items():
        method, folder = kinds[data.kind], Path(output).parents[1] / name / "fits"
        with Worker(partial(_run, data), method.get("time_limit")) as worker:
            attempt = partial(_cached, worker, method, data, folder)
            fitted[name] = list(_runs(spec, name, method, data, attempt))
    runs = [run for runs in fitted.values() for run in runs]
    failed = any(run["status"] == "failed" for run in runs)
    write_json(output, {"failed": failed, "methods": fitted})
    return [run[key] for run in runs for key in ("file", "model") if run.get(key)]


def _runs(
    spec: Json, name: str, method: Json, data: Data, attempt: Callable[[Json, list[Split]], Json]
) -> Iterator[Json]:
    tunings = read_choices(spec["choices"], name)
    for split, point in itertools.product(spec["splits"], range(len(spec["points"]))):
        tuning = skipped(method, data) or tunings.get(split, _UNTUNED)
        overrides = dict(spec["points"][point])
        parts = data.parts(split, spec["score_on"])
        if (fraction := overrides.pop("train_fraction", 1)) < 1:
            parts = [Split(first_fraction(data.dataset, a, fraction), b) for a, b in parts]
        n_train = round(np.mean([len(part.train) for part in parts]))
        for seed in range(method["seeds"]):
            run = {"status": tuning["status"], "message": tuning.get("message"), "warnings": []}
            if tuning["status"] == "ok":
                recipe = _recipe(method, tuning, overrides)
                run = attempt(recipe | {"seed": derive_seed(spec["dataset"], split, seed)}, parts)
            if run["status"] == "ok":
                run["total_seconds"] = run["fit_seconds"] + tuning.get("total_seconds", 0)
            run["warnings"] = list(dict.fromkeys(run["warnings"] + tuning["warnings"]))
            yield {"split": split, "point": point, "seed": seed, "n_train": n_train} | run


def _recipe(method: Json, tuning: Json, overrides: Json) -> Json:
    steps, settings = separate(method, tuning["chosen"] | overrides)
    recipe = {"steps": list(steps.items()), "settings": settings, "learned": tuning["learned"]}
    return recipe | {key: method[key] for key in _RECIPE}


def _cached(
    worker: Worker, method: Json, data: Data, folder: Path, recipe: Json, parts: list[Split]
) -> Json:
    path = folder / f"{digest(recipe, data.fingerprint(parts, recipe['named']))}.npz"
    model = path.with_suffix(".nc") if method["save"] else None
    if not (record := _stored(path, model)):
        print(f"fitting {path.name}", flush=True)
        record = worker.attempt(recipe, parts, model)
        if record["status"] != "ok":
            return record
        outputs = record.pop("outputs")
        record |= provenance(method["libraries"]) | {"model_sha256": model and sha256(model)}
        with atomic(path) as file:
            np.savez(file, record=json.dumps(record), **outputs)
    return {**record, "file": path.as_posix(), "model": model and model.as_posix()}


def _stored(path: Path, model: Path | None) -> Json | None:
    if not path.exists():
        return None
    try:
        read_outputs(str(path))  # checks each array's CRC
        with np.load(path) as stored:
            record = json.loads(stored["record"].item())
    except (BadZipFile, EOFError, KeyError, ValueError):
        print(f"{path} is damaged, and is made again.")
        return None
    if model and not (model.exists() and sha256(model) == record["model_sha256"]):
        print(f"{model} is missing or damaged, and is made again.")
        return None
    return record


def _run(data: Data, recipe: Json, parts: list[Split], model: Path | None, around_fit: Any) -> Json:
    record, pipeline = fitting.fit_once(recipe, data, parts, bool(model), around_fit)
    if model:
        model.parent.mkdir(parents=True, exist_ok=True)
        storage.save_model(pipeline, model, dataset=data.dataset, keep_rows=True)
    return record

"""The job that makes a method's final fits, or those of a sweep, and keeps their outputs."""

import itertools
import json
from functools import partial
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from ilsvm import storage
from ilsvm._util.digests import digest, sha256
from ilsvm._util.files import Json, atomic, read_json, write_json
from ilsvm.datasets import Split, first_fraction

from .. import fitting
from ..fitting import Data, separate
from ._provenance import provenance
from ._runs import derive_seed, read_outputs, skipped
from ._worker import Worker

_RECIPE = ("estimator", "inputs", "tasks", "unlabeled", "named", "weight_type", "requires", "code")
_UNTUNED: Json = {"status": "ok", "chosen": {}, "learned": {}, "warnings": []}


def fit(spec: Json, output: str) -> list[str]:
    data = Data.load(*spec["data"])
    method = spec["methods"][data.kind]
    tunings = read_json(spec["tuning"])["splits"] if spec["tuning"] else {}
    folder, runs = Path(output).parent / "fits", []
    with Worker(partial(_run, data), spec["time_limit"][data.kind]) as worker:
        for split, point in itertools.product(spec["splits"], range(len(spec["points"]))):
            tuning = skipped(method, data) or tunings.get(str(split), _UNTUNED)
            overrides = dict(spec["points"][point])
            parts = data.parts(split, spec["score_on"])
            if (fraction := overrides.pop("train_fraction", 1)) < 1:
                parts = [Split(first_fraction(data.dataset, a, fraction), b) for a, b in parts]
            n_train = round(np.mean([len(part.train) for part in parts]))
            for seed in range(method["seeds"]):
                run = {"status": tuning["status"], "message": tuning.get("message"), "warnings": []}
                if tuning["status"] == "ok":
                    recipe = _recipe(method, tuning, overrides)
                    recipe["seed"] = derive_seed(spec["dataset"], split, seed)
                    run = _cached(worker, recipe, method, data, parts, folder)
                if run["status"] == "ok":
                    run["total_seconds"] = run["fit_seconds"] + tuning.get("total_seconds", 0)
                run["warnings"] = list(dict.fromkeys(run["warnings"] + tuning["warnings"]))
                runs.append(
                    {"split": split, "point": point, "seed": seed, "n_train": n_train} | run
                )
    write_json(output, {"failed": any(run["status"] == "failed" for run in runs), "runs": runs})
    return [run[key] for run in runs for key in ("file", "model") if run.get(key)]


def _recipe(method: Json, tuning: Json, overrides: Json) -> Json:
    steps, settings = separate(method, tuning["chosen"] | overrides)
    recipe = {"steps": list(steps.items()), "settings": settings, "learned": tuning["learned"]}
    return recipe | {key: method[key] for key in _RECIPE}


def _cached(
    worker: Worker, recipe: Json, method: Json, data: Data, parts: list[Split], folder: Path
) -> Json:
    path = folder / f"{digest(recipe, data.fingerprint(parts, recipe['named']))}.npz"
    model = path.with_suffix(".nc") if method["save"] else None
    if not (record := _stored(path, model)):
        print(f"fitting {path.name}", flush=True)
        record = worker.attempt(recipe, parts, model)
        if record["status"] != "ok":
            return record
        outputs = record.pop("outputs")
        record |= provenance(method["versions"]) | {"model_sha256": model and sha256(model)}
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

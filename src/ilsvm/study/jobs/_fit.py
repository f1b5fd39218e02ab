"""The job that makes a method's final fits, or those of a sweep, and keeps their predictions."""

import itertools
import json
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ilsvm._util.digests import digest
from ilsvm._util.files import Json, atomic, read_json, write_json
from ilsvm.datasets import Split, first_fraction

from .._imports import THRESHOLD_CLASSIFIER, import_object
from ._data import Data
from ._provenance import provenance
from ._runs import attempt, derive_seed, separate, skipped, subtract_thresholds

_RECIPE = ("estimator", "tasks", "unlabeled", "named", "code")
_UNTUNED: Json = {"status": "ok", "chosen": {}, "thresholds": None, "warnings": []}


def fit(spec: Json, output: str) -> None:
    data = Data(*spec["data"])
    method = spec["methods"][data.kind]
    tunings = read_json(spec["tuning"])["splits"] if spec["tuning"] else {}
    runs = []
    for split, (point, overrides) in itertools.product(spec["splits"], enumerate(spec["points"])):
        tuning = skipped(method, data) or tunings.get(str(split), _UNTUNED)
        parts = data.parts(split, spec["score_on"])
        if (fraction := overrides.get("train_fraction", 1)) < 1:
            parts = [
                Split(first_fraction(data.dataset, rows, fraction), held) for rows, held in parts
            ]
        overrides = {key: value for key, value in overrides.items() if key != "train_fraction"}
        n_train = round(np.mean([len(part.train) for part in parts]))
        for seed in range(method["seeds"]):
            record = {"status": tuning["status"], "message": tuning.get("message"), "warnings": []}
            if tuning["status"] == "ok":
                steps, settings = separate(method, tuning["chosen"] | overrides)
                recipe = {key: method[key] for key in _RECIPE}
                recipe |= {
                    "steps": list(steps.items()),
                    "settings": settings,
                    "thresholds": tuning["thresholds"],
                    "seed": derive_seed(spec["dataset"], split, seed),
                }
                record = _cached(recipe, method, data, parts, Path(output).parent / "fits")
            record["warnings"] = list(dict.fromkeys(record["warnings"] + tuning["warnings"]))
            runs.append(
                {"split": split, "point": point, "seed": seed, "n_train": n_train, **record}
            )
    write_json(output, {"failed": any(run["status"] == "failed" for run in runs), "runs": runs})


def _cached(recipe: Json, method: Json, data: Data, parts: list[Split], folder: Path) -> Json:
    path = folder / f"{digest(recipe, data.fingerprint(parts))}.npz"
    model = path.with_suffix(".nc") if method["save"] else None
    if not path.exists() or (model and not model.exists()):
        print(f"fitting {path.name}", flush=True)
        record = attempt(partial(_run, recipe, data, parts, model))
        if record["status"] != "ok":
            return record
        arrays = {name: record.pop(name) for name in ("predicted", "scores")}
        with atomic(path) as file:
            np.savez(file, record=json.dumps(record | provenance(method["versions"])), **arrays)
    with np.load(path) as stored:
        record = json.loads(stored["record"].item())
    return {**record, "file": path.as_posix(), "model": model and model.as_posix()}


def _run(recipe: Json, data: Data, parts: list[Split], model_path: Path | None) -> Json:
    # scikit-learn is slow to import, and cached jobs need none of it.
    from ._learner import Learner, apply_steps, build, fit_steps

    import_object(recipe["estimator"])  # before the clock starts
    seed, thresholds = recipe["seed"], recipe["thresholds"]
    predicted, scores, seconds, features = [], [], [], []
    for rows, held_rows in parts:
        start = time.process_time()
        pipeline, train = fit_steps(dict(recipe["steps"]), data, rows, seed)
        held = apply_steps(pipeline, data.inputs(held_rows))
        learner = Learner(recipe, recipe["settings"], data, seed)
        if model_path and not learner.is_single:
            raise ValueError("`save` needs a single model: set `tasks: own`.")
        # A saved model must carry its thresholds.
        wrapped = model_path is not None and thresholds is not None
        if wrapped:
            seen = slice(None) if train.task is None else np.unique(train.task)
            learner.models[None] = import_object(THRESHOLD_CLASSIFIER)(
                build(learner.definition, seed), thresholds=np.array(thresholds)[seen]
            )
        learner.fit(train, data.y[rows], held, recipe["unlabeled"])
        seconds.append(time.process_time() - start)
        features += learner.attribute("n_active_features_")

        values = learner.scores(held)
        if thresholds is not None and not wrapped:
            values = subtract_thresholds(values, thresholds, held.task)
        scores.append(values)
        predicted.append(learner.predict(held) if thresholds is None else (values > 0) * 1.0)
        if model_path:
            _save(pipeline, learner.models[None], data, model_path)
    return {
        "predicted": np.concatenate(predicted),
        "scores": np.concatenate(scores),
        "fit_seconds": float(np.mean(seconds)),
        "active_features": float(np.mean(features)) if features else np.nan,
        "solver": ", ".join(sorted({str(solver) for solver in learner.attribute("solver_")})),
    }


def _save(pipeline: Any, model: Any, data: Data, path: Path) -> None:
    from sklearn.pipeline import Pipeline

    from ilsvm.storage import save_model

    whole = Pipeline([*pipeline.steps, ("_model", model)])
    with atomic(path) as file:
        save_model(whole, file, dataset=data.dataset)

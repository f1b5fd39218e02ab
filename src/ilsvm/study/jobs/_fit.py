"""The job that makes methods' final fits, or those of a sweep, and keeps their outputs."""

import itertools
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ilsvm import storage
from ilsvm._util.digests import digest
from ilsvm._util.files import Json
from ilsvm.datasets import Split, first_fraction

from .. import fitting
from ..fitting import Data, separate
from ._provenance import provenance
from ._runs import cached, derive_seed, read_runs, skipped, write_runs
from ._tune import UNTUNED
from ._worker import Worker

_RECIPE = ("estimator", "inputs", "tasks", "unlabeled", "named", "weight_type", "requires", "code")


def fit(spec: Json, output: str) -> list[str]:
    return write_runs(spec, output, _runs)


def _runs(spec: Json, method: Json, data: Data, folder: Path) -> Iterator[Json]:
    tunings = {run["split"]: run for run in read_runs(spec["choices"], folder.name)}

    def fitted(tuning: Json, overrides: Json, parts: list[Split], seed: int) -> Json:
        if tuning["status"] != "ok":
            return {key: tuning[key] for key in ("status", "message", "warnings")}
        steps, settings = separate(method, tuning["chosen"] | overrides)
        recipe = {"steps": list(steps.items()), "settings": settings, "learned": tuning["learned"]}
        recipe |= {key: method[key] for key in _RECIPE} | {"seed": seed}
        path = folder / "fits" / f"{digest(recipe, data.fingerprint(parts, method['named']))}.npz"
        model = path.with_suffix(".nc") if method["save"] else None
        made_by = provenance(method["libraries"])
        run = cached(path, lambda: worker.attempt(recipe, parts, model) | made_by, model)
        if run["status"] == "ok":
            run["total_seconds"] = run["fit_seconds"] + tuning["total_seconds"]
        return run | {"warnings": list(dict.fromkeys(run["warnings"] + tuning["warnings"]))}

    with Worker(partial(_run, data), method.get("time_limit")) as worker:
        for split, point in itertools.product(spec["splits"], range(len(spec["points"]))):
            tuning = skipped(method, data) or tunings.get(split, UNTUNED)
            overrides, parts = dict(spec["points"][point]), data.parts(split, spec["score_on"])
            if (fraction := overrides.pop("train_fraction", 1)) < 1:
                parts = [Split(first_fraction(data.dataset, a, fraction), b) for a, b in parts]
            n_train = round(np.mean([len(part.train) for part in parts]))
            for seed in range(method["seeds"]):
                run = fitted(tuning, overrides, parts, derive_seed(spec["dataset"], split, seed))
                yield {"split": split, "point": point, "seed": seed, "n_train": n_train} | run


def _run(data: Data, recipe: Json, parts: list[Split], model: Path | None, around_fit: Any) -> Json:
    record, pipeline = fitting.fit_once(recipe, data, parts, bool(model), around_fit)
    if model:
        model.parent.mkdir(parents=True, exist_ok=True)
        storage.save_model(pipeline, model, dataset=data.dataset, keep_rows=True)
    return record

"""The job that scores every method's stored predictions and writes one dataset's cube."""

import json
from typing import Any

import numpy as np
import xarray as xr

from ilsvm._util.digests import digest
from ilsvm._util.files import Json

from .._cube_file import join_methods, write_cube
from .._reference import recorded_rows
from ..fitting import Data
from ..metrics.names import higher_is_better
from ._content import content_digest
from ._runs import read_runs
from ._scores import N_RESAMPLES, Scorer


def make_cube(spec: Json, output: str) -> None:
    builder = _Builder(spec)
    cube = join_methods([builder.method(method) for method in spec["methods"]])
    sweeps = {
        name: join_methods([builder.sweep(sweep, method) for method in sweep["fits"]])
        for name, sweep in spec["sweeps"].items()
    }
    write_cube(output, builder.describe(cube), sweeps)


def _tabulate(records: list[Json], sizes: dict[str, int], key: str, blank: Any) -> xr.Variable:
    """One method's values of `key`. Each record names its place along the first dimensions."""
    values = np.full([*sizes.values()], blank, object if isinstance(blank, str) else None)
    for record in records:
        if key in record:
            values[tuple(record[dim] for dim in sizes if dim in record)] = record[key]
    return xr.Variable(["method", *sizes], values[None])


class _Builder:
    def __init__(self, spec: Json) -> None:
        self.spec = spec
        self.data = data = Data.load(*spec["data"]) if spec["data"] else None
        self.kind = data.kind if data else spec["dataset"]["kind"]
        if data:
            needed = [spec["select_by"][self.kind], spec["study"]["rank_by"].get(_job(data))]
            self.scorer = Scorer(data, spec["metrics"], needed)
        self.metrics = self.scorer.names if data else []
        self.content = content_digest(data, spec["splits"]) if data else ""
        self.tasks = data.task_names if data else []

    def describe(self, cube: xr.Dataset) -> xr.Dataset:
        spec, data = self.spec, self.data
        sizes = np.zeros((spec["splits"], 2), dtype=int)
        read: Json = {"kind": self.kind, "rows": 0, "features": 0, "checksums": {}}
        read |= {"partition": "", "job": None, "doubts": []}
        study = {"select_by": spec["select_by"][self.kind], "metric_notes": {}, "metric_errors": {}}
        if data:
            study |= {"metric_notes": self.scorer.notes, "metric_errors": self.scorer.errors}
            read |= {"job": _job(data), "doubts": data.dataset.doubts}
            read |= {"subkind": data.dataset.subkind, "split": _way_of_splitting(data)}
            sizes[:] = [[len(rows) for rows in split] for split in data.splits[: spec["splits"]]]
            read["rows"], read["features"] = map(int, data.dataset.X.shape)
            read["checksums"] = data.dataset.checksums
            folds = [[fold.test.tolist() for fold in folds] for folds in data.folds]
            tests = [split.test.tolist() for split in data.splits]
            read["partition"] = digest(folds[: spec["splits"]], tests[: spec["splits"]])
            read["content"] = self.content
            if data.task is not None and data.y.ndim == 1:
                read["task_rows"] = np.bincount(data.task).tolist()
                read["tasks_are_groups"] = data.dataset.task_name == (data.dataset.group_name or "")
        cube = cube.assign(n_train=("split", sizes[:, 0]), n_test=("split", sizes[:, 1]))
        return cube.assign_attrs(
            dataset=json.dumps(spec["dataset"] | read),
            study=json.dumps(spec["study"] | study),
        )

    def method(self, method: Json) -> xr.Dataset:
        if method["recorded"]:
            return recorded_rows(method, self.content, self.metrics)
        spec, definition = self.spec, method["definitions"][self.kind]
        sizes = {"split": spec["splits"], "seed": definition["seeds"] or spec["seeds"]}
        runs = read_runs(method["fits"], method["name"])
        resample = self.metrics if sizes["split"] == 1 else []
        runs = [self.scorer.scored(run, spec["study"]["score_on"], True, resample) for run in runs]
        runs = [run | {"warnings": "\n".join(run["warnings"])} for run in runs]
        by_task = sizes | {"task": len(self.tasks), "metric": len(self.metrics)}
        variables = self._outcomes(runs, sizes) | self._tuning(method)
        variables["task_score"] = _tabulate(runs, by_task, "task_score", np.float32("nan"))
        variables |= {key: _tabulate(runs, sizes, key, "") for key in ("warnings", "solver")}
        if not runs:
            variables["status"][:] = "skipped"
            variables["message"][:] = definition["skip"] if self.data else "data not supplied"
        statuses = {*variables["status"].values.flat}
        made = next((run for run in runs if run["status"] == "ok"), {})
        about = {
            "method_status": next(s for s in ("failed", "ok", "skipped") if s in statuses),
            "label": definition["label"],
            "family": definition["family"],
            "version": method["versions"][self.kind],
            "commit": made.get("commit", ""),
            "definition": json.dumps(definition),
            "environment": json.dumps(made["environment"]) if made else "",
        }
        variables |= {name: ("method", [text]) for name, text in about.items()}
        return self._labelled(variables, method["name"], task=np.array(self.tasks, dtype=str))

    def sweep(self, sweep: Json, method: str) -> xr.Dataset:
        described, runs = sweep["sweep"], read_runs(sweep["fits"][method], method)
        sizes = {dim: max(run[dim] for run in runs) + 1 for dim in ("point", "split")}
        # A sweep has many runs, so it resamples only the metrics that its table shows.
        resample = [self.spec["select_by"][self.kind], "f1_macro"] if sizes["split"] == 1 else []
        runs = [self.scorer.scored(run, described["score_on"], False, resample) for run in runs]
        variables = self._outcomes(runs, sizes | {"seed": max(run["seed"] for run in runs) + 1})
        variables["n_train"] = _tabulate(runs, sizes, "n_train", 0)[0]
        swept = [described["points"][point].get(described["setting"]) for point in sweep["order"]]
        value = [float(v) if type(v) in (int, float) else np.nan for v in swept]
        dataset = self._labelled(variables, method, point=sweep["order"], value=("point", value))
        return dataset.assign_attrs(sweep=json.dumps(described))

    def _outcomes(self, runs: list[Json], sizes: dict[str, int]) -> Json:
        by_metric = sizes | {"metric": len(self.metrics)}
        found = {
            "score": _tabulate(runs, by_metric, "score", np.nan),
            "status": _tabulate(runs, sizes, "status", "unused"),
            "message": _tabulate(runs, sizes, "message", ""),
        }
        if self.data and sizes["split"] == 1:
            drawn = by_metric | {"resample": N_RESAMPLES}
            found["resampled_score"] = _tabulate(runs, drawn, "resampled_score", np.float32("nan"))
        return found

    def _tuning(self, method: Json) -> Json:
        tunings = [t for t in read_runs(method["tunings"], method["name"]) if t["status"] == "ok"]
        tunings = [tuning | {"chosen": json.dumps(tuning["chosen"])} for tuning in tunings]
        tried = [
            each | {"split": tuning["split"], "candidate": n, "text": json.dumps(each["settings"])}
            for tuning in tunings
            for n, each in enumerate(tuning["candidates"])
        ]
        splits = {"split": self.spec["splits"]}
        candidates = splits | {"candidate": max((c["candidate"] for c in tried), default=0) + 1}
        folds = candidates | {"fold": self.spec["study"]["folds"]}
        return {
            "chosen": _tabulate(tunings, splits, "chosen", ""),
            "tune_seconds": _tabulate(tunings, splits, "seconds", np.nan),
            "candidate_settings": _tabulate(tried, candidates, "text", ""),
            "candidate_score": _tabulate(tried, candidates, "score", np.nan),
            "fold_score": _tabulate(tried, folds, "folds", np.nan),
        }

    def _labelled(self, variables: Json, method: str, **coords: object) -> xr.Dataset:
        better = np.array([higher_is_better(m, self.spec["metrics"]) for m in self.metrics], int)
        coords |= {"method": [method], "metric": np.array(self.metrics, dtype=str)}
        dataset = xr.Dataset(variables, {**coords, "higher_is_better": ("metric", better)})
        counted = {dim: np.arange(n) for dim, n in dataset.sizes.items() if dim not in coords}
        return dataset.assign_coords(counted)


def _way_of_splitting(data: Data) -> str:
    """Repeated rows are kept together too, but their groups have no name."""
    if data.time_ordered:
        return "forward"
    return "grouped" if data.dataset.group_name else "random"


def _job(data: Data) -> str:
    if data.y.ndim == 2:
        return "labels" if data.kind == "labels" else "targets"
    job = "regression" if data.kind == "regression" else "classes"
    return job if data.task is None else f"task-{job}"

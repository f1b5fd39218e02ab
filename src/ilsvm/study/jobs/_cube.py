"""The job that scores every method's stored predictions and writes one dataset's cube."""

import json

import numpy as np
import xarray as xr

from ilsvm._util.digests import digest
from ilsvm._util.files import Json

from .._cube_file import join_methods, text_array, write_cube
from .._reference import RecordedRows
from ..fitting import Data
from ..metrics.names import higher_is_better
from ._content import content_digest
from ._runs import read_choices, read_runs
from ._scores import N_RESAMPLES, Scorer

_RUN = ("method", "split", "seed")


def make_cube(spec: Json, output: str) -> None:
    builder = _Builder(spec)
    recorded = RecordedRows(builder.content)
    parts = [
        recorded.of(method, builder.metrics) if method["recorded"] else builder.method(method)
        for method in spec["methods"]
    ]
    cube = join_methods(parts)
    sweeps = builder.sweeps()
    write_cube(output, builder.describe(cube), sweeps)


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
        definition = method["definitions"][self.kind]
        runs = read_runs(method["fits"], method["name"])
        shape = (1, self.spec["splits"], definition["seeds"] or self.spec["seeds"])
        score = np.full((*shape, len(self.metrics)), np.nan)
        task_score = np.full((*shape, len(self.tasks), len(self.metrics)), np.nan, np.float32)
        text = {name: text_array(shape) for name in ("status", "message", "warnings", "solver")}
        text["status"][:] = "unused" if runs else "skipped"
        if not runs:
            text["message"][:] = definition["skip"] if self.data else "data not supplied"
        for run in runs:
            cell = (0, run["split"], run["seed"])
            run = self.scorer.scored(run, self.spec["study"]["score_on"], by_task=True)
            run["warnings"] = "\n".join(run["warnings"])
            for name, values in text.items():
                values[cell] = run.get(name, "")
            if run["status"] == "ok":
                score[cell], task_score[cell] = run["score"], run["task_score"]

        statuses = set(text["status"].ravel())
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
        variables: Json = {
            "score": ((*_RUN, "metric"), score),
            "task_score": ((*_RUN, "task", "metric"), task_score),
            **{name: (_RUN, values) for name, values in text.items()},
            **{name: ("method", text_array((1,), value)) for name, value in about.items()},
            **self._tuning(method),
            **self._resampled(runs, _RUN, score, self.spec["study"]["score_on"], self.metrics),
        }
        return self._labelled(variables, method["name"], task=np.array(self.tasks, dtype=str))

    def _resampled(
        self, runs: list[Json], dims: tuple[str, ...], score: np.ndarray, score_on: str, only: list
    ) -> Json:
        """On a single split, each run's scores under the resamples that all methods share."""
        if not self.data or score.shape[dims.index("split")] > 1:
            return {}
        found = np.full((*score.shape, N_RESAMPLES), np.nan, np.float32)
        for run in runs:
            cell = (0, *(run[dim] for dim in dims[1:]))
            scored = [m for m, s in zip(self.metrics, score[cell], strict=True) if np.isfinite(s)]
            if wanted := [metric for metric in scored if metric in only]:
                found[cell] = self.scorer.resampled(run, score_on, wanted)
        return {"resampled_score": ((*dims, "metric", "resample"), found)}

    def _tuning(self, method: Json) -> Json:
        choices = read_choices(method["tunings"], method["name"])
        records = {split: record for split, record in choices.items() if record["status"] == "ok"}
        n_candidates = max((len(record["candidates"]) for record in records.values()), default=0)
        shape = (1, self.spec["splits"], max(n_candidates, 1))
        chosen, seconds = text_array(shape[:2]), np.full(shape[:2], np.nan)
        settings, scores = text_array(shape), np.full(shape, np.nan)
        folds = np.full((*shape, self.spec["study"]["folds"]), np.nan)
        for split, record in records.items():
            chosen[0, split], seconds[0, split] = json.dumps(record["chosen"]), record["seconds"]
            for position, candidate in enumerate(record["candidates"]):
                cell = (0, split, position)
                settings[cell] = json.dumps(candidate["settings"])
                scores[cell], folds[cell] = candidate["score"], candidate["folds"]
        tried = ("method", "split", "candidate")
        return {
            "chosen": (tried[:2], chosen),
            "tune_seconds": (tried[:2], seconds),
            "candidate_settings": (tried, settings),
            "candidate_score": (tried, scores),
            "fold_score": ((*tried, "fold"), folds),
        }

    def sweeps(self) -> dict[str, xr.Dataset]:
        return {
            name: join_methods([self._sweep(sweep, *item) for item in sweep["fits"].items()])
            for name, sweep in self.spec["sweeps"].items()
        }

    def _sweep(self, sweep: Json, method: str, paths: list[str]) -> xr.Dataset:
        described, runs = sweep["sweep"], read_runs(paths, method)
        dims = ("method", "point", "split", "seed")
        shape = (1, *(max(run[dim] for run in runs) + 1 for dim in dims[1:]))
        score = np.full((*shape, len(self.metrics)), np.nan)
        status, message = text_array(shape, "unused"), text_array(shape)
        n_train = np.zeros(shape[1:3], dtype=int)
        for run in runs:
            cell = (0, run["point"], run["split"], run["seed"])
            run = self.scorer.scored(run, described["score_on"], by_task=False)
            score[cell] = run.get("score", np.nan)
            status[cell], message[cell] = run["status"], run["message"]
            n_train[cell[1:3]] = run["n_train"]
        # A sweep has many runs, so it resamples only the metrics that its table shows.
        shown = [self.spec["select_by"][self.kind], "f1_macro"]
        variables = {
            **self._resampled(runs, dims, score, described["score_on"], shown),
            "score": ((*dims, "metric"), score),
            "status": (dims, status),
            "message": (dims, message),
            "n_train": (dims[1:3], n_train),
        }
        swept = [described["points"][point].get(described["setting"]) for point in sweep["order"]]
        value = [float(v) if type(v) in (int, float) else np.nan for v in swept]
        dataset = self._labelled(variables, method, point=sweep["order"], value=("point", value))
        return dataset.assign_attrs(sweep=json.dumps(described))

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

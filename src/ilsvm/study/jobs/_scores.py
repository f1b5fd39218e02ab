"""Scoring stored outputs. An added metric that raises empties its own column only."""

import traceback
import warnings
from contextlib import suppress

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.files import Json

from ..fitting import Data
from ..metrics import measure, measure_resamples, measure_tasks, resamples, sampling_units
from ..metrics.names import OVER_ROWS, RECORDED, metric_names
from ._runs import read_outputs
from ._worker import brief, distinct, is_fault

# Enough for a standard error, which is all that reports take from them.
N_RESAMPLES = 200


class Scorer:
    def __init__(self, data: Data, added: Json, needed: list[str]) -> None:
        self.data, self.added = data, added
        names = metric_names(data.kind, added)
        is_matrix = data.y.ndim == 2
        idle = set() if is_matrix else {*OVER_ROWS}
        idle |= set() if data.dataset.subkind == "count" else {"poisson_deviance"}
        idle -= {*added, *needed}
        self.computed = [name for name in names if name not in idle]
        self.recorded = [name for name in RECORDED if name not in names]
        self.names = self.computed + self.recorded
        flattened = [name for name in names if name in added and "over" not in added[name]]
        self.notes = dict.fromkeys(flattened if is_matrix else [], "over entries")
        self.errors: dict[str, str] = {}

    def scored(self, run: Json, score_on: str, by_task: bool, resample: list[str]) -> Json:
        """The run with its `score`, `task_score`, and the `resampled_score` of some metrics."""
        if run["status"] != "ok":
            return run
        data, outputs = self.data, read_outputs(run["file"])
        rows = data.held_out(run["split"], score_on)
        entries = data.entries(rows, outputs)
        score = np.full(len(self.names), np.nan)
        score[len(self.computed) :] = [run[name] for name in self.recorded]
        n_tasks = len(data.task_names) if by_task else 0
        task_score = np.full((n_tasks, len(self.names)), np.nan)
        with warnings.catch_warnings(record=True, action="always") as caught:
            for position, name in enumerate(self.computed):
                try:
                    score[position] = measure(name, self.added, entries)
                except Exception as error:
                    if name not in self.added or is_fault(error):
                        raise
                    traceback.print_exc()
                    self.errors.setdefault(name, brief(error))
                    warnings.warn(f"The metric {name} raised {brief(error)}", stacklevel=1)
                    continue
                if n_tasks:
                    task_score[:, position] = measure_tasks(name, self.added, entries, n_tasks)
            for name in ("f1_macro", "roc_auc") if n_tasks and data.kind == "labels" else ():
                if undefined := np.isnan(task_score[:, self.names.index(name)]).sum():
                    message = f"{name} is undefined for {undefined} of {n_tasks} tasks."
                    warnings.warn(message, stacklevel=1)
        run = run | {"score": score, "task_score": task_score}
        defined = [name for at, name in enumerate(self.computed) if np.isfinite(score[at])]
        if wanted := [name for name in defined if name in resample]:
            run["resampled_score"] = self._resampled(rows, outputs, run["split"], wanted)
        return run | {"warnings": run["warnings"] + distinct(caught or [])}

    def _resampled(self, rows: Array, outputs: Json, split: int, wanted: list[str]) -> Array:
        """Metrics × resamples of the held-out rows. Those not `wanted` stay NaN."""
        data = self.data
        group = None if data.group is None else data.group[rows]
        units = sampling_units(len(rows), group, data.time_ordered)
        draws = list(resamples(units, split, N_RESAMPLES))
        counts = np.column_stack([np.bincount(drawn, minlength=len(rows)) for drawn in draws])
        entries, found = data.entries(rows, outputs), np.full((len(self.names), len(draws)), np.nan)
        for name in wanted:
            scores = found[self.names.index(name)]
            if name not in self.added:
                scores[:] = measure_resamples(name, entries, counts)
                continue
            # A user's metric may take no weights, and may be undefined on some resamples.
            for number, drawn in enumerate(draws):
                picked = data.entries(rows[drawn], {k: v[drawn] for k, v in outputs.items()})
                with warnings.catch_warnings(action="ignore"), suppress(Exception):
                    scores[number] = measure(name, self.added, picked)
        return found

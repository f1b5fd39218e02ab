"""One study on one dataset: its settings there, and the jobs that read and split the data."""

import math
from collections.abc import Callable, Collection, Iterable
from functools import cache
from pathlib import Path

from ilsvm._util.digests import sha256
from ilsvm._util.files import Json
from ilsvm.datasets import KINDS, SUBKINDS, count_splits, input_files, is_supplied

from .._code import find_code
from ..metrics.names import DEFAULT_SELECTION, metric_names, threshold_metric
from ._config import Config, check_split, require, study_catalogue
from ._jobs import Job
from ._methods import resolve
from ._resources import Size
from ._views import View

SHOWN_ONLY = ("title", "tag", "credit", "size", "suite")
# The kinds of problem that a study's `rank_by` tells apart.
JOBS = ("classes", "labels", "targets", "task-classes", "task-regression", "regression")
_JOB_CODE = ["ilsvm.study.jobs"]
_DEFAULTS: Json = {"seeds": 1, "folds": 5, "jobs_per_method": 1, "score_on": "test"}


class Part:
    def __init__(
        self, config: Config, study: str, name: str, add: Callable[[Job], Job], view: View
    ) -> None:
        self.config, self.study, self.name, self.add = config, study, name, add
        general = config.studies[study]
        own = general.get("per_dataset", {}).get(name, {})
        self.settings = settings = _DEFAULTS | general | own
        self.catalogue = study_catalogue(config, general)
        self.entry = entry = dict(config.datasets[name])
        if override := general.get("split", {}) | own.get("split", {}):
            check_split(override, f"studies.{study}.split")
            entry["split"] = entry.get("split", {}) | override
        # The kind of a user's dataset is known only once it is read, so its jobs carry all three.
        declared = entry.get("kind", "count" if "exposure" in entry else "")
        self.subkind = declared if declared in SUBKINDS else None
        self.kinds = [SUBKINDS.get(declared, declared)] if declared else list(KINDS)
        self._choose_metrics(general, own)

        sweeps = {
            key: sweep | sweep.get("per_dataset", {}).get(name, {})
            for key, sweep in settings.get("sweeps", {}).items()
            if name in sweep.get("datasets", [name])
        }
        swept = [method for sweep in sweeps.values() for method in sweep["methods"]]
        settings["methods"] = list(dict.fromkeys([*settings["methods"], *swept]))
        self.sweeps = {k: sweep for k, sweep in sweeps.items() if view.shows(name, k, sweep)}
        # A view of sweeps needs only the methods that they vary.
        swept = [method for sweep in self.sweeps.values() for method in sweep["methods"]]
        needed = [view.methods, swept if view.sweeps else None, config.only_methods]
        self.methods = [m for m in selected(settings["methods"], *needed) if m not in view.without]
        self.n_splits = min(count_splits(entry), settings.get("splits", math.inf))
        shares = min(settings["jobs_per_method"], self.n_splits)
        self.shares = [list(range(first, self.n_splits, shares)) for first in range(shares)]
        self.definitions = cache(self._definitions)
        self.data = self._prepare() if self.methods and is_supplied(entry) else []

    def running(self, method: str) -> list[Json]:
        return [found for found in self.definitions(method).values() if not found["skip"]]

    def seeds(self, method: Json) -> int:
        """How often a method is fitted on each split. Its own number replaces the study's."""
        return 1 if method["deterministic"] else method["seeds"] or self.settings["seeds"]

    def _choose_metrics(self, general: Json, own: Json) -> None:
        added, place = self.config.metrics, f"studies.{self.study}"
        select_by, rank_by = own.get("select_by", {}), own.get("rank_by", {})
        if isinstance(name := select_by, str):
            kinds = [kind for kind in self.kinds if name in metric_names(kind, added)]
            select_by = dict.fromkeys(kinds or self.kinds, name)
        layers = (DEFAULT_SELECTION, general.get("select_by", {}), select_by)
        self.select_by = self._narrowed(layers, self.kinds)
        if isinstance(rank_by, str):
            rank_by = dict.fromkeys(JOBS, rank_by)
        self.rank_by = self._narrowed((general.get("rank_by", {}), rank_by), JOBS)
        named = [*general.get("metrics", []), *self.select_by.values(), *self.rank_by.values()]
        self.metrics = {metric: added[metric] for metric in named if metric in added}
        for kind, metric in self.select_by.items():
            known = metric_names(kind, self.metrics)
            require([metric], known, f"{place}.select_by", f"a metric for {kind}")
        known = [metric for kind in KINDS for metric in metric_names(kind, self.metrics)]
        require(self.rank_by.values(), known, f"{place}.rank_by", "a metric")

    def _narrowed(self, layers: Iterable[Json], keys: Iterable[str]) -> Json:
        """Later layers win. In each, a metric for this dataset's subkind takes all `keys`."""
        metrics: Json = {}
        for layer in layers:
            metrics |= {key: name for key, name in layer.items() if key not in SUBKINDS}
            if self.subkind and self.subkind in layer:
                metrics |= dict.fromkeys(keys, layer[self.subkind])
        return metrics

    def _definitions(self, name: str) -> dict[str, Json]:
        found = {
            kind: resolve(self.catalogue, name, self.name, self.subkind or kind)
            for kind in self.kinds
        }
        for kind, method in found.items():
            method["search"] = self.settings.get("search", method["search"])
            if method["thresholds"] is True:
                metric = self.select_by[kind]
                built_in = metric not in self.metrics
                method["thresholds"] = threshold_metric(metric) if built_in else "f1"
        return found

    def _prepare(self) -> list[str]:
        entry, folder = self.entry, self.config.data_dir
        paths = [path.as_posix() for path in input_files(entry, folder)]
        pinned = {Path(folder, name).as_posix() for name in entry.get("downloads", {})}
        self.size = Size.of(entry, paths)
        code = find_code(["ilsvm.datasets", *filter(None, [entry.get("loader")])], _JOB_CODE)
        # Only listed rows are read with the data, so other splits share one reading.
        unused = (*SHOWN_ONLY, *["split"] * ("rows" not in entry.get("split", {})))
        spec: Json = {
            "entry": {key: value for key, value in entry.items() if key not in unused},
            "folder": folder,
            "checksums": {path: checksum(path) for path in paths if path not in pinned},
            "code": code,
        }
        wildcards, resources = {"dataset": self.name}, self.size.resources(fits=1, copies=20)
        data = self.add(Job("read", wildcards, spec, paths, resources)).output
        spec = {"split": entry.get("split"), "n_splits": count_splits(entry), "data": [data]}
        spec |= {"folds": self.settings["folds"], "code": code}
        return [data, self.add(Job("split", wildcards, spec, [data], resources)).output]


def selected(names: Iterable[str], *only: Collection[str] | None) -> list[str]:
    """Those that every one of the selections holds. None selects all."""
    return [name for name in names if all(kept is None or name in kept for kept in only)]


@cache
def checksum(path: str) -> str | None:
    """None for a missing file, which Snakemake reports if a requested study needs it."""
    return sha256(path) if Path(path).is_file() else None

"""Every job of every study, worked out from the config without reading data or importing numpy."""

import math
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ilsvm._util.digests import digest, sha256
from ilsvm._util.files import Json
from ilsvm.datasets import count_splits, input_files, is_supplied

from .._errors import ConfigError
from .._home import WORKFLOW
from .._imports import CHOOSE_THRESHOLDS
from .._metric_names import BUILT_IN, DEFAULT_SELECTION, higher_is_better, metric_names
from ._config import CONFIG_FOLDER, Config, load_config, require, study_catalogue
from ._jobs import OUTPUTS, Job
from ._methods import KINDS, import_paths, resolve, search_stages
from ._resources import Size
from ._sources import NOT_IN_FITS, code_digest, library_versions

REFERENCE = WORKFLOW.parents[1] / "docs" / "results"
_SHOWN_ONLY = ("title", "tag", "credit", "size")
_PICTURED = ("ilsvm", "mt-ilsvm")
_TAKEN = {*OUTPUTS, "all", "cache", "download", "fetch", "reference"}


class Plan:
    """Studies that need the same job get the same `Job`, and so share its output."""

    def __init__(self, user_config: Mapping[str, Any]) -> None:
        self.config = config = load_config(user_config)
        self.jobs: dict[str, Job] = {}
        self.downloads = _downloads(config)
        for name in config.metrics.keys() & BUILT_IN:
            raise ConfigError(f"metrics.{name}: a built-in metric has this name.")
        for name in config.studies:
            if name in _TAKEN or name.startswith(("record-", "report-")):
                raise ConfigError(f"studies.{name}: the workflow uses this name; choose another.")
        self.studies = {name: Study(self, name) for name in config.studies}

    def add(self, job: Job) -> Job:
        return self.jobs.setdefault(job.key, job)

    def job(self, wildcards: Any) -> Job:
        if wildcards.key not in self.jobs:
            raise ConfigError("The config, data or code changed during this run. Run again.")
        return self.jobs[wildcards.key]

    def files_to_fetch(self) -> list[str]:
        config = self.config
        entries = [config.datasets[name] for name in config.only_datasets or config.datasets]
        return [_download_path(config, name) for e in entries for name in e.get("downloads", {})]


class Study:
    def __init__(self, plan: Plan, name: str) -> None:
        config = plan.config
        self.plan, self.name = plan, name
        self.settings = study = config.studies[name]
        self.catalogue = study_catalogue(config, study)
        self.select_by = DEFAULT_SELECTION | study.get("select_by", {})
        self.metrics = {
            metric: config.metrics[metric]
            for metric in [*study.get("metrics", []), *self.select_by.values()]
            if metric in config.metrics
        }
        for kind, metric in self.select_by.items():
            known = metric_names(kind, self.metrics)
            require([metric], known, f"studies.{name}.select_by", f"a metric for {kind}")
        self.jobs: dict[str, Job] = {}
        planned = [_OnDataset(self, d) for d in _selected(study["datasets"], config.only_datasets)]
        self.parts = {part.name: part for part in planned if part.methods}
        cubes = {dataset: part.cube().output for dataset, part in self.parts.items()}
        pictures = [job.output for part in self.parts.values() for job in part.pictures()]
        exported = {d: part.exported() for d, part in self.parts.items() if part.data}
        fits = [path for e in exported.values() for paths in e["fits"].values() for path in paths]

        spec: Json = {"datasets": exported, "code": _code(["ilsvm.study.jobs._export"], ())}
        export = self.add(Job("export", {"study": name}, spec, fits))
        spec = {"cubes": cubes, "pictures": pictures, "style": _report_digest()}
        self.report = self.add(Job("report", {"study": name}, spec, [*cubes.values(), *pictures]))
        spec = {"study": name, "cubes": cubes, "summary": self.report.output}
        self.check = self.add(
            Job("check", {"study": name}, spec, [self.report.output, export.output])
        )
        order = {dataset: part.settings["methods"] for dataset, part in self.parts.items()}
        self.record = {"cubes": cubes, "datasets": study["datasets"], "methods": order}
        self.record["folder"] = str(REFERENCE / name)

    def add(self, job: Job) -> Job:
        self.jobs[job.key] = job = self.plan.add(job)
        return job

    def targets(self) -> list[str]:
        """Named one by one, so that Snakemake remakes any that is missing."""
        if not self.parts:
            raise ConfigError(f"only_methods and only_datasets leave nothing of {self.name!r}.")
        outputs = [job.output for job in self.jobs.values() if job.stage != "prepare"]
        return outputs + list(self.report_files().values())

    def report_files(self) -> dict[str, str]:
        names = {"page": "report.html", "scores": "scores.csv"}
        names |= {folder: folder for folder in ("cubes", "tables", "figures")}
        return {key: f"results/{self.name}/{name}" for key, name in names.items()}


class _OnDataset:
    """One study's jobs on one dataset."""

    def __init__(self, study: Study, name: str) -> None:
        config = study.plan.config
        self.study, self.name = study, name
        self.entry = entry = config.datasets[name]
        self.settings: Json = {"seeds": 1, "folds": 5, "jobs_per_method": 1, "score_on": "test"}
        self.settings |= study.settings | study.settings.get("per_dataset", {}).get(name, {})
        sweeps = self.settings.get("sweeps", {}).values()
        swept = [m for s in sweeps if name in s.get("datasets", [name]) for m in s["methods"]]
        self.settings["methods"] = list(dict.fromkeys([*self.settings["methods"], *swept]))
        self.methods = _selected(self.settings["methods"], config.only_methods)
        # The kind of a user's dataset is known only once it is read, so its jobs carry all three.
        self.kinds = [entry["kind"]] if "kind" in entry else list(KINDS)
        self.n_splits = min(count_splits(entry), self.settings.get("splits", math.inf))
        shares = min(self.settings["jobs_per_method"], self.n_splits)
        self.shares = [list(range(first, self.n_splits, shares)) for first in range(shares)]
        self.definitions = cache(self._definitions)
        self.fits = cache(self._fits)
        self.tunings = cache(self._tunings)
        self.data: list[str] = []
        if self.methods and is_supplied(entry):
            self._prepare(config)

    def _prepare(self, config: Config) -> None:
        paths = [path.as_posix() for path in input_files(self.entry, config.data_dir)]
        own = [path for path in paths if path not in self.study.plan.downloads]
        self.size = Size.of(self.entry, paths)
        spec = {
            "entry": {key: value for key, value in self.entry.items() if key not in _SHOWN_ONLY},
            "folder": config.data_dir,
            "files": {path: _checksum(path) for path in own},
            "folds": self.settings["folds"],
            "code": _code(["ilsvm.study.jobs._prepare"], ()),
        }
        resources = self.size.resources(fits=1, copies=20)
        job = self.study.add(Job("prepare", {"dataset": self.name}, spec, paths, resources))
        self.data = [f"{job.output}.data.npz", f"{job.output}.splits.npz"]

    def _definitions(self, name: str) -> dict[str, Json]:
        found = {kind: resolve(self.study.catalogue, name, self.name, kind) for kind in self.kinds}
        for kind, method in found.items():
            method["search"] = self.settings.get("search", method["search"])
            if method["thresholds"] is True:
                metric = self.study.select_by[kind]
                method["thresholds"] = (
                    metric if metric in ("accuracy", "f1_micro", "f1_macro") else "f1"
                )
        return found

    def _running(self, name: str) -> list[Json]:
        return [method for method in self.definitions(name).values() if not method["skip"]]

    def _method_job(self, stage: str, name: str, spec: Json, fits: int, needs: list[str]) -> Job:
        imports = [
            path for method in spec["methods"].values() for path in method.get("imports", [])
        ]
        spec = {"dataset": self.name, "data": self.data, **spec, "code": _code(imports)}
        declared = {k: v for method in self._running(name) for k, v in method["resources"].items()}
        copies = 10 + (self.settings["folds"] if stage == "tune" else 0)
        resources = self.size.resources(fits * len(spec["splits"]), copies, declared)
        wildcards = {"dataset": self.name, "method": name}
        return self.study.add(Job(stage, wildcards, spec, self.data + needs, resources))

    def _tunings(self, name: str, waiting: tuple[str, ...] = ()) -> list[str | None]:
        """The tuning output for each share of the splits; None if there is nothing to tune."""
        running = self._running(name)
        if not any(method["grid"] or method["thresholds"] for method in running):
            return [None] * len(self.shares)
        reused: list[str | None] = [None] * len(self.shares)
        if sources := {method["tuned_as"] for method in running} - {None}:
            require(sources, self.study.catalogue, f"methods.{name}.tuned_as", "a method")
            if len(sources) > 1 or sources & {name, *waiting}:
                raise ConfigError(
                    f"methods.{name}.tuned_as must name one other method, in no circle."
                )
            reused = self.tunings(sources.pop(), (*waiting, name))
        methods = {kind: self._to_tune(kind, m) for kind, m in self.definitions(name).items()}
        candidates = 1 if reused[0] else max(map(_count_candidates, running))
        return [
            self._method_job(
                "tune",
                name,
                {"methods": methods, "splits": splits, "reuse": reuse},
                candidates * self.settings["folds"],
                [reuse] if reuse else [],
            ).output
            for splits, reuse in zip(self.shares, reused, strict=True)
        ]

    def _to_tune(self, kind: str, method: Json) -> Json:
        if method["skip"]:
            return {"skip": method["skip"]}
        select_by = self.study.select_by[kind]
        added = {name: m for name, m in self.study.metrics.items() if name == select_by}
        functions = [metric["function"] for metric in added.values()]
        takes_scores = select_by == "roc_auc" or added.get(select_by, {}).get("input") == "scores"
        return _shared(method, ["ilsvm.study.jobs._tune", *functions]) | {
            "grid": list(method["grid"].items()),
            "stages": search_stages(method),
            "path": method["path"],
            "thresholds": method["thresholds"],
            "select_by": select_by,
            "metrics": added,
            "input": "scores" if takes_scores else "predictions",
            "sign": 1 if higher_is_better(select_by, added) else -1,
        }

    def _fits(self, name: str, sweep: str | None = None) -> list[str]:
        if not self.data or not self._running(name):
            return []
        options = self.settings
        if sweep:
            options = {**options, "seeds": 1, **self._sweep(sweep)}
        points = list(_points(options).values()) if sweep else [{}]
        on_test = options["score_on"] == "test"
        methods = {}
        for kind, method in self.definitions(name).items():
            methods[kind] = {"skip": method["skip"]}
            if not method["skip"]:
                methods[kind] = _shared(method, ["ilsvm.study.jobs._fit", *import_paths(points)])
                methods[kind]["versions"] = library_versions(methods[kind]["imports"])
                methods[kind]["save"] = method["save"] and on_test and not sweep
            methods[kind]["seeds"] = 1 if method["deterministic"] else options["seeds"]
        fits = len(points) * max(m["seeds"] for m in methods.values())
        fits *= 1 if on_test else options["folds"]
        outputs = []
        for share, tuning in zip(self.shares, self.tunings(name), strict=True):
            if splits := [split for split in share if split < options.get("splits", math.inf)]:
                spec = {"methods": methods, "splits": splits, "tuning": tuning, "points": points}
                spec["score_on"] = options["score_on"]
                stage, needs = "sweep" if sweep else "fit", [tuning] if tuning else []
                outputs.append(self._method_job(stage, name, spec, fits, needs).output)
        return outputs

    def _sweep(self, name: str) -> Json:
        sweep = self.settings["sweeps"][name]
        return sweep | sweep.get("per_dataset", {}).get(self.name, {})

    def _sweeps(self) -> Json:
        sweeps = {}
        for name in self.settings.get("sweeps", {}):
            sweep = self._sweep(name)
            if self.name not in sweep.get("datasets", [self.name]):
                continue
            fits = {m: self.fits(m, name) for m in _selected(sweep["methods"], self.methods)}
            if fits := {method: paths for method, paths in fits.items() if paths}:
                points = _points(sweep)
                described = {
                    "name": name,
                    "label": sweep.get("label", sweep.get("setting", name)),
                    "setting": sweep.get("setting"),
                    "points": points,
                    "score_on": sweep.get("score_on", self.settings["score_on"]),
                    "scale": sweep.get("scale", "linear"),
                }
                sweeps[name] = {"sweep": described, "order": list(points), "fits": fits}
        return sweeps

    def cube(self) -> Job:
        entry, study = self.entry, self.study
        methods: list[Json] = [
            {
                "name": name,
                "definitions": {
                    kind: {key: value for key, value in method.items() if key != "resources"}
                    for kind, method in self.definitions(name).items()
                },
                "fits": self.fits(name),
                "tunings": list(filter(None, self.tunings(name))) if self.fits(name) else [],
            }
            for name in self.methods
        ]
        sweeps = self._sweeps()
        tag = entry.get("tag", "")
        functions = [metric["function"] for metric in study.metrics.values()]
        spec = {
            "data": self.data,
            "dataset": {
                "name": self.name,
                "label": entry.get("title", self.name),
                "kind": self.kinds[0],
                "note": tag if self.data else "not run: data not supplied",
                "credit": entry.get("credit", ""),
                "synthetic": tag == "synthetic",
                "stand_in": tag == "stand-in",
                "supplied": bool(self.data),
            },
            "study": {
                "name": study.name,
                "title": self.settings.get("title", study.name),
                "description": self.settings.get("description", ""),
                "datasets": _selected(self.settings["datasets"], study.plan.config.only_datasets),
                "folds": self.settings["folds"],
                "score_on": self.settings["score_on"],
            },
            "select_by": study.select_by,
            "metrics": study.metrics,
            "splits": self.n_splits,
            "seeds": self.settings["seeds"],
            "methods": methods,
            "sweeps": sweeps,
            "code": _code(["ilsvm.study.jobs._cube", *functions]),
        }
        inputs = [path for method in methods for path in method["tunings"] + method["fits"]]
        inputs += [
            p for sweep in sweeps.values() for paths in sweep["fits"].values() for p in paths
        ]
        return study.add(Job("cube", {"dataset": self.name}, spec, self.data + inputs))

    def pictures(self) -> Iterable[Job]:
        for name in _selected(self.settings.get("pictures", _PICTURED), self.methods):
            saves = any(method["save"] for method in self._running(name))
            if saves and self.settings["score_on"] == "test" and (fits := self.fits(name)):
                wildcards = {"dataset": self.name, "method": name}
                spec: Json = {"data": self.data, "fit": fits[0], "prefix": f"{self.name}.{name}"}
                spec["code"] = _code(["ilsvm.study.jobs._pictures"], ("ilsvm.storage",))
                yield self.study.add(Job("pictures", wildcards, spec, [*self.data, fits[0]]))

    def exported(self) -> Json:
        fits = {name: self.fits(name) for name in self.methods}
        options = {"splits": self.n_splits, "score_on": self.settings["score_on"]}
        return {"data": self.data, "fits": fits, **options}


def _shared(method: Json, imports: list[str]) -> Json:
    """The part of a definition that both tuning and fitting depend on."""
    imports = sorted({*imports, *import_paths(method)})
    imports += [CHOOSE_THRESHOLDS] if method["thresholds"] else []
    keys = ("estimator", "settings", "tasks", "needs", "unlabeled", "skip")
    return {key: method[key] for key in keys} | {
        "steps": list(method["steps"].items()),  # a list, since digests ignore the order of keys
        "named": method["save"],
        "imports": imports,
        "code": code_digest(imports),
    }


def _code(paths: Iterable[str], ignore: tuple[str, ...] = NOT_IN_FITS) -> Json:
    """What a job needs to confirm that it runs the code it was planned for."""
    paths = sorted(set(paths))
    return {
        "paths": paths,
        "ignore": None if ignore is NOT_IN_FITS else ignore,
        "digest": code_digest(paths, ignore),
    }


def _count_candidates(method: Json) -> int:
    stages = search_stages(method)
    return sum(math.prod(len(method["grid"][key]) for key in stage) for stage in stages)


def _points(sweep: Json) -> dict[str, Json]:
    return sweep.get("points") or {str(v): {sweep["setting"]: v} for v in sweep["values"]}


def _selected(names: Iterable[str], only: Iterable[str] | None) -> list[str]:
    return [name for name in names if only is None or name in only]


@cache
def _checksum(path: str) -> str | None:
    """None for a missing file, which Snakemake reports if a requested study needs it."""
    return sha256(path) if Path(path).is_file() else None


@cache
def _report_digest() -> str:
    package = Path(__file__).parents[2]
    files = [*(package / "report").rglob("*"), *CONFIG_FOLDER.glob("*.*")]
    files = [f for f in files if f.is_file() and f.suffix != ".pyc" and f.name != "datasets.yaml"]
    return digest(sorted(map(sha256, files)), code_digest(["ilsvm.report._publish"]))


def _download_path(config: Config, name: str) -> str:
    return Path(config.data_dir, name).as_posix()


def _downloads(config: Config) -> dict[str, Json]:
    downloads: dict[str, Json] = {}
    for dataset, entry in config.datasets.items():
        for name, source in entry.get("downloads", {}).items():
            spec = {"name": name, **source, "folder": config.data_dir}
            if downloads.setdefault(_download_path(config, name), spec)["sha256"] != spec["sha256"]:
                raise ConfigError(f"datasets.{dataset}: another dataset has a different {name}.")
    return downloads

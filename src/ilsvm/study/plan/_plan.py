"""A study's jobs, worked out from the config without reading data or importing numpy."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ilsvm._util.digests import digest, sha256
from ilsvm._util.files import Json
from ilsvm.datasets import KINDS

from .._code import find_code
from .._errors import ConfigError
from .._home import BUILT_IN_REFERENCE, CONFIG, REFERENCE
from ..metrics.names import RESERVED
from ._config import Config, load_config, study_catalogue
from ._fits import Fits
from ._jobs import OUTPUTS, Job
from ._methods import import_paths, resolve
from ._part import Part, selected
from ._recorded import entry_digest
from ._results import cube_job, export_job, pictures_job
from ._views import View, layout, table_layouts, view_of

_TAKEN = {*OUTPUTS, "all", "cache", "download", "fetch", "reference", "report", "table", "figure"}
_TAKEN |= {"pdf", "table1", "table2", "table3", "table4", "figure2"}
_RECORDED = "reference/"


class Plan:
    """A study is planned when it is first asked for. Studies share the jobs that they both need."""

    def __init__(self, user_config: Mapping[str, Any]) -> None:
        self.config = config = load_config(user_config)
        self.jobs: dict[str, Job] = {}
        self.downloads = _downloads(config)
        for name in config.metrics.keys() & RESERVED:
            raise ConfigError(f"metrics.{name}: a built-in metric has this name.")
        for name in config.studies:
            if name in _TAKEN or name.startswith("record-"):
                raise ConfigError(f"studies.{name}: the workflow uses this name; choose another.")
        self._studies: dict[tuple[str, str], StudyPlan] = {}
        # This folder's record, or else the one that came with the package.
        self.record_folder = REFERENCE if any(REFERENCE.glob("*/*.nc")) else BUILT_IN_REFERENCE
        self.recorded = sorted({path.parent.name for path in self.record_folder.glob("*/*.nc")})

    def study(self, name: str, shown: str = "") -> "StudyPlan":
        """All of a study, or what one table or figure needs. "reference/NAME" is its record."""
        shown = re.sub("-(published|differences)$", "", shown)
        if (name, shown) not in self._studies:
            self._studies[name, shown] = StudyPlan(self, name, shown)
        return self._studies[name, shown]

    def job(self, wildcards: Any) -> Job:
        """A cluster job knows only its wildcards, so any study with its dataset may hold it."""
        key, dataset = wildcards["key"], wildcards.get("dataset")
        for name, study in self.config.studies.items():
            if name == wildcards.get("study") or dataset in study["datasets"]:
                # A batch for one table has fewer methods, and so another key, than the study's.
                for shown in ["", *_narrow_names(study) * study.get("batch", False)]:
                    if key not in self.jobs:
                        with suppress(ConfigError):  # the job belongs to another study
                            self.study(name, shown)
        if key not in self.jobs:
            raise ConfigError("The config, data or code changed during this run. Run again.")
        return self.jobs[key]

    def files_to_fetch(self) -> list[str]:
        config = self.config
        entries = [config.datasets[name] for name in config.only_datasets or config.datasets]
        return [_download_path(config, name) for e in entries for name in e.get("downloads", {})]

    def versions(self, study: str, datasets: Iterable[str]) -> Json:
        """The version that each method declares today, by dataset, method and kind."""
        settings = self.config.studies.get(study, {})
        catalogue = study_catalogue(self.config, settings)
        parts = [settings, *settings.get("per_dataset", {}).values()]
        parts += settings.get("sweeps", {}).values()
        methods = sorted({method for part in parts for method in part.get("methods", [])})
        found: Json = {}
        for dataset in datasets:
            kind = self.config.datasets.get(dataset, {}).get("kind")
            found[dataset] = {
                method: [
                    resolve(catalogue, method, dataset, each)["version"] or 1
                    for each in ([kind] if kind else KINDS)
                ]
                for method in methods
            }
        return found


class StudyPlan:
    def __init__(self, plan: Plan, name: str, shown: str) -> None:
        config = plan.config
        self.plan, self.name = plan, name
        self.jobs: dict[str, Job] = {}
        self.parts: dict[str, Part] = {}
        self.cubes: dict[str, str] = {}
        # Recorded methods that are fitted all the same: the datasets, by reason and method.
        self.refitted: dict[str, dict[str, list[str]]] = {}
        study = config.studies.get(name.removeprefix(_RECORDED), {"datasets": []})
        view = view_of(config, study, shown) if shown else View()
        spec: Json = {"only": shown, "tables": table_layouts(study), "style": _report_digest()}
        spec |= {"pictures": [], "provenance": None, "recorded": None}
        if name.startswith(_RECORDED):
            spec |= self._plan_record(name.removeprefix(_RECORDED), view)
        else:
            spec |= self._plan_fits(study, view, whole=not shown)
        if not spec["cubes"]:
            is_narrowed = config.only_methods or config.only_datasets
            selection = " that only_methods and only_datasets leave" if is_narrowed else ""
            raise ConfigError(f"{name!r} has nothing{selection} for {shown or 'a report'}.")
        self.draw = self.add(Job("draw", {"study": name}, spec, spec["cubes"] + spec["pictures"]))
        if self.parts and not shown:
            spec = {"study": name, "drawn": [self.draw.output]}
            self.check = self.add(Job("check", {"study": name}, spec, [self.export.output]))

    def _plan_record(self, name: str, view: View) -> Json:
        paths = sorted((self.plan.record_folder / name).glob("*.nc"))
        paths = [path for path in paths if view.datasets is None or path.stem in view.datasets]
        versions = self.plan.versions(name, [path.stem for path in paths])
        recorded = {"versions": versions, "checksums": list(map(sha256, paths))}
        return {"cubes": list(map(str, paths)), "recorded": recorded}

    def _plan_fits(self, study: Json, view: View, whole: bool) -> Json:
        config, pictures, exported = self.plan.config, [], []
        for dataset in selected(study["datasets"], config.only_datasets, view.datasets):
            part = Part(config, self.name, dataset, self.add, view)
            if not part.methods:
                continue
            self.parts[dataset], planned = part, Fits(part)
            for method, reason in planned.recorded.refused.items():
                if part.running(method):
                    self.refitted.setdefault(reason, {}).setdefault(method, []).append(dataset)
            self.cubes[dataset] = cube_job(part, planned).output
            if whole and part.data:
                pictures += pictures_job(part, planned)
                exported.append(planned)
        spec: Json = {"cubes": list(self.cubes.values()), "pictures": pictures}
        if whole:
            self.export = self.add(export_job(self.name, exported))
            spec["provenance"] = self._provenance(study)
        return spec

    @property
    def record(self) -> Json:
        """What `record-STUDY` stores, and all that tells later whether it still holds."""
        parts = self.parts.values()
        return {
            "cubes": self.cubes,
            "folder": str(REFERENCE / self.name),
            "datasets": self.plan.config.studies[self.name]["datasets"],
            "methods": {part.name: part.settings["methods"] for part in parts},
            "entries": {part.name: entry_digest(part) for part in parts},
        }

    def _provenance(self, study: Json) -> Json:
        """What the results keep of the config and of users' code, besides what cubes hold."""
        parts = self.parts.values()
        config: Json = {
            "study": {"name": self.name} | {k: v for k, v in study.items() if k != "variants"},
            "datasets": {part.name: part.entry for part in parts},
            "metrics": {name: metric for part in parts for name, metric in part.metrics.items()},
        }
        running = [found for part in parts for name in part.methods for found in part.running(name)]
        paths = {*import_paths([running, study.get("sweeps")])}
        paths |= {metric["function"] for metric in config["metrics"].values()}
        paths |= {part.entry["loader"] for part in parts if "loader" in part.entry}
        return {"config": config, "imports": sorted(paths)}

    def add(self, job: Job) -> Job:
        self.jobs[job.key] = job = self.plan.jobs.setdefault(job.key, job)
        return job

    def targets(self) -> list[str]:
        """Named one by one, so that Snakemake remakes any that is missing."""
        return [job.output for job in self.jobs.values()]


def _narrow_names(study: Json) -> list[str]:
    """A table or figure for each view that may leave out some of a dataset's methods."""
    sweeps = [f"sweep-{name}" for name in study.get("sweeps", {})]
    return [*table_layouts(study), *layout()["figures"], *sweeps]


@cache
def _report_digest() -> str:
    files = [*(Path(__file__).parents[2] / "report").rglob("*"), *CONFIG.glob("*.*")]
    files = [f for f in files if f.is_file() and f.suffix != ".pyc" and "datasets" not in f.name]
    return digest(sorted(map(sha256, files)), find_code(["ilsvm.report"]))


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

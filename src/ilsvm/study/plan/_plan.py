"""A study's jobs, worked out from the config without reading data or importing numpy."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from ilsvm._util.digests import digest, sha256
from ilsvm._util.files import Json

from .._code import find_code
from .._errors import ConfigError
from .._home import REFERENCE
from ..metrics.names import RESERVED
from ._config import CONFIG_FOLDER, Config, load_config
from ._fits import Fits
from ._jobs import OUTPUTS, Job
from ._methods import import_paths
from ._part import Part, selected
from ._recorded import entry_digest
from ._results import cube_job, picture_jobs

_TAKEN = {*OUTPUTS, "all", "cache", "download", "fetch", "reference"}


class Plan:
    """A study is planned when it is first asked for. Studies share the jobs that they both need."""

    def __init__(self, user_config: Mapping[str, Any]) -> None:
        self.config = config = load_config(user_config)
        self.jobs: dict[str, Job] = {}
        self._makers: dict[str, str] = {}
        self.downloads = _downloads(config)
        for name in config.metrics.keys() & RESERVED:
            raise ConfigError(f"metrics.{name}: a built-in metric has this name.")
        for name in config.studies:
            if name in _TAKEN or name.startswith(("record-", "report-")):
                raise ConfigError(f"studies.{name}: the workflow uses this name; choose another.")
        self.studies = _Studies(config.studies, lambda name: Study(self, name))

    def add(self, job: Job) -> Job:
        self._makers |= dict.fromkeys(job.outputs, job.stage)
        return self.jobs.setdefault(job.key, job)

    def job(self, wildcards: Any) -> Job:
        """A cluster job knows only its wildcards, so any study with its dataset may hold it."""
        key, dataset = wildcards["key"], wildcards.get("dataset")
        if key in self.jobs:
            return self.jobs[key]
        for name, study in self.config.studies.items():
            if name == wildcards.get("study") or dataset in study["datasets"]:
                with suppress(KeyError, ConfigError):  # it belongs to another study
                    return self.studies[name].jobs[key]
        raise ConfigError("The config, data or code changed during this run. Run again.")

    def made_by(self, job: Job, stages: tuple[str, ...]) -> list[str]:
        """Those of a job's inputs that jobs of these stages make."""
        return [path for path in job.inputs if self._makers.get(path) in stages]

    def files_to_fetch(self) -> list[str]:
        config = self.config
        entries = [config.datasets[name] for name in config.only_datasets or config.datasets]
        return [_download_path(config, name) for e in entries for name in e.get("downloads", {})]


class _Studies(Mapping[str, "Study"]):
    def __init__(self, names: Json, plan: Callable[[str], "Study"]) -> None:
        self._names, self._plan = names, cache(plan)

    def __getitem__(self, name: str) -> "Study":
        return self._plan(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Study:
    def __init__(self, plan: Plan, name: str) -> None:
        config = plan.config
        self.plan, self.name = plan, name
        study = config.studies[name]
        self.jobs: dict[str, Job] = {}
        datasets = selected(study["datasets"], config.only_datasets)
        parts = [Part(config, name, dataset, self.add) for dataset in datasets]
        self.parts = {part.name: part for part in parts if part.methods}
        cubes, pictures, exported = {}, [], {}
        # Recorded methods that are fitted all the same: the datasets, by reason and method.
        self.refitted: dict[str, dict[str, list[str]]] = {}
        for dataset, part in self.parts.items():
            planned = Fits(part)
            for method, reason in planned.recorded.refused.items():
                if part.running(method):
                    self.refitted.setdefault(reason, {}).setdefault(method, []).append(dataset)
            cubes[dataset] = cube_job(part, planned).output
            pictures += [job.output for job in picture_jobs(part, planned)]
            if part.data:
                exported[dataset] = {
                    "data": part.data,
                    "fits": {method: planned.fits(method) for method in part.methods},
                    "splits": part.n_splits,
                    "score_on": part.settings["score_on"],
                }
        fits = [path for e in exported.values() for paths in e["fits"].values() for path in paths]

        spec: Json = {"datasets": exported, "code": find_code([], ["ilsvm.study.jobs"])}
        data = [path for part in self.parts.values() for path in part.data]
        export = self.add(Job("export", {"study": name}, spec, data + fits))
        spec = {"cubes": cubes, "pictures": pictures, "style": _report_digest()}
        spec |= self._provenance(study)
        spec["key"] = key = digest(spec)
        self.report = self.add(Job("report", {"study": name}, spec, [*cubes.values(), *pictures]))
        spec = {"study": name, "cubes": cubes, "summary": self.report.output, "report": key}
        self.check = self.add(
            Job(
                "check", {"study": name}, spec, [self.report.output, export.output, *cubes.values()]
            )
        )
        self.cubes = cubes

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
        self.jobs[job.key] = job = self.plan.add(job)
        return job

    def targets(self) -> list[str]:
        """Named one by one, so that Snakemake remakes any that is missing."""
        if not self.parts:
            raise ConfigError(f"only_methods and only_datasets leave nothing of {self.name!r}.")
        outputs = [job.output for job in self.jobs.values() if job.stage != "prepare"]
        return outputs + list(report_files(self.name).values())


def report_files(study: str) -> dict[str, str]:
    names = {"page": "report.html", "scores": "scores.csv"}
    names |= {folder: folder for folder in ("cubes", "tables", "figures")}
    return {key: f"results/{study}/{name}" for key, name in names.items()}


@cache
def _report_digest() -> str:
    package = Path(__file__).parents[2]
    files = [*(package / "report").rglob("*"), *CONFIG_FOLDER.glob("*.*")]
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

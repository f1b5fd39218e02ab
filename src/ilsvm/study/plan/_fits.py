"""The jobs that tune and fit one study's methods on one dataset."""

import math
from collections.abc import Iterable, Iterator
from functools import cache

from ilsvm._util.digests import digest
from ilsvm._util.files import Json

from .._code import defining_modules, find_code
from .._errors import ConfigError
from ._config import require
from ._jobs import Job
from ._methods import import_paths, search_stages
from ._part import Part
from ._recorded import find_recorded

# One job's splits, and the tuning that it reads.
_Share = tuple[list[int], str | None]
_SHARED = ("estimator", "settings", "inputs", "tasks", "needs", "unlabeled", "skip", "requires")


class Fits:
    def __init__(self, part: Part) -> None:
        self.part = part
        self.recorded = find_recorded(part)
        self.fits = cache(self._fits)
        self.tunings = cache(self._tunings)

    def sweep(self, name: str) -> Json:
        sweep = self.part.settings["sweeps"][name]
        sweep = sweep | sweep.get("per_dataset", {}).get(self.part.name, {})
        points = sweep.get("points") or {str(v): {sweep["setting"]: v} for v in sweep["values"]}
        return sweep | {"points": points}

    def _tunings(self, name: str, waiting: tuple[str, ...] = ()) -> list[str | None]:
        """The tuning output for each share of the splits; None if there is nothing to tune."""
        part = self.part
        running = part.running(name)
        reused: list[str | None] = [None] * len(part.shares)
        if not any(method["grid"] or method["thresholds"] for method in running):
            return reused
        if sources := {method["tuned_as"] for method in running} - {None}:
            require(sources, part.catalogue, f"methods.{name}.tuned_as", "a method")
            if len(sources) > 1 or sources & {name, *waiting}:
                raise ConfigError(
                    f"methods.{name}.tuned_as must name one other method, in no circle."
                )
            reused = self.tunings(sources.pop(), (*waiting, name))
        methods = {kind: self._to_tune(kind, m) for kind, m in part.definitions(name).items()}
        fits = part.settings["folds"] * (1 if reused[0] else max(map(_count_candidates, running)))
        shares = zip(part.shares, reused, strict=True)
        return [*self._jobs("tune", name, {"methods": methods}, shares, fits)]

    def _to_tune(self, kind: str, method: Json) -> Json:
        if method["skip"]:
            return {"skip": method["skip"]}
        select_by = self.part.select_by[kind]
        added = {name: m for name, m in self.part.metrics.items() if name == select_by}
        functions = [metric["function"] for metric in added.values()]
        return self._shared(method, functions, ["ilsvm.study.metrics"]) | {
            "settings": method["settings"] | method["while_tuning"],
            "grid": list(method["grid"].items()),
            "stages": search_stages(method),
            "path": method["path"],
            "thresholds": method["thresholds"],
            "select_by": select_by,
            "metrics": added,
        }

    def _fits(self, name: str, sweep: str | None = None) -> list[str]:
        part = self.part
        if not part.data or not part.running(name) or name in self.recorded.sources:
            return []
        options = part.settings | ({"seeds": 1, **self.sweep(sweep)} if sweep else {})
        points = list(options["points"].values()) if sweep else [{}]
        on_test = options["score_on"] == "test"
        methods = {}
        for kind, method in part.definitions(name).items():
            methods[kind] = {"skip": method["skip"]}
            if not method["skip"]:
                methods[kind] = self._shared(method, list(import_paths(points)), [])
                methods[kind]["save"] = method["save"] and on_test and not sweep
            methods[kind]["seeds"] = 1 if method["deterministic"] else options["seeds"]
        fits = len(points) * max(m["seeds"] for m in methods.values())
        fits *= 1 if on_test else options["folds"]
        shares = [
            (splits, tuning)
            for share, tuning in zip(part.shares, self.tunings(name), strict=True)
            if (splits := [split for split in share if split < options.get("splits", math.inf)])
        ]
        spec = {"methods": methods, "points": points, "score_on": options["score_on"]}
        return [*self._jobs("sweep" if sweep else "fit", name, spec, shares, fits)]

    def _shared(self, method: Json, imports: list[str], sources: list[str]) -> Json:
        """The part of a definition that both tuning and fitting depend on."""
        imports = sorted({*imports, *import_paths(method), *method["requires"]})
        imports += ["ilsvm.choose_thresholds"] if method["thresholds"] else []
        code = find_code(imports, sources + _fitting_sources())
        return {key: method[key] for key in _SHARED} | {
            "steps": list(
                method["steps"].items()
            ),  # a list, since digests ignore the order of keys
            "named": method["save"],
            "weight_type": self.part.entry.get("weight_type"),
            "imports": imports,
            "code": code["digest"],
            "versions": code["versions"],
        }

    def _jobs(
        self, stage: str, name: str, spec: Json, shares: Iterable[_Share], fits: int
    ) -> Iterator[str]:
        part, methods = self.part, spec["methods"].values()
        imports = [path for method in methods for path in method.get("imports", [])]
        sources = ["ilsvm.study.jobs", "ilsvm.study.metrics", *_fitting_sources()]
        spec = spec | {
            "dataset": part.name,
            "data": part.data,
            "time_limit": {kind: m["time_limit"] for kind, m in part.definitions(name).items()},
            "code": find_code(imports, sources),
        }
        common, wildcards = digest(spec), {"dataset": part.name, "method": name}
        declared = {k: v for method in part.running(name) for k, v in method["resources"].items()}
        copies = 10 + (part.settings["folds"] if stage == "tune" else 0)
        for splits, tuning in shares:
            own = spec | {"splits": splits, "tuning": tuning}
            inputs = [*part.data, tuning] if tuning else part.data
            resources = part.size.resources(fits * len(splits), copies, declared)
            job = Job(stage, wildcards, own, inputs, resources, spec_digest=f"{common}{splits}")
            yield part.add(job).output


@cache
def _fitting_sources() -> list[str]:
    """A fit is named by the rows that it receives, not by how they were read and drawn."""
    return ["ilsvm.study.fitting", *defining_modules("ilsvm.datasets.Preprocessor")]


def _count_candidates(method: Json) -> int:
    stages = search_stages(method)
    return sum(math.prod(len(method["grid"][key]) for key in stage) for stage in stages)

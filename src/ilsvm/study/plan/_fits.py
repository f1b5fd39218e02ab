"""The jobs that tune and fit one study's methods on one dataset."""

import math
from collections.abc import Iterable, Sequence
from functools import cache

from ilsvm._util.files import Json

from .._code import defining_modules, find_code
from .._errors import ConfigError
from ._config import require
from ._jobs import Job
from ._methods import import_paths, search_stages
from ._part import Part
from ._recorded import find_recorded

# The methods of one job.
_Batch = tuple[str, ...]
_SHARED = ("estimator", "settings", "inputs", "tasks", "needs", "unlabeled", "skip", "requires")


class Fits:
    def __init__(self, part: Part) -> None:
        self.part = part
        self.recorded = find_recorded(part)
        self._tune_jobs, self._fit_jobs = cache(self._tune), cache(self._fit)

    def sweep(self, name: str) -> Json:
        sweep = self.part.sweeps[name]
        points = sweep.get("points") or {str(v): {sweep["setting"]: v} for v in sweep["values"]}
        return sweep | {"points": points}

    def tunings(self, name: str, waiting: _Batch = ()) -> list[str]:
        """The file of choices for each share of the splits; none if there is nothing to tune."""
        if not self._is_tuned(name):
            return []
        tuned = [m for m in self.part.methods if self._is_tuned(m)]
        return self._tune_jobs(self._batch(name, tuned), waiting)

    def fits(self, name: str, sweep: str | None = None) -> list[str]:
        if not self._is_fitted(name):
            return []
        peers = [m for m in self.part.methods if not sweep or m in self.sweep(sweep)["methods"]]
        return self._fit_jobs(self._batch(name, peers), sweep)

    def _is_fitted(self, name: str) -> bool:
        is_due = self.part.data and self.part.running(name)
        return bool(is_due) and name not in self.recorded.sources

    def _is_tuned(self, name: str) -> bool:
        return any(method["grid"] or method["thresholds"] for method in self.part.running(name))

    def _batch(self, name: str, peers: Iterable[str]) -> _Batch:
        """With `batch`, methods share a job, unless they wait for another or ask for resources."""
        together = [
            peer
            for peer in peers
            if self._is_fitted(peer)
            and not any(m["tuned_as"] or m["resources"] for m in self.part.running(peer))
        ]
        return tuple(together) if self.part.settings.get("batch") and name in together else (name,)

    def _tune(self, names: _Batch, waiting: _Batch) -> list[str]:
        part, reused = self.part, []
        running = [method for name in names for method in part.running(name)]
        if sources := {method["tuned_as"] for method in running} - {None}:
            place = f"methods.{names[0]}.tuned_as"
            require(sources, part.catalogue, place, "a method")
            if len(sources) > 1 or sources & {*names, *waiting}:
                raise ConfigError(f"{place} must name one other method, in no circle.")
            reused = [self.tunings(sources.pop(), waiting + names)]
        methods = {
            name: {kind: self._to_tune(kind, m) for kind, m in part.definitions(name).items()}
            for name in names
        }
        candidates = sum(max(map(_count_candidates, part.running(name))) for name in names)
        fits = part.settings["folds"] * (1 if any(reused) else candidates)
        return self._jobs("tune", {"methods": methods}, reused, math.inf, fits)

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
            "tuned_as": method["tuned_as"],
            "select_by": select_by,
            "metrics": added,
        }

    def _fit(self, names: _Batch, sweep: str | None) -> list[str]:
        part = self.part
        options = part.settings | ({"seeds": 1, **self.sweep(sweep)} if sweep else {})
        points = list(options["points"].values()) if sweep else [{}]
        on_test = options["score_on"] == "test"

        def to_fit(method: Json) -> Json:
            seeds = part.seeds(method | {"seeds": options["seeds"]} if sweep else method)
            if method["skip"]:
                return {"skip": method["skip"], "seeds": seeds}
            save = method["save"] and on_test and not sweep
            shared = self._shared(method, [*import_paths(points)], [])
            return shared | {"seeds": seeds, "save": save}

        methods = {
            name: {kind: to_fit(method) for kind, method in part.definitions(name).items()}
            for name in names
        }
        runs = sum(max(m["seeds"] for m in kinds.values()) for kinds in methods.values())
        fits = runs * len(points) * (1 if on_test else options["folds"])
        spec = {"methods": methods, "points": points, "score_on": options["score_on"]}
        choices = [self.tunings(name) for name in names]
        stage = "sweep" if sweep else "fit"
        return self._jobs(stage, spec, choices, options.get("splits", math.inf), fits)

    def _shared(self, method: Json, imports: list[str], sources: list[str]) -> Json:
        """The part of a definition that both tuning and fitting depend on."""
        imports = sorted({*imports, *import_paths(method), *method["requires"]})
        imports += ["ilsvm.choose_thresholds"] if method["thresholds"] else []
        code = find_code(imports, sources + _fitting_sources())
        return {key: method[key] for key in _SHARED} | {
            "steps": list(method["steps"].items()),  # a list, as digests ignore the order of keys
            "named": method["save"],
            "weight_type": self.part.entry.get("weight_type"),
            "time_limit": method["time_limit"],
            "imports": imports,
            "code": code["digest"],
            "libraries": list(code["versions"]),
        }

    def _jobs(
        self, stage: str, spec: Json, choices: Sequence[list[str]], n_splits: float, fits: int
    ) -> list[str]:
        """One job for each share of the first `n_splits` splits. Each split takes `fits` fits."""
        part, names = self.part, list(spec["methods"])
        methods = [method for kinds in spec["methods"].values() for method in kinds.values()]
        imports = [path for method in methods for path in method.get("imports", [])]
        sources = ["ilsvm.study.jobs", "ilsvm.study.metrics", *_fitting_sources()]
        spec = spec | {"dataset": part.name, "data": part.data, "code": find_code(imports, sources)}
        label = names[0] if len(names) == 1 else f"{len(names)}+methods"
        declared = {k: v for m in part.running(names[0]) for k, v in m["resources"].items()}
        copies = 10 + (part.settings["folds"] if stage == "tune" else 0)
        outputs = []
        for number, share in enumerate(part.shares):
            if splits := [split for split in share if split < n_splits]:
                chosen = list(dict.fromkeys(files[number] for files in choices if files))
                job = Job(
                    stage,
                    {"dataset": part.name, "method": label},
                    spec | {"splits": splits, "choices": chosen},
                    part.data + chosen,
                    part.size.resources(fits * len(splits), copies, declared),
                )
                outputs.append(part.add(job).output)
        return outputs


@cache
def _fitting_sources() -> list[str]:
    """A fit is named by the rows that it receives, not by how they were read and drawn."""
    preprocessing = ["ilsvm.tabular", *defining_modules("ilsvm.datasets.Preprocessor")]
    return ["ilsvm.study.fitting", *preprocessing]


def _count_candidates(method: Json) -> int:
    stages = search_stages(method)
    return sum(math.prod(len(method["grid"][key]) for key in stage) for stage in stages)

"""One dataset's results, and the questions that tables and figures ask of them."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import xarray as xr

from ilsvm._util.files import Json
from ilsvm.study import read_cube
from ilsvm.study.plan import layout

from ._config import style
from ._stats import NOT_APPLICABLE, Difference, Runs, paired_difference

COSTS = ("active_features", "fit_seconds")


class Method:
    """What a cube says of one method. `texts` are its variables by method. Old cubes lack some."""

    def __init__(self, name: str, texts: dict[str, str]) -> None:
        self.definition = definition = json.loads(texts.get("definition") or "{}")
        self.environment: Json = json.loads(texts.get("environment") or "{}")
        self.label, self.family = texts.get("label") or name, texts.get("family", "")
        self.version, self.commit = texts.get("version", ""), texts.get("commit", "")
        self.is_active = texts.get("method_status") in ("ok", "failed")
        self.is_recorded = bool(texts.get("recorded"))  # taken from another study's record
        self.is_new = definition.get("origin") == "ours"  # a model that the paper does not have
        self.is_decoupled = definition.get("joint") is False
        self.is_constant = str(definition.get("estimator")).startswith("sklearn.dummy.")
        self.follows_2011 = definition.get("protocol") == "2011"
        # The kind of processor that ran it. Recorded scores have no times, and so need none.
        hardware = None if self.is_recorded else self.environment.get("hardware")
        self.machine = f"{hardware['cpu']} {hardware.get('model')}" if hardware else ""
        # These two depend on the rest of the study, which sets them.
        self.is_old = self.is_timed_elsewhere = False


class Scores:
    """What a cube and its sweeps share."""

    def __init__(self, data: xr.Dataset) -> None:
        order = ("method", "point", "split", "seed", "task")
        self.data = data.transpose(*order, ..., missing_dims="ignore")
        self.arrays = {name: values.values for name, values in self.data.variables.items()}
        self.methods, self.metrics = self._names("method"), self._names("metric")

    def _names(self, dimension: str) -> list[str]:
        return [str(name) for name in self.arrays.get(dimension, [])]

    def _gather(self, at: tuple[int, ...], metric: str, tasks: Sequence[int] = ()) -> Runs:
        status, drawn = self.arrays["status"][at], None
        if metric not in self.metrics:
            scores = np.full(status.shape, np.nan)
        elif tasks:
            by_task = self.arrays["task_score"][at][..., self.metrics.index(metric)]
            scores = np.ma.masked_invalid(by_task[..., tasks]).mean(axis=-1).filled(np.nan)
        else:
            scores = self.arrays["score"][at][..., self.metrics.index(metric)]
            if "resampled_score" in self.arrays:
                drawn = self.arrays["resampled_score"][at][0, :, self.metrics.index(metric)]
        return Runs.judged(scores, status, self.arrays["message"][at], drawn)


class Sweep(Scores):
    """Scores along one setting, or at named points."""

    def __init__(self, data: xr.Dataset) -> None:
        super().__init__(data)
        self.info: Json = json.loads(data.attrs["sweep"])
        self.name, self.setting = self.info["name"], self.info["setting"]
        self.points, self.values = self._names("point"), self.arrays["value"].astype(float)
        self.numeric = bool(np.isfinite(self.values).all())
        ran = np.isin(self.arrays["status"], ["ok", "failed"])
        self.active = [method for method, did in zip(self.methods, ran, strict=True) if did.any()]

    def runs(self, method: str, point: str, metric: str) -> Runs:
        if method not in self.methods or point not in self.points or metric not in self.metrics:
            return Runs.absent(NOT_APPLICABLE)
        return self._gather((self.methods.index(method), self.points.index(point)), metric)


class Cube(Scores):
    """`cube[name]` is a `Method`, which is blank if the study has no such method."""

    def __init__(self, path: Path) -> None:
        data, sweeps = read_cube(path)
        super().__init__(data)
        self.path, self.tasks = path, self._names("task")
        self.sweeps = [Sweep(sweep) for sweep in sweeps.values()]
        self.runs = cache(self._runs)

        self.info = info = json.loads(data.attrs["dataset"])
        self.name, self.kind, self.supplied = info["name"], info["kind"], info["supplied"]
        self.job: str = info.get("job") or self.kind
        self.shown_name: str = info["label"] or self.name
        self.paper_name: str = layout()["same_data"].get(self.name, self.name)

        self.study = study = json.loads(data.attrs["study"])
        self.select_by, self.metric_errors = study["select_by"], study.get("metric_errors", {})
        ranked = (study.get("rank_by") or {}).get(self.job)
        self.main_metric: str = ranked if ranked in self.metrics else self.select_by
        # The metrics that say how well a method predicts.
        costs = (*COSTS, "total_seconds")
        self.qualities = [m for m in self.metrics if m not in costs and self.direction(m)]

        texts = [str(name) for name, values in data.items() if values.dims == ("method",)]
        self._methods = {
            method: Method(method, {name: str(self.array(name, method)) for name in texts})
            for method in self.methods
        }
        self.active = [method for method in self.methods if self[method].is_active]
        subject = study.get("compare_with")
        self.compare_with: str | None = subject if subject in self.active else None

    def __getitem__(self, method: str) -> Method:
        return self._methods.get(method) or Method(method, {})

    @property
    def title(self) -> str:
        """The dataset's label, which always admits to a stand-in or to generated data."""
        label = self.shown_name
        return label + " (stand-in)" * self.is_stand_in + " (synthetic)" * self.info["synthetic"]

    @property
    def in_the_paper(self) -> bool:
        """Whether its scores belong in the paper's tables: its own splits, and their test rows."""
        named = {name for table in layout()["tables"].values() for name in table["datasets"]}
        # Older cubes do not say. Among them, those of leaderboards have other splits.
        resplit = self.info.get("resplit", bool(self.study.get("rank_by")))
        is_apart = self.study["name"] in layout()["apart"] or self.study["score_on"] != "test"
        return self.paper_name in named and not resplit and not is_apart

    @property
    def is_stand_in(self) -> bool:
        """Away from the paper's tables, a dataset stands for itself."""
        return bool(self.info["stand_in"] and self.in_the_paper)

    def direction(self, metric: str) -> int:
        """+1 when higher is better, −1 when lower is, 0 when neither."""
        flags = dict(zip(self.metrics, self.arrays["higher_is_better"], strict=True))
        return {1: 1, 0: -1}.get(flags.get(metric, -1), 0)

    def array(self, variable: str, method: str) -> np.ndarray:
        return self.arrays[variable][self.methods.index(method)]

    def seeds(self, method: str) -> int:
        return int((self.array("status", method)[0] != "unused").sum())

    def is_variant(self, method: str, of: str) -> bool:
        """Whether `method` is `of`, its decoupled twin, or extends one of them."""
        seen = set()
        while method and method not in seen:
            seen.add(method)
            definition = self[method].definition
            if of in (method, definition.get("counterpart")):
                return True
            method = definition.get("extends", "")
        return False

    def base(self, method: str) -> str | None:
        """The method of this study that `method` is a variant of."""
        definition = self[method].definition
        parents = [definition.get("extends"), definition.get("tuned_as")]
        if self[method].family == "ours" and method not in layout()["defaults"]:
            parents += layout()["defaults"]
        return next((parent for parent in parents if parent in self.active), None)

    def _runs(self, method: str, metric: str, tasks: tuple[int, ...] = ()) -> Runs:
        """The overall scores, or the mean over those of `tasks` that have one."""
        if method not in self.methods:
            return Runs.absent("not in this study")
        if not self.supplied:
            return Runs.absent("not run: data not supplied")
        return self._gather((self.methods.index(method),), metric, tasks)

    def best(self, methods: Sequence[str], metric: str) -> str | None:
        """The best of those methods that have a whole result."""
        means = {m: runs.mean for m in methods if (runs := self.runs(m, metric)).whole}
        return max(means, key=lambda m: self.direction(metric) * means[m], default=None)

    def difference(
        self, plus: Sequence[Runs], minus: Sequence[Runs], sweep: Sweep | None = None
    ) -> Difference | Runs:
        """The paired difference, or the first of the runs that is not whole."""
        for runs in (*plus, *minus):
            if not runs.whole:
                return runs
        train, test = (float(self.arrays[name].mean()) for name in ("n_train", "n_test"))
        on_test = (sweep.info if sweep else self.study)["score_on"] == "test"
        return paired_difference(plus, minus, test / train if on_test else train / max(test, 1))

    def versus(self, method: str, other: str, metric: str) -> Difference | Runs:
        return self.difference([self.runs(method, metric)], [self.runs(other, metric)])

    def log_ratio(self, method: str, other: str) -> Difference:
        """Of two methods' mean losses on the main metric, both whole."""
        first, second = (self.runs(name, self.main_metric) for name in (method, other))
        logs = self.difference([first.log()], [second.log()])
        assert isinstance(logs, Difference)
        shift = np.log(first.mean / second.mean) - logs.mean
        return replace(logs, mean=logs.mean + shift, low=logs.low + shift, high=logs.high + shift)

    def find_sweep(self, method: str, wanted: Json) -> Sweep | None:
        """A sweep of `method` over wanted["setting"], or over wanted["points"]."""
        for sweep in self.sweeps:
            if "setting" in wanted:
                fits = sweep.setting == wanted["setting"] and sweep.numeric
            else:
                fits = set(wanted["points"]) <= set(sweep.points)
            if fits and method in sweep.active:
                return sweep
        return None


def heading(metric: str, *cubes: Cube) -> str:
    """The metric's label, which admits to a matrix that was flattened for it, or to an error."""
    notes = [cube.study.get("metric_notes", {}).get(metric) for cube in cubes]
    notes += ["raised an error" for cube in cubes if metric in cube.metric_errors]
    note = ", ".join(filter(None, dict.fromkeys(notes)))
    return style(metric).label + f" ({note})" * bool(note)

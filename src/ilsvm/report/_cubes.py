"""A study's cubes, and the questions that tables and figures ask of them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from pathlib import Path
from statistics import mode

import numpy as np
import pandas as pd
import xarray as xr

from ilsvm._util.files import Json
from ilsvm.study import read_cube
from ilsvm.study.plan import layout

from ._config import is_minor, metric_label
from ._stats import Difference, Runs, paired_difference

NOT_APPLICABLE = "–"
COSTS = ("active_features", "fit_seconds")


def gather(
    scores: np.ndarray, status: np.ndarray, messages: np.ndarray, drawn: np.ndarray | None = None
) -> Runs:
    """Judge whether one method's splits × seeds make a whole result."""
    due = int((status != "unused").sum())
    done = status == "ok"
    scores = np.where(done & np.isfinite(scores), scores, np.nan)
    defined = int(np.isfinite(scores).sum())
    if failed := int((status == "failed").sum()):
        return Runs(scores, f"failed: {failed} of {due} runs", broken=True)
    if not done.any():
        reason = next((str(message) for message in messages.flat if message), "skipped")
        return Runs(scores, f"not run: {reason}")
    if not defined:
        return Runs(scores, NOT_APPLICABLE)
    if defined < due:
        return Runs(scores, f"incomplete: {defined} of {due} runs", broken=True)
    return Runs(scores, resampled=None if drawn is None else drawn[0].astype(float))


def _names(data: xr.Dataset, dimension: str) -> list[str]:
    return [str(name) for name in data[dimension].values] if dimension in data.coords else []


class Sweep:
    """Scores along one setting, or at named points."""

    def __init__(self, data: xr.Dataset) -> None:
        self.data = data.transpose("method", "point", "split", "seed", ...)
        self.info: Json = json.loads(data.attrs["sweep"])
        self.name: str = self.info["name"]
        self.setting: str | None = self.info["setting"]
        self.label: str = self.info["label"] or self.name
        self.methods = _names(data, "method")
        self.metrics = _names(data, "metric")
        self.points = _names(data, "point")
        self.values = data["value"].values.astype(float)
        self.numeric = bool(np.isfinite(self.values).all())
        ran = np.isin(self.data["status"].values, ["ok", "failed"])
        self.active = [method for method, did in zip(self.methods, ran, strict=True) if did.any()]

    def runs(self, method: str, point: str, metric: str) -> Runs:
        if method not in self.methods or point not in self.points or metric not in self.metrics:
            return Runs.absent(NOT_APPLICABLE)
        at = self.methods.index(method), self.points.index(point)
        position, drawn = self.metrics.index(metric), self.data.get("resampled_score")
        return gather(
            self.data["score"].values[at][..., position],
            self.data["status"].values[at],
            self.data["message"].values[at],
            None if drawn is None else drawn.values[at][:, :, position],
        )


class Cube:
    """One dataset's results."""

    def __init__(self, path: Path) -> None:
        data, sweeps = read_cube(path)
        self.path = path
        self.data = data.transpose("method", "split", "seed", "task", ..., missing_dims="ignore")
        self.sweeps = [Sweep(sweep) for sweep in sweeps.values()]
        self.info: Json = json.loads(data.attrs["dataset"])
        self.study: Json = json.loads(data.attrs["study"])
        self.name: str = self.info["name"]
        self.shown_name: str = self.info["label"] or self.name
        self.kind: str = self.info["kind"]
        self.supplied: bool = self.info["supplied"]
        self.metric_errors: dict[str, str] = self.study.get("metric_errors", {})
        self.methods = _names(data, "method")
        self.metrics = _names(data, "metric")
        self.tasks = _names(data, "task")
        self._arrays = {name: values.values for name, values in self.data.variables.items()}
        texts = self._arrays["definition"]
        self._definitions = {
            m: json.loads(str(text) or "{}") for m, text in zip(self.methods, texts, strict=True)
        }
        self._runs: dict[tuple[str, str, tuple[int, ...]], Runs] = {}
        # The methods that ran on another machine than the rest, and those of an older version.
        self.timed_elsewhere: list[str] = []
        self.old: list[str] = []

    @property
    def title(self) -> str:
        """The dataset's label, which always admits to a stand-in or to generated data."""
        label = self.shown_name
        return label + " (stand-in)" * self.is_stand_in + " (synthetic)" * self.info["synthetic"]

    @property
    def paper_name(self) -> str:
        return layout()["same_data"].get(self.name, self.name)

    @cached_property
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

    @property
    def select_by(self) -> str:
        return self.study["select_by"]

    @property
    def job(self) -> str:
        return self.info.get("job") or self.kind

    @property
    def is_shifted(self) -> bool:
        """Whether the test rows are later ones, or those of new groups."""
        return self.info.get("split", "random") != "random"

    @cached_property
    def main_metric(self) -> str:
        """The metric that ranks methods here, or else the one that tuned them."""
        metric = (self.study.get("rank_by") or {}).get(self.job, "")
        return metric if metric in self.metrics else self.select_by

    @cached_property
    def major_metrics(self) -> list[str]:
        chosen = (self.select_by, self.main_metric)
        return [metric for metric in self.metrics if metric in chosen or not is_minor(metric)]

    @cached_property
    def compare_with(self) -> str | None:
        """The method that the study compares all others with, if it ran here."""
        method = self.study.get("compare_with")
        return method if method in self.active else None

    @cached_property
    def active(self) -> list[str]:
        """The methods that ran or tried to."""
        return [m for m in self.methods if self.text("method_status", m) != "skipped"]

    @cached_property
    def qualities(self) -> list[str]:
        """The metrics that say how well a method predicts."""
        costs = (*COSTS, "total_seconds")
        return [m for m in self.metrics if m not in costs and self.direction(m)]

    def direction(self, metric: str) -> int:
        """+1 when higher is better, −1 when lower is, 0 when neither."""
        if metric not in self.metrics:
            return 0
        flag = int(self._arrays["higher_is_better"][self.metrics.index(metric)])
        return {1: 1, 0: -1}.get(flag, 0)

    def array(self, variable: str, method: str) -> np.ndarray:
        return self._arrays[variable][self.methods.index(method)]

    def text(self, variable: str, method: str) -> str:
        return str(self.array(variable, method)) if method in self.methods else ""

    def label(self, method: str) -> str:
        return self.text("label", method) or method

    def headings(self, methods: Sequence[str]) -> dict[str, str]:
        """Their labels, with the name added where two would head the same column."""
        labels = [self.label(method) for method in methods]
        pairs = zip(methods, labels, strict=True)
        return {m: label + f" [{m}]" * (labels.count(label) > 1) for m, label in pairs}

    def family(self, method: str) -> str:
        return self.text("family", method)

    def definition(self, method: str) -> Json:
        return self._definitions.get(method, {})

    def follows_2011(self, method: str) -> bool:
        return self.definition(method).get("protocol") == "2011"

    def is_decoupled(self, method: str) -> bool:
        return self.definition(method).get("joint") is False

    def is_new(self, method: str) -> bool:
        """Whether it is a model of this project that the paper does not have."""
        return self.definition(method).get("origin") == "ours"

    def is_recorded(self, method: str) -> bool:
        """Whether its scores were taken from the record of another study."""
        return "recorded" in self._arrays and bool(self.text("recorded", method))

    def seeds(self, method: str) -> int:
        return int((self.array("status", method)[0] != "unused").sum())

    def machine(self, method: str) -> str:
        """The kind of processor that ran it; empty for recorded scores, which have no times."""
        hardware = json.loads(self.text("environment", method) or "{}").get("hardware")
        if not hardware or self.is_recorded(method):
            return ""
        return f"{hardware['cpu']} {hardware.get('model')}"

    def seconds(self, method: str, metric: str = "total_seconds") -> float:
        """A time that may be compared with the study's others, or NaN."""
        seconds = np.nan if method in self.timed_elsewhere else self.runs(method, metric).mean
        return float(np.maximum(seconds, 1e-3))

    def is_variant(self, method: str, of: str) -> bool:
        """Whether `method` is `of`, its decoupled twin, or extends one of them."""
        seen = set()
        while method and method not in seen:
            seen.add(method)
            definition = self.definition(method)
            if of in (method, definition.get("counterpart")):
                return True
            method = definition.get("extends", "")
        return False

    def is_constant(self, method: str) -> bool:
        return str(self.definition(method).get("estimator")).startswith("sklearn.dummy.")

    def base(self, method: str) -> str | None:
        """The method of this study that `method` is a variant of."""
        definition = self.definition(method)
        parents = [definition.get("extends"), definition.get("tuned_as")]
        if self.family(method) == "ours" and method not in layout()["defaults"]:
            parents += layout()["defaults"]
        return next((parent for parent in parents if parent in self.active), None)

    def joint_pairs(self, methods: Sequence[str]) -> list[tuple[str, str]]:
        """Each decoupled method after the joint method that it mirrors."""
        pairs = []
        for method in filter(self.is_decoupled, methods):
            joint = self.definition(method).get("counterpart") or self.base(method)
            if joint and joint in methods and not self.is_decoupled(joint):
                pairs.append((joint, method))
        return pairs

    def runs(self, method: str, metric: str, tasks: Sequence[int] = ()) -> Runs:
        """The overall scores, or the mean over those of `tasks` that have one."""
        key = (method, metric, tuple(tasks))
        if key not in self._runs:
            self._runs[key] = self._gather(*key)
        return self._runs[key]

    def _gather(self, method: str, metric: str, tasks: Sequence[int]) -> Runs:
        if method not in self.methods:
            return Runs.absent("not in this study")
        status, messages = self.array("status", method), self.array("message", method)
        if not self.supplied:
            return Runs.absent("not run: data not supplied")
        if metric not in self.metrics:
            return gather(np.full(status.shape, np.nan), status, messages)
        position = self.metrics.index(metric)
        if tasks:
            scores = np.ma.masked_invalid(
                self.array("task_score", method)[..., position][..., tasks]
            )
            return gather(scores.mean(axis=-1).filled(np.nan), status, messages)
        has_resamples = "resampled_score" in self._arrays
        drawn = self.array("resampled_score", method)[:, :, position] if has_resamples else None
        return gather(self.array("score", method)[..., position], status, messages, drawn)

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
        train, test = (float(self._arrays[name].mean()) for name in ("n_train", "n_test"))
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
    return metric_label(metric) + f" ({note})" * bool(note)


@dataclass
class Study:
    info: Json
    cubes: list[Cube]
    tables: Json  # the layout of the paper's tables, and of any that the config adds

    @cached_property
    def scores(self) -> pd.DataFrame:
        """The tidy table that the others are cut from: one row for each dataset, method and metric.

        `reason` says why a result is not whole, and `direction` is 0 for what is not a quality.
        """
        rows = []
        for cube in self.measured:
            for method, metric in product(cube.active, cube.metrics):
                runs, direction = cube.runs(method, metric), cube.direction(metric)
                about = [runs.reason, runs.broken, direction * (metric in cube.qualities)]
                rows.append([cube.name, method, metric, runs.mean, runs.sd, runs.count, *about])
        keys, values = ["dataset", "method", "metric"], ["mean", "sd", "runs"]
        frame = pd.DataFrame(rows, columns=[*keys, *values, "reason", "broken", "direction"])
        return frame.astype({"broken": bool, "mean": float, "direction": int}).set_index(keys)

    @property
    def name(self) -> str:
        return self.info["name"]

    @property
    def title(self) -> str:
        return self.info["title"] or self.name

    @property
    def measured(self) -> list[Cube]:
        return [cube for cube in self.cubes if cube.supplied and cube.active]

    @property
    def has_leaderboard(self) -> bool:
        return any(cube.study.get("rank_by") for cube in self.measured)

    @property
    def ranks_by_loss(self) -> bool:
        by_loss = all(cube.direction(cube.main_metric) < 0 for cube in self.measured)
        return self.has_leaderboard and by_loss

    def by_kind(self) -> dict[str, list[Cube]]:
        kinds: dict[str, list[Cube]] = {}
        for cube in self.cubes:
            kinds.setdefault(cube.kind, []).append(cube)
        return kinds


def load_study(
    source: Path | list[Path], tables: Json | None = None, versions: Json | None = None
) -> Study:
    """From a folder of cubes, or a list. `versions` are those that the methods declare today."""
    paths = source if isinstance(source, list) else sorted(source.glob("[!.]*.nc"))
    if not paths:
        raise FileNotFoundError(f"{source} holds no result cubes (*.nc).")
    cubes = [Cube(path) for path in paths]
    labels = [cube.shown_name for cube in cubes]
    for cube in cubes:
        # Tables group their rows by this name, so two datasets must not share it.
        if labels.count(cube.shown_name) > 1:
            cube.shown_name += f" [{cube.name}]"
        for method, current in (versions or {}).get(cube.name, {}).items():
            # A cube from before there were versions has none. After "+" comes a user's own code.
            recorded = cube.text("version", method) if "version" in cube.data else ""
            if method in cube.active and recorded.partition("+")[0] not in map(str, current):
                cube.old.append(method)
    _mark_other_machines(cubes)
    order = [*cubes[0].study["datasets"], *(cube.name for cube in cubes)]
    ordered = sorted(cubes, key=lambda cube: order.index(cube.name))
    return Study(cubes[0].study, ordered, tables or layout()["tables"])


def _mark_other_machines(cubes: list[Cube]) -> None:
    """Times are compared on one machine: that of the study's subject, or else of most methods."""
    everyone = [cube.machine(method) for cube in cubes for method in cube.active]
    subject = [cube.machine(cube.compare_with) for cube in cubes if cube.compare_with]
    main = mode([*filter(None, subject)] or [*filter(None, everyone)] or [""])
    for cube in cubes:
        cube.timed_elsewhere = [method for method in cube.active if cube.machine(method) != main]

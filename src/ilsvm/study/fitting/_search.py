"""Choosing a method's settings by cross-validation."""

import itertools
import time
import warnings
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.files import Json
from ilsvm.datasets import Split

from ..metrics import measure
from ..metrics.names import DEFAULT_SELECTION, merit, metric_input
from ._data import Covariates, Data
from ._decisions import decide, learn
from ._learner import Learner
from ._settings import import_libraries, separate
from ._steps import apply_steps, fit_steps

# Entered around each fit, to limit its time or to count it.
AroundFit = Callable[[], AbstractContextManager]


@dataclass
class _Candidate:
    settings: Json
    outputs: dict[str, Array]  # out of fold
    score: float = np.nan
    folds: list[float] = field(default_factory=list)
    learned: Json = field(default_factory=dict)


def search(
    method: Json, data: Data, folds: list[Split], seed: int | None, around_fit: AroundFit
) -> Json:
    """The chosen settings, any thresholds and sigmoids, and every candidate's scores."""
    grid = dict(method["grid"])
    fixed = {**method["settings"], **dict(method["steps"])}
    best = {
        key: fixed[key] if key in fixed and fixed[key] in values else values[(len(values) - 1) // 2]
        for key, values in grid.items()
    }
    import_libraries(method)
    start = time.process_time()
    validation = _Validation(method, data, folds, seed, around_fit)
    tried: dict[str, _Candidate] = {}
    for stage in method["stages"]:
        for walk in _walks(method, best, stage):
            if new := [settings for settings in walk if repr(settings) not in tried]:
                tried |= {repr(c.settings): c for c in validation.evaluate(new)}
                validation.keep_best(list(tried.values()))
        assert validation.winner is not None
        best = validation.winner.settings
    assert validation.winner is not None
    validation.learn(validation.winner, "thresholds", "sigmoids")
    return {
        "chosen": best,
        "metric": validation.metric,
        "learned": validation.winner.learned,
        "outputs": validation.winner.outputs,
        "candidates": [
            {"settings": c.settings, "score": c.score, "folds": c.folds} for c in tried.values()
        ],
        "seconds": time.process_time() - start,
    }


def _walks(method: Json, best: Json, stage: list[str]) -> list[list[Json]]:
    """A stage's candidates, in lists that differ only in the warm-started setting."""
    grid, path, steps = dict(method["grid"]), method["path"], dict(method["steps"])
    # Preprocessing varies slowest, so that each choice is fitted once per fold.
    keys = sorted((k for k in stage if k != path), key=lambda k: k.partition("__")[0] not in steps)
    along = [{path: value} for value in grid[path]] if path in stage else [{}]
    return [
        [best | dict(zip(keys, values, strict=True)) | point for point in along]
        for values in itertools.product(*(grid[key] for key in keys))
    ]


class _Validation:
    """Scores settings on one split's folds."""

    def __init__(
        self, method: Json, data: Data, folds: list[Split], seed: int | None, around_fit: AroundFit
    ) -> None:
        self.method, self.data, self.folds, self.seed = method, data, folds, seed
        self.around_fit = around_fit
        self.metric: str = method["select_by"]
        self.held = np.concatenate([fold.test for fold in folds])
        self.steps: Json | None = None
        self.inputs: list[tuple[Covariates, Covariates]] = []
        self.winner: _Candidate | None = None

    def evaluate(self, walk: list[Json]) -> list[_Candidate]:
        method = self.method
        steps, settings = separate(method, walk[0])
        self._preprocess(steps)
        outputs: list[list[dict[str, Array]]] = [[] for _ in walk]
        if len(walk) > 1:
            settings["warm_start"] = True
        for fold, (train, held) in zip(self.folds, self.inputs, strict=True):
            learner = Learner(method, settings, self.data, self.seed)
            for position, candidate in enumerate(walk):
                if position:
                    learner.set_params(**{method["path"]: candidate[method["path"]]})
                with self.around_fit():
                    learner.fit(train, self.data.y[fold.train], held, method["unlabeled"])
                    outputs[position].append(learner.outputs(held, self._wanted()))
        pairs = zip(walk, map(join_outputs, outputs), strict=True)
        return [self._scored(_Candidate(*pair)) for pair in pairs]

    def keep_best(self, candidates: list[_Candidate]) -> None:
        """The first best wins, and only its outputs are needed again."""
        added = self.method["metrics"]
        defined = [candidate for candidate in candidates if not np.isnan(candidate.score)]
        self.winner = max(
            defined or candidates[:1], key=lambda c: merit(self.metric, added, c.score)
        )
        for candidate in candidates:
            if candidate is not self.winner:
                candidate.outputs = {}

    def learn(self, candidate: _Candidate, *wanted: str) -> None:
        if metric := self.method["thresholds"]:
            lacking = set(wanted) - set(candidate.learned)
            candidate.learned |= learn(self.data, self.held, candidate.outputs, metric, lacking)

    def _wanted(self) -> set[str]:
        source = metric_input(self.metric, self.method["metrics"])
        wanted = {"scores", "probabilities"} if source == "ranking" else {source}
        wanted |= set(self.method.get("outputs", []))
        if self.method["thresholds"]:
            return (wanted | {"scores"}) - {"predictions"}
        return wanted | {"predictions"} if source == "probabilities" else wanted

    def _preprocess(self, steps: Json) -> None:
        if steps != self.steps:
            self.steps, self.inputs = steps, []
            for fold in self.folds:
                with self.around_fit() if steps else nullcontext():
                    pipeline, train = fit_steps(
                        steps, self.data, fold.train, self.seed, self.method["inputs"]
                    )
                    held = apply_steps(pipeline, self.data.inputs(fold.test))
                self.inputs.append((train, held))

    def _scored(self, candidate: _Candidate) -> _Candidate:
        data, added = self.data, self.method["metrics"]
        source = metric_input(self.metric, added)
        is_probable = source in ("ranking", "probabilities")
        self.learn(candidate, "sigmoids" if is_probable else "thresholds")
        outputs = decide(data, self.held, candidate.outputs, candidate.learned)
        if source in ("probabilities", "interval", "quantiles") and source not in outputs:
            if self.winner is not None:
                return replace(candidate, folds=[np.nan] * len(self.folds))
            self.metric = DEFAULT_SELECTION[data.kind]
            message = f"The method gives no {source}, so it is tuned by {self.metric}."
            warnings.warn(message, stacklevel=1)

        def score(part: slice) -> float:
            rows, own = self.held[part], {name: values[part] for name, values in outputs.items()}
            return measure(self.metric, added, data.entries(rows, own))

        ends = np.cumsum([0] + [len(fold.test) for fold in self.folds])
        folds = [score(slice(start, end)) for start, end in itertools.pairwise(ends)]
        return replace(candidate, score=score(slice(None)), folds=folds)


def join_outputs(parts: list[dict[str, Array]]) -> dict[str, Array]:
    """The outputs that every part has, one part after another."""
    names = [name for name in parts[0] if all(name in part for part in parts)]
    return {name: np.concatenate([part[name] for part in parts]) for name in names}

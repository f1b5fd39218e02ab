"""`ilsvm predict`: one CSV row for each row of a file."""

import argparse
import csv
import sys
import warnings
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.base import is_regressor
from sklearn.utils.validation import has_fit_parameter

from ilsvm._util.arrays import Array
from ilsvm._util.spreadsheet import escape_formula
from ilsvm.calibration import decisions
from ilsvm.datasets import DataError, numbered, quote, some, spell
from ilsvm.tabular import UnseenLevelsWarning

from ._files import open_model, task_positions
from ._messages import say

Output = list[tuple[str, list[Any]]]  # each column's heading and values

_FIT_AGAIN = (
    "`ilsvm fit` saves them when it cross-validates. Files from an earlier release, from a study "
    "or from Python lack them, so fit the model again."
)


def run(arguments: argparse.Namespace) -> None:
    warnings.simplefilter("ignore", UnseenLevelsWarning)  # the reader names them
    saved = open_model(arguments.model)
    parts, inputs = saved.parts, saved.read(arguments, arguments.file, keep=arguments.keep)
    if arguments.new_tasks:
        parts.serve_new_tasks()
    if inputs.new_tasks:
        if parts.core.handle_unknown_task != "shared":
            name, place = next(iter(inputs.new_tasks.items()))
            raise DataError(
                f"{place}: the task {quote(name)} is not one of the model's: "
                f"{some(parts.core.tasks_)}. Correct it, or add --new-tasks to predict it from "
                "what the tasks share."
            )
        doubt = "" if arguments.new_tasks else "warning: "  # it may be a misspelling
        say(f"{doubt}New, so predicted from what the tasks share: {some(list(inputs.new_tasks))}.")
    X = inputs.X
    if hasattr(parts.first, "feature_names_in_"):
        X = X.toarray() if sparse.issparse(X) else X
        X = pd.DataFrame(X, columns=saved.columns["features"])
    X = parts.head_inputs(X)
    by_row = {"task": inputs.task, "exposure": inputs.exposure}
    if not has_fit_parameter(parts.head, "exposure"):
        del by_row["exposure"]
    elif inputs.exposure is None and (size := saved.columns.get("exposure")):
        say(f"The file lacks {quote(size)}, so the counts are for one unit of it.")
    outputs = Outputs(parts.head, X, by_row, saved.columns, saved.extras, arguments.thresholds)

    table = outputs.predictions()
    added = dict(outputs.scores() if arguments.scores else [])  # which may be the probabilities
    added |= outputs.probabilities() if arguments.probabilities else []
    added |= outputs.interval(arguments.interval) if arguments.interval else []
    added |= outputs.quantiles(arguments.quantiles) if arguments.quantiles else []
    table += added.items()
    while inputs.kept.keys() & dict(table).keys():
        table = [("predicted:" * (name in inputs.kept) + name, values) for name, values in table]
    table = [*inputs.kept.items(), *table]
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_cell(name) for name, _ in table)
    writer.writerows(zip(*(map(_cell, values) for _, values in table), strict=True))


def _cell(value: Any) -> str:
    return escape_formula(value) if isinstance(value, str) else spell(value)


@dataclass
class Outputs:
    """The columns on offer. `model` ends a pipeline, and `X` has been through its other steps."""

    model: Any
    X: Any
    by_row: dict[str, Array | None]  # the task and the exposure
    columns: dict[str, Any]
    extras: dict[str, Any]
    thresholds: bool

    def __post_init__(self) -> None:
        if self.thresholds and "thresholds" not in self.extras:
            if hasattr(self.model, "decision") or hasattr(self.model, "thresholds_"):
                self.thresholds = False  # it applies its own
            elif is_regressor(self.model) or self.columns.get("kind") == "classes":
                raise ValueError("--thresholds is for a model of yes/no labels alone.")
            else:
                raise ValueError(f"The model file holds no --thresholds. {_FIT_AGAIN}")

    def predictions(self) -> Output:
        table = self._by_target
        table |= {name: 1 * (table[name] > 0.5) for name in self._yes_no}
        worded = self._yes_no if is_regressor(self.model) else self._targets
        return [(n, self._words(v, n) if n in worded else v.tolist()) for n, v in table.items()]

    def scores(self) -> Output:
        if self._yes_no:
            return self.probabilities()
        if is_regressor(self.model) or not hasattr(self.model, "decision_function"):
            raise ValueError("A regression model has no --scores beyond its predictions.")
        if hasattr(self.model, "predict_proba"):
            return self.probabilities()
        return self._by_class("score", self._decisions)

    def probabilities(self) -> Output:
        if self._yes_no:
            return [(f"probability:{n}", self._by_target[n].tolist()) for n in self._yes_no]
        if is_regressor(self.model):
            raise ValueError("A regression model has no --probabilities. It has --interval.")
        if hasattr(self.model, "predict_proba"):
            return self._by_class("probability", self._ask("predict_proba"))
        if not {"sigmoids", "sharpness"} & set(self.extras):
            raise ValueError(f"The model file holds no --probabilities. {_FIT_AGAIN}")
        values = self._ask("decision_function")
        if "sharpness" in self.extras:
            values = decisions.class_probabilities(self.extras["sharpness"], values)
        else:
            values = values.reshape(len(values), -1)
            values = decisions.label_probabilities(self.extras["sigmoids"], values, self._tasks)
            values = np.c_[1 - values, values] if self._predicted.ndim == 1 else values
        return self._by_class("probability", values)

    def interval(self, coverage: float) -> Output:
        if not is_regressor(self.model) or self._yes_no == self._targets:
            raise ValueError("A classifier has no --interval. It has --probabilities.")
        if not hasattr(self.model, "predict_interval"):
            raise ValueError(f"A {type(self.model).__name__} has no --interval.")
        ends = self._ask("predict_interval", coverage=coverage)
        return self._for_each_number(["low", "high"], np.moveaxis(ends, 0, -1))

    def quantiles(self, levels: list[float]) -> Output:
        if not hasattr(self.model, "predict_quantiles") or self._yes_no == self._targets:
            raise ValueError("--quantiles needs a kernel model of a number.")
        levels = sorted(set(levels))
        values = self._ask("predict_quantiles", quantiles=levels)
        return self._for_each_number([f"q{level:g}" for level in levels], values)

    def _for_each_number(self, words: list[str], values: Array) -> Output:
        values = values.reshape(len(values), -1, len(words))
        return [
            (f"{word}:{name}", values[:, m, i].tolist())
            for m, name in enumerate(self._targets)
            if name not in self._yes_no
            for i, word in enumerate(words)
        ]

    def _ask(self, method: str, **keywords: Any) -> Array:
        known = {name: values for name, values in self.by_row.items() if values is not None}
        return np.asarray(getattr(self.model, method)(self.X, **known, **keywords))

    @cached_property
    def _decisions(self) -> Array:
        values = self._ask("decision_function")
        if self.thresholds:
            return decisions.past_thresholds(self.extras["thresholds"], values, self._tasks)
        return values

    @cached_property
    def _predicted(self) -> Array:
        if self.thresholds:
            return self.model.label_values_[(self._decisions > 0).astype(int)]
        return self._ask("predict")

    @property
    def _tasks(self) -> Array | None:
        return task_positions(self.model, self.by_row["task"])

    @property
    def _by_target(self) -> dict[str, Array]:
        values = self._predicted.reshape(len(self._predicted), -1).T
        return dict(zip(self._targets, values, strict=True))

    @cached_property
    def _targets(self) -> list[str]:
        count = self._predicted[0].size if self._predicted.ndim == 2 else 1
        unnamed = ["prediction"] if count == 1 else numbered("prediction", count)
        return self.columns["targets"] or unnamed

    @cached_property
    def _yes_no(self) -> list[str]:
        """The targets of a regressor for which it predicts a probability."""
        losses = getattr(self.model, "losses_", ())
        return [self._targets[m] for m, loss in enumerate(losses) if loss == "bernoulli"]

    def _words(self, values: Array, target: str) -> list[Any]:
        if target in self.columns["label_values"]:
            values = np.array(self.columns["label_values"][target])[values.astype(int)]
        return values.tolist()

    def _by_class(self, word: str, values: Array) -> Output:
        values, names = values.reshape(len(values), -1).T, self._targets
        if self._predicted.ndim == 1:  # one column per class, or one for the second of two
            names = self._words(np.asarray(self.model.classes_)[-len(values) :], names[0])
        return [(f"{word}:{spell(n)}", v.tolist()) for n, v in zip(names, values, strict=True)]

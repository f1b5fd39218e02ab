"""The columns that `ilsvm predict` can write."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.base import is_regressor

from ilsvm._util.arrays import Array
from ilsvm.datasets import numbered, spell

from . import _calibration

Output = list[tuple[str, list[Any]]]  # each column's heading and values

_FIT_AGAIN = (
    "`ilsvm fit` saves them when it cross-validates. Files from an earlier release, from a study "
    "or from Python lack them, so fit the model again."
)


@dataclass
class Outputs:
    """`model` is the last step of a pipeline, and `X` has been through the others."""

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
        by_target = self._predicted.reshape(len(self._predicted), -1).T
        table = dict(zip(self._targets, by_target, strict=True))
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
            by_target = zip(
                self._targets, self._predicted.reshape(len(self._predicted), -1).T, strict=True
            )
            return [(f"probability:{n}", v.tolist()) for n, v in by_target if n in self._yes_no]
        if is_regressor(self.model):
            raise ValueError("A regression model has no --probabilities. It has --interval.")
        if hasattr(self.model, "predict_proba"):
            return self._by_class("probability", self._ask("predict_proba"))
        if not {"sigmoids", "sharpness"} & set(self.extras):
            raise ValueError(f"The model file holds no --probabilities. {_FIT_AGAIN}")
        values = self._ask("decision_function")
        values = _calibration.probabilities(self.model, self.extras, values, self.by_row["task"])
        if "sigmoids" in self.extras and self._predicted.ndim == 1:
            values = np.c_[1 - values, values]
        return self._by_class("probability", values)

    def interval(self, coverage: float) -> Output:
        if not is_regressor(self.model) or self._yes_no == self._targets:
            raise ValueError("A classifier has no --interval. It has --probabilities.")
        if not hasattr(self.model, "predict_interval"):
            raise ValueError(f"A {type(self.model).__name__} has no --interval.")
        ends = np.reshape(
            self._ask("predict_interval", coverage=coverage), (2, len(self._predicted), -1)
        )
        return [
            (f"{end}:{name}", values[:, m].tolist())
            for m, name in enumerate(self._targets)
            if name not in self._yes_no
            for end, values in zip(("low", "high"), ends, strict=True)
        ]

    def quantiles(self, levels: list[float]) -> Output:
        if not hasattr(self.model, "predict_quantiles") or self._yes_no == self._targets:
            raise ValueError("--quantiles needs a kernel model of a number.")
        levels = sorted(set(levels))
        values = self._ask("predict_quantiles", quantiles=levels)
        values = values.reshape(len(values), -1, len(levels))
        return [
            (f"q{level:g}:{name}", values[:, m, i].tolist())
            for m, name in enumerate(self._targets)
            if name not in self._yes_no
            for i, level in enumerate(levels)
        ]

    def _ask(self, method: str, **keywords: Any) -> Array:
        known = {name: values for name, values in self.by_row.items() if values is not None}
        return np.asarray(getattr(self.model, method)(self.X, **known, **keywords))

    @cached_property
    def _decisions(self) -> Array:
        values = self._ask("decision_function")
        if self.thresholds:
            return _calibration.past_thresholds(
                self.model, self.extras, values, self.by_row["task"]
            )
        return values

    @cached_property
    def _predicted(self) -> Array:
        if self.thresholds:
            return self.model.label_values_[(self._decisions > 0).astype(int)]
        return self._ask("predict")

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
        return [(f"{word}:{text(n)}", v.tolist()) for n, v in zip(names, values, strict=True)]


def text(value: Any) -> str:
    return spell(value) if isinstance(value, float) else str(value)

"""The model that is explained, with the names of its inputs and outputs."""

import os
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass
from functools import partial
from itertools import cycle
from typing import Any, NamedTuple, Self

import numpy as np

from ilsvm.core.mixed import Family
from ilsvm.datasets import Preprocessor, numbered, read_inputs
from ilsvm.storage import read_model_file

from ._cases import Predictor
from ._given import Layout
from ._names import Names, day, level, name_inputs, text
from ._weights import column_weights
from .parts import Parts, described, our_parts


class Given(NamedTuple):
    """The user's rows, and what is known of each."""

    X: Any
    y: Any = None
    task: Any = None
    group: Any = None
    weight: Any = None
    exposure: Any = None
    time: Any = None


@dataclass(frozen=True)
class Subject:
    """`columns` and `extras` are those of docs/saved-models.md, and may be empty."""

    parts: Parts
    names: Names
    columns: dict[str, Any]
    extras: dict[str, Any]
    targets: list[str]

    @classmethod
    def of(
        cls,
        model: Any,
        X: Any,
        feature_names: Sequence[str] | None,
        targets: Sequence[str] | None = None,
    ) -> Self:
        columns, extras = None, dict[str, Any]()
        if isinstance(model, str | os.PathLike):
            model, columns, extras = read_model_file(model)
        parts = our_parts(deepcopy(model))
        parts.serve_new_tasks()
        first = parts.first
        if not columns and isinstance(first, Preprocessor) and first.columns is not None:
            columns = described(first)
        if feature_names is None and not hasattr(first, "feature_names_in_"):
            feature_names = columns["features"] if columns else getattr(X, "columns", None)
        columns = columns or {}
        targets = list(targets or columns.get("targets") or [])
        if targets and len(targets) != (count := parts.traits.n_targets):
            raise ValueError(f"The model has {count} target(s), but {len(targets)} are named.")
        return cls(parts, name_inputs(parts, feature_names), columns, extras, targets)

    def read(self, X: Any, targets: bool = False, **by_row: Any) -> Given:
        """A DataFrame in the model's own codes. Its columns supply what `by_row` lacks."""
        given = {name: values for name, values in by_row.items() if values is not None}
        if not (self.columns and hasattr(X, "iloc")):
            return Given(X, **given)
        columns = self.columns | ({"task": None} if "task" in given else {})
        read = read_inputs(X, columns, tasks=self.parts.traits.tasks, targets=targets)
        return Given(**{name: getattr(read, name) for name in Given._fields} | given)

    @property
    def classes(self) -> np.ndarray | None:
        return self.parts.traits.classes

    @property
    def kind(self) -> str:
        if self.classes is None:
            return "regression"
        several = self.parts.traits.n_targets == 1 and len(self.classes) > 2
        return "classes" if several else "labels"

    @property
    def outputs(self) -> list[str]:
        count = self.parts.traits.n_targets
        names = self.targets or (["y"] if count == 1 else numbered("y", count))
        words = self.columns.get("label_values", {})
        if self.classes is None:
            pairs = zip(names, self.parts.traits.families, strict=True)
            return [f"{n} = {words.get(n, [1])[-1]}" if f == "binary" else n for n, f in pairs]
        yes = text(self.classes.tolist()[-1])
        if self.kind == "classes":
            grades = words.get(names[0])
            return [f"{names[0]} = {grades[int(v)] if grades else text(v)}" for v in self.classes]
        return [f"{name} = {words.get(name, [yes])[-1]}" for name in names]

    @property
    def families(self) -> dict[str, Family]:
        """By output. Each class is a yes or no."""
        return dict(zip(self.outputs, cycle(self.parts.traits.families)))

    @property
    def task_name(self) -> str:
        name = self.columns.get("task") or self.parts.traits.task_column
        if isinstance(name, str):
            return name
        return "(task)" if "task" in self.names.columns else "task"

    def predictor(self, layout: Layout) -> Predictor:
        by_class = self.kind == "classes" or len(self.outputs) == 1
        return Predictor(self.parts, layout, self.classes if by_class else None)

    def n_inputs(self, layout: Layout) -> int:
        return len(self.names.columns) - (layout.task_at is not None)

    def weightiest(self, layout: Layout, count: int, weights: Any = None) -> dict[str, int]:
        """The positions of at most `count` inputs, by name. The task is not among them."""
        columns = {name: j for j, name in enumerate(self.names.columns) if j != layout.task_at}
        if len(columns) <= count:
            return columns
        weights = column_weights(self.parts.core, self.names) if weights is None else weights
        return {n: columns[n] for n in weights.reindex([*columns]).fillna(0).nlargest(count).index}

    def levels(self, layout: Layout) -> dict[str, list[str]]:
        """The values of each category."""
        held = {name: [*map(text, values.tolist())] for name, values in layout.values.items()}
        return self.names.categories | held

    def dates(self, layout: Layout) -> list[str]:
        return [*(self.columns.get("dates") or []), *layout.dates]

    def words(self, layout: Layout) -> dict[str, Callable[[float], str]]:
        """For each input that is not a number, what turns its code into the user's text."""
        levels = {name: partial(level, values) for name, values in self.levels(layout).items()}
        return {**levels, **dict.fromkeys(self.dates(layout), day)}

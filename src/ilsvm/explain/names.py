"""The user's names for what an estimator sees."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ilsvm.datasets import Preprocessor, numbered, spell

from .parts import Parts

MISSING = "(missing)"


@dataclass(frozen=True)
class Names:
    """`columns` are the user's. `seen` are the estimator's inputs, after any steps.

    Input i comes from the column `source[i]`, and is the indicator of its value `level[i]` if
    that is not None. An input that a step made from several columns is its own source.
    """

    columns: list[str]
    categories: dict[str, list[str]]
    seen: list[str]
    source: list[str]
    level: list[str | None]

    @property
    def traced(self) -> bool:
        """Whether each of the estimator's inputs comes from one of the user's columns."""
        return set(self.source) <= set(self.columns)


def column_weights(parts: Parts, names: Names) -> pd.Series:
    """Each column's share of the model's weight. A column of categories adds up its indicators."""
    return pd.Series(parts.traits.input_weights, names.source).groupby(level=0, sort=False).sum()


def name_inputs(parts: Parts, given: Sequence[str] | None = None) -> Names:
    first = parts.first
    own = getattr(first, "feature_names_in_", None)
    categories = {}
    if isinstance(first, Preprocessor) and first.columns is not None:
        own, categories = first.columns, first.categories or {}
    if own is None:
        own = numbered("x", first.n_features_in_) if given is None else given
    elif given is not None and list(given) != list(own):
        raise ValueError("The model was fitted with column names of its own. Leave out the others.")
    columns = seen = [str(name) for name in own]
    if len(columns) != first.n_features_in_:
        raise ValueError(f"The model has {first.n_features_in_} inputs, but {len(own)} are named.")
    if len(set(columns)) < len(columns):
        raise ValueError("The inputs' names must all differ.")
    width = parts.core.n_features_in_
    if all(hasattr(step, "get_feature_names_out") for step in parts.steps):
        for step in parts.steps:
            seen = _names_out(step, seen)
    else:
        seen = numbered("step output ", width)
    if (position := task_position(parts.traits.task_column, seen)) is not None:
        seen = seen[:position] + seen[position + 1 :]
    indicators = {}
    if isinstance(first, Preprocessor):
        for name, j in zip(_names_out(first, columns), first.sources_, strict=True):
            if name != columns[j]:
                indicators[name] = columns[j], name[len(columns[j]) + 1 :] or MISSING
    origins = [indicators.get(name, (name, None)) for name in seen]
    return Names(columns, categories, seen, [o[0] for o in origins], [o[1] for o in origins])


def _names_out(step: Any, names: list[str]) -> list[str]:
    fitted_with = getattr(step, "feature_names_in_", names)
    return [str(name) for name in step.get_feature_names_out(np.array(fitted_with, dtype=object))]


def task_position(column: int | str | None, names: list[str]) -> int | None:
    """Where among the estimator's inputs the task stands, if it does."""
    if column is None:
        return None
    return names.index(column) if isinstance(column, str) else column % len(names)


def level(values: Sequence[str], code: float) -> str:
    if np.isnan(code):
        return MISSING
    return values[int(code)] if code < len(values) else "(new)"


def short(name: Any, width: int = 24) -> str:
    """A name for an axis: one line of printable characters, cut in the middle."""
    line = "".join(c if c.isprintable() else " " for c in spell(name))
    tail = width // 3
    return line if len(line) <= width else f"{line[: width - tail - 1]}…{line[-tail:]}"

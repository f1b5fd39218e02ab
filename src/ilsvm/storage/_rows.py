"""What a default model file leaves out: training rows, and the names of levels with few rows."""

import warnings
from collections.abc import Set
from copy import copy
from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import Pipeline

from ilsvm._util.privacy import LEAST_ROWS
from ilsvm.datasets import Dataset, Preprocessor, quote
from ilsvm.estimators import RBFMap, TaskCalibratedClassifier, TaskThresholdClassifier
from ilsvm.tabular import spelling

_NOTABLE_SHARE = 0.05  # of the training rows


def without_rows(model: Any, named: Set[str] = frozenset()) -> Any:
    """A copy of a fitted estimator, pipeline or wrapper. The model itself is left as it is.

    A later step keeps the `named` levels, having counted more records than this one knows of.
    """
    if isinstance(model, RBFMap | Nystroem):
        raise ValueError(
            f"The features of {type(model).__name__} are likenesses to training rows, so it cannot "
            "be saved without them. Pass keep_rows=True, or use a kernel model."
        )
    if hasattr(model, "_without_rows"):
        return model._without_rows()
    if isinstance(model, Preprocessor):
        if not model.as_table:  # a kernel model works out the cost itself
            _warn_of_rare_levels(model)
        return _without_rare_names(model, named)
    model = copy(model)
    if isinstance(model, Pipeline):
        *first, (name, last) = model.steps
        last = without_rows(last)
        model.steps = [(own, without_rows(step, _counted_levels(last))) for own, step in first]
        model.steps.append((name, last))
    elif isinstance(model, TaskCalibratedClassifier | TaskThresholdClassifier):
        model.estimator_ = without_rows(model.estimator_)
        if not model.label_matrix_:  # some tasks may be withheld
            model.tasks_ = getattr(model.estimator_, "tasks_", model.tasks_)
    return model


def _counted_levels(model: Any) -> set[str]:
    """Those that a kernel model keeps when its weights are counts."""
    model = getattr(model, "estimator_", model)
    if getattr(model, "weight_type", None) != "counts":
        return set()
    return {level for levels in model.encoder_.levels for level in levels}


def _without_rare_names(fitted: Preprocessor, named: Set[str] = frozenset()) -> Preprocessor:
    """The copy takes each rare value for a new one."""
    step = copy(fitted)
    rare = {name: own - named for name, own in fitted.rare_levels(LEAST_ROWS).items()}
    step.categories = step.categories and {
        name: [f"(rare {i})" if v in rare.get(name, ()) else v for i, v in enumerate(values)]
        for name, values in step.categories.items()
    }
    step.codes = step.codes and {
        name: {code: v for code, v in labels.items() if v not in rare.get(name, ())}
        for name, labels in step.codes.items()
        if name in (step.columns or ())
    }
    return step


def _warn_of_rare_levels(step: Preprocessor) -> None:
    for column, codes, counts in zip(step.categorical_, step.levels_, step.counts_, strict=False):
        share = counts[(counts < LEAST_ROWS) & (codes >= 0)].sum() / counts.sum()
        if share > _NOTABLE_SHARE:
            warnings.warn(
                f"The file does not name levels with under {LEAST_ROWS} rows, so the saved model "
                f"predicts them as new ones. In {quote((step.columns or [])[column])} they hold "
                f"{share:.0%} of the rows. To save the exact model, use `keep_rows`.",
                stacklevel=2,
            )


def named_levels(saved: Any, dataset: Dataset) -> dict[str, Any]:
    """The dataset's `categories` and `codes`, as the file of the model `saved` may name them."""
    first, last = (saved[0], saved[-1]) if isinstance(saved, Pipeline) else (saved, saved)
    if not isinstance(first, Preprocessor):
        first = _without_rare_names(Preprocessor.for_dataset(dataset).fit(dataset.X))
    codes = {name: own for name, own in dataset.codes.items() if name in dataset.target_names}
    if labels := dataset.codes.get(task := dataset.task_name or ""):
        named = set(map(spelling, np.asarray(getattr(last, "tasks_", [])).tolist()))
        codes[task] = {code: label for code, label in labels.items() if spelling(label) in named}
    return {"categories": first.categories or {}, "codes": codes | (first.codes or {})}

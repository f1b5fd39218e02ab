"""What a default model file leaves out: training rows, and the names of levels with few rows."""

from copy import copy
from typing import Any

from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import Pipeline

from ilsvm.datasets import Dataset, Preprocessor
from ilsvm.estimators import RBFMap


def least_rows(model: Any) -> int:
    """The rows that a level must have for the file to name it."""
    last = model[-1] if isinstance(model, Pipeline) else model
    return getattr(last, "_least_named_rows", 2)


def without_rows(model: Any, least: int) -> Any:
    """A copy of a fitted estimator, pipeline or wrapper. The model itself is left as it is."""
    if isinstance(model, RBFMap | Nystroem):
        raise ValueError(
            f"The features of {type(model).__name__} are likenesses to training rows, so it cannot "
            "be saved without them. Pass keep_rows=True, or use a kernel model."
        )
    if hasattr(model, "_without_rows"):
        return model._without_rows()
    model = copy(model)
    if isinstance(model, Preprocessor):
        _withhold_names(model, model.rare_levels(least))
    elif isinstance(model, Pipeline):
        model.steps = [(name, without_rows(step, least)) for name, step in model.steps]
    elif hasattr(model, "estimator_"):
        model.estimator_ = without_rows(model.estimator_, least)
        model.tasks_ = getattr(model.estimator_, "tasks_", model.tasks_)  # some may be withheld
    return model


def _withhold_names(step: Preprocessor, rare: dict[str, set[str]]) -> None:
    """The step then takes each `rare` value for a new one."""
    step.categories = step.categories and {
        name: [f"(rare {i})" if v in rare.get(name, ()) else v for i, v in enumerate(values)]
        for name, values in step.categories.items()
    }
    step.codes = step.codes and {
        name: {code: v for code, v in labels.items() if v not in rare.get(name, ())}
        for name, labels in step.codes.items()
        if name in (step.columns or ())
    }


def named_levels(saved: Any, dataset: Dataset) -> dict[str, Any]:
    """The dataset's `categories` and `codes`, as the file of the model `saved` may name them."""
    first = saved[0] if isinstance(saved, Pipeline) else saved
    if not isinstance(first, Preprocessor):
        first = without_rows(Preprocessor.for_dataset(dataset).fit(dataset.X), least_rows(saved))
    others = (*dataset.target_names, dataset.task_name)
    codes = {name: labels for name, labels in dataset.codes.items() if name in others}
    return {"categories": first.categories or {}, "codes": codes | (first.codes or {})}

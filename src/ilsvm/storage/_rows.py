"""What a default model file leaves out: training rows, and the names of levels with one row."""

from copy import copy
from typing import Any

from sklearn.kernel_approximation import Nystroem
from sklearn.pipeline import Pipeline

from ilsvm.datasets import Dataset, Preprocessor
from ilsvm.estimators import RBFMap


def without_rows(model: Any) -> Any:
    """A copy of a fitted estimator, pipeline or wrapper. The model itself is left as it is."""
    if isinstance(model, RBFMap | Nystroem):
        raise ValueError(
            f"The features of {type(model).__name__} are likenesses to training rows, so it cannot "
            "be saved without them. Pass keep_rows=True, or use a kernel model."
        )
    if isinstance(model, Preprocessor):
        return model.without_rare_names()
    if hasattr(model, "_without_rows"):
        return model._without_rows()
    model = copy(model)
    if isinstance(model, Pipeline):
        model.steps = [(name, without_rows(step)) for name, step in model.steps]
    elif hasattr(model, "estimator_"):
        model.estimator_ = without_rows(model.estimator_)
    return model


def named_levels(saved: Any, dataset: Dataset) -> dict[str, Any]:
    """The dataset's `categories` and `codes`, as the file of the model `saved` may name them."""
    first = saved[0] if isinstance(saved, Pipeline) else saved
    if not isinstance(first, Preprocessor):
        first = Preprocessor.for_dataset(dataset).fit(dataset.X).without_rare_names()
    others = (*dataset.target_names, dataset.task_name)
    codes = {name: labels for name, labels in dataset.codes.items() if name in others}
    return {"categories": first.categories or {}, "codes": codes | (first.codes or {})}

"""A fitted model, taken out of its pipelines, searches and wrappers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ilsvm.datasets import Preprocessor
from ilsvm.estimators import KernelLatentSVM, LatentSVM

from ._traits import Traits, traits_of


@dataclass(frozen=True)
class Parts:
    """`steps` lead to `core`. The first `outer` of them lead to `head`, which is asked to predict.

    `head` is `core`, or the outermost wrapper around it.
    """

    steps: list[Any]
    outer: int
    head: Any
    core: Any

    @property
    def first(self) -> Any:
        """The part that takes the user's columns."""
        return self.steps[0] if self.steps else self.core

    @cached_property
    def traits(self) -> Traits:
        return traits_of(self.core)

    def head_inputs(self, X: Any) -> Any:
        """A pipeline would not hand `task=` on to every method, so its steps are run here."""
        return _transform(self.steps[: self.outer], X)

    def core_inputs(self, X: Any) -> Any:
        return _transform(self.steps, X)

    def serve_new_tasks(self) -> None:
        """From now on, predict a task that the fit did not see from what the tasks share."""
        if self.traits.tasks is not None:
            self.core.handle_unknown_task = "shared"


def take_apart(model: Any) -> Parts:
    steps: list[Any] = []
    head, outer = None, 0
    while True:
        if isinstance(model, Pipeline):
            steps += [step for _, step in model.steps[:-1] if step not in (None, "passthrough")]
            model = model[-1]
        elif hasattr(model, "best_estimator_"):
            model = model.best_estimator_
        else:
            if head is None:
                head, outer = model, len(steps)
            if not hasattr(model, "estimator_"):
                return Parts(steps, outer, head, model)
            model = model.estimator_


def our_parts(model: Any) -> Parts:
    """The parts of one of this package's fitted models. Any other is refused."""
    parts = take_apart(model)
    if not isinstance(parts.core, LatentSVM | KernelLatentSVM):
        raise TypeError(f"Expected a fitted iLSVM or MT-iLSVM, got {type(parts.core).__name__}.")
    check_is_fitted(parts.core)
    return parts


def described(step: Preprocessor) -> dict[str, Any]:
    """The `columns` of a model file, as far as a preprocessor with column names knows them."""
    inputs: dict[str, Any] = {
        "features": step.columns,
        "categories": step.categories or {},
        "dates": step.dates,
    }
    inputs |= {"zones": step.zones, "codes": step.codes, "options": {"date_order": step.date_order}}
    return inputs | {"targets": [], "label_values": {}, "task": None}


def _transform(steps: list[Any], X: Any) -> Any:
    for step in steps:
        X = step.transform(X)
    return X

"""The pipeline that a model file is loaded as."""

from collections.abc import Callable
from typing import Any

from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if


def _last_step_has(name: str) -> Callable:
    return available_if(lambda pipeline: hasattr(pipeline[-1], name))


class ModelPipeline(Pipeline):
    """A scikit-learn pipeline that also offers its last step's intervals and effects."""

    @_last_step_has("predict_interval")
    def predict_interval(self, X: Any, *arguments: Any, **keywords: Any) -> Any:
        return self[-1].predict_interval(self._inputs(X), *arguments, **keywords)

    @_last_step_has("predict_quantiles")
    def predict_quantiles(self, X: Any, *arguments: Any, **keywords: Any) -> Any:
        return self[-1].predict_quantiles(self._inputs(X), *arguments, **keywords)

    @_last_step_has("group_effects")
    def group_effects(self, *arguments: Any, **keywords: Any) -> Any:
        return self[-1].group_effects(*arguments, **keywords)

    @_last_step_has("contrast")
    def contrast(self, *arguments: Any, **keywords: Any) -> Any:
        return self[-1].contrast(*arguments, **keywords)

    def _inputs(self, X: Any) -> Any:
        return self[:-1].transform(X) if len(self) > 1 else X

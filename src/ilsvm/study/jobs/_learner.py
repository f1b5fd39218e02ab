"""A method's definition made into fitted models, whichever way it meets tasks."""

import inspect
import random
import warnings
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from ilsvm._util.files import Json
from ilsvm.datasets import Preprocessor

from .._imports import import_object
from ._data import Data, Inputs


def build(value: Any, seed: int) -> Any:
    """Turn every {estimator, settings} within `value` into an instance."""
    if isinstance(value, list):
        return [build(item, seed) for item in value]
    if not isinstance(value, dict):
        return value
    if not isinstance(value.get("estimator"), str):
        # JSON keys are text, but those of `class_weight` and its like are class numbers.
        return {int(k) if k.isdecimal() else k: build(item, seed) for k, item in value.items()}
    factory = import_object(value["estimator"])
    settings = {key: build(item, seed) for key, item in value.get("settings", {}).items()}
    nested = {key: settings.pop(key) for key in list(settings) if "__" in key}
    if "random_state" in inspect.signature(factory).parameters:
        settings.setdefault("random_state", seed)
    instance = factory(**settings)
    if hasattr(instance, "get_params") and "random_state" in instance.get_params(deep=False):
        nested.setdefault("random_state", settings.get("random_state", seed))
    if nested:
        instance.set_params(**nested)
    return instance


def fit_steps(steps: Json, data: Data, rows: np.ndarray, seed: int) -> tuple[Pipeline, Inputs]:
    """Fit the preprocessing on `rows`; return it and their transformed inputs."""
    _seed_globals(seed)
    X, task = data.inputs(rows)
    stages = [("_columns", Preprocessor.for_dataset(data.dataset))]
    stages += [(name, _step(step, sparse.issparse(X), seed)) for name, step in steps.items()]
    pipeline = Pipeline([(name, step) for name, step in stages if step is not None])
    return pipeline, Inputs(pipeline.fit_transform(X, data.y[rows]), task)


def apply_steps(pipeline: Pipeline, inputs: Inputs) -> Inputs:
    return Inputs(pipeline.transform(inputs.X), inputs.task)


def _step(step: str | Json, is_sparse: bool, seed: int) -> Any:
    if isinstance(step, dict):
        return build(step, seed)
    # Centring would make sparse inputs dense.
    named = {
        "none": None,
        "standard": StandardScaler(with_mean=not is_sparse),
        "center": StandardScaler(with_mean=not is_sparse, with_std=False),
        "minmax": MinMaxScaler(),
        "maxabs": MaxAbsScaler(),
    }
    if step not in named:
        raise ValueError(f"{step!r} is not a preprocessing step; use one of {', '.join(named)}.")
    return named[step]


def _seed_globals(seed: int) -> None:
    """For estimators that take no `random_state` and draw from the global generators."""
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002


class _Constant:
    """Stands in where the training rows hold a single class."""

    def __init__(self, value: float) -> None:
        self.value = value
        self.classes_ = np.array([value])

    def predict(self, X: Any) -> np.ndarray:
        return np.full(X.shape[0], self.value)


class Learner:
    """One estimator, or one per target or task. A second `fit` continues the same estimators."""

    def __init__(self, method: Json, settings: Json, data: Data, seed: int) -> None:
        self.data, self.seed = data, seed
        self.tasks = method["tasks"] if data.task is not None or data.y.ndim == 2 else "pooled"
        self.definition = {"estimator": method["estimator"], "settings": settings}
        # A model that will be saved must know the user's own classes and tasks, not their codes.
        self.named = method.get("named", False)
        self.classes = data.dataset.classes if self.named else None
        # Keyed by target column or task; None is the model of all rows and targets.
        self.models: dict[int | None, Any] = {}

    @property
    def is_single(self) -> bool:
        """Whether one estimator, given the inputs as they are, makes every prediction."""
        return self.tasks == "own" or (self.tasks == "pooled" and self.data.y.ndim == 1)

    def set_params(self, **settings: Any) -> None:
        self.definition["settings"] = {**self.definition["settings"], **settings}
        for model in self.models.values():
            if not isinstance(model, _Constant):
                model.set_params(**settings)

    def fit(self, train: Inputs, y: np.ndarray, held: Inputs, unlabeled: bool) -> None:
        """Fit what predicting `held` takes; with `unlabeled`, its inputs join the inference."""
        _seed_globals(self.seed)
        X, X_held = self._design(train), self._design(held)
        if self.tasks == "own":
            model = self.models.get(None, None)
            self.models[None] = model = (
                build(self.definition, self.seed) if model is None else model
            )
            extra = {"X_unlabeled": X_held} if unlabeled else {}
            model.fit(X, self._targets(y), **self._task_keyword(train), **extra)
            return
        for key, rows in self._training_rows(train, y, held).items():
            targets = self._targets(y[rows, key] if y.ndim == 2 else y[rows])
            values = np.unique(targets)
            if len(values) == 0 or (len(values) == 1 and self.data.kind != "regression"):
                message = "A task has one target value or none in training; it predicts a constant."
                warnings.warn(message, stacklevel=1)
                self.models[key] = _Constant(values[0] if len(values) else 0)
                continue
            if key not in self.models:
                self.models[key] = build(self.definition, self.seed)
            extra = {"X_unlabeled": X_held} if unlabeled else {}
            self.models[key].fit(X[rows], targets, **extra)

    def predict(self, inputs: Inputs) -> np.ndarray:
        predicted = self._gather(inputs, self._coded_predictions)
        if not np.isfinite(predicted).all():
            raise ValueError("The method predicted NaN or infinity.")
        classes = np.arange(self._n_classes or 2)
        if self.data.kind != "regression" and not np.isin(predicted, classes).all():
            raise ValueError("The method predicted values that are not classes.")
        return predicted

    def scores(self, inputs: Inputs) -> np.ndarray:
        """Decision values: one per label (positive means yes), or one per class."""
        if self.data.kind == "regression":
            return self.predict(inputs)
        if self.data.kind == "labels":
            return self._gather(inputs, _label_scores)
        return self._gather(inputs, self._class_scores, (self._n_classes,))

    def attribute(self, name: str) -> list[Any]:
        """A fitted attribute, from each model that has it."""
        found = []
        for model in self.models.values():
            inner = model if hasattr(model, name) else getattr(model, "estimator_", None)
            found += [getattr(inner, name)] if hasattr(inner, name) else []
        return found

    @property
    def _n_classes(self) -> int:
        classes = self.data.dataset.classes
        return 0 if classes is None else len(classes)

    def _training_rows(self, train: Inputs, y: np.ndarray, held: Inputs) -> dict[Any, np.ndarray]:
        if y.ndim == 2:
            return {column: np.flatnonzero(~np.isnan(y[:, column])) for column in range(y.shape[1])}
        everything = {None: np.arange(len(y))}
        if self.tasks != "per-task":
            return everything
        assert train.task is not None and held.task is not None
        rows = {int(task): np.flatnonzero(train.task == task) for task in np.unique(train.task)}
        # A task without training rows is served by a pooled model.
        return rows if np.isin(held.task, train.task).all() else {**rows, **everything}

    def _coded_predictions(self, model: Any, X: Any, **task: Any) -> np.ndarray:
        return self._codes(model.predict(X, **task))

    def _codes(self, values: np.ndarray) -> np.ndarray:
        return values if self.classes is None else np.searchsorted(self.classes, values)

    def _targets(self, y: np.ndarray) -> np.ndarray:
        if self.classes is not None:
            return self.classes[y]
        return y if self.data.kind == "regression" or np.isnan(y).any() else y.astype(int)

    def _task_keyword(self, inputs: Inputs) -> Json:
        tasks = self.data.dataset.tasks
        if self.tasks != "own" or tasks is None:
            return {}
        return {"task": tasks[inputs.task] if self.named else inputs.task}

    def _design(self, inputs: Inputs) -> Any:
        X, task = inputs
        if self.tasks != "one-hot" or task is None:
            return X
        position = (np.arange(len(task), dtype=np.int32), task.astype(np.int32))
        shape = (len(task), len(self.data.task_names))
        indicators = sparse.csr_array((np.ones(len(task)), position), shape=shape)
        if sparse.issparse(X):
            return sparse.hstack([X, indicators], format="csr")
        return np.hstack([X, indicators.toarray()])

    def _gather(self, inputs: Inputs, call: Any, width: tuple[int, ...] = ()) -> np.ndarray:
        X = self._design(inputs)
        out = np.empty((X.shape[0], *self.data.y.shape[1:], *width))
        if self.tasks == "own" or (out.ndim - len(width) == 1 and self.tasks != "per-task"):
            out[:] = np.reshape(call(self.models[None], X, **self._task_keyword(inputs)), out.shape)
        elif self.data.y.ndim == 2:
            for column, model in self.models.items():
                out[:, column] = np.ravel(call(model, X))
        else:
            assert inputs.task is not None
            for task in np.unique(inputs.task).tolist():
                rows = np.flatnonzero(inputs.task == task)
                model = self.models[task if task in self.models else None]
                out[rows] = np.reshape(call(model, X[rows]), (len(rows), *width))
        return out

    def _class_scores(self, model: Any, X: Any, **task: Any) -> np.ndarray:
        out = np.full((X.shape[0], self._n_classes), np.nan)
        call = getattr(model, "decision_function", None) or getattr(model, "predict_proba", None)
        if call is not None and hasattr(model, "classes_"):
            values = np.asarray(call(X, **task))
            values = np.column_stack([-values, values]) if values.ndim == 1 else values
            if values.shape[1] == len(model.classes_):
                out[:, np.asarray(self._codes(model.classes_), dtype=int)] = values
        return out


def _label_scores(model: Any, X: Any, **task: Any) -> np.ndarray:
    if hasattr(model, "decision_function"):
        return model.decision_function(X, **task)
    if not hasattr(model, "predict_proba"):
        return 2.0 * model.predict(X, **task) - 1
    probabilities = model.predict_proba(X, **task)
    if isinstance(probabilities, list):  # scikit-learn's multi-output form
        pairs = zip(probabilities, model.classes_, strict=True)
        return np.column_stack([p @ classes for p, classes in pairs]) - 0.5
    one_per_row = np.ndim(model.predict(X[:1], **task)) == 1 and probabilities.ndim == 2
    return (probabilities[:, -1] if one_per_row else probabilities) - 0.5

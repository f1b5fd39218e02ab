"""A method's definition made into fitted models, whichever way it meets tasks."""

import inspect
import warnings
from collections.abc import Callable, Collection
from pkgutil import resolve_name
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.base import clone

from ilsvm._util.arrays import Array, Matrix
from ilsvm._util.files import Json

from ..metrics.names import COVERAGE, QUANTILES
from ._data import Covariates, Data, take
from ._settings import build, seed_globals

# A model's task and target column; None stands for all of them.
Key = tuple[int | None, int | None]
WHOLE: Key = (None, None)


class _Constant:
    """Stands in where the training rows hold a single class, or nothing."""

    def __init__(self, value: float) -> None:
        self.value = value
        self.classes_ = np.array([value])

    def predict(self, X: Matrix) -> Array:
        return np.full(X.shape[0], self.value)

    def predict_interval(self, X: Matrix, coverage: float) -> list[Array]:
        return [self.predict(X)] * 2

    def predict_quantiles(self, X: Matrix, levels: list[float]) -> Array:
        return np.full((X.shape[0], len(levels)), self.value)


def _accepted(function: Callable, values: Json) -> Json:
    """The values, other than None, for which the function has a parameter by name."""
    names = inspect.signature(function).parameters
    return {name: value for name, value in values.items() if name in names and value is not None}


def _exposure(model: Any, exposure: Array | None) -> Json:
    """A model that was fitted with exposures predicts with them."""
    return {} if isinstance(model, _Constant) else _accepted(model.fit, {"exposure": exposure})


class Learner:
    """One estimator, or one per target or task. A second `fit` continues the same estimators."""

    def __init__(self, method: Json, settings: Json, data: Data, seed: int | None) -> None:
        self.data, self.seed = data, seed
        self.tasks = method["tasks"] if data.task is not None or data.y.ndim == 2 else "pooled"
        self.estimator, self.settings = method["estimator"], settings
        self.takes_table = method["inputs"] == "table"
        self.weight_type = method.get("weight_type")
        # A model that will be saved must know the user's own classes and tasks, not their codes.
        self.named = method.get("named", False)
        self.classes = data.dataset.classes if self.named else None
        self.models: dict[Key, Any] = {}

    @property
    def is_single(self) -> bool:
        """Whether one estimator, given the inputs as they are, makes every prediction."""
        return self.tasks == "own" or (self.tasks == "pooled" and self.data.y.ndim == 1)

    def new_model(self) -> Any:
        is_path = isinstance(self.estimator, str)
        factory = resolve_name(self.estimator) if is_path else type(self.estimator)
        factors = self.data.dataset.grouping_factors if self.takes_table else None
        # A model that can take a `time_column` finds the order of time in a date column itself.
        dates = self.data.dataset.dates if self.takes_table else None
        reads_dates = dates and "time_column" in inspect.signature(factory).parameters
        facts = {
            "time_ordered": (self.data.time_ordered and not reads_dates) or None,
            "grouping_factors": factors or None,
            "weight_type": self.weight_type,
        }
        settings = _accepted(factory, facts) | self.settings
        if is_path:
            return build({"estimator": self.estimator, "settings": settings}, self.seed)
        return clone(self.estimator).set_params(**settings)

    def set_params(self, **settings: Any) -> None:
        self.settings = self.settings | settings
        for model in self._fitted():
            model.set_params(**settings)

    def fit(self, train: Covariates, y: Array, held: Covariates, unlabeled: bool) -> None:
        """Fit what predicting `held` takes; with `unlabeled`, its inputs join the inference."""
        seed_globals(self.seed)
        X = self._design(train)
        extra = {"X_unlabeled": self._design(held)} if unlabeled else {}
        if self.tasks == "own":
            extra |= self._task_keyword(train) | self._row_keywords(WHOLE, train, np.arange(len(y)))
            self._model(WHOLE).fit(X, self._targets(y), **extra)
            return
        for task, rows in self._training_rows(train, held).items():
            for column in self._columns:
                values = y if column is None else y[:, column]
                known = rows[~np.isnan(values[rows])]
                targets = self._targets(values[known])
                distinct = np.unique(targets)
                if len(distinct) > (self.data.kind != "regression"):
                    by_row = self._row_keywords((task, column), train, known)
                    self._model((task, column)).fit(take(X, known), targets, **by_row, **extra)
                    continue
                message = "A task has one target value or none in training; it predicts a constant."
                warnings.warn(message, stacklevel=1)
                self.models[task, column] = _Constant(distinct[0] if len(distinct) else 0)

    def outputs(self, inputs: Covariates, wanted: Collection[str]) -> dict[str, Array]:
        """Those of the `wanted` outputs that the method can give."""
        is_regression = self.data.kind == "regression"
        found = {}
        if "scores" in wanted and not is_regression:
            found["scores"] = self.scores(inputs)
        if "predictions" in wanted or is_regression:
            found["predictions"] = self.predict(inputs)
        optional = [("probabilities", "predict_proba", self._probabilities)]
        if is_regression:
            optional = [
                ("interval", "predict_interval", self._interval),
                ("quantiles", "predict_quantiles", self._quantiles),
            ]
        fitted = self._fitted()
        for name, call, gather in optional:
            if name in wanted and fitted and all(hasattr(model, call) for model in fitted):
                try:
                    found[name] = gather(inputs)
                except (TypeError, ValueError, AttributeError, RuntimeError) as error:
                    warnings.warn(f"{call} is left out, as it failed: {error}", stacklevel=1)
        return found

    def predict(self, inputs: Covariates) -> Array:
        predicted = self._gather(inputs, lambda m, X, **task: self._codes(m.predict(X, **task)))
        if not np.isfinite(predicted).all():
            raise ValueError("The method predicted NaN or infinity.")
        classes = np.arange(self._n_classes or 2)
        if self.data.kind != "regression" and not np.isin(predicted, classes).all():
            raise ValueError("The method predicted values that are not classes.")
        return predicted

    def scores(self, inputs: Covariates) -> Array:
        """Decision values: one per label (positive means yes), or one per class."""
        if self.data.kind == "regression":
            return self.predict(inputs)
        if self.data.kind == "labels":
            return self._gather(inputs, self._label_scores)
        return self._gather(inputs, self._class_scores, (self._n_classes,))

    def attribute(self, name: str) -> list[Any]:
        """A fitted attribute, from each model that has it."""
        found = []
        for model in self.models.values():
            inner = model if hasattr(model, name) else getattr(model, "estimator_", None)
            found += [getattr(inner, name)] if hasattr(inner, name) else []
        return found

    def _probabilities(self, inputs: Covariates) -> Array:
        if self.data.kind == "labels":
            values = self._gather(inputs, self._label_probabilities)
        else:
            values = self._gather(inputs, self._class_probabilities, (self._n_classes,))
        if not (np.abs(values - 0.5) <= 0.5 + 1e-6).all():
            raise ValueError("it gave values that are not probabilities.")
        return values.clip(0, 1)

    def _interval(self, inputs: Covariates) -> Array:
        def ends(model: Any, X: Matrix, **task: Any) -> Array:
            return np.stack(model.predict_interval(X, **task, coverage=COVERAGE), axis=-1)

        values = self._gather(inputs, ends, (2,))
        if not (values[..., 0] <= values[..., 1]).all():
            raise ValueError("it gave ends that are NaN or out of order.")
        return values

    def _quantiles(self, inputs: Covariates) -> Array:
        def at_levels(model: Any, X: Matrix, **task: Any) -> Array:
            return model.predict_quantiles(X, QUANTILES, **task)

        values = self._gather(inputs, at_levels, (len(QUANTILES),))
        if not np.isfinite(values).all():
            raise ValueError("it gave NaN or infinity.")
        return values

    @property
    def _n_classes(self) -> int:
        classes = self.data.dataset.classes
        return 0 if classes is None else len(classes)

    @property
    def _columns(self) -> list[int | None]:
        return list(range(self.data.y.shape[1])) if self.data.y.ndim == 2 else [None]

    def _fitted(self) -> list[Any]:
        return [model for model in self.models.values() if not isinstance(model, _Constant)]

    def _model(self, key: Key) -> Any:
        if key not in self.models:
            self.models[key] = self.new_model()
        return self.models[key]

    def _rows_by_task(self, inputs: Covariates) -> dict[int | None, Array]:
        if self.tasks != "per-task" or inputs.task is None:
            return {None: np.arange(inputs.X.shape[0])}
        return {int(task): np.flatnonzero(inputs.task == task) for task in np.unique(inputs.task)}

    def _training_rows(self, train: Covariates, held: Covariates) -> dict[int | None, Array]:
        rows = self._rows_by_task(train)
        if self._rows_by_task(held).keys() - rows.keys():
            rows[None] = np.arange(train.X.shape[0])  # serves the tasks without training rows
        return rows

    def _codes(self, values: Array) -> Array:
        return values if self.classes is None else np.searchsorted(self.classes, values)

    def _targets(self, y: Array) -> Array:
        if self.classes is not None:
            return self.classes[y]
        return y if self.data.kind == "regression" or np.isnan(y).any() else y.astype(int)

    def _task_keyword(self, inputs: Covariates) -> Json:
        tasks = self.data.dataset.tasks
        if self.tasks != "own" or tasks is None:
            return {}
        return {"task": tasks[inputs.task] if self.named else inputs.task}

    def _row_keywords(self, key: Key, train: Covariates, rows: Array) -> Json:
        """What is known of the training rows, as far as the model's `fit` names it."""
        known = {"groups": train.group, "sample_weight": train.weight, "exposure": train.exposure}
        accepted = _accepted(self._model(key).fit, known)
        if train.weight is not None and "sample_weight" not in accepted:
            warnings.warn("The method takes no sample_weight, so it fits unweighted.", stacklevel=1)
        return {name: values[rows] for name, values in accepted.items()}

    def _design(self, inputs: Covariates) -> Matrix:
        X, task = inputs.X, inputs.task
        if self.tasks != "one-hot" or task is None:
            return X
        position = (np.arange(len(task), dtype=np.int32), task.astype(np.int32))
        shape = (len(task), self.data.n_row_tasks)
        indicators = sparse.csr_array((np.ones(len(task)), position), shape=shape)
        if sparse.issparse(X):
            return sparse.hstack([X, indicators], format="csr")
        if hasattr(X, "iloc"):
            names = [f"{self.data.dataset.task_name}_{code}" for code in range(shape[1])]
            return X.join(type(X)(indicators.toarray(), X.index, names), rsuffix="_task")
        return np.hstack([X, indicators.toarray()])

    def _gather(self, inputs: Covariates, call: Callable, width: tuple[int, ...] = ()) -> Array:
        X = self._design(inputs)
        out = np.empty((X.shape[0], *self.data.y.shape[1:], *width))
        if self.is_single:
            model = self.models[WHOLE]
            keywords = self._task_keyword(inputs) | _exposure(model, inputs.exposure)
            out[:] = np.reshape(call(model, X, **keywords), out.shape)
            return out
        for task, rows in self._rows_by_task(inputs).items():
            part = X if task is None else take(X, rows)
            for column in self._columns:
                model = self.models[(task if (task, column) in self.models else None), column]
                target = out if column is None else out[:, column]
                values = call(model, part, **_exposure(model, take(inputs.exposure, rows)))
                target[rows] = np.reshape(values, (len(rows), *width))
        return out

    def _class_scores(self, model: Any, X: Matrix, **task: Any) -> Array:
        out = np.full((X.shape[0], self._n_classes), np.nan)
        call = getattr(model, "decision_function", None) or getattr(model, "predict_proba", None)
        if call is not None and hasattr(model, "classes_"):
            values = np.asarray(call(X, **task))
            values = np.column_stack([-values, values]) if values.ndim == 1 else values
            if values.shape[1] == len(model.classes_):
                out[:, np.asarray(self._codes(model.classes_), dtype=int)] = values
        return out

    def _class_probabilities(self, model: Any, X: Matrix, **task: Any) -> Array:
        out = np.zeros((X.shape[0], self._n_classes))
        seen = self._codes(model.classes_) if hasattr(model, "classes_") else range(out.shape[1])
        values = 1 if isinstance(model, _Constant) else model.predict_proba(X, **task)
        out[:, np.asarray(seen, dtype=int)] = values
        return out

    def _label_scores(self, model: Any, X: Matrix, **task: Any) -> Array:
        if hasattr(model, "decision_function"):
            return model.decision_function(X, **task)
        if not hasattr(model, "predict_proba"):
            return 2.0 * model.predict(X, **task) - 1
        return self._label_probabilities(model, X, **task) - 0.5

    def _label_probabilities(self, model: Any, X: Matrix, **task: Any) -> Array:
        if isinstance(model, _Constant):
            return model.predict(X)
        values = model.predict_proba(X, **task)
        if isinstance(values, list):  # scikit-learn's multi-output form
            pairs = zip(values, model.classes_, strict=True)
            return np.column_stack([p @ classes for p, classes in pairs])
        takes_matrix = self.tasks == "own" and self.data.y.ndim == 2
        return values if takes_matrix or values.ndim == 1 else values[:, -1]

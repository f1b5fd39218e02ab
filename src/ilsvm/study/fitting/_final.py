"""One run: a fit with the chosen settings, and its outputs on the held-out rows."""

import time
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from ilsvm import estimators
from ilsvm._util.files import Json
from ilsvm.datasets import Split

from ._data import Covariates, Data
from ._decisions import decide
from ._learner import WHOLE, Learner
from ._search import AroundFit, join_outputs
from ._settings import import_libraries
from ._steps import apply_steps, fit_steps

_OUTPUTS = ("predictions", "scores", "probabilities", "interval", "quantiles")


def fit_once(
    recipe: Json, data: Data, parts: list[Split], save: bool, around_fit: AroundFit
) -> tuple[Json, Pipeline | None]:
    """The run's record with its `outputs` and, with `save`, the whole fitted pipeline."""
    import_libraries(recipe)
    seed, learned = recipe["seed"], recipe["learned"]
    outputs, seconds, features, model = [], [], [], None
    for rows, held_rows in parts:
        with around_fit():
            start = time.process_time()
            pipeline, train = fit_steps(dict(recipe["steps"]), data, rows, seed, recipe["inputs"])
            held = apply_steps(pipeline, data.inputs(held_rows))
            learner = Learner(recipe, recipe["settings"], data, seed)
            if save and not learner.is_single:
                raise ValueError("`save` needs a single model: set `tasks: own`.")
            wrapped = save and "thresholds" in learned
            if wrapped:  # a saved model must carry its thresholds
                learner.models[WHOLE] = _with_thresholds(learner, learned["thresholds"], train)
            learner.fit(train, data.y[rows], held, recipe["unlabeled"])
            seconds.append(time.process_time() - start)
            if save:
                model = Pipeline([*pipeline.steps, ("_model", learner.models[WHOLE])])
            if wrapped:
                learner.models[WHOLE] = learner.models[WHOLE].estimator_
            outputs.append(decide(data, held_rows, learner.outputs(held, _OUTPUTS), learned))
        features += learner.attribute("n_active_features_")
    record = {
        "outputs": join_outputs(outputs),
        "fit_seconds": float(np.mean(seconds)),
        "active_features": float(np.mean(features)) if features else np.nan,
        "solver": ", ".join(sorted({str(solver) for solver in learner.attribute("solver_")})),
    }
    return record, model


def _with_thresholds(learner: Learner, thresholds: list[float], train: Covariates) -> Any:
    seen = np.array(thresholds)
    if train.task is not None and learner.data.y.ndim == 1:
        seen = seen[np.unique(train.task)]
    return estimators.TaskThresholdClassifier(learner.new_model(), thresholds=seen)

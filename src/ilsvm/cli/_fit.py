"""`ilsvm fit`: cross-validate, fit every row, and save the model."""

import argparse
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from tqdm import tqdm

import ilsvm
from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, Preprocessor, Split, make_folds, read_dataset
from ilsvm.storage import save_model
from ilsvm.study import Tuning, score_outputs
from ilsvm.study.metrics import names as metrics

from ._calibration import Extras, calibrate, past_thresholds
from ._files import check_output
from ._messages import say
from ._parser import dataset_options
from ._validation import against_a_constant, cross_validate

_GRID = (0.25, 0.5, 1.0, 2.0, 4.0)  # C is in a unit that adapts to the data
_ESTIMATORS = {
    "classes": ("ILSVMClassifier", "KernelILSVMClassifier"),
    "labels": ("MTILSVMClassifier", "KernelILSVMClassifier"),
    "regression": ("MTILSVMRegressor", "KernelILSVMRegressor"),
}
_SET_ELSEWHERE = {
    "C": "--C",
    "random_state": "--seed",
    "task_column": "--task",
    "decision": "--select-by",
}


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, "model.nc", arguments.file)
    kernel = arguments.model == "kernel"
    if kernel and arguments.C:
        raise ValueError("The kernel model tunes itself. Remove --C.")
    dataset = read_dataset(arguments.file, **dataset_options(arguments))
    for note in dataset.notes:
        if note not in dataset.doubts:  # the reader has warned of those
            say(note)
    metric = _metric(arguments.select_by, dataset.kind, kernel)
    model = _estimator(dataset, kernel, metric, dict(arguments.set or []), arguments.seed)
    rows = np.arange(len(dataset.y))
    if dataset.splits:
        rows = dataset.splits[0].train
        say(f"Only the file's {len(rows)} training rows are used.")
    grid = {} if kernel else {"C": sorted(set(arguments.C or _GRID))}
    choices = len(grid.get("C", [None]))
    folds = _folds(dataset, rows, arguments, needed=choices > 1)

    # With disable=None the bar shows on a terminal only.
    with tqdm(total=len(folds) * choices + 1, unit="fit", leave=False, disable=None) as bar:
        tuning, failure = None, None
        try:
            tuning = cross_validate(model, dataset, grid, folds, metric, bar) if folds else None
        except ValueError as error:
            if choices > 1:
                raise
            failure = error  # if the fault is not a fold's alone, the fit now raises it
        model.set_params(**tuning.best if tuning else {k: v[0] for k, v in grid.items()})
        columns = _fit(model, dataset, rows)
    if failure:
        say(f"warning: The cross-validation failed, so the model is not scored. {failure}")
    extras = _review(model, dataset, tuning, len(folds)) if tuning else {}
    pipeline = Pipeline([("columns", columns), ("model", model)])
    save_model(pipeline, arguments.output, dataset=dataset, extras=extras)
    cost = "" if kernel else f"C = {model.C:g} and "
    say(
        f"Saved {type(model).__name__} with {cost}{model.n_active_features_} latent feature(s) "
        f"to {arguments.output}."
    )
    if arguments.model is None:
        say("Try --model kernel too: it also finds curves and interactions.")


def _metric(asked: str | None, kind: str, kernel: bool) -> str:
    known = [name for name in metrics.metric_names(kind) if metrics.higher_is_better(name, {}) >= 0]
    metric = asked or metrics.DEFAULT_SELECTION[kind]
    if metric not in known:
        raise ValueError(f"--select-by {metric} does not suit {kind}. Use {', '.join(known)}.")
    if not kernel and metrics.metric_input(metric, {}) == "probabilities":
        raise ValueError(f"--select-by {metric} needs --model kernel.")
    return metric


def _estimator(dataset: Dataset, kernel: bool, metric: str, settings: dict, seed: int) -> Any:
    if (
        dataset.task is not None
        and not kernel
        and (dataset.kind == "classes" or dataset.y.ndim > 1)
    ):
        raise ValueError(
            "With --task, the paper's model takes one yes/no label or number, and "
            + ("this target has classes" if dataset.kind == "classes" else "here are several")
            + ". Add --model kernel, or name the column in --categorical in place of --task."
        )
    model = getattr(ilsvm, _ESTIMATORS[dataset.kind][kernel])(random_state=seed)
    if kernel and dataset.kind != "regression":
        model.set_params(decision="f1" if metric.startswith("f1") else "accuracy")
    for name in settings:
        if name not in model.get_params():
            known = ", ".join(key for key in model.get_params() if key not in _SET_ELSEWHERE)
            raise ValueError(f"{type(model).__name__} has no parameter {name!r}. It has {known}.")
        if name in _SET_ELSEWHERE:
            raise ValueError(f"Use {_SET_ELSEWHERE[name]} in place of --set {name}.")
    return model.set_params(**settings)


def _folds(
    dataset: Dataset, rows: Array, arguments: argparse.Namespace, needed: bool
) -> list[Split]:
    try:
        return make_folds(dataset, rows, arguments.folds, arguments.seed)
    except ValueError as error:
        if needed:
            raise ValueError(f"{error} Change --folds, or give one value of --C.") from None
        if arguments.folds:
            say(f"warning: {error} So the model is not scored.")
        return []


def _fit(model: Any, dataset: Dataset, rows: Array) -> Preprocessor:
    """Rows with no known target shape the paper's features, and tell the kernel model nothing."""
    columns = Preprocessor.for_dataset(dataset)  # the estimators scale their inputs themselves
    X, known = columns.fit_transform(dataset.X[rows]), dataset.labeled[rows]
    more = {} if dataset.task is None else {"task": dataset.task[rows[known]]}
    if not known.all() and has_fit_parameter(model, "X_unlabeled"):
        more["X_unlabeled"] = X[~known]
    model.fit(X[known], dataset.y[rows[known]], **more)
    return columns


def _review(model: Any, dataset: Dataset, tuning: Tuning, n_folds: int) -> Extras:
    """Print the scores, and return what is saved beside the model."""
    calibrated = hasattr(model, "predict_proba")
    found = against_a_constant(dataset, tuning, log_odds=calibrated)
    extras: Extras = {"validation": found}
    best, several = tuning.settings.index(tuning.best), len(tuning.settings) > 1
    lines = [
        (
            f"C = {setting['C']:g}" if setting else "model",
            score,
            "  chosen" * (several and i == best),
        )
        for i, (setting, score) in enumerate(zip(tuning.settings, tuning.scores, strict=True))
    ]
    lines.append(("constant", found["constant"], ""))
    if dataset.kind != "regression" and not calibrated:
        rows, values = tuning.rows, tuning.values
        extras |= calibrate(model, dataset, rows, values, metrics.threshold_metric(tuning.metric))
        if "thresholds" in extras and metrics.metric_input(tuning.metric, {}) == "predictions":
            task = None if dataset.task is None else dataset.task[rows]
            values = past_thresholds(model, extras, values, task)
            score = score_outputs(dataset, rows, values, tuning.metric)
            lines.insert(-1, ("thresholds", score, "  with predict --thresholds"))
    say(f"{n_folds}-fold cross-validated {tuning.metric}:")
    for name, score, remark in lines:
        say(f"  {name:12}{score:8.4f}{remark}")
    at_edge = several and best in (0, len(tuning.settings) - 1)
    if at_edge and tuning.scores.count(tuning.score) == 1:
        say("The chosen C is at the edge of the search, which --C can widen.")
    if np.isnan(tuning.score):
        say(f"warning: {tuning.metric} is undefined on these rows, so the model is not scored.")
        del extras["validation"]
    elif not found["better"]:
        say(
            f"warning: By {tuning.metric}, the model is no better than a constant that ignores "
            "the inputs, or not by more than chance would give."
        )
    return extras

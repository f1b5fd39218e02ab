"""`ilsvm fit`: cross-validate, fit every row, and save the model."""

import argparse
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter
from tqdm import tqdm

import ilsvm
from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, Preprocessor, Split, make_folds
from ilsvm.storage import save_model
from ilsvm.study.metrics import names as metrics

from ._files import check_output, read_training_file
from ._messages import say
from ._review import review
from ._scores import chosen_metric
from ._validation import cross_validate, worth

_GRID = (0.25, 0.5, 1.0, 2.0, 4.0)  # C is in a unit that adapts to the data
_ESTIMATORS = {
    "classes": ("ILSVMClassifier", "KernelILSVMClassifier"),
    "labels": ("MTILSVMClassifier", "KernelILSVMClassifier"),
    "regression": ("MTILSVMRegressor", "KernelILSVMRegressor"),
}
_LOSSES = {"count": "poisson", "gamma": "gamma", "ordinal": "ordinal"}
_SET_ELSEWHERE = {
    "C": "--C",
    "random_state": "--seed",
    "task_column": "--task",
    "decision": "--select-by",
    "time_ordered": "--time",
    "weight_type": "--weight-type",
    "categorical_features": "--categorical",
}


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, "model.nc", arguments.file)
    kernel = arguments.model == "kernel"
    if kernel and arguments.C:
        raise ValueError("The kernel model tunes itself. Remove --C.")
    if arguments.kind in _LOSSES and not kernel:
        raise ValueError(f"--kind {arguments.kind} needs --model kernel.")
    dataset = read_training_file(arguments)
    metric = chosen_metric(arguments.select_by, dataset)
    if not kernel and metrics.metric_input(metric, {}) == "probabilities":
        raise ValueError(f"--select-by {metric} needs --model kernel.")
    model = _estimator(dataset, kernel, metric, arguments)
    rows = np.arange(len(dataset.y))
    if dataset.splits:
        rows = dataset.splits[0].train
        say(f"Only the file's {len(rows)} training rows are used.")
    settings = [{}] if kernel else [{"C": C} for C in sorted(set(arguments.C or _GRID))]
    folds = _folds(dataset, rows, arguments, needed=len(settings) > 1)

    # With disable=None the bar shows on a terminal only.
    with tqdm(total=len(folds) * len(settings) + 1, unit="fit", leave=False, disable=None) as bar:
        how = {"inputs": "table" if kernel else "marked", "on_fit": bar.update}
        trials, failure = [], None
        try:
            if folds:
                trials = [cross_validate(model, dataset, s, folds, metric, **how) for s in settings]
        except ValueError as error:
            if len(settings) > 1:
                raise
            failure = error  # if the fault is not a fold's alone, the fit now raises it
        best = max(trials, key=lambda trial: worth(metric, trial.score), default=None)
        model.set_params(**best.best if best else settings[0])
        columns = _fit(model, dataset, rows, kernel)
    if failure:
        say(f"warning: The cross-validation failed, so the model is not scored. {failure}")
    extras = review(model, dataset, trials, best, len(folds)) if best else {}
    pipeline = Pipeline([("columns", columns), ("model", model)])
    save_model(pipeline, arguments.output, dataset=dataset, extras=extras)
    cost = "" if kernel else f"C = {model.C:g} and "
    say(
        f"Saved {type(model).__name__} with {cost}{model.n_active_features_} latent feature(s) "
        f"to {arguments.output}."
    )
    if arguments.model is None:
        say("Try --model kernel too: it also finds curves and interactions.")


def _estimator(dataset: Dataset, kernel: bool, metric: str, arguments: argparse.Namespace) -> Any:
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
    model = getattr(ilsvm, _ESTIMATORS[dataset.kind][kernel])(random_state=arguments.seed)
    if arguments.kind in _LOSSES:
        model.set_params(loss=_LOSSES[arguments.kind])
    if kernel and arguments.weight_type:
        model.set_params(weight_type=arguments.weight_type)
    if kernel and dataset.time is not None:
        model.set_params(time_ordered=True)
    if kernel and dataset.kind != "regression":
        model.set_params(decision="f1" if metric.startswith("f1") else "accuracy")
    settings = dict(arguments.set or [])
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


def _fit(model: Any, dataset: Dataset, rows: Array, as_table: bool) -> Preprocessor:
    """Rows with no known target shape the paper's features, and tell the kernel model nothing."""
    if dataset.time is not None:
        rows = rows[np.argsort(dataset.time[rows], kind="stable")]
    columns = Preprocessor.for_dataset(dataset, as_table=as_table, mark_missing=not as_table)
    known, unknown = rows[dataset.labeled[rows]], rows[~dataset.labeled[rows]]
    columns.fit(dataset.X[rows])
    by_row = {"task": dataset.task, "sample_weight": dataset.weight}
    by_row |= {"exposure": dataset.exposure, "groups": dataset.group}
    more = {k: v[known] for k, v in by_row.items() if v is not None and has_fit_parameter(model, k)}
    if len(unknown) and has_fit_parameter(model, "X_unlabeled"):
        more["X_unlabeled"] = columns.transform(dataset.X[unknown])
    model.fit(columns.transform(dataset.X[known]), dataset.y[known], **more)
    return columns

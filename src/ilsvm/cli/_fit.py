"""`ilsvm fit`: fit every row, say how well the model predicts held-out ones, and save it."""

import argparse
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import has_fit_parameter

import ilsvm
from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, Preprocessor, quote, some
from ilsvm.storage import save_model
from ilsvm.study.metrics import names as metrics

from ._files import check_output, read_training_file, yes_no_targets
from ._messages import say
from ._review import review
from ._schemes import is_identifier
from ._scores import chosen_metric
from ._search import search
from ._validation import own_validations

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
    "time_ordered": "--time",
    "time_column": "--time",
    "weight_type": "--weight-type",
    "categorical_features": "--categorical",
}
_LOSS_WORDS = {
    "bernoulli": "a yes or no",
    "poisson": "a count",
    "gamma": "a positive amount",
    "squared": "a measurement",
}


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, "model.nc", arguments.file)
    kernel = arguments.model == "kernel" or not (arguments.model or arguments.C)
    if kernel and arguments.C:
        raise ValueError("The kernel model tunes itself. Remove --C.")
    if arguments.exposure and not kernel:
        raise ValueError("--exposure needs --model kernel.")
    if arguments.kind in ("count", "gamma", "ordinal") and not kernel:
        raise ValueError(f"--kind {arguments.kind} needs --model kernel.")
    dataset = read_training_file(arguments)
    metric = chosen_metric(arguments.select_by, dataset)
    if not kernel and metrics.metric_input(metric, {}) == "probabilities":
        raise ValueError(f"--select-by {metric} needs --model kernel.")
    if not kernel and yes_no_targets(dataset):
        raise ValueError("Yes/no targets beside numbers need --model kernel, or --kind regression.")
    model = _estimator(dataset, kernel, metric, arguments)
    rows = np.arange(len(dataset.y))
    if dataset.splits:
        rows = dataset.splits[0].train
        say(f"Only the file's {len(rows)} training rows are used.")
    if kernel and dataset.kind == "regression":
        asked = dict(arguments.set or []).get("loss")
        model.set_params(loss=choose_loss(dataset, rows, dataset.subkind or arguments.kind, asked))
    if kernel and dataset.time is not None:
        rows = rows[np.argsort(dataset.time[rows], kind="stable")]
    columns = Preprocessor.for_dataset(dataset, as_table=kernel, mark_missing=not kernel)
    counts = dataset.weight if arguments.weight_type == "counts" else None
    columns.fit(dataset.X[rows], records=None if counts is None else counts[rows])
    fit = partial(_fit, model, columns, dataset, rows)
    if kernel:  # it validates itself as it fits, so it is fitted once
        fit()
        held = own_validations(model, dataset, rows[dataset.labeled[rows]])
        extras = review(held, arguments.select_by) if held and arguments.folds else {}
    else:
        extras = search(model, dataset, rows, metric, arguments, fit)
    pipeline = Pipeline([("columns", columns), ("model", model)])
    # What was only guessed does not steer `ilsvm explain`, except to keep identifiers off its page.
    if arguments.time is None:
        dataset = replace(dataset, time_name=None)
    is_input = dataset.group_name in (*dataset.feature_names, dataset.task_name)
    if arguments.group is None and is_input and not is_identifier(dataset.group_name or ""):
        dataset = replace(dataset, group_name=None)
    keep_rows = arguments.keep_rows
    save_model(pipeline, arguments.output, dataset=dataset, extras=extras, keep_rows=keep_rows)
    chosen = "" if kernel else f"C = {model.C:g} and "
    private = " It holds the training rows, so only you can read it." * (kernel and keep_rows)
    features = f"{model.n_active_features_} latent feature(s)"
    say(f"Saved {type(model).__name__} with {chosen}{features} to {arguments.output}.{private}")


def _estimator(dataset: Dataset, kernel: bool, metric: str, arguments: argparse.Namespace) -> Any:
    is_several = dataset.kind == "classes" or dataset.y.ndim > 1
    if dataset.task is not None and is_several and not kernel:
        raise ValueError(
            "With --task, the paper's model takes one yes/no label or number, and "
            + ("this target has classes" if dataset.kind == "classes" else "here are several")
            + ". Add --model kernel, or name the column in --categorical in place of --task."
        )
    model = getattr(ilsvm, _ESTIMATORS[dataset.kind][kernel])(random_state=arguments.seed)
    if arguments.kind == "ordinal":
        model.set_params(loss="ordinal")
    if kernel and arguments.weight_type:
        model.set_params(weight_type=arguments.weight_type)
    if kernel and dataset.time_name in {*dataset.feature_names} - {*dataset.categories}:
        model.set_params(time_column=dataset.time_name)
    elif kernel and dataset.time is not None:
        model.set_params(time_ordered=True)
    if kernel and dataset.kind != "regression":
        model.set_params(decision="f1" if metric.startswith("f1") else "accuracy")
    settings = dict(arguments.set or [])
    for name in settings:
        if name not in model.get_params():
            known = ", ".join(key for key in model.get_params() if key not in _SET_ELSEWHERE)
            raise ValueError(
                f"{type(model).__name__} has no parameter {name!r}. It has {known}."
                + " The paper's models need --model paper." * kernel
            )
        if name in _SET_ELSEWHERE:
            raise ValueError(f"Use {_SET_ELSEWHERE[name]} in place of --set {name}.")
    return model.set_params(**settings)


def choose_loss(dataset: Dataset, rows: Array, kind: str | None, asked: Any) -> Any:
    """The regressor's `loss`. `asked` is that of --set, where a dict corrects some targets."""
    if asked is not None and not isinstance(asked, dict):
        return asked
    names, words = dataset.target_names, yes_no_targets(dataset)
    losses = dict.fromkeys(names, {"count": "poisson", "gamma": "gamma"}.get(kind or "", "squared"))
    if kind is None and len(names) > 1:
        for name, y in zip(names, dataset.y[rows].T, strict=True):
            losses[name] = "bernoulli" if name in words else _loss_of(y[~np.isnan(y)])
    if unknown := [name for name in asked or () if name not in losses]:
        raise ValueError(f"--set loss names {some(unknown)}, but the targets are {some(names)}.")
    losses |= asked or {}
    found = list(losses.values())
    if not asked and (kind or set(found) == {"squared"}):
        return found[0]
    taken = [
        f"{quote(name)} as {_LOSS_WORDS.get(str(loss), loss)}" for name, loss in losses.items()
    ]
    say(f"The model takes {', '.join(taken[:20])}{', ...' * (len(taken) > 20)} (see --set loss).")
    return found


def _loss_of(y: Array) -> str:
    """Squared errors would take the intervals below 0, if the values come near it."""
    if not y.any() or y.min() < 0 or np.quantile(y, 0.1) > np.median(y) / 2:
        return "squared"
    if not (y % 1).any():
        return "poisson"
    return "gamma" if y.min() > 0 else "squared"


def _fit(model: Any, columns: Preprocessor, dataset: Dataset, rows: Array) -> None:
    """Rows with no known target shape only the paper's features."""
    known, unknown = rows[dataset.labeled[rows]], rows[~dataset.labeled[rows]]
    by_row = {"task": dataset.task, "sample_weight": dataset.weight}
    by_row |= {"exposure": dataset.exposure, "groups": dataset.group}
    more = {k: v[known] for k, v in by_row.items() if v is not None and has_fit_parameter(model, k)}
    if len(unknown) and has_fit_parameter(model, "X_unlabeled"):
        more["X_unlabeled"] = columns.transform(dataset.X[unknown])
    model.fit(columns.transform(dataset.X[known]), dataset.y[known], **more)

"""`ilsvm fit`: fit every row, say how well the model predicts held-out ones, and save it."""

import argparse
from dataclasses import replace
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

from ._calibration import Extras
from ._files import check_output, read_training_file
from ._losses import choose_loss, yes_no_targets
from ._messages import say
from ._review import review, review_search
from ._schemes import Scheme, is_identifier, schemes_of
from ._scores import chosen_metric
from ._validation import HeldOut, cross_validate, own_validation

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
    "time_ordered": "--time",
    "time_column": "--time",
    "weight_type": "--weight-type",
    "categorical_features": "--categorical",
}


def run(arguments: argparse.Namespace) -> None:
    check_output(arguments.output, "model.nc", arguments.file)
    kernel = arguments.model == "kernel" or not (arguments.model or arguments.C)
    if kernel and arguments.C:
        raise ValueError("The kernel model tunes itself. Remove --C.")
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
    fit = _fit_kernel_model if kernel else _fit_paper_model
    columns, extras = fit(model, dataset, rows, metric, arguments)
    pipeline = Pipeline([("columns", columns), ("model", model)])
    # What was only guessed does not steer `ilsvm explain`, except to keep identifiers off its page.
    if arguments.time is None:
        dataset = replace(dataset, time_name=None)
    if arguments.group is None and not is_identifier(dataset.group_name or ""):
        dataset = replace(dataset, group_name=None)
    keep_rows = arguments.keep_rows
    save_model(pipeline, arguments.output, dataset=dataset, extras=extras, keep_rows=keep_rows)
    say(
        f"Saved {type(model).__name__} with {'' if kernel else f'C = {model.C:g} and '}"
        f"{model.n_active_features_} latent feature(s) to {arguments.output}."
        + " It holds the training rows, so only you can read it."
        * (kernel and keep_rows)
    )


def _fit_kernel_model(
    model: Any, dataset: Dataset, rows: Array, metric: str, arguments: argparse.Namespace
) -> tuple[Preprocessor, Extras]:
    """It validates itself as it fits, so it is fitted once."""
    if dataset.kind == "regression":
        asked = dict(arguments.set or []).get("loss")
        model.set_params(loss=choose_loss(dataset, rows, arguments.kind, asked))
    columns, known = _fit(model, dataset, rows, as_table=True)
    schemes = schemes_of(dataset)
    plain, of_tasks = schemes[0].dataset, "tasks" if "tasks" in model.held_out_ else "groups"
    if dataset.task is not None and (of_tasks == "tasks" or dataset.group is None):
        schemes.append(Scheme(of_tasks, dataset.task_name, replace(plain, group=dataset.task)))
    if all(scheme.name != "groups" for scheme in schemes):
        schemes.append(Scheme("groups", "clumps of alike rows", plain))
    held = [own_validation(model, s, known) for s in schemes if s.name in model.held_out_]
    return columns, review(held, arguments.select_by) if held and arguments.folds else {}


def _fit_paper_model(
    model: Any, dataset: Dataset, rows: Array, metric: str, arguments: argparse.Namespace
) -> tuple[Preprocessor, Extras]:
    """One validation chooses C and calibrates. The others score that choice."""
    settings = [{"C": C} for C in sorted(set(arguments.C or _GRID))]
    schemes = schemes_of(dataset)
    inputs = (*dataset.feature_names, dataset.task_name)
    asked = {"rows": True, "groups": dataset.group_name not in inputs, "later": arguments.time}
    main = [scheme for scheme in schemes if asked[scheme.name]][-1]
    folds = {s.name: _folds(s, rows, arguments, s is main and len(settings) > 1) for s in schemes}
    count = sum(map(len, folds.values())) + len(folds[main.name]) * (len(settings) - 1) + 1
    model.set_params(**settings[0])
    held, trials, failures = [], [], []
    # With disable=None the bar shows on a terminal only.
    with tqdm(total=count, unit="fit", leave=False, disable=None) as bar:
        for scheme in sorted(schemes, key=lambda scheme: scheme is not main):
            tried = settings if scheme is main else [{"C": model.C}]
            try:
                found = [
                    cross_validate(model, scheme.dataset, setting, own, metric, bar.update)
                    for setting in tried
                    if (own := folds[scheme.name])
                ]
            except ValueError as error:
                if len(tried) > 1:
                    raise
                # If the fault is not a fold's alone, the last fit raises it.
                failures.append(f"warning: The cross-validation failed on {scheme.label}. {error}")
                continue
            scored = [HeldOut(scheme.label, scheme.dataset, t.rows, t.outputs, {}) for t in found]
            if scored:
                place = int(np.argmax([one.worth(metric) for one in scored]))
                held.append(scored[place])
                if scheme is main:
                    trials, best = found, found[place]
                    model.set_params(**best.best)
        columns, _ = _fit(model, dataset, rows, as_table=False)
    for failure in failures:
        say(failure)
    extras = review(held, metric) if held else {}
    if trials:
        extras |= review_search(model, main.dataset, main.label, trials, best)
    return columns, extras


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


def _folds(scheme: Scheme, rows: Array, arguments: argparse.Namespace, needed: bool) -> list[Split]:
    try:
        return make_folds(scheme.dataset, rows, arguments.folds, arguments.seed)
    except ValueError as error:
        if needed:
            raise ValueError(f"{error} Change --folds, or give one value of --C.") from None
        if arguments.folds:
            say(f"warning: {error} So the model is not scored on {scheme.label}.")
        return []


def _fit(model: Any, dataset: Dataset, rows: Array, as_table: bool) -> tuple[Preprocessor, Array]:
    """Also returns the rows with a known target. The others shape only the paper's features."""
    if as_table and dataset.time is not None:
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
    return columns, known

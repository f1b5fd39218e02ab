"""`ilsvm fit`: choose C by cross-validation, fit every row, and save the model."""

import argparse
import os
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from tqdm import tqdm

import ilsvm
from ilsvm.datasets import Dataset, Preprocessor, make_folds, read_dataset
from ilsvm.storage import save_model
from ilsvm.study import tune
from ilsvm.study.metrics.names import DEFAULT_SELECTION

from ._messages import say
from ._parser import dataset_options

_GRID = (0.25, 0.5, 1.0, 2.0, 4.0)  # C is in a unit that adapts to the data
_ESTIMATORS = {
    "classes": "ILSVMClassifier",
    "labels": "MTILSVMClassifier",
    "regression": "MTILSVMRegressor",
}
_SET_ELSEWHERE = {"C": "--C", "random_state": "--seed", "task_column": "--task"}


def run(arguments: argparse.Namespace) -> None:
    _check_output(arguments.output, arguments.file)
    dataset = read_dataset(arguments.file, **dataset_options(arguments))
    for note in dataset.notes:
        say(note)
    model = _estimator(dataset, dict(arguments.set or []), arguments.seed)
    columns = Preprocessor.for_dataset(dataset)  # the estimators scale their inputs themselves
    rows = np.arange(len(dataset.y))
    if dataset.splits:
        rows = dataset.splits[0].train
        say(f"Only the file's {len(rows)} training rows are used.")
    grid = sorted(set(arguments.C or _GRID))
    folds = []
    if len(grid) > 1:
        try:
            folds = make_folds(dataset, rows, arguments.folds, arguments.seed)
        except ValueError as error:
            raise ValueError(f"{error} Change --folds, or give one value of --C.") from None

    # With disable=None the bar shows on a terminal only.
    with tqdm(total=len(folds) * len(grid) + 1, unit="fit", leave=False, disable=None) as bar:
        scores = _cross_validate(model, dataset, grid, folds, bar) if folds else [0.0]
        best = int(np.argmax(np.nan_to_num(scores, nan=-np.inf)))  # the smallest C among equals
        _fit(model.set_params(C=grid[best]), columns.fit_transform(dataset.X[rows]), dataset, rows)
    if folds:
        say(f"{len(folds)}-fold cross-validated {DEFAULT_SELECTION[dataset.kind]}:")
        for index, (C, score) in enumerate(zip(grid, scores, strict=True)):
            say(f"  C = {C:<8g}{score:8.4f}" + "  chosen" * (index == best))
        if best in (0, len(grid) - 1) and scores.count(scores[best]) == 1:
            say("The chosen C is at the edge of the search, which --C can widen.")
    save_model(
        Pipeline([("columns", columns), ("model", model)]), arguments.output, dataset=dataset
    )
    say(
        f"Saved {type(model).__name__} with C = {grid[best]:g} and "
        f"{model.n_active_features_} latent feature(s) to {arguments.output}."
    )


def _check_output(output: Path, data: Path) -> None:
    """Fail before the fit, not after it."""
    if output.is_dir():
        raise ValueError(f"--output {output} is a folder. Name a file, such as model.nc.")
    if output.exists() and (not output.is_file() or (data.exists() and output.samefile(data))):
        raise ValueError(f"--output {output} would replace the data or a device. Name a new file.")
    folder = next(parent for parent in output.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise ValueError(f"--output {output}: cannot write in {folder}.")


def _estimator(dataset: Dataset, settings: dict[str, Any], seed: int) -> Any:
    if dataset.kind == "classes" and dataset.task is not None:
        raise ValueError(
            "The multi-task model takes yes/no labels or numbers, and this target has classes. "
            "In place of --task, name the column in --categorical to use it as a feature."
        )
    model = getattr(ilsvm, _ESTIMATORS[dataset.kind])(random_state=seed)
    for name in settings:
        if name in _SET_ELSEWHERE:
            raise ValueError(f"Use {_SET_ELSEWHERE[name]} in place of --set {name}.")
        if name not in model.get_params():
            known = ", ".join(key for key in model.get_params() if key not in _SET_ELSEWHERE)
            raise ValueError(f"{type(model).__name__} has no parameter {name!r}. It has {known}.")
    return model.set_params(**settings)


def _fit(model: Any, X: Any, dataset: Dataset, rows: np.ndarray) -> None:
    """`X` holds the transformed `rows`. Those with no known target shape the features only."""
    known = dataset.labeled[rows]
    unlabeled = {} if known.all() else {"X_unlabeled": X[~known]}
    task = {} if dataset.task is None else {"task": dataset.task[rows[known]]}
    model.fit(X[known], dataset.y[rows[known]], **task, **unlabeled)


def _cross_validate(model: Any, dataset: Dataset, grid: list, folds: list, bar: Any) -> list[float]:
    trial = clone(model)
    if dataset.task is not None:
        trial.set_params(handle_unknown_task="shared")  # groups can hold out a whole task
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # only the final fit's warnings concern the user
        return tune(trial, dataset, {"C": grid}, folds=folds, on_fit=bar.update).scores

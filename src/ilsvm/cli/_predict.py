"""`ilsvm predict`: one CSV row for each row of a file."""

import argparse
import csv
import sys
from typing import Any

import numpy as np

from ilsvm._util.spreadsheet import escape_formula
from ilsvm.datasets import DataError, numbered, quote, read_inputs, some, spell
from ilsvm.storage import load_model_and_columns

from ._messages import say
from ._parser import file_options

Columns = dict[str, Any]  # the `columns` of docs/saved-models.md
Output = list[tuple[str, Any]]


def run(arguments: argparse.Namespace) -> None:
    model, columns = load_model_and_columns(arguments.model)
    if not hasattr(model, "predict"):
        raise DataError(f"{arguments.model} holds a {type(model).__name__}, which cannot predict.")
    columns = columns or _columns_of(model)
    tasks = getattr(_final(model), "tasks_", None)
    named = {name: getattr(arguments, name) for name in ("task", "ignore", "keep")}
    inputs = read_inputs(arguments.file, columns, tasks=tasks, **named, **file_options(arguments))
    if inputs.new_tasks and _setting(model, "handle_unknown_task") != "shared":
        name, place = next(iter(inputs.new_tasks.items()))
        raise DataError(
            f"{place}: the task {quote(name)} is not one of the model's: "
            f"{some(_final(model).tasks_)}. Correct it, or fit with "
            "--set handle_unknown_task=shared to predict new tasks from the shared mean."
        )
    X = inputs.X
    if hasattr(model, "feature_names_in_"):
        import pandas as pd

        X = pd.DataFrame(
            X if isinstance(X, np.ndarray) else X.toarray(), columns=columns["features"]
        )
    task = {} if inputs.task is None else {"task": inputs.task}

    # A pipeline would not hand task= on to decision_function.
    while hasattr(model, "steps"):
        X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]

    output: Output = list(inputs.kept.items())
    output += _predictions(model.predict(X, **task), columns)
    if arguments.scores:
        output += _scores(model, X, task, columns)
    for note in inputs.notes:
        say(note)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_cell(name) for name, _ in output)
    writer.writerows(zip(*(map(_cell, values) for _, values in output), strict=True))


def _final(model: Any) -> Any:
    return _final(model.steps[-1][1]) if hasattr(model, "steps") else model


def _setting(model: Any, name: str) -> Any:
    """A parameter of the estimator inside any pipeline and wrappers."""
    return next((v for key, v in model.get_params().items() if key.split("__")[-1] == name), None)


def _columns_of(model: Any) -> Columns:
    """What can be known of the columns of a model that was saved without its dataset."""
    names = _setting(model, "columns") or getattr(model, "feature_names_in_", None)
    if _setting(model, "task_column") is not None:
        raise DataError(
            "This model takes its task from inside X, which only Python can supply. "
            "Fit it with task= to use it here."
        )
    return {
        "features": numbered("x", model.n_features_in_) if names is None else list(names),
        "unnamed": names is None,
        "categories": _setting(model, "categories") or {},
        "targets": [],
        "label_values": {},
        "task": None,
    }


def _target_names(columns: Columns, count: int) -> list[str]:
    return columns["targets"] or (["prediction"] if count == 1 else numbered("prediction", count))


def _in_own_words(values: np.ndarray, name: str, columns: Columns) -> list[Any]:
    if name in columns["label_values"]:
        values = np.array(columns["label_values"][name])[values.astype(int)]
    return values.tolist()


def _predictions(predicted: np.ndarray, columns: Columns) -> Output:
    by_target = np.asarray(predicted).reshape(len(predicted), -1).T
    names = _target_names(columns, len(by_target))
    return [(n, _in_own_words(v, n, columns)) for n, v in zip(names, by_target, strict=True)]


def _scores(model: Any, X: Any, task: dict[str, np.ndarray], columns: Columns) -> Output:
    if not hasattr(model, "decision_function") or columns.get("kind") == "regression":
        raise DataError("A regression model has no --scores beyond its predictions.")
    word = "probability" if hasattr(model, "predict_proba") else "score"
    method = model.predict_proba if word == "probability" else model.decision_function
    scores = np.asarray(method(X, **task)).reshape(X.shape[0], -1).T
    first = model.predict(X[:1], **{key: values[:1] for key, values in task.items()})
    if np.ndim(first) == 2:
        names = _target_names(columns, len(scores))
    else:  # one column per class, or one for the second of two
        classes = np.asarray(model.classes_)[-len(scores) :]
        names = _in_own_words(classes, _target_names(columns, 1)[0], columns)
    return [(f"{word}:{_text(n)}", v.tolist()) for n, v in zip(names, scores, strict=True)]


def _text(value: Any) -> str:
    return spell(value) if isinstance(value, float) else str(value)


def _cell(value: Any) -> str:
    return escape_formula(value) if isinstance(value, str) else _text(value)

"""`ilsvm predict`: one CSV row for each row of a file."""

import argparse
import csv
import sys
from typing import Any

import numpy as np

from ilsvm._util.spreadsheet import escape_formula
from ilsvm.datasets import (
    DataError,
    Limits,
    Options,
    Table,
    encode_inputs,
    encode_labels,
    labels,
    match_columns,
    numbered,
    quote,
    read_keys,
    read_tables,
    some,
    spell,
)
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
    table = _read(arguments, columns)
    task_column = _task_column(table, arguments.task, columns)
    features = _feature_columns(table, task_column, arguments, columns)
    X = encode_inputs(table, features, columns["features"], columns["categories"])
    if hasattr(model, "feature_names_in_"):
        import pandas as pd

        X = pd.DataFrame(
            X if isinstance(X, np.ndarray) else X.toarray(), columns=columns["features"]
        )
    task = {}
    if task_column is not None and (arguments.task or _has_tasks(model)):
        task["task"] = _tasks(table, task_column, model)

    # A pipeline would not hand task= on to decision_function.
    while hasattr(model, "steps"):
        X, model = model[:-1].transform(X) if len(model) > 1 else X, model[-1]

    kept = table.find(arguments.keep or [], "--keep")
    output = [(table.names[j], _as_written(table, j)) for j in kept]
    output += _predictions(model.predict(X, **task), columns)
    if arguments.scores:
        output += _scores(model, X, task, columns)
    for note in table.notes:
        say(note)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(_cell(name) for name, _ in output)
    writer.writerows(zip(*(map(_cell, values) for _, values in output), strict=True))


def _final(model: Any) -> Any:
    return _final(model.steps[-1][1]) if hasattr(model, "steps") else model


def _has_tasks(model: Any) -> bool:
    return getattr(_final(model), "tasks_", None) is not None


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


def _read(arguments: argparse.Namespace, columns: Columns) -> Table:
    given = file_options(arguments)
    given |= {"missing": given["missing"] or [], "limits": Limits(given["limits"])}
    options = Options(
        target=columns["targets"],
        expected_names=columns["features"][:1000],
        expected_features=len(columns["features"]),
        **given,
    )
    tables = read_tables([arguments.file], options)
    if len(tables) > 1:
        tables[-1].notes.append("The file holds training and test rows: the test rows are used.")
    return tables[-1]


def _task_column(table: Table, asked: str | None, columns: Columns) -> int | None:
    if asked is not None:
        return table.find([asked], "task")[0]
    if columns["task"] is None:
        return None
    column = table.lookup(columns["task"])
    if column is None and table.task is None:
        raise DataError(
            f"{table.path} lacks the task column {quote(columns['task'])}. "
            "Add it, or name another with --task."
        )
    return table.task if column is None else column


def _feature_columns(
    table: Table, task_column: int | None, arguments: argparse.Namespace, columns: Columns
) -> list[int]:
    names = columns["features"]
    others = table.find(arguments.ignore or [], "ignore")
    others += [] if task_column is None else [task_column]
    if columns.get("unnamed") and None in map(table.lookup, names):
        others += table.find(arguments.keep or [], "--keep")
        taken = {*others, *table.spare, *table.targets}
        free = [j for j in range(len(table.names)) if j not in taken]
        if not table.indexed:
            if len(free) != len(names):
                raise DataError(
                    f"The model knows no column names and takes {len(names)} features, but "
                    f"{table.path} has {len(free)}. List the others in --ignore."
                )
            table.notes.append("The model knows no column names: features are taken in order.")
            return free
    features = match_columns(table, names, others)
    targets = map(table.lookup, columns["targets"])
    known = {*features, *others, *table.spare, *table.targets, *targets}
    known |= set(table.find(arguments.keep or [], "--keep"))
    if unused := [name for j, name in enumerate(table.names) if j not in known]:
        table.notes.append(f"The model does not use {some(unused)}.")
    return features


def _tasks(table: Table, column: int, model: Any) -> np.ndarray:
    if not _has_tasks(model):
        raise DataError("The model was fitted without tasks. Remove --task.")
    known = np.asarray(_final(model).tasks_).tolist()
    values = read_keys(table, column, "task")
    codes = encode_labels(table, values, table.names[column], [*map(_text, known)]).astype(int)
    new = codes == len(known)
    if new.any() and _setting(model, "handle_unknown_task") != "shared":
        raise DataError(
            f"{table.place(int(new.argmax()), column)}: the task {quote(values[new][0])} is not "
            f"one of the model's: {some(known)}. Correct it, or fit with "
            "--set handle_unknown_task=shared to predict new tasks from the shared mean."
        )
    unseen = "" if isinstance(known[0], str) else max(known) + 1
    return np.array([*known, unseen])[codes]


def _as_written(table: Table, column: int) -> Any:
    if column in table.texts:
        return [cell.strip() for cell in table.cells(column)]
    return labels(table, column)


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

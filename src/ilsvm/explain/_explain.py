"""From a fitted model, and perhaps some rows, to its explanation."""

import os
from collections.abc import Sequence
from copy import deepcopy
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_regressor
from sklearn.utils.validation import check_scalar

from ilsvm.datasets import Preprocessor, numbered, read_inputs
from ilsvm.storage import read_model_file

from ._explanation import Explanation
from ._given import check_rows, per_row, truth_matrix
from ._names import Names, has_task_per_row, name_inputs, text
from ._rows import TASK, Predictor
from ._trials import Trials
from ._weights import column_weights, latent_groups, linear_departures, other_members, overlaps
from .parts import Parts, our_parts

Columns = dict[str, Any]  # the `columns` of docs/saved-models.md


def explain_model(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    task: Any = None,
    group: Any = None,
    feature_names: Sequence[str] | None = None,
    target_names: Sequence[str] | None = None,
    refits: int = 5,
    max_inputs: int = 50,
    max_rows: int = 1000,
    random_state: int | None = 0,
) -> Explanation:
    """Explain one of this package's models in the names of its own columns.

    Parameters
    ----------
    model : fitted estimator, or the path of a model file
        It may be inside pipelines, searches and wrappers. It is left unchanged.
    X : DataFrame, array or sparse matrix, optional
        Rows to try the model on, as a rule those that it was fitted on. Without them, only what
        the model itself holds is shown. With a file from `ilsvm fit`, a DataFrame's own columns
        also give `y`, `task` and `group`.
    y : array, optional
        The rows' targets, which the scores and the refits need.
    task : array, optional
        Each row's task, if the model was fitted with `task=`.
    group : array, optional
        Rows with one value are not independent. They stay in one fold, and count as one in errors.
    feature_names, target_names : list of str, optional
        Names for a model that has none.
    refits : int, default=5
        The number of folds of a cross-validation that shows what is stable. 0 makes none.
    max_inputs : int, default=50
        The most inputs to shuffle: those with the most weight in the model.
    max_rows : int, default=1000
        The most rows to score the shuffles on. The refits use all rows.
    random_state : int or None, default=0
        Seeds the folds, the refits, the samples of rows and the shuffles.

    Returns
    -------
    Explanation
        Its tables are DataFrames, and `save(path)` writes the page.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from ilsvm import MTILSVMRegressor
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["age", "dose"])
    >>> y = 3 * X.dose + 0.5 * X.age
    >>> found = explain_model(MTILSVMRegressor(random_state=0).fit(X, y), X, y, refits=2)
    >>> found.importance.index.tolist()
    ['dose', 'age']
    """
    for name, value in (("max_inputs", max_inputs), ("max_rows", max_rows)):
        check_scalar(value, name, Integral, min_val=2)
    if check_scalar(refits, "refits", Integral, min_val=0) == 1:
        raise ValueError("One refit cannot show a spread. Ask for 0, or for at least 2.")
    if X is None and not (y is None and task is None and group is None):
        raise ValueError("y, task and group describe the rows of X, which is missing.")
    columns, extras = None, dict[str, Any]()
    if isinstance(model, str | os.PathLike):
        model, columns, extras = read_model_file(model)
    parts = our_parts(deepcopy(model))
    parts.serve_new_tasks()
    first = parts.first
    if isinstance(first, Preprocessor) and first.columns is not None:
        known = {"features": first.columns, "categories": first.categories or {}}
        columns = columns or known | {"targets": [], "label_values": {}, "task": None}
    if feature_names is None and not hasattr(first, "feature_names_in_"):
        feature_names = columns["features"] if columns else getattr(X, "columns", None)
    names = name_inputs(parts, feature_names)
    if target_names is None:
        target_names = _own_names(y) or (columns or {}).get("targets")
    if columns and hasattr(X, "iloc"):
        X, y, task, group = _from_frame(X, columns, parts.core, y, task, group)

    found = _from_the_model(parts, names, columns or {}, target_names)
    found.facts["validation"] = extras.get("validation")
    others = other_members(parts.core)
    if X is not None:
        rng = np.random.default_rng(random_state)
        limits = (refits, max_inputs, max_rows)
        others = _from_rows(found, parts, names, (X, y, task, group), limits, rng) or others
    elif has_task_per_row(parts.core) and len(found.coefficients.columns) > 1:
        weightiest = found.importance.index[:6].tolist()
        found.tasks = linear_departures(parts.core, names, found.facts["outputs"][0], weightiest)
    groups = found.latent_features
    rivals = [
        latent_groups(other.core, name_inputs(other, feature_names))
        if isinstance(other, Parts)
        else latent_groups(other, names)
        for other in others
    ]
    groups["overlap"] = groups["feature"].map(overlaps(groups, rivals)) if rivals else np.nan
    found.facts["compared_fits"] = len(rivals)
    return found


def _from_frame(frame: Any, columns: Columns, core: Any, y: Any, task: Any, group: Any) -> tuple:
    """X in the model's own codes, with the frame's y, task and group where none was given."""
    if task is not None:
        columns = columns | {"task": None}
    tasks = getattr(core, "tasks_", None)
    read = read_inputs(frame, columns, tasks=tasks, targets=y is None or group is None)
    pairs = ((y, read.y), (task, read.task), (group, read.group))
    return read.X, *(found if given is None else given for given, found in pairs)


def _own_names(y: Any) -> list[str]:
    names = getattr(y, "columns", [getattr(y, "name", None)])
    return [str(name) for name in names if name is not None]


def _outputs(core: Any, columns: Columns, targets: Sequence[str] | None) -> tuple[str, list[str]]:
    """The kind of target, and a name for each of the model's outputs."""
    count = _count_targets(core)
    names = list(targets or (["y"] if count == 1 else numbered("y", count)))
    if len(names) != count:
        raise ValueError(f"The model has {count} target(s), but {len(names)} are named.")
    if is_regressor(core):
        return "regression", names
    words = columns.get("label_values", {})
    if count == 1 and len(classes := _classes(core).tolist()) > 2:
        return "classes", [f"{names[0]} = {text(value)}" for value in classes]
    yes = text(_classes(core).tolist()[-1])
    return "labels", [f"{name} = {words.get(name, [yes])[-1]}" for name in names]


def _count_targets(core: Any) -> int:
    if hasattr(core, "n_outputs_"):
        return core.n_outputs_
    return len(core.tasks_) if hasattr(core, "tasks_") and not has_task_per_row(core) else 1


def _classes(core: Any) -> np.ndarray:
    """The values that a target can take. A label matrix's `classes_` number its columns."""
    return np.asarray(core.label_values_ if hasattr(core, "label_values_") else core.classes_)


def _from_the_model(
    parts: Parts, names: Names, columns: Columns, targets: Sequence[str] | None
) -> Explanation:
    core = parts.core
    kind, outputs = _outputs(core, columns, targets)
    weights = column_weights(core, names).sort_values(ascending=False, kind="stable")
    found = Explanation(weights.to_frame("weight"), latent_groups(core, names))
    task_name = columns.get("task") or getattr(core, "task_column", None)
    if not isinstance(task_name, str):
        task_name = "(task)" if "task" in names.columns else "task"
    found.facts = {
        "estimator": type(core).__name__,
        "kind": kind,
        "outputs": outputs,
        "targets": list(targets or []),
        "scale": "prediction" if kind == "regression" else "decision value",
        "inputs": len(names.columns) - (getattr(core, "task_column", None) is not None),
        "task_name": task_name,
        "task_count": len(core.tasks_) if has_task_per_row(core) else 0,
        "traced": names.traced,
        "rescaled": any(not isinstance(s, Preprocessor) or s.scale for s in parts.steps),
        "selects": not hasattr(core, "encoder_coef_"),
        "other_paths": getattr(core, "include_inputs", True),
        "rows": 0,
        "refits": 0,
    }
    if hasattr(core, "coef_"):
        found.facts["centred"] = bool(core.centre_.any())
        headings = [*map(text, core.tasks_.tolist())] if has_task_per_row(core) else outputs
        labels = [names.source, [level or "" for level in names.level]]
        found.coefficients = pd.DataFrame(core.coef_.T, pd.MultiIndex.from_arrays(labels), headings)
    return found


def _from_rows(
    found: Explanation,
    parts: Parts,
    names: Names,
    given: tuple[Any, Any, Any, Any],
    limits: tuple[int, int, int],
    rng: np.random.Generator,
) -> list[Parts]:
    """Add what needs rows to `found`, and return the refits."""
    (X, y, task, group), (refits, max_inputs, max_rows) = given, limits
    core, facts = parts.core, found.facts
    rows, layout = check_rows(parts, names, X, task)
    classes = None if facts["kind"] == "regression" else _classes(core)
    by_class = facts["kind"] == "classes" or len(facts["outputs"]) == 1
    model, truth = Predictor(parts, layout, classes if by_class else None), None
    if y is not None:
        y = per_row("y", y, len(rows))
        truth = truth_matrix(y, classes, len(facts["outputs"]))
        if np.isnan(truth).all():
            y = truth = None
    group = None if group is None else per_row("group", group, len(rows))
    trials = Trials(model, rows, y, truth, group, rng)
    if refits and y is not None:
        try:
            trials.refit(refits, facts["kind"])
        except ValueError as error:
            found.notes.append(f"The model could not be refitted on these rows: {error}")

    columns = {name: j for j, name in enumerate(names.columns) if j != layout.task_at}
    if len(columns) > max_inputs:
        weights = found.importance["weight"]
        if not names.traced:
            weights = pd.Series(trials.correlations(), names.columns)
        chosen = weights[weights.index.isin(columns)].nlargest(max_inputs).index
        found.notes.append(
            f"Of {len(columns)} inputs, only the {len(chosen)} with the "
            + ("most weight" if names.traced else "highest correlation with the output")
            + " were shuffled."
        )
        columns = {name: columns[name] for name in chosen}
    if rows.task is not None:
        columns[facts["task_name"]] = TASK
        if new := np.sum(~pd.Index(rows.task).isin(core.tasks_)):
            found.notes.append(
                f"{new} row(s) are of tasks that the model never saw. It predicts them from what "
                "the tasks share, and the refits may learn from them."
            )
    levels = names.categories | {n: [*map(text, v.tolist())] for n, v in layout.values.items()}
    trials.add_importance(found, columns, max_rows)
    trials.add_effects(found, columns, levels)
    facts |= {
        "scale": model.scale,
        "rows": len(rows),
        "has_targets": y is not None,
        "grouped": group is not None,
        "refits": len(trials.refits),
    }
    if facts["kind"] == "regression":
        facts["spreads"] = model(rows.take(np.arange(min(len(rows), max_rows)))).std(axis=0)
    return [fit.parts for fit in trials.refits]

"""From a fitted model, and perhaps some rows, to its explanation."""

from collections import Counter
from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_scalar

from ilsvm.datasets import Preprocessor

from ._cases import TASK
from ._explanation import Explanation
from ._given import check_rows, per_row, truth_matrix
from ._names import LEAST_ROWS, name_inputs, text
from ._subject import Given, Subject
from ._trials import Trials, grows_with_exposure
from ._weights import column_weights, latent_groups, linear_departures, other_members, overlaps
from .parts import Parts


def explain_model(
    model: Any,
    X: Any = None,
    y: Any = None,
    *,
    task: Any = None,
    group: Any = None,
    sample_weight: Any = None,
    exposure: Any = None,
    time: Any = None,
    feature_names: Sequence[str] | None = None,
    target_names: Sequence[str] | None = None,
    refits: int = 3,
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
        also give `y` and the other values for each row.
    y : array, optional
        The rows' targets, which the scores and the refits need.
    task : array, optional
        Each row's task, if the model was fitted with `task=`.
    group : array, optional
        Rows with one value are not independent. They stay in one fold, and count as one in errors.
    sample_weight, exposure : array, optional
        As they were given to `fit`.
    time : array, optional
        Each row's time. The refits then predict later rows from earlier ones. It is the rows'
        order by default, if the model is `time_ordered`.
    feature_names, target_names : list of str, optional
        Names for a model that has none.
    refits : int, default=3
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
    by_row = dict(y=y, task=task, group=group, weight=sample_weight, exposure=exposure, time=time)
    if X is None and any(values is not None for values in by_row.values()):
        raise ValueError("y, task, group and the like describe the rows of X, which is missing.")
    subject = Subject.of(model, X, feature_names, target_names or _own_names(y))
    parts, names = subject.parts, subject.names
    found = _from_the_model(subject)
    others = other_members(parts.core)
    if X is not None:
        rng = np.random.default_rng(random_state)
        limits = (refits, max_inputs, max_rows)
        given = subject.read(X, targets=y is None or group is None, **by_row)
        others = _from_rows(found, subject, given, limits, rng) or others
    elif parts.traits.tasks is not None and len(found.coefficients.columns) > 1:
        weightiest = found.importance.index[:6].tolist()
        found.tasks = linear_departures(parts.core, names, found.facts["outputs"][0], weightiest)
    groups = found.latent_features
    rivals = [
        latent_groups(other.core, name_inputs(other, names.columns))
        if isinstance(other, Parts)
        else latent_groups(other, names)
        for other in others
    ]
    groups["overlap"] = groups["feature"].map(overlaps(groups, rivals)) if rivals else np.nan
    found.facts["compared_fits"] = len(rivals)
    return found


def _own_names(y: Any) -> list[str]:
    names = getattr(y, "columns", [getattr(y, "name", None)])
    return [str(name) for name in names if name is not None]


def _from_the_model(subject: Subject) -> Explanation:
    parts, names, kind, outputs = subject.parts, subject.names, subject.kind, subject.outputs
    core, traits, first = parts.core, parts.traits, parts.first
    weights = column_weights(core, names).sort_values(ascending=False, kind="stable")
    found = Explanation(weights.to_frame("weight"), latent_groups(core, names))
    found.facts = {
        "estimator": type(core).__name__,
        "kind": kind,
        "outputs": outputs,
        "targets": subject.targets,
        "families": subject.families,
        "validation": subject.extras.get("validation"),
        "scale": "prediction" if kind == "regression" else "decision value",
        "inputs": len(names.columns) - (traits.task_column is not None),
        "task_name": subject.task_name,
        "group_name": subject.columns.get("group") or "(group)",
        "task_count": 0 if traits.tasks is None else len(traits.tasks),
        "traced": names.traced,
        "rescaled": any(not isinstance(s, Preprocessor) or s.scale for s in parts.steps),
        "selects": traits.form != "codes",
        "sampled": traits.sampled,
        "other_paths": traits.direct_inputs,
        "rows": 0,
        "refits": 0,
        "task_rows": {},
        "private": [],
        "rare": first.rare_levels(LEAST_ROWS) if isinstance(first, Preprocessor) else {},
    }
    if traits.form == "linear":
        headings = outputs if traits.tasks is None else [*map(text, traits.tasks.tolist())]
        labels = [names.source, [level or "" for level in names.level]]
        found.coefficients = pd.DataFrame(core.coef_.T, pd.MultiIndex.from_arrays(labels), headings)
    return found


def _from_rows(
    found: Explanation,
    subject: Subject,
    given: Given,
    limits: tuple[int, int, int],
    rng: np.random.Generator,
) -> list[Parts]:
    """Add what needs rows to `found`, and return the refits."""
    (refits, max_inputs, max_rows), names = limits, subject.names
    core, facts = subject.parts.core, found.facts
    rows, layout = check_rows(subject.parts, names, given.X, given.task)
    given = _checked(given, len(rows), subject.parts.traits.time_ordered)
    if sizes := [v for v in (given.weight, given.exposure) if v is not None]:
        counted = np.flatnonzero(np.all(sizes, axis=0))  # a row with none of either says nothing
        rows = rows.take(counted)
        given = Given(None, *(None if v is None else v[counted] for v in given[1:]))
    model, truth = subject.predictor(layout), None
    if given.y is not None:
        truth = truth_matrix(given.y, subject.classes, len(facts["outputs"]))
        if given.exposure is not None:
            truth = truth / given.exposure[:, None] ** grows_with_exposure(facts["families"])
        truth = None if np.isnan(truth).all() else truth
    trials = Trials(model, rows, given, truth, rng)
    if refits and truth is not None:
        try:
            trials.refit(refits, facts["kind"])
        except ValueError as error:
            found.notes.append(f"The model could not be refitted on these rows: {error}")

    too_many = subject.n_inputs(layout) > max_inputs
    by_correlation = too_many and not names.traced
    weights = pd.Series(trials.correlations(), names.columns) if by_correlation else None
    columns = subject.weightiest(layout, max_inputs, weights)
    if too_many:
        found.notes.append(
            f"Of {subject.n_inputs(layout)} inputs, only the {len(columns)} with the "
            + ("most weight" if names.traced else "highest correlation with the output")
            + " were shuffled."
        )
    if rows.task is not None:
        columns[facts["task_name"]] = TASK
        facts["task_rows"] = Counter(map(text, rows.task.tolist()))
        if new := np.sum(~pd.Index(rows.task).isin(core.tasks_)):
            found.notes.append(
                f"{new} row(s) are of tasks that the model never saw. It predicts them from what "
                "the tasks share, and the refits may learn from them."
            )
    if given.group is not None:
        facts["private"] = [facts["group_name"], *trials.naming_groups(columns)]
    trials.add_importance(found, columns, max_rows)
    trials.add_effects(found, columns, subject.levels(layout), subject.dates(layout))
    facts |= {
        "scale": model.scale,
        "rows": len(rows),
        "has_targets": truth is not None,
        "grouped": given.group is not None,
        "forward": given.time is not None,
        "exposed": given.exposure is not None,
        "refits": len(trials.refits),
    }
    if facts["kind"] == "regression":
        facts["spreads"] = model(rows.take(np.arange(min(len(rows), max_rows)))).std(axis=0)
    return [fit.parts for fit in trials.refits]


def _checked(given: Given, n_rows: int, time_ordered: bool) -> Given:
    by_row = {
        k: per_row(k, v, n_rows) for k, v in given._asdict().items() if k != "X" and v is not None
    }
    for name in {"weight", "exposure"} & by_row.keys():
        values = by_row[name] = by_row[name].astype(float)
        if not ((values >= 0).all() and np.isfinite(values).all() and values.any()):
            raise ValueError(f"Each {name} must be a number at least 0, and not all may be 0.")
    if time_ordered or "time" in by_row:
        by_row["time"] = np.unique(by_row.get("time", np.arange(n_rows)), return_inverse=True)[1]
    return given._replace(**by_row)

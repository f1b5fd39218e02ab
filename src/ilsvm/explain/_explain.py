"""From a fitted model, and perhaps some rows, to its explanation."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_scalar

from ilsvm._util.privacy import LEAST_ROWS
from ilsvm.datasets import Preprocessor, spell

from ._explanation import Explanation
from ._subject import Subject
from ._trials import Trials
from ._weights import latent_groups, linear_departures, other_members, overlaps
from .names import column_weights, name_inputs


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
    rivals = [latent_groups(member, names) for member in other_members(parts)]
    if X is not None:
        X, given = subject.read(X, targets=y is None or group is None, **by_row)
        trials = Trials(subject, X, given, found, random_state)
        trials.run(refits, max_inputs, max_rows)
        fits = [fit.parts for fit in trials.refits]
        rivals = [latent_groups(fit, name_inputs(fit, names.columns)) for fit in fits] or rivals
    elif parts.traits.tasks is not None and len(found.coefficients.columns) > 1:
        weightiest = found.importance.index[:6].tolist()
        found.tasks = linear_departures(parts.core, names, found.facts["outputs"][0], weightiest)
    groups = found.latent_features
    groups["overlap"] = groups["feature"].map(overlaps(groups, rivals)) if rivals else np.nan
    found.facts["compared_fits"] = len(rivals)
    return found


def _own_names(y: Any) -> list[str]:
    names = getattr(y, "columns", [getattr(y, "name", None)])
    return [str(name) for name in names if name is not None]


def _from_the_model(subject: Subject) -> Explanation:
    parts, names, kind, outputs = subject.parts, subject.names, subject.kind, subject.outputs
    core, traits, first = parts.core, parts.traits, parts.first
    weights = column_weights(parts, names).sort_values(ascending=False, kind="stable")
    found = Explanation(weights.to_frame("weight"), latent_groups(parts, names))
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
        headings = outputs if traits.tasks is None else [*map(spell, traits.tasks.tolist())]
        labels = [names.source, [level or "" for level in names.level]]
        found.coefficients = pd.DataFrame(core.coef_.T, pd.MultiIndex.from_arrays(labels), headings)
    return found

"""The cross-validation of the paper's models, which chooses their C and calibrates them."""

import argparse
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import clone
from tqdm import tqdm

from ilsvm._util.arrays import Array
from ilsvm.calibration import decisions
from ilsvm.datasets import Dataset, Split, make_folds
from ilsvm.study import tune
from ilsvm.study.fitting import Data
from ilsvm.study.metrics import names as metrics

from ._files import task_positions
from ._messages import say
from ._review import Extras, review
from ._schemes import Scheme, schemes_of
from ._scores import with_margin
from ._validation import HeldOut

_GRID = (0.25, 0.5, 1.0, 2.0, 4.0)  # C is in a unit that adapts to the data


def search(
    model: Any,
    dataset: Dataset,
    rows: Array,
    metric: str,
    arguments: argparse.Namespace,
    fit: Callable[[], Any],
) -> Extras:
    """Choose C by one validation, score that choice on the others, `fit`, and print the scores."""
    grid, schemes = sorted(set(arguments.C or _GRID)), schemes_of(dataset)
    inputs = (*dataset.feature_names, dataset.task_name)
    asked = {"rows": True, "groups": dataset.group_name not in inputs, "later": arguments.time}
    main = [scheme for scheme in schemes if asked[scheme.name]][-1]
    folds = {s.name: _folds(s, rows, arguments, s is main and len(grid) > 1) for s in schemes}
    count = sum(map(len, folds.values())) + len(folds[main.name]) * (len(grid) - 1) + 1
    model.set_params(C=grid[0])
    held, trials, failures = [], dict[float, HeldOut](), []
    # With disable=None the bar shows on a terminal only.
    with tqdm(total=count, unit="fit", leave=False, disable=None) as bar:
        for scheme in sorted((s for s in schemes if folds[s.name]), key=lambda s: s is not main):
            tried, own = grid if scheme is main else [model.C], folds[scheme.name]
            try:
                found = {C: _validate(model, C, scheme, own, metric, bar.update) for C in tried}
            except ValueError as error:
                if len(tried) > 1:
                    raise
                failures.append(f"The cross-validation failed on {scheme.label}. {error}")
                continue
            model.set_params(C=tried[np.argmax([found[C].mean_worth(metric) for C in tried])])
            held.append(found[model.C])
            trials = found if scheme is main else trials
        fit()  # if a fault is not a fold's alone, this raises it
    for failure in failures:
        say(f"warning: {failure}")
    extras = review(held, metric) if held else {}
    return extras | (_review_search(model, trials, metric) if trials else {})


def _folds(scheme: Scheme, rows: Array, arguments: argparse.Namespace, needed: bool) -> list[Split]:
    try:
        return make_folds(scheme.dataset, rows, arguments.folds, arguments.seed)
    except ValueError as error:
        if needed:
            raise ValueError(f"{error} Change --folds, or give one value of --C.") from None
        if arguments.folds:
            say(f"warning: {error} So the model is not scored on {scheme.label}.")
        return []


def _validate(
    model: Any, C: float, scheme: Scheme, folds: list[Split], metric: str, on_fit: Any
) -> HeldOut:
    trial, dataset = clone(model), scheme.dataset
    if dataset.task is not None:
        trial.set_params(handle_unknown_task="shared")  # groups can hold out a whole task
    how: dict[str, Any] = {"select_by": metric, "inputs": "marked", "on_fit": on_fit}
    with warnings.catch_warnings(action="ignore"):  # only the final fit's warnings concern the user
        found = tune(trial, dataset, {"C": [C]}, folds=folds, **how)
    return HeldOut(scheme.label, Data(dataset), found.rows, found.outputs)


def _review_search(model: Any, trials: dict[float, HeldOut], metric: str) -> Extras:
    """Print how the fitted model chose its C. Returns its calibration, to be saved."""
    best, extras = trials[model.C], {}
    dataset, chosen = best.dataset, "chosen" if len(trials) > 1 else ""
    lines = [(f"C = {C:g}", one, chosen if one is best else "") for C, one in trials.items()]
    if dataset.kind != "regression":
        task = task_positions(model, None if dataset.task is None else dataset.task[best.rows])
        extras = _calibrate(model, best, task, metrics.threshold_metric(metric))
        if "thresholds" in extras and metrics.metric_input(metric, {}) == "predictions":
            moved = decisions.past_thresholds(extras["thresholds"], best.outputs["scores"], task)
            lines.append(("thresholds", best.decided(moved), "with predict --thresholds"))
    if dataset.kind == "regression" and dataset.y.ndim > 1:
        say(f"C = {model.C:g} was best over the targets, on {best.label}.")
    elif len(lines) > 1:
        size = best.margin(metric)
        say(f"The {metric} of each setting, on {best.label}:")
        for name, one, remark in lines:
            shown = with_margin(one.score(metric), one.margin(metric), size)
            say(f"  {name:12}{shown:>18}  {remark}".rstrip())
    is_alone = [one.score(metric) for one in trials.values()].count(best.score(metric)) == 1
    if len(trials) > 1 and is_alone and model.C in (min(trials), max(trials)):
        say("The chosen C is at the edge of the search, which --C can widen.")
    return extras


def _calibrate(model: Any, held: HeldOut, task: Array | None, metric: str) -> Extras:
    dataset, count = held.dataset, len(held.rows)
    drawn = np.arange(count)
    if dataset.weight is not None:  # as many rows again, each as often as its weight deserves
        ends = np.cumsum(dataset.weight[held.rows])
        drawn = np.searchsorted(ends, (drawn + 0.5) * ends[-1] / count)
    values, y = held.outputs["scores"][drawn], dataset.y[held.rows[drawn]]
    if dataset.kind == "classes":
        return {"sharpness": decisions.learn_sharpness(values, y[:, None] == dataset.classes)}
    known = values, y, None if task is None else task[drawn], len(model.tasks_)
    return {
        "sigmoids": decisions.learn_sigmoids(*known),
        "thresholds": decisions.learn_thresholds(*known, metric),
    }

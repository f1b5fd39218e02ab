"""What `ilsvm fit` says of a model's held-out scores."""

from typing import Any

import numpy as np

from ilsvm.datasets import Dataset
from ilsvm.study import Tuning
from ilsvm.study.metrics import names as metrics

from ._calibration import Extras, calibrate, past_thresholds
from ._messages import say
from ._scores import unit, with_margin
from ._validation import Judge

_ALSO = {
    "classes": ("accuracy", "log_loss"),
    "labels": ("accuracy", "roc_auc", "log_loss"),
    "regression": ("rmse", "mae", "interval_coverage", "interval_width"),
}


def review(model: Any, dataset: Dataset, trials: list[Tuning], best: Tuning, folds: int) -> Extras:
    """Print the scores of all `trials`, and return what is saved beside the model."""
    metric, judge, extras = best.metric, Judge(dataset, best.rows), Extras()
    lines = [
        (
            f"C = {trial.best['C']:g}" if trial.best else "model",
            trial.outputs,
            "  chosen" * (len(trials) > 1 and trial is best),
        )
        for trial in trials
    ]
    if dataset.kind != "regression" and not hasattr(model, "predict_proba"):
        extras |= calibrate(
            model, dataset, best.rows, best.values, metrics.threshold_metric(metric)
        )
        if "thresholds" in extras and metrics.metric_input(metric, {}) == "predictions":
            task = None if dataset.task is None else dataset.task[best.rows]
            moved = judge.decided(past_thresholds(model, extras, best.values, task))
            lines.append(("thresholds", moved, "  with predict --thresholds"))
    constant = judge.best_constant(metric)
    lines.append(("constant", constant, ""))

    how = f"{folds}-fold cross-validated" if dataset.time is None else "Forward-validated"
    weighted = "weighted, " * (dataset.weight is not None)
    say(f"{how} {metric} ({unit(metric, dataset)}), {weighted}with 95% error bars:")
    size = judge.margin(metric, best.outputs)
    for name, outputs, remark in lines:
        margin = size if outputs is best.outputs else judge.margin(metric, outputs)
        say(f"  {name:18}{with_margin(judge.score(metric, outputs), margin, size):>18}{remark}")
    others = {
        name: judge.score(name, best.outputs) for name in _ALSO[dataset.kind] if name != metric
    }
    if others := {name: score for name, score in others.items() if not np.isnan(score)}:
        say("The model's other scores on the same held-out rows:")
    for name, score in others.items():
        shown = with_margin(score, judge.margin(name, best.outputs))
        say(f"  {name:18}{shown:>18}  {unit(name, dataset)}")

    scores = [trial.score for trial in trials]
    if (
        len(trials) > 1
        and (best is trials[0] or best is trials[-1])
        and scores.count(best.score) == 1
    ):
        say("The chosen C is at the edge of the search, which --C can widen.")
    if np.isnan(best.score):
        say(f"warning: {metric} is undefined on these rows, so the model is not scored.")
        return extras
    if not (better := judge.beats(metric, best.outputs, constant)):
        say(
            f"warning: By {metric}, the model is no better than a constant that ignores "
            "the inputs, or not by more than chance would give."
        )
    found = {"score": float(best.score), "constant": judge.score(metric, constant)}
    return extras | {"validation": {"metric": metric, **found, "better": better}}

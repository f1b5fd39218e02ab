"""What `ilsvm fit` says of a model's held-out scores."""

from typing import Any

import numpy as np

from ilsvm.datasets import Dataset, quote
from ilsvm.study import Tuning
from ilsvm.study.metrics import names as metrics

from ._calibration import Extras, calibrate, past_thresholds
from ._messages import aligned, say
from ._scores import chosen_metric, unit, with_margin
from ._validation import HeldOut, Judge, worth

_ALSO = {
    "classes": ("accuracy", "log_loss"),
    "labels": ("accuracy", "roc_auc", "log_loss"),
    "regression": ("rmse", "mae", "interval_coverage"),
}


def review(held: list[HeldOut], asked: str | None) -> Extras:
    """Print a line for each validation and target. Returns the most cautious score, to be saved."""
    found = []
    for own in zip(*(h.by_target() for h in held), strict=True):
        # A yes/no target among numbers is fitted for its probabilities.
        is_label = own[0].dataset.kind != held[0].dataset.kind
        found.append(
            _review_target(own, "log_loss" if is_label else chosen_metric(asked, own[0].dataset))
        )
    scored = [one for one in found if not np.isnan(one["score"])]
    return {"validation": min(scored, key=lambda one: one["better"])} if scored else {}


def _review_target(held: tuple[HeldOut, ...], metric: str) -> dict[str, Any]:
    worst, *_ = ranked = sorted(held, key=lambda one: worth(metric, one.score(metric)))
    dataset = worst.dataset
    names = [metric, *(name for name in _ALSO[dataset.kind] if name != metric)]
    names = [n for n in names if n == metric or not np.isnan(worst.score(n))]
    table = [["", metric, "constant", *names[1:]]]
    for one in ranked:
        margins = [one.margin(name) for name in names]
        first, *rest = map(with_margin, map(one.score, names), margins)
        idle = one.judge.score(metric, one.judge.best_constant(metric))
        table.append([one.label, first, with_margin(idle, np.nan, margins[0]), *rest])
    target = quote(dataset.target_names[0]) if len(dataset.target_names) == 1 else "the labels"
    how = ", weighted" * (dataset.weight is not None) + ", the most cautious first" * (
        len(held) > 1
    )
    say(f"Held-out scores for {target}{how}, with 95% error bars:")
    say("\n".join([*aligned(table), *(f"  {name}: {unit(name, dataset)}" for name in names)]))

    score, constant = worst.score(metric), worst.judge.best_constant(metric)
    better = worst.judge.beats(metric, worst.outputs, constant)
    if np.isnan(score):
        say(f"warning: {metric} is undefined on these rows, so the model is not scored.")
    elif not better:
        say(
            f"warning: By {metric} on {worst.label}, the model of {target} is no better than a "
            "constant that ignores the inputs, or not by more than chance would give."
        )
    found = {"score": score, "constant": worst.judge.score(metric, constant), "better": better}
    return {"metric": metric, "of": f"{target} on {worst.label}", **found}


def review_search(
    model: Any, dataset: Dataset, label: str, trials: list[Tuning], best: Tuning
) -> Extras:
    """Print how one of the paper's models chose its C. Returns its calibration, to be saved."""
    metric, judge, extras = best.metric, Judge(dataset, best.rows), Extras()
    lines = [
        (f"C = {trial.best['C']:g}", trial.outputs, "chosen" * (trial is best and len(trials) > 1))
        for trial in trials
    ]
    if dataset.kind != "regression":
        extras = calibrate(model, dataset, best.rows, best.values, metrics.threshold_metric(metric))
        if "thresholds" in extras and metrics.metric_input(metric, {}) == "predictions":
            task = None if dataset.task is None else dataset.task[best.rows]
            moved = judge.decided(past_thresholds(model, extras, best.values, task))
            lines.append(("thresholds", moved, "with predict --thresholds"))
    if dataset.kind == "regression" and dataset.y.ndim > 1:
        say(f"C = {best.best['C']:g} was best over the targets, on {label}.")
    elif len(lines) > 1:
        size = judge.margin(metric, best.outputs)
        say(f"The {metric} of each setting, on {label}:")
        for name, outputs, remark in lines:
            shown = with_margin(judge.score(metric, outputs), judge.margin(metric, outputs), size)
            say(f"  {name:12}{shown:>18}  {remark}".rstrip())
    at_edge = best is trials[0] or best is trials[-1]
    if len(trials) > 1 and at_edge and [trial.score for trial in trials].count(best.score) == 1:
        say("The chosen C is at the edge of the search, which --C can widen.")
    return extras

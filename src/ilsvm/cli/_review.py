"""What `ilsvm fit` says of a model's held-out scores."""

from typing import Any

import numpy as np

from ilsvm.datasets import quote

from ._messages import aligned, say
from ._scores import chosen_metric, unit, with_margin
from ._validation import HeldOut

Extras = dict[str, Any]  # the `extras` of docs/cli.md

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
        metric = "log_loss" if is_label else chosen_metric(asked, own[0].dataset)
        found.append(_review_target(own, metric))
    scored = [one for one in found if not np.isnan(one["score"])]
    return {"validation": min(scored, key=lambda one: one["better"])} if scored else {}


def _review_target(held: tuple[HeldOut, ...], metric: str) -> dict[str, Any]:
    worst, *_ = ranked = sorted(held, key=lambda one: one.worth(metric))
    dataset = worst.dataset
    also = list(_ALSO[dataset.kind])
    if "roc_auc" in also and dataset.task is not None:
        # Holding out a yes lowers its task's level, so inside a small task it ranks below a no.
        also[also.index("roc_auc")] = "roc_auc_micro"
    names = [metric, *(name for name in also if name != metric)]
    names = [n for n in names if n == metric or not np.isnan(worst.score(n))]
    table = [["", metric, "constant", *names[1:]]]
    for one in ranked:
        margins = [one.margin(name) for name in names]
        first, *rest = map(with_margin, map(one.score, names), margins)
        idle = one.best_constant(metric).score(metric)
        table.append([one.label, first, with_margin(idle, np.nan, margins[0]), *rest])
    target = quote(dataset.target_names[0]) if len(dataset.target_names) == 1 else "the labels"
    how = ", weighted" if dataset.weight is not None else ""
    how += ", the most cautious first" if len(held) > 1 else ""
    say(f"Held-out scores for {target}{how}, with 95% error bars:")
    say("\n".join([*aligned(table), *(f"  {name}: {unit(name, dataset)}" for name in names)]))

    score, constant = worst.score(metric), worst.best_constant(metric)
    better = worst.beats(metric, constant)
    if np.isnan(score):
        say(f"warning: {metric} is undefined on these rows, so the model is not scored.")
    elif not better:
        say(
            f"warning: By {metric} on {worst.label}, the model of {target} is no better than a "
            "constant that ignores the inputs, or not by more than chance would give."
        )
    found = {"score": score, "constant": constant.score(metric), "better": better}
    return {"metric": metric, "of": f"{target} on {worst.label}", **found}

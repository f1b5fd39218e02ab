"""A likelihood for each of several targets, from the values that it takes."""

from typing import Any

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, quote, some

from ._messages import say

_WORDS = {
    "bernoulli": "a yes or no",
    "poisson": "a count",
    "gamma": "a positive amount",
    "squared": "a measurement",
}


def yes_no_targets(dataset: Dataset) -> list[str]:
    """Those that stand beside numbers."""
    return list(dataset.label_values) if dataset.kind == "regression" else []


def choose_loss(dataset: Dataset, rows: Array, kind: str | None, asked: Any) -> Any:
    """The regressor's `loss`. `asked` is that of --set, where a dict corrects some targets."""
    if asked is not None and not isinstance(asked, dict):
        return asked
    names, words = dataset.target_names, yes_no_targets(dataset)
    losses = dict.fromkeys(names, {"count": "poisson", "gamma": "gamma"}.get(kind or "", "squared"))
    if kind is None and len(names) > 1:
        for name, y in zip(names, dataset.y[rows].T, strict=True):
            losses[name] = "bernoulli" if name in words else _loss_of(y[~np.isnan(y)])
    if unknown := [name for name in asked or () if name not in losses]:
        raise ValueError(f"--set loss names {some(unknown)}, but the targets are {some(names)}.")
    losses |= asked or {}
    found = list(losses.values())
    if not asked and (kind or set(found) == {"squared"}):
        return found[0]
    taken = [f"{quote(name)} as {_WORDS.get(str(loss), loss)}" for name, loss in losses.items()]
    say(f"The model takes {', '.join(taken[:20])}{', ...' * (len(taken) > 20)} (see --set loss).")
    return found


def _loss_of(y: Array) -> str:
    """Squared errors would take the intervals below 0, if the values come near it."""
    if not y.any() or y.min() < 0 or np.quantile(y, 0.1) > np.median(y) / 2:
        return "squared"
    if not (y % 1).any():
        return "poisson"
    return "gamma" if y.min() > 0 else "squared"

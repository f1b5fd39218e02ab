"""Which metrics exist and what they need, known without importing numpy."""

from typing import NamedTuple

from ilsvm._util.files import Json

COVERAGE = 0.9
"""The share of true values that a stored interval is meant to hold."""
QUANTILES = [(2 * number + 1) / 40 for number in range(20)]
"""The levels of the stored quantiles: midpoints, for the integral in the CRPS."""
BY_FIFTH = [f"coverage_fifth_{number}" for number in range(1, 6)]
"""The intervals' coverage in each fifth of the rows, from the lowest predictions up."""

# The values of a cube's `higher_is_better`.
_HIGHER, _LOWER, _NEITHER = 1, 0, -1


class Metric(NamedTuple):
    """`input` is the output that it reads; "ranking" is the probabilities, or else the scores.

    With `over`, it is the mean of the scores of each row, task or column.
    """

    kinds: list[str]
    better: int = _HIGHER
    input: str = "predictions"
    over: str | None = None


_ANY_CLASSES, _LABELS, _NUMBERS = ["classes", "labels"], ["labels"], ["regression"]
BUILT_IN = {
    "accuracy": Metric(_ANY_CLASSES),
    "f1_micro": Metric(_LABELS),
    "f1_macro": Metric(_ANY_CLASSES, over="task"),
    "roc_auc": Metric(_LABELS, input="scores", over="task"),
    "subset_accuracy": Metric(_LABELS, over="row"),
    "hamming_loss": Metric(_LABELS, _LOWER),
    "roc_auc_micro": Metric(_ANY_CLASSES, input="ranking"),
    "average_precision": Metric(_LABELS, input="ranking"),
    "average_precision_macro": Metric(_LABELS, input="ranking", over="task"),
    "ranking_loss": Metric(_LABELS, _LOWER, "ranking", over="row"),
    "brier": Metric(_ANY_CLASSES, _LOWER, "probabilities"),
    "log_loss": Metric(_ANY_CLASSES, _LOWER, "probabilities"),
    "explained_variance": Metric(_NUMBERS),
    "explained_variance_within": Metric(_NUMBERS),
    "rmse": Metric(_NUMBERS, _LOWER),
    "mae": Metric(_NUMBERS, _LOWER),
    "r2": Metric(_NUMBERS, over="column"),
    "interval_coverage": Metric(_NUMBERS, _NEITHER, "interval"),
    "interval_width": Metric(_NUMBERS, _NEITHER, "interval"),
    "interval_score": Metric(_NUMBERS, _LOWER, "interval"),
    "crps": Metric(_NUMBERS, _LOWER, "quantiles"),
    "poisson_deviance": Metric(_NUMBERS, _LOWER),
    **dict.fromkeys(BY_FIFTH, Metric(_NUMBERS, _NEITHER, "interval")),
}
DEFAULT_SELECTION = {
    "classes": "accuracy",
    "labels": "f1_micro",
    "regression": "explained_variance",
    "count": "poisson_deviance",
}
# Recorded by the fit, not computed from its predictions.
RECORDED = {"fit_seconds": _LOWER, "active_features": _NEITHER, "total_seconds": _LOWER}
# These judge the labels of a row together.
OVER_ROWS = [name for name, metric in BUILT_IN.items() if metric.over == "row"]
# No added metric may have these names. It takes the place of any other built-in one.
RESERVED = {"accuracy", "f1_micro", "f1_macro", "roc_auc", "fit_seconds", "active_features"}
RESERVED |= {"rmse", "mae", "explained_variance", "explained_variance_within"}


def metric_names(kind: str, added: Json | None = None) -> list[str]:
    """The metrics that score predictions of this kind."""
    added = added or {}
    built_in = [name for name, m in BUILT_IN.items() if kind in m.kinds and name not in added]
    return built_in + [name for name, m in added.items() if kind in m.get("kinds", [kind])]


def metric_input(name: str, added: Json) -> str:
    return added[name].get("input", "predictions") if name in added else BUILT_IN[name].input


def higher_is_better(name: str, added: Json) -> int:
    """1 or 0, or -1 where neither holds."""
    if name in added:
        return int(added[name].get("higher_is_better", True))
    return RECORDED[name] if name in RECORDED else BUILT_IN[name].better


def merit(name: str, added: Json, score: float) -> float:
    """What tuning maximises."""
    if name in ("interval_coverage", *BY_FIFTH) and name not in added:
        return -abs(score - COVERAGE)
    return score if higher_is_better(name, added) == _HIGHER else -score


def threshold_metric(select_by: str) -> str:
    """What `thresholds: true` maximises."""
    if select_by in ("accuracy", "subset_accuracy", "hamming_loss", "roc_auc_micro"):
        return "accuracy"
    return select_by if select_by in ("f1_micro", "f1_macro") else "f1"

"""Which metrics exist and what they need, known without importing numpy."""

from ilsvm._util.files import Json

COVERAGE = 0.9
"""The share of true values that a stored interval is meant to hold."""
QUANTILES = [(2 * number + 1) / 40 for number in range(20)]
"""The levels of the stored quantiles: midpoints, for the integral in the CRPS."""
BY_FIFTH = [f"coverage_fifth_{number}" for number in range(1, 6)]
"""The intervals' coverage in each fifth of the rows, from the lowest predictions up."""

_BY_KIND = {
    "classes": ["accuracy", "f1_macro", "roc_auc_micro", "brier", "log_loss"],
    "labels": [
        *("accuracy", "f1_micro", "f1_macro", "roc_auc", "subset_accuracy", "hamming_loss"),
        *("roc_auc_micro", "average_precision", "average_precision_macro", "ranking_loss"),
        *("brier", "log_loss"),
    ],
    "regression": [
        *("explained_variance", "explained_variance_within", "rmse", "mae", "r2"),
        *("interval_coverage", "interval_width", "interval_score", "crps", "poisson_deviance"),
        *BY_FIFTH,
    ],
}
DEFAULT_SELECTION = {
    "classes": "accuracy",
    "labels": "f1_micro",
    "regression": "explained_variance",
    "count": "poisson_deviance",
}
# Recorded by the fit, not computed from its predictions.
RECORDED = ("fit_seconds", "active_features", "total_seconds")
# These judge the labels of a row together.
OVER_ROWS = ("subset_accuracy", "ranking_loss")
# No added metric may have these names. It takes the place of any other built-in one.
RESERVED = {
    *("accuracy", "f1_micro", "f1_macro", "roc_auc", "rmse", "mae"),
    *("explained_variance", "explained_variance_within", "fit_seconds", "active_features"),
}
_LOSSES = (
    *("rmse", "mae", "hamming_loss", "ranking_loss", "brier", "log_loss"),
    *("poisson_deviance", "interval_score", "crps"),
)
_DIRECTION = dict.fromkeys((*_LOSSES, "fit_seconds", "total_seconds"), 0)
# An interval is not better for being narrow or for being wide.
_DIRECTION |= dict.fromkeys(
    ("active_features", "interval_coverage", "interval_width", *BY_FIFTH), -1
)
_RANKING = ("roc_auc_micro", "average_precision", "average_precision_macro", "ranking_loss")
_INPUTS = {
    "roc_auc": "scores",
    **dict.fromkeys(_RANKING, "ranking"),
    **dict.fromkeys(("brier", "log_loss"), "probabilities"),
    **dict.fromkeys(("interval_coverage", "interval_width", "interval_score"), "interval"),
    **dict.fromkeys(BY_FIFTH, "interval"),
    "crps": "quantiles",
}


def metric_names(kind: str, added: Json | None = None) -> list[str]:
    """The metrics that score predictions of this kind."""
    added = added or {}
    built_in = [name for name in _BY_KIND[kind] if name not in added]
    return built_in + [name for name, m in added.items() if kind in m.get("kinds", [kind])]


def metric_input(name: str, added: Json) -> str:
    """The output that a metric reads. "ranking" is the probabilities, or else the scores."""
    if name in added:
        return added[name].get("input", "predictions")
    return _INPUTS.get(name, "predictions")


def higher_is_better(name: str, added: Json) -> int:
    """1 or 0, or -1 where neither holds."""
    if name in added:
        return int(added[name].get("higher_is_better", True))
    return _DIRECTION.get(name, 1)


def merit(name: str, added: Json, score: float) -> float:
    """What tuning maximises."""
    if name in ("interval_coverage", *BY_FIFTH) and name not in added:
        return -abs(score - COVERAGE)
    return score if higher_is_better(name, added) == 1 else -score


def threshold_metric(select_by: str) -> str:
    """What `thresholds: true` maximises."""
    if select_by in ("accuracy", "subset_accuracy", "hamming_loss", "roc_auc_micro"):
        return "accuracy"
    return select_by if select_by in ("f1_micro", "f1_macro") else "f1"

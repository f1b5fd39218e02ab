"""Metrics in words: which one is meant, its unit, and a score beside its error bar."""

import math

from ilsvm.datasets import Dataset, quote
from ilsvm.study.metrics import names as metrics

_UNITS = {
    "accuracy": "share of right answers",
    "subset_accuracy": "share of rows that are wholly right",
    "hamming_loss": "share of wrong answers",
    "explained_variance": "% of the variance",
    "explained_variance_within": "% of the variance within tasks",
    "r2": "share of the variance",
    "log_loss": "nats",
    "brier": "squared error of the probabilities",
    "poisson_deviance": "deviance for each row",
    "interval_coverage": f"share of rows inside their {metrics.COVERAGE:.0%} interval",
}
_IN_TARGETS_UNIT = ("rmse", "mae", "interval_width")


def chosen_metric(asked: str | None, dataset: Dataset) -> str:
    known = [
        name
        for name in metrics.metric_names(dataset.kind)
        if metrics.metric_input(name, {}) not in ("interval", "quantiles")
    ]
    defaults = metrics.DEFAULT_SELECTION
    metric = asked or defaults.get(dataset.subkind or "", defaults[dataset.kind])
    if metric not in known:
        raise ValueError(
            f"--select-by {metric} does not suit {dataset.kind}. Use {', '.join(known)}."
        )
    return metric


def unit(metric: str, dataset: Dataset) -> str:
    words = _UNITS.get(metric, "from 0 to 1")
    if metric in _IN_TARGETS_UNIT:
        first, *others = dataset.target_names
        words = "in the targets' units" if others else f"in the unit of {quote(first)}"
    better = {0: "; lower is better", 1: "; higher is better", -1: ""}
    return words + better[metrics.higher_is_better(metric, {})]


def worth(metric: str, score: float) -> float:
    """Higher is better, and an undefined score is the worst."""
    return -math.inf if math.isnan(score) else metrics.merit(metric, {}, score)


def with_margin(score: float, margin: float, size: float | None = None) -> str:
    """Both to the decimal that gives `size`, or else the margin, two digits."""
    size = margin if size is None else size
    decimals = min(max(1 - math.floor(math.log10(size)), 0), 8) if size > 1e-12 else 4
    return f"{score:z.{decimals}f}" + ("" if math.isnan(margin) else f" ± {margin:.{decimals}f}")

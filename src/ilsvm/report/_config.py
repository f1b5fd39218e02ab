"""How a report names and prints each metric, as config/tables.yaml says."""

from typing import Any

from ilsvm.study import WORKFLOW
from ilsvm.study.plan import layout

CONFIG = WORKFLOW.parents[1] / "config"


def _about(metric: str, key: str, default: Any) -> Any:
    return layout()["metrics"].get(metric, {}).get(key, default)


def metric_label(metric: str) -> str:
    return _about(metric, "label", metric)


def short_label(metric: str) -> str:
    return _about(metric, "short", metric_label(metric))


def metric_phrase(metric: str) -> str:
    return _about(metric, "phrase", metric_label(metric))


def metric_digits(metric: str) -> int:
    return _about(metric, "digits", 3)


def is_minor(metric: str) -> bool:
    return _about(metric, "minor", False)


def has_unit(metric: str) -> bool:
    return _about(metric, "has_unit", False)


def one_point(metric: str) -> float:
    """A hundredth of the metric's natural range."""
    return 1.0 if metric.startswith("explained_variance") else 0.01

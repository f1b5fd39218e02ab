"""How a report is laid out, and how it names and prints each metric."""

from functools import cache

import yaml

from ilsvm._util.files import Json
from ilsvm.study import WORKFLOW

CONFIG = WORKFLOW.parents[1] / "config"


@cache
def layout() -> Json:
    return yaml.safe_load((CONFIG / "tables.yaml").read_text(encoding="utf-8"))


def metric_label(metric: str) -> str:
    return layout()["metrics"].get(metric, {}).get("label", metric)


def metric_phrase(metric: str) -> str:
    return layout()["metrics"].get(metric, {}).get("phrase", metric_label(metric))


def metric_digits(metric: str) -> int:
    return layout()["metrics"].get(metric, {}).get("digits", 3)


def is_minor(metric: str) -> bool:
    return layout()["metrics"].get(metric, {}).get("minor", False)


def has_unit(metric: str) -> bool:
    return layout()["metrics"].get(metric, {}).get("has_unit", False)


def one_point(metric: str) -> float:
    """A hundredth of the metric's natural range."""
    return 1.0 if metric.startswith("explained_variance") else 0.01

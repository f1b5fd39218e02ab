"""How a report names and prints each metric, as config/tables.yaml says."""

from functools import cache
from typing import NamedTuple

from ilsvm.study.plan import layout


class Style(NamedTuple):
    label: str
    short: str
    phrase: str
    digits: int = 3
    minor: bool = False
    has_unit: bool = False


@cache
def style(metric: str) -> Style:
    given = layout()["metrics"].get(metric, {})
    label = given.get("label", metric)
    return Style(label, label, label)._replace(**given)


def one_point(metric: str) -> float:
    """A hundredth of the metric's natural range."""
    return 1.0 if metric.startswith("explained_variance") else 0.01

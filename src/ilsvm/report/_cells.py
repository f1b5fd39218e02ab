"""Numbers and words as a report prints them."""

import numpy as np

from ._config import style
from ._cubes import Cube
from ._stats import NOT_APPLICABLE, Difference, Runs
from .render.document import Cell


def number(value: float, digits: int, signed: bool = False) -> str:
    if abs(value) >= 1e7:
        text = f"{value:+.3g}"
    elif round(value, digits) == 0:
        return f"{0:.{digits}f}"
    else:
        text = f"{value:+.{digits}f}"
    return (text if signed else text.removeprefix("+")).replace("-", "−")


def digits_for(metric: str, value: float) -> int:
    """Errors and times come in any unit, so small ones get more decimals."""
    if style(metric).has_unit and 0 < abs(value) < 0.1:
        return min(1 - int(np.floor(np.log10(abs(value)))), 9)
    return style(metric).digits


def number_cell(value: float, digits: int = 0, signed: bool = False) -> Cell:
    if np.isnan(value):
        return Cell(NOT_APPLICABLE, tone="muted")
    return Cell(number(value, digits, signed), {"": round(value, 12)})


def p_cell(p: float) -> Cell:
    return Cell("< 0.001", {"": p}) if p < 0.001 else number_cell(p, 3)


def reason_cell(reason: str, broken: bool = False) -> Cell:
    return Cell(reason, tone="bad" if broken else "muted")


def mean_cell(metric: str, mean: float, sd: float = np.nan, best: bool = False) -> Cell:
    digits, tags = digits_for(metric, mean), ("best",) * best
    if np.isnan(sd):
        return Cell(number(mean, digits), {"": mean}, tags=tags)
    text = f"{number(mean, digits)} ± {number(sd, digits)}"
    return Cell(text, {"": mean, "sd": sd}, tags=("sd", *tags))


def runs_cell(runs: Runs, metric: str) -> Cell:
    if not runs.whole:
        return reason_cell(runs.reason, runs.broken)
    return mean_cell(metric, runs.mean, runs.sd)


def method_cell(cube: Cube, method: str, label: str = "") -> Cell:
    about = cube[method]
    marks = {"new": about.is_new, "recorded": about.is_recorded, "old": about.is_old}
    return Cell(label or about.label, tags=tuple(tag for tag, applies in marks.items() if applies))


def difference_cell(difference: Difference | Runs, metric: str, direction: int = 1) -> Cell:
    """Coloured when the interval excludes zero; `direction` says which side is the good one."""
    if isinstance(difference, Runs):
        return reason_cell(difference.reason, difference.broken)
    # A difference in percent is small, and needs one more decimal than the scores do.
    digits = 2 if style(metric).digits == 1 else digits_for(metric, difference.mean)
    values = [difference.mean, difference.low, difference.high]
    digits += 0 < np.nanmax(np.abs(values)) < 10.0**-digits
    return _with_interval(difference, values, [number(v, digits, True) for v in values], direction)


def ratio_cell(logs: Difference) -> Cell:
    """From the difference of two losses' logarithms."""
    values = np.exp([logs.mean, logs.low, logs.high]).tolist()
    return _with_interval(logs, values, [number(value, 3) for value in values], -1)


def _with_interval(found: Difference, values: list[float], texts: list[str], good: int) -> Cell:
    if found.basis == "one run":
        return Cell(texts[0], {"": values[0]}, tags=(found.basis,))
    numbers: dict[str, float | str] = dict(zip(("", "low", "high"), values, strict=True))
    tone = {1: "good", -1: "bad", 0: ""}[found.sign() * good]
    text = "{} [{}, {}]".format(*texts)
    return Cell(text, numbers | {"p": found.p, "over": found.basis}, tone, (found.basis,))


def compared(cube: Cube, method: str, other: str, metric: str) -> dict[str, Cell | str]:
    """The columns that set one method against another."""
    found = cube.versus(method, other, metric)
    cell = difference_cell(found, metric, cube.direction(metric))
    cell.numbers.pop("p", None)
    return {"Difference": cell, "p": p_cell(found.p) if isinstance(found, Difference) else ""}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

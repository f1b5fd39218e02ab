"""Numbers and words as a report prints them."""

import numpy as np

from ._config import has_unit, metric_digits
from ._cubes import Cube
from ._stats import Difference, Ratio, Runs
from .render import NEW_MARK, RECORDED_MARK, SEEDS_MARK, Cell


def number(value: float, digits: int, signed: bool = False) -> str:
    if abs(value) >= 1e7:
        text = f"{value:+.3g}"
    elif round(value, digits) == 0:
        return f"{0:.{digits}f}"
    else:
        text = f"{value:+.{digits}f}"
    return (text if signed else text.removeprefix("+")).replace("-", "−")


def _digits(metric: str, value: float) -> int:
    """Errors and times come in any unit, so small ones get more decimals."""
    if has_unit(metric) and 0 < abs(value) < 0.1:
        return min(1 - int(np.floor(np.log10(abs(value)))), 9)
    return metric_digits(metric)


def reason_cell(runs: Runs) -> Cell:
    return Cell(runs.reason, tone="bad" if runs.broken else "muted")


def score_cell(runs: Runs, metric: str, best: bool = False) -> Cell:
    if not runs.whole:
        return reason_cell(runs)
    digits = _digits(metric, runs.mean)
    cell = Cell(number(runs.mean, digits), {"": runs.mean}, bold=best)
    if runs.count > 1:
        cell.text += f" ± {number(runs.sd, digits)}"
        cell.numbers["sd"] = runs.sd
        cell.basis = "sd"
    return cell


def mean_cell(runs: Runs, metric: str, best: bool = False) -> Cell:
    """A score without its spread, for wide tables."""
    if not runs.whole:
        return reason_cell(runs)
    return Cell(number(runs.mean, _digits(metric, runs.mean)), {"": runs.mean}, bold=best)


def method_cell(cube: Cube, method: str, label: str = "") -> Cell:
    label = label or cube.label(method)
    if cube.is_recorded(method):
        return Cell(label + RECORDED_MARK, {"": label}, basis="recorded")
    return Cell(label + NEW_MARK, {"": label}, basis="new") if cube.is_new(method) else Cell(label)


def signed_cell(value: float, metric: str) -> Cell:
    return Cell(number(value, metric_digits(metric), signed=True), {"": round(value, 10)})


def difference_cell(difference: Difference | Runs, metric: str, direction: int = 1) -> Cell:
    """Coloured when the interval excludes zero; `direction` says which side is the good one."""
    if isinstance(difference, Runs):
        return reason_cell(difference)
    # A difference in percent is small, and needs one more decimal than the scores do.
    digits = 2 if metric_digits(metric) == 1 else _digits(metric, difference.mean)
    mean, low, high = (
        number(value, digits, signed=True)
        for value in (difference.mean, difference.low, difference.high)
    )
    cell = Cell(mean, {"": difference.mean}, basis=difference.basis)
    if difference.basis != "one run":
        cell.text += f" [{low}, {high}]" + SEEDS_MARK * (difference.basis == "seeds")
        cell.numbers |= {"low": difference.low, "high": difference.high, "over": difference.basis}
        cell.tone = {1: "good", -1: "bad", 0: ""}[difference.sign() * direction]
    return cell


def ratio_cell(ratio: Ratio) -> Cell:
    cell = Cell(number(ratio.mean, 3), {"": ratio.mean}, basis=ratio.basis)
    if ratio.basis != "one run":
        cell.text += f" [{number(ratio.low, 3)}, {number(ratio.high, 3)}]"
        cell.text += SEEDS_MARK * (ratio.basis == "seeds")
        cell.numbers |= {"low": ratio.low, "high": ratio.high, "over": ratio.basis}
        cell.tone = {-1: "good", 1: "bad", 0: ""}[ratio.sign()]
    return cell


def merge_reasons(cells: list[Cell]) -> list[Cell]:
    """Say a reason once when it is all that a row has."""
    first = cells[0]
    if first.tone and not first.numbers and all(cell == first for cell in cells):
        return [Cell(first.text, tone=first.tone, span=len(cells))]
    return cells


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))

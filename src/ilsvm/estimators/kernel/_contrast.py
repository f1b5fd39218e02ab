"""The difference between two levels of an input, in terms of the user's columns."""

from typing import Any

import pandas as pd

from ilsvm.kernel.compact.model import CompactModel
from ilsvm.kernel.effects import Compared, mixed_contrast
from ilsvm.tabular import spelling

from .._base import one_blas_thread
from .._checks import check_probabilities
from ._description import check_output, column_name, factors_of


def contrast_series(
    estimator: Any, column: int | str, level: Any, baseline: Any, coverage: float, output: int
) -> pd.Series:
    (coverage,), model = check_probabilities("coverage", coverage), estimator.ensemble_
    name, compared = _compared(estimator, column, level, baseline)
    check_output(model, output)
    if isinstance(model, CompactModel):
        raise ValueError("A contrast needs the training rows. Save the model with keep_rows=True.")
    with one_blas_thread():
        found = mixed_contrast(model, output, estimator._family(output), compared)
    values = found.effect, *found.interval(coverage)
    return pd.Series(values, ["effect", "low", "high"], name=f"{name}: {level} - {baseline}")


def _compared(estimator: Any, column: int | str, level: Any, baseline: Any) -> tuple[str, Compared]:
    (names, levels), name = factors_of(estimator), column_name(estimator, column)
    encoder, inputs = estimator.encoder_, estimator.ensemble_.inputs
    sources = encoder.sources[inputs.numbers]
    numbers = [None if source in encoder.dates else encoder.names[source] for source in sources]
    if name in names:
        position, known = len(inputs.gappy) + names.index(name), levels[names.index(name)]
    elif name in numbers and inputs.segments[numbers.index(name)] == 1:
        position, known = numbers.index(name), inputs.knots[numbers.index(name), :2].tolist()
        level, baseline = (1 * one if one in (0, 1) else one for one in (level, baseline))
    else:
        raise ValueError(
            f"A contrast needs a category or a number with two values, not {column!r}."
        )
    codes = {spelling(one): code for code, one in enumerate(known)}
    for one in (level, baseline):
        if spelling(one) not in codes:
            raise ValueError(f"{name!r} has no level {one!r}. Its first levels are {known[:8]}.")
    if (found := codes[spelling(level)]) == (other := codes[spelling(baseline)]):
        raise ValueError(f"A contrast needs two levels, but both are {level!r}.")
    return name, Compared(name in names, position, found, other)

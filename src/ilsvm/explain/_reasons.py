"""The reasons for single predictions, as Shapley values."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils.validation import check_scalar

from ilsvm._util.arrays import Array
from ilsvm.datasets import spell
from ilsvm.tabular import date_text

from ._cases import TASK, Cases, Predictor
from ._subject import Subject
from .names import MISSING, level

_BACKGROUND_ROWS = 200
_OTHERS = "(other inputs)"


def explain_rows(
    model: Any,
    X: Any,
    background: Any,
    *,
    task: Any = None,
    background_task: Any = None,
    feature_names: Sequence[str] | None = None,
    max_inputs: int = 50,
    random_state: int | None = 0,
) -> pd.DataFrame:
    """Say how far each input moves each row's prediction from the typical one.

    Parameters
    ----------
    model : fitted estimator, or the path of a model file
    X : DataFrame, array or sparse matrix
        The rows to explain. Each takes about 400 predictions for each input.
    background : like X
        Typical rows, as a rule those of training. A sample of 200 is used.
    task, background_task : array, optional
        The tasks of both, if the model was fitted with `task=`.
    feature_names, max_inputs, random_state : optional
        As in `explain_model`. Inputs beyond `max_inputs` count as one.

    Returns
    -------
    DataFrame
        For each `row` of X (from 0), `output` and `input`: the input's `value` and its
        `contribution`, the largest first. The contributions add up to `prediction` less
        `baseline`, the mean output over the background. `attrs["scale"]` names the output.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> from ilsvm import MTILSVMRegressor
    >>> X = pd.DataFrame(np.random.default_rng(0).normal(size=(80, 2)), columns=["age", "dose"])
    >>> model = MTILSVMRegressor(random_state=0).fit(X, 3 * X.dose + 0.5 * X.age)
    >>> explain_rows(model, pd.DataFrame({"age": [0], "dose": [1]}), X).input.tolist()
    ['dose', 'age']
    """
    check_scalar(max_inputs, "max_inputs", Integral, min_val=2)
    subject = Subject.of(model, X, feature_names)
    X, own = subject.read(X, task=task)
    background, typical = subject.read(background, task=background_task)
    if ("task" in own) != ("task" in typical):
        raise ValueError("Give both task and background_task, or neither.")
    tasks = np.concatenate([own["task"], typical["task"]]) if "task" in own else None
    pool, predict = subject.lay_out(_stack(X, background), tasks)
    if not 0 < (count := np.shape(X)[0]) < len(pool):
        raise ValueError("X and background each need at least one row.")
    rng, layout = np.random.default_rng(random_state), predict.layout
    others = count + rng.permutation(len(pool) - count)[:_BACKGROUND_ROWS]
    columns = subject.weightiest(layout, max_inputs)
    grouped = len(columns) < len(subject.inputs(layout))
    if pool.task is not None:
        columns[subject.task_name] = TASK
    baseline = predict(pool.take(others)).mean(axis=0)
    levels, dates = subject.levels(layout), subject.dates(layout)

    def in_words(name: str, value: Any) -> str:
        if pd.isna(value):
            return MISSING
        if name in dates:
            return date_text(value)
        if name in levels and columns[name] != TASK:
            return level(levels[name], value)
        return f"{value:.6g}" if isinstance(value, float) else spell(value)

    tables = []
    for row in range(count):
        shares = _shapley(predict, pool, row, others, [*columns.values()], grouped, rng)
        values = [in_words(name, pool.column(j)[row]) for name, j in columns.items()]
        for m, output in enumerate(subject.outputs):
            table = pd.DataFrame(
                {"row": row, "output": output, "input": [*columns] + [_OTHERS] * grouped}
                | {"value": values + [""] * grouped, "contribution": shares[:, m]}
                | {"baseline": baseline[m], "prediction": baseline[m] + shares[:, m].sum()}
            )
            tables.append(table.sort_values("contribution", key=abs, ascending=False))
    found = pd.concat(tables, ignore_index=True)
    found.attrs["scale"] = predict.scale
    return found


def _shapley(
    predict: Predictor,
    pool: Cases,
    row: int,
    others: Array,
    columns: list[int],
    grouped: bool,
    rng: np.random.Generator,
) -> Array:
    """Players × outputs. Each other row turns into `row` in a random order, and in its reverse.

    That is exact for a model in which no more than two inputs interact.
    """
    players = len(columns) + grouped
    turn = rng.permuted(np.tile(np.arange(players), (len(others), 1)), axis=1)
    turn, others = np.r_[turn, players - 1 - turn], np.tile(others, 2)
    values = [pool.column(j) for j in columns]
    outputs = []
    for step in range(players + 1):
        source = np.where(turn < step, row, others[:, None])
        rows = pool.take(source[:, -1])  # the last player brings all columns that are not listed
        for i, j in enumerate(columns):
            rows = rows.with_column(j, values[i][source[:, i]])
        outputs.append(predict(rows))
    moves = np.diff(outputs, axis=0)
    return moves[turn, np.arange(len(others))[:, None]].mean(axis=0)


def _stack(first: Any, second: Any) -> Any:
    if hasattr(first, "iloc") and hasattr(second, "iloc"):
        return pd.concat([first, second], ignore_index=True)
    if np.ndim(first) != 2 or np.shape(first)[1:] != np.shape(second)[1:]:
        raise ValueError(
            f"X and background must be tables with the same columns, but have the shapes "
            f"{np.shape(first)} and {np.shape(second)}."
        )
    if sparse.issparse(first) or sparse.issparse(second):
        return sparse.vstack([sparse.csr_array(first), sparse.csr_array(second)])
    return np.vstack([first, second])

"""The workflow's cross-validation, for an estimator and a dataset in memory."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, Split, make_folds

from .fitting import Data, search
from .metrics import measure
from .metrics.names import DEFAULT_SELECTION, metric_names


@dataclass(frozen=True)
class Tuning:
    """What `tune` found.

    Attributes
    ----------
    metric : str
        The metric that chose.
    settings : list of dict
        Every combination, in the order tried.
    scores : list of float
        The metric of each, over all its out-of-fold predictions.
    best : dict
        The first best combination; the first of all if the metric is undefined.
    score : float
        Its score.
    rows : array
        The positions of the held-out rows, fold after fold.
    values : array
        Their out-of-fold decision values under `best`: one per label, or one per class in sorted
        order. For regression, their predictions.
    outputs : dict
        Their `predictions`, and their `scores`, `probabilities` or `interval` if there are any.
    """

    metric: str
    settings: list[dict[str, Any]]
    scores: list[float]
    best: dict[str, Any]
    score: float
    rows: Array
    values: Array
    outputs: dict[str, Array] = field(default_factory=dict)


def tune(
    estimator: Any,
    dataset: Dataset,
    grid: Mapping[str, Sequence[Any]],
    *,
    rows: Array | None = None,
    folds: int | Sequence[Split] = 5,
    select_by: str | None = None,
    seed: int = 0,
    inputs: str = "encoded",
    on_fit: Callable[[], object] | None = None,
) -> Tuning:
    """Score every combination of settings by cross-validation, as a study does.

    Parameters
    ----------
    estimator : scikit-learn estimator
        Cloned for each fit. It is given the whole target matrix, and `task=` if rows have tasks.
    dataset : Dataset
        Missing values and categories are handled inside each fold.
    grid : dict
        The values to try, by parameter.
    rows : array of row positions, optional
        The rows to use; by default, all.
    folds : int or list of Split, default=5
        A number of folds for `make_folds`, or the folds themselves.
    select_by : str, optional
        A built-in metric; by default `accuracy`, `f1_micro`, `explained_variance` or
        `poisson_deviance`, by kind.
    seed : int, default=0
        Seeds the folds.
    inputs : "encoded", "marked" or "table", default="encoded"
        With "table", the estimator gets a DataFrame with the categories and gaps as they are.
        "marked" is "encoded" with an indicator for each number that has gaps.
    on_fit : callable, optional
        Called after each fit, as for a progress bar.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.linear_model import Ridge
    >>> from ilsvm.datasets import Dataset
    >>> from ilsvm.study import tune
    >>> X = np.random.default_rng(0).normal(size=(60, 2))
    >>> dataset = Dataset(X, X[:, 0] - X[:, 1], "regression", ["a", "b"], ["y"])
    >>> tune(Ridge(), dataset, {"alpha": [0.1, 100]}, select_by="rmse").best
    {'alpha': 0.1}
    """
    metric = select_by or DEFAULT_SELECTION.get(
        dataset.subkind or "", DEFAULT_SELECTION[dataset.kind]
    )
    if metric not in (known := metric_names(dataset.kind)):
        raise ValueError(f"{metric!r} is not a metric for {dataset.kind}: use {', '.join(known)}.")
    for name, values in grid.items():
        if isinstance(values, str) or not len(values):
            raise ValueError(f"The grid needs a list of values for {name}; got {values!r}.")
    if not isinstance(folds, Sequence):
        rows = np.arange(len(dataset.y)) if rows is None else rows
        folds = make_folds(dataset, rows, folds, seed)

    @contextmanager
    def around_fit() -> Iterator[None]:
        yield
        if on_fit:
            on_fit()

    method = {
        "estimator": estimator,
        "grid": {name: list(values) for name, values in grid.items()},
        "stages": [list(grid)],
        "select_by": metric,
        "tasks": "own",
        "inputs": inputs,
        "named": True,
        "outputs": ["scores", "predictions", "probabilities", "interval"],
        **{key: {} for key in ("settings", "steps", "metrics")},
        **dict.fromkeys(("path", "thresholds", "unlabeled")),
    }
    found = search(method, Data(dataset), list(folds), None, around_fit)
    settings, scores = ([c[key] for c in found["candidates"]] for key in ("settings", "score"))
    best, held = found["chosen"], np.concatenate([fold.test for fold in folds])
    values = found["outputs"]["predictions" if dataset.kind == "regression" else "scores"]
    score = scores[settings.index(best)]
    return Tuning(found["metric"], settings, scores, best, score, held, values, found["outputs"])


def score_outputs(
    dataset: Dataset, rows: Array, values: Array, metric: str, probabilities: Array | None = None
) -> float:
    """A built-in metric of `values` for these rows, which are shaped as `Tuning.values`.

    A label is predicted where its value is positive, and a class where it is largest.
    """
    data = Data(dataset)
    outputs = {"scores": values, "predictions": values}
    if dataset.kind != "regression":
        outputs["predictions"] = values.argmax(axis=1) if dataset.kind == "classes" else values > 0
    if probabilities is not None:
        outputs["probabilities"] = probabilities
    return measure(metric, {}, data.entries(rows, outputs))

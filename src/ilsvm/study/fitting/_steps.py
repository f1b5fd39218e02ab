"""Preprocessing, fitted on the training rows alone."""

from typing import Any

from scipy import sparse
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, MinMaxScaler, StandardScaler

from ilsvm._util.arrays import Array
from ilsvm._util.files import Json
from ilsvm.datasets import Preprocessor

from ._data import Covariates, Data
from ._settings import build, seed_globals


def fit_steps(
    steps: Json, data: Data, rows: Array, seed: int | None, inputs: str = "encoded"
) -> tuple[Pipeline, Covariates]:
    """Fit the preprocessing on `rows`; return it and their transformed inputs."""
    seed_globals(seed)
    given = data.inputs(rows)
    X = given.X
    form = {"as_table": inputs == "table", "mark_missing": inputs == "marked"}
    stages = [("_columns", Preprocessor.for_dataset(data.dataset, **form))]
    stages += [(name, _step(step, sparse.issparse(X), seed)) for name, step in steps.items()]
    pipeline = Pipeline([(name, step) for name, step in stages if step is not None])
    return pipeline, given._replace(X=pipeline.fit_transform(X, data.y[rows]))


def apply_steps(pipeline: Pipeline, inputs: Covariates) -> Covariates:
    return inputs._replace(X=pipeline.transform(inputs.X))


def _step(step: str | Json, is_sparse: bool, seed: int | None) -> Any:
    if isinstance(step, dict):
        return build(step, seed)
    # Centring would make sparse inputs dense.
    named = {
        "none": None,
        "standard": StandardScaler(with_mean=not is_sparse),
        "center": StandardScaler(with_mean=not is_sparse, with_std=False),
        "minmax": MinMaxScaler(),
        "maxabs": MaxAbsScaler(),
    }
    if step not in named:
        raise ValueError(f"{step!r} is not a preprocessing step; use one of {', '.join(named)}.")
    return named[step]

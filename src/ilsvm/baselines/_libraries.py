"""The one adapter for each boosting library: on one thread, silent and repeatable.

Two protocols call them. The suite's, in peers/, is tuned by the study and averages a stopped model
with a refit. The tables', in tables/, searches its own settings and keeps only the refit.
"""

import warnings
from importlib import import_module
from types import ModuleType
from typing import Any, NamedTuple

from numpy.typing import NDArray

Settings = dict[str, Any]
_ONE_THREAD = {"num_threads": 1, "deterministic": True, "verbose": -1}


class Batch(NamedTuple):
    """Rows as a library takes them. `levels` are those of GPBoost's random effects."""

    X: Any
    y: NDArray | None = None
    weight: NDArray | None = None
    offset: NDArray | None = None
    categories: Any = None
    levels: NDArray | None = None


def import_rival(name: str) -> ModuleType:
    try:
        return import_module(name)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f'{name} is not installed. Run: pip install ".[rivals]"', name=name
        ) from error


def train_lightgbm(
    params: Settings,
    rounds: int,
    train: Batch,
    validation: Batch | None = None,
    patience: int | None = None,
    least_gain: float = 0,
    metric: Any = None,
) -> Any:
    """With `validation` rows, it stops after `patience` rounds that gain less than `least_gain`."""
    lightgbm = import_rival("lightgbm")

    def dataset(rows: Batch, reference: Any = None) -> Any:
        columns = {"init_score": rows.offset, "categorical_feature": rows.categories or "auto"}
        return lightgbm.Dataset(rows.X, rows.y, reference, rows.weight, **columns)

    # Without the penalty, the leaves of a class that is nearly separated grow without bound.
    params, data = params | _ONE_THREAD | {"lambda_l2": 1}, dataset(train)
    if validation is None:
        return lightgbm.train(params, data, rounds)
    stop = lightgbm.early_stopping(patience, verbose=False, min_delta=least_gain)
    held = [dataset(validation, data)]
    return lightgbm.train(params, data, rounds, held, feval=metric, callbacks=[stop])


def random_effects(levels: NDArray, likelihood: str, **options: Any) -> Any:
    model = import_rival("gpboost").GPModel
    return model(group_data=levels, likelihood=likelihood, num_parallel_threads=1, **options)


def train_gpboost(
    params: Settings,
    rounds: int,
    effects: Any,
    train: Batch,
    validation: Batch | None = None,
    patience: int | None = None,
    learn_variances: bool = True,
) -> Any:
    gpboost = import_rival("gpboost")
    data = gpboost.Dataset(train.X, train.y, init_score=train.offset)
    options: Settings = {"train_gp_model_cov_pars": learn_variances}
    if validation is not None:
        effects.set_prediction_data(group_data_pred=validation.levels)
        held = gpboost.Dataset(validation.X, validation.y, data, init_score=validation.offset)
        options |= {
            "valid_sets": [held],
            "early_stopping_rounds": patience,
            "verbose_eval": False,
        }
    with warnings.catch_warnings():
        # Of the categories, which it copies from the training rows to the validation rows.
        warnings.filterwarnings("ignore", "Overriding the parameters|.* is overridden")
        params = params | _ONE_THREAD | {"force_col_wise": True}
        return gpboost.train(params, data, rounds, effects, **options)


def catboost_pool(rows: Batch) -> Any:
    columns = {"weight": rows.weight, "baseline": rows.offset}
    return import_rival("catboost").Pool(rows.X, rows.y, rows.categories, thread_count=1, **columns)


def train_catboost(
    params: Settings, train: Batch, validation: Batch | None = None, patience: int | None = None
) -> Any:
    quiet = {"thread_count": 1, "allow_writing_files": False, "logging_level": "Silent"}
    model = import_rival("catboost").CatBoost(params | quiet)
    if validation is None:
        return model.fit(catboost_pool(train))
    held = catboost_pool(validation)
    return model.fit(catboost_pool(train), eval_set=held, early_stopping_rounds=patience)

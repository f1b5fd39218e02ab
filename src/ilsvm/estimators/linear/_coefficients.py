"""MT-iLSVM's fitted attributes, in the user's units, from a mean-field state or from draws."""

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm.core.margin import LinearTerms
from ilsvm.core.objective import State
from ilsvm.sampler.projection import ProjectionDraw

from ._base import Fitted
from ._units import Units


def describe_state(
    units: Units, centre: Array, scale: Array, state: State, svm: LinearTerms
) -> Fitted:
    """Fold the projection and both scalings into one linear model per task."""
    coef = units.scale[:, None] * (svm.latent @ state.psi.T + svm.direct) / scale
    intercept = units.centre + units.scale * svm.intercept - coef @ centre
    return linear_model(coef, intercept) | {
        "components_": np.ascontiguousarray(state.psi.T),
        "latent_coef_": units.scale[:, None] * svm.latent,
    }


def linear_model(coef: Array, intercept: Array) -> Fitted:
    return {
        "coef_": coef,
        "intercept_": intercept,
        "shared_coef_": coef.mean(axis=0),
        "shared_intercept_": intercept.mean(),
    }


def describe_draw(draw: ProjectionDraw, units: Units) -> Fitted:
    missing = int(not len(draw.components))  # `transform` always gives a column
    components = np.pad(draw.components, ((0, missing), (0, 0)))
    return {
        "components_": components,
        "latent_coef_": units.scale[:, None] * np.pad(draw.latent_coef, ((0, 0), (0, missing))),
        "feature_usage_": components.mean(axis=1),
    }


def put_in_units(draws: dict[str, Array], units: Units) -> None:
    """Put the draws in the units of y. They end with a new task, which takes each one's in turn."""
    n_tasks, n_draws = len(units.scale), draws["coef"].shape[1]
    tasks = np.c_[np.tile(np.arange(n_tasks), (n_draws, 1)), np.arange(n_draws) % n_tasks]
    scale = units.scale[tasks]
    draws["intercept"] = units.centre[tasks] + scale * draws["coef"][..., -1]
    draws["coef"] = draws["coef"][..., :-1] * scale[..., None].astype(np.float32)
    if "noise" in draws:
        noise = draws["noise"]
        noise = noise[:, np.arange(n_draws)[:, None], tasks % noise.shape[-1]]
        draws["noise"] = noise * scale / np.sqrt(units.precision[tasks])

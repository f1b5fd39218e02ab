"""From settings in YAML to instances, and their seeds."""

import inspect
import random
from pkgutil import resolve_name
from typing import Any

import numpy as np

from ilsvm._util.files import Json


def separate(method: Json, chosen: Json) -> tuple[Json, Json]:
    """The preprocessing steps and the estimator's settings, with `chosen` applied."""
    steps, settings = dict(method["steps"]), dict(method["settings"])
    steps |= {key: value for key, value in chosen.items() if key in steps}
    for key, value in chosen.items():
        name, _, inner = key.partition("__")
        if name not in steps:
            settings[key] = value
        elif inner and isinstance(step := steps[name], dict):
            steps[name] = {**step, "settings": {**step.get("settings", {}), inner: value}}
    return steps, settings


def build(value: Any, seed: int | None) -> Any:
    """Turn every {estimator, settings} within `value` into an instance."""
    if isinstance(value, list):
        return [build(item, seed) for item in value]
    if not isinstance(value, dict):
        return value
    if not isinstance(value.get("estimator"), str):
        # JSON keys are text, but those of `class_weight` and its like are class numbers.
        return {int(k) if k.isdecimal() else k: build(item, seed) for k, item in value.items()}
    factory = resolve_name(value["estimator"])
    settings = {key: build(item, seed) for key, item in value.get("settings", {}).items()}
    nested = {key: settings.pop(key) for key in list(settings) if "__" in key}
    if "random_state" in inspect.signature(factory).parameters:
        settings.setdefault("random_state", seed)
    instance = factory(**settings)
    if hasattr(instance, "get_params") and "random_state" in instance.get_params(deep=False):
        nested.setdefault("random_state", settings.get("random_state", seed))
    if nested:
        instance.set_params(**nested)
    return instance


def import_libraries(method: Json) -> None:
    """So that no clock counts their import."""
    for name in [method["estimator"], *method.get("requires", [])]:
        if isinstance(name, str):
            resolve_name(name)


def seed_globals(seed: int | None) -> None:
    """For estimators that take no `random_state` and draw from the global generators."""
    if seed is not None:
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002

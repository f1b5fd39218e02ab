"""From a method's YAML, with its parents and overrides, to its definition on one dataset."""

from collections.abc import Iterator
from typing import Any

import yaml

from ilsvm._util.files import Json
from ilsvm.datasets import KINDS, SUBKINDS

from .._code import RIVALS_EXTRA, is_installed
from .._errors import ConfigError
from .._home import SCHEMAS

# Each method's definition, then whatever overrides it: the user's file, the study.
Catalogue = dict[str, list[Json]]

_KEYS = yaml.safe_load((SCHEMAS / "method.schema.yaml").read_bytes())["properties"]
DEFAULTS: Json = {key: about["default"] for key, about in _KEYS.items() if "default" in about}
_MERGED = ("settings", "while_tuning", "steps", "grid", "resources")


def resolve(catalogue: Catalogue, name: str, dataset: str, kind: str) -> Json:
    """A narrower kind, such as counts, gets the broader kind's settings and then its own."""
    kinds = [SUBKINDS[kind], kind] if kind in SUBKINDS else [kind]
    method: Json = {**DEFAULTS, **{key: {} for key in _MERGED}}
    applies = set(KINDS)
    lineage = _lineage(catalogue, name)
    method["extends"] = lineage[-2] if len(lineage) > 1 else None
    for ancestor in lineage:
        parent_is_joint = _is_joint(method)
        method["label"], method["counterpart"] = ancestor, None
        layers = catalogue[ancestor]
        if "kinds" in layers[0]:
            applies = {named for layer in layers for named in layer.get("kinds", {})}
        for layer in layers:
            _apply(method, layer)
            for named in kinds:
                _apply(method, layer.get("kinds", {}).get(named, {}))
            _apply(method, layer.get("datasets", {}).get(dataset, {}))
    method["joint"] = _is_joint(method)
    if not method["joint"] and parent_is_joint:
        method["counterpart"] = method["counterpart"] or method["extends"]
    if method["settings"].get("inference") == "2011":
        method["protocol"] = method["protocol"] or "2011"
    method["skip"] = method["skip"] or missing_libraries(method)
    if applies.isdisjoint(kinds):
        method["skip"] = f"applies to {' and '.join(sorted(applies))}, not to {kind}"
    if kind != "labels":
        method["thresholds"] = False
    if not method["skip"] and method["estimator"] is None:
        raise ConfigError(f"methods.{name}: no estimator is given for {kind}.")
    return method


def missing_libraries(method: Json) -> str | None:
    if not (missing := [module for module in method["requires"] if not is_installed(module)]):
        return None
    wanted = '".[rivals]"' if set(missing) <= set(RIVALS_EXTRA) else " ".join(missing)
    return f"needs {', '.join(missing)}: pip install {wanted}"


def _is_joint(method: Json) -> bool:
    declared = method["joint"]
    return method["settings"].get("joint") is not False if declared is None else declared


def _lineage(catalogue: Catalogue, name: str) -> list[str]:
    """The method's ancestors, eldest first, then itself."""
    names = [name]
    while parents := [layer["extends"] for layer in catalogue[names[0]] if "extends" in layer]:
        if parents[-1] not in catalogue:
            raise ConfigError(f"methods.{names[0]}.extends: there is no method {parents[-1]!r}.")
        if parents[-1] in names:
            raise ConfigError(f"methods.{name}.extends: {parents[-1]!r} extends itself.")
        names.insert(0, parents[-1])
    return names


def _apply(method: Json, layer: Json) -> None:
    fixed = {*layer.get("settings", {}), *layer.get("steps", {})}
    for step, value in layer.get("steps", {}).items():
        if isinstance(value, dict):
            fixed |= {f"{step}__{setting}" for setting in value.get("settings", {})}
    method["grid"] = {key: values for key, values in method["grid"].items() if key not in fixed}
    for key, value in layer.items():
        if key in _MERGED:
            method[key] = {**method[key], **value}
        elif key in DEFAULTS or key == "label":
            method[key] = value
    method["grid"] = {key: values for key, values in method["grid"].items() if values is not None}


def search_stages(method: Json) -> list[list[str]]:
    """The groups of grid keys that are searched together, in order."""
    keys = list(method["grid"])
    if method["search"] == "full":
        return [keys]
    named = [] if method["search"] == "frugal" else method["search"]
    stages = [[key for key in stage if key in keys] for stage in named]
    stages += [[key] for key in keys if not any(key in stage for stage in stages)]
    return [stage for stage in stages if stage] or [[]]


def import_paths(value: Any) -> Iterator[str]:
    """Every class that a definition names, however deeply."""
    if isinstance(value, dict):
        if isinstance(value.get("estimator"), str):
            yield value["estimator"]
        value = list(value.values())
    if isinstance(value, list):
        for item in value:
            if isinstance(item, dict | list):
                yield from import_paths(item)

"""The built-in YAML and the user's, merged and checked."""

import difflib
import json
import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import jsonschema
import yaml

from ilsvm._util.files import Json
from ilsvm.datasets import KINDS

from .._errors import ConfigError
from .._home import CONFIG, SCHEMAS
from ..metrics.names import RECORDED, metric_names
from ._extension import extended, merge
from ._methods import Catalogue

_SECTIONS = {"datasets": "dataset", "methods": "method", "studies": "study", "metrics": "metric"}
_NAME = re.compile(r"\w[\w.-]{0,99}")
# YAML 1.1 reads 1e-3 as text.
_EXPONENT = re.compile(r"[-+]?\d+(\.\d*)?[eE][-+]?\d+")


@dataclass(frozen=True)
class Config:
    datasets: Json
    methods: Catalogue
    studies: Json
    metrics: Json
    default_study: str = "quick"
    data_dir: str = "data"
    only_methods: Collection[str] | None = None
    only_datasets: Collection[str] | None = None
    retry: bool = False
    prune: bool = False


def load_config(user: Mapping[str, Any]) -> Config:
    patterns = ("datasets*.yaml", "methods/*.yaml", "studies/*.yaml")
    files = [file for pattern in patterns for file in sorted(CONFIG.glob(pattern))]
    merged: Json = {section: {} for section in _SECTIONS}
    sources = json.loads(json.dumps([*map(read_yaml, files), user], default=str))
    for source in sources:
        _check(source, "config", "config")
        if source is sources[-1]:
            _give_way(merged, source)
        for key, value in source.items():
            if key == "methods":
                for name, layer in (value or {}).items():
                    merged[key].setdefault(name, []).append(_numbers(layer))
            elif key in _SECTIONS:
                merge(merged[key], value or {})
            elif key.startswith("only_") and isinstance(value, str):
                merged[key] = [name.strip() for name in value.split(",")]
            else:
                merged[key] = value in (True, "true") if key in ("retry", "prune") else value
    for study in merged["studies"].values():
        for key in ("variants", "sweeps"):
            if isinstance(study, dict) and key in study:
                study[key] = _numbers(study[key])
    config = Config(**merged)
    _check_entries(config)
    config.studies.update({name: extended(config.studies, name) for name in config.studies})
    _check_references(config)
    return config


def study_catalogue(config: Config, study: Json) -> Catalogue:
    """The methods as one study sees them."""
    catalogue = dict(config.methods)
    for name, layer in study.get("variants", {}).items():
        below = [] if _is_whole("methods", layer) else catalogue.get(name, [])
        catalogue[name] = [*below, layer]
    return catalogue


def _is_whole(section: str, entry: Any) -> bool:
    """Whether an entry stands by itself. It then replaces the earlier one of its name."""
    if not isinstance(entry, dict):
        return False
    if section == "datasets":
        return bool(entry.keys() & {"train", "builtin", "loader"})
    if section == "studies":
        return "extends" in entry or entry.keys() >= {"datasets", "methods"}
    kinds = entry["kinds"].values() if isinstance(entry.get("kinds"), dict) else []
    return any(isinstance(x, dict) and x.keys() & {"estimator", "extends"} for x in [entry, *kinds])


def _give_way(built_in: Json, user: Json) -> None:
    for section in ("datasets", "methods", "studies"):
        for name, entry in (user.get(section) or {}).items():
            if _is_whole(section, entry):
                built_in[section].pop(name, None)
    # What a method sets for a built-in dataset is not meant for another of its name.
    for layer in (layer for layers in built_in["methods"].values() for layer in layers):
        overrides = layer.get("datasets", {})
        layer["datasets"] = {k: v for k, v in overrides.items() if k in built_in["datasets"]}


def require(names: Iterable[str], known: Collection[str], place: str, what: str) -> None:
    for name in names:
        if name not in known:
            raise ConfigError(f"{place}: {name!r} is not {what}.{_suggestion(name, known)}")


def check_split(split: Json, place: str) -> None:
    schema = _validator("dataset")
    _report(schema.evolve(schema=schema.schema["properties"]["split"]).iter_errors(split), place)


def _suggestion(name: str, known: Collection[str]) -> str:
    close = difflib.get_close_matches(name, known, n=1)
    return f" Did you mean {close[0]!r}?" if close else ""


def read_yaml(path: Path) -> Any:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))


def _numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: item if key == "label" else _numbers(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_numbers(item) for item in value]
    return float(value) if isinstance(value, str) and _EXPONENT.fullmatch(value) else value


@cache
def _validator(schema: str) -> jsonschema.Draft202012Validator:
    return jsonschema.Draft202012Validator(read_yaml(SCHEMAS / f"{schema}.schema.yaml"))


def _check(value: Any, schema: str, place: str) -> None:
    _report(_validator(schema).iter_errors(value), place)


def _report(errors: Iterable[jsonschema.ValidationError], place: str) -> None:
    # A misspelt key also leaves a required one missing; the misspelling is the cause.
    for error in sorted(errors, key=lambda error: error.validator != "additionalProperties"):
        where = ".".join([place, *map(str, error.absolute_path)])
        if error.validator == "additionalProperties":
            require(error.instance, error.schema["properties"], where, "a known key")
        raise ConfigError(f"{where}: {error.message}.")


def _check_names(names: Collection[str], place: str) -> None:
    folded: dict[str, str] = {}
    for name in sorted(names):
        if not _NAME.fullmatch(name):
            raise ConfigError(
                f"{place}: the name {name!r} becomes a file name, so it may hold only letters, "
                "digits, '-', '_' and '.'. Use `label` or `title` for free text."
            )
        if folded.setdefault(name.casefold(), name) != name:
            raise ConfigError(
                f"{place}: {name!r} and {folded[name.casefold()]!r} differ only in case."
            )


def _check_entries(config: Config) -> None:
    for section, schema in _SECTIONS.items():
        entries = getattr(config, section)
        _check_names(entries, section)
        for name, entry in entries.items():
            for layer in entry if section == "methods" else [entry]:
                _check(layer, schema, f"{section}.{name}")
    for name, study in config.studies.items():
        require([study.get("extends", name)], config.studies, f"studies.{name}.extends", "a study")


def _check_references(config: Config) -> None:
    for name, layers in config.methods.items():
        for layer in layers:
            require(layer.get("datasets", {}), config.datasets, f"methods.{name}", "a dataset")
    every_method = set(config.methods)
    for name, study in config.studies.items():
        _check_study(config, study, f"studies.{name}")
        every_method |= set(study.get("variants", {}))
    require([config.default_study], config.studies, "default_study", "a study")
    require(config.only_methods or [], every_method, "only_methods", "a method")
    require(config.only_datasets or [], config.datasets, "only_datasets", "a dataset")


def _check_study(config: Config, study: Json, place: str) -> None:
    catalogue = study_catalogue(config, study)
    _check_names(catalogue, f"{place}.variants")
    for name, layer in study.get("variants", {}).items():
        _check(layer, "method", f"{place}.variants.{name}")
        require(layer.get("datasets", {}), config.datasets, f"{place}.variants.{name}", "a dataset")
    per_dataset = study.get("per_dataset", {})
    methods = [m for part in (study, *per_dataset.values()) for m in part.get("methods", [])]
    require(methods, catalogue, f"{place}.methods", "a method")
    compared = [study["compare_with"]] if "compare_with" in study else []
    require(compared, catalogue, f"{place}.compare_with", "a method")
    require(study["datasets"], config.datasets, f"{place}.datasets", "a dataset")
    require(per_dataset, config.datasets, f"{place}.per_dataset", "a dataset")
    require(study.get("pictures", []), catalogue, f"{place}.pictures", "a method")
    require(study.get("metrics", []), config.metrics, f"{place}.metrics", "an added metric")
    _check_names(study.get("tables", {}), f"{place}.tables")
    for name, table in study.get("tables", {}).items():
        where = f"{place}.tables.{name}"
        require(table.get("methods", []), methods, where, "a method of this study")
        require(table.get("datasets", []), study["datasets"], where, "a dataset of this study")
        known = [metric for kind in KINDS for metric in metric_names(kind, config.metrics)]
        require(table.get("metrics", []), [*known, *RECORDED], where, "a metric")
    _check_names(study.get("sweeps", {}), f"{place}.sweeps")
    for name, sweep in study.get("sweeps", {}).items():
        where = f"{place}.sweeps.{name}"
        require(sweep["methods"], catalogue, where, "a method")
        named = [*sweep.get("datasets", []), *sweep.get("per_dataset", {})]
        require(named, config.datasets, where, "a dataset")
        fractions = [point.get("train_fraction", 1) for point in sweep.get("points", {}).values()]
        for fraction in sweep["values"] if sweep.get("setting") == "train_fraction" else fractions:
            if not isinstance(fraction, int | float) or not 0 < fraction <= 1:
                raise ConfigError(f"{where}: train_fraction {fraction!r} is not in (0, 1].")

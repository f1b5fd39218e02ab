"""The classes that a model file can name, which `classes.yaml` lists."""

import inspect
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import yaml

_LISTED = yaml.safe_load(Path(__file__).with_name("classes.yaml").read_bytes())
CLASSES = {
    name: f"{module}.{name}" for module, names in _LISTED["estimators"].items() for name in names
}
RECORDS = _LISTED["records"]


def named(name: str) -> Any:
    if name not in CLASSES and name not in RECORDS:
        raise ValueError(f"it names the class {name!r}, which is not one that can be loaded")
    module, _, own = (CLASSES.get(name) or RECORDS[name]["class"]).rpartition(".")
    return getattr(import_module(module), own)


@cache
def record_name(cls: type) -> str | None:
    alike = (name for name, own in RECORDS.items() if own["class"].endswith(f".{cls.__name__}"))
    return next((name for name in alike if named(name) is cls), None)


def record_fields(name: str) -> dict[str, str]:
    """Each field's name in files, and the constructor's argument that it is today."""
    arguments = inspect.signature(named(name)).parameters
    return dict(zip(RECORDS[name]["fields"], arguments, strict=True))

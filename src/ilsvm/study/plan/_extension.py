"""Studies that extend another."""

import copy

from ilsvm._util.files import Json

from .._errors import ConfigError

# They describe the other study, or show its methods.
_NOT_INHERITED = ("title", "description", "sweeps", "pictures", "reuse")


def merge(base: Json, extra: Json) -> None:
    for key, value in extra.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            merge(base[key], value)
        else:
            base[key] = copy.deepcopy(value)


def extended(studies: Json, name: str, heirs: tuple[str, ...] = ()) -> Json:
    """The study over the one that it extends. Its methods join the other's on every dataset."""
    own = studies[name]
    if "extends" not in own:
        return own
    if name in heirs:
        raise ConfigError(f"studies.{name}.extends: {name!r} extends itself.")
    parent = extended(studies, own["extends"], (*heirs, name))
    study = {key: value for key, value in parent.items() if key not in _NOT_INHERITED}
    study = copy.deepcopy(study) | {
        "description": f"Extends the study {own['extends']}.",
        "pictures": [],
        "reuse": True,
    }
    if added := own.get("methods", []):
        study["compare_with"] = added[0]
    merge(
        study, {key: value for key, value in own.items() if key not in ("methods", "per_dataset")}
    )
    for dataset, settings in own.get("per_dataset", {}).items():
        part = study.setdefault("per_dataset", {}).setdefault(dataset, {})
        inherited = part.get("methods", study["methods"])
        merge(part, settings)
        if "methods" in settings:
            part["methods"] = settings["methods"] + inherited
    for part in (study, *study.get("per_dataset", {}).values()):
        if "methods" in part:
            part["methods"] = list(dict.fromkeys(added + part["methods"]))
    return study

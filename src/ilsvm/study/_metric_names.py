"""Which metrics exist, known without importing numpy."""

from ilsvm._util.files import Json

_BY_KIND = {
    "classes": ["accuracy", "f1_macro"],
    "labels": ["accuracy", "f1_micro", "f1_macro", "roc_auc"],
    "regression": ["explained_variance", "explained_variance_within", "rmse", "mae"],
}
DEFAULT_SELECTION = {
    "classes": "accuracy",
    "labels": "f1_micro",
    "regression": "explained_variance",
}
# Recorded by the fit, not computed from its predictions.
RECORDED = ("fit_seconds", "active_features")
BUILT_IN = {*RECORDED, *(name for names in _BY_KIND.values() for name in names)}


def metric_names(kind: str, added: Json) -> list[str]:
    """The metrics that score predictions of this kind."""
    return _BY_KIND[kind] + [name for name, m in added.items() if kind in m.get("kinds", [kind])]


def higher_is_better(name: str, added: Json) -> int:
    """1 or 0, or -1 where neither holds."""
    if name in added:
        return int(added[name].get("higher_is_better", True))
    return {"rmse": 0, "mae": 0, "fit_seconds": 0, "active_features": -1}.get(name, 1)

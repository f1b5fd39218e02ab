"""Built-in names that came after the first release give way to a user's entry of that name.

A config written for that release would otherwise be merged with entries that it never meant.
"""

from typing import Any

from ilsvm._util.files import Json

_FIRST_RELEASE = {
    "datasets": """
        yeast-river digits synthetic-tasks trecvid2003 flickr wikipedia mfeat scene15 yeast scene
        school""",
    "methods": """
        ilsvm ibp-svm mt-ilsvm mt-ibp-svm mt-ilsvm-f mt-ibp-svm-f mt-ilsvm-rbf ilsvm-2011
        ibp-svm-2011 mt-ilsvm-2011 mt-ibp-svm-2011 mt-ilsvm-f-2011 mt-ibp-svm-f-2011 constant
        linear-svm rbf-svm gradient-boosting pooled-ridge mixed-effects efh-svm mmh yaxue
        piyushrai-1 piyushrai-2 yaxue-no-intercept piyushrai-1-no-intercept
        piyushrai-2-no-intercept stl bmtl mtgp mtrl""",
    "studies": "ablation paper paper-full quick",
}


def replaces(section: str, name: str, entry: Any) -> bool:
    """Whether the entry is a whole one, with a name that was free in the first release."""
    if name in _FIRST_RELEASE[section].split() or not isinstance(entry, dict):
        return False
    if section == "datasets":
        return bool(entry.keys() & {"train", "builtin", "loader"})
    if section == "studies":
        return "extends" in entry or entry.keys() >= {"datasets", "methods"}
    overrides = [entry.get(key) for key in ("kinds", "datasets")]
    layers = [entry, *(layer for o in overrides if isinstance(o, dict) for layer in o.values())]
    return any(isinstance(x, dict) and x.keys() & {"estimator", "extends"} for x in layers)


def give_way(built_in: Json, user: Json) -> dict[str, set[str]]:
    """Remove the entries that the user's replace. Returns the later names that remain."""
    later = {}
    for section, first in _FIRST_RELEASE.items():
        for name, entry in (user.get(section) or {}).items():
            if name in built_in[section] and replaces(section, name, entry):
                del built_in[section][name]
                if section == "datasets":
                    _forget_dataset(built_in, name)
        later[section] = built_in[section].keys() - first.split()
    return later


def _forget_dataset(built_in: Json, name: str) -> None:
    for layers in built_in["methods"].values():
        for layer in layers:
            layer.get("datasets", {}).pop(name, None)
    for study in built_in["studies"].values():
        study["datasets"] = [other for other in study["datasets"] if other != name]

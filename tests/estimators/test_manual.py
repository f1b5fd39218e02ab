"""The manual says what the code does. Run this file to redraw the presets' tables."""

import doctest
import inspect
import re
from dataclasses import fields
from pathlib import Path

import pytest

import ilsvm
from ilsvm.estimators._presets import ADAPTIVE, PAPER

METHOD = Path(__file__).parents[2] / "docs" / "method.md"
TABLES = re.compile(r"(?<=<!-- presets -->\n).*(?=<!-- end of presets -->)", re.DOTALL)


def cell(value):
    if value is None or isinstance(value, bool):
        return {None: "–", True: "yes", False: "no"}[value]
    return value if isinstance(value, str) else f"{value:g}"


def preset_tables():
    lines = []
    for title, adaptive, paper in [
        ("Both models", ADAPTIVE, PAPER),
        ("iLSVM", ADAPTIVE.ilsvm, PAPER.ilsvm),
        ("MT-iLSVM", ADAPTIVE.multitask, PAPER.multitask),
    ]:
        lines += ["", f"| {title} | Meaning | Adaptive | 2011 |", "|---|---|---|---|"]
        for field in fields(adaptive):
            if field.metadata:
                values = " | ".join(cell(getattr(p, field.name)) for p in (adaptive, paper))
                lines.append(f"| `{field.name}` | {field.metadata['meaning']} | {values} |")
    return "\n".join(lines) + "\n\n"


def test_the_tables_of_defaults_are_drawn_from_the_presets():
    assert TABLES.search(METHOD.read_text("utf-8"))[0] == preset_tables()


CLASSES = [
    *("ILSVMClassifier", "MTILSVMClassifier", "MTILSVMRegressor", "RBFMap"),
    *("KernelILSVMClassifier", "KernelILSVMRegressor"),
    *("TaskCalibratedClassifier", "TaskThresholdClassifier"),
]


def entries(item, section):
    """The names in one section of a numpy-style docstring, with the rest of their lines."""
    text = re.search(rf"^{section}\n-+\n(.*?)\n\n", inspect.getdoc(item), re.DOTALL | re.MULTILINE)
    lines = re.findall(r"^(\w[\w, ]*) : (.*)\n    \S", text[1], re.MULTILINE)
    return {name: rest for names, rest in lines for name in names.split(", ")}


@pytest.mark.parametrize("name", CLASSES)
def test_every_parameter_and_attribute_is_documented(name):
    cls = getattr(ilsvm, name)
    parameters, described = inspect.signature(cls).parameters, entries(cls, "Parameters")
    assert set(described) == set(parameters)
    for key, parameter in parameters.items():
        if parameter.default not in (None, parameter.empty):
            assert described[key].endswith(f"default={parameter.default!r}".replace("'", '"'))
    stored = {key for base in cls.__mro__ for key in vars(base).get("_stored", ())}
    stored |= set(getattr(cls, "_not_stored", ()))
    assert set(entries(cls, "Attributes")) == stored | {"n_features_in_", "feature_names_in_"}
    assert ".md" not in cls.__doc__


@pytest.mark.parametrize("name", [*CLASSES, "choose_thresholds", "save_model"])
def test_the_example_runs(name):
    example = doctest.DocTestParser().get_doctest(getattr(ilsvm, name).__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed


if __name__ == "__main__":
    METHOD.write_text(TABLES.sub(preset_tables(), METHOD.read_text("utf-8")), "utf-8")

"""The manual says what the code does."""

import doctest
import inspect
import re

import pytest

import ilsvm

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
    derived = ("posterior_", "feature_importances_", "variance_components_")
    stored |= {key for key in derived if isinstance(getattr(cls, key, None), property)}
    if "_validation" in stored:  # the one is shown as a table, and the other is not saved
        stored = stored - {"_validation"} | {"validation_", "held_out_"}
    assert set(entries(cls, "Attributes")) == stored | {"n_features_in_", "feature_names_in_"}
    assert ".md" not in cls.__doc__


@pytest.mark.parametrize("name", [*CLASSES, "choose_thresholds", "save_model"])
def test_the_example_runs(name):
    example = doctest.DocTestParser().get_doctest(getattr(ilsvm, name).__doc__, {}, name, None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted and not failed

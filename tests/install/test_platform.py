"""`make` says why it cannot install, and CI's oldest versions are the declared ones."""

import re
import runpy
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
obstacle = runpy.run_path(str(ROOT / "workflow" / "check_platform.py"))["obstacle"]


@pytest.mark.parametrize(
    ("where", "reason"),
    [
        (((3, 14, 0), "Linux", "x86_64"), "Python 3.11 to 3.13"),
        (((3, 10, 9), "Linux", "x86_64"), "Python 3.11 to 3.13"),
        (((3, 12, 1), "Darwin", "x86_64"), "Intel Macs"),
        (((3, 12, 1), "Windows", "AMD64"), "WSL"),
    ],
)
def test_a_platform_without_wheels_is_named(where, reason):
    assert reason in obstacle(*where)


def test_the_named_platforms_pass():
    assert not obstacle((3, 13, 5), "Darwin", "arm64") + obstacle((3, 11, 0), "Linux", "x86_64")


def test_the_oldest_pins_are_the_declared_bounds():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
    declared = str([project["dependencies"], project["optional-dependencies"]])
    bounds = dict(re.findall(r"([\w-]+)>=([\d.]+)", declared))
    pins = re.findall(r"([\w-]+)==(.+)", (ROOT / "requirements-oldest.txt").read_text("utf-8"))
    assert pins and [name for name, pin in pins if not pin.startswith(bounds[name])] == []

import tomllib
from pathlib import Path

import yaml

import ilsvm

ROOT = Path(__file__).parents[2]


def test_the_citation_is_of_this_release():
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text(encoding="utf-8"))
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    assert (citation["title"], citation["version"]) == (project["name"], ilsvm.__version__)

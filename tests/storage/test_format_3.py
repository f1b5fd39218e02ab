"""Kept models with several validations, and sampled ones, go on loading and answering."""

import json
import runpy
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

from ilsvm import load_model

FOLDER = Path(__file__).parent / "format-3" / "routes"
VALIDATIONS = {"dated": {"rows", "groups", "tasks", "later"}, "ordered": {"rows", "later"}}


@pytest.mark.parametrize("name", VALIDATIONS)
def test_a_kept_file_answers_as_it_did(name):
    script, model = runpy.run_path(FOLDER / "regenerate.py"), load_model(FOLDER / f"{name}.nc")
    found = script["answers"](model, script["inputs"]()[0][model.feature_names_in_][60:])
    assert_allclose(found, json.loads((FOLDER / "expected.json").read_text())[name], atol=2e-3)
    assert set(model.validation_.index) >= VALIDATIONS[name]


@pytest.mark.parametrize("name", ["classes", "targets"])
def test_a_kept_sampled_model_answers_as_it_did(name):
    folder = FOLDER.parent / "sampled"
    model = load_model(folder / f"{name}.nc")
    found = runpy.run_path(folder / "regenerate.py")["answers"](model)
    assert_allclose(found, json.loads((folder / "expected.json").read_text())[name], atol=2e-3)
    assert model.posterior_.sizes["chain"] == 2

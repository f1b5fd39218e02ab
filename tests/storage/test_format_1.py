"""Model files of format version 1 keep loading and predicting."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from ilsvm import load_model

FOLDER = Path(__file__).parent / "format-1"


@pytest.mark.parametrize("name", ["classes", "tasks", "pipeline"])
def test_a_kept_file_predicts_what_it_did(name):
    expected = json.loads((FOLDER / "expected.json").read_text())
    model, X = load_model(FOLDER / f"{name}.nc"), np.array(expected["X"])
    got = model.predict(X, task=expected["task"]) if name == "tasks" else model.decision_function(X)
    assert_allclose(got, expected[name], rtol=1e-6, atol=1e-9)


def test_a_file_without_intervals_says_so():
    with pytest.raises(ValueError, match=r"no intervals\. Fit it again"):
        load_model(FOLDER / "tasks.nc").predict_interval(np.zeros((1, 3)), task=["north"])

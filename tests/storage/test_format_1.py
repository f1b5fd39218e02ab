"""Model files of format version 1 keep loading and predicting."""

import io
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ilsvm import load_model
from ilsvm.cli import main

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


KERNEL = json.loads((FOLDER / "kernel/expected.json").read_text())


@pytest.mark.parametrize("name", KERNEL)
def test_a_kernel_file_answers_as_it_did_and_can_be_saved_again(name, tmp_path):
    expected = dict(KERNEL[name])
    X, task = np.array(expected.pop("X")), expected.pop("task", None)
    relevance, kept = expected.pop("relevance"), load_model(FOLDER / f"kernel/{name}.nc")
    kept.save(tmp_path / "again.nc", keep_rows=True)
    for model in (kept, load_model(tmp_path / "again.nc")):
        assert_allclose(model.feature_relevance_, relevance)
        for method, answer in expected.items():
            got = np.asarray(getattr(model, method)(X, task=task))
            if got.dtype.kind == "f":
                assert_allclose(got, answer, rtol=1e-6, atol=1e-9)
            else:
                assert got.tolist() == answer


def test_a_kernel_file_from_the_command_line_predicts_what_it_did(capsys):
    folder = FOLDER / "kernel"
    main(
        [
            "predict",
            str(folder / "command.nc"),
            str(folder / "new.csv"),
            "--interval",
            "--new-tasks",
        ]
    )
    got = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(got, pd.read_csv(folder / "predicted.csv"))

"""Model files of format version 2 keep loading and predicting."""

import inspect
import io
import json
import runpy
from pathlib import Path

import netCDF4
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from ilsvm import load_model
from ilsvm.cli import main
from ilsvm.storage._schema import RECORDS, named

FOLDER = Path(__file__).parent / "format-2"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


@pytest.mark.parametrize("name", EXPECTED)
def test_a_kept_file_answers_as_it_did(name):
    frame, _, words = runpy.run_path(FOLDER / "regenerate.py")["inputs"]()
    model, new = load_model(FOLDER / f"{name}.nc"), (words if name == "words" else frame)[70:]
    for method, answer in EXPECTED[name].items():
        assert_allclose(getattr(model, method)(new), answer, rtol=2e-3, atol=2e-3)


def test_every_record_fits_its_class_and_is_in_a_kept_file():
    kept = b""
    for path in FOLDER.parent.glob("format-*/**/*.nc"):
        with netCDF4.Dataset(path) as file:
            kept += file["structure"][:].tobytes()
    for name, record in RECORDS.items():
        assert len(record["fields"]) == len(inspect.signature(named(name)).parameters), name
        # That one only wraps the records of format 1, whose tests save and load it.
        assert f'"record": "{name}"'.encode() in kept or name == "Format1Model"


RELEASE = FOLDER / "bdb79bd"
RELEASED = json.loads((RELEASE / "expected.json").read_text())


@pytest.mark.filterwarnings("ignore::UserWarning")  # the new rows are odd on purpose
@pytest.mark.parametrize("name", RELEASED)
def test_a_file_of_the_release_answers_as_it_did_and_can_be_saved_again(name, tmp_path):
    script = runpy.run_path(RELEASE / "regenerate.py")
    frame, _, other = script["tables"]()
    model = load_model(RELEASE / f"{name}.nc")
    model.save(tmp_path / "again.nc", keep_rows=True)
    for loaded in (model, load_model(tmp_path / "again.nc")):
        found = script["answers"](loaded, other.get(name, frame)[script["SEEN"] :])
        for method, answer in RELEASED[name].items():
            assert_allclose(found[method], answer, rtol=2e-3, atol=2e-3, err_msg=method)


def test_a_file_from_the_command_line_of_the_release_answers_as_it_did(capsys):
    files = [str(RELEASE / name) for name in ("command.nc", "new.csv")]
    main(["predict", *files, "--interval", "--new-tasks"])
    found = pd.read_csv(io.StringIO(capsys.readouterr().out))
    pd.testing.assert_frame_equal(found, pd.read_csv(RELEASE / "predicted.csv"), atol=2e-3)


def test_a_file_of_the_release_keeps_its_terms():
    folder = FOLDER / "terms"
    model, X = load_model(folder / "model.nc"), runpy.run_path(folder / "regenerate.py")["X"]
    assert_allclose(model.predict(X), json.loads((folder / "expected.json").read_text()))
    graph, own = model.constraints
    assert (graph.n_neighbors, graph.weight, graph.smoothness, own.name) == (4, 0.5, 3, "Nothing")

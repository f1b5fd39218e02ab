"""Model files of format version 2 keep loading and predicting."""

import inspect
import json
import runpy
from pathlib import Path

import netCDF4
import pytest
from numpy.testing import assert_allclose

from ilsvm import load_model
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
    for name, (_, fields) in RECORDS.items():
        assert len(fields.split()) == len(inspect.signature(named(name)).parameters), name
        # That one only wraps the records of format 1, whose tests save and load it.
        assert f'"record": "{name}"'.encode() in kept or name == "Format1Model"

import io
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from ilsvm.cli import main


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command, status=0):
        returned = main(command.split())
        out, err = capsys.readouterr()
        assert returned == status, err
        if status:
            assert out == ""
        return SimpleNamespace(out=out, err=err, table=lambda: pd.read_csv(io.StringIO(out)))

    return run


@pytest.fixture
def frame(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(60, 2)).round(3), columns=["a", "b"])
    frame["colour"] = rng.choice(["red", "blue"], 60)
    frame["site"] = np.tile(["north", "south", "west"], 20)
    frame["kind"] = np.where(frame.colour == "red", "=cat", np.where(frame.a > 0, "dog", "eel"))
    frame["hot"] = np.where(frame.a > 0, "Yes", "No")
    frame["wet"] = np.where(frame.b > 0, 1, -1)
    frame["size"] = 3 * frame.a + 5 * (frame.site == "west") + 100
    frame.to_csv(tmp_path / "all.csv", index=False)
    return frame

"""The tutorials' commands and code, run as they are printed."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

DOCS = Path(__file__).parents[2] / "docs"


def blocks(text, language):
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


def run_in_bash(commands, tmp_path):
    env = {k: v for k, v in os.environ.items() if not k.startswith(("ILSVM", "SNAKEMAKE"))}
    env["PATH"] = sysconfig.get_path("scripts") + os.pathsep + env["PATH"]
    start = tmp_path / "with a space"
    start.mkdir()
    done = subprocess.run(
        ["bash", "-ec", "".join(commands)], cwd=start, env=env, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return start, done.stderr


@pytest.mark.slow
def test_the_tutorial_leads_from_a_real_table_to_a_ranking_intervals_and_reasons(tmp_path):
    commands = blocks((DOCS / "tutorial.md").read_text("utf-8"), "sh")
    folder, messages = run_in_bash(commands, tmp_path)
    ranking = (folder / "ranking.txt").read_text("utf-8")
    errors = {
        name: float(mae) for name, mae in re.findall(r"(?m)^  ([A-Za-z ]+?) +(\S+) ±", ranking)
    }
    assert re.findall(r"(?m)^new \w+", ranking) == ["new chick", "new rows"]
    assert list(errors) == ["Kernel iLSVM", "Linear model", "Constant"]
    assert errors["Kernel iLSVM"] < errors["Constant"] / 2
    assert "chance" in ranking.splitlines()[-1]
    results = folder / "chicks-comparison/results/comparison"
    assert "chicks.csv" in (results / "report.html").read_text("utf-8")
    assert 0.8 < float(re.search(r"(?m)^new chick .* (\S+)$", messages)[1]) < 0.97

    chicks, table = pd.read_csv(folder / "chicks.csv"), pd.read_csv(folder / "predictions.csv")
    means = chicks.groupby(["diet", "time"]).weight.mean()[
        list(zip(table.diet, table.time, strict=True))
    ]
    np.testing.assert_allclose(table.weight, means, rtol=0.2)
    width = table["high:weight"] - table["low:weight"]
    assert width[1] > 3 * width[0] > 0

    page = (folder / "model.html").read_text("utf-8")
    assert re.search(r"clearly depends on <b>time</b>", page)
    assert "<b>chick</b>" in page and "How each chick departs" not in page
    reasons = re.findall(r"(?m)^ +([+-])\S+  (.*)", (folder / "reasons.txt").read_text("utf-8"))
    assert reasons[:2] == [("+", "time = 21"), ("+", "diet = 3")]


def test_the_python_tutorial(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(blocks((DOCS / "python-tutorial.md").read_text("utf-8"), "python")), names)
    assert names["accuracy"] > 0.75
    assert names["chances"][0, 0] > 0.8 and names["chances"][1, 0] < 0.2
    assert 0.82 < names["covered"] < 0.98
    assert names["found"].importance.index[-1] == "weight"
    age = names["found"].effects.query("input == 'age'")["mean"].to_numpy()
    assert min(age[0], age[-1]) > age[6] + 0.2  # "same" is likelier at both ends
    assert names["sites"].effect.idxmin() == "north"
    assert "How the model predicts outcome" in Path("model.html").read_text("utf-8")
    loaded = names["loaded"].predict_proba(names["new"])
    np.testing.assert_allclose(loaded, names["chances"], atol=0.05)

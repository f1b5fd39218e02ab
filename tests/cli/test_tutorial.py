"""The tutorials' commands and code, run as they are printed."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

import numpy as np
import pandas as pd

DOCS = Path(__file__).parents[2] / "docs"
FIRST, STUDY = (DOCS / "tutorial.md").read_text("utf-8").split("## 5. Compare methods")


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
    return start / "clinics-study", done.stderr


def true_log_odds(path):
    """As the example's data were made, for an average site."""
    rows = pd.read_csv(path)
    drug = rows.treatment.map({"placebo": -1.5, "low dose": 0, "high dose": 1.5})
    return drug + (55 - rows.age) / 10 + 2 * (rows.marker - 3)


def test_the_tutorial_leads_to_probabilities_for_a_new_site_and_an_explanation(tmp_path):
    folder, messages = run_in_bash(blocks(FIRST, "sh"), tmp_path)
    assert "constant" in messages and "warning" not in messages
    for name, first in (("predictions.csv", 201), ("new-site.csv", 206)):
        table = pd.read_csv(folder / name)
        assert list(table) == ["patient", "outcome", "probability:no", "probability:yes"]
        assert table.patient.tolist() == [f"P{number}" for number in range(first, first + 5)]
        assert ((table["probability:yes"] > 0.5) == (table.outcome == "yes")).all()
    truth = 1 / (1 + np.exp(-true_log_odds(folder / "data/new-site.csv")))
    assert abs(table["probability:yes"] - truth).mean() < 0.1

    page = (folder / "model.html").read_text("utf-8")
    lead = re.search(r"clearly depends on(.*?)</p>", page, re.DOTALL)[1]
    assert set(re.findall("<b>(.*?)</b>", lead)) - {"site"} == {"marker", "age", "treatment"}
    assert re.search(r"(?s)<b>north</b>.*?\"figure\">(.)", page)[1] == "−"


def test_the_tutorials_study_leads_to_a_report(tmp_path):
    folder, _ = run_in_bash(blocks(FIRST, "sh")[:1] + blocks(STUDY, "sh"), tmp_path)
    assert "clinics" in (folder / "results/mine/report.html").read_text("utf-8")
    scores = pd.read_csv(folder / "results/mine/scores.csv").query("metric == 'accuracy'")
    assert set(scores.method) == {"kernel-ilsvm", "mt-ilsvm", "linear-svm"}
    assert (scores["mean"] > 0.65).all()  # chance is 0.5
    odds = true_log_odds(folder / "data/new-patients.csv")
    sure = odds.abs() > 1.5
    assert sure.any()
    assert ((pd.read_csv(folder / "from-study.csv").outcome == "yes") == (odds > 0))[sure].all()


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
    assert "How the model predicts outcome" in Path("model.html").read_text("utf-8")
    loaded = names["loaded"].predict_proba(names["new"], task=["harbour"] * 2)
    np.testing.assert_array_equal(loaded, names["chances"])

"""Targets of several kinds in one fit."""

import re
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from ilsvm.cli import _fit
from ilsvm.cli._fit import choose_loss
from ilsvm.datasets import DataError, Dataset

TARGETS = ["pressure", "cost", "falls", "state", "died"]


@pytest.fixture
def visits(tmp_path):
    rng = np.random.default_rng(0)
    x, drug = rng.normal(size=150).round(2), rng.random(150) < 0.4
    frame = pd.DataFrame({"x": x, "arm": np.where(drug, "drug", "placebo")})
    frame["pressure"] = (120 + 5 * x - 8 * drug + rng.normal(size=150)).round()
    frame["cost"], frame["falls"] = rng.gamma(3, np.exp(x)), rng.poisson(np.exp(x))
    frame["state"] = np.where(rng.random(150) < expit(3 * x), "sick", "fine")
    frame["died"] = 1 * (rng.random(150) < expit(-3 * x))
    frame[TARGETS[1:]] = frame[TARGETS[1:]].mask(rng.random((150, 4)) < 0.2)
    frame.to_csv(tmp_path / "visits.csv", index=False)
    return frame


def test_each_target_is_scored_predicted_and_explained_in_its_own_terms(run, visits, monkeypatch):
    monkeypatch.setattr(_fit, "save_model", save := Mock(wraps=_fit.save_model))
    said = run("fit visits.csv --target pressure falls state --output m.nc").err
    model = save.call_args.args[0][-1]
    assert model.losses_ == ["squared", "poisson", "bernoulli"]
    tables = re.findall(r"scores for '(\w+)'.*\n +(\w+).*\nnew rows +([\d.]+)", said)
    metrics = ["explained_variance", "poisson_deviance", "log_loss"]
    assert [metric for _, metric, _ in tables] == metrics
    printed = re.findall(r"interval_coverage\n(?:new [^r].*\n)*new rows.* ([\d.]+)\n", said)
    own = model.validation_.loc["rows", ["coverage_0", "coverage_1"]].tolist()
    assert [*map(float, printed)] == pytest.approx(own, abs=1e-4)
    assert own == pytest.approx([0.9, 0.95], abs=0.05)  # a count's whole ends cover more
    assert np.mean(own) == pytest.approx(model.validation_.coverage["rows"])
    known = visits.state.notna()
    loss = log_loss(visits.state[known] == "sick", model.held_out_["rows"][known, 2])
    assert float(tables[2][2]) == pytest.approx(loss, abs=0.006)

    table = run("predict m.nc visits.csv --probabilities --interval").table()
    ends = [f"{end}:{name}" for name in ("pressure", "falls") for end in ("low", "high")]
    assert [*table] == ["pressure", "falls", "state", "probability:state", *ends]
    assert (table.state == np.where(table["probability:state"] > 0.5, "sick", "fine")).all()
    assert (table.state == visits.state)[known].mean() > 0.75
    assert table["low:falls"].min() == 0

    assert "state = sick: the probability is" in run("explain m.nc visits.csv --row 1").out
    run("explain m.nc visits.csv --refits 0")
    page = Path("m.html").read_text("utf-8")
    assert re.findall("<h3>(.*?)(?: \\(.*)?</h3>", page) == [
        "pressure",
        "falls, as a natural logarithm",
        "state = sick, in log odds",
    ]


def test_losses_are_guessed_unless_they_are_asked_for(visits):
    data, rows = Dataset.from_frame(visits, TARGETS), np.arange(150)
    guessed = ["squared", "gamma", "poisson", "bernoulli", "bernoulli"]
    assert choose_loss(data, rows, None, None) == guessed
    assert choose_loss(data, rows, None, {"cost": "squared"}) == ["squared"] * 2 + guessed[2:]
    assert choose_loss(data, rows, "regression", None) == "squared"
    with pytest.raises(ValueError, match="names 'price', but the targets are"):
        choose_loss(data, rows, None, {"price": "gamma"})


def test_what_cannot_be_fitted_together_is_refused(run, visits):
    visits.assign(stage=np.tile(["early", "mid", "late"], 50)).to_csv("staged.csv", index=False)
    said = run("fit staged.csv --target cost stage --output m.nc", 1).err
    assert re.search("column 'stage'.*not three or more classes.*name it alone", said)
    command = "visits.csv --target cost died"
    assert "need --model kernel" in run(f"fit {command} --model paper --output m.nc", 1).err
    assert "Compare each kind apart" in run(f"compare {command}", 1).err
    visits.loc[7, "died"] = 9
    with pytest.raises(DataError, match=r"row 8, column 'died': with '9'"):
        Dataset.from_frame(visits, ["state", "died"])

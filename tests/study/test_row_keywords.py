"""What a study tells a method of its rows: categories, times, groups, weights and exposures."""

import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_poisson_deviance

from ilsvm.storage import load_model

RATE = """
import pickle
import numpy as np

class Rate:
    def __init__(self, loss="squared", shrink=0, time_ordered=False, grouping_factors=None):
        self.told = dict(loss=loss, time_ordered=time_ordered, factors=grouping_factors)
        self.shrink = shrink

    def fit(self, X, y, groups=None, sample_weight=None, exposure=None):
        with open("calls", "ab") as log:
            pickle.dump(self.told | dict(X=X, groups=groups, weight=sample_weight), log)
        self.rate = sample_weight @ y / (sample_weight @ exposure + self.shrink)

    def predict(self, X, exposure=None):
        return self.rate * exposure

    def predict_quantiles(self, X, quantiles, exposure=None):
        return np.tile(self.predict(X, exposure)[:, None], len(quantiles))
"""


@pytest.fixture
def table(project, direct):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"day": rng.permutation(80) // 2, "years": rng.uniform(0.2, 3, 80)})
    table["w"], table["claims"] = rng.uniform(0.1, 4, 80), rng.poisson(2 * table.years)
    table["site"], table["agent"] = np.arange(80) % 2, np.arange(80) % 10
    table["family"] = np.arange(80) % 20
    table["car"] = rng.choice(["van", "coupé", None], 80)
    table.to_csv("my data.csv", index=False)
    project.write("mine.py", RATE)
    roles = {"target": "claims", "task": ["site", "agent"], "weight": "w", "exposure": "years"}
    project.config["datasets"]["sites"] = {"train": "my data.csv", "kind": "count", **roles}
    kinds = {"regression": {"estimator": "mine.Rate"}, "count": {"settings": {"loss": "poisson"}}}
    rate = {"inputs": "table", "kinds": kinds, "grid": {"shrink": [0, 1000]}}
    project.config["methods"] = {"rate": rate}
    project.study.update(methods=["rate"], seeds=1, rank_by={"count": "poisson_deviance"})
    return table


def calls():
    with Path("calls").open("rb") as log:
        return [pickle.load(log) for _ in range(5)]  # two settings on two folds, and the last fit


def test_counts_are_fitted_tuned_and_scored_forward_with_weights_and_exposure(
    project, direct, table
):
    project.config["datasets"]["sites"]["time"] = "day"
    cube = direct.run()
    *searched, last = calls()
    assert [call["X"].day.max() for call in searched] == [14, 21, 14, 21]
    assert (last["loss"], last["time_ordered"], last["factors"]) == ("poisson", True, ["agent"])
    train, test = table.query("day < 30").sort_values("day", kind="stable"), table.query("day > 29")
    assert list(last["X"]) == ["day", "years", "agent", "family", "car"]
    assert last["X"].car.cat.categories.tolist() == ["coupé", "van"]
    assert last["X"].car.isna().tolist() == train.car.isna().tolist()
    np.testing.assert_allclose(last["weight"], train.w)

    predicted = train.w @ train.claims / (train.w @ train.years) * test.years
    score = cube.score.squeeze().to_series()
    deviance = mean_poisson_deviance(test.claims, predicted, sample_weight=test.w)
    assert score.poisson_deviance == pytest.approx(deviance)
    assert score.crps == pytest.approx(np.average(abs(test.claims - predicted), weights=test.w))
    assert np.isfinite(cube.resampled_score.sel(metric="poisson_deviance")).all()
    assert json.loads(cube.attrs["study"])["select_by"] == "poisson_deviance"
    assert json.loads(cube.attrs["dataset"])["split"] == "forward"


def test_dates_order_the_rows_and_reach_the_method_as_dates(project, direct, table):
    days = pd.Timestamp("2020-12-20") + pd.to_timedelta(table.day, unit="D")
    table.assign(day=days.dt.strftime("%d.%m.%Y")).to_csv("my data.csv", index=False)
    project.config["datasets"]["sites"]["time"] = "day"
    direct.run()
    assert calls()[-1]["X"].day.tolist() == sorted(days)[:60]


def test_groups_reach_the_method_and_one_that_takes_no_weights_is_flagged(project, direct, table):
    project.config["datasets"]["sites"]["group"] = "family"
    project.config["methods"]["neighbours"] = {"estimator": "sklearn.neighbors.KNeighborsRegressor"}
    project.study["methods"].append("neighbours")
    cube = direct.run()
    last = calls()[-1]
    assert not last["time_ordered"]
    assert pd.Series(last["groups"]).value_counts().tolist() == [4] * 15
    assert json.loads(cube.attrs["dataset"])["split"] == "grouped"
    assert cube.method_status.values.tolist() == ["ok", "ok"]
    assert ["unweighted" in text for text in cube.warnings.values.ravel()] == [False, True]


@pytest.mark.parametrize(
    ("roles", "loss", "metric"),
    [
        ({"time": "day"}, "poisson", "crps"),
        ({"group": "family", "kind": "ordinal", "target": "grade"}, "ordinal", "log_loss"),
    ],
)
def test_the_kernel_model_takes_the_table_with_the_kinds_loss(
    project, direct, table, roles, loss, metric
):
    table.assign(grade=table.claims.clip(2, 4)).to_csv("my data.csv", index=False)
    entry = project.config["datasets"]["sites"]
    entry |= roles
    if loss == "ordinal":
        del entry["exposure"]
    project.study["methods"] = ["kernel-ilsvm"]
    cube = direct.run("export")
    assert cube.status.item() == "ok", cube.message.item()
    assert np.isfinite(cube.score.sel(metric=metric).item())
    pipeline = load_model("results/tiny/models/sites/kernel-ilsvm/split1-seed1.nc")
    assert (pipeline[-1].loss, pipeline[-1].time_ordered) == (loss, "time" in roles)
    assert pipeline[-1].group_effects("car").rows.sum() > 0

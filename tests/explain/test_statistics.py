"""The explanation's numbers, against scikit-learn, least squares and repeated sampling."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import r2_score, roc_auc_score

from ilsvm import MTILSVMClassifier, MTILSVMRegressor
from ilsvm.explain import _importance, explain_model
from ilsvm.explain._rows import Rows


@pytest.mark.parametrize(
    ("scorer", "oracle"), [(_importance.auc, roc_auc_score), (_importance.r2, r2_score)]
)
def test_a_rows_influence_is_what_leaving_it_out_changes(scorer, oracle):
    rng = np.random.default_rng(0)
    truth = (rng.random(200) < 0.4).astype(float)
    output = (0.3 * truth + 0.3 * rng.normal(size=200)).round(1)  # with ties
    weight = rng.uniform(0.5, 2, 200)
    value, influence = scorer(truth, output, weight)
    assert value == pytest.approx(oracle(truth, output, sample_weight=weight))
    left_out = [
        oracle(truth, output, sample_weight=weight * (np.arange(200) != n)) for n in range(30)
    ]
    assert_allclose(influence[:30], value - np.array(left_out), rtol=0.05, atol=2e-4)


@pytest.mark.parametrize("copies", [1, 4])
def test_the_margin_of_importance_is_its_spread_over_samples(copies):
    rng, found = np.random.default_rng(0), []
    for _ in range(150):
        X = rng.normal(size=(100, 2))
        truth = (X[:, :1] + rng.normal(size=(100, 1)) > 0).astype(float)
        group = np.repeat(np.arange(100), copies)  # copies of a row add no information
        result = _importance.permutation_importance(
            lambda rows: rows.X @ [[1.0], [0.5]],
            Rows(X[group], None),
            truth[group],
            np.ones(len(group)),
            _importance.auc,
            [0],
            group,
            0 * group,
            rng,
        )
        found.append((result.drop[0, 0], result.margin[0]))
    drops, margins = np.transpose(found)
    assert margins.mean() / 1.96 == pytest.approx(drops.std(), rel=0.25)


def test_importance_and_effects_are_scikit_learns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(150, 3)), columns=["weak", "idle", "strong"])
    y = X.weak + 2 * X.strong + 0.5 * rng.normal(size=150)
    model = MTILSVMRegressor(random_state=0).fit(X, y)
    found = explain_model(model, X, y, refits=0)
    table = found.importance.loc[list(X)]
    expected = permutation_importance(model, X, y, n_repeats=20, random_state=0).importances_mean
    assert (abs(table["drop"] - expected) <= table.drop_margin).all()
    assert found.importance.index.tolist() == ["strong", "weak", "idle"]
    curve = found.effects.query("input == 'weak'")
    for at, mean in zip(curve["at"], curve["mean"], strict=True):
        assert mean == pytest.approx(model.predict(X.assign(weak=at)).mean())
    ends = partial_dependence(model, X, ["weak"], grid_resolution=2)["average"][0]
    assert_allclose(curve["mean"].iloc[[0, -1]], ends, atol=0.1)
    assert curve.margin.isna().all()  # no refit, so no error bar


def test_refits_expose_a_model_that_learned_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 25)), rng.integers(2, size=60)
    model = MTILSVMClassifier(C=30, random_state=0).fit(X, y)
    facts = explain_model(model, X, y, refits=3, max_inputs=2).facts
    assert facts["drop_score"] > 0.8
    assert facts["held_out_score"] < 0.7


def test_a_tasks_planted_level_and_slope_are_found():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(240, 2)), columns=["a", "b"])
    X -= X.mean()
    site = np.repeat(["high", "plain", "same", "steep"], 60)
    y = X.a + X.b * (1 + 2 * (site == "steep")) + 3 * (site == "high") + rng.normal(0, 0.3, 240)
    model = MTILSVMRegressor(random_state=0).fit(X, y, task=site)
    found = explain_model(model, X, y, task=site)
    tasks = found.tasks.eval("departure = value - rest").set_index(["task", "input"])
    span = np.ptp(found.effects.query("input == 'b'")["at"].to_numpy())
    assert tasks.departure["high", ""] == pytest.approx(3, abs=0.4)
    assert tasks.departure["steep", "b"] / span == pytest.approx(2, abs=0.3)
    assert abs(tasks.departure["steep", "a"]) < 0.2 * span
    assert 0.02 < tasks.margin["high", ""] < 0.4  # least squares gives 0.12

    held = explain_model(model).tasks.eval("departure = value - rest").set_index(["task", "input"])
    assert held.departure["high", ""] == pytest.approx(3, abs=0.4)
    step = float(held.change["steep", "b"].removeprefix("up by "))
    assert held.departure["steep", "b"] / step == pytest.approx(2, abs=0.3)

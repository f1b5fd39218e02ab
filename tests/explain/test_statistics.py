"""The explanation's numbers, against scikit-learn, least squares and repeated sampling."""

import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import r2_score, roc_auc_score

from ilsvm import MTILSVMClassifier, MTILSVMRegressor
from ilsvm.explain import _importance, _reasons, _trials, explain_model, explain_rows
from ilsvm.explain._cases import Cases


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
            Cases(X[group], None),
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


def test_bars_cover_the_truth_and_are_widest_for_the_smallest_tasks():
    rng = np.random.default_rng(0)
    school = np.repeat(np.arange(150), np.resize([1, 3, 16], 150))
    level, slope = rng.normal(0, 0.7, 150), rng.normal(0, 1, 150)
    X = pd.DataFrame(rng.uniform(-2, 2, (len(school), 2)), columns=["a", "b"])
    y = level[school] + (1 + slope[school]) * X.a + X.b**2 + rng.normal(size=len(X))
    model = MTILSVMRegressor(joint=False, random_state=0).fit(X, y, task=school)
    found = explain_model(model, X, y, task=school, refits=2)
    groups = found.groups
    covered = abs(groups.effect - (level - level.mean())[groups.level.astype(int)]) < groups.margin
    assert 0.9 < covered.mean() < 0.995
    assert groups.groupby("rows").margin.mean().is_monotonic_decreasing
    assert groups.margin[groups.rows == 1].min() > 1
    variance = found.variance_components.set_index("source").variance
    assert variance["task"] == pytest.approx(0.49, rel=0.4)

    slopes, span = found.tasks.query("input == 'a'"), np.ptp(X.a.quantile([0.05, 0.95]))
    error = slopes.value - slopes.rest - span * slope[slopes.task.astype(int)]
    assert 0.88 < np.mean(abs(error) < slopes.margin) < 1

    dots = found.effects.query("input == 'b'")  # a curve that this linear model cannot follow
    true = dots["at"].astype(float) ** 2 + np.mean(y - X.b**2)
    assert np.ptp(dots["mean"]) < 1
    assert np.mean(abs(dots.observed - true) < dots.margin) > 0.8


def test_an_input_is_clear_only_if_that_survives_the_number_of_inputs(monkeypatch):
    def fixed(*arguments):
        found = _importance.permutation_importance(*arguments)
        return found._replace(drop=abs(found.drop) + 1, p_value=np.array([0.004, 0.006]))

    monkeypatch.setattr(_trials, "permutation_importance", fixed)
    X = np.random.default_rng(0).normal(size=(40, 10))
    model = MTILSVMRegressor(joint=False, random_state=0).fit(X, X[:, 0])
    found = explain_model(model, X, X[:, 0], refits=2, max_inputs=2)
    assert found.importance.index[found.importance["clear"]].tolist() == ["x1"]
    assert re.search(r"clearly depends on <b>x1</b>\.", found.to_html())


@pytest.mark.parametrize("most", [50, 2])
def test_a_linear_models_reasons_are_its_slopes_times_the_rows_departures(most):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)), columns=[*"abcd"])
    model = MTILSVMRegressor(random_state=0).fit(X, X @ [4, -3, 1, 0.5])
    found = explain_rows(model, X[7:9], X, max_inputs=most).query("row == 1").set_index("input")
    expected = model.coef_[0] * (X.loc[8] - X.mean())
    if most == 2:
        expected = pd.concat([expected[:2], pd.Series({"(other inputs)": expected[2:].sum()})])
    assert_allclose(found.contribution[expected.index], expected)
    assert_allclose(found.prediction, model.predict(X[8:9]).item())


def test_reasons_share_an_interaction_as_shapley_does():
    pool = Cases(np.array([[2.0, 3.0, 5.0], [0.0, 1.0, 1.0]]), None)
    found = _reasons._shapley(
        lambda rows: rows.X[:, :1] * rows.X[:, 1:2] + rows.X[:, 2:],
        *(pool, 0, np.array([1]), [0, 1, 2], False, np.random.default_rng(0)),
    )
    assert_allclose(found[:, 0], [2 * (3 + 1) / 2, 2 * (2 + 0) / 2, 4])

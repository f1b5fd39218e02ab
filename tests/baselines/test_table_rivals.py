"""The rivals that take a table as it is."""

from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit
from sklearn.base import clone
from sklearn.metrics import log_loss, r2_score

from ilsvm import baselines
from ilsvm.baselines.tables._gpboost import count_quantiles
from ilsvm.baselines.tables._linear import ProportionalOdds
from ilsvm.baselines.tables._search import Sample, climb, hold_out

N = 900
TRAIN, TEST = slice(600), slice(600, None)
QUICK = {"learning_rate": 0.15, "max_rounds": 200, "patience": 10, "random_state": 0}
RIVALS = {
    "DefaultCatBoost": ("catboost", {"max_rounds": 150}),
    "TableLightGBM": ("lightgbm", QUICK),
    "TableGPBoost": ("gpboost", QUICK | {"grouping_factors": ["site", "rater"]}),
    "Linear": ("sklearn", {"random_state": 0}),
    "RealMLP": ("pytabkit", {"n_epochs": 150, "random_state": 0}),
}


def rival(name, job, **settings):
    library, quick = RIVALS[name]
    if not find_spec(library):
        pytest.skip(f"needs {library}")
    return getattr(baselines, name + job)(**quick, **settings)


def table():
    """Inputs of every type, with gaps and a level that only the test rows have; and their score."""
    rng = np.random.default_rng(0)
    site, rater, x = rng.integers(12, size=N), rng.integers(8, size=N), rng.normal(size=N)
    score = 0.6 * x + 0.7 * (-1.0) ** site + 0.4 * (-1.0) ** rater
    X = pd.DataFrame({"x": x, "site": site.astype(str), "rater": pd.Categorical(rater)})
    X = X.assign(day=pd.Timestamp("2020") + pd.to_timedelta(rng.integers(99, size=N), "D"))
    X.loc[::90, ["x", "site", "rater"]] = None
    X.loc[N - 1, "site"] = "new"
    return X, score, rng


@pytest.mark.parametrize("name", RIVALS)
def test_rival_learns_numbers_and_classes_from_categories_and_gaps(name):
    X, score, rng = table()
    y = 100 + 10 * (score + 0.2 * rng.normal(size=N))
    model = rival(name, "Regressor").fit(X[TRAIN], y[TRAIN])
    # Without either category it could not pass 0.82.
    assert r2_score(y[TEST], model.predict(X[TEST])) > 0.85
    np.testing.assert_allclose(model.predict(X[-3:]), model.predict(X)[-3:], rtol=1e-5)
    again = clone(model).fit(X[TRAIN], y[TRAIN])
    np.testing.assert_allclose(again.predict(X[TEST]), model.predict(X[TEST]))
    y = np.where(rng.random(N) < expit(3 * score), "yes", "no")
    model = rival(name, "Classifier").fit(X[TRAIN], y[TRAIN])
    ideal = log_loss(y[TEST], expit(3 * score[TEST]))
    assert log_loss(y[TEST], model.predict_proba(X[TEST])) < ideal + 0.15


@pytest.mark.parametrize("name", ["DefaultCatBoost", "TableLightGBM", "TableGPBoost", "Linear"])
def test_counts_are_a_rate_times_the_exposure(name):
    X, score, rng = table()
    exposure, rate = rng.uniform(10, 400, N), 0.02 * np.exp(score)
    y = rng.poisson(rate * exposure)
    model = rival(name, "Regressor", loss="poisson")
    model.fit(X[TRAIN], y[TRAIN], exposure=exposure[TRAIN])
    predicted = model.predict(X[TEST], exposure=exposure[TEST])
    np.testing.assert_allclose(predicted, model.predict(X[TEST]) * exposure[TEST])
    assert predicted.sum() == pytest.approx(y[TEST].sum(), rel=0.12)
    assert r2_score(score[TEST], np.log(predicted / exposure[TEST] / 0.02)) > 0.7
    with pytest.raises(ValueError, match="An exposure needs loss='poisson'"):
        rival(name, "Regressor").fit(X, y, exposure=exposure)
    with pytest.raises(ValueError, match="none below 0"):
        model.fit(X, y, exposure=-exposure)
    exposure[:20], y[:20] = 0, 0
    again = model.fit(X[TRAIN], y[TRAIN], exposure=exposure[TRAIN]).predict(X, exposure=exposure)
    assert again[:20].max() < 1e-6
    assert again[TEST].sum() == pytest.approx(y[TEST].sum(), rel=0.12)


@pytest.mark.parametrize("name", ["TableGPBoost", "Linear"])
def test_ordered_classes_come_near_their_true_probabilities(name):
    X, score, rng = table()
    cuts = np.array([-2, 0, 1.5])
    y = np.searchsorted(cuts, 2 * score + rng.logistic(size=N))
    truth = np.diff(expit(cuts - 2 * score[:, None]), prepend=0, append=1)
    model = rival(name, "Classifier", loss="ordinal").fit(X[TRAIN], y[TRAIN])
    assert np.abs(model.predict_proba(X[TEST]) - truth[TEST]).mean() < 0.06


def test_proportional_odds_agree_with_statsmodels_and_weights_repeat_rows():
    from statsmodels.miscmodels.ordinal_model import OrderedModel

    rng = np.random.default_rng(0)
    X, times = rng.normal(size=(200, 2)), rng.integers(1, 3, size=200)
    y = np.searchsorted([-1, 0, 2], X @ [1, -0.5] + rng.logistic(size=200))
    oracle = OrderedModel(y.repeat(times), X.repeat(times, axis=0), distr="logit")
    expected = oracle.fit(method="bfgs", disp=False).predict(X)
    found = ProportionalOdds(0).fit(X, y, 1.0 * times).predict_proba(X)
    np.testing.assert_allclose(found, expected, atol=1e-3)


def test_validation_rows_are_the_last_or_whole_groups_and_leave_each_class_in_training():
    groups, y = np.arange(100) % 25, np.arange(100) % 2
    rows = Sample.of(np.zeros((100, 1)), y, groups=groups)
    assert np.flatnonzero(hold_out(rows, True, 0)).tolist() == list(range(80, 100))
    held = hold_out(rows, False, 0)
    assert held.sum() == 20
    assert not set(groups[held]) & set(groups[~held])
    y[-1] = 2
    assert not hold_out(rows, True, 0)[-1]
    with pytest.raises(ValueError, match="too few rows or groups"):
        hold_out(rows._replace(y=1.0 * y, group=0 * groups), False, 0)


def test_the_search_walks_each_way_and_stops_at_the_first_rise():
    tried = []

    def loss(settings):
        tried.append((settings["a"], settings["b"]))
        return abs(settings["a"] - 4) + abs(settings["b"] - 1)

    assert climb(loss, {"a": 2, "b": 2}, {"a": range(9), "b": range(9)}) == {"a": 4, "b": 1}
    assert tried == [(2, 2), (3, 2), (4, 2), (5, 2), (4, 3), (4, 1), (4, 0)]


@pytest.mark.parametrize("ceiling", [np.inf, 2])
def test_conformal_intervals_cover_and_follow_the_noise_even_under_a_ceiling(ceiling):
    pytest.importorskip("lightgbm")
    rng = np.random.default_rng(0)
    X = rng.uniform(size=(5000, 1))
    y = np.minimum((0.1 + 3 * X[:, 0]) * rng.normal(size=5000), ceiling)
    model = baselines.ConformalLightGBMRegressor(**QUICK).fit(X[:3000], y[:3000])
    low, high = model.predict_interval(X[3000:])
    assert np.mean((low <= y[3000:]) & (y[3000:] <= high)) == pytest.approx(0.9, abs=0.04)
    assert high[X[3000:, 0] < 0.1].mean() < 1
    with pytest.raises(ValueError, match=r"fitted for a coverage of 0\.9"):
        model.predict_interval(X, coverage=0.5)


def test_gpboost_intervals_cover_and_widen_for_a_new_group():
    X, score, rng = table()
    y = 100 + 10 * (score + 0.3 * rng.normal(size=N))
    model = rival("TableGPBoost", "Regressor").fit(X[TRAIN], y[TRAIN])
    low, high = model.predict_interval(X[TEST])
    assert 0.8 < np.mean((low < y[TEST]) & (y[TEST] < high)) < 0.96
    assert (high - low)[-1] > 1.5 * np.median(high - low)


def test_count_quantiles_are_those_of_simulated_counts():
    levels, rng = [0.05, 0.5, 0.95], np.random.default_rng(0)
    found = count_quantiles(np.log([7.0, 3.0]), np.array([0, 0.5]), levels)
    np.testing.assert_array_equal(found[0], stats.poisson.ppf(levels, 7))
    draws = rng.poisson(3 * np.exp(np.sqrt(0.5) * rng.normal(size=100_000)))
    np.testing.assert_array_equal(found[1], np.quantile(draws, levels))


@pytest.mark.parametrize("name", ["MixedEffectsRegressor", "GPBoostRegressor"])
@pytest.mark.filterwarnings("ignore:A task had no training targets")
def test_mixed_models_give_the_planted_spread_for_old_and_new_tasks(name):
    if name == "GPBoostRegressor":
        pytest.importorskip("gpboost")
    rng = np.random.default_rng(0)
    X, task = rng.normal(size=(900, 1)), np.arange(900) % 300
    y = 5 * (X[:, 0] + 2 * rng.normal(size=300)[task] + rng.normal(size=900))
    settings = {"n_slopes": 0} if name == "MixedEffectsRegressor" else {"random_state": 0}
    model = getattr(baselines, name)(**settings).fit(X, y, task=task)
    low, high = model.predict_interval(X[:2], [0, -1], coverage=stats.norm.cdf(1) * 2 - 1)
    # Three rows leave a variance of 1 / (1/4 + 3) in a task's effect.
    np.testing.assert_allclose((high - low) / 2, 5 * np.sqrt([1 + 1 / 3.25, 5]), rtol=0.1)
    median = model.predict_quantiles(X[:2], [0.5], task=[0, -1])
    np.testing.assert_allclose(median[:, 0], model.predict(X[:2], [0, -1]))


def test_normal_scores_and_signed_roots():
    X = np.array([[-9.0], [0], [0], [4]])
    expected = stats.norm.ppf((stats.rankdata(X) - 0.5) / 4)
    np.testing.assert_allclose(baselines.NormalScores().fit_transform(X)[:, 0], expected)
    assert baselines.SignedRoots().fit_transform(X)[:, 0].tolist() == [-3, 0, 0, 2]

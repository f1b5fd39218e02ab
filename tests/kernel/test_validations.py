"""With no option, the kernel model is honest about new people, later dates and small samples."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit, ndtri
from sklearn.metrics import log_loss, root_mean_squared_error

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor


def Regressor(**settings):
    return KernelILSVMRegressor(random_state=0, **settings)


def Classifier(**settings):
    return KernelILSVMClassifier(random_state=0, **settings)


def covered(model, X, y):
    low, high = model.predict_interval(X)
    return np.mean((low <= y) & (y <= high))


@pytest.mark.parametrize("told", [False, True])
def test_known_patients_are_recognised_and_new_ones_get_no_false_certainty(told):
    rng = np.random.default_rng(0)
    traits = rng.normal(size=(1080, 6))
    ill, who = rng.random(1080) < expit(0.5 * traits[:, 0]), np.arange(80).repeat(5)
    visits, again = traits[who] + rng.normal(0, 0.1, (2, 400, 6))
    model = Classifier().fit(visits, ill[who], groups=who if told else None)
    assert log_loss(ill[80:], model.predict_proba(traits[80:])) < 0.8
    assert log_loss(ill[who], model.predict_proba(again)) < 0.1
    losses = model.validation_.log_loss
    assert losses["rows"] < 0.1 and losses["groups"] > 0.6
    assert losses["groups"] == pytest.approx(log_loss(ill[who], model.held_out_["groups"]))


def test_clumps_of_many_rows_are_found():
    rng = np.random.default_rng(0)
    centres, own = rng.normal(size=(2000, 4)), rng.normal(size=2000)
    means, clump = centres[:, 0] + own, np.arange(20).repeat(90)
    X = centres[clump] + rng.normal(0, 0.05, (1800, 4))
    model = Regressor().fit(X, means[clump] + rng.normal(0, 0.3, 1800))
    assert model.validation_.rmse["groups"] > 2 * model.validation_.rmse["rows"]
    assert covered(model, centres[20:], means[20:] + rng.normal(0, 0.3, 1980)) > 0.8


def test_in_time_order_a_passing_pattern_is_not_trusted():
    rng = np.random.default_rng(8)
    X, day = rng.normal(size=(360, 3)), np.arange(360).repeat(10)
    y = rng.random(3600) < expit(0.7 * X[:, 0] + rng.normal(0, 4, 360))[day]
    X = X[day] + rng.normal(0, 0.4, (3600, 3))
    ordered, plain = (Classifier(time_ordered=t).fit(X[:600], y[:600]) for t in (True, False))
    losses = [log_loss(y[600:], model.predict_proba(X[600:])) for model in (ordered, plain)]
    assert losses[0] < min(losses[1], 0.8)


@pytest.fixture(scope="module")
def walk():
    rng = np.random.default_rng(1)
    X = pd.DataFrame(
        {"born": pd.Timestamp("1980") + pd.to_timedelta(rng.integers(9000, size=400), "D")}
    )
    X["day"], X["x"] = pd.date_range("2021-01-01", periods=400), rng.normal(size=400)
    y = rng.normal(0, 0.5, 400).cumsum() + 2 * X.x.to_numpy() + rng.normal(size=400)
    return X, y, Regressor().fit(X[:300], y[:300])


def test_intervals_widen_with_the_distance_into_the_future(walk):
    X, y, model = walk
    assert list(model.validation_.index) == ["rows", "later"]
    assert model.validation_.rmse["later"] > 1.3 * model.validation_.rmse["rows"]
    days = X.day[0] + pd.to_timedelta([150, 310, 700], "D")
    inside, soon, late = np.diff(model.predict_interval(X[:3].assign(day=days, x=0)), axis=0)[0]
    assert 1.1 * inside < soon < late / 1.3
    assert covered(model, X[300:], y[300:]) > 0.8
    assert np.isnan(model.held_out_["later"][:140]).all()
    assert np.isfinite(model.held_out_["later"][170:]).all()


def test_dates_need_no_order_and_no_option(walk):
    X, y, model = walk
    order = np.random.default_rng(0).permutation(300)
    for other in (
        Regressor().fit(X.iloc[order], y[order]),
        Regressor(time_ordered=True).fit(X[:300], y[:300]),
    ):
        assert_array_equal(other.predict_interval(X[290:]), model.predict_interval(X[290:]))


def test_time_column_names_a_number(walk):
    X, y, _ = walk
    X = X[["x"]].assign(year=2000 + np.arange(400) // 40, site="a")[:200]
    assert list(Regressor().fit(X, y[:200]).validation_.index) == ["rows"]
    assert "later" in Regressor(time_column="year").fit(X, y[:200]).validation_.index
    for column, message in (("site", "holds categories"), ("week", "no such"), (3, "no such")):
        with pytest.raises(ValueError, match=message):
            Regressor(time_column=column).fit(X, y[:200])


@pytest.mark.parametrize("rows", [10, 28])
def test_intervals_hold_on_few_rows(rows):
    rng, found = np.random.default_rng(0), []
    for _ in range(6):
        X = rng.normal(size=(500, 3))
        y = 2 * X[:, 0] + rng.normal(0, 0.5, 500)
        found.append(covered(Regressor().fit(X[:rows], y[:rows]), X[rows:], y[rows:]))
    assert 0.8 < np.mean(found) < 0.98


def test_a_clean_tariff_is_learned():
    rng = np.random.default_rng(0)
    prices, (a, b) = rng.uniform(20, 200, (8, 5)), rng.integers((8, 5), size=(800, 2)).T
    X = pd.DataFrame({"product": a, "zone": b}).astype("category")
    found = Regressor().fit(X, prices[a, b] + rng.normal(0, 0.3, 800)).predict(X)
    assert root_mean_squared_error(prices[a, b], found) < 0.15


def test_an_input_that_leaves_its_partner_behind_is_believed():
    rng = np.random.default_rng(0)
    last = rng.lognormal(5, 0.3, 300)
    X = np.c_[last, last * rng.lognormal(0, 0.08, 300)]
    model = Regressor().fit(X, 2 * X[:, 1] + rng.normal(0, 10, 300))
    assert_allclose(model.predict([[150, 500], [150, 900]]), [1000, 1800], rtol=0.15)


def test_huge_amounts_do_not_blow_a_gamma_fit_up():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(2, 1000, 3)), np.r_[np.full(10, 1e5), rng.gamma(4, 250, 990)]
    model = Regressor(loss="gamma").fit(X[0], y)
    assert_allclose([model.predict(rows).mean() for rows in X], y.mean(), rtol=0.3)


def test_a_column_of_labels_is_predicted_as_a_series_is():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = 1 * (rng.random(200) < expit(0.4 * X[:, 0] - 1))
    found = (Classifier().fit(X, target).predict(X).ravel() for target in (y, y[:, None]))
    assert_array_equal(*found)


def test_group_effects_and_variances_allow_for_the_groups():
    rng, person = np.random.default_rng(0), np.arange(40).repeat(8)
    X = pd.DataFrame(
        {"arm": np.array(["drug", "placebo"])[person % 2], "visit": np.arange(320) % 8}
    )
    own = 2 * np.repeat(ndtri((np.arange(20) + 0.5) / 20), 2)  # the same people in each arm
    y = 0.3 * X.visit + 3 * X.arm.eq("drug") + own[person] + rng.normal(size=320)
    model = Regressor().fit(X, y, groups=person)
    low, high = model.group_effects("arm").loc["drug", ["low", "high"]]
    # Half the difference of two means of 20 people, each with a variance of 4 + 1/8.
    assert (high - low) / 2 == pytest.approx(1.96 * np.sqrt(4.125 / 40), rel=0.3)
    shares = model.variance_components_
    assert shares["groups"] / shares["noise"] == pytest.approx(4, rel=0.4)


def dated(count=60):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=count), "day": pd.date_range("2021", periods=count)})
    return X, np.arange(count), rng


def test_an_outcome_that_only_early_rows_have_is_still_predicted():
    X, order, _ = dated()
    Y = np.c_[X.x > 0, np.where(order < 15, X.x > 0, np.nan)]
    assert np.isfinite(Regressor(loss="bernoulli").fit(X, Y).predict(X)).all()


def test_an_outcome_that_only_late_rows_have_does_not_leak_into_its_validation():
    X, order, rng = dated()
    Y = np.c_[rng.normal(size=60), np.where(order >= 52, 3 * X.x, np.nan)]
    held_out = Regressor(loss=["squared"] * 2).fit(X, Y).held_out_["later"]
    assert root_mean_squared_error(Y[52:, 1], held_out[52:, 1]) > 0.7 * Y[52:, 1].std()


@pytest.mark.parametrize("loss", ["poisson", "bernoulli", "gamma"])
def test_an_outcome_that_no_row_has_is_a_constant(loss):
    X, _, _ = dated()
    with pytest.warns(UserWarning, match="predicted by a constant"):
        model = Regressor(loss=loss).fit(
            X, np.c_[(X.x > 0) + 1.0 * (loss == "gamma"), np.full(60, np.nan)]
        )
    assert np.ptp(model.predict(X)[:, 1]) < 1e-9 and np.isfinite(model.predict_interval(X)).all()


def test_a_task_with_no_known_target_is_served_as_a_new_one():
    X, order, rng = dated(200)
    task = order % 25
    y = np.where(task == 3, np.nan, X.x + rng.normal(0, 2, 25)[task] + rng.normal(0, 0.3, 200))
    found = (
        Regressor()
        .fit(X[["x"]], y, task=task)
        .predict_interval(X[["x"]][:1].iloc[[0, 0]], task=[3, 99])
    )
    assert_allclose(*np.diff(found, axis=0)[0], rtol=0.1)


def test_weights_too_small_for_single_precision_do_no_harm():
    X, order, _ = dated()
    model = Classifier().fit(X, X.x > 0, sample_weight=np.where(order < 25, 1, 1e-50))
    assert model.score(X, X.x > 0) > 0.9


def test_with_only_two_dates_the_order_of_the_rows_tells_the_time():
    X, order, _ = dated()
    X["day"] = X.day[order // 30].to_numpy()
    assert "later" in Regressor(time_ordered=True).fit(X, X.x).validation_.index

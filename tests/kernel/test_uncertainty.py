"""Likelihoods, weights and intervals of the kernel model, on data whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss, mean_poisson_deviance, r2_score

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor


def Regressor(**settings):
    return KernelILSVMRegressor(random_state=0, **settings)


def Classifier(**settings):
    return KernelILSVMClassifier(random_state=0, **settings)


def draw(rows, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3))
    return X, 0.7 * X[:, 0] + 0.5 * np.sin(2 * X[:, 1]), rng


def covered(model, X, y, **more):
    low, high = model.predict_interval(X, **more)
    return (low <= y) & (y <= high)


def test_overdispersed_counts_with_exposure():
    X, eta, rng = draw(3000, 0)
    years = rng.uniform(0.2, 3, 3000)
    mean = years * np.exp(1 + eta)
    y = rng.poisson(mean * rng.gamma(4, 1 / 4, 3000))
    model = Regressor(loss="poisson").fit(X[:600], y[:600], exposure=years[:600])
    X, y, years, mean = X[600:], y[600:], years[600:], mean[600:]
    found, deviation = model.predict(X, exposure=years, return_std=True)
    assert mean_poisson_deviance(y, found) < 1.1 * mean_poisson_deviance(y, mean)
    assert_allclose(found, years * model.predict(X))
    assert model.score(X, y, exposure=years) == pytest.approx(r2_score(y, found))
    assert np.median(deviation / np.sqrt(mean + mean**2 / 4)) == pytest.approx(1, abs=0.12)
    low = model.predict_interval(X, exposure=years)[0]
    assert low.min() == 0 and (low % 1 == 0).all()
    assert 0.88 < covered(model, X, y, exposure=years).mean() < 0.97


@pytest.mark.filterwarnings("error")
def test_one_claim_in_a_short_exposure_is_no_outlier():
    claims, years = np.arange(25) % 3, np.r_[1, 0.001, np.ones(23)]
    model = Regressor(loss="poisson").fit(draw(25, 0)[0], claims, exposure=years)
    assert model.ensemble_.targets.Y.max() == 1000


@pytest.mark.parametrize("loss", ["squared", "gamma"])
def test_amounts_are_covered_in_every_fifth_and_stay_positive(loss):
    X, eta, rng = draw(4600, 1)
    mean = np.exp(3 + 1.5 * eta)
    y = mean * rng.gamma(5, 1 / 5, 4600)
    model = Regressor(loss=loss).fit(X[:600], y[:600])
    X, y, found = X[600:], y[600:], model.predict(X[600:])
    assert np.median(found / mean[600:]) == pytest.approx(1, abs=0.07)
    fifths = [part.mean() for part in np.split(covered(model, X, y)[np.argsort(found)], 5)]
    assert min(fifths) > 0.84 and max(fifths) < 0.96
    quantiles = model.predict_quantiles(X, [0.001, 0.25, 0.5, 0.75])
    assert quantiles.min() > 0
    assert_allclose((y[:, None] < quantiles).mean(axis=0), [0, 0.25, 0.5, 0.75], atol=0.06)


@pytest.mark.parametrize(
    ("loss", "y", "more", "message"),
    [
        ("poisson", [1, -1, 2], {}, "needs counts of 0 or more, but y is -1 in row 1"),
        ("poisson", [1, 1, 2], {"exposure": [1, 1, 0]}, "an exposure above 0"),
        ("poisson", [0, 0, 0], {}, "at least one count"),
        ("gamma", [1, 0, 2], {}, "needs targets above 0"),
        ("squared", [1, 1, 2], {"exposure": [1, 1, 1]}, 'exposure needs loss="poisson"'),
    ],
)
def test_a_target_that_the_likelihood_cannot_have(loss, y, more, message):
    with pytest.raises(ValueError, match=message):
        Regressor(loss=loss).fit(np.eye(3), y, **more)


def test_grades_follow_their_categoricals_order_and_come_near_the_true_probabilities():
    X, eta, rng = draw(2300, 2)
    order, cuts = ["poor", "fair", "average", "good", "best", "cum laude"], [-3, -1.5, 0, 1.5, 3]
    codes = np.digitize(3 * eta + rng.logistic(size=2300), cuts)
    y = pd.Series(pd.Categorical.from_codes(codes, order, ordered=True))
    model = Classifier(loss="ordinal").fit(X[:300], y[:300])
    assert list(model.classes_) == sorted(order)
    truth = np.diff(expit(cuts - 3 * eta[:, None]), prepend=0, append=1)
    best = log_loss(codes[300:], truth[300:])
    assert log_loss(y[300:], model.predict_proba(X[300:])) < best + 0.07
    scores = model.ensemble_.targets.Y[:, 0]
    assert_array_equal(np.unique(scores, return_counts=True)[1], np.bincount(codes[:300]))


def test_a_grade_with_a_cause_of_its_own_is_found():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2400, 3))
    y = np.digitize(X[:, 0] + rng.logistic(size=2400), [-2, -0.7, 0.7, 2])
    # Neither the level nor its square can single these grades out.
    y[X[:, 1] > 0.7], y[X[:, 2] > 0.7] = 1, 3
    ordered, plain = (
        log_loss(y[400:], Classifier(loss=loss).fit(X[:400], y[:400]).predict_proba(X[400:]))
        for loss in ("ordinal", "squared")
    )
    assert ordered < 1.06 * plain


def test_intervals_follow_the_noise_and_widen_for_gaps_and_far_rows():
    X, eta, rng = draw(3600, 3)
    noise = np.where(X[:, 2] > 0.5, 0.6, 0.1)
    y = eta + noise * rng.normal(size=3600)
    model = Regressor().fit(X[:1000], y[:1000])
    X, y, noise = X[1000:], y[1000:], noise[1000:]
    hits, deviation = covered(model, X, y), model.predict(X, return_std=True)[1]
    assert 0.82 < hits[noise > 0.5].mean() < 0.96 and 0.85 < hits[noise < 0.5].mean() < 0.97
    assert np.median(deviation[noise > 0.5]) > 3 * np.median(deviation[noise < 0.5])
    assert covered(model, X * [np.nan, 1, 1], y).mean() > 0.8
    near, far = model.predict([[0, 0, -1], [0, 9, -1]], return_std=True)[1]
    assert far > 2 * near


def test_a_trend_goes_on_and_a_fast_cycle_is_followed():
    X, _, rng = draw(120, 4)
    X[:, 0] = rng.uniform(0, 10, 120)
    model = Regressor().fit(X, 3 * X[:, 0] + rng.normal(size=120))
    assert covered(model, np.array([[16, 0, 0], [20, 0, 0]]), np.array([48, 60])).all()
    month, between = np.arange(144.0), rng.uniform(0, 143, 300)
    model = Regressor().fit(month[:, None], np.sin(month * np.pi / 6) + rng.normal(0, 0.1, 144))
    assert model.score(between[:, None], np.sin(between * np.pi / 6)) > 0.9


def test_rows_that_nearly_repeat_are_left_out_together():
    X, eta, rng = draw(1250, 5)
    y = eta + rng.normal(0, 0.3, 1250)
    model = Regressor().fit(np.r_[X[:250], X[:250].round(2)], np.r_[y[:250], y[:250]])
    assert 0.83 < covered(model, X[250:], y[250:]).mean() < 0.96


def test_precise_repeats_of_a_person_are_believed():
    rng = np.random.default_rng(6)
    who, weights = np.repeat(np.arange(40), 4), rng.normal(70, 10, 40)
    age = rng.integers(20, 70, 40)[who, None]
    model = Regressor().fit(age, weights[who] + rng.normal(size=160), task=who)
    assert np.abs(model.predict(age, task=who) - weights[who]).mean() < 1
    assert np.diff(model.predict_interval(age, task=who), axis=0).mean() < 8


def test_the_scale_of_sampling_weights_changes_nothing_and_counts_are_repeats():
    X, eta, rng = draw(80, 10)
    X, y, counts = X.round(), eta + rng.normal(size=80) > 0, rng.integers(1, 4, 80)
    small, large = (Classifier().fit(X, y, sample_weight=counts * s) for s in (0.25, 1024))
    assert_allclose(small.predict_proba(X), large.predict_proba(X))
    counted, repeated = (
        Classifier(weight_type="counts").fit(X, y, sample_weight=counts),
        Classifier().fit(X.repeat(counts, axis=0), y.repeat(counts)),
    )
    assert_allclose(counted.predict_proba(X), repeated.predict_proba(X))


def test_balanced_classes_multiply_the_odds():
    X, eta, rng = draw(150, 11)
    y = eta + rng.normal(size=150) > 1
    plain, balanced = (
        Classifier(class_weight=w).fit(X, y).decision_function(X) for w in (None, "balanced")
    )
    assert_allclose(balanced - plain, np.log((1 - y.mean()) / y.mean()))


def test_crossed_and_nested_groups_come_out_with_their_shares_and_intervals():
    X, eta, rng = draw(900, 12)
    teacher, rater = (
        np.r_[rng.integers(120, size=870), 120 + np.arange(30)],
        rng.integers(40, size=900),
    )
    codes = {"school": teacher // 5, "teacher": teacher, "rater": rater}
    effects = {
        name: rng.normal(0, size, own.max() + 1)
        for (name, own), size in zip(codes.items(), (0.6, 0.8, 0.5), strict=True)
    }
    parts = {name: effects[name][own] for name, own in codes.items()} | {
        "inputs": eta,
        "noise": rng.normal(0, 0.7, 900),
    }
    frame = pd.DataFrame(X, columns=list("abc")).assign(**codes)
    model = Regressor(categorical_features=list(codes)).fit(frame, sum(parts.values()))
    total = sum(map(np.var, parts.values()))
    assert model.variance_components_ == pytest.approx(
        {name: part.var() / total for name, part in parts.items()}, abs=0.07
    )
    table, truth = model.group_effects("teacher"), effects["teacher"] - effects["teacher"].mean()
    assert_array_equal(table.rows, np.bincount(teacher)[table.index])
    assert 0.9 <= ((table.low < truth[table.index]) & (truth[table.index] < table.high)).mean() < 1
    assert r2_score(truth[table.index], table.effect) > 0.5
    width = table.high - table.low
    assert width[table.rows == 1].min() > width[table.rows > 8].max()
    with pytest.raises(ValueError, match="'a' is not a category"):
        model.group_effects("a")

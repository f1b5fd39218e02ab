"""A likelihood for each target: each keeps its own scale, and they borrow from one another."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.metrics import log_loss, mean_squared_error

from ilsvm import KernelILSVMRegressor, load_model

LOSSES = {"ill": "bernoulli", "visits": "poisson", "cost": "gamma"}  # "level" is left as squared


def Regressor(**settings):
    return KernelILSVMRegressor(random_state=0, **settings)


def outcomes(related, count=2300):
    rng = np.random.default_rng(0)
    X, years = rng.normal(size=(count, 8)), rng.uniform(0.5, 2, count)
    a, b, c, d = (np.sin(2 * X[:, j]) + 0.6 * X[:, j + 1] for j in np.arange(4) * 2 * (not related))
    Y = pd.DataFrame({
        "level": a + rng.normal(0, 0.5, count),
        "ill": 1.0 * (rng.random(count) < expit(1.5 * b)),
        "visits": 1.0 * rng.poisson(years * np.exp(0.5 + 0.6 * c)),
        "cost": np.exp(0.6 * d) * rng.gamma(3, 1 / 3, count),
    })  # fmt: skip
    return X, Y, years


@pytest.fixture(scope="module")
def unrelated():
    X, Y, years = outcomes(related=False)
    return X, Y, years, Regressor(loss=LOSSES).fit(X[:300], Y[:300], exposure=years[:300])


def test_each_target_keeps_its_own_range(unrelated):
    X, Y, years, model = unrelated
    assert model.losses_ == ["squared", "bernoulli", "poisson", "gamma"]
    means, deviations = model.predict(X[300:], exposure=years[300:], return_std=True)
    low, high = model.predict_interval(X[300:], exposure=years[300:])
    assert (means[:, 1:] > 0).all() and (means[:, 1] < 1).all() and (low[:, 3] > 0).all()
    assert set(np.r_[low[:, 1], high[:, 1]]) == {0, 1} and not (high[:, 2] % 1).any()
    assert_allclose(deviations[:, 1] ** 2, means[:, 1] * (1 - means[:, 1]))
    assert_allclose(means.mean(axis=0), Y[300:].mean(), rtol=0.12, atol=0.1)
    assert (((low <= Y[300:]) & (Y[300:] <= high)).mean() > 0.84).all()
    assert_allclose(model.predict(X[:3], exposure=2) / model.predict(X[:3]), [[1, 1, 2, 1]] * 3)


def test_an_unrelated_target_is_about_as_good_as_alone(unrelated):
    X, Y, _, model = unrelated
    alone = Regressor().fit(X[:300], Y.level[:300]).predict(X[300:])
    errors = [mean_squared_error(Y.level[300:], m) for m in (model.predict(X[300:])[:, 0], alone)]
    assert errors[0] < 1.05 * errors[1]


def test_it_is_saved_with_its_losses(unrelated, tmp_path):
    X, _, _, model = unrelated
    model.save(tmp_path / "model.nc", keep_rows=True)
    loaded = load_model(tmp_path / "model.nc")
    assert_array_equal(
        loaded.predict(X[:9], return_std=True), model.predict(X[:9], return_std=True)
    )


def test_a_rarely_known_outcome_borrows_from_a_related_one():
    X, Y, _ = outcomes(related=True)
    known = Y[["level", "ill"]][:400].assign(ill=Y.ill[:80])
    together = Regressor(loss=["squared", "bernoulli"]).fit(X[:400], known).predict(X[400:])[:, 1]
    alone = Regressor(loss="bernoulli").fit(X[:400], known.ill).predict(X[400:])
    assert log_loss(Y.ill[400:], together) < 0.95 * log_loss(Y.ill[400:], alone)


def test_with_no_loss_named_a_positive_target_stays_positive_beside_others():
    X, Y, _ = outcomes(related=True, count=400)
    assert (
        Regressor().fit(X[:300], Y[["cost", "ill"]][:300]).predict_interval(X)[0][:, 0] >= 0
    ).all()


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ({"price": "gamma"}, "'price', but y has no such column"),
        (["gamma"], "loss has 1 entries, but y has 4 columns"),
        ({"cost": "epsilon_insensitive"}, "The loss of the target 'cost' must be"),
        ({2: "bernoulli"}, "needs targets of 0 or 1, but y is .* of column 2"),
        ({"level": "gamma"}, "needs targets above 0"),
    ],
)
def test_a_loss_that_does_not_fit_is_named(loss, message):
    X, Y, _ = outcomes(related=True, count=30)
    with pytest.raises(ValueError, match=message):
        Regressor(loss=loss).fit(X, Y)

"""Each path through the kernel model keeps its score, on data where the default's is far from it.

Processors differ by a percent or two.
"""

import numpy as np
import pytest
from sklearn.metrics import log_loss, mean_tweedie_deviance, root_mean_squared_error

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor
from ilsvm.kernel import defaults

TOLERANCE = 0.04
COARSE = {"max_exact_rows": 6, "n_landmarks": 3}
# The data, the settings, and the score.
PINS = {
    "default": ("numbers", {}, 0.558),
    "approximate": ("numbers", COARSE, 0.694),
    "decoupled": ("idle inputs", {"joint": False}, 0.678),
    "in order": ("passing", {"time_ordered": True}, 0.953),
    "tube": ("wild", {"loss": "epsilon_insensitive"}, 1.039),
    "poisson": ("counts", {"loss": "poisson"}, 1.345),
    "gamma": ("amounts", {"loss": "gamma"}, 0.229),
    "binary": ("binary", COARSE, 0.444),
    "classes": ("grades", COARSE, 0.983),
    "ordinal": ("fine grades", {"loss": "ordinal"}, 2.001),
}


def score(kind, settings, seen=400):
    rng, count = np.random.RandomState(0), 5000
    X = np.c_[
        rng.randint(80, size=count), rng.normal(size=(count, 30 if kind == "idle inputs" else 3))
    ]
    eta = np.sin(2 * X[:, 1]) + 0.5 * X[:, 2] + rng.normal(0, 0.4, 80)[X[:, 0].astype(int)]
    noisy, is_seen = eta + rng.normal(0, 0.5, count), np.arange(count) < seen
    y = {
        "wild": noisy + 10 * is_seen * (rng.rand(count) < 0.06),
        "counts": rng.poisson(np.exp(2 * eta - 1)),
        "amounts": np.exp(eta)
        * np.where(is_seen & (X[:, 3] > 0), rng.gamma(0.3, 1 / 0.3, count), 1),
        "binary": noisy > 0,
        "grades": np.digitize(noisy, [-1, 0, 1]),
        "fine grades": np.digitize(noisy, np.linspace(-1.5, 1.5, 12)),
    }.get(kind, noisy)
    if kind == "passing":  # an input that stands for the day, and so for the day's luck
        day = np.arange(count) // 10
        X[:, 3], y = (
            rng.normal(size=500)[day] + rng.normal(0, 0.02, count),
            rng.rand(500)[day] < 0.5,
        )
    is_class = kind in ("binary", "grades", "fine grades", "passing")
    model = KernelILSVMClassifier if is_class else KernelILSVMRegressor
    model = model(categorical_features=[0], random_state=0, **settings).fit(X[:seen], y[:seen])
    if is_class:
        return log_loss(y[seen:], model.predict_proba(X[seen:]))
    if power := {"counts": 1, "amounts": 2}.get(kind):
        return mean_tweedie_deviance(
            y[seen:], np.maximum(model.predict(X[seen:]), 1e-3), power=power
        )
    return root_mean_squared_error(y[seen:], model.predict(X[seen:]))


@pytest.mark.slow
@pytest.mark.parametrize("name", PINS)
def test_the_score_is_the_pinned_one_and_not_the_defaults(name):
    kind, settings, pin = PINS[name]
    assert score(kind, settings) == pytest.approx(pin, rel=TOLERANCE)
    assert not settings or score(kind, {}) != pytest.approx(pin, rel=1.5 * TOLERANCE)


@pytest.mark.slow
def test_a_large_table_learns_one_prior_and_grows_columns(monkeypatch):
    monkeypatch.setattr(defaults, "FEW_ROWS", 1000)
    rng = np.random.RandomState(0)
    X = rng.uniform(-2, 2, (5000, 6))
    y = np.sin(2 * X[:, ::2] * X[:, 1::2]).sum(axis=1) + rng.normal(0, 0.1, 5000)
    grown, one = (KernelILSVMRegressor(truncation=most, random_state=0) for most in (8, 1))
    assert grown.fit(X[:2500], y[:2500]).validation_.n_rows["rows"] == 500
    assert grown.n_active_features_ >= 3
    one.fit(X[:2500], y[:2500])
    errors = [root_mean_squared_error(y[2500:], model.predict(X[2500:])) for model in (grown, one)]
    assert errors[0] < 0.7 * errors[1]

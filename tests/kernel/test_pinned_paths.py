"""Each path through the kernel model keeps its score. Processors differ by a percent or two."""

import numpy as np
import pytest
from sklearn.metrics import log_loss, mean_poisson_deviance, root_mean_squared_error

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor
from ilsvm.kernel import defaults

LARGE = {"max_exact_rows": 150, "n_landmarks": 100}
PINS = {
    "cells and landmarks": ("numbers", LARGE, 0.564),
    "growth": ("numbers", LARGE, 0.523),
    "decoupled": ("numbers", {"joint": False}, 0.576),
    "forward": ("numbers", {"time_ordered": True}, 0.565),
    "tube": ("numbers", {"loss": "epsilon_insensitive"} | LARGE, 0.571),
    "poisson": ("counts", {"loss": "poisson"} | LARGE, 1.730),
    "gamma": ("amounts", {"loss": "gamma"} | LARGE, 0.552),
    "binary": ("binary", LARGE, 0.379),
    "classes": ("grades", LARGE, 0.942),
    "ordinal": ("grades", {"loss": "ordinal"} | LARGE, 0.881),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", PINS)
def test_the_score_is_the_pinned_one(name, monkeypatch):
    kind, settings, pin = PINS[name]
    rng, seen = np.random.RandomState(0), 2000 if name == "growth" else 400
    if name == "growth":  # one learning with judges apart, as on a large table
        monkeypatch.setattr(defaults, "FEW_ROWS", 1000)
    X = np.c_[rng.normal(size=(5000, 3)), rng.randint(80, size=5000)]
    eta = np.sin(2 * X[:, 0]) + 0.5 * X[:, 1] + rng.normal(0, 0.4, 80)[X[:, 3].astype(int)]
    noisy = eta + rng.normal(0, 0.5, 5000)
    y = {
        "numbers": noisy,
        "counts": rng.poisson(np.exp(noisy)),
        "amounts": np.exp(noisy),
        "binary": noisy > 0,
        "grades": np.digitize(noisy, [-1, 0, 1]),
    }[kind]
    is_class = kind in ("binary", "grades")
    model = KernelILSVMClassifier if is_class else KernelILSVMRegressor
    model = model(categorical_features=[3], random_state=0, **settings).fit(X[:seen], y[:seen])
    if is_class:
        found = log_loss(y[seen:], model.predict_proba(X[seen:]))
    else:
        measure = root_mean_squared_error if kind == "numbers" else mean_poisson_deviance
        found = measure(y[seen:], model.predict(X[seen:]))
    assert found == pytest.approx(pin, rel=0.04)

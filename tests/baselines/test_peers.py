"""The peers' own code: against their libraries used directly, and on awkward targets."""

import doctest
import sys
from importlib import import_module
from importlib.util import find_spec

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.ensemble import ExtraTreesClassifier
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import r2_score
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.multioutput import ClassifierChain
from sklearn.svm import SVC, SVR

from ilsvm import baselines
from ilsvm.baselines.peers._base import Rows


def needs(name, module):
    absent = pytest.mark.skipif(not find_spec(module), reason='pip install ".[rivals]"')
    return pytest.param(name, marks=absent)


BOOSTERS = [needs("LightGBM", "lightgbm"), needs("CatBoost", "catboost")]
GPBOOST = needs("GPBoost", "gpboost")
GENERAL = [*BOOSTERS, "ExtraForest", "Chains"]
SMALL = {"n_estimators": 30, "n_chains": 2, "max_rounds": 60, "depth": 3, "random_state": 0}


def make(name, **settings):
    model = getattr(baselines, name)()
    return model.set_params(
        **{k: v for k, v in SMALL.items() if k in model.get_params()} | settings
    )


def matrix(n_rows=240):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(n_rows, 4))
    return X, X @ np.array([[2.0, 1, 0], [0, 2, 1], [1, 0, 2], [0, 0, 0]])


def task_offsets(n_tasks, n_rows=900):
    """Most of the signal is in the task, which has a name."""
    rng = np.random.default_rng(0)
    X, task = rng.normal(size=(n_rows, 2)), np.arange(n_rows) % n_tasks
    offsets = rng.permutation(np.linspace(-3, 3, n_tasks))
    y = 0.5 * X[:, 0] + offsets[task] + 0.3 * rng.normal(size=n_rows)
    return X, y, np.char.add("site ", task.astype(str))


@pytest.mark.parametrize("name", [*GENERAL, GPBOOST, "KernelSVM"])
@pytest.mark.parametrize("n_tasks", [4, 30])
def test_tasks_are_used_and_a_new_one_is_served(name, n_tasks):
    X, y, task = task_offsets(n_tasks)
    model = make(f"{name}Regressor").fit(X[:600], y[:600], task=task[:600])
    assert r2_score(y[600:], model.predict(X[600:], task=task[600:])) > 0.75
    assert np.abs(model.predict(X[:9], task=["new"] * 9)).max() < 5
    with pytest.raises(ValueError, match="exactly when"):
        model.predict(X)


@pytest.mark.parametrize("name", [*GENERAL, GPBOOST, "MixedEffects"])
@pytest.mark.parametrize("cuts", [[0], [-1, 1]])
def test_named_classes_with_tasks_get_probabilities(name, cuts):
    X, y, task = task_offsets(12, 480)
    X[:, 0] = 0.5 * X[:, 0] + 0.5 * y  # so that linear models can find a middle class
    X[:, 1] = np.abs(y) + X[:, 1] / 3
    y = np.array(["low", "middle", "top"])[np.digitize(y, cuts)]
    model = make(f"{name}Classifier").fit(X[:360], y[:360], task=task[:360])
    probabilities = model.predict_proba(X[360:], task=task[360:])
    predicted = model.predict(X[360:], task=task[360:])
    assert_allclose(probabilities.sum(axis=1), 1)
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], predicted)
    assert np.mean(predicted == y[360:]) > 0.8


@pytest.mark.parametrize("name", GENERAL)
@pytest.mark.parametrize("layout", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("unknown", [False, True])
def test_constant_rare_and_unknown_labels(name, layout, unknown, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, Y = matrix()
    Y = np.c_[Y > 0, np.zeros(240), np.ones(240), np.arange(240) == 5]
    known = Y.copy()
    if unknown:
        known[:100, 0] = known[:, 3] = np.nan
    model = make(f"{name}Classifier").fit(layout(X[:180]), known[:180])
    assert (np.mean(model.predict(layout(X[180:])) == Y[180:], axis=0) > 0.8).all()
    assert_array_equal(model.predict_proba(layout(X))[:, 3:5], [[0, 1]] * 240)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("name", [*GENERAL, "KernelSVM"])
def test_a_target_on_a_large_scale_does_not_drown_the_others(name):
    X, Y = matrix()
    Y = Y * [1e6, 1, 1e-4] + [0, 50, 0]
    predicted = make(f"{name}Regressor").fit(X[:180], Y[:180]).predict(X[180:])
    assert (r2_score(Y[180:], predicted, multioutput="raw_values") > 0.7).all()


@pytest.mark.parametrize("name", [*BOOSTERS, GPBOOST])
def test_boosting_stops_on_noise_and_fits_clean_data(name):
    X = matrix(400)[0]
    task, noise = np.arange(400) % 4, np.random.default_rng(1).normal(size=400)
    model = make(f"{name}Regressor", max_rounds=300)
    assert r2_score(noise, model.fit(X, noise, task=task).predict(X, task=task)) < 0.3
    step = np.sign(X[:, 0])
    assert r2_score(step, model.fit(X, step, task=task).predict(X, task=task)) > 0.9


@pytest.mark.parametrize("name", BOOSTERS)
def test_the_second_fit_sees_every_row(name, monkeypatch):
    X, Y = matrix(100)
    model, calls = make(f"{name}Regressor"), []
    boost = model._boost

    def record(rows, Y, rounds, seed, watched=None):
        calls.append((set(rows.X[:, 0]), watched and set(watched[0].X[:, 0])))
        return boost(rows, Y, rounds, seed, watched)

    monkeypatch.setattr(model, "_boost", record)
    model.fit(X, Y)
    (trained, watched), (everything, _) = calls
    assert (len(trained), len(watched)) == (80, 20)
    assert trained | watched == everything == set(X[:, 0])


@pytest.mark.parametrize("job", ["labels", "numbers"])
def test_one_lightgbm_for_a_matrix_equals_one_for_each_column(job):
    pytest.importorskip("lightgbm")
    X, Y = matrix()
    Y, rows = (1.0 * (Y > 1) if job == "labels" else Y), Rows(X, None)
    model = baselines.LightGBMClassifier(breadth=9)
    model.job_ = job

    def fitted(Y):
        return model._predict_boosted(model._boost(rows, Y, 8, seed=0)[0], rows)

    apart = np.column_stack([fitted(Y[:, [column]]) for column in range(3)])
    assert_allclose(fitted(Y), apart, atol=1e-5)


def test_a_missing_library_names_the_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(ModuleNotFoundError, match=r"pip install .*\[rivals\]"):
        baselines.LightGBMRegressor().fit(*matrix())


def test_the_forest_is_scikit_learns():
    X, Y = matrix()
    y = Y.argmax(axis=1)
    theirs = ExtraTreesClassifier(30, min_samples_leaf=3, random_state=0).fit(X, y)
    ours = make("ExtraForestClassifier", min_samples_leaf=3).fit(X, y)
    assert_allclose(ours.predict_proba(X), theirs.predict_proba(X))


def test_a_rows_own_target_does_not_reach_the_forest_through_its_task():
    rng = np.random.default_rng(0)
    X, y, task = rng.normal(size=(300, 1)), rng.normal(size=300), np.arange(300) // 2
    model = make("ExtraForestRegressor", min_samples_leaf=10, breadth=2).fit(X, y, task=task)
    # Means that held the row's own target would explain half of this noise.
    assert r2_score(y, model.predict(X, task=task)) < 0.2


def test_chains_equal_scikit_learns():
    X, Y = matrix()
    Y = 1 * (Y > 0)
    ours = make("ChainsClassifier", C=0.3, n_chains=3).fit(X, Y)
    link = LogisticRegression(C=0.3, tol=1e-3)
    orders = [list(links) for links in ours.models_[0]]
    assert len({*map(tuple, orders)}) > 1
    theirs = [ClassifierChain(link, order=o, chain_method="predict_proba") for o in orders]
    expected = np.mean([chain.fit(X, Y).predict_proba(X) for chain in theirs], axis=0)
    assert_allclose(ours.predict_proba(X), expected, atol=1e-6)


def test_kernel_svms_equal_scikit_learns_in_the_task_kernel():
    X, y, task = task_offsets(4, 120)
    X[80:] = X[:40]  # repeated rows, with other targets
    y = (y - y.mean()) / y.std()
    K = rbf_kernel(X, gamma=0.7 / X.var(axis=0).sum()) * np.where(task[:, None] == task, 1, 0.8)
    settings = {"C": 3, "gamma": 0.7, "sharing": 0.8}

    # A huge constant in the kernel leaves the intercept unpenalised.
    ridge = KernelRidge(alpha=1 / 3, kernel="precomputed").fit(K + 1e6, y)
    ours = baselines.KernelSVMRegressor(**settings).fit(X, y, task=task)
    assert_allclose(ours.predict(X, task=task), ridge.predict(K + 1e6), atol=1e-5)

    ours.set_params(loss="epsilon_insensitive").fit(X, y, task=task)
    svr = SVR(C=3, kernel="precomputed").fit(K, y)
    assert_allclose(ours.predict(X, task=task), svr.predict(K), atol=1e-2)

    ours = baselines.KernelSVMClassifier(**settings).fit(X, y > 0, task=task)
    svc = SVC(C=3, kernel="precomputed").fit(K, y > 0)
    assert_allclose(ours.decision_function(X, task=task), svc.decision_function(K), atol=1e-2)


def test_the_logistic_mixed_model_recovers_planted_probabilities():
    rng = np.random.default_rng(0)
    X, task = rng.normal(size=(1600, 3)), np.arange(1600) % 20
    truth = expit(X @ [1, -0.5, 0] + 0.5 + rng.normal(size=20)[task])
    model = baselines.MixedEffectsClassifier().fit(X, rng.random(1600) < truth, task=task)
    assert np.abs(model.predict_proba(X, task=task)[:, 1] - truth).mean() < 0.05
    with pytest.raises(ValueError, match="task for each row"):
        model.fit(X, truth > 0.5)


@pytest.mark.parametrize("name", [*GENERAL, GPBOOST, "KernelSVM", "MixedEffects"])
def test_the_docstrings_examples_run(name):
    cls = getattr(baselines, name + ("Regressor" if name == "KernelSVM" else "Classifier"))
    failed, attempted = doctest.testmod(import_module(cls.__module__))
    assert attempted
    assert not failed

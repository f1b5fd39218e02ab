"""Rare labels, bad targets, tasks that differ, and the intervals that follow from them."""

import tracemalloc
import warnings

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.metrics import f1_score, r2_score, roc_auc_score
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from ilsvm import ILSVMClassifier, MTILSVMClassifier, MTILSVMRegressor


def rare_labels(shares, rows=800, width=30):
    """Training and test rows of separable labels with these shares of positives."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows + 20_000, width))
    scores = X @ rng.normal(size=(width, len(shares)))
    Y = (scores.argsort(axis=0).argsort(axis=0) > len(X) * (1 - np.array(shares))).astype(int)
    return X[:rows], Y[:rows], X[rows:], Y[rows:]


@pytest.mark.parametrize("shares", [[0.03] * 20, [0.03] * 4 + [0.5] * 4], ids=["all", "some"])
def test_rare_labels_are_found_as_a_linear_svm_finds_them(shares):
    X, Y, X_new, Y_new = rare_labels(shares)
    rare = np.array(shares) < 0.1
    ours, peer = (
        f1_score(Y_new[:, rare], model.fit(X, Y).predict(X_new)[:, rare], average="micro")
        for model in (MTILSVMClassifier(random_state=0), OneVsRestClassifier(LinearSVC()))
    )
    assert ours > peer - 0.05 > 0.5


@pytest.mark.parametrize("kind", ["classes", "sites"])
def test_a_rare_class_is_found_as_a_linear_svm_finds_it(kind):
    X, Y, X_new, Y_new = rare_labels([0.01], rows=2000, width=10)
    if kind == "sites":
        model = MTILSVMClassifier(random_state=0).fit(X, Y[:, 0], task=np.arange(len(X)) % 5)
        found = model.predict(X_new, task=np.arange(len(X_new)) % 5)
    else:
        model = ILSVMClassifier(n_estimators=1, random_state=0)
        found = model.fit(X, Y[:, 0]).predict(X_new)
    peer = f1_score(Y_new, LinearSVC().fit(X, Y[:, 0]).predict(X_new))
    assert f1_score(Y_new, found) > peer - 0.05 > 0.6


def test_a_rare_label_that_is_noise_gets_no_more_cost():
    X, Y, _, _ = rare_labels([0.03] * 6)
    model = MTILSVMClassifier(joint=False, random_state=0).fit(X, np.c_[Y[::-1], X[:, 0] > 0])
    assert (model.cost_factors_ == 1).all()


class Sites:
    """Tasks whose slopes lie near one mean. Each call draws new rows: X, signal, noise and task."""

    def __init__(self, tasks=20, width=10, slopes=0.3, levels=0.0):
        self.rng = np.random.default_rng(0)
        self.coef = self.rng.normal(size=width) + slopes * self.rng.normal(size=(tasks, width))
        self.level = levels * self.rng.normal(size=tasks)

    def __call__(self, rows):
        task = np.arange(len(self.coef)).repeat(rows)
        X = self.rng.normal(size=(len(task), self.coef.shape[1]))
        signal = np.sum(X * self.coef[task], axis=1) + self.level[task]
        return X, signal, 0.7 * self.rng.normal(size=len(task)), task


def by_task(y, predicted, task):
    return np.array([r2_score(y[task == t], predicted[task == t]) for t in np.unique(task)])


def regressor(**settings):
    return MTILSVMRegressor(random_state=0, **settings)


@pytest.mark.parametrize("rows", [50, 6])
def test_one_bad_target_is_named_and_harms_no_task(rows):
    draw = Sites()
    (X, signal, noise, task), (X_new, signal_new, noise_new, task_new) = draw(rows), draw(100)
    order = np.random.default_rng(0).permutation(len(X))
    X, y, task = X[order], (signal + noise)[order], task[order]

    def scores(model):
        return by_task(signal_new + noise_new, model.predict(X_new, task=task_new), task_new)

    clean = scores(regressor().fit(X, y, task=task))
    y[17] = 9999
    with pytest.warns(UserWarning, match="9999 in row 17"):
        model = regressor().fit(X, y, task=task)
    assert model.outliers_.tolist() == [[17, task[17]]]
    assert np.mean(clean - scores(model)) < 0.01
    if rows == 50:  # the task's own units contain the harm, even if the target is kept
        kept = scores(regressor(drop_outliers=False).fit(X, y, task=task))
        assert np.delete(clean - kept, task[17]).max() < 0.03 and kept[task[17]] < 0


def test_bad_targets_in_a_matrix_are_named():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(100, 4))
    Y = X[:, :3] + 0.1 * rng.normal(size=(100, 3))
    spoilt = Y.copy()
    spoilt[[5, 40], 2] = -999
    with pytest.warns(UserWarning, match="-999 in row 5 of column 2, -999 in row 40"):
        assert regressor().fit(X, spoilt).score(X, Y) > 0.97


@pytest.mark.parametrize("kind", ["long tails", "mostly zero", "a far input", "a high site"])
def test_real_extremes_are_kept(kind):
    rng = np.random.default_rng(0)
    X, task = rng.normal(size=(1200, 3)), np.arange(1200) % 100
    y = X[:, 0] + rng.normal(size=1200)
    if kind == "long tails":
        y = np.exp(0.8 * y)
    elif kind == "mostly zero":
        y = np.where(y > 2, 1000 * y, 0.0)
    elif kind == "a far input":
        X[0], y[0] = 500, 500
    else:
        task[:3], y[:3] = 100, y[:3] + 1e4
    assert regressor(joint=False).fit(X, y, task=task).outliers_.size == 0


@pytest.mark.parametrize("what", ["targets", "noise"])
def test_tasks_on_very_different_scales_do_as_well_as_alone(what):
    draw, scale = Sites(), np.geomspace(1, 1000, 20)
    (X, y, task), (X_new, y_new, task_new) = (
        (X, signal * scale[task] ** (what == "targets") + noise * scale[task], task)
        for X, signal, noise, task in (draw(50), draw(200))
    )
    alone = [
        RidgeCV().fit(X[task == t], y[task == t]).score(X_new[task_new == t], y_new[task_new == t])
        for t in range(20)
    ]
    model = regressor().fit(X, y, task=task)
    gains = by_task(y_new, model.predict(X_new, task=task_new), task_new) - alone
    assert gains.mean() > -0.01 and gains.min() > (-0.03 if what == "targets" else -0.1)


def random_intercepts(X, y, task, X_new, task_new, ratio):
    """The best linear predictor, given the true ratio of the intercepts' variance to the noise."""

    def design(X, task):
        return np.c_[1e3 * X, np.sqrt(ratio) * np.eye(task.max() + 1)[task]]

    return Ridge().fit(design(X, task), y).predict(design(X_new, task_new))


@pytest.mark.parametrize("levels", [2.0, 1e4])
def test_tasks_that_differ_only_in_level_do_as_well_as_a_mixed_model(levels):
    draw = Sites(tasks=60, slopes=0.0, levels=levels)
    (X, signal, noise, task), (X_new, truth, noise_new, task_new) = draw(6), draw(30)
    peer = random_intercepts(X, signal + noise, task, X_new, task_new, (levels / 0.7) ** 2)
    ours = regressor().fit(X, signal + noise, task=task).predict(X_new, task=task_new)
    y_new = truth + noise_new
    assert np.mean((y_new - ours) ** 2) < 1.05 * np.mean((y_new - peer) ** 2)


def test_binary_tasks_that_differ_only_in_level_do_as_well_as_a_mixed_model():
    draw = Sites(tasks=80, slopes=0.0, levels=4.0)
    (X, signal, noise, task), (X_new, truth, noise_new, task_new) = draw(8), draw(30)
    y, y_new = signal + 3 * noise > 0, truth + 3 * noise_new > 0
    peer = random_intercepts(X, y, task, X_new, task_new, ratio=1.0)
    model = MTILSVMClassifier(random_state=0).fit(X, y, task=task)
    ours = model.decision_function(X_new, task=task_new)
    assert roc_auc_score(y_new, ours) > roc_auc_score(y_new, peer) - 0.01


@pytest.mark.parametrize("coverage", [0.5, 0.9])
def test_intervals_cover_and_are_wider_for_small_and_new_tasks(coverage):
    draw = Sites(tasks=90, width=5, levels=1.0)
    X, signal, noise, task = draw(np.repeat([40, 2, 0], 30))
    model = regressor(handle_unknown_task="shared").fit(X, signal + noise, task=task)
    X, signal, noise, task = draw(100)
    low, high = model.predict_interval(X, task=task, coverage=coverage)
    np.testing.assert_allclose((low + high) / 2, model.predict(X, task=task), atol=1e-9)
    inside = (low < signal + noise) & (signal + noise < high)
    np.testing.assert_allclose(inside.reshape(3, -1).mean(axis=1), coverage, atol=0.07)
    large, small, new = (high - low).reshape(3, -1).mean(axis=1)
    assert 1.2 * large < small < new / 1.1


def test_intervals_follow_each_tasks_own_noise():
    draw = Sites(tasks=60, width=3)
    sizes = np.repeat([0.6, 1.0, 1.7], 20)  # too alike for the tasks to get their own units
    X, signal, noise, task = draw(25)
    model = regressor().fit(X, signal + sizes[task] * noise, task=task)
    X, signal, noise, task = draw(100)
    low, high = model.predict_interval(X, task=task)
    y = signal + sizes[task] * noise
    np.testing.assert_allclose(((low < y) & (y < high)).reshape(3, -1).mean(axis=1), 0.9, atol=0.04)


@pytest.mark.parametrize("settings", [{}, {"C": 1e-4}], ids=["default", "a poor fit"])
def test_intervals_for_a_matrix_cover_each_target(settings):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(3150, 40))
    Y = (X @ rng.normal(size=(40, 3)) / 4 + [0.5, 1, 2] * rng.normal(size=(3150, 3))) * [1, 9, 99]
    model = regressor(**settings).fit(X[:150], Y[:150])
    low, high = model.predict_interval(X[150:])
    np.testing.assert_allclose(((low < Y[150:]) & (Y[150:] < high)).mean(axis=0), 0.9, atol=0.06)
    with pytest.raises(ValueError, match="coverage must be"):
        model.predict_interval(X, coverage=90)


@pytest.mark.slow
def test_two_thousand_tasks_of_three_rows():
    draw = Sites(tasks=2000, width=100)
    (X, signal, noise, task), (X_new, truth, _, task_new) = draw(3), draw(1)
    tracemalloc.start()
    try:
        model = regressor().fit(X, signal + noise, task=task)
        # A features × features matrix for each task would take 160 MB, and most of the time.
        assert tracemalloc.get_traced_memory()[1] < 150e6
    finally:
        tracemalloc.stop()
    pooled = Ridge().fit(X, signal + noise).score(X_new, truth)
    assert model.converged_ and model.score(X_new, truth, task=task_new) > pooled - 0.01


@pytest.mark.parametrize("tasks", [None, 3])
def test_many_indicators_stay_sparse(tasks):
    rng = np.random.default_rng(0)
    codes = rng.integers(0, 1500, (12_000, 3)) + 1500 * np.arange(3)
    X = sparse.csr_array((np.ones(codes.size), codes.ravel(), 3 * np.arange(len(codes) + 1)))
    y = X @ rng.normal(size=4500) + 0.3 * rng.normal(size=len(codes))
    task = {} if tasks is None else {"task": np.arange(len(y)) % tasks}
    tracemalloc.start()
    try:
        with warnings.catch_warnings(action="ignore"):
            model = regressor(max_iter=3).fit(X, y, **task)
        assert tracemalloc.get_traced_memory()[1] < 0.5 * 8 * np.prod(X.shape)
    finally:
        tracemalloc.stop()
    assert model.score(X, y, **task) > 0.7


@pytest.mark.parametrize("n_targets", [1, 8])
def test_as_many_correlated_inputs_as_rows_do_as_well_as_ridge(n_targets):
    rng = np.random.default_rng(0)
    X = 0.7 * rng.normal(size=(1620, 120))
    X += rng.normal(size=(1620, 5)) @ rng.normal(size=(5, 120)) / 2
    signal = X @ rng.normal(size=(120, n_targets))
    Y = signal / signal.std(axis=0) + 0.5 * rng.normal(size=signal.shape)
    (X, X_new), (Y, Y_new) = np.split(X, [120]), np.split(Y, [120])
    model, peer = regressor().fit(X, Y), RidgeCV(np.geomspace(0.1, 1e4, 20)).fit(X, Y)
    assert model.score(X_new, Y_new) > peer.score(X_new, Y_new) - 0.06
    low, high = model.predict_interval(X_new)
    assert np.mean((low < Y_new) & (Y_new < high)) == pytest.approx(0.9, abs=0.05)

"""What the kernel estimators promise their users, on generated data."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import expit
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score, r2_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor, TruncationWarning, load_model
from ilsvm.estimators.kernel._ablations import RegressorWithout


def Classifier(**settings):
    return KernelILSVMClassifier(random_state=0, **settings)


def Regressor(**settings):
    return KernelILSVMRegressor(random_state=0, **settings)


def curve(rows=300, width=4, seed=0, noise=0.2):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, width))
    return X, np.sin(1.5 * X[:, 0]) + 0.5 * X[:, 1] + noise * rng.normal(size=rows)


def sites(rows, count, seed):
    X, y = curve(rows, 3, seed, noise=0.4)
    task = np.random.default_rng(seed).integers(count, size=rows)
    return X, y + np.random.default_rng(9).normal(size=1000)[task], task


NEW_X, NEW_Y = curve(1000, seed=1)


@pytest.fixture(scope="module")
def clean_score():
    return Regressor().fit(*curve()).score(NEW_X, NEW_Y)


@pytest.mark.slow
# They ask that a weight of 2 be the row twice, as it is for counts.
@parametrize_with_checks([Classifier(weight_type="counts"), Regressor(weight_type="counts")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_z_finds_the_inputs_that_matter_and_its_objective_falls(clean_score):
    X, y = curve(width=30)
    model = Regressor().fit(X, y)
    assert set(np.argsort(-model.feature_relevance_)[:2]) == {0, 1}
    assert model.objective_history_[-20:].mean() < model.objective_history_[0] - 0.3
    new = curve(1000, 30, seed=1)
    assert model.score(*new) > clean_score - 0.03 > 0.88
    assert model.score(*new) > Regressor(joint=False).fit(X, y).score(*new) + 0.04


def two_groups(rows=500):
    X = np.random.default_rng(0).uniform(-2, 2, (rows, 6))
    noise = np.random.default_rng(1).normal(0, 0.2, rows)
    return X, np.sin(X[:, 0] * X[:, 1]) + np.cos(X[:, 2] + X[:, 3] ** 2) + noise


def test_two_additive_groups_come_out_as_two_columns():
    model = Regressor().fit(*two_groups())
    groups = {tuple(np.flatnonzero(psi > 0.1 * psi.max())) for psi in model.components_[:2]}
    assert groups == {(0, 1), (2, 3)}
    assert model.ensemble_.prior.sizes.min() < 0.02 * model.ensemble_.prior.sizes.sum()


def test_a_truncation_that_binds_is_reported():
    with pytest.warns(TruncationWarning):
        assert len(Regressor(truncation=2).fit(*two_groups()).components_) == 2


@pytest.mark.parametrize(
    "dirty",
    [
        lambda X: np.exp(2 * X),
        lambda X: np.sinh(2 * X) * [1e-9, 1e9, 1, 1] + [0, 1e10, 0, 0],
        lambda X: np.where(X[7, 0] == X, 9999.0, X),
    ],
    ids=["skewed", "heavy tails and odd units", "mistyped input"],
)
def test_dirty_columns_cost_little(dirty, clean_score):
    X, y = curve()
    F = dirty(np.vstack([X, NEW_X]))
    assert Regressor().fit(F[:300], y).score(F[300:], NEW_Y) > clean_score - 0.04


def test_a_mistyped_target_is_named_and_left_out(clean_score):
    X, y = curve()
    y[17] = 9999
    with pytest.warns(UserWarning, match="9999 in row 17"):
        assert Regressor().fit(X, y).score(NEW_X, NEW_Y) > clean_score - 0.01
    assert Regressor(drop_outliers=False).fit(X, y).score(NEW_X, NEW_Y) < 0


def test_a_huge_target_with_huge_inputs_is_kept():
    X, _ = curve(100)
    X[0] = 200
    with warnings.catch_warnings(action="error"):
        model = Regressor().fit(X, X.sum(axis=1))
    assert_allclose(model.predict(X[:1]), 800, rtol=0.02)


def test_copied_rows_neither_overfit_nor_narrow_the_intervals(clean_score):
    X, y = curve()
    repeats = np.random.default_rng(0).integers(1, 4, len(y))
    model = Regressor().fit(X.repeat(repeats, axis=0), y.repeat(repeats))
    low, high = model.predict_interval(NEW_X)
    assert model.score(NEW_X, NEW_Y) > clean_score - 0.02
    assert 0.85 < np.mean((low < NEW_Y) & (high > NEW_Y)) < 0.95


def test_the_cells_of_a_small_design_get_their_own_rates():
    cells, rates = np.array([[0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0.1, 0.8, 0.9, 0.3])
    y = np.arange(100) < 100 * rates[:, None]
    model = Classifier().fit(cells.repeat(100, axis=0), y.ravel())
    assert_allclose(model.predict_proba(cells)[:, 1], rates, atol=0.05)


def test_tasks_on_very_different_scales_are_each_served():
    scales = np.geomspace(1, 1000, 6)
    X, y = curve()
    task, new_task = np.arange(300) % 6, np.arange(1000) % 6
    model = Regressor().fit(X, (y + 3) * scales[task], task=task)
    predicted = model.predict(NEW_X, task=new_task) / scales[new_task] - 3
    assert min(r2_score(NEW_Y[new_task == t], predicted[new_task == t]) for t in range(6)) > 0.85


def test_intervals_cover_and_widen_for_small_and_new_tasks():
    X, y, task = sites(400, 20, seed=0)
    task[0] = 20
    y[0] = 0.0
    model = Regressor().fit(X, y, task=task)
    large, small, new = np.diff(model.predict_interval(np.zeros((3, 3)), task=[0, 20, 99]), axis=0)[
        0
    ]
    assert large * 1.1 < small < new / 1.1
    for count, shift, bounds in [(20, 0, (0.86, 0.94)), (500, 100, (0.8, 0.98))]:
        X, y, task = sites(2000, count, seed=1)
        low, high = model.predict_interval(X, task=task + shift)
        assert bounds[0] < np.mean((low < y) & (y < high)) < bounds[1]
    with pytest.raises(ValueError, match="coverage must be"):
        model.predict_interval(X, task=task, coverage=90)


def test_a_noisy_target_does_not_blur_a_clean_one():
    X, y = curve(600, noise=0.01)
    Y = np.c_[y, y + 3 * np.random.default_rng(3).normal(size=600)]
    Y[::7, 0] = np.nan
    new_X, truth = curve(1000, seed=1, noise=0.0)
    predicted = Regressor().fit(X, Y).predict(new_X)
    assert r2_score(truth, predicted[:, 0]) > 0.96 and r2_score(truth, predicted[:, 1]) > 0.5


def test_probabilities_match_the_true_ones():
    X, odds = curve(800, noise=0.0)
    y = np.random.default_rng(2).random(800) < expit(3 * odds)
    new_X, new_odds = curve(500, seed=1, noise=0.0)
    found = Classifier().fit(X, y).predict_proba(new_X)
    assert np.abs(found[:, 1] - expit(3 * new_odds)).mean() < 0.06
    assert_allclose(found.sum(axis=1), 1)


def test_thresholds_serve_rare_labels_and_odd_labels_do_no_harm():
    X, y = curve(600, noise=0.6)
    new_X, new_y = curve(3000, seed=1, noise=0.6)
    Y = np.c_[y > 0, y > 1.9, np.arange(600) < 2, np.zeros(600)].astype(float)
    Y[::5, 0] = np.nan
    models = [Classifier(decision=aim).fit(X, Y) for aim in ("f1", "auto")]
    for_f1, plain = (f1_score(new_y > 1.9, model.predict(new_X)[:, 1]) for model in models)
    assert for_f1 > plain + 0.1
    assert models[0].predict_proba(new_X)[:, 2:].mean() < 0.01
    assert not models[0].predict(new_X)[:, 3].any()


def test_several_classes_in_each_task_by_keyword_or_column():
    X, y, task = sites(500, 5, seed=0)
    words, site = np.array(["low", "mid", "high"])[np.digitize(y, [-0.8, 0.8])], task.astype(str)
    model = Classifier().fit(X[:300], words[:300], task=site[:300])
    pooled = Classifier().fit(X[:300], words[:300])
    assert (
        model.score(X[300:], words[300:], task=site[300:])
        > pooled.score(X[300:], words[300:]) + 0.1
    )
    frame = pd.DataFrame(X, columns=list("abc")).assign(site=site)
    by_column = Classifier(task_column="site").fit(frame[:300], words[:300])
    assert_allclose(by_column.predict_proba(frame), model.predict_proba(X, task=site))
    with pytest.raises(ValueError, match="Unknown task 'new'"):
        model.set_params(handle_unknown_task="error").predict(X[:1], task=["new"])
    with pytest.raises(ValueError, match="needs task="):
        model.predict(X)


@pytest.mark.slow
def test_sparse_input_with_more_columns_than_rows():
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=400)
    X = rng.poisson(np.where(np.arange(600) // 40 == y[:, None], 0.15, 0.02)).astype(float)
    model = Classifier().fit(sparse.csr_array(X[:200]), y[:200])
    assert model.score(sparse.csr_array(X[200:]), y[200:]) > 0.78
    assert_allclose(Classifier().fit(X[:200], y[:200]).predict_proba(X), model.predict_proba(X))


@pytest.mark.slow
def test_a_weak_signal_over_many_words_is_found_and_keeps_its_scale():
    rng = np.random.default_rng(0)
    y = rng.integers(4, size=2400)
    rates = np.exp(0.45 * rng.normal(size=(4, 1200))) / (np.arange(1200) + 8)
    lengths = rng.lognormal(3.6, 0.6, len(y)).astype(int) + 3
    X = sparse.csr_array(rng.multinomial(lengths, (rates / rates.sum(axis=1)[:, None])[y]) * 1.0)
    seen, new = slice(600), slice(600, None)
    peer = make_pipeline(TfidfTransformer(sublinear_tf=True), LinearSVC(C=0.1))
    score = Classifier().fit(X[seen], y[seen]).score(X[new], y[new])
    # The true rule is linear, and over six draws the peer leads by 0.021 to 0.031.
    assert score > peer.fit(X[seen], y[seen]).score(X[new], y[new]) - 0.04
    target = 1.0 * (y < 2)
    predicted = Regressor().fit(X[seen], target[seen]).predict(X[new])
    assert 0.8 < np.polyfit(predicted, target[new], 1)[0] < 1.25


def test_approximate_solves_serve_many_rows_and_tasks():
    X, y, task = sites(900, 30, seed=0)
    model = Regressor(max_exact_rows=100, n_landmarks=100).fit(X[:600], y[:600], task=task[:600])
    assert model.solver_ == "approximate"
    assert model.score(X[600:], y[600:], task=task[600:]) > 0.85
    low, high = model.predict_interval(X[600:], task=task[600:])
    assert 0.83 < np.mean((low < y[600:]) & (y[600:] < high)) < 0.97


@pytest.mark.slow
def test_the_svm_losses_are_about_level_with_least_squares(clean_score):
    X, y = curve()
    svr = Regressor(loss="epsilon_insensitive").fit(X, y)
    assert svr.solver_ == "svm" and svr.score(NEW_X, NEW_Y) > clean_score - 0.02
    svm, plain = (Classifier(loss=loss).fit(X, y > 0.3) for loss in ("hinge", "squared"))
    assert svm.score(NEW_X, NEW_Y > 0.3) > plain.score(NEW_X, NEW_Y > 0.3) - 0.03
    coef = np.abs(svm.ensemble_.ensemble.members[0].solution.coef)
    assert np.mean(coef < 0.02 * coef.max()) > 0.4  # most rows are not support vectors


@pytest.mark.parametrize("model", [Classifier(), Regressor()], ids=["labels", "targets"])
def test_saving_threads_and_the_order_of_rows_change_nothing(model, tmp_path):
    X, y, task = sites(120, 3, seed=0)
    Y = np.c_[y > 0, y > 1] * 1.0
    model = clone(model).fit(X, Y, task=task)
    model.save(tmp_path / "model.nc", keep_rows=True)
    turned = clone(model).set_params(n_jobs=2).fit(X[::-1], Y[::-1], task=task[::-1])
    method = "predict_proba" if hasattr(model, "classes_") else "predict_interval"
    for other in (load_model(tmp_path / "model.nc"), turned):
        assert_allclose(
            *(getattr(m, method)(X + 0.1, task=task) for m in (other, model)), atol=1e-9
        )


def test_it_is_the_last_step_of_a_pipeline():
    X, y = curve(100)
    pipeline = make_pipeline(StandardScaler(), Classifier()).fit(X, np.c_[y > 0, y > 1] * 2 - 1)
    assert_array_equal(np.unique(pipeline.predict(NEW_X)), [-1, 1])


@pytest.mark.parametrize(
    ("settings", "y", "message"),
    [
        ({"loss": "log"}, np.arange(20) % 2, "loss must be 'squared' or 'hinge'"),
        ({"decision": "auc"}, np.arange(20) % 2, "decision must be"),
        ({"n_landmarks": 0}, np.arange(20) % 2, "n_landmarks must be"),
        ({}, np.arange(40).reshape(20, 2) % 3, "A label matrix holds two values"),
        ({}, np.ones(20), "At least two classes"),
    ],
)
def test_bad_input_is_named(settings, y, message):
    with pytest.raises(ValueError, match=message):
        Classifier(**settings).fit(curve(20)[0], y)


def test_the_ablation_takes_out_what_it_names():
    X, y, task = sites(150, 5, seed=0)
    assert RegressorWithout("shaped").fit(X, y).kernel_weights_["shaped"] == 0
    assert not RegressorWithout("l1").fit(X, y).ensemble_.prior.is_l1.any()
    variances = RegressorWithout("task_slopes").fit(X, y, task=task).task_variances_
    assert variances["slopes"] == 0 < variances["intercepts"]

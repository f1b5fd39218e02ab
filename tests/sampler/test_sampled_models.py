"""The estimators with inference="gibbs"."""

from itertools import product

import numpy as np
import pandas as pd
import pytest
from arviz_stats.base import array_stats
from scipy import integrate, sparse
from sklearn.exceptions import ConvergenceWarning

from ilsvm import ILSVMClassifier, MTILSVMClassifier, MTILSVMRegressor, load_model, plots
from ilsvm.core.sticks import count_distribution
from ilsvm.explain import explain_model
from ilsvm.sampler.chains import diagnose
from ilsvm.sampler.losses import error_quantiles

pytestmark = pytest.mark.filterwarnings("ignore:The chains disagree")

SHORT = {"inference": "gibbs", "n_chains": 2, "n_draws": 30, "random_state": 0}
rng = np.random.default_rng(0)
X = rng.normal(size=(600, 5)) * [1, 100, 0.01, 1, 0] + [0, 500, 0, 3, 0]
A, B = X[:, 0], (X[:, 1] - 500) / 100
SITE = np.arange(600) % 20
LABELS = np.c_[A + B + 0.3 * rng.normal(size=600) > 0, A > 0.5].astype(float)
NUMBER = 1000 + 50 * (A + np.sin(SITE) * B + SITE / 5 + 0.5 * rng.normal(size=600))
CLASSES = np.array(["low", "mid", "top"])[np.digitize(A + B, [-0.7, 0.7])]
CASES = {
    "labels": (MTILSVMClassifier, {}, LABELS, None),
    "hinge": (MTILSVMClassifier, {"loss": "hinge", "margin_weight": "estimate"}, LABELS, None),
    "decoupled": (MTILSVMClassifier, {"joint": False, "include_inputs": True}, LABELS, None),
    "own labels": (MTILSVMClassifier, {}, LABELS[:, 0], SITE),
    "own rows": (MTILSVMRegressor, {}, NUMBER, SITE),
    "tube": (MTILSVMRegressor, {"epsilon": 10.0}, NUMBER, SITE),
    "targets": (
        MTILSVMRegressor,
        {},
        np.c_[A, 1e6 * B] + [1, 1e4] * rng.normal(0, 0.2, (600, 2)),
        None,
    ),
    "binary": (ILSVMClassifier, {}, CLASSES, None),
    "real": (ILSVMClassifier, {"latent_values": "real", "include_inputs": False}, CLASSES, None),
}


def rows(task, part):
    return {} if task is None else {"task": task[part]}


def fitted(name, inputs=X, **settings):
    cls, own, y, task = CASES[name]
    return cls(**SHORT | own | settings).fit(inputs[:400], y[:400], **rows(task, slice(400)))


def answers(model, name, inputs=X):
    method = getattr(model, "decision_function", model.predict)
    return method(inputs[400:], **rows(CASES[name][3], slice(400, None)))


@pytest.mark.parametrize("name", CASES)
def test_it_learns_and_a_file_keeps_it(name, tmp_path):
    model, (_, _, y, task) = fitted(name), CASES[name]
    assert model.score(X[400:], y[400:], **rows(task, slice(400, None))) > 0.82
    model.save(tmp_path / "model.nc")
    loaded = load_model(tmp_path / "model.nc")
    assert np.array_equal(answers(loaded, name), answers(model, name))
    assert loaded.posterior_.identical(model.posterior_)
    assert loaded.transform(X[:3]).shape == (3, len(model.components_))


@pytest.mark.parametrize("name", ["labels", "binary"])
def test_threads_change_nothing(name):
    assert np.array_equal(answers(fitted(name), name), answers(fitted(name, n_jobs=2), name))


def test_predictions_are_the_mean_of_the_named_draws():
    frame = pd.DataFrame(X, columns=list("abcde")).assign(site=SITE + 7)[["site", *"abcde"]]
    model = MTILSVMRegressor(task_column="site", **SHORT).fit(frame, NUMBER)
    draws = model.posterior_
    assert dict(draws.coef.sizes) == {"chain": 2, "draw": 30, "task": 20, "input": 4}
    mean, own = draws.sel(task=7).mean(["chain", "draw"]), frame[frame.site == 7]
    expected = own[mean.input.values].to_numpy() @ mean.coef.values + mean.intercept.values
    assert model.predict(own) == pytest.approx(expected)
    assert float(mean.noise) == pytest.approx(25, rel=0.15)
    assert model.r_hat_["alpha"] == pytest.approx(array_stats.rhat(draws.alpha.values))
    assert model.feature_count_distribution_[model.n_active_features_] > 0
    assert not hasattr(model.set_params(inference="adaptive").fit(frame, NUMBER), "posterior_")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["own rows", "tube", "targets"])
def test_intervals_cover(name):
    model, (_, _, y, task) = fitted(name, n_draws=100, handle_unknown_task="shared"), CASES[name]
    low, high = model.predict_interval(X[400:], coverage=0.8, **rows(task, slice(400, None)))
    assert np.mean((low < y[400:]) & (y[400:] < high), axis=0) == pytest.approx(0.8, abs=0.09)
    if task is not None:
        low, high = model.predict_interval(X[400:], np.full(200, -1), coverage=0.8)
        assert np.mean((low < y[400:]) & (y[400:] < high)) == pytest.approx(0.8, abs=0.1)


def test_the_tubes_quantiles_invert_its_density():
    def density(error):
        return np.exp(-max(abs(error) - 0.5, 0) / 2) / 5

    shares = np.array([0.01, 0.3, 0.45, 0.55, 0.9])
    found = [0.5 + integrate.quad(density, 0, end)[0] for end in error_quantiles(shares, 2.0, 0.5)]
    assert found == pytest.approx(shares, abs=1e-5)


@pytest.mark.parametrize("name", ["labels", "real"])
def test_unknown_and_weightless_targets_teach_nothing(name):
    cls, settings, y, _ = CASES[name]
    given, weights = y.astype(object), np.where(np.arange(600) < 300, 0.0, 1.0)
    given[:300] = y[300:]  # wrong
    given[300:400:2] = None
    inputs = sparse.csr_array(X)
    model = cls(**SHORT | settings).fit(inputs, given, sample_weight=weights, X_unlabeled=X[:20])
    assert model.score(inputs[:300], y[:300]) > 0.82


@pytest.mark.filterwarnings("ignore:The model predicts the same")
@pytest.mark.parametrize("joint", [True, False])
def test_only_joint_features_see_the_labels(joint):
    twins, labels = np.c_[A, A + 0.1 * X[:, 3]], X[:, 3] > 3  # their small difference tells
    model = MTILSVMClassifier(joint=joint, noise_variance=0.5, prior_variance=0.5, **SHORT)
    model.set_params(likelihood_weight=0.3, margin_weight=0.01).fit(twins, labels)
    assert (model.score(twins, labels) > 0.75) == joint


def test_a_rows_answer_does_not_depend_on_its_company():
    model = fitted("real")
    assert model.decision_function(X[5:7]) == pytest.approx(model.decision_function(X[:50])[5:7])


def test_a_feature_of_one_odd_row_is_not_kept():
    inputs = np.random.default_rng(0).normal(size=(100, 30))
    inputs[0] += 8 * np.resize([1, -1], 30)
    model = ILSVMClassifier(scaling="none", **SHORT).fit(inputs, np.arange(100) % 2)
    assert model.posterior_.n_features.min() >= 1
    for draw in (draw for chain in model.estimators_ for draw in chain.code_draws_):
        assert (draw.components @ np.resize([1, -1], 30) / 30 < 4).all()
    assert all(100 not in values.shape for values in model.draws_.values())


def test_chains_that_disagree_say_what_to_do():
    wide = np.random.default_rng(0).normal(size=(100, 60))
    with pytest.warns(ConvergenceWarning, match="R-hat is .* raise n_draws"):
        model = MTILSVMClassifier(**SHORT | {"n_draws": 10}).fit(wide, wide[:, :2] > 0)
    assert not model.converged_
    assert diagnose(np.full((2, 20), 6))[0] == 1
    assert diagnose(np.repeat([[6], [7]], 20, axis=1))[0] > 2
    assert diagnose(np.arange(21.0)[None])[0] > 2


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (ILSVMClassifier(latent_values="real"), "needs inference='gibbs'"),
        (ILSVMClassifier(margin_weight="estimate", **SHORT), "needs MT-iLSVM"),
        (MTILSVMClassifier(margin_weight="estimate"), "needs MT-iLSVM with inference='gibbs'"),
        (MTILSVMClassifier(n_draws=3), "n_draws must be a whole number from 10 up"),
        (MTILSVMClassifier(inference="gibbs", n_draws=10**9), "would need about"),
        (
            MTILSVMRegressor(epsilon=1, loss="squared_epsilon_insensitive", **SHORT),
            "epsilon needs loss='epsilon_insensitive'",
        ),
    ],
)
def test_settings_that_cannot_work_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, LABELS[:, 0])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["own rows", "real"])
def test_it_is_explained_and_drawn(name):
    model, (_, _, y, task) = fitted(name), CASES[name]
    found = explain_model(model, X[400:], y[400:], refits=2, **rows(task, slice(400, None)))
    assert found.importance.index[0] in ("x0", "x1", "task") and "one draw" in found.to_html()
    lines = plots.plot_trace(model).axes[0].lines
    assert np.array_equal([line.get_ydata() for line in lines], model.posterior_.n_features)
    bars = plots.plot_feature_count(model).axes[0].patches
    assert sum(bar.get_height() for bar in bars) == pytest.approx(1)


@pytest.mark.slow
def test_six_planted_features_are_found():
    rng = np.random.default_rng(7)
    Z = rng.random((300, 6)) < 0.4
    inputs = Z @ rng.normal(size=(6, 36)) + rng.normal(0, 0.5, (300, 36))
    model = ILSVMClassifier(inference="gibbs", n_draws=100, random_state=0)
    assert 6 <= model.fit(inputs, Z[:, :2].sum(axis=1)).n_active_features_ <= 8


def test_a_mean_field_fit_shows_its_sticks_and_its_number_of_features():
    psi = np.array([[0.9, 0.2, 0.01], [0.5, 0.1, 0.3]])
    expected = np.zeros(4)
    for entries in product([0, 1], repeat=6):
        Z = np.reshape(entries, psi.shape)
        expected[Z.any(axis=0).sum()] += np.where(Z, psi, 1 - psi).prod()
    assert count_distribution(psi) == pytest.approx(expected)
    model = MTILSVMClassifier(random_state=0).fit(X, LABELS)
    assert model.feature_count_distribution_ == pytest.approx(
        count_distribution(model.components_.T)
    )
    assert model.sticks_.shape[1] == 2 and model.sticks_[0, 0] > model.alpha

"""What holds for all three estimators."""

import tracemalloc
import warnings

import numpy as np
import pytest
import sklearn
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from ilsvm import (
    ILSVMClassifier,
    MTILSVMClassifier,
    MTILSVMRegressor,
    TruncationWarning,
    load_model,
)

pytestmark = pytest.mark.filterwarnings("ignore::ilsvm.TruncationWarning")
MODELS = [ILSVMClassifier, MTILSVMClassifier, MTILSVMRegressor]


@pytest.fixture(params=MODELS)
def case(request):
    """A model, and inputs with four factors, of which the targets are functions."""
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(160, 4))
    X = factors.repeat(3, axis=1) + 0.4 * rng.normal(size=(160, 12))
    scores = factors[:, :3] + 0.3 * factors[:, 3:]
    y = {ILSVMClassifier: scores.argmax(axis=1), MTILSVMClassifier: (scores > 0).astype(int)}
    return request.param(random_state=0, n_estimators=1), X, y.get(request.param, scores)


def outputs(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def exemptions(estimator):
    if isinstance(estimator, ILSVMClassifier):
        reason = (
            "These ask that weights equal repeated rows to seven digits. The search is not convex "
            "and stops at a tolerance; test_weights_act_as_repeated_rows checks it more loosely."
        )
    elif isinstance(estimator, MTILSVMClassifier) and sklearn.__version__.startswith("1.6."):
        reason = "scikit-learn 1.6 makes y binary after shuffling it, so the two fits differ in y."
    else:
        return {}
    return {
        f"check_sample_weight_equivalence_on_{kind}_data": reason for kind in ("dense", "sparse")
    }


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([m(n_estimators=1) for m in MODELS], expected_failed_checks=exemptions)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("joint", [True, False])
@pytest.mark.parametrize("seed", range(3))
def test_the_objective_never_rises(case, joint, seed):
    model, X, y = case
    history = model.set_params(joint=joint, random_state=seed).fit(X, y).objective_history_
    assert len(history) == model.n_iter_ > 3 and (np.diff(history) < 0).all()
    assert model.converged_


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"joint": False},
        {"include_inputs": True, "fit_intercept": False},
        {"include_inputs": False, "scaling": "overall"},
        {"noise_variance": "estimate", "prior_variance": "estimate"},
        {"noise_variance": 0.2, "prior_variance": 0.5, "margin_weight": 5, "scaling": "none"},
        {"inference": "2011", "truncation": 15, "C": 0.1},
        {"inference": "2011", "truncation": 15, "C": 0.1, "joint": False},
        {"inference": "2011", "truncation": 15, "joint": False, "solver": "osqp-full"},
        {"inference": "2011", "truncation": 15, "C": 0.1, "noise_variance": "estimate"},
    ],
    ids=str,
)
def test_held_out_rows_are_predicted(case, settings):
    model, X, y = case
    model.set_params(**settings).fit(X[:110], y[:110], X_unlabeled=X[110:])
    assert model.score(X[110:], y[110:]) > 0.7


def test_one_seed_gives_one_result_at_any_job_count(case):
    model, X, y = case
    model.set_params(n_estimators=2)
    first = outputs(model.fit(X, y), X)
    np.testing.assert_array_equal(outputs(clone(model).set_params(n_jobs=2).fit(X, y), X), first)
    assert not np.array_equal(outputs(model.set_params(random_state=1).fit(X, y), X), first)


def test_an_ensemble_averages_its_members_and_restarts_keep_the_best(case):
    model, X, y = case
    model.set_params(n_estimators=3).fit(X, y)
    members = [outputs(member, X) for member in model.estimators_]
    np.testing.assert_allclose(outputs(model, X), np.mean(members, axis=0), atol=1e-10)
    finals = [member.objective_history_[-1] for member in model.estimators_]
    assert len(set(finals)) > 1
    assert model.set_params(n_estimators=1, n_init=3).fit(X, y).objective_history_[-1] == min(
        finals
    )


@pytest.mark.parametrize("inference", ["adaptive", "2011"])
def test_a_row_is_predicted_alike_in_any_company(case, inference):
    model, X, y = case
    model.set_params(inference=inference, truncation=10, joint=False).fit(X, y)
    np.testing.assert_allclose(outputs(model, X[7:8]), outputs(model, X)[7:8], atol=1e-8)
    np.testing.assert_allclose(model.transform(X[7:8]), model.transform(X)[7:8], atol=1e-8)


def test_units_of_the_inputs_do_not_matter(case):
    model, X, y = case
    rescaled = (X + 5) * np.geomspace(1e-100, 1e100, X.shape[1])
    expected = outputs(clone(model).fit(X, y), X)
    np.testing.assert_allclose(outputs(model.fit(rescaled, y), rescaled), expected, atol=1e-3)


def test_sparse_inputs_give_nearly_the_dense_fit(case):
    model, X, y = case
    X = X * (np.abs(X) > 0.5)
    dense = outputs(clone(model).fit(X, y), X)
    found = outputs(model.fit(sparse.csr_matrix(X), y), sparse.csc_array(X))
    np.testing.assert_allclose(found, outputs(model, X), atol=1e-9)
    assert np.corrcoef(found.ravel(), dense.ravel())[0, 1] > 0.99


def test_weights_act_as_repeated_rows(case):
    model, X, y = case
    counts = np.random.default_rng(0).choice([0, 1, 3], len(X))
    y = np.where((counts == 0).reshape(-1, *[1] * (y.ndim - 1)), y[::-1], y)  # spoil unused rows
    weighted = outputs(clone(model).fit(X, y, sample_weight=counts), X).ravel()
    repeated = outputs(clone(model).fit(X.repeat(counts, 0), y.repeat(counts, 0)), X).ravel()
    ignored = outputs(model.fit(X, y), X).ravel()
    assert np.linalg.norm(weighted - repeated) < 0.3 * np.linalg.norm(ignored - repeated)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", [MTILSVMClassifier, MTILSVMRegressor])
@pytest.mark.parametrize("seed", range(4))
def test_the_multi_task_models_take_weights_as_repeats_exactly(kind, seed):
    rng = np.random.default_rng(seed)
    X, y, counts = rng.random((15, 30)), np.arange(15) % 2, rng.integers(0, 5, 15)
    form = sparse.csr_array if seed % 2 else np.asarray
    task = np.arange(15) // 8 if seed >= 2 else None
    repeats = rng.permutation(np.arange(15).repeat(counts))
    weighted = kind(random_state=0).fit(form(X), y, task=task, sample_weight=counts)
    repeated = kind(random_state=0).fit(
        form(X[repeats]), y[repeats], task=None if task is None else task[repeats]
    )
    np.testing.assert_array_equal(weighted.coef_, repeated.coef_)


def test_unlabelled_rows_can_be_given_either_way(case):
    model, X, y = case
    hidden = y.astype(float)
    hidden[100:] = np.nan
    apart = outputs(clone(model).fit(X[:100], y[:100], X_unlabeled=X[100:]), X)
    np.testing.assert_allclose(outputs(clone(model).fit(X, hidden), X), apart, atol=1e-5)
    assert not np.allclose(outputs(model.fit(X[:100], y[:100]), X), apart, atol=1e-5)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_unlabelled_rows_that_skipped_a_scaler_are_refused(case, form):
    model, X, y = case
    raw = X * np.r_[100, np.ones(X.shape[1] - 1)]
    pipeline = Pipeline([("scale", MaxAbsScaler()), ("model", model)])
    with pytest.raises(ValueError, match=r"other units: in input 0.*transform_input"):
        pipeline.fit(form(raw[:100]), y[:100], model__X_unlabeled=form(raw[100:]))


def test_both_cures_take_unlabelled_rows_through_a_scaler(case):
    model, X, y = case
    raw, hidden = 50 * X + 1000, y.astype(float)
    hidden[100:] = np.nan
    steps = [("scale", StandardScaler()), ("model", model)]
    expected = clone(model).fit(raw[:100], y[:100], X_unlabeled=raw[100:]).score(raw[100:], y[100:])
    appended = Pipeline(steps).fit(raw, hidden).score(raw[100:], y[100:])
    with sklearn.config_context(enable_metadata_routing=True):
        model.set_fit_request(X_unlabeled=True)
        routed = Pipeline(steps, transform_input=["X_unlabeled"])
        routed.fit(raw[:100], y[:100], X_unlabeled=raw[100:])
    assert [appended, routed.score(raw[100:], y[100:])] == pytest.approx([expected] * 2, abs=0.05)


def test_later_rows_and_one_odd_row_may_be_unlabelled(case):
    model, X, y = case
    X = np.c_[X, np.arange(len(X))]
    expected = clone(model).fit(X[:100], y[:100]).score(X[:100], y[:100])
    for others in (X[100:], X[:1] + 10 * np.eye(1, X.shape[1]) * X[:, 0].std()):
        model.fit(X[:100], y[:100], X_unlabeled=others)
        assert model.score(X[:100], y[:100]) > expected - 0.05


def test_a_warm_start_resumes_from_the_last_fit(case):
    model, X, y = case
    cold = model.fit(X, y).objective_history_
    warm = model.set_params(warm_start=True).fit(X, y).objective_history_
    assert abs(warm[0] - cold[-1]) < 0.1 * (cold[0] - cold[-1])


def test_the_truncation_matters_only_when_it_warns(case):
    model, X, y = case
    with pytest.warns(TruncationWarning, match="All 2 latent features"):
        assert clone(model).set_params(truncation=2).fit(X, y).n_active_features_ <= 2
    expected = outputs(model.fit(X, y), X)
    count = len(model.components_)
    assert count < 25
    for truncation in (count + 1, 1000):
        with warnings.catch_warnings(action="error"):
            found = outputs(model.set_params(truncation=truncation).fit(X, y), X)
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_empty_columns_change_nothing(case, form):
    model, X, y = case
    wide = np.zeros((len(X), 3 * X.shape[1]))
    wide[:, 1::3] = X
    narrow = clone(model).fit(form(X), y)
    model.fit(form(wide), y)
    new = np.where(wide == 0, 5.0, wide)  # what the fit never saw has no effect
    np.testing.assert_allclose(outputs(model, form(new)), outputs(narrow, form(X)), atol=1e-3)
    assert model.components_.shape[1] == len(model.scale_) == wide.shape[1]
    np.testing.assert_allclose(model.components_[:, 1::3], narrow.components_, atol=1e-3)
    assert not model.components_[:, ::3].any()


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("settings", [{}, {"inference": "2011", "truncation": 15, "C": 0.1}])
def test_two_million_empty_columns_cost_little(case, settings, tmp_path):
    model, X, y = case
    X = sparse.csr_array(X)
    X = sparse.csr_array((X.data, X.indices + 1_899_988, X.indptr), shape=(160, 1_900_000))
    tracemalloc.start()
    try:
        model.set_params(**settings).fit(X, y).save(tmp_path / "a.nc")
        assert load_model(tmp_path / "a.nc").score(X, y) > 0.7
        assert tracemalloc.get_traced_memory()[1] < 60e6
    finally:
        tracemalloc.stop()
    assert (tmp_path / "a.nc").stat().st_size < 1e6


def test_an_unfinished_fit_warns(case):
    model, X, y = case
    with pytest.warns(ConvergenceWarning, match="max_iter=2"):
        model.set_params(max_iter=2).fit(X, y)
    assert not model.converged_ and model.n_iter_ == 2


def test_constant_inputs_warn_of_a_constant_model(case):
    model, X, y = case
    with pytest.warns(UserWarning, match="same for every training row"):
        model.fit(np.full_like(X, 3.3), y)
    assert np.isfinite(outputs(model, X)).all()


def test_constant_columns_and_more_columns_than_rows(case):
    model, X, y = case
    noise = np.random.default_rng(1).normal(size=(len(X), 72))
    X = np.c_[np.tile(X, 6) + 0.3 * noise, np.zeros(len(X)), np.full(len(X), 0.1)]
    assert model.fit(X[:50], y[:50]).score(X[50:], y[50:]) > 0.7


def test_bad_input_is_named(case):
    model, X, y = case
    model.fit(X, y)
    for arguments, message in [
        ({"X": np.where(X > 2, np.nan, X)}, "X contains NaN"),
        ({"X": np.where(X > 2, np.inf, X)}, "X contains infinity"),
        ({"y": y[1:]}, "X has 160 rows, but y"),
        ({"y": np.full(y.shape, np.inf)}, "y contains infinity"),
        ({"y": np.full(y.shape, np.nan)}, "no known"),
        ({"sample_weight": np.ones(3)}, "but sample_weight"),
        ({"sample_weight": -np.ones(len(X))}, "not negative"),
        ({"X_unlabeled": X[:, 1:]}, "In X_unlabeled.*11 features"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(**{"X": X, "y": y} | arguments)
    with pytest.raises(NotFittedError):
        model.predict(X)


@pytest.mark.parametrize(
    "setting",
    [{"C": 0}, {"C": "auto"}, {"truncation": 2.5}, {"inference": 2011}, {"loss": "log"}],
    ids=str,
)
def test_bad_settings_are_named(case, setting):
    model, X, y = case
    with pytest.raises(ValueError, match=f"^{next(iter(setting))} must be"):
        model.set_params(**setting).fit(X, y)


def test_a_sparse_column_far_from_zero_does_no_harm(case):
    model, X, y = case
    X = np.c_[X, 2020 + np.arange(len(X)) % 3]
    dense = clone(model).fit(X, y)
    model.fit(sparse.csr_array(X), y)
    assert 0.75 < model.C_ / dense.C_ < 1.25
    assert model.score(X, y) == pytest.approx(dense.score(X, y), abs=0.02)


def test_weights_that_sum_to_one_are_shares(case):
    model, X, y = case
    expected = outputs(clone(model).fit(X, y), X)
    model.fit(X, y, sample_weight=np.full(len(X), 1 / len(X)))
    np.testing.assert_allclose(outputs(model, X), expected, atol=1e-3)


def test_unknown_targets_are_left_out_of_the_score(case):
    model, X, y = case
    hidden = y.astype(float)
    hidden[100:] = np.nan
    assert model.fit(X, y).score(X, hidden) == pytest.approx(model.score(X[:100], y[:100]))
    with pytest.raises(ValueError, match="but the model predicts"):
        model.score(X, np.c_[y, y])

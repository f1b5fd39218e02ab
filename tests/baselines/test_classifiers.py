"""The harmoniums, the kernel SVM and the peers' preprocessing steps."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import approx_fprime
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from ilsvm.baselines import (
    CommonScaler,
    HarmoniumSVMClassifier,
    KernelSVMClassifier,
    MaxMarginHarmoniumClassifier,
)
from ilsvm.baselines.peers import _rbf_svm


def loud_and_quiet(n_rows=1500):
    """Two loud inputs that say nothing of the class, and a quiet one that decides it."""
    X = np.random.default_rng(0).normal(size=(n_rows, 5)) * [3, 2, 0.7, 0.7, 0.7]
    return X + 4, np.where(X[:, 2] > 0, "up", "down")


def test_contrastive_divergence_reaches_the_maximum_likelihood_harmonium():
    # The model's precision is I − WWᵀ, so the best WWᵀ has eigenvalues 1 − 1/λ on the
    # leading principal axes.
    X, y = loud_and_quiet()
    model = HarmoniumSVMClassifier(2, noise=0.5, n_steps=1500, random_state=0).fit(X, y)
    values, vectors = np.linalg.eigh(np.cov(X.T / model.scale_))
    expected = vectors[:, -2:] * (1 - 1 / values[-2:]) @ vectors[:, -2:].T
    np.testing.assert_allclose(model.components_.T @ model.components_, expected, atol=0.03)


def test_only_the_joint_harmonium_finds_a_quiet_discriminative_direction():
    X, y = loud_and_quiet()
    assert HarmoniumSVMClassifier(2, random_state=0).fit(X, y).score(X, y) < 0.6
    assert MaxMarginHarmoniumClassifier(2, random_state=0).fit(X, y).score(X, y) > 0.95


def test_mmh_without_its_margin_is_efh():
    X, y = loud_and_quiet(200)
    settings = {"n_components": 3, "n_steps": 50, "random_state": 0}
    np.testing.assert_allclose(
        MaxMarginHarmoniumClassifier(margin_weight=0, **settings).fit(X, y).components_,
        HarmoniumSVMClassifier(**settings).fit(X, y).components_,
    )


def test_mmh_descends_the_multiclass_svm_objective():
    rng = np.random.default_rng(0)
    X, codes, theta = rng.normal(size=(20, 4)), rng.integers(3, size=20), rng.normal(size=17)

    def unpack(theta):
        return {"W": theta[:8].reshape(4, 2), "V": theta[8:].reshape(3, 3)}

    def objective(theta):
        W, V = unpack(theta).values()
        scores = X @ W @ V[:2] + 2 * V[2]
        hinge = (scores + 1 - np.eye(3)[codes]).max(axis=1) - scores[np.arange(20), codes]
        return (hinge.sum() + np.sum(V**2) / (2 * 3 * 0.25)) / 20

    model = MaxMarginHarmoniumClassifier(2, C=3, noise=0.25)
    ascent = model._margin_ascent(unpack(theta), X, codes, 20)
    np.testing.assert_allclose(
        -np.r_[ascent["W"].ravel(), ascent["V"].ravel()], approx_fprime(theta, objective), atol=1e-5
    )


@pytest.mark.parametrize("limit", [0, 1000], ids=["libsvm's kernel", "precomputed"])
def test_rbf_svm_is_an_svc_per_label(limit, monkeypatch):
    monkeypatch.setattr(_rbf_svm, "_MAX_PRECOMPUTED_ROWS", limit)
    X, _ = loud_and_quiet(80)
    Y = np.c_[X[:, :2] > 4, np.zeros(80), np.full(80, np.nan)]
    Y[:20, 1] = np.nan
    scores = KernelSVMClassifier(C=3, gamma=2).fit(X, Y).decision_function(X)
    for column, rows in enumerate([slice(None), slice(20, None)]):
        svc = SVC(C=3, gamma=2 / X.var(axis=0).sum()).fit(X[rows], Y[rows, column])
        np.testing.assert_allclose(scores[:, column], svc.decision_function(X), atol=1e-5)
    assert (scores[:, 2:] == -1).all()


def test_rbf_svm_halves_the_kernel_between_tasks():
    X, y = loud_and_quiet(60)
    task = np.arange(60) % 3
    model = KernelSVMClassifier().fit(X, y, task=task)
    kernel = rbf_kernel(X, gamma=model.gamma_) * np.where(task[:, None] == task, 1, 0.5)
    expected = SVC(kernel="precomputed").fit(kernel, y).decision_function(kernel)
    np.testing.assert_allclose(model.decision_function(X, task), expected, atol=1e-5)


def test_common_scaler_keeps_relative_scales_and_sparsity():
    X, _ = loud_and_quiet(50)
    scaled = CommonScaler().fit_transform(X)
    np.testing.assert_allclose(scaled.var(axis=0), X.var(axis=0) / X.var(axis=0).mean())
    np.testing.assert_allclose(scaled.mean(axis=0), 0, atol=1e-12)
    thin = CommonScaler().fit_transform(sparse.csr_array(X))
    np.testing.assert_allclose(thin.toarray().var(axis=0), scaled.var(axis=0))


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_harmonium_meets_the_scikit_learn_contract():
    check_estimator(MaxMarginHarmoniumClassifier(4, n_steps=20), on_skip=None)

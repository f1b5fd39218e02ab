"""The estimators with users' terms, and the guide that shows how to write them."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from sklearn.base import clone
from sklearn.model_selection import cross_validate
from sklearn.utils.estimator_checks import parametrize_with_checks

from ilsvm import ILSVMClassifier, MTILSVMClassifier, MTILSVMRegressor, core, load_model
from ilsvm.core import Evaluation, GraphConstraint, Term

pytestmark = pytest.mark.filterwarnings("ignore::ilsvm.TruncationWarning")
MODELS = [ILSVMClassifier, MTILSVMClassifier, MTILSVMRegressor]
GUIDE = (Path(__file__).parents[2] / "docs" / "constraints.md").read_text("utf-8")
BLOCKS = re.findall(r"```python\n(.*?)```", GUIDE, re.DOTALL)


class Spy(Term):
    """Has no effect. Its state shows what it was given."""

    def prepare(self, data):
        self.data = data

    def evaluate(self, psi, state):
        return Evaluation(0.0, np.zeros_like(psi), (self.data, psi))


class Fixed(Term):
    def __init__(self, value=0.0, proposal=None):
        self.value, self.proposal = value, proposal

    def evaluate(self, psi, state):
        return Evaluation(self.value, np.zeros_like(psi))

    def propose(self, psi, state, limit, rng):
        return self.proposal


@pytest.fixture(params=MODELS)
def case(request):
    rng = np.random.default_rng(0)
    factors = rng.normal(size=(90, 3))
    X = factors.repeat(2, axis=1) + 0.4 * rng.normal(size=(90, 6))
    y = factors[:, 0] + factors[:, 1]
    y = y if request.param is MTILSVMRegressor else (y > 0) * 1.0
    y[::4] = np.nan
    return request.param(random_state=0, n_estimators=1), X, y


def outputs(model, X):
    return getattr(model, "decision_function", model.predict)(X)


def from_guide(name):
    """One of the guide's classes, without the lines that try it out."""
    block = next(block for block in BLOCKS if f"class {name}(" in block)
    exec(block.rpartition("\n\n\n")[0], names := {})
    return names[name]


def test_the_guide_runs_on_public_names_alone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    for block in BLOCKS:
        assert "assert" in block and len(block.splitlines()) <= 40
        assert not re.search(r"ilsvm\.(?!core import)|\._", block)
        exec(block, names)
    assert all(f"{name}`" in GUIDE for name in core.__all__)


def test_the_guides_likelihood_bounds_monte_carlo():
    rng, draws = np.random.default_rng(0), 20_000
    X, psi = (rng.random((12, 3)) < 0.4) * 1.0, rng.uniform(0.1, 0.9, (12, 2))
    term, xi = from_guide("Bernoulli")(), None
    term.X, term.weights = X, np.ones((12, 1))
    for _ in range(50):
        xi = (result := term.evaluate(psi, xi)).state
    mean = np.c_[psi, np.ones(12)]
    Z = rng.random((draws, 12, 3)) < mean
    covariance = np.linalg.inv(np.einsum("snk,snl->kl", Z * 1.0, Z) / draws / 4 + np.eye(3))
    noise = stats.multivariate_normal(cov=covariance)
    shifts = noise.rvs((draws, 3), random_state=0)
    W = shifts.transpose(0, 2, 1) + np.linalg.lstsq(mean, xi, rcond=None)[0]
    divergence = noise.logpdf(shifts).sum(axis=1) - stats.norm.logpdf(W).sum(axis=(1, 2))
    eta = Z @ W
    parabola = np.logaddexp(0, xi) + (eta - xi) / (1 + np.exp(-xi)) + (eta - xi) ** 2 / 8
    bound = (parabola - X * eta).sum(axis=(1, 2)) + divergence
    assert abs(bound.mean() - result.value) < 5 * stats.sem(bound)
    assert ((np.logaddexp(0, eta) - X * eta).sum(axis=(1, 2)) + divergence).mean() < result.value


@pytest.mark.parametrize("joint", [True, False])
def test_a_constraint_shapes_the_features_and_the_objective_never_rises(case, joint):
    model, X, y = case
    model.set_params(joint=joint)
    plain = clone(model).fit(X, y)
    model.set_params(constraints=[from_guide("Uncorrelated")(0), GraphConstraint()]).fit(X, y)
    held, free = (np.abs(np.cov(X[:, 0], m.transform(X).T)[0, 1:]).max() for m in (model, plain))
    assert held < free / 5
    assert model.n_iter_ > 3 and (np.diff(model.objective_history_) < 0).all()


def test_a_constant_term_only_shifts_the_objective(case):
    model, X, y = case
    plain = clone(model).fit(X, y)
    model.set_params(constraints=[Fixed(7.0)]).fit(X, y)
    assert_array_equal(outputs(model, X), outputs(plain, X))
    assert_allclose(model.objective_history_, plain.objective_history_ + 7)
    assert model.term_values_ == (7.0,) and plain.term_values_ == ()


def test_a_likelihood_takes_the_gaussians_place(case):
    """The noise variance then changes neither the objective nor its gradient."""
    model, X, y = case
    model.set_params(likelihood=Fixed(8.0), likelihood_weight=0.25, warm_start=True).fit(X, y)
    assert model.term_values_ == (2.0,)
    histories = []
    for noise in (0.1, 10.0):
        again = clone(model).set_params(noise_variance=noise)
        again.estimators_, again._make_moves = model.estimators_, False
        histories.append(again.fit(X, y).objective_history_)
    assert_array_equal(*histories)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_a_term_sees_the_rows_and_columns_as_they_were_given(case, form):
    model, X, y = case
    X[:, 2], X[5], y[5] = 0.0, X[6], y[6]
    weights, task = np.r_[2.0, 0.0, np.ones(78)], np.arange(80) % 3
    tasks = {} if isinstance(model, ILSVMClassifier) else {"task": task}
    model.set_params(constraints=[spy := Spy()])
    model.fit(form(X[:80]), y[:80], sample_weight=weights, X_unlabeled=form(X[80:]), **tasks)
    data, psi = model.term_states_[0]
    assert_array_equal(sparse.csr_array(data.X).toarray(), X)
    assert_array_equal(data.y.ravel(), np.r_[y[:80], np.full(10, np.nan)])
    assert_array_equal(data.sample_weight, np.r_[weights, np.ones(10)])
    assert_array_equal(data.task, np.r_[task, np.full(10, -1)] if tasks else None)
    assert_allclose(data.features(psi), model.transform(X), atol=1e-9)
    assert vars(spy) == {}


def test_proposals_are_taken_at_the_start_and_later_on_merit():
    class Late(Term):
        """Pays for a column that marks the rows with a positive first input, and offers it late."""

        def prepare(self, data):
            self.marks = (data.X[:, :1] > 0) * 1.0

        def evaluate(self, psi, state):
            found = np.abs(psi - self.marks).mean(axis=0).min() < 0.2
            return Evaluation(-1e4 * found, np.zeros_like(psi))

        def propose(self, psi, state, limit, rng):
            return self.marks if psi.shape[1] else None

    class Early(Late):
        def propose(self, psi, state, limit, rng):
            return None if psi.shape[1] else self.marks

    class Never(Late):
        propose = Term.propose

    rng = np.random.default_rng(0)
    X = np.c_[rng.normal(size=300), rng.normal(size=(300, 1)) + 0.3 * rng.normal(size=(300, 4))]
    model = ILSVMClassifier(
        n_estimators=1, random_state=0, margin_weight=1.0, likelihood_weight=0.01
    )
    for term, first, last in [
        (Early(), True, True),
        (Late(), False, True),
        (Never(), False, False),
    ]:
        history = model.set_params(constraints=[term]).fit(X, X[:, 1] > 0).objective_history_
        assert (history[0] < 0, history[-1] < 0) == (first, last)


def test_a_graph_helps_only_if_it_is_the_right_one():
    """Four inputs of forty tell the classes apart, and eight rows have labels."""
    rng, y = np.random.default_rng(0), np.arange(400) % 2
    X = rng.normal(size=(400, 40))
    X[:, :4] += 2.0 * y[:, None]
    few = np.where(np.arange(400) % 51 == 0, y, np.nan)
    right = (y[:, None] == y) & (rng.random((400, 400)) < 0.05)
    order = rng.permutation(400)
    plain, helped, misled = (
        ILSVMClassifier(constraints=terms, n_estimators=1, random_state=0).fit(X, few).score(X, y)
        for terms in ([], [GraphConstraint(right)], [GraphConstraint(right[order][:, order])])
    )
    assert helped > max(plain, misled) + 0.05


def test_a_model_with_a_users_terms_is_saved_without_them(case, tmp_path):
    class Mine(GraphConstraint):
        pass

    model, X, y = case
    terms = [Mine(), Spy()]
    model.set_params(constraints=terms, likelihood=Spy()).fit(X, y).save(tmp_path / "a.nc")
    loaded = load_model(tmp_path / "a.nc")
    assert_array_equal(outputs(loaded, X), outputs(model, X))
    assert_array_equal(loaded.transform(X), model.transform(X))
    assert (loaded.term_values_, loaded.term_states_) == (model.term_values_, ())
    loaded.save(tmp_path / "b.nc")
    assert (tmp_path / "a.nc").read_bytes() == (tmp_path / "b.nc").read_bytes()
    with pytest.raises(ValueError, match="only the name of its term Mine"):
        loaded.fit(X, y)
    assert_array_equal(outputs(loaded, X), outputs(model, X))
    loaded.set_params(constraints=terms, likelihood=Spy()).fit(X, y)
    assert_array_equal(outputs(loaded, X), outputs(model, X))


@pytest.mark.parametrize("form", [sparse.csr_array, pd.DataFrame])
def test_a_given_graph_is_saved_only_with_the_rows(case, form, tmp_path):
    model, X, y = case
    term = GraphConstraint(form(np.eye(len(y), k=1)), weight=0.1)
    model.set_params(constraints=[term]).fit(X, y).save(tmp_path / "a.nc", keep_rows=True)
    assert_array_equal(outputs(load_model(tmp_path / "a.nc").fit(X, y), X), outputs(model, X))
    model.save(tmp_path / "b.nc")
    assert b'"graph"' not in (tmp_path / "b.nc").read_bytes()
    assert_array_equal(outputs(load_model(tmp_path / "b.nc"), X), outputs(model, X))


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_terms_reach_other_processes(case):
    model, X, y = case
    model.set_params(max_iter=5)  # a long search would magnify rounding
    model.set_params(constraints=[GraphConstraint()], likelihood=GraphConstraint(), n_estimators=2)
    one, two = (outputs(model.set_params(n_jobs=n).fit(X, y), X) for n in (1, 2))
    assert_allclose(one, two, atol=1e-6)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"constraints": GraphConstraint()}, "constraints must be .*a list of"),
        ({"constraints": [GraphConstraint]}, "Term instances"),
        ({"likelihood": "bernoulli"}, "likelihood must be"),
        ({"constraints": [Fixed()], "inference": "2011"}, "need inference='adaptive'"),
        ({"constraints": [Fixed(np.nan)]}, "Fixed.evaluate must give one finite value"),
        ({"constraints": [Fixed(proposal=np.ones((2, 2)))]}, "Fixed.propose must give a matrix"),
    ],
)
def test_bad_terms_are_named(case, settings, message):
    model, X, y = case
    with pytest.raises(ValueError, match=message):
        model.set_params(**settings).fit(X, y)


def exemptions(estimator):
    reason = "A repeated row is its own nearest neighbour, so repeats change the graph."
    return {f"check_sample_weight_equivalence_on_{k}_data": reason for k in ("dense", "sparse")}


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    [m(n_estimators=1, constraints=[GraphConstraint()]) for m in MODELS],
    expected_failed_checks=exemptions,
)
def test_scikit_learn_contract(estimator, check):
    check(estimator)


def test_values_for_each_row_are_split_by_cross_validation():
    X = np.random.default_rng(0).normal(size=(60, 3))
    batch, y = X[:, 0] + 5, X[:, 1] > 0

    class Holding(Spy):
        def evaluate(self, psi, state):
            return Evaluation(0 * np.sum(self.batch @ self.data.features(psi)), np.zeros_like(psi))

    holding = Holding()
    holding.batch = batch
    for kind in (ILSVMClassifier, MTILSVMClassifier):
        model = kind(constraints=[Spy()], n_estimators=1, truncation=3, random_state=0)
        found = cross_validate(model, X, y, cv=2, params={"row_data": batch}, return_estimator=True)
        for fitted in found["estimator"]:
            data = fitted.term_states_[0][0]
            assert_array_equal(data.row_data, data.X[:, 0] + 5)
        with pytest.raises(ValueError, match="30 rows, but row_data"):
            model.fit(X[:30], y[:30], row_data=batch)
        with pytest.raises(ValueError, match=r"`batch` has more entries.*row_data"):
            cross_validate(model.set_params(constraints=[holding]), X, y, error_score="raise")

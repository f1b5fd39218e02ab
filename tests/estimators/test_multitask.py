"""MT-iLSVM's tasks, labels and targets."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn import model_selection
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from ilsvm import MTILSVMClassifier, MTILSVMRegressor, RBFMap

pytestmark = pytest.mark.filterwarnings("ignore::ilsvm.TruncationWarning")


@pytest.fixture
def sites():
    """Twelve tasks whose weights lie near one mean."""
    rng = np.random.default_rng(0)
    X, task = rng.normal(size=(360, 6)), rng.integers(0, 12, 360)
    coef = rng.normal(size=6) + 0.3 * rng.normal(size=(12, 6))
    y = 50 + np.sum(X * coef[task], axis=1) + 0.2 * rng.normal(size=360)
    return X, y, np.array([f"site {m:02}" for m in task]), coef


@pytest.fixture
def labels():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 6))
    return X, (X @ rng.normal(size=(6, 3)) + rng.normal(size=(200, 3)) > [0, 0, 3]).astype(int)


@pytest.mark.parametrize("loss", ["auto", "epsilon_insensitive"])
def test_each_tasks_weights_are_recovered(sites, loss):
    X, y, task, coef = sites
    model = MTILSVMRegressor(loss=loss, random_state=0).fit(X, y, task=task)
    assert list(model.tasks_) == sorted(set(task))
    assert np.abs(model.coef_ - coef).mean() < 0.08
    np.testing.assert_allclose(model.intercept_, 50, atol=0.2)


@pytest.mark.slow
def test_a_thousand_tasks_do_not_stretch_the_projection_into_overfitting():
    rng = np.random.default_rng(0)
    factors, task = rng.normal(size=(40_000, 20)), np.arange(40_000) % 1000
    X = factors @ rng.normal(size=(20, 27)) + 3 * rng.normal(size=(40_000, 27))
    scores = factors @ rng.normal(size=(20, 3)) + 2 * rng.normal(size=(40_000, 3))
    y = np.sum(scores * rng.normal([1, 0, 0], 0.3, (1000, 3))[task], axis=1)
    new, old = slice(5000), slice(5000, None)
    model = MTILSVMRegressor(random_state=0).fit(X[old], y[old], task=task[old])
    pooled = Ridge().fit(X[old], y[old]).score(X[new], y[new])
    assert model.score(X[new], y[new], task=task[new]) > pooled


def test_the_shared_mean_serves_tasks_with_few_rows_or_none(sites):
    X, y, task, _ = sites
    scarce = task == "site 00"
    few = np.where(scarce & (np.cumsum(scarce) > 2), np.nan, y)
    shared, apart = (
        MTILSVMRegressor(shared_mean=flag, random_state=0)
        .fit(X, few, task=task)
        .score(X[scarce], y[scarce], task=task[scarce])
        for flag in (True, False)
    )
    assert shared > max(0.6, apart + 0.05)
    model = MTILSVMRegressor(random_state=0).fit(X, np.where(scarce, np.nan, y), task=task)
    with pytest.raises(ValueError, match="Unknown task 'new'"):
        model.predict(X[:1], task=["new"])
    model.set_params(handle_unknown_task="shared")
    new = model.predict(X[:1], task=["new"])
    assert new == pytest.approx(model.predict(X[:1], task=["site 00"]), abs=0.01)


def test_task_mistakes_are_named(sites):
    X, y, task, _ = sites
    model = MTILSVMRegressor(joint=False)
    for arguments, message in [
        ({"task": task[1:]}, "but task has shape"),
        ({"task": [None, *task[1:]]}, "missing .* row 0"),
        ({"task": [1, *task[1:]]}, "task mixes types"),
        ({"y": np.c_[y, y]}, "one column"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.fit(**{"X": X, "y": y, "task": task} | arguments)
    with pytest.raises(ValueError, match="needs task="):
        model.fit(X, y, task=task).predict(X)
    with pytest.raises(ValueError, match="fitted without task="):
        model.fit(X, y).predict(X, task=task)
    with pytest.raises(ValueError, match="'site', but X has no such column"):
        model.set_params(task_column="site").fit(X, y)


@pytest.mark.parametrize("kind", [MTILSVMClassifier, MTILSVMRegressor])
def test_a_task_column_travels_through_scikit_learns_tools(sites, kind):
    X, y, task, _ = sites
    y = np.where(y > 50, "high", "low") if kind is MTILSVMClassifier else y
    frame = pd.DataFrame(X, columns=list("abcdef")).assign(site=task)
    model = kind(task_column="site", random_state=0)
    expected = kind(random_state=0).fit(X, y, task=task).predict(X, task=task)
    assert list(model.fit(frame, y).predict(frame)) == pytest.approx(list(expected), abs=1e-4)
    scaler = make_column_transformer((StandardScaler(), list("abcdef")), remainder="passthrough")
    pipeline, folds = make_pipeline(scaler, model.set_params(task_column=-1)), KFold(2)
    setting = f"{kind.__name__.lower()}__C"
    search = GridSearchCV(pipeline, {setting: [1e-5, 1]}, cv=folds)
    assert search.fit(frame, y).best_params_ == {setting: 1} and search.best_score_ > 0.75
    predicted = cross_val_predict(pipeline, frame, y, cv=folds)
    assert list(predicted[180:]) == list(pipeline.fit(frame[:180], y[:180]).predict(frame[180:]))


@pytest.mark.parametrize("values", [(0, 1), (-1, 1), (False, True), ("no", "yes")])
def test_predictions_keep_the_labels_spelling(labels, values):
    X, Y = labels
    model = MTILSVMClassifier(random_state=0)
    expected = np.array(values)[model.fit(X, Y).predict(X)]
    np.testing.assert_array_equal(model.fit(X, np.array(values)[Y]).predict(X), expected)


def test_label_matrices_give_out_of_fold_scores(labels):
    X, Y = labels
    model = MTILSVMClassifier(random_state=0)
    scores = cross_val_predict(model, X, Y, cv=2, method="decision_function")
    assert ((scores > 0) == Y).mean() > 0.8


def test_an_unknown_label_is_not_a_negative_one(labels):
    X, Y = labels
    hidden = np.where(np.random.default_rng(1).random(Y.shape) < 0.6, np.nan, Y)
    model = MTILSVMClassifier(random_state=0).fit(X, hidden)
    assert model.predict(X)[:, :2].mean() == pytest.approx(Y[:, :2].mean(), abs=0.07)


def test_a_label_with_one_value_is_a_constant_and_one_warning(labels):
    X, Y = labels
    model = MTILSVMClassifier(inference="2011", truncation=8, random_state=0)
    with pytest.warns(UserWarning, match=r"Tasks \[3, 4\] have only one class") as caught:
        model.fit(X, np.c_[Y, np.zeros(200), np.ones(200)])
    assert sum("one class" in str(warning.message) for warning in caught) == 1
    assert (model.predict(X)[:, 3:] == [0, 1]).all()


@pytest.mark.parametrize("class_weight", ["balanced", {1: 10}])
def test_class_weights_find_more_of_a_rare_label(labels, class_weight):
    X, Y = labels
    plain, weighted = (
        MTILSVMClassifier(class_weight=weight, random_state=0).fit(X, Y).predict(X)[:, 2]
        for weight in (None, class_weight)
    )
    assert weighted @ Y[:, 2] > plain @ Y[:, 2]


def test_the_papers_decoupled_model_is_liblinear_on_its_features(labels):
    X, Y = labels
    model = MTILSVMClassifier(inference="2011", joint=False, truncation=8, C=0.1, random_state=0)
    features = model.fit(X, Y).transform(X)
    peer = LinearSVC(C=0.1, loss="hinge", fit_intercept=False, tol=1e-8, max_iter=10**6)
    expected = peer.fit(features, Y[:, 0]).decision_function(features)
    np.testing.assert_allclose(model.decision_function(X)[:, 0], expected, atol=0.05)
    assert model.n_iter_ == 1 and model.solver_ == "osqp"


def test_each_target_keeps_its_own_units(sites):
    X = sites[0]
    Y, units = X[:, :2] + 0.3 * X[::-1, 2:4], np.array([1e-4, 1e6])
    model = MTILSVMRegressor(random_state=0)
    expected = model.fit(X, Y).predict(X)
    np.testing.assert_allclose(
        model.fit(X, (Y + 7) * units).predict(X) / units - 7, expected, atol=1e-4
    )


def test_joint_features_find_what_the_labels_need_on_a_tight_budget():
    rng = np.random.default_rng(0)
    loud = rng.normal(size=(500, 3)).repeat(5, axis=1) + 0.3 * rng.normal(size=(500, 15))
    quiet = rng.normal(size=(500, 5))
    X, Y = np.c_[loud, quiet], np.c_[quiet[:, 0] > quiet[:, 1], quiet[:, 2] > 0]
    joint, decoupled = (
        MTILSVMClassifier(joint=flag, truncation=3, random_state=0)
        .fit(X[:300], Y[:300])
        .score(X[300:], Y[300:])
        for flag in (True, False)
    )
    assert joint > 0.85 and decoupled < 0.7


@pytest.mark.parametrize("unit", [1e-3, 1e3])
def test_a_target_with_one_known_value_borrows_the_others_units(sites, unit):
    X = sites[0]
    Y = np.tile(unit * X[:, :1], 3)
    Y[1:, 2] = np.nan
    spread = MTILSVMRegressor(random_state=0).fit(X, Y).predict(X).std(axis=0)
    assert spread[2] == pytest.approx(spread[0], rel=0.3)


def test_dates_and_pairs_name_tasks(sites):
    X, y, _, _ = sites
    days = np.datetime64("2020-01-01", "ns") + np.arange(360) % 3 * np.timedelta64(1, "D")
    model = MTILSVMRegressor(joint=False, random_state=0)
    expected = model.fit(X, y, task=days).predict(X, task=days)
    for spelling in (days.astype("datetime64[D]"), list(pd.to_datetime(days))):
        np.testing.assert_array_equal(model.predict(X, task=spelling), expected)
    pairs = pd.Series([("a", row % 3) for row in range(360)])
    np.testing.assert_array_equal(model.fit(X, y, task=pairs).predict(X, task=pairs), expected)


def test_labels_spelt_otherwise_are_not_scored_as_wrong(labels):
    X, Y = labels
    with pytest.raises(ValueError, match=r"y holds -1, but the labels are \[0, 1\]"):
        MTILSVMClassifier(joint=False).fit(X, Y).score(X, 2 * Y - 1)


def test_the_kernel_map_learns_a_ring_at_any_scale():
    X = np.random.default_rng(0).normal(size=(300, 2))
    y = np.linalg.norm(X, axis=1) > 1.2
    classifier = MTILSVMClassifier(scaling="overall", random_state=0)
    model = make_pipeline(RBFMap(n_components=40, random_state=0), classifier)
    for scaled in (1e-3 * X, 1e3 * X):
        assert model.fit(scaled[:200], y[:200]).score(scaled[200:], y[200:]) > 0.9


def test_a_task_is_the_same_as_a_number_and_as_text():
    rng = np.random.default_rng(0)
    X, site = rng.normal(size=(40, 2)), np.arange(40) % 4
    for fitted, asked in ((site * 1.0, site.astype(str)), (site.astype(str), site)):
        model = MTILSVMRegressor(joint=False, random_state=0).fit(X, 3 * site, task=fitted)
        assert (model.predict(X, task=asked) == model.predict(X, task=fitted)).all()


def test_scorers_that_cannot_pass_the_task_point_to_task_column():
    X, site = np.random.default_rng(0).normal(size=(40, 2)), np.arange(40) % 4
    with sklearn.config_context(enable_metadata_routing=True):
        model = MTILSVMRegressor(joint=False).set_fit_request(task=True)
        with pytest.raises(ValueError, match="name it in task_column"):
            model_selection.cross_val_predict(model, X, X[:, 0], params={"task": site}, cv=2)

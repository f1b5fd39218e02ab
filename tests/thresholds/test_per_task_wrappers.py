"""Per-task thresholds and calibration, against known optima and planted probabilities."""

import itertools

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from ilsvm import (
    MTILSVMClassifier,
    TaskCalibratedClassifier,
    TaskThresholdClassifier,
    choose_thresholds,
)
from ilsvm.calibration import decisions

WRAPPERS = [TaskThresholdClassifier, TaskCalibratedClassifier]


class Passthrough(ClassifierMixin, BaseEstimator):
    """Scores are the inputs themselves, so the right answers are known."""

    def __init__(self, task_column=None):
        self.task_column = task_column

    def fit(self, X, y, task=None, sample_weight=None):
        self.matrix_ = np.ndim(y) == 2
        self.classes_ = np.array([0, 1]) if self.matrix_ else np.unique(y[~pd.isna(y)])
        return self

    def decision_function(self, X, task=None):
        return np.asarray(X) if self.matrix_ else np.asarray(X)[:, 0].astype(float)


def planted(n, slopes, intercepts, seed=0):
    rng = np.random.default_rng(seed)
    scores = rng.normal(size=(n, len(slopes)))
    probability = expit(scores * slopes + intercepts)
    return scores, (rng.random(scores.shape) < probability).astype(float), probability


def mean_f1(Y, predicted, share):
    hits, size = (Y * predicted).sum(axis=0), (Y + predicted).sum(axis=0)
    return 2 * (share * hits.sum() / size.sum() + (1 - share) * np.mean(hits / size))


def test_accuracy_threshold_is_where_the_probability_is_one_half():
    scores, Y, _ = planted(8000, [2, 3], [-2, 1.5])
    assert choose_thresholds(scores, Y, "accuracy") == pytest.approx([1, -0.5], abs=0.06)


@pytest.mark.parametrize("metric", ["f1_micro", "f1_macro"])
def test_f1_threshold_is_where_the_probability_is_half_the_best_f1(metric):
    scores, Y, _ = planted(10000, [2, 3], [-4, 0])
    thresholds = choose_thresholds(scores, Y, metric)
    best = f1_score(Y, scores > thresholds, average="micro" if metric == "f1_micro" else None)
    assert expit(thresholds * [2, 3] + [-4, 0]) == pytest.approx(best / 2, abs=0.03)


def test_default_metric_matches_a_brute_force_search():
    scores, Y, _ = planted(4000, [1, 3], [-3, 0])
    grid = itertools.product(np.linspace(-1, 3, 21), repeat=2)
    best = max(mean_f1(Y, scores > pair, 0.5) for pair in grid)
    assert mean_f1(Y, scores > choose_thresholds(scores, Y), 0.5) > best - 0.005


def test_rare_labels_generalise_better_than_with_the_empirical_best_cut():
    slopes, intercepts = [2.0] * 60, [-4.5] * 60
    scores, Y, _ = planted(200, slopes, intercepts)
    fresh, _, truth = planted(3000, slopes, intercepts, seed=1)
    ranked = np.take_along_axis(Y, np.argsort(-scores, axis=0), axis=0)
    cut = np.argmax(ranked.cumsum(axis=0) / (np.arange(1, 201)[:, None] + Y.sum(axis=0)), axis=0)
    empirical = -np.sort(-scores, axis=0)[cut, np.arange(60)] - 1e-9
    ours = choose_thresholds(scores, Y, "f1_macro")
    assert mean_f1(truth, fresh > ours, 0) > mean_f1(truth, fresh > empirical, 0) + 0.01


def test_unknown_entries_are_ignored_and_empty_tasks_keep_zero():
    scores, Y, _ = planted(300, [2, 2, 2], [-1, 0, 1])
    Y[:, 1], Y[:, 2] = 0, np.nan
    expected = choose_thresholds(scores[100:], Y[100:])
    Y[:50], scores[50:100] = np.nan, np.nan
    np.testing.assert_array_equal(choose_thresholds(scores, Y), expected)
    assert list(expected[1:]) == [0, 0]


def test_constant_scores_give_a_finite_threshold():
    Y = np.arange(40) % 4 > 0
    assert -np.inf < choose_thresholds(np.full(40, -1.0), Y)[0] < -1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((np.zeros((4, 2)), np.zeros((4, 3))), "shapes"),
        ((np.zeros(3), [1, 0, -1]), "0, 1, or NaN"),
        (([np.inf, 0], [1, 0]), "infinity"),
        ((np.zeros(2), [1, 0], "auc"), "metric must be"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        choose_thresholds(*arguments)


def test_calibration_recovers_planted_probabilities():
    scores, Y, truth = planted(6000, [0.5, 3], [-2, 1])
    Y[::3, 0] = np.nan
    model = TaskCalibratedClassifier(Passthrough()).fit(scores, Y)
    assert np.abs(model.predict_proba(scores) - truth).mean() < 0.01


def small_sites():
    """Forty sites of 25 rows with one sigmoid. In site 0 chance has reversed the ranking."""
    scores, Y, truth = planted(25, [1.0] * 40, [0.0] * 40)
    Y[:, 0] = (scores[:, 0] < 0) ^ (np.arange(25) % 3 == 0)
    return scores.reshape(-1, 1), Y.ravel(), np.tile(np.arange(40), 25), truth.ravel()


def test_small_sites_shrink_to_the_common_sigmoid():
    X, y, task, truth = small_sites()
    model = TaskCalibratedClassifier(Passthrough()).fit(X, y, task=task)
    assert model.slopes_.min() > 0.5 * model.pooled_sigmoid_[0]
    alone = np.empty(len(y))
    for rows in task == np.arange(40)[:, None]:
        alone[rows] = LogisticRegression(C=4).fit(X[rows], y[rows]).predict_proba(X[rows])[:, 1]
    error = np.abs(model.predict_proba(X, task=task)[:, 1] - truth).mean()
    assert error < 0.6 * np.abs(alone - truth).mean()


def test_a_small_site_is_not_thresholded_to_one_answer():
    X, y, task, _ = small_sites()
    model = TaskThresholdClassifier(Passthrough(), "accuracy").fit(X, y, task=task)
    assert np.abs(model.thresholds_).max() < 0.8


def test_sites_that_do_differ_keep_their_own_sigmoids():
    slopes, intercepts = np.geomspace(0.5, 3, 6), np.linspace(2, -3, 6)
    scores, Y, _ = planted(3000, slopes, intercepts)
    model = TaskCalibratedClassifier(Passthrough()).fit(scores, Y)
    np.testing.assert_allclose(model.slopes_, slopes, rtol=0.2)
    np.testing.assert_allclose(model.intercepts_, intercepts, atol=0.25)


@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("values", [(-1, 1), ("no", "yes")])
def test_a_label_matrix_keeps_its_spelling(wrapper, values):
    scores, Y, _ = planted(100, [2, 3], [-1, 1])
    expected = np.array(values)[wrapper(Passthrough()).fit(scores, Y).predict(scores)]
    spelt = np.array(values)[Y.astype(int)]
    model = wrapper(Passthrough()).fit(scores, spelt)
    np.testing.assert_array_equal(model.predict(scores), expected)
    assert model.score(scores, spelt) == np.mean(expected == spelt)
    np.testing.assert_array_equal(choose_thresholds(scores, spelt), choose_thresholds(scores, Y))


def test_calibration_is_out_of_fold():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(200, 10)), rng.integers(2, size=200)
    model = TaskCalibratedClassifier(SVC(C=100)).fit(X, y)
    assert model.estimator_.score(X, y) == 1
    assert model.predict_proba(X).max() < 0.7


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_the_three_ways_to_give_tasks_agree(wrapper):
    scores, Y, _ = planted(300, [2, 3], [-2, 1])
    expected = wrapper(Passthrough()).fit(scores, Y).decision_function(scores).ravel()
    frame = pd.DataFrame({"score": scores.ravel(), "site": np.tile(["a", "b"], 300)})
    y = np.where(Y.ravel() == 1, "yes", "no")
    by_keyword = wrapper(Passthrough()).fit(frame, y, task=frame.site)
    by_column = wrapper(Passthrough("site")).fit(frame, y)
    np.testing.assert_allclose(by_keyword.decision_function(frame, frame.site), expected, atol=0.1)
    expected = by_keyword.decision_function(frame, frame.site)
    np.testing.assert_allclose(by_column.decision_function(frame), expected)
    np.testing.assert_array_equal(by_column.predict(frame) == "yes", expected > 0)
    with pytest.raises(ValueError, match="needs task="):
        by_keyword.predict(frame)


def test_an_unseen_task_gets_the_shared_rule():
    scores, Y, _ = planted(200, [2, 2], [-2, -1])
    X, y, task = scores.reshape(-1, 1), Y.ravel(), np.tile([5, 7], 200)
    model = TaskThresholdClassifier(Passthrough()).fit(X, y, task=task)
    assert model.decision_function([[0.3]], task=[6]) == pytest.approx([0.3])
    pooled = TaskCalibratedClassifier(Passthrough()).fit(X, y).predict_proba([[0.3]])
    model = TaskCalibratedClassifier(Passthrough()).fit(X, y, task=task)
    np.testing.assert_allclose(model.predict_proba([[0.3]], task=[6]), pooled, atol=1e-3)


def test_given_thresholds_skip_cross_validation():
    scores, Y, _ = planted(20, [1, 1], [0, 0])
    model = TaskThresholdClassifier(Passthrough(), thresholds=[0.5, -1], cv="unusable")
    np.testing.assert_array_equal(model.fit(scores, Y).predict(scores), scores > [0.5, -1])
    with pytest.raises(ValueError, match="2 finite values"):
        model.set_params(thresholds=[0.5]).fit(scores, Y)


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_pipelines_and_searches(wrapper):
    X, Y, _ = planted(90, [6, 6], [0, 0])
    pipeline = make_pipeline(
        StandardScaler(), wrapper(OneVsRestClassifier(LogisticRegression()), cv=2)
    )
    grid = {f"{wrapper.__name__.lower()}__estimator__estimator__C": [0.1, 1]}
    assert GridSearchCV(pipeline, grid, cv=2).fit(X, Y.astype(int)).best_score_ > 0.8
    stacked = np.c_[X.ravel(), np.tile([0, 1], 90)]
    predicted = cross_val_predict(wrapper(Passthrough(1)), stacked, Y.ravel(), cv=2)
    assert np.mean(predicted == Y.ravel()) > 0.8


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_unusable_estimators_and_labels_are_named(wrapper):
    X, Y, _ = planted(20, [1, 1], [0, 0])
    with pytest.raises(TypeError, match="decision_function"):
        wrapper(KNeighborsClassifier()).fit(X, Y)
    with pytest.raises(ValueError, match="0, 1, or NaN"):
        wrapper(Passthrough()).fit(X, Y - [0, 1])
    with pytest.raises(ValueError, match="nested estimator"):
        wrapper(make_pipeline(StandardScaler(), Passthrough(1))).fit(X, Y[:, 0])


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_scikit_learn_contract(wrapper):
    check_estimator(wrapper(LogisticRegression(), cv=2), on_skip=None)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("wrapper", WRAPPERS)
@pytest.mark.parametrize("form", ["matrix", "keyword", "column"])
def test_wrapping_the_multi_task_model(wrapper, form):
    X, Y, _ = planted(80, [8, 8], [0, 0])
    truth, task, column = Y, {}, None
    if form == "matrix":
        Y = np.where(np.arange(80)[:, None] < [0, 10], np.nan, Y)
    else:
        site = np.arange(80) % 2
        truth = Y = np.where(Y[np.arange(80), site] == 1, "yes", "no")
        X, task, column = (
            (X, {"task": site}, None) if form == "keyword" else (np.c_[X, site], {}, 2)
        )
    model = wrapper(MTILSVMClassifier(task_column=column, random_state=0), cv=2).fit(X, Y, **task)
    assert model.score(X, truth, **task) > 0.8


@pytest.mark.parametrize("own_rows", [False, True])
def test_the_command_line_and_the_workflow_calibrate_as_the_wrappers_do(own_rows):
    values, y, _ = planted(90, np.array([1, 2, 4]), np.array([-2, 0, -1]))
    X, task = values, None
    if own_rows:
        values, y, task = values.ravel(), y.ravel(), np.tile(np.arange(3), 90)
        X = values[:, None]
    y[:4] = np.nan
    moved, calibrated = (wrapper(Passthrough()).fit(X, y, task=task) for wrapper in WRAPPERS)
    thresholds = decisions.learn_thresholds(values, y, task, 3, "f1")
    sigmoids = decisions.learn_sigmoids(values, y, task, 3)
    if own_rows:
        task[0] = -1  # a new task
    np.testing.assert_allclose(
        decisions.past_thresholds(thresholds, values, task), moved.decision_function(X, task)
    )
    np.testing.assert_allclose(
        decisions.label_probabilities(sigmoids, values, task),
        expit(calibrated.decision_function(X, task)),
    )


@pytest.mark.parametrize("wrapper", WRAPPERS)
def test_weights_act_as_repeated_rows(wrapper):
    scores, Y, _ = planted(300, [2], [0])
    y, counts = Y[:, 0], np.where(Y[:, 0] == 1, 1, 9)
    weighted = wrapper(Passthrough()).fit(scores, y, sample_weight=counts)
    repeated = wrapper(Passthrough()).fit(scores.repeat(counts, axis=0), y.repeat(counts))
    np.testing.assert_allclose(*(m.decision_function(scores) for m in (weighted, repeated)))


def test_a_task_is_the_same_as_a_number_and_as_text():
    scores, Y, _ = planted(200, [2, 2], [-2, 1])
    X, site = scores.reshape(-1, 1), np.tile([5, 7], 200)
    model = TaskCalibratedClassifier(Passthrough()).fit(X, Y.ravel(), task=site)
    assert (model.predict_proba(X, site.astype(str)) == model.predict_proba(X, site)).all()


def test_coin_flips_in_small_tasks_get_even_odds():
    rng, task = np.random.default_rng(0), np.arange(300).repeat(8)
    X, y = np.eye(300)[task], rng.integers(2, size=2400)

    class Pooled(LogisticRegression):
        def fit(self, X, y, task=None):
            return super().fit(X, y)

        def decision_function(self, X, task=None):
            return super().decision_function(X)

    model = TaskCalibratedClassifier(Pooled()).fit(X, y, task=task)
    assert model.pooled_sigmoid_ == pytest.approx([0, 0], abs=0.2)

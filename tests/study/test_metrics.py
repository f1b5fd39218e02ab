"""Every built-in metric against scikit-learn's, on the predictions that a study exports."""

import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm
from sklearn import metrics as oracle

from ilsvm.study.metrics import Entries, measure
from ilsvm.study.metrics.names import BY_FIFTH, QUANTILES, metric_names

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# Few trees, so that probabilities tie and reach 0 and 1.
FOREST = {"estimator": "sklearn.ensemble.ExtraTreesClassifier", "settings": {"n_estimators": 5}}
SVM = {"estimator": "sklearn.linear_model.RidgeClassifier"}
BANDS = """
from sklearn.linear_model import Ridge

class Bands(Ridge):
    def predict_interval(self, X, coverage):
        return self.predict(X) - coverage, self.predict(X) + abs(X[:, 0])
"""
TIMES = {"fit_seconds", "total_seconds", "active_features"}


def study(project, targets, kind, methods, task=False):
    table = pd.read_csv("my data.csv")
    columns = ["a", "b", "c", "site"] if task else ["a", "b", "c"]
    table[columns].assign(**targets(table)).to_csv("my data.csv", index=False)
    entry = {"train": "my data.csv", "target": list(targets(table)), "kind": kind}
    project.config["datasets"]["sites"] = entry | ({"task": "site"} if task else {})
    project.config["methods"] = methods
    project.study.update(methods=list(methods), seeds=1)


def labels(table):
    every = table.index
    return {
        "p": (table.y > 1.5).astype(float).mask(every % 5 == 0),
        "q": (table.a + table.c > 0.5).astype(float).mask(every % 7 == 0),
        "r": (table.b * table.c > 0).astype(int),
    }


def exported(method, *parts):
    rows = pd.read_csv(f"results/tiny/predictions/sites/{method}.csv")
    return [rows.filter(regex=f"^{part}(:|$)").to_numpy() for part in parts]


def assert_scores(cube, method, expected):
    assert set(expected) == set(cube.metric.values) - TIMES
    found = {name: cube.score.loc[method, 0, 0, name].item() for name in expected}
    assert found == pytest.approx(expected, nan_ok=True)


def binary_scores(Y, P, S, Q, groups):
    """`groups` holds a mask of the known entries of each label or task."""
    known, ranks = ~np.isnan(Y), Q if Q.size else S
    y, p, r = Y[known], P[known], ranks[known]

    def macro(function, values, **settings):
        return np.nanmean([function(Y[g], values[g], **settings) for g in groups])

    return {
        "accuracy": oracle.accuracy_score(y, p),
        "hamming_loss": oracle.hamming_loss(y, p),
        "f1_micro": oracle.f1_score(y, p),
        "f1_macro": macro(oracle.f1_score, P, zero_division=np.nan),
        "roc_auc": macro(oracle.roc_auc_score, S),
        "roc_auc_micro": oracle.roc_auc_score(y, r),
        "average_precision": oracle.average_precision_score(y, r),
        "average_precision_macro": macro(oracle.average_precision_score, ranks),
        "brier": oracle.brier_score_loss(y, r) if Q.size else np.nan,
        "log_loss": oracle.log_loss(y, r) if Q.size else np.nan,
    }


@pytest.mark.parametrize("task", [False, True])
def test_a_label_matrix_with_unknowns(project, direct, task):
    methods = {"forest": FOREST, "svm": SVM, "moved": SVM | {"thresholds": True}}
    if task:
        methods["forest"] = FOREST | {"tasks": "per-task"}
        methods["moved"]["tasks"] = "one-hot"
    study(project, labels, "labels", methods, task)
    cube = direct.run("export")
    assert json.loads(cube.dataset)["job"] == "labels"
    assert cube.task.values.tolist() == list("pqr")
    for method in methods:
        Y, P, S, Q = exported(method, "true", "predicted", "score", "probability")
        assert bool(Q.size) == (method != "svm") and np.isnan(Y).any()
        known, ranks = ~np.isnan(Y), Q if Q.size else S
        expected = binary_scores(Y, P, S, Q, [known & (np.arange(3) == j) for j in range(3)])
        expected["subset_accuracy"] = oracle.accuracy_score(np.where(known, Y, P), P)
        rows = zip(Y, ranks, known, strict=True)
        losses = [
            oracle.label_ranking_loss([y[k]], [r[k]]) if k.sum() > 1 else 0 for y, r, k in rows
        ]
        assert_scores(cube, method, expected | {"ranking_loss": np.mean(losses)})


def test_binary_tasks_with_their_own_rows(project, direct):
    study(project, lambda table: {"y": labels(table)["r"]}, "labels", {"forest": FOREST}, True)
    cube = direct.run("export")
    assert json.loads(cube.dataset)["job"] == "task-classes"
    *values, task = exported("forest", "true", "predicted", "score", "probability", "task")
    assert_scores(cube, "forest", binary_scores(*values, [task == t for t in np.unique(task)]))
    y, probability = (values[i][task == "east"] for i in (0, 3))
    found = cube.task_score.loc["forest", 0, 0, "east", "average_precision"].item()
    assert found == pytest.approx(oracle.average_precision_score(y, probability))


@pytest.mark.parametrize("names", [["no", "yes"], ["low", "mid", "top"]])
def test_classes(project, direct, names):
    def classes(table):
        return {"y": pd.qcut(table.y, len(names), names)}

    study(project, classes, "classes", {"forest": FOREST}, task=True)
    cube = direct.run("export")
    y, p, Q = (v.squeeze() for v in exported("forest", "true", "predicted", "probability"))
    is_binary = len(names) == 2
    auc = {} if is_binary else {"multi_class": "ovr", "average": "micro"}
    expected = {
        "accuracy": oracle.accuracy_score(y, p),
        "f1_macro": oracle.f1_score(y, p, average="macro"),
        "roc_auc_micro": oracle.roc_auc_score(y, Q[:, 1] if is_binary else Q, **auc),
        "brier": oracle.brier_score_loss(y, Q),
        "log_loss": oracle.log_loss(y, Q),
    }
    assert_scores(cube, "forest", expected)


def test_a_target_matrix_with_intervals(project, direct):
    project.write("mine.py", BANDS)
    methods = {"bands": {"estimator": "mine.Bands"}}
    study(project, lambda t: {"y": t.y, "z": 9 + t.a * t.b}, "regression", methods)
    cube = direct.run("export")
    assert json.loads(cube.dataset)["job"] == "targets"
    Y, P, low, high = exported("bands", "true", "predicted", "low", "high")
    np.testing.assert_allclose(P - low, 0.9)
    expected = {
        "explained_variance": 100 * oracle.r2_score(Y.ravel(), P.ravel()),
        "explained_variance_within": 100 * oracle.r2_score(Y, P, multioutput="variance_weighted"),
        "rmse": oracle.root_mean_squared_error(Y.ravel(), P.ravel()),
        "mae": oracle.mean_absolute_error(Y, P),
        "r2": oracle.r2_score(Y, P),
        "interval_coverage": np.mean((low <= Y) & (high >= Y)),
        "interval_width": np.mean(high - low),
        "interval_score": 20
        * (
            oracle.mean_pinball_loss(Y, low, alpha=0.05)
            + oracle.mean_pinball_loss(Y, high, alpha=0.95)
        ),
        "crps": np.nan,
    }
    ranked = np.take_along_axis((low <= Y) & (high >= Y), P.argsort(axis=0), axis=0)
    expected |= {f"coverage_fifth_{n}": f.mean() for n, f in enumerate(np.split(ranked, 5), 1)}
    assert_scores(cube, "bands", expected)


def test_undefined_labels_are_left_out_of_f1_and_auc_and_count_in_average_precision():
    Y = np.array([[1, 0], [0, 0], [np.nan, 0], [1, np.nan]])
    P = np.array([[1.0, 0], [0, 0], [1, 0], [0, 1]])
    entries = Entries("labels", Y, {"predictions": P, "scores": P})
    assert measure("accuracy", {}, entries) == pytest.approx(5 / 6)
    assert measure("f1_macro", {}, entries) == pytest.approx(2 / 3)
    assert measure("roc_auc", {}, entries) == pytest.approx(3 / 4)
    expected = oracle.average_precision_score(Y[:2], P[:2])
    first_rows = Entries("labels", Y[:2], {"scores": P[:2]})
    assert measure("average_precision_macro", {}, first_rows) == expected


def test_f1_matches_scikit_learn_when_classes_are_missing():
    rng = np.random.default_rng(1)
    y, predicted = rng.choice([0, 1, 2, 5], 100), rng.choice([0.0, 1, 3, 5], 100)
    found = measure("f1_macro", {}, Entries("classes", y, {"predictions": predicted}))
    assert found == pytest.approx(oracle.f1_score(y, predicted, average="macro"))


def test_a_constant_target_has_no_explained_variance_and_scikit_learns_r2():
    y = np.full(3, 0.5)
    entries = Entries("regression", y, {"predictions": y + 1})
    assert np.isnan(measure("explained_variance", {}, entries))
    assert measure("r2", {}, entries) == oracle.r2_score(y, y + 1)


def test_added_metrics_get_what_they_ask_for_and_one_that_raises_is_named(project, direct):
    study(project, labels, "labels", {"forest": FOREST, "svm": SVM})
    added = {
        "flat": {"function": "accuracy_score"},
        "rows": {"function": "accuracy_score", "over": "matrix"},
        "each": {"function": "f1_score", "over": "tasks"},
        "brier": {"function": "brier_score_loss", "over": "entries", "input": "probabilities"},
        "broken": {"function": "label_ranking_loss", "over": "entries"},
    }
    project.config["metrics"] = {
        name: metric | {"function": f"sklearn.metrics.{metric['function']}"}
        for name, metric in added.items()
    }
    project.study["metrics"] = list(added)
    cube = direct.run("export")
    assert (cube.status == "ok").all()
    Y, P, Q = exported("forest", "true", "predicted", "probability")
    known, score = ~np.isnan(Y), cube.score.loc["forest", 0, 0].to_series()
    whole = known.all(axis=1)
    assert score["flat"] == pytest.approx(score["accuracy"])
    assert score["rows"] == oracle.accuracy_score(Y[whole], P[whole]) != score["flat"]
    assert score["each"] == pytest.approx(score["f1_macro"])
    assert score["brier"] == oracle.brier_score_loss(Y[known], Q[known])
    assert cube.score.loc["svm", 0, 0, "brier"].isnull()
    assert cube.score.sel(metric="broken").isnull().all()
    described = json.loads(cube.study)
    assert described["metric_notes"] == {"flat": "over entries"}
    assert list(described["metric_errors"]) == ["broken"]


def test_tuning_by_probabilities_and_its_time(project, direct):
    logistic = {"estimator": "sklearn.linear_model.LogisticRegression", "grid": {"C": [1e-6, 1]}}
    svm = SVM | {"grid": {"alpha": [1, 2]}}
    methods = {"logistic": logistic, "svm": svm, "moved": svm | {"thresholds": True}}
    methods["heir"] = {"extends": "logistic", "tuned_as": "logistic"}
    study(project, labels, "labels", methods)
    project.study["per_dataset"] = {"sites": {"select_by": "log_loss"}}
    cube = direct.run()
    assert (cube.status == "ok").all() and json.loads(cube.study)["select_by"] == "log_loss"
    weak, strong = cube.candidate_score.loc["logistic", 0].values
    assert strong < weak < np.log(2) + 0.05 and direct.chosen(cube, "logistic") == {"C": 1}
    assert "no probabilities, so it is tuned by f1_micro" in cube.warnings.loc["svm", 0, 0].item()
    assert "tuned by" not in cube.warnings.loc["moved", 0, 0].item()
    fit, total = (cube.score.loc[:, 0, 0, name] for name in ("fit_seconds", "total_seconds"))
    np.testing.assert_allclose(total - fit, cube.tune_seconds.values[[0, 1, 2, 0], 0])


def random_outputs(kind, rng, n=60):
    if kind == "classes":
        p = rng.dirichlet(np.ones(3), n)
        outputs = {"predictions": p.argmax(axis=1), "probabilities": p}
        return rng.integers(3, size=n).astype(float), outputs
    p = rng.random((n, 3)).round(1)
    y = np.where(rng.random((n, 3)) < 0.1, np.nan, rng.random((n, 3)) < p)
    if kind == "labels":
        return y, {"predictions": (p > 0.5) * 1.0, "scores": p - 0.5, "probabilities": p}
    factors = {"interval": [0, 2], "quantiles": QUANTILES}
    return y, {"predictions": p} | {name: p[..., None] * by for name, by in factors.items()}


@pytest.mark.parametrize("kind", ["classes", "labels", "regression"])
def test_weights_act_as_copies_of_rows_whatever_their_scale(kind):
    rng = np.random.default_rng(0)
    y, outputs = random_outputs(kind, rng)
    task, copies = rng.integers(3, size=len(y)), rng.integers(1, 6, size=len(y))
    rows = np.repeat(np.arange(len(y)), copies)
    repeated = Entries(kind, y[rows], {k: v[rows] for k, v in outputs.items()}, task[rows])
    added = {"mine": {"function": "sklearn.metrics.mean_absolute_error"}}
    for name in set(metric_names(kind, added)) - set(BY_FIFTH):  # fifths count rows, not weight
        weighted = measure(name, added, Entries(kind, y, outputs, task, copies / 1000))
        assert weighted == pytest.approx(measure(name, added, repeated)), name
        assert weighted != pytest.approx(measure(name, added, Entries(kind, y, outputs, task)))


def test_the_crps_is_close_to_the_formula_for_a_normal_forecast():
    z = np.random.default_rng(0).normal(size=500)
    exact = np.mean(z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - np.pi**-0.5)
    outputs = {"quantiles": np.tile(norm.ppf(QUANTILES, 5, 3), (500, 1))}
    found = measure("crps", {}, Entries("regression", 5 + 3 * z, outputs))
    assert found == pytest.approx(3 * exact, rel=0.005)


def test_the_poisson_deviance_punishes_a_prediction_below_zero_only_if_there_was_a_count():
    def deviance(y):
        entries = Entries("regression", np.array([y]), {"predictions": np.array([-0.5])})
        return measure("poisson_deviance", {}, entries)

    assert deviance(0.0) == pytest.approx(0)
    assert 70 < deviance(1.0) < 71
    assert np.isnan(deviance(-1.0))

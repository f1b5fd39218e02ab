"""Scores against a constant, probabilities, thresholds, intervals, new tasks and the page."""

import re
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, softmax
from sklearn.metrics import f1_score

import ilsvm
from ilsvm.explain import explain_model
from ilsvm.storage import read_model_file

MODELS = {"paper": "--model paper --C 1 --folds 2", "kernel": "--model kernel --folds 2"}
each_model = pytest.mark.parametrize("model", MODELS.values(), ids=MODELS)


def patients(count, seed, sites=("north", "south", "west")):
    """Columns named `p…` hold the true probabilities."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(count, 2)).round(3), columns=["a", "b"])
    table["site"] = np.resize(sites, count)
    level = table.site.map({"north": -1, "west": 1}).fillna(0)
    table["p_ill"], table["p_rare"] = expit(2 * table.a + level), expit(1.3 * table.b - 3)
    for name in ("ill", "rare"):
        table[name] = np.where(rng.random(count) < table[f"p_{name}"], "Yes", "No")
    chances = softmax(np.c_[2 * table.a, 2 * table.b, np.zeros(count)], axis=1)
    table[["p_x", "p_y", "p_z"]] = chances
    table["kind"] = [rng.choice(list("xyz"), p=p) for p in chances]
    table["size"] = 3 * table.a + 2 * level + rng.normal(size=count)
    table["mass"] = 100 * table.b + 10 * rng.normal(size=count)
    table["luck"] = rng.normal(size=count)
    return table


@pytest.fixture
def fit(run):
    """Fits some targets of 300 rows, and leaves 1000 other rows in new.csv."""

    def fit(targets, options, task=False):
        columns = ["a", "b", *["site"] * task, *targets.split()]
        patients(300, 0)[columns].to_csv("train.csv", index=False)
        patients(1000, 1).to_csv("new.csv", index=False)
        roles = f"--target {targets}" + " --task site" * task
        return run(f"fit train.csv {roles} {options} -o model.nc").err

    return fit


NEW = patients(1000, 1)


def printed(err, name):
    line = r"new rows +\S+ ± \S+" if name == "constant" else f"  {name}"
    return float(re.search(rf"(?m)^{line} +(\S+)", err)[1])


@each_model
def test_probabilities_are_near_the_true_ones_and_a_new_site_is_served(run, fit, model):
    err = fit("ill", f"{model} --select-by accuracy", task=True)
    share = np.mean(patients(300, 0).ill == "Yes")
    assert printed(err, "constant") == pytest.approx(max(share, 1 - share), abs=0.005)
    assert "warning" not in err
    table = run("predict model.nc new.csv --probabilities").table()
    assert list(table) == ["ill", "probability:No", "probability:Yes"]
    assert_allclose(table["probability:No"] + table["probability:Yes"], 1)
    assert np.mean(abs(table["probability:Yes"] - NEW.p_ill)) < 0.07

    moon = patients(200, 2, sites=["moon"])
    moon.to_csv("moon.csv", index=False)
    if "kernel" in model:
        assert "warning: New" in run("predict model.nc moon.csv").err
    else:
        assert "add --new-tasks" in run("predict model.nc moon.csv", 1).err
    result = run("predict model.nc moon.csv --probabilities --new-tasks")
    assert "tasks share: 'moon'" in result.err and "warning" not in result.err
    assert np.mean(abs(result.table()["probability:Yes"] - moon.p_ill)) < 0.07
    assert "A classifier has no --interval" in run("predict model.nc new.csv --interval", 1).err


@pytest.mark.parametrize(
    ("model", "task"),
    [(f"{MODELS['paper']} --set n_estimators=1", False), (MODELS["kernel"], True)],
)
def test_probabilities_of_classes(run, fit, model, task):
    fit("kind", model, task)
    table = run("predict model.nc new.csv --probabilities").table()
    found = table[[f"probability:{name}" for name in "xyz"]].to_numpy()
    assert_allclose(found.sum(axis=1), 1)
    assert list(np.array(list("xyz"))[found.argmax(axis=1)]) == list(table.kind)
    assert np.mean(abs(found - NEW[["p_x", "p_y", "p_z"]].to_numpy())) < 0.07


def test_thresholds_are_saved_but_change_nothing_until_they_are_asked_for(run, fit):
    err = fit("ill rare", "--C 1 --folds 2 --select-by f1_macro")
    assert printed(err, "thresholds") > printed(err, "C = 1")
    plain = run("predict model.nc new.csv --probabilities").table()
    model = ilsvm.load_model("model.nc")
    assert isinstance(model[-1], ilsvm.MTILSVMClassifier)
    assert ((plain[["ill", "rare"]] == "Yes") == model.predict(NEW)).all(axis=None)
    assert np.mean(abs(plain["probability:rare"] - NEW.p_rare)) < 0.05
    tuned = run("predict model.nc new.csv --thresholds --scores").table()
    assert ((tuned["score:rare"] > 0) == (tuned.rare == "Yes")).all()
    before, after = (f1_score(NEW.rare, t.rare, pos_label="Yes") for t in (plain, tuned))
    assert after > before + 0.05


@each_model
def test_a_model_that_is_no_better_than_a_constant_is_warned_of(run, fit, model):
    err = fit("luck", model)
    assert printed(err, "constant") == pytest.approx(0, abs=0.005)
    assert "on new rows, the model of 'luck' is no better than a constant" in err
    run("explain model.nc")
    assert "no better than a constant" in Path("model.html").read_text("utf-8")


def test_the_constant_for_f1_always_says_yes(run):
    table = patients(300, 0)
    table[["luck", "rare"]].to_csv("train.csv", index=False)
    err = run("fit train.csv --kind labels --C 1 --folds 2 -o model.nc").err
    expected = f1_score(table.rare == "Yes", np.ones(300))
    assert printed(err, "constant") == pytest.approx(expected, abs=0.005)
    assert "no better than a constant" in err


def test_a_loss_chooses_its_lowest_value(fit):
    err = fit("size", "--C 1e-6 1 --folds 2 --select-by mae")
    assert re.search(r"C = 1 +\S+ ± \S+  chosen", err) and "warning: By" not in err
    size = patients(300, 0)["size"]
    assert printed(err, "constant") == pytest.approx(np.mean(abs(size - size.median())), abs=0.005)


@pytest.mark.parametrize(
    ("model", "targets"), [(MODELS["paper"], "size"), (MODELS["kernel"], "size mass")]
)
def test_intervals_cover_as_asked(run, fit, model, targets):
    fit(targets, model, task=True)
    for flag, coverage in (("--interval", 0.9), ("--interval 0.5", 0.5)):
        table = run(f"predict model.nc new.csv {flag}").table()
        for name in targets.split():
            inside = NEW[name].between(table[f"low:{name}"], table[f"high:{name}"])
            assert inside.mean() == pytest.approx(coverage, abs=0.08)
    assert "It has --interval" in run("predict model.nc new.csv --probabilities", 1).err


def test_a_file_without_calibration_says_how_to_get_it(run, fit):
    fit("ill", "--C 1 --folds 0", task=True)
    for flag in ("--probabilities", "--thresholds"):
        err = run(f"predict model.nc new.csv {flag}", 1).err
        assert f"holds no {flag}" in err and "fit the model again" in err


def test_a_format_1_file_has_no_interval_but_serves_new_tasks_and_is_explained(run):
    shutil.copy(Path(__file__).parents[1] / "storage/format-1/tasks.nc", "old.nc")
    model = ilsvm.load_model("old.nc")
    rows = pd.DataFrame(np.ones((2, model.n_features_in_))).add_prefix("c").assign(site="moon")
    rows.to_csv("new.csv", index=False)
    command = "predict old.nc new.csv --task site --new-tasks"
    assert_allclose(
        run(command).table().prediction, model.shared_coef_.sum() + model.shared_intercept_
    )
    assert "Fit it again" in run(f"{command} --interval", 1).err
    assert "Wrote old.html" in run("explain old.nc").err


def test_a_failed_cross_validation_loses_no_model(run):
    table = patients(40, 0)[["a", "b", "site"]]
    table.assign(kind=table.site).to_csv("train.csv", index=False)
    costs = "--set n_estimators=1 cost=[[0,1,1],[1,0,1],[1,1,0]]"  # each fold lacks a class
    err = run(f"fit train.csv --group site --folds 3 --C 1 -o model.nc {costs}").err
    assert "warning: The cross-validation failed on new site" in err
    assert read_model_file("model.nc")[2]["validation"]["of"] == "'kind' on new rows"


def test_the_model_remembers_how_its_file_was_read_and_doubts_show_once(run):
    table = patients(60, 0)[["a", "b", "size"]]
    table.insert(0, "row", range(1, 61))
    table.loc[3, "a"] = -999
    table.to_csv("train.csv", index=False)
    err = run("fit train.csv --missing -999 --C 1 --folds 0 -o model.nc").err
    assert len(re.findall("'row'", err)) == len(re.findall("warning: .*'row'", err)) == 1
    assert abs(run("predict model.nc train.csv").table()["size"][3]) < 5


@pytest.mark.slow
@each_model
def test_the_page_is_in_the_files_own_words(run, fit, model):
    fit("ill", model, task=True)
    assert "Wrote page.html" in run("explain model.nc train.csv --refits 2 -o page.html").err
    page = Path("page.html").read_text("utf-8")
    for words in ("predicts ill", "ill = Yes", "How each site departs", "north", "refitted 2"):
        assert words in page
    assert explain_model("model.nc", pd.read_csv("train.csv"), refits=2).to_html() == page


def test_a_wide_sparse_file_is_explained_by_its_weightiest_inputs(run):
    values = np.random.default_rng(0).normal(size=(40, 2)).round(2)
    Path("wide.svm").write_text("".join(f"{3 * b:.2f} 1:{a} 5000:{b}\n" for a, b in values))
    run("fit wide.svm --C 1 --folds 0 -o model.nc")
    assert "only the 3 with" in run("explain model.nc wide.svm --refits 2 --max-inputs 3").err
    page = Path("model.html").read_text("utf-8")
    assert re.search(r"clearly depends on\s+<b>f5000</b>", page)

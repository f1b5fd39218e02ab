"""`ilsvm inspect`, `fit`, `predict` and `init`."""

import io
import os
import re
import subprocess
import sys
from importlib.metadata import version

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose
from sklearn.datasets import dump_svmlight_file
from sklearn.pipeline import make_pipeline

import ilsvm
from ilsvm.cli import main
from ilsvm.datasets import Preprocessor, read_dataset

QUICK = "--set n_estimators=1 truncation=10"


def only(frame, *columns):
    frame[list(columns)].to_csv("data.csv", index=False)


def test_inspect_reports_what_was_read(run, frame):
    out = run("inspect all.csv --target hot wet --ignore kind size").out
    assert re.search(r"Kind +labels\nRows +60\nFeatures +4\n", out)
    assert "2 categories: 'blue', 'red'" in out
    assert f"'Yes' ({(frame.a > 0).sum()})" in out
    assert "(see --kind)" in out


def test_classes_are_predicted_from_columns_matched_by_name(run, frame):
    only(frame.assign(kind=frame.kind.mask(frame.index < 2)), "a", "b", "colour", "kind")
    fitted = run(f"fit data.csv --C 1 --folds 0 --output new/model.nc {QUICK}")
    assert fitted.out == ""
    assert "Held-out" not in fitted.err
    assert "2 row(s) have no known target" in fitted.err
    shuffled = frame[["site", "colour", "b", "a"]].rename(columns=str.upper)
    shuffled.to_csv("other.csv", index=False, sep=";", decimal=",", encoding="utf-16")
    result = run("predict new/model.nc other.csv --scores")
    table = result.table()
    assert list(table) == ["kind", "score:=cat", "score:dog", "score:eel"]
    assert set(table.kind) == {"'=cat", "dog", "eel"}  # text, not a formula
    assert (table.kind.str.lstrip("'") == frame.kind).mean() > 0.9
    assert "does not use 'SITE'" in result.err
    assert_allclose(table.iloc[:, 1:], ilsvm.load_model("new/model.nc").decision_function(shuffled))


def test_labels_are_predicted_in_the_files_own_words(run, frame):
    only(frame, "hot", "a", "b", "wet")
    run("fit data.csv --target hot wet --C 1 --folds 0 -o model.nc")
    table = run("predict model.nc all.csv --keep site --scores").table()
    assert list(table) == ["site", "hot", "wet", "score:hot", "score:wet"]
    assert (table[["site", "hot", "wet"]] == frame[["site", "hot", "wet"]]).mean().min() > 0.9


def test_scores_of_tasks_with_their_own_rows(run, frame):
    only(frame, "a", "b", "site", "hot")
    run("fit data.csv --task site --C 1 --folds 0 -o model.nc")
    table = run("predict model.nc data.csv --scores").table()
    assert ((table["score:Yes"] > 0) == (table.hot == "Yes")).all()
    assert (table.hot == frame.hot).mean() > 0.9


def test_cross_validation_chooses_the_best_c_and_tasks_are_checked(run, frame):
    only(frame, "a", "b", "site", "size")
    err = run("fit data.csv --task site --C 1e-6 1 --folds 2 -o model.nc").err
    assert re.search(r"C = 1 +(9\d|100)\.\d+ ± \S+  chosen", err)
    assert "fit/s" not in err  # no progress bar off a terminal
    assert ilsvm.load_model("model.nc")[-1].C == 1
    assert_allclose(run("predict model.nc data.csv").table()["size"], frame["size"], atol=1)

    only(frame.assign(site=frame.site.mask(frame.index == 3, "east")), "a", "b", "site")
    assert "line 5, column 'site': the task 'east'" in run("predict model.nc data.csv", 1).err
    run(
        "fit all.csv --task site --ignore 3 5 6 7 -C 1 --folds 0 -o m.nc "
        "--set handle_unknown_task=shared"
    )
    assert len(run("predict m.nc data.csv").table()) == 60
    only(frame, "a", "b")
    assert "lacks the task column 'site'" in run("predict model.nc data.csv", 1).err
    only(frame, "a", "site")
    assert "lacks 1 column(s) that training used: 'b'" in run("predict model.nc data.csv", 1).err


def test_libsvm_indices_keep_their_meaning_at_prediction(run, tmp_path):
    X = np.random.default_rng(0).normal(size=(40, 3))
    dump_svmlight_file(X, X @ [5, 1, -2], "train.svm", zero_based=True)
    run("fit train.svm --C 1 --folds 0 -o model.nc")
    (tmp_path / "new.svm").write_text("0 1:1\n0 1:2 7:9\n")  # alone, this would look 1-based
    expected = ilsvm.load_model("model.nc").predict(np.array([[0, 1, 0], [0, 2, 0]]))
    assert_allclose(run("predict model.nc new.svm").table().label, expected)


def test_models_saved_from_python(run, frame):
    model = ilsvm.MTILSVMRegressor(random_state=0)
    model.fit(frame[["a", "b"]].to_numpy(), frame["size"], task=frame.site).save("bare.nc")
    only(frame, "a", "b", "site")
    expected = model.predict(frame[["a", "b"]].to_numpy(), task=frame.site)
    assert_allclose(run("predict bare.nc data.csv --task site").table().prediction, expected)
    assert "List the others in --ignore" in run("predict bare.nc all.csv --task site", 1).err

    model.fit(frame[["b", "a"]], frame["size"], task=frame.site).save("framed.nc")
    result = run("predict framed.nc all.csv --task site")
    assert_allclose(result.table().prediction, model.predict(frame[["b", "a"]], task=frame.site))
    assert "warning" not in result.err

    data = read_dataset("all.csv", "hot", "site", ignore=["kind", "wet", "size"])
    calibrated = ilsvm.TaskCalibratedClassifier(ilsvm.MTILSVMClassifier(random_state=0), cv=2)
    pipeline = make_pipeline(Preprocessor.for_dataset(data), calibrated)
    pipeline.fit(data.X, data.y, taskcalibratedclassifier__task=data.task)
    ilsvm.save_model(pipeline, "named.nc", dataset=data)
    table = run("predict named.nc all.csv --scores").table()
    assert_allclose(table["probability:Yes"], pipeline.predict_proba(data.X, task=data.task)[:, 1])


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("inspect nothing.csv", "nothing.csv: No such file"),
        ("inspect .", "Is a directory"),
        ("inspect all.csv --target nope", "no column 'nope', which --target names"),
        ("inspect all.csv --limits rows=5", "past the limit of 5"),
        ("inspect all.csv --limits row=5", "'row' is not a limit"),
        ("inspect all.csv --encoding klingon", "not a known text encoding"),
        ("inspect all.csv --format matlab", "damaged"),
        ("fit all.csv -o all.csv", "would replace the data"),
        ("fit all.csv -o all.csv/model.nc", "cannot write"),
        ("fit all.csv -o m.nc --model paper --folds 1", "Cannot make 1 folds"),
        ("fit all.csv -o m.nc --set alfa=1", "no parameter 'alfa'"),
        ("fit all.csv -o m.nc --set alpha=-1", "alpha"),
        ("fit all.csv -o m.nc --set truncation=many", "truncation"),
        ("fit all.csv -o m.nc --model paper --target kind --task site", "this target has classes"),
        (
            "fit all.csv -o m.nc --model paper --target a b --task site",
            "here are several. Add --model kernel",
        ),
        ("fit all.csv -o m.nc --model kernel -C 1", "tunes itself"),
        ("fit all.csv -o m.nc --select-by accuracy", "does not suit regression"),
        (
            "fit all.csv -o m.nc --target hot --model paper --select-by brier",
            "needs --model kernel",
        ),
        ("explain all.csv", "not an ilsvm model"),
        ("explain m.nc all.csv -o all.csv", "would replace the data"),
        ("predict all.csv all.csv", "not an ilsvm model"),
        ("predict nothing.nc all.csv", "nothing.nc: No such file"),
        ("init all.csv", "all.csv"),
    ],
)
def test_bad_input_gets_a_message_and_a_failing_status(run, frame, command, message):
    last = run(command, status=1).err.splitlines()[-1]
    assert last.startswith("error: ")
    assert message in last
    assert os.listdir() == ["all.csv"]


def test_init_keeps_edits_and_its_commented_example_is_valid(run, tmp_path):
    from ilsvm.study.plan._plan import Plan

    run("init . --example")
    config = tmp_path / "config.yaml"
    head, _, example = config.read_text().partition("# datasets:")
    edited = head + re.sub(r"(?m)^# ?", "", "datasets:" + example)
    config.write_text(edited)
    assert "Kept your config.yaml" in run("init .").err
    assert config.read_text() == edited
    assert Plan(yaml.safe_load(edited)).study("mine").targets()
    assert (tmp_path / "profiles/slurm/config.yaml").is_file()


def test_version_and_a_progress_bar_on_a_terminal(frame, tmp_path, monkeypatch):
    command = [sys.executable, "-m", "ilsvm", "--version"]
    assert subprocess.check_output(command, text=True) == f"ilsvm {version('ilsvm')}\n"

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    monkeypatch.chdir(tmp_path)
    assert main(["fit", "all.csv", "-C", "1", "--folds", "2", "-o", "model.nc"]) == 0
    assert "0/3" in sys.stderr.getvalue()

"""A user's program for release 8f198b9. Later releases must pass it unchanged: never edit it.

That release made every file beside it: folder/ by `ilsvm init folder --example`, models/ with
the outputs that it computed from them, and cubes/. mine.yaml and workbook.xlsx are the user's.
New fits may score otherwise, messages may be reworded, and outputs may gain columns and files.
"""

import io
import json
import os
import shlex
import shutil
import subprocess
import sys
from importlib.metadata import entry_points
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import xarray as xr
import yaml
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.io import savemat
from sklearn.pipeline import make_pipeline

import ilsvm
from ilsvm import baselines, datasets, dual, plots
from ilsvm.report import build_reference, build_report
from ilsvm.study import WORKFLOW, read_cube

HERE = Path(__file__).parent
MODELS = json.loads((HERE / "models/expected.json").read_text())
ENTRIES = yaml.safe_load((HERE / "mine.yaml").read_text(encoding="utf-8"))["datasets"]
pytestmark = pytest.mark.filterwarnings("ignore")

X = np.random.default_rng(0).normal(size=(60, 4))
SITE = np.array(["north", "south", "west"])[np.arange(60) % 3]
CLASSES = np.array(["a", "b", "c"])[X[:, :3].argmax(axis=1)]
LABELS = (X[:, :2] > 0).astype(float)
NUMBERS = X[:, 0] - X[:, 1] + (SITE == "north")
WEIGHTS = 1.0 + np.arange(60) % 2
ODD = "Doses\nfamily;dose;weight;note;größe\nf0;0;-999;x;S\n" + "".join(
    f"f{n // 2};{n % 3};{n * 7 % 11},5;x;{'SL'[n % 2]}\n" for n in range(1, 24)
)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Work in a copy of the released folder, with the user's own files added."""
    folder = shutil.copytree(HERE / "folder", tmp_path / "my study")
    monkeypatch.chdir(folder)
    for name in ("mine.yaml", "workbook.xlsx"):
        shutil.copy(HERE / name, name)
    Path("odd.txt").write_text(ODD, encoding="cp1252")
    Path("first.txt").write_text("".join(f"{row}\n" for row in range(1, 101)))
    Path("last.txt").write_text("".join(f"{row}\n" for row in range(151, 201)))
    Path("mine.py").write_text("from sklearn.linear_model import LogisticRegression as Logistic\n")
    Path("mirror/remote").mkdir(parents=True)
    Path("mirror/remote/rows.csv").write_bytes(b"a,y\n0.5,1.5\n2.5,0.25\n1.25,3.5\n")
    monkeypatch.setenv("ILSVM_DATA_MIRROR", str(folder / "mirror"))
    return folder


def missing(names, found):
    return set(names.split()) - set(found)


def build(kind, **parameters):
    """Pass the parameters by position, and check that they arrive under their names."""
    assert parameters.items() <= kind(*parameters.values()).get_params().items()
    return kind(**parameters)


# Estimators

SHARED = dict(
    C=2.0, alpha=2.0, truncation=6, joint=True, include_inputs=True, fit_intercept=True,
    scaling="overall", likelihood_weight=0.5, margin_weight=2.0, noise_variance="estimate",
    prior_variance=1.0, inference="adaptive", n_init=2, n_estimators=2, solver="osqp", tol=1e-2,
    max_iter=5, warm_start=True, n_jobs=1, random_state=0, verbose=0,
)  # fmt: skip
TASKS = dict(shared_mean=True, task_column=None, handle_unknown_task="shared")
FITTED = """n_active_features_ feature_usage_ components_ latent_coef_ objective_history_ n_iter_
    converged_ duality_gap_ estimators_ C_ likelihood_weight_ margin_weight_ noise_variance_
    prior_variance_ fit_intercept_ loss_ scaling_ solver_ n_estimators_ tol_ max_iter_"""


def check_fitted(model, more):
    assert not [name for name in f"{FITTED} {more}".split() if not hasattr(model, name)]
    assert model.components_.shape[1] == X.shape[1] and len(model.transform(X)) == len(X)
    assert len(model.estimators_) == model.n_estimators_ == 2 and model.scaling_ == "overall"


def test_classes(tmp_path):
    own = dict(loss="hinge", cost=1 - np.eye(3), class_weight="balanced")
    model = ilsvm.ILSVMClassifier(**SHARED, **own)
    model.fit(X, CLASSES, sample_weight=WEIGHTS, X_unlabeled=X[:5])
    check_fitted(model, "classes_")
    assert_array_equal(model.classes_[model.decision_function(X).argmax(axis=1)], model.predict(X))
    assert model.score(X, CLASSES, sample_weight=WEIGHTS) > 0.6
    model.save(tmp_path / "model.nc")
    assert_array_equal(ilsvm.load_model(tmp_path / "model.nc").predict(X), model.predict(X))
    figures = [plots.plot_objective(model), plots.plot_feature_usage(model)]
    figures += [plots.plot_components(model), plots.plot_codes(model, X, CLASSES)]
    assert all(isinstance(figure, Figure) for figure in figures)


def test_labels():
    model = ilsvm.MTILSVMClassifier(**SHARED, **TASKS, loss="squared_hinge", class_weight=None)
    Y = np.where(np.eye(60, 2), np.nan, LABELS)
    model.fit(sparse.csr_array(X), Y, sample_weight=WEIGHTS, X_unlabeled=sparse.csr_array(X[:5]))
    check_fitted(model, "classes_ tasks_ label_values_ shared_mean_")
    assert_allclose(model.decision_function(X), X @ model.coef_.T + model.intercept_, atol=1e-8)
    assert model.predict(X).shape == Y.shape and model.score(X, Y) > 0.6
    model = ilsvm.MTILSVMClassifier(random_state=0).fit(X, LABELS[:, 0], task=SITE)
    assert model.score(X, LABELS[:, 0], task=SITE) > 0.6


def test_regression():
    model = ilsvm.MTILSVMRegressor(**SHARED, **TASKS, loss="epsilon_insensitive", epsilon=0.1)
    model.fit(X, NUMBERS, task=SITE, sample_weight=WEIGHTS, X_unlabeled=X[:5])
    check_fitted(model, "coef_ intercept_ tasks_ shared_mean_")
    assert list(model.tasks_) == ["north", "south", "west"]
    assert model.score(X, NUMBERS, sample_weight=WEIGHTS, task=SITE) > 0.5
    assert np.isfinite(model.predict(X[:1], task=["new"])).all()
    frame = pd.DataFrame(X, columns=list("abcd")).assign(site=SITE)
    model = ilsvm.MTILSVMRegressor(task_column="site", random_state=0)
    assert model.fit(frame, NUMBERS).score(frame, NUMBERS) > 0.5
    assert issubclass(ilsvm.TruncationWarning, Warning)
    with pytest.raises(ValueError):
        model.predict(frame.assign(site="new"))


@pytest.mark.parametrize(
    "setting",
    [
        {"inference": "2011", "solver": "newton"},
        {"joint": False, "solver": "osqp-full", "scaling": "none", "fit_intercept": False},
        {"scaling": "columns", "noise_variance": 0.5, "prior_variance": "estimate"},
    ],
)
def test_other_settings(setting):
    small = {"truncation": 4, "max_iter": 3, "random_state": 0, **setting}
    squared = {"loss": "squared_epsilon_insensitive"}
    assert ilsvm.ILSVMClassifier(**small).fit(X, CLASSES).predict(X).shape == (60,)
    assert ilsvm.MTILSVMClassifier(**small).fit(X, LABELS).predict(X).shape == (60, 2)
    assert ilsvm.MTILSVMRegressor(**small, **squared).fit(X, X[:, :3]).predict(X).shape == (60, 3)


def test_thresholds_and_probabilities(tmp_path):
    inner = ilsvm.MTILSVMClassifier(truncation=6, max_iter=5, random_state=0)
    tuned = ilsvm.TaskThresholdClassifier(inner, "f1_micro", cv=2, thresholds=None, random_state=0)
    pipeline = make_pipeline(build(ilsvm.RBFMap, gamma=0.5, n_components=9, random_state=0), tuned)
    scores = pipeline.fit(X, LABELS).decision_function(X)
    assert len(tuned.thresholds_) == 2
    assert_array_equal(pipeline.predict(X), scores > 0)
    ilsvm.save_model(pipeline, tmp_path / "model.nc", keep_rows=True)
    assert_allclose(ilsvm.load_model(tmp_path / "model.nc").decision_function(X), scores)
    for metric in ("f1", "f1_micro", "f1_macro", "accuracy"):
        cuts = ilsvm.choose_thresholds(scores=X[:, :2] + 5, Y=LABELS, metric=metric)
        assert_allclose(cuts, [5, 5], atol=1)
    given = ilsvm.TaskThresholdClassifier(estimator=inner, metric="f1", thresholds=cuts)
    assert_array_equal(given.fit(X, LABELS).thresholds_, cuts)
    calibrated = ilsvm.TaskCalibratedClassifier(estimator=inner, cv=2, random_state=0)
    calibrated.fit(X, LABELS[:, 0], task=SITE, sample_weight=WEIGHTS)
    assert_allclose(calibrated.predict_proba(X, task=SITE).sum(axis=1), 1)
    assert len(calibrated.slopes_) == len(calibrated.intercepts_) == 3
    assert calibrated.score(X, LABELS[:, 0], task=SITE) > 0.6


def test_duals():
    signs, classes = 2 * LABELS[:, 0] - 1, X[:, :3].argmax(axis=1)
    rows = {"sample_weight": WEIGHTS, "offset": np.zeros(60)}
    first = dual.solve_binary(X, signs, 1, 1e-4, loss="hinge", solver="osqp", **rows)
    solutions = [
        dual.solve_binary(F=X, y=signs, C=1, tol=1e-4, loss="squared_hinge", init=first),
        dual.solve_regression(X, NUMBERS, 1, 0.1, 1e-4, init=None, solver="newton", **rows),
        dual.solve_regression(F=X, y=NUMBERS, C=1, epsilon=0, loss="squared_epsilon_insensitive"),
        dual.solve_multiclass(X, classes, 1, 1e-4, cost=1 - np.eye(3), offset=np.zeros((60, 3))),
        dual.solve_multiclass(
            X, classes, C=1, loss="hinge", sample_weight=WEIGHTS, init=None, solver="coordinate"
        ),
    ]
    for found in (first, *solutions):
        assert isinstance(found, dual.DualSolution) and isinstance(found.solver, str)
        assert found.gap <= 1e-4
        distance = np.linalg.norm(found.weights - found.multipliers.T @ X)
        assert distance <= np.sqrt(2e-4 * found.objective)
    assert issubclass(dual.DualGapWarning, Warning)


def test_baselines():
    steps = {"noise": 0.1, "n_steps": 20, "learning_rate": 0.01, "random_state": 0}
    sweeps = {"fit_intercept": True, "truncation": 3, "n_sweeps": 10, "random_state": 0}
    kernel = build(baselines.KernelSVMClassifier, C=1.0, gamma=0.5)
    for model in (
        build(baselines.HarmoniumSVMClassifier, n_components=3, C=0.1, **steps),
        build(
            baselines.MaxMarginHarmoniumClassifier, n_components=3, C=1, margin_weight=9, **steps
        ),
        make_pipeline(baselines.Densifier(), baselines.CommonScaler(), kernel),
    ):
        assert set(model.fit(sparse.csr_array(X), CLASSES).predict(X)) <= set(CLASSES)
        assert model.decision_function(X).shape == (60, 3)
    for model in (
        build(baselines.MatrixStickBreakingClassifier, **sweeps),
        build(baselines.PredictorSubspaceClassifier, factorise_inputs=True, **sweeps),
        kernel,
    ):
        assert model.fit(X, LABELS).decision_function(X).shape == (60, 2)
        assert model.fit(X, LABELS[:, 0], task=SITE).predict(X, task=SITE).shape == (60,)
    for model in (
        build(baselines.SingleTaskRidge, alpha=0.5),
        build(baselines.BayesianMultiTaskRegressor, n_hidden=2, max_iter=50),
        build(baselines.MultiTaskGPRegressor, rank=1, n_inducing=20, max_iter=5, random_state=0),
        build(baselines.TaskRelationshipRegressor, alpha=0.1, coupling=0.01, tol=1e-3, max_iter=50),
        build(baselines.MixedEffectsRegressor, n_slopes=1),
    ):
        assert model.fit(X, NUMBERS + X[::-1, 3] / 5, task=SITE).score(X, NUMBERS, task=SITE) > 0.3


# Data


def test_reading_splitting_and_preprocessing(folder):
    data = datasets.read_dataset("data/clinics.csv", "outcome", "site", ignore="patient")
    assert isinstance(data, datasets.Dataset) and data.X.shape == (200, 4)
    assert (data.kind, data.target_names, data.task_name) == ("labels", ["outcome"], "site")
    assert data.feature_names == ["age", "weight", "marker", "treatment"]
    assert data.categories == {"treatment": ["high dose", "low dose", "placebo"]}
    assert list(data.label_values["outcome"]) == ["no", "yes"] and set(data.y) == {0, 1}
    assert len(data.tasks) == 4 and len(data.task) == len(data.labeled) == 200
    assert data.notes and data.group is None and not data.splits

    split = datasets.make_split(data, index=1, options={"test_fraction": 0.25, "seed": 1})
    assert isinstance(split, datasets.Split) and sorted([*split.train, *split.test]) == [
        *range(200)
    ]
    folds = datasets.make_folds(data, rows=split.train, n_folds=3, seed=0)
    assert sorted(row for _, test in folds for row in test) == sorted(split.train)
    assert set(datasets.first_fraction(data, rows=split.train, fraction=0.5)) < set(split.train)
    datasets.export_splits("splits.csv", splits=[split], folds=[folds])
    assert list(pd.read_csv("splits.csv").query("part == 'test'").row - 1) == sorted(split.test)
    assert not missing("split row part fold", pd.read_csv("splits.csv"))

    step = build(
        datasets.Preprocessor, columns=data.feature_names, categories=data.categories, scale=True
    )
    inputs = datasets.Preprocessor.for_dataset(data, scale=True).fit_transform(data.X)
    assert_allclose(step.fit(data.X).transform(pd.read_csv("data/clinics.csv")), inputs)
    assert inputs.shape == (200, 6) == (200, len(step.get_feature_names_out()))
    own = datasets.Dataset(X, CLASSES, "classes", list("abcd"), ["y"], task=SITE, task_name="site")
    assert list(own.classes) == ["a", "b", "c"]
    with pytest.raises(datasets.DataError) as error:
        datasets.read_dataset("data/clinics.csv", target="nothing")
    assert isinstance(error.value, ValueError)


def test_config_entries(folder):
    name, source = next(iter(ENTRIES["downloaded"]["downloads"].items()))
    path = datasets.fetch_file(name, source["url"], source["sha256"], "downloads", attempts=1)
    assert datasets.input_files(ENTRIES["downloaded"], folder="downloads") == [path]
    assert [name for name, entry in ENTRIES.items() if not datasets.is_supplied(entry)] == [
        "absent"
    ]
    assert (
        datasets.count_splits(ENTRIES["clinics"]) == datasets.count_splits(ENTRIES["listed"]) == 2
    )
    shapes = {"listed": (200, 4), "workbook": (4, 2), "downloaded": (3, 1), "packaged": (1347, 20)}
    read = {name: datasets.prepare_dataset(ENTRIES[name], folder="downloads") for name in shapes}
    assert {name: data.X.shape for name, data in read.items()} == shapes
    assert "clinics.csv" in read["listed"].checksums
    assert [list(s.test) for s in read["listed"].splits] == [[2, 7, 20], [*range(150, 200)]]

    entry = ENTRIES["spelt-out"]
    datasets.save_prepared(datasets.prepare_dataset(entry), "prepared.npz")
    options = {key: value for key, value in entry.items() if key not in ("train", "expect")}
    for data in datasets.load_prepared("prepared.npz"), datasets.read_dataset("odd.txt", **options):
        assert_array_equal(data.X[:3], [[0, np.nan], [1, 7.5], [2, 3.5]])
        assert list(data.y[:2]) == ["S", "L"] and list(data.categories) == ["dose"]
        assert list(data.splits[0].test) == [*range(24, 48)] and len(set(data.group)) == 12


# The command line


@pytest.fixture
def run(folder, capsys, monkeypatch):
    main = entry_points(group="console_scripts")["ilsvm"].load()

    def run(arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["ilsvm", *shlex.split(arguments)])
        with pytest.raises(SystemExit) as stop:
            sys.exit(main())
        output = capsys.readouterr()
        assert (stop.value.code or 0) == status, output.err
        return output.out

    return run


def test_commands(run):
    assert "ilsvm" in run("--version") and "predict" in run("--help")
    run("init new --example")
    released = [path.relative_to(HERE / "folder") for path in (HERE / "folder").rglob("*")]
    assert not [path for path in released if not Path("new", path).exists()]

    columns = "data/clinics.csv --target outcome --task site --ignore patient"
    assert "treatment" in run(f"inspect {columns}")
    run(f"fit {columns} --C 0.5 1 --folds 2 --seed 1 --set truncation=6 joint=false --output m.nc")
    new = pd.read_csv("data/new-patients.csv")
    new.rename(columns={"site": "clinic"}).to_csv("renamed.csv", index=False)
    table = pd.read_csv(io.StringIO(run("predict m.nc renamed.csv --task clinic --keep patient")))
    assert list(table.patient) == list(new.patient)
    assert list(table.outcome == "yes") == list(
        ilsvm.load_model("m.nc").predict(new, task=new.site)
    )

    file = "odd.txt --format csv --header 2 --delimiter ';' --decimal , --encoding cp1252"
    file += " --missing -999 --limits rows=99 --ignore note"
    columns = "--target größe --group family --kind classes --categorical dose"
    assert "größe" in run(f"inspect {file} {columns}")
    run(f"fit {file} {columns} -C 1 --set truncation=4 n_estimators=1 -o odd.nc")
    table = pd.read_csv(io.StringIO(run(f"predict odd.nc {file} --scores")))
    assert len(table) == 24 and set(table["größe"]) <= {"S", "L"} and "score:S" in table
    run("fit workbook.xlsx --sheet rows --target y --kind regression --C 1 --output sheet.nc")
    assert len(pd.read_csv(io.StringIO(run("predict sheet.nc workbook.xlsx --sheet rows"))).y) == 4
    run("inspect data/clinics.csv --ignore patient --limits rows=10", status=1)
    run("fit data/clinics.csv --no-such-flag", status=2)


def test_formats(run):
    inputs, y = np.array([[0.5, 1.5], [2.5, -1], [1.25, 3.5], [4.5, 0.25]]), np.array([0, 1, 1, 0])
    rows = [(*row, label) for row, label in zip(inputs, y, strict=True)]
    head = "@relation r\n@attribute a real\n@attribute b real\n@attribute y {0,1}\n@data\n"
    Path("d.arff").write_text(head + "".join(f"{a},{b},{c}\n" for a, b, c in rows))
    Path("d.svm").write_text("".join(f"{c} 1:{a} 2:{b}\n" for a, b, c in rows))
    savemat("d.mat", {"X": inputs, "y": y})
    np.savez("d.npz", X=inputs, y=y)
    xr.Dataset({"X": (("row", "column"), inputs), "y": ("row", y)}).to_netcdf("d.nc")
    files = {"arff": "d.arff", "libsvm": "d.svm", "matlab": "d.mat", "npz": "d.npz"}
    for form, path in (files | {"netcdf": "d.nc", "xlsx": "workbook.xlsx"}).items():
        sheet = "rows" if form == "xlsx" else None
        data = datasets.read_dataset(path, format=form, sheet=sheet)
        assert_array_equal(sparse.csr_array(data.X).toarray(), inputs)
        assert_array_equal(data.y.astype(float), y)
        assert run(f"inspect {path} --format {form}" + " --sheet rows" * bool(sheet))


# Files of format 1


@pytest.mark.parametrize("name", MODELS)
def test_a_model_file_answers_as_it_did_and_can_be_saved_again(name, tmp_path):
    kept, loaded = MODELS[name], ilsvm.load_model(HERE / f"models/{name}.nc")
    ilsvm.save_model(loaded, tmp_path / "again.nc", keep_rows=True)
    for model in (loaded, ilsvm.load_model(tmp_path / "again.nc")):
        found = {key: getattr(model, key) for key in kept["attributes"]}
        for call in kept["calls"]:
            found[call] = getattr(model, call)(np.array(kept["X"]), **kept["keywords"])
        for key, expected in (kept["attributes"] | kept["calls"]).items():
            if np.asarray(expected).dtype.kind == "U":
                assert list(found[key]) == expected
            else:
                assert_allclose(found[key], expected, rtol=1e-8, atol=1e-10, err_msg=key)


def test_a_model_file_keeps_its_columns(run):
    expected = pd.read_csv(HERE / "models/clinics.csv")
    shutil.copy(HERE / "models/clinics.nc", "old.nc")
    data = datasets.read_dataset("data/clinics.csv", "outcome", "site", ignore="patient")
    ilsvm.save_model(ilsvm.load_model("old.nc"), "again.nc", dataset=data)
    for path in ("old.nc", "again.nc"):
        text = run(f"predict {path} data/new-patients.csv --keep patient --scores")
        table = pd.read_csv(io.StringIO(text))[expected.columns]
        pd.testing.assert_frame_equal(table, expected, rtol=1e-8, atol=1e-10)


def assert_holds(found, stored):
    """Text that is JSON may have gained keys."""
    if isinstance(stored, str) and stored.startswith("{"):
        found, stored = json.loads(found), json.loads(stored)
    if isinstance(stored, dict):
        for key, value in stored.items():
            assert_holds(found[key], value)
    else:
        assert found == stored


@pytest.mark.parametrize(
    ("name", "sweep_names"),
    [("tiny/sites", "size"), ("paper/yeast", "alpha C"), ("paper/trecvid2003", "")],
)
def test_a_cube_opens_whole(name, sweep_names):
    path = HERE / f"cubes/{name}.nc"
    cube, sweeps = read_cube(path)
    parts = {"/": cube} | {f"/sweeps/{key}": sweep for key, sweep in sweeps.items()}
    for group in ["/", *(f"/sweeps/{key}" for key in sweep_names.split())]:
        stored = xr.load_dataset(path, group=group)
        found = parts[group].sel({key: list(index) for key, index in stored.indexes.items()})
        stored.attrs.pop("format_version", None)
        assert_holds(found.attrs, stored.attrs)
        for key, variable in stored.variables.items():
            values = found[key].transpose(*variable.dims).values
            if variable.dtype.kind in "OUT":
                for pair in zip(values.ravel().tolist(), variable.values.ravel(), strict=True):
                    assert_holds(*pair)
            else:
                assert_array_equal(values, variable.values, err_msg=key)


def read_scores(folder):
    assert (folder / "report.html").is_file()
    assert not missing(".csv .md .tex", (path.suffix for path in (folder / "tables").iterdir()))
    assert not missing(".pdf .png", (path.suffix for path in (folder / "figures").iterdir()))
    scores = pd.read_csv(folder / "scores.csv")
    assert not missing("dataset method metric mean sd runs", scores)
    return scores.set_index(["dataset", "method", "metric"])["mean"]


def test_a_report_from_an_old_cube(tmp_path):
    assert isinstance(build_report(cubes=HERE / "cubes/tiny", output=tmp_path), str)
    assert read_scores(tmp_path)["sites", "plain", "rmse"] == pytest.approx(1.42322736)


@pytest.mark.slow
def test_the_results_page_from_old_cubes(tmp_path):
    shutil.copytree(HERE / "cubes/paper", tmp_path / "kept/paper")
    build_reference(reference=tmp_path / "kept", output=tmp_path / "drawn")
    stored = xr.load_dataset(HERE / "cubes/paper/yeast.nc").score.loc["mt-ilsvm", :, :, "f1_micro"]
    scores = read_scores(tmp_path / "drawn/paper")
    assert scores["yeast", "mt-ilsvm", "f1_micro"] == pytest.approx(stored.mean().item())
    assert (tmp_path / "drawn/paper/tables/table2.csv").is_file()
    assert "MT-iLSVM" in (tmp_path / "kept.md").read_text(encoding="utf-8")


# The workflow, from the released folder


def snakemake(arguments):
    command = [sys.executable, "-m", "snakemake", *shlex.split(arguments)]
    env = {key: value for key, value in os.environ.items() if not key.startswith("SNAKEMAKE")}
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_every_target_and_config_key_is_planned(folder):
    assert WORKFLOW.is_file()
    targets = "all quick paper paper-full ablation fetch record-quick reference"
    snakemake(f"{targets} every-key every-name --dry-run --cores 1 --configfile mine.yaml")


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["slurm", "generic"])
def test_the_cluster_profiles_and_run_options(folder, profile):
    options = "only_methods=mt-ilsvm,constant only_datasets=synthetic-tasks retry=true"
    options += " data_dir=elsewhere default_study=quick"
    snakemake(f"--dry-run --profile profiles/{profile} --config {options}")


@pytest.mark.slow
def test_a_study_runs(run):
    snakemake("--cores 1 --configfile mine.yaml")
    results = Path("results/mine")
    scores = read_scores(results)
    variances = "explained_variance explained_variance_within"
    for cell, metrics in {
        ("clinics", "mt-ilsvm"): "accuracy f1_micro f1_macro roc_auc kappa ranking active_features",
        ("clinics", "logistic"): "accuracy fit_seconds",
        ("digits", "constant"): "accuracy f1_macro kappa",
        ("synthetic-tasks", "constant"): f"{variances} rmse mae worst",
    }.items():
        assert all(np.isfinite(scores[(*cell, metric)]) for metric in metrics.split())
    cube, sweeps = read_cube(results / "cubes/clinics.nc")
    for new, group in (cube, None), (sweeps["size"], "sweeps/size"):
        stored = xr.load_dataset(HERE / "cubes/tiny/sites.nc", group=group)
        assert all(new[key].dims == stored[key].dims for key in stored.variables)
    assert (cube.method_status == "ok").all() and list(sweeps["size"].value) == [0.5, 1]
    tested = (pd.read_csv(results / "splits/clinics.csv").part == "test").sum()
    assert len(pd.read_csv(results / "predictions/clinics/logistic.csv")) == tested > 0
    assert list((results / "pictures").iterdir())
    model = results / "models/clinics/mt-ilsvm/split1-seed1.nc"
    table = pd.read_csv(io.StringIO(run(f"predict {model.as_posix()} data/new-patients.csv")))
    assert len(table) == 5 and set(table.outcome) <= {"yes", "no"}

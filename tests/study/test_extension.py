"""A study that extends another, and takes the other's methods from the record."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml

from ilsvm import datasets
from ilsvm._job import main
from ilsvm.study import BUILT_IN_REFERENCE, read_cube
from ilsvm.study._reference import record
from ilsvm.study.plan import Plan


@pytest.fixture
def recorded(project, direct):
    """The cube of `tiny`, recorded in a folder that has kept nothing else of the run."""
    project.study["rank_by"] = {"task-regression": "rmse"}
    project.config["methods"]["noisy"]["requires"] = ["helper"]
    project.write("helper.py", "")
    cube = direct.run()
    record(direct.study.record)
    shutil.rmtree("results")
    project.fits()
    project.config["methods"]["own"] = {"estimator": "sklearn.linear_model.Lasso"}
    project.config["studies"]["joined"] = {"extends": "tiny", "methods": ["own"]}
    return cube


def fitted(study):
    return {job.wildcards["method"] for job in study.jobs.values() if job.stage in ("tune", "fit")}


def test_only_the_new_method_is_fitted_and_the_numbers_are_those_of_a_whole_run(
    project, direct, recorded
):
    # Neither a rival's library nor its label is needed for its scores.
    Path("helper.py").rename("away.py")
    project.config["methods"]["noisy"]["label"] = "Renamed"
    cube = direct.run("export", name="joined")
    assert fitted(direct.study) == {"own"} and project.fits() == []
    assert cube.recorded.to_series().to_dict() == {"own": "", "noisy": "tiny", "plain": "tiny"}
    assert cube.label.loc["noisy"] == "Renamed" and json.loads(cube.study)["compare_with"] == "own"
    assert np.isnan(cube.score.loc[:, 0, 0, "total_seconds"]).values.tolist() == [False, True, True]

    Path("away.py").rename("helper.py")
    project.config["studies"]["joined"]["reuse"] = False
    whole = direct.run(name="joined")
    assert fitted(direct.study) == {"own", "noisy", "plain"}
    direct.assert_same_scores(cube, whole)
    assert cube.resampled_score.equals(whole.resampled_score)


def test_a_changed_split_or_rival_is_never_served(project, direct, recorded):
    both, config = {"noisy", "plain"}, json.dumps(project.config)
    for place, change, stale in [
        ("studies.joined", {"split": {"seed": 1}}, both),
        ("studies.joined", {"split": {"repeats": 2}}, both),
        ("studies.joined", {"folds": 3}, both),
        ("studies.joined", {"seeds": 3}, {"noisy"}),
        ("studies.joined", {"seeds": 3, "variants": {"noisy": {"seeds": 2}}}, set()),
        ("methods.noisy", {"seeds": 1}, {"noisy"}),
        ("studies.joined", {"score_on": "cv"}, both),
        ("studies.joined", {"select_by": {"regression": "mae"}}, both),
        ("studies.joined", {"variants": {"plain": {"settings": {"alpha": 2}}}}, {"plain"}),
        ("datasets.sites", {"ignore": ["c"]}, both),
        ("methods.noisy", {"grid": {"alpha": [0.1, 1]}}, {"noisy"}),
        ("methods.plain", {"version": 2}, {"plain"}),
        ("methods.noisy", {"tasks": "pooled"}, {"noisy"}),
        ("methods.noisy", {"resources": {"mem_mb": 9000}}, set()),
    ]:
        project.config = json.loads(config)
        section, name = place.split(".")
        project.config[section][name] |= change
        study = direct.plan("joined")
        assert fitted(study) == stale | {"own"}, change
        assert {method for methods in study.refitted.values() for method in methods} == stale

    project.write("mine.py", Path("mine.py").read_text().replace("0, 0.1", "0, 0.2"))
    assert direct.plan("joined").refitted == {"the version differs": {"noisy": ["sites"]}}
    project.write("my data.csv", Path("my data.csv").read_text().replace("north", "south", 1))
    assert fitted(direct.plan("joined")) == both | {"own"}


def test_a_method_with_its_own_seeds_joins_a_record_that_has_fewer(project, direct):
    project.config["methods"]["rival"] = {"estimator": "mine.Noisy"}
    project.study.update(methods=["noisy", "rival"], seeds=1)
    before = direct.run()
    record(direct.study.record)
    project.study["variants"] = {"noisy": {"seeds": 3}}
    project.config["only_methods"] = "noisy"
    direct.run()
    record(direct.study.record)
    del project.config["only_methods"]

    cube = read_cube("docs/results/tiny/sites.nc")[0]
    assert cube.status[:, 0].values.tolist() == [["ok"] * 3, ["ok", "unused", "unused"]]
    direct.assert_same_scores(cube.sel(seed=[0]), before)
    direct.assert_same_scores(cube, direct.run())
    assert len(set(cube.score.loc["noisy", 0, :, "rmse"].values)) == 3

    project.config["studies"]["joined"] = {"extends": "tiny", "methods": ["plain"]}
    direct.run("draw", name="joined")
    assert fitted(direct.study) == {"plain"}
    table = Path(direct.study.draw.output, "tables/scores-regression.md").read_text()
    assert "means over 3 seeds for noisy; 1 seed for plain and rival." in table
    assert "incomplete" not in table


def test_splits_that_other_code_drew_are_refused(direct, recorded, monkeypatch):
    draw = datasets.make_split
    monkeypatch.setattr(datasets, "make_split", lambda data, _, how: draw(data, 0, {"seed": 7}))
    with pytest.raises(SystemExit, match="reuse: false"):
        direct.run(name="joined")


def test_recording_and_redrawing_stay_in_the_users_folder(direct, recorded, monkeypatch):
    built_in = {path: path.stat().st_mtime_ns for path in BUILT_IN_REFERENCE.parent.rglob("*")}
    assert read_cube("docs/results/tiny/sites.nc")[0].score.equals(recorded.score)
    shutil.move("docs/results", "installed")
    monkeypatch.setattr("ilsvm.study.plan._plan.BUILT_IN_REFERENCE", Path("installed"))
    draw = direct.plan("reference/tiny").draw
    main("draw", draw.spec, draw.output)
    main("pages", {})
    assert Path(draw.output, "report.html").is_file()
    assert [path.name for path in Path().glob("installed*/**/*.*")] == ["sites.nc"]
    assert built_in == {path: path.stat().st_mtime_ns for path in built_in}


def test_an_extension_adds_its_methods_on_every_dataset():
    per_dataset = {"star": {"methods": ["stl"]}, "steel": {"methods": ["mmh"]}}
    mine = {"extends": "suite", "methods": ["constant"], "per_dataset": per_dataset}
    studies = Plan({"studies": {"mine": mine}}).config.studies
    ours, suite = studies["mine"], studies["suite"]
    assert ours["methods"] == ["constant", *suite["methods"]] and ours["split"] == suite["split"]
    lists = {name: part.get("methods") for name, part in ours["per_dataset"].items()}
    assert lists["yeast"] == ["constant", *suite["per_dataset"]["yeast"]["methods"]]
    assert lists["star"] == ["constant", "stl", *suite["per_dataset"]["star"]["methods"]]
    assert lists["steel"][:2] == ["constant", "mmh"] and "stl" not in lists["exam"]


@pytest.mark.parametrize("parent", ["reproduce", "paper"])
def test_the_papers_model_runs_on_a_dataset_that_a_user_adds(project, monkeypatch, parent):
    monkeypatch.chdir(project.folder)
    project.config["studies"] = {"tiny": {"extends": parent, "datasets": ["sites"]}}
    assert "mt-ilsvm-2011" in fitted(Plan(project.config).study("tiny"))


def test_a_new_method_joins_table_2_and_no_rival_is_fitted():
    page = (Path(__file__).parents[2] / "docs" / "adding-a-method.md").read_text()
    example = re.search(r"```yaml\n(.*?)```", page, re.DOTALL)[1]
    assert len(example.splitlines()) <= 10
    study = Plan(yaml.safe_load(example)).study("mine", "table2")
    assert fitted(study) == {"logistic"} and list(study.parts) == ["yeast", "scene"]
    assert all(len(part.methods) == 6 for part in study.parts.values())


def test_each_of_the_papers_tables_and_figures_plans_only_what_it_shows():
    def planned(name):
        jobs = Plan({}).study("reproduce", name).jobs.values()
        fits = [job for job in jobs if job.stage in ("fit", "sweep")]
        sweeps = [job.wildcards["dataset"] for job in fits if job.stage == "sweep"]
        return (
            {job.wildcards["dataset"] for job in fits},
            {j.wildcards["method"] for j in fits},
            sweeps,
        )

    datasets, methods, sweeps = planned("table3")
    assert (datasets, len(methods), sweeps) == ({"school"}, 8, [])
    assert planned("table4-published") == ({"school"}, {"mt-ilsvm-2011"}, ["school"])
    assert planned("figure2")[1:] == ({"mt-ilsvm-2011"}, ["yeast", "yeast", "school"])

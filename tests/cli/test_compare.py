"""`ilsvm compare`: the study that it writes, and its verdict. The tutorial runs one to the end."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml

from ilsvm.cli import _compare
from ilsvm.datasets import count_splits, make_split, prepare_dataset
from ilsvm.report import read_places
from ilsvm.report._places import Place
from ilsvm.study import read_cube
from ilsvm.study.plan import Plan


@pytest.fixture
def study(run, monkeypatch):
    """The config that a command writes. The workflow is not started."""

    def stop(*_):
        raise ValueError("stopped")

    def study(options):
        assert "stopped" in run(f"compare {options} -o out", 1).err
        return yaml.safe_load(Path("out/config.yaml").read_text("utf-8"))

    monkeypatch.setattr(_compare, "_run_workflow", stop)
    return study


def test_the_study_reads_the_file_as_the_command_did(study, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"no": rng.poisson(2, 80), "1e3": rng.integers(100, 900, 80), "x": -9.0})
    table["years"], table["day"] = rng.uniform(1, 2, 80), pd.date_range("2020-01-01", periods=80)
    table.loc[5:, "x"] = rng.normal(size=75)
    table["a"], table["b"] = rng.choice([*"pq"], 80), rng.choice([1, 2, 3], 80)
    table.to_csv("digits.csv", sep=";", index=False)
    config = study(
        "digits.csv --target no --kind count --exposure years --time day --task a --task b "
        "--weight 1e3 --weight-type sampling --missing -9 --folds 3"
    )
    monkeypatch.chdir("out")
    assert Plan(config).study("comparison").targets()
    assert list(config["datasets"]) == ["my-digits", "my-digits-later"]
    entry = config["datasets"]["my-digits-later"]
    dataset = prepare_dataset(entry)
    assert (dataset.subkind, dataset.task_name, dataset.grouping_factors) == ("count", "a", ["b"])
    np.testing.assert_allclose(dataset.weight, table["1e3"] / table["1e3"].mean())
    assert np.isnan(dataset.X).sum() == 5
    tested = [make_split(dataset, i, entry["split"]).test for i in range(count_splits(entry))]
    assert np.concatenate(tested[::-1]).tolist() == list(range(min(tested[-1]), 80))


def test_only_a_config_that_nobody_edited_is_replaced(run, study, frame):
    study("all.csv --target size")
    assert study("all.csv --target hot")["datasets"]["my-all"]["target"] == ["hot"]
    path = Path("out/config.yaml")
    path.write_text(edited := path.read_text() + "# mine\n")
    assert "holds your own settings" in run("compare all.csv --target hot -o out", 1).err
    assert path.read_text() == edited


def test_a_lead_must_hold_over_every_other_method():
    first, broken = Place("A", 1, 0.9, 0.1, 0, 0), Place("X", 1, problem="it failed")
    steady, erratic = Place("B", 1, 0.8, 0.1, 0.1, 0.05), Place("C", 1, 0.7, 0.3, 0.2, 0.25)
    assert _compare._verdict([first, steady, broken]).startswith("A leads every other")
    assert "lead over C may be chance" in _compare._verdict([first, steady, erratic])
    assert "none leads" in _compare._verdict([first, broken])
    assert _compare._table([first, broken])[-1] == "  X has no score: it failed"


def test_places_follow_the_cube():
    path = Path(__file__).parents[2] / "docs/results/paper/school.nc"
    cube, places = read_cube(path)[0], read_places(path)
    scores = cube.score.sel(metric="explained_variance").mean("seed")
    ranked = scores.mean("split").to_series().dropna().sort_values(ascending=False)
    assert [place.score for place in places[: len(ranked)]] == pytest.approx(ranked.tolist())
    assert places[2].behind == pytest.approx(ranked.iloc[0] - ranked.iloc[2])
    gaps = scores.sel({"method": ranked.index[0]}) - scores.sel({"method": ranked.index[2]})
    assert places[2].behind_margin > 2 * gaps.std(ddof=1) / len(gaps) ** 0.5  # splits overlap


def test_an_identifier_gets_a_split_of_its_own_and_is_no_input(study, monkeypatch):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"patient": np.arange(80) // 4, "x": rng.normal(size=80)})
    table.assign(y=rng.normal(size=80)).to_csv("a.csv", index=False)
    entries = study("a.csv")["datasets"]
    monkeypatch.chdir("out")
    by_rows, by_patients = (prepare_dataset(entries[name]) for name in ("my-a", "my-a-groups"))
    assert by_rows.feature_names == by_patients.feature_names == ["x"]
    assert by_rows.group is None and by_patients.group.tolist() == table.patient.tolist()

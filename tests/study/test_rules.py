"""What Snakemake itself makes of the rules."""

import re
import tomllib
from pathlib import Path
from zipfile import ZipFile

import pandas as pd
import pytest
import yaml
from packaging.requirements import Requirement

CHECKOUT = Path(__file__).parents[2]
pytestmark = pytest.mark.slow


def test_the_linter_finds_nothing(project):
    assert "in a good condition" in project.run("--lint")


def test_one_table_is_made_by_its_path_and_then_nothing_is_left_to_do(project):
    (project.folder / "my data.csv").rename(project.folder / "a <i> {b}.csv")
    project.config["datasets"]["sites"] |= {"train": "a <i> {b}.csv", "title": "<i>"}
    project.study["tables"] = {"brief": {"methods": ["plain"], "metrics": ["rmse", "mae"]}}
    output = project.run("results/tiny/tables/brief.tex")
    assert "Fitting plain on sites" in output and "noisy" not in output
    table = pd.read_csv(project.folder / "results/tiny/tables/brief.csv")
    assert list(table) == ["Method", "<i>: RMSE", "<i>: MAE"] and list(table.Method) == ["plain"]
    assert "Nothing to be done" in project.run("results/tiny/tables/brief.tex")
    project.config["methods"]["plain"]["settings"] = {"alpha": 2}
    assert "Fitting plain on sites" in project.run("results/tiny/tables/brief.tex", "--dry-run")


def test_snakemakes_own_report_holds_the_tables_and_figures(finished, tmp_path):
    project = finished.copy(tmp_path)
    project.run("--report", "all.zip")
    names = {Path(name).name for name in ZipFile(project.folder / "all.zip").namelist()}
    assert names >= {"scores-regression.csv", "scores.png", "report.html"}


def test_the_conda_environment_has_each_library_at_its_pinned_version():
    needs = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = needs["optional-dependencies"]
    wanted = {Requirement(line).name.lower() for line in needs["dependencies"] + extras["workflow"]}
    listed = yaml.safe_load((CHECKOUT / "workflow/envs/ilsvm.yaml").read_text())["dependencies"]
    pins = "".join(path.read_text() for path in CHECKOUT.glob("requirements*.txt")).lower()
    assert {Requirement(line).name for line in listed[-1]["pip"]} >= wanted - {"snakemake"}
    assert not [line for line in listed[-1]["pip"] if line not in pins]


def test_the_documented_graph_is_that_of_the_rules(project):
    graph = project.run("quick", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "([\w-]+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    drawn = (CHECKOUT / "docs" / "rulegraph.svg").read_text()
    titles = re.findall(r"<title>(.*?)</title>", drawn.replace("&#45;", "-"))
    shown = {tuple(title.split("-&gt;")) for title in titles if "&gt;" in title}
    assert shown == {edge for edge in edges if edge[1] != "quick"} | {("check", "quick")}


def test_only_a_rate_limit_that_the_user_sets_is_kept(project):
    spy = 'rule spy:\n  input: lambda _: planned("tiny") and []\n  run:\n'
    spy += '    print("limited:", bool(workflow.scheduler.job_rate_limiter))\n'
    project.write("Snakefile", (project.folder / "Snakefile").read_text() + spy)
    arguments = ("spy", "--force-use-threads")
    assert "limited: False" in project.run(*arguments)
    assert "limited: True" in project.run(*arguments, "--max-jobs-per-timespan", "7/1s")

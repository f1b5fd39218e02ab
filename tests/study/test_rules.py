"""What Snakemake itself makes of the rules."""

import inspect
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_the_linter_asks_for_conda_environments_only(project):
    """Jobs run in the calling interpreter, so no rule declares one."""
    findings = set(re.findall(r"^ +\* (.*):$", project.run("--lint", succeeds=False), re.MULTILINE))
    assert findings == {"Specify a conda environment or container for each rule."}


def test_the_documented_graph_is_that_of_the_rules(project):
    graph = project.run("quick", "--rulegraph")
    names = dict(re.findall(r'(\d+)\[label = "([\w-]+)"', graph))
    edges = {(names[a], names[b]) for a, b in re.findall(r"(\d+) -> (\d+)", graph)}
    drawn = (Path(__file__).parents[2] / "docs" / "rulegraph.svg").read_text()
    titles = re.findall(r"<title>(.*?)</title>", drawn.replace("&#45;", "-"))
    shown = {tuple(title.split("-&gt;")) for title in titles if "&gt;" in title}
    assert shown == {edge for edge in edges if edge[1] != "quick"} | {("check", "quick")}


def test_only_a_rate_limit_that_the_user_sets_is_kept(project):
    spy = 'rule spy:\n  run:\n    print("limited:", bool(workflow.scheduler.job_rate_limiter))\n'
    project.write("Snakefile", (project.folder / "Snakefile").read_text() + spy)
    arguments = ("spy", "--force-use-threads")
    assert "limited: False" in project.run(*arguments)
    assert "limited: True" in project.run(*arguments, "--max-jobs-per-timespan", "7/1s")


def test_a_numeric_slurm_account_stays_a_name_and_is_checked(project):
    """Both rest on internals, of Snakemake and of its plugin."""
    pytest.importorskip("snakemake_executor_plugin_slurm")
    from snakemake_executor_plugin_slurm.accounts import validate_account

    assert list(inspect.signature(validate_account).parameters) == ["account", "logger"]
    spy = 'print("account:", repr(rules.fit.rule.resources["slurm_account"].raw))\n'
    project.write("Snakefile", (project.folder / "Snakefile").read_text() + spy)
    output = project.run("--dry-run", "--default-resources", "slurm_account=123456")
    assert "account: '123456'" in output

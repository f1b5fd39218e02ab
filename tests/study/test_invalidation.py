"""After each kind of change, exactly which jobs Snakemake runs again."""

import os
import re
import shutil
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PUBLISH = ["Checking for failed cells", "Drawing tables and figures"]
COLLECT = [*PUBLISH, "Scoring sites", "Exporting splits, predictions and models"]
NOISY = ["Tuning noisy on sites", "Fitting noisy on sites"]
PLAIN = ["Fitting plain on sites"]
EVERYTHING = ["Reading sites", "Splitting sites", *NOISY, *PLAIN, *COLLECT]


def append(project, name, text="\nEDITED = True\n"):
    with open(project.folder / name, "a") as file:
        file.write(text)


def nothing_that_matters(project):
    os.utime(project.folder / "my data.csv")
    project.config["methods"]["plain"]["resources"] = {"mem_mb": 9000}
    project.config["methods"]["unused"] = {"estimator": "mine.Noisy"}
    append(project, "checkout/environment.yml", "\n# a comment\n")
    for name in ("cli/__init__.py", "baselines/paper/_mtgp.py", "core/sticks.py"):
        append(project, f"checkout/src/ilsvm/{name}")


def data_with_its_date_kept(project):
    path = project.folder / "my data.csv"
    before = path.stat()
    path.write_text(path.read_text().replace("north", "south", 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


def settings(project):
    project.config["methods"]["plain"]["settings"] = {"alpha": 2}


def own_module(project):
    append(project, "mine.py")


def fitting_code(project):
    append(project, "checkout/src/ilsvm/study/fitting/_final.py")


def style(project):
    append(project, "checkout/src/ilsvm/report/render/figures.py")


def label_and_metric(project):
    project.config["methods"]["noisy"]["label"] = "Noisy ridge"
    project.config["metrics"] = {"worst": {"function": "sklearn.metrics.max_error"}}
    project.study["metrics"] = ["worst"]


def new_dataset(project):
    project.config["datasets"]["more"] = {"train": "my data.csv", "target": ["a"], "task": "site"}
    project.study["datasets"].append("more")


def new_seed(project):
    project.study["seeds"] = 3


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (nothing_that_matters, []),
        (data_with_its_date_kept, EVERYTHING),
        (settings, [*PLAIN, *COLLECT]),
        (own_module, [*NOISY, *COLLECT]),
        (fitting_code, [*NOISY, *PLAIN, *COLLECT]),
        (style, PUBLISH),
        (label_and_metric, ["Scoring sites", *PUBLISH]),
        # Each cube lists the study's datasets.
        (new_dataset, ["Scoring sites", *(job.replace("sites", "more") for job in EVERYTHING)]),
        # The job makes the new fit only: see test_caching.py.
        (new_seed, ["Fitting noisy on sites", *COLLECT]),
    ],
    ids=lambda value: getattr(value, "__name__", ""),
)
def test_a_change_reruns_what_it_affects(finished, tmp_path, change, expected):
    project = finished.copy(tmp_path)
    change(project)
    output = project.run("--dry-run", cores=2)
    assert project.jobs(output) == sorted(expected)
    assert ("Nothing to be done" in output) == (not expected)


def test_the_first_run_does_everything_and_ends_with_its_table(finished):
    assert finished.jobs(finished.output) == sorted(EVERYTHING)
    ending = finished.output.partition("(100%) done")[2]
    assert "noisy" in ending and "results/tiny/report.html" in ending


def test_the_documented_method_runs_alone_and_undoing_it_leaves_nothing_stale(finished, tmp_path):
    project = finished.copy(tmp_path)
    page = (Path(__file__).parents[2] / "docs" / "adding-a-method.md").read_text()
    # Of several blocks in one language, the last is kept.
    blocks = dict(re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL))
    project.write("neighbours.py", blocks["python"])
    project.write("mine.yaml", blocks["yaml"])
    project.study["methods"].append("neighbours")

    output = project.run("--configfile", "mine.yaml", cores=2)
    own = ["Tuning neighbours on sites", "Fitting neighbours on sites"]
    assert project.jobs(output) == sorted(own + COLLECT)
    assert project.fits() == []
    assert project.numbers()["sites"].method_status.loc["neighbours"] == "ok"
    assert "Nearest neighbours" in (project.folder / "results/tiny/report.html").read_text()

    # The old cube is still cached, but the files that show it were overwritten.
    project.study["methods"].pop()
    shutil.rmtree(project.folder / ".snakemake")  # nor does this rest on Snakemake's own notes
    expected = ["Checking for failed cells", "Exporting splits, predictions and models"]
    assert project.jobs(project.run()) == expected
    for name in ("report.html", "scores.csv", "tables/scores-regression.tex", "figures/scores.png"):
        made, first = (each.folder / "results/tiny" / name for each in (project, finished))
        assert made.read_bytes() == first.read_bytes()

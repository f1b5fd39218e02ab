"""Kills, raising methods and core counts, through Snakemake itself."""

import os
import signal
import time

import numpy as np
import pandas as pd
import psutil
import pytest

pytestmark = pytest.mark.slow

HANG = """
if len(Path("fits.log").read_text().splitlines()) == {count}:
    Path("hanging").touch()
    time.sleep(600)
"""


def kill_when(project, pattern, while_alive=lambda: None):
    """Start a run, and kill all its processes as soon as a file like `pattern` appears."""
    with open(project.folder / "killed.log", "w") as log:
        process = project.start("--cores", "2", stdout=log, start_new_session=True)
    try:
        while not any(project.folder.glob(pattern)):
            assert process.poll() is None, (project.folder / "killed.log").read_text()
            time.sleep(0.01)
        while_alive()
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def test_two_cores_and_four_kills_give_the_numbers_of_one_core(project, finished):
    def second_run_is_refused():
        assert "Another run is working in this folder" in project.run(succeeds=False)

    project.write("trap-hang.py", HANG.format(count=3))  # within the tuning
    kill_when(project, "hanging", second_run_is_refused)
    project.fits()
    (project.folder / "hanging").unlink()

    project.write("trap-hang.py", HANG.format(count=8))  # six fits of tuning, then the second seed
    kill_when(project, "hanging")
    unfinished = project.fits()[-1:]
    (project.folder / "trap-hang.py").unlink()

    kill_when(project, "logs/sites/cube-*")
    kill_when(project, "results/cache/reports/tiny/.partial-*/cubes/*.nc")
    assert not (project.folder / "results/tiny/scores.csv").exists()

    project.run(cores=2)
    assert project.fits() == unfinished
    project.assert_same_numbers(finished)
    assert not list(project.folder.glob("results/cache/reports/tiny/.partial-*"))


def test_jobs_end_when_snakemake_alone_is_killed(project):
    project.write("trap-hang.py", HANG.format(count=1))
    with open(project.folder / "killed.log", "w") as log:
        process = project.start("--cores", "2", stdout=log)
    while not (project.folder / "hanging").exists():
        assert process.poll() is None, (project.folder / "killed.log").read_text()
        time.sleep(0.01)
    jobs = psutil.Process(process.pid).children(recursive=True)
    process.kill()
    process.wait()
    alive = psutil.wait_procs(jobs, timeout=5)[1]
    assert jobs and all(job.status() == psutil.STATUS_ZOMBIE for job in alive)


def test_a_run_removes_what_an_earlier_config_wrote_and_no_file_of_the_users(finished, tmp_path):
    project = finished.copy(tmp_path)
    results = project.folder / "results/tiny"
    folders = [
        ".",
        "tables",
        "figures",
        "cubes",
        "pictures",
        "sources",
        "splits",
        "predictions",
        "models",
    ]
    own = [results / folder / "notes.txt" for folder in folders]
    for path in own:
        path.parent.mkdir(exist_ok=True)
        path.write_text("mine")
    assert len(list(results.rglob("sites*"))) == 3
    project.config["datasets"]["clinics"] = project.config["datasets"].pop("sites")
    project.study["datasets"] = ["clinics"]
    project.run()
    assert len(list(results.rglob("clinics*"))) == 3 and not list(results.rglob("sites*"))
    assert [path.read_text() for path in own] == ["mine"] * len(own)
    assert "Nothing to be done" in project.run()


def test_a_raising_method_is_marked_until_it_is_retried(finished, tmp_path):
    project = finished.copy(tmp_path)
    project.study["seeds"] = 4
    project.write(
        "trap-raise.py",
        'if Path("fits.log").read_text().count("\\n") == 1: raise RuntimeError("no <licence>")',
    )
    output = project.run(cores=2, succeeds=False)
    assert "noisy on sites, 1 run(s): RuntimeError: no <licence>" in output
    cube = project.numbers()["sites"]
    assert cube.status.loc["noisy", 0].values.tolist() == ["ok", "ok", "failed", "ok"]
    assert cube.method_status.values.tolist() == ["failed", "ok"]
    assert "no &lt;licence&gt;" in (project.folder / "results/tiny/report.html").read_text()
    scores = pd.read_csv(project.folder / "results/tiny/scores.csv")
    assert np.isnan(scores[scores.method == "noisy"]["mean"]).all()
    failed = project.fits()[:1]

    (project.folder / "trap-raise.py").unlink()
    output = project.run(succeeds=False)
    assert project.jobs(output) == ["Checking for failed cells"]

    project.run("--config", "retry=true", cores=2)
    assert project.fits() == failed
    assert (project.numbers()["sites"].method_status == "ok").all()

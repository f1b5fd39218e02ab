"""Inside a job that runs again, exactly which fits are made."""

import errno
import itertools
import os
import shutil
from pathlib import Path

import pytest

from ilsvm._job import main


def test_a_new_seed_makes_only_its_own_fit(project, direct):
    before = direct.run()
    old_seeds = {seed for *_, seed in project.fits()}
    project.study["seeds"] = 3
    after = direct.run()
    [(_, rows, _, seed)] = project.fits()
    assert rows == "60" and seed not in old_seeds
    direct.assert_same_scores(before, after.isel(seed=[0, 1]))


def test_a_new_split_leaves_the_old_one_and_jobs_may_share_them(project, direct):
    before = direct.run()
    per_split = len(project.fits())
    project.config["datasets"]["sites"]["split"] = {"repeats": 2}
    after = direct.run()
    assert len(project.fits()) == per_split
    direct.assert_same_scores(before, after.isel(split=[0]))

    project.study["jobs_per_method"] = 2
    direct.assert_same_scores(after, direct.run())
    assert sum(job.stage == "tune" for job in direct.study.jobs.values()) == 2
    assert project.fits() == []


def test_a_batch_gives_the_same_numbers_from_the_same_cached_fits(project, direct):
    project.config["methods"]["twin"] = {"extends": "noisy", "tuned_as": "noisy"}
    project.study["methods"].append("twin")
    before = direct.run("export")
    project.fits()
    project.study["batch"] = True
    direct.assert_same_scores(before, direct.run("export"))
    batches = [[*job.spec["methods"]] for job in direct.study.jobs.values() if job.stage == "fit"]
    assert batches == [["noisy", "plain"], ["twin"]] and project.fits() == []


def test_a_wider_grid_with_the_same_winner_refits_no_final_model(project, direct):
    direct.run()
    project.fits()
    project.config["methods"]["noisy"]["grid"]["alpha"].append(1000)
    direct.run()
    assert {rows for _, rows, _, _ in project.fits()} == {"30"}


def test_the_same_table_written_differently_refits_nothing(project, direct):
    direct.run()
    project.fits()
    project.write("my data.csv", Path("my data.csv").read_text().replace(",", ";"))
    direct.run()
    assert project.fits() == []


def test_seeds_depend_on_names_and_not_on_what_else_runs(project, direct):
    before = direct.run()
    shutil.rmtree("results")
    project.config["methods"]["first"] = {"estimator": "mine.Noisy"}
    project.study["methods"] = ["first", "plain", "noisy"]
    after = direct.run()
    direct.assert_same_scores(before, after.sel({"method": ["noisy", "plain"]}))
    assert len(set(after.score.loc["noisy", 0, :, "rmse"].values)) == 2


def test_a_full_disk_at_any_write_fails_the_job_and_the_next_run_resumes(
    project, direct, monkeypatch
):
    project.study["methods"] = ["noisy"]
    expected = direct.run()
    shutil.rmtree("results")
    allowed, failures = [0], 0

    def fsync(descriptor):
        allowed[0] -= 1
        if allowed[0] < 0:
            os.ftruncate(descriptor, 10)
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fsync)
    for failures in itertools.count():
        assert failures < 30
        # Enough writes for one job and its receipt, starting at each in turn.
        allowed[0] = 1 + failures % 3
        try:
            cube = direct.run()
            break
        except OSError:
            assert not list(Path("results").rglob(".partial-*"))
    assert failures >= 5
    direct.assert_same_scores(expected, cube)


@pytest.mark.parametrize(
    "fault",
    ["MemoryError()", "OSError(5, 'I/O error')", "RuntimeError('wrapped') from MemoryError()"],
)
def test_faults_of_the_machine_fail_the_job_and_mark_no_cell(project, direct, fault):
    project.write("trap-fault.py", f"raise {fault}")
    with pytest.raises(ChildProcessError):
        direct.run()
    Path("trap-fault.py").unlink()
    assert (direct.run().method_status == "ok").all()


def test_a_job_refuses_code_or_data_that_changed_after_planning(project, direct):
    jobs = {job.stage: job for job in direct.plan().jobs.values()}
    project.write("mine.py", Path("mine.py").read_text() + "\nEDITED = True\n")
    project.write("my data.csv", Path("my data.csv").read_text().replace("north", "up"))
    direct.plan()
    with pytest.raises(SystemExit, match="code of this job changed"):
        main("tune", jobs["tune"].spec, "out.json")
    with pytest.raises(SystemExit, match=r"my data\.csv changed after"):
        main("read", jobs["read"].spec, "data.npz")

"""No stale number and no stuck run: edits that must count, damaged files, methods that crash."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
import xarray as xr
import yaml

from ilsvm._job import main
from ilsvm.storage import read_model_file
from ilsvm.study import users_files
from ilsvm.study.plan import cache_usage, mark_outdated

MODEL = Path("results/tiny/models/sites/mt-ilsvm/split1-seed1.nc")


def use_a_saved_model(project):
    small = {"settings": {"truncation": 3, "C": 1, "alpha": 1}}
    project.study.update(methods=["mt-ilsvm"], seeds=1, variants={"mt-ilsvm": small})


@pytest.mark.parametrize("edited", ["mine/__init__.py", "mine/inner/__init__.py", "setup_mine.py"])
def test_whatever_importing_a_method_runs_is_part_of_it(project, direct, edited):
    Path("mine.py").unlink()
    Path("mine/inner").mkdir(parents=True)
    project.write("mine/__init__.py", "import setup_mine\n")
    project.write("setup_mine.py", "")
    project.write("mine/inner/__init__.py", "")
    project.write("mine/inner/model.py", "class Flat: ...\n")
    project.write("mine/unused.py", "")
    project.config["methods"]["noisy"] = {"estimator": "mine.inner.model.Flat"}

    def keys():
        jobs = direct.plan().jobs.values()
        return {job.wildcards["method"]: job.key for job in jobs if job.stage == "fit"}

    before = keys()
    project.write("mine/unused.py", "EDITED = True\n")
    assert keys() == before
    project.write(edited, Path(edited).read_text() + "EDITED = True\n")
    after = keys()
    assert after["noisy"] != before["noisy"] and after["plain"] == before["plain"]
    saved = users_files(["mine.inner.model.Flat", "sklearn.linear_model.Ridge"])
    assert edited in saved and len(saved) == 4


def test_renamed_labels_reach_the_exported_model_and_an_overwritten_one_is_restored(
    project, direct
):
    use_a_saved_model(project)
    table = pd.read_csv("my data.csv")
    for words in (["no", "yes"], ["false", "true"]):
        table.assign(y=[words[v] for v in (table.a > 0).astype(int)]).to_csv(
            "my data.csv", index=False
        )
        direct.run("export")
        assert json.dumps(words) in json.dumps(read_model_file(MODEL)[1])

    own, checksum = MODEL.read_bytes(), xr.load_dataset(MODEL).sha256
    with open(MODEL, "r+b") as file:  # in place, as cp does
        file.write(b"foreign")
    [cached] = (p for p in Path("results/cache").rglob("fits/*.nc") if p.read_bytes() == own)
    direct.run("export")
    assert direct.damaged == [MODEL.as_posix()] and MODEL.read_bytes() == own

    cached.write_bytes(own[:100])
    direct.run("export")
    assert direct.damaged == [cached.as_posix()] and xr.load_dataset(cached).sha256 == checksum


@pytest.mark.parametrize("damage", ["cut", "delete", "flip"])
def test_any_damaged_cache_file_is_named_and_made_again(project, direct, damage):
    project.study.update(methods=["noisy"], seeds=1)
    expected = direct.run()
    project.fits()
    refits = {"fits/*.npz": 1, "tunings/*.npz": 6}
    outputs = ["data-*.npz", "splits-*.npz", "tune-*.json", "fit-*.json", "cube-*.nc"]
    for pattern in [*refits, *outputs]:
        [path] = Path("results/cache").rglob(pattern)
        data = bytearray(path.read_bytes())
        data[len(data) // 2] ^= 0xFF
        path.unlink()
        if damage != "delete":
            path.write_bytes(data[: len(data) // 3] if damage == "cut" else data)
        direct.assert_same_scores(expected, direct.run())
        assert len(project.fits()) == refits.get(pattern, 0)
        # A job whose output is missing simply has not run.
        has_not_run = damage == "delete" and pattern in outputs
        assert direct.damaged == ([] if has_not_run else [path.as_posix()])


@pytest.mark.parametrize(
    ("trap", "message"),
    [
        ("import ctypes; ctypes.string_at(0)", "crashed: Segmentation fault"),
        ("os.abort()", "crashed: Abort"),
        ("os._exit(0)", "ended its process with status 0"),
        ("raise TimeoutError('no licence server')", "TimeoutError: no licence server"),
        ("raise PermissionError(13, 'not yours')", "PermissionError"),
        ("time.sleep(600)", "ran past the method's time_limit of 1 s"),
    ],
)
def test_a_method_that_dies_marks_its_own_run(project, direct, trap, message):
    limit = {"time_limit": 1} if "sleep" in trap else {}
    project.config["methods"]["noisy"] = {"estimator": "mine.Noisy", **limit}
    project.write("trap-once.py", f"Path('trap-once.py').unlink(); {trap}")
    cube = direct.run()
    assert cube.status.values[:, 0].tolist() == [["failed", "ok"], ["ok", "unused"]]
    assert message in cube.message.values[0, 0, 0]


def test_a_crash_in_tuning_marks_the_method_and_a_retry_mends_it(project, direct):
    project.write("trap-once.py", "Path('trap-once.py').unlink(); os._exit(3)")
    assert direct.run().method_status.values.tolist() == ["failed", "ok"]
    project.config["retry"] = True
    direct.run()
    [job] = (job for job in direct.study.jobs.values() if job.stage == "tune")
    assert not json.loads(Path(job.output).read_text())["failed"]


def test_a_killed_fit_fails_its_job_so_that_a_cluster_can_retry_with_more_memory(project, direct):
    project.write("trap-kill.py", "os.kill(os.getpid(), 9)")
    with pytest.raises(ChildProcessError, match="SIGKILL"):
        direct.run()


def test_pruning_keeps_what_studies_use_or_may_yet_use(project, direct, capsys):
    def prune(really):
        plan = direct.plan().plan
        plan.recorded = []
        spec = cache_usage(plan) | {"prune": really, "studies": ["tiny"]}
        main("cache", spec)
        return {path for path in Path("results/cache").rglob("*") if path.is_file()}

    direct.run("export")
    first = prune(False)
    assert "the 0 unused" in capsys.readouterr().out
    project.config["methods"]["plain"]["settings"] = {"alpha": 2}
    direct.run("export")
    both = prune(False)
    assert both > first and "the 5 unused" in capsys.readouterr().out
    assert len(prune(True)) == len(first)

    project.fits()
    project.study["seeds"] = 3
    prune(True)
    direct.run()
    assert len(project.fits()) == 1 and not direct.damaged


def test_an_old_report_is_marked_once_while_a_new_one_is_due(project, direct):
    page = Path("results/tiny/report.html")
    page.parent.mkdir(parents=True)
    page.write_text("<html><body><h1>Scores</h1></body></html>")
    mark_outdated(page)
    mark_outdated(page)
    assert page.read_text().count("out of date") == 1 and "<h1>Scores" in page.read_text()
    assert page.with_name("OUTDATED.txt").exists()


@pytest.mark.slow
def test_through_snakemake_a_long_split_a_damaged_file_a_crash_and_pruning(project):
    table = pd.read_csv(project.folder / "my data.csv")
    pd.concat([table] * 400).to_csv(project.folder / "my data.csv", index=False)
    rows = [{"train": list(range(1, 30001)), "test": list(range(30001, 32001))}]
    project.config["datasets"]["sites"]["split"] = {"rows": rows}
    project.config["methods"]["noisy"] = {"estimator": "mine.Noisy", "deterministic": True}
    project.write("trap-crash.py", "os.abort()")
    assert "noisy on sites, 1 run(s): The method crashed" in project.run(succeeds=False)
    results = project.folder / "results"
    assert "The method crashed" in (results / "tiny/report.html").read_text()
    assert (results / "tiny/sources/mine.py").read_text() == (
        project.folder / "mine.py"
    ).read_text()
    resolved = yaml.safe_load((results / "tiny/resolved-config.yaml").read_text())
    assert resolved["methods"]["sites"]["noisy"]["tasks"] == "pooled"
    assert resolved["datasets"]["sites"]["split"] == {"rows": rows}

    (project.folder / "trap-crash.py").unlink()
    [fit] = results.rglob("fits/*.npz")
    fit.write_bytes(b"")
    output = project.run("--config", "retry=true")
    assert f"{fit.name} is missing or damaged" in output
    assert (project.numbers()["sites"].method_status == "ok").all()
    assert "out of date" not in (results / "tiny/report.html").read_text()
    assert not (results / "tiny/OUTDATED.txt").exists()

    shutil.copy(fit, fit.with_name("stray.npz"))
    assert "Removed 1 file(s)" in project.run(
        "cache", "--config", "prune=true", "only_methods=noisy"
    )
    assert fit.exists()

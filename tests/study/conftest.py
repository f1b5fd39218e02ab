"""Runs a study's jobs in this process, for tests of what they compute."""

import functools
import importlib
import json
import os
import pkgutil
import sys
from pathlib import Path

import pytest
import xarray as xr

from ilsvm._job import main
from ilsvm.study import _code, read_cube
from ilsvm.study.plan import _config, _part, _plan, repair

# A job's worker is forked, and would import these again each time.
for name in ("study.fitting.fit_once", "study.metrics.measure", "ILSVMClassifier", "save_model"):
    pkgutil.resolve_name(f"ilsvm.{name}")

UNCHANGING = [_code.installed_version, _code._distribution, _code._distributions]
read_yaml, check = functools.cache(_config.read_yaml), _config._check
checked = set()


def kept_for_ilsvm(function):
    """Cached for the session where its argument names only ilsvm's modules, which no test edits."""
    lasting = functools.cache(function.__wrapped__)
    passing = functools.cache(function.__wrapped__)

    def choose(modules):
        names = [modules] if isinstance(modules, str) else modules
        return (lasting if all(name.startswith("ilsvm") for name in names) else passing)(modules)

    choose.cache_clear = passing.cache_clear
    return choose


KEPT = {name: kept_for_ilsvm(getattr(_code, name)) for name in ("_imports", "_reach", "_spec")}


def check_once(value, schema, place):
    if (key := repr((value, schema))) not in checked:
        check(value, schema, place)
        checked.add(key)


class Direct:
    def __init__(self, project):
        self.project = project

    def plan(self, name="tiny", shown=""):
        # Planning remembers files for the life of a process, and tests edit them.
        modules = (_code, _part, _plan)
        for function in [function for module in modules for function in vars(module).values()]:
            if not any(function is kept for kept in UNCHANGING):
                getattr(function, "cache_clear", lambda: None)()
        importlib.invalidate_caches()
        for name in [name for name in sys.modules if name.partition(".")[0] == "mine"]:
            del sys.modules[name]
        return _plan.Plan(self.project.config).study(name, shown)

    def run(self, *more_stages, name="tiny", shown=""):
        """Run every unfinished job up to the cubes; return the first dataset's cube."""
        self.study = self.plan(name, shown)
        self.damaged = repair(self.study, self.project.config.get("retry", False))
        for job in self.study.jobs.values():
            stage = "fit" if job.stage == "sweep" else job.stage
            wanted = stage in ("read", "split", "tune", "fit", "cube", *more_stages)
            if wanted and not os.path.exists(job.output):
                main(stage, json.loads(json.dumps(job.spec)), job.output)
        cube, self.sweeps = read_cube(next(iter(self.study.cubes.values())))
        return cube

    @staticmethod
    def chosen(cube, method, split=0):
        return json.loads(cube.chosen.loc[method, split].item())

    @staticmethod
    def assert_same_scores(first, second):
        scores = [c[["score", "task_score", "fold_score", "chosen"]] for c in (first, second)]
        xr.testing.assert_equal(
            *(part.drop_sel(metric=["fit_seconds", "total_seconds"]) for part in scores)
        )


@pytest.fixture
def direct(project, monkeypatch):
    monkeypatch.chdir(project.folder)
    monkeypatch.syspath_prepend(Path.cwd())
    monkeypatch.setattr(os, "environ", os.environ.copy())
    # Reading the built-in config and ilsvm's imports afresh would take most of each test's time.
    monkeypatch.setattr(
        _config, "read_yaml", lambda p: {} if p.parent.name == "studies" else read_yaml(p)
    )
    monkeypatch.setattr(_config, "_check", check_once)
    for name, function in KEPT.items():
        monkeypatch.setattr(_code, name, function)
    return Direct(project)

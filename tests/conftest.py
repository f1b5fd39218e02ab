"""A tiny project folder, shared by the workflow and cluster tests."""

import copy
import gc
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

for library in ("OMP", "OPENBLAS", "MKL"):
    os.environ.setdefault(f"{library}_NUM_THREADS", "1")

import numpy as np  # noqa: E402
import pandas as pd  # noqa: E402
import pytest  # noqa: E402
import yaml  # noqa: E402

CHECKOUT = Path(__file__).parents[1]

# A user's estimator that logs every fit, depends on its seed, and misbehaves on request.
ESTIMATORS = """
import os
import time
from pathlib import Path

import numpy as np


class Noisy:
    def __init__(self, alpha=1.0, tag="noisy", random_state=None):
        self.alpha, self.tag, self.random_state = alpha, tag, random_state

    def fit(self, X, y):
        with open("fits.log", "a") as log:
            print(self.tag, len(y), self.alpha, self.random_state, file=log)
        for trap in Path().glob("trap-*.py"):
            exec(trap.read_text())
        noise = np.random.default_rng(self.random_state).normal(0, 0.1, len(y))
        self.coef_ = np.linalg.solve(X.T @ X + self.alpha * np.eye(X.shape[1]), X.T @ (y + noise))
        return self

    def predict(self, X):
        return X @ self.coef_
"""

CONFIG = {
    "default_study": "tiny",
    "datasets": {"sites": {"train": "my data.csv", "target": ["y"], "task": "site"}},
    "methods": {
        "noisy": {"estimator": "mine.Noisy", "tasks": "one-hot", "grid": {"alpha": [0.1, 1, 100]}},
        "plain": {"estimator": "sklearn.linear_model.Ridge", "deterministic": True},
    },
    "studies": {
        "tiny": {"datasets": ["sites"], "methods": ["noisy", "plain"], "seeds": 2, "folds": 2}
    },
}


def pytest_collection_finish():
    # Otherwise every collection, and every forked worker, walks all that the libraries hold.
    gc.freeze()


class Project:
    """A folder like the one that `ilsvm init` makes."""

    def __init__(self, folder):
        self.folder = folder
        self.config = copy.deepcopy(CONFIG)
        # A mistake must not reach the network: there is no mirror, and nothing to download.
        self.env = {k: v for k, v in os.environ.items() if not k.startswith(("ILSVM", "SNAKEMAKE"))}

    @classmethod
    def create(cls, parent):
        project = cls(parent / "a project")
        shutil.copytree(CHECKOUT / "workflow" / "profiles", project.folder / "profiles")
        snakefile = (CHECKOUT / "Snakefile").read_text().replace('"workflow/main.smk"', "WORKFLOW")
        header = 'from ilsvm.study import WORKFLOW\nconfigfile: "config.yaml"\n'
        project.write("Snakefile", header + snakefile)
        project.write("mine.py", ESTIMATORS)
        rng = np.random.default_rng(0)
        table = pd.DataFrame(rng.normal(size=(80, 3)), columns=list("abc"))
        site = np.arange(80) % 4
        table["y"] = table.a - table.b + site + rng.normal(0, 0.3, 80)
        table["site"] = np.array(["north", "south", "east", "=west"])[site]
        table.to_csv(project.folder / "my data.csv", index=False)
        return project

    def copy(self, parent):
        other = Project(parent / self.folder.name)
        shutil.copytree(self.folder, other.folder)
        other.config, other.env = copy.deepcopy(self.config), dict(self.env)
        return other

    @property
    def study(self):
        return self.config["studies"]["tiny"]

    def write(self, name, text):
        (self.folder / name).write_text(text)

    def start(self, *arguments, **options):
        self.write("config.yaml", yaml.safe_dump(self.config, sort_keys=False))
        command = [sys.executable, "-m", "snakemake", *arguments]
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, **options}
        return subprocess.Popen(command, cwd=self.folder, env=self.env, text=True, **options)

    def run(self, *arguments, cores=1, succeeds=True):
        process = self.start(*arguments, "--cores", str(cores))
        output = process.communicate()[0]
        assert (process.returncode == 0) == succeeds, output
        return output

    @staticmethod
    def jobs(output):
        """The jobs in Snakemake's output, by their messages, but for those that copy a file."""
        return sorted(re.findall(r"^ *Job \d+: (?!Placing)(.*)$", output, re.MULTILINE))

    def fits(self):
        """The calls of `Noisy.fit` since the last look, as (tag, rows, alpha, seed)."""
        log = self.folder / "fits.log"
        lines = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return [tuple(line.split()) for line in lines]

    def numbers(self, study="tiny"):
        """Every cube's contents, timings and provenance aside."""
        from ilsvm.study import read_cube

        found = {}
        for path in sorted((self.folder / "results" / study / "cubes").glob("*.nc")):
            cube = read_cube(path)[0].drop_vars(["tune_seconds", "commit", "environment"])
            found[path.stem] = cube.drop_sel(metric=["fit_seconds", "total_seconds"])
        return found

    def assert_same_numbers(self, other):
        import xarray as xr

        ours, theirs = self.numbers(), other.numbers()
        assert ours and ours.keys() == theirs.keys()
        for name, cube in ours.items():
            assert (cube.method_status == "ok").all()
            xr.testing.assert_identical(cube, theirs[name])


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """The tiny study, run on one core by a private copy of the package that tests may edit."""
    parent = tmp_path_factory.mktemp("finished")
    project = Project.create(parent)
    for name in ("src", "workflow", "config"):
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(CHECKOUT / name, project.folder / "checkout" / name, ignore=ignore)
    shutil.copy(CHECKOUT / "environment.yml", project.folder / "checkout")
    project.env["PYTHONPATH"] = "checkout/src"
    project.env.pop("PYTHONDONTWRITEBYTECODE", None)
    project.output = project.run()
    project.fits()
    return project

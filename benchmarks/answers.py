"""Whether the explanation's intervals cover a known truth, and what the commands cost."""

import contextlib
import io
import os
import re
import tempfile
import time
import warnings
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import ilsvm
from ilsvm.cli import main
from ilsvm.explain import explain_model

from .common import Row

_IDLE = [f"idle{j}" for j in range(8)]


def _pupils(rng: np.random.Generator, binary: bool) -> tuple[pd.DataFrame, Any, Any, Any]:
    """40 schools of 1 to 50 pupils, each with its own level and its own slope in `a`."""
    sizes = np.geomspace(1, 50, 40).round().astype(int)
    school = np.repeat(np.arange(40), sizes)
    levels, slopes = rng.normal(0, 0.7, 40), rng.normal(0, 0.3, 40)
    X = pd.DataFrame(rng.uniform(-2, 2, (len(school), 10)), columns=["a", "b", *_IDLE])

    def mean(X: pd.DataFrame, school: Any) -> Any:
        score = (0.7 + slopes[school]) * X.a + np.sin(1.5 * X.b) + levels[school]
        return expit(score) if binary else score

    truth = mean(X, school)
    y = rng.random(len(X)) < truth if binary else truth + rng.normal(size=len(X))
    return X.assign(school=school), y, (levels, slopes), mean


def _trial(name: str, seed: int) -> dict[str, Any]:
    X, y, (levels, slopes), mean = _pupils(np.random.default_rng(seed), "Classifier" in name)
    school = X.pop("school").to_numpy()
    model = getattr(ilsvm, name)(random_state=0).fit(X, y, task=school)
    found = explain_model(model, X, y, task=school)
    groups, tasks = found.groups, found.tasks.query("input == 'a'")
    hit = abs(groups.effect - (levels - levels.mean())[groups.level.astype(int)]) < groups.margin
    result = {"group effects": hit, "those of one row": hit[groups.rows == 1]}
    if len(tasks):
        own = slopes[tasks.task.astype(int)] * np.ptp(found.effects.query("input == 'a'")["at"])
        gap = (own - own.mean()) * len(own) / (len(own) - 1)
        result["slopes"] = abs(tasks.value - tasks.rest - gap) < tasks.margin
    if found.facts["scale"] != "decision value":  # which has no true value
        dots = found.effects
        true = [mean(X.assign(**{i: at}), school).mean() for i, at in dots[["input", "at"]].values]
        result["dots"] = abs(dots.observed - true) < dots.margin
    idle = found.importance.loc[_IDLE]
    result["idle inputs' 0"] = abs(idle.held_out) <= idle.held_out_margin
    result["fits that call noise clear"] = [idle.clear.any()]
    result["real inputs called clear"] = found.importance.clear[["a", "b"]]
    return result


def coverage() -> Iterator[Row]:
    for name in ("KernelILSVMRegressor", "KernelILSVMClassifier"):
        hits: dict[str, list] = defaultdict(list)
        with warnings.catch_warnings(action="ignore"):
            for seed in range(20):
                for what, values in _trial(name, seed).items():
                    hits[what] += list(values)
        for what, values in hits.items():
            yield f"{name}: {what}", f"{np.mean(values):.1%} of {len(values)}", "", ""


def visits(rows: int = 2000) -> pd.DataFrame:
    """A raw table with a name, a date, gaps and two groups."""
    rng = np.random.default_rng(0)
    clinic, doctor, day = (rng.integers(count, size=rows) for count in (12, 80, 1000))
    age, dose = rng.uniform(20, 85, rows).round(), rng.gamma(4, 5, rows).round(1)
    smoker = rng.random(rows) < 0.3
    mean = 120 + (age - 50) ** 2 / 60 - 8 * np.log(dose) + 6 * smoker + day / 150
    mean += rng.normal(0, 4, 12)[clinic] + rng.normal(0, 3, 80)[doctor]
    return pd.DataFrame(
        {
            "Name": ["".join(rng.choice([*"aeioulmnrst"], 9)).title() for _ in range(rows)],
            "Visit": pd.Timestamp("2021-01-01") + pd.to_timedelta(day, "D"),
            "Clinic": [f"clinic {code}" for code in clinic],
            "Doctor": [f"Dr {code}" for code in doctor],
            "Age": np.where(rng.random(rows) < 0.05, np.nan, age),
            "Dose": np.where(rng.random(rows) < 0.1, np.nan, dose),
            "Smoker": np.where(smoker, "yes", "no"),
            "Height": rng.normal(170, 9, rows).round(),
            "Pressure": (mean + rng.normal(0, 6, rows)).round(),
        }
    )


def commands() -> Iterator[Row]:
    def run(command: str) -> tuple[float, float, str]:
        """Seconds on the clock, those of CPU with every job's, and the output."""
        before, start = sum(os.times()[:4]), time.monotonic()
        with contextlib.redirect_stdout(io.StringIO()) as output:
            if main(command.split()):
                raise RuntimeError(f"ilsvm {command} failed.")
        return time.monotonic() - start, sum(os.times()[:4]) - before, output.getvalue()

    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        visits().to_csv(Path("visits.csv"), index=False)
        for command in (
            "fit visits.csv --target Pressure --model kernel -o model.nc",
            "explain model.nc visits.csv",
            "explain model.nc visits.csv --row 1",
            "compare visits.csv --target Pressure --cores 1",
        ):
            clock, cpu, output = run(command)
            fits = sum(map(float, re.findall(r"(?m)±.* (\S+)$", output)))
            outside = f"{1 - fits / cpu:.0%} of it outside the fits" if fits else ""
            yield f"ilsvm {command}", f"{cpu:.1f} s of CPU, {clock:.1f} s in all", outside, ""

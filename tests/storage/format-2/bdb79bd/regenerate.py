"""How release bdb79bd wrote these files. They must not be written again."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ilsvm import KernelILSVMClassifier as Classifier
from ilsvm import KernelILSVMRegressor as Regressor

SEEN = 90


def tables():
    """Each model's inputs. Of the new rows, one is far out, one has a gap and one a new site."""
    rng = np.random.RandomState(1)  # numpy keeps this generator's stream fixed
    dose, site = rng.normal(size=98), np.array([*"abc" * 32, "a", "new"])
    frame = pd.DataFrame({"dose": dose, "last": dose + rng.normal(0, 0.1, 98), "site": site})
    y = dose + np.sin(2 * dose) + (site == "b") + rng.normal(0, 0.3, 98)
    frame.loc[91, "dose"], frame.loc[92, "last"] = 9.0, np.nan
    words = rng.poisson(0.03 + 0.4 * (np.arange(120) < 8) * (y[:, None] > 0)) * 1.0
    other = {
        "sparse": sparse.csr_array(words),
        "dated": frame.assign(day=pd.date_range("2021-01-01", periods=98, freq="6D")),
    }
    return frame, y, other


def answers(model, new):
    methods = ("predict", "predict_proba", "decision_function", "predict_interval")
    found = {name: getattr(model, name)(new) for name in methods if hasattr(model, name)}
    if hasattr(model, "predict_interval"):
        found["deviations"] = model.predict(new, return_std=True)[1]
    if not sparse.issparse(new):
        found["group_effects"] = model.group_effects("site")
        found["variance_components"] = list(model.variance_components_.values())
    return {name: np.asarray(values, dtype=float).tolist() for name, values in found.items()}


def main():
    (frame, y, other), folder = tables(), Path(__file__).parent
    few = {"max_exact_rows": 40, "n_landmarks": 20}
    cases = {
        "exact": (Regressor(), y, {"sample_weight": 1 + np.arange(SEEN) % 3}),
        "cells": (Regressor(**few), np.sin(5 * frame["last"].fillna(0)), {}),
        "landmarks": (Classifier(**few), y > 0.5, {"groups": np.arange(SEEN) // 2}),
        "sparse": (Classifier(), np.c_[y > 0, y > 1.5] * 1, {}),
        "tasks": (Regressor(task_column="site"), y * np.where(frame.site == "b", 50, 1), {}),
        "counts": (Regressor(loss="poisson"), np.rint(np.exp(y / 2)), {}),
        "ordinal": (Classifier(loss="ordinal"), np.digitize(y, [-0.5, 1]), {}),
        "dated": (Regressor(time_ordered=True), y + np.arange(98) / 30, {}),
    }
    expected = {}
    for name, (model, target, more) in cases.items():
        X = other.get(name, frame)
        model.set_params(random_state=0).fit(X[:SEEN], target[:SEEN], **more)
        model.save(folder / f"{name}.nc")
        expected[name] = answers(model, X[SEEN:])
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")

    frame.assign(y=y).round(3)[:SEEN].to_csv(folder / "train.csv", index=False)
    frame.round(3)[SEEN:].to_csv(folder / "new.csv", index=False)
    for command in (
        "fit train.csv --model kernel --target y --task site --folds 0 --output command.nc",
        "predict command.nc new.csv --interval --new-tasks",
    ):
        said = subprocess.check_output(
            [sys.executable, "-m", "ilsvm", *command.split()], cwd=folder
        )
    (folder / "predicted.csv").write_bytes(said)


if __name__ == "__main__":
    main()

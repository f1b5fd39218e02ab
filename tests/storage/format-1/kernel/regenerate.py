"""How these files were written, by release de0d2db. Later code cannot write them again."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from ilsvm import KernelILSVMClassifier as Classifier
from ilsvm import KernelILSVMRegressor as Regressor


def main():
    folder, rng = Path(__file__).parent, np.random.default_rng(0)
    X, site = rng.normal(size=(66, 3)).round(2), np.array(["a", "b", "c"] * 21 + ["a", "b", "new"])
    y = np.sin(2 * X[:, 0]) + X[:, 1] + (site == "b") + rng.normal(0, 0.2, 66)
    grade = np.array(["low", "mid", "high"])[np.digitize(y, [-0.3, 0.8])]
    words = rng.poisson(0.05 + 0.4 * (np.arange(130) < 10) * (y[:, None] > 0)) * 1.0
    uneven = np.c_[y * np.where(site == "c", 50, 1), np.where(X[:, 2] > 1, np.nan, -y)]
    few = {"max_exact_rows": 20, "n_landmarks": 15}
    cases = {
        "exact": (Regressor(), np.exp(2 * X), y, None),
        "classes": (Classifier(decision="f1"), X, grade, None),
        "labels": (Classifier(), X, np.c_[y > 0, y > 1] * 1, None),
        "landmarks": (Regressor(**few), X, y, site),
        "sparse": (Classifier(), words, y > 0, None),
        "hinge": (Classifier(loss="hinge"), X, y > 0, site),
        "tube": (Regressor(loss="epsilon_insensitive"), X, y, None),
        "tasks": (Regressor(), X, uneven, site),
    }
    expected = {}
    for name, (model, inputs, target, task) in cases.items():
        old, new = ({} if task is None else {"task": task[p]} for p in (slice(60), slice(60, 66)))
        seen = sparse.csr_array(inputs[:60]) if name == "sparse" else inputs[:60]
        model.set_params(random_state=0).fit(seen, target[:60], **old).save(folder / f"{name}.nc")
        methods = ("predict", "predict_proba", "decision_function", "predict_interval")
        answers = {m: getattr(model, m)(inputs[60:], **new) for m in methods if hasattr(model, m)}
        found = {"X": inputs[60:], "relevance": model.feature_relevance_} | new | answers
        expected[name] = {key: np.asarray(value).tolist() for key, value in found.items()}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")

    table = pd.DataFrame({"dose": X[:, 0], "age": X[:, 1], "site": site, "y": y.round(2)})
    table["arm"] = np.where(X[:, 2] > 0, "drug", "placebo")
    table.loc[[3, 61], "age"] = np.nan
    table[:60].to_csv(folder / "train.csv", index=False)
    table[60:].drop(columns="y").to_csv(folder / "new.csv", index=False)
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

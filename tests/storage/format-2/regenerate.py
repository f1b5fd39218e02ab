"""How these files were written. Once format 2 is released, they must not be written again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from ilsvm import KernelILSVMClassifier as Classifier
from ilsvm import KernelILSVMRegressor as Regressor


def inputs():
    """The training table and the new one, which has an unseen gap and an unseen site."""
    rng = np.random.RandomState(0)  # numpy keeps this generator's stream fixed
    frame = pd.DataFrame({
        "dose": rng.normal(size=76),
        "age": np.where(np.arange(76) % 9, rng.normal(size=76), np.nan),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.randint(900, size=76), "D"),
        "person": [f"p{i % 65}" for i in range(76)],
        "site": [*"ab" * 37, "a", "new"],
    })  # fmt: skip
    y = (np.sin(2 * frame.dose) + (frame.site == "b") + rng.normal(0, 0.2, 76)).to_numpy()
    frame.loc[72, "dose"] = np.nan
    words = rng.poisson(0.04 + 0.4 * (np.arange(130) < 10) * (y[:, None] > 0)) * 1.0
    return frame, y, words


def main():
    (frame, y, words), folder = inputs(), Path(__file__).parent
    few = {"max_exact_rows": 30, "n_landmarks": 15}
    cases = {
        "units": (Regressor(task_column="site"), y * np.where(frame.site == "b", 50, 1)),
        "cells": (Regressor(**few), np.exp(y)),
        "counts": (Regressor(loss="poisson", **few), np.rint(np.exp(y))),
        "grades": (Classifier(loss="ordinal"), np.digitize(y, [-0.3, 0.8])),
        "words": (Classifier(loss="hinge"), y > 0),
    }
    expected = {}
    for name, (model, target) in cases.items():
        X = words if name == "words" else frame
        model.set_params(random_state=0).fit(X[:70], target[:70]).save(folder / f"{name}.nc")
        methods = (m for m in ("predict_proba", "predict_interval") if hasattr(model, m))
        expected[name] = {m: np.asarray(getattr(model, m)(X[70:])).tolist() for m in methods}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()

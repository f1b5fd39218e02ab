"""How these files were written. Once format 3 is released, they must not be written again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor


def inputs():
    """Three visits of each person. The last rows are later, of a new person, and at a new site."""
    rng, person = np.random.RandomState(0), np.arange(66) % 22
    frame = pd.DataFrame({
        "dose": rng.normal(size=22)[person] + rng.normal(0, 0.01, 66),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.r_[:60, 5, 9, 70, 80, 9, 90], "D"),
        "site": [*"abc" * 21, "a", "new", "new"],
    })  # fmt: skip
    frame.loc[[61, 63], "dose"] = 4.0
    return frame, frame.dose + rng.normal(0, 0.5, 22)[person] + np.arange(66) / 60, person


def answers(model, new):
    method = model.predict_proba if hasattr(model, "predict_proba") else model.predict_interval
    return np.asarray(method(new)).tolist()


def main():
    (frame, y, person), folder = inputs(), Path(__file__).parent
    dated = KernelILSVMRegressor(task_column="site", random_state=0)
    ordered = KernelILSVMClassifier(time_ordered=True, random_state=0)
    dated.fit(frame[:60], y[:60], groups=person[:60])
    ordered.fit(frame[["dose"]][:60], y[:60] > 0.5)
    expected = {}
    for name, model in {"dated": dated, "ordered": ordered}.items():
        model.save(folder / f"{name}.nc", keep_rows=True)
        expected[name] = answers(model, frame[model.feature_names_in_][60:])
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()

"""How this file was written. Once format 3 is released, it must not be written again."""

import json
from pathlib import Path

import numpy as np
import pandas as pd

from ilsvm import KernelILSVMRegressor, load_model


def inputs():
    rng = np.random.RandomState(0)
    frame = pd.DataFrame({"dose": rng.normal(size=126), "ward": rng.choice([*"abc"], 126)})
    return frame, np.sin(4 * frame.dose) + (frame.ward == "b") + rng.normal(0, 0.1, 126)


def answers(model):
    ends = model.predict_interval(inputs()[0][120:])
    return np.r_[*ends, model.group_effects("ward").high].tolist()


def main():
    (frame, y), folder = inputs(), Path(__file__).parent
    model = KernelILSVMRegressor(max_exact_rows=40, n_landmarks=10, random_state=0)
    model.fit(frame[:120], y[:120]).save(folder / "model.nc")
    expected = answers(load_model(folder / "model.nc"))
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()

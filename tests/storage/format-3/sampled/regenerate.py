"""How these files were written. Once format 3 is released, they must not be written again."""

import json
from pathlib import Path

import numpy as np

from ilsvm import ILSVMClassifier, MTILSVMRegressor

X = np.random.RandomState(0).normal(size=(70, 4))  # numpy keeps this generator's stream fixed


def answers(model):
    return getattr(model, "decision_function", model.predict)(X[60:]).tolist()


def main():
    short = {"inference": "gibbs", "n_chains": 2, "n_draws": 10, "random_state": 0}
    models = {
        "classes": ILSVMClassifier(**short).fit(X[:60], X[:60, :3].argmax(axis=1)),
        "targets": MTILSVMRegressor(**short).fit(X[:60], X[:60, :2] + X[:60, 2:] ** 2),
    }
    folder = Path(__file__).parent
    for name, model in models.items():
        model.save(folder / f"{name}.nc")
    expected = {name: answers(model) for name, model in models.items()}
    (folder / "expected.json").write_text(json.dumps(expected) + "\n")


if __name__ == "__main__":
    main()

"""Cross-validation in memory."""

import subprocess
import sys

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import cross_val_predict

from ilsvm.datasets import Dataset, make_folds
from ilsvm.study import score_outputs, tune


def test_tune_matches_scikit_learn_on_the_same_folds():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(90, 3))
    y = np.array(["pear", "apple", "fig"])[(X + rng.normal(size=X.shape)).argmax(axis=1)]
    dataset, grid, fits = Dataset(X, y, "classes", list("abc"), ["y"]), [1e-4, 1, 1e4], []
    folds = make_folds(dataset, np.arange(90), 3)
    options = {"folds": 3, "select_by": "log_loss", "on_fit": lambda: fits.append(1)}
    found = tune(LogisticRegression(), dataset, {"C": grid}, **options)

    def out_of_fold(C, method):
        return cross_val_predict(LogisticRegression(C=C), X, y, cv=folds, method=method)

    expected = [log_loss(y, out_of_fold(C, "predict_proba")) for C in grid]
    assert found.scores == pytest.approx(expected, rel=1e-4) and len(fits) == 9
    best = grid[np.argmin(expected)]
    assert found.best == {"C": best} and found.score == min(found.scores)
    accuracy = np.mean(out_of_fold(best, "predict") == y)
    assert score_outputs(dataset, found.rows, found.values, "accuracy") == pytest.approx(accuracy)
    assert tune(LogisticRegression(C=best), dataset, {}, folds=3).score == pytest.approx(accuracy)
    with pytest.raises(ValueError, match="'rmse' is not a metric for classes"):
        tune(LogisticRegression(), dataset, {}, select_by="rmse")


def test_tune_needs_none_of_the_workflows_libraries():
    code = "import sys; from ilsvm.study import tune; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"snakemake", "yaml", "jsonschema", "filelock"} & set(loaded)

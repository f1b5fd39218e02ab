"""A small study with pinned scores, so that the committed results cannot go stale unseen.

The metrics are continuous: a count of right answers misses small changes, and jumps on rounding.
"""

import numpy as np
import pandas as pd
import pytest

PINS = {
    "classes": {"ilsvm": 0.62910070, "kernel-ilsvm": 0.689},
    "labels": {"mt-ilsvm": 0.32590788, "mt-ilsvm-2011": 0.54238765},
    "sites": {"mt-ilsvm": 1.03560090, "kernel-ilsvm": 1.145},
}
TOLERANCE = 1e-5  # OpenBLAS's kernels for other processors move these scores by up to 1e-8
KERNEL_TOLERANCE = 0.04  # it learns in single precision
REMEDY = (
    "The numerics have changed. If you meant that, record the reference cubes again (`snakemake "
    "record-STUDY` for each study in docs/results, then `snakemake reference`) and update PINS."
)
ENTRIES = {
    "classes": {"target": "class", "kind": "classes"},
    "labels": {"target": ["p", "q", "r"], "kind": "labels"},
    "sites": {"target": "y", "task": "site", "kind": "regression"},
}


def generate(name):
    """Nine inputs that follow three factors, of which the targets are noisy functions."""
    rng = np.random.RandomState(0)  # numpy keeps this generator's stream fixed
    factors, site = rng.normal(size=(120, 3)), np.arange(120) % 4
    inputs = factors.repeat(3, axis=1) + 0.5 * rng.normal(size=(120, 9))
    scores = factors + 0.4 * rng.normal(size=factors.shape)
    slopes = rng.normal(1, 0.4, (4, 3))
    targets = {
        "classes": {"class": scores.argmax(axis=1)},
        "labels": dict(zip("pqr", (scores > [0, 0.5, 1]).astype(int).T, strict=True)),
        "sites": {"site": site, "y": site + np.sum(scores * slopes[site], axis=1)},
    }
    return pd.DataFrame(inputs).add_prefix("x").assign(**targets[name]).round(3)


@pytest.mark.parametrize("name", PINS)
def test_the_scores_are_those_of_the_code_that_made_the_committed_results(project, direct, name):
    generate(name).to_csv("rows.csv", index=False)
    project.config["datasets"] = {name: {"train": "rows.csv", **ENTRIES[name]}}
    hinge = {"function": "sklearn.metrics.hinge_loss", "input": "scores", "higher_is_better": False}
    project.config["metrics"] = {"hinge": hinge | {"kinds": ["classes", "labels"]}}
    # Only regression is tuned, by a continuous metric. The rest take the estimators' defaults.
    grid = {"C": [0.3, 1] if name == "sites" else None, "alpha": None, "scaling": None}
    variants = {method: {} if "kernel" in method else {"grid": grid} for method in PINS[name]}
    project.study.update(
        datasets=[name], methods=list(variants), variants=variants, metrics=["hinge"], seeds=1
    )
    cube = direct.run()
    assert (cube.method_status == "ok").all(), cube.message.values
    metric = "rmse" if name == "sites" else "hinge"
    found = {method: cube.score.loc[method, 0, 0, metric].item() for method in PINS[name]}
    for method, pin in PINS[name].items():
        tolerance = KERNEL_TOLERANCE if "kernel" in method else TOLERANCE
        assert found[method] == pytest.approx(pin, rel=tolerance), f"{REMEDY} Found: {found}"

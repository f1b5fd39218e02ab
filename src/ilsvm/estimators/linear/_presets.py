"""What each "auto" means, and the other choices that `inference` makes.

The classes hold the adaptive values, which were chosen on training folds. Below them is what the
other two kinds of inference change. The manual's page on the method explains the symbols.
"""

import math
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Preset:
    fit_intercept: bool = True
    squared_loss: bool = True
    scaling: str = "columns"
    tol: float = 1e-3
    max_iter: int = 1000
    n_estimators: int = 1
    noise: float = 0.1  # λ, as a share of the inputs' variance
    least_noise: float = 0.05  # the floor under an estimate of λ, likewise
    prior: float | None = 0.1  # v, likewise; with None, v is 1
    estimate_variances: bool = True  # λ and v are estimated from there
    noise_per_example: bool = False  # an estimate of λ gives each example its own
    first_room: int | None = 100  # the features that a search has room for at first
    most_empty_columns: int = 0  # with more all-zero columns than this, they are left out
    adapts_units: bool = True  # the data set β, c, and the units of C, weights, inputs and targets


@dataclass(frozen=True)
class CodePreset(Preset):
    """For iLSVM."""

    n_estimators: int = 3
    noise: float = 0.5
    first_room: int | None = 300
    code_scale: float = 0.5  # multiplies the codes that the SVM sees
    constant: float = 3.0  # the intercept's feature
    fit_offset: bool = True  # the inputs are centred, and the likelihood has an offset
    loose_search: bool = True  # the SVM is solved loosely until the last step
    encoder_decay: float | None = 0.05  # weighs the encoder's penalty; with None, codes are free
    counted_columns: float = 150  # the most numbers that a row counts as
    margin_per_column: float = 0.6  # c times u, for each of those numbers
    decoupled_per_column: float = 0.1  # stands for c in the penalty when decoupled
    least_cost: float = 0.2  # the floor under u: e sees linear signal only, and codes can use more


@dataclass(frozen=True)
class ProjectionPreset(Preset):
    """For MT-iLSVM."""

    merge_repeats: bool = False  # repeated rows are fitted as one weighted row
    drop_outliers: bool | str = "auto"
    share_mean: bool = True  # tasks that know few of the rows share a mean
    shared_variance: float = 100.0  # the mean's prior variance over a task's, unless estimated
    constant: float = 10.0  # the intercept's feature, for a matrix of targets
    pooled_spread: bool = False  # all features have one posterior variance
    joint_examples: float = 3.0  # β makes all rows count as this many
    decoupled_examples: float = 30.0
    joint_cost: float = 0.4  # u over e. A joint fit stretches ψ as well, so it needs less
    decoupled_cost: float = 3.0  # the same, when decoupled and without inputs
    least_label_cost: float = 0.06  # the floor under u, below which weak labels lose their features
    margin_nats: float = 8000.0  # the margin term of a model that predicts nothing
    own_rows_margin: float = 0.25  # multiplies c: more lets ψ fit the noise in small tasks' slopes


_PAPER: dict[str, Any] = {
    "fit_intercept": False,
    "squared_loss": False,
    "scaling": "none",
    "tol": 1e-4,
    "max_iter": 20,
    "n_estimators": 1,
    "prior": None,
    "estimate_variances": False,
    "noise_per_example": True,
    "first_room": None,
    "most_empty_columns": 10_000,  # the paper's Z has a row for every input
    "adapts_units": False,
}

# The paper gives no formula for λ, so its shares were chosen on training folds too.
# The sampler prepares the data as the default does, and has no use for the rules of the search.
CODE_PRESETS = {
    "adaptive": CodePreset(),
    "2011": CodePreset(
        **_PAPER,
        noise=0.1,
        least_noise=0.1 * 0.1,
        code_scale=1.0,
        fit_offset=False,
        loose_search=False,  # its loop has no test of J to guard it
        encoder_decay=None,
        counted_columns=math.inf,
    ),
    "gibbs": CodePreset(counted_columns=300),
}
PROJECTION_PRESETS = {
    "adaptive": ProjectionPreset(prior=0.3, estimate_variances=False, merge_repeats=True),
    "2011": ProjectionPreset(
        **_PAPER,
        noise=0.01,
        least_noise=0.001,
        drop_outliers=False,
        share_mean=False,
        pooled_spread=True,
    ),
    "gibbs": ProjectionPreset(joint_examples=1.0, decoupled_examples=200.0),
}

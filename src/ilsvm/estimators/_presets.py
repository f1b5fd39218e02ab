"""What each "auto" means, and the other choices that `inference` makes.

The adaptive values were chosen on training folds. The manual's page on the method explains the
symbols. None marks a rule that a preset does not use.
"""

from dataclasses import dataclass, replace


@dataclass(frozen=True)
class ModelPreset:
    n_estimators: int  # fits whose scores are averaged
    noise: float  # λ, as a share of the inputs' variance
    least_noise: float  # the floor under an estimate of λ, likewise
    prior: float | None  # v, likewise; otherwise v is 1
    estimate_variances: bool  # λ and v are estimated from there
    first_room: int | None  # the features that a search has room for at first


@dataclass(frozen=True)
class CodePreset(ModelPreset):
    code_scale: float  # multiplies the codes that the SVM sees
    constant: float  # the intercept's feature
    fit_offset: bool  # the inputs are centred, and the likelihood has an offset
    loose_search: bool  # the SVM is solved loosely until the last step
    encoder_decay: float | None  # weighs the encoder's penalty; otherwise codes are free
    counted_columns: int | None  # the most numbers that a row counts as
    margin_per_column: float | None  # c times u, for each of those numbers
    decoupled_per_column: float | None  # stands for c in the penalty when decoupled
    least_cost: float | None  # the floor under u


@dataclass(frozen=True)
class ProjectionPreset(ModelPreset):
    share_mean: bool  # tasks that know few of the rows share a mean
    shared_variance: float  # the mean's prior variance over a task's, unless estimated
    constant: float  # the intercept's feature, for a matrix of targets
    count_rows_per_task: bool  # the likelihood counts a row once for each task
    pooled_spread: bool  # all features have one posterior variance
    joint_examples: float | None  # β makes all rows count as this many
    decoupled_examples: float | None  # the same, when decoupled
    joint_cost: float | None  # u over e
    decoupled_cost: float | None  # the same, when decoupled and without inputs
    least_label_cost: float | None  # the floor under u, for labels with no shared mean
    margin_nats: float | None  # the margin term of a model that predicts nothing
    own_rows_margin: float  # multiplies c when tasks have their own rows


@dataclass(frozen=True)
class Preset:
    ilsvm: CodePreset
    multitask: ProjectionPreset
    fit_intercept: bool  # the SVMs have an intercept
    squared_loss: bool  # `loss` is the squared one
    scaling: str  # how the inputs are scaled
    tol: float  # the relative gain at which to stop
    max_iter: int  # the most iterations
    descends: bool  # the search descends and makes moves; otherwise it is the paper's loop
    adapts_units: bool  # the data set the units of C, the features and the targets
    raise_weights: bool  # sample weights that average under 1 are raised to 1
    merge_repeats: bool  # MT-iLSVM fits repeated rows as one weighted row
    drop_outliers: bool | str  # "auto" leaves out only codes for a missing target
    most_empty_columns: int  # with more all-zero columns than this, they are left out
    noise_per_example: bool  # an estimate of λ gives each example its own


ADAPTIVE = Preset(
    fit_intercept=True,
    squared_loss=True,
    scaling="columns",
    tol=1e-3,
    max_iter=1000,
    descends=True,
    adapts_units=True,
    raise_weights=True,
    merge_repeats=True,
    drop_outliers="auto",
    most_empty_columns=0,
    noise_per_example=False,
    ilsvm=CodePreset(
        n_estimators=3,
        noise=0.5,
        least_noise=0.05,
        prior=0.1,
        estimate_variances=True,
        first_room=300,
        code_scale=0.5,
        constant=3.0,
        fit_offset=True,
        loose_search=True,
        encoder_decay=0.05,
        counted_columns=150,
        margin_per_column=0.6,
        decoupled_per_column=0.1,
        least_cost=0.2,  # the evidence sees linear signal only, and codes can use more
    ),
    multitask=ProjectionPreset(
        n_estimators=1,
        noise=0.1,
        least_noise=0.05,
        prior=0.3,
        estimate_variances=False,
        first_room=100,
        share_mean=True,
        shared_variance=100.0,
        constant=10.0,
        count_rows_per_task=False,
        pooled_spread=False,
        joint_examples=3.0,
        decoupled_examples=30.0,
        joint_cost=0.4,  # a joint fit stretches ψ as well, so it needs less
        decoupled_cost=3.0,
        least_label_cost=0.06,  # below this, weakly predictable labels lose their features
        margin_nats=8000.0,
        own_rows_margin=0.25,  # more lets ψ fit the noise in small tasks' slopes
    ),
)

# The paper gives no formula for λ, so its shares were chosen on training folds too.
PAPER = Preset(
    fit_intercept=False,
    squared_loss=False,
    scaling="none",
    tol=1e-4,
    max_iter=20,
    descends=False,
    adapts_units=False,
    raise_weights=False,
    merge_repeats=False,
    drop_outliers=False,
    most_empty_columns=10_000,  # the paper's Z has a row for every input
    noise_per_example=True,
    ilsvm=CodePreset(
        n_estimators=1,
        noise=0.1,
        least_noise=0.1 * 0.1,
        prior=None,
        estimate_variances=False,
        first_room=None,
        code_scale=1.0,
        constant=3.0,
        fit_offset=False,
        loose_search=False,  # its loop has no test of J to guard it
        encoder_decay=None,
        counted_columns=None,
        margin_per_column=None,
        decoupled_per_column=None,
        least_cost=None,
    ),
    multitask=ProjectionPreset(
        n_estimators=1,
        noise=0.01,
        least_noise=0.001,
        prior=None,
        estimate_variances=False,
        first_room=None,
        share_mean=False,
        shared_variance=100.0,
        constant=10.0,
        count_rows_per_task=True,
        pooled_spread=True,
        joint_examples=None,
        decoupled_examples=None,
        joint_cost=None,
        decoupled_cost=None,
        least_label_cost=None,
        margin_nats=None,
        own_rows_margin=1.0,
    ),
)

# The sampler prepares the data as the default does. It has no use for the rules of the search.
GIBBS = replace(
    ADAPTIVE,
    descends=False,
    merge_repeats=False,
    ilsvm=replace(ADAPTIVE.ilsvm, counted_columns=300),
    multitask=replace(
        ADAPTIVE.multitask,
        estimate_variances=True,
        prior=0.1,
        joint_examples=1.0,
        decoupled_examples=200.0,
    ),
)

PRESETS = {"adaptive": ADAPTIVE, "2011": PAPER, "gibbs": GIBBS}

"""The parts of their docstrings that the estimators share."""

from textwrap import indent
from typing import TypeVar

T = TypeVar("T", bound=type)

_PARTS = {
    "model parameters": """\
C : float, default=1.0
    The cost of margin violations, in a unit that adapts to the data. Tune it over about 0.3 to 3.
    With `inference="2011"` it is the paper's C.
alpha : float, default=1.0
    The Indian buffet process's concentration. Larger values expect more features.
joint : bool, default=True
    False learns the features first and the SVMs after: the decoupled method.
fit_intercept : bool or "auto", default="auto"
    Whether the SVMs have an intercept. "auto" is True.
scaling : {"auto", "columns", "overall", "none"}, default="auto"
    Divide each column by its own spread ("auto"), all columns by one number, or none. Try
    "overall" when the columns share a unit.""",
    "task parameters": """\
truncation : int, default=100
    The most latent features that may be used. It changes nothing unless the fit needs them all.
include_inputs : bool, default=False
    Whether the SVMs see the inputs beside the latent features: the paper's "f" variants.
shared_mean : bool or "auto", default="auto"
    Centre the tasks' weights on one mean. "auto" does so when tasks have their own rows, or when
    one task knows under half of the rows.
task_column : int or str, optional
    The column of X that names each row's task, in place of the `task` keyword.
handle_unknown_task : {"error", "shared"}, default="error"
    "shared" predicts a task that `fit` did not see from the mean of the tasks.
n_estimators : int or "auto", default="auto"
    The number of fits whose scores are averaged. "auto" is 1.
solver : {"auto", "newton", "osqp", "osqp-full"}, default="auto"
    How the SVMs are solved. "auto" is "newton" for a squared loss, and otherwise "osqp".""",
    "inference parameters": """\
inference : {"adaptive", "2011", "gibbs"}, default="adaptive"
    "2011" is the paper's start, posterior family and loop. It gives every "auto" the paper's
    value: no intercept, no scaling, the plain loss, one fit, and weights of 1. "gibbs" samples the
    posterior. It ignores `truncation`, `n_estimators`, `solver`, `n_init`, `tol`, `max_iter` and
    `warm_start`.
n_chains : int, default=4
    The sampler's chains. They start from different numbers of features.
n_draws : int, default=500
    The draws that each chain keeps, after its warm-up.
constraints : list of ilsvm.core.Term, optional
    More terms for the objective, such as `ilsvm.core.GraphConstraint()`. Only "adaptive".
likelihood : ilsvm.core.Term, optional
    Takes the place of the inputs' Gaussian likelihood in the objective. Only "adaptive".
likelihood_weight : float or "auto", default="auto"
    The weight β of the inputs' likelihood in the objective. More of it keeps more features.
margin_weight : float, "estimate" or "auto", default="auto"
    The weight c of the SVMs' term in the objective. More of it lets the targets shape the features.
    With "gibbs" it is one over the prior variance of the latent features' weights, which
    "estimate" samples in MT-iLSVM.
noise_variance : float, "estimate" or "auto", default="auto"
    The variance λ of the scaled inputs around what the latent features explain.
prior_variance : float, "estimate" or "auto", default="auto"
    The prior variance v of the likelihood's weights. The 2011 loop estimates variances between
    its rounds, so its decoupled fit ignores "estimate".
n_init : int, default=1
    The starts for each fit. The one with the lowest objective is kept.
tol : float or "auto", default="auto"
    The relative gain per iteration at which to stop. "auto" is 1e-3, or 1e-4 for "2011".
max_iter : int or "auto", default="auto"
    The most iterations. "auto" is 1000, or 20 for "2011".
warm_start : bool, default=False
    Start from the last fit's features. The 2011 protocol keeps its own start.
n_jobs : int, optional
    Processes for the starts, and threads for large tasks or for chains. It changes no result.
random_state : int, RandomState or None, default=None
    Seeds the starts.
verbose : int, default=0
    Above 0, print the objective after each iteration, or show the sampler's progress.""",
    "task attributes": """\
coef_, intercept_ : arrays of shape (n_tasks, n_features) and (n_tasks,)
    Each task's linear model, in the units of X and y, averaged over `estimators_`.
shared_coef_, shared_intercept_ : array of shape (n_features,), and float
    Their mean over the tasks, which serves a new task.
tasks_ : array of shape (n_tasks,)
    The tasks, sorted, or the positions of y's columns.
lone_tasks_ : tuple of int
    The positions in `tasks_` of those with one row, which a default model file does not name.
components_ : array of shape (n_latent, n_features)
    The probability that each latent feature sums each scaled input.
latent_coef_ : array of shape (n_tasks, n_latent)
    Each task's weights on the latent features.
own_rows_, target_matrix_, shared_mean_ : bool
    Whether each row had a task, whether y was a matrix, and whether the tasks share a mean.""",
    "attributes": """\
n_active_features_ : int
    The latent features that at least half a row of the binary matrix Z is expected to use.
    With "gibbs", the posterior median of their number.
feature_count_distribution_ : array
    The posterior probability that 0, 1, 2, … latent features are in use.
sticks_ : array of shape (n_sticks, 2), or None
    The two parameters of each stick's beta distribution in a mean-field fit.
posterior_ : xarray.Dataset
    With "gibbs", the draws by chain: `n_features`, `alpha`, the variances and the mean `loss`.
    MT-iLSVM adds `coef` and `intercept`, and its regressor the scale of the errors, `noise`.
draws_ : dict, or None
    The arrays that `posterior_` is made from. Their layout is internal.
r_hat_, ess_ : dict, or None
    With "gibbs", R-hat and the effective sample size of "n_features", "alpha" and "predictions".
    The last is the worst of 100 scores of training rows.
feature_usage_ : array of shape (n_latent,)
    The share of Z's rows that use each latent feature.
centre_, scale_ : arrays of shape (n_features,)
    The scaled inputs are (X − centre_) / scale_.
used_columns_ : array of int, or None
    If some columns of X were all zero, the positions of the others. The empty ones have no effect.
estimators_ : list
    The averaged fits. The latent features and the objective given here are the best one's.
    With "gibbs" they are the chains, and the latent features are one chain's last draw.
objective_history_ : array of shape (n_iter_,)
    The objective after each iteration. A decoupled fit's has no SVM term. A chain's is its loss.
term_values_, term_states_ : tuple
    The last value and state of each constraint, and then of `likelihood`. A model file keeps no
    states.
n_iter_, converged_, duality_gap_ : int, bool, float
    The iterations made, whether every fit converged, and the SVMs' final relative duality gap.
C_, likelihood_weight_, margin_weight_, noise_variance_, prior_variance_, tol_ : float
    The values that were used.
fit_intercept_, loss_, scaling_, solver_, n_estimators_, max_iter_ : bool, str or int
    Likewise.
n_features_in_, feature_names_in_ : int, array of str
    The number of X's columns and, if it was a DataFrame, their names.""",
    "wrapper attributes": """\
estimator_ : classifier
    A copy of `estimator`, fitted on all rows.
tasks_ : array of shape (n_tasks,)
    The tasks, sorted, or the label columns' positions.
classes_ : array
    Those of `estimator_`.
label_values_ : array of shape (2,)
    The words for no and yes that `predict` gives.
label_matrix_, own_rows_ : bool
    Whether y was a matrix, and whether each row had a task.
n_features_in_, feature_names_in_ : int, array of str
    Those of `estimator_`, if it has them.""",
    "kernel parameters": """\
joint : bool, default=True
    False leaves Z at its prior, so that all inputs weigh alike.
alpha : float, default=1.0
    The Indian buffet process's concentration. Larger values expect more columns.
truncation : int, default=8
    The most columns that Z may have.
task_column : int or str, optional
    The column of X that names each row's task, in place of the `task` keyword.
handle_unknown_task : {"shared", "error"}, default="shared"
    Whether a task that `fit` did not see is served by what the tasks share, or refused.
max_exact_rows : int, default=4000
    Up to this many distinct rows are solved exactly, in memory that grows as their square.
n_landmarks : int, default=1000
    The rows that stand for all the others in the overall solve, beyond that size.
categorical_features : list or "from_dtype", default="from_dtype"
    Numeric columns to take as categories: their names, their positions or a mask. Text and
    categorical columns always are.
time_column : int or str, optional
    The column of X that holds the time, such as a year. A column of dates needs no naming.
time_ordered : bool, default=False
    The rows are in time order. If no column holds the time, every new row is taken to be later.
weight_type : {"auto", "counts", "sampling"}, default="auto"
    A count of 2 is the row twice. The scale of sampling weights does not matter. "auto" is
    "sampling".
verbose : int, default=0
    Above 0, show a progress bar.
n_jobs : int, optional
    Threads. The result does not depend on their number.
random_state : int, RandomState or None
    Seeds the choice of the rows that the kernel is learned on.""",
    "kernel attributes": """\
validation_ : DataFrame
    The scores on held-out rows. Its index is "rows", and "groups", "tasks" or "later" if the data
    call for them. Of several numbers, `coverage` is the mean of `coverage_0`, `coverage_1`, ...
held_out_ : dict
    For each of those, the training rows' held-out means or probabilities, or NaN. It is not saved.
feature_relevance_ : array of shape (n_inputs,)
    How much each input matters to the kernel. The shares add up to 1.
feature_importances_ : array of shape (n_features_in_,)
    The same, with a zero for `task_column`.
variance_components_ : dict
    The share of the target's variance that is due to each category, "inputs" and "noise".
components_ : array of shape (n_columns, n_inputs)
    The probability that each column of Z selects each input, the largest column first.
feature_usage_ : array of shape (n_columns,)
    The share of the inputs that each column selects.
n_active_features_ : int
    The columns in use.
kernel_weights_ : dict
    The shares of the stages "equal", "selected" and "shaped" in the average. If "equal" has nearly
    all, read Z as noise.
task_variances_ : dict
    The variances of the tasks' own intercepts, slopes and curves, over that of the noise.
objective_history_ : array of shape (n_iter_,)
    The negative evidence per row at each step. Each step has other rows, so it is noisy.
n_iter_ : int
    Their number.
solver_ : str
    "exact", "approximate" or "svm".
tasks_ : array
    The tasks, or without tasks the positions of y's columns.
own_rows_ : bool
    Whether the fit had a task for each row.
target_matrix_, n_outputs_ : bool, int
    Whether y was a matrix, and its columns.
encoder_, ensemble_ : object
    The columns' kinds, and the kernels with their training rows. Their parts are internal.
n_features_in_, feature_names_in_ : int, array of str
    The number of X's columns and, if it was a DataFrame, their names.""",
}


def with_shared_docs(cls: T) -> T:
    """Replace each line `{name}` of the class's docstring by that part."""
    lines = (cls.__doc__ or "").split("\n")
    for index, line in enumerate(lines):
        if line.strip().startswith("{"):
            lines[index] = indent(_PARTS[line.strip(" {}")], line[: line.index("{")])
    cls.__doc__ = "\n".join(lines)
    return cls

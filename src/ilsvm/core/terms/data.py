"""The training data as a user's term sees them."""

from dataclasses import dataclass
from functools import cached_property

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.inputs import ScaledInputs


@dataclass(frozen=True, eq=False, kw_only=True)
class TrainingData:
    """What `Term.prepare` is given. The estimators and `check_gradient` make it.

    The rows are those of `fit`'s X in their order, and then those of `X_unlabeled`.

    Attributes
    ----------
    X : array or CSR array of shape (n_rows, n_features)
        The inputs in their own units, without the task's column.
    y : array of floats, with NaN for unknown
        For iLSVM, each row's position in `classes_`. For MT-iLSVM a matrix: a column for each task,
        or one column if rows have tasks. Its labels are 0 and 1.
    task : array of shape (n_rows,), or None
        Each row's position in `tasks_`, and −1 for the rows of `X_unlabeled`.
    sample_weight : array of shape (n_rows,)
        The rows' weights, which a term applies itself.
    centre, scale : arrays of shape (n_features,)
        The model's scaled inputs are (X − centre) / scale.
    projection : bool
        True for MT-iLSVM, whose ψ has a row for each column of X. False for iLSVM.
    unit : float
        The size of the model's own terms, in nats. A penalty that is a mean of numbers near 1,
        times this, weighs about as much as they do on any data.
    row_data : array with n_rows entries or rows, or None
        What `fit` was given as `row_data`, such as each row's batch.
    """

    X: Matrix
    y: Array
    task: Array | None
    sample_weight: Array
    centre: Array
    scale: Array
    projection: bool
    unit: float
    row_data: Array | None = None

    def features(self, psi: Array) -> Array:
        """Every row's latent features, as `transform` gives them: ψ, or the scaled inputs × ψ."""
        return self._inputs.times(psi) if self.projection else psi

    def pull_on_psi(self, pull: Array) -> Array:
        """The pull on ψ, given the pull on `features(psi)`."""
        return self._inputs.transpose_times(pull) if self.projection else pull

    @cached_property
    def _inputs(self) -> ScaledInputs:
        return ScaledInputs(self.X, self.centre, self.scale)

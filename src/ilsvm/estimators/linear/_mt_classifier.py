"""MT-iLSVM for binary tasks."""

import warnings
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.evidence.rare import RARE, held_out_factors
from ilsvm.dual.box import BoxLoss
from ilsvm.sampler.losses import Hinge, SquaredHinge

from .._classes import accuracy, class_costs, encode_classes
from .._docstrings import with_shared_docs
from ._base import CONSTANT
from ._multitask import MultiTaskLatentSVM, Training, WeightPrior

_CLOSER = 100.0  # divides the tasks' own variances, in a second prior for a rare label
_SAMPLED_COSTS = {"hinge": 0.5, "squared_hinge": 0.1}  # the sampler's units of C


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class MTILSVMClassifier(ClassifierMixin, MultiTaskLatentSVM):
    """Multi-task infinite latent SVM: binary tasks that share a learned projection of the inputs.

    Fit it on a rows × labels matrix of 0 and 1 (or ±1), or on one binary label per row with each
    row's task. NaN marks an unknown label.

    Parameters
    ----------
    {model parameters}
    loss : {"auto", "squared_hinge", "hinge"}, default="auto"
        "auto" is the squared hinge.
    class_weight : dict or "balanced", optional
        Scales C by label value. "balanced" evens out the two values within each task.
    {task parameters}
    {inference parameters}

    Attributes
    ----------
    classes_ : array
        The two label values or, for a label matrix, its columns' positions, as in scikit-learn.
    label_values_ : array of shape (2,)
        The values for no and yes.
    cost_factors_ : array of shape (n_tasks,)
        What each task's C was multiplied by. It is above 1 only for a rare label.
    {task attributes}
    {attributes}

    Examples
    --------
    >>> import numpy as np
    >>> from ilsvm import MTILSVMClassifier
    >>> X = np.random.default_rng(0).normal(size=(300, 6))
    >>> Y = np.c_[X[:, 0] + X[:, 1] > 0, X[:, 0] - X[:, 2] > 0].astype(int)
    >>> model = MTILSVMClassifier(random_state=0).fit(X[:200], Y[:200])
    >>> model.predict(X[200:]).shape
    (100, 2)
    >>> model.score(X[200:], Y[200:]) > 0.9
    True
    """

    class_weight: dict | str | None = None

    _stored = ("classes_", "label_values_")
    _unknown = -1.0

    def decision_function(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Scores in the shape that y had. Above zero means the second label value."""
        return self._scores(X, task)

    def predict(self, X: Any, task: ArrayLike | None = None) -> Array:
        """Labels in the shape, and with the two values, that y had."""
        positive = self.decision_function(X, task) > 0
        return self.label_values_[positive.astype(int)]

    def score(
        self, X: Any, y: Any, sample_weight: ArrayLike | None = None, task: ArrayLike | None = None
    ) -> float:
        """The share of the known labels that are predicted right, each label counting once."""
        return accuracy(y, self.predict(X, task), sample_weight, self.label_values_)

    def _numbers(self, X: Matrix, y: Array, weights: Array, task: Array | None) -> Array:
        values, codes = encode_classes(y)
        if len(values) > 2:
            raise ValueError(
                "Only binary classification is supported. The type of the target is multiclass: "
                f"y holds {len(values)} values. Use ILSVMClassifier for classes, or a 0/1 matrix."
            )
        if len(values) == 1:
            if values.dtype.kind not in "biuf" or values[0] not in (-1, 0, 1):
                raise ValueError(f"y holds only one class, {values.tolist()[0]!r}.")
            codes = np.where(codes == 0, int(values[0] == 1), -1)
            values = np.array([min(values[0], 0), 1], dtype=values.dtype)
        self.label_values_ = values
        # scikit-learn's tools expect a multi-label model's classes to be its columns.
        self.classes_ = self.tasks_ if y.shape[1] > 1 else values
        return np.where(codes < 0, np.nan, 2.0 * codes - 1)

    def _costs(self, y: Array, weights: Array, task: Array | None) -> Array:
        codes = np.where(np.isnan(y), -1, y > 0)
        groups = np.broadcast_to(np.arange(y.shape[1]) if task is None else task[:, None], y.shape)
        return class_costs(self.class_weight, self.label_values_, codes, weights[:, None], groups)

    def _adapt(self, data: Training) -> tuple[Training, WeightPrior]:
        if self._samples:  # it samples the prior's variances
            return data, WeightPrior(1.0, 1.0, data.layout)
        if not self._preset.adapts_units:
            return data, self._plain_prior(data)
        if (task := data.layout.task) is None:
            least = 0.0 if self.shared_mean_ else self._preset.least_label_cost
            prior = self._plain_prior(data, least)
        else:
            found = self._evidence(data, data.costs, task).fit(data.values)
            prior = self._task_prior(data, found)
        factors, error = self._factors(data, prior)
        # A rare label's few positives make the tasks look less alike than they are.
        if task is not None and self.shared_mean_ and factors[0] > 1:
            slopes, intercepts = found.task_slopes / _CLOSER, found.task_intercepts / _CLOSER
            closer = self._task_prior(
                data, replace(found, task_slopes=slopes, task_intercepts=intercepts)
            )
            others, its_error = self._factors(data, closer)
            if its_error < error:
                prior, factors = closer, others
        return replace(data, units=replace(data.units, precision=factors)), prior

    def _factors(self, data: Training, prior: WeightPrior) -> tuple[Array, float]:
        """What multiplies each task's C, 1 unless its label is rare, and the held-out loss."""
        sides = np.array([data.total(data.costs * (data.values == sign)) for sign in (1, -1)])
        together = self.shared_mean_ or data.layout.task is not None
        if together:
            sides = np.sort(sides, axis=0).sum(axis=1, keepdims=True)
        rare = (sides.min(axis=0) > 0) & (sides.min(axis=0) < RARE * sides.sum(axis=0))
        factors, layout, chosen = np.ones(len(self.tasks_)), prior.layout, slice(None)
        if not rare.any():
            return factors, np.nan
        if not together:
            layout, chosen = replace(layout, n_tasks=int(rare.sum())), rare
        labels = data.values[chosen]
        # The inputs are as short as a ridge model sees them, and the intercept keeps its variance.
        F = data.inputs.with_constant(data.unit / self._cost_share**0.5, prior.constant)
        factors[chosen], error = held_out_factors(
            layout.design(F),
            partial(BoxLoss, labels, labels=labels),
            prior.cost * data.costs[chosen],
            (labels > 0).astype(int),
            "newton",
        )
        return factors, error

    def _loss(self, data: Training, costs: Array) -> BoxLoss:
        return BoxLoss(data.values, costs, squared=self.loss_ != "hinge", labels=data.values)

    def _sampled_loss(self, data: Training) -> Hinge:
        self.C_ = self.C * _SAMPLED_COSTS[self.loss_]
        labels, costs = np.atleast_2d(data.values, self.C_ * data.costs)
        return (Hinge if self.loss_ == "hinge" else SquaredHinge)(labels, costs)

    def _review(self, data: Training, scores: Array) -> None:
        positive, negative = (data.total(data.costs * (data.values == s)) > 0 for s in (1, -1))
        constant = positive != negative
        # A task with few rows of its own may well see one value, and the shared mean serves it.
        if self.own_rows_ and self.shared_mean_ and positive.any() and negative.any():
            constant[:] = False
        if constant.any():
            warnings.warn(
                f"Tasks {self.tasks_[constant].tolist()} have only one class in y, and are always "
                "predicted as that class.",
                stacklevel=3,
            )
            models: list[MultiTaskLatentSVM] = [self, *self.estimators_]
            for model in models:
                model._narrow.coef_[constant] = 0.0
                model.intercept_[constant] = np.where(positive[constant], 1.0, -1.0)
        if not constant.all() and ((scores > 0) == (scores[..., :1] > 0)).all():
            warnings.warn(CONSTANT, stacklevel=3)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags

"""MT-iLSVM for binary tasks."""

import warnings
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin

from ilsvm._util.arrays import Array
from ilsvm.dual.box import BoxLoss

from ._classes import accuracy, class_costs, encode_classes
from ._multitask import MultiTaskLatentSVM, Targets


class MTILSVMClassifier(ClassifierMixin, MultiTaskLatentSVM):
    """Multi-task infinite latent SVM: binary tasks that share a learned projection of the inputs.

    Fit it on a rows × labels matrix of 0 and 1 (or ±1), or on one binary label per row with each
    row's task. NaN marks an unknown label.

    Parameters
    ----------
    C : float
        The cost of margin violations, in a unit that adapts to the data; `C_` is the cost used.
    alpha : float
        The Indian buffet process's concentration. Larger values expect more features.
    truncation : int
        The most latent features that may be used.
    joint : bool
        False learns the features first and the SVMs after: the decoupled method.
    include_inputs : bool
        Whether the SVMs see the inputs beside the latent features.
    inference : "adaptive" or "2011"
        "2011" is the paper's start, posterior family and loop, and makes every "auto" its value.
    class_weight : None, "balanced" or dict
        Scales C by label value. "balanced" evens out the two values within each task.
    task_column : int or str
        The column of X that names each row's task, in place of the `task` keyword.

    docs/estimators.md describes the other parameters and the fitted attributes.
    """

    _stored = ("classes_", "label_values_")

    def __init__(
        self,
        *,
        C: float = 1.0,
        alpha: float = 1.0,
        truncation: int = 100,
        joint: bool = True,
        include_inputs: bool = False,
        fit_intercept: bool | str = "auto",
        scaling: str = "auto",
        loss: str = "auto",
        class_weight: dict | str | None = None,
        shared_mean: bool | str = "auto",
        task_column: int | str | None = None,
        handle_unknown_task: str = "error",
        likelihood_weight: float | str = "auto",
        margin_weight: float | str = "auto",
        noise_variance: float | str = "auto",
        prior_variance: float | str = "auto",
        inference: str = "adaptive",
        n_init: int = 1,
        n_estimators: int | str = "auto",
        solver: str = "auto",
        tol: float | str = "auto",
        max_iter: int | str = "auto",
        warm_start: bool = False,
        n_jobs: int | None = None,
        random_state: Any = None,
        verbose: int = 0,
    ) -> None:
        self.C = C
        self.alpha = alpha
        self.truncation = truncation
        self.joint = joint
        self.include_inputs = include_inputs
        self.fit_intercept = fit_intercept
        self.scaling = scaling
        self.loss = loss
        self.class_weight = class_weight
        self.shared_mean = shared_mean
        self.task_column = task_column
        self.handle_unknown_task = handle_unknown_task
        self.likelihood_weight = likelihood_weight
        self.margin_weight = margin_weight
        self.noise_variance = noise_variance
        self.prior_variance = prior_variance
        self.inference = inference
        self.n_init = n_init
        self.n_estimators = n_estimators
        self.solver = solver
        self.tol = tol
        self.max_iter = max_iter
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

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

    def _encode(self, y: Array, weights: Array, task: Array | None) -> Targets:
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
        groups = np.broadcast_to(np.arange(y.shape[1]) if task is None else task[:, None], y.shape)
        costs = class_costs(self.class_weight, values, codes, weights[:, None], groups)
        return Targets(np.where(codes == 1, 1.0, -1.0), costs, np.zeros(1), np.ones(1))

    def _loss(self, values: Array, costs: Array, scale: Array) -> BoxLoss:
        return BoxLoss(values, costs, squared=self.loss_ != "hinge", labels=values)

    def _review(self, targets: Targets, task: Array | None, scores: Array) -> None:
        positive, negative = (
            self._task_totals(targets.costs * (targets.values == sign), task) > 0
            for sign in (1, -1)
        )
        constant = positive != negative
        # A task with few rows of its own may well see one value, and the shared mean serves it.
        if task is not None and self.shared_mean_ and positive.any() and negative.any():
            constant[:] = False
        if constant.any():
            warnings.warn(
                f"Tasks {self.tasks_[constant].tolist()} have only one class in y, and are always "
                "predicted as that class.",
                stacklevel=3,
            )
            models: list[MultiTaskLatentSVM] = [self, *self.estimators_]
            for model in models:
                model.coef_[constant] = 0.0
                model.intercept_[constant] = np.where(positive[constant], 1.0, -1.0)
        if not constant.all() and ((scores > 0) == (scores[0] > 0)).all():
            self._warn_constant()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.classifier_tags.multi_label = True
        return tags

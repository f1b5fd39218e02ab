"""efh-svm: an exponential-family harmonium, then a multi-class SVM on its hidden units."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.svm import LinearSVC
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, check_is_fitted, column_or_1d

from .._tasks import dense_inputs, require_count, require_positive

_BATCH_SIZE = 128
Parameters = dict[str, NDArray]


@dataclass(eq=False, repr=False)
class HarmoniumSVMClassifier(ClassifierMixin, BaseEstimator):
    """A harmonium with Gaussian inputs, then a Crammer–Singer SVM on the hidden units' means.

    Welling, Rosen-Zvi and Hinton, "Exponential family harmoniums with an application to
    information retrieval", NIPS 17 (2004), known here second-hand; the EFH+SVM row of Zhu, Chen
    and Xing (NIPS 2011). The hidden units are Gaussian too: x | h ~ N(Wh, I) and
    h | x ~ N(Wᵀx, I). Training is one-step contrastive divergence, which never sees the labels.

    Our choices: inputs are centred, in place of bias terms, and scaled by one number so that the
    noise is the share `noise` of their mean variance. `C` is the SVM's cost for inputs of unit
    variance, whatever the noise. The updates are Adam's, on minibatches, with a falling rate.
    """

    n_components: int = 50
    C: float = 0.1
    noise: float = 0.1
    n_steps: int = 500
    learning_rate: float = 0.01
    random_state: Any = None

    def fit(self, X: Any, y: Any) -> Self:
        require_count(self, "n_components", "n_steps")
        require_positive(self, "C", "noise", "learning_rate")
        X, y = dense_inputs(self, X, reset=True), column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        check_classification_targets(y)
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) < 2:
            raise ValueError("y holds one class; at least two are needed.")
        self.mean_ = X.mean(axis=0)
        self.scale_ = float(np.sqrt(self.noise * X.var(axis=0).mean())) or 1.0
        inputs = (X - self.mean_) / self.scale_
        rng = np.random.default_rng(self.random_state)
        self.components_ = self._train(inputs.astype(np.float32), codes, rng)["W"].T
        self.svm_ = LinearSVC(
            C=self.C * self.noise,
            multi_class="crammer_singer",
            tol=0.1,
            intercept_scaling=self.noise**-0.5,
            max_iter=100_000,
            random_state=0,
        ).fit(inputs @ self.components_.T, codes)
        return self

    def _train(self, X: NDArray, codes: NDArray, rng: np.random.Generator) -> Parameters:
        parameters = {
            name: value.astype(np.float32) for name, value in self._start(X.shape[1], rng).items()
        }
        moments = {name: np.zeros((2, *value.shape), X.dtype) for name, value in parameters.items()}
        for step in range(1, self.n_steps + 1):
            batch = rng.integers(len(X), size=_BATCH_SIZE)
            ascent = self._ascent(parameters, X[batch], codes[batch], len(X), rng)
            rate = self.learning_rate * (1 - (step - 1) / self.n_steps)
            rate *= (1 - 0.99**step) ** 0.5 / (1 - 0.9**step)
            for name, gradient in ascent.items():
                mean, square = moments[name]
                mean += 0.1 * (gradient - mean)
                square += 0.01 * (gradient**2 - square)
                parameters[name] += rate * mean / (np.sqrt(square) + 1e-8)
        return parameters

    def _start(self, n_inputs: int, rng: np.random.Generator) -> Parameters:
        return {"W": rng.normal(0, 0.01, (n_inputs, self.n_components))}

    def _ascent(
        self, parameters: Parameters, X: NDArray, codes: NDArray, n_rows: int, rng: Any
    ) -> Parameters:
        """Contrastive divergence: statistics of the batch minus those one Gibbs step away."""
        W = parameters["W"]
        hidden = X @ W
        drawn = hidden + rng.standard_normal(hidden.shape, np.float32)
        dream = drawn @ W.T + rng.standard_normal(X.shape, np.float32)
        return {"W": (X.T @ hidden - dream.T @ (dream @ W)) / len(X)}

    def _features(self, X: Any) -> NDArray:
        check_is_fitted(self)
        inputs = (dense_inputs(self, X, reset=False) - self.mean_) / self.scale_
        return inputs @ self.components_.T

    def decision_function(self, X: Any) -> NDArray:
        features = self._features(X)
        return self.svm_.decision_function(features)

    def predict(self, X: Any) -> NDArray:
        features = self._features(X)
        return self.classes_[self.svm_.predict(features)]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

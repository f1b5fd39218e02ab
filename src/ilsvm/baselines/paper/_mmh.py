"""mmh: the max-margin harmonium."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ._efh_svm import HarmoniumSVMClassifier, Parameters


class MaxMarginHarmoniumClassifier(HarmoniumSVMClassifier):
    """The harmonium of `HarmoniumSVMClassifier`, trained jointly with its classifier V.

    Chen, Zhu and Xing, "Predictive subspace learning for multi-view data: a large margin
    approach", NIPS 23 (2010), known here second-hand. It minimises

        −Σ log p(x) + margin_weight · (Σ hinge(V, E[h | x], y) + ‖V‖² / 2C)

    with the multi-class hinge loss. Departures: all inputs form one view; and V takes subgradient
    steps along with the harmonium, and is solved for once at the end rather than in every round.
    """

    def __init__(
        self,
        n_components: int = 50,
        C: float = 0.1,
        margin_weight: float = 100.0,
        noise: float = 0.1,
        n_steps: int = 500,
        learning_rate: float = 0.01,
        random_state: Any = None,
    ) -> None:
        super().__init__(n_components, C, noise, n_steps, learning_rate, random_state)
        self.margin_weight = margin_weight

    def _start(self, n_inputs: int, rng: np.random.Generator) -> Parameters:
        if not self.margin_weight >= 0:
            raise ValueError(f"margin_weight must not be negative; got {self.margin_weight!r}.")
        # The last row of V is the intercept.
        V = np.zeros((self.n_components + 1, len(self.classes_)))
        return {**super()._start(n_inputs, rng), "V": V}

    def _ascent(
        self, parameters: Parameters, X: NDArray, codes: NDArray, n_rows: int, rng: Any
    ) -> Parameters:
        ascent = super()._ascent(parameters, X, codes, n_rows, rng)
        for name, gradient in self._margin_ascent(parameters, X, codes, n_rows).items():
            ascent[name] = ascent.get(name, 0) + self.margin_weight * gradient
        return ascent

    def _margin_ascent(
        self, parameters: Parameters, X: NDArray, codes: NDArray, n_rows: int
    ) -> Parameters:
        """Minus a subgradient of the SVM's objective, per row."""
        V = parameters["V"]
        hidden = np.c_[X @ parameters["W"], np.full(len(X), self.noise**-0.5, X.dtype)]
        one_hot = np.eye(V.shape[1], dtype=X.dtype)
        rival = np.argmax(hidden @ V - one_hot[codes], axis=1)
        push = (one_hot[codes] - one_hot[rival]) / len(X)
        return {
            "W": X.T @ push @ V[:-1].T,
            "V": hidden.T @ push - V / (self.C * self.noise * n_rows),
        }

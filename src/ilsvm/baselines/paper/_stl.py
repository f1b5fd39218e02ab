"""stl: single-task learning."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._tasks import TaskRegressor, require_positive


@dataclass(eq=False, repr=False)
class SingleTaskRidge(TaskRegressor):
    """One ridge regression per task, sharing nothing but the penalty `alpha`.

    The STL row of Zhu, Chen and Xing (NIPS 2011, Table 3), which does not name its model.
    Each task equals scikit-learn's `Ridge(alpha)`; solving them in one batch is much faster.
    """

    alpha: float = 1.0

    def fit(self, X: Any, y: Any, task: ArrayLike | None = None) -> Self:
        require_positive(self, "alpha")
        grams, crosses, x_means, y_means = self._read_training(X, y, task).centred_moments()
        penalised = grams + self.alpha * np.eye(grams.shape[1])
        self.coef_ = np.linalg.solve(penalised, crosses[..., None])[..., 0]
        self.intercept_ = y_means - np.sum(self.coef_ * x_means, axis=1)
        return self

"""mixed-effects for binary outcomes: a logistic mixed model from statsmodels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from ._base import PeerClassifier, Rows


class MixedEffectsClassifier(PeerClassifier):
    """A logistic mixed model: statsmodels' `BinomialBayesMixedGLM`. `task` is required.

    Each task has a random intercept, and a new task gets none. The slopes are shared. Their prior
    variance is learnt too, so that wide inputs do not overfit: give the inputs a common scale.
    The fit is variational, and predicts from posterior means. Three or more classes are each
    fitted against the rest. There are no parameters.
    """

    _multi_output = False

    def _fit_block(self, rows: Rows, Y: NDArray) -> Any:
        from statsmodels.genmod.bayes_mixed_glm import BinomialBayesMixedGLM

        if self.tasks_ is None:
            raise ValueError("A mixed model needs a task for each row: give task=.")
        effects = sparse.csr_matrix(self._one_hot_tasks(rows))
        variance_of = np.repeat([0, 1], [rows.X.shape[1], len(self.tasks_)])
        model = BinomialBayesMixedGLM(Y[:, 0], np.ones((len(Y), 1)), effects, variance_of)
        # The intercept, two variances and the effects. By default their start is drawn at random.
        size = 3 + len(variance_of)
        with np.errstate(over="ignore"):  # in steps that the line search rejects
            result = model.fit_vb(np.zeros(size), np.full(size, 0.3), "L-BFGS-B")
        return result.fe_mean[0], result.vc_mean

    def _predict_block(self, model: Any, rows: Rows) -> NDArray:
        intercept, effects = model
        return expit(intercept + self._one_hot_tasks(rows) @ effects)

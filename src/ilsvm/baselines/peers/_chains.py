"""chains: each output is predicted from the inputs and the outputs before it."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.utils import check_random_state

from .._tasks import require_count
from ._base import Peer, PeerClassifier, PeerRegressor, Rows


class _Chains(Peer):
    """Unlike scikit-learn's chains, these take unknown entries: a link's prediction fills them."""

    _takes_unknown = True
    n_chains: int
    random_state: Any

    def _link(self, n_inputs: int, rng: np.random.RandomState) -> Any:
        raise NotImplementedError

    def _fit_block(self, rows: Rows, Y: NDArray) -> list[dict[int, Any]]:
        require_count(self, "n_chains")
        rng = check_random_state(self.random_state)
        rows = Rows(self._one_hot_tasks(rows), None)
        chains = []
        for _ in range(self.n_chains):
            links: dict[int, Any] = {}
            filled = Y.copy()
            for column in rng.permutation(Y.shape[1]).tolist():
                X, known = rows.beside(filled[:, list(links)]), ~np.isnan(Y[:, column])
                links[column] = self._link(X.shape[1], rng).fit(X[known], Y[known, column])
                if not known.all():
                    filled[~known, column] = links[column].predict(X[~known])
            chains.append(links)
        return chains

    def _predict_block(self, model: list[dict[int, Any]], rows: Rows) -> NDArray:
        rows = Rows(self._one_hot_tasks(rows), None)
        values = np.empty((len(model), rows.X.shape[0], len(model[0])))
        for links, out in zip(model, values, strict=True):
            for position, (column, link) in enumerate(links.items()):
                earlier = out[:, list(links)[:position]]
                if self.job_ == "numbers":
                    out[:, column] = link.predict(rows.beside(earlier))
                else:
                    out[:, column] = link.predict_proba(rows.beside(earlier))[:, 1]
        return values.mean(axis=0)


@dataclass(eq=False, repr=False)
class ChainsClassifier(PeerClassifier, _Chains):
    """An ensemble of classifier chains of logistic regressions. Tasks become one-hot inputs.

    A link is trained on the true earlier labels, and predicts from their probabilities.

    Parameters
    ----------
    C : float, default=1.0
        Each link's inverse penalty.
    n_chains : int, default=10
        Each has its own random order of the outputs.
    random_state : int, RandomState or None, default=None
    """

    C: float = 1.0
    n_chains: int = 10
    random_state: Any = None

    def _link(self, n_inputs: int, rng: np.random.RandomState) -> Any:
        return LogisticRegression(C=self.C, tol=1e-3, max_iter=1000)


@dataclass(eq=False, repr=False)
class ChainsRegressor(PeerRegressor, _Chains):
    """An ensemble of regressor chains of extra trees. Tasks become one-hot inputs.

    A chain of linear links would be no more than a linear model for each target.

    Parameters
    ----------
    min_samples_leaf : int, default=1
    breadth : float, default=2.0
        Each split sees `breadth` × √D of a link's D inputs.
    n_trees : int, default=10
        In each link.
    n_chains : int, default=10
        Each has its own random order of the outputs.
    random_state : int, RandomState or None, default=None
    """

    min_samples_leaf: int = 1
    breadth: float = 2.0
    n_trees: int = 10
    n_chains: int = 10
    random_state: Any = None

    def _link(self, n_inputs: int, rng: np.random.RandomState) -> Any:
        return ExtraTreesRegressor(
            self.n_trees,
            min_samples_leaf=self.min_samples_leaf,
            max_features=float(min(1, self.breadth / np.sqrt(n_inputs))),
            random_state=rng.randint(2**31 - 1),
        )

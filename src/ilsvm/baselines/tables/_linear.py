"""linear: a ridge-penalised generalised linear model, with indicators for categories and gaps."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, log_expit, logit
from sklearn.base import RegressorMixin
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LogisticRegression, PoissonRegressor, Ridge
from sklearn.metrics import log_loss, mean_poisson_deviance, mean_squared_error
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, OneHotEncoder, StandardScaler

from .._tasks import require_choice
from ._frames import MostProbable, log_exposure, median_imputer, read_table
from ._search import Sample, SelfTuning, climb

# The precision of a normal prior on each weight.
_PENALTIES = [1e-3, 0.01, 0.1, 0.3, 1, 3, 10, 30, 100, 300, 1e3, 1e4]
_MAX_ITERATIONS = 1000


@dataclass(eq=False, repr=False)
class _Linear(SelfTuning):
    loss: str = "log"
    time_ordered: bool = False
    random_state: Any = None

    def _solve(self, penalty: float, rows: Sample) -> Any:
        raise NotImplementedError

    def _loss(self, model: Any, rows: Sample) -> float:
        raise NotImplementedError

    def _fit(self, rows: Sample) -> Self:
        self.encoder_ = MaxAbsScaler() if sparse.issparse(rows.X) else _encoder()
        rows = rows._replace(X=self.encoder_.fit_transform(rows.X))
        train, held = rows.split(self._hold_out(rows))
        self.penalty_ = climb(
            lambda settings: self._loss(self._solve(settings["penalty"], train), held),
            {"penalty": 3},
            {"penalty": _PENALTIES},
        )["penalty"]
        self.model_ = self._solve(self.penalty_, rows)
        return self

    def _encode(self, X: Any) -> Any:
        X = self._read_new(X)
        return self.encoder_.transform(X)


def _encoder() -> Any:
    return make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), make_column_selector(dtype_include="category")),
        remainder=make_pipeline(median_imputer(), StandardScaler()),
    )


class ProportionalOdds:
    """P(y ≤ k) = σ(cut_k − x·w), for classes numbered from 0."""

    def __init__(self, penalty: float) -> None:
        self.penalty = penalty

    def fit(self, X: Any, y: NDArray, sample_weight: NDArray) -> Self:
        n_inputs, total = X.shape[1], sample_weight.sum()

        def cuts(values: NDArray) -> NDArray:
            # The first cut, then the logs of the steps, which keeps them in order.
            return np.cumsum(np.r_[values[0], np.exp(values[1:])])

        def objective(values: NDArray) -> tuple[float, NDArray]:
            w, free = values[:n_inputs], values[n_inputs:]
            edges, score = np.r_[-np.inf, cuts(free), np.inf], X @ w
            below, above, step = edges[y] - score, edges[y + 1] - score, np.diff(edges)[y]
            # σ(a) − σ(b) = σ(a) σ(−b) (1 − exp(b − a)), which cannot cancel.
            log_p = log_expit(above) + log_expit(-below) + np.log(-np.expm1(-step))
            by_above = -sample_weight * (expit(-above) + 1 / np.expm1(step))
            by_below = sample_weight * (expit(below) + 1 / np.expm1(step))
            by_cut = np.bincount(y, by_above)[:-1] + np.bincount(y, by_below)[1:]
            by_free = np.cumsum(by_cut[::-1])[::-1] * np.r_[1, np.exp(free[1:])]
            by_w = self.penalty * w - X.T @ (by_above + by_below)
            value = self.penalty * (w @ w) / 2 - sample_weight @ log_p
            return value / total, np.r_[by_w, by_free] / total

        start = logit(np.cumsum(np.bincount(y, sample_weight))[:-1] / total)
        start = np.r_[np.zeros(n_inputs), start[0], np.log(np.diff(start))]
        options = {"maxiter": _MAX_ITERATIONS, "ftol": 1e-10, "gtol": 1e-6}
        found = minimize(objective, start, jac=True, method="L-BFGS-B", options=options).x
        self.coef_, self.cuts_ = found[:n_inputs], cuts(found[n_inputs:])
        return self

    def predict_proba(self, X: Any) -> NDArray:
        return np.diff(expit(self.cuts_ - (X @ self.coef_)[:, None]), prepend=0, append=1)


class LinearClassifier(MostProbable, _Linear):
    """Logistic regression, or with `loss="ordinal"` proportional odds on the sorted classes.

    A fifth of the rows choose `penalty_`: the last if `time_ordered`, and else whole `groups`.
    """

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        require_choice(self, "loss", "log", "ordinal")
        self.classes_, codes = np.unique(y, return_inverse=True)
        return self._fit(Sample.of(read_table(self, X, reset=True), codes, sample_weight, groups))

    def _solve(self, penalty: float, rows: Sample) -> Any:
        if self.loss == "ordinal":
            return ProportionalOdds(penalty).fit(rows.X, rows.y, rows.weight)
        model = LogisticRegression(C=1 / penalty, solver="newton-cg", tol=1e-5)
        return model.fit(rows.X, rows.y, rows.weight)

    def _loss(self, model: Any, rows: Sample) -> float:
        predicted, labels = model.predict_proba(rows.X), np.arange(len(self.classes_))
        return log_loss(rows.y, predicted, sample_weight=rows.weight, labels=labels)

    def predict_proba(self, X: Any) -> NDArray:
        X = self._encode(X)
        return self.model_.predict_proba(X)


@dataclass(eq=False, repr=False)
class LinearRegressor(RegressorMixin, _Linear):
    """Ridge regression, or with `loss="poisson"` a Poisson model of the count for each exposure.

    The penalty is chosen as in `LinearClassifier`.
    """

    loss: str = "squared"

    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, exposure: Any = None
    ) -> Self:
        require_choice(self, "loss", "squared", "poisson")
        y = np.asarray(y, dtype=float)
        rows = Sample.of(read_table(self, X, reset=True), y, sample_weight, groups)
        # A rate weighted by its exposure has the likelihood of a count with an offset.
        exposure = np.exp(log_exposure(exposure, len(y), self.loss))
        return self._fit(rows._replace(y=y / exposure, weight=rows.weight * exposure))

    def _solve(self, penalty: float, rows: Sample) -> Any:
        model = Ridge(penalty, tol=1e-6)
        if self.loss == "poisson":
            alpha = penalty / rows.weight.sum()
            model = PoissonRegressor(alpha=alpha, max_iter=_MAX_ITERATIONS, tol=1e-5)
        return model.fit(rows.X, rows.y, rows.weight)

    def _loss(self, model: Any, rows: Sample) -> float:
        loss = mean_poisson_deviance if self.loss == "poisson" else mean_squared_error
        return loss(rows.y, model.predict(rows.X), sample_weight=rows.weight)

    def predict(self, X: Any, exposure: Any = None) -> NDArray:
        X = self._encode(X)
        return self.model_.predict(X) * np.exp(log_exposure(exposure, X.shape[0], self.loss))

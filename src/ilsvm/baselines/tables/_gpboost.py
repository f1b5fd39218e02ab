"""gpboost on a table: boosted trees, and a random intercept for every grouping factor."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from scipy import stats
from sklearn.base import RegressorMixin
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

from .._libraries import Batch, random_effects, train_gpboost
from .._normal import central_levels, checked_levels, normal_quantiles
from .._tasks import require_choice
from ._frames import MostProbable, log_exposure, read_table
from ._search import Sample, SearchedBooster, Settings, climb

_START: Settings = {"num_leaves": 10, "min_data_in_leaf": 20, "trees_see_factors": False}
_GRID: dict[str, Sequence[Any]] = {
    "num_leaves": [2, 4, 10, 31, 90],
    "min_data_in_leaf": [20, 100],
    "trees_see_factors": [False, True],
}
_METRICS = {"gaussian": "l2", "bernoulli_logit": "binary_logloss", "poisson": "poisson"}
# A Cholesky factor fills in when two factors have more levels than this.
_MANY_LEVELS = 500


@dataclass(eq=False, repr=False)
class _TableGPBoost(SearchedBooster):
    grouping_factors: Sequence[str] | None = None
    loss: str = "log"
    learning_rate: float = 0.1
    max_rounds: int = 1000
    patience: int = 12
    time_ordered: bool = False
    random_state: Any = None
    _SEARCH_SPEED = 3

    def _read(self, X: Any, y: NDArray, groups: Any, offset: NDArray | None = None) -> Sample:
        names = list(getattr(X, "columns", []))
        if not self.grouping_factors or not set(self.grouping_factors) <= set(names):
            raise ValueError("grouping_factors must name one or more columns of a DataFrame.")
        self.factors_ = [str(names.index(name)) for name in self.grouping_factors]
        return Sample.of(read_table(self, X, reset=True), y, None, groups, offset)

    def _fit(self, likelihood: str, rows: Sample) -> tuple[Any, NDArray]:
        """Returns the model that was stopped early, and a mask of the rows that it never fitted."""
        self.likelihood_ = likelihood
        held = self._hold_out(rows)
        train, validation = rows.split(held)
        # Estimating crossed variances in every round would take a hundred times as long.
        self.variances_ = None
        pilot = self._boost(_START, train, validation, self._SEARCH_SPEED)
        trees = pilot.predict(self._inputs(train.X, _START), ignore_gp_model=True, pred_latent=True)
        effects = self._effects(train.X)
        offset = trees + train.offset
        effects.fit(train.y.astype(float), offset=offset, params={"delta_rel_conv": 1e-5})
        self.variances_ = np.ravel(effects.get_cov_pars(std_err=False, format_pandas=False))
        self.best_params_ = climb(lambda s: self._quick_loss(s, train, validation), _START, _GRID)
        stopped, self.booster_ = self._stop_and_refit(self.best_params_, train, validation, rows)
        return stopped, held

    def _train(
        self, params: Settings, rounds: int, train: Sample, validation: Sample | None, patience: int
    ) -> Any:
        def batch(rows: Sample) -> Batch:
            offset = rows.offset if self.likelihood_ == "poisson" else None
            X, levels = self._inputs(rows.X, params), self._levels(rows.X)
            return Batch(X, rows.y, offset=offset, levels=levels)

        effects = self._effects(train.X)
        if self.variances_ is not None:
            effects.set_optim_params({"init_cov_pars": self.variances_})
        # A gradient step must be scaled to the loss's curvature. GPBoost's line search does that,
        # but is slow for the logit, whose curvature is about the variance of y.
        is_logit = self.likelihood_ == "bernoulli_logit"
        own = {name: params[name] for name in ("num_leaves", "min_data_in_leaf", "seed")} | {
            "learning_rate": params["learning_rate"] / (train.y.var() if is_logit else 1),
            "line_search_step_length": not is_logit,
            "metric": _METRICS[self.likelihood_],
        }
        fitted, held = batch(train), validation and batch(validation)
        return train_gpboost(own, rounds, effects, fitted, held, patience, learn_variances=False)

    def _effects(self, X: pd.DataFrame) -> Any:
        is_large = (X[self.factors_].nunique() > _MANY_LEVELS).sum() > 1
        method = "iterative" if is_large else "cholesky"
        return random_effects(self._levels(X), self.likelihood_, matrix_inversion_method=method)

    def _levels(self, X: pd.DataFrame) -> NDArray:
        return X[self.factors_].to_numpy(dtype=str)

    def _inputs(self, X: pd.DataFrame, settings: Settings) -> pd.DataFrame:
        has_others = X.shape[1] > len(self.factors_)
        hidden = has_others and not settings["trees_see_factors"]
        return X.drop(columns=self.factors_) if hidden else X

    def _predict(self, booster: Any, X: pd.DataFrame, **options: Any) -> dict[str, NDArray]:
        inputs = self._inputs(X, self.best_params_)
        return booster.predict(inputs, group_data_pred=self._levels(X), num_threads=1, **options)


class TableGPBoostClassifier(MostProbable, _TableGPBoost):
    """GPBoost for two classes, or with `loss="ordinal"` for more, in sorted order.

    It tunes itself as `TableLightGBMClassifier` does. GPBoost has no ordinal likelihood. So it fits
    the ranks as numbers, and a logistic model of held-out rows turns a rank into probabilities.
    """

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        require_choice(self, "loss", "log", "ordinal")
        self.classes_, codes = np.unique(y, return_inverse=True)
        if len(self.classes_) > 2 and self.loss == "log":
            raise ValueError("GPBoost takes three or more classes only with loss='ordinal'.")
        rows = self._read(X, codes, groups)
        stopped, held = self._fit("bernoulli_logit" if self.loss == "log" else "gaussian", rows)
        if self.loss == "ordinal":
            # A class that no held-out row has is shown by one of its training rows.
            first = np.unique(codes, return_index=True)[1]
            held[first[~np.isin(codes[first], codes[held])]] = True
            ranks = self._predict(stopped, rows.X[held])["response_mean"]
            link = make_pipeline(StandardScaler(), PolynomialFeatures(3), LogisticRegression())
            self.link_ = link.fit(ranks[:, None], codes[held])
        return self

    def predict_proba(self, X: Any) -> NDArray:
        X = self._read_new(X)
        mean = self._predict(self.booster_, X)["response_mean"][:, None]
        return self.link_.predict_proba(mean) if self.loss == "ordinal" else np.c_[1 - mean, mean]


@dataclass(eq=False, repr=False)
class TableGPBoostRegressor(RegressorMixin, _TableGPBoost):
    """GPBoost with `loss` "squared" or "poisson", and the intervals of that likelihood.

    It tunes itself as `TableLightGBMClassifier` does. An exposure is an offset.
    """

    loss: str = "squared"

    def fit(self, X: Any, y: Any, groups: Any = None, exposure: Any = None) -> Self:
        require_choice(self, "loss", "squared", "poisson")
        y = np.asarray(y, dtype=float)
        rows = self._read(X, y, groups, log_exposure(exposure, len(y), self.loss))
        self.start_ = rows.log_rate() if self.loss == "poisson" else y.mean()
        if self.loss == "poisson":
            self._fit("poisson", rows._replace(offset=rows.offset + self.start_))
        else:
            self.scale_ = y.std() or 1.0
            self._fit("gaussian", rows._replace(y=(y - self.start_) / self.scale_))
        return self

    def _moments(self, X: Any, exposure: Any) -> tuple[NDArray, NDArray]:
        """The mean and variance of a new target, or of a count's log mean."""
        X = self._read_new(X)
        offset = log_exposure(exposure, len(X), self.loss) + self.start_
        if self.loss == "poisson":
            found = self._predict(self.booster_, X, predict_var=True, pred_latent=True)
            mean = found["fixed_effect"] + found["random_effect_mean"]
            return offset + mean, found["random_effect_cov"]
        found = self._predict(self.booster_, X, predict_var=True)
        return offset + self.scale_ * found["response_mean"], self.scale_**2 * found["response_var"]

    def predict(self, X: Any, exposure: Any = None) -> NDArray:
        mean, variance = self._moments(X, exposure)
        return np.exp(mean + variance / 2) if self.loss == "poisson" else mean

    def predict_quantiles(self, X: Any, quantiles: ArrayLike, exposure: Any = None) -> NDArray:
        """Rows × quantiles."""
        invert = count_quantiles if self.loss == "poisson" else normal_quantiles
        return invert(*self._moments(X, exposure), quantiles)

    def predict_interval(
        self, X: Any, coverage: float = 0.9, exposure: Any = None
    ) -> tuple[NDArray, NDArray]:
        """The lower and upper ends of a central interval for a new target."""
        ends = self.predict_quantiles(X, central_levels(coverage), exposure)
        return ends[:, 0], ends[:, 1]


def count_quantiles(mean: NDArray, variance: NDArray, quantiles: ArrayLike) -> NDArray:
    """Of a Poisson count whose log mean is normal, by summing its probabilities from zero."""
    levels = checked_levels(quantiles)
    nodes = stats.norm.ppf((np.arange(100) + 0.5) / 100)
    rates = np.exp(mean[:, None] + np.sqrt(variance)[:, None] * nodes)
    found, reached = np.zeros((len(mean), len(levels))), np.zeros(len(mean))
    count = 0
    while (short := reached < levels.max()).any():
        reached[short] += stats.poisson.pmf(count, rates[short]).mean(axis=1)
        found += reached[:, None] < levels
        count += 1
    return found

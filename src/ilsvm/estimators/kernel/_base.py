"""What the kernel classifier and regressor share: their inputs and the course of their fit."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, is_regressor
from sklearn.utils import check_array, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm import tqdm

from ilsvm._util.arrays import Array
from ilsvm.kernel.fit import PHASES, Fitted, fit
from ilsvm.kernel.likelihoods import Likelihood
from ilsvm.kernel.model import Prediction
from ilsvm.kernel.observations import Observations, Records, observe
from ilsvm.kernel.problem import Map
from ilsvm.kernel.solvers.svm import Margin
from ilsvm.kernel.training import Settings
from ilsvm.tabular import Encoder, Table

from .._base import Saveable, TruncationWarning
from .._checks import canonical, check_settings, check_weights, column_position, target_array, words
from .._tasks import TaskRows
from ._checks import categorical_mask, check_exposure, check_groups, check_size
from ._compact import without_rows
from ._contrast import contrast_series
from ._description import describe, effects_table, variance_shares
from ._threads import threads
from ._validation import by_record, find_time


@dataclass(kw_only=True, repr=False, eq=False)
class KernelLatentSVM(TaskRows, Saveable, BaseEstimator, ABC):
    loss: Any = "squared"
    joint: bool = True
    alpha: float = 1.0
    truncation: int = 8
    task_column: int | str | None = None
    handle_unknown_task: str = "shared"
    max_exact_rows: int = 4000
    n_landmarks: int = 1000
    categorical_features: Any = "from_dtype"
    time_column: int | str | None = None
    time_ordered: bool = False
    weight_type: str = "auto"
    verbose: int = 0
    n_jobs: int | None = None
    random_state: Any = None

    _stored: ClassVar[tuple[str, ...]] = (
        *("encoder_", "ensemble_", "tasks_", "own_rows_", "target_matrix_", "n_outputs_"),
        *("solver_", "components_", "feature_relevance_", "feature_usage_"),
        *("n_active_features_", "objective_history_", "n_iter_", "kernel_weights_"),
        *("task_variances_", "_validation"),
    )
    _losses: ClassVar[tuple[str, ...]]
    _without: tuple[str, ...] = field(default=(), init=False)  # parts that the ablation leaves out

    @abstractmethod
    def _encode(self, y: Any, table: Table, weights: Array, exposure: Array) -> Array:
        """Numbers, rows × outputs, with NaN for unknown."""

    @abstractmethod
    def _likelihood(self, data: Observations) -> tuple[Likelihood, Margin | None]: ...

    @abstractmethod
    def _calibrate(
        self, data: Observations, fitted: Fitted, map_: Map
    ) -> dict[str, tuple[Array, dict[str, float]]]:
        """For each validation, the held-out predictions and their scores."""

    @abstractmethod
    def _family(self, output: int) -> str:
        """Of the mixed model."""

    def fit(
        self,
        X: Any,
        y: Any,
        *,
        task: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
        groups: ArrayLike | None = None,
    ) -> Self:
        """Learn the prior, solve, and calibrate on rows that the learning did not see.

        Parameters
        ----------
        X : DataFrame, array or sparse matrix of shape (n_samples, n_features)
            Numbers, categories, text labels, booleans and dates, with or without gaps.
        y : array of shape (n_samples,) or (n_samples, n_outputs)
            NaN means unknown.
        task : array of shape (n_samples,)
            Each row's task: a category that has its own slopes too.
        sample_weight : array of shape (n_samples,)
            Sampling weights, or counts if `weight_type` says so.
        groups : array of shape (n_samples,)
            The person or thing that each row is of. The fit finds clumps of rows without it, but
            this is surer, and the group effects allow for it.
        """
        return self._fit(X, y, task, sample_weight, groups, None)

    def _fit(
        self, X: Any, y: Any, task: Any, sample_weight: Any, groups: Any, exposure: Any
    ) -> Self:
        losses = [words(*self._losses)]
        if is_regressor(self):
            losses.append(("one for each target", lambda v: isinstance(v, Mapping | list | tuple)))
        check_settings(self, loss=losses)
        self.__dict__.pop("ensemble_", None)  # a fit that fails leaves no half-made model
        seed = int(check_random_state(self.random_state).randint(2**31 - 1))
        bar = tqdm(
            total=len(PHASES), desc="reading", disable=not self.verbose, miniters=0, unit="stage"
        )

        def progress(stage: str = "") -> None:
            if stage:
                bar.set_description(stage, refresh=False)
            bar.update(PHASES.index(stage) - bar.n if stage else 0)

        with bar, threads(self.n_jobs) as map_:
            records, used = self._records(X, y, task, sample_weight, groups, exposure)
            data = observe(records, seed)
            likelihood, margin = self._likelihood(data)
            settings = Settings(
                seed=seed,
                alpha=self.alpha,
                truncation=self.truncation,
                joint=self.joint,
                exact_rows=self.max_exact_rows,
                inducing_points=self.n_landmarks,
                margin=margin,
                without=self._without,
                map_=map_,
                progress=progress,
            )
            fitted = fit(data, likelihood, settings)
            progress(PHASES[-1])
            validated = self._calibrate(data, fitted, map_)
            bar.update()
        self.held_out_, self._validation = {}, {}
        for name, (predictions, scores) in validated.items():
            values = by_record(data, fitted.blends[name].split, predictions, used)
            self._validation[name] = {"n_rows": int((~np.isnan(values[:, 0])).sum())} | scores
            self.held_out_[name] = values[:, 0] if values.shape[1] == 1 else values
        self.__dict__.update(
            describe(fitted, self.encoder_, self.own_rows_), ensemble_=fitted.model
        )
        if self.joint and 1 < self.truncation == len(self.components_):
            message = f"All {self.truncation} columns of Z are in use. Raise truncation for more."
            warnings.warn(message, TruncationWarning, stacklevel=3)
        return self

    def _records(
        self, X: Any, y: Any, task: Any, sample_weight: Any, groups: Any, exposure: Any
    ) -> tuple[Records, Array]:
        """Also returns which of the rows they are."""
        features, names = self._inputs_and_task(X, task, reset=True)
        count, columns = features.shape[0], list(getattr(X, "columns", range(self.n_features_in_)))
        targets, weights = target_array(y, count), check_weights(sample_weight, count)
        codes, self.n_outputs_ = self._fit_tasks(names, targets), targets.size // count
        exposure = check_exposure(exposure, count, self._name_losses(y))
        mask, kept = categorical_mask(self.categorical_features, columns), self._input_columns
        training = features if weights.all() else features[weights > 0]
        self.encoder_ = Encoder.fit(training, mask[kept], [str(columns[j]) for j in kept])
        table = self.encoder_(features).with_category(codes)
        Y = self._encode(y, table, weights, exposure)
        if not (used := (weights > 0) & ~np.isnan(Y).all(axis=1)).any():
            raise ValueError("y has no known target with a weight above zero.")
        if empty := np.flatnonzero(np.isnan(Y[used]).all(axis=0)).tolist():
            message = f"Columns {empty} of y have no known value, and are predicted by a constant."
            warnings.warn(message, stacklevel=4)
        levels = sum(map(len, self.encoder_.levels)) + self.own_rows_ * len(self.tasks_) * min(
            features.shape[1], 100
        )
        check_size(len(Y), Y.shape[1], levels, self.max_exact_rows, self.n_landmarks)
        if groups is not None:
            groups = np.unique(check_groups(groups, count)[used], return_inverse=True)[1]
        table = table if used.all() else table[used]
        dates, time = find_time(self.encoder_, table, self._time(columns, kept), self.time_ordered)
        records = Records(
            table=table,
            Y=Y[used],
            weights=weights[used],
            counted=self.weight_type == "counts",
            exposure=exposure[used],
            has_task=self.own_rows_ and len(self.tasks_) > 1,
            groups=groups,
            dates=dates,
            time=time,
            time_ordered=self.time_ordered and time is None,
        )
        return records, used

    def _name_losses(self, y: Any) -> list[str]:
        return [self.loss]

    def _time(self, columns: list, kept: Array) -> int | None:
        """The position of `time_column` among the `kept` columns."""
        if self.time_column is None:
            return None
        if (position := column_position("time_column is", self.time_column, columns)) not in kept:
            raise ValueError("time_column and task_column must be different columns.")
        return kept.tolist().index(position)

    def _validated(self, X: Any, features: Any, reset: bool) -> Any:
        if hasattr(features, "columns") and not isinstance(features, pd.DataFrame):
            features = pd.DataFrame({name: np.asarray(features[name]) for name in features.columns})
        if not isinstance(features, pd.DataFrame):
            features = check_array(
                features, accept_sparse="csr", dtype=None, ensure_all_finite=False, input_name="X"
            )
        elif features.empty:
            raise ValueError(
                f"X needs at least one row and one input, but has shape {features.shape}."
            )
        validate_data(self, X, reset=reset, skip_check_array=True)
        return canonical(features)

    def _predict(self, X: Any, task: ArrayLike | None, map_: Map) -> Prediction:
        features, codes = self._new_rows(X, task)
        if codes is not None:
            codes = np.where(codes < len(self.tasks_), codes, -1)
        return self.ensemble_.predict(self.encoder_(features).with_category(codes), map_)

    @property
    def feature_importances_(self) -> Array:
        """`feature_relevance_`, with a zero for `task_column`, for scikit-learn's selectors."""
        check_is_fitted(self)
        return np.bincount(self._input_columns, self.feature_relevance_, self.n_features_in_)

    @property
    def validation_(self) -> pd.DataFrame:
        """The scores on held-out rows, with a row for each way in which they were held out."""
        check_is_fitted(self)
        return pd.DataFrame.from_dict(self._validation, orient="index").rename_axis("validation")

    @property
    def variance_components_(self) -> dict[str, float]:
        """The share of the target's variance that is due to each category, "inputs" and "noise"."""
        check_is_fitted(self)
        return variance_shares(self)

    def group_effects(
        self, column: int | str, coverage: float = 0.95, output: int = 0
    ) -> pd.DataFrame:
        """Each level's `rows`, its `effect` beside the mean of all levels, and `low` and `high`.

        `column` is a category of X, or "task". Effects are shrunk, small groups' the most. They are
        in the target's units, or are log odds for classes, or log ratios for Poisson and gamma.
        `output` chooses one of several targets, labels or classes.
        """
        check_is_fitted(self)
        return effects_table(self, column, coverage, output)

    def contrast(
        self, column: int | str, level: Any, baseline: Any, coverage: float = 0.95, output: int = 0
    ) -> pd.Series:
        """The `effect` of `level` less that of `baseline`, with its interval from `low` to `high`.

        `column` is a category of X, "task", or a number with two values. The effect is adjusted for
        the other inputs and is not shrunk, and its interval allows for the categories and `groups`.
        It is an association: only a randomised input makes it a cause. Its units are those of
        `group_effects`.
        """
        check_is_fitted(self)
        return contrast_series(self, column, level, baseline, coverage, output)

    def _without_rows(self) -> Self:
        """What `save` writes by default."""
        return without_rows(self)

    def __dir__(self) -> list[str]:
        """Notebooks read every listed attribute, and `variance_components_` takes a fit to find."""
        names = (name for name in object.__dir__(self) if name != "variance_components_")
        with warnings.catch_warnings(action="ignore", category=FutureWarning):
            return [name for name in names if hasattr(self, name)]

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "ensemble_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = True
        tags.target_tags.multi_output = True
        return tags

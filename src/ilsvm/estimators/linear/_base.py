"""What the three estimators share: resolving "auto", running the starts, and the warnings."""

import sys
import warnings
from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.parallel import Parallel, delayed

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.inputs import ScaledInputs
from ilsvm.core.latent import Variances
from ilsvm.core.loop import Schedule, infer
from ilsvm.core.margin import LinearTerms
from ilsvm.core.objective import Objective, State
from ilsvm.core.projection import SharedProjection
from ilsvm.core.schedules.adaptive import AdaptiveSchedule
from ilsvm.core.schedules.moves import ACTIVE
from ilsvm.core.schedules.paper import PaperSchedule
from ilsvm.core.sticks import count_distribution
from ilsvm.core.terms.base import Term, UnsavedTerm
from ilsvm.core.terms.bound import BoundTerm, Replaced
from ilsvm.core.terms.data import TrainingData
from ilsvm.core.terms.graph import GraphConstraint
from ilsvm.dual.solve import SOLVERS
from ilsvm.sampler.chains import MOST_R_HAT, Chain, Run, run_chains

from .._base import Saveable, TruncationWarning, one_blas_thread
from .._checks import check_length, check_settings, check_weights, validated_inputs, words
from ._columns import PerColumn, check_same_units, input_units, used_columns
from ._rows import Rows

Fitted = dict[str, Any]  # fitted attributes by name
Describe = Callable[[State, LinearTerms], Fitted]
BY_DRAW = ("chain", "draw")
CONSTANT = (
    "The model predicts the same for every training row. The inputs may say nothing about the "
    "targets, or C may be too small, or the latent features too few."
)


@dataclass(kw_only=True, repr=False, eq=False)
class Parameters:
    C: float = 1.0
    alpha: float = 1.0
    truncation: int = 100
    joint: bool = True
    include_inputs: bool = False
    fit_intercept: bool | str = "auto"
    scaling: str = "auto"
    loss: str = "auto"
    constraints: Sequence[Term] | None = None
    likelihood: Term | None = None
    likelihood_weight: float | str = "auto"
    margin_weight: float | str = "auto"
    noise_variance: float | str = "auto"
    prior_variance: float | str = "auto"
    inference: str = "adaptive"
    n_chains: int = 4
    n_draws: int = 500
    n_init: int = 1
    n_estimators: int | str = "auto"
    solver: str = "auto"
    tol: float | str = "auto"
    max_iter: int | str = "auto"
    warm_start: bool = False
    n_jobs: int | None = None
    random_state: Any = None
    verbose: int = 0


class LatentSVM(
    Parameters, Saveable, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator
):
    _stored: ClassVar[tuple[str, ...]] = (
        *("fit_intercept_", "loss_", "scaling_", "solver_", "n_estimators_", "tol_", "max_iter_"),
        *("C_", "likelihood_weight_", "margin_weight_", "noise_variance_", "prior_variance_"),
        *("centre_", "scale_", "components_", "latent_coef_", "intercept_", "estimators_"),
        *("objective_history_", "n_iter_", "converged_", "duality_gap_"),
        *("feature_usage_", "n_active_features_", "used_columns_", "cost_factors_"),
        *("term_values_", "sticks_", "feature_count_distribution_", "draws_", "r_hat_", "ess_"),
    )
    _not_stored = ("term_states_",)  # they may be of any class, and may reveal the training rows
    _plain_loss = "hinge"
    _solvers: tuple[str, ...] = SOLVERS
    _make_moves, _estimates_weights = True, False
    _paper_sweeps, _paper_pulls = 10, True
    estimators_: list[Self]
    used_columns_: Array | None = None
    term_values_: tuple[float, ...] = ()
    term_states_: tuple[Any, ...] = ()
    sticks_: Array | None = None
    feature_count_distribution_: Array | None = None
    draws_: dict[str, Array] | None = None
    r_hat_: dict[str, float] | None = None
    ess_: dict[str, float] | None = None
    components_, centre_, scale_ = PerColumn(), PerColumn(), PerColumn(fill=1.0)

    @property
    def posterior_(self) -> Any:
        """The draws of a sampled fit, as an xarray Dataset."""
        if self.draws_ is None:
            raise AttributeError("posterior_ needs a fit with inference='gibbs'.")
        import xarray  # late, because it is slow to import

        n_chains, n_draws = self.draws_["n_features"].shape
        numbers = {name: (BY_DRAW, own) for name, own in self.draws_.items() if own.ndim == 2}
        arrays, coords = self._posterior_arrays(self.draws_)
        coords |= {"chain": np.arange(n_chains), "draw": np.arange(n_draws)}
        return xarray.Dataset(numbers | arrays, coords)

    def _posterior_arrays(self, draws: dict[str, Array]) -> tuple[dict[str, Any], dict[str, Any]]:
        """The variables with more dimensions than chain and draw, and their coordinates."""
        return {}, {}

    @property
    def _samples(self) -> bool:
        return self.inference == "gibbs"

    @property
    def _has_terms(self) -> bool:
        return bool(self.constraints) or self.likelihood is not None

    @property
    def _n_features_out(self) -> int:
        return len(self._narrow.components_)

    @property
    def _narrow(self) -> SimpleNamespace:
        """The attributes as they are held: for `used_columns_` alone."""
        return SimpleNamespace(**vars(self))

    def _used(self, X: Matrix) -> Matrix:
        return X if self.used_columns_ is None else X[:, self.used_columns_]

    def _inputs(self, X: Matrix) -> ScaledInputs:
        return ScaledInputs(self._used(X), self._narrow.centre_, self._narrow.scale_)

    def _with_my_columns(self, earlier: list[Self]) -> list[SimpleNamespace]:
        """The earlier fits that this one can start from."""
        return [
            member._narrow
            for member in earlier
            if member._narrow.scale_.shape == self._narrow.scale_.shape
            and np.array_equal(member.used_columns_, self.used_columns_)  # type: ignore[arg-type]
        ]

    def _setting(self, name: str, auto: Any) -> Any:
        value = getattr(self, name)
        return auto if value in ("auto", "estimate") else value

    def _begin_fit(self) -> list[Self]:
        """Check and resolve the settings. Return the earlier fits to start from."""
        losses = words("auto", self._plain_loss, f"squared_{self._plain_loss}")
        check_settings(self, loss=[losses], solver=[words(*self._solvers)])
        if self._has_terms and self.inference != "adaptive":
            raise ValueError(
                f"constraints and likelihood need inference='adaptive', not {self.inference!r}."
            )
        if self.margin_weight == "estimate" and not (self._samples and self._estimates_weights):
            raise ValueError("margin_weight='estimate' needs MT-iLSVM with inference='gibbs'.")
        for term in (*(self.constraints or ()), self.likelihood):
            if isinstance(term, UnsavedTerm):  # while the loaded model can still predict
                raise term.refusal()
        earlier = self.__dict__.pop("estimators_", [])  # a fit that fails leaves no half-made model
        for name in ("draws_", "r_hat_", "ess_", "code_draws_"):
            self.__dict__.pop(name, None)
        preset = self._preset
        self.fit_intercept_ = bool(self._setting("fit_intercept", preset.fit_intercept))
        self.loss_ = self._setting("loss", "squared_" * preset.squared_loss + self._plain_loss)
        self.scaling_ = self._setting("scaling", preset.scaling)
        self.tol_ = self._setting("tol", preset.tol)
        self.max_iter_ = self._setting("max_iter", preset.max_iter)
        return earlier if self.warm_start else []

    def _sample_weights(self, sample_weight: Any, n_rows: int) -> Array:
        """The adaptive defaults count weights as rows, so shares are raised to a mean of 1."""
        weights = check_weights(sample_weight, n_rows)
        mean = weights[weights > 0].mean()
        return weights / mean if self._preset.adapts_units and mean < 1 else weights

    def _features_of(self, X: Any) -> Matrix:
        return validated_inputs(self, X, X, reset=False)

    def _unlabeled(self, X: Any, given: Rows) -> Matrix | None:
        if X is None:
            return None
        try:
            X = self._features_of(X)
        except ValueError as error:
            raise ValueError(f"In X_unlabeled: {error}") from error
        check_same_units(given.X, X)
        return X

    def _fit_scaling(self, rows: Rows, centred: bool) -> tuple[ScaledInputs, float]:
        """Choose the columns and their units. Return the scaled inputs and their mean variance."""
        self.used_columns_ = used_columns(rows.X, self._preset.most_empty_columns)
        mean, self.scale_, variance = input_units(self._used(rows.X), rows.weights, self.scaling_)
        self.centre_ = mean * centred
        return self._inputs(rows.X), variance

    def _variances(self, variance: float) -> Variances:
        """`variance` is the inputs'."""
        preset = self._preset
        estimated = ("estimate", "auto") if preset.estimate_variances else ("estimate",)
        return Variances(
            noise=self._setting("noise_variance", preset.noise * variance),
            prior=self._setting("prior_variance", preset.prior * variance if preset.prior else 1.0),
            estimate_noise=self.noise_variance in estimated,
            estimate_prior=self.prior_variance in estimated,
            noise_floor=variance * preset.least_noise,
            noise_per_example=preset.noise_per_example,
        )

    def _with_terms(
        self, objective: Objective, given: Rows, row_data: Any, positions: Array, unit: float
    ) -> Objective:
        """Add the user's terms, which see the rows as they were `given`.

        `positions` gives each row of ψ its place among the user's rows or columns.
        """
        if row_data is not None:
            check_length("row_data", row_data := np.asarray(row_data), len(given.y))
        data = TrainingData(
            X=given.X,
            y=given.y,
            task=given.task,
            sample_weight=given.weights,
            centre=self.centre_,
            scale=self.scale_,
            projection=isinstance(objective.latent, SharedProjection),
            unit=unit,
            row_data=row_data,
        )
        terms = [BoundTerm(term, data, positions) for term in self.constraints or ()]
        if self.likelihood is not None:
            terms.append(BoundTerm(self.likelihood, data, positions, self.likelihood_weight_))
            objective = replace(objective, latent=Replaced(objective.latent))
        return replace(objective, terms=tuple(terms))

    def _fit_members(
        self,
        objective: Objective,
        final_gap: float,
        describe: Describe,
        earlier: list[Array],
        tight_weight: float | None = None,
    ) -> None:
        """Fill `estimators_`, and take the best one's fitted attributes as this model's own.

        `tight_weight` replaces c if the truncation binds.
        """
        n_members = self.n_estimators_ = self._setting("n_estimators", self._preset.n_estimators)
        rng = check_random_state(self.random_state)
        seeds = rng.randint(2**31 - 1, size=(n_members, self.n_init))
        starts = [
            (int(seed), earlier[member] if attempt == 0 and member < len(earlier) else None)
            for (member, attempt), seed in np.ndenumerate(seeds)
        ]

        def search(objective: Objective, room: int) -> tuple[list[Fitted], bool]:
            """Each member's best start, and whether one of them fills the room."""
            fits = Parallel(n_jobs=self.n_jobs if len(starts) > 1 else 1)(
                delayed(self._fit_one)(objective, room, final_gap, describe, seed, parameters)
                for seed, parameters in starts
            )
            firsts = range(0, len(fits), self.n_init)
            kept = [min(fits[i : i + self.n_init], key=_final_value) for i in firsts]
            return kept, any(fitted["n_active_features_"] == room for fitted in kept)

        # The room shapes the start and the moves. So that a truncation that is not reached changes
        # nothing, it comes in only once a search without it has outgrown it.
        room = self._preset.first_room or self.truncation
        kept, limited = search(objective, room)
        while limited and room < self.truncation:
            kept, limited = search(objective, room := 3 * room)
        if max(len(fitted["feature_usage_"]) for fitted in kept) > self.truncation:
            if tight_weight and objective.margin:
                self.margin_weight_ = tight_weight
                margin = replace(objective.margin, weight=tight_weight)
                objective = replace(objective, margin=margin)
            kept, limited = search(objective, self.truncation)[0], True

        self._adopt(kept, min(kept, key=_final_value))
        self.converged_ = all(fitted["converged_"] for fitted in kept)
        if not self.converged_:
            gap = max(fitted["duality_gap_"] for fitted in kept)
            cause = f"the objective was still changing after max_iter={self.max_iter_} iterations"
            if gap > final_gap:
                cause = f"its SVMs stopped at a duality gap of {gap:.2g}; scale X or lower C"
            warnings.warn(f"The fit has not converged: {cause}.", ConvergenceWarning, stacklevel=3)
        if limited:
            warnings.warn(
                f"All {self.truncation} latent features that truncation allows were needed, so it "
                "limits the fit. Raise it to let the data decide.",
                TruncationWarning,
                stacklevel=3,
            )

    def _fit_one(
        self,
        objective: Objective,
        room: int,
        final_gap: float,
        describe: Describe,
        seed: int,
        earlier: Array | None,
    ) -> Fitted:
        schedule: Schedule = AdaptiveSchedule(room, self.tol_, self._make_moves)
        if self.inference == "2011":
            schedule = PaperSchedule(room, self.tol_, self._paper_sweeps, self._paper_pulls)
        with one_blas_thread():  # this may be another process
            result = infer(
                objective,
                schedule,
                joint=self.joint,
                max_iter=self.max_iter_,
                rng=np.random.default_rng(seed),
                earlier=earlier,
                report=_print_progress if self.verbose else None,
            )
            state = result.state
            if state.margin is None or state.margin.solution.gap > final_gap:
                state = replace(objective, gap=final_gap).resolve(state)
            assert objective.margin and state.margin
            return describe(state, objective.margin.linear_terms(state.margin)) | {
                "objective_history_": np.array(result.history),
                "n_iter_": len(result.history),
                "converged_": result.converged and state.margin.solution.gap <= final_gap,
                "duality_gap_": state.margin.solution.gap,
                "feature_usage_": state.psi.mean(axis=0),
                "n_active_features_": int(np.sum(state.psi.sum(axis=0) >= ACTIVE)),
                "sticks_": np.c_[state.sticks.first, state.sticks.second],
                "feature_count_distribution_": count_distribution(state.psi),
                "noise_variance_": float(np.mean(state.factors.noise)),
                "prior_variance_": float(state.factors.prior),
                "term_values_": tuple(term.value for term in state.terms),
                "term_states_": tuple(term.state for term in state.terms),
            }

    def _adopt(self, fits: list[Fitted], shown: Fitted) -> None:
        """Make a member of each fit, and take the attributes of one as this model's own."""
        self.estimators_ = []
        self.__dict__.update(shown)
        members = [copy(self) for _ in fits]
        for member, fitted in zip(members, fits, strict=True):
            member.__dict__.update(fitted, n_estimators=1, n_estimators_=1)
        self.estimators_ = members

    def _generators(self) -> list[np.random.Generator]:
        """One for each chain, and one more."""
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        return np.random.default_rng(seed).spawn(self.n_chains + 1)

    def _run(self, chains: Sequence[Chain]) -> Run:
        return run_chains(chains, self.n_draws, effective_n_jobs(self.n_jobs), self.verbose > 0)

    def _adopt_chains(self, run: Run, fits: list[Fitted]) -> None:
        """`fits` describe the chains' last draws. The one with the most usual K is shown."""
        draws, self.solver_, self.n_estimators_ = run.draws, "gibbs", self.n_chains
        self.converged_ = all(run.r_hat[name] < most for name, most in MOST_R_HAT.items())
        self.n_iter_, self.duality_gap_, self.sticks_ = run.n_sweeps, np.nan, None
        self.term_values_ = self.term_states_ = ()

        def summary(chains: Any) -> Fitted:
            counts = draws["n_features"][chains].ravel()
            return {
                "n_active_features_": int(np.quantile(counts, 0.5, method="lower")),
                "feature_count_distribution_": np.bincount(counts) / len(counts),
                "noise_variance_": float(draws["noise_variance"][chains].mean()),
                "prior_variance_": float(draws["prior_variance"][chains].mean()),
            }

        fits = [
            fitted | summary(chain) | {"objective_history_": draws["loss"][chain].copy()}
            for chain, fitted in enumerate(fits)
        ]
        distances = np.abs(draws["n_features"][:, -1] - np.median(draws["n_features"]))
        self._adopt(fits, fits[distances.argmin()])
        self.__dict__.update(summary(slice(None)), draws_=draws, r_hat_=run.r_hat, ess_=run.ess)
        if not self.converged_:
            warnings.warn(
                f"The chains disagree: R-hat is {run.r_hat['n_features']:.2f} for the number of "
                f"features and {run.r_hat['predictions']:.2f} for the predictions, where under "
                "1.1 and 1.05 are wanted. Look at ilsvm.plots.plot_trace(model). If the chains "
                "drift or cross, raise n_draws. If each stays in its own mode, lower "
                "likelihood_weight, or raise n_chains and take the fit as an ensemble.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _without_rows(self) -> Self:
        """A copy for a default model file."""
        saved = copy(self)
        saved.constraints = self.constraints and list(map(_without_graph, self.constraints))
        saved.likelihood = self.likelihood and _without_graph(self.likelihood)
        saved.estimators_ = [member._without_rows() for member in self.estimators_]
        return saved

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "estimators_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _without_graph(term: Term) -> Term:
    """A graph that the user gave tells which training rows are linked."""
    is_given = isinstance(term, GraphConstraint) and term.graph is not None
    return UnsavedTerm("GraphConstraint") if is_given else term


def _final_value(fitted: Fitted) -> float:
    return fitted["objective_history_"][-1]


def _print_progress(iteration: int, state: State) -> None:
    line = f"iteration {iteration}: objective {state.value:.6g}, {state.psi.shape[1]} columns"
    print(line, file=sys.stderr)

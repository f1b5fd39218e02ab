"""iLSVM: a binary code for every example, shaped by a multi-class SVM on the codes."""

import warnings
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted, column_or_1d

from ilsvm._util.arrays import Array, Matrix
from ilsvm.core.codes import ExampleCodes, infer_codes, row_keys
from ilsvm.core.evidence.rare import RARE, held_out_factors
from ilsvm.core.evidence.ridge import evidence_cost
from ilsvm.core.families import Encoded, Family, Free, encode
from ilsvm.core.inputs import ScaledInputs
from ilsvm.core.margin import CodeMargin, LinearTerms
from ilsvm.core.objective import Objective, State
from ilsvm.dual.api import cost_matrix
from ilsvm.dual.crammer_singer import CrammerSingerLoss
from ilsvm.dual.design import SharedRows
from ilsvm.dual.solve import FEW_WEIGHTS, MULTICLASS_SOLVERS
from ilsvm.sampler.chains import check_size
from ilsvm.sampler.classes import Labels
from ilsvm.sampler.codes import CodeChain, CodeDraw, CodeModel

from .._base import one_blas_thread
from .._checks import target_array, validated_inputs
from .._classes import accuracy, class_costs, encode_classes
from .._docstrings import with_shared_docs
from ._base import CONSTANT, Fitted, LatentSVM
from ._columns import PerColumn
from ._presets import CODE_PRESETS, CodePreset
from ._rows import Rows

# Duality gaps while searching and at the end. Tighter ones change few predictions.
_GAPS = (1e-2, 1e-4)
_COORDINATE_GAPS = (1e-2, 1e-3)
_LOOSE_GAPS = (1e-1, 1e-2)  # for the other solvers, once there are many weights


@with_shared_docs
@dataclass(kw_only=True, repr=False, eq=False)
class ILSVMClassifier(ClassifierMixin, LatentSVM):
    """Infinite latent SVM: a Crammer–Singer classifier on binary codes of unbounded length.

    Class labels may be of any type. NaN or None marks a row whose class is unknown.

    Parameters
    ----------
    {model parameters}
    truncation : int, default=300
        The most latent features that may be used. It changes nothing unless the fit needs them all.
    include_inputs : bool, default=True
        Whether the SVM sees the inputs beside the codes.
    loss : {"auto", "squared_hinge", "hinge"}, default="auto"
        "auto" is the squared hinge.
    cost : array of shape (n_classes, n_classes), optional
        The margin asked for, as cost[true, predicted] in the order of `classes_`; 0/1 by default.
    class_weight : dict or "balanced", optional
        Scales C by class. "balanced" gives each class the same total.
    n_estimators : int or "auto", default="auto"
        The number of fits whose scores are averaged. "auto" is 3.
    solver : {"auto", "coordinate", "osqp", "newton", "osqp-full"}, default="auto"
        How the SVM is solved. "auto" is "osqp" up to about 200 weights, and then "coordinate".
    latent_values : {"binary", "real"}, default="binary"
        "real" gives each feature that is on a real size. It needs `inference="gibbs"`.
    {inference parameters}

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The class labels, sorted.
    latent_coef_, input_coef_, intercept_ : arrays with a row for each class
        The SVM's weights on the codes and on the scaled inputs, and its intercepts.
    encoder_coef_, encoder_intercept_ : arrays of shape (n_latent, n_features) and (n_latent,)
        A row's code is the sigmoid of this linear function of its scaled inputs. With
        `inference="2011"` there is no encoder, and `encoder_coef_` is empty.
    components_, offset_ : arrays of shape (n_latent, n_features) and (n_features,)
        What each latent feature adds to the scaled inputs, and their mean with all features off.
    component_spread_, prior_log_odds_ : arrays of shape (n_latent,)
        Each component's posterior variance, and the prior's log odds of its being on.
    unlabeled_codes_, unlabeled_keys_ : arrays with a row for each unlabelled row, or None
        With `inference="2011"`, the codes that the fit gave its unlabelled rows, and hashes of
        their inputs. Those rows are predicted from these codes, as the paper's test rows are.
    code_draws_ : list, or None
        With `inference="gibbs"`, whole draws of one chain. Predictions average those of all
        `estimators_`. Features that under five rows use are left out of them.
    cost_factors_ : array of shape (n_classes,)
        What C was multiplied by for the linear part. It is above 1 only if a class is rare.
    {attributes}

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> from ilsvm import ILSVMClassifier
    >>> X, y = load_iris(return_X_y=True)
    >>> model = ILSVMClassifier(random_state=0).fit(X[::2], y[::2])
    >>> model.score(X[1::2], y[1::2]) > 0.9
    True
    >>> model.predict(X[[1, 51]])
    array([0, 1])
    """

    truncation: int = 300
    include_inputs: bool = True
    cost: ArrayLike | None = None
    class_weight: dict | str | None = None
    latent_values: str = "binary"

    _stored = (
        *("classes_", "offset_", "component_spread_", "prior_log_odds_"),
        *("encoder_coef_", "encoder_intercept_", "input_coef_"),
        *("unlabeled_codes_", "unlabeled_keys_", "code_draws_"),
    )
    _solvers = MULTICLASS_SOLVERS
    _encode_codes = True
    unlabeled_codes_: Array | None = field(default=None, init=False)
    unlabeled_keys_: Array | None = field(default=None, init=False)
    code_draws_: list[CodeDraw] | None = field(default=None, init=False)
    offset_, encoder_coef_, input_coef_ = PerColumn(), PerColumn(), PerColumn()

    @property
    def _preset(self) -> CodePreset:
        return CODE_PRESETS[self.inference]

    def fit(
        self,
        X: Any,
        y: Any,
        sample_weight: ArrayLike | None = None,
        *,
        X_unlabeled: Any = None,
        row_data: ArrayLike | None = None,
    ) -> Self:
        """Fit the codes and the classifier.

        Parameters
        ----------
        X : dense or sparse matrix of shape (n_samples, n_features)
        y : array of shape (n_samples,)
        sample_weight : array of shape (n_samples,)
            Scales a row's C and its likelihood.
        X_unlabeled : matrix with the columns of X
            More inputs for the likelihood, as the paper uses its test rows.
        row_data : array with an entry or a row for each row of X, and then of X_unlabeled
            Handed to `constraints` and `likelihood`. Cross-validation splits it as it does X.
        """
        if self.latent_values == "real" and not self._samples:
            raise ValueError("latent_values='real' needs inference='gibbs'.")
        earlier = self._begin_fit()
        X = validated_inputs(self, X, X, reset=True)
        y = target_array(y, X.shape[0])
        if y.ndim == 2 and y.shape[1] > 1:
            raise ValueError(
                f"y should be a 1d array of classes, got shape {y.shape}. "
                "MTILSVMClassifier takes a matrix of labels."
            )
        weights = self._sample_weights(sample_weight, len(y))
        self.classes_, codes = encode_classes(column_or_1d(y, warn=True) if y.ndim == 2 else y)
        costs = class_costs(self.class_weight, self.classes_, codes, weights, np.zeros_like(codes))
        if len(present := np.unique(codes[costs > 0])) < 2:
            raise ValueError(
                "At least two classes with a weight above zero are needed, but y has "
                f"{len(present)} class: {self.classes_[present].tolist()}."
            )
        given = Rows(X, np.where(codes < 0, np.nan, codes), weights)
        given = given.with_unlabeled(self._unlabeled(X_unlabeled, given))
        # The labelled rows go first. A term may refer to any row by its position, so it keeps all.
        labelled = np.flatnonzero(costs > 0)
        others = np.setdiff1d(np.flatnonzero((given.weights > 0) | self._has_terms), labelled)
        order = np.r_[labelled, others]
        with one_blas_thread():
            rows, y, costs = given[order], codes[labelled], costs[labelled]
            if self._samples:
                self._sample(rows, y, costs)
                return self
            objective, final_gap = self._objective(rows, y, costs)
            if self._has_terms:
                unit = 0.5 * objective.latent.size
                objective = self._with_terms(objective, given, row_data, order, unit)
        starts = [
            np.vstack([member.encoder_coef_.T, member.encoder_intercept_])
            for member in self._with_my_columns(earlier)
            if member.encoder_coef_.size
        ]
        keys = row_keys(self._used(rows.X[len(y) :])) if self.inference == "2011" else None
        describe = partial(_describe, isinstance(objective.family, Encoded), keys)
        self._fit_members(objective, final_gap, describe, starts)
        if len(np.unique(self._class_scores(X).argmax(axis=1))) == 1:
            warnings.warn(CONSTANT, stacklevel=2)
        return self

    def decision_function(self, X: Any) -> Array:
        """A score for each class; with two classes, the second's less the first's."""
        check_is_fitted(self)
        scores = self._class_scores(self._features_of(X))
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: Any) -> Array:
        """The class with the highest score."""
        check_is_fitted(self)
        return self.classes_[self._class_scores(self._features_of(X)).argmax(axis=1)]

    def score(self, X: Any, y: Any, sample_weight: ArrayLike | None = None) -> float:
        """Accuracy on the rows whose class is known."""
        return accuracy(y, self.predict(X), sample_weight)

    def transform(self, X: Any) -> Array:
        """Each row's code: the probability of each latent feature, from that row's inputs alone.

        With real values it is each feature's mean value. A sampled model uses the draw it shows.
        """
        check_is_fitted(self)
        X = self._features_of(X)
        return self._codes(X, self._inputs(X))

    def _codes(self, X: Matrix, inputs: ScaledInputs) -> Array:
        own = self._narrow
        if self.code_draws_:
            codes = self.code_draws_[-1].codes(inputs)
            return codes if codes.shape[1] else np.zeros((len(codes), 1))
        if own.encoder_coef_.size:
            return encode(inputs, own.encoder_coef_.T, self.encoder_intercept_)
        precision = self.likelihood_weight_ / self.noise_variance_
        codes = infer_codes(
            inputs,
            own.components_,
            own.offset_,
            self.component_spread_,
            self.prior_log_odds_,
            precision,
        )
        if self.unlabeled_keys_ is not None and self.unlabeled_codes_ is not None:
            known = dict(zip(self.unlabeled_keys_, self.unlabeled_codes_, strict=True))
            for row, key in enumerate(row_keys(self._used(X))):
                codes[row] = known.get(key, codes[row])
        return codes

    def _class_scores(self, X: Matrix) -> Array:
        inputs, members = self._inputs(X), self.estimators_ or [self]
        if self.code_draws_:
            draws = [draw for member in members for draw in member.code_draws_ or ()]
            return sum((draw.scores(inputs) for draw in draws), np.zeros(1)) / len(draws)
        scores = [
            m._codes(X, inputs) @ m.latent_coef_.T
            + inputs.times(m._narrow.input_coef_.T)
            + m.intercept_
            for m in members
        ]
        return np.mean(scores, axis=0)

    def _objective(self, rows: Rows, y: Array, costs: Array) -> tuple[Objective, float]:
        """Also the duality gap for the end. The first len(y) rows are the labelled ones."""
        preset, n_classes, weights = self._preset, len(self.classes_), rows.weights
        inputs, variance = self._fit_scaling(rows, centred=preset.fit_offset)
        labelled = inputs if len(y) == len(weights) else self._inputs(rows.X[: len(y)])
        width, cost = inputs.shape[1], cost_matrix(self.cost, n_classes)
        gap, final_gap = self._choose_solver(n_classes, width)
        make_loss = partial(CrammerSingerLoss, y, cost=cost)
        self.cost_factors_ = np.ones(n_classes)
        counted = min(width, preset.counted_columns)
        beta = self._setting("likelihood_weight", counted / width)
        unit, cost_unit, weight = 1.0, 1.0, 1.0
        if preset.adapts_units:
            unit = (width * variance) ** -0.5
            marks = 2.0 * (y == np.arange(n_classes)[:, None]) - 2 / n_classes
            design = SharedRows(labelled.with_constant(unit, preset.constant), n_classes)
            evidence = evidence_cost(design, marks, np.broadcast_to(costs, marks.shape))
            cost_unit = max(evidence, preset.least_cost)
            weight = preset.margin_per_column * counted / cost_unit
            sizes = np.bincount(y, costs)
            if (least := sizes[sizes > 0].min()) < RARE * (least + sizes.max()):
                self.cost_factors_, _ = held_out_factors(
                    design, make_loss, cost_unit * costs, y, self.solver_
                )
        self.likelihood_weight_, self.C_ = beta, self.C * cost_unit
        self.margin_weight_ = self._setting("margin_weight", weight)

        family: Family = Free()
        if self._encode_codes and preset.encoder_decay:
            # The encoder is part of the predictor, so in a joint fit c weighs its penalty too.
            strength = self.margin_weight_ if self.joint else preset.decoupled_per_column * counted
            family = Encoded(inputs, weights, preset.encoder_decay * strength * width * variance)
        # The factor is for the inputs. Codes that shared it would learn a rare class by heart.
        factor = self.cost_factors_[0]
        stretch = factor**0.5 if self.include_inputs else 1.0
        margin = CodeMargin(
            inputs=labelled,
            loss=make_loss(self.C_ * costs * factor / stretch**2, squared=self.loss_ != "hinge"),
            weight=self.margin_weight_,
            solver=self.solver_,
            latent_scale=preset.code_scale,
            input_scale=stretch * unit * self.include_inputs,
            constant=stretch * preset.constant * self.fit_intercept_,
            y=y,
            n_classes=n_classes,
            n_rows=len(weights),
        )
        latent = ExampleCodes(inputs, beta * weights, self._variances(variance), preset.fit_offset)
        return Objective(latent, margin, family, self.alpha, gap), final_gap

    def _sample(self, rows: Rows, y: Array, costs: Array) -> None:
        """The first len(y) rows are the labelled ones."""
        n_classes, real = len(self.classes_), self.latent_values == "real"
        inputs, variance = self._fit_scaling(rows, centred=True)
        n_rows, width = inputs.shape
        check_size(3 * n_rows * width + 4 * width**2 * self.include_inputs)
        counted = min(width, self._preset.counted_columns)
        self.likelihood_weight_ = self._setting("likelihood_weight", counted / width)
        # Fewer inputs have fewer features, and a binary code varies a quarter as much as a size.
        weight = min(30, width / 2) / (1 if real else 4)
        self.margin_weight_ = self._setting("margin_weight", weight)
        squared, extra = self.loss_ != "hinge", (0, n_rows - len(y))
        self.C_, self.cost_factors_ = self.C * (1.0 if squared else 0.5), np.ones(n_classes)
        margins = np.array(cost_matrix(self.cost, n_classes), dtype=float, order="C")
        model = CodeModel(
            X=inputs.dense(),
            labels=Labels(np.pad(y, extra), self.C_ * np.pad(costs, extra), margins, squared),
            unit=(width * variance) ** -0.5,
            weights=self.likelihood_weight_ * rows.weights,
            likelihood_weight=self.likelihood_weight_,
            variances=self._variances(variance),
            alpha=self.alpha,
            weight_scale=self.margin_weight_**-0.5,
            real=real,
            joint=self.joint,
            include_inputs=self.include_inputs,
            fit_intercept=self.fit_intercept_,
        )
        most = min(0.8 * width, n_rows / 4, 100)
        starts = np.ceil(np.linspace(most, most / 3, self.n_chains)).astype(int)
        pairs = zip(starts.tolist(), self._generators()[1:], strict=True)
        run = self._run([CodeChain(model, start, rng) for start, rng in pairs])
        self._adopt_chains(run, [_describe_chain(draws) for draws in run.snapshots])

    def _choose_solver(self, n_classes: int, width: int) -> tuple[float, float]:
        """Set `solver_`. Return the duality gaps for the search and for the end."""
        features = self.truncation if self.inference == "2011" else 2 * width
        few = n_classes * features <= FEW_WEIGHTS
        self.solver_ = self._setting("solver", "osqp" if few else "coordinate")
        if not self._preset.loose_search:
            return (_GAPS[1],) * 2 if few else (_LOOSE_GAPS[1],) * 2
        return _GAPS if few else _COORDINATE_GAPS if self.solver_ == "coordinate" else _LOOSE_GAPS


def _describe(encoded: bool, keys: Array | None, state: State, svm: LinearTerms) -> Fitted:
    """`keys` name the last rows of ψ, whose codes are kept."""
    count = state.psi.shape[1]
    encoder = state.parameters if encoded else np.zeros((1, count))
    codes = None if keys is None else state.psi[len(state.psi) - len(keys) :].copy()
    return {
        "components_": state.factors.loadings,
        "offset_": state.factors.offset,
        "component_spread_": state.factors.spread,
        "prior_log_odds_": state.sticks.log_odds[:count],
        "encoder_coef_": np.ascontiguousarray(encoder[:-1].T),
        "encoder_intercept_": encoder[-1],
        "unlabeled_keys_": keys,
        "unlabeled_codes_": codes,
        "latent_coef_": svm.latent,
        "input_coef_": svm.direct,
        "intercept_": svm.intercept,
    }


def _describe_chain(draws: list[CodeDraw]) -> Fitted:
    last = draws[-1]
    missing = (0, int(not len(last.components)))  # `transform` always gives a column
    usage = np.pad(last.usage, missing)
    return {
        "code_draws_": draws,
        "components_": np.pad(last.components, (missing, (0, 0))),
        "latent_coef_": np.pad(last.latent_coef, ((0, 0), missing)),
        "offset_": last.offset,
        "input_coef_": last.input_coef,
        "intercept_": last.intercept,
        "feature_usage_": usage,
        "prior_log_odds_": logit(usage),
        "component_spread_": np.zeros(len(usage)),
        "encoder_coef_": np.zeros((len(usage), 0)),
        "encoder_intercept_": np.zeros(len(usage)),
        "unlabeled_keys_": None,
        "unlabeled_codes_": None,
    }

"""Log odds from held-out scores, by one small logistic or softmax model.

    log odds = Σ shared weight · term + the output's intercept + Σ W · (the row's scores)

The shared weights serve all outputs, so a rare label needs no curve of its own. W lets an output
use the others' scores, which is how labels that exclude or imply one another come to do so.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize, minimize_scalar
from scipy.special import expit, log_softmax, logit, softmax

from ilsvm._util.arrays import Array

_SOFT, _SHARP = 0.06, 0.004  # widths over which a score is clipped to be a probability
_MOST_COUPLED = 30  # outputs; W grows as their square
# Prior precisions of the shared weights, of the intercepts, and of W.
_SHARED, _INTERCEPTS, _COUPLING = 1.0, 2.0, 8.0
_TEMPER = 30.0  # the prior precision of the factor on the odds, about 1


@dataclass(frozen=True)
class LogOdds:
    """The kind is "labels", "classes", "grades" or "ordered classes".

    Scores estimate the probabilities of labels and classes. For the other kinds they estimate
    `contrasts`: two for grades, and all that there are for ordered classes.
    """

    kind: str
    contrasts: Array  # grades × scores; empty for labels and classes
    score_centres: Array
    term_centres: Array
    shared: Array
    intercepts: Array
    coupling: Array

    @property
    def exclusive(self) -> bool:
        return self.kind != "labels"

    @classmethod
    def fit(
        cls, scores: Array, indicators: Array, weights: Array, kind: str, contrasts: Array
    ) -> "LogOdds":
        """`indicators` holds 0 or 1, and its `weights` are 0 where it is unknown."""
        terms, count = _terms(scores, kind, contrasts), indicators.shape[1]
        centres, usual = terms.mean(axis=1), np.zeros(count)
        if are_graded := contrasts.size > 0:
            usual = np.log((weights * indicators).sum(axis=0) + 0.5)
        else:
            centres[0] = 0
        coupled = scores.shape[1] if 1 < count <= _MOST_COUPLED else 0
        sizes = [len(terms), count, coupled * count]
        precision = np.repeat([_SHARED, _INTERCEPTS, _COUPLING], sizes)
        if are_graded:  # a strong signal needs far steeper odds than a weak one
            precision[0], precision[len(terms) :][:count] = 1e-3, 1e-2
            precision[len(terms) + count :] *= 16  # contrasts vary four times as much as shares
        prior = np.r_[1.0, np.zeros(len(terms) - 1), usual, np.zeros(sizes[2])]
        terms, others = terms - centres[:, None], 4 * (scores - scores.mean(axis=0))[:, :coupled]

        def model(found: Array) -> LogOdds:
            shared, intercepts, coupling = np.split(found, np.cumsum(sizes)[:-1])
            return cls(
                kind,
                contrasts,
                scores.mean(axis=0),
                centres,
                shared,
                intercepts,
                coupling.reshape(coupled, count),
            )

        def summed(values: Array, power: int = 1) -> Array:
            on_shared = np.tensordot(terms**power if power > 1 else terms, values, 2)
            return np.r_[on_shared, values.sum(axis=0), (others.T**power @ values).ravel()]

        # In units of each weight's curvature at the start, the search needs few steps.
        start = model(prior).probabilities(scores)
        unit = (precision + summed(weights * start * (1 - start), power=2)) ** -0.5

        def loss(offsets: Array) -> tuple[float, Array]:
            shift = unit * offsets
            odds = model(prior + shift)._combine(terms, others)
            if kind == "labels":
                softplus = np.maximum(odds, 0) + np.log1p(np.exp(-np.abs(odds)))
                value, errors = (
                    np.vdot(weights, softplus - indicators * odds),
                    expit(odds) - indicators,
                )
            else:
                logs = log_softmax(odds, axis=1)
                value, errors = -np.vdot(weights * indicators, logs), np.exp(logs) - indicators
            return value + precision @ shift**2 / 2, unit * (
                summed(weights * errors) + precision * shift
            )

        options = {"maxiter": 200 if are_graded else 60, "gtol": 1e-2}
        fitted = model(
            prior + unit * minimize(loss, 0 * prior, jac=True, method="L-BFGS-B", options=options).x
        )
        # Leaving a row out moves its score away from its label. With no signal that reads as a
        # reversed ranking, which new rows would not follow.
        ranking = terms[-1] if kind == "ordered classes" else terms[0]
        if np.vdot(np.tensordot(fitted.shared, terms, 1), ranking - ranking.mean(axis=0)) < 0:
            return replace(model(prior), shared=prior[: len(terms)])
        return fitted

    def tempered(self, scores: Array, indicators: Array, weights: Array) -> "LogOdds":
        """With the odds drawn towards the usual ones, by as much as suits these rows."""
        if not len(scores):
            return self
        odds, shares = (
            self(scores),
            np.clip(self.probabilities(scores).mean(axis=0), 1e-9, 1 - 1e-9),
        )
        usual = np.log(shares) if self.exclusive else logit(shares)

        def misfit(factor: float) -> float:
            own = usual + factor * (odds - usual)
            if self.exclusive:
                return -np.vdot(weights * indicators, log_softmax(own, axis=1))
            return np.vdot(weights, np.logaddexp(0, own) - indicators * own)

        factor = minimize_scalar(
            lambda factor: misfit(factor) + _TEMPER * (1 - factor) ** 2 / 2, bounds=(0, 1)
        ).x
        return replace(
            self,
            shared=factor * self.shared,
            intercepts=usual + factor * (self.intercepts - usual),
            coupling=factor * self.coupling,
        )

    def __call__(self, scores: Array) -> Array:
        others = 4 * (scores - self.score_centres)[:, : len(self.coupling)]
        return self._combine(
            _terms(scores, self.kind, self.contrasts) - self.term_centres[:, None], others
        )

    def probabilities(self, scores: Array) -> Array:
        return softmax(self(scores), axis=1) if self.exclusive else expit(self(scores))

    def _combine(self, terms: Array, others: Array) -> Array:
        return np.tensordot(self.shared, terms, 1) + self.intercepts + others @ self.coupling


def grade_contrasts(shares: Array, count: int) -> Array:
    """Grades × `count` polynomials in the grade, orthonormal under the grades' `shares`."""
    root = np.sqrt(shares + 1e-6)[:, None]
    powers = np.vander(np.linspace(-1, 1, len(shares)), count + 1, increasing=True)
    basis, triangle = np.linalg.qr(root * powers)
    return (basis * np.sign(triangle.diagonal()) / root)[:, 1:]


def _terms(scores: Array, kind: str, contrasts: Array) -> Array:
    """Terms × rows × outputs. The first alone gives fair odds."""
    if kind == "ordered classes":
        # Orthonormal contrasts c give a class the share 1 / (1 + c·c), times 1 + c·scores in a row.
        chances = (1 + scores @ contrasts.T) / (1 + (contrasts**2).sum(axis=1))
        of_grades = _terms(scores[:, :2], "grades", contrasts[:, :2])
        return np.concatenate([of_grades, _terms(chances, "classes", contrasts)])
    if kind == "grades":
        level = scores[:, 0]
        kinks = [np.maximum(level - kink, 0) for kink in (-0.8, 0, 0.8)]
        features = [*scores.T, *kinks]
        return np.array(
            [np.outer(feature, contrast) for contrast in contrasts.T for feature in features]
        )
    logs = [_soft_log(scores, width) for width in (_SOFT, _SHARP)]
    if kind == "classes":
        return np.array([*logs, 4 * scores])
    terms = [
        log - _soft_log(1 - scores, width) for log, width in zip(logs, (_SOFT, _SHARP), strict=True)
    ]
    terms.append(4 * scores)
    if scores.shape[1] > 1:  # the row's best other score
        second, first = np.hsplit(np.partition(scores, -2, axis=1)[:, -2:], 2)
        terms.append(4 * np.where(scores == first, second, first))
    return np.array(terms)


def _soft_log(values: Array, width: float) -> Array:
    """The floor keeps far scores from sounding certain."""
    return np.log(width * (np.logaddexp(0, values / width) + 0.15))

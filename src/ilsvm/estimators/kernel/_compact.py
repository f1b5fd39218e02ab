"""A fitted kernel estimator without its training rows, and what that costs."""

import warnings
from copy import copy
from dataclasses import astuple, replace
from typing import Any

import numpy as np
from scipy.special import rel_entr

from ilsvm._util.arrays import Array
from ilsvm._util.privacy import LEAST_ROWS
from ilsvm.calibration.drift import Drift
from ilsvm.calibration.intervals import Dispersion
from ilsvm.kernel.compact.model import CompactModel, Compactor
from ilsvm.kernel.effects import GroupSummary
from ilsvm.kernel.model import Model, Prediction
from ilsvm.kernel.prior.inputs import PriorRows
from ilsvm.kernel.transforms import moments

from ._description import group_summary
from ._errors import Errors
from ._predictive import Predictive, Spread
from ._threads import threads

_NOTABLE_COST = 0.02
_MOST_SUMMARIES = 5  # outputs whose group effects are kept; each needs a mixed model
_KINDS = {"rows": "new rows", "groups": "new groups", "tasks": "new tasks", "later": "later rows"}


class CompactionWarning(UserWarning):
    """The saved model, which holds no training row, is less accurate than the fitted one."""


def without_rows(estimator: Any) -> Any:
    full = estimator.ensemble_
    if isinstance(full, CompactModel):
        return estimator
    if not estimator._validation:
        raise ValueError(
            "This model is from an earlier release, and cannot do without its training rows. "
            "Pass keep_rows=True, or fit it again."
        )
    saved = copy(estimator)
    with threads(estimator.n_jobs) as map_:
        compactor = Compactor(full, map_)
        shared = compactor.blur.shared[len(full.inputs.gappy) :]
        saved.ensemble_ = replace(compactor.model(), summaries=_summaries(estimator, shared))
        trials = {
            name: (_predicted(compactor.full, rows), _predicted(saved.ensemble_, blurred))
            for name, (rows, blurred) in compactor.trials().items()
        }
        if predictive := vars(estimator).get("error_quantiles_"):
            compact = replace(predictive, nearest=compactor.variances(predictive.nearest))
            for name, pair in trials.items():
                compact = _matched(predictive, compact, name, *pair)
            saved.error_quantiles_ = compact
    costs = {n: _cost(estimator, estimator._validation[n], *pair) for n, pair in trials.items()}
    levels = list(map(_withheld, estimator.encoder_.levels, shared))
    saved.encoder_ = replace(estimator.encoder_, levels=levels)
    if estimator.own_rows_:
        tasks = estimator.tasks_.tolist()
        if (named := _withheld(tasks, shared[-1])) != tasks:
            saved.tasks_ = np.array(named, dtype=object)
    if costs[worst := max(costs, key=costs.__getitem__)] > _NOTABLE_COST:
        cause = f"Levels with under {LEAST_ROWS} rows are predicted as new ones. "
        warnings.warn(
            f"Without its training rows, the saved model's {'error' if predictive else 'log loss'} "
            f"on {_KINDS[worst]} is about {costs[worst]:.0%} higher. "
            f"{'' if levels == estimator.encoder_.levels else cause}"
            "To save the exact model, with the rows, use `keep_rows`.",
            CompactionWarning,
            stacklevel=2,
        )
    return saved


def _withheld(levels: list, shared: Array) -> list:
    """A stand-in for the name of each level that too few rows have."""
    kept = set(np.flatnonzero(shared).tolist())
    return [level if code in kept else f"(withheld {code})" for code, level in enumerate(levels)]


def _summaries(estimator: Any, shared: list[Array]) -> dict[int, GroupSummary]:
    outputs = np.flatnonzero(estimator.ensemble_.targets.weights.any(axis=0)).tolist()
    found = {}
    for output in outputs[: _MOST_SUMMARIES if shared else 0]:
        summary = group_summary(estimator, output)
        factors = [own[keep[own.codes]] for own, keep in zip(summary.factors, shared, strict=True)]
        found[output] = replace(summary, factors=factors)
    return found


def _predicted(model: Model, rows: PriorRows) -> Prediction:
    shares = model.shares(rows)
    return Prediction(rows, shares, model.means(rows, shares), np.zeros(0, int), np.zeros(0))


def _cost(
    estimator: Any, held_out: dict[str, float], full: Prediction, compact: Prediction
) -> float:
    """The relative rise of the held-out loss, if the two models' difference is one more error."""
    if "log_loss" in held_out:
        exact, rough = (estimator._chances(estimator._mixed_odds(p)) for p in (full, compact))
        excess = rel_entr(exact, rough + 1e-15)
        if estimator.log_odds_["rows"].exclusive:
            excess = excess.sum(axis=1)
        else:
            excess += rel_entr(1 - exact, 1 - rough + 1e-15)
        return float(excess.mean() / (held_out["log_loss"] + 1e-12))
    spread = moments(estimator.ensemble_.targets.Y, estimator.ensemble_.targets.weights)[1]
    gaps = np.clip(full.means, *estimator.bounds_) - np.clip(compact.means, *estimator.bounds_)
    # One wild answer to an unlikely made-up row must not decide.
    excess = np.mean(np.minimum((gaps / np.where(spread > 0, spread, np.inf)) ** 2, 1))
    return float(np.sqrt(1 + excess / (1 - held_out["r2"] + 1e-12)) - 1)


def _matched(
    full: Predictive, compact: Predictive, trial: str, exact: Prediction, rough: Prediction
) -> Predictive:
    """Scaled until its 90% intervals hold as many of the full model's draws as that one's do."""
    ones, name = np.ones(exact.means.shape), max(rough.shares, key=lambda n: rough.shares[n].sum())
    draws = full.quantiles(exact, ones, (np.arange(40) + 0.5) / 40, map)

    def covered(own: Predictive, found: Prediction) -> Array:
        ends = own.quantiles(found, ones, np.array([0.05, 0.95]), map)
        return np.mean((ends[..., :1] <= draws) & (draws <= ends[..., 1:]), axis=(0, 2))

    # Bisection on the logarithm. A route that stands in for another must still cover its own rows.
    wanted, logs = covered(full, exact), np.zeros(draws.shape[1])
    for step in 0.7 / 2 ** np.arange(6):
        lack = wanted - covered(_scaled(compact, name, np.exp(logs)), rough)
        logs += step * np.sign(lack) * (np.abs(lack) > 0.003)
    return _scaled(compact, name, np.exp(logs if name == trial else logs.clip(0)))


def _scaled(predictive: Predictive, name: str, factors: Array) -> Predictive:
    outputs = list(map(_scaled_spread, predictive.outputs[name], factors))
    if name == "later":
        pairs = zip(predictive.drifts, factors, strict=True)
        drifts = tuple(Drift(*(s**2 * part for part in astuple(own))) for own, s in pairs)
        predictive = replace(predictive, drifts=drifts)
    return replace(predictive, outputs=predictive.outputs | {name: outputs})


def _scaled_spread(spread: Spread, factor: float) -> Spread:
    if isinstance(spread, Dispersion):
        return Dispersion(spread.a * factor**2, spread.b * factor**2)
    if isinstance(spread, Errors):
        tables = factor * spread.quantiles.tables
        return replace(spread, quantiles=replace(spread.quantiles, tables=tables))
    return spread

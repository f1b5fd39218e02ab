"""A fitted kernel estimator without its training rows, and what that costs."""

import warnings
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import rel_entr

from ilsvm._util.arrays import Array
from ilsvm.kernel.compact.model import CompactModel, Compactor
from ilsvm.kernel.effects import GroupSummary
from ilsvm.kernel.model import Model, Prediction
from ilsvm.kernel.prior.inputs import PriorRows
from ilsvm.kernel.transforms import moments

from ._description import group_summary
from ._errors import Errors
from ._predictive import Predictive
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
        costs, pairs = {}, []
        for name, (rows, blurred) in compactor.trials().items():
            pairs.append((_predicted(full, rows), _predicted(saved.ensemble_, blurred)))
            costs[name] = _cost(estimator, estimator._validation[name], *pairs[-1])
        if predictive := vars(estimator).get("error_quantiles_"):
            compact = replace(predictive, nearest=compactor.variances(predictive.nearest))
            saved.error_quantiles_ = _widened(predictive, compact, pairs)
    levels = list(map(_withheld, estimator.encoder_.levels, shared))
    saved.encoder_ = replace(estimator.encoder_, levels=levels)
    if (
        estimator.own_rows_
        and (tasks := _withheld(list(estimator.tasks_.tolist()), shared[-1]))
        != estimator.tasks_.tolist()
    ):
        saved.tasks_ = np.array(tasks, dtype=object)
    if costs[worst := max(costs, key=costs.__getitem__)] > _NOTABLE_COST:
        warnings.warn(
            f"Without its training rows, the saved model's {'error' if predictive else 'log loss'} "
            f"on {_KINDS[worst]} is about {costs[worst]:.0%} higher. To save the exact model, with "
            "the rows, use `keep_rows`.",
            CompactionWarning,
            stacklevel=2,
        )
    return saved


def _withheld(levels: list, shared: Array) -> list:
    """A stand-in for the name of each level that only one row has."""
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
        exact, rough = _chances(estimator, full), _chances(estimator, compact)
        excess = rel_entr(exact, rough + 1e-15)
        if estimator.log_odds_["rows"].exclusive:
            excess = excess.sum(axis=1)
        else:
            excess += rel_entr(1 - exact, 1 - rough + 1e-15)
        return float(excess.mean() / (held_out["log_loss"] + 1e-12))
    spread = moments(estimator.ensemble_.targets.Y, estimator.ensemble_.targets.weights)[1]
    gaps = np.clip(full.means, *estimator.bounds_) - np.clip(compact.means, *estimator.bounds_)
    excess = np.mean((gaps / np.where(spread > 0, spread, np.inf)) ** 2)
    return float(np.sqrt(1 + excess / (1 - held_out["r2"] + 1e-12)) - 1)


def _chances(estimator: Any, found: Prediction) -> Array:
    odds, means = estimator.log_odds_, found.means
    return np.sum(
        [s[:, None] * odds[name].probabilities(means) for name, s in found.shares.items()], 0
    )


def _widened(
    full: Predictive, compact: Predictive, pairs: list[tuple[Prediction, Prediction]]
) -> Predictive:
    """Until its 90% intervals hold 90% of the targets that the full model expects."""
    outputs = {name: list(own) for name, own in compact.outputs.items()}
    for exact, rough in pairs:
        ones, name = (
            np.ones(exact.means.shape),
            max(rough.shares, key=lambda n: rough.shares[n].sum()),
        )
        draws = full.quantiles(exact, ones, (np.arange(50) + 0.5) / 50, map)
        ends = replace(compact, outputs=outputs).quantiles(
            rough, ones, np.array([0.05, 0.5, 0.95]), map
        )
        low, middle, high = np.split(ends, 3, axis=2)
        needed = np.abs(draws - middle) / (
            np.where(draws > middle, high - middle, middle - low) + 1e-300
        )
        for m, errors in enumerate(outputs[name]):
            if isinstance(errors, Errors):
                tables = errors.quantiles.tables * np.clip(np.quantile(needed[:, m], 0.9), 1, 10)
                outputs[name][m] = replace(
                    errors, quantiles=replace(errors.quantiles, tables=tables)
                )
    return replace(compact, outputs=outputs)

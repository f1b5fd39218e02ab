"""The parts of an explanation that come from trying the model, and refits of it, on rows."""

import warnings
from dataclasses import dataclass
from functools import partial
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.feature_selection import r_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, make_folds

from ._cases import TASK, Cases, Predictor
from ._contrasts import FEW_LEVELS, Term, contrasts_table
from ._effects import Curve, Misfit, curve, effects_table, grid_of, task_departures, with_observed
from ._explanation import Explanation
from ._groups import Sample, group_tables
from ._importance import auc, mean_defined, permutation_importance, r2
from ._names import day, level, text
from ._subject import Given

_CURVES, _CURVE_ROWS = 6, 150
_MOST_ROWS = 20_000  # whose residuals stand beside the curves, or that give contrasts
_MOST_FACTORS, _MOST_OUTPUTS = 4, 5  # in the mixed models
_FALSE_ALARMS = 0.05  # the chance that anything idle is called clear


@dataclass
class Trials:
    """`truth` is y as rows × outputs, per unit of exposure. It is None if y is not known."""

    model: Predictor
    rows: Cases
    given: Given
    truth: Array | None
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.refits: list[Predictor] = []
        self.fold = np.full(len(self.rows), -1)  # the refit that left each row out
        given, ones = self.given, np.ones(len(self.rows))
        self.weight = ones if given.weight is None else given.weight
        self.exposure = ones if given.exposure is None else given.exposure
        self.group = np.arange(len(ones)) if given.group is None else given.group

    def refit(self, count: int, kind: Any) -> None:
        """Cross-validate: each refit has a new seed, and leaves out one fold of the rows."""
        assert self.truth is not None
        given = self.given
        strata = self.truth[:, 0] if self.truth.shape[1] == 1 else self.truth
        if kind == "classes":
            strata = self.truth @ np.arange(self.truth.shape[1])
        roles = {"task": self.rows.task, "group": given.group, "time": given.time}
        data = Dataset(self.rows.X, strata, kind, [], [], **roles)
        by_row = {"sample_weight": given.weight, "exposure": given.exposure, "groups": given.group}
        seeds = self.rng.integers(2**31 - 1, size=count + 1).tolist()
        folds = make_folds(data, np.arange(len(self.rows)), count, seeds.pop())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they concern fits that the user never gets
            self.refits = [
                self.model.refit(
                    self.rows.take(train),
                    given.y[train],
                    {k: v[train] for k, v in by_row.items() if v is not None},
                    seed,
                )
                for (train, _), seed in zip(_progress(folds, "refit"), seeds, strict=True)
            ]
        for number, (_, held) in enumerate(folds):
            self.fold[held] = number

    def held_out(self, rows: Cases, fold: Array, n_outputs: int) -> Array:
        """Each row's outputs from the refit that left it out, or NaN if none did."""
        outputs = np.full((len(rows), n_outputs), np.nan)
        for number in np.unique(fold[fold >= 0]):
            own = np.flatnonzero(fold == number)
            outputs[own] = self.refits[number](rows.take(own))
        return outputs

    def correlations(self) -> Array:
        """Each column's largest absolute correlation with an output."""
        rows = self.rows.take(self.rng.permutation(len(self.rows))[:1000])
        X = SimpleImputer(keep_empty_features=True).fit_transform(rows.X)
        return np.max([np.abs(r_regression(X, output)) for output in self.model(rows).T], axis=0)

    def naming_groups(self, columns: dict[str, int]) -> list[str]:
        """The columns that have one value for each group, and so say which group a row is."""
        codes = pd.factorize(self.group)[0]
        same = ((pd.factorize(self.rows.column(j))[0] == codes).all() for j in columns.values())
        return list(compress(columns, same))

    def add_importance(self, found: Explanation, columns: dict[str, int], most: int) -> None:
        usable = np.arange(len(self.rows))
        if self.truth is not None:
            usable = usable[self.fold >= 0 if self.refits else ~np.isnan(self.truth).all(axis=1)]
        sample = np.sort(self.rng.permutation(usable)[:most])
        rows, fold = self.rows.take(sample), self.fold[sample]
        truth = self.model(rows) if self.truth is None else self.truth[sample]
        numbers = self.truth is None or self.model.scale == "prediction"
        group, weight = self.group[sample], (self.weight * self.exposure)[sample]
        held_out = partial(self.held_out, fold=fold, n_outputs=truth.shape[1])
        table, names = pd.DataFrame(index=list(columns)), found.facts["outputs"]
        predictors = {"drop": self.model} | ({"held_out": held_out} if self.refits else {})
        seed = self.rng.integers(2**31)
        for name, predict in predictors.items():
            rng = np.random.default_rng(seed)  # the same shuffles, so that the two compare
            shuffled = _progress(list(columns.values()), "input")
            result = permutation_importance(
                predict, rows, truth, weight, r2 if numbers else auc, shuffled, group, fold, rng
            )
            table[name], table[f"{name}_margin"] = mean_defined(result.drop), result.margin
            found.facts[f"{name}_score"] = float(mean_defined(result.score))
        if self.refits:
            ranks = pd.DataFrame(result.by_part.T, table.index).rank(ascending=False, method="max")
            table["best_rank"], table["worst_rank"] = ranks.min(axis=1), ranks.max(axis=1)
            # The inputs that were not shuffled count too: the same rows chose among them.
            tried = found.facts["inputs"] + (self.rows.task is not None)
            table["clear"] = (table[name] > 0) & (result.p_value < _FALSE_ALARMS / tried)
        if table[name].isna().all():
            found.notes.append("No input can be scored: nothing that is predicted varies here.")
        found.importance_by_output = pd.DataFrame(result.drop, table.index, names)
        table = table.sort_values(name, ascending=False, kind="stable")
        weights = found.importance["weight"]
        if not found.facts["traced"]:
            weights = weights[:0]
        found.importance = pd.concat([table, weights], axis=1)
        if self.refits:
            found.importance["clear"] = found.importance["clear"].eq(True)
        found.facts |= {"measure": "R²" if numbers else "AUC", "scored_rows": len(sample)}

    def add_effects(
        self,
        found: Explanation,
        columns: dict[str, int],
        levels: dict[str, list[str]],
        dates: list[str],
    ) -> None:
        """The curves, and then how tasks, groups and levels differ."""
        ranked = [name for name in found.importance.index if columns.get(name, TASK) != TASK]
        factors = {}
        if self.truth is not None:
            many = [name for name in ranked if len(levels.get(name, [])) > FEW_LEVELS]
            factors = {name: columns[name] for name in many[:_MOST_FACTORS]}
        rows, curves = self.rows.take(self.rng.permutation(len(self.rows))[:_CURVE_ROWS]), []
        for name in ranked:
            grid, labels = grid_of(self.rows.column(columns[name]), levels.get(name))
            labels = [pd.Timestamp(day(at)) for at in grid] if name in dates else labels
            names_groups = name in levels and name in found.facts["private"]
            if len(grid) > 1 and name not in factors and not names_groups:
                curves.append(curve(self.model, rows, name, columns[name], grid, labels))
            if len(curves) == _CURVES:
                break
        if self.refits:
            misfit = self._misfit()
            curves = [with_observed(one, self.refits, rows, misfit) for one in curves]
        found.effects = effects_table(curves, found.facts["outputs"])
        found.facts["curve_rows"] = len(rows)
        if self.truth is not None:
            grouping, neutral = self._factors(found.facts, factors, levels)
            if grouping:
                samples = self._samples(
                    found.facts, grouping, neutral, curves, np.arange(len(neutral))
                )
                self._add_groups(found, samples)
            others = {name: columns[name] for name in ranked if name not in factors}
            self._add_contrasts(found, others, levels, dates, grouping, neutral)
            if len(found.facts["outputs"]) > _MOST_OUTPUTS and (grouping or len(found.contrasts)):
                found.notes.append(
                    f"Groups and levels are compared on the first {_MOST_OUTPUTS} outputs alone."
                )
        elif self.rows.task is not None and len(tasks := self.model.parts.core.tasks_) > 1:
            found.tasks = task_departures(self.model, rows, tasks, curves, found.facts["outputs"])

    def _misfit(self) -> Misfit:
        assert self.truth is not None
        sample = self.rng.permutation(np.flatnonzero(self.fold >= 0))[:_MOST_ROWS]
        rows, truth = self.rows.take(sample), self.truth[sample]
        predicted = self.held_out(rows, self.fold[sample], truth.shape[1])
        known, slope = ~np.isnan(truth + predicted), np.ones(truth.shape)
        weight = known * (self.weight * self.exposure)[sample, None]
        if self.model.scale == "decision value":
            for m, own in enumerate(known.T):
                predicted[own, m], slope[own, m] = _chances(predicted[own, m], truth[own, m])
        return Misfit(rows, np.nan_to_num(truth - predicted), slope, weight, self.group[sample])

    def _factors(
        self, facts: dict[str, Any], columns: dict[str, int], levels: dict[str, list[str]]
    ) -> tuple[dict[str, Array], Cases]:
        """Each row's levels, and the rows with every factor at its commonest level."""
        factors, neutral = dict[str, Array](), self.rows
        task = None if self.rows.task is None else facts["task_name"]
        for name, j in (({task: TASK} if task else {}) | columns).items():
            codes, values = pd.factorize(self.rows.column(j), use_na_sentinel=False)
            words = text if j == TASK else partial(level, levels[name])
            factors[name] = np.array([*map(words, values.tolist())], dtype=object)[codes]
            neutral = neutral.with_column(
                j, values[np.full(len(codes), np.bincount(codes).argmax())]
            )
        if self.given.group is not None and not factors.keys() & facts["private"]:
            factors[facts["group_name"]] = np.array([*map(text, self.group.tolist())], object)
        return factors, neutral

    def _samples(
        self,
        facts: dict[str, Any],
        factors: dict[str, Array],
        neutral: Cases,
        curves: list[Curve],
        used: Array,
    ) -> dict[str, Sample]:
        """What the mixed model of each output takes. Its score is that of the `neutral` rows."""
        assert self.truth is not None
        truth, factors = self.truth[used], {name: own[used] for name, own in factors.items()}
        scores, samples = np.ones(truth.shape), {}
        if self.refits and self.given.time is None:  # or many rows would have no held-out score
            # No fold holds out a task's only row, so any refit serves for that.
            scores = self.held_out(neutral.take(used), self.fold[used].clip(0), truth.shape[1])
        changes = [one.change(self.rows.column(one.column)[used]) for one in curves]
        grows, sampling = (
            grows_with_exposure(facts["families"]),
            not self.model.parts.traits.counted,
        )
        for m, (output, family) in enumerate([*facts["families"].items()][:_MOST_OUTPUTS]):
            y, score = truth[:, m], scores[:, m]
            if family == "binary" and self.model.scale != "decision value":
                score = logit(score.clip(1e-4, 1 - 1e-4))
            elif family in ("poisson", "gamma"):
                score = np.log(score.clip(1e-12))
            if len(np.unique(y[~np.isnan(y + score)])) > 1:
                sizes = self.weight[used], self.exposure[used] ** grows[m]
                samples[output] = Sample(y, score, factors, changes, *sizes, family, sampling)
        return samples

    def _add_contrasts(
        self,
        found: Explanation,
        columns: dict[str, int],
        levels: dict[str, list[str]],
        dates: list[str],
        factors: dict[str, Array],
        neutral: Cases,
    ) -> None:
        used = np.sort(self.rng.permutation(len(neutral))[:_MOST_ROWS])
        terms = {n: Term.of(self.rows.column(j)[used], levels.get(n)) for n, j in columns.items()}

        def without(name: str) -> dict[str, Sample]:
            blind = neutral.with_column(columns[name], np.full(len(neutral), terms[name].baseline))
            return self._samples(found.facts, factors, blind, [], used)

        found.contrasts, notes = contrasts_table(terms, [*found.facts["private"], *dates], without)
        found.notes += notes
        if len(found.contrasts) and len(used) < len(neutral):
            found.notes.append(f"Levels are compared on a sample of {len(used):,} rows.")

    def _add_groups(self, found: Explanation, samples: dict[str, Sample]) -> None:
        task = None if self.rows.task is None else found.facts["task_name"]
        tables = [
            [table.assign(output=output) for table in group_tables(sample, task)]
            for output, sample in samples.items()
        ]
        if tables:
            found.groups, found.variance_components, tasks = (
                pd.concat(parts, ignore_index=True) for parts in zip(*tables, strict=True)
            )
            if len(tasks):
                found.tasks = tasks[
                    ["task", "output", "input", "change", "value", "rest", "margin"]
                ]


def grows_with_exposure(families: dict[str, str]) -> Array:
    """1 or 0 for each output. Beside counts, the other targets are not rates."""
    counts = np.equal([*families.values()], "poisson")
    return 1 * (counts | (not counts.any()))


def _chances(values: Array, truth: Array) -> tuple[Array, Array]:
    """Decision values as probabilities, and the slope of the one against the other."""
    if len(np.unique(truth)) < 2 or not np.ptp(values):
        return truth, np.full(len(truth), np.nan)
    sigmoid = LogisticRegression(C=10).fit(values[:, None] / values.std(), truth)
    chances = expit(sigmoid.decision_function(values[:, None] / values.std()))
    return chances, chances * (1 - chances) * sigmoid.coef_.item() / values.std()


def _progress(items: Any, unit: str) -> Any:
    return tqdm(items, unit=unit, leave=False, disable=None)  # on a terminal only

"""The parts of an explanation that come from trying the model, and refits of it, on rows."""

import warnings
from collections import Counter
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit
from sklearn.feature_selection import r_regression
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from tqdm import tqdm

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, make_folds, some, spell
from ilsvm.tabular import date_text, spelling

from ._cases import TASK, Cases, Predictor
from ._effects import Curve, Misfit, curve, effects_table, grid_of, task_departures, with_observed
from ._explanation import Explanation
from ._importance import auc, mean_defined, permutation_importance, r2
from ._mixed import FEW_LEVELS, Sample, Term, contrasts, group_tables
from ._subject import Subject, per_row, truth_matrix
from .names import level

_CURVES, _CURVE_ROWS = 6, 150
_MOST_ROWS = 20_000  # whose residuals stand beside the curves, or that give contrasts
_MOST_FACTORS, _MOST_OUTPUTS, _MOST_COMPARED = 4, 5, 8  # in the mixed models
_FALSE_ALARMS = 0.05  # the chance that anything idle is called clear


class Trials:
    """Each step adds its tables to `found`. `given` holds what is known of each row of X."""

    def __init__(
        self, subject: Subject, X: Any, given: dict[str, Any], found: Explanation, seed: int | None
    ) -> None:
        self.subject, self.found, self.facts = subject, found, found.facts
        self.outputs, self.rng = subject.outputs, np.random.default_rng(seed)
        rows, self.model = subject.lay_out(X, given.get("task"))
        given = _checked(given, len(rows), subject.parts.traits.time_ordered)
        ones = np.ones(len(rows))
        weight, exposure = given.get("weight", ones), given.get("exposure", ones)
        counted = np.flatnonzero(weight * exposure)  # a row with none of either says nothing
        self.rows, self.given = rows.take(counted), {k: v[counted] for k, v in given.items()}
        self.weight, self.exposure = weight[counted], exposure[counted]
        self.group = self.given.get("group", np.arange(len(counted)))
        self.levels = subject.levels(self.model.layout)
        self.dates = subject.dates(self.model.layout)

        self.truth: Any = None  # y as rows × outputs, per unit of exposure, if any is known
        self.grows = _grows_with_exposure(subject.families)
        if "y" in given:
            truth = truth_matrix(self.given["y"], subject.classes, len(self.outputs))
            if not np.isnan(truth).all():
                self.truth = truth / self.exposure[:, None] ** self.grows
        self.refits: list[Predictor] = []
        self.fold = np.full(len(counted), -1)  # the refit that left each row out

    def run(self, refits: int, max_inputs: int, max_rows: int) -> None:
        if refits and self.truth is not None:
            try:
                self._refit(refits)
            except ValueError as error:
                self.found.notes.append(f"The model could not be refitted on these rows: {error}")
        columns = self._choose_columns(max_inputs)
        self._add_importance(columns, max_rows)
        ranked = {n: j for n in self.found.importance.index if (j := columns.get(n, TASK)) != TASK}
        many = [name for name in ranked if len(self.levels.get(name, [])) > FEW_LEVELS]
        factors = {n: ranked.pop(n) for n in many[:_MOST_FACTORS] if self.truth is not None}
        rows, curves = self._add_effects(ranked)
        if self.truth is not None:
            self._add_differences(factors, ranked, curves)
        elif rows.task is not None and len(tasks := self.model.parts.core.tasks_) > 1:
            self.found.tasks = task_departures(self.model, rows, tasks, curves, self.outputs)
        self.facts |= {
            "scale": self.model.scale,
            "rows": len(self.rows),
            "has_targets": self.truth is not None,
            "grouped": "group" in self.given,
            "forward": "time" in self.given,
            "exposed": "exposure" in self.given,
            "refits": len(self.refits),
        }
        if self.subject.kind == "regression":
            first = self.rows.take(np.arange(min(len(self.rows), max_rows)))
            self.facts["spreads"] = self.model(first).std(axis=0)

    def _refit(self, count: int) -> None:
        """Cross-validate: each refit has a new seed, and leaves out one fold of the rows."""
        given, kind = self.given, self.facts["kind"]
        strata = self.truth[:, 0] if self.truth.shape[1] == 1 else self.truth
        if kind == "classes":
            strata = self.truth @ np.arange(self.truth.shape[1])
        roles: Any = {"task": self.rows.task} | {k: given.get(k) for k in ("group", "time")}
        data = Dataset(self.rows.X, strata, kind, [], [], **roles)
        keywords = {"sample_weight": "weight", "exposure": "exposure", "groups": "group"}
        seeds = self.rng.integers(2**31 - 1, size=count + 1).tolist()
        folds, refits = make_folds(data, np.arange(len(self.rows)), count, seeds.pop()), []
        for (train, _), seed in zip(_progress(folds, "refit"), seeds, strict=True):
            by_row = {key: given[name][train] for key, name in keywords.items() if name in given}
            rows, y = self.rows.take(train), given["y"][train]
            with warnings.catch_warnings(action="ignore"):  # the user never gets these fits
                refits.append(self.model.refit(rows, y, by_row, seed))
        self.refits = refits
        for number, (_, held) in enumerate(folds):
            self.fold[held] = number

    def _held_out(self, rows: Cases, fold: Array) -> Array:
        """Each row's outputs from the refit that left it out, or NaN if none did."""
        outputs = np.full((len(rows), self.truth.shape[1]), np.nan)
        for number in np.unique(fold[fold >= 0]):
            own = np.flatnonzero(fold == number)
            outputs[own] = self.refits[number](rows.take(own))
        return outputs

    def _choose_columns(self, most: int) -> dict[str, int]:
        """The positions of the inputs to shuffle, and of the task."""
        subject, layout, notes = self.subject, self.model.layout, self.found.notes
        weights, measure = None, "most weight"
        if (count := len(subject.inputs(layout))) > most:
            if not subject.names.traced:
                rows = self.rows.take(self.rng.permutation(len(self.rows))[:1000])
                X = SimpleImputer(keep_empty_features=True).fit_transform(rows.X)
                r = np.max([np.abs(r_regression(X, own)) for own in self.model(rows).T], axis=0)
                weights = pd.Series(r, subject.names.columns)
                measure = "highest correlation with the output"
            notes.append(f"Of {count} inputs, only the {most} with the {measure} were shuffled.")
        columns = subject.weightiest(layout, most, weights)
        if (task := self.rows.task) is not None:
            columns[subject.task_name] = TASK
            self.facts["task_rows"] = Counter(map(spell, task.tolist()))
            known = subject.parts.core.tasks_
            if new := np.sum(~pd.Index(task).isin([*known, *map(spelling, known.tolist())])):
                notes.append(
                    f"{new} row(s) are of tasks that the model never saw. It predicts them from "
                    "what the tasks share, and the refits may learn from them."
                )
        if "group" in self.given:  # a column with one value for each group says which a row is
            codes = pd.factorize(self.group)[0]
            self.facts["private"] = [self.facts["group_name"]]
            for name, j in columns.items():
                if (pd.factorize(self.rows.column(j))[0] == codes).all():
                    self.facts["private"].append(name)
        return columns

    def _add_importance(self, columns: dict[str, int], most: int) -> None:
        found, usable = self.found, np.arange(len(self.rows))
        if self.truth is not None:
            usable = usable[self.fold >= 0 if self.refits else ~np.isnan(self.truth).all(axis=1)]
        sample = np.sort(self.rng.permutation(usable)[:most])
        rows, fold = self.rows.take(sample), self.fold[sample]
        truth = self.model(rows) if self.truth is None else self.truth[sample]
        numbers = self.truth is None or self.model.scale == "prediction"
        group, weight = self.group[sample], (self.weight * self.exposure)[sample]
        held_out = partial(self._held_out, fold=fold)
        table = pd.DataFrame(index=list(columns))
        predictors = {"drop": self.model} | ({"held_out": held_out} if self.refits else {})
        seed = self.rng.integers(2**31)
        for name, predict in predictors.items():
            rng = np.random.default_rng(seed)  # the same shuffles, so that the two compare
            shuffled = _progress(list(columns.values()), "input")
            result = permutation_importance(
                predict, rows, truth, weight, r2 if numbers else auc, shuffled, group, fold, rng
            )
            table[name], table[f"{name}_margin"] = mean_defined(result.drop), result.margin
            self.facts[f"{name}_score"] = float(mean_defined(result.score))
        if self.refits:
            ranks = pd.DataFrame(result.by_part.T, table.index).rank(ascending=False, method="max")
            table["best_rank"], table["worst_rank"] = ranks.min(axis=1), ranks.max(axis=1)
            # The inputs that were not shuffled count too: the same rows chose among them.
            tried = self.facts["inputs"] + (self.rows.task is not None)
            table["clear"] = (table[name] > 0) & (result.p_value < _FALSE_ALARMS / tried)
        if table[name].isna().all():
            found.notes.append("No input can be scored: nothing that is predicted varies here.")
        found.importance_by_output = pd.DataFrame(result.drop, table.index, self.outputs)
        table = table.sort_values(name, ascending=False, kind="stable")
        weights = found.importance["weight"]
        weights = weights if self.facts["traced"] else weights[:0]
        found.importance = pd.concat([table, weights], axis=1)
        if self.refits:
            found.importance["clear"] = found.importance["clear"].eq(True)
        self.facts |= {"measure": "R²" if numbers else "AUC", "scored_rows": len(sample)}

    def _add_effects(self, columns: dict[str, int]) -> tuple[Cases, list[Curve]]:
        """Also returns the rows that the curves are means over."""
        rows, curves = self.rows.take(self.rng.permutation(len(self.rows))[:_CURVE_ROWS]), []
        for name, j in columns.items():
            grid, labels = grid_of(self.rows.column(j), self.levels.get(name))
            labels = [pd.Timestamp(date_text(at)) for at in grid] if name in self.dates else labels
            names_groups = name in self.levels and name in self.facts["private"]
            if len(grid) > 1 and not names_groups:
                curves.append(curve(self.model, rows, name, j, grid, labels))
            if len(curves) == _CURVES:
                break
        if self.refits:
            misfit = self._misfit()
            curves = [with_observed(one, self.refits, rows, misfit) for one in curves]
        self.found.effects = effects_table(curves, self.outputs)
        self.facts["curve_rows"] = len(rows)
        return rows, curves

    def _misfit(self) -> Misfit:
        sample = self.rng.permutation(np.flatnonzero(self.fold >= 0))[:_MOST_ROWS]
        rows, truth = self.rows.take(sample), self.truth[sample]
        predicted = self._held_out(rows, self.fold[sample])
        known, slope = ~np.isnan(truth + predicted), np.ones(truth.shape)
        weight = known * (self.weight * self.exposure)[sample, None]
        if self.model.scale == "decision value":
            for m, own in enumerate(known.T):
                predicted[own, m], slope[own, m] = _chances(predicted[own, m], truth[own, m])
        return Misfit(rows, np.nan_to_num(truth - predicted), slope, weight, self.group[sample])

    def _add_differences(
        self, columns: dict[str, int], others: dict[str, int], curves: list[Curve]
    ) -> None:
        """Between the groups of the factors in `columns`, and between the `others`' levels."""
        found, task = self.found, None if self.rows.task is None else self.subject.task_name
        factors, neutral = dict[str, Array](), self.rows  # with each factor's commonest level
        for name, j in (({task: TASK} if task else {}) | columns).items():
            codes, values = pd.factorize(self.rows.column(j), use_na_sentinel=False)
            words = spell if j == TASK else partial(level, self.levels[name])
            factors[name] = np.array([*map(words, values.tolist())], dtype=object)[codes]
            commonest = np.full(len(codes), np.bincount(codes).argmax())
            neutral = neutral.with_column(j, values[commonest])
        if "group" in self.given and not factors.keys() & self.facts["private"]:
            factors[self.facts["group_name"]] = np.array([*map(spell, self.group.tolist())], object)
        if factors and (samples := self._samples(factors, neutral, np.arange(len(neutral)))):
            changes = {(one.name, one.words()): one.scaled(self.rows) for one in curves}
            tables = zip(*(group_tables(sample, changes, task) for sample in samples), strict=True)
            joined = (pd.concat(own, ignore_index=True) for own in tables)
            found.groups, found.variance_components, found.tasks = joined
        self._add_contrasts(others, factors, neutral)
        if len(self.outputs) > _MOST_OUTPUTS and (factors or len(found.contrasts)):
            note = f"Groups and levels are compared on the first {_MOST_OUTPUTS} outputs alone."
            found.notes.append(note)

    def _add_contrasts(
        self, columns: dict[str, int], factors: dict[str, Array], neutral: Cases
    ) -> None:
        used, notes = np.sort(self.rng.permutation(len(neutral))[:_MOST_ROWS]), self.found.notes
        rows = self.rows.take(used)
        terms = {n: Term.of(rows.column(j), self.levels.get(n)) for n, j in columns.items()}
        hidden = [*self.facts["private"], *self.dates]
        compared = [name for name, term in terms.items() if term.names and name not in hidden]
        records, failed = [], []
        for name in compared[:_MOST_COMPARED]:
            term, others = terms[name], [own for key, own in terms.items() if key != name]
            blind = neutral.with_column(columns[name], np.full(len(neutral), term.baseline))
            for sample in self._samples(factors, blind, used):
                for own in contrasts(sample, name, term, others):
                    if np.isnan(own["effect"]):
                        failed.append(f"{name} = {own['level']} on {sample.output}")
                    else:
                        records.append(own)
        self.found.contrasts = pd.DataFrame(records)
        if failed:
            notes.append(
                f"No contrast can be found for {some(failed)}: the other inputs tell the two "
                "levels apart, or one of them always has the same outcome."
            )
        if len(compared) > _MOST_COMPARED:
            notes.append(f"Only the {_MOST_COMPARED} most important inputs' levels are compared.")
        if records and len(used) < len(neutral):
            notes.append(f"Levels are compared on a sample of {len(used):,} rows.")

    def _samples(self, factors: dict[str, Array], neutral: Cases, used: Array) -> list[Sample]:
        """What the mixed model of each output takes. Its score is that of the `neutral` rows."""
        scores, samples = np.ones(self.truth[used].shape), []
        if self.refits and "time" not in self.given:  # or many rows would have no held-out score
            # No fold holds out a task's only row, so any refit serves for that.
            scores = self._held_out(neutral.take(used), self.fold[used].clip(0))
        for m, (output, family) in enumerate([*self.subject.families.items()][:_MOST_OUTPUTS]):
            y, score = self.truth[used, m], scores[:, m]
            if family == "binary" and self.model.scale != "decision value":
                score = logit(score.clip(1e-4, 1 - 1e-4))
            elif family in ("poisson", "gamma"):
                score = np.log(score.clip(1e-12))
            known = np.flatnonzero(~np.isnan(y + score))
            if len(np.unique(y[known])) > 1:
                rows = used[known]
                settings = {
                    "weights": self.weight[rows],
                    "precision": self.exposure[rows] ** self.grows[m],
                    "family": family,
                    "sampling": not self.model.parts.traits.counted,
                }
                levels = {name: own[rows] for name, own in factors.items()}
                samples.append(Sample(output, known, y[known], score[known], levels, settings))
        return samples


def _checked(given: dict[str, Any], n_rows: int, time_ordered: bool) -> dict[str, Array]:
    by_row = {name: per_row(name, values, n_rows) for name, values in given.items()}
    for name in {"weight", "exposure"} & by_row.keys():
        values = by_row[name] = by_row[name].astype(float)
        if not ((values >= 0).all() and np.isfinite(values).all() and values.any()):
            raise ValueError(f"Each {name} must be a number at least 0, and not all may be 0.")
    if time_ordered or "time" in by_row:
        by_row["time"] = np.unique(by_row.get("time", np.arange(n_rows)), return_inverse=True)[1]
    return by_row


def _grows_with_exposure(families: dict[str, Any]) -> Array:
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

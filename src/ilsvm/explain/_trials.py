"""The parts of an explanation that come from trying the model, and refits of it, on rows."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.feature_selection import r_regression
from sklearn.impute import SimpleImputer
from tqdm import tqdm

from ilsvm._util.arrays import Array
from ilsvm.datasets import Dataset, make_folds

from ._effects import Curve, curve, effects_table, grid_of, task_departures
from ._explanation import Explanation
from ._importance import auc, mean_defined, permutation_importance, r2
from ._rows import TASK, Predictor, Rows

_CURVES, _CURVE_ROWS = 6, 150


@dataclass
class Trials:
    """`truth` is y as rows × outputs. Both are None if the targets are not known."""

    model: Predictor
    rows: Rows
    y: Array | None
    truth: Array | None
    group: Array | None
    rng: np.random.Generator

    def __post_init__(self) -> None:
        self.refits: list[Predictor] = []
        self.fold = np.full(len(self.rows), -1)  # the refit that left each row out

    def refit(self, count: int, kind: Any) -> None:
        """Cross-validate: each refit has a new seed, and leaves out one fold of the rows."""
        assert self.y is not None and self.truth is not None
        strata = self.truth[:, 0] if self.truth.shape[1] == 1 else self.truth
        if kind == "classes":
            strata = self.truth @ np.arange(self.truth.shape[1])
        data = Dataset(self.rows.X, strata, kind, [], [], task=self.rows.task, group=self.group)
        seeds = self.rng.integers(2**31 - 1, size=count + 1).tolist()
        folds = make_folds(data, np.arange(len(self.rows)), count, seeds.pop())
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # they concern fits that the user never gets
            self.refits = [
                self.model.refit(self.rows.take(train), self.y[train], seed)
                for (train, _), seed in zip(_progress(folds, "refit"), seeds, strict=True)
            ]
        for number, (_, held) in enumerate(folds):
            self.fold[held] = number

    def correlations(self) -> Array:
        """Each column's largest absolute correlation with an output."""
        rows = self.rows.take(self.rng.permutation(len(self.rows))[:1000])
        X = SimpleImputer(keep_empty_features=True).fit_transform(rows.X)
        return np.max([np.abs(r_regression(X, output)) for output in self.model(rows).T], axis=0)

    def add_importance(self, found: Explanation, columns: dict[str, int], most: int) -> None:
        usable = np.arange(len(self.rows))
        if self.truth is not None:
            usable = usable[self.fold >= 0 if self.refits else ~np.isnan(self.truth).all(axis=1)]
        sample = np.sort(self.rng.permutation(usable)[:most])
        rows, fold = self.rows.take(sample), self.fold[sample]
        truth = self.model(rows) if self.truth is None else self.truth[sample]
        numbers = self.truth is None or self.model.scale == "prediction"
        group = sample if self.group is None else self.group[sample]

        def held_out(rows: Rows) -> Array:
            outputs = np.empty(truth.shape)
            for number in np.unique(fold):
                own = np.flatnonzero(fold == number)
                outputs[own] = self.refits[number](rows.take(own))
            return outputs

        table, names = pd.DataFrame(index=list(columns)), found.facts["outputs"]
        predictors = {"drop": self.model} | ({"held_out": held_out} if self.refits else {})
        seed = self.rng.integers(2**31)
        for name, predict in predictors.items():
            rng = np.random.default_rng(seed)  # the same shuffles, so that the two compare
            shuffled = _progress(list(columns.values()), "input")
            result = permutation_importance(
                predict, rows, truth, r2 if numbers else auc, shuffled, group, fold, rng
            )
            table[name], table[f"{name}_margin"] = mean_defined(result.drop), result.margin
            found.facts[f"{name}_score"] = float(mean_defined(result.score))
        if self.refits:
            ranks = pd.DataFrame(result.by_part.T, table.index).rank(ascending=False, method="max")
            table["best_rank"], table["worst_rank"] = ranks.min(axis=1), ranks.max(axis=1)
        if table[name].isna().all():
            found.notes.append("No input can be scored: nothing that is predicted varies here.")
        found.importance_by_output = pd.DataFrame(result.drop, table.index, names)
        table = table.sort_values(name, ascending=False, kind="stable")
        weights = found.importance["weight"]
        if not found.facts["traced"]:
            weights = weights[:0]
        found.importance = pd.concat([table, weights], axis=1)
        found.facts |= {"measure": "R²" if numbers else "AUC", "scored_rows": len(sample)}

    def add_effects(
        self, found: Explanation, columns: dict[str, int], levels: dict[str, list[str]]
    ) -> None:
        rows = self.rows.take(self.rng.permutation(len(self.rows))[:_CURVE_ROWS])
        fits, curves = [self.model, *self.refits], list[Curve]()
        for name in found.importance.index:
            if len(curves) < _CURVES and columns.get(name, TASK) != TASK:
                grid, labels = grid_of(self.rows.column(columns[name]), levels.get(name))
                if len(grid) > 1:
                    curves.append(curve(fits, rows, name, columns[name], grid, labels))
        found.effects = effects_table(curves, found.facts["outputs"])
        found.facts["curve_rows"] = len(rows)
        if self.rows.task is not None and len(tasks := self.model.parts.core.tasks_) > 1:
            found.tasks = task_departures(fits, rows, tasks, curves, found.facts["outputs"])


def _progress(items: Any, unit: str) -> Any:
    return tqdm(items, unit=unit, leave=False, disable=None)  # on a terminal only

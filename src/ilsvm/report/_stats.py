"""Means, paired intervals and ranks. The rules are explained in docs/report.md."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from scipy import stats

LEVEL = 0.95


@dataclass(frozen=True)
class Runs:
    """One method's scores, splits × seeds, with NaN for the seeds that it does not use.

    When `reason` is set it says why there is no whole result, and the scores must not be averaged.
    """

    scores: np.ndarray
    reason: str = ""
    broken: bool = False  # some runs failed or lack the score, as opposed to none being due

    @classmethod
    def absent(cls, reason: str) -> "Runs":
        return cls(np.empty((0, 0)), reason)

    @property
    def whole(self) -> bool:
        return not self.reason

    @cached_property
    def count(self) -> int:
        return int(np.isfinite(self.scores).sum())

    @cached_property
    def mean(self) -> float:
        return float(np.nanmean(self.scores)) if self.whole else np.nan

    @cached_property
    def sd(self) -> float:
        return float(np.nanstd(self.scores, ddof=1)) if self.whole and self.count > 1 else np.nan


@dataclass(frozen=True)
class Difference:
    """A mean difference and its interval. `basis` is what varied between the paired runs."""

    mean: float
    low: float = np.nan
    high: float = np.nan
    basis: Literal["splits", "seeds", "one run"] = "one run"

    def sign(self) -> int:
        """+1 or −1 when the interval excludes zero, else 0."""
        return int(self.low > 0) - int(self.high < 0)


def paired_difference(plus: Sequence[Runs], minus: Sequence[Runs], overlap: float) -> Difference:
    """The summed scores of `plus` less those of `minus`, all of them whole.

    Over several splits the variance of the mean is s²(1/J + overlap), the corrected resampled t of
    Nadeau and Bengio: `overlap` is the rows scored over the rows not scored.
    """
    terms = [runs.scores for runs in plus] + [-runs.scores for runs in minus]
    basis: Literal["splits", "seeds"]
    if len(terms[0]) > 1:
        basis = "splits"
        sample = np.sum([np.nanmean(term, axis=1) for term in terms], axis=0)
    else:
        # A deterministic method's one score stands for all of its seeds.
        basis, overlap = "seeds", 0.0
        sample = np.sum([np.where(np.isnan(t[0]), np.nanmean(t), t[0]) for t in terms], axis=0)
        if all(np.isfinite(term).sum() == 1 for term in terms):
            return Difference(float(sample[0]))
    mean, n = float(sample.mean()), len(sample)
    error = np.sqrt(sample.var(ddof=1) * (1 / n + overlap))
    reach = float(stats.t.ppf((1 + LEVEL) / 2, n - 1) * error)
    return Difference(mean, mean - reach, mean + reach, basis)


@dataclass(frozen=True)
class Ratio:
    """One loss over another, and its interval. `basis` is "rows", or that of a `Difference`."""

    mean: float
    low: float
    high: float
    basis: str

    def sign(self) -> int:
        """+1 or −1 when the interval excludes 1, else 0."""
        return int(self.low > 1) - int(self.high < 1)


def bootstrap_ratio(mean: float, first: np.ndarray, second: np.ndarray) -> Ratio:
    """The percentile interval, from two methods' losses under the same resamples of the rows."""
    low, high = np.quantile(first / second, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    return Ratio(mean, float(low), float(high), "rows")


def mean_ranks(scores: np.ndarray) -> np.ndarray:
    """Each column's rank within a row, averaged over rows: 1 is the highest, and ties share."""
    return stats.rankdata(-scores, axis=1).mean(axis=0)


@dataclass(frozen=True)
class RankTests:
    """Friedman's statistic and p-value, then methods × methods p-values before and after Holm."""

    statistic: float
    p: float
    pairwise: np.ndarray
    corrected: np.ndarray


def rank_tests(scores: np.ndarray) -> RankTests:
    """For datasets × methods, with three methods or more. Pairs get Wilcoxon's signed-rank test."""
    from statsmodels.stats.multitest import multipletests

    pairs = np.triu_indices(scores.shape[1], 1)
    # Rounded, so that equal differences tie. Neither test is defined when all scores do.
    differences = (scores[:, pairs[0]] - scores[:, pairs[1]]).round(10).T
    statistic, p = stats.friedmanchisquare(*scores.T) if differences.any() else (0, 1)
    raw = [stats.wilcoxon(pair).pvalue if pair.any() else 1 for pair in differences]
    matrices = np.ones((2, scores.shape[1], scores.shape[1]))
    for matrix, values in zip(matrices, (raw, multipletests(raw, method="holm")[1]), strict=True):
        matrix[pairs] = matrix.T[pairs] = values
    return RankTests(float(statistic), float(p), *matrices)


def accuracy_margin(accuracy: float, rows: int) -> float:
    """Half the width of the normal interval for an accuracy on so many independent rows."""
    return float(stats.norm.ppf((1 + LEVEL) / 2) * np.sqrt(accuracy * (1 - accuracy) / rows))

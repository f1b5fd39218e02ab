"""Means, paired intervals and tests of ranks. docs/report.md explains the rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from scipy import special

LEVEL = 0.95
NOT_APPLICABLE = "–"


@dataclass(frozen=True)
class Runs:
    """One method's scores, splits × seeds, with NaN for the seeds that it does not use.

    When `reason` is set it says why there is no whole result, and the scores must not be averaged.
    """

    scores: np.ndarray
    reason: str = ""
    broken: bool = False  # some runs failed or lack the score, as opposed to none being due
    resampled: np.ndarray | None = None  # on a single split: seeds × resamples of its test rows

    @classmethod
    def absent(cls, reason: str) -> Self:
        return cls(np.empty((0, 0)), reason)

    @classmethod
    def judged(
        cls, scores: np.ndarray, status: np.ndarray, messages: np.ndarray, drawn: np.ndarray | None
    ) -> Self:
        """With the reason, if these runs do not make a whole result."""
        due = int((status != "unused").sum())
        done = status == "ok"
        scores = np.where(done & np.isfinite(scores), scores, np.nan)
        defined = int(np.isfinite(scores).sum())
        if failed := int((status == "failed").sum()):
            return cls(scores, f"failed: {failed} of {due} runs", broken=True)
        if not done.any():
            reason = next((str(message) for message in messages.flat if message), "skipped")
            return cls(scores, f"not run: {reason}")
        if not defined:
            return cls(scores, NOT_APPLICABLE)
        if defined < due:
            return cls(scores, f"incomplete: {defined} of {due} runs", broken=True)
        return cls(scores, resampled=None if drawn is None else drawn.astype(float))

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

    def log(self) -> Self:
        with np.errstate(divide="ignore"):
            resampled = None if self.resampled is None else np.log(self.resampled)
            return replace(self, scores=np.log(self.scores), resampled=resampled)


@dataclass(frozen=True)
class Difference:
    """A mean difference, its interval and its two-sided p-value. `basis` says what they cover."""

    mean: float
    low: float = np.nan
    high: float = np.nan
    basis: Literal["splits", "rows", "seeds", "one run"] = "one run"
    p: float = np.nan

    def sign(self) -> int:
        """+1 or −1 when the interval excludes zero, else 0."""
        return int(self.low > 0) - int(self.high < 0)


def paired_difference(plus: Sequence[Runs], minus: Sequence[Runs], overlap: float) -> Difference:
    """The summed scores of `plus` less those of `minus`, all of them whole.

    Over J splits the variance of the mean is s²(1/J + overlap), the corrected resampled t of
    Nadeau and Bengio: `overlap` is the rows scored over the rows not scored.
    """
    terms = [(1, runs) for runs in plus] + [(-1, runs) for runs in minus]
    if len(plus[0].scores) > 1:
        by_split = np.sum([sign * np.nanmean(runs.scores, axis=1) for sign, runs in terms], axis=0)
        variance = by_split.var(ddof=1) * (1 / len(by_split) + overlap)
        return _t_interval(by_split.mean(), [(variance, len(by_split) - 1)], "splits")
    # On one split, the methods that have as many seeds are paired seed by seed.
    counts = sorted({runs.count for _, runs in terms})
    groups = [[(sign, runs) for sign, runs in terms if runs.count == n] for n in counts]
    by_seed = [sum(sign * r.scores[0, : r.count] for sign, r in group) for group in groups]
    mean = float(sum(np.mean(scores) for scores in by_seed))
    of_seeds = {
        n: np.var(scores, ddof=1) / n for n, scores in zip(counts, by_seed, strict=True) if n > 1
    }
    if (drawn := _resampled(groups)) is None:
        parts = [(variance, n - 1) for n, variance in of_seeds.items()]
        return _t_interval(mean, parts, "seeds") if parts else Difference(mean)
    # Rows and seeds are crossed random effects, so the mean's variance is
    # σ²_row/n + σ²_seed/S + σ²_both/(nS). Resampling the rows measures the first and last terms,
    # and the spread over seeds the last two, so the last is taken off once.
    of_mean = np.sum([each.mean(axis=0) for each in drawn], axis=0)
    parts = [(of_mean.var(ddof=1), len(of_mean) - 1)]
    for n, each in zip(counts, drawn, strict=True):
        if n > 1:
            of_both = (each - each.mean(axis=0)).var(axis=1, ddof=1).sum() / (n * (n - 1))
            parts.append((max(of_seeds[n] - of_both, 0), n - 1))
    return _t_interval(mean, parts, "rows")


def _resampled(groups: list[list[tuple[int, Runs]]]) -> list[np.ndarray] | None:
    """Each group's signed sum, as seeds × the resamples of the rows that every method has."""
    signed = [
        [sign * runs.resampled[: runs.count] for sign, runs in group if runs.resampled is not None]
        for group in groups
    ]
    if list(map(len, signed)) != list(map(len, groups)):
        return None
    # Older records hold more resamples than newer ones, and a metric may be undefined on some.
    width = min(term.shape[1] for group in signed for term in group)
    sums = [np.sum([term[:, :width] for term in group], axis=0) for group in signed]
    defined = np.isfinite(np.vstack(sums)).all(axis=0)
    return [each[:, defined] for each in sums] if defined.sum() > 20 else None


def _t_interval(
    mean: float, parts: list[tuple[float, int]], basis: Literal["splits", "rows", "seeds"]
) -> Difference:
    """`parts` are variances that add up, each with its degrees of freedom (Satterthwaite)."""
    variance = sum(part for part, _ in parts)
    freedom = variance**2 / sum(part**2 / n for part, n in parts) if variance else 1
    mean, error = float(mean), float(np.sqrt(variance))
    reach = float(special.stdtrit(freedom, (1 + LEVEL) / 2)) * error
    p = 2 * special.stdtr(freedom, -abs(mean) / error) if error else mean == 0
    return Difference(mean, mean - reach, mean + reach, basis, float(p))


@dataclass(frozen=True)
class RankTests:
    """Friedman's statistic and p-value, then methods × methods p-values before and after Holm."""

    statistic: float
    p: float
    pairwise: np.ndarray
    corrected: np.ndarray


def rank_tests(scores: np.ndarray) -> RankTests:
    """For datasets × methods, with three methods or more. Pairs get Wilcoxon's signed-rank test."""
    from scipy import stats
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

import numpy as np
import pytest
from scipy import stats

from ilsvm.report._record import grid_edge
from ilsvm.report._stats import Difference, Runs, paired_difference
from ilsvm.report._study import load_study
from ilsvm.report.paper._claims import judge_gain
from ilsvm.study import resamples


def test_interval_over_seeds_is_the_paired_t_interval():
    a, b = np.random.default_rng(0).normal(size=(2, 1, 5))
    found = paired_difference([Runs(a)], [Runs(b)], overlap=1 / 3)
    assert found.basis == "seeds" and found.p == pytest.approx(stats.ttest_rel(a[0], b[0]).pvalue)
    assert (found.low, found.high) == pytest.approx(
        stats.ttest_rel(a[0], b[0]).confidence_interval()
    )


def test_a_deterministic_rival_meets_every_seed():
    a = np.array([[0.70, 0.72, 0.71, 0.75]])
    found = paired_difference([Runs(a)], [Runs(np.array([[0.6, np.nan, np.nan, np.nan]]))], 0.5)
    expected = stats.ttest_1samp(a[0] - 0.6, 0).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_unequal_numbers_of_seeds_give_welchs_interval():
    a, b = np.array([[0.70, 0.72, 0.78]]), np.array([[0.6, 0.65, np.nan]])
    found = paired_difference([Runs(a)], [Runs(b)], 0.5)
    expected = stats.ttest_ind(a[0], b[0, :2], equal_var=False).confidence_interval()
    assert (found.low, found.high) == pytest.approx(expected)


def test_one_seed_gets_about_the_paired_t_interval_over_the_rows():
    a, b = np.random.default_rng(0).normal([[0.2], [0]], 1, (2, 400))
    draws = list(resamples(np.arange(400), 0, 2000))
    runs = [Runs(np.array([[x.mean()]]), resampled=x[draws].mean(axis=1)[None]) for x in (a, b)]
    found, exact = paired_difference(runs[:1], runs[1:], 0.5), stats.ttest_rel(a, b)
    assert found.basis == "rows" and found.p == pytest.approx(exact.pvalue, rel=0.35)
    assert (found.low, found.high) == pytest.approx(exact.confidence_interval(), abs=0.006)


@pytest.mark.parametrize(
    ("of_rows", "of_seeds", "of_both"),
    [(1, 0, 0), (1, 0.03, 1), (0.3, 0, 2), (1, 0.15, 1), (0.1, 0.3, 0.3)],
    ids=["rows", "mostly rows", "both at once", "evenly", "mostly seeds"],
)
def test_intervals_on_one_split_cover_the_truth(of_rows, of_seeds, of_both):
    """Two methods' chances of being right differ by row, seed and both, but not on average."""
    rng, n, trials = np.random.default_rng(0), 200, 1000
    counts = np.column_stack([np.bincount(r, minlength=n) for r in resamples(np.arange(n), 0, 200)])
    covered = over_seeds = 0
    for _ in range(trials):
        odds = of_rows * rng.normal(size=(2, 1, n)) + of_seeds * rng.normal(size=(2, 5, 1))
        odds = odds + of_both * rng.normal(size=(2, 5, n))
        right = odds + rng.normal(0.5, 1, n) > 0
        runs = [Runs(x.mean(axis=1)[None], resampled=x @ counts / n) for x in right.astype(float)]
        covered += paired_difference(runs[:1], runs[1:], 0).sign() == 0
        over_seeds += paired_difference([Runs(runs[0].scores)], runs[1:], 0).sign() == 0
    assert 0.92 <= covered / trials <= 0.98
    assert of_rows < 1 or over_seeds / trials < 0.9


def test_one_run_gets_no_interval():
    a, b = np.array([[[0.7, np.nan]], [[0.6, np.nan]]])
    found = paired_difference([Runs(a)], [Runs(b)], 0.5)
    assert (found.mean, found.basis, found.sign()) == (pytest.approx(0.1), "one run", 0)


def test_more_seeds_do_not_pass_for_more_splits():
    a, b = np.random.default_rng(1).normal(size=(2, 4, 1))
    once = paired_difference([Runs(a)], [Runs(b)], 0.25)
    often = paired_difference([Runs(np.tile(a, 8))], [Runs(np.tile(b, 8))], 0.25)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


def test_intervals_over_overlapping_splits_cover_the_truth():
    # Each row has a true difference of mean zero. Ten test sets share rows, as School's do.
    rng = np.random.default_rng(2)
    covered = {0.0: 0, 1 / 3: 0}
    for _ in range(400):
        rows = rng.normal(size=200)
        scores = Runs(np.array([[rng.choice(rows, 50, replace=False).mean()] for _ in range(10)]))
        for overlap in covered:
            covered[overlap] += paired_difference([scores], [], overlap).sign() == 0
    assert 0.92 < covered[1 / 3] / 400 < 0.98
    assert covered[0.0] / 400 < 0.8  # the plain t interval


@pytest.mark.parametrize(("score_on", "overlap"), [("test", 100 / 300), ("cv", 300 / 100)])
def test_the_overlap_comes_from_the_rows_that_were_scored(write, tmp_path, score_on, overlap):
    methods = {"a": {"score": [[31], [32], [36]]}, "b": 30}
    write(tmp_path, "d", "regression", methods, splits=3, study={"score_on": score_on})
    found = load_study(tmp_path).cubes[0].versus("a", "b", "explained_variance")
    assert found.mean == pytest.approx(3)
    assert found.high - 3 == pytest.approx(4.302653 * np.sqrt(7 * (1 / 3 + overlap)))


@pytest.mark.parametrize(
    ("difference", "verdict"),
    [
        (Difference(2, 1, 3, "splits"), "holds"),
        (Difference(2, -1, 5, "splits"), "inconclusive"),
        (Difference(0.4, 0.1, 0.7, "splits"), "inconclusive"),
        (Difference(0.02, 0.01, 0.03, "seeds"), "fails"),
        (Difference(-2, -3, -1, "splits"), "fails"),
        (Difference(9), "inconclusive"),
        (Difference(-9), "inconclusive"),
    ],
)
def test_a_gain_must_be_both_clear_and_large_enough(difference, verdict):
    assert judge_gain(difference, above=0, least=0.5) == verdict


@pytest.mark.parametrize(
    ("value", "grid", "edge"),
    [
        (0.1, [1, 0.1, 10], "lowest"),
        (10.0, [1, 10, 0.1], "highest"),
        (1, [0.1, 1, 10], ""),
        (1, [1], ""),
        (0, [0, 1, 2], ""),
        (True, [False, True], ""),
        ("none", ["standard", "none"], ""),
        (8, [None, 4, 8], "highest"),
        ([5, 5], [[5], [5, 5]], ""),
    ],
)
def test_grid_edges(value, grid, edge):
    assert grid_edge(value, grid) == edge

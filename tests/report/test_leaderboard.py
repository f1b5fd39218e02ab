"""The leaderboard, on cubes whose right answers were worked out by hand."""

import csv
import io

import numpy as np
import pytest

from ilsvm.report import build_reference
from ilsvm.report._sections import build_sections
from ilsvm.report._stats import rank_tests
from ilsvm.report._study import load_study
from ilsvm.report.render.writers import to_csv, to_markdown

STUDY = {
    "name": "suite",
    "compare_with": "kernel-ilsvm",
    "rank_by": {"classes": "accuracy", "labels": "average_precision", "targets": "r2"},
}
METHODS = ["kernel-ilsvm", "catboost", "rbf-svm", "kernel-ibp-svm", "chains"]
SECONDS = {"kernel-ilsvm": [1, 1, 10, 1000], "catboost": [50] * 4}
# Ranks of the first four: 1 2 3 4; 2.5 1 2.5 4; 2 3 4 1; 3 4 (failed) 1 2.
SETS = {
    "a": ("classes", "design", [0.90, 0.88, 0.85, 0.80, None]),
    "b": ("classes", "confirmation", [0.70, 0.71, 0.70, 0.60, None]),
    "c": ("labels", "design", [0.60, 0.59, 0.50, 0.62, 0.65]),
    "d": ("targets", "confirmation", [0.40, "fails", 0.43, 0.42, 0.41]),
}


def tables_of(folder):
    sections = build_sections(load_study(folder))
    return {table.name: table for section in sections for table in section.tables}


def rows(table, *columns):
    """The wanted columns of its CSV, as numbers where they are."""

    def value(text):
        try:
            return pytest.approx(float(text), abs=1e-9)
        except ValueError:
            return text

    found = csv.DictReader(io.StringIO(to_csv(table)))
    return [tuple(value(row[column]) for column in columns) for row in found]


@pytest.fixture(scope="module")
def suite(write, tmp_path_factory):
    folder = tmp_path_factory.mktemp("docs") / "results" / "suite"
    for index, (name, (job, half, scores)) in enumerate(SETS.items()):
        kind = {"targets": "regression"}.get(job, job)
        more = {"classes": ["brier"], "labels": ["average_precision", "brier"]}
        more = [*more.get(job, ["r2", "interval_coverage"]), "total_seconds"]
        methods = {"constant": {"score": 0.1, "average_precision": 0.1, "r2": 0}}
        for method, score in zip(METHODS, scores, strict=True):
            if score is None:
                methods[method] = {"skip": "needs a matrix"}
            elif score == "fails":
                methods[method] = {"score": 0.9, "r2": 0.9, "error": "TimeoutError"}
            else:
                # Elsewhere the tuning metric orders the methods the other way round.
                tuned_by = score if job == "classes" else 1 - score
                methods[method] = {"score": tuned_by, "average_precision": score, "r2": score}
                methods[method]["total_seconds"] = SECONDS.get(method, [2] * 4)[index]
        methods["kernel-ilsvm"] |= {"brier": 0.2, "interval_coverage": 0.88}
        methods["catboost"]["brier"] = [0.3, 0.199, 0.19, np.nan][index]
        write(folder, name, kind, methods, splits=2, more=more, job=job, suite=half, study=STUDY)
    return folder


@pytest.fixture(scope="module")
def tables(suite):
    return tables_of(suite)


def test_generalists_are_ranked_and_specialists_count_for_wins_and_distance(tables):
    columns = ("Method", "Datasets", "Mean rank", "Wins", "Distance from the best")
    assert rows(tables["leaderboard"], *columns)[:5] == [
        ("kernel-ilsvm", 4, 8.5 / 4, 1, (0 + 0.01 + 0.05 + 0.03) / 4),
        ("catboost", 4, 10 / 4, 1, (0.02 + 0 + 0.06 + 0.04) / 4),
        ("rbf-svm", 4, 10.5 / 4, 1, (0.05 + 0.01 + 0.15 + 0) / 4),
        ("kernel-ibp-svm", 4, 11 / 4, 0, (0.10 + 0.11 + 0.03 + 0.01) / 4),
        ("chains", 2, "", 1, (0 + 0.02) / 2),
    ]
    assert rows(tables["leaderboard"], "Total time (s)")[:2] == [(10,), (50,)]
    assert "for not finishing: catboost on D." in to_markdown(tables["leaderboard"])


def test_each_group_is_ranked_on_its_own(tables):
    found = [
        row
        for name in ("leaderboard", "leaderboard-jobs")
        for row in rows(tables[name], "Method", "Group", "Mean rank")
    ]
    assert [row[1:] for row in found if row[0] == "kernel-ilsvm"][1:] == [
        ("Random splits, design sets", 1.5),
        ("Random splits, confirmation sets", 2.75),
        ("Classes", 1.75),
        ("Label matrices", 3),
        ("Target matrices", 4),
    ]
    assert ("chains", "Label matrices", 1) in found


def test_the_best_rival_may_be_a_specialist_but_never_a_variant(tables):
    expected = [("catboost", 0.02), ("catboost", -0.01), ("chains", -0.05), ("rbf-svm", -0.03)]
    assert rows(tables["differences"], "Best rival", "Difference") == expected
    assert rows(tables["lead-datasets"], "Best rival", "Lead") == expected[::2] + expected[1::2]
    assert rows(tables["lead-summary"], "Random splits, design sets (2)")[0] == (-0.03 / 2,)
    assert rows(tables["lead-record"], "Ahead", "Worst") == [(1, -0.05), (0, -0.03)]
    assert rows(tables["rank-tests"], "Against", "Wins", "Losses")[1] == ("rbf-svm", 2, 1)
    assert rows(tables["coverage"], "Dataset", "Coverage of 90% intervals") == [("D", 0.88)]


def test_percentages_and_errors_are_brought_to_one_scale(write, tmp_path):
    for name, metric, scores in (("a", "explained_variance", (40, 37)), ("b", "rmse", (200, 210))):
        methods = {m: {"score": s, "rmse": s} for m, s in zip("xy", scores, strict=True)}
        study = {"rank_by": {"regression": metric}}
        write(tmp_path, name, "regression", methods, more=["rmse"], study=study)
    found = rows(tables_of(tmp_path)["leaderboard"], "Method", "Wins", "Distance from the best")
    assert found == [("x", 2, 0), ("y", 0, (0.03 + 0.05) / 2)]


def test_rank_tests_on_a_worked_example():
    # Eight datasets. A beats B and C on all; B loses to C only by the two smallest margins.
    margins = np.array([-1, -2, 3, 4, 5, 6, 7, 8]) / 100
    b = np.linspace(0.5, 0.8, 8)
    found = rank_tests(np.column_stack([b + np.arange(11, 19) / 100, b, b - margins]))
    # Rank sums are 8, 18 and 22: χ² = 12 / (8·3·4) · (8² + 18² + 22²) − 3·8·4 = 13.
    # On two degrees of freedom, p = exp(−χ² / 2).
    assert (found.statistic, found.p) == pytest.approx((13, np.exp(-6.5)))
    # Of the 2⁸ sign patterns, one has a rank sum of 0, and five ({}, 1, 2, 3, 1+2) of 3 or less.
    pairs = ([0, 0, 1], [1, 2, 2])
    assert found.pairwise[pairs] == pytest.approx(np.array([2, 2, 10]) / 256)
    # Holm multiplies the sorted values by 3, 2 and 1, and never lets them fall.
    assert found.corrected[pairs] == pytest.approx(np.array([6, 6, 10]) / 256)
    assert (found.corrected == found.corrected.T).all()


def test_methods_that_always_tie_do_not_differ():
    found = rank_tests(np.tile([[0.5], [0.7], [0.9]], 3))
    assert found.p == found.corrected.min() == 1


@pytest.mark.slow
def test_the_front_page_has_the_suite_before_the_ablation(suite, write, tmp_path):
    write(suite.with_name("ablation"), "a", "classes", {"x": 0.5}, study={"name": "ablation"})
    build_reference(suite.parent, tmp_path)
    front = (suite.parents[1] / "results.md").read_text(encoding="utf-8")
    assert front.index("each dataset's best rival") < front.index("(results/ablation.md)")
    drawn = {path.stem for path in suite.glob("*.png")}
    assert drawn == {"critical-difference", "lead-time", "lead-datasets"}

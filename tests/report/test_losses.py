"""Ratios of losses, and times, on cubes whose right answers were worked out by hand."""

import numpy as np
import pytest

from ilsvm.report._pages import joint_table
from ilsvm.report._sections import build_sections
from ilsvm.report._study import load_study
from ilsvm.report.render.latex import to_latex
from ilsvm.report.render.writers import to_markdown

STUDY = {"name": "tables", "compare_with": "kernel-ilsvm", "rank_by": {"regression": "rmse"}}
METHODS = ("kernel-ilsvm", "kernel-ibp-svm", "catboost-default", "realmlp")
SETS = {
    "a": ("design", "random", [8, 9, 10, 12], [1, 1, 2, 20]),
    "b": ("design", "random", [0.45, 0.3, 0.4, None], [100, 100, 800, None]),
    "c": ("confirmation", "random", [2.01, 2.01, 3, 2], [1, 1, 1, 1]),
    "d": ("design", "forward", [6, 6, 5, 5.5], [1, 1, 1, 1]),
}
# The rows drawn move all losses alike, which pairing removes, and one method's by a little more.
SHARED = np.random.default_rng(0).uniform(0.5, 1.5, 201)
OWN = np.exp(0.01 * np.r_[0, np.tile([-1, 1], 100)])


def write_sets(write, folder, changes=None, study=STUDY):
    for name, (half, split, losses, times) in SETS.items():
        methods = {"constant": {"score": 0, "rmse": 99}}
        for method, loss, seconds in zip(METHODS, losses, times, strict=True):
            resampled = SHARED * (OWN if method == "kernel-ilsvm" else 1)
            ran = {"score": 1, "rmse": loss, "total_seconds": seconds, "resampled": resampled}
            methods[method] = (ran if loss else {"skip": "too many rows"}) | {"family": "peer"}
        for method, change in (changes or {}).items():
            methods[method] |= change
        about = {"job": "regression", "suite": half, "split": split, "study": study}
        write(folder, name, "regression", methods, more=["rmse", "total_seconds"], **about)
    return load_study(folder)


def texts(study):
    tables = [table for section in build_sections(study) for table in section.tables]
    return {table.name: to_markdown(table) for table in tables}


def timed_points(study):
    [plot] = (p for s in build_sections(study) for p in s.plots if p.name == "loss-time")
    return {mark.get_gid(): tuple(mark.get_xydata()[0]) for mark in plot.draw().axes[0].lines}


@pytest.fixture(scope="module")
def study(write, tmp_path_factory):
    return write_sets(write, tmp_path_factory.mktemp("tables"))


def test_ratios_are_to_the_best_rival_and_their_intervals_are_paired(study):
    shown = texts(study)
    # 1.97 deviations of OWN are 2%. On B, the decoupled twin is better still, but is no rival.
    for row in ("0.800 [0.784, 0.816]", "1.125 [1.103, 1.147]", "realmlp | 2.000 | 2.010 | 1.005"):
        assert row in shown["loss-ratios"]
    assert "| kernel-ilsvm‡ | 0.949 | 1.005 | 1.200 |" in shown["loss-summary"]
    assert "| realmlp | 1.200 (on 1) |" in shown["loss-summary"]
    assert "design sets | 2 | 1 | 1 | 0 | 1 | 1.125 |" in shown["loss-record"]
    assert "confirmation sets | 1 | 0 | 0 | 1 | 0 | 1.005 |" in shown["loss-record"]
    assert "| not run |" in shown["loss-methods"]
    assert "| B | realmlp | too many rows |" in shown["skipped"]


def test_forward_splits_are_ranked_apart(study):
    shown = texts(study)
    assert "| catboost-default | 3 | 2.67 |" in shown["leaderboard"]
    assert "| catboost-default | 1 | 1.00 |" in shown["leaderboard"]


def test_times_are_paired_by_dataset(study):
    points = timed_points(study)
    assert points["kernel-ilsvm"] == pytest.approx((1 / 4, 0.9**0.5))
    assert points["realmlp"] == pytest.approx((10, 1.2))


@pytest.mark.parametrize(
    "change", [{"recorded": "tables"}, {"on": {"hardware": {"cpu": "B", "cores": 2, "system": ""}}}]
)
def test_times_of_another_machine_are_not_compared(write, tmp_path, change):
    study = write_sets(write, tmp_path, {"catboost-default": change})
    assert "catboost-default" not in timed_points(study)
    [board] = (t for s in build_sections(study) for t in s.tables if t.name == "leaderboard")
    times = {row["Total time (s)"].text for row in board.rows if "catboost" in row["Method"].text}
    assert times == {"–"} and "those of catboost-default." in to_markdown(board)
    assert ("catboost-default$^\\S$" in to_latex(board)) == ("recorded" in change)


def test_a_researchers_method_is_the_subject_and_ours_its_rival(write, tmp_path):
    shown = texts(write_sets(write, tmp_path, study=STUDY | {"compare_with": "realmlp"}))
    assert "| A | RMSE | kernel-ilsvm‡ | 8.000 | 12.000 | 1.500 [" in shown["loss-ratios"]


def test_the_rivals_stand_alone_until_the_subject_has_run(write, tmp_path):
    waiting = {method: {"skip": "later"} for method in METHODS[:2]}
    shown = texts(write_sets(write, tmp_path, waiting))
    assert "| catboost-default | 1.000 | 1.500 | 1.000 |" in shown["loss-summary"]
    assert "loss-ratios" not in shown


def test_the_joint_fit_beside_the_decoupled_one(study):
    mean = (8 / 9 * 1.5) ** (1 / 4)
    assert f"| tables | 4 | 1 | 2 | 1 | {mean:.3f} × the loss |" in to_markdown(
        joint_table([study])
    )

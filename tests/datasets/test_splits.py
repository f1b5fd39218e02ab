"""Splits and folds: partitions, stratified, seeded, and blind to test labels."""

import csv
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from sklearn.metrics import roc_auc_score

from ilsvm.datasets import (
    DataError,
    Dataset,
    Split,
    count_splits,
    export_splits,
    first_fraction,
    make_folds,
    make_split,
)

SEEDS = range(10)


def dataset(y, kind="classes", **fields):
    return Dataset(np.zeros((len(y), 1)), np.asarray(y), kind, ["x"], ["y"], **fields)


@pytest.mark.parametrize("seed", SEEDS)
def test_each_class_of_a_few_large_tasks_gets_its_share(seed):
    rng = np.random.default_rng(seed)
    y, task = (rng.random(4000) < 0.2).astype(float), rng.integers(5, size=4000)
    data, stratum = dataset(y, "labels", task=task), (2 * task + y).astype(int)
    train, test = make_split(data, 0, {"test_fraction": 0.4, "seed": seed})
    assert_array_equal(np.sort(np.concatenate([train, test])), np.arange(4000))
    assert np.abs(np.bincount(stratum[test], minlength=10) - 0.4 * np.bincount(stratum)).max() < 1
    folds = make_folds(data, train, 5, seed)
    assert_array_equal(np.sort(np.concatenate([fold.test for fold in folds])), np.sort(train))
    assert all(set(fold.train) == set(train) - set(fold.test) for fold in folds)
    counts = [np.bincount(stratum[fold.test], minlength=10) for fold in folds]
    assert np.ptp(counts, axis=0).max() <= 1


@pytest.mark.parametrize(("n_tasks", "size"), [(100, 8), (30, 100)])
def test_a_tasks_training_rows_do_not_give_away_its_coin_flips(n_tasks, size):
    task, aucs = np.arange(n_tasks).repeat(size), []
    for seed in range(20):
        y = 1.0 * np.random.default_rng(seed).integers(2, size=len(task))
        data = dataset(y, "labels", task=task)
        parts = [make_split(data, seed), make_folds(data, np.arange(len(y)), 4, seed)[0]]
        for train, test in parts:
            assert set(np.bincount(task[test])) == {size // 4}
            aucs.append(roc_auc_score(y[test], np.bincount(task[train], y[train])[task[test]]))
    assert np.mean(aucs) == pytest.approx(0.5, abs=0.02)


@pytest.mark.parametrize("seed", SEEDS)
def test_small_tasks_still_share_out_a_rare_class(seed):
    y = np.random.default_rng(seed).permutation(np.arange(400) < 4).astype(float)
    assert y[make_split(dataset(y, "labels", task=np.arange(400) // 8), seed).test].sum() == 1


@pytest.mark.parametrize("seed", SEEDS)
def test_rare_labels_reach_every_fold(seed):
    Y = (np.random.default_rng(seed).random((300, 4)) < 0.4).astype(float)
    Y[:, :2] = 0
    Y[:5, 0] = Y[5:15, 1] = 1
    counts = [
        Y[f.test].sum(axis=0) for f in make_folds(dataset(Y, "labels"), np.arange(300), 5, seed)
    ]
    assert_array_equal(np.array(counts)[:, :2], [[1, 2]] * 5)


@pytest.mark.parametrize("seed", SEEDS)
def test_groups_stay_whole_and_parts_stay_balanced(seed):
    rng = np.random.default_rng(seed)
    group = rng.integers(100, size=600)
    data = dataset(group % 3, group=group)
    split = make_split(data, seed)
    folds = make_folds(data, split.train, 4, seed)
    for train, test in [split, *folds]:
        assert not set(group[train]) & set(group[test])
        share = np.bincount(data.y[test]) / np.bincount(data.y[np.concatenate([train, test])])
        assert np.abs(share - 0.25).max() < 0.08


def test_few_groups_fill_every_fold_or_are_refused():
    data = dataset(np.arange(40) % 2, group=np.repeat([0, 1, 2], [36, 2, 2]))
    assert sorted(len(fold.test) for fold in make_folds(data, np.arange(40), 3)) == [2, 2, 36]
    with pytest.raises(DataError, match="3 group"):
        make_folds(data, np.arange(40), 4)
    straddling = replace(data, splits=[Split(np.arange(20), np.arange(20, 40))])
    with pytest.raises(DataError, match="Group '0' has rows in both"):
        make_split(straddling)


@pytest.mark.parametrize("seed", SEEDS)
def test_lone_rows_are_trained_on_and_unknown_ones_left_out(seed):
    y = np.array(["a", "b"] * 10 + ["lone", "a", ""])
    data = dataset(y, task=np.array([0] * 21 + [1, 0]))
    split = make_split(data, seed, {"test_fraction": 0.5})
    for train, test in [split, *make_folds(data, split.train, 3, seed)]:
        assert {20, 21} <= set(train)
        assert 22 not in {*train, *test}


def test_seeds_repeat_and_splits_differ():
    Y = np.random.default_rng(0).integers(2, size=(60, 30)).astype(float)
    for data in (dataset(Y, "labels"), dataset(Y[:, 0], group=np.arange(60) // 2)):
        tests = [tuple(make_split(data, index).test) for index in [*SEEDS, 0]]
        assert tests[0] == tests[-1]
        assert len(set(tests)) == len(SEEDS)


def test_folds_do_not_depend_on_test_labels():
    Y = np.random.default_rng(0).integers(2, size=(50, 4)).astype(float)
    changed = np.vstack([Y[:30], np.full((20, 4), [1, 0, 0, np.nan])])
    folds = [make_folds(dataset(y, "labels"), np.arange(30)) for y in (Y, changed)]
    np.testing.assert_equal(*folds)


def test_first_fraction_takes_the_head_of_each_task():
    data = dataset(np.zeros(7), "regression", task=np.array(list("aaaabbc")))
    rows = np.array([3, 5, 0, 6, 2, 4, 1])
    assert first_fraction(data, rows, 0.5).tolist() == [3, 5, 0, 6]
    assert first_fraction(data, rows, 0.01).tolist() == [3, 5, 6]
    assert first_fraction(data, rows, 1).tolist() == rows.tolist()


def test_exported_rows_count_from_one(tmp_path):
    data = dataset([0, 1] * 10)
    split = make_split(data)
    folds = make_folds(data, split.train, 3)
    export_splits(tmp_path / "splits.csv", [split], [folds])
    table = list(csv.DictReader((tmp_path / "splits.csv").read_text().splitlines()))
    assert [int(r["row"]) - 1 for r in table if r["part"] == "test"] == split.test.tolist()
    assert [int(r["row"]) - 1 for r in table if r["fold"] == "2"] == folds[1].test.tolist()


@pytest.mark.parametrize("grouped", [False, True])
def test_outer_folds_test_each_row_once_in_each_repeat(grouped):
    group = np.arange(120) // 2 if grouped else None
    data = dataset(
        np.arange(120) // 40, group=group, splits=[Split(np.arange(9), np.arange(9, 20))]
    )
    options = {"folds": 4, "repeats": 2, "test_fraction": 0.5}
    assert count_splits({"split": options}) == 8
    splits = [make_split(data, index, options) for index in range(8)]
    for repeat in (splits[:4], splits[4:]):
        assert_array_equal(np.sort(np.concatenate([s.test for s in repeat])), np.arange(120))
    assert len({tuple(split.test) for split in splits}) == 8
    for train, test in splits:
        assert sorted([*train, *test]) == list(range(120))
        assert np.abs(np.bincount(data.y[test]) - 10).max() <= 2 * grouped
        assert not grouped or not set(group[train]) & set(group[test])


def test_a_task_is_left_out_with_the_groups_that_reach_into_it():
    y, task = np.array([1, 2, 3, 4, 5, np.nan]), np.array([7, 7, 8, 8, 9, 9])
    data = dataset(y, "regression", task=task, group=np.array([0, 1, 1, 2, 3, 4]))

    def rows(index, tasks):
        return [part.tolist() for part in make_split(data, index, {"leave_one_task_out": tasks})]

    assert rows(0, True) == [[3, 4], [0, 1]]
    assert rows(2, True) == rows(0, [9]) == rows(0, ["9"]) == [[0, 1, 2, 3], [4]]
    with pytest.raises(DataError, match="no task '5'"):
        rows(0, [5])
    with pytest.raises(DataError, match="needs a task"):
        make_split(replace(data, task=None), 0, {"leave_one_task_out": True})


@pytest.mark.parametrize("seed", SEEDS)
def test_a_cap_keeps_every_task_and_class_and_the_test_rows(seed):
    rng = np.random.default_rng(seed)
    y, task = np.r_[2, rng.random(999) < 0.2].astype(int), np.r_[np.zeros(990), np.arange(1, 11)]
    data = dataset(y, task=task)
    whole = make_split(data, 0, {"seed": seed})
    train, test = make_split(data, 0, {"seed": seed, "max_train": 111})
    assert_array_equal(test, whole.test)
    assert_array_equal(train, whole.train[np.isin(whole.train, train)])
    assert (len(train), set(y[train]), len(set(task[train]))) == (111, {0, 1, 2}, 11)
    main = [y[rows][task[rows] == 0] == 1 for rows in (train, whole.train)]
    assert abs(main[0].mean() - main[1].mean()) < 0.025
    with pytest.raises(DataError, match="too few for one row of each task"):
        make_split(data, 0, {"max_train": 5})


def test_a_given_split_comes_first_unless_a_seed_or_fraction_replaces_it():
    given = Split(np.arange(60), np.arange(60, 100))
    data = dataset(np.arange(100) % 2, splits=[given])
    splits = [make_split(data, index, {"repeats": 3}) for index in range(3)]
    np.testing.assert_equal(splits[0], given)
    assert [len(split.test) for split in splits] == [40] * 3
    assert len({tuple(split.test) for split in splits}) == 3
    assert make_split(data, 0, {"seed": 1}).test.min() < 60
    assert len(make_split(data, 0, {"test_fraction": 0.1}).test) == 10
    with pytest.raises(DataError, match="only 1 split"):
        make_split(data, 1)


def test_stratifying_by_tasks_alone_keeps_the_labels_out_of_splits_and_folds():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.normal(size=240), "site": np.arange(240) // 8})

    def drawn(seed, stratify):
        labels = np.random.default_rng(seed).integers(2, size=240)
        data = Dataset.from_frame(frame.assign(y=labels), target="y", task="site", kind="labels")
        options = {"stratify": stratify, "max_train": 120}
        train, test = make_split(data, 0, options)
        assert set(np.bincount(frame.site[test])) == {2}
        return [*train, *test, *make_folds(data, train, 3, options=options)[0].test]

    assert drawn(1, "tasks") == drawn(2, "tasks")
    assert drawn(1, "classes") != drawn(2, "classes")

"""Which observations each split holds out, which groups are found, and what a gate takes."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ilsvm.kernel import defaults
from ilsvm.kernel.observations import Records, observe
from ilsvm.kernel.prior.inputs import InputMap
from ilsvm.kernel.validation.clumps import find_clumps, nearest_distances
from ilsvm.kernel.validation.gates import Always, NewLevel
from ilsvm.kernel.validation.groups import Groups, are_same
from ilsvm.kernel.validation.split import by_groups, by_rows, by_time
from ilsvm.tabular import Table


def observed(X, codes=None, **more):
    """Each target is its record's position, so that an observation can be traced."""
    count = len(X)
    table = Table(X * 1.0, np.zeros((count, 0), int) if codes is None else codes[:, None])
    ones, Y = np.ones(count), np.arange(count)[:, None] * 1.0
    data = observe(Records(table, Y, ones, False, ones, **more), 0)
    inputs = InputMap.fit(data.table)
    return data, inputs(data.table), inputs


def records(data, chosen):
    return data.Y[chosen, 0].astype(int)


def normal(count, width=2):
    return np.random.default_rng(0).normal(size=(count, width))


@pytest.mark.parametrize("count", [3, 10, 100])
def test_few_rows_are_each_held_out_once_with_their_repeats(count):
    data, rows, _ = observed(normal(count).repeat(2, axis=0))
    split = by_rows(data, rows, None, 0)
    assert len(split.folds) == 3 and sorted(split.held_out) == list(range(2 * count))
    for fold in split.folds:
        assert_array_equal(np.flatnonzero(~fold.training), fold.validation)
        assert not set(data.row[fold.training]) & set(data.row[fold.validation])


@pytest.mark.parametrize(("count", "held"), [(5000, 1000), (60_000, defaults.MOST_HELD_OUT)])
def test_of_many_rows_a_share_is_held_out(count, held):
    data, rows, _ = observed(normal(count))
    (fold,) = by_rows(data, rows, None, 0).folds
    assert len(fold.validation) == count - fold.training.sum() == held


@pytest.mark.parametrize(("count", "size"), [(30, 10), (300, 5), (6000, 5), (6000, 1000)])
def test_a_group_is_never_on_both_sides_and_its_level_looks_new(count, size):
    site = np.arange(count) // size
    data, rows, _ = observed(normal(count), site, groups=site)
    split = by_groups(data, rows, Groups(data.groups, NewLevel(0, np.unique(site))), 0)
    for fold in split.folds:
        trained, held = (
            set(site[records(data, part)]) for part in (fold.training, fold.validation)
        )
        assert trained and held and not trained & held
        assert split.gate(fold.rows).all() and not split.gate(rows).any()
    assert split.is_thin == (count // size < defaults.MANY_GROUPS)
    assert split.independence == pytest.approx(size**-0.5)
    if not split.is_thin:  # so a fold's prior has not seen the groups that test it
        assert_array_equal(split.held_out, by_rows(data, rows, data.groups, 0).held_out)


def test_groups_that_are_rows_need_no_refit():
    data, rows, _ = observed(normal(50).repeat(3, axis=0))
    split = by_groups(data, rows, Groups(data.row, Always()), 0)
    assert split.leaves_out == "row"
    assert_array_equal(split.held_out, by_rows(data, rows, None, 0).held_out)


def test_later_rows_follow_their_cut_whatever_the_order_of_the_records():
    day = np.random.default_rng(0).permutation(np.arange(1000).repeat(2))
    data, rows, inputs = observed(np.c_[normal(2000, 1), day], dates=(1,), time=1)
    split = by_time(data, rows, inputs)
    for fold, share in zip(split.folds, defaults.CUTS, strict=True):
        before, after = (day[records(data, part)] for part in (fold.training, fold.validation))
        cut = before.max()
        assert len(before) == 2 * (cut + 1) and cut == pytest.approx(1000 * share, abs=40)
        assert sorted(set(after)) == list(range(cut + 1, after.max() + 1))
        assert after.max() == pytest.approx(min(1.5 * cut, 999), abs=1)
        assert_allclose(fold.cut.horizons(fold.rows), after / cut - 1, atol=1e-5)
    new = inputs(Table(np.array([[0, 500], [0, 999], [0, 1998], [0, np.nan]]), np.zeros((4, 0))))
    assert_array_equal(split.gate(new), [0, 0, 1, 0])
    assert split.gate.horizons(new)[2] == pytest.approx(1)


def test_without_a_time_the_order_of_the_records_serves():
    data, rows, inputs = observed(normal(200), time_ordered=True)
    split = by_time(data, rows, inputs)
    spans = [records(data, fold.validation) for fold in split.folds]
    assert [(span.min(), span.max()) for span in spans] == [(100, 149), (130, 195), (160, 199)]
    assert [fold.training.sum() for fold in split.folds] == [100, 130, 160]
    assert split.gate(rows).all()


@pytest.mark.parametrize("times", [1, 2])
def test_under_three_times_give_no_split(times):
    X = np.c_[normal(40, 1), np.arange(40) % times]
    assert by_time(*observed(X, dates=(1,), time=1)) is None


@pytest.mark.parametrize(("size", "width"), [(2, 3), (6, 6), (20, 30)])
def test_tight_clumps_are_found_exactly(size, width):
    rng = np.random.default_rng(0)
    person = rng.permutation(np.arange(60).repeat(size))
    points = rng.normal(size=(60, width))[person] + rng.normal(0, 0.002, (len(person), width))
    assert are_same(find_clumps(points, rng.normal(size=(60, 1))[person]), person)
    assert find_clumps(points, rng.normal(size=(len(person), 1))) is None  # they tell nothing


@pytest.mark.parametrize("width", [1, 2, 6, 30])
def test_scattered_rows_have_no_clumps(width):
    points = normal(800, width)
    assert find_clumps(points, points[:, :1]) is None


def test_the_distances_to_a_mate_and_to_another_group():
    points, group = np.array([[0.0], [1], [5], [7], [20]]), np.array([0, 0, 1, 1, 2])
    to_mate, to_other = nearest_distances(points, group, np.arange(5))
    assert_allclose(to_mate, [1, 1, 2, 2, np.inf])
    assert_allclose(to_other, [5, 4, 4, 6, 13])

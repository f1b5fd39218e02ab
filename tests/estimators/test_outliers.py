"""The rule for wild targets: what it drops, what it only names, and what it leaves alone."""

import warnings

import numpy as np
import pytest
from scipy import sparse

from ilsvm import KernelILSVMRegressor, MTILSVMRegressor
from ilsvm.estimators._outliers import without_codes, without_outliers


def dropped(X, y, task=None):
    """The rows that are left out, and what is said."""
    with warnings.catch_warnings(record=True, action="always") as said:
        kept = without_outliers(X, y[:, None], np.ones(len(y)), task)
    return np.flatnonzero(np.isnan(kept)).tolist(), " ".join(str(w.message) for w in said)


def table(seed=0, rows=300):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 4))
    return rng, X, 10 + X[:, 0] + 0.5 * rng.normal(size=rows)


@pytest.mark.parametrize("count", [1, 2, 12, 30])
@pytest.mark.parametrize("tasks", [None, 4, 100, 300])
def test_codes_are_named_and_left_out(count, tasks):
    rng, X, y = table()
    y[:count] = -999
    rows, said = dropped(X, y, tasks and rng.integers(tasks, size=len(y)))
    assert rows == list(range(count)) and "-999 in row 0" in said


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 5], [0, 0, 0, 1], [0, 0, 0, 1, 1, 2]])
def test_a_code_among_grades_or_counts_is_left_out(values):
    rng, X, _ = table()
    y = np.r_[99.0, 99.0, rng.choice(values, 298)]
    assert dropped(X, y)[0] == [0, 1]


def test_very_many_are_named_and_kept():
    _, X, y = table()
    y[:100] = -999
    rows, said = dropped(X, y)
    assert not rows and "100 targets" in said and "-999" in said


def test_a_code_that_one_site_uses_is_named():
    _, X, y = table()
    X[:, 1] = np.arange(300) // 30
    y[:10] = -999
    assert "-999" in dropped(X, y)[1]


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("mark", ["flag", "flag off", "code", "top of a number", "gap"])
def test_what_an_input_explains_is_kept_beside_a_mistake(mark, form):
    rng, X, y = table()
    holiday = np.arange(300) % 75 == 1
    X[:, 3] = {
        "flag": holiday,
        "flag off": ~holiday,
        "code": np.where(holiday, 3, rng.choice([0, 1, 2, 4, 5], 300)),
        "top of a number": rng.random(300) + holiday,
        "gap": np.where(holiday, np.nan, X[:, 3]),
    }[mark]
    y += 100 * holiday
    assert dropped(form(X), y) == ([], "")
    y[7] = -999
    assert dropped(form(X), y)[0] == [7]


@pytest.mark.parametrize("tasks", [None, 30])
@pytest.mark.parametrize("kind", ["log-normal", "Pareto", "Cauchy", "claims", "counts", "shut"])
def test_long_tails_and_zeros_lose_nothing(kind, tasks):
    losses = 0
    for seed in range(100):
        rng, X, y = table(seed)
        y = {
            "log-normal": rng.lognormal(0, 2, 300),
            "Pareto": rng.pareto(1.0, 300),
            "Cauchy": rng.standard_cauchy(300),
            "claims": rng.lognormal(7, 1.5, 300) * (rng.random(300) < 0.15),
            "counts": rng.negative_binomial(0.1, 0.2, 300) * 1.0,
            "shut": (1000 + y) * (rng.random(300) < 0.95),
        }[kind]
        losses += dropped(X, y, tasks and rng.integers(tasks, size=300)) != ([], "")
    assert losses <= 1


def test_a_task_of_another_scale_is_kept_and_hides_no_mistake():
    _, X, y = table()
    task = np.arange(300) % 15
    y[task == 0] *= 1e4
    y[1] = 9999
    assert dropped(X, y, task)[0] == [1]


@pytest.mark.parametrize("code", [-999, 9999, 999.99, 99999999])
def test_by_default_a_code_goes_and_a_large_value_stays(code):
    _, _, y = table()
    y[:4] = code, code, 5000, 9990
    with pytest.warns(UserWarning, match="2 target.* a code for 'missing'"):
        kept = without_codes(y[:, None], np.ones(len(y)), None)
    assert np.flatnonzero(np.isnan(kept)).tolist() == [0, 1]


def test_nines_among_the_rest_are_no_code():
    y = np.r_[np.arange(200.0), 1e6][:, None]
    assert not np.isnan(without_codes(y, np.ones(len(y)), None)).any()


@pytest.mark.parametrize("regressor", [KernelILSVMRegressor, MTILSVMRegressor])
def test_large_claims_count_towards_the_mean_unless_they_are_dropped(regressor):
    rng, X, _ = table()
    y = np.r_[80_000, 100_000, 130_000, rng.gamma(4, 250, 297)]
    assert regressor(random_state=0).fit(X, y).predict(X).mean() == pytest.approx(y.mean(), 0.15)
    with pytest.warns(UserWarning, match="3 target"):
        dropping = regressor(drop_outliers=True, random_state=0).fit(X, y)
    assert dropping.predict(X).mean() == pytest.approx(y[3:].mean(), 0.15)

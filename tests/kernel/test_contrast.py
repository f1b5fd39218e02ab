"""Contrasts against the textbook tests that they must equal in simple designs."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.special import logit

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor, load_model
from ilsvm.core.contrast import fit_contrast

PERSON, NOTHING = np.arange(12).repeat(6), np.zeros((72, 0))


def visits():
    rng = np.random.default_rng(0)
    return rng.normal(0, 3, 12)[PERSON] + rng.normal(size=72)


def test_between_people_it_is_students_test_of_their_means():
    y, arm = visits(), 1.0 * (PERSON < 6)
    test = stats.ttest_ind(*y.reshape(2, 6, 6).mean(axis=2))
    found = fit_contrast(y, arm, [PERSON], NOTHING)
    assert found.effect / found.deviation == pytest.approx(test.statistic, rel=0.01)
    assert_allclose(found.interval(0.95), test.confidence_interval(), rtol=0.02)


def test_within_people_it_is_least_squares_with_a_level_for_each():
    y, arm = visits(), np.arange(72) % 2 * 1.0
    F = np.c_[arm, np.eye(12)[PERSON]]
    slopes, (squares,), *_ = np.linalg.lstsq(F, y)
    found = fit_contrast(y, arm, [PERSON], NOTHING)
    assert found.effect == pytest.approx(slopes[0])
    assert found.deviation**2 == pytest.approx(squares / 59 * np.linalg.inv(F.T @ F)[0, 0], 0.01)


@pytest.fixture(scope="module")
def trial():
    rng, person = np.random.default_rng(0), np.arange(45).repeat(5)
    X = pd.DataFrame(
        {"arm": np.array(["drug", "placebo", "diet"])[person % 3], "age": rng.normal(size=225)}
    )
    X["smokes"] = person % 2 == 0
    y = 2 * X.arm.eq("drug") - 9 * X.arm.eq("diet") + 3 * X.smokes + 3 * np.abs(X.age)
    y += rng.normal(size=45)[person] + rng.normal(0, 0.5, 225)
    return KernelILSVMRegressor(random_state=0).fit(X, y, groups=person)


def test_the_model_finds_the_difference_with_the_peoples_error(trial):
    drug, smoking = trial.contrast("arm", "drug", "placebo"), trial.contrast(2, True, False)
    assert drug.low < 2 < drug.high and smoking.low < 3 < smoking.high
    assert drug.high - drug.effect == pytest.approx(2 * np.sqrt(2 * 1.05 / 15), rel=0.25)
    assert_allclose(trial.contrast("arm", "placebo", "drug"), -drug.iloc[[0, 2, 1]], atol=1e-2)
    assert_allclose(trial.contrast("smokes", 1, 0), smoking)


def test_for_two_classes_it_is_the_log_odds_ratio():
    X = pd.DataFrame({"arm": ["drug"] * 200 + ["placebo"] * 200})
    y = np.r_[np.arange(200) < 120, np.arange(200) < 60]
    found = KernelILSVMClassifier(random_state=0).fit(X, y).contrast("arm", "drug", "placebo")
    assert found.effect == pytest.approx(logit(0.6) - logit(0.3), rel=0.03)
    woolf = np.sqrt(1 / 120 + 1 / 80 + 1 / 60 + 1 / 140)
    assert found.high - found.effect == pytest.approx(1.96 * woolf, rel=0.03)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("age", 0, 1), "a category or a number with two values, not 'age'"),
        (("arm", "drug", "sugar"), "has no level 'sugar'"),
        (("arm", "drug", "drug"), "needs two levels"),
        (("arm", "drug", "diet", 95), "coverage must be between"),
    ],
)
def test_a_contrast_that_cannot_be_is_named(trial, arguments, message):
    with pytest.raises(ValueError, match=message):
        trial.contrast(*arguments)


@pytest.mark.filterwarnings("ignore:Without its training rows")
def test_a_file_without_rows_names_the_remedy(trial, tmp_path):
    trial.save(tmp_path / "model.nc")
    with pytest.raises(ValueError, match="keep_rows=True"):
        load_model(tmp_path / "model.nc").contrast("arm", "drug", "placebo")


def test_a_confounder_is_allowed_for_though_its_effect_is_curved():
    rng = np.random.default_rng(0)
    x = rng.normal(size=120)
    X = pd.DataFrame({"x": x, "treated": 1 * (x**2 + rng.normal(0, 0.5, 120) > 1)})
    y = 0.5 * x**2 + 0.4 * X.treated + rng.normal(size=120)
    least_squares = np.linalg.lstsq(np.c_[X.treated, np.vander(x, 4)], y)[0][0]
    found = KernelILSVMRegressor(random_state=0).fit(X, y).contrast("treated", 1, 0)
    assert found.effect == pytest.approx(least_squares, abs=0.25)  # the curve alone is 0.9 off

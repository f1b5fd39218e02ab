"""The page's contrasts, against least squares and the t test of the groups' means."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.pipeline import make_pipeline

from ilsvm import MTILSVMRegressor
from ilsvm.core.contrast import bends
from ilsvm.datasets import Dataset, Preprocessor
from ilsvm.explain import explain_model


def explained(frame, **roles):
    data = Dataset.from_frame(frame, "y", **roles)
    steps = Preprocessor.for_dataset(data), MTILSVMRegressor(random_state=0)
    model = make_pipeline(*steps).fit(data.X, data.y)
    return explain_model(model, data.X, data.y, group=data.group, refits=0)


def test_a_contrast_between_patients_is_the_t_test_of_their_means():
    rng, patient = np.random.default_rng(0), np.repeat(np.arange(30), 5)
    y = rng.normal(size=30)[patient] + 0.3 * rng.normal(size=150) + (patient < 12)
    frame = pd.DataFrame({"drug": 1 * (patient < 12), "id": [f"who{p}" for p in patient], "y": y})
    found = explained(frame, group="id")
    means = y.reshape(30, 5).mean(axis=1)
    low, high = stats.ttest_ind(means[:12], means[12:]).confidence_interval()
    (row,) = found.contrasts.itertuples()
    assert (row.level, row.baseline, row.rows, row.baseline_rows) == ("1", "0", 60, 90)
    assert row.effect == pytest.approx((low + high) / 2)
    assert row.margin == pytest.approx((high - low) / 2, rel=0.02)
    assert "adjusted association" in (page := found.to_html())
    assert "who1" not in page


def test_levels_are_adjusted_and_set_against_the_commonest_and_rare_ones_are_not_named():
    rng = np.random.default_rng(0)
    stage = np.repeat(["early", "mid", "<late>", "secret"], [30, 60, 26, 4])
    marks = 1.0 * (stage[:, None] == ["<late>", "early", "secret"])
    age = rng.normal(size=120) + 2 * marks[:, 0]
    y = age + 0.3 * age**2 + marks @ [1, -1, 9] + rng.normal(size=120)
    found = explained(pd.DataFrame({"stage": stage, "age": age, "y": y}))
    cubic = np.c_[age, age**2, age**3, (age - np.median(age)).clip(0) ** 3]
    slopes = np.linalg.lstsq(np.c_[marks, cubic, np.ones(120)], y)[0]
    assert found.contrasts.level.tolist() == ["<late>", "early"]
    assert set(found.contrasts.baseline) == {"mid"}
    assert found.contrasts.effect.tolist() == pytest.approx(slopes[:2])
    assert "secret" not in (page := found.to_html())
    assert "&lt;late&gt; against mid" in page


def test_a_column_that_names_the_groups_or_repeats_another_gets_no_contrast():
    rng, site = np.random.default_rng(0), np.repeat(["north", "south", "west"], 20)
    male = rng.integers(2, size=60)
    frame = pd.DataFrame({"site": site, "id": site, "male": male, "female": 1 - male})
    found = explained(frame.assign(y=rng.normal(size=60)), group="id")
    assert found.contrasts.empty
    assert any("No contrast can be found" in note for note in found.notes)
    assert "north" not in found.to_html()


def test_the_spline_holds_any_cubic_and_ignores_gaps():
    values = np.random.default_rng(0).uniform(1, 5, 50)
    basis = np.c_[np.ones(50), bends(values, np.append(values, np.nan))]
    cubic = values**3 - 4 * values**2
    np.testing.assert_allclose(basis @ np.linalg.lstsq(basis, cubic)[0], cubic, atol=1e-9)

"""The kernel model takes tables as they come."""

import inspect

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.feature_selection import SelectFromModel
from sklearn.metrics import r2_score

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor, load_model
from ilsvm.tabular import Encoder


def Regressor(**settings):
    return KernelILSVMRegressor(random_state=0, **settings)


def shops(rows, seed):
    rng = np.random.default_rng(seed)
    day, town, size = (
        rng.integers(1100, size=rows),
        rng.integers(6, size=rows),
        rng.normal(size=rows),
    )
    secret, offer = rng.random(rows) < 0.15, rng.random(rows) < 0.5
    frame = pd.DataFrame({
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(day, "D"),
        "town": np.array(list("abcdef"))[town],
        "size": np.where(secret, np.nan, size),
        "offer": offer,
        "useless": pd.Categorical(rng.integers(110, size=rows)),
    })  # fmt: skip
    signal = (
        np.sin(2 * np.pi * day / 365.25) + day / 500 + town % 3 + np.where(secret, 2, size) + offer
    )
    return frame, signal + rng.normal(0, 0.2, rows)


NEW, TRUTH = shops(500, 1)


@pytest.fixture(scope="module")
def model():
    return Regressor().fit(*shops(400, 0))


def test_dates_text_flags_and_telling_gaps_need_no_preprocessing(model):
    assert model.score(NEW, TRUTH) > 0.96
    assert model.feature_importances_[-1] < 0.1 * model.feature_importances_[:-1].min()
    assert_array_equal(
        SelectFromModel(model, threshold=0.02, prefit=True).get_support(), [1, 1, 1, 1, 0]
    )


def test_a_date_goes_on_with_its_trend_and_its_season(model):
    later = NEW.assign(day=NEW.day.where(NEW.day < "2020-01-01", pd.Timestamp("2023-04-02")))
    spring, autumn = (
        model.predict(later.assign(day=later.day + pd.Timedelta(days=d))).mean() for d in (0, 183)
    )
    assert spring - autumn == pytest.approx(2 - 183 / 500, abs=0.4)


def test_an_unseen_level_gets_what_the_levels_share(model):
    known = np.mean([model.predict(NEW.assign(town=town)) for town in "abcdef"], axis=0)
    assert np.abs(model.predict(NEW.assign(town="new")) - known).mean() < 0.25


def test_other_spellings_of_the_same_table_and_a_saved_model_agree(model, tmp_path):
    spelt = NEW.assign(
        day=NEW.day.dt.strftime("%Y-%m-%d"),
        town=pd.Categorical(NEW.town, list("zfedcba")),
        size=NEW["size"].astype("Float64"),
        offer=NEW.offer.astype(int),
        useless=NEW.useless.astype(str),
    )
    model.save(tmp_path / "model.nc", keep_rows=True)
    loaded = load_model(tmp_path / "model.nc")
    assert_array_equal(loaded.predict_interval(spelt), model.predict_interval(NEW))
    assert_allclose(model.predict(NEW[7:8]), model.predict(NEW)[7:8], rtol=1e-9)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"size": "large"}, "'size' of X held numbers"),
        ({"size": np.inf}, "'size' of X contains infinity"),
        ({"day": 3}, "'day' of X must hold dates"),
        ({"day": "03/04/2021"}, "'day' of X must hold dates"),
    ],
)
def test_a_column_that_changed_its_kind_is_named(model, change, message):
    with pytest.raises(ValueError, match=message):
        model.predict(NEW.assign(**change))


def test_each_kind_of_column():
    frame = pd.DataFrame({
        "spelt": ["1.5", "2", None], "postcode": ["01234", "5", "5"],
        "wait": pd.to_timedelta([1, 2, None], "min"), "count": pd.array([1, None, 3], "Int64"),
        "hour": pd.date_range("2020", periods=3, freq="11h", tz="Asia/Tokyo"),
    })  # fmt: skip
    encoder = Encoder.fit(frame, np.zeros(5, bool), list(frame))
    table = encoder(frame)
    assert (encoder.numbers, encoder.categories, encoder.dates) == ([0, 2, 3], [1], [4])
    assert_allclose(table.numbers[:, :3], [[1.5, 60, 1], [2, 120, np.nan], [np.nan, np.nan, 3]])
    assert_allclose(table.numbers[:, 3] % 1 * 24, [0, 11, 22], atol=1e-6)
    with pytest.raises(TypeError, match="'mixed' of X holds int and str"):
        Encoder.fit(pd.DataFrame({"mixed": [1, "a"]}), np.zeros(1, bool), ["mixed"])


def test_text_that_holds_dates_or_numbers_is_never_silently_a_category():
    frame = pd.DataFrame({"day": ["2020-01-31", None] * 6, "dose": [*map(str, range(11)), "?"]})
    with pytest.warns(
        UserWarning, match=r"'dose' of X is text that is mostly digits, such as '\?'"
    ):
        assert Encoder.fit(frame, np.zeros(2, bool), list(frame)).dates == [0]


def test_positions_count_the_task_column_and_listing_attributes_fits_nothing():
    X = np.arange(20)[:, None] % [2, 3, 5]
    model = Regressor(task_column=0, categorical_features=[1, 2]).fit(X, X.sum(axis=1))
    inspect.getmembers(model)
    assert "_mixed" not in vars(model.ensemble_)
    assert [len(model.group_effects(column)) for column in range(3)] == [2, 3, 5]
    assert {"equal", "selected", "shaped"} == set(model.kernel_weights_)


def test_categorical_features_by_name_position_or_mask():
    frame = pd.DataFrame({"x": np.arange(20.0), "site": np.arange(20) % 4})
    for features in (["site"], [1], [False, True]):
        assert list(
            Regressor(categorical_features=features).fit(frame, frame.x).group_effects("site").index
        ) == [0, 1, 2, 3]
    with pytest.raises(ValueError, match="names 'town'"):
        Regressor(categorical_features=["town"]).fit(frame, frame.x)


def test_words_leave_the_other_columns_as_they_are():
    rng = np.random.default_rng(0)
    X, words = np.exp(2 * rng.normal(size=(700, 2))), rng.poisson(0.02, (700, 300))
    y = np.sin(np.log(X[:, 0])) + 0.3 * np.log(X[:, 1]) + rng.normal(0, 0.2, 700)
    both = sparse.csr_array(np.c_[X, words])
    model = Regressor().fit(both[:300], y[:300])
    assert sparse.issparse(model.ensemble_.problem.rows.words)
    assert r2_score(y[300:], model.predict(both[300:])) > 0.9


def test_tables_too_large_are_refused_at_once():
    X = np.arange(50_000.0)[:, None]
    with pytest.raises(ValueError, match="use a regressor"):
        KernelILSVMClassifier().fit(X, X[:, 0])
    with pytest.raises(ValueError, match="max_exact_rows and n_landmarks may be at most"):
        Regressor(max_exact_rows=10**6, drop_outliers=False).fit(X, X[:, 0])


def test_an_input_that_varies_only_by_rounding_can_be_saved(tmp_path):
    X = np.c_[np.random.default_rng(0).normal(size=70), np.full(70, 0.3)]
    X[0, 1] = 0.1 + 0.2
    KernelILSVMRegressor(random_state=0).fit(X, X[:, 0]).save(tmp_path / "model.nc")
    assert load_model(tmp_path / "model.nc").score(X, X[:, 0]) > 0.95

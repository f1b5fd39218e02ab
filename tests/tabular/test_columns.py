"""What a column is taken to be, and that a new spelling of it changes nothing."""

from datetime import date

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import BaseEstimator

from ilsvm.baselines.tables._frames import read_table
from ilsvm.tabular import Encoder, UnseenLevelsWarning, grade_ranks

pytestmark = pytest.mark.filterwarnings("error")

LOCAL = pd.Series(pd.date_range("2024-03-30 09:00", periods=3, freq="D", tz="Europe/Berlin"))


def fitted(values):
    return Encoder.fit(pd.DataFrame({"c": values}), np.zeros(1, bool), ["c"])


def hours(encoder, values):
    return encoder(pd.DataFrame({"c": values})).numbers[:, 0] % 1 * 24


def codes(encoder, values):
    return encoder(pd.DataFrame({"c": values})).codes[:, 0].tolist()


@pytest.mark.parametrize(
    "spelt",
    [
        LOCAL.dt.tz_convert("UTC"),
        LOCAL.dt.tz_convert("Asia/Tokyo").astype(str),
        LOCAL.astype(str),
        LOCAL.dt.tz_localize(None),
        LOCAL.dt.tz_convert("UTC").astype(object),
        LOCAL.dt.tz_convert("UTC").astype(pd.ArrowDtype(pa.timestamp("s", "UTC"))),
    ],
)
def test_the_same_instants_are_read_on_the_clock_of_the_fit(spelt):
    assert_allclose(hours(fitted(LOCAL), spelt), 9, atol=1e-6)


def test_mixed_offsets_are_read_in_the_commonest():
    encoder = fitted(LOCAL.astype(str))
    for spelt in (LOCAL.astype(str), LOCAL.dt.tz_convert("UTC")):
        assert_allclose(hours(encoder, spelt), [10, 9, 9], atol=1e-6)


@pytest.mark.parametrize(
    ("known", "new", "expected"),
    [
        (["00417", "01268"], [1268, 417, 5], [1, 0, -1]),
        (["00417", "01268"], [1268.0, np.nan], [1, -1]),
        (pd.Categorical([417, 1268]), ["01268", "417.0"], [1, 0]),
        (["Bern", "Zürich"], [" bern", "ZU\u0308RICH"], [0, 1]),
        (["AA", "Aa"], ["Aa", "aa"], [1, -1]),
        (["1.1", "x"], ["1.10"], [-1]),
        (["1.10", "x"], [1.1], [0]),
    ],
)
def test_a_code_is_matched_however_it_is_spelt(known, new, expected):
    assert codes(fitted(known), new) == expected


def test_two_codes_are_never_merged():
    with pytest.warns(UserWarning, match="both '250.1' and '250.10'"):
        encoder = fitted(["250.1", "250.10", "401.9"])
    assert codes(encoder, ["250.10", "250.1"]) == [1, 0]
    with pytest.raises(ValueError, match="Read the column as text"):
        codes(encoder, [250.1])


def test_codes_that_start_like_dates_are_categories():
    assert fitted(["2021-03-01-0A", "2021-03-01-0B"]).categories == [0]


def test_free_text_and_unseen_values_are_remarked():
    with pytest.warns(UserWarning, match="names or free text"):
        encoder = fitted([f"note {i}" for i in range(30)])
    with pytest.warns(UnseenLevelsWarning, match="20 of 30 values"):
        codes(encoder, [f"note {i}" for i in range(20, 50)])


def test_grades_keep_their_order_and_words_without_one_are_refused():
    grades = pd.Categorical(["high", "low", "mid"], ["low", "mid", "high"], ordered=True)
    assert fitted(grades).levels == [["low", "mid", "high"]]
    words = np.array(["high", "low", "mid"])
    assert grade_ranks(words, grades.dtype).tolist() == [2, 0, 1]
    assert grade_ranks(np.array(["1", "10", "2"]), str).tolist() == [0, 2, 1]
    with pytest.raises(ValueError, match="ordered=True"):
        grade_ranks(words, words.dtype)


def test_our_model_and_the_rivals_type_every_column_alike():
    days = [date(2024, 2, 1), None, date(9999, 12, 31)]
    arrow = {
        "shop": pa.array(["a", "b", None]).dictionary_encode(),
        "nothing": pa.nulls(3),
        "day": pa.array(days),
        "wait": pa.array([60, None, 0], pa.duration("s")),
    }
    X = pa.table(arrow).to_pandas(types_mapper=pd.ArrowDtype)
    X = X.assign(month=pd.period_range("1970-01", periods=3, freq="M"), own=days, when=LOCAL)
    encoder = Encoder.fit(X, np.zeros(7, bool), list(X))
    assert (encoder.categories, encoder.numbers, encoder.dates) == ([0], [1, 3], [2, 4, 5, 6])
    table = read_table(BaseEstimator(), X, reset=True)
    assert list(table.select_dtypes("category")) == ["0"]
    assert_array_equal(table[["3", "4"]].T, [[60, np.nan, 0], [0, 31, 59]])
    assert_array_equal(table["2"], encoder(X).numbers[:, 2])
    # The last date's hour, weekday and day of the year: Saturday 30 March to Monday 1 April.
    assert_array_equal(table.iloc[:, -3:], [[9, 5, 90], [9, 6, 91], [9, 0, 92]])

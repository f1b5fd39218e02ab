"""A date is an input, however it is written, and an unclear one is never guessed in silence."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from ilsvm.datasets import DataError, Dataset, DataWarning, Preprocessor, read_dataset, read_inputs

pytestmark = pytest.mark.filterwarnings("error::ilsvm.datasets.DataWarning")

WHEN = pd.Series(pd.to_datetime(["2023-03-04", None, "2023-03-25", "1970-01-02"]))
DAYS = [19420, np.nan, 19441, 1]


def frame(when):
    return pd.DataFrame({"when": when, "y": np.arange(len(when)) + 0.5})


@pytest.mark.parametrize(
    ("form", "hours"),
    [
        *[(form, 0) for form in ("%Y-%m-%d", "%Y/%m/%d", "%Y%m%d", "%d.%m.%Y", "%m/%d/%Y")],
        *[(form, 0) for form in ("%d %B %Y", "%B %d, %Y", "%a %dth %b %Y", "%d-%b-%Y")],
        ("%Y-%m-%dT08:00+02:00", 8),
        ("%m/%d/%Y 6:00 PM", 18),
    ],
)
def test_every_spelling_gives_the_same_days(write, form, hours):
    path = write("a.csv", frame(WHEN.dt.strftime(form)).to_csv(index=False))
    dataset = read_dataset(path)
    assert dataset.dates == ["when"]
    assert_array_equal(dataset.X.ravel(), np.add(DAYS, hours / 24))
    assert len(read_dataset(path, categorical="when").categories["when"]) == 3


@pytest.mark.parametrize("format", ["excel", "parquet", "stata"])
def test_formats_with_dates_of_their_own(tmp_path, format):
    options = {"write_index" if format == "stata" else "index": False}
    getattr(frame(WHEN), f"to_{format}")(tmp_path / "a.xlsx", **options)
    assert_array_equal(read_dataset(tmp_path / "a.xlsx").X.ravel(), DAYS)


def test_months_and_times_of_day():
    for cells in (["1970-02", "1971-01"], ["Feb 1970", "January 1971"], ["2/1970", "01/1971"]):
        assert Dataset.from_frame(frame(cells)).X.ravel().tolist() == [31, 365]
    assert Dataset.from_frame(frame(["6:00", "6:00 pm"])).X.ravel().tolist() == [0.25, 0.75]


@pytest.mark.parametrize(
    "odd",
    [
        "2023-25-03",
        "31/02/2023",
        "27/03/2023 14",
        "1/3/2023 - 2/3/2023",
        "03/25/2023",
        "soon",
        "4. März 2023",
    ],
)
def test_a_cell_that_is_no_date_like_the_others_is_named(odd):
    with pytest.raises(DataError, match=f"row 3, column 'when': '{odd}' cannot be read as a date"):
        Dataset.from_frame(frame(["25/03/2023", "26/03/2023", odd]))


def test_the_order_of_day_and_month_is_shown_asked_for_or_remembered(saved_columns):
    unclear = frame(["01/01/1970", "02/01/1970"])
    with pytest.raises(DataError, match=r"row 2.*'02/01/1970'.*`date_order`"):
        Dataset.from_frame(unclear)
    assert Dataset.from_frame(unclear, date_order="mdy").X.ravel().tolist() == [0, 31]
    for clear, days in ("25/03/2023", 1), ("03/25/2023", 31):
        dataset = Dataset.from_frame(frame([clear]), test=unclear, time="when")
        assert dataset.X.ravel().tolist() == dataset.time.tolist() == [19441, 0, days]
        assert read_inputs(unclear, saved_columns(dataset)).X[1, 0] == days
        assert read_inputs(frame(["26/03/2023"]), saved_columns(dataset)).X[0, 0] == 19442
        assert Preprocessor.for_dataset(dataset).fit(dataset.X).transform(unclear)[1, 0] == days


def test_a_spreadsheets_day_numbers_are_doubted(saved_columns):
    serials = frame([45010, 44989])
    with pytest.warns(DataWarning, match="'when'.*spreadsheet's dates"):
        Dataset.from_frame(serials)
    with pytest.raises(DataError, match="'45010' cannot be read as a date"):
        read_inputs(serials, saved_columns(Dataset.from_frame(frame(WHEN))))


@pytest.mark.parametrize("cell", ["25/03/23", "25-Mar-23"])
def test_a_year_of_two_digits_is_doubted(cell):
    with pytest.warns(DataWarning, match="is read as 2023-03-25"):
        assert Dataset.from_frame(frame([cell])).X[0, 0] == 19441


@pytest.mark.parametrize(
    ("step", "rows", "cycles"),
    [("D", 8, []), ("D", 730, ["week", "year"]), ("MS", 30, ["year"]), ("h", 100, ["day"])],
)
def test_models_get_dates_or_their_trend_and_cycles(step, rows, cycles):
    when = pd.date_range("1970-01-01", periods=rows, freq=step)
    dataset = Dataset.from_frame(frame(when))
    table = Preprocessor.for_dataset(dataset, as_table=True).fit_transform(dataset.X)
    assert (table["when"] == when).all()
    fitted = Preprocessor.for_dataset(dataset).fit(dataset.X)
    assert [cycle for _, cycle in fitted.cycles_] == cycles
    assert fitted.sources_.tolist() == [0] * len(fitted.get_feature_names_out())
    if cycles:
        quarter = {"day": 1, "week": 7, "year": 365.2425}[cycles[0]] / 4
        assert_allclose(fitted.transform([[quarter]])[0, :3], [quarter, 1, 0], atol=1e-9)


def test_a_file_keeps_its_clock_in_whatever_zone_new_rows_come(tmp_path, saved_columns):
    local = pd.Series(pd.date_range("2024-03-30 09:00", periods=3, freq="D", tz="Europe/Berlin"))
    frame(local).to_parquet(tmp_path / "a.parquet")
    dataset = read_dataset(tmp_path / "a.parquet")
    assert dataset.zones == {"when": "Europe/Berlin"}
    step, columns = Preprocessor.for_dataset(dataset).fit(dataset.X), saved_columns(dataset)
    for spelt in (local.dt.tz_convert("UTC").astype(str), local.dt.tz_localize(None)):
        for X in (dataset.X, read_inputs(frame(spelt), columns).X, step.transform(frame(spelt))):
            assert_allclose(X[:, 0] % 1 * 24, 9)
    del columns["zones"]  # as in older model files
    assert_allclose(read_inputs(frame(local), columns).X[:, 0] % 1 * 24, [8, 7, 7])

"""The text codes 250 and 250.0, in every role that a column can have."""

import pandas as pd
import pytest

from ilsvm.datasets import Dataset, DataWarning, read_dataset, read_inputs

pytestmark = pytest.mark.filterwarnings("error::ilsvm.datasets.DataWarning")

ROLES = {
    "task": {"target": "y", "task": "code"},
    "group": {"target": "y", "group": "code"},
    "y": {"target": "code", "kind": "classes"},
}


def text(codes):
    return "x,code,y\n" + "".join(f"{n}.5,{code},0.{n + 1}\n" for n, code in enumerate(codes))


@pytest.mark.parametrize("role", ROLES)
@pytest.mark.parametrize("other", ["250.1", "V45"])
def test_beside_other_codes_they_are_two_also_in_a_test_file(write, role, other):
    codes = ["250", "250.0", other] * 2
    test = write("test.csv", text(["250.0"]))
    dataset = read_dataset(write("a.csv", text(codes)), test=test, **ROLES[role])
    assert getattr(dataset, role).tolist() == [*codes, "250.0"]


@pytest.mark.parametrize("role", ROLES)
def test_among_whole_numbers_alone_they_are_one_with_a_warning(write, role):
    path = write("a.csv", text(["250", "250.0", "7", "8"] * 2))
    with pytest.warns(DataWarning, match=r"'250' and '250\.0' are read as one number"):
        assert getattr(read_dataset(path, **ROLES[role]), role).tolist() == [250, 250, 7, 8] * 2


@pytest.mark.parametrize("role", ROLES)
def test_a_test_file_may_write_every_code_as_a_float(write, role):
    train, test = write("a.csv", text(["1", "2", "2.5"] * 2)), write("b.csv", text(["1.0", "2.0"]))
    assert getattr(read_dataset(train, test=test, **ROLES[role]), role)[-2:].tolist() == ["1", "2"]


def test_declared_levels_are_two():
    frame = pd.DataFrame({"x": [0.5, 1, 2, 3], "y": pd.Categorical(["250", "250.0", "7", "7"])})
    assert Dataset.from_frame(frame).classes.tolist() == ["250", "250.0", "7"]


def test_a_test_file_adds_no_category_that_training_spelt_otherwise(write):
    train, test = write("a.csv", text(["7.0", "7.00", "7.1"])), write("b.csv", text(["7.00"]))
    dataset = read_dataset(train, test=test, categorical="code")
    assert (dataset.categories["code"], dataset.X[-1, 1]) == (["7.0", "7.00", "7.1"], 1)


def test_a_row_to_predict_finds_its_own_task(write, saved_columns):
    dataset = read_dataset(write("a.csv", text(["250", "250.0", "250.1"] * 2)), **ROLES["task"])
    for code in ("250", "250.0"):
        new = write("b.csv", text([code]))
        assert read_inputs(new, saved_columns(dataset), tasks=dataset.tasks).task.tolist() == [code]


def test_a_target_that_may_be_codes_is_not_taken_for_numbers_unremarked(write):
    with pytest.warns(DataWarning, match=r"'250' and '250\.0'.*`kind`"):
        read_dataset(write("a.csv", text(["250", "250.0", "250.1"] * 3)), "code")


def test_ratings_in_halves_are_no_codes(write):
    path = write("a.csv", text(["3", "3.5", "4", "3.0", "3.5", "4.0"]))
    with pytest.warns(DataWarning, match="read as one number"):
        assert len(set(read_dataset(path, **ROLES["y"]).y.tolist())) == 3

"""Kinds of file that are easy to misread. Each is read rightly, warned of, or refused by name."""

import re
import zipfile

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from scipy.io import savemat

from ilsvm.datasets import DataError, Dataset, DataWarning, read_dataset

pytestmark = pytest.mark.filterwarnings("error::ilsvm.datasets.DataWarning")

NAN = np.nan
ROWS = 24
X = np.random.default_rng(0).uniform(1, 9, (ROWS, 2)).round(2)
Y = np.arange(ROWS) % 2
FRAME = pd.DataFrame({"mass": X[:, 0], "span": X[:, 1], "ringed": Y})
SHUFFLED = np.random.default_rng(1).permutation(ROWS)


def cycle(*values):
    return [values[row % len(values)] for row in range(ROWS)]


@pytest.fixture
def csv(write):
    def csv(frame=FRAME, **options):
        return write("a.csv", frame.to_csv(**{"index": False} | options))

    return csv


@pytest.fixture
def sheet(tmp_path):
    def sheet(rows, merged=()):
        from openpyxl import Workbook

        book = Workbook()
        for row in rows:
            book.active.append(row)
        for cells in merged:
            book.active.merge_cells(cells)
        book.save(tmp_path / "a.xlsx")
        return tmp_path / "a.xlsx"

    return sheet


def doubted(path, match, **options):
    with pytest.warns(DataWarning, match=match) as caught:
        dataset = read_dataset(path, **options)
    assert dataset.doubts == [str(warning.message) for warning in caught]
    assert set(dataset.doubts) <= set(dataset.notes)
    return dataset


def assert_is_frame(dataset):
    assert dataset.feature_names == ["mass", "span"]
    assert_array_equal(dataset.X, X)
    assert_array_equal(dataset.y, Y)


def test_positions_count_blank_columns(csv, sheet):
    frame = FRAME.assign(blank="", end="")[["mass", "blank", "ringed", "span", "end"]]
    for path in (csv(frame, header=False), sheet(frame.replace("", None).to_numpy().tolist())):
        dataset = read_dataset(path, target=3)
        assert dataset.feature_names == ["x1", "x4"]
        assert_array_equal(dataset.y, Y)
        assert_array_equal(read_dataset(path, target=-1).y, X[:, 1])


@pytest.mark.parametrize("relation", ["'garden: -C 3'", "garden"])
def test_declared_labels_are_never_features(write, relation):
    labels = "".join(f"@attribute {name} {{0,1}}\n" for name in "pqr")
    text = f"@relation {relation}\n{labels}@attribute x real\n@data\n0,1,1,2.5\n1,0,0,3.5\n"
    write("a.xml", '<labels><label name="p"/><label name="q"/><label name="r"/></labels>')
    path = write("a.arff", text)
    assert read_dataset(path, target=["p", "q"]).feature_names == ["x"]
    assert read_dataset(path, target="p", numeric="r").feature_names == ["r", "x"]


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("n", range(ROWS)),
        ("Id", range(1, ROWS + 1)),
        ("Unnamed: 0", 3 * SHUFFLED),
        ("bird_id", 100 + 7 * SHUFFLED),
    ],
)
def test_a_row_number_is_left_out(csv, name, values):
    path = csv(pd.DataFrame({name: values}).join(FRAME))
    assert_is_frame(doubted(path, f"'{name}' numbers the rows.*`numeric`"))
    assert_array_equal(read_dataset(path, numeric=name).X[:, 0], values)


def test_a_row_number_is_left_out_without_a_header_and_from_a_test_file(csv):
    path = csv(FRAME.set_axis(range(1, ROWS + 1)), header=False, index=True)
    assert_array_equal(doubted(path, "'x1' numbers", test=path).X, np.vstack([X, X]))


@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("CustomerId", SHUFFLED // 2),
        ("account", 700_000 + 997 * SHUFFLED),
        ("patno", 7 * SHUFFLED),
        ("case", 100 + 3 * np.arange(ROWS)),
    ],
)
def test_a_numeric_identifier_is_doubted(csv, name, values):
    path = csv(pd.DataFrame({name: values}).join(FRAME))
    assert name in doubted(path, f"'{name}'.*`ignore`").feature_names
    assert_is_frame(read_dataset(path, ignore=name))
    assert not read_dataset(path, numeric=name).doubts


def test_measurements_that_all_differ_are_not_doubted(csv):
    assert not read_dataset(csv(FRAME.assign(mass=40 + 13 * SHUFFLED, span=SHUFFLED % 7))).doubts


@pytest.mark.parametrize("delimiter", ",;\t")
@pytest.mark.parametrize("third", ["2,3", "1,2,3"])
def test_lists_of_codes_are_not_decimals(csv, delimiter, third):
    path = csv(FRAME.assign(mass=Y, span=Y, ringed=cycle("1", "1,2", third, "3")), sep=delimiter)
    with pytest.raises(DataError, match=r"line 3.*'1,2'.*list of codes.*`decimal`.*`kind`"):
        read_dataset(path)
    dataset = read_dataset(path, kind="labels")
    assert dataset.target_names == ["1", "2", "3"]
    assert_array_equal(dataset.y[:4], [[1, 0, 0], [1, 1, 0], ["1" in third, 1, 1], [0, 0, 1]])


def test_lists_of_codes_among_decimal_commas_are_doubted(csv):
    frame = FRAME.assign(ringed=cycle("1", "1,2", "2,3", "3"))
    path = csv(frame, sep=";", decimal=",")
    doubted(path, "'ringed'.*lists of codes.*`kind`")
    doubted(path, "'ringed'.*lists of codes.*`categorical`", target="mass")
    assert read_dataset(path, kind="labels").target_names == ["1", "2", "3"]
    assert read_dataset(path, kind="regression").y[1] == 1.2


@pytest.mark.parametrize("join", [";".join, "|".join, ", ".join, str])
def test_lists_of_labels_are_not_classes(csv, join):
    lists = cycle(["calm"], ["calm", "sad"], ["sad", "calm"], ["happy"])
    path = csv(FRAME.assign(ringed=[*map(join, lists[:-1]), None]))
    doubted(path, "'ringed' looks like lists of labels.*`kind`")
    dataset = read_dataset(path, kind="labels")
    assert dataset.target_names == ["calm", "happy", "sad"]
    assert_array_equal(dataset.y[:4], [[1, 0, 0], [1, 0, 1], [1, 0, 1], [0, 1, 0]])
    assert np.isnan(dataset.y[-1]).all()
    assert len(read_dataset(path, kind="classes").classes) == 4


def test_cells_merged_down_a_column_fill_their_rows(sheet):
    rows = [["Harvest"], ["orchard", "kg", "y"], ["Hill", 1.5, 0], [None, 2.5, 1], ["Mill", 3.5, 0]]
    path = sheet([*rows, [None, None, 1]], merged=["A1:C1", "A3:A4", "A5:A6"])
    dataset = read_dataset(path, task="orchard")
    assert dataset.task.tolist() == ["Hill", "Hill", "Mill", "Mill"]
    assert_array_equal(dataset.X.ravel(), [1.5, 2.5, 3.5, NAN])


def test_numbers_among_many_missing_codes_stay_numbers(csv):
    def counts(*codes):
        return csv(FRAME.assign(mass=[codes[r % 2] if r % 3 else r for r in range(ROWS)]))

    expected = [NAN if row % 3 else row for row in range(ROWS)]
    assert_array_equal(read_dataset(counts(".a", ".b")).X[:, 0], expected)
    path = counts("unsure", "refused")
    with pytest.raises(DataError, match=r"line 3, column 'mass': 'refused'.*`missing`"):
        read_dataset(path)
    assert_array_equal(read_dataset(path, missing=["unsure", "refused"]).X[:, 0], expected)
    doubted(
        csv(FRAME.assign(mass=cycle(1, 2, "dk", "dk", "dk"))),
        "may be numbers.*'mass'.*'dk'.*`missing`",
    )


@pytest.mark.parametrize("form", ["Mar-2{}", "EUR 1,25{}", "{}0-59", "~1{}"])
def test_digits_never_become_categories_unremarked(csv, form):
    path = csv(FRAME.assign(mass=cycle(*map(form.format, [4, 5]))))
    doubted(path, "may be numbers or dates: 'mass'")
    assert not read_dataset(path, categorical="mass").doubts


def test_a_name_is_left_out(csv, write):
    names = [f"bird{chr(97 + row)}" for row in range(ROWS)]
    arff = f"@attribute who {{{','.join(names)}}}\n@attribute mass real\n@attribute span real\n"
    frame = pd.DataFrame({"who": names}).join(FRAME)
    arff += "@attribute ringed {0,1}\n@data\n" + frame.to_csv(index=False, header=False)
    for path in (csv(frame), write("a.arff", arff)):
        assert_is_frame(doubted(path, "'who' is left out as a name.*'birda'"))
        assert len(read_dataset(path, categorical="who").categories["who"]) == ROWS
    with pytest.raises(DataError, match="only the identifiers 'who'"):
        read_dataset(csv(frame[["who", "ringed"]]))


def test_all_problem_columns_are_reported_at_once(csv):
    typo = [*X[1:, 0], "l.5"]
    odd = dict(a=typo, b=cycle("1 kg", "2 kg", "3 kg"), c=typo, p=typo, q=typo)
    path = csv(FRAME.assign(**odd, day=cycle("1/2/2020"), site=cycle("u", "v", None)))
    with pytest.raises(DataError) as error:
        read_dataset(path, ["p", "q"], "site", kind="regression")
    named = [re.search(r"column '(\w+)'", line)[1] for line in str(error.value).splitlines()]
    assert sorted(named) == sorted([*odd, "day", "site"])


def test_money(csv):
    cells = cycle("US$1,250.00", " US$(1,234.50)", "(US$7.00)", " US$-   ", "-US$2.25")
    amounts = read_dataset(csv(FRAME.assign(mass=cells))).X[:5, 0]
    assert_array_equal(amounts, [1250, -1234.5, -7, 0, -2.25])
    doubted(csv(FRAME.assign(mass=cycle("$5", "€6"))), "'mass' mixes the currencies")


def test_a_minus_sign_may_follow_its_number(csv):
    path = csv(FRAME.assign(mass=cycle("1,250.50-", "3.25", "7.00-", "0.5")))
    assert_array_equal(read_dataset(path).X[:4, 0], [-1250.5, 3.25, -7, 0.5])
    grades = csv(FRAME.assign(mass=cycle("1", "1-", "2+", "2-", "3-")))
    assert doubted(grades, "may be numbers").categories == {"mass": ["1", "1-", "2+", "2-", "3-"]}


@pytest.mark.parametrize("mark", ["-", "None"])
def test_a_gap_that_may_mean_zero_is_doubted(csv, mark):
    path = csv(FRAME.assign(mass=cycle(1.5, 2.5, f" {mark} ")))
    assert_array_equal(doubted(path, "In 'mass'.*zero").X[:3, 0], [1.5, 2.5, NAN])
    assert not read_dataset(path, missing=mark).doubts


def test_a_row_with_neither_task_nor_target_is_left_out(csv):
    frame = pd.concat([pd.DataFrame({"mass": [1.5]}), FRAME.assign(site=cycle("u", "v"))])
    path = csv(frame)
    dataset = read_dataset(path, "ringed", "site", test=path)
    assert_array_equal(dataset.X, np.vstack([X, X]))
    assert_array_equal(dataset.splits[0].train, range(ROWS))
    with pytest.raises(DataError, match=r"line 2.*task is missing"):
        read_dataset(path, "mass", "site")


def test_columns_of_one_name_are_numbered(csv):
    path = csv(FRAME, header=["size", "size", "ringed"])
    assert doubted(path, "named 'size'").feature_names == ["size (1)", "size (2)"]
    assert_array_equal(doubted(path, "named 'size'", ignore=1).X, X[:, 1:])
    with pytest.raises(DataError, match=r"no column 'size'.*'size \(1\)'"):
        read_dataset(path, target="size")


@pytest.mark.parametrize("options", [{}, {"target": "ringed"}])
def test_a_sheet_that_describes_another_is_passed_over(tmp_path, options):
    about = pd.DataFrame({"no": [1, 2, 3], "column": FRAME.columns, "unit": ["g", "cm", "yes/no"]})
    with pd.ExcelWriter(tmp_path / "a.xlsx") as book:
        about.to_excel(book, sheet_name="About", index=False)
        FRAME.to_excel(book, sheet_name="Birds", index=False)
        pd.concat([FRAME, FRAME]).to_excel(book, sheet_name="Longer", index=False)
    assert_is_frame(read_dataset(tmp_path / "a.xlsx", **options))


@pytest.mark.parametrize("first", ["tiny,striped,keep", "big,plain,keep"])
def test_a_first_row_of_words_is_not_lost(write, first):
    path = write("a.data", f"{first}\n" + "big,plain,drop\nsmall,striped,keep\n" * 5)
    with pytest.raises(DataError, match=r"line 1: cannot tell.*`header`"):
        read_dataset(path)
    assert len(read_dataset(path, header=0).y) == 11


def test_a_name_that_is_also_a_value_is_doubted(write):
    path = write("a.csv", "size,smoker,y\n" + "big,smoker,drop\nsmall,never,keep\n" * 5)
    doubted(path, "'smoker' is also a value.*`header`")
    assert not read_dataset(path, target="y").doubts


@pytest.mark.parametrize(
    "name", ["leaf_{part}{v}", "{v}_{part}", "{part}{v}", "{v}{part:.2}", "{part}.{v}", "7.3"]
)
def test_variables_of_each_part_give_a_split(tmp_path, toy, name):
    rows = {"train": slice(0, 12), "valid": slice(12, 18), "test": slice(18, 24)}
    variables = {part: {"X": X[own], "y": Y[own, None]} for part, own in rows.items()}
    if name == "7.3":
        toy.write_matlab_73(tmp_path / "a.mat", variables)
    elif name == "{part}.{v}":
        savemat(tmp_path / "a.mat", variables)
    else:
        flat = {name.format(part=p, v=v): own[v] for p, own in variables.items() for v in own}
        savemat(tmp_path / "a.mat", flat)
    dataset = read_dataset(tmp_path / "a.mat")
    assert_array_equal(dataset.X[dataset.splits[0].train], X[:12])
    assert_array_equal(dataset.X[dataset.splits[0].test], X[18:])
    assert "The validation variables are not used." in dataset.notes


def test_variables_of_unknown_roles_are_listed(tmp_path):
    savemat(tmp_path / "a.mat", {part: {"X": X, "y": Y} for part in ("old", "new")})
    with pytest.raises(DataError, match=r"'old_X', 'old_y', 'new_X', 'new_y'"):
        read_dataset(tmp_path / "a.mat")
    doubted(tmp_path / "a.mat", "'old_X', 'new_X' are joined.*`ignore`", target="old_y")


def test_single_quotes_are_not_part_of_a_value(csv):
    frame = FRAME.assign(ringed=cycle("'-1'", "'1'"), span=[f"'{value}'" for value in X[:, 1]])
    dataset = read_dataset(csv(frame.rename(columns="'{}'".format)))
    assert_is_frame(dataset)
    assert dataset.label_values == {"ringed": ["-1", "1"]}


@pytest.mark.parametrize("delimiter", " ,\t")
@pytest.mark.parametrize("names", [2 * SHUFFLED, [f"bird {n}" for n in SHUFFLED]])
def test_row_names_that_the_header_leaves_out(csv, delimiter, names):
    frame = FRAME.set_axis([*map(str, names)])
    assert_is_frame(
        read_dataset(csv(frame, index=True, index_label=False, sep=delimiter, quoting=2))
    )


@pytest.mark.parametrize("blank", [" ", "\t", "  ", " , "])
def test_arff_values_may_be_separated_by_blanks(write, blank):
    header = "@attribute a real\n@attribute b real\n@attribute y {few 'a lot'}\n@data\n"
    dataset = read_dataset(write("a.arff", header + "1_2_few\n3_?_'a lot'\n".replace("_", blank)))
    assert_array_equal(dataset.X, [[1, 2], [3, NAN]])
    assert dataset.y.tolist() == ["few", "a lot"]


@pytest.mark.parametrize(
    "more", [[["Mass?", "Span?", "Ringed?"], ["{Q1}", "{Q2}", "{Q3}"]], [["g", "cm", None]]]
)
@pytest.mark.parametrize("options", [{}, {"target": "ringed"}])
def test_further_header_rows_are_skipped(csv, sheet, more, options):
    rows = [*more, *FRAME.to_numpy().tolist()]
    for path in (csv(pd.DataFrame(rows, columns=FRAME.columns)), sheet([[*FRAME], *rows])):
        assert_is_frame(doubted(path, f"Skipped {len(more)} .*header.*`header`", **options))


def test_a_second_header_row_above_words_is_skipped(write):
    text = "Q1,Q2,Q3\nHappy?,Tired?,Again?\n" + "often,never,yes\nnever,often,no\n" * 10
    assert len(doubted(write("a.csv", text), "Skipped 1 .*'Happy").y) == 20


def test_the_row_with_the_named_target_is_the_header(sheet):
    notes = [["ringed"], ["Target", "ringed"], ["Season", "spring", "north"], ["one", "of", "two"]]
    rows = [*notes, [*FRAME], *FRAME.to_numpy().tolist()]
    assert_is_frame(read_dataset(sheet(rows), target="ringed"))
    path = sheet([*rows, [], ["Counted by", "the field team"], ["Draft"]])
    assert_is_frame(doubted(path, "2 row.*below the table.*'Counted by", target="ringed"))


def test_a_lone_cell_in_the_last_row_is_doubted(write):
    text = "pond,depth,y\n" + "Top,1.5,0\nLow,2.5,1\n" * 3 + "Source: survey,,\n"
    doubted(write("a.csv", text), "line 8.*'Source: survey' looks like a note")


def test_a_target_of_many_names_is_to_be_named_alone(write):
    text = "colour,sweet,acid\nred,dry,1.5\nwhite,sweet,2.5\nrose,dry,3.5\n"
    with pytest.raises(DataError, match=r"column 'colour'.*alone as `target`") as error:
        read_dataset(write("a.csv", text), target=["sweet", "colour"])
    assert "regression" not in str(error.value)


@pytest.mark.parametrize("format", ["parquet", "feather", "stata", "old stata", "spss"])
def test_formats_of_data_frames(tmp_path, format):
    path = tmp_path / "no suffix"
    frame = FRAME.assign(site=pd.Categorical(cycle("north", "south")), span=[NAN, *X[1:, 1]])
    if format == "spss":
        pytest.importorskip("pyreadstat").write_sav(frame, path)
    elif "stata" in format:
        frame.to_stata(path, write_index=False, version=114 if "old" in format else 118)
    else:
        getattr(frame, f"to_{format}")(path)
    dataset, direct = read_dataset(path, "ringed"), Dataset.from_frame(frame, "ringed")
    assert dataset.categories == direct.categories == {"site": ["north", "south"]}
    assert_array_equal(dataset.X, np.c_[X[:, 0], frame["span"], Y])
    assert_array_equal(dataset.X, direct.X)
    assert_array_equal(dataset.y, Y)
    with pytest.raises(DataError, match="limit on cells"):
        read_dataset(path, limits={"cells": 2})
    path.write_bytes(path.read_bytes()[:200])
    with pytest.raises(DataError, match="damaged"):
        read_dataset(path)


def test_a_measurement_with_one_labelled_code_stays_numeric(tmp_path):
    path, frame = tmp_path / "a.dta", FRAME.assign(mass=cycle(20, 31, 45, 58, 62, 99))
    frame.to_stata(path, write_index=False, value_labels={"mass": {99: "refused"}})
    with pytest.raises(DataError, match=r"row 6, column 'mass': 'refused'.*`missing`"):
        read_dataset(path)
    assert_array_equal(read_dataset(path, missing="refused").X[:6, 0], [20, 31, 45, 58, 62, NAN])


def test_an_open_document_sheet(tmp_path):
    def cell(value):
        typed = "string" if isinstance(value, str) else f'float" office:value="{value}'
        text = f"<text:p>{value}</text:p>"
        return f'<table:table-cell office:value-type="{typed}">{text}</table:table-cell>'

    rows = ("".join(map(cell, row)) for row in [[*FRAME], *FRAME.to_numpy().tolist()])
    table = "".join(f"<table:table-row>{row}</table:table-row>" for row in rows)
    with zipfile.ZipFile(tmp_path / "a.ods", "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Birds">{table}</table:table>')
    assert_is_frame(read_dataset(tmp_path / "a.ods"))


def test_a_far_cell_of_a_sheet_is_refused_before_it_is_allocated(tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active["A1"], book.active["XFD1048576"] = "a", 1
    book.save(tmp_path / "a.xlsx")
    with pytest.raises(DataError, match="limit on cells"):
        read_dataset(tmp_path / "a.xlsx")


def test_lines_are_counted_past_values_that_span_several(write):
    text = 'a,note,y\n1,"two\nlines",0\n\n# a comment\n2,one,1,\n'
    assert read_dataset(write("a.csv", text)).categories == {"note": ["one", "two lines"]}
    with pytest.raises(DataError, match=r"line 7, column 'a': 'x'"):
        read_dataset(write("a.csv", text + "x,one,0\n"))


@pytest.mark.parametrize("after", ["", "1,b\n", '1,"b"\n1,b\n'])
def test_an_open_quote_swallows_no_rows(write, after):
    with pytest.raises(DataError, match=r"line 302: a quoted value is not closed"):
        read_dataset(write("a.csv", "x,y\n" + "1,a\n" * 300 + '1,"a\n' + after))


def test_libsvm_indices_in_any_order_and_errors_by_line(write):
    dataset = read_dataset(write("a.svm", "cat 10:1 2:? 1:3\ndog 9:2\n"))
    assert_array_equal(dataset.X.toarray()[:, [0, 1, 8, 9]], [[3, NAN, 0, 1], [0, 0, 2, 0]])
    for bad in ("1:1 1:2", "1:x", "a:1", "1:1 7"):
        with pytest.raises(DataError, match=r"line 3: expected INDEX:NUMBER"):
            read_dataset(write("a.svm", f"# made up\n1 1:1\n0 {bad}\n1 2:1\n"))


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("word", ["°C", "½", "™", "Ñandú", "ÅÄÖ", "#!?"])
def test_a_column_of_symbols_is_decoded(write, word, encoding):
    path = write("a.csv", f"u,y\n{word},1\n{word},0\n", encoding)
    assert read_dataset(path).categories == {"u": [word]}


def test_a_sparse_row_after_a_blank_line_is_no_note(write):
    assert len(read_dataset(write("a.csv", "c,b,y\nu,2,0\nu,3,1\n\nu,,\n")).y) == 3


@pytest.mark.parametrize("typed", ["Red.", "ｒｅｄ"])
def test_a_near_spelling_of_a_category_is_doubted(csv, typed):
    path = csv(FRAME.assign(mass=[typed, *cycle("red", "blue")[1:]]))
    doubted(path, f"'{typed}' may misspell.*`categorical`")
    assert not read_dataset(path, categorical="mass").doubts


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("word", ["é encoding=cp1252", "да"])
def test_the_words_do_not_sway_the_encoding(write, word, encoding):
    path = write("a.csv", f"u,y\n{word},1\n{word},0\n", encoding)
    assert read_dataset(path).categories == {"u": [word]}


@pytest.mark.parametrize(
    ("towns", "encoding"),
    [
        (["Białystok", "Częstochowa"], "cp1250"),
        (["Казань", "Москва"], "cp1251"),
        (["Besançon", "Sète"], "cp1252"),
    ],
)
def test_a_few_words_among_many_digits_tell_the_code_page(write, towns, encoding):
    lines = "".join(f"{towns[row % 2]},{row / 7}\n" for row in range(300))
    assert read_dataset(write("a.csv", f"u,y\n{lines}", encoding)).categories == {"u": towns}


def test_two_codes_that_are_one_number_are_doubted(write):
    path = write("a.csv", "code,y\n" + "250.1,1\n250.10,0\n401.9,1\n" * 4)
    doubted(path, "'250.1' and '250.10' are read as one number")
    assert len(read_dataset(path, categorical="code").categories["code"]) == 3


def test_an_ordered_factor_keeps_its_order(tmp_path):
    grades = pd.Categorical(["high", "low", None, "mid"], ["low", "mid", "high"], ordered=True)
    pd.DataFrame({"x": [0.5, 1, 2, 3], "y": grades}).to_parquet(tmp_path / "a.parquet")
    dataset = read_dataset(tmp_path / "a.parquet", kind="ordinal")
    np.testing.assert_array_equal(dataset.y, [2, 0, np.nan, 1])
    assert dataset.label_values == {"y": ["low", "mid", "high"]}

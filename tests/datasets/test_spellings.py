"""Tables as people save them read like clean ones, and doubtful ones get a precise error."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from ilsvm.datasets import DataError, read_dataset

NAN = np.nan
CLEAN = """größe,dose,colour,site,sick
1.5,1200,red,north,1
-0.25,,dark blue,south,0
3,14,red,north,
2.75,15,,south,1
"""
EXPECTED_X = [[1.5, 1200, 1], [-0.25, NAN, 0], [3, 14, 1], [2.75, 15, NAN]]
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def each_cell(change, text=CLEAN):
    return "".join(",".join(map(change, line.split(","))) + "\n" for line in text.splitlines())


def labels(no, yes):
    return CLEAN.replace(",1\n", f",{yes}\n").replace(",0\n", f",{no}\n")


SPELLINGS = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "semicolons and decimal points": CLEAN.replace(",", ";"),
    "tabs and decimal commas": SEMICOLONS.replace(";", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "quoted decimal commas": each_cell(lambda cell: f'"{cell.replace(".", ",")}"'),
    "declared separator": "sep=;\n" + SEMICOLONS,
    "thousands with points": SEMICOLONS.replace("1200", "1.200"),
    "thousands with spaces": SEMICOLONS.replace("1200", "1\u202f200"),
    "thousands with commas": CLEAN.replace("1200", '"1,200"'),
    "typographic minus": CLEAN.replace("-", "−"),
    "percent": CLEAN.replace("1.5", "150%"),
    "windows lines": CLEAN.replace("\n", "\r\n"),
    "old mac lines": CLEAN.replace("\n", "\r"),
    "no final newline": CLEAN.rstrip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n,,,,\n  \n"),
    "title": "Trial 7, spring\nExported 2024-05-01\n\n" + CLEAN,
    "title as wide as the table": "Size, dose, colour, place, and health\n" + CLEAN,
    "title wider than the table": "a, b, c, d, e, f\n" + CLEAN,
    "a year as the title": "2024\n" + CLEAN,
    "padded title": "Trial 7;;;;\nExported;2024-05-01;;;\n;;;;\n" + SEMICOLONS,
    "comments": "# made by a script\n" + CLEAN + "# the end\n",
    "spaces": each_cell(lambda cell: f" {cell}\u00a0"),
    "spaces around quotes": each_cell(lambda cell: f' "{cell}" '),
    "letter case": CLEAN.replace("site,sick", " SITE ,Sick"),
    "letter case in values": CLEAN.replace("14,red,north", "14,RED,North"),
    "full-width digits": CLEAN.replace("14", "１４"),
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "trailing delimiters": CLEAN.replace("\n", ",,\n"),
    "row names": "".join(f"{i or ''},{line}\n" for i, line in enumerate(CLEAN.splitlines())),
    "gap words": each_cell(lambda cell: cell or "NA"),
    "question marks": each_cell(lambda cell: cell or "?"),
    "yes and no": labels("No", "YES"),
    "true and false": labels("False", "True"),
    "signs": labels("-1", "+1"),
    "floats": labels("0.0", "1.0"),
    "exponents": labels("0.000e+00", "1.000e+00"),
}
ENCODINGS = ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252"]


@pytest.mark.parametrize(
    "content",
    [*SPELLINGS.values(), *(CLEAN.encode(encoding) for encoding in ENCODINGS)],
    ids=[*SPELLINGS, *ENCODINGS],
)
def test_every_spelling_gives_the_same_arrays(write, content):
    dataset = read_dataset(write("a.csv", content), target="sick", task="site")
    assert dataset.kind == "labels"
    assert dataset.feature_names == ["größe", "dose", "colour"]
    assert dataset.categories == {"colour": ["dark blue", "red"]}
    assert_array_equal(dataset.X, EXPECTED_X)
    assert_array_equal(dataset.y, [1, 0, NAN, 1])
    assert dataset.task.tolist() == ["north", "south"] * 2


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (CLEAN.replace("14", "l4"), {}, r"line 4, column 'dose': 'l4' is not a number.*`missing`"),
        (CLEAN.replace("14", "1_4"), {}, r"line 4, column 'dose': '1_4' is not a number"),
        (CLEAN.replace("14", "inf"), {}, r"line 4, column 'dose': the value is infinite"),
        (CLEAN.replace("1.5", "1e999"), {}, r"line 2, column 'größe': the value is infinite"),
        (CLEAN.replace("14", '"1,4"'), {}, r"line \d, column .*decimal mark.*`decimal`"),
        ("a;y\n1.234;0\n12;1\n", {}, r"line 2, column 'a': '1.234' could be.*`decimal`"),
        ('a,y\n"1,234",0\n12,1\n', {}, r"line 2, column 'a': '1,234' could be.*`decimal`"),
        (CLEAN.replace("3,14,", "3,"), {}, r"line 4: found 4 value\(s\), but line 1 has 5"),
        (CLEAN.replace("3,14,", "3,1,4,1,"), {}, r"line 4: found 7 value"),
        (CLEAN.replace("1.5,1200", "1.5"), {}, r"line 2: found 4 value"),
        ("who,a,y\nAl,1,2\nBo,2,3\nTotal,3,5\n", {}, r"line 4, column 'who'.*summary"),
        (CLEAN + "Total,1229\n", {}, r"line 6: found 2 value"),
        (CLEAN.replace("dark blue", '"dark blue'), {}, r"line 3: a quoted value is not closed"),
        (CLEAN.replace("dose", "SICK"), {"target": "Sick"}, r"could be any of 'SICK', 'sick'"),
        (CLEAN, {"target": "ill"}, r"no column 'ill'.*'größe', 'dose'"),
        (CLEAN, {"ignore": "nothing"}, r"no column 'nothing', which `ignore` names"),
        (CLEAN, {"task": "colour"}, r"line 5, column 'colour': the task is missing"),
        (CLEAN, {"task": "sick", "target": "sick"}, r"'sick' is a target"),
        (
            CLEAN + "1,2,green,south,0\n",
            {"target": ["dose", "colour"]},
            r"column 'colour'.*three or more classes",
        ),
        (CLEAN, {"target": "dose", "kind": "labels"}, r"line 5, column 'dose'.*two values"),
        (CLEAN, {"target": "site", "kind": "regression"}, r"line 2, column 'site'.*`kind`"),
        ("w,y\n5 kg,0\n6 kg,1\n7 kg,1\n", {}, r"line 2, column 'w'.*unit"),
        ("400,410,kind\n1,2,a\n3,4,b\n", {}, r"line 1: cannot tell.*`header`"),
        ("a,y\n<1,0\n<1,0\n<1,0\n2.5,1\n3.5,1\n", {}, r"line 2, column 'a': '<1' is not a number"),
        ("0,1,2,3,0\n5,6,7,8,1\n", {}, r"line 1: this row looks like column numbers"),
        ("a,y\n1,\n2,\n", {}, r"empty in every row"),
    ],
)
def test_doubtful_files_name_the_place_and_the_remedy(write, text, options, message):
    with pytest.raises(DataError, match=rf"a\.csv.*{message}"):
        read_dataset(write("a.csv", text), **options)


def test_options_settle_what_is_doubtful(write):
    path = write("a.csv", "a;y\n1.234;0\n-999;1\n")
    assert_array_equal(read_dataset(path, decimal=".", missing=-999).X, [[1.234], [NAN]])
    assert_array_equal(read_dataset(path, decimal=",").X, [[1234], [-999]])
    path = write("a.csv", "400,410,kind\n1,2,a\n3,4,b\n")
    assert read_dataset(path, header=1).feature_names == ["400", "410"]
    assert read_dataset(path, target="kind").feature_names == ["400", "410"]
    assert read_dataset(path, header=0).X.shape == (3, 2)
    path = write("a.csv", "město,y\nPlzeň,0\nBrno,1\n", "cp1250")
    assert read_dataset(path, encoding="cp1250").categories == {"město": ["Brno", "Plzeň"]}


def test_a_file_without_a_header_loses_no_row(write):
    dataset = read_dataset(write("a.data", "5.1,3.5,cat\n4.9,3.0,dog\n4.7,3.2,cat\n"))
    assert dataset.y.tolist() == ["cat", "dog", "cat"]
    assert read_dataset(write("b.txt", "1  2.5 0\n 3 4.5 1\n"), target=1).y.tolist() == [1, 3]


@pytest.mark.parametrize(
    ("values", "task", "kind"),
    [
        ("a b c a b c", None, "classes"),
        ("1 2 3 1 2 3", None, "classes"),
        ("1 2 3 1 2 3", "t", "regression"),
        ("no yes no no yes no", None, "classes"),
        ("died well died well well well", "t", "labels"),
        ("120 95 340 87 120 56", None, "regression"),
        ("0.5 1 1.5 0.5 1 1.5", None, "regression"),
    ],
)
def test_the_kind_is_inferred_and_can_be_overruled(write, values, task, kind):
    path = write("a.csv", "x,t,y\n" + "".join(f"1,1,{value}\n" for value in values.split()))
    assert read_dataset(path, task=task).kind == kind
    assert read_dataset(path, task=task, kind="classes").kind == "classes"


def test_names_and_codes_keep_their_spelling(write):
    text = "x,zip,region,y\n1,01234,NA,1.10\n2,1234,EU,1.1\n3,01234,NA,007\n"
    dataset = read_dataset(write("a.csv", text), task="region", categorical="zip", kind="classes")
    assert dataset.categories == {"zip": ["01234", "1234"]}
    assert dataset.task.tolist() == ["NA", "EU", "NA"]
    assert dataset.y.tolist() == ["1.10", "1.1", "007"]


def test_a_test_file_is_matched_by_name(write):
    train = write("train.csv", "id,a,colour,l1,l2\n1,1,red,0,1\n2,2,blue,1,0\n")
    test = write("test.tsv", "L2\tColour\tl1\t A\n1\tgreen\t\t3,5\n")
    dataset = read_dataset(train, target="l*", ignore="id", test=test)
    assert dataset.categories == {"colour": ["blue", "green", "red"]}
    assert_array_equal(dataset.X, [[1, 2], [2, 0], [3.5, 1]])
    assert_array_equal(dataset.y, [[0, 1], [1, 0], [NAN, 1]])
    with pytest.raises(DataError, match=r"test\.tsv lacks 1 column.*'id'"):
        read_dataset(train, target="l*", test=test)


def test_every_decision_is_noted(write):
    text = "Trial\n,patient_id,smokes,y\n0,7,yes,a\n1,8,no,A\n2,,no,\n3,9,no,b\n"
    notes = " ".join(read_dataset(write("a.csv", text)).notes)
    for expected in [
        "as a title: 'Trial'",
        "row names",
        "The target is 'y'",
        "Yes and no are read as 1 and 0 in 'smokes'",
        "differ in letter case are kept apart: 'a', 'A'",
        "named like identifiers: 'patient_id'",
        "1 feature value(s) are missing",
        "1 row(s) have no known target",
    ]:
        assert expected in notes

"""Generated tables survive a round trip, and mutated files give a result or our own error."""

import csv
import io
import random

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_array_equal
from scipy import sparse

from ilsvm.datasets import DataError, read_dataset
from ilsvm.datasets.columns._numbers import parse_number

seeded = settings(
    max_examples=40,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
floats = st.floats(allow_nan=False, allow_infinity=False)
matrices = arrays(float, st.tuples(st.integers(3, 6), st.integers(1, 4)), elements=floats)
# Awkward words, between letters so that none is a number, a gap or padded with spaces.
words = st.text(",;'\"%?{}\\@#:é|", max_size=5).map(lambda middle: f"a{middle} z")
word_lists = st.lists(words, min_size=6, max_size=6)


@seeded
@given(floats, st.sampled_from([".,", ",.", ", ", ".'"]))
def test_formatted_numbers_parse_exactly(value, marks):
    text = f"{value:,}".translate(str.maketrans(".,", marks))
    assert parse_number(text, marks[0]) == value


@seeded
@given(matrices, word_lists, st.sampled_from(",;\t"), st.sampled_from(["\n", "\r\n", "\r"]))
def test_csv_round_trip(write, X, classes, delimiter, ending):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=delimiter, lineterminator=ending)
    writer.writerow([f"col {j}" for j in range(X.shape[1])] + ["y"])
    for row, label in zip(X.tolist(), classes, strict=False):
        numbers = [f"{value:.17e}" for value in row]
        writer.writerow([n.replace(".", ",") if delimiter == ";" else n for n in numbers] + [label])
    dataset = read_dataset(write("a.csv", text.getvalue()))
    assert_array_equal(dataset.X, X)
    assert dataset.y.tolist() == classes[: len(X)]


@seeded
@given(matrices, word_lists, st.booleans(), st.sampled_from("'\""))
def test_arff_round_trip(write, X, classes, is_sparse, mark):
    def quoted(word):
        return mark + word.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark

    names = [f"{classes[j]}{j}" for j in range(X.shape[1])]
    lines = [f"@attribute {quoted(name)} real" for name in names]
    lines += ["@attribute y {" + ", ".join(map(quoted, classes)) + "}", "@data"]
    for row, label in zip(X.tolist(), classes, strict=False):
        items = [*map(repr, row), quoted(label)]
        pairs = (f"{j} {v}" for j, v in enumerate(items) if v not in ("0.0", quoted(classes[0])))
        lines.append("{" + ",".join(pairs) + "}" if is_sparse else ",".join(items))
    dataset = read_dataset(write("a.arff", "\n".join(lines)))
    assert dataset.feature_names == names
    assert_array_equal(sparse.csr_array(dataset.X).toarray(), X)
    assert dataset.y.tolist() == classes[: len(X)]


@seeded
@given(matrices, st.randoms(use_true_random=False), st.booleans())
def test_libsvm_agrees_with_scikit_learn(tmp_path, X, rng, zero_based):
    from sklearn.datasets import dump_svmlight_file, load_svmlight_file

    X = np.clip(X, -1e300, 1e300)  # scikit-learn writes 16 digits, which can round up to infinity
    Y = np.array([[rng.random() < 0.5 for _ in range(3)] for _ in X], dtype=int)
    X[0], Y[0] = 1, 1  # so that the width and the labels can be known
    Y[~X.any(axis=1), 0] = 1  # scikit-learn drops a row with nothing in it
    path = str(tmp_path / "a.svm")
    dump_svmlight_file(X, Y, path, zero_based=zero_based, multilabel=True)
    dataset = read_dataset(path)
    assert_array_equal(dataset.X.toarray(), load_svmlight_file(path, multilabel=True)[0].toarray())
    assert_array_equal(dataset.y, Y)


def mutate(raw, rng):
    start = rng.randrange(len(raw))
    end = min(len(raw), start + rng.choice([1, 1, 2, 8]))
    junk = rng.choice([b'"', b"'", b",", b"\n", b"{", b":", b"-", b" ", b"9" * 30, b"\xff", b"?"])
    return rng.choice(
        [
            raw[:start],
            raw[:start] + raw[end:],
            raw[:start] + junk + raw[start:],
            raw[:start] + junk + raw[end:],
            raw[:end] + raw[start:],
            raw[:start] + rng.randbytes(end - start) + raw[end:],
            raw[:start] + rng.randbytes(end - start) + raw[end:],
        ]
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("kind", ["classes", "labels"])
def test_mutated_files_give_a_result_or_our_error(stored, kind):
    path, options = stored(kind)
    original, rng = path.read_bytes(), random.Random(path.name + kind)
    for number in range(20 if len(original) > 2000 else 100):
        mutant = path.with_name(f"{number}-{path.name}")
        mutant.write_bytes(mutate(original, rng))
        try:
            dataset = read_dataset(mutant, **options)
        except DataError as error:
            assert path.name in str(error)
        else:
            assert dataset.X.shape == (len(dataset.y), len(dataset.feature_names))
            assert not np.isinf(sparse.csr_array(dataset.X).data).any()

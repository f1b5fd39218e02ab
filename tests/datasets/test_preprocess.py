"""The in-fold preprocessor."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from ilsvm.datasets import Preprocessor

NAN = np.nan
COLUMNS = (["colour", "size"], {"colour": ["blue", "green", "red"]})
TRAIN = np.array([[0, 1], [2, NAN], [NAN, 5], [0, 0]])


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scale", [False, True])
def test_scikit_learns_contract(scale):
    check_estimator(Preprocessor(scale=scale))


def test_clean_numbers_pass_untouched_or_are_standardised():
    X = np.random.default_rng(0).normal(size=(20, 3)) * [1, 100, 0] + 0.1
    assert Preprocessor().fit_transform(X) is X
    assert_allclose(Preprocessor(scale=True).fit_transform(X), StandardScaler().fit_transform(X))
    scaled = Preprocessor(scale=True).fit_transform(sparse.csr_array(X))
    assert_allclose(scaled.toarray(), StandardScaler(with_mean=False).fit_transform(X))


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_only_training_rows_decide_means_and_indicators(form):
    fitted = Preprocessor(*COLUMNS).fit(form(TRAIN))
    held = form(np.array([[1, NAN], [2, 100], [NAN, 0]]))
    out = fitted.transform(held)
    assert sparse.issparse(out) == sparse.issparse(held)
    assert list(fitted.get_feature_names_out()) == ["size", "colour=", "colour=blue", "colour=red"]
    assert_array_equal(
        sparse.csr_array(out).toarray(), [[2, 0, 0, 0], [100, 0, 0, 1], [0, 1, 0, 0]]
    )
    assert np.isnan(sparse.csr_array(held).data).sum() == 2  # the input is not changed


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_gaps_in_training_are_marked_on_request(form):
    fitted = Preprocessor(["a", "b"], mark_missing=True).fit(form([[1, 2], [3, NAN]]))
    assert list(fitted.get_feature_names_out()) == ["a", "b", "b="]
    assert fitted.sources_.tolist() == [0, 1, 1]
    for row, expected in ([NAN, NAN], [2, 2, 1]), ([5, 6], [5, 6, 0]):
        assert_array_equal(sparse.csr_array(fitted.transform(form([row]))).toarray(), [expected])


def test_a_data_frame_is_matched_by_name():
    fitted = Preprocessor(*COLUMNS).fit(TRAIN)
    frame = pd.DataFrame({"id": [7, 8, 9], " Size": [3, None, 1], "COLOUR": ["Red", "pink", None]})
    assert_array_equal(fitted.transform(frame), [[3, 0, 0, 1], [2, 0, 0, 0], [1, 1, 0, 0]])
    with pytest.raises(ValueError, match=r"lacks 1 column.*'colour'"):
        fitted.transform(frame.drop(columns="COLOUR"))

import numpy as np
from scipy import stats

from ilsvm.core.evidence.noise import moderated_variances


def test_the_prior_that_drew_the_variances_is_found():
    rng = np.random.default_rng(0)
    freedom = rng.choice([0.0, 2.0, 9.0], 6000)
    true = 7.0 * 5 / rng.chisquare(5, len(freedom))
    squares = true * rng.gamma(freedom / 2, 2)
    variances, total = moderated_variances(squares, freedom)
    np.testing.assert_allclose(total - freedom, 5, rtol=0.1)
    np.testing.assert_allclose(variances, (35 + squares) / (5 + freedom), rtol=0.07)
    errors = rng.normal(size=len(true)) * np.sqrt(true / variances)
    assert abs(np.mean(np.abs(errors) < stats.t.ppf(0.95, total)) - 0.9) < 0.015


def test_alike_tasks_share_one_variance_though_one_has_no_error():
    squares = np.r_[0.0, np.full(40, 12.0)]
    variances, _ = moderated_variances(squares, np.full(41, 4.0))
    np.testing.assert_allclose(variances, 3, rtol=0.01)

"""The mixed model, against statsmodels, repeated rows and known truth."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

from ilsvm.core import mixed
from ilsvm.core.mixed import fit_mixed


def draw(rng, rows=300, classes=60, raters=8, spreads=(0.8, 0.6, 0.5)):
    """Classes, a third with one row, nested in schools and crossed with raters."""
    room = np.r_[np.arange(classes), rng.integers(classes * 2 // 3, size=rows - classes)]
    codes = [room // 4, room, np.resize(rng.permutation(raters), rows)]
    effects = [rng.normal(0, s, c.max() + 1) for s, c in zip(spreads, codes, strict=True)]
    x = rng.normal(size=rows)
    return codes, effects, x, 0.7 * x + sum(u[c] for u, c in zip(effects, codes, strict=True))


def test_variances_are_statsmodels():
    api = pytest.importorskip("statsmodels.formula.api")
    rng = np.random.default_rng(0)
    codes, _, x, mean = draw(rng)
    y = mean + rng.normal(size=300)
    frame = pd.DataFrame(dict(zip("abc", codes, strict=True)) | {"x": x, "y": y})
    parts = {name: f"0 + C({name})" for name in "abc"}
    oracle = api.mixedlm("y ~ x", frame, groups=np.ones(300), vc_formula=parts).fit()
    found = fit_mixed(y, codes, np.c_[x, 2 * x, np.ones(300)])
    assert_allclose([f.variance for f in found.factors], oracle.vcomp, rtol=0.01)
    assert found.noise == pytest.approx(oracle.scale, rel=0.01)
    assert found.explained == pytest.approx(oracle.fe_params["x"] ** 2 * x.var(), rel=0.01)
    assert_allclose(found.fitted, oracle.fittedvalues, atol=0.1)


def test_counts_are_repeated_rows_and_sampling_weights_have_no_scale():
    rng = np.random.default_rng(0)
    codes, _, x, mean = draw(rng)
    y, counts = mean + rng.normal(size=300), rng.integers(1, 4, 300)
    rows = np.repeat(np.arange(300), counts)
    pairs = [
        (fit_mixed(y, codes, x, counts), fit_mixed(y[rows], [c[rows] for c in codes], x[rows])),
        (fit_mixed(y, codes, x), fit_mixed(y, codes, x, np.full(300, 1e3), sampling=True)),
    ]
    for one, other in pairs:
        for a, b in zip(one.factors, other.factors, strict=True):
            assert_allclose(np.hstack(a), np.hstack(b), atol=1e-3)


@pytest.mark.parametrize("family", ["normal", "binary", "poisson", "gamma"])
def test_intervals_cover_even_for_groups_of_one_row(family):
    rng, covered, single = np.random.default_rng(0), [], []
    for _ in range(2):
        codes, effects, x, mean = draw(rng, 6000, 450, 10)
        y = {
            "normal": mean + rng.normal(size=6000),
            "binary": rng.random(6000) < expit(mean),
            "poisson": rng.poisson(np.exp(mean)),
            "gamma": rng.gamma(3, np.exp(mean) / 3),
        }[family]
        found = fit_mixed(y, codes, x, family=family)
        for f, u, code in zip(found.factors, effects, codes, strict=True):
            covered += list(abs(f.effect - u + u.mean()) < 1.96 * f.contrast_deviation)
            single += list(np.bincount(code) == 1)
    assert 0.92 < np.mean(covered) < 0.98
    assert 0.91 < np.mean(covered, where=single) < 0.99


def test_too_many_levels_to_invert_give_nearly_the_same(monkeypatch):
    rng = np.random.default_rng(0)
    codes, _, x, mean = draw(rng, 4000, 800, 40)
    y = mean + rng.normal(size=4000)
    exact = fit_mixed(y, codes, x)
    monkeypatch.setattr(mixed, "_DENSE_LEVELS", 180)
    for a, b in zip(exact.factors, fit_mixed(y, codes, x).factors, strict=True):
        assert np.std(a.effect - b.effect) < 0.1 * a.effect.std()
        assert np.median(b.deviation / a.deviation) == pytest.approx(1, abs=0.15)


@pytest.mark.parametrize("y", [np.zeros(6), np.arange(6.0) // 2])
def test_a_target_without_noise_gives_numbers(y):
    found = fit_mixed(y, [np.arange(6) // 2, np.zeros(6, dtype=int)])
    assert_allclose(found.fitted, y, atol=1e-3)
    assert all(np.isfinite(np.hstack(f)).all() for f in found.factors)

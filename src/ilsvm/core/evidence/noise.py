"""Each task's noise variance, drawn towards the other tasks' as far as they agree."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import betaln

from ilsvm._util.arrays import Array


def moderated_variances(squares: Array, freedom: Array) -> tuple[Array, Array]:
    """Each task's variance and its degrees of freedom, from a sum of squares with `freedom`.

    The variances share a prior that is worth d observations of size s². Then squares / freedom is
    s² times F(freedom, d), and d and s² are those that make this likeliest. Alike tasks give a
    large d, and so all get the pooled variance.
    """
    pooled = squares.sum() / freedom.sum()
    # A task whose targets are all equal would pull s² to zero.
    told = (freedom > 0) & (squares > 1e-12 * pooled * freedom)
    sums, counts = squares[told] / pooled, freedom[told]

    def deviance(logarithms: Array) -> float:
        d, size = np.exp(logarithms)
        terms = counts * np.log(d * size) + (d + counts) * np.log1p(sums / (d * size))
        return float(np.sum(terms + 2 * betaln(counts / 2, d / 2)))

    bounds = np.log([(1.0, 1e4), (1e-12, 1e3)])
    d, size = np.exp(minimize(deviance, np.log([10.0, 1.0]), bounds=bounds).x)
    return (d * size * pooled + squares) / (d + freedom), np.minimum(d + freedom, freedom.sum())

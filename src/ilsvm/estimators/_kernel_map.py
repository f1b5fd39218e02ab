"""An RBF feature map whose width follows the data's scale."""

from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.kernel_approximation import Nystroem
from sklearn.preprocessing import StandardScaler
from sklearn.utils.validation import check_is_fitted, check_scalar, validate_data


class RBFMap(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """scikit-learn's `Nystroem` map, set up so that one grid of `gamma` suits any data.

    Follow it with `scaling="overall"`: scaling its columns one by one would change the kernel.

    Parameters
    ----------
    gamma : float, default=1.0
        The kernel is exp(−gamma · ‖x − x'‖² / total variance of X).
    n_components : int, default=1000
        The most training rows to use as landmarks.
    random_state : int, RandomState or None, default=None
        Chooses the landmarks.

    Attributes
    ----------
    nystroem_ : Nystroem
        The fitted map. It holds the landmarks.
    n_features_in_, feature_names_in_ : int, array of str
        The number of X's columns and, if it was a DataFrame, their names.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from sklearn.pipeline import make_pipeline
    >>> from ilsvm import MTILSVMClassifier, RBFMap
    >>> X, y = make_circles(noise=0.1, factor=0.3, random_state=0)
    >>> classifier = MTILSVMClassifier(scaling="overall", random_state=0)
    >>> model = make_pipeline(RBFMap(n_components=20, random_state=0), classifier).fit(X, y)
    >>> model.score(X, y) > 0.9
    True
    """

    _stored = ("nystroem_",)

    def __init__(self, gamma: float = 1.0, n_components: int = 1000, random_state: Any = None):
        self.gamma = gamma
        self.n_components = n_components
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        check_scalar(self.gamma, "gamma", Real, min_val=0, include_boundaries="neither")
        check_scalar(self.n_components, "n_components", Integral, min_val=1)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64)
        variance = StandardScaler(with_mean=False).fit(X).var_.sum() or 1.0
        self.nystroem_ = Nystroem(
            gamma=self.gamma / variance,
            n_components=min(self.n_components, X.shape[0]),
            random_state=self.random_state,
        ).fit(X)
        return self

    def transform(self, X: Any) -> Any:
        check_is_fitted(self)
        X = validate_data(self, X, accept_sparse="csr", dtype=np.float64, reset=False)
        return self.nystroem_.transform(X)

    @property
    def _n_features_out(self) -> int:
        return len(self.nystroem_.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

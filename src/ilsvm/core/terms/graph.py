"""The manifold constraint: neighbouring rows get similar latent features."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.neighbors import kneighbors_graph
from sklearn.utils import check_array, check_scalar

from ilsvm._util.arrays import Array
from ilsvm.core.inputs import column_moments

from .base import Evaluation, Term
from .data import TrainingData

# These and the defaults were chosen on generated data and on design sets' training rows.
_CODE_WEIGHT, _PROJECTION_WEIGHT = 10.0, 0.03
_FIRST_COLUMNS = 32
_SMOOTHING_STEPS = 10


@dataclass(eq=False)
class GraphConstraint(Term):
    """Neighbouring rows, labelled or not, get similar latent features.

    The term is  smoothness · R − log det(I + V).  R is half the mean squared distance between the
    features at an edge's two ends, and V is the features' covariance. R alone would be least for
    constant features, so the second part rewards those that vary.

    Parameters
    ----------
    graph : dense or sparse matrix of shape (n_rows, n_rows), optional
        The edges' weights, none negative, over the rows of X and then those of `X_unlabeled`.
        Directions and the diagonal are ignored. By default each row is joined to its nearest
        neighbours in the model's scaled inputs.
    n_neighbors : int, default=10
        The neighbours of each row, when no graph is given.
    weight : float, default=1.0
        Multiplies the term, in a unit that adapts to the data.
    smoothness : float, default=5.0
        A feature is rewarded if its R is under 1 / smoothness of its variance, and else penalised.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import load_iris
    >>> from ilsvm import ILSVMClassifier
    >>> from ilsvm.core import GraphConstraint
    >>> X, y = load_iris(return_X_y=True)
    >>> few = np.where(np.arange(150) % 10 == 0, y, np.nan)
    >>> model = ILSVMClassifier(constraints=[GraphConstraint()], n_estimators=1, random_state=0)
    >>> model.fit(X, few).score(X, y) > 0.8
    True
    """

    graph: Any = None
    _: KW_ONLY
    n_neighbors: int = 10
    weight: float = 1.0
    smoothness: float = 5.0

    def __post_init__(self) -> None:
        if hasattr(self.graph, "to_numpy"):  # a model file cannot hold a DataFrame
            self.graph = self.graph.to_numpy()

    def prepare(self, data: TrainingData) -> None:
        check_scalar(self.n_neighbors, "n_neighbors", Integral, min_val=1)
        for name in ("weight", "smoothness"):
            if not (isinstance(value := getattr(self, name), Real) and 0 < float(value) < np.inf):
                raise ValueError(f"GraphConstraint's {name} must be above 0, got {value!r}.")
        edges = self._neighbours(data) if self.graph is None else self._given(data.X.shape[0])
        rows = sparse.diags_array(data.sample_weight)
        edges = rows @ (edges + edges.T - 2 * sparse.diags_array(edges.diagonal())) @ rows
        if not edges.sum() > 0:
            raise ValueError("GraphConstraint's graph joins no two rows that have weight.")
        self._edges = sparse.csr_array(edges / edges.sum())
        # A row counts in V by its degree, so the term leaves a row without edges alone.
        self._shares = self._edges.sum(axis=1)[:, None]
        self._data, self._nats, self._scale = data, self.weight * data.unit * _CODE_WEIGHT, 1.0
        if data.projection:  # a feature sums the inputs, so its size grows with theirs
            variances = column_moments(data.X, data.sample_weight)[1] / data.scale**2
            self._nats = self.weight * data.unit * _PROJECTION_WEIGHT
            self._scale = (variances.sum() or 1.0) ** -0.5

    def evaluate(self, psi: Array, state: Any) -> Evaluation:
        features = self._scale * self._data.features(psi)
        centred = features - self._shares.T @ features
        weighted = self._shares * centred
        rough = self.smoothness * (weighted - self._edges @ centred)  # the Laplacian's product
        volume = np.eye(psi.shape[1]) + centred.T @ weighted
        value = np.vdot(centred, rough) - np.linalg.slogdet(volume)[1]
        pull = 2 * self._nats * self._scale * (weighted @ np.linalg.inv(volume) - rough)
        return Evaluation(self._nats * value, self._data.pull_on_psi(pull))

    def propose(self, psi: Array, state: Any, limit: int, rng: np.random.Generator) -> Array | None:
        """To start from, codes that halve the graph across few edges: noise, smoothed and cut."""
        if psi.shape[1] or self._data.projection:
            return None
        signal = rng.standard_normal((len(psi), min(limit, _FIRST_COLUMNS)))
        for _ in range(_SMOOTHING_STEPS):
            signal = self._edges @ signal / np.maximum(self._shares, 1e-300)
        joined = self._shares[:, 0] > 0
        return np.where(joined[:, None], signal > np.median(signal[joined], axis=0), 0.5)

    def _neighbours(self, data: TrainingData) -> sparse.csr_array:
        """Rows without weight are nobody's neighbours."""
        rows = np.flatnonzero(data.sample_weight)
        if len(rows) < 2:
            raise ValueError("GraphConstraint needs more than 1 sample with a weight above zero.")
        X = data.X[rows] if sparse.issparse(data.X) else data.X[rows] - data.centre
        count = min(self.n_neighbors, len(rows) - 1)
        found = kneighbors_graph(X @ sparse.diags_array(1 / data.scale), count).tocoo()
        shape = (data.X.shape[0],) * 2
        return sparse.csr_array((found.data, (rows[found.row], rows[found.col])), shape=shape)

    def _given(self, n_rows: int) -> sparse.csr_array:
        graph = check_array(self.graph, accept_sparse="csr", dtype=float, input_name="graph")
        if graph.shape != (n_rows, n_rows):
            raise ValueError(
                f"GraphConstraint's graph has shape {graph.shape}, but X and X_unlabeled have "
                f"{n_rows} rows. Cross-validation does not split a graph."
            )
        if graph.min() < 0:
            raise ValueError("GraphConstraint's graph has a negative weight.")
        return sparse.csr_array(graph)

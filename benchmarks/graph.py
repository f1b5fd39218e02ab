"""What `GraphConstraint()` adds when five rows a class have labels and the rest have none."""

import time
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.semi_supervised import LabelSpreading

from ilsvm import ILSVMClassifier
from ilsvm.core import GraphConstraint

from .common import Row, load

_LABELLED, _DRAWS = 5, 5
# The best of 15 settings on the data that chose the constraint's defaults.
_SPREADING: dict[str, Any] = {"kernel": "knn", "n_neighbors": 10, "alpha": 0.9, "max_iter": 1000}


def few_labels() -> Iterator[Row]:
    for name, title in (("digits", "Digits"), ("mfeat", "mfeat")):
        dataset, _ = load(name)
        y = np.unique(dataset.y, return_inverse=True)[1]
        yield from _compare(title, dataset.X, y)


def _compare(title: str, X: Any, y: Any) -> Iterator[Row]:
    """Accuracy on the rows whose labels were hidden."""
    scores, seconds, rises = defaultdict(list), defaultdict(list), 0
    for draw in range(_DRAWS):
        rng, hidden = np.random.default_rng(draw), np.ones(len(y), dtype=bool)
        for label in np.unique(y):
            hidden[rng.choice(np.flatnonzero(y == label), _LABELLED, replace=False)] = False
        for key, constraints in (("graph", [GraphConstraint()]), ("no constraint", None)):
            model = ILSVMClassifier(constraints=constraints, random_state=draw)
            start = time.process_time()
            model.fit(X, np.where(hidden, np.nan, y))
            seconds[key].append(time.process_time() - start)
            scores[key].append(model.score(X[hidden], y[hidden]))
            rises += sum((np.diff(m.objective_history_) > 0).sum() for m in model.estimators_)
        start = time.process_time()
        # It gets the same scaled inputs, and so the same neighbours.
        peer = LabelSpreading(**_SPREADING).fit(X / model.scale_, np.where(hidden, -1, y))
        seconds["`LabelSpreading`"].append(time.process_time() - start)
        scores["`LabelSpreading`"].append(np.mean(peer.transduction_[hidden] == y[hidden]))

    def summary(key: str) -> str:
        return f"{np.median(seconds[key]):.2g} s, accuracy {np.mean(scores[key]):.3f}"

    for other in ("no constraint", "`LabelSpreading`"):
        gains = np.subtract(scores["graph"], scores[other])
        yield (
            f"`GraphConstraint()`, {title}",
            f"{summary('graph')}, {rises} rises of the objective",
            f"{other}: {summary(other)}",
            f"{gains.mean():+.4f}, from {gains.min():+.3f} to {gains.max():+.3f}",
        )

"""Time and memory on generated problems."""

import resource
import sys
import tracemalloc
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

import numpy as np
from scipy import sparse

from ilsvm import ILSVMClassifier, MTILSVMClassifier, MTILSVMRegressor

from .common import Case, Row, timed

HELD_OUT = 1000


def growth() -> Iterator[Row]:
    for work, build, usual, larger in [
        ("Labels: 1500 to 15,000 rows", _labels, (1500, 100, 14), (15_000, 100, 14)),
        ("Labels: 14 to 140 tasks", _labels, (1500, 100, 14), (1500, 100, 140)),
        ("Own rows: 139 to 1390 tasks", own_rows, (139,), (1390,)),
        ("Classes: 1500 to 15,000 rows", _classes, (1500, 100, 10, 1), (15_000, 100, 10, 1)),
    ]:
        yield grown(work, build(*usual), build(*larger), repeats=5)


def grown(work: str, usual: Case, larger: Case, repeats: int) -> Row:
    small, big = timed(usual, larger, repeats=repeats)
    low, high = map(_peak_megabytes, (usual, larger))
    ratio = f"{big.seconds / small.seconds:.1f} × the time, {high / low:.1f} × the memory"
    return work, f"{big}, {high:.0f} MB", f"the usual size: {small}, {low:.0f} MB", ratio


def flickr() -> Iterator[Row]:
    yield apart("Flickr's size: 3411 × 634, 13 classes, defaults", _classes, 3411, 634, 13, "auto")


def large() -> Iterator[Row]:
    yield apart("200,000 × 100, 20 labels", _labels, 200_000, 100, 20)
    yield apart("Sparse 20,000 × 20,000 at 0.5%, 50 labels", _sparse_labels, 20_000, 50)


def _peak_megabytes(case: Case) -> float:
    """What the fit itself allocates."""
    tracemalloc.start()
    timed(case, repeats=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e6


def apart(work: str, build: Callable[..., Case], *size: Any) -> Row:
    # A spawned process would inherit this one's peak memory.
    with ProcessPoolExecutor(1, get_context("forkserver")) as pool:
        return work, pool.submit(_whole_process, build, size).result(), "", ""


def _whole_process(build: Callable[..., Case], size: tuple[Any, ...]) -> str:
    (timing,) = timed(build(*size), repeats=1)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )
    return f"{timing}, {peak / 1e9:.2f} GB for the whole process"


def factor_data(rows: int, width: int, outputs: int) -> tuple[Any, Any]:
    """Inputs with twenty factors, and noisy scores of the factors."""
    rng = np.random.default_rng(0)
    loadings, weights = rng.standard_normal((20, width)), rng.standard_normal((20, outputs))
    factors = rng.standard_normal((rows + HELD_OUT, 20))
    X = factors @ loadings + 3 * rng.standard_normal((len(factors), width))
    return X, factors @ weights + 2 * rng.standard_normal((len(factors), outputs))


def _classifier(model: Any, X: Any, y: Any) -> Case:
    return (
        lambda: model.fit(X[HELD_OUT:], y[HELD_OUT:]),
        lambda fitted: f"accuracy {fitted.score(X[:HELD_OUT], y[:HELD_OUT]):.3f}",
    )


def _labels(rows: int, width: int, count: int) -> Case:
    X, scores = factor_data(rows, width, count)
    return _classifier(MTILSVMClassifier(random_state=0), X, scores > 0)


def _classes(rows: int, width: int, count: int, n_estimators: int | str) -> Case:
    X, scores = factor_data(rows, width, count)
    model = ILSVMClassifier(n_estimators=n_estimators, random_state=0)
    return _classifier(model, X, scores.argmax(axis=1))


def _sparse_labels(side: int, count: int) -> Case:
    rng = np.random.default_rng(0)
    X = sparse.random_array((side + HELD_OUT, side), density=0.005, format="csr", rng=rng)
    scores = X @ rng.standard_normal((side, 5)) @ rng.standard_normal((5, count))
    return _classifier(MTILSVMClassifier(random_state=0), X, scores > np.median(scores, axis=0))


def own_rows(count: int, model: Any = None) -> Case:
    X, scores = factor_data(80 * count, 27, 3)
    task = np.arange(len(X)) % count
    y = np.sum(scores * np.random.default_rng(1).normal([1, 0, 0], 0.3, (count, 3))[task], axis=1)
    new, old, model = (
        slice(HELD_OUT),
        slice(HELD_OUT, None),
        model or MTILSVMRegressor(random_state=0),
    )
    return (
        lambda: model.fit(X[old], y[old], task=task[old]),
        lambda fitted: f"R² {fitted.score(X[new], y[new], task=task[new]):.3f}",
    )

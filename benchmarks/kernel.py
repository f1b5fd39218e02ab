"""The kernel model's time and memory, beside CatBoost's and as the rows grow."""

import re
import tempfile
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor, baselines, load_model
from ilsvm.datasets import Preprocessor

from .common import Case, Row, compare, load, timed
from .scale import HELD_OUT, apart

_ROWS = 2000


def ours(kind: str, **settings: Any) -> Any:
    model = KernelILSVMRegressor if kind == "regression" else KernelILSVMClassifier
    return model(random_state=0, **settings)


def arrays(name: str) -> tuple[Any, Any, Any, Any]:
    """The dataset, its inputs as numbers, and at most `_ROWS` training rows with the test rows."""
    dataset, (train, test) = load(name)
    train = np.random.default_rng(0).permutation(train)[:_ROWS]
    X = Preprocessor.for_dataset(dataset).fit(dataset.X[train]).transform(dataset.X)
    return dataset, X, train, test


def _catboost(kind: str, **settings: Any) -> Any:
    is_number = kind == "regression"
    model = baselines.DefaultCatBoostRegressor if is_number else baselines.DefaultCatBoostClassifier
    return model(**settings)


def _whole(model: Any, X: Any, y: Any, new: Any, **given: Any) -> Case:
    return lambda: model.fit(X, y, **given).predict(new), lambda _: ""


def small() -> Iterator[Row]:
    for name in ("steel", "exam"):
        dataset, X, train, test = arrays(name)
        models = ours(dataset.kind), _catboost(dataset.kind)
        cases = (_whole(model, X[train], dataset.y[train], X[test]) for model in models)
        mine, peer = timed(*cases, repeats=1)
        yield compare(f"{name}, {len(train)} × {X.shape[1]}", mine, "default CatBoost", peer)


def _curved(rows: int) -> tuple[Any, Any]:
    """Friedman's first function of five inputs, among twenty."""
    rng = np.random.default_rng(0)
    X = rng.random((rows + HELD_OUT, 20))
    a, b, c, d, e = X.T[:5]
    return X, 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e + rng.normal(
        size=len(X)
    )


def _fit(rows: int, **settings: Any) -> Case:
    X, y = _curved(rows)
    work = partial(ours("regression", **settings).fit, X[HELD_OUT:], y[HELD_OUT:])
    return work, lambda model: f"R² {model.score(X[:HELD_OUT], y[:HELD_OUT]):.4f}"


def threads() -> Iterator[Row]:
    """By the clock, so the machine must be idle."""
    seconds = []
    for rows, count in ((100, 1), (30_000, 1), (30_000, 2)):  # the first loads the compiled code
        work, start = _fit(rows, n_jobs=count)[0], time.perf_counter()
        work()
        seconds.append(time.perf_counter() - start)
    one, two = seconds[1:]
    yield (
        "30,000 rows",
        f"two threads: {two:.1f} s",
        f"one: {one:.1f} s",
        f"{one / two:.2f} × faster",
    )


def growth() -> Iterator[Row]:
    smaller, larger = (apart("", _fit, rows)[1] for rows in (100_000, 1_000_000))
    numbers = [re.match(r"(\S+) s.* (\S+) GB", text).groups() for text in (smaller, larger)]
    longer, more = np.divide(*np.array(numbers, dtype=float)[::-1])
    ratio = f"{longer:.1f} × the time, {more:.1f} × the memory"
    yield "A million rows of 20 inputs", larger, f"100,000 rows: {smaller}", ratio


def predicting() -> Iterator[Row]:
    from catboost import CatBoostRegressor

    X, y = _curved(30_000)
    peer = CatBoostRegressor(thread_count=1, verbose=0, allow_writing_files=False).fit(X, y)
    model = ours("regression").fit(X, y)
    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, name) for name in ("default", "exact", "peer")]
        savers = model.save, partial(model.save, keep_rows=True), peer.save_model
        cases = (
            (partial(save, str(file)), lambda _: "")
            for save, file in zip(savers, files, strict=True)
        )
        times = timed(*cases, repeats=1)
        saved = [
            f"{own}, {file.stat().st_size / 1e6:.1f} MB"
            for own, file in zip(times, files, strict=True)
        ]
        compact = load_model(files[0])
    yield "Saving", saved[0], f"with its rows: {saved[1]}", f"CatBoost: {saved[2]}"
    for count, repeats in ((1, 200), (10_000, 3)):
        new = np.random.default_rng(1).random((count, 20))
        for what, method in (("predictions", "predict"), ("intervals", "predict_interval")):
            works = (
                getattr(model, method),
                getattr(compact, method),
                partial(peer.predict, thread_count=1),
            )
            full, loaded, boosted = timed(
                *((partial(w, new), lambda _: "") for w in works), repeats=repeats
            )
            yield compare(f"{count:,} {what}", full, "CatBoost's predictions", boosted)
            yield compare(f"{count:,} {what} from the default file", loaded, "the full model", full)

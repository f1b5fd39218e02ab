"""What a model file without training rows costs, in accuracy and in the time to write it."""

import tempfile
import time
import tracemalloc
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import yaml
from sklearn.metrics import log_loss, mean_poisson_deviance, root_mean_squared_error

from ilsvm import load_model
from ilsvm.datasets import Preprocessor, make_folds

from .common import ROOT, Row, load
from .kernel import _curved, ours

_FITTED, _SCORED = 6000, 3000


def _saved(model: Any) -> Any:
    with tempfile.TemporaryDirectory() as folder:
        model.save(Path(folder, "model.nc"))
        return load_model(Path(folder, "model.nc"))


def fitted(name: str) -> tuple[Any, Any, Any, dict[str, Any]]:
    """A model of some training rows, and others to validate it on: X, y and any exposure."""
    dataset, (train, _) = load(name)
    rng = np.random.default_rng(0)
    train, held = make_folds(dataset, train, 5 if dataset.time is None else 2, 0)[-1]
    train = train[np.sort(rng.permutation(len(train))[:_FITTED])]
    held = rng.permutation(held)[:_SCORED]
    X = Preprocessor.for_dataset(dataset, as_table=True).fit(dataset.X[train]).transform(dataset.X)
    loss = {"count": "poisson", "ordinal": "ordinal"}.get(dataset.subkind or "", "squared")
    given = [
        {} if dataset.exposure is None else {"exposure": dataset.exposure[rows]}
        for rows in (train, held)
    ]
    model = ours(dataset.kind, loss=loss).fit(X.iloc[train], dataset.y[train], **given[0])
    return model, X.iloc[held], dataset.y[held], given[1]


def scores(model: Any, X: Any, y: Any, given: dict[str, Any]) -> tuple[float, float]:
    """The loss, and the coverage of 90% intervals."""
    if hasattr(model, "classes_"):
        return log_loss(y, model.predict_proba(X), labels=model.classes_), np.nan
    loss = mean_poisson_deviance if model.loss == "poisson" else root_mean_squared_error
    low, high = model.predict_interval(X, **given)
    return loss(y, model.predict(X, **given)), np.mean((low <= y) & (y <= high))


def cost() -> Iterator[Row]:
    """On the design tables, within their training rows."""
    studies = yaml.safe_load((ROOT / "config/studies/tables.yaml").read_text("utf-8"))["studies"]
    costs, shifts = [], []
    for name in studies["tables-design"]["datasets"]:
        if not name.endswith(("-forward", "-grouped")):
            with warnings.catch_warnings(action="ignore"):
                model, *rows = fitted(name)
                (loss, covered), (full, fully) = (scores(m, *rows) for m in (_saved(model), model))
            costs.append(loss / full - 1)
            shifts.append(covered - fully)
            own, beside = (
                f"{a:.4g}, covering {b:.1%}".removesuffix(", covering nan%")
                for a, b in ((loss, covered), (full, fully))
            )
            yield name, own, f"the full model: {beside}", f"{costs[-1]:+.1%}"
    reach = f"coverage moves by {np.nanmin(shifts):+.1%} to {np.nanmax(shifts):+.1%}"
    yield "The median", "", reach, f"{np.median(costs):+.1%}"


def growth() -> Iterator[Row]:
    found = []
    for rows in (100_000, 1_000_000):
        model = ours("regression").fit(*_curved(rows))
        tracemalloc.start()
        start = time.process_time()
        with warnings.catch_warnings(action="ignore"):
            _saved(model)
        found.append((time.process_time() - start, tracemalloc.get_traced_memory()[1] / 1e6))
        tracemalloc.stop()
    smaller, larger = (f"{seconds:.0f} s, {megabytes:.0f} MB" for seconds, megabytes in found)
    longer, more = np.divide(*found[::-1])
    ratio = f"{longer:.1f} × the time, {more:.1f} × the memory"
    yield "Saving a model of a million rows", larger, f"100,000 rows: {smaller}", ratio

"""The sampler: its speed, whether its chains agree, and its scores. Nothing is tuned."""

import warnings
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import f1_score

from ilsvm import ILSVMClassifier, MTILSVMClassifier, MTILSVMRegressor

from .common import Row, compare, load, timed

_GIBBS: dict[str, Any] = {"inference": "gibbs", "random_state": 0}
_DECOUPLED = {"joint": False, "n_draws": 100}  # its chains stay in their modes, however long


def speed() -> Iterator[Row]:
    dataset, (train, _) = load("yeast-river")
    X, y = dataset.X[train], dataset.y[train]
    sampled, plain = MTILSVMClassifier(**_GIBBS), MTILSVMClassifier(random_state=0)
    _compile()
    times = timed(*((partial(m.fit, X, y), lambda _: "") for m in (sampled, plain)), repeats=3)
    yield compare("Sampling Yeast", times[0], "the mean field", times[1])
    rates = (f"{name} {size / times[0].seconds:.1f}" for name, size in (sampled.ess_ or {}).items())
    yield "Effective draws a second", ", ".join(rates), "", ""

    X, Z = _planted(10_000, 0)
    for cls, y in ((MTILSVMClassifier, Z), (ILSVMClassifier, Z[:, :2].sum(axis=1))):
        model = cls(n_chains=1, n_draws=60, margin_weight=1.0, **_GIBBS)
        cases = ((partial(model.fit, X[:n], y[:n]), lambda _: "") for n in (10_000, 1000))
        many, few = timed(*cases, repeats=1)
        yield compare(f"120 sweeps of `{cls.__name__}`, 10,000 rows", many, "1000 rows", few)


def planted() -> Iterator[Row]:
    for seed in range(10, 13):
        X, Z = _planted(400, seed)
        fit = partial(ILSVMClassifier(**_GIBBS).fit, X, Z[:, :2].sum(axis=1))
        yield f"Six planted features, table {seed}", str(*timed((fit, _chains), repeats=1)), "", ""


def labels() -> Iterator[Row]:
    for name in ("yeast-river", "scene"):
        yield _scores(name, MTILSVMClassifier)


def school() -> Iterator[Row]:
    yield _scores("school", MTILSVMRegressor)


def classes() -> Iterator[Row]:
    for name in ("wikipedia", "mfeat", "scene15"):
        yield _scores(name, partial(ILSVMClassifier, include_inputs=False), latent_values="real")


def _scores(name: str, make: Any, **settings: Any) -> Row:
    """On the first split: the joint sampler, beside the decoupled one and the mean field."""
    dataset, (train, test) = load(name)
    X, y, task = dataset.X, dataset.y, dataset.task
    known, new = ({} if task is None else {"task": task[rows]} for rows in (train, test))

    def quality(model: Any) -> str:
        score = model.score(X[test], y[test], **new)
        words = [f"accuracy {score:.3f}"]
        if y.ndim == 2:
            predicted = model.predict(X[test])
            for kind in ("micro", "macro"):
                words.append(f"{kind} F1 {f1_score(y[test], predicted, average=kind):.3f}")
        if isinstance(model, MTILSVMRegressor):
            low, high = model.predict_interval(X[test], **new)
            inside = np.mean((low <= y[test]) & (y[test] <= high))
            words = [f"explains {score:.1%}", f"90% intervals cover {inside:.1%}"]
        return ", ".join([*words, _chains(model)] if model.r_hat_ else words)

    models = (
        make(**_GIBBS, **settings),
        make(**_GIBBS, **settings, **_DECOUPLED),
        make(random_state=0),
    )
    cases = ((partial(model.fit, X[train], y[train], **known), quality) for model in models)
    joint, decoupled, plain = timed(*cases, repeats=1)
    return f"Sampling {name}", str(joint), f"decoupled: {decoupled}; mean field: {plain}", ""


def _chains(model: Any) -> str:
    features, predictions = model.r_hat_["n_features"], model.r_hat_["predictions"]
    return f"K {model.n_active_features_}, R-hat {features:.3f} for K, {predictions:.3f} for scores"


def _planted(n_rows: int, seed: int) -> tuple[Any, Any]:
    rng = np.random.default_rng(seed)
    Z = rng.random((n_rows, 6)) < 0.4
    return Z @ rng.normal(size=(6, 36)) + rng.normal(0, 0.5, (n_rows, 36)), Z


def _compile() -> None:
    X, Z = _planted(40, 0)
    with warnings.catch_warnings(action="ignore"):
        for cls in (MTILSVMClassifier, ILSVMClassifier):
            cls(n_chains=1, n_draws=10, **_GIBBS).fit(X, Z[:, 0])

"""Whether the kernel model can be believed: useless columns, intervals and group effects."""

import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ilsvm.datasets import Preprocessor

from .common import Row, load
from .kernel import arrays, ours

_USELESS_COLUMNS = 30


def selection() -> Iterator[Row]:
    """Scores after shuffled copies of columns are added, with Z fitted and with Z at its prior."""
    table = []
    for name in ("enb", "wq", "vehicle", "steel"):
        dataset, X, train, test = arrays(name)
        rng, y = np.random.default_rng(0), dataset.y
        copies = [rng.permutation(X[:, j % X.shape[1]]) for j in range(_USELESS_COLUMNS)]
        padded = np.column_stack([X, *copies])
        table.append([
            ours(dataset.kind, joint=joint).fit(F[train], y[train]).score(F[test], y[test])
            for F, joint in ((X, True), (padded, True), (padded, False))
        ])  # fmt: skip
        yield _selection_row(name, *table[-1])
    yield _selection_row("The mean", *np.mean(table, axis=0))


def _selection_row(name: str, clean: float, fitted: float, prior: float) -> Row:
    beside = f"clean: {clean:.3f}; Z at its prior: {prior:.3f}"
    return name, f"{fitted:.3f}", beside, f"{fitted - clean:+.3f}; {fitted - prior:+.3f}"


def intervals() -> Iterator[Row]:
    """How often 90% intervals hold: on raw prices, for a blank input, and for new tasks."""
    dataset, (train, test) = load("diamonds")
    X = Preprocessor.for_dataset(dataset, as_table=True).fit(dataset.X[train]).transform(dataset.X)
    prices = np.exp(dataset.y)
    model = ours("regression").fit(X.iloc[train], prices[train])
    for work, new in {
        "": X.iloc[test],
        ", carat blank": X.iloc[test[:2000]].assign(carat=np.nan),
    }.items():
        (low, high), truth = model.predict_interval(new), prices[test[: len(new)]]
        hits = ((low <= truth) & (truth <= high))[np.argsort(model.predict(new))]
        fifths = ", ".join(f"{part.mean():.1%}" for part in np.array_split(hits, 5))
        yield f"Diamond prices{work}", f"by fifth: {fifths}", f"{np.mean(high - low):.0f} wide", ""
    for name in ("exam", "star", "school", "hsb82", "radon"):
        dataset, X, train, _ = arrays(name)
        y, task = dataset.y, dataset.task
        is_new = np.unique(task, return_inverse=True)[1] % 3 == 0
        train = train[~is_new[train]]
        model = ours("regression").fit(X[train], y[train], task=task[train])
        low, high = model.predict_interval(X[is_new], task=task[is_new])
        covered = np.mean((low <= y[is_new]) & (y[is_new] <= high))
        yield f"{name}, a third of the tasks held out", f"{covered:.1%} covered", "", ""


def effects() -> Iterator[Row]:
    """Teachers nested in schools and crossed with raters. A fifth of the teachers have one row."""
    from statsmodels.formula.api import mixedlm

    hits, gaps = [], []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        teacher = np.r_[rng.integers(80, size=480), 80 + np.arange(20)]
        codes = {"school": teacher % 20, "teacher": teacher, "rater": rng.integers(25, size=500)}
        truths = {name: rng.normal(0, 0.7, own.max() + 1) for name, own in codes.items()}
        frame = pd.DataFrame(codes).assign(x=rng.normal(size=500))
        y = frame.x + sum(truths[name][own] for name, own in codes.items()) + rng.normal(size=500)
        model = ours("regression", categorical_features=list(codes)).fit(frame, y)
        for name, truth in truths.items():
            table = model.group_effects(name)
            truth = truth[table.index] - truth[table.index].mean()
            hits.append(table.assign(hit=(table.low < truth) & (truth < table.high)))
        if seed < 2:  # MixedLM is slow on crossed factors
            parts = {name: f"0 + C({name})" for name in codes}
            with warnings.catch_warnings(action="ignore"):
                peer = mixedlm(
                    "y ~ x", frame.assign(y=y), groups=np.ones(500), vc_formula=parts
                ).fit()
            shares = model.variance_components_
            ratios = [shares[name] / shares["noise"] for name in peer.model.exog_vc.names]
            gaps += np.abs(ratios / (peer.vcomp / peer.scale) - 1).tolist()
    found = pd.concat(hits)
    alone = f"one-row groups: {found.hit[found.rows == 1].mean():.1%}"
    yield "95% intervals on group effects", f"{found.hit.mean():.1%} covered", alone, ""
    yield "Variance components over the noise", f"within {max(gaps):.1%}", "of `MixedLM`'s", ""

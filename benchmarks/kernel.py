"""The kernel model: its time beside the rivals', its growth, and what Z is worth."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import average_precision_score, r2_score
from sklearn.model_selection import GridSearchCV
from sklearn.multioutput import MultiOutputClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR

from ilsvm import KernelILSVMClassifier, KernelILSVMRegressor, MTILSVMRegressor
from ilsvm.datasets import Preprocessor

from .common import Case, Row, compare, load, timed
from .scale import HELD_OUT, apart, factor_data, grown, own_rows

_ROWS = 2000
_USELESS_COLUMNS = 30


def _ours(kind: str, **settings: Any) -> Any:
    model = KernelILSVMRegressor if kind == "regression" else KernelILSVMClassifier
    return model(random_state=0, **settings)


def _arrays(name: str) -> tuple[Any, Any, Any, Any]:
    """The dataset, its inputs as numbers, and at most `_ROWS` training rows with the test rows."""
    dataset, (train, test) = load(name)
    train = np.random.default_rng(0).permutation(train)[:_ROWS]
    X = Preprocessor.for_dataset(dataset).fit(dataset.X[train]).transform(dataset.X)
    return dataset, X, train, test


def rivals() -> Iterator[Row]:
    """Beside one default CatBoost fit, and a three-fold search over 5 × 5 settings of an SVM."""
    from catboost import CatBoostClassifier, CatBoostRegressor

    for name in ("steel", "image", "exam"):
        dataset, X, train, _ = _arrays(name)
        X, y, is_matrix = X[train], dataset.y[train], dataset.y.ndim == 2
        task = {} if dataset.task is None else {"task": dataset.task[train]}
        pooled = np.c_[X, np.unique(task["task"], return_inverse=True)[1]] if task else X
        quiet = {"thread_count": 1, "verbose": 0, "allow_writing_files": False}
        booster = CatBoostClassifier(**quiet, loss_function="MultiLogloss" if is_matrix else None)
        grid = {"C": 4.0 ** np.arange(-1, 4), "gamma": 3.0 ** np.arange(-2, 3) / X.shape[1]}
        svm = GridSearchCV(SVC(), grid, cv=3)
        if dataset.kind == "regression":
            booster, svm = CatBoostRegressor(**quiet), GridSearchCV(SVR(), grid, cv=3)
        svm = make_pipeline(StandardScaler(), MultiOutputClassifier(svm) if is_matrix else svm)
        works = [partial(_ours(dataset.kind).fit, X, y, **task)]
        works += [partial(model.fit, pooled, y) for model in (booster, svm)]
        mine, boosted, tuned = timed(*((work, lambda _: "") for work in works), repeats=1)
        work = f"{name}, {X.shape[0]} × {X.shape[1]}"
        yield compare(work, mine, "one default CatBoost fit", boosted)
        yield compare(work, mine, "tuning an RBF SVM", tuned)


def school() -> Iterator[Row]:
    dataset, (train, test) = load("school")
    X, y, task = dataset.X, dataset.y, dataset.task

    def quality(model: Any) -> str:
        return f"explains {100 * r2_score(y[test], model.predict(X[test], task=task[test])):.1f}%"

    models = _ours("regression"), MTILSVMRegressor(random_state=0)
    cases = [(partial(m.fit, X[train], y[train], task=task[train]), quality) for m in models]
    mine, linear = timed(*cases, repeats=1)
    yield compare("Whole School", mine, "`MTILSVMRegressor`", linear)


def growth() -> Iterator[Row]:
    yield grown("5000 to 50,000 rows", _labels(5000, 50, 10), _labels(50_000, 50, 10), repeats=1)
    cases = [own_rows(count, _ours("regression")) for count in (70, 700)]
    yield grown("70 to 700 tasks of 80 rows", *cases, repeats=1)


def large() -> Iterator[Row]:
    work, ours, *_ = apart("200,000 × 100, 20 labels", _labels, 200_000, 100, 20)
    yield work, ours, f"LightGBM's defaults: {apart('', _labels, 200_000, 100, 20, True)[1]}", ""


def _labels(rows: int, width: int, count: int, boosted: bool = False) -> Case:
    X, scores = factor_data(rows, width, count)
    Y, model = scores > 0, _ours("labels")
    if boosted:
        from lightgbm import LGBMClassifier
        from sklearn.multiclass import OneVsRestClassifier

        model = OneVsRestClassifier(LGBMClassifier(n_jobs=1, verbose=-1))

    def quality(fitted: Any) -> str:
        found = average_precision_score(
            Y[:HELD_OUT], fitted.predict_proba(X[:HELD_OUT]), average="micro"
        )
        return f"average precision {found:.3f}"

    return partial(model.fit, X[HELD_OUT:], Y[HELD_OUT:]), quality


def selection() -> Iterator[Row]:
    """Scores after shuffled copies of columns are added, with Z fitted and with Z at its prior."""
    table = []
    for name in ("enb", "wq", "vehicle", "steel"):
        dataset, X, train, test = _arrays(name)
        rng, y = np.random.default_rng(0), dataset.y
        copies = [rng.permutation(X[:, j % X.shape[1]]) for j in range(_USELESS_COLUMNS)]
        padded = np.column_stack([X, *copies])
        table.append([
            _ours(dataset.kind, joint=joint).fit(F[train], y[train]).score(F[test], y[test])
            for F, joint in ((X, True), (padded, True), (padded, False))
        ])  # fmt: skip
        yield _selection_row(name, *table[-1])
    yield _selection_row("The mean", *np.mean(table, axis=0))


def _selection_row(name: str, clean: float, fitted: float, prior: float) -> Row:
    beside = f"clean: {clean:.3f}; Z at its prior: {prior:.3f}"
    return name, f"{fitted:.3f}", beside, f"{fitted - clean:+.3f}; {fitted - prior:+.3f}"


def new_tasks() -> Iterator[Row]:
    """How often 90% intervals hold the targets of tasks that the fit did not see."""
    for name in ("exam", "star", "school", "hsb82", "radon"):
        dataset, X, train, _ = _arrays(name)
        y, task = dataset.y, dataset.task
        is_new = np.unique(task, return_inverse=True)[1] % 3 == 0
        train = train[~is_new[train]]
        model = _ours("regression").fit(X[train], y[train], task=task[train])
        low, high = model.predict_interval(X[is_new], task=task[is_new])
        covered = np.mean((low <= y[is_new]) & (y[is_new] <= high))
        yield f"{name}, a third of the tasks held out", f"{covered:.1%} covered", "", ""

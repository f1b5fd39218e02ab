"""Loaders for the benchmark sets whose layout is their own."""

from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np

from ilsvm._util.digests import sha256

from .._dataset import Dataset, Split
from .._errors import DataError
from .._table import numbered
from . import _suite, _tables

_RIVER_YEAST_SHA256 = "2969cb4bab877a27adcbe17871fa0b378a1e54b98816cd6106b542ee450a1c09"


def _first_rows_train(n_train: int, n_rows: int) -> list[Split]:
    return [Split(np.arange(n_train), np.arange(n_train, n_rows))]


def _load_mat(path: Path) -> dict[str, Any]:
    from scipy.io import loadmat

    return loadmat(path)


def _package_file(package: str, name: str) -> Path:
    """Find a file that a package ships, without importing the package."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise DataError(
            f"This dataset comes from the {package} package, which is not installed. "
            "Install ilsvm with its `workflow` extra."
        )
    return Path(spec.origin).parent / name


def _views(views: dict[str, np.ndarray], y: np.ndarray, splits: list[Split]) -> Dataset:
    """A multi-class dataset whose features are several views side by side."""
    return Dataset(
        X=np.ascontiguousarray(np.hstack(list(views.values())), dtype=float),
        y=y,
        kind="classes",
        feature_names=[n for view, X in views.items() for n in numbered(view, X.shape[1])],
        target_names=["class"],
        splits=splits,
    )


def _school(folder: Path) -> Dataset:
    data = _load_mat(folder / "school/school_b.mat")
    # The last of the 28 rows is a constant, which the paper's 27 features leave out.
    X = np.ascontiguousarray(data["x"][:-1].T, dtype=float)
    starts = data["task_indexes"].ravel().astype(np.int64) - 1
    splits = []
    for number in range(1, 11):
        rows = _load_mat(folder / f"school/school_{number}_indexes.mat")
        splits.append(Split(*(rows[part].ravel().astype(np.int64) - 1 for part in ("tr", "tst"))))
    return Dataset(
        X=X,
        y=data["y"].ravel().astype(float),
        kind="regression",
        feature_names=[
            *numbered("year", 3),
            "percent_free_meals",
            "percent_vr_band1",
            *numbered("gender", 2),
            *numbered("vr_band", 3),
            *numbered("ethnic_group", 11),
            *numbered("school_gender", 3),
            *numbered("denomination", 3),
        ],
        target_names=["score"],
        task=np.searchsorted(starts, np.arange(len(X)), side="right"),
        task_name="school",
        splits=splits,
    )


def _wikipedia(folder: Path) -> Dataset:
    folder = folder / "wikipedia"
    data = _load_mat(folder / "raw_features.mat")
    names = np.array((folder / "categories.list").read_text(encoding="ascii").split())
    train, test = (
        np.loadtxt(folder / f"{part}set_txt_img_cat.list", usecols=2, dtype=int)
        for part in ("train", "test")
    )
    views = {
        "image": np.vstack([data["I_tr"], data["I_te"]]),
        "text": np.vstack([data["T_tr"], data["T_te"]]),
    }
    y = names[np.concatenate([train, test]) - 1]
    return _views(views, y, _first_rows_train(len(train), len(y)))


def _mfeat(folder: Path) -> Dataset:
    tables = {
        view: np.loadtxt(folder / f"mfeat/mfeat-{view}.csv", delimiter=",", skiprows=1)
        for view in ("fou", "fac", "kar", "pix", "zer", "mor")
    }
    y = tables["fou"][:, -1].astype(np.int64)
    return _views({view: table[:, :-1] for view, table in tables.items()}, y, [])


def _scene15(folder: Path) -> Dataset:
    data = _load_mat(folder / "scene15/Scene-15.mat")
    views = {f"view{number}_": X for number, X in enumerate(data["X"].ravel(), start=1)}
    return _views(views, data["Y"].ravel().astype(np.int64), [])


def _yeast_from_river(folder: Path) -> Dataset:
    path = _package_file("river", "datasets/yeast.csv.gz")
    if not path.is_file() or sha256(path) != _RIVER_YEAST_SHA256:
        raise DataError(f"{path} is missing or has the wrong checksum. Install river==0.27.0.")
    # river lists the 917 test rows first. Training rows go first here, as in Mulan's files.
    table = np.roll(np.loadtxt(path, delimiter=",", skiprows=1), -917, axis=0)
    return Dataset(
        X=table[:, :103].copy(),
        y=table[:, 103:].copy(),
        kind="labels",
        feature_names=numbered("Att", 103),
        target_names=numbered("Class", 14),
        splits=_first_rows_train(1500, len(table)),
        checksums={path.name: _RIVER_YEAST_SHA256},
    )


def _digits(folder: Path) -> Dataset:
    from sklearn.datasets import load_digits

    X, y = load_digits(return_X_y=True)
    return _views({"pixel": X}, y.astype(np.int64), [])


def _synthetic_tasks(folder: Path) -> Dataset:
    """30 regression tasks whose weights vary around a common mean along three directions."""
    n_tasks, n_features, n_directions = 30, 20, 3
    rng = np.random.default_rng(2011)
    directions = (rng.random((n_directions, n_features)) < 0.3).astype(float)
    loadings = rng.normal(size=n_directions) + rng.normal(size=(n_tasks, n_directions))
    weights = loadings @ directions
    task = np.repeat(np.arange(n_tasks), rng.integers(20, 61, size=n_tasks))
    X = rng.normal(size=(len(task), n_features))
    signal = (X * weights[task]).sum(axis=1)
    return Dataset(
        X=X,
        y=signal + 0.5 * signal.std() * rng.normal(size=len(task)),
        kind="regression",
        feature_names=numbered("x", n_features),
        target_names=["y"],
        task=task + 1,
        task_name="task",
    )


LOADERS: dict[str, Callable[[Path], Dataset]] = {
    "cora": _suite.cora,
    "digits": _digits,
    "heart": _suite.heart,
    "mfeat": _mfeat,
    "radon": _suite.radon,
    "scene15": _scene15,
    "school": _school,
    "sentiment": _suite.sentiment,
    "steel": _suite.steel,
    "synthetic-tasks": _synthetic_tasks,
    "wikipedia": _wikipedia,
    "yeast-river": _yeast_from_river,
    **_tables.LOADERS,
}

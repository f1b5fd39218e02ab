"""Loaders for the built-in sets that are more than a table with a recipe."""

from collections.abc import Callable
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.io import loadmat

from ilsvm._util.digests import sha256

from .._dataset import Dataset, Split
from .._errors import DataError
from .._table import numbered
from ._tables import RECIPES, as_dataset, load_table

_RIVER_YEAST_SHA256 = "2969cb4bab877a27adcbe17871fa0b378a1e54b98816cd6106b542ee450a1c09"
_HEART_COLUMNS = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num"
_MIN_SENTENCES_PER_WORD = 3


def _first_rows_train(n_train: int, n_rows: int) -> list[Split]:
    return [Split(np.arange(n_train), np.arange(n_train, n_rows))]


def _views(views: dict[str, np.ndarray], y: np.ndarray, splits: list[Split]) -> Dataset:
    """A multi-class dataset whose features are several views side by side."""
    X = np.ascontiguousarray(np.hstack(list(views.values())), dtype=float)
    names = [name for view, own in views.items() for name in numbered(view, own.shape[1])]
    return Dataset(X, y, "classes", names, ["class"], splits=splits)


def _school(folder: Path) -> Dataset:
    data = loadmat(folder / "school/school_b.mat")
    # The last of the 28 rows is a constant, which the paper's 27 features leave out.
    X, y = np.ascontiguousarray(data["x"][:-1].T, dtype=float), data["y"].ravel().astype(float)
    names = [*numbered("year", 3), "percent_free_meals", "percent_vr_band1", *numbered("gender", 2)]
    names += numbered("vr_band", 3) + numbered("ethnic_group", 11)
    names += numbered("school_gender", 3) + numbered("denomination", 3)
    starts = data["task_indexes"].ravel().astype(np.int64) - 1
    task = np.searchsorted(starts, np.arange(len(X)), side="right")
    splits = []
    for number in range(1, 11):
        rows = loadmat(folder / f"school/school_{number}_indexes.mat")
        splits.append(Split(*(rows[part].ravel().astype(np.int64) - 1 for part in ("tr", "tst"))))
    return Dataset(
        X, y, "regression", names, ["score"], task=task, task_name="school", splits=splits
    )


def _wikipedia(folder: Path) -> Dataset:
    folder = folder / "wikipedia"
    data = loadmat(folder / "raw_features.mat")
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
    data = loadmat(folder / "scene15/Scene-15.mat")
    views = {f"view{number}_": X for number, X in enumerate(data["X"].ravel(), start=1)}
    return _views(views, data["Y"].ravel().astype(np.int64), [])


def _yeast_from_river(folder: Path) -> Dataset:
    if (river := find_spec("river")) is None:  # importing it would take seconds
        raise DataError(
            "This dataset comes from the river package, which is not installed. "
            "Install ilsvm with its `workflow` extra."
        )
    path = Path(str(river.origin)).parent / "datasets/yeast.csv.gz"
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
    y = signal + 0.5 * signal.std() * rng.normal(size=len(task))
    return Dataset(
        X, y, "regression", numbered("x", n_features), ["y"], task=task + 1, task_name="task"
    )


def _heart(folder: Path) -> Dataset:
    table = pd.concat(
        pd.read_csv(
            folder / f"heart/processed.{hospital}.data",
            header=0 if hospital == "hungarian" else None,
            names=_HEART_COLUMNS.split(),
            na_values="?",
            dtype=float,
        ).assign(hospital=hospital)
        for hospital in ("cleveland", "hungarian", "switzerland", "va")
    )
    table = table.replace({"chol": 0, "trestbps": 0}, np.nan)
    table = table.astype(dict.fromkeys(["cp", "restecg", "slope", "thal"], "string"))
    table["disease"] = table.pop("num") > 0
    return as_dataset(table, {"target": "disease", "kind": "labels", "task": "hospital"})


def _sentiment(folder: Path) -> Dataset:
    from sklearn.feature_extraction.text import CountVectorizer

    rows = []
    for site in ("amazon_cells", "imdb", "yelp"):
        text = (folder / f"sentiment/{site}_labelled.txt").read_text(encoding="utf-8")
        # Sentences hold unbalanced quotes, and U+0085, at which `splitlines` would cut.
        rows += [(site, *line.rsplit("\t", 1)) for line in text.split("\n") if line]
    sites, sentences, labels = zip(*rows, strict=True)
    words = CountVectorizer(binary=True, min_df=_MIN_SENTENCES_PER_WORD)
    X = sparse.csr_array(words.fit_transform(sentences), dtype=float)
    X.sort_indices()
    y, names = np.array(labels, dtype=float), words.get_feature_names_out().tolist()
    return Dataset(X, y, "labels", names, ["positive"], task=np.array(sites), task_name="site")


def _cora(folder: Path) -> Dataset:
    data = loadmat(folder / "cora/Cora.mat")
    X = sparse.csr_array(data["X"].ravel()[1], dtype=float)  # the other cells are citation links
    y = data["y"].ravel().astype(np.int64)
    return Dataset(X, y, "classes", numbered("word", X.shape[1]), ["topic"])


LOADERS: dict[str, Callable[[Path], Dataset]] = {
    "cora": _cora,
    "digits": _digits,
    "heart": _heart,
    "mfeat": _mfeat,
    "scene15": _scene15,
    "school": _school,
    "sentiment": _sentiment,
    "synthetic-tasks": _synthetic_tasks,
    "wikipedia": _wikipedia,
    "yeast-river": _yeast_from_river,
} | {name: partial(load_table, recipe) for name, recipe in RECIPES.items()}

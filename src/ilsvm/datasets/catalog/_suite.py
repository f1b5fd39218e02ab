"""Loaders for the suite's sets that need more than the reader's options."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._dataset import Dataset

_HEART_COLUMNS = "age sex cp trestbps chol fbs restecg thalach exang oldpeak slope ca thal num"
_RADON_FLOOR = 0.1  # readings of 0 have no logarithm
_MIN_SENTENCES_PER_WORD = 3


def _from_columns(inputs: pd.DataFrame, categorical: list[str], **fields: Any) -> Dataset:
    inputs, categories = inputs.copy(), {}
    for name in categorical:
        values = pd.Categorical(inputs[name].map(str, na_action="ignore"))
        categories[name] = list(values.categories)
        inputs[name] = np.where(values.codes < 0, np.nan, values.codes)
    X = np.ascontiguousarray(inputs.to_numpy(dtype=float))
    return Dataset(X=X, feature_names=list(inputs), categories=categories, **fields)


def heart(folder: Path) -> Dataset:
    tables = {
        hospital: pd.read_csv(
            folder / f"heart/processed.{hospital}.data",
            header=0 if hospital == "hungarian" else None,
            names=_HEART_COLUMNS.split(),
            na_values="?",
            dtype=float,
        )
        for hospital in ("cleveland", "hungarian", "switzerland", "va")
    }
    table = pd.concat(tables).replace({"chol": 0, "trestbps": 0}, np.nan)
    return _from_columns(
        table.drop(columns="num"),
        ["cp", "restecg", "slope", "thal"],
        y=(table["num"] > 0).to_numpy(dtype=float),
        kind="labels",
        target_names=["disease"],
        task=np.array(table.index.get_level_values(0), dtype=str),
        task_name="hospital",
    )


def steel(folder: Path) -> Dataset:
    table = pd.read_csv(folder / "steel/SteelPlatesFaults_Clean.csv")
    fault = table.iloc[:, -7:].idxmax(axis=1).to_numpy(dtype=str)
    return _from_columns(table.iloc[:, :-7], [], y=fault, kind="classes", target_names=["fault"])


def radon(folder: Path) -> Dataset:
    table = pd.read_csv(folder / "radon/srrs2.dat", skipinitialspace=True, dtype=str)
    table = table[table["state"].isin(["MN", "ND", "MA"])]
    inputs = ["floor", "room", "basement", "typebldg"]
    return _from_columns(
        table[inputs],
        inputs,
        y=np.log(table["activity"].to_numpy(dtype=float).clip(_RADON_FLOOR)),
        kind="regression",
        target_names=["log_activity"],
        task=(table["state"] + " " + table["county"].str.strip()).to_numpy(dtype=str),
        task_name="county",
    )


def sentiment(folder: Path) -> Dataset:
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
    return Dataset(
        X=X,
        y=np.array(labels, dtype=float),
        kind="labels",
        feature_names=words.get_feature_names_out().tolist(),
        target_names=["positive"],
        task=np.array(sites),
        task_name="site",
    )


def cora(folder: Path) -> Dataset:
    from scipy.io import loadmat

    data = loadmat(folder / "cora/Cora.mat")
    words = data["X"].ravel()[1]  # the other cells are citation links
    return Dataset(
        X=sparse.csr_array(words, dtype=float),
        y=data["y"].ravel().astype(np.int64),
        kind="classes",
        feature_names=[f"word{number + 1}" for number in range(words.shape[1])],
        target_names=["topic"],
    )

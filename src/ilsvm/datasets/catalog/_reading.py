"""What the loaders of the built-in tables share. Their files are known, so nothing is guessed."""

import io
from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._dataset import Dataset
from ..formats._frames import r_frames


def read_csv(path: Path, **options: Any) -> pd.DataFrame:
    table = pd.read_csv(path, low_memory=False, **options)
    return table.drop(columns="rownames", errors="ignore")


def read_arff(path: Path) -> pd.DataFrame:
    lines = path.read_text(encoding="latin1").splitlines()
    start = [line.strip().lower() for line in lines].index("@data") + 1
    declared = [line for line in lines[:start] if line.lower().startswith("@attribute")]
    names = [line.split()[1].strip("'") for line in declared]
    rows = io.StringIO("\n".join(lines[start:]))
    return pd.read_csv(rows, names=names, comment="%", skipinitialspace=True)


def read_rda(path: Path) -> pd.DataFrame:
    (table,) = r_frames(path, "utf-8").values()
    return table.rename(columns=str)


def as_dataset(
    table: pd.DataFrame,
    target: str,
    kind: Any,
    *,
    drop: Sequence[str] = (),
    categorical: Collection[str] = (),
    factors: Sequence[str] = (),
    exposure: str | None = None,
) -> Dataset:
    """Text, `categorical` and the grouping `factors` become categories. Constant columns go."""
    inputs, categories = {}, {}
    for name, column in table.drop(columns=[target, *drop]).items():
        if column.nunique(dropna=False) == 1:
            continue
        is_number = pd.api.types.is_numeric_dtype(column)
        if is_number and name not in (*categorical, *factors):
            inputs[name] = column.to_numpy(dtype=float, na_value=np.nan)
            continue
        words = (column.astype("Int64") if is_number else column).astype("string")
        codes, values = pd.factorize(words, sort=True)
        inputs[name], categories[name] = np.where(codes < 0, np.nan, codes), values.tolist()
    y = table[target]
    return Dataset(
        X=np.column_stack(list(inputs.values())),
        y=y.to_numpy(dtype=float) if kind in ("regression", "count") else np.array(y.tolist()),
        kind=kind,
        feature_names=list(inputs),
        target_names=[target],
        categories=categories,
        grouping_factors=list(factors),
        exposure=inputs[exposure] if exposure else None,
        exposure_name=exposure,
    )

"""The built-in tables, by their recipes. Their files are known, so nothing is guessed."""

import io
import zipfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import yaml

from .._dataset import Dataset
from ..formats._frames import r_frames
from . import _derived

RECIPES = yaml.safe_load(Path(__file__).with_name("tables.yaml").read_bytes())


def load_table(recipe: Mapping[str, Any], folder: Path) -> Dataset:
    table = pd.concat(_read(folder / name, **recipe.get("read", {})) for name in recipe["files"])
    if "derive" in recipe:
        table = getattr(_derived, recipe["derive"])(table)
    if "log" in recipe:
        table[recipe["target"]] = np.log(table.pop(recipe["log"]))
    return as_dataset(table, recipe)


def as_dataset(table: pd.DataFrame, recipe: Mapping[str, Any]) -> Dataset:
    """tables.yaml describes the `recipe`. Constant columns are no inputs."""
    target, kind, factors = recipe["target"], recipe["kind"], [*recipe.get("factors", [])]
    task, time, date = recipe.get("task"), recipe.get("time"), recipe.get("date")
    left_out = {target, task, time, date, "rownames", *recipe.get("drop", [])}
    names = [name for name in recipe.get("keep", table) if name not in left_out]
    inputs, categories, roles = {}, {}, dict[str, Any]()
    if date:
        table = table.dropna(subset=[date, target]).sort_values(date, kind="stable")
        inputs["date"] = ((table[date] - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(float)
        roles |= {"dates": ["date"], "time": inputs["date"], "time_name": "date"}
    for name, column in table[names].items():
        if column.nunique(dropna=False) == 1:
            continue
        is_number = pd.api.types.is_numeric_dtype(column)
        if is_number and name not in (*recipe.get("categorical", []), *factors):
            inputs[name] = column.to_numpy(dtype=float, na_value=np.nan)
            continue
        words = (column.astype("Int64") if is_number else column).astype("string")
        codes, values = pd.factorize(words, sort=True)
        inputs[name], categories[name] = np.where(codes < 0, np.nan, codes), values.tolist()
    if time:
        roles["time"] = table[time].to_numpy(dtype=float)
    if task:
        roles |= {"task": table[task].to_numpy(dtype=str), "task_name": task}
    if group := recipe.get("group"):
        roles |= {"group": inputs[group].astype(np.int64), "group_name": group}
    if exposure := recipe.get("exposure"):
        roles |= {"exposure": inputs[exposure], "exposure_name": exposure}
    X = np.column_stack(list(inputs.values()))
    y = np.array(table[target].tolist(), dtype=None if kind in ("classes", "ordinal") else float)
    return Dataset(
        X, y, kind, list(inputs), [target], categories=categories, grouping_factors=factors, **roles
    )


def _read(path: Path, **options: Any) -> pd.DataFrame:
    if path.suffix in (".rda", ".RData"):
        (table,) = r_frames(path, "utf-8").values()
        return table.rename(columns=str)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path) as archive:
            return pd.read_csv(archive.open(f"{path.stem}/{path.stem}.csv"))
    if path.suffix == ".arff":
        lines = path.read_text(encoding="latin1").splitlines()
        start = [line.strip().lower() for line in lines].index("@data") + 1
        declared = [line for line in lines[:start] if line.lower().startswith("@attribute")]
        names = [line.split()[1].strip("'") for line in declared]
        rows = io.StringIO("\n".join(lines[start:]))
        return pd.read_csv(rows, names=names, comment="%", skipinitialspace=True)
    return pd.read_csv(path, low_memory=False, **options)

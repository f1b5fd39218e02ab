"""A user's own function that returns a Dataset."""

import pkgutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from .._dataset import Dataset, Split
from .._errors import DataError
from .._options import KINDS, MEASURES, SUBKINDS


def run_loader(name: str, paths: list[Path], kind: str | None) -> Dataset:
    """Call the function at the import path `name` with `paths`, and check what it returns."""
    try:
        loader = pkgutil.resolve_name(name)
    except (ImportError, AttributeError) as error:
        raise DataError(f"The loader {name} cannot be imported: {error}.") from error
    dataset = loader(*paths)
    if not isinstance(dataset, Dataset):
        raise DataError(f"The loader {name} must return a Dataset, not {type(dataset).__name__}.")
    if kind in SUBKINDS and dataset.kind == SUBKINDS[kind]:
        dataset = replace(dataset, subkind=kind)
    try:
        dataset = _with_arrays(dataset)
        _check(dataset, kind)
    except ValueError as error:
        raise DataError(f"The loader {name} returned an unusable Dataset: {error}.") from error
    return dataset


def _with_arrays(dataset: Dataset) -> Dataset:
    """Lists, frames and object arrays become the plain arrays that a prepared file can hold."""
    X, by_row = dataset.X, dict[str, Any]()
    for name in ("y", "task", "group", *MEASURES):
        is_number = name in MEASURES or (name == "y" and dataset.kind != "classes")
        if (values := getattr(dataset, name)) is not None:
            by_row[name] = np.array(np.asarray(values).tolist(), float if is_number else None)
    return replace(
        dataset,
        **by_row,
        X=sparse.csr_array(X, dtype=float) if sparse.issparse(X) else np.asarray(X, dtype=float),
        feature_names=[str(name) for name in dataset.feature_names],
        target_names=[str(name) for name in dataset.target_names],
        splits=[Split(*(np.asarray(rows, dtype=int) for rows in s)) for s in dataset.splits],
    )


def _check(dataset: Dataset, kind: str | None) -> None:
    if (found := dataset.subkind or dataset.kind) not in ([kind] if kind else KINDS):
        wanted = kind or f"{' or '.join(KINDS)}, and its entry names no `kind`"
        raise ValueError(f"its kind is {found!r}, not {wanted}")
    n_rows, n_targets = len(dataset.y), len(dataset.target_names)
    shapes = {
        "X": (n_rows, len(dataset.feature_names)),
        "y": (n_rows,) if n_targets == 1 else (n_rows, n_targets),
        **dict.fromkeys(("task", "group", *MEASURES), (n_rows,)),
    }
    for field, shape in shapes.items():
        if (values := getattr(dataset, field)) is None:
            continue
        if values.shape != shape:
            raise ValueError(f"{field} has shape {values.shape}, but y and the names imply {shape}")
        if values.dtype == object:
            raise ValueError(f"{field} must hold only numbers or only strings")
        if field in MEASURES and not np.isfinite(values).all():
            raise ValueError(f"{field} must be a finite number in every row")
    if dataset.kind == "labels" and not np.isin(dataset.y[~np.isnan(dataset.y)], (0, 1)).all():
        raise ValueError("labels must be 0, 1, or NaN for unknown")
    if any(len(np.intersect1d(*split)) for split in dataset.splits):
        raise ValueError("a split has rows for both training and testing")

"""The in-memory form of every dataset, whatever file it came from."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

Kind = Literal["classes", "labels", "regression"]
KINDS = ("classes", "labels", "regression")


class Split(NamedTuple):
    """Row positions in a dataset, counted from 0. The order of `train` is meaningful."""

    train: np.ndarray
    test: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Inputs, targets and what is known about them.

    Attributes
    ----------
    X : float64 array or CSR array, rows × features
        NaN is a missing value. A categorical column holds positions in its `categories` list.
    y : array
        Classes: one label per row, as numbers or strings; NaN or "" is unknown.
        Labels (0 or 1) and regression: float64 with NaN for unknown, one value per row if there
        is one target, and rows × targets if there are several.
    kind : "classes", "labels" or "regression"
    feature_names, target_names : list of str
    task, group : array or None
        One number or string per row. A group never straddles train and test.
    task_name : str or None
    categories : dict
        The sorted values of each categorical feature, by name.
    label_values : dict
        The file's own words for 0 and 1, by target, where they are others.
    splits : list of Split
        The splits that come with the data, if any.
    notes : list of str
        What the reader decided, in words.
    checksums : dict
        The sha256 of each source file.
    doubts : list of str
        The notes that deserve a look, such as a feature that may be an identifier.
    options : dict
        The options that told how the file is written. A saved model keeps them for predicting.
    """

    X: Any
    y: np.ndarray
    kind: Kind
    feature_names: list[str]
    target_names: list[str]
    task: np.ndarray | None = None
    task_name: str | None = None
    group: np.ndarray | None = None
    categories: dict[str, list[str]] = field(default_factory=dict)
    label_values: dict[str, list[str]] = field(default_factory=dict)
    splits: list[Split] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    checksums: dict[str, str] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)

    @cached_property
    def labeled(self) -> np.ndarray:
        """Whether each row has at least one known target."""
        if self.y.dtype.kind == "U":
            return self.y != ""
        return ~np.isnan(self.y.reshape(len(self.y), -1)).all(axis=1)

    @cached_property
    def classes(self) -> np.ndarray | None:
        """The sorted class labels of the whole dataset, if its kind is "classes"."""
        return np.unique(self.y[self.labeled]) if self.kind == "classes" else None

    @cached_property
    def tasks(self) -> np.ndarray | None:
        """The sorted values of `task`."""
        return None if self.task is None else np.unique(self.task)

    def __repr__(self) -> str:
        rows, features = self.X.shape
        return f"<Dataset: {self.kind}, {rows} rows, {features} features>"

"""The in-memory form of every dataset, whatever file it came from."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np

from ._errors import DataError, some, warn_of
from ._options import FRAME_OPTIONS, LAYOUT, SUBKINDS, ColumnNames, Options, checked, given
from ._table import Table, frame_table

Kind = Literal["classes", "labels", "regression"]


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
    subkind : "count", "ordinal" or None
        Narrows regression to counts, or classes to those ordered as they sort.
    feature_names, target_names : list of str
    task, group : array or None
        One number or string per row. A group never straddles train and test.
    weight, exposure : array or None
        How much each row counts in fits and scores, and the time or size behind each count.
    time : array or None
        A number for each row. With it, every split and fold tests on the latest rows.
    task_name, group_name, weight_name, exposure_name, time_name : str or None
    grouping_factors : list of str
        The categorical features that name groups, such as schools or people.
    dates : list of str
        The features that are dates. `X` holds them as days since 1970, on the local clock.
    zones : dict
        The time zone of each of `dates`, or "" if it has none.
    categories : dict
        The sorted values of each categorical feature, by name.
    codes : dict
        The value labels of an SPSS or Stata file that were applied, by column and code.
    label_values : dict
        The file's own words for 0 and 1, or for the grades from 0 up, by target. In a regression,
        these are the yes/no targets that stand beside the numbers.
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
    group_name: str | None = None
    subkind: str | None = None
    weight: np.ndarray | None = None
    weight_name: str | None = None
    exposure: np.ndarray | None = None
    exposure_name: str | None = None
    time: np.ndarray | None = None
    time_name: str | None = None
    grouping_factors: list[str] = field(default_factory=list)
    dates: list[str] = field(default_factory=list)
    codes: dict[str, dict[str, str]] = field(default_factory=dict)
    zones: dict[str, str] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if self.kind in SUBKINDS:
            object.__setattr__(self, "subkind", self.kind)
            object.__setattr__(self, "kind", SUBKINDS[self.kind])

    @classmethod
    def from_frame(
        cls,
        frame: Any,
        target: ColumnNames = None,
        task: ColumnNames = None,
        *,
        test: Any = None,
        **options: Any,
    ) -> "Dataset":
        """Give the columns of a pandas DataFrame their roles and types.

        A column is given by name, by position from 1 (negative from the end), or by a pattern
        with *. Every decision is listed in the result's `notes`. Bad input raises `DataError`,
        and a doubt is a `DataWarning`. The frame's index is not used.

        Parameters
        ----------
        frame : DataFrame
        target : column or list of columns, optional
            By default those a file declares, else one named target, class or label, else the last.
        task : column or list of columns, optional
            The task of each row. Further columns become `grouping_factors`.
        group : column, optional
            A group of rows that must not straddle train and test.
        weight, exposure, time : column, optional
            As the attributes. The last two stay features too, unless they are in `ignore`.
        test : DataFrame, optional
            Test rows. They follow the others, and `splits[0]` tells them apart.
        kind : "classes", "labels", "regression", "count" or "ordinal", optional
            By default count if there is an `exposure`, or else one of the first three, inferred
            from the targets.
        ignore, categorical, numeric : column or list of columns, optional
            Columns to leave out, and features to take as categories or as numbers without doubt.
        missing : value or list of values, optional
            More markers of a missing value, such as -999.
        decimal : "." or ",", default="."
            The decimal mark of numbers that are held as text.
        date_order : "dmy", "mdy" or "ymd", optional
            How to read a date such as 03/04/2023. By default the other dates must show it.
        limits : dict, optional
            New limits on bytes, rows, columns, cells, tasks, classes or categories.

        Examples
        --------
        >>> import pandas as pd
        >>> frame = pd.DataFrame({"dose": [1.5, -9, 2], "sex": [*"fmf"], "ill": [0, 1, 0]})
        >>> data = Dataset.from_frame(frame, target="ill", missing=-9)
        >>> data.X.tolist(), data.categories, data.y.tolist()
        ([[1.5, 0.0], [nan, 1.0], [2.0, 0.0]], {'sex': ['f', 'm']}, [0, 1, 0])
        """
        settings = Options(target=target, task=task, **checked(options, FRAME_OPTIONS))
        parts = {"The DataFrame": frame} | ({} if test is None else {"The test DataFrame": test})
        tables = [frame_table(own, name, settings.decimal) for name, own in parts.items()]
        return from_tables(tables, settings)

    @cached_property
    def labeled(self) -> np.ndarray:
        """Whether each row has at least one known target, and no weight or exposure of zero."""
        y = self.y.reshape(len(self.y), -1)
        known = (y != "" if y.dtype.kind == "U" else ~np.isnan(y)).any(axis=1)
        sizes = (size > 0 for size in (self.weight, self.exposure) if size is not None)
        return np.logical_and.reduce([known, *sizes])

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
        return f"<Dataset: {self.subkind or self.kind}, {rows} rows, {features} features>"


def from_tables(tables: list[Table], options: Options) -> Dataset:
    """The dataset in a training table, and in a test table if there is one."""
    from .columns._roles import assign_roles  # jobs that only load a Dataset skip pandas

    for table in tables:
        table.missing, table.date_order = options.markers, options.date_order
    fields = assign_roles(tables, options)
    train, test = np.split(np.arange(len(fields["y"])), [len(tables[0].frame)])
    written = {"missing": options.markers, "date_order": tables[0].date_order}
    dataset = Dataset(
        **fields,
        splits=[Split(train, test)] if len(tables) > 1 else [],
        doubts=list(dict.fromkeys(doubt for table in tables for doubt in table.doubts)),
        options=given(written | {name: getattr(options, name) for name in LAYOUT}),
    )
    if not dataset.labeled[train].any():
        names = some(dataset.target_names)
        raise DataError(f"{tables[0].source}: the target {names} is empty in every row.")
    notes = [note for table in tables for note in table.notes]
    dataset.notes.extend(dict.fromkeys([*notes, *_summary(dataset), *dataset.doubts]))
    warn_of(dataset.doubts)
    return dataset


def _summary(dataset: Dataset) -> list[str]:
    notes, X = [], dataset.X
    if dataset.categories:
        notes.append(f"Categorical features: {some(dataset.categories, 20)}.")
    if dataset.dates:
        notes.append(f"Dates: {some(dataset.dates, 20)}.")
    if isinstance(X, np.ndarray):
        missing = np.count_nonzero(np.isnan(X), axis=0)
    else:
        missing = np.bincount(X.indices[np.isnan(X.data)])
    if missing.any():
        where = some(dataset.feature_names[j] for j in np.flatnonzero(missing))
        notes.append(f"{missing.sum()} feature value(s) are missing, in {where}.")
    if unknown := int((~dataset.labeled).sum()):
        lack = "no known target" + " or no weight" * (dataset.weight is not None)
        lack += " or no exposure" * (dataset.exposure is not None)
        notes.append(f"{unknown} row(s) have {lack}: they are kept, but never scored.")
    if dataset.y.ndim == 2 and (unknown := int(np.isnan(dataset.y[dataset.labeled]).sum())):
        notes.append(f"{unknown} target value(s) in other rows are unknown.")
    return notes


def with_sampling_weights(dataset: Dataset) -> Dataset:
    """With weights of mean 1, so that no method takes them for numbers of rows."""
    if dataset.weight is None:
        raise DataError("A `weight_type` needs a `weight`.")
    return replace(dataset, weight=dataset.weight / dataset.weight[dataset.weight > 0].mean())

"""Formats that hold a DataFrame: Parquet, Feather, Stata and SPSS."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import pandas as pd

from .._errors import DataError
from .._table import Options, Table, frame_table


def read_parquet(local: Path, path: Path, options: Options) -> list[Table]:
    from pyarrow.parquet import read_metadata

    size = read_metadata(local)
    options.check(path, rows=size.num_rows, cells=size.num_rows * size.num_columns)
    return _tables(pd.read_parquet(local), path, options)


def read_feather(local: Path, path: Path, options: Options) -> list[Table]:
    return _tables(pd.read_feather(local), path, options)


def read_stata(local: Path, path: Path, options: Options) -> list[Table]:
    return _tables(pd.read_stata(local, compression=None), path, options)


def read_spss(local: Path, path: Path, options: Options) -> list[Table]:
    if find_spec("pyreadstat") is None:
        raise DataError(f"{path} is an SPSS file. To read it, install ilsvm's `spss` extra.")
    return _tables(pd.read_spss(local), path, options)


def _tables(frame: Any, path: Path, options: Options) -> list[Table]:
    options.check(path, rows=len(frame), columns=frame.shape[1], cells=frame.size)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    table = frame_table(frame.reset_index(named) if named else frame, path, options.decimal)
    table.spare = set(range(len(named)))
    for j, values in table.frame.select_dtypes("category").items():
        # A measurement of which only some codes have a label, such as 99 for "refused".
        if "mixed" in values.cat.categories.inferred_type:
            table.frame[j] = values.astype(object)
    return [table]

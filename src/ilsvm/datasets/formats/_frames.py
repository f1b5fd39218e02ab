"""Formats that hold a DataFrame: Parquet, Feather, and those of Stata, SPSS, SAS and R."""

import warnings
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any
from zoneinfo import available_timezones

import numpy as np
import pandas as pd

from .._errors import DataError, quote, some
from .._options import Options
from .._table import Table, frame_table, tidy
from ..columns._numbers import spell


def read_parquet(local: Path, path: Path, options: Options) -> list[Table]:
    from pyarrow.parquet import read_metadata

    size = read_metadata(local)
    options.check(path, rows=size.num_rows, cells=size.num_rows * size.num_columns)
    return _tables(pd.read_parquet(local), path, options)


def read_feather(local: Path, path: Path, options: Options) -> list[Table]:
    return _tables(pd.read_feather(local), path, options)


def read_stata(local: Path, path: Path, options: Options) -> list[Table]:
    # pandas applies labels only if they all differ, and keeps each column's set of them private.
    with pd.read_stata(local, compression=None, convert_categoricals=False, iterator=True) as file:
        frame, sets = file.read(), file.value_labels()
        labels = {n: sets[own] for n, own in zip(frame, file._lbllist, strict=True) if own in sets}
    return _tables(frame, path, options, labels)


def read_spss(local: Path, path: Path, options: Options) -> list[Table]:
    frame, about = _pyreadstat(path, "an SPSS").read_sav(local)
    return _tables(frame, path, options, about.variable_value_labels)


def read_sas(local: Path, path: Path, options: Options) -> list[Table]:
    frame, _ = _pyreadstat(path, "a SAS").read_sas7bdat(local, encoding=options.encoding)
    return _tables(frame, path, options)


def read_xport(local: Path, path: Path, options: Options) -> list[Table]:
    if local.stat().st_size % 80:  # the format has no count of rows to check
        raise EOFError("its last record is incomplete")
    frame, _ = _pyreadstat(path, "a SAS").read_xport(local, encoding=options.encoding)
    return _tables(frame, path, options)


def _pyreadstat(path: Path, program: str) -> Any:
    if find_spec("pyreadstat") is None:
        raise DataError(f"{path} is {program} file. To read it, install ilsvm's `spss` extra.")
    return import_module("pyreadstat")


def read_r(local: Path, path: Path, options: Options) -> list[Table]:
    frames = r_frames(local, options.encoding)
    if not frames:
        raise DataError(f"{path} holds no data frame. In R, save one with saveRDS.")
    name = str(options.sheet) if len(frames) > 1 else next(iter(frames))
    if name not in frames:
        raise DataError(f"{path} holds the data frames {some(frames)}. Name one with `sheet`.")
    tables = _tables(frames[name], path, options)
    tables[0].notes += [f"Read the data frame {quote(name)}."] * bool(name)
    return tables


def r_frames(path: Path, encoding: str | None = None) -> dict[str, Any]:
    """The data frames of an R file by name. An rds file's only frame has the name ""."""
    import rdata

    def integer64(values: Any, _: Any) -> Any:
        whole = values.view(np.int64)
        return pd.arrays.IntegerArray(whole, whole == np.iinfo(np.int64).min)

    # Without these, rdata gives the plain numbers that R keeps inside.
    classes = {
        **rdata.conversion.DEFAULT_CLASS_MAP,
        "Date": lambda days, _: _r_times(days * 86400.0, ""),
        "POSIXct": lambda seconds, about: _r_times(seconds, about.get("tzone", [""])[0]),
        "integer64": integer64,
    }
    with warnings.catch_warnings():
        # A tibble is read as a data frame, and rda and rds are told apart by content.
        warnings.filterwarnings("ignore", "Missing constructor.*instead|Wrong ext|Unknown file")
        content = rdata.read_rda(path, constructor_dict=classes, default_encoding=encoding)
    objects = content if isinstance(content, dict) else {"": content}
    frames = {str(n): frame for n, frame in objects.items() if isinstance(frame, pd.DataFrame)}
    for frame in frames.values():
        for j in np.flatnonzero(frame.dtypes == "float64"):
            values = frame.iloc[:, j].to_numpy()
            # R's NA is a signalling NaN, which would make numpy warn in every sum.
            frame.isetitem(int(j), np.where(np.isnan(values), np.nan, values))
    return frames


def _r_times(seconds: Any, zone: str) -> Any:
    """R marks an open end with an infinite date, which is a gap here."""
    seconds = np.ma.filled(np.ma.masked_invalid(seconds.astype(float)), np.nan)
    times = pd.DatetimeIndex(np.round(seconds * 1000).astype("datetime64[ms]"))
    return (
        times.tz_localize("UTC").tz_convert(str(zone)) if zone in available_timezones() else times
    ).array


def _tables(frame: Any, path: Path, options: Options, labels: Any = None) -> list[Table]:
    options.check(path, rows=len(frame), columns=frame.shape[1], cells=frame.size)
    named = [name for name in frame.index.names if name is not None and name not in frame]
    table = frame_table(frame.reset_index(named) if named else frame, path, options.decimal)
    table.spare = set(range(len(named)))
    for name, own in (labels or {}).items():
        spelled = {spell(code).strip(): tidy(label) for code, label in own.items()}
        table.value_labels[frame.columns.get_loc(name)] = spelled
    return [table]

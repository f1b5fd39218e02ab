"""LIBSVM's sparse text format. scikit-learn reads the features.

It drops a row that has nothing in it and takes only numbers as labels, so those are read here.
"""

import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.datasets import load_svmlight_file

from .._errors import DataError, quote
from .._options import Options
from .._table import Table, stack
from ..columns._numbers import MISSING_WORDS

_INDEX = re.compile(r"[0-9]{1,18}")


def read_libsvm(text: str, path: Path, options: Options) -> list[Table]:
    """A table of the lines, with feature i in column i, for `align` to finish."""
    sizes, rows, pairs = None, dict[int, tuple[str, str, str]](), []
    for number, raw in enumerate(text.removesuffix("\n").split("\n"), 1):
        line, comment, _ = raw.partition("#")
        place = f"{path}, line {number}"
        words = (re.sub(r"\s*+,\s*+", ",", line) if "," in line else line).split()
        if not words and (comment or not (line or sizes or rows)):
            continue
        if not (rows or sizes) and len(words) == 3 and all(map(_INDEX.fullmatch, words)):
            sizes = [int(word) for word in words]  # rows, features and labels
            options.check(place, rows=sizes[0], columns=sizes[1], tasks=sizes[2])
            continue
        blank = "" if words else line or "\n"
        label = words.pop(0) if words and ":" not in words[0] else ""
        query = words.pop(0)[4:] if words and words[0].startswith("qid:") else ""
        words.sort(key=lambda word: (word.lstrip("0").find(":"), word.lstrip("0")))
        if words and (highest := _INDEX.match(words[-1])):
            options.check(place, "Check the indices. ", columns=int(highest[0]))
        rows[number] = label, query, blank
        pairs.append(" ".join(["0", *words]).replace(":?", ":nan").replace("_", "!") + "\n")
    options.check(path, rows=len(rows), cells=text.count(":"))
    stream = io.BytesIO("".join(pairs).encode())
    try:
        matrix = sparse.csr_array(load_svmlight_file(stream, zero_based=True)[0])
    except (ValueError, OverflowError) as error:
        number = list(rows)[stream.getvalue().count(b"\n", 0, stream.tell()) - 1]
        raise DataError(
            f"{path}, line {number}: expected INDEX:NUMBER pairs with each index once "
            f"({str(error)[:100]}). Correct it, or set `format` if this is not a LIBSVM file."
        ) from None
    frame = pd.DataFrame([*rows.values()], [*rows], ["label", "qid", "blank"], dtype=object)
    frame.attrs["sizes"] = sizes
    return [Table(path, [], frame, matrix, named=False, indexed=True)]


def align(tables: list[Table], options: Options) -> None:
    """Give the LIBSVM tables one index base, width and list of labels."""
    tables = [table for table in tables if table.indexed]
    declared = np.max([table.frame.attrs["sizes"] or [0, 0, 0] for table in tables], axis=0)
    used = np.concatenate([table.matrix.indices for table in tables])
    indices = _span(used, declared[1], "features", tables[0])
    # A feature that the model has and the file never mentions is zero.
    if known := options.features:
        ends = (re.fullmatch("f([0-9]+)", name) for name in (known[0], known[-1]))
        wanted = [int(end[1]) for end in ends if end] or [indices.start + len(known) - 1]
        indices = range(min(indices.start, *wanted), max(indices.stop, max(wanted) + 1))
    base, width = indices.start, len(indices)
    options.check(tables[0].source, columns=width)
    features, labels = [f"f{index}" for index in indices], _labels(tables, declared[2], options)
    for table in tables:
        rows = _kept_rows(table, labels is not None)
        frame, X = table.frame[rows], table.matrix[rows]
        X = sparse.csr_array((X.data, X.indices - base, X.indptr), (len(frame), width))
        table.names = features + (["label"] if labels is None else [f"label{n}" for n in labels])
        table.targets = list(range(width, len(table.names)))
        table.notes.insert(0, f"Read as LIBSVM, with feature indices that start at {base}.")
        options.check(table.source, cells=len(frame) * len(table.targets))
        Y, texts = np.zeros((len(frame), len(table.targets))), {}
        if labels is None:
            texts[width] = frame["label"]
        else:
            table.kind = "labels"
            for row, cell in zip(Y, frame["label"], strict=True):
                if cell and cell.lower() in MISSING_WORDS:
                    row[:] = np.nan
                else:
                    row[[int(n) - labels.start for n in cell.split(",") if n]] = 1
        if kept := int((frame["blank"] != "").sum()):
            table.notes.append(f"Kept {kept} blank line(s) as rows with no labels and no features.")
        if frame["qid"].any():
            table.spare, texts[len(table.names)] = {len(table.names)}, frame["qid"]
            table.names.append("qid")
            table.notes.append("qid is not a feature. It can be named as `task` or `group`.")
        table.matrix = stack([X, Y], axis=1)
        table.frame = pd.DataFrame(texts, frame.index)


def _span(used: np.ndarray, declared: int, what: str, table: Table) -> range:
    """The indices of features or labels, which start at 1 unless the file shows otherwise."""
    highest = int(used.max(initial=0))
    base = 0 if (used == 0).any() or highest < declared else 1
    if declared and highest - base >= declared:
        raise DataError(f"{table.source} declares {declared} {what}, but uses index {highest}.")
    return range(base, max(base + declared, highest + 1))


def _labels(tables: list[Table], declared: int, options: Options) -> range | None:
    """The numbers of the labels, if the rows list theirs."""
    places: dict[str, str] = {}
    for table in tables:
        cells = table.frame["label"][table.frame["blank"] == ""]
        for line, cell in cells.drop_duplicates().items():
            places.setdefault(cell, f"{table.source}, line {line}")
    listed = next((cell for cell in places if "," in cell), None)
    is_single = options.kind in ("classes", "regression")
    if listed and is_single:
        raise DataError(f"{places[listed]}: {quote(listed)} lists labels. Set `kind` to labels.")
    if is_single or set(places) <= {""}:
        return None
    if not listed and not any(table.frame.attrs["sizes"] for table in tables):
        if not all(_INDEX.fullmatch(cell) for cell in places if cell):
            return None
        if "" in places and not options.kind and not options.features:
            raise DataError(
                f"{places['']}: the row has no label, which could mean that none applies or that "
                "it is unknown. Set `kind` to labels for the first, or to classes for the second."
            )
        if not options.kind or set(places) <= {"0", "1"}:
            return None
    used = []
    for cell, place in places.items():
        for label in () if cell.lower() in MISSING_WORDS else filter(None, cell.split(",")):
            if not _INDEX.fullmatch(label):
                raise DataError(f"{place}: the label {quote(label)} is not a whole number.")
            options.check(place, "Check the labels. ", tasks=int(label))
            used.append(int(label))
    return _span(np.array(used), declared, "labels", tables[0])


def _kept_rows(table: Table, has_lists: bool) -> np.ndarray:
    """The lines that are rows. A blank one can be a row with no labels and no features."""
    blank, sizes = table.frame["blank"].to_numpy(), table.frame.attrs["sizes"]
    filled, spaced = blank == "", np.isin(blank, ["", " "])
    choices = [spaced if has_lists else filled]
    if sizes:
        choices = [filled, spaced, filled | (np.arange(len(blank)) < sizes[0])]
    for rows in choices:
        if rows.any() and (not sizes or rows.sum() == sizes[0]):
            return rows
    claim = f"declares {sizes[0]} rows on its first line, but " if sizes else ""
    raise DataError(f"{table.source} {claim}has {filled.sum() or 'no'} rows of data.")

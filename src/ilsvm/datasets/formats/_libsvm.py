"""LIBSVM's sparse text format, single-label and multi-label."""

import re
from array import array
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from scipy import sparse

from .._errors import DataError, quote
from .._numbers import GAP_WORDS
from .._table import Options, Table, pack
from ._text import lines_of

_SIZES = re.compile(r"([0-9]{1,18})\s+([0-9]{1,18})\s+([0-9]{1,18})")
_LABEL_INDEX = re.compile(r"[0-9]{1,18}")


@dataclass
class _File:
    path: Path
    sizes: tuple[int, ...] | None = None  # rows, features and labels, from an "N D L" first line
    lines: list[int] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    queries: list[str] = field(default_factory=list)
    indices: "array[int]" = field(default_factory=lambda: array("q"))
    values: "array[float]" = field(default_factory=lambda: array("d"))
    ends: list[int] = field(default_factory=lambda: [0])
    # Lines with neither a label nor a feature: True if they hold just the separating space.
    blank: dict[int, bool] = field(default_factory=dict)


def read_libsvm(texts: list[str], paths: list[Path], options: Options) -> list[Table]:
    """Read files together, so that they share one index base, width and list of labels."""
    files = [_parse(text, path, options) for text, path in zip(texts, paths, strict=True)]
    indices = np.concatenate([file.indices for file in files])
    highest = int(indices.max(initial=0))
    declared = max((file.sizes[1] for file in files if file.sizes), default=0)
    base = 0 if (indices == 0).any() or highest < declared else 1
    width = max(declared, highest + 1 - base)
    if declared and width > declared:
        raise DataError(f"{paths[0]} declares {declared} features, but uses index {highest}.")
    options.limits.check("columns", width, paths[0])
    label_ids = _label_ids(files, options) if _is_multilabel(files, options) else None
    return [_table(file, base, width, label_ids, options) for file in files]


def _parse(text: str, path: Path, options: Options) -> _File:
    file = _File(path)
    for number, raw in enumerate(lines_of(text), 1):
        line, comment, _ = raw.partition("#")
        place = f"{path}, line {number}"
        if not line.strip():
            if comment or (line == "\n" and not (file.sizes or file.lines)):
                continue
            file.blank[len(file.lines)] = line == " \n"
        elif not file.lines and not file.sizes and (sizes := _SIZES.fullmatch(line.strip())):
            file.sizes = tuple(map(int, sizes.groups()))
            options.limits.check_shape(file.sizes[0], file.sizes[1], place, dense=False)
            continue
        words = (re.sub(r"\s*+,\s*+", ",", line) if "," in line else line).split()
        label = words.pop(0) if words and ":" not in words[0] else ""
        query = words.pop(0)[4:] if words and words[0].startswith("qid:") else ""
        _parse_features(words, file, place, options)
        file.lines.append(number)
        file.labels.append(label)
        file.queries.append(query)
        file.ends.append(len(file.indices))
        options.limits.check("rows", len(file.lines), path)
    return file


def _parse_features(words: list[str], file: _File, place: str, options: Options) -> None:
    entries: dict[int, float] = {}
    for word in words:
        index, _, value = word.partition(":")
        try:
            if "_" in word or not index.isdigit() or int(index) in entries:
                raise ValueError
            entries[int(index)] = np.nan if value == "?" else float(value)
        except ValueError:
            raise DataError(
                f"{place}: {quote(word)} is not INDEX:NUMBER with an index that occurs once in "
                "the row. Correct it, or set `format` if this is not a LIBSVM file."
            ) from None
    options.limits.check("columns", max(entries, default=0), place, "Check the indices. ")
    file.indices.extend(entries)
    file.values.extend(entries.values())
    options.limits.check("cells", len(file.values), place)


def _is_multilabel(files: list[_File], options: Options) -> bool:
    distinct = {label for file in files for label in file.labels}
    if options.kind in ("classes", "regression") or distinct <= {""}:
        for file in files:
            for line, label in zip(file.lines, file.labels, strict=True):
                if "," in label:
                    raise DataError(
                        f"{file.path}, line {line}: {quote(label)} lists several labels, which "
                        f"does not fit `kind` {options.kind}."
                    )
        return False
    if any(file.sizes for file in files) or any("," in label for label in distinct):
        return True
    if not all(_LABEL_INDEX.fullmatch(label) for label in distinct - {""}):
        return False
    unlabeled = [
        f"{file.path}, line {file.lines[row]}"
        for file in files
        for row, label in enumerate(file.labels)
        if not label and row not in file.blank
    ]
    if options.kind == "labels":
        return bool(unlabeled) or not distinct <= {"", "0", "1"}
    if unlabeled and options.expected_features is None:
        raise DataError(
            f"{unlabeled[0]}: the row has no label, which could mean that none applies or that "
            "it is unknown. Set `kind` to labels for the first, or to classes for the second."
        )
    return False


def _label_ids(files: list[_File], options: Options) -> range:
    seen = set()
    for file in files:
        for line, labels in zip(file.lines, file.labels, strict=True):
            if labels.lower() in GAP_WORDS:
                continue
            for label in filter(None, labels.split(",")):
                place = f"{file.path}, line {line}"
                if not _LABEL_INDEX.fullmatch(label):
                    raise DataError(f"{place}: the label {quote(label)} is not a whole number.")
                options.limits.check("tasks", int(label), place, "Check the labels. ")
                seen.add(int(label))
    declared = max((file.sizes[2] for file in files if file.sizes), default=0)
    options.limits.check("tasks", declared, files[0].path)
    highest = max(seen, default=0)
    base = 0 if 0 in seen or highest < declared else 1
    if declared and highest - base >= declared:
        raise DataError(f"{files[0].path} declares {declared} labels, but uses label {highest}.")
    return range(base, max(base + declared, highest + 1))


def _rows(file: _File, multilabel: bool) -> list[int]:
    """The lines that are rows. A blank one can be a row with no labels and no features."""
    every = range(len(file.lines))
    filled = [row for row in every if row not in file.blank]
    spaced = [row for row in every if file.blank.get(row, True)]
    if file.sizes is None:
        return spaced if multilabel else filled
    count = file.sizes[0]
    for rows in (filled, spaced, list(every[:count])):
        if len(rows) == count and set(filled) <= set(rows):
            return rows
    raise DataError(f"{file.path} declares {count} rows on its first line, but has {len(filled)}.")


def _table(file: _File, base: int, width: int, label_ids: range | None, options: Options) -> Table:
    rows = _rows(file, label_ids is not None)
    parts = (np.array(file.values), np.array(file.indices) - base, np.array(file.ends))
    blocks = [sparse.csr_array(parts, shape=(len(file.lines), width))[rows]]
    names = [f"f{index}" for index in range(base, base + width)]
    texts = {}
    if label_ids is None:
        texts[width] = pack(file.labels[row] for row in rows)
        names.append("label")
    else:
        options.limits.check("cells", len(rows) * len(label_ids), file.path)
        Y = np.zeros((len(rows), len(label_ids)))
        for position, labels in enumerate(file.labels[row] for row in rows):
            if labels and labels.lower() in GAP_WORDS:
                Y[position] = np.nan
            else:
                Y[position, [int(n) - label_ids.start for n in labels.split(",") if n]] = 1
        blocks.append(sparse.csr_array(Y))
        names += [f"label{number}" for number in label_ids]
    targets = list(range(width, len(names)))
    notes = [f"Read as LIBSVM, with feature indices that start at {base}."]
    if kept := sum(row in file.blank for row in rows):
        notes.append(f"Kept {kept} blank line(s) as rows with no labels and no features.")
    spare = set()
    if any(file.queries):
        spare.add(len(names))
        texts[len(names)] = pack(file.queries[row] for row in rows)
        names.append("qid")
        notes.append("qid is not a feature. It can be named as `task` or `group`.")
    blocks.append(sparse.csr_array((len(rows), len(texts))))
    return Table(
        file.path,
        names,
        len(rows),
        sparse.csr_array(sparse.hstack(blocks, format="csr")),
        texts,
        lines=[file.lines[row] for row in rows],
        named=False,
        indexed=True,
        targets=targets,
        kind=None if label_ids is None else "labels",
        spare=spare,
        notes=notes,
    )

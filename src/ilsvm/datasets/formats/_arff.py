"""ARFF, dense and sparse, with labels named by a Mulan XML file or by MEKA's -C.

The parser is our own: scipy's reads neither sparse rows nor strings, and liac-arff is not kept up.
"""

import re
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

import numpy as np
import pandas as pd
from scipy import sparse

from .._errors import DataError, quote, some
from .._options import Options
from .._table import Table, tidy
from ._label_files import label_files

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"""(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*+""")
_ATTRIBUTE = re.compile(
    rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*(?:\{{(.*)\}}|(numeric|real|integer|string|date)\b.*)"
)
# One value, or a sparse row's index and value, up to the next comma.
_ITEM = re.compile(rf"""(?:^|,)\s*+((?:\d++\s++)?+(?:{_QUOTED})(?=\s*+(?:,|$))|[^,]*+)\s*+""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}


class _Attribute(NamedTuple):
    name: str
    type: str  # numeric, nominal or string
    codes: dict[str, int]

    def number(self, item: str, place: str) -> float:
        """A numeric value, or the position of a nominal or string value."""
        if (item := item.strip()) == "?":
            return np.nan
        value = _unquote(item)
        try:
            if self.type == "string":
                return self.codes.setdefault(value, len(self.codes))
            return self.codes[value] if self.type == "nominal" else float(value.replace("_", "!"))
        except (KeyError, ValueError):
            wanted = f"among the declared values {some(self.codes)}" if self.codes else "a number"
            raise DataError(
                f"{place}, column {quote(self.name)}: {quote(value)} is not {wanted}. "
                "Correct it, or write a bare ? for a missing value."
            ) from None


def read_arff(text: str, path: Path, options: Options) -> list[Table]:
    bare = (_BEFORE_COMMENT.findall(line)[0] if "%" in line else line for line in text.split("\n"))
    lines = ((number, line.strip()) for number, line in enumerate(bare, 1) if line.strip())
    relation, attributes = _header(lines, path, options)
    values, indices, ends, numbers = array("d"), array("i"), [0], []
    is_sparse = False
    for number, line in lines:
        place = f"{path}, line {number}"
        is_sparse |= line[0] == "{"
        row = _row(line, attributes, place)
        values.extend([attributes[j].number(item, place) for j, item in row.items()])
        indices.extend(row)
        ends.append(len(values))
        numbers.append(number)
        options.check(path, rows=len(numbers), cells=len(values))
    names, shape = [a.name for a in attributes], (len(numbers), len(attributes))
    X = sparse.csr_array((values, indices, ends), shape) if is_sparse else np.reshape(values, shape)
    table = Table(path, names, pd.DataFrame(index=numbers), X, literal=True)
    # The positions in {0,1} are its values already.
    worded = {j: a for j, a in enumerate(attributes) if a.codes and list(a.codes) != ["0", "1"]}
    options.check(path, cells=len(numbers) * len(worded))
    columns = {}
    for j, attribute in worded.items():
        codes = np.nan_to_num(table.stored(j), nan=-1).astype(int)
        words = pd.Categorical.from_codes(codes, pd.Index(attribute.codes))
        columns[j] = words if attribute.type == "nominal" else words.astype(object)
    table.frame = pd.DataFrame(columns, index=numbers)
    table.notes.append("Read as ARFF.")
    _find_labels(table, relation, path, options)
    return [table]


def _unquote(item: str) -> str:
    if len(item) > 1 and item[0] in "'\"" and item[-1] == item[0]:
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), item[1:-1])
    return item


def _items(text: str) -> list[str]:
    return _ITEM.findall(text) if "'" in text or '"' in text else text.split(",")


def _words(text: str) -> list[str]:
    """The values as Weka splits them: at commas and at blanks alike."""
    return re.findall(rf"{_QUOTED}|[^\s,]+", text)


def _header(
    lines: Iterator[tuple[int, str]], path: Path, options: Options
) -> tuple[str, list[_Attribute]]:
    relation, attributes = "", list[_Attribute]()
    for number, line in lines:
        if line.lower() == "@data" and attributes:
            return relation, attributes
        if line.lower().startswith("@relation"):
            relation = line
            continue
        if not (match := _ATTRIBUTE.fullmatch(line)):
            raise DataError(
                f"{path}, line {number}: expected @relation, @attribute NAME TYPE or @data, but "
                f"found {quote(line)}. A TYPE is numeric, string, date or {{a,b}}, and a NAME "
                "that has spaces needs quotes."
            )
        name, listed = tidy(_unquote(match[1])), match[2]
        if listed is not None:
            items = _items(listed) if len(_items(listed)) > 1 else [*_words(listed), listed]
            values = dict.fromkeys(_unquote(item.strip()) for item in items)
            attributes.append(_Attribute(name, "nominal", {v: i for i, v in enumerate(values)}))
        elif match[3].lower() in ("string", "date"):
            attributes.append(_Attribute(name, "string", {"0": 0}))  # an omitted entry is 0
        else:
            attributes.append(_Attribute(name, "numeric", {}))
        options.check(path, columns=len(attributes))
    raise DataError(f"{path} has no @data line, so it is cut short or is not an ARFF file.")


def _row(line: str, attributes: list[_Attribute], place: str) -> dict[int, str]:
    """A row's items by their column."""
    width = len(attributes)
    if re.search(r",\s*\{[^{},]*\}$", line[-60:]):
        raise DataError(f"{place}: row weights in braces are not supported. Remove them.")
    if line[0] != "{":
        items = _items(line)
        items = items[:-1] if len(items) > width and not items[-1] else items
        items = items if len(items) == width else line.split("\t")
        items = items if len(items) == width else _words(line)
        if len(items) != width:
            raise DataError(
                f"{place}: found {len(items)} value(s) for {width} attributes. "
                "Add or remove values, and quote any that holds a comma."
            )
        return dict(enumerate(items))
    if line[-1] != "}":
        raise DataError(f"{place}: the sparse row has no closing brace.")
    row: dict[int, str] = {}
    for item in filter(str.strip, _items(line[1:-1])):
        index, *value = item.split(None, 1)
        is_index = re.fullmatch("[0-9]{1,12}", index) and int(index) < width
        if not (value and is_index) or int(index) in row:
            raise DataError(
                f"{place}: {quote(item.strip())} is not INDEX VALUE with an index from 0 to "
                f"{width - 1} that occurs once in the row."
            )
        row[int(index)] = value[0]
    return row


def _find_labels(table: Table, relation: str, path: Path, options: Options) -> None:
    """A declaration that does not fit is an error only if the targets depend on it."""
    width, problem = len(table.names), ""
    if meka := re.search(r"(?<![^\s:'\"])-C\s+(-?[0-9]{1,12})\b", relation):
        count, end = abs(int(meka[1])), "last" if meka[1][0] == "-" else "first"
        problem = f"{path}: -C {meka[1]} in @relation does not fit {width} attributes"
        if 0 < count < width:
            table.targets = list(range(count) if end == "first" else range(width - count, width))
            table.notes.append(f"MEKA's -C {meka[1]} makes the {end} {count} columns the targets.")
    own = label_files(path)[:1]
    for xml in [] if meka else own or sorted(path.parent.glob("*.xml")):
        options.check(xml, bytes=xml.stat().st_size)
        try:
            nodes = ElementTree.fromstring(xml.read_bytes().lstrip()).iter()
            labels = [node for node in nodes if node.tag.rpartition("}")[2] == "label"]
            names = [tidy(label.get("name", "")) for label in labels]
            problem = f'{xml} has no <label name="..."> element'
        except (ElementTree.ParseError, LookupError, ValueError) as error:
            names, problem = [], f"{xml} is not valid XML ({error})"
        if absent := [name for name in names if table.lookup(name) is None]:
            problem = f"{xml} lists the label {quote(absent[0])}, which {path} does not have"
        elif names:
            table.targets = sorted({j for j in map(table.lookup, names) if j is not None})
            table.notes.append(f"{xml.name} names the {len(table.targets)} target column(s).")
            break
    if (meka or own) and not table.targets and not options.targets:
        raise DataError(f"{problem}. Correct it, or set `target`.")

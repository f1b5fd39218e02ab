"""ARFF, dense and sparse, with labels named by a Mulan XML file or by MEKA's -C."""

import re
from array import array
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from .._errors import DataError, quote, some
from .._label_files import label_files
from .._table import Options, Table, pack, tidy
from ._text import decode, lines_of

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_BEFORE_COMMENT = re.compile(rf"""(?:(?<![^\s,{{])(?:{_QUOTED})|[^%])*+""")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
# One value, or a sparse row's index and value, up to the next comma.
_ITEM = re.compile(rf"""\s*+((?:\d++\s++)?+(?:{_QUOTED})\s*+|[^,]*+)(,|$)""")
_ESCAPES = {"n": "\n", "t": "\t", "r": "\r"}

Lines = Iterator[tuple[int, str]]


@dataclass
class _Attribute:
    name: str
    type: str  # numeric, nominal or string
    codes: dict[str, int] = field(default_factory=dict)

    def number(self, item: str, place: str) -> float:
        """A numeric value, or the position of a nominal or string value."""
        item = item.strip()
        if item == "?":
            return np.nan
        value = _unquote(item)
        if self.type == "string":
            return self.codes.setdefault(value, len(self.codes))
        if self.type == "nominal":
            if value in self.codes:
                return self.codes[value]
            problem = f"is not among the declared values {some(self.codes)}"
        else:
            with suppress(ValueError):
                return float(value.replace("_", "!"))
            problem = "is not a number"
        raise DataError(
            f"{place}, column {quote(self.name)}: {quote(value)} {problem}. "
            "Correct it, or write a bare ? for a missing value."
        )


def read_arff(text: str, path: Path, options: Options) -> Table:
    lines = _content(text)
    relation, attributes = _header(lines, path, options)
    numbers, line_numbers = _data(lines, attributes, path, options)
    table = Table(
        path,
        [attribute.name for attribute in attributes],
        len(line_numbers),
        numbers,
        lines=line_numbers,
        literal=True,
        nominal={j for j, attribute in enumerate(attributes) if attribute.type == "nominal"},
        notes=["Read as ARFF."],
    )
    # The positions in {0,1} are its values already.
    worded = [j for j, a in enumerate(attributes) if a.codes and list(a.codes) != ["0", "1"]]
    options.limits.check("cells", table.n_rows * len(worded), path)
    for j in worded:
        values = np.array([*attributes[j].codes, ""], dtype=object)
        table.texts[j] = pack(values[np.nan_to_num(table.stored(j), nan=-1).astype(int)])
    if not options.target:
        _find_labels(table, relation, path, options)
    return table


def _content(text: str) -> Lines:
    for number, line in enumerate(lines_of(text), 1):
        if "%" in line and (match := _BEFORE_COMMENT.match(line)):
            line = match[0]
        if line := line.strip():
            yield number, line


def _unquote(item: str) -> str:
    if len(item) > 1 and item[0] in "'\"" and item[-1] == item[0]:
        return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), item[1:-1])
    return item


def _items(text: str) -> list[str]:
    if "'" not in text and '"' not in text:
        return text.split("," if "," in text or "\t" not in text else "\t")
    items = []
    for match in _ITEM.finditer(text):
        items.append(match[1])
        if not match[2]:
            break
    return items


def _header(lines: Lines, path: Path, options: Options) -> tuple[str, list[_Attribute]]:
    relation = ""
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower() == "@data" and attributes:
            return relation, attributes
        if line.lower().startswith("@relation"):
            relation = line[len("@relation") :]
            continue
        match = _ATTRIBUTE.fullmatch(line)
        if not match:
            raise DataError(
                f"{path}, line {number}: expected @relation, @attribute NAME TYPE or, after the "
                f"attributes, @data, but found {quote(line)}."
            )
        name, declared = tidy(_unquote(match[1])), match[2]
        word = declared.split()[0].lower()
        if declared.startswith("{") and declared.endswith("}"):
            values = dict.fromkeys(_unquote(item.strip()) for item in _items(declared[1:-1]))
            attributes.append(_Attribute(name, "nominal", {v: i for i, v in enumerate(values)}))
        elif word in ("numeric", "real", "integer"):
            attributes.append(_Attribute(name, "numeric"))
        elif word in ("string", "date"):
            attributes.append(_Attribute(name, "string", {"0": 0}))  # an omitted entry is 0
        else:
            raise DataError(
                f"{path}, line {number}: the type {quote(declared)} of {quote(name)} is not "
                "supported. Use numeric, string, date or {a,b}, and quote a name that has spaces."
            )
        options.limits.check("columns", len(attributes), path)
    raise DataError(f"{path} has no @data line, so it is cut short or is not an ARFF file.")


def _data(
    lines: Lines, attributes: list[_Attribute], path: Path, options: Options
) -> tuple[object, "array[int]"]:
    width = len(attributes)
    coded = [j for j, attribute in enumerate(attributes) if attribute.type != "numeric"]
    values, line_numbers, ends = array("d"), array("q"), array("q", [0])
    sparse_rows: dict[int, list[int]] = {}
    for number, line in lines:
        place = f"{path}, line {number}"
        if re.search(r",\s*\{[^{},]*\}$", line[-60:]):
            raise DataError(f"{place}: row weights in braces are not supported. Remove them.")
        if line.startswith("{"):
            entries = _sparse_row(line, attributes, place)
            sparse_rows[len(line_numbers)] = list(entries)
            values.extend(entries.values())
        else:
            values.extend(_dense_row(line, attributes, coded, place))
        line_numbers.append(number)
        ends.append(len(values))
        options.limits.check("rows", len(line_numbers), path)
        options.limits.check("cells", len(values), path)
    if not sparse_rows:
        return np.array(values).reshape(len(line_numbers), width), line_numbers

    from scipy.sparse import csr_array

    indices = array("i")
    for row in range(len(line_numbers)):
        indices.extend(sparse_rows.get(row, range(width)))
    parts = (np.array(values), np.array(indices), np.array(ends))
    return csr_array(parts, shape=(len(line_numbers), width)), line_numbers


def _dense_row(
    line: str, attributes: list[_Attribute], coded: list[int], place: str
) -> list[float]:
    items = _items(line)
    if len(items) == len(attributes) + 1 and not items[-1].strip():
        items.pop()
    if len(items) != len(attributes):
        raise DataError(
            f"{place}: found {len(items)} value(s) for {len(attributes)} attributes. "
            "Add or remove values, and quote any that holds a comma."
        )
    with suppress(ValueError):
        if "_" not in line:
            quick: list[str | float] = list(items)
            for j in coded:
                quick[j] = attributes[j].number(items[j], place)
            return list(map(float, quick))
    return [a.number(item, place) for a, item in zip(attributes, items, strict=True)]


def _sparse_row(line: str, attributes: list[_Attribute], place: str) -> dict[int, float]:
    if not line.endswith("}"):
        raise DataError(f"{place}: the sparse row has no closing brace.")
    entries: dict[int, float] = {}
    for item in filter(str.strip, _items(line[1:-1])):
        words = item.split(None, 1)
        index = int(words[0]) if re.fullmatch(r"[0-9]{1,12}", words[0]) else -1
        if len(words) < 2 or not 0 <= index < len(attributes) or index in entries:
            raise DataError(
                f"{place}: {quote(item.strip())} is not INDEX VALUE with an index from 0 to "
                f"{len(attributes) - 1} that occurs once in the row."
            )
        entries[index] = attributes[index].number(words[1], place)
    return entries


def _find_labels(table: Table, relation: str, path: Path, options: Options) -> None:
    width = len(table.names)
    if meka := re.search(r"(?<![^\s:'\"])-C\s+(-?[0-9]{1,12})\b", relation):
        count = int(meka[1])
        if not 0 < abs(count) < width:
            raise DataError(f"{path}: -C {count} in @relation does not fit {width} attributes.")
        table.targets = list(range(count) if count > 0 else range(width + count, width))
        end = "first" if count > 0 else "last"
        table.notes.append(f"MEKA's -C {count} makes the {end} {abs(count)} columns the targets.")
        return
    named_after = label_files(path)[:1]
    for xml in named_after or sorted(path.parent.glob("*.xml")):
        try:
            names = _label_names(xml, options)
            columns = [table.lookup(name) for name in names]
            if None in columns:
                absent = quote(names[columns.index(None)])
                raise DataError(f"{xml} lists the label {absent}, which {path} does not have.")
        except DataError:
            if named_after:
                raise
            continue  # an XML file about something else
        table.targets = sorted({column for column in columns if column is not None})
        table.notes.append(f"{xml.name} names the {len(table.targets)} target column(s).")
        return


def _label_names(xml: Path, options: Options) -> list[str]:
    options.limits.check("bytes", xml.stat().st_size, xml)
    text = decode(xml.read_bytes(), xml, options.encoding)[0].strip()
    try:
        root = ElementTree.fromstring(text)
    except ElementTree.ParseError as error:
        raise DataError(f"{xml} is not valid XML ({error}). Fix it, or set `target`.") from None
    names = [e.get("name", "") for e in root.iter() if e.tag.rpartition("}")[2] == "label"]
    if not names:
        raise DataError(f'{xml} has no <label name="..."> element. Fix it, or set `target`.')
    return [tidy(name) for name in names]

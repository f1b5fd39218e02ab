"""Recognise a file's format and hand it to its reader."""

import bz2
import errno
import gzip
import lzma
import re
import tempfile
import zipfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from ilsvm._util.files import PathLike
from ilsvm._util.text import CODE_PAGES, encoding_of

from .._errors import DataError, quote
from .._options import Options
from .._table import Table

_MODULES = {
    **{"csv": "_csv", "xlsx": "_workbook", "arff": "_arff", "libsvm": "_libsvm"},
    **{"matlab": "_matlab", "npz": "_arrays", "netcdf": "_arrays"},
    **dict.fromkeys(["parquet", "feather", "stata", "spss", "sas", "xport", "r"], "_frames"),
}
_BY_START = {
    "xlsx": rb"\xd0\xcf\x11\xe0",
    "matlab": rb"MATLAB.{120}(IM|MI)",
    "netcdf": rb"CDF[\x01\x02]|\x89HDF",
    "parquet": rb"PAR1[^ -~]",
    "feather": rb"ARROW1\0|FEA1\0",
    "stata": rb"<stata_dta>|[\x69-\x73][\x01\x02]\x01",
    "spss": rb"\$FL[23]",
    "sas": rb"\0{12}\xc2\xea\x81\x60",
    "xport": rb"HEADER RECORD\*{7}LIB",
    "r": rb"RD[XAB][23]\r?\n|X\n\0\0\0[\x02\x03]",
}
_PACKED: dict[str, tuple[bytes, Any]] = {
    "gzip": (b"\x1f\x8b", gzip.open),
    "bzip2": (rb"BZh[1-9]1AY", bz2.open),
    "xz": (b"\xfd7zXZ", lzma.open),
}
_UNSUPPORTED = {
    b"\x93NUMPY": "a single numpy array. Save X and y together with numpy.savez",
    b"CDF\x05": "NetCDF in the CDF-5 form. Convert it with `nccopy -k nc4`",
}
_LIBSVM_LINE = re.compile(r"[ \t]*(?:[^\s:;]+[ \t]+)?(?:qid:\S+[ \t]+)?\d+:[^\s,;:]+(\s|$)")


def read_tables(paths: Sequence[PathLike], options: Options) -> list[Table]:
    """The table of each file. One file gives two if it holds training and test variables."""
    if options.format not in (*_MODULES, None):
        raise DataError(f"`format` must be one of {', '.join(_MODULES)}.")
    tables: list[Table] = []
    for path in map(Path, paths):
        with _unpacked(path, options) as local:
            format = options.format or _binary_format(local, path, options)
            content: Path | str = local
            notes = [] if format in ("xlsx", None) else [f"Read as {format}."]
            if format in ("csv", "arff", "libsvm", None):
                content, notes = _decode(local.read_bytes(), path, options)
                format = format or _text_format(content, path)
            with _explained(path, format):
                module = import_module(f".{_MODULES[format]}", __package__)
                read = getattr(module, f"read_{format}")(content, path, options)
        read[0].notes += notes
        tables += read
    if any(table.indexed for table in tables):
        from ._libsvm import align

        align(tables, options)
    return tables


@contextmanager
def _explained(path: Path, format: str) -> Iterator[None]:
    """Libraries raise nearly anything on a damaged file, and a panic in Rust is no Exception."""
    try:
        yield
    except (DataError, MemoryError, ImportError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        if isinstance(error, OSError) and error.errno == errno.EIO:
            raise
        locked = " Or has it a password? Save it as xlsx or CSV without one." * (format == "xlsx")
        raise DataError(
            f"{path} is a damaged {format} file, or is cut short "
            f"({type(error).__name__}: {str(error)[:200]}).{locked}"
        ) from error


@contextmanager
def _unpacked(path: Path, options: Options) -> Iterator[Path]:
    """A regular file with the content of `path`, which may be compressed or a pipe."""
    with ExitStack() as stack:
        try:
            source = stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise DataError(f"{path}: {error.strerror}.") from None
        options.check(path, bytes=path.stat().st_size)
        head, local = source.peek(8), path
        packing = next((name for name, (start, _) in _PACKED.items() if re.match(start, head)), "")
        if packing or not path.is_file():
            local = Path(stack.enter_context(tempfile.TemporaryDirectory()), "unpacked")
            stream = _PACKED[packing][1](source) if packing else source
            with open(local, "wb") as file:
                while True:
                    with _explained(path, packing):
                        chunk = stream.read(1 << 22)
                    options.check(f"{path}, unpacked", bytes=file.tell() + len(chunk))
                    if not file.write(chunk):
                        break
        yield local


def _suffix(path: Path) -> str:
    return Path(re.sub(r"\.(gz|bz2|xz)$", "", path.name.lower())).suffix


def _binary_format(local: Path, path: Path, options: Options) -> str | None:
    """The format by content, or None for text. People do rename files."""
    with open(local, "rb") as file:
        head = file.read(128)
    if not head:
        raise DataError(f"{path} is empty.")
    for start, description in _UNSUPPORTED.items():
        if head.startswith(start):
            raise DataError(f"{path} is {description}.")
    if head.startswith(b"PK\x03\x04"):
        with _explained(path, "zip"), zipfile.ZipFile(local) as archive:
            names = archive.namelist()
        if any(name.endswith(".npy") for name in names):
            return "npz"
        if any(name.startswith(("xl/", "content.xml")) for name in names):
            return "xlsx"
        raise DataError(f"{path} is a zip archive. Unpack it, or save the table as xlsx or CSV.")
    found = (name for name, start in _BY_START.items() if re.match(start, head, re.DOTALL))
    return "matlab" if _suffix(path) == ".mat" else next(found, None)


def _decode(raw: bytes, path: Path, options: Options) -> tuple[str, list[str]]:
    """The text, with "\\n" line endings, and a note if its encoding is a guess."""
    encoding = options.encoding or encoding_of(raw)
    remedy = "Save the file as UTF-8, or set `encoding` or `format`."
    try:
        text = raw.decode(encoding)
    except LookupError:
        raise DataError(f"`encoding` {encoding!r} is not a known text encoding.") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise DataError(f"{path}, line {line}: this is not {encoding.upper()}. {remedy}") from None
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise DataError(f"{path}, line {line}: with a NUL byte, this is not a text file. {remedy}")
    # A quick refusal, with room for titles and comments. The readers count exactly.
    if (lines := text.count("\n")) > (most := options.most["rows"] + 10_000):
        lines -= text.count("\n\n") + text.count("\n@")
        options.check(path, rows=lines if lines > most else 0)
    notes = []
    if encoding in CODE_PAGES and not options.encoding and not text.isascii():
        word = quote(next(re.finditer(r"\w{0,20}[^\0-\x7f]\w*", text))[0])
        notes = [f"The text is not UTF-8. It is read as {encoding}, as in {word} (see `encoding`)."]
    # Joined files can hold a byte-order mark anywhere, and DOS ends a file with Ctrl-Z.
    text = text.replace("\ufeff", "").replace("\u200b", "").rstrip("\x1a")
    return text, notes


def _text_format(text: str, path: Path) -> str:
    head, suffix = text[:100_000], _suffix(path)
    if suffix == ".arff" or re.search(r"(?im)^[ \t]*@(relation|attribute)\s", head):
        return "arff"
    if suffix in (".csv", ".tsv", ".libsvm", ".svm", ".svmlight"):
        return "libsvm" if "svm" in suffix else "csv"
    lines = [line for line in head.split("\n")[:50] if line.strip() and line[0] != "#"]
    # A header of names above times such as 12:30 is not LIBSVM.
    has_header = bool(lines) and ":" not in lines[0] and re.search(r"[A-Za-z]", lines[0])
    return "libsvm" if not has_header and any(map(_LIBSVM_LINE.match, lines)) else "csv"

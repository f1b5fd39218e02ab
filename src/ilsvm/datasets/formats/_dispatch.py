"""Recognise a file's format and hand it to its reader."""

import errno
import gzip
import re
import tempfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from ilsvm._util.files import PathLike

from .._errors import DataError
from .._table import Options, Table
from ._text import decode

FORMATS = ("csv", "xlsx", "arff", "libsvm", "matlab", "npz", "netcdf")
_BY_SUFFIX = {
    ".csv": "csv",
    ".tsv": "csv",
    ".xlsx": "xlsx",
    ".arff": "arff",
    ".libsvm": "libsvm",
    ".svm": "libsvm",
    ".svmlight": "libsvm",
    ".mat": "matlab",
    ".npz": "npz",
    ".nc": "netcdf",
}
_TEXT_FORMATS = ("csv", "arff", "libsvm", None)
_UNSUPPORTED = {
    b"\xd0\xcf\x11\xe0": "an old or password-protected Excel file. Save it as xlsx or CSV",
    b"\x93NUMPY": "a single numpy array. Save X and y together with numpy.savez",
    b"CDF\x05": "NetCDF in the CDF-5 form. Convert it with `nccopy -k nc4`",
    b"PAR1": "a Parquet file. Save it as CSV",
    b"\xfd7zXZ": "compressed with xz. Unpack it, or use gzip",
    b"BZh91AY": "compressed with bzip2. Unpack it, or use gzip",
}
_LIBSVM_LINE = re.compile(r"^[ \t]*(?:[^\s:;]+[ \t]+)?(?:qid:\S+[ \t]+)?\d+:[^\s,;:]+(\s|$)", re.M)


def read_tables(paths: Sequence[PathLike], options: Options) -> list[Table]:
    """The table of each file. One file gives two if it holds training and test variables."""
    if options.format not in (*FORMATS, None):
        raise DataError(f"`format` must be one of {', '.join(FORMATS)}.")
    if options.decimal not in (".", ",", None):
        raise DataError("`decimal` must be '.' or ','.")
    tables: list[Table] = []
    libsvm: dict[int, tuple[str, Path]] = {}
    for path in map(Path, paths):
        with _unpacked(path, options) as local:
            format = options.format or _binary_format(local, path)
            if format not in _TEXT_FORMATS:
                tables += _read_binary(str(format), local, path, options)
                continue
            text, notes = decode(local.read_bytes(), path, options.encoding)
        # A quick refusal, with room for titles and comments. The readers count exactly.
        lines = text.count("\n") - text.count("\n\n") - text.count("\n@")
        if lines > options.limits.most["rows"] + 10_000:
            options.limits.check("rows", lines, path)
        format = format or _text_format(text, path)
        if format == "libsvm":
            libsvm[len(tables) + len(libsvm)] = text, path
            continue
        if format == "arff":
            from ._arff import read_arff as read
        else:
            from ._csv import read_csv as read
        tables.append(read(text, path, options))
        tables[-1].notes += notes
    if libsvm:
        from ._libsvm import read_libsvm

        texts, names = zip(*libsvm.values(), strict=True)
        together = read_libsvm(list(texts), list(names), options)
        for position, table in zip(libsvm, together, strict=True):
            tables.insert(position, table)
    for table in tables:
        table.missing = options.missing
    return tables


@contextmanager
def _unpacked(path: Path, options: Options) -> Iterator[Path]:
    """A regular file with the content of `path`, which may be gzipped or a pipe."""
    with ExitStack() as stack:
        try:
            source = stack.enter_context(open(path, "rb"))
        except OSError as error:
            raise DataError(f"{path}: {error.strerror}.") from None
        options.limits.check("bytes", path.stat().st_size, path)
        is_gzip = source.peek(2)[:2] == b"\x1f\x8b"
        if path.is_file() and not is_gzip:
            yield path
            return
        local = Path(stack.enter_context(tempfile.TemporaryDirectory()), "unpacked")
        stream = gzip.GzipFile(fileobj=source) if is_gzip else source
        with open(local, "wb") as file:
            try:
                while chunk := stream.read(1 << 22):
                    options.limits.check("bytes", file.tell() + len(chunk), f"{path}, unpacked")
                    file.write(chunk)
            except (gzip.BadGzipFile, EOFError, zlib.error) as error:
                raise DataError(f"{path} is a damaged gzip file ({error}).") from None
        yield local


def _suffix_format(path: Path) -> str | None:
    return _BY_SUFFIX.get(Path(path.name.lower().removesuffix(".gz")).suffix)


def _binary_format(local: Path, path: Path) -> str | None:
    """The format by content, or None for text. People do rename files."""
    with open(local, "rb") as file:
        head = file.read(128)
    if not head:
        raise DataError(f"{path} is empty.")
    for magic, description in _UNSUPPORTED.items():
        if head.startswith(magic):
            raise DataError(f"{path} is {description}.")
    if head.startswith(b"PK\x03\x04"):
        try:
            with zipfile.ZipFile(local) as archive:
                names = archive.namelist()
        except (zipfile.BadZipFile, NotImplementedError, ValueError, OSError):
            raise DataError(f"{path} is damaged or cut short.") from None
        if any(name.endswith(".npy") for name in names):
            return "npz"
        if any(name.startswith("xl/") for name in names):
            return "xlsx"
        raise DataError(f"{path} is a zip archive. Unpack it, or save the table as xlsx or CSV.")
    if head.startswith(b"MATLAB") and head[126:] in (b"IM", b"MI"):
        return "matlab"
    if _suffix_format(path) == "matlab":
        return "matlab"
    return "netcdf" if head.startswith((b"CDF\x01", b"CDF\x02", b"\x89HDF")) else None


def _text_format(text: str, path: Path) -> str:
    head = text[:100_000]
    if re.search(r"^[ \t]*@(relation|attribute)\s", head, re.IGNORECASE | re.MULTILINE):
        return "arff"
    if (by_suffix := _suffix_format(path)) in ("csv", "arff", "libsvm"):
        return str(by_suffix)
    lines = [line for line in head.split("\n")[:50] if line.strip() and line[0] != "#"]
    # A header of names above times such as 12:30 is not LIBSVM.
    has_header = bool(lines) and ":" not in lines[0] and re.search(r"[A-Za-z]", lines[0])
    return "libsvm" if not has_header and any(map(_LIBSVM_LINE.match, lines)) else "csv"


def _read_binary(format: str, local: Path, path: Path, options: Options) -> list[Table]:
    from ._arrays import read_netcdf, read_npz
    from ._matlab import read_matlab
    from ._variables import variable_tables
    from ._xlsx import read_xlsx

    try:
        if format in ("xlsx", "npz"):
            with zipfile.ZipFile(local) as archive:
                size = sum(member.file_size for member in archive.infolist())
            options.limits.check("bytes", size, f"{path}, unpacked")
        if format == "xlsx":
            return [read_xlsx(local, path, options)]
        read = {"matlab": read_matlab, "npz": read_npz, "netcdf": read_netcdf}[format]
        tables = variable_tables(read(local, path, options), path, options)
    except (DataError, MemoryError, ImportError):
        raise
    except Exception as error:  # these libraries raise nearly anything on a damaged file
        if isinstance(error, OSError) and error.errno == errno.EIO:
            raise
        raise DataError(
            f"{path} cannot be read as {format}: it may be damaged or cut short "
            f"({type(error).__name__}: {str(error)[:200]})."
        ) from error
    tables[0].notes.insert(0, f"Read as {format}.")
    return tables

"""Bytes to text, whatever the encoding and line ending."""

import codecs
from collections.abc import Iterator

from .._errors import DataError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def decode(raw: bytes, path: object, encoding: str | None = None) -> tuple[str, list[str]]:
    """Return the text, with "\\n" line endings, and notes on any guess that was made."""
    notes = []
    chosen = encoding or _detect(raw)
    try:
        try:
            text = raw.decode(chosen or "utf-8")
        except UnicodeDecodeError:
            if chosen:
                raise
            text = raw.decode("cp1252")
            notes.append("The text is not UTF-8, so it was read as Windows-1252 (see `encoding`).")
    except LookupError:
        raise DataError(f"`encoding` {encoding!r} is not a known text encoding.") from None
    except UnicodeDecodeError as error:
        line = raw.count(b"\n", 0, error.start) + 1
        raise DataError(
            f"{path}, line {line}: this is not {chosen or 'UTF-8 or Windows-1252'} text. "
            "Save the file as UTF-8, or set `encoding`."
        ) from None
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise DataError(
            f"{path}, line {line}: found a NUL byte, so this is not a text file. "
            "Check the file, or set `format` or `encoding`."
        )
    # Joined files can hold a byte-order mark anywhere, and DOS ends a file with Ctrl-Z.
    return text.replace("\ufeff", "").replace("\u200b", "").rstrip("\x1a"), notes


def lines_of(text: str) -> Iterator[str]:
    """The lines of a large text, each with its ending, without copying all of it."""
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def _detect(raw: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if raw.startswith(mark):
            return encoding
    # Unmarked UTF-16 shows in the zero half of each ASCII character.
    even, odd = raw[0:2000:2], raw[1:2000:2]
    if odd.count(0) > len(odd) / 2 > 5 * even.count(0):
        return "utf-16-le"
    if even.count(0) > len(even) / 2 > 5 * odd.count(0):
        return "utf-16-be"
    return None

"""The encoding of a text file."""

import re
from itertools import islice

import chardet

CODE_PAGES = ("cp1252", "cp1250", "cp1251")  # Windows' Western, Central European and Cyrillic
_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
_FOREIGN_WORD = re.compile(rb"(?<![A-Za-z])[A-Za-z]*+[\x80-\xff][A-Za-z\x80-\xff]*")


def encoding_of(raw: bytes) -> str:
    sample = raw[:10_000]
    if b"\0" not in sample:  # a table's digits would drown the few words that tell
        words = () if raw.isascii() else islice(_FOREIGN_WORD.finditer(raw), 2000)
        sample = b" ".join(dict.fromkeys(word[0] for word in words))
    found = chardet.detect(sample, include_encodings=_UNICODE + CODE_PAGES, compat_names=False)
    # A lone £ or ³ shows no language, and is most often Western.
    return (found["confidence"] > 0.03 and found["encoding"]) or CODE_PAGES[0]

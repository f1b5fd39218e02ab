"""Numbers as people type them: decimal commas, grouped digits, percentages."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from string import ascii_lowercase

MISSING_WORDS = frozenset({"", "?", "na", "n/a", "#n/a", "nan", "null", "<na>"})
GAP_OR_ZERO = frozenset({"none", "-", "--", "–", "—"})
# These can be values among words. Stata and SAS write .a to .z.
MISSING_AMONG_NUMBERS = MISSING_WORDS.union(
    GAP_OR_ZERO, ".", ("." + letter for letter in ascii_lowercase)
)

_TO_ASCII = str.maketrans("−－．０１２３４５６７８９", "--.0123456789")
_SIGN = r"[A-Z]{0,3}[$£¥\u20a0-\u20c0]+"  # $, US$, € and the other currency signs
_CURRENCY = re.compile(rf"^(-?){_SIGN}\s*|\s*{_SIGN}$")
_PLAIN = re.compile(r"[+-]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][+-]?[0-9]+)?")
_GROUPED = re.compile(r"[+-]?[1-9][0-9]{0,2}([_'’\s])[0-9]{3}(?:\1[0-9]{3})*(?![0-9])")


def parse_number(cell: str, decimal: str | None) -> float | None:
    """The value of a cell, or None. With no `decimal` mark known, 1,234 and 1.234 have none."""
    if decimal is None:
        value = parse_number(cell, ".")
        return value if parse_number(cell, ",") in (value, None) else None
    text = _CURRENCY.sub(lambda sign: sign[1] or "", cell.strip().translate(_TO_ASCII))
    if text.lower().lstrip("+-") in ("inf", "infinity"):
        return float("inf")
    if "_" in text:
        return None
    percent = text.endswith("%")
    text = text.removesuffix("%").rstrip()
    # From here on _ groups digits and . is the decimal mark.
    text = text.replace(".", "_").replace(",", ".") if decimal == "," else text.replace(",", "_")
    if grouped := _GROUPED.match(text):
        text = grouped[0].replace(grouped[1], "") + text[grouped.end() :]
    if not _PLAIN.fullmatch(text):
        return None
    if percent:
        return float(text) / 100 if "e" in text.lower() else float(text + "e-2")
    return float(text)


def without_accounting(cell: str) -> str:
    """Accountants write (1.50) or 1.50- for -1.50, and a dash beside a currency sign for zero."""
    if (amount := _CURRENCY.sub("", cell)) != cell and amount in GAP_OR_ZERO:
        return "0"
    negative = re.fullmatch(r"\((.+)\)|(.*[.,][0-9]+)-", amount)  # a bare 2- may be a grade
    return f"-{negative[1] or negative[2]}" if negative else cell


def currencies(cells: Iterable[str]) -> list[str]:
    return sorted(set(re.findall(_SIGN, " ".join(cells))))


def is_number(cell: str) -> bool:
    """Whether a cell is a number under either convention."""
    return parse_number(cell, ".") is not None or parse_number(cell, ",") is not None


def spell(value: object) -> str:
    """A value as text, with one spelling for a whole number and none for NaN."""
    if not isinstance(value, float):
        return str(value)
    if value != value:
        return ""
    return str(int(value)) if value.is_integer() and abs(value) < 1e18 else repr(value)


def lists_codes(cells: Sequence[str]) -> bool:
    """Whether cells such as 1,2 and 2,3 and 3 look like sets of a few codes, not like decimals."""
    lists = [re.split(", ?", cell) for cell in set(cells) if cell.lower() not in MISSING_WORDS]
    first, later = {codes[0] for codes in lists}, {code for codes in lists for code in codes[1:]}
    return (
        len(later) > 1
        and 2 * len(later & first) >= len(later)
        and all(re.fullmatch(r"0|[1-9][0-9]{0,2}", code) for code in first | later)
        and all(len(set(codes)) == len(codes) and "0" not in codes[1:] for codes in lists)
    )


def decimal_mark(columns: Iterable[Sequence[str]]) -> str | None:
    """The mark of most columns. Each votes with its first cell that only one mark can read."""

    def vote(cells: Sequence[str]) -> str | None:
        for cell in (cell for cell in cells if "," in cell or "." in cell):
            dot, comma = parse_number(cell, "."), parse_number(cell, ",")
            if (dot is None) != (comma is None):
                return "." if comma is None else None if lists_codes(cells) else ","
        return None

    votes = Counter(map(vote, columns))
    return "," if votes[","] > votes["."] else "." if votes["."] else None

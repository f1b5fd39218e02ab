"""Messages in the command line's own terms."""

import re
import sys

from ilsvm.datasets import READING_OPTIONS

_OPTIONS = re.compile(f"`({'|'.join(READING_OPTIONS)}|keep|keep_rows|weight_type)`")


def with_flags(message: str) -> str:
    """The library's messages name an option as `kind`; here it is --kind."""
    return _OPTIONS.sub(lambda found: "--" + found[1].replace("_", "-"), message)


def say(message: str) -> None:
    print(with_flags(message), file=sys.stderr)


def aligned(table: list[list[str]]) -> list[str]:
    """The first column to the left, and the others to the right."""
    first, *widths = (max(map(len, column)) for column in zip(*table, strict=True))
    return ["  ".join([name.ljust(first), *map(str.rjust, row, widths)]) for name, *row in table]

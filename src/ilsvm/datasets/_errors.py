"""The error and the warning that bad data raises."""

import warnings
from collections.abc import Iterable
from itertools import islice


class DataError(ValueError):
    """A data file is missing, damaged, ambiguous or too large. The message says what to do."""


class DataWarning(UserWarning):
    """The data were read, but perhaps not as meant. The message names what overrules it."""


def warn_of(doubts: Iterable[str]) -> None:
    for doubt in doubts:
        warnings.warn(doubt, DataWarning, stacklevel=3)


def quote(value: object) -> str:
    """Show a user's value in a message: quoted, on one line, and short."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def some(values: Iterable[object], most: int = 8) -> str:
    """List the first few of a user's values."""
    shown = [quote(value) for value in islice(values, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))

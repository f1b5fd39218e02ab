"""The error and the warning that bad data raises."""

import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import islice


class DataError(ValueError):
    """A data file is missing, damaged, ambiguous or too large. The message says what to do."""


class DataWarning(UserWarning):
    """The data were read, but perhaps not as meant. The message names what overrules it."""


class Problems:
    """Gathers the errors of several columns, so that one run reports them all."""

    _MOST_SHOWN = 100

    def __init__(self) -> None:
        self.lines: list[str] = []

    @contextmanager
    def noting(self) -> Iterator[None]:
        try:
            yield
        except DataError as error:
            self.lines += str(error).splitlines()

    def raise_any(self) -> None:
        if lines := list(dict.fromkeys(self.lines)):
            more = len(lines) - self._MOST_SHOWN
            shown = lines[: self._MOST_SHOWN] + ["Further columns have problems too."] * (more > 0)
            raise DataError("\n".join(shown))


def warn_of(doubts: Iterable[str]) -> None:
    for doubt in doubts:
        warnings.warn(doubt, DataWarning, stacklevel=4)


def quote(value: object) -> str:
    """Show a user's value in a message: quoted, on one line, and short."""
    text = str(value)
    return repr(text if len(text) <= 60 else text[:57] + "...")


def some(values: Iterable[object], most: int = 8) -> str:
    """List the first few of a user's values."""
    shown = [quote(value) for value in islice(values, most + 1)]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))

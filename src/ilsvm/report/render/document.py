"""What a report is made of. All text here is plain; each writer escapes it on the way out."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import KW_ONLY, dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

# A cell's tags, and what each means. Those with a sign are shown by it.
MARKS = {"seeds": "†", "new": "‡", "recorded": "§", "old": "¶", "differs": "*"}
_NOTES = {
    "sd": "Scores are means ± the standard deviation over runs (splits and seeds).",
    "best": "Bold marks the best mean.",
    "splits": "Over several splits, brackets hold a paired 95% interval, widened for overlap.",
    "rows": "On one split, brackets hold a paired 95% interval over the test rows and the seeds. "
    "It leaves out the choice of training rows.",
    "one run": "A difference without brackets rests on one run, and has no interval.",
    "seeds": "An interval over seeds alone, from a record that has no resampled rows. Other test "
    "rows could reverse a small difference.",
    "new": "A model of this project, not of the paper.",
    "recorded": "Recorded elsewhere, on the same splits. Its time is left out.",
    "old": "Recorded with an older version of the method.",
}


@dataclass(frozen=True)
class Cell:
    """`text` is shown. CSV gets `numbers` in its place: "" is the value, other keys add columns."""

    text: str = ""
    numbers: dict[str, float | str] = field(default_factory=dict)
    tone: str = ""  # good, bad, warn or muted
    tags: tuple[str, ...] = ()

    @property
    def shown(self) -> str:
        return one_line(self.text) + "".join(MARKS.get(tag, "") for tag in self.tags)


# By column. A column is a heading, or a group's heading and its own. Plain text is a cell too.
Row = dict[Any, Cell | str]


@dataclass
class Table:
    """The first `labels` columns hold words. With `grouped`, the first names runs of rows."""

    name: str
    title: str
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    labels: int = 1
    _: KW_ONLY
    grouped: bool = False
    folded: bool = False
    caution: str = ""  # what must stay with the numbers, wherever they go

    @cached_property
    def cells(self) -> pd.DataFrame:
        columns = list(dict.fromkeys(column for row in self.rows for column in row))
        cells = [[_as_cell(row.get(column, "")) for column in columns] for row in self.rows]
        if all(isinstance(column, str) for column in columns):
            return pd.DataFrame(cells, columns=columns)
        pairs = [("", column) if isinstance(column, str) else column for column in columns]
        return pd.DataFrame(cells, columns=pd.MultiIndex.from_tuples(pairs))

    def starts(self) -> pd.Series:
        """Whether each row opens a group."""
        first = self.cells.iloc[:, 0].map(lambda cell: cell.text)
        return (first != first.shift()) & self.grouped

    def written(self, cell: Callable[[Cell], str], heading: Callable[[str], str]) -> pd.DataFrame:
        """As text, in which each group is named once."""
        frame = self.cells.map(cell).rename(columns=heading)
        if self.grouped:
            frame.iloc[~self.starts().to_numpy(), 0] = ""
        return frame

    def legend(self, *kinds: str) -> list[str]:
        """What the tags in use mean; or those of these kinds."""
        used = {tag for cell in self.cells.to_numpy().flat for tag in cell.tags}
        headings = " ".join(map(str, self.cells.columns))
        used |= {tag for tag, mark in MARKS.items() if mark in headings}
        tags = [tag for tag in kinds or _NOTES if tag in used and tag in _NOTES]
        return [f"{MARKS.get(tag, '')} {_NOTES[tag]}".strip() for tag in tags]

    def footnotes(self) -> list[str]:
        return [*filter(None, [self.caution]), *self.notes, *self.legend()]


def _as_cell(value: Cell | str) -> Cell:
    return value if isinstance(value, Cell) else Cell(value)


@dataclass
class Plot:
    """A figure that is drawn when it is written. The results pages leave out `minor` ones."""

    name: str
    caption: str
    draw: Callable[[], Figure]
    minor: bool = False


@dataclass
class Gallery:
    title: str
    pictures: list[tuple[str, Path]]


Block = str | Table | Plot | Gallery


class Section:
    """Tables without rows are left out. `alert` is a warning for the top of the page."""

    def __init__(self, title: str, blocks: Iterable[Block | None], alert: str = "") -> None:
        self.title, self.alert = title, alert
        self.blocks = [block for block in blocks if block and getattr(block, "rows", True)]
        self.tables = [block for block in self.blocks if isinstance(block, Table)]
        self.plots = [block for block in self.blocks if isinstance(block, Plot)]

    def notes(self) -> list[str]:
        """Its tables' notes, each once."""
        return list(dict.fromkeys(note for table in self.tables for note in table.footnotes()))


def one_line(text: str) -> str:
    """Without line breaks, terminal escapes or other control characters."""
    return " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in text).split())

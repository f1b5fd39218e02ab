"""What a report is made of. All text here is plain; each format escapes it on the way out."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

SEEDS_MARK, NEW_MARK, RECORDED_MARK = "†", "‡", "§"
NOTES = {
    "sd": "Measured scores are means ± the standard deviation over runs (splits and seeds).",
    "best": "Bold marks the best measured mean on each dataset.",
    "splits": "Brackets hold a paired 95% interval over splits, widened for their overlap.",
    "seeds": f"{SEEDS_MARK} A paired 95% interval over seeds on one split. It covers the "
    "randomness of fitting, not the choice of rows: other rows could reverse a small difference.",
    "rows": "Brackets hold a paired 95% bootstrap interval over the test rows. Groups, copies and "
    "stretches of time are resampled whole. It leaves out the choice of training rows.",
    "one run": "A measured difference without brackets rests on one run, and has no interval.",
    "new": f"{NEW_MARK} A model of this project, not of the paper.",
    "recorded": f"{RECORDED_MARK} Recorded elsewhere, on the same splits. Its time is left out.",
}


@dataclass
class Cell:
    """`text` is shown. CSV gets `numbers` in its place: "" is the value, other keys add columns."""

    text: str = ""
    numbers: dict[str, float | str] = field(default_factory=dict)
    tone: str = ""  # good, bad, warn or muted
    bold: bool = False
    span: int = 1
    basis: str = ""


@dataclass
class Row:
    cells: list[Cell]
    group: str = ""
    style: str = ""  # published, ours or difference
    note: str = ""  # for CSV, which has no footnotes

    def spread(self) -> list[Cell]:
        """One cell per column: a spanning cell, then blanks."""
        return [part for cell in self.cells for part in [cell] + [Cell()] * (cell.span - 1)]


@dataclass
class Table:
    """The first `text_columns` columns hold words, and the others numbers."""

    name: str
    title: str
    columns: list[str]
    rows: list[Row]
    notes: list[str] = field(default_factory=list)
    text_columns: int = 1
    group_column: str = "Dataset"
    folded: bool = False
    marks: Collection[str] = ()  # as a cell's `basis`, for marks in the headings

    def groups(self) -> dict[str, list[Row]]:
        groups: dict[str, list[Row]] = {}
        for row in self.rows:
            groups.setdefault(row.group, []).append(row)
        return groups

    def footnotes(self) -> list[str]:
        """The table's own notes, then the meaning of each mark that it uses."""
        cells = [cell for row in self.rows for cell in row.cells]
        used = {cell.basis for cell in cells} | {"best" for cell in cells if cell.bold}
        used.update(self.marks)
        return self.notes + [note for key, note in NOTES.items() if key in used]


@dataclass
class Plot:
    """A figure that is drawn when it is written. The results page shows only `featured` ones."""

    name: str
    caption: str
    draw: Callable[[], Figure]
    featured: bool = True


@dataclass
class Gallery:
    title: str
    pictures: list[tuple[str, Path]]


@dataclass
class Bullets:
    items: list[str]


Block = str | Table | Plot | Gallery | Bullets


@dataclass
class Section:
    name: str
    title: str
    blocks: list[Block]
    alert: str = ""  # a warning for the top of the page, which links to this section

    @classmethod
    def of(
        cls, name: str, title: str, blocks: Iterable[Block | None], alert: str = ""
    ) -> "Section":
        return cls(name, title, [block for block in blocks if block is not None], alert)

    def tables(self) -> Iterator[Table]:
        return (block for block in self.blocks if isinstance(block, Table))

    def plots(self) -> Iterator[Plot]:
        return (block for block in self.blocks if isinstance(block, Plot))


@dataclass
class Report:
    name: str
    title: str
    description: str
    summary: str
    sections: list[Section]


def shared_notes(tables: Iterable[Table]) -> list[str]:
    """The footnotes that several of these tables have, which a page need print only once."""
    tally = Counter(note for table in tables for note in table.footnotes())
    return [note for note, count in tally.items() if count > 1]


def one_line(text: str) -> str:
    """Without line breaks, terminal escapes or other control characters."""
    return " ".join("".join(" " if unicodedata.category(c) == "Cc" else c for c in text).split())

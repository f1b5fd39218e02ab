"""Reading a large CSV file beside pandas."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ilsvm.datasets import read_dataset

from .common import Row, compare, timed

_ROWS, _COLUMNS = 200_000, 50


def reading() -> Iterator[Row]:
    """Numbers alone; and as R writes a survey, with quoted words and 1% NA."""
    rng = np.random.default_rng(0)
    clean = pd.DataFrame(rng.normal(size=(_ROWS // 10, _COLUMNS)).round(4)).add_prefix("x")
    survey = clean.mask(rng.random(clean.shape) < 0.01)
    survey["x0"] = rng.choice(['"north"', '"south"', '"far west"'], len(clean))
    for name, frame in (("numbers", clean), ("numbers, words and NA", survey)):
        text = frame.assign(y=rng.integers(2, size=len(frame))).to_csv(
            index=False, na_rep="NA", quotechar="'"
        )
        header, _, rows = text.partition("\n")
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "table.csv")
            path.write_text(f"{header}\n{rows * 10}", encoding="utf-8")
            yield _compare(f"Reading a {path.stat().st_size / 1e6:.0f} MB CSV of {name}", path)


def _compare(work: str, path: Path) -> Row:
    ours, peer = timed(
        (lambda: read_dataset(path), lambda dataset: f"{len(dataset.y)} rows"),
        (lambda: pd.read_csv(path), lambda frame: f"{len(frame)} rows"),
        repeats=3,
    )
    return compare(work, ours, "`pandas.read_csv`", peer)

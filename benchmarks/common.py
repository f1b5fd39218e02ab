"""Timing, and the benchmark data."""

import time
import warnings
from collections import ChainMap
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

import yaml

from ilsvm.datasets import Dataset, Split, fetch_file, make_split, prepare_dataset

ROOT = Path(__file__).parents[1]
Row = tuple[str, str, str, str]
Case = tuple[Callable[[], Any], Callable[[Any], str]]  # the work, and the quality of its result


@dataclass(frozen=True)
class Timing:
    seconds: float
    quality: str

    def __str__(self) -> str:
        return f"{self.seconds:.3g} s, {self.quality}".removesuffix(", ")


def timed(*cases: Case, repeats: int = 7) -> list[Timing]:
    """Each case's median CPU time. They take turns, so a change in the machine's speed hits all."""
    seconds: list[list[float]] = [[] for _ in cases]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for _ in range(repeats):
            results = []
            for (work, _), times in zip(cases, seconds, strict=True):
                start = time.process_time()
                results.append(work())
                times.append(time.process_time() - start)
    return [
        Timing(median(times), quality(result))
        for (_, quality), times, result in zip(cases, seconds, results, strict=True)
    ]


def compare(work: str, ours: Timing, name: str, peer: Timing) -> Row:
    ratio = ours.seconds / peer.seconds
    verdict = f"{1 / ratio:.1f} × faster" if ratio < 1 else f"{ratio:.1f} × the time"
    return work, str(ours), f"{name}: {peer}", verdict


def load(name: str) -> tuple[Dataset, Split]:
    texts = (file.read_text("utf-8") for file in sorted(ROOT.glob("config/datasets*.yaml")))
    entry = ChainMap(*(yaml.safe_load(text)["datasets"] for text in texts))[name]
    for file, source in entry.get("downloads", {}).items():
        fetch_file(file, source["url"], source["sha256"], ROOT / "data")
    dataset = prepare_dataset(entry, ROOT / "data")
    return dataset, make_split(dataset, 0, entry.get("split"))

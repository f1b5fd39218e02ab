"""Running several chains, and judging whether they agree."""

import warnings
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np
from tqdm.auto import tqdm

from ilsvm._util.arrays import Array

MOST_R_HAT = {"n_features": 1.1, "predictions": 1.05}
_WATCHED = 100  # training scores whose draws are diagnosed
_SNAPSHOTS = 64  # whole states that are kept, over all chains
_BLOCK = 5  # sweeps between updates of the progress bar, and between chances to interrupt
_MOST_NUMBERS = 5e8


class Chain(Protocol):
    scores: Array

    def warm(self, progress: float) -> None:
        """A sweep that need not keep the posterior. `progress` runs from 0 to 1."""

    def sweep(self) -> None: ...

    def record(self) -> dict[str, Any]:
        """What is kept of every draw."""

    def snapshot(self) -> Any:
        """What is kept of a few draws, the last among them."""


@dataclass(frozen=True)
class Run:
    draws: dict[str, Array]  # chain × draw × …
    snapshots: list[list[Any]]
    r_hat: dict[str, float]
    ess: dict[str, float]
    n_sweeps: int


def check_size(numbers: float) -> None:
    if numbers > _MOST_NUMBERS:
        raise ValueError(
            f"inference='gibbs' would need about {8e-9 * numbers:.0f} GB for these data, since it "
            "works on dense matrices. Use fewer columns, or inference='adaptive'."
        )


def run_chains(chains: Sequence[Chain], n_draws: int, n_threads: int, progress: bool) -> Run:
    """Each chain has its own random numbers, so the threads change nothing."""
    n_warm = max(n_draws // 5, min(n_draws, 100))
    kept = np.linspace(n_draws - 1, 0, -(-_SNAPSHOTS // len(chains)), endpoint=False).astype(int)
    size = chains[0].scores.size
    watched = np.random.default_rng(0).choice(size, min(size, _WATCHED), replace=False)
    records: list[list[dict[str, Any]]] = [[] for _ in chains]
    snapshots: list[list[Any]] = [[] for _ in chains]

    def advance(steps: range, index: int) -> None:
        chain = chains[index]
        for step in steps:
            if step < 0:
                chain.warm(1 + step / n_warm)
                continue
            chain.sweep()
            records[index].append(chain.record() | {"predictions": chain.scores.ravel()[watched]})
            if step in kept:
                snapshots[index].append(chain.snapshot())

    steps = range(-n_warm, n_draws)
    bar = tqdm(total=len(steps), desc="Sampling", unit="sweep", disable=not progress)
    with bar, ThreadPoolExecutor(n_threads) as pool:
        for start in range(0, len(steps), _BLOCK):
            block = steps[start : start + _BLOCK]
            list(pool.map(partial(advance, block), range(len(chains))))
            bar.update(len(block))
    draws = {name: np.array([[r[name] for r in own] for own in records]) for name in records[0][0]}
    found = {name: diagnose(draws[name]) for name in ("n_features", "alpha", "predictions")}
    del draws["predictions"]  # they belong to training rows
    r_hat, ess = ({name: pair[i] for name, pair in found.items()} for i in range(2))
    return Run(draws, snapshots, r_hat, ess, len(steps))


def diagnose(draws: Array) -> tuple[float, float]:
    """The largest rank-normalised split R-hat, and the smallest bulk effective sample size."""
    from arviz_stats.base import array_stats  # late, because it is slow to import

    if len(draws) == 1:  # its halves can still disagree
        draws = draws[:, draws.shape[1] % 2 :].reshape(2, draws.shape[1] // 2, -1)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        r_hat, ess = (f(draws.astype(float), 0, 1) for f in (array_stats.rhat, array_stats.ess))
    # What never varies has no R-hat, and no disagreement.
    return float(np.max(np.where(np.isnan(r_hat), 1.0, r_hat))), float(np.min(ess))

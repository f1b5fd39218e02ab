"""Bootstrap resamples of the held-out rows, the same for every method and on every machine.

A cube keeps each run's scores under each resample. Methods that were fitted at different times can
then be compared in pairs, without their predictions.
"""

from collections.abc import Iterator

import numpy as np

from ilsvm._util.arrays import Array

# Few and long, since the errors of a forecast stay alike for a long time.
N_BLOCKS = 20


def sampling_units(n_rows: int, group: Array | None, time_ordered: bool) -> Array:
    """What is drawn as a whole, numbered by first row: a stretch of time, a group or a row."""
    if time_ordered:
        return np.arange(n_rows) * min(N_BLOCKS, n_rows) // n_rows
    if group is None:
        return np.arange(n_rows)
    _, first, codes = np.unique(group, return_index=True, return_inverse=True)
    return np.argsort(np.argsort(first))[codes]


def resamples(units: Array, seed: int, n_resamples: int = 500) -> Iterator[Array]:
    """The positions of each resample's rows."""
    rng = np.random.RandomState(seed)  # numpy keeps this stream fixed, and not a Generator's
    n_units, positions = units.max() + 1, np.arange(len(units))
    for _ in range(n_resamples):
        draws = np.bincount(rng.randint(n_units, size=n_units), minlength=n_units)
        yield np.repeat(positions, draws[units])

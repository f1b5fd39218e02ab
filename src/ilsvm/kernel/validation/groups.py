"""Which observations belong together, so that one tells more of another than of a new row."""

from dataclasses import dataclass

import numpy as np
from sklearn.neighbors import NearestNeighbors

from ilsvm._util.arrays import Array

from .. import defaults
from ..observations import Observations
from ..prior.covariance import Prior
from ..prior.inputs import InputMap, PriorRows
from ..problem import Map
from .clumps import are_alike, find_clumps, nearest_distances
from .gates import Far, Gate, NewLevel
from .sketch import Sketch

_SAMPLE = 500


@dataclass(frozen=True)
class Groups:
    codes: Array  # of each observation, from 0 up
    gate: Gate  # tells the rows of a new group
    name: str = "groups"  # of their validation
    are_clumps: bool = False  # they were found, so the first folds may have split them


def tasks_of(data: Observations, rows: PriorRows, groups: Groups | None) -> Groups | None:
    """The tasks as groups, unless they are the `groups` already."""
    if not data.has_task:
        return None
    known, codes = np.unique(rows.codes[data.row, -1], return_inverse=True)
    if not codes.any() or (groups and are_same(codes, groups.codes)):
        return None
    return Groups(codes, NewLevel(rows.codes.shape[1] - 1, known), "tasks" if groups else "groups")


def groups_of(
    data: Observations,
    rows: PriorRows,
    inputs: InputMap,
    prior: Prior,
    Y: Array,
    seed: int,
    map_: Map = map,
) -> Groups | None:
    """The user's groups, or else clumps of rows, or else repeats of a row.

    `Y` holds the observations' standardised targets.
    """
    # Dates and tasks have validations of their own.
    ignored = np.r_[np.isin(inputs.numbers, data.dates), np.zeros(rows.codes.shape[1], dtype=bool)]
    ignored[len(ignored) - data.has_task :] = True
    codes, clumps = _given_groups(data), None
    were_found = codes is None
    if codes is None:
        points = Sketch.of_prior(prior, rows, ignored, seed)(rows)
        if (clumps := find_clumps(points, data.merged(Y, data.weights)[0], map_)) is not None:
            codes = clumps[data.row]
        elif _repeats_agree(data, points, Y):
            codes = data.row
        else:
            return None
        category = _naming_category(data, rows, codes)
    else:
        category = _category(data, rows, codes)
    if category is not None:
        known, levels = np.unique(rows.codes[data.row, category], return_inverse=True)
        return Groups(
            levels if were_found else codes, NewLevel(category, known), are_clumps=were_found
        )
    sketch = Sketch.of_groups(rows, data.of_rows(codes), ignored, seed)
    return Groups(codes, _far(data, sketch, sketch(rows), codes), are_clumps=clumps is not None)


def _far(data: Observations, sketch: Sketch, points: Array, codes: Array) -> Far:
    """The share at a distance d is  O / (O + M),  where O is the chance that another group lies
    within d of a row, and M the chance that its nearest mate lies beyond d."""
    asked = np.arange(len(codes))[:_SAMPLE]
    to_mate, to_other = nearest_distances(points[data.row], codes, asked)
    to_mate[data.records[asked] >= 2] = 0
    to_mate = to_mate[np.isfinite(to_mate)] if np.isfinite(to_mate).any() else np.zeros(1)
    least = max(1e-4 * np.abs(points).max(), 1e-30)  # nearer than this is a matter of rounding
    levels = np.linspace(0, 1, 11)
    distances = np.unique(
        np.maximum(np.r_[0, *(np.quantile(d, levels) for d in (to_mate, to_other))], least)
    )
    others = np.mean(np.maximum(to_other, 2 * least) <= distances[:, None], axis=1)
    mates = np.mean(to_mate >= distances[:, None], axis=1)
    shares = others / np.maximum(others + mates, 1e-9)
    return Far(sketch, points.astype(np.float32), distances, shares)


def hidden_groups(data: Observations, rows: PriorRows) -> Array | None:
    """The user's groups, if no category of the table holds them."""
    codes = _given_groups(data)
    return codes if codes is not None and _category(data, rows, codes) is None else None


def _category(data: Observations, rows: PriorRows, codes: Array) -> int | None:
    columns = reversed(range(rows.codes.shape[1]))
    return next((c for c in columns if are_same(codes, rows.codes[data.row, c])), None)


def _naming_category(data: Observations, rows: PriorRows, clumps: Array) -> int | None:
    """One that names the things behind the clumps: each level is in one, and most levels repeat."""
    for category in reversed(range(rows.codes.shape[1])):
        levels = rows.codes[data.row, category].astype(np.int64)
        is_nested = are_same(levels, levels * (clumps.max() + 1) + clumps)
        if is_nested and grouped_share(data, levels) > grouped_share(data, clumps) / 2:
            return category
    return None


def _given_groups(data: Observations) -> Array | None:
    """The user's, unless nearly every record is alone in its group, or all are in one."""
    if data.groups is None or not data.groups.any():
        return None
    return data.groups if grouped_share(data, data.groups) >= defaults.LEAST_GROUPED else None


def grouped_share(data: Observations, codes: Array) -> float:
    """Of the records, those that are not the first of their group."""
    sizes = np.bincount(codes, data.records)
    return float(np.maximum(sizes - 1, 0).sum() / sizes.sum())


def are_same(a: Array, b: Array) -> bool:
    """Whether two sets of codes part the observations in the same way."""
    pairs = len(np.unique(a.astype(np.int64) * (b.max() + 1) + b))
    return pairs == len(np.unique(a)) == len(np.unique(b))


def _repeats_agree(data: Observations, points: Array, Y: Array) -> bool:
    """Whether a record's target is clearly closer to its repeats' than to the next row's."""
    if len(points) < defaults.MANY_GROUPS or grouped_share(data, data.row) < defaults.LEAST_GROUPED:
        return False
    # One record of each row, drawn twice without replacement: in the order of the observations.
    order = np.argsort(data.row, kind="stable")
    ends = np.cumsum(data.records[order])
    counts = data.total(data.records)
    starts, rng = np.cumsum(counts) - counts, np.random.default_rng(0)
    place = rng.random(len(counts)) * counts
    other = (place + 1 + rng.random(len(counts)) * np.maximum(counts - 2, 0)) % counts
    one, two = (order[np.searchsorted(ends[:-1], starts + at, "right")] for at in (place, other))
    repeated = np.flatnonzero(counts >= 2)[:_SAMPLE]
    if not len(repeated):
        return False
    near = NearestNeighbors(n_neighbors=2).fit(points).kneighbors(points[repeated])[1]
    outsider = np.where(near[:, 1] == repeated, near[:, 0], near[:, 1])
    return are_alike(Y[one[repeated]], Y[two[repeated]], Y[one[outsider]])

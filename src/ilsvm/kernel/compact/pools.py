"""Inputs that are fixed within a group, such as a patient's height, averaged over several groups.

A centre's rows may all be one person's, and their mean would then be that person's own values.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array

from .. import defaults
from ..model import Model
from ..prior.covariance import Prior
from ..prior.inputs import PriorRows
from ..validation.gates import Far, NewLevel
from .centres import averages, clusters, positions
from .clumps import clump_of_each

_LEAST_GROUPS = 3  # in a pool of neighbouring groups
_SMALLEST_GROUP = 3  # rows: fewer are a minority in any centre
# The share of a fixed input's variation that may lie within groups.
_WITHIN_GROUPS = 1 / 8
_WITHIN_FEW = 0.01  # a few groups may be regions, and three slices of a range leave 1/9 within
_WITHIN_LEVELS = 1e-6  # a category that is not known for groups may be the month of a date


def pooled_rows(full: Model, chosen: Array, rng: np.random.Generator) -> PriorRows:
    """The `chosen` training rows, each with the fixed inputs of its group's pool."""
    rows = full.problem.rows[chosen]
    for group, most_within in _groupings(full, chosen, rows):
        rows = _pooled(rows, group, most_within, full.prior, rng)
    return rows


def _groupings(full: Model, chosen: Array, rows: PriorRows) -> Iterator[tuple[Array, float]]:
    """Each way in which the chosen `rows`, before any pooling, may be one person's."""
    gates = [route.gate for route in full.routes]
    named = [gate.category for gate in gates if isinstance(gate, NewLevel)]
    for category, levels in enumerate(rows.codes.T):
        if category in named:
            yield levels, _WITHIN_GROUPS
        elif levels.max() + 1 >= defaults.MANY_GROUPS:
            yield levels, _WITHIN_LEVELS
    if full.groups is not None:
        group = np.empty(len(full.problem.rows), int)
        group[full.row] = full.groups
        yield group[chosen], _WITHIN_GROUPS
    elif far := next((gate for gate in gates if isinstance(gate, Far)), None):
        clumps = clump_of_each(far.points[: chosen.max() + 1], far.reach)[chosen]
        yield _by_shared_numbers(rows.places, clumps), _WITHIN_LEVELS
        yield clumps, _WITHIN_GROUPS


def _by_shared_numbers(places: Array, clumps: Array) -> Array:
    """A person's rows may fall into several clumps, but they agree in what a clump's rows share."""
    first = np.unique(clumps, return_index=True)[1][clumps]
    mates = np.flatnonzero(first != np.arange(len(first)))
    shared = np.sum(places[mates] == places[first[mates]], axis=0) > 0.9 * len(mates)
    group = np.unique(places * shared, axis=0, return_inverse=True)[1]
    return group * (group.max() + 1 >= defaults.MANY_GROUPS)


def _pooled(
    rows: PriorRows, group: Array, most_within: float, prior: Prior, rng: np.random.Generator
) -> PriorRows:
    inside = np.flatnonzero(np.bincount(group)[group] >= _SMALLEST_GROUP)
    names, group = np.unique(group[inside], return_inverse=True)
    if len(names) < _LEAST_GROUPS:
        return rows
    if len(names) < defaults.MANY_GROUPS:
        most_within = min(most_within, _WITHIN_FEW)
    own = rows[inside]
    is_fixed = _variation(own, group) < most_within * _variation(own, 0 * group)
    numbers, categories, (words,) = np.split(is_fixed, [own.places.shape[1], -1])
    means = averages(own, group)
    levels = categories * [len(np.unique(codes)) for codes in means.codes.T]
    if 2 * levels.max(initial=0) > len(names):  # it names the groups, and each keeps its name
        categories[levels.argmax()] = False
    if not (numbers.any() or categories.any() or words):
        return rows
    texts = means.words if words else None
    fixed = PriorRows(means.places * numbers, means.codes * categories, texts)
    pool = clusters(positions(prior, fixed, rng), _LEAST_GROUPS)
    means = averages(means, pool)[pool[group]]
    places, codes = rows.places.copy(), rows.codes.copy()
    places[inside] = np.where(numbers, means.places, own.places)
    codes[inside] = np.where(categories, means.codes, own.codes)
    if words:
        source = np.arange(len(rows))
        source[inside] = len(rows) + np.arange(len(inside))
        rows = replace(rows, words=sparse.vstack([rows.words, means.words], "csr")[source])
    return replace(rows, places=places, codes=codes)


def _variation(rows: PriorRows, group: Array) -> Array:
    """About the groups' means: of each number, of each category, and of the words together."""
    means, words = averages(rows, group), 0.0
    if rows.words is not None and means.words is not None:  # Σ‖x − m‖² = Σ‖x‖² − Σ n‖m‖²
        words = rows.words.power(2).sum() - np.bincount(group) @ means.words.power(2).sum(axis=1)
    numbers = np.sum((rows.places - means.places[group]) ** 2, axis=0)
    return np.r_[numbers, np.sum(rows.codes != means.codes[group], axis=0), words]

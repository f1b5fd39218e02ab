"""Centres that each average several neighbouring rows, and made-up rows between neighbours."""

from dataclasses import replace

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array

from ..prior.covariance import Prior
from ..prior.inputs import PriorRows

NO_LEVEL = -2  # equal to no row's code, not even to that of an unseen level


def positions(prior: Prior, rows: PriorRows, rng: np.random.Generator) -> Array:
    """Points whose distances are roughly the prior's. A level or a word is a random direction."""
    slabs = prior.embed(rows).coordinates[:, :-1] * np.sqrt(prior.sizes)[:, None, None]
    parts = [np.moveaxis(slabs, 3, 1).reshape(len(slabs) * slabs.shape[3], -1)[: len(rows)]]
    spreads = np.sqrt(prior.sizes @ prior.gaps / 8)
    for codes, spread in zip(rows.codes.T, spreads, strict=False):
        parts.append(rng.normal(0, spread, (codes.max() + 2, 4))[codes])
    if rows.words is not None:
        directions = rng.normal(0, spreads[-1] / 2, (rows.words.shape[1], 16))
        parts.append(rows.words @ directions / np.sqrt(rows.words.power(2).sum(axis=1))[:, None])
    return np.hstack([*parts, np.zeros((len(rows), 1))], dtype=np.float32)


def jittered(points: Array, rng: np.random.Generator) -> Array:
    """With other scales and a little noise, so that they fall into other clusters."""
    noise = 0.03 * points.std(axis=0) * rng.standard_normal(points.shape, np.float32)
    return np.multiply(points + noise, rng.lognormal(0, 0.4, points.shape[1]), dtype=np.float32)


def clusters(points: Array, least: int) -> Array:
    """Each point's cluster. Sets are halved along their longest axis while both keep `least`."""
    cluster, waiting, count = np.empty(len(points), int), [np.arange(len(points))], 0
    while waiting:
        members = waiting.pop()
        if len(members) < 2 * least:
            cluster[members], count = count, count + 1
            continue
        centred = points[members] - points[members].mean(axis=0)
        axis = centred[np.einsum("ij,ij->i", centred, centred).argmax()]
        for _ in range(2):
            axis = (centred @ axis) @ centred
            axis /= np.abs(axis).max() + 1e-30
        order = members[np.argsort(centred @ axis, kind="stable")]
        half = len(members) // least // 2 * least
        waiting += [order[:half], order[half:]]
    return cluster


def averages(rows: PriorRows, cluster: Array) -> PriorRows:
    """Each cluster's mean numbers, and the levels and words that two or more of its rows share."""
    sizes = np.bincount(cluster)
    member = sparse.csr_array((np.ones(len(cluster)), (cluster, np.arange(len(cluster)))))
    codes = np.full((len(sizes), rows.codes.shape[1]), NO_LEVEL, np.int32)
    for c, own in enumerate(rows.codes.T):
        votes = sparse.csr_array((own >= 0, (cluster, own.clip(0))), dtype=int)
        shared = votes.max(axis=1).toarray().ravel() > 1
        codes[shared, c] = votes.argmax(axis=1).ravel()[shared]
    words = None
    if rows.words is not None:
        shared = member @ (rows.words != 0) > 1
        words = sparse.csr_array((member @ rows.words).multiply(shared) / sizes[:, None])
    return PriorRows((member @ rows.places / sizes[:, None]).astype(np.float32), codes, words)


def mates(cluster: Array, rng: np.random.Generator) -> Array:
    """For each row another of its cluster, or of the next one, which lies beside it."""
    order = np.lexsort([rng.random(len(cluster)), cluster // 2])
    mate = np.empty(len(cluster), int)
    mate[order] = np.roll(order, 1)
    return mate


def between(
    rows: PriorRows, others: PriorRows, rng: np.random.Generator, least: float = 0.0
) -> PriorRows:
    """Each row moved part of the way to another. A `least` share below 0 moves some away."""
    share = rng.uniform(least, 1, (len(rows), 1)).astype(np.float32)
    places = rows.places + share * (others.places - rows.places)
    codes = np.where(rng.random(rows.codes.shape) < 0.3, others.codes, rows.codes)
    return replace(rows, places=places, codes=codes)


def strange(rows: PriorRows, segments: Array, rng: np.random.Generator) -> PriorRows:
    """Each row with one level that the fit never saw, or one number beyond its range."""
    places, codes, width = rows.places.copy(), rows.codes.copy(), len(segments)
    changed = rng.integers(max(width + codes.shape[1], 1), size=(len(rows), 1))
    beyond = rng.uniform(-0.25, 0.25, places.shape)
    np.copyto(places, (beyond + (beyond > 0)) * segments, where=changed == np.arange(width))
    codes[changed - width == np.arange(codes.shape[1])] = -1
    return replace(rows, places=places, codes=codes)


def joined(*parts: PriorRows) -> PriorRows:
    words = None if parts[0].words is None else sparse.vstack([p.words for p in parts], "csr")
    places, codes = (
        np.concatenate(own) for own in zip(*((p.places, p.codes) for p in parts), strict=True)
    )
    return PriorRows(places, codes, words)

"""The compiled loops: warps, a tile of the covariance, and the pullback of each.

Rows come in packs of `LANES`, the last padded. Coordinates are packs × (columns of Z + 1) × inputs
× lanes, where the last slab is the linear term's, and codes are packs × categories × lanes. A
tile's width is padded likewise. Everything is in single precision.
"""

from typing import Any

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.compiled import compiled

from .lanes import (
    LANES,
    absolute,
    floor,
    if_above,
    if_equal,
    if_unequal,
    lanes,
    larger,
    load,
    root,
    store,
    total,
    two_to,
    zip_first_halves,
    zip_second_halves,
)

assert LANES == 64  # numba's cache watches this file alone, so a change of width must show here


@compiled
def aligned(shape: tuple[int, ...]) -> Array:
    """An empty array that starts on a cache line. Vectors that straddle two are slower to load."""
    size = 1
    for length in shape:
        size *= length
    room = np.empty(size + 16, np.float32)
    start = -np.int64(room.ctypes.data) % 64 // 4
    return room[start : start + size].reshape(shape)


@compiled
def aligned_zeros(shape: tuple[int, ...]) -> Array:
    out = aligned(shape)
    out.ravel().fill(0)
    return out


@compiled
def packed(codes: Array) -> Array:
    """From rows × categories."""
    out = aligned_zeros((-(-len(codes) // LANES), codes.shape[1], LANES))
    for i in range(len(codes)):
        for c in range(codes.shape[1]):
            out[i // LANES, c, i % LANES] = codes[i, c]
    return out


@compiled
def warp(places: Array, ends: Array, segments: Array, onward: Array, out: Array) -> None:
    """Interpolate `ends`. Past the outer knots, go on at `onward` times the mean slope."""
    knots, shares, beyond = np.empty(LANES, np.uint32), aligned((LANES,)), aligned((LANES,))
    for pack in range(len(out)):
        count = np.uint64(min(LANES, len(places) - pack * LANES))
        for d in range(places.shape[1]):
            last, own = np.float32(segments[d]), places[pack * LANES :, d]
            for lane in range(count):
                # Nothing checks the index, so even NaN must give one that is in range.
                inside = min(own[lane], last) if own[lane] > 0 else np.float32(0)
                knots[lane] = np.uint32(min(inside, max(last - np.float32(1), np.float32(0))))
                shares[lane] = inside - np.float32(knots[lane])
                beyond[lane] = own[lane] - inside
            for k in range(len(ends)):
                slope = onward[k, d] * (ends[k, d, segments[d]] - ends[k, d, 0]) / last
                for lane in range(count):
                    low, high = ends[k, d, knots[lane]], ends[k, d, knots[lane] + np.uint64(1)]
                    out[pack, k, d, lane] = low + shares[lane] * (high - low) + beyond[lane] * slope


@compiled
def warp_pullback(places: Array, segments: Array, on_out: Array, on_ends: Array) -> None:
    """For rows within the outer knots, as training rows are."""
    for pack in range(len(on_out)):
        for d in range(places.shape[1]):
            for lane in range(min(LANES, len(places) - pack * LANES)):
                place = places[pack * LANES + lane, d]
                at = np.uint64(min(place, np.float32(segments[d] - 1)))
                for k in range(len(on_ends)):
                    moved = (place - np.float32(at)) * on_out[pack, k, d, lane]
                    on_ends[k, d, at] += on_out[pack, k, d, lane] - moved
                    on_ends[k, d, at + np.uint64(1)] += moved


@compiled
def mix(matrices: Array, slabs: Array, A: Array) -> None:
    """Multiply each of these slabs of A by its matrix, in place."""
    mixed = aligned(A.shape[2:])
    for pack in range(len(A)):
        for m, k in enumerate(slabs):
            for d in range(len(mixed)):
                row = lanes(0)
                for e in range(len(mixed)):
                    row += matrices[m, d, e] * load(A, (pack, k, e, 0))
                store(mixed, (d, 0), row)
            for d in range(len(mixed)):
                store(A, (pack, k, d, 0), load(mixed, (d, 0)))


@compiled
def _decay(r: Any) -> Any:
    """exp(−r) as a power of two times a polynomial. It stops short of subnormal numbers."""
    t = larger(r * -1.4426950408889634, -40)
    whole = floor(t + 0.5)
    f = (t - whole) * 0.6931471805599453
    series = 1 / 6 + f * (1 / 24 + f * (1 / 120 + f * (1 / 720)))
    return (1 + f * (1 + f * (1 / 2 + f * series))) * two_to(whole)


@compiled
def tile(
    A: Array,
    a_codes: Array,
    B: Array,
    b_codes: Array,
    words: Array,
    is_l1: Array,
    sizes: Array,
    smoothness: Array,
    gaps: Array,
    task_slopes: float,
    linear: bool,
    upper: bool,
    distances: Array,
    out: Array,
) -> None:
    """The covariance of A's rows with B's; `covariance.py` gives the formula.

    `gaps` has a row for each column of Z, then one of intercepts, and ends with the words' entry.
    `words` holds their distances and inner products, or is empty. With `upper`, zeros stand below
    the diagonal. `distances`, unless empty, keeps what the pullback needs.
    """
    K, D, C = len(sizes), A.shape[2], a_codes.shape[1]
    positions = load(np.arange(LANES).astype(np.float32), (0,))
    for q in range(len(B)):
        j = q * LANES
        for i in range(min(len(out), j + LANES) if upper else len(out)):
            pack, lane, found = i // LANES, i % LANES, lanes(0)
            if linear:
                for d in range(D):
                    found += A[pack, K, d, lane] * load(B, (q, K, d, 0))
                if len(words):
                    found += gaps[K, C] * load(words, (1, i, j))
                if len(distances):
                    store(distances, (K, i, j), found)
                if task_slopes:
                    same = if_equal(a_codes[pack, C - 1, lane], load(b_codes, (q, C - 1, 0)), found)
                    found += task_slopes * same
            for c in range(C):
                found += if_equal(a_codes[pack, c, lane], load(b_codes, (q, c, 0)), gaps[K, c])
            for k in range(K):
                r = gaps[k, C] * load(words, (0, i, j)) if len(words) else lanes(0)
                for c in range(C):
                    r += if_unequal(a_codes[pack, c, lane], load(b_codes, (q, c, 0)), gaps[k, c])
                if is_l1[k]:
                    for d in range(D):
                        r += absolute(A[pack, k, d, lane] - load(B, (q, k, d, 0)))
                else:
                    for d in range(D):
                        step = A[pack, k, d, lane] - load(B, (q, k, d, 0))
                        r += step * step
                    r = root(3 * r)
                found += sizes[k] * (1 + smoothness[k] * r) * _decay(r)
                if len(distances):
                    store(distances, (k, i, j), r)
            store(out, (i, j), if_above(positions, i - j - 1, 1 + found) if upper else 1 + found)


@compiled
def tile_pullback(
    G: Array,
    A: Array,
    codes: Array,
    words: Array,
    is_l1: Array,
    sizes: Array,
    smoothness: Array,
    gaps: Array,
    task_slopes: float,
    distances: Array,
) -> tuple[Array, Array, Array, Array, float]:
    """The gradient of Σ G ∘ tile(A, A) in A, sizes, smoothness, gaps and task_slopes.

    G is padded like a tile, and is zero below its diagonal.
    """
    K, C = len(sizes), codes.shape[1]
    on_A, on_gaps, on_task = aligned_zeros(A.shape), np.zeros(gaps.shape), 0.0
    on_sizes, on_smoothness = np.zeros(K), np.zeros(K)
    h = aligned_zeros((G.shape[1], G.shape[1]))
    for k in range(K + 1):
        for i in range(len(G)):
            pack, lane, first, second = i // LANES, i % LANES, lanes(0), lanes(0)
            for q in range(pack, len(A)):
                pull, r = load(G, (i, q * LANES)), load(distances, (k, i, q * LANES))
                if k < K:  # h is the slope in r for an L1 column, and in r² for a Matérn one
                    pull *= _decay(r)
                    first, second = first + pull, second + pull * r
                    pull *= sizes[k] * (smoothness[k] - 1 - smoothness[k] * r)
                    if not is_l1[k]:
                        pull *= 1.5 / larger(r, 1e-4)
                elif task_slopes:
                    same = if_equal(codes[pack, C - 1, lane], load(codes, (q, C - 1, 0)), pull)
                    first, pull = first + same * r, pull + task_slopes * same
                store(h, (i, q * LANES), pull)
                if len(words):
                    on_gaps[k, C] += total(pull * load(words, (int(k == K), i, q * LANES)))
            if k < K:
                on_sizes[k] += total(first + smoothness[k] * second)
                on_smoothness[k] += sizes[k] * total(second)
            else:
                on_task += total(first)
        for c in range(C):
            found = lanes(0)
            for q in range(len(A)):
                others = load(codes, (q, c, 0))
                for i in range(min(len(G), (q + 1) * LANES)):
                    own = codes[i // LANES, c, i % LANES]
                    if k < K:
                        found += if_unequal(own, others, load(h, (i, q * LANES)))
                    else:
                        found += if_equal(own, others, load(G, (i, q * LANES)))
            on_gaps[k, c] = total(found)
        _pull_coordinates(h, A, k, k < K and is_l1[k], on_A)
    return on_A, on_sizes, on_smoothness, on_gaps, on_task


@compiled
def _pull_coordinates(h: Array, A: Array, k: int, is_l1: bool, on_A: Array) -> None:
    """From h's upper triangle, a square at a time so that it stays in the first-level cache."""
    square, spare = aligned((LANES, LANES)), aligned((LANES, LANES))
    linear = k == A.shape[1] - 1
    for q in range(len(A)):
        for pack in range(len(A)):
            top, left = min(pack, q) * LANES, max(pack, q) * LANES
            for lane in range(LANES):
                store(square, (lane, 0), load(h, (top + lane, left)))
            if pack >= q:
                _transpose(square, spare)
            if pack == q:  # a square on the diagonal is its triangle plus the transpose
                for lane in range(LANES):
                    store(square, (lane, 0), load(square, (lane, 0)) + load(h, (top + lane, left)))
            for d in range(A.shape[2]):
                b, found = load(A, (q, k, d, 0)), lanes(0)
                for lane in range(LANES):
                    a, pull = A[pack, k, d, lane], load(square, (lane, 0))
                    if is_l1:
                        found += if_above(b, a, pull) - if_above(a, b, pull)
                    else:
                        found += pull * a if linear else pull * (b - a)
                store(
                    on_A,
                    (q, k, d, 0),
                    load(on_A, (q, k, d, 0)) + (found if is_l1 or linear else 2 * found),
                )


@compiled
def _transpose(square: Array, spare: Array) -> None:
    """Six perfect shuffles of 64 rows make the columns rows. Six is even, so they end in place."""
    for _ in range(6):
        for row in range(LANES // 2):
            a, b = load(square, (row, 0)), load(square, (row + LANES // 2, 0))
            store(spare, (2 * row, 0), zip_first_halves(a, b))
            store(spare, (2 * row + 1, 0), zip_second_halves(a, b))
        square, spare = spare, square


@compiled
def condition(
    K: Array, noise: Array, Y: Array, nearest: Array, cross: Array
) -> tuple[Array, Array]:
    """For each new row, given its `nearest` rows of K's upper triangle:

    kᵀA⁻¹k, and the mean of yᵀA⁻¹y per row.
    """
    count, outputs = nearest.shape[1], Y.shape[1]
    explained, surprise = np.zeros(len(nearest)), np.zeros((len(nearest), outputs))
    L = np.empty((count + 1 + outputs, count))  # the factor, then the right-hand sides
    for n in range(len(nearest)):
        for j in range(count):
            own = nearest[n, j]
            for i in range(j, count):
                L[i, j] = K[min(own, nearest[n, i]), max(own, nearest[n, i])]
            L[j, j] += noise[own]
            L[count, j], L[count + 1 :, j] = cross[n, j], Y[own]
            for i in range(j, len(L)):
                rest = L[i, j]
                for m in range(np.uint64(j)):
                    rest -= L[i, m] * L[j, m]
                L[i, j] = np.sqrt(max(rest, noise[own])) if i == j else rest / L[j, j]
            explained[n] += L[count, j] ** 2
            for m in range(outputs):
                surprise[n, m] += L[count + 1 + m, j] ** 2 / count
    return explained, surprise

"""Moves that change the set of features. Each yields candidate parameters, and J decides."""

from collections.abc import Iterator

import numpy as np

from ilsvm._util.arrays import Array

from ..objective import Objective, State

# A feature is active when at least this many rows of Z are expected to use it.
ACTIVE = 0.5
_MERGE_CORRELATION = 0.8


def by_usage(objective: Objective, parameters: Array) -> Array:
    """The sticks decrease, so the prior wants the most used columns first."""
    usage = objective.family.psi(parameters).sum(axis=0)
    return parameters[:, np.argsort(-usage, kind="stable")]


def reorderings(state: State) -> Iterator[Array]:
    if (np.diff(state.psi.sum(axis=0)) > 0).any():
        yield state.parameters


def deletions(objective: Objective, state: State) -> Iterator[Array]:
    """Without all the columns that seem not to pay their way, then without ever fewer of them."""
    count = state.psi.shape[1]
    costs = objective.latent.removal_costs(state.psi, state.factors)
    if objective.margin and state.margin:
        costs = costs + objective.margin.removal_costs(state.margin)
    for term in state.terms:  # exact for a quadratic penalty on how a column varies
        costs = costs + 0.5 * (term.pull * (state.psi - state.psi.mean(axis=0))).sum(axis=0)
    costs -= state.divergence / count
    unused = state.psi.sum(axis=0) < ACTIVE
    order = np.argsort(np.where(unused, -np.inf, costs), kind="stable")
    spare = int(np.sum(unused | (costs < 0)))
    sizes = {min(size, count - 1) for size in (spare, spare // 3, int(unused.sum()), 1)}
    for size in sorted(sizes - {0}, reverse=True):
        yield np.delete(state.parameters, order[:size], axis=1)


def merges(objective: Objective, state: State) -> Iterator[Array]:
    """With near copies of a column, or of its complement, folded into it."""
    parameters, psi = state.parameters.copy(), state.psi
    centred = psi - psi.mean(axis=0)
    centred /= np.maximum(np.linalg.norm(centred, axis=0), 1e-300)
    correlation = np.triu(centred.T @ centred, 1)
    merged = []
    while np.abs(correlation).max() > _MERGE_CORRELATION:
        pair = list(np.unravel_index(np.abs(correlation).argmax(), correlation.shape))
        if correlation[pair[0], pair[1]] > 0:
            parameters[:, pair[:1]] = objective.family.nearest(psi[:, pair].mean(1, keepdims=True))
        merged.append(pair[1])
        correlation[pair], correlation[:, pair] = 0.0, 0.0
    if merged:
        yield np.delete(parameters, merged, axis=1)


def additions(
    objective: Objective, state: State, truncation: int, rng: np.random.Generator
) -> Iterator[Array]:
    """With columns for what the user's terms, or else the labels or the inputs, still ask for."""
    count, nearest = state.psi.shape[1], objective.family.nearest
    room = min(truncation - count, max(4, count // 2))
    if room <= 0:
        return
    for term, evaluation in zip(objective.terms, state.terms, strict=True):
        if (wanted := term.propose(state.psi, evaluation, room, rng)).size:
            yield np.hstack([state.parameters, nearest(wanted)])
    if objective.margin and state.margin:
        wanted = objective.margin.refine(state.margin, min(room, 4), rng)
        yield np.hstack([state.parameters, nearest(wanted)])
    if (wanted := objective.latent.propose(state.psi, state.factors, room, rng)).size:
        yield np.hstack([state.parameters, nearest(wanted)])

"""Training rows with their repeats merged, in an order that does not depend on the one given."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ilsvm._util.arrays import Array, Matrix

# Repeats whose targets differ by less than this share of the variance are copies of one record,
# unless the distinct rows are so few that they must be the cells of a design.
_COPY_SCATTER, _FEW_DISTINCT = 0.05, 30
_SAMPLE_ENTRIES, _LEAST_SAMPLE = 300_000, 3000


@dataclass(frozen=True)
class Observations:
    """Training rows with their standardised targets."""

    X: Matrix
    task: Array | None
    Y: Array  # rows × outputs
    weights: Array  # likewise; zero where the target is unknown

    def sample(self, copies: bool) -> Array:
        """Rows to calibrate on, each about as often as its weight says. Copies add nothing."""
        ends = np.cumsum(self.weights.max(axis=1))
        most = max(_SAMPLE_ENTRIES // max(self.Y.shape[1], 20), _LEAST_SAMPLE)
        count = min(len(ends) if copies else max(round(ends[-1]), len(ends)), most)
        return np.searchsorted(ends, (np.arange(count) + 0.5) / count * ends[-1])


@dataclass(frozen=True)
class Rows:
    """One row for each distinct pair of inputs and task. Tasks are in order."""

    X: Matrix
    task: Array | None
    Y: Array  # the mean targets
    weights: Array  # rows × outputs; zero where the target is unknown
    scatter: Array  # Σ weight · (target − mean)², or zeros for copies
    copies: bool  # whether repeats stand for one observation, and so must be left out together

    def halves(self) -> list["Rows"]:
        """Every other row, and the rest. Rows are shuffled within tasks, so these are alike."""
        halves = []
        for part in (slice(0, None, 2), slice(1, None, 2)):
            task = None if self.task is None else self.task[part]
            targets = self.Y[part], self.weights[part], self.scatter[part]
            halves.append(Rows(self.X[part], task, *targets, self.copies))
        return halves

    def patterns(self) -> Iterator[tuple[Array, Array]]:
        """The rows and the outputs of each set of outputs that weigh the rows alike."""
        alike: dict[bytes, list[int]] = {}
        for output, column in enumerate(self.weights.T):
            if column.any():
                alike.setdefault(column.tobytes(), []).append(output)
        for outputs in alike.values():
            yield np.flatnonzero(self.weights[:, outputs[0]]), np.array(outputs)


def group_rows(X: Matrix, task: Array | None, Y: Array | None = None) -> tuple[Array, Array]:
    """One position for each distinct row, and each row's group. Within a task they are shuffled."""
    keys = _hashes(X) if Y is None else _hashes(X) + _hashes(Y) * np.uint64(3)
    task = np.zeros(len(keys), dtype=int) if task is None else task
    order = np.lexsort((keys, task))
    new = np.r_[True, (np.diff(keys[order]) != 0) | (np.diff(task[order]) != 0)]
    group = np.empty(len(keys), dtype=int)
    group[order] = np.cumsum(new) - 1
    return order[new], group


def merge_rows(data: Observations) -> tuple[Rows, Array]:
    """The merged rows, and each observation's place among them."""
    X, task, Y, weights = data.X, data.task, data.Y, data.weights
    first, group = group_rows(X, task)
    total = sparse.csr_array((np.ones(len(group)), (group, np.arange(len(group)))))
    summed = total @ weights
    means = total @ (weights * Y) / np.where(summed > 0, summed, 1.0)
    scatter = total @ (weights * (Y - means[group]) ** 2)
    variance = np.vdot(weights, Y**2) / weights.sum()
    agree = scatter.sum() <= _COPY_SCATTER * variance * np.maximum(summed - 1, 0).sum()
    copies = bool(agree and len(first) >= _FEW_DISTINCT)
    if copies:
        summed /= summed[summed > 0].mean()
    task = None if task is None else task[first]
    return Rows(X[first], task, means, summed, scatter * (not copies), copies), group


def spaced(count: int, limit: int) -> Array:
    """At most `limit` evenly spaced positions. Rows are shuffled, so this is a sample by task."""
    return np.arange(min(count, limit)) * count // min(count, limit)


def by_task(task: Array) -> dict[int, Array]:
    order = np.argsort(task, kind="stable")
    names, starts = np.unique(task[order], return_index=True)
    return dict(zip(names.tolist(), np.split(order, starts[1:]), strict=False))


def _hashes(X: Matrix) -> Array:
    """Sixty-four bits for each row, the same whether it is dense or sparse."""
    salts = np.random.default_rng(0).integers(2**63, size=X.shape[1], dtype=np.uint64) * 2 + 1

    def mixed(values: Array, salt: Array) -> Array:
        bits = (values + 0.0).view(np.uint64)  # the sum turns −0 into 0
        for _ in range(2):
            bits = (bits ^ (bits >> 32)) * salt
        return bits ^ (bits >> 29)

    if sparse.issparse(X):
        sums = np.cumsum(np.r_[np.uint64(0), mixed(X.data, salts[X.indices])], dtype=np.uint64)
        return np.diff(sums[X.indptr])
    return np.concatenate(
        [mixed(X[start : start + 4096], salts).sum(axis=1) for start in range(0, len(X), 4096)]
    )

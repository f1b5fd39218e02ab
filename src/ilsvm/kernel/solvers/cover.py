"""Overlapping cells of rows around random centres, in the prior's own likeness.

A row's margin in a cell is how much more like its best centre it is than like that cell's. A cell
holds the rows of least margin. Rows meet the centres through hubs, a tree of two levels.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ilsvm._util.arrays import Array

from .. import defaults
from ..prior.covariance import Points, Prior
from ..prior.inputs import PriorRows
from ..problem import Map

_HUB_CENTRES, _CELLS_TRIED, _BATCH_ROWS = 192, 16, 4096


@dataclass(frozen=True)
class Cover:
    prior: Prior
    rows: PriorRows
    centres: Array
    near: Array  # hubs × the centres nearest to each; the hubs are the first centres
    edges: Array  # the largest margin in each cell
    members: Array  # the cells' rows, one cell after another
    starts: Array

    @classmethod
    def of(
        cls, prior: Prior, rows: PriorRows, usable: Array, size: int, map_: Map = map
    ) -> "Cover":
        """Cells of about `size` of the `usable` rows, which are in random order."""
        if len(usable) <= size:
            whole = np.array([0, len(usable)])
            return cls(prior, rows, usable[:1], np.zeros((1, 1), int), np.ones(1), usable, whole)
        count = min(1 + int(np.ceil(defaults.CELL_OVERLAP * (len(usable) / size - 1))), len(usable))
        centres, near = usable[:count], np.arange(count)[None]
        if count > _HUB_CENTRES:
            hubs = prior.embed(rows[centres[: 8 * count // _HUB_CENTRES]])
            likeness = prior.between(hubs, prior.embed(rows[centres]), linear=False)
            near = np.argsort(-likeness, axis=1, kind="stable")[:, :_HUB_CENTRES]
        nothing = np.zeros(0, int)
        router = cls(prior, rows, centres, near, nothing, nothing, nothing)
        batches = np.array_split(usable, len(usable) // _BATCH_ROWS + 1)
        found = map_(lambda batch: router._margins(rows[batch]), batches)
        cells, margins = map(np.concatenate, zip(*found, strict=True))
        # Small integers are sorted in linear time.
        order = np.argsort(cells.ravel().astype(np.min_scalar_type(count)), kind="stable")
        bounds = np.searchsorted(cells.ravel()[order], np.arange(1, count))

        def fill(entries: Array) -> tuple[Array, float]:
            own = margins.ravel()[entries]
            # A crowded cell grows a little, so as not to turn away the rows that it is best for.
            room = np.clip(1.2 * np.count_nonzero(own == 0), size, 1.5 * size)
            kept = _least(own, int(room))
            return usable[entries[kept] // cells.shape[1]], own[kept].max(initial=0.0) + 1e-9

        members, edges = zip(*map_(fill, np.split(order, bounds)), strict=True)
        starts = np.cumsum([0, *map(len, members)])
        everyone = np.concatenate(members).astype(np.int32)
        return cls(prior, rows, centres, near, np.array(edges), everyone, starts)

    def __len__(self) -> int:
        return len(self.centres)

    def span(self, cell: int) -> slice:
        return slice(self.starts[cell], self.starts[cell + 1])

    def served(self, new: PriorRows, blend: bool = True) -> dict[int, tuple[Array, Array]]:
        """For each cell, the new rows that it serves and its share in each.

        A row blends the two cells in which it lies deepest, and its shares vary continuously.
        """
        if len(self) == 1:
            return {0: (np.arange(len(new)), np.ones(len(new)))}
        found = [self._margins(new[i : i + _BATCH_ROWS]) for i in range(0, len(new), _BATCH_ROWS)]
        cells, margins = map(np.concatenate, zip(*found, strict=True))
        is_empty = self.starts[cells] == self.starts[cells + 1]
        depths = np.maximum(1 - margins / self.edges[cells], 0) ** 2 - is_empty
        index, best = np.arange(len(new))[:, None], np.argsort(-depths, axis=1, kind="stable")
        depths, cells = depths[index, best[:, :3]], cells[index, best[:, : 1 + blend]]
        shares = depths[:, : 1 + blend].clip(0) - depths[:, 2:].sum(axis=1, keepdims=True).clip(0)
        shares[:, 0] += 1e-9
        shares /= shares.sum(axis=1, keepdims=True)
        row, rank = np.nonzero(shares > 0)
        order = np.argsort(cells[row, rank], kind="stable")
        row, rank = row[order], rank[order]
        names, firsts = np.unique(cells[row, rank], return_index=True)
        spans = map(slice, firsts, [*firsts[1:], None])
        return {
            int(c): (row[s], shares[row[s], rank[s]]) for c, s in zip(names, spans, strict=True)
        }

    def points(self, cell: int) -> Points:
        """A cell's rows. The first cells asked for are kept, to serve single rows fast."""
        if (found := self._kept.get(cell)) is None:
            found = self.prior.embed(self.rows[self.members[self.span(cell)]])
            if len(self._kept) * found.coordinates.nbytes < 2**26:
                self._kept[cell] = found
        return found

    @cached_property
    def _kept(self) -> dict[int, Points]:
        return {}

    @cached_property
    def _hubs(self) -> tuple[Points, list[Points]]:
        hubs = self.prior.embed(self.rows[self.centres[: len(self.near)]])
        return hubs, [self.prior.embed(self.rows[self.centres[near]]) for near in self.near]

    def _margins(self, new: PriorRows) -> tuple[Array, Array]:
        """Each row's best few cells, and its margins in them."""
        (hubs, centres), embed = self._hubs, self.prior.embed
        hub = np.zeros(len(new), int)
        if len(self.near) > 1:
            hub = self.prior.between(embed(new), hubs, linear=False).argmax(axis=1)
        tried = min(_CELLS_TRIED, self.near.shape[1])
        cells, margins = np.empty((len(new), tried), np.int32), np.empty((len(new), tried), "f4")
        for name in np.flatnonzero(np.bincount(hub)):
            own = np.flatnonzero(hub == name)
            likeness = self.prior.between(embed(new[own]), centres[name], linear=False)
            best = np.argpartition(-likeness, tried - 1, axis=1)[:, :tried]
            likeness = likeness[np.arange(len(own))[:, None], best]
            cells[own], margins[own] = self.near[name][best], likeness.max(1)[:, None] - likeness
        return cells, margins


def _least(values: Array, count: int) -> Array:
    """The positions of the `count` least values. Among equal ones the first are taken."""
    if len(values) <= count:
        return np.arange(len(values))
    edge = np.partition(values, count - 1)[count - 1]
    return np.r_[np.flatnonzero(values < edge), np.flatnonzero(values == edge)][:count]

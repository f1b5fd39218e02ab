"""The steps from a full model to a compact one."""

from dataclasses import dataclass, field, replace

import numpy as np

from ilsvm._util.arrays import Array
from ilsvm._util.privacy import LEAST_ROWS

from ..effects import GroupSummary
from ..likelihoods import Targets
from ..model import Ensemble, Model, Route
from ..prior.inputs import PriorRows
from ..problem import Map, Regression
from ..solvers.nearest import Nearest
from ..validation.gates import Always, Far, Gate, Later, NewLevel
from .blur import Blur
from .centres import (
    NO_LEVEL,
    averages,
    between,
    clusters,
    jittered,
    joined,
    mates,
    positions,
    strange,
)
from .clumps import TRIAL_ROWS, known_clumps, routed_by_level
from .expansion import imitate
from .pools import pooled_rows
from .variances import CentreVariances, imitate_variances

_MOST_ROWS = 150_000  # that the centres are made from


@dataclass(frozen=True)
class CompactModel(Model):
    """Its `problem` holds the centres, with no targets, and it has no observations."""

    summaries: dict[int, GroupSummary] = field(default_factory=dict)  # by output


class Compactor:
    """Summarises a model's rows as centres, and imitates the model from those."""

    def __init__(self, full: Model, map_: Map) -> None:
        self.map_, self.rng = map_, np.random.default_rng(0)
        records = np.bincount(full.row, full.records)
        copies = np.minimum(np.ceil(records), LEAST_ROWS).astype(int)
        if copies.sum() < LEAST_ROWS:
            raise ValueError(f"Under {LEAST_ROWS} rows cannot be averaged. Pass keep_rows=True.")
        self.blur = Blur.of(full.inputs, full.problem.rows, records, full.targets.task is not None)
        self.prior = self.blur.prior(full.prior)
        chosen = np.repeat(np.arange(len(copies)), copies)[:_MOST_ROWS]
        self.rows = self.blur.without_rare(full.problem.rows[chosen])
        points = positions(full.prior, self.rows, self.rng)
        self.chosen, self.clumps = chosen, known_clumps(full)
        codes = self.blur.without_rare(full.problem.rows).codes
        by_level = routed_by_level(full, self.clumps, codes)
        self.full, self.unnamed_clumps = (by_level, []) if by_level else (full, self.clumps)
        # Two partitions give twice the centres, and still far fewer than there are rows.
        self.partitions = [clusters(p, LEAST_ROWS) for p in (points, jittered(points, self.rng))]
        pooled = self.blur.without_rare(pooled_rows(full, chosen, self.rng))
        centres = joined(*(averages(pooled, own) for own in self.partitions))
        halves = (full.problem.weights / copies[:, None])[chosen] / 2
        weights = [
            np.column_stack([np.bincount(own, w) for w in halves.T]) for own in self.partitions
        ]
        order = self.rng.permutation(len(centres))
        self.centres, self.weights = centres[order], np.concatenate(weights)[order]

    def model(self) -> CompactModel:
        """It cannot know a clump that no level names, so it takes each such clump for new."""
        full, routes, is_reached = self.full, [], True
        for route in full.routes:
            if is_reached:
                gate = Always() if isinstance(route.gate, Far) else route.gate
                routes.append(Route(route.name, gate, self._ensemble(route.ensemble, gate)))
                is_reached = not isinstance(gate, Always)
        unused = replace(routes[-1].ensemble, members=()) if routes else None
        centres, nothing = self.blur.rows(self.centres), np.zeros((0, self.weights.shape[1]))
        return CompactModel(
            inputs=self.blur.new,
            ensemble=unused
            if unused and not is_reached
            else self._ensemble(full.ensemble, Always()),
            prior=self.prior,
            problem=Regression(centres, 0 * self.weights, self.weights),
            row=np.zeros(0, int),
            targets=Targets(nothing, nothing, np.zeros(0), None),
            records=np.zeros(0),
            counted=full.counted,
            routes=tuple(routes),
        )

    def variances(self, full: Nearest) -> CentreVariances:
        units = np.arange(len(full.problem.rows))  # as the calibration left them out
        for row, clump in reversed(list(enumerate(self.unnamed_clumps))):
            units[clump] = row
        centres = Regression(self.centres, 0 * self.weights, self.weights)
        return imitate_variances(
            full, units, self._repeated, self.blur, self.prior, centres, self.map_
        )

    def trials(self) -> dict[str, tuple[PriorRows, PriorRows]]:
        """For each validation, made-up rows that no imitation saw, as the two models see them."""
        gates: dict[str, Gate] = {"rows": Always()} | {
            r.name: r.gate for r in self.full.routes if isinstance(r.gate, Later | NewLevel)
        }
        own = self.chosen[:TRIAL_ROWS]
        mate = self.chosen[mates(self.partitions[0], self.rng)][:TRIAL_ROWS]
        for i in np.flatnonzero(own < len(self.clumps)):
            if len(others := np.setdiff1d(self.clumps[own[i]], own[i])):
                mate[i] = self.rng.choice(others)
        mate = np.where(self._repeated[own], own, mate)
        rows = between(self.full.problem.rows[own], self.full.problem.rows[mate], self.rng, -0.25)
        # Only the full model knows the rare levels. By Good and Turing's estimate, as many new rows
        # have a level of one row as training rows have a level of two.
        for codes, known in zip(
            rows.codes.T, self.full.problem.rows.codes[self.chosen].T, strict=True
        ):
            counts = np.bincount(known)
            single = np.flatnonzero(counts == 1)
            codes[np.isin(codes, single)] = -1
            met = self.rng.random(len(codes)) < np.mean(counts[known] == 2) * bool(len(single))
            codes[met] = self.rng.choice(single, met.sum())
        served = {name: self._as_served(rows, gate) for name, gate in gates.items()}
        return {name: (own, self.blur.rows(own)) for name, own in served.items()}

    @property
    def _repeated(self) -> Array:
        """The rows that came again, and so may once more. The file knows no unnamed clump."""
        return (np.bincount(self.full.row, self.full.records) >= 2) & (not self.unnamed_clumps)

    def _ensemble(self, ensemble: Ensemble, gate: Gate) -> Ensemble:
        others = strange(self.rows[: len(self.rows) // 5 + 1], self.prior.segments, self.rng)
        mixed = (
            between(self.rows, self.rows[mates(own, self.rng)], self.rng) for own in self.partitions
        )
        asked = joined(self.rows, *mixed, others)
        asked, centres = self._as_served(asked, gate), self.blur.rows(self.centres)
        if isinstance(gate, Later):
            centres.places[:, gate.number] = gate.knot
        elif isinstance(gate, NewLevel):
            centres.codes[:, gate.category] = NO_LEVEL
        members = imitate(ensemble.members, self.blur, centres, asked, self.map_)
        with np.errstate(invalid="ignore"):  # a floor comes from the least target
            floor = np.where(
                ensemble.floor > 0, 2 ** np.floor(np.log2(ensemble.floor)), ensemble.floor
            )
        return Ensemble(members, ensemble.base, floor)

    def _as_served(self, rows: PriorRows, gate: Gate) -> PriorRows:
        """Changed so that they pass the gate."""
        places, codes = rows.places.copy(), rows.codes.copy()
        if isinstance(gate, Later):
            places[:, gate.number] = gate.knot * self.rng.uniform(1.001, 1.3, len(rows))
        elif isinstance(gate, NewLevel):
            codes[:, gate.category] = -1
        return replace(rows, places=places, codes=codes)

"""Held-out targets beside a method's outputs, with the unknown targets left out."""

from collections.abc import Mapping
from copy import copy
from typing import Self

import numpy as np

from ilsvm._util.arrays import Array


class Entries:
    """One item per known target value.

    Each of `outputs` has the shape of `y`, with one more axis for the classes (`scores`,
    `probabilities`), the two ends (`interval`) or the `quantiles`. A method may lack any of them.
    An entry counts as its row's `weight` in copies of it would.

    The attribute `weight` is entries × weightings, so that all resamples are scored at once.
    """

    def __init__(
        self,
        kind: str,
        y: Array,
        outputs: Mapping[str, Array],
        task: Array | None = None,
        weight: Array | None = None,
    ) -> None:
        self.kind, self.y, self.outputs = kind, y, dict(outputs)
        for name in ("scores", "probabilities"):
            if name in outputs:
                self.outputs["ranking"] = outputs[name]
        if kind == "regression" and "predictions" in outputs:
            self.outputs["scores"] = outputs["predictions"]
        self._known = known = ~np.isnan(y)
        self.true = y[known]
        self.row, self.column = np.nonzero(known.reshape(len(y), -1))
        self.is_weighted = weight is not None
        self.row_weight = (np.ones(len(y)) if weight is None else weight)[:, None]
        self.weight = self.row_weight[self.row]
        of_row = np.zeros_like(self.row) if task is None else task[self.row]
        # A matrix is reported by column, even where its rows have tasks too.
        self.task = self.column if y.ndim == 2 else of_row
        self.block = of_row * y[:1].size + self.column

    def values(self, name: str) -> Array:
        return self.outputs[name][self._known]

    def resampled(self, counts: Array) -> Self:
        """`counts` is rows × resamples: how often each row is drawn."""
        drawn = copy(self)
        drawn.row_weight = self.row_weight * counts
        drawn.weight = drawn.row_weight[self.row]
        return drawn
